// Files that come into the page, and go out of it.
import { signal } from "@preact/signals";
import { Scene } from "../../../../traces/viewer/scene.js";
import { newSimulator } from "../engine/channel";
import { assignment } from "./assignment";
import { open } from "./opening";
import { change, changeSettings, files, project, projectOf, settings } from "./project";
import { clerk, machine } from "./site";
import { setFiles } from "./storage";
import { showTab, tell } from "./view";

const MOST_BYTES = 256 << 20;
const MOST_SOURCE_BYTES = 1 << 20;

interface Given {
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

/** A trace file, which the timeline shows in place of the run. */
export const openedTrace = signal<Scene | null>(null);

const startsWith = ({ bytes }: Given, text: string) => [...text].every((letter, at) => bytes[at] === letter.charCodeAt(0));
const isTrace = (own: Given) => startsWith(own, "CELLTRC\n") || /\.trace$/i.test(own.name);
const isElf = (own: Given) => startsWith(own, "\x7fELF");
/** By the machine that an ELF file names. The SPU's number is 23. */
const isWhole = (own: Given) => isElf(own) && own.bytes[19] !== 23 && own.bytes[17] === 2;
const isSource = (own: Given) => /\.(s|asm|c|cpp|cc)(\.txt)?$/i.test(own.name);

export const decoded = ({ name, bytes }: Given): Promise<string> => clerk.ask({ do: "decode", name }, bytes);

export async function read(list: Iterable<File>): Promise<Given[]> {
  const large = [...list].find((file) => file.size > MOST_BYTES);
  if (large) throw new Error(`${large.name} is larger than the limit of ${MOST_BYTES >> 20} MiB; use the command line for it.`);
  return Promise.all([...list].map(async (file) => ({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) })));
}

export function addFiles(given: Given[]): void {
  setFiles(new Map([...files.value, ...given.map(({ name, bytes }) => [name, bytes] as const)]));
  change({});
}

export function removeFile(name: string): void {
  setFiles(new Map([...files.value].filter(([own]) => own !== name)));
  changeSettings({ loads: Object.fromEntries(Object.entries(settings.value.loads).filter(([own]) => own !== name)) });
}

async function openTrace({ name, bytes }: Given): Promise<void> {
  const reader = newSimulator();
  openedTrace.value = new Scene((await reader.exchange({ do: "openTrace", name }, bytes).finally(() => reader.stop())).bytes);
  showTab("Timeline");
}

/** A new build takes the place of the last. Any other program becomes new work, so that nothing is overwritten. */
async function openProgram(program: Given): Promise<void> {
  const now = project.value;
  const task = assignment.value?.url ?? null;
  if (isElf(program)) {
    if (now.language === "executable" && (now.name === program.name || task)) return change({ name: program.name });
    const spes = isWhole(program) ? Math.min(machine.value.spes, 8) : 1;
    return open(projectOf({ title: program.name, name: program.name, language: "executable", settings: { spes, machine: now.settings.machine }, changed: Date.now() }));
  }
  if (program.bytes.length > MOST_SOURCE_BYTES) throw new Error(`${program.name} is larger than the limit of 1 MiB for source; use the command line for it.`);
  const name = program.name.replace(/\.txt$/i, "").replace(/\.C$/, ".c");
  const language = /\.(s|asm)$/i.test(name) ? "assembly" : "c";
  const kept = task && assignment.value?.forms.some((own) => own.language === language) ? { assignment: task, settings: now.settings } : {};
  return open(projectOf({ ...kept, title: name, name, language, source: await decoded(program), changed: Date.now() }));
}

/** Each file is a trace, the program, or one of its inputs. Beside an executable, sources are there to be read. */
export async function take(list: Iterable<File>): Promise<void> {
  const given = await read(list);
  const trace = given.find(isTrace);
  const program = given.find(isWhole) ?? given.find(isElf) ?? (project.value.language === "executable" ? undefined : given.find(isSource));
  if (program) await openProgram(program);
  const others = given.filter((own) => !isTrace(own) && (own !== program || isElf(own)));
  if (others.length) addFiles(others);
  if (others.length && !program) {
    tell(`Added ${others.map((own) => own.name).join(", ")} to the files under Setup.`);
    showTab("Setup");
  }
  if (trace) await openTrace(trace);
}

export function download(name: string, contents: BlobPart): void {
  const link = document.createElement("a");
  [link.href, link.download] = [URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" })), name];
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
