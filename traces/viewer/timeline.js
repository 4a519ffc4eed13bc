// The timeline's canvas: what part of the run it shows, and what lies at a point of it.
import { element } from "./dom.js";
import { NOBODY, Painting, lanesOf, paletteOf } from "./painter.js";
import { colourName, DOINGS, duration, rounded, spell } from "./words.js";

/** @typedef {import("./painter.js").Lane} Lane */
/** A lane, and the row of it that is meant, or `NOBODY`. @typedef {{lane: Lane, row: number}} Pick */

/** Beyond this many, arrows and labels would hide the timeline. */
const MOST_ARROWS = 60;
const MOST_LABELS = 200;
const NARROWEST = 20;

/** @param {Lane} lane */
export function rowsOf({ kind, scene, core }) {
  return { core: scene.spans[core], transfers: scene.transfers[core], mail: scene.mail, phases: null, memory: null }[kind];
}

export class Timeline {
  constructor() {
    this.canvas = element("canvas", {
      class: "timeline",
      tabindex: 0,
      role: "application",
      "aria-label": "Timeline. Up and down choose a lane, left and right a thing in it. Plus and minus zoom.",
    });
    this.sheet = document.createElement("canvas");
    /** @type {import("./scene.js").Scene[]} */
    this.scenes = [];
    /** @type {Lane[]} */
    this.lanes = [];
    /** @type {?Painting} */
    this.painting = null;
    /** @type {{row: number, lane: Lane, ends: number[][]}[]} */
    this.arrows = [];
    this.start = 0;
    this.end = 1;
    this.from = 0;
    this.length = 1;
    /** The size of the text, and the room at the left and on top, in pixels. */
    this.em = 12;
    this.left = 0;
    this.top = 0;
  }

  /** @param {import("./scene.js").Scene[]} scenes */
  setScenes(scenes) {
    const showedAll = this.length >= this.end - this.start;
    this.scenes = scenes;
    this.start = scenes[0].about.start;
    this.end = Math.max(this.start + 1, ...scenes.map((scene) => scene.about.end));
    this.lay();
    this.show(this.from, showedAll ? Infinity : this.length);
  }

  /** Fits it to its width, its text's size and its colours. */
  lay() {
    this.em = parseFloat(getComputedStyle(this.canvas).fontSize) || 12;
    [this.left, this.top] = [Math.round(4.6 * this.em), Math.round(2.5 * this.em) + 12];
    this.lanes = lanesOf(this.scenes, this.em / 12);
    const last = this.lanes.at(-1);
    const [width, height] = [this.canvas.clientWidth - this.left, last ? last.top + last.height + 2 : 1];
    this.canvas.style.height = `${this.top + height}px`;
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = (this.top + height) * devicePixelRatio;
    this.painting = width > 0 ? new Painting(width, height, paletteOf(this.canvas)) : null;
    [this.sheet.width, this.sheet.height] = [Math.max(width, 1), height];
    this.painted = "";
  }

  get each() {
    return this.length / (this.painting?.width ?? 1);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (x - this.left) * this.each;
  }

  /** @param {number} time */
  placeOf(time) {
    return this.left + (time - this.from) / this.each;
  }

  /** @param {number} from @param {number} length */
  show(from, length) {
    this.length = Math.min(Math.max(length, NARROWEST), this.end - this.start);
    this.from = Math.min(Math.max(from, this.start), this.end - this.length);
  }

  /** @param {number} time */
  shows(time) {
    return time >= this.from && time <= this.from + this.length;
  }

  /** Keeps `around` where it is on the screen. @param {number} factor @param {number} around */
  zoom(factor, around) {
    const length = Math.min(Math.max(this.length * factor, NARROWEST), this.end - this.start);
    this.show(around - ((around - this.from) / this.length) * length, length);
  }

