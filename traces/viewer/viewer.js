// A timeline and the chip on one cursor. `trace view` and the workbench both show this.
import { drawChip } from "./chip.js";
import { button, element } from "./dom.js";
import { NOBODY } from "./painter.js";
import { key, measured, trafficList, waitsByPhase } from "./tables.js";
import { Timeline, rowsOf } from "./timeline.js";
import { firstAbove } from "./track.js";
import { cyclesAndTime, duration, rounded, spell } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./painter.js").Lane} Lane */

/** At speed 1, playing crosses what is shown in this many milliseconds. */
const CROSSING = 10_000;
const SPEEDS = [0.1, 0.25, 1, 4, 16];
const HELP = "Click to see what is there. Drag to move; Ctrl and scroll to zoom. The arrow keys choose, too.";

export class Viewer {
  timeline = new Timeline();
  cursor = 0;
  /** While it plays, the cursor of the frame before. All traffic since then is shown, so none is skipped. */
  since = 0;
  /** @type {?number} */
  mark = null;
  /** @type {?import("./timeline.js").Pick} */
  chosen = null;
  isPlaying = false;
  isDue = false;
  trafficShown = "";
  /** Hears of each move of the cursor that the user makes here. @type {(cycle: number) => void} */
  onMove = () => {};

  play = button("Play", "Play or pause (Space)", () => this.setPlaying(!this.isPlaying));
  speed = element("select", { "aria-label": "Speed of play" }, ...SPEEDS.map((value) => element("option", { value }, `${value}×`)));
  marker = button("Mark", "Measure from here to the cursor (M, or Shift and click)", () => this.#toggleMark());
  clock = element("output", { class: "clock", "aria-live": "off" });
  key = element("ul", { class: "key" });
  detail = element("p", { class: "detail", role: "status" });
  measure = element("p", { class: "measure" });
  chip = element("div", { class: "chip" });
  trafficTitle = element("p", { class: "traffic-title" });
  traffic = element("ul", { class: "traffic" });
  findings = element("p", { class: "findings" });
  waits = element("div", { class: "waits", tabindex: 0, role: "region", "aria-label": "Waits by phase" });

  constructor() {
    this.speed.value = "1";
    const controls = element(
      "div",
      { class: "controls" },
      this.play,
      this.speed,
      button("◂ Event", "Back to the event before (,)", () => this.#stepEvent(-1)),
      button("Event ▸", "On to the next event (.)", () => this.#stepEvent(1)),
      button("Zoom in", "Zoom in on the cursor (+)", () => this.#zoom(1 / 3)),
      button("Zoom out", "Zoom out (-)", () => this.#zoom(3)),
      button("All", "Show the whole run (0)", () => this.#zoom(Infinity)),
      this.marker,
    );
    const beside = element("div", { class: "beside" }, this.chip, element("div", {}, this.trafficTitle, this.traffic));
    const status = element("div", { class: "legend" }, this.key, this.clock);
    const parts = [controls, status, this.timeline.canvas, this.detail, this.measure, beside, this.findings, this.waits];
    this.root = element("div", { class: "viewer" }, ...parts);
    this.#listen(this.timeline.canvas);
    let width = 0;
    new ResizeObserver(() => width !== (width = this.root.clientWidth) && requestAnimationFrame(() => this.restyle())).observe(this.root);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.restyle());
  }

  get scene() {
    return this.timeline.scenes[0];
  }

  /** @param {Scene} scene @param {?Scene} pinned is shown below it, on the same axis */
  show(scene, pinned = null) {
    this.timeline.setScenes(pinned ? [scene, pinned] : [scene]);
    [this.chosen, this.trafficShown] = [null, ""];
    this.key.replaceChildren(...key(scene));
    this.findings.textContent = [scene.about.limit, scene.about.unevenLoad].filter(Boolean).join(" ");
    this.waits.replaceChildren(waitsByPhase(scene));
    this.setCursor(this.cursor);
  }

  /** Takes up a new width, size of text or set of colours. */
  restyle() {
    const index = this.chosen ? this.timeline.lanes.indexOf(this.chosen.lane) : -1;
    this.timeline.lay();
    if (this.chosen) this.chosen.lane = this.timeline.lanes[index];
    this.#draw();
  }

  /** Moves the cursor from outside. What is chosen follows it. @param {number} time */
  setCursor(time) {
    const { timeline } = this;
    this.since = this.cursor = Math.min(Math.max(time, timeline.start), timeline.end);
    if (!timeline.shows(this.cursor)) timeline.show(this.cursor - timeline.length / (this.isPlaying ? 20 : 2), timeline.length);
    if (this.chosen) this.chosen = { lane: this.chosen.lane, row: this.#rowAt(this.chosen.lane) };
    this.#redraw();
  }

  /** @param {number} time */
  #move(time) {
    this.setCursor(time);
    this.onMove(Math.floor(this.cursor));
  }

  /** @param {Lane} lane */
  #rowAt(lane) {
    if (lane.kind !== "transfers") return rowsOf(lane)?.list(this.cursor, this.cursor, 1)[0] ?? NOBODY;
    const track = lane.scene.levels[lane.core][lane.level];
    const at = firstAbove(track.end, this.cursor);
    return track.start[at] <= this.cursor ? track.row[at] : NOBODY;
  }

  /** @param {boolean} isPlaying @param {boolean} tells whether `onMove` hears where that leaves the cursor */
  setPlaying(isPlaying, tells = true) {
    if (isPlaying === this.isPlaying) return;
    [this.isPlaying, this.play.textContent] = [isPlaying, isPlaying ? "Pause" : "Play"];
    // A screen reader cannot follow sixty lines a second.
    this.detail.setAttribute("aria-live", isPlaying ? "off" : "polite");
    if (tells) this.#move(isPlaying && this.cursor >= this.scene.about.end ? this.timeline.start : Math.floor(this.cursor));
    let last = performance.now();
    const frame = () => {
      if (!this.isPlaying) return;
      const [before, elapsed] = [this.cursor, Math.min(-last + (last = performance.now()), 100)];
      this.#move(before + (this.timeline.length * Number(this.speed.value) * elapsed) / CROSSING);
      this.since = before;
      if (this.cursor >= this.timeline.end) this.setPlaying(false);
      else requestAnimationFrame(frame);
    };
    if (isPlaying) requestAnimationFrame(frame);
  }

  /** @param {number} direction */
  #stepEvent(direction) {
    this.setPlaying(false);
    this.#move(this.scene.nextEvent(this.cursor, direction));
  }

  /** @param {number} factor */
  #zoom(factor, around = this.timeline.shows(this.cursor) ? this.cursor : this.timeline.from + this.timeline.length / 2) {
    this.timeline.zoom(factor, around);
    this.#redraw();
  }

  /** @param {number} cycles */
  #pan(cycles) {
    this.timeline.show(this.timeline.from + cycles, this.timeline.length);
    this.#redraw();
  }

  #toggleMark() {
    this.mark = this.mark === null ? Math.floor(this.cursor) : null;
    this.#redraw();
  }

