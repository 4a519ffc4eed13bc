// What stands beside the code: breakpoints, pipes and stalls, shares of the cycles, and where each core is.
import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { type BlockInfo, Decoration, EditorView, GutterMarker, gutter, lineNumbers } from "@codemirror/view";
import { element } from "../../../../traces/viewer/dom.js";
import { counted, percent, spell } from "../../../../traces/viewer/words.js";
import type { Breakdown, Timing } from "../engine/protocol";
import { largestClass, total } from "../ui/words";

/** Each is by line. */
export interface Notes {
  breakpoints: Set<number>;
  timings: Map<number, Timing>;
  shares: Map<number, Breakdown>;
  allCycles: number;
  cores: Map<number, { names: string[]; isChosen: boolean }>;
}

export const setNotes = StateEffect.define<Notes>();

const notes = StateField.define<Notes>({
  create: () => ({ breakpoints: new Set(), timings: new Map(), shares: new Map(), allCycles: 1, cores: new Map() }),
  update: (own, change) => change.effects.findLast((effect) => effect.is(setNotes))?.value ?? own,
});

class Marker extends GutterMarker {
  constructor(
    readonly text: string,
    readonly attributes: Record<string, string> = {},
  ) {
    super();
  }

  eq(other: Marker): boolean {
    return JSON.stringify([this.text, this.attributes]) === JSON.stringify([other.text, other.attributes]);
  }

  toDOM(): Node {
    return element("div", this.attributes, this.text);
  }
}

function timingMarker({ even, odd, paired, stall, cause }: Timing): Marker {
  const pipes = even + odd === 1 ? `In the ${odd ? "odd" : "even"} pipe.` : `${even} even and ${odd} odd instructions.`;
  const pairs = paired ? (even + odd === 1 ? " It issues together with its neighbour." : ` ${paired} of them issue in pairs.`) : "";
  const title = `${pipes}${pairs}${stall ? ` It stalls for ${counted(stall, "cycle")}: ${cause}.` : ""}`;
  const text = `${even + odd === 1 ? String(odd) : "·"}${paired ? "D" : " "}${stall ? `+${stall}` : ""}`;
  return new Marker(text, { title, class: stall ? "stalls" : paired ? "pairs" : "" });
}

function shareMarker(breakdown: Breakdown, all: number): Marker {
  const share = total(breakdown) / all;
  const title = `${spell(total(breakdown))} cycles, mostly ${largestClass(breakdown)}`;
  return new Marker(share < 0.0005 ? "" : percent(share), { title, style: `--share: ${Math.min(100 * share, 100)}%` });
}

export function margins(toggle: (line: number) => void): Extension {
  const numberOf = (view: EditorView, line: BlockInfo) => view.state.doc.lineAt(line.from).number;
  const domEventHandlers = { click: (view: EditorView, line: BlockInfo) => (toggle(numberOf(view, line)), true) };
  const column = (name: string, marker: (own: Notes, line: number) => Marker | false | undefined) =>
    gutter({
      class: `margin-${name}`,
      lineMarker: (view, line) => marker(view.state.field(notes), numberOf(view, line)) || null,
      lineMarkerChange: (update) => update.startState.field(notes) !== update.state.field(notes),
      renderEmptyElements: true,
      domEventHandlers: name === "breakpoints" ? domEventHandlers : {},
    });
  const whereCoresAre = EditorView.decorations.compute([notes, "doc"], (state) => {
    const lines = [...state.field(notes).cores].filter(([line]) => line >= 1 && line <= state.doc.lines);
    const marked = lines.map(([line, { names, isChosen }]) => {
      const attributes = { class: isChosen ? "core-here chosen" : "core-here", "data-cores": names.length > 3 ? `${names.length} cores` : names.join(" ") };
      return Decoration.line({ attributes }).range(state.doc.line(line).from);
    });
    return Decoration.set(marked, true);
  });
  return [
    notes,
    column("breakpoints", (own, line) => own.breakpoints.has(line) && new Marker("●")),
    lineNumbers({ domEventHandlers }),
    column("shares", ({ shares, allCycles }, line) => shares.has(line) && shareMarker(shares.get(line) ?? {}, allCycles)),
    column("timings", ({ timings }, line) => {
      const timing = timings.get(line);
      return timing && timingMarker(timing);
    }),
    whereCoresAre,
  ];
}
