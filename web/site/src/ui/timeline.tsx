// The viewer that `cellsim trace view` has too, on the run's cursor.
import { effect } from "@preact/signals";
import type { VNode } from "preact";
import { Viewer } from "../../../../traces/viewer/viewer.js";
import { spell } from "../../../../traces/viewer/words.js";
import { pinned } from "../state/analysis";
import { activity, cursor, scene, seek, sight } from "../state/run";
import { openedTrace } from "../state/transfer";
import { Empty, Holder } from "./parts";

const [ofRun, ofFile] = [new Viewer(), new Viewer()];
export const viewers = [ofRun, ofFile];

ofRun.onMove = seek;
effect(() => {
  const [own, other] = [scene.value, pinned.value?.scene];
  if (own) ofRun.show(own, other === own ? null : other);
});
effect(() => void (scene.value && Math.floor(ofRun.cursor) !== cursor.value && ofRun.setCursor(cursor.value)));
effect(() => void (activity.value && ofRun.isPlaying && queueMicrotask(() => ofRun.setPlaying(false, false))));
effect(() => void (openedTrace.value && ofFile.show(openedTrace.value)));
// A new run takes the place of a trace file.
effect(() => void (activity.value && (openedTrace.value = null)));

export function TimelinePanel(): VNode {
  const file = openedTrace.value;
  if (file) {
    return (
      <>
        <div class="row apart">
          <span>Trace of {file.about.title}{file.about.partial ? `; ${file.about.partial}` : ""}</span>
          <button type="button" onClick={() => (openedTrace.value = null)}>Close the trace</button>
        </div>
        <Holder node={ofFile.root} />
      </>
    );
  }
  if (!scene.value) return <Empty>Run the program to see each core's time, its transfers, and who talks to whom on the chip. A trace file opens here too.</Empty>;
  return (
    <>
      {sight.value?.status.isCutOff && <p class="warning">The run has too many events. The timeline ends at cycle {spell(scene.value.about.end)}.</p>}
      <Holder node={ofRun.root} />
    </>
  );
}
