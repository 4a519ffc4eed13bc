// Speed-up over the number of SPEs.
import type { VNode } from "preact";
import { percent, spell } from "../../../../traces/viewer/words.js";
import { type Curve, curve, drawCurve, pinned, sweeping } from "../state/analysis";
import { download } from "../state/transfer";
import { Table } from "./parts";

const [WIDTH, HEIGHT, MARGIN] = [380, 240, 34];

/** A run that faulted has none. */
const speedUps = ({ runs }: Curve) => runs.map((run) => (run.fault || runs[0].fault ? null : runs[0].cycles / run.cycles));

function Chart({ own, other }: { own: Curve; other: Curve | null }): VNode {
  const most = Math.max(own.runs.length, 2, ...[own, other ?? own].flatMap(speedUps).map((value) => Math.ceil(value ?? 0)));
  const x = (spes: number) => MARGIN + ((spes - 1) / (most - 1)) * (WIDTH - MARGIN - 12);
  const y = (value: number) => HEIGHT - MARGIN - (value / most) * (HEIGHT - MARGIN - 10);
  const line = (shown: Curve, kind: string) => {
    const points = speedUps(shown).flatMap((value, index) => (value === null ? [] : [[x(index + 1), y(value)]]));
    return <g class={kind}><polyline points={points.join(" ")} />{points.map(([cx, cy]) => <circle cx={cx} cy={cy} r={3} />)}</g>;
  };
  const ticks = Array.from({ length: most + 1 }, (_, value) => value).filter((value) => value % Math.ceil(most / 8) === 0);
  return (
    <svg class="curve" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label="Speed-up against the number of SPEs. The table has the figures.">
      {ticks.map((value) => <><path class="grid" d={`M${MARGIN} ${y(value)}H${x(most)}`} /><text x={MARGIN - 6} y={y(value) + 4} text-anchor="end">{value}</text></>)}
      {own.runs.map((_, index) => <text x={x(index + 1)} y={y(0) + 15} text-anchor="middle">{index + 1}</text>)}
      <text x={(WIDTH + MARGIN) / 2} y={HEIGHT - 3} text-anchor="middle">SPEs</text>
      <text transform={`translate(11 ${y(most / 2)}) rotate(-90)`} text-anchor="middle">speed-up</text>
      <path class="ideal" d={`M${x(1)} ${y(1)}L${x(most)} ${y(most)}`} />
      <text x={x(most) - 26} y={y(most) + 12} text-anchor="end">ideal</text>
      {other && <>{line(other, "pinned")}<text class="pinned" x={MARGIN + 8} y={y(most) + 32}>pinned</text></>}
      {line(own, "this")}
      {other && <text class="this" x={MARGIN + 8} y={y(most) + 17}>this run</text>}
    </svg>
  );
}

export function SpeedUp(): VNode {
  const [own, other] = [curve.value, pinned.value?.curve ?? null];
  const values = own ? speedUps(own) : [];
  const [first, last] = [own?.runs[0], own?.runs.at(-1)];
  const repeats = first && last && last.spes > 1 && last.instructions > 0.9 * last.spes * first.instructions;
  const csv = () => ["spes,cycles,speed_up", ...(own?.runs ?? []).map((run, index) => `${run.spes},${run.cycles},${values[index] ?? ""}`), ""].join("\n");
  return (
    <section aria-label="Speed-up">
      <div class="row">
        <button type="button" onClick={() => (sweeping.isBusy.value ? sweeping.cancel() : drawCurve())}>{sweeping.isBusy.value ? "Stop the curve" : "Speed-up curve"}</button>
        {own ? <button type="button" onClick={() => download("speed-up.csv", csv())}>Save as CSV</button> : <span class="aside">Runs the program on each number of SPEs.</span>}
      </div>
      {repeats && <p class="warning">Each SPE repeats the whole job, so more of them cannot be quicker. Divide the work by the SPE's number and the number of SPEs.</p>}
      {own?.job.built.isWhole && !own.job.settings.arguments.includes("{spes}") && <p class="aside">A whole program starts as many SPEs as it likes. To tell it how many, write {"{spes}"} in its arguments.</p>}
      {own && (
        <div class="side-by-side">
          <Chart own={own} other={other === own ? null : other} />
          <Table label="Speed-up by SPEs" kind="numbers" headings={["SPEs", "cycles", "speed-up", "efficiency"]}>
            {own.runs.map((run, index) => {
              const value = values[index];
              return <tr><th scope="row">{run.spes}</th><td>{run.fault ? run.fault.kind : spell(run.cycles)}</td><td>{value?.toFixed(2)}</td><td>{value === null ? "" : percent(value / run.spes)}</td></tr>;
            })}
          </Table>
        </div>
      )}
    </section>
  );
}
