// The page: the program on the left and the machine on the right, or on a narrow screen one at a time.
import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { assignment } from "../state/assignment";
import { LEFT_TABS, RIGHT_TABS, type Tab, lastTab, leftTab, notice, rightTab, showTab } from "../state/view";
import { Code, Output } from "./code";
import { Cycles } from "./cycles";
import { Header } from "./header";
import { Help } from "./help";
import { Memory } from "./memory";
import { Pipeline } from "./pipeline";
import { Queues } from "./queues";
import { Registers } from "./registers";
import { Setup } from "./setup";
import { CheckButton, Task } from "./task";
import { TimelinePanel } from "./timeline";
import { Toolbar } from "./toolbar";

const PANELS: Record<Tab, () => VNode | null> = { Task, Code, Timeline: TimelinePanel, Pipeline, Registers, Memory, Queues, Cycles, Setup, Help };
/** In `rem`, so that large text on a small projector gets one column too. */
const NARROW = 50;

const isNarrow = signal(false);
new ResizeObserver(() => {
  const top = document.documentElement;
  isNarrow.value = top.clientWidth < NARROW * parseFloat(getComputedStyle(top).fontSize);
}).observe(document.body);

function Pane({ label, tabs, chosen, beside, children }: { label: string; tabs: Tab[]; chosen: Tab; beside?: VNode | null; children?: ComponentChildren }): VNode {
  const Panel = PANELS[chosen];
  const onKeyDown = (event: KeyboardEvent) => {
    const here = tabs.indexOf(chosen);
    const index = { ArrowLeft: here + tabs.length - 1, ArrowRight: here + 1, Home: 0, End: tabs.length - 1 }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    showTab(tabs[index % tabs.length]);
    document.getElementById(`tab-${lastTab.value}`)?.focus();
  };
  return (
    <section class="pane" aria-label={label}>
      <div class="tabs">
        <div role="tablist" aria-label={label} onKeyDown={onKeyDown}>
          {tabs.map((tab) => (
            <button key={tab} type="button" role="tab" id={`tab-${tab}`} aria-selected={tab === chosen} tabIndex={tab === chosen ? 0 : -1} onClick={() => showTab(tab)}>{tab}</button>
          ))}
        </div>
        {beside}
      </div>
      <div key={chosen} class={`panel panel-${chosen}`} role="tabpanel" aria-labelledby={`tab-${chosen}`} tabIndex={chosen === "Code" ? undefined : 0}><Panel /></div>
      {children}
    </section>
  );
}

export function App(): VNode {
  const left = LEFT_TABS.filter((tab) => tab !== "Task" || assignment.value);
  const shown = (tab: Tab) => (tab === "Task" && !assignment.value ? "Code" : tab);
  const [check, told] = [assignment.value && <CheckButton />, notice.value];
  return (
    <div class={isNarrow.value ? "app narrow" : "app"}>
      <Header />
      <main>
        <Toolbar />
        <div role="alert">
          {told && <p class={`notice ${told.isError ? "error" : ""}`}><span>{told.text}</span><button type="button" onClick={() => (notice.value = null)}>Dismiss</button></p>}
        </div>
        <div class="panes">
          {isNarrow.value ? (
            <Pane label="Views" tabs={[...left, ...RIGHT_TABS]} chosen={shown(lastTab.value)} beside={check}>{lastTab.value === "Code" && <Output />}</Pane>
          ) : (
            <>
              <Pane label="Program" tabs={left} chosen={shown(leftTab.value)} beside={check}><Output /></Pane>
              <Pane label="Machine" tabs={[...RIGHT_TABS]} chosen={rightTab.value} />
            </>
          )}
        </div>
      </main>
    </div>
  );
}
