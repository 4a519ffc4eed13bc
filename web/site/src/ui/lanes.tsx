// Quadwords as lanes of a chosen type. Registers and memory are both shown so.
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { Choice } from "./parts";

/** The SPU has no infinity and no NaN: the greatest exponent is a number like any other. */
function spuFloat(bits: number): number {
  const exponent = (bits >>> 23) & 255;
  return exponent ? (bits >> 31 ? -1 : 1) * (1 + (bits & 0x7fffff) / 2 ** 23) * 2 ** (exponent - 127) : 0;
}

const digits = (value: number | bigint, bytes: number) => value.toString(16).padStart(2 * bytes, "0");
const real = (value: number, precision: number) => String(Number(value.toPrecision(precision)));

const TYPES: Record<string, { bytes: number; show(view: DataView, at: number): string }> = {
  "hex words": { bytes: 4, show: (view, at) => digits(view.getUint32(at), 4) },
  int: { bytes: 4, show: (view, at) => String(view.getInt32(at)) },
  "unsigned int": { bytes: 4, show: (view, at) => String(view.getUint32(at)) },
  float: { bytes: 4, show: (view, at) => real(spuFloat(view.getInt32(at)), 7) },
  short: { bytes: 2, show: (view, at) => String(view.getInt16(at)) },
  "unsigned short": { bytes: 2, show: (view, at) => String(view.getUint16(at)) },
  "hex bytes": { bytes: 1, show: (view, at) => digits(view.getUint8(at), 1) },
  "signed char": { bytes: 1, show: (view, at) => String(view.getInt8(at)) },
  text: { bytes: 1, show: (view, at) => String.fromCharCode(view.getUint8(at)).replace(/[^ -~]/, "·") },
  "long long": { bytes: 8, show: (view, at) => String(view.getBigInt64(at)) },
  double: { bytes: 8, show: (view, at) => real(view.getFloat64(at), 15) },
};

const type = signal("hex words");

export function TypeChoice(): VNode {
  return <Choice label="Show as" value={type.value} options={Object.keys(TYPES).map((own) => [own, own])} choose={(own) => (type.value = own)} />;
}

export const laneHeadings = (): string[] => Array.from({ length: 16 / TYPES[type.value].bytes }, (_, lane) => String(lane));

export const differs = (now: Uint8Array, before: Uint8Array | undefined, from: number, length: number): boolean =>
  before !== undefined && now.subarray(from, from + length).some((byte, index) => byte !== before[from + index]);

/** The cells of the quadword at `start`. A lane that differs from `before` is marked. */
export function Lanes({ now, before, start }: { now: Uint8Array; before: Uint8Array | undefined; start: number }): VNode {
  const [{ bytes, show }, view] = [TYPES[type.value], new DataView(now.buffer, now.byteOffset)];
  const cell = (at: number) => <td>{differs(now, before, at, bytes) ? <mark title="Changed by the last move">{show(view, at)}</mark> : show(view, at)}</td>;
  return <>{laneHeadings().map((_, lane) => cell(start + lane * bytes))}</>;
}
