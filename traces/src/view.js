// The trace page: a timeline, and the chip at one moment of it.

/** @typedef {{name: string, start: number, end: number}} Phase */
/** @typedef {{title: string, about: string, start: number, end: number, perChip: number, names: string[],
 *   phases: Phase[], places: string[], spans: string[], transfers: string[], mail: string,
 *   hasLinux: boolean}} Data */
/** @typedef {{start: number, end: number, a: number, b: number, place: number}} Row */

const [LEFT, TOP, ROW, BAR] = [52, 44, 30, 14];
/** The numbers in a row. */
const WIDTH = 5;
const KINDS = ["compute", "DMA wait", "mailbox wait", "other wait", "idle", "get", "put", "in Linux"];
const COLOURS = ["#004f82", "#b54400", "#e0a3c6", "#777777", "#e4e4e4", "#007f5c", "#e69f00", "#7cc4f0"];
/** Playing crosses the visible part in this many milliseconds. */
const CROSSING = 10000;
/** Beyond this many, arrows would hide the timeline. */
const MOST_ARROWS = 400;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {number} value */
const spell = (value) => Math.round(value).toLocaleString("en");

/** Things with a start and an end, in order of start. */
class Rows {
  /** @param {string} packed */
  constructor(packed) {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    this.numbers = new Float64Array(bytes.buffer);
    this.count = this.numbers.length / WIDTH;
    /** The latest end so far, which can be searched although rows overlap. */
    this.reach = new Float64Array(this.count);
    for (let index = 0, latest = 0; index < this.count; index++) {
      this.reach[index] = latest = Math.max(latest, this.numbers[WIDTH * index + 1]);
    }
  }

  /** @param {number} index @returns {Row} */
  row(index) {
    const [start, end, a, b, place] = this.numbers.subarray(WIDTH * index, WIDTH * (index + 1));
    return { start, end, a, b, place };
  }

  /** The first row that passes a test which all later rows pass. @param {(index: number) => boolean} test */
  first(test) {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (test(middle)) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** @param {number} time */
  after(time) {
    return this.first((index) => this.numbers[WIDTH * index] > time);
  }

  /** Up to `most` rows that touch a stretch of time. @param {number} from @param {number} to @param {number} most */
  within(from, to, most) {
    const found = [];
    const end = this.after(to);
    for (let index = this.first((at) => this.reach[at] > from); index < end && found.length < most; index++) {
      if (this.numbers[WIDTH * index + 1] > from) found.push(this.row(index));
    }
    return found;
  }
}

/** @type {Data} */
const data = JSON.parse(element("data").textContent ?? "");
const spans = data.spans.map((packed) => new Rows(packed));
const transfers = data.transfers.map((packed) => new Rows(packed));
const mail = new Rows(data.mail);
const view = { from: data.start, to: Math.max(data.end, data.start + 1), now: data.start, playing: false };

/** @param {string} id @param {number} height */
function canvas(id, height) {
  const surface = /** @type {HTMLCanvasElement} */ (element(id));
  const width = surface.clientWidth;
  [surface.width, surface.height] = [width * devicePixelRatio, height * devicePixelRatio];
  surface.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (surface.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width };
}

/** @param {CanvasRenderingContext2D} pen @param {string} colour @param {number[][]} points */
function line(pen, colour, points) {
  pen.strokeStyle = colour;
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {string} colour @param {number[]} at */
function dot(pen, colour, [x, y]) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, 3, 0, 2 * Math.PI);
  pen.fill();
}

/** @param {number} x */
const timeAt = (x) => view.from + ((x - LEFT) / (element("timeline").clientWidth - LEFT)) * (view.to - view.from);
/** @param {Row} transfer */
const kindOf = (transfer) => (transfer.a < 0 ? 6 : 5);