  /** What is drawn at a point. @param {number} x @param {number} y @returns {?Pick} */
  pick(x, y) {
    const isNear = (/** @type {{ends: number[][]}} */ { ends: [[ax, ay], [bx, by]] }) => {
      const along = Math.min(Math.max(((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2), 0), 1);
      return Math.hypot(ax + along * (bx - ax) - x, ay + along * (by - ay) - y) <= 1.5 || Math.hypot(bx - x, by - y) <= 3;
    };
    const arrow = this.arrows.findLast(isNear);
    const lane = this.lanes.find((own) => y - this.top >= own.top && y - this.top < own.top + own.height);
    return arrow ?? (lane ? { lane, row: this.painting?.ownerAt(x - this.left, y - this.top) ?? NOBODY } : null);
  }

  /** @param {CanvasRenderingContext2D} pen @param {(name: string) => string} colour */
  #drawAxis(pen, colour) {
    const room = this.each * 9 * this.em;
    const unit = 10 ** Math.max(0, Math.floor(Math.log10(room)));
    const gap = unit * ([1, 2, 5].find((factor) => unit * factor > room) ?? 10);
    for (let time = Math.ceil(this.from / gap) * gap; time < this.from + this.length; time += gap) {
      const [x, microseconds] = [this.placeOf(time), time / this.scenes[0].about.ghz / 1e3];
      const decimals = Math.max(0, Math.ceil(-Math.log10(gap / this.scenes[0].about.ghz / 1e3)) + 1);
      pen.fillStyle = colour("faint");
      pen.fillRect(x, 12, 1, this.top - 14);
      pen.fillText(microseconds.toFixed(decimals), x + 4, 12 + 1.8 * this.em);
      pen.fillStyle = colour("ink");
      pen.fillText(spell(time), x + 4, 12 + 0.7 * this.em);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {(name: string) => string} colour @param {Lane} lane */
  #drawLabels(pen, colour, { kind, scene, core, top, height }) {
    /** @param {string[]} texts the longest first @param {number} start @param {number} end */
    const label = (texts, start, end) => {
      const left = Math.max(this.placeOf(start), this.left);
      const room = this.placeOf(Math.min(end, this.from + this.length)) - left - 6;
      const text = room > 2 * this.em && texts.find((own) => pen.measureText(own).width < room);
      if (text) pen.fillText(text, left + 3, this.top + top + height / 2 + 1);
    };
    for (const phase of kind === "phases" ? scene.about.phases : []) {
      if (phase.end < this.from || phase.start > this.from + this.length) continue;
      const left = Math.max(this.placeOf(phase.start), this.left);
      pen.fillStyle = colour("idle");
      pen.fillRect(left, this.top + top, Math.max(Math.min(this.placeOf(phase.end), 1e5) - left - 2, 1), height);
      pen.fillStyle = colour("ink");
      label([`${phase.name}, ${duration((phase.end - phase.start) / scene.about.ghz / 1e9)}`, phase.name], phase.start, phase.end);
    }
    const rows = scene.spans[core];
    const shown = kind === "core" ? rows.list(this.from, this.from + this.length, MOST_LABELS + 1) : [];
    for (const row of shown.length > MOST_LABELS ? [] : shown) {
      const [doing, length] = [DOINGS[rows.details[0][row]], rows.end[row] - rows.start[row]];
      if (length < 2 * this.em * this.each) continue;
      pen.fillStyle = colour(["compute", "DMA wait", "other wait"].includes(doing) ? "paper" : doing === "idle" ? "ink" : "dark");
      label([`${doing} ${spell(length)}`, spell(length)], rows.start[row], rows.end[row]);
    }
    if (kind === "memory") {
      const [scale, x, y] = [`0 to ${rounded(scene.about.memoryGbPerSecond)} GB/s`, this.left + 3, this.top + top + 0.7 * this.em];
      // An outline keeps it legible over the bars.
      Object.assign(pen, { fillStyle: colour("ink"), strokeStyle: colour("idle"), lineWidth: 3, lineJoin: "round" });
      pen.strokeText(scale, x, y);
      pen.fillText(scale, x, y);
      pen.lineWidth = 1;
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  #drawArrows(pen) {
    this.arrows = this.lanes.flatMap((lane) => {
      const { mail } = lane.scene;
      const rows = lane.kind === "mail" ? mail.list(this.from, this.from + this.length, MOST_ARROWS + 1) : [];
      /** @param {number} time @param {number} core */
      const point = (time, core) => {
        const own = this.lanes.find((other) => other.scene === lane.scene && other.kind === "core" && other.core === core);
        return [this.placeOf(time), this.top + (own ? own.top + own.height / 2 : 0)];
      };
      /** @param {number} row */
      const ends = (row) => [point(mail.start[row], mail.details[0][row]), point(mail.end[row], mail.details[1][row])];
      return rows.length > MOST_ARROWS ? [] : rows.map((row) => ({ lane, row, ends: ends(row) }));
    });
    for (const { ends: [[ax, ay], [bx, by]] } of this.arrows) {
      pen.beginPath();
      pen.moveTo(ax, ay);
      pen.lineTo(bx, by);
      pen.stroke();
      pen.beginPath();
      pen.arc(bx, by, 2.5, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  /** @param {number} cursor @param {?number} mark @param {?Pick} chosen */
  draw(cursor, mark, chosen) {
    const [pen, painting] = [this.canvas.getContext("2d"), this.painting];
    if (!pen || !painting || !this.scenes.length) return;
    const style = getComputedStyle(this.canvas);
    const colour = (/** @type {string} */ name) => style.getPropertyValue(colourName(name));
    const [width, height] = [this.left + painting.width, this.top + this.sheet.height];
    if (this.painted !== (this.painted = `${this.from} ${this.length}`)) {
      painting.paint(this.lanes, this.from, this.each);
      this.sheet.getContext("2d")?.putImageData(painting.image, 0, 0);
    }
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    [pen.font, pen.textBaseline, pen.imageSmoothingEnabled] = [`${this.em}px system-ui, sans-serif`, "middle", false];
    pen.drawImage(this.sheet, this.left, this.top);
    this.#drawAxis(pen, colour);
    for (const lane of this.lanes) this.#drawLabels(pen, colour, lane);
    [pen.strokeStyle, pen.fillStyle, pen.lineWidth] = [colour("mail"), colour("mail"), 1];
    this.#drawArrows(pen);

    const clamped = (/** @type {number} */ time) => Math.min(Math.max(this.placeOf(time), 0), width + 2);
    const rows = chosen && rowsOf(chosen.lane);
    if (chosen && rows && chosen.row !== NOBODY) {
      const [left, right] = [clamped(rows.start[chosen.row]), clamped(rows.end[chosen.row])];
      [pen.strokeStyle, pen.lineWidth] = [colour("ink"), 2];
      pen.strokeRect(left - 1, this.top + chosen.lane.top - 1, right - left + 2, chosen.lane.height + 2);
    }
    pen.fillStyle = colour("cursor");
    for (const time of mark === null ? [cursor] : [cursor, mark]) pen.fillRect(Math.min(this.placeOf(time), this.shows(time) ? width - 1 : Infinity) - 1, 10, 2, height);
    pen.globalAlpha = 0.15;
    if (mark !== null) pen.fillRect(clamped(mark), 10, clamped(cursor) - clamped(mark), height);
    pen.globalAlpha = 1;

    pen.clearRect(0, 0, this.left - 1, height);
    // The strip on top is the whole run, with the part that is shown.
    const across = (/** @type {number} */ time) => this.left + ((time - this.start) / (this.end - this.start)) * (painting.width - 2);
    for (const [name, from, to] of /** @type {const} */ ([["idle", this.start, this.end], ["faint", this.from, this.from + this.length], ["cursor", cursor, cursor]])) {
      pen.fillStyle = colour(name);
      pen.fillRect(across(from), 1, Math.max(across(to) - across(from), 2), 7);
    }
    if (chosen) pen.fillRect(this.left - 5, this.top + chosen.lane.top, 3, chosen.lane.height);
    pen.fillStyle = colour("ink");
    pen.fillText("cycle", 0, 12 + 0.7 * this.em);
    pen.fillText("µs", 0, 12 + 1.8 * this.em);
    for (const lane of this.lanes) pen.fillText(lane.name, 0, this.top + lane.top + lane.height / 2 + 1);
  }
}
