// The editor, and how it follows the project and the run.
import { acceptCompletion, closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentLess, indentMore } from "@codemirror/commands";
import { bracketMatching, getIndentUnit, indentOnInput } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, type ViewUpdate, drawSelection, keymap } from "@codemirror/view";
import { computed, effect, signal, untracked } from "@preact/signals";
import { coreName } from "../../../../traces/viewer/words.js";
import type { Entry, Line, Problem } from "../engine/protocol";
import { profile } from "../state/analysis";
import { latest } from "../state/building";
import { change, files, project, projectId, toggleBreakpoint } from "../state/project";
import { job, sight } from "../state/run";
import { core, shownFile, wantedLine } from "../state/view";
import { assistance, entryAt } from "./assistance";
import { languageSupport } from "./languages";
import { type Notes, margins, setNotes } from "./margins";

export const view = new EditorView();
/** What is at the caret, for those who cannot hover. */
export const entryAtCaret = signal<Entry | null>(null);
export const sourceFiles = computed(() => [...files.value.keys()].filter((name) => /\.(s|c|h|cpp|cc)$/i.test(name) && name !== project.value.name));
/** An executable has no text of its own. */
export const fileName = computed(() => shownFile.value ?? (project.value.language === "executable" ? (sourceFiles.value[0] ?? "") : project.value.name));
const isProgram = computed(() => fileName.value === project.value.name && project.value.language !== "executable");
const text = computed(() => (isProgram.value ? project.value.source : new TextDecoder().decode(files.value.get(fileName.value))));
const isC = computed(() => (isProgram.value ? project.value.language === "c" : !/\.s$/i.test(fileName.value)));

function onUpdate({ docChanged, changes, startState, state }: ViewUpdate): void {
  entryAtCaret.value = entryAt(state, state.selection.main.head, isC.peek());
  if (!docChanged || !isProgram.peek() || state.doc.toString() === project.peek().source) return;
  const moved = ([file, line]: Line): Line =>
    file === fileName.peek() && line >= 1 && line <= startState.doc.lines ? [file, state.doc.lineAt(changes.mapPos(startState.doc.line(line).from, 1)).number] : [file, line];
  change({ source: state.doc.toString(), breakpoints: project.peek().breakpoints.map(moved) });
}

export function toggleAtCaret(): void {
  toggleBreakpoint([fileName.value, view.state.doc.lineAt(view.state.selection.main.head).number]);
}

function tabToNextStop(own: EditorView): boolean {
  const [{ from, empty }, unit] = [own.state.selection.main, getIndentUnit(own.state)];
  if (!empty || own.state.readOnly) return indentMore(own);
  own.dispatch(own.state.replaceSelection(" ".repeat(unit - ((from - own.state.doc.lineAt(from).from) % unit))));
  return true;
}

function newState(): EditorState {
  const label = `${fileName.value}. To leave the editor, press Escape and then Tab.`;
  const tab = [{ key: "Tab", run: acceptCompletion }, { key: "Tab", run: tabToNextStop, shift: indentLess }];
  return EditorState.create({
    doc: text.value,
    extensions: [
      [history(), drawSelection(), indentOnInput(), bracketMatching(), closeBrackets()],
      // Ctrl+Enter runs the program.
      keymap.of([...defaultKeymap.filter((own) => own.key !== "Mod-Enter"), ...historyKeymap, ...searchKeymap, ...tab]),
      languageSupport(isC.value),
      assistance(isC.value),
      margins((line) => toggleBreakpoint([fileName.value, line])),
      EditorState.readOnly.of(!isProgram.value),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of(onUpdate),
    ],
  });
}

/** Each core with its lines: the one that it is at, and the use of the macro that holds that. */
const places = computed(() => {
  const { spes = [], process = null } = sight.value ?? {};
  const threads = (process?.threads ?? []).map((thread) => ({ own: 0, lines: thread.where.lines }));
  return [...threads, ...spes.map((spe, index) => ({ own: index + 1, lines: spe.stop === null ? (spe.where?.lines ?? []) : [] }))];
});

function currentNotes(): Notes {
  const inFile = <T>(pairs: [Line, T][] = []) => new Map(pairs.filter(([[file]]) => file === fileName.value).map(([[, line], own]) => [line, own]));
  const isOfRun = job.value?.source === project.value.source;
  const cores: Notes["cores"] = new Map();
  for (const { own, lines } of isOfRun ? places.value : []) {
    for (const [, line] of lines.filter(([file]) => file === fileName.value)) {
      const { names = [], isChosen = false } = cores.get(line) ?? {};
      cores.set(line, { names: [...new Set([...names, coreName(own)])], isChosen: isChosen || own === core.value });
    }
  }
  return {
    breakpoints: new Set(inFile(project.value.breakpoints.map((line) => [line, true])).keys()),
    timings: inFile(latest.value?.built.timings),
    shares: inFile(isOfRun ? profile.value?.lines : []),
    allCycles: profile.value?.total ?? 1,
    cores,
  };
}

function diagnostic({ line, column, isError, message }: Problem): Diagnostic {
  const own = view.state.doc.line(Math.min(line, view.state.doc.lines));
  const from = Math.min(own.from + (column ? column - 1 : Math.max(own.text.search(/\S/), 0)), own.to);
  return { from, to: column ? (view.state.wordAt(from)?.to ?? from) : own.to, severity: isError ? "error" : "warning", message };
}

/** Shows a line, in its own file if the project has that. */
function reveal([file, line]: Line, selects: boolean): void {
  if (file !== project.value.name && !sourceFiles.value.includes(file)) return;
  shownFile.value = file === project.value.name ? null : file;
  // The editor takes up another file, or comes into view, only after this turn.
  requestAnimationFrame(() => {
    const { from, to } = view.state.doc.line(Math.min(Math.max(line, 1), view.state.doc.lines));
    view.dispatch({ selection: selects ? { anchor: to, head: from } : undefined, effects: EditorView.scrollIntoView(from, { y: selects ? "center" : "nearest", yMargin: 40 }) });
    if (selects) view.focus();
  });
}

export function startEditing(): void {
  const states = signal(0);
  effect(() => {
    void [projectId.value, fileName.value];
    untracked(() => {
      view.setState(newState());
      states.value++;
    });
  });
  // The editor may be in the middle of a change of its own, so these wait for the end of that.
  const follow = <T>(source: () => T, apply: (own: T) => unknown) =>
    effect(() => {
      const own = (void states.value, source());
      queueMicrotask(() => apply(own));
    });
  follow(() => text.value, () => text.value.replace(/\r\n?/g, "\n") !== view.state.doc.toString() && view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text.value } }));
  follow(currentNotes, (own) => view.dispatch({ effects: setNotes.of(own) }));
  follow(
    () => (isProgram.value ? (latest.value?.built.problems ?? []) : []),
    (problems) => view.dispatch(setDiagnostics(view.state, problems.filter((own) => own.line > 0).map(diagnostic))),
  );
  effect(() => {
    const lines = places.value.find((place) => place.own === core.value && place.lines.length)?.lines ?? [];
    // In a macro, the line that has stopped the core may be the one that uses it.
    const line = lines.find((own) => sight.peek()?.status.hit !== null && project.peek().breakpoints.some((stop) => String(stop) === String(own))) ?? lines[0];
    if (line) untracked(() => reveal(line, false));
  });
  effect(() => {
    const line = wantedLine.value;
    if (line) untracked(() => reveal(line, true));
  });
}