function drawTimeline() {
  const height = TOP + ROW * spans.length;
  const { pen, width } = canvas("timeline", height);
  const each = (view.to - view.from) / (width - LEFT);
  /** @param {number} time */
  const place = (time) => LEFT + (time - view.from) / each;
  // Each column of pixels looks up its own moment, so a long trace draws as fast as a short one.
  spans.forEach((rows, core) => {
    const y = TOP + ROW * core;
    for (let x = LEFT; x < width; x++) {
      const time = view.from + (x - LEFT) * each;
      for (const span of rows.within(time + each / 2, time + each / 2, 1)) {
        pen.fillStyle = COLOURS[span.a];
        pen.fillRect(x, y, 1, BAR);
      }
      (transfers[core - 1]?.within(time, time + each, 3) ?? []).forEach((transfer, lane) => {
        pen.fillStyle = COLOURS[kindOf(transfer)];
        pen.fillRect(x, y + BAR + 1 + 4 * lane, 1, 3);
      });
    }
  });
  const arrows = mail.within(view.from, view.to, MOST_ARROWS + 1);
  for (const { start, end, a, b } of arrows.length > MOST_ARROWS ? [] : arrows) {
    const head = [place(end), TOP + ROW * b + BAR / 2];
    line(pen, "#222", [[place(start), TOP + ROW * a + BAR / 2], head]);
    dot(pen, "#222", head);
  }
  for (const phase of data.phases.filter((own) => own.end > view.from && own.start < view.to)) {
    const [left, right] = [Math.max(LEFT, place(phase.start)), Math.min(width, place(phase.end))];
    pen.fillStyle = "#d7e9f5";
    pen.fillRect(left, 22, Math.max(right - left - 1, 1), 16);
    pen.fillStyle = "#222";
    if (pen.measureText(phase.name).width < right - left - 6) pen.fillText(phase.name, left + 3, 30);
  }
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(each * 110)));
  const gap = unit * ([1, 2, 5].find((factor) => unit * factor > each * 110) ?? 10);
  pen.fillStyle = "#222";
  for (let time = Math.ceil(view.from / gap) * gap; time < view.to; time += gap) {
    line(pen, "#777", [[place(time), 2], [place(time), 20]]);
    pen.fillText(spell(time), place(time) + 3, 10);
  }
  line(pen, "#d00000", [[place(view.now), 0], [place(view.now), height]]);
  pen.clearRect(0, 0, LEFT, height);
  pen.fillText("cycle", 0, 10);
  data.names.forEach((name, core) => pen.fillText(name, 0, TOP + ROW * core + BAR / 2));
}

/** In ring order: memory, half of the SPEs, two I/O ramps, the other half, and the PPE. */
const RAMPS = Math.max(data.perChip, 8) + 4;
const [MEMORY_RAMP, LINK_RAMP, PPE_RAMP] = [0, Math.ceil(RAMPS / 2) - 1, RAMPS - 1];
/** On a larger bus, a box has room for a number only. */
const IS_CROWDED = RAMPS > 16;

/** The chip and ramp of a core, by its index. @param {number} core */
function portOf(core) {
  const place = ((core - 1) % data.perChip) + 1;
  return core ? [Math.floor((core - 1) / data.perChip), place < LINK_RAMP ? place : place + 2] : [0, PPE_RAMP];
}

function drawChip() {
  const { pen, width } = canvas("chip", IS_CROWDED ? 560 : 280);
  const chips = portOf(spans.length - 1)[0] + 1;
  /** A point on a ring, counted outwards. @param {number} chip @param {number} ramp @param {number} ring */
  const point = (chip, ramp, ring) => {
    const angle = Math.PI * (1 + (2 * ramp) / RAMPS);
    const radius = Math.min(width / chips / 2 - 100, 260) + 9 * ring;
    const [middle, tall] = IS_CROWDED ? [280, 200] : [140, 62];
    return [((chip + 0.5) * width) / chips + radius * Math.cos(angle), middle + (tall + 9 * ring) * Math.sin(angle)];
  };
  /** @param {number[]} port @param {string} name @param {string} colour */
  const box = ([chip, ramp], name, colour) => {
    const [x, y] = point(chip, ramp, 6.5);
    line(pen, "#777", [point(chip, ramp, 0), [x, y]]);
    pen.fillStyle = colour;
    const label = IS_CROWDED ? name.replace("spe", "").slice(0, 3) : name;
    const [across, down] = IS_CROWDED ? [12, 9] : [28, 12];
    pen.fillRect(x - across, y - down, 2 * across, 2 * down);
    pen.fillStyle = [COLOURS[0], COLOURS[1], COLOURS[3]].includes(colour) ? "#fff" : "#222";
    pen.fillText(label, x, y);
  };
  pen.textAlign = "center";
  for (let chip = 0; chip < chips; chip++) {
    for (let ring = 0; ring < 4; ring++) line(pen, "#bbb", Array.from({ length: 97 }, (_, step) => point(chip, (step * RAMPS) / 96, ring)));
    box([chip, MEMORY_RAMP], "memory", "#d7e9f5");
    box([chip, LINK_RAMP], "I/O", "#d7e9f5");
  }
  spans.forEach((rows, core) => box(portOf(core), data.names[core], COLOURS[rows.within(view.now, view.now, 1)[0]?.a ?? 4]));
  let active = 0;
  transfers.forEach((rows, spe) => {
    for (const transfer of rows.within(view.now, view.now, 16)) {
      const peer = transfer.a < 0 ? -transfer.a - 1 : transfer.a;
      const ends = [peer ? portOf(peer) : [0, MEMORY_RAMP], portOf(spe + 1)];
      const [from, to] = transfer.a < 0 ? ends.reverse() : ends;
      const legs = from[0] === to[0] ? [[...from, to[1]]] : [[...from, LINK_RAMP], [to[0], LINK_RAMP, to[1]]];
      const done = (view.now - transfer.start) / (transfer.end - transfer.start);
      for (const [chip, start, end] of legs) {
        const clockwise = (end - start + RAMPS) % RAMPS;
        const hops = clockwise <= RAMPS / 2 ? clockwise : clockwise - RAMPS;
        const ring = (hops > 0 ? 0 : 2) + (active % 2);
        for (let step = 0; step < 4 * Math.abs(hops); step++) {
          dot(pen, COLOURS[kindOf(transfer)], point(chip, start + (Math.sign(hops) * (step + ((done * 20) % 1))) / 4, ring));
        }
      }
      active++;
    }
  });
  element("clock").textContent = `cycle ${spell(view.now)}, ${active} transfers under way; showing ${spell(view.to - view.from)} cycles`;
}