  /** @param {number} x @param {number} y */
  #click(x, y) {
    const { timeline } = this;
    if (y < 10) {
      const share = (x - timeline.left) / (timeline.canvas.clientWidth - timeline.left);
      return this.#pan(timeline.start + share * (timeline.end - timeline.start) - timeline.length / 2 - timeline.from);
    }
    const pick = timeline.pick(x, y);
    const rows = pick && pick.row !== NOBODY && rowsOf(pick.lane);
    const time = x < timeline.left ? this.cursor : Math.floor(timeline.timeAt(x));
    this.setPlaying(false);
    this.chosen = pick;
    // A column may stand for many cycles. The cursor goes into the thing that is drawn there.
    this.#move(pick && rows ? Math.max(Math.min(time, rows.end[pick.row] - 1), rows.start[pick.row]) : time);
    if (x >= timeline.left) this.chosen = pick;
  }

  /** @param {number} direction */
  #chooseLane(direction) {
    const { lanes } = this.timeline;
    const lane = lanes[this.chosen ? Math.max(lanes.indexOf(this.chosen.lane) + direction, 0) : 0] ?? lanes[lanes.length - 1];
    this.chosen = { lane, row: this.#rowAt(lane) };
    this.#redraw();
  }

  /** Goes to the neighbour in the chosen lane. @param {number} direction */
  #chooseNext(direction) {
    const { lane, row } = this.chosen ?? {};
    const rows = lane && rowsOf(lane);
    if (!lane || !rows || row === undefined) return this.#stepEvent(direction);
    const track = lane.kind === "transfers" ? lane.scene.levels[lane.core][lane.level] : null;
    const starts = (track ?? rows).start;
    const here = row === NOBODY ? firstAbove(starts, this.cursor) - Number(direction > 0) : track ? track.row.indexOf(row) : row;
    if (starts[here + direction] === undefined) return;
    this.#move(starts[here + direction]);
    this.chosen = { lane, row: track ? track.row[here + direction] : here + direction };
  }

  /** @param {HTMLCanvasElement} canvas */
  #listen(canvas) {
    /** @type {Record<string, (event: KeyboardEvent) => void>} */
    const keys = {
      ArrowUp: () => this.#chooseLane(-1),
      ArrowDown: () => this.#chooseLane(1),
      ArrowLeft: (event) => (event.shiftKey ? this.#pan(-this.timeline.length / 5) : this.#chooseNext(-1)),
      ArrowRight: (event) => (event.shiftKey ? this.#pan(this.timeline.length / 5) : this.#chooseNext(1)),
      Home: () => this.#move(this.timeline.start),
      End: () => this.#move(this.timeline.end),
      "+": () => this.#zoom(1 / 2),
      "=": () => this.#zoom(1 / 2),
      "-": () => this.#zoom(2),
      0: () => this.#zoom(Infinity),
      ",": () => this.#stepEvent(-1),
      ".": () => this.#stepEvent(1),
      m: () => this.#toggleMark(),
      " ": () => this.setPlaying(!this.isPlaying),
    };
    canvas.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
      event.preventDefault();
      keys[event.key](event);
    });
    /** @type {Map<number, number>} where each pointer that is down was last seen */
    const pointers = new Map();
    let dragged = 0;
    canvas.addEventListener("pointerdown", (event) => {
      dragged = pointers.size ? Infinity : 0;
      pointers.set(event.pointerId, event.offsetX);
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", ({ pointerId, offsetX }) => {
      const before = pointers.get(pointerId);
      if (before === undefined) return;
      const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
      pointers.set(pointerId, offsetX);
      dragged += Math.abs(offsetX - before);
      if (other === undefined) this.#pan((before - offsetX) * this.timeline.each);
      else this.#zoom((Math.abs(before - other) + 1) / (Math.abs(offsetX - other) + 1), this.timeline.timeAt(other));
    });
    canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("click", (event) => {
      if (dragged > 4) return;
      if (event.shiftKey) this.mark ??= Math.floor(this.cursor);
      this.#click(event.offsetX, event.offsetY);
    });
    canvas.addEventListener("wheel", (event) => {
      const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (!isSideways && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      if (isSideways) this.#pan(event.deltaX * this.timeline.each);
      else this.#zoom(event.deltaY > 0 ? 1.25 : 0.8, this.timeline.timeAt(event.offsetX));
    }, { passive: false });
  }

  #describe() {
    if (!this.chosen) return HELP;
    const { lane: { kind, scene, core }, row } = this.chosen;
    const phase = scene.about.phases.find((own) => own.start <= this.cursor && this.cursor < own.end);
    const length = phase && kind === "phases" ? `, ${cyclesAndTime(phase.end - phase.start, scene.about.ghz)}` : "";
    const from = Math.min(this.cursor, scene.about.end - 1);
    const bytes = () => scene.memoryBytes(from, from + this.timeline.each) / this.timeline.each;
    const what = {
      phases: () => "",
      core: () => (row === NOBODY ? "This core has nothing here" : scene.describeSpan(core, row)),
      transfers: () => (row === NOBODY ? "No transfer is here" : scene.describeTransfer(core, row)),
      mail: () => (row === NOBODY ? "No mail is here" : scene.describeMail(row)),
      memory: () => `Memory moves about ${rounded(bytes() * scene.about.ghz)} GB/s of DMA here, of a peak of ${rounded(scene.about.memoryGbPerSecond)}`,
    }[kind]();
    return [scene !== this.scene && "Pinned run", what, phase && `In the phase ${phase.name}${length}`].filter(Boolean).map((own) => `${own}.`).join(" ");
  }

  #redraw() {
    if (!this.isDue) requestAnimationFrame(() => this.#draw());
    this.isDue = true;
  }

  #draw() {
    this.isDue = false;
    if (!this.scene || !this.root.isConnected) return;
    const { scene, cursor, mark, timeline } = this;
    /** @param {Node} node @param {string} text */
    const say = (node, text) => node.textContent !== text && (node.textContent = text);
    timeline.draw(cursor, mark, this.chosen);
    say(this.clock, `Cycle ${spell(Math.floor(cursor))}, at ${duration(cursor / scene.about.ghz / 1e9)}; showing ${spell(timeline.length)}`);
    say(this.detail, this.#describe());
    say(this.marker, mark === null ? "Mark" : "Unmark");
    const other = mark !== null && !this.isPlaying ? mark : this.since;
    const [from, to] = [Math.floor(Math.min(other, cursor)), Math.floor(Math.max(other, cursor))];
    const core = this.chosen?.lane.scene === scene && ["core", "transfers"].includes(this.chosen.lane.kind) ? this.chosen.lane.core : null;
    say(this.measure, mark === null ? "" : measured(scene, Math.min(mark, cursor), Math.max(mark, cursor), core));
    if (this.trafficShown === (this.trafficShown = `${from} ${to}`)) return;
    const flows = scene.flows(from, to);
    say(this.trafficTitle, from === to ? `On the rings at cycle ${spell(to)}` : `On the rings from cycle ${spell(from)} to ${spell(to)}`);
    this.chip.replaceChildren(drawChip(scene, cursor, flows));
    this.traffic.replaceChildren(...trafficList(flows));
  }
}
