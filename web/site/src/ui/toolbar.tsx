// Running, and the cursor in time.
import type { VNode } from "preact";
import { coreName, counted, duration, spell } from "../../../../traces/viewer/words.js";
import { compilerNews } from "../state/building";
import { MOST_SPES, changeSettings, settings } from "../state/project";
import { activity, cursor, isStale, job, reached, restart, runOrPause, seek, sight, step, stepBack, summary } from "../state/run";
import { catalogue, machine } from "../state/site";
import { Choice, CoreChoice } from "./parts";

function state(): string {
  const [status, ending] = [sight.value?.status, summary.value];
  if (activity.value === "building") return `${compilerNews.value || "Building"}…`;
  if (activity.value === "running") return "Running…";
  if (!status) return compilerNews.value ? `${compilerNews.value}…` : "Ready";
  const stale = isStale.value ? ", before your changes" : "";
  if (status.isAtEnd && ending) {
    const how = ending.fault ? (ending.fault.kind === "deadlock" ? "Deadlock after" : "Fault after") : "Finished in";
    return `${how} ${counted(ending.cycles, "cycle")} (${duration(ending.seconds)})${stale}`;
  }
  return `${status.hit === null ? "Paused" : `${coreName(status.hit)} is at a breakpoint`}${stale}`;
}

function Time(): VNode {
  const status = sight.value?.status;
  const isRunning = activity.value === "running";
  const end = status?.hasEnd ? ` of ${spell(status.scouted)}` : "";
  return (
    <label class="time">
      <input type="range" aria-label="Time, in cycles" min={0} max={status?.scouted ?? 0} value={cursor.value} disabled={!status} onInput={(event) => seek(event.currentTarget.valueAsNumber)} />
      <span class="cycle">{isRunning ? `cycle ${spell(reached.value)}` : `cycle ${spell(cursor.value)}${end}`}</span>
    </label>
  );
}

function chooseMachine(name: string): void {
  const fields = catalogue.presets.find((own) => own.name === name)?.fields ?? {};
  changeSettings({ machine: name, spes: Math.min(settings.value.spes, fields["spe.per_chip"] * fields["chips.count"]) });
}

export function Toolbar(): VNode {
  const { spes } = settings.value;
  const isRunning = activity.value === "running";
  const counts = Array.from({ length: Math.max(Math.min(machine.value.spes, MOST_SPES), spes) }, (_, index): [number, string] => [index + 1, String(index + 1)]);
  return (
    <section class="toolbar" aria-label="Run">
      <div class="row">
        <button type="button" class="main" title="Ctrl+Enter" onClick={runOrPause}>{isRunning ? "Pause" : "Run"}</button>
        <button type="button" title="The chosen core's instruction or line before (F7)" disabled={!job.value || isStale.value} onClick={stepBack}>Back</button>
        <button type="button" title="The chosen core's next instruction or line (F8)" onClick={step}>Step</button>
        <button type="button" title="Start again from cycle 0" onClick={restart}>Restart</button>
        <CoreChoice />
      </div>
      <div class="row">
        <Choice label="SPEs" value={spes} options={counts} choose={(own) => changeSettings({ spes: own })} />
        <Choice label="Machine" value={settings.value.machine} options={catalogue.presets.map(({ name }) => [name, name])} choose={chooseMachine} />
      </div>
      <Time />
      <p class="state" role="status">{state()}</p>
    </section>
  );
}
