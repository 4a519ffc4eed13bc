// Completion and explanations, from the same reference as `cellsim explain`.
import { type Completion, type CompletionContext, autocompletion } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorState, Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";
import { element } from "../../../../traces/viewer/dom.js";
import type { Entry } from "../engine/protocol";
import { reference } from "../state/site";

const DIRECTIVES = "text data section global set balign long short byte float space asciz macro endm rept irp endr if else endif".split(" ");
const TYPES = "qword vec_uchar16 vec_char16 vec_ushort8 vec_short8 vec_uint4 vec_int4 vec_ullong2 vec_llong2 vec_float4 vec_double2 mfc_list_element_t".split(" ");

const suits = (entry: Entry, isC: boolean) => entry.kind === "channel" || isC === (entry.kind === "intrinsic");
const isInComment = (state: EditorState, at: number) => /comment|string/i.test(syntaxTree(state).resolveInner(at, -1).name);

function explanation({ usage, meaning, timing }: Entry): HTMLElement {
  return element("div", { class: "explanation" }, element("code", {}, usage), ...[meaning, ...timing].map((text) => element("p", {}, text)));
}

/** The entry for the word at a place, if it has one. */
export function entryAt(state: EditorState, at: number, isC: boolean): (Entry & { from: number; to: number }) | null {
  const word = state.wordAt(at);
  const entry = word && reference.peek().get(state.sliceDoc(word.from, word.to).toLowerCase());
  return word && entry && suits(entry, isC) && !isInComment(state, word.to) ? { ...entry, from: word.from, to: word.to } : null;
}

function completions(context: CompletionContext, isC: boolean) {
  const word = context.matchBefore(/[\w.$]*/);
  if (!word || (!word.text && !context.explicit) || /^\$?\d|^\$$/.test(word.text) || isInComment(context.state, context.pos)) return null;
  const text = context.state.doc.toString();
  const named = (pattern: RegExp, type: string) => [...new Set(Array.from(text.matchAll(pattern), (own) => own[1]))].map((label) => ({ label, type }));
  const entries = (kind: Entry["kind"], prefix = ""): Completion[] =>
    [...reference.peek().values()]
      .filter((entry) => entry.kind === kind)
      .map((entry) => ({ label: prefix + entry.name, type: kind === "channel" ? "constant" : "function", info: () => explanation(entry) }));
  if (isC) {
    const from = word.from + word.text.lastIndexOf(".") + 1;
    const own = named(/\b(?!spu_|mfc_|si_|vec_)([A-Za-z_]\w{3,})/g, "variable").filter(({ label }) => label !== word.text);
    return { from, validFor: /^\w*$/, options: [...entries("intrinsic"), ...entries("channel"), ...TYPES.map((label) => ({ label, type: "type" })), ...own] };
  }
  const before = text.slice(context.state.doc.lineAt(word.from).from, word.from);
  const options = /(^|[:;])\s*$/.test(before)
    ? [...entries("instruction"), ...DIRECTIVES.map((name) => ({ label: `.${name}`, type: "keyword" })), ...named(/\.macro\s+(\w+)/g, "method")]
    : [...entries("channel", "$"), ...named(/^\s*([A-Za-z_][\w.]*):/gm, "variable"), ...named(/\.set\s+(\w+)/g, "constant")];
  // A word that is complete is not offered, so that Enter starts a new line.
  return options.some((own) => own.label === word.text) && !context.explicit ? null : { from: word.from, options };
}

export function assistance(isC: boolean): Extension {
  return [
    autocompletion({ override: [(context) => completions(context, isC)] }),
    hoverTooltip((view, at) => {
      const entry = entryAt(view.state, at, isC);
      return entry && { pos: entry.from, end: entry.to, above: true, create: () => ({ dom: explanation(entry) }) };
    }),
  ];
}
