// The chosen core's registers.
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import type { Thread, Whereabouts } from "../engine/protocol";
import { earlier, sight } from "../state/run";
import { core } from "../state/view";
import { Lanes, TypeChoice, differs, laneHeadings } from "./lanes";
import { Empty, Linked, Table } from "./parts";
import { hex } from "./words";

const showsAll = signal(false);
const NOTHING = new Uint8Array(128 * 16);

export function place({ pc, lines, symbol }: Whereabouts): string {
  return `${lines.length ? lines.map((own) => own.join(":")).join(", used at ") : (symbol ?? "no line")} (${hex(pc)})`;
}

function ThreadRegisters({ thread, before }: { thread: Thread; before: Thread | undefined }): VNode {
  const cell = (number: number) => <td>{before && before.registers[number] !== thread.registers[number] ? <mark>{thread.registers[number]}</mark> : thread.registers[number]}</td>;
  return (
    <>
      <p><b>{thread.name}</b> {thread.doing}, at <Linked text={place(thread.where)} />.</p>
      <Table label={`The integer registers of ${thread.name}, in hexadecimal`} kind="numbers" headings={["Register", "+0", "+1", "+2", "+3"]}>
        {Array.from({ length: 8 }, (_, row) => <tr><th scope="row">r{4 * row}</th>{[0, 1, 2, 3].map((column) => cell(4 * row + column))}</tr>)}
      </Table>
    </>
  );
}

export function Registers(): VNode {
  const [now, last] = [sight.value, earlier.value];
  if (!now) return <Empty>Press Step or Run, to see the registers lane by lane.</Empty>;
  if (core.value === 0 && now.process) {
    return <>{now.process.threads.map((own) => <ThreadRegisters thread={own} before={last?.process?.threads.find(({ name }) => name === own.name)} />)}</>;
  }
  const before = last?.focus.spe === now.focus.spe ? last.registers : undefined;
  const isShown = (number: number) => showsAll.value || [NOTHING, before].some((other) => differs(now.registers, other, 16 * number, 16));
  const { where, stop } = now.spes[now.focus.spe];
  return (
    <>
      <div class="row">
        <TypeChoice />
        <label><input type="checkbox" checked={showsAll.value} onChange={() => (showsAll.value = !showsAll.value)} /> Also those that are zero</label>
      </div>
      <p>spe{now.focus.spe} {where ? <>{stop === null ? "is" : "has stopped"} at <Linked text={place(where)} /></> : "has no program"}. The first word is the preferred slot.</p>
      <Table label="Registers by lane" kind="numbers" headings={["Register", ...laneHeadings()]}>
        {Array.from({ length: 128 }, (_, number) => number).filter(isShown).map((number) => (
          <tr key={number}><th scope="row">${number}</th><Lanes now={now.registers} before={before} start={16 * number} /></tr>
        ))}
      </Table>
    </>
  );
}
