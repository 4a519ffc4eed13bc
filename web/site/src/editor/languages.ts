// Colours for assembly and C. They are classes, so that `style.css` can follow the theme.
import { cpp } from "@codemirror/lang-cpp";
import { HighlightStyle, StreamLanguage, indentUnit, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

const assembly = StreamLanguage.define({
  languageData: { commentTokens: { line: "#" } },
  startState: () => ({ inOperands: false, inComment: false }),
  token(stream, state) {
    if (stream.sol()) state.inOperands = false;
    if (state.inComment || stream.match("/*")) {
      state.inComment = !stream.match(/^.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    }
    if (stream.eatSpace()) return null;
    if (stream.match(/^#.*/)) return "comment";
    if (stream.match(/^"(\\.|[^"])*"?/)) return "string";
    if (stream.match(/^[\w.$]+:/)) return "labelName";
    if (stream.match(/^\$\w*/)) return "typeName";
    if (stream.match(/^\d\w*/)) return "number";
    if (stream.match(/^[\w.\\]+/)) {
      const isFirst = !state.inOperands;
      state.inOperands = true;
      return isFirst ? (stream.current().startsWith(".") ? "meta" : "keyword") : null;
    }
    if (stream.next() === ";") state.inOperands = false;
    return null;
  },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, class: "code-comment" },
  { tag: tags.keyword, class: "code-keyword" },
  { tag: tags.typeName, class: "code-type" },
  { tag: [tags.number, tags.string], class: "code-literal" },
  { tag: [tags.meta, tags.processingInstruction], class: "code-directive" },
  { tag: tags.labelName, class: "code-label" },
]);

export function languageSupport(isC: boolean): Extension {
  return [isC ? cpp() : assembly, indentUnit.of(" ".repeat(isC ? 4 : 8)), syntaxHighlighting(colours)];
}
