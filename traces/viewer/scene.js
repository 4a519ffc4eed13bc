// Reads what scene.rs writes, and says what its things are.
import { Rows, firstAbove } from "./track.js";
import { DOINGS, coreName, counted, cyclesAndTime, rounded, spell } from "./words.js";

/** @typedef {{name: string, start: number, end: number}} Phase */
/** @typedef {{title: string, machine: string, limit: ?string, unevenLoad: ?string, partial: ?string, start: number,
 *   end: number, ghz: number, memoryGbPerSecond: number, spes: number, perChip: number, phases: Phase[],
 *   waits: {name: string, cycles: number, cores: number[][]}[], commands: [string, boolean][], places: string[]}} About */
/** Traffic one way between two units. A unit is a core, or `MEMORY`.
 * @typedef {{from: number, to: number, kind: "get" | "put" | "mail", count: number, bytes: number}} Flow */

export const MEMORY = -1;
/** The columns of a transfer's details. */
const [COMMAND, PEER, BYTES] = [0, 1, 2];

/** @param {number} unit */
export const unitName = (unit) => (unit === MEMORY ? "memory" : coreName(unit));

/** Gives each transfer the first level that is free when it starts. @param {Rows} rows */
function levels(rows) {
  /** @type {number[]} */
  const busyUntil = [];
  /** @param {number} row */
  const levelOf = (row) => {
    let level = 0;
    while (busyUntil[level] > rows.start[row]) level++;
    busyUntil[level] = rows.end[row];
    return level;
  };
  return rows.split(levelOf, (row) => (rows.details[PEER][row] ? 0 : rows.details[BYTES][row]));
}

export class Scene {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    let at = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
    /** @type {About} */
    this.about = JSON.parse(new TextDecoder().decode(bytes.subarray(4, at)));
    const next = () => {
      let value = 0;
      for (let weight = 1; ; weight *= 128) {
        const byte = bytes[at++];
        value += (byte & 127) * weight;
        if (!(byte >= 128)) return value;
      }
    };
    const cores = { length: this.about.spes + 1 };
    this.spans = Array.from(cores, () => new Rows(next, 3));
    /** By core, so the PPE has none. */
    this.transfers = Array.from(cores, (_, core) => new Rows(core ? next : () => 0, 5));
    this.mail = new Rows(next, 4);
    /** For each core, a track for each of `DOINGS`. */
    this.doings = this.spans.map((rows) => rows.split((row) => rows.details[0][row]));
    /** For each core, its transfers without overlap. Their weights are their bytes of main memory. */
    this.levels = this.transfers.map(levels);
  }

  /** @param {number} core @param {number} row */
  isGet(core, row) {
    return this.about.commands[this.transfers[core].details[COMMAND][row]][1];
  }

  /** The index into `DOINGS`. @param {number} core @param {number} time */
  doingAt(core, time) {
    const [row] = this.spans[core].list(time, time, 1);
    return row === undefined ? undefined : this.spans[core].details[0][row];
  }

  /** Each transfer's bytes count as spread evenly over its time. @param {number} from @param {number} to */
  memoryBytes(from, to) {
    return this.levels.flat().reduce((sum, track) => sum + track.weightWithin(from, to), 0);
  }

  /** All that is under way at some time from `from` to `to`, largest first. @param {number} from @param {number} to */
  flows(from, to) {
    /** @type {Map<number, Flow>} */
    const all = new Map();
    /** @param {number} source @param {number} target @param {Flow["kind"]} kind @param {number} bytes */
    const add = (source, target, kind, bytes) => {
      const key = ((source + 1) * 128 + target + 1) * 128 + kind.charCodeAt(0);
      let flow = all.get(key);
      if (!flow) all.set(key, (flow = { from: source, to: target, kind, count: 0, bytes: 0 }));
      flow.count++;
      flow.bytes += bytes;
    };
    this.transfers.forEach((rows, core) =>
      rows.within(from, to, (row) => {
        const [peer, bytes] = [rows.details[PEER][row] || MEMORY, rows.details[BYTES][row]];
        if (this.isGet(core, row)) add(peer, core, "get", bytes);
        else add(core, peer, "put", bytes);
      }),
    );
    this.mail.within(from, to, (row) => add(this.mail.details[0][row], this.mail.details[1][row], "mail", 4));
    return [...all.values()].toSorted((a, b) => b.bytes - a.bytes);
  }

  /** The next or the previous time at which anything starts. @param {number} time @param {number} direction */
  nextEvent(time, direction) {
    const starts = [...this.spans, ...this.transfers, this.mail].map(
      ({ start }) => start[direction > 0 ? firstAbove(start, time) : firstAbove(start, time - 0.5) - 1],
    );
    const found = starts.filter((own) => own !== undefined);
    return direction > 0 ? Math.min(this.about.end, ...found) : Math.max(this.about.start, ...found);
  }

  /** @param {Rows} rows @param {number} row @param {number} place */
  #when(rows, row, place) {
    const [start, end] = [rows.start[row], rows.end[row]];
    const where = place ? `, at ${this.about.places[place - 1]}` : "";
    return `${cyclesAndTime(end - start, this.about.ghz)} from ${spell(start)} to ${spell(end)}${where}`;
  }

  /** @param {number} core @param {number} row */
  describeSpan(core, row) {
    const [doing, instructions, place] = this.spans[core].detailsOf(row);
    const issued = instructions ? `${counted(instructions, "instruction")} in ` : "";
    return `${coreName(core)}: ${DOINGS[doing]}, ${issued}${this.#when(this.spans[core], row, place)}`;
  }

  /** @param {number} core @param {number} row */
  describeTransfer(core, row) {
    const rows = this.transfers[core];
    const [command, peer, bytes, tag, place] = rows.detailsOf(row);
    const [name, isGet] = this.about.commands[command];
    const rate = (bytes * this.about.ghz) / Math.max(rows.end[row] - rows.start[row], 1);
    const what = `${name} of ${counted(bytes, "byte")} ${isGet ? "from" : "to"} ${unitName(peer || MEMORY)}`;
    return `${coreName(core)}: ${what} with tag ${tag}, at ${rounded(rate)} GB/s, ${this.#when(rows, row, place)}`;
  }

  /** @param {number} row */
  describeMail(row) {
    const [from, to, word, place] = this.mail.detailsOf(row);
    const what = `mail from ${coreName(from)} to ${coreName(to)}, the word ${word} (0x${word.toString(16)})`;
    return `${what}, read after ${this.#when(this.mail, row, place)}`;
  }
}