function draw() {
  drawTimeline();
  drawChip();
}

/** @param {number} from @param {number} length */
function show(from, length) {
  const whole = Math.max(data.end - data.start, 1);
  const kept = Math.min(Math.max(length, 20), whole);
  view.from = Math.min(Math.max(from, data.start), data.start + whole - kept);
  view.to = view.from + kept;
  draw();
}

/** @param {number} factor @param {number} around */
const zoom = (factor, around) => show(around - (around - view.from) * factor, (view.to - view.from) * factor);

/** @param {number} time */
function moveTo(time) {
  view.now = Math.min(Math.max(time, data.start), data.end);
  show(view.now < view.from || view.now > view.to ? view.now : view.from, view.to - view.from);
}

/** @param {boolean} playing */
function play(playing) {
  view.playing = playing;
  element("play").textContent = playing ? "Pause" : "Play";
}

/** @param {MouseEvent} click */
function describe(click) {
  moveTo(timeAt(click.offsetX));
  const core = Math.floor((click.offsetY - TOP) / ROW);
  /** @param {Row} row */
  const when = (row) => `from ${spell(row.start)} to ${spell(row.end)}${row.place < 0 ? "" : `, at ${data.places[row.place]}`}`;
  const phases = data.phases.filter((phase) => phase.start <= view.now && view.now < phase.end).map((phase) => `phase ${phase.name}`);
  const own = (spans[core]?.within(view.now, view.now, 1) ?? []).map((span) => `${data.names[core]}: ${KINDS[span.a]} ${when(span)}`);
  const moving = (transfers[core - 1]?.within(view.now, view.now, 4) ?? []).map((row) => `${KINDS[kindOf(row)]} of ${spell(row.b)} bytes ${when(row)}`);
  const sent = mail.within(view.now, view.now, MOST_ARROWS).filter((row) => row.place >= 0 && [row.a, row.b].includes(core));
  const words = sent.slice(0, 4).map((row) => `mail to ${data.names[row.b]} ${when(row)}`);
  element("detail").textContent = [...phases, ...own, ...moving, ...words].join("; ");
}

document.title = element("title").textContent = data.title;
element("about").textContent = data.about;
KINDS.slice(0, data.hasLinux ? undefined : -1).forEach((kind, index) => {
  const key = element("key").appendChild(document.createElement("span"));
  [key.textContent, key.style.borderColor] = [kind, COLOURS[index]];
});
element("play").onclick = () => {
  if (view.now >= data.end) moveTo(data.start);
  play(!view.playing);
};
element("step").onclick = () => {
  play(false);
  const starts = [...spans, ...transfers].map((rows) => rows.numbers[WIDTH * rows.after(view.now)] ?? data.end);
  moveTo(Math.min(...starts));
};
element("in").onclick = () => zoom(1 / 3, view.now);
element("out").onclick = () => zoom(3, view.now);
element("all").onclick = () => show(data.start, data.end - data.start);
let dragged = 0;
element("timeline").onpointerdown = () => (dragged = 0);
element("timeline").onpointermove = (move) => {
  if (!move.buttons) return;
  dragged += Math.abs(move.movementX);
  show(timeAt(LEFT - move.movementX), view.to - view.from);
};
element("timeline").onclick = (click) => dragged < 4 && describe(click);
element("timeline").onwheel = (wheel) => {
  wheel.preventDefault();
  zoom(wheel.deltaY > 0 ? 1.3 : 1 / 1.3, timeAt(wheel.offsetX));
};
const FRAME = 33;
setInterval(() => {
  if (!view.playing) return;
  moveTo(view.now + ((view.to - view.from) * FRAME) / CROSSING);
  play(view.now < data.end);
}, FRAME);
addEventListener("resize", draw);
draw();
