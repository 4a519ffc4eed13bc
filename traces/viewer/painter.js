// Paints lanes column by column, so that a long trace takes no longer than a short one.
//
// Each pixel also records whose it is. A click therefore finds exactly what is drawn under it.
import { firstAbove } from "./track.js";
import { DOINGS, colourName, coreName } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {{kind: "phases" | "core" | "transfers" | "mail" | "memory", scene: Scene, core: number, level: number,
 *   name: string, top: number, height: number}} Lane */

export const NOBODY = -1;
const GAP = 4;
/** A narrower thing gets no gap after it, which would hide it. */
const PARTED_FROM = 3;

/** The lanes of the scenes, from the top. A second scene is a pinned run. @param {Scene[]} scenes @param {number} unit */
export function lanesOf(scenes, unit) {
  /** @type {Lane[]} */
  const lanes = [];
  let top = 0;
  scenes.forEach((scene, index) => {
    /** @param {Lane["kind"]} kind @param {string} name @param {number} height @param {number} gap */
    const add = (kind, name, height, gap, core = 0, level = 0) => {
      lanes.push({ kind, scene, core, level, name, top: (top += gap), height: Math.round(height * unit) });
      top += Math.round(height * unit);
    };
    if (scene.about.phases.length || index) add("phases", index ? "pinned" : "phase", 16, index ? 3 * GAP : 0);
    scene.levels.forEach((tracks, core) => {
      add("core", coreName(core), 15, GAP, core);
      tracks.forEach((_, level) => add("transfers", "", tracks.length > 4 ? 3 : 6, 1, core, level));
    });
    if (scene.mail.start.length) add("mail", "mail", 12, GAP);
    add("memory", "memory", 26, GAP);
  });
  return lanes;
}

/** The page's colours by name, as the pixels of an image. @param {Element} within */
export function paletteOf(within) {
  const style = getComputedStyle(within);
  /** @param {string} name */
  const pixel = (name) => {
    const short = style.getPropertyValue(colourName(name)).trim().slice(1);
    const hex = short.length === 3 ? short.replace(/./g, "$&$&") : short;
    const bytes = [0, 2, 4].map((at) => parseInt(hex.slice(at, at + 2), 16));
    return new Uint32Array(Uint8Array.of(...bytes, 255).buffer)[0];
  };
  return { doings: DOINGS.map(pixel), get: pixel("get"), put: pixel("put"), mail: pixel("mail"), idle: pixel("idle") };
}

export class Painting {
  /** @param {number} width @param {number} height @param {ReturnType<typeof paletteOf>} palette */
  constructor(width, height, palette) {
    this.width = width;
    this.palette = palette;
    this.image = new ImageData(width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.owners = new Int32Array(width * height);
    /** For each column: the pixels that are stacked so far, the weight of a track, and the thing that stands for it. */
    this.stacked = new Float64Array(width);
    this.weights = new Float64Array(width);
    this.found = new Int32Array(width);
    /** Bytes of main memory in each column, of the scene that is being painted. */
    this.load = new Float64Array(width);
    this.from = 0;
    this.each = 1;
  }

  /** @param {number} x @param {number} top @param {number} bottom @param {number} colour @param {number} owner */
  #fill(x, top, bottom, colour, owner) {
    for (let at = top * this.width + x, end = bottom * this.width; at < end; at += this.width) {
      this.pixels[at] = colour;
      this.owners[at] = owner;
    }
  }

  /** Fills in `weights` and `found`. @param {import("./track.js").Track} track */
  #survey(track) {
    const { start, end } = track;
    let at = firstAbove(end, this.from);
    let before = track.weightBefore(this.from, at);
    for (let x = 0; x < this.width; x++) {
      const to = this.from + (x + 1) * this.each;
      // What lies in the middle of the column stands for it, or else the first thing in it.
      const middle = end[at] > to ? at : firstAbove(end, to - this.each / 2, at);
      this.found[x] = start[middle] <= to - this.each / 2 ? middle : start[at] < to ? at : NOBODY;
      if (end[middle] <= to) at = firstAbove(end, to, middle);
      else at = middle;
      const after = track.weightBefore(to, at);
      this.weights[x] = after - before;
      before = after;
    }
  }

  /** Each column is stacked by the share of its time that the core spent on each thing. @param {Lane} lane */
  #core({ scene, core, top, height }) {
    this.stacked.fill(0);
    scene.doings[core].forEach((track, doing) => {
      if (!track.row.length) return;
      this.#survey(track);
      for (let x = 0; x < this.width; x++) {
        if (this.found[x] === NOBODY) continue;
        const below = Math.round(this.stacked[x]);
        const above = Math.min(Math.round((this.stacked[x] += (height * this.weights[x]) / this.each)), height);
        this.#fill(x, top + height - above, top + height - below, this.palette.doings[doing], track.row[this.found[x]]);
      }
    });
  }

  /** @param {Lane} lane */
  #transfers({ scene, core, level, top, height }) {
    const track = scene.levels[core][level];
    this.#survey(track);
    for (let x = 0; x < this.width; x++) {
      const at = this.found[x];
      this.load[x] += this.weights[x];
      if (at === NOBODY) continue;
      const isLast = x + 1 < this.width && this.found[x + 1] !== at;
      if (isLast && track.end[at] - track.start[at] >= PARTED_FROM * this.each) continue;
      const colour = scene.isGet(core, track.row[at]) ? this.palette.get : this.palette.put;
      this.#fill(x, top, top + height, colour, track.row[at]);
    }
  }

  /** A tick for each word, when it is sent. @param {Lane} lane */
  #mail({ scene, top, height }) {
    const { start } = scene.mail;
    for (let x = 0, row = 0; x < this.width; x++) {
      row = firstAbove(start, this.from + (x - 2) * this.each - 1e-6, row);
      if (start[row] < this.from + (x + 1) * this.each) this.#fill(x, top, top + height, this.palette.mail, row);
    }
  }

  /** Its full height is the memory's peak rate. @param {Lane} lane */
  #memory({ scene, top, height }) {
    const peak = (scene.about.memoryGbPerSecond / scene.about.ghz) * this.each;
    for (let x = 0; x < this.width && this.from + x * this.each < scene.about.end; x++) {
      const free = height - Math.min(Math.ceil((height * this.load[x]) / peak - 1e-6), height);
      this.#fill(x, top, top + free, this.palette.idle, NOBODY);
      this.#fill(x, top + free, top + height, this.palette.get, NOBODY);
    }
    this.load.fill(0);
  }

  /** @param {Lane[]} lanes @param {number} from the time at the left @param {number} each the cycles of a column */
  paint(lanes, from, each) {
    [this.from, this.each] = [from, each];
    this.pixels.fill(0);
    this.owners.fill(NOBODY);
    for (const lane of lanes) {
      if (lane.kind === "core") this.#core(lane);
      else if (lane.kind === "transfers") this.#transfers(lane);
      else if (lane.kind === "mail") this.#mail(lane);
      else if (lane.kind === "memory") this.#memory(lane);
    }
  }

  /** The row that is drawn at a pixel. @param {number} x @param {number} y */
  ownerAt(x, y) {
    return x >= 0 && x < this.width ? (this.owners[Math.floor(y) * this.width + Math.floor(x)] ?? NOBODY) : NOBODY;
  }
}
