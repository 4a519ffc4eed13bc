// Keeps work in the browser. Text is written at once, so that closing the tab loses nothing.
import { batch, effect, signal } from "@preact/signals";
import { createStore, del, get, set } from "idb-keyval";
import { type Files, type Project, files, project, projectOf } from "./project";
import { complain } from "./view";

const WORK = "cellsim work ";
const LAST = `cellsim last ${location.pathname.replace(/index\.html$/, "")}`;
const FULL = "The browser would not keep this work. Save it as a file, and delete older work under Open.";
const blobs = createStore("cellsim", "files");

/** Newest first. */
export const saved = signal<Project[]>([]);

export const keepFiles = (key: string, own: Files): Promise<void> => set(key, own, blobs);
export const keptFiles = (key: string): Promise<Files | undefined> => get<Files>(key, blobs).catch(() => undefined);

function readAll(): void {
  const read = (key: string) => {
    try {
      return [projectOf(JSON.parse(localStorage[key]))];
    } catch {
      // It stays, for the release that can read it.
      return [];
    }
  };
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(WORK));
  saved.value = keys.flatMap(read).toSorted((a, b) => b.changed - a.changed);
}

/** This tab's last project, or else the browser's. */
export const lastOpened = (): string | null => sessionStorage.getItem(LAST) ?? localStorage.getItem(LAST);

export function setFiles(own: Files): void {
  files.value = own;
  keepFiles(project.value.id, own).catch(() => complain(FULL));
}

export function forget(id: string): void {
  localStorage.removeItem(WORK + id);
  del(id, blobs).catch(complain);
  readAll();
}

export function startKeeping(): void {
  readAll();
  effect(() => {
    const own = project.value;
    try {
      if (own.title !== "Untitled" || own.changed) for (const store of [sessionStorage, localStorage]) store.setItem(LAST, own.id);
      if (!own.changed) return;
      localStorage.setItem(WORK + own.id, JSON.stringify(own));
      saved.value = [own, ...saved.peek().filter((other) => other.id !== own.id)].toSorted((a, b) => b.changed - a.changed);
    } catch {
      complain(FULL);
    }
  });
  // Another tab with the same work must not be overwritten by an older copy.
  addEventListener("storage", () =>
    batch(() => {
      readAll();
      const newer = saved.value.find((own) => own.id === project.value.id && own.changed > project.value.changed);
      if (newer) project.value = newer;
    }),
  );
}
