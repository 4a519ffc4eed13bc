// Fetches an assignment: an exported folder, the file of its tests, or a zip of the folder.
import { signal } from "@preact/signals";
import { unzipSync } from "fflate";
import { type Channel, newSimulator } from "../engine/channel";
import type { Course } from "../engine/protocol";
import type { Files } from "./project";
import { keepFiles, keptFiles } from "./storage";

const TESTS = "assignment.ron";
const MOST_BYTES = 64 << 20;

export interface Assignment extends Course {
  url: string;
  files: Files;
}

export const assignment = signal<Assignment | null>(null);

/** One spelling for each assignment, under which its work is kept. */
export function assignmentUrl(given: string): string {
  const url = URL.canParse(given, location.href) ? new URL(given, location.href) : null;
  if (!url?.protocol.startsWith("http")) throw new Error("An assignment's address must start with http or https.");
  if (!/\.(ron|zip)$/i.test(url.pathname)) url.pathname = url.pathname.replace(/\/?$/, `/${TESTS}`);
  url.hash = "";
  return url.href;
}

/** `null` if the host has no such file. Some hosts answer that with a page. */
async function download(url: URL | string): Promise<Uint8Array<ArrayBuffer> | null> {
  const response = await fetch(url, { cache: "no-cache" });
  if (response.status >= 500) throw new TypeError("the host failed");
  if (!response.ok || response.headers.get("Content-Type")?.startsWith("text/html")) return null;
  let length = 0;
  const limit = new TransformStream({ transform: (chunk, next) => ((length += chunk.length) > MOST_BYTES ? next.terminate() : next.enqueue(chunk)) });
  const bytes = await new Response(response.body?.pipeThrough(limit)).arrayBuffer();
  if (length > MOST_BYTES) throw new Error(`${url} is larger than the limit of ${MOST_BYTES >> 20} MiB.`);
  return new Uint8Array(bytes);
}

/** The files beside the tests, which may lie in a folder of the zip. */
function unzipped(bytes: Uint8Array): Files {
  let total = 0;
  const all = Object.entries(unzipSync(bytes, { filter: (entry) => (total += entry.originalSize) <= MOST_BYTES }));
  if (total > MOST_BYTES) throw new Error(`The zip unpacks to more than the limit of ${MOST_BYTES >> 20} MiB.`);
  const top = all.map(([path]) => path).find((path) => `/${path}`.endsWith(`/${TESTS}`))?.slice(0, -TESTS.length) ?? "";
  return new Map(all.filter(([path]) => path.startsWith(top)).map(([path, own]) => [path.slice(top.length), own.slice()]));
}

async function fetchFiles(url: string, reader: Channel): Promise<Files> {
  const first = await download(url);
  if (!first) throw new Error(`There is no assignment at ${url}; check the address.`);
  if (/\.zip$/i.test(new URL(url).pathname)) return unzipped(first);
  const wanted = await reader.ask<string[]>({ do: "beginAssignment", name: TESTS }, first);
  const each = wanted.map(async (path) => {
    // Offline, a file that the site never had is not refused but unreachable.
    const isOwn = url.startsWith(new URL(".", location.href).href);
    const bytes = await download(new URL(path.split("/").map(encodeURIComponent).join("/"), url)).catch((error) => (isOwn && error instanceof TypeError ? null : Promise.reject(error)));
    return bytes ? [[path, bytes] as const] : [];
  });
  return new Map([[TESTS, first], ...(await Promise.all(each)).flat()]);
}

/** Gives a simulator the assignment. */
export async function brief(simulator: Channel, files: Files): Promise<Course> {
  if (!files.has(TESTS)) throw new Error(`The zip holds no ${TESTS}; make it of what \`cellsim lab export\` writes.`);
  const wanted = await simulator.ask<string[]>({ do: "beginAssignment", name: TESTS }, files.get(TESTS));
  await Promise.all(wanted.filter((path) => files.has(path)).map((path) => simulator.ask({ do: "addToAssignment", path }, files.get(path))));
  return simulator.ask({ do: "openAssignment" });
}

/** Without a network, it is the copy from the last time. */
export async function loadAssignment(url: string): Promise<Assignment> {
  if (assignment.value?.url === url) return assignment.value;
  const reader = newSimulator();
  try {
    const files = await fetchFiles(url, reader).catch(async (error) => {
      const kept = error instanceof TypeError ? await keptFiles(url) : Promise.reject(error);
      return kept ?? Promise.reject(new Error(`${url} could not be fetched. Check the network. A host other than this one must allow it, with the header Access-Control-Allow-Origin.`));
    });
    const course = await brief(reader, files);
    keepFiles(url, files).catch(() => {});
    return { ...course, url, files };
  } finally {
    reader.stop();
  }
}
