// A window on the chosen SPE's local store, or on main memory.
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { earlier, sight, simulator } from "../state/run";
import { machine } from "../state/site";
import { download } from "../state/transfer";
import { attempt, complain, localAddress, mainAddress } from "../state/view";
import { Lanes, TypeChoice, laneHeadings } from "./lanes";
import { Choice, Empty, Field, Table } from "./parts";
import { hex } from "./words";

const WINDOW_BYTES = 512;
/** A PowerPC program's addresses end where the local stores appear. */
const PROCESS_BYTES = 0xf000_0000;
const space = signal<"local" | "main">("local");
const savedBytes = signal("4096");

async function save(address: number): Promise<void> {
  const length = Number(savedBytes.value);
  if (!Number.isInteger(length) || length < 1 || length > 2 ** 31) throw new Error("Give the number of bytes to save, such as 4096 or 0x1000.");
  download(`${hex(address)}.bin`, (await simulator.exchange({ do: "dump", address, length })).bytes);
}

export function Memory(): VNode {
  const [now, last] = [sight.value, earlier.value];
  if (!now) return <Empty>Press Step or Run, to look into the local stores and main memory.</Empty>;
  const isLocal = space.value === "local";
  const { fields } = machine.value;
  const [address, shown, symbols] = isLocal ? [localAddress, now.focus.localAddress, now.localSymbols] : [mainAddress, now.focus.mainAddress, now.mainSymbols];
  const size = isLocal ? fields["spe.local_store_kib"] * 1024 : now.process ? PROCESS_BYTES : fields["memory.size_mib"] * 2 ** 20;
  const isSameWindow = isLocal ? last?.focus.localAddress === shown && last.focus.spe === now.focus.spe : last?.focus.mainAddress === shown;
  const goTo = (to: number) => (address.value = Math.max(Math.min(to - (to % 16), size - WINDOW_BYTES), 0));
  const typed = (text: string) => {
    const to = symbols.find(([name]) => name === text.trim())?.[1] ?? Number(text);
    if (Number.isInteger(to)) goTo(to);
    else complain(`“${text}” is no address here. Write a number such as 0x10000, or the name of a label.`);
  };
  const bytes = now[space.value];
  return (
    <>
      <div class="row">
        <Choice label="Memory" isBare value={space.value} options={[["local", `Local store of spe${now.focus.spe}`], ["main", "Main memory"]]} choose={(own) => (space.value = own)} />
        <Field label="Address" value={hex(shown)} set={typed} />
        {symbols.length > 0 && <Choice label="Go to a label" isBare value="" options={[["", "Label…"], ...symbols.map(([name]): [string, string] => [name, name])]} choose={(own) => own && typed(own)} />}
        <button type="button" aria-label="Lower addresses" onClick={() => goTo(shown - WINDOW_BYTES)}>◂</button>
        <button type="button" aria-label="Higher addresses" onClick={() => goTo(shown + WINDOW_BYTES)}>▸</button>
        <TypeChoice />
      </div>
      <Table label="Memory by lane" kind="numbers" headings={["Address", ...laneHeadings(), "label"]}>
        {Array.from({ length: bytes.length >> 4 }, (_, row) => 16 * row).map((offset) => (
          <tr key={offset}>
            <th scope="row">{hex(shown + offset, 5)}</th>
            <Lanes now={bytes} before={isSameWindow ? last?.[space.value] : undefined} start={offset} />
            <td class="words">{symbols.filter(([, at]) => at - (at % 16) === shown + offset).map(([name]) => name).join(" ")}</td>
          </tr>
        ))}
      </Table>
      {!isLocal && (
        <div class="row">
          <Field label="Bytes" value={savedBytes.value} set={(own) => (savedBytes.value = own)} />
          <button type="button" onClick={() => attempt(() => save(shown))}>Save from this address</button>
        </div>
      )}
    </>
  );
}
