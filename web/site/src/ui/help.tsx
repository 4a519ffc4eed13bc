// The keys, and the reference of instructions, intrinsics and channels.
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { catalogue, machine } from "../state/site";
import { Choice } from "./parts";

const KEYS = [
  ["Ctrl+Enter", "runs or pauses"],
  ["F8 and F7", "step the chosen core forwards and back"],
  ["F9", "sets or clears a breakpoint, as a click on a line's number does"],
  ["Ctrl+Space", "completes a word"],
  ["Escape, then Tab", "leaves the editor"],
  ["Arrow keys", "choose on the timeline; + and - zoom, M marks and Space plays"],
];
const sought = signal("");
const kind = signal("instruction");

export function Help(): VNode {
  const words = sought.value.trim().toLowerCase().replace(/^\$/, "");
  const rank = (name: string) => Number(name.toLowerCase() !== words) + Number(!name.toLowerCase().includes(words));
  const found = machine.value.reference.filter((own) => (words ? `${own.name} ${own.meaning}`.toLowerCase().includes(words) : own.kind === kind.value));
  return (
    <>
      <details>
        <summary>The machine, and the keys</summary>
        <p>
          A Cell has one PowerPC core, the PPE, and up to eight vector cores, the SPEs. An SPE computes only on its own local store of 256 KB. It copies to and from main memory
          by DMA, over rings that all the cores share, and it talks to the PPE through mailboxes. Your program runs on every SPE at once.
        </p>
        <ul class="plain">{KEYS.map(([keys, what]) => <li><kbd>{keys}</kbd> {what}.</li>)}</ul>
        <p class="aside">This is cellsim {catalogue.version}. Your work stays in this browser. See the <a href="licences.txt">licences</a>.</p>
      </details>
      <div class="row">
        <label class="field"><span>Look up</span><input type="search" placeholder="shufb, or multiply" value={sought.value} onInput={(event) => (sought.value = event.currentTarget.value)} /></label>
        {!words && <Choice label="List" value={kind.value} options={[["instruction", "instructions"], ["intrinsic", "intrinsics"], ["channel", "channels"]]} choose={(own) => (kind.value = own)} />}
      </div>
      {found.length === 0 && <p>Nothing has those words.</p>}
      <dl class="reference">
        {found.toSorted((a, b) => rank(a.name) - rank(b.name)).map(({ name, usage, meaning, timing }) => (
          <div key={name}><dt><code>{usage}</code></dt><dd>{meaning} <span class="aside">{timing.join(" ")}</span></dd></div>
        ))}
      </dl>
    </>
  );
}
