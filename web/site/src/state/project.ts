// One piece of work: a program, its settings and its files.
import { computed, signal } from "@preact/signals";
import type { Language, Line, Settings } from "../engine/protocol";

export interface Project {
  /** The version of this form, in the browser's storage and in links. */
  format: 1;
  id: string;
  title: string;
  language: Language;
  /** The program's file. For an executable, it is one of the files. */
  name: string;
  source: string;
  /** GCC's `-O`. */
  level: string;
  settings: Settings;
  breakpoints: Line[];
  /** The URL of the assignment that it answers. */
  assignment: string | null;
  changed: number;
}

export type Files = ReadonlyMap<string, Uint8Array<ArrayBuffer>>;

export const LEVELS = ["0", "1", "2", "3", "s"];
export const MOST_SPES = 8;
const NAMES = { assembly: "program.s", c: "program.c", executable: "" };

const record = (value: unknown) => (typeof value === "object" && value !== null ? value : {}) as Record<string, unknown>;
const text = (value: unknown, usual = "") => (typeof value === "string" ? value : usual);
const texts = (value: unknown) => Object.fromEntries(Object.entries(record(value)).map(([key, own]) => [key, text(own)]));
const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) >= 0;

/** Makes a sound project of anything, since a link may hold anything. */
export function projectOf(value: unknown): Project {
  const [given, settings] = [record(value), record(record(value).settings)];
  if (isCount(given.format) && given.format > 1) throw new Error("This work was saved by a newer cellsim; open it on that one's site.");
  const language = given.language === "c" || given.language === "executable" ? given.language : "assembly";
  const isLine = (own: unknown): own is Line => Array.isArray(own) && own.length === 2 && typeof own[0] === "string" && isCount(own[1]);
  // The name is one of Clang's arguments.
  const isPlain = language === "executable" || /^\w[\w.-]*$/.test(text(given.name));
  return {
    format: 1,
    id: text(given.id, `own ${Date.now()} ${Math.random()}`),
    title: text(given.title, "Untitled").slice(0, 200),
    language,
    name: isPlain ? text(given.name) : NAMES[language],
    source: text(given.source),
    level: LEVELS.find((own) => own === given.level) ?? "2",
    settings: {
      machine: text(settings.machine, "cell"),
      overrides: texts(settings.overrides),
      spes: isCount(settings.spes) ? Math.min(Math.max(settings.spes, 1), 64) : 1,
      mailbox: text(settings.mailbox),
      argp: text(settings.argp),
      envp: text(settings.envp),
      arguments: text(settings.arguments),
      stdin: text(settings.stdin),
      loads: texts(settings.loads),
      test: isCount(settings.test) && settings.test < 1e6 ? settings.test : null,
    },
    breakpoints: Array.isArray(given.breakpoints) ? given.breakpoints.filter(isLine).filter(([, line]) => line < 1e9) : [],
    assignment: typeof given.assignment === "string" ? given.assignment : null,
    changed: isCount(given.changed) ? given.changed : 0,
  };
}

export const project = signal(projectOf({}));
export const files = signal<Files>(new Map());
export const settings = computed(() => project.value.settings);
export const language = computed(() => project.value.language);
export const projectId = computed(() => project.value.id);

export function change(part: Partial<Project>): void {
  project.value = { ...project.value, ...part, changed: Date.now() };
}

export function changeSettings(part: Partial<Settings>): void {
  change({ settings: { ...settings.value, ...part } });
}

export function toggleBreakpoint([file, line]: Line): void {
  const all = project.value.breakpoints;
  const others = all.filter((own) => own[0] !== file || own[1] !== line);
  change({ breakpoints: others.length < all.length ? others : [...all, [file, line]] });
}
