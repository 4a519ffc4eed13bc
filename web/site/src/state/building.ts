// Builds the program as it is typed, and gives simulators all that a run needs.
import { computed, effect, signal } from "@preact/signals";
import { Cancelled, Channel } from "../engine/channel";
import type { Built, Problem, Settings } from "../engine/protocol";
import { assignment, brief } from "./assignment";
import { type Files, files, project, settings } from "./project";
import { clerk, machine } from "./site";
import { complain } from "./view";

const PAUSE_MS = { assembly: 150, c: 700, executable: 0 };
const PATIENCE_MS = 90_000;

/** A program, built, with all that it runs on. */
export interface Job {
  name: string;
  isC: boolean;
  level: string;
  source: string;
  bytes: Uint8Array;
  built: Built;
  settings: Settings;
  files: Files;
  tests: Files | undefined;
}

const compiler = new Channel("compiler/worker.js");
export const compilerNews = signal("");
/** The latest that was built, which may lag behind the editor. */
export const latest = signal<Job | null>(null);

let timer = 0;
compiler.onNews = (text) => {
  compilerNews.value = text;
  clearTimeout(timer);
  timer = window.setTimeout(() => compiler.stop(new Error("Compiling took too long, and was stopped. Look for a huge macro or array.")), PATIENCE_MS);
};

/** Clang's messages, each with the lines that follow it. */
function problemsIn(messages: string, name: string, hasFailed: boolean): Problem[] {
  const texts = messages.split(/\n(?=\S.*?: (?:fatal error|error|warning): )/).filter(Boolean);
  return texts.map((text) => {
    const [, file, line, column, kind, message] = /^(.*?):(\d+):(?:(\d+):)? (?:(?:fatal )?(error|warning): )?(.*)/.exec(text) ?? [];
    const isError = kind ? kind === "error" : hasFailed;
    return { isError, line: file === name ? Number(line) : 0, column: Number(column) || undefined, message: message ?? text, text };
  });
}

async function compile(): Promise<{ bytes: Uint8Array; problems: Problem[]; ok: boolean }> {
  const { name, source, level } = project.value;
  const own = [...files.value].filter(([file]) => /\.(h|c|inc)$/i.test(file));
  const request = { name, text: source, level, files: own, localStoreKib: machine.value.fields["spe.local_store_kib"] ?? 256 };
  compilerNews.value ||= "Compiling";
  try {
    const { value, bytes } = await compiler.exchange<{ ok: boolean; messages: string }>(request);
    return { bytes, ok: value.ok, problems: problemsIn(value.messages, name, !value.ok) };
  } finally {
    clearTimeout(timer);
    compilerNews.value = "";
  }
}

/** Everything that the machine code depends on. */
const recipe = computed(() => {
  const { id, name, source, language, level } = project.value;
  return JSON.stringify([id, name, source, language, level, machine.value.fields["spe.local_store_kib"]]);
});
let compiled: { recipe: string; files: Files; result: ReturnType<typeof compile> } | undefined;

function compileOnce(): ReturnType<typeof compile> {
  if (compiled?.recipe !== recipe.value || compiled.files !== files.value) {
    compiled = { recipe: recipe.value, files: files.value, result: compile() };
    compiled.result.catch(() => (compiled = undefined));
  }
  return compiled.result;
}

export async function build(): Promise<Job> {
  const { name, source, language, level } = project.value;
  const [isC, wanted] = [language === "c", recipe.value];
  const given = { name, isC, level, source, settings: settings.value, files: files.value, tests: assignment.value?.files };
  const ofC = isC ? await compileOnce() : null;
  const bytes = ofC?.bytes ?? (language === "executable" ? given.files.get(name) : new TextEncoder().encode(source));
  if (!bytes) throw new Error("There is no executable yet. Build one with `cellsim make`, and drop it on the page.");
  const failed: Built = { ok: false, isWhole: false, problems: [], timings: [] };
  const built = ofC?.ok === false ? failed : await clerk.ask<Built>({ do: "build", name, isC, keep: false, settings: given.settings }, bytes);
  const job = { ...given, bytes, built: { ...built, problems: [...(ofC?.problems ?? []), ...built.problems] } };
  if (wanted === recipe.value) latest.value = job;
  return job;
}

/** Whether the project is still what `job` was built of. */
export function isCurrent(job: Job): boolean {
  const { name, source, level } = project.value;
  return job.name === name && job.source === source && job.level === level && job.settings === settings.value && job.files === files.value;
}

export async function equip(simulator: Channel, job: Job): Promise<void> {
  const { holds } = simulator;
  if (job.tests && holds.get("tests") !== job.tests) await brief(simulator, job.tests);
  if (holds.get("files") !== job.files) {
    await simulator.ask({ do: "forgetFiles" });
    await Promise.all([...job.files].map(([name, bytes]) => simulator.ask({ do: "addFile", name }, bytes)));
  }
  holds.set("tests", job.tests).set("files", job.files);
  await simulator.ask({ do: "build", name: job.name, isC: job.isC, keep: true, settings: job.settings }, job.bytes);
}

/** A job's settings, without a test that its assignment lacks. */
export const settingsOf = (job: Job): Settings => ({ ...job.settings, test: job.tests ? job.settings.test : null });

export function startBuilding(): void {
  let last: Promise<unknown> = Promise.resolve();
  effect(() => {
    void [recipe.value, files.value, machine.value];
    const { language, name } = project.peek();
    let isWanted = language !== "executable" || files.peek().has(name);
    // Only the newest text waits its turn, however fast the user types.
    const soon = setTimeout(() => (last = last.then(async () => isWanted && build()).catch((error) => error instanceof Cancelled || complain(error))), PAUSE_MS[language]);
    return () => {
      isWanted = false;
      clearTimeout(soon);
    };
  });
}
