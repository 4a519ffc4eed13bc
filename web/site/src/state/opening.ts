// Opens work: an example, an assignment, a link, or what was saved.
import { batch } from "@preact/signals";
import type { Language } from "../engine/protocol";
import { assignment, assignmentUrl, loadAssignment } from "./assignment";
import { linkedProject } from "./link";
import { type Project, files, project, projectOf } from "./project";
import { site } from "./site";
import { keptFiles, lastOpened, saved } from "./storage";
import { complain, core, notice, shownFile, showTab } from "./view";

const BLANK = {
  assembly: "# $3 holds this SPE's number, in its second word.\n        rotqbyi $3, $3, 4\n        wrch    $SPU_WrOutMbox, $3\n        stop    0x2000\n",
  c: '#include <spu_intrinsics.h>\n#include <spu_mfcio.h>\n#include <stdio.h>\n\nint main(unsigned long long spe)\n{\n    printf("Hello from SPE %d\\n", (int)spe);\n    return 0;\n}\n',
};

const savedAs = (id: string | null) => saved.value.find((own) => own.id === id);
const languageOf = (name: string): Language => (name.endsWith(".c") ? "c" : "assembly");

export async function open(own: Project): Promise<void> {
  notice.value = null;
  // The student's own work opens even if its assignment is gone.
  const task = own.assignment ? await loadAssignment(own.assignment).catch((error) => (complain(error), null)) : null;
  const kept = await keptFiles(own.id);
  batch(() => {
    [project.value, files.value, assignment.value] = [own, kept ?? new Map(), task];
    [core.value, shownFile.value] = [1, null];
    showTab(task && !own.changed ? "Task" : "Code");
  });
  const url = new URL(location.href.split(/[?#]/)[0]);
  if (own.assignment) url.searchParams.set("assignment", own.assignment);
  history.replaceState(null, "", url);
  document.title = `${own.title} · cellsim`;
}

function example(name: string): Project {
  const { title, spes, text } = site.examples.find((own) => own.name === name) ?? site.examples[0];
  return projectOf({ id: `example ${name}`, title, name, language: languageOf(name), source: text, settings: { spes } });
}

export const openExample = (name: string): Promise<void> => open(savedAs(`example ${name}`) ?? example(name));

export function openNew(language: "assembly" | "c"): Promise<void> {
  const title = `New ${language === "c" ? "C" : "assembly"} program, ${new Date().toLocaleString()}`;
  return open(projectOf({ title, language, source: BLANK[language] }));
}

/** Without a language, it is the work that was last changed. */
export async function openAssignment(given: string, language?: Language): Promise<void> {
  const url = assignmentUrl(given);
  const earlier = saved.value.find((own) => own.assignment === url && (language ?? own.language) === own.language);
  if (earlier) return open(earlier);
  const task = await loadAssignment(url);
  const form = task.forms.find((own) => own.language === language) ?? task.forms[0];
  const { machine, spes } = task.tests[0];
  const title = form.language === "c" ? `${task.title}, in C` : task.title;
  assignment.value = task;
  return open(projectOf({ id: `${form.language} ${url}`, title, language: form.language, source: form.starter, assignment: url, settings: { machine, spes, test: 0 } }));
}

/** The text that the open project began with, if it is an example or an assignment. */
export function original(): string | undefined {
  const { id, language } = project.value;
  const ofExample = site.examples.find((own) => id === `example ${own.name}`)?.text;
  return ofExample ?? (assignment.value?.forms.find((own) => own.language === language)?.starter || undefined);
}

function openLast(): Promise<void> {
  const id = lastOpened() ?? "";
  const own = savedAs(id);
  return own ? open(own) : openExample(id.startsWith("example ") ? id.slice("example ".length) : site.examples[0].name);
}

/** What the address asks for, or else what was open last. */
export async function openFirst(): Promise<void> {
  try {
    const [given, linked] = [new URLSearchParams(location.search).get("assignment"), linkedProject()];
    if (linked) await open({ ...linked, assignment: given && assignmentUrl(given) });
    else if (given) await openAssignment(given, lastOpened() === `c ${assignmentUrl(given)}` ? "c" : undefined);
    else await openLast();
  } catch (error) {
    await openLast();
    complain(error);
  }
}
