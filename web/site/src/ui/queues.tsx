// What every core is doing, with its mailboxes, signals and DMA queue.
import type { VNode } from "preact";
import { spell } from "../../../../traces/viewer/words.js";
import type { Command, Spe } from "../engine/protocol";
import { earlier, sight } from "../state/run";
import { Empty, Linked, Table } from "./parts";
import { place } from "./registers";
import { hex } from "./words";

const BOXES: [string, (spe: Spe) => (number | null)[]][] = [
  ["inbound mailbox", (spe) => spe.inbound],
  ["outbound mailbox", (spe) => [...spe.outbound, ...spe.interrupting]],
  ["signals", (spe) => (spe.signals.some((own) => own !== null) ? spe.signals : [])],
];

function doing({ where, stop, waitsFor, reservation }: Spe): string {
  if (!where) return "has no program";
  const holds = reservation === null ? "" : `; it has reserved the line at ${hex(reservation)}`;
  return stop === null ? `at ${place(where)}, ${waitsFor ?? "runs"}${holds}` : "has stopped";
}

function commandRow(spe: number, { id, name, order, isStalled, tag, bytes, local, remote, queued }: Command, isNew: boolean): VNode {
  const what = `${name}${order === "Free" ? "" : `, ${order.toLowerCase()}`}${isStalled ? ", stalled" : ""}`;
  const texts = [tag, spell(bytes), local === null ? "" : hex(local), remote === null ? "" : hex(remote), spell(queued)];
  return <tr key={id}><th scope="row">spe{spe}</th><td class="words">{isNew ? <mark>{what}</mark> : what}</td>{texts.map((own) => <td>{own}</td>)}</tr>;
}

export function Queues(): VNode {
  const [now, last] = [sight.value, earlier.value];
  if (!now) return <Empty>Press Step or Run, to see mailboxes, signals and DMA queues.</Empty>;
  const box = (index: number, read: (typeof BOXES)[0][1]) => {
    const [text, before] = [now, last].map((own) => own && (read(own.spes[index]).map((word) => word ?? "–").join(" ") || "empty"));
    return <td>{before && before !== text ? <mark>{text}</mark> : text}</td>;
  };
  const commands = now.spes.flatMap((spe, index) => spe.dma.map((own) => commandRow(index, own, last?.spes[index].dma.every(({ id }) => id !== own.id) ?? false)));
  return (
    <>
      <h2>Mailboxes and signals</h2>
      <Table label="Mailboxes and signals" kind="numbers" headings={["SPE", ...BOXES.map(([name]) => name)]}>
        {now.spes.map((_, index) => <tr><th scope="row">spe{index}</th>{BOXES.map(([, read]) => box(index, read))}</tr>)}
      </Table>
      <h2>DMA queues</h2>
      {commands.length ? <Table label="DMA queues" kind="numbers" headings={["SPE", "command", "tag", "bytes", "local", "effective", "since cycle"]}>{commands}</Table> : <p>No command is under way.</p>}
      <h2>Cores</h2>
      <ul class="plain">
        {now.process?.threads.map((own) => <li><b>ppe, {own.name}</b> at <Linked text={place(own.where)} />, {own.doing}</li>)}
        {now.spes.map((spe, index) => <li><b>spe{index}</b> <Linked text={doing(spe)} /></li>)}
      </ul>
    </>
  );
}
