// The chosen SPE's instructions around the cursor, a row each, against the cycles.
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { counted, spell } from "../../../../traces/viewer/words.js";
import type { Issue } from "../engine/protocol";
import { seek, sight } from "../state/run";
import { core } from "../state/view";
import { Empty, Linked } from "./parts";
import { className } from "./words";

const [ROWS_BEFORE, ROWS_AFTER] = [9, 10];
/** A longer stall is drawn this long, with its length written in it. */
const LONGEST_DRAWN = 18;

/** Gives each cycle a column, except that most of a long stall shares one. */
function columnsOf(rows: Issue[]): (cycle: number) => number {
  const cuts = rows.slice(1).flatMap((row, index) => {
    const from = rows[index].issue + LONGEST_DRAWN;
    return row.issue > from + 8 ? [[from, row.issue - 1]] : [];
  });
  return (cycle) => cycle - cuts.reduce((hidden, [from, to]) => hidden + Math.min(Math.max(cycle - from, 0), to - from), 0);
}

export function Pipeline(): VNode {
  const [now, chart] = [sight.value, useRef<HTMLDivElement>(null)];
  useLayoutEffect(() => {
    const [own, line] = [chart.current, chart.current?.querySelector<HTMLElement>(".now")];
    if (own && line) own.scrollLeft = Math.max(line.offsetLeft - (own.clientWidth - (line.parentElement?.offsetLeft ?? 0)) / 2, 0);
  });
  if (!now) return <Empty>Press Step, to see instructions go through the two pipes.</Empty>;
  const spe = now.spes[now.focus.spe];
  const all = now.pipeline ?? [];
  const next = all.findIndex((row) => row.count >= spe.instructions);
  const here = next < 0 ? all.length : next;
  const rows = all.slice(Math.max(here - ROWS_BEFORE, 0), here + ROWS_AFTER);
  if (core.value === 0 || !rows.length) return <Empty>{core.value ? `spe${now.focus.spe} has run no instruction near this cycle.` : "The pipeline is shown for an SPE. Choose one as the core."}</Empty>;

  const sum = (stalls: [string, number][]) => stalls.reduce((cycles, [, own]) => cycles + own, 0);
  const columnOf = columnsOf(rows);
  const first = columnOf(rows[0].issue - sum(rows[0].before));
  const last = Math.max(...rows.map((row) => columnOf(row.issue) + Math.max(row.latency, Math.min(1 + sum(row.after), LONGEST_DRAWN))));
  const span = (from: number, to: number) => `--from: ${columnOf(from) - first}; --length: ${Math.min(columnOf(to), last) - columnOf(from)}`;
  const stalls = (own: [string, number][], start: number) => {
    const text = own.map(([name, cycles]) => `${className(name)} ${spell(cycles)}`).join(", ");
    return own.length > 0 && <span class="stall" style={span(start, start + sum(own))} title={text}>{sum(own) > 7 ? text : sum(own)}</span>;
  };
  const story = ({ issue, isOdd, latency, before, after }: Issue) =>
    [`Issues in cycle ${issue}, ${isOdd ? "odd" : "even"} pipe, latency ${latency}`, ...[...before, ...after].map(([name, cycles]) => `${className(name)} for ${counted(cycles, "cycle")}`)].join("; ");
  const cycle = Math.max(Math.min(columnOf(now.status.cycle), last) - first, 0);
  return (
    <>
      <ul class="key">
        <li><span class="swatch even" />even pipe</li>
        <li><span class="swatch odd" />odd pipe</li>
        <li><span class="swatch even pale" />result under way</li>
        <li><span class="swatch stall" />stall</li>
      </ul>
      <div class="pipeline" ref={chart} style={`--columns: ${last - first}`}>
        {rows.map((row, index) => {
          const isPair = [rows[index - 1], rows[index + 1]].some((other) => other?.issue === row.issue);
          return (
            <div key={row.count} class={`issue ${row.count === spe.instructions ? "next" : row.count > spe.instructions ? "later" : ""}`}>
              <button type="button" class="link" title={story(row)} aria-description={story(row)} onClick={() => seek(Math.max(row.issue - sum(row.before), 0))}>
                <span class="when">{spell(row.issue)}</span> {row.text}
              </button>
              <div class="cycles" aria-hidden="true">
                {stalls(row.before, row.issue - sum(row.before))}
                <span class={`${row.isOdd ? "odd" : "even"} pale`} style={span(row.issue, row.issue + row.latency)} />
                {stalls(row.after, row.issue + 1)}
                <span class={row.isOdd ? "odd" : "even"} style={span(row.issue, row.issue + 1)}>{isPair ? "D" : ""}</span>
                <span class="now" style={`--from: ${cycle}`} />
              </div>
            </div>
          );
        })}
      </div>
      <p>
        {spe.waitsFor ? <>spe{now.focus.spe} <Linked text={spe.waitsFor} />. </> : ""}
        Each column is a cycle, and the red line is the cursor. D marks two instructions that issue together. Here, Step goes by instructions in C too.
      </p>
    </>
  );
}
