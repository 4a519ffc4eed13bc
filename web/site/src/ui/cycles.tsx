// Where the cycles went, what to do about it, and what has changed since the pinned run.
import type { VNode } from "preact";
import { counted, duration, percent, rounded, spell } from "../../../../traces/viewer/words.js";
import type { Breakdown, Summary } from "../engine/protocol";
import { type Pin, pin, pinned, profile, profiling } from "../state/analysis";
import type { Job } from "../state/building";
import { job, scene, simulator, summary } from "../state/run";
import { download } from "../state/transfer";
import { attempt, core } from "../state/view";
import { SpeedUp } from "./curve";
import { Empty, Linked, Table } from "./parts";
import { classMeaning, className, largestClass, total } from "./words";

/** The PPE's cycles if that is the chosen core, and otherwise the mean of the SPEs that ran. */
function breakdownOf({ cores }: Summary): Breakdown {
  const spes = cores.slice(1).filter((own) => own.instructions > 0);
  const members = core.value === 0 || !spes.length ? cores.slice(0, 1) : spes;
  return Object.fromEntries(Object.keys(cores[0].breakdown).map((name) => [name, members.reduce((sum, own) => sum + own.breakdown[name], 0) / members.length]));
}

function differences(before: Job, after: Job): string[] {
  const facts = ({ settings: { overrides, loads, test, ...rest }, level }: Job): Record<string, unknown> => ({ ...rest, ...overrides, ...loads, level, test: test === null ? "" : test + 1 });
  const [old, now] = [facts(before), facts(after)];
  const names = Object.keys({ ...old, ...now }).filter((name) => old[name] !== now[name]);
  return [...(before.source === after.source ? [] : ["the program"]), ...names.map((name) => `${name} from ${old[name] || "the usual"} to ${now[name] || "the usual"}`)];
}

function Comparison({ other, ending, own }: { other: Pin; ending: Summary; own: Job }): VNode {
  const ratio = other.summary.seconds / ending.seconds;
  const verdict = ratio === 1 ? "just as fast" : `${rounded(Math.max(ratio, 1 / ratio))} times as ${ratio > 1 ? "fast" : "slow"}`;
  return <p>The pinned run took {counted(other.summary.cycles, "cycle")}, so this one is <b>{verdict}</b>. Changed: {differences(other.job, own).join("; ") || "nothing"}.</p>;
}

function Classes({ runs }: { runs: Summary[] }): VNode {
  const all = runs.map(breakdownOf);
  const most = Math.max(...all.flatMap((own) => Object.values(own)));
  const names = Object.keys(all[0]).filter((name) => all.some((own) => own[name] >= 0.0005 * total(own)));
  const headings = [core.value === 0 ? "The PPE" : "The mean SPE", ...["this run", "pinned"].slice(0, all.length).flatMap((name) => [`${name}, cycles`, "share"])];
  return (
    <Table label="Cycles by class" kind="numbers classes" headings={headings}>
      {names.map((name) => (
        <tr>
          <th scope="row" class="words" title={classMeaning(name)}>{className(name)}</th>
          {all.map((own, index) => <><td class={index ? "bar pinned" : "bar"} style={`--share: ${(100 * own[name]) / most}%`}>{spell(own[name])}</td><td>{percent(own[name] / total(own))}</td></>)}
        </tr>
      ))}
    </Table>
  );
}

function Advice({ ending }: { ending: Summary }): VNode {
  const own = profile.value;
  if (!own) return <p>{profiling.isBusy.value ? "Finding the dearest lines…" : ""}</p>;
  return (
    <>
      <h2>Advice</h2>
      {own.cycles < ending.cycles && <p class="aside">The run is long, so the advice and the lines' shares are for its first {spell(own.cycles)} cycles.</p>}
      <ul class="advice">{own.advice.map((piece) => <li><b>Up to {spell(piece.cycles_at_stake)} cycles:</b> <Linked text={piece.message} />.</li>)}</ul>
      {own.advice.length === 0 && <p>Nothing stands out.</p>}
      <h2>The dearest lines</h2>
      <Table label="The dearest lines" kind="numbers" headings={["Line", "cycles", "share", "mostly"]}>
        {own.dearest.map(({ place, breakdown }) => (
          <tr><th scope="row" class="words"><Linked text={place} /></th><td>{spell(total(breakdown))}</td><td>{percent(total(breakdown) / own.total)}</td><td class="words">{largestClass(breakdown)}</td></tr>
        ))}
      </Table>
    </>
  );
}

export function Cycles(): VNode {
  const [ending, own] = [summary.value, job.value];
  if (!ending || !own) return <><SpeedUp /><Empty>Once a run has ended, this says where its cycles went, and what to try.</Empty></>;
  const other = pinned.value?.summary === ending ? null : pinned.value;
  const { commands, bytes } = ending.dma;
  return (
    <>
      <div class="row">
        <button type="button" title="Keep this run, to compare the next with it" disabled={pinned.value?.summary === ending && !other} onClick={pin}>Pin this run</button>
        {pinned.value && <button type="button" onClick={() => (pinned.value = null)}>Unpin</button>}
        <button type="button" onClick={() => download("result.json", JSON.stringify(ending, null, 2))}>Save the result</button>
        <button type="button" onClick={() => attempt(async () => download("run.trace", (await simulator.exchange({ do: "trace" })).bytes))}>Save the trace</button>
      </div>
      <p>
        <b>{counted(ending.cycles, "cycle")}</b>, or {duration(ending.seconds)}, on {counted(ending.spes, "SPE")}: {counted(ending.instructions, "instruction")}
        {commands > 0 && `, and ${counted(commands, "transfer")}, which moved ${counted(bytes, "byte")}`}. {scene.value?.about.limit} {scene.value?.about.unevenLoad}
      </p>
      {other ? <Comparison other={other} ending={ending} own={own} /> : pinned.value && <p>This run is pinned. Change something and run again, to see both here and on the timeline.</p>}
      <SpeedUp />
      <Classes runs={other ? [ending, other.summary] : [ending]} />
      <Advice ending={ending} />
    </>
  );
}
