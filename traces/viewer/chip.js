// The chip, with an arrow round its rings for each pair of units that talk.
import { shape } from "./dom.js";
import { MEMORY, unitName } from "./scene.js";
import { DOINGS, IDLE, colourName } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./scene.js").Flow} Flow */

const [COLUMN, BOX, RING] = [72, 26, 116];
const CHIP_HEIGHT = 2 * BOX + RING + 10;
/** More would merge. The list beside the chip has them all. */
const MOST_FLOWS = 16;

/** The ramps in ring order, as in the simulator: memory, half of the SPEs, two for I/O, the other half, and the PPE. */
class Floor {
  /** @param {Scene} scene */
  constructor({ about }) {
    this.perChip = about.perChip;
    this.ramps = Math.max(about.perChip, 8) + 4;
    this.link = Math.ceil(this.ramps / 2) - 1;
    this.columns = this.link + 1;
    this.chips = Math.max(Math.ceil(about.spes / about.perChip), 1);
  }

  /** A unit's chip and ramp. @param {number} unit */
  portOf(unit) {
    if (unit <= 0) return [0, unit === MEMORY ? 0 : this.ramps - 1];
    const place = ((unit - 1) % this.perChip) + 1;
    return [Math.floor((unit - 1) / this.perChip), place < this.link ? place : place + 2];
  }

  /** The ring runs along the top row from the left, and back along the bottom. @param {number} ramp */
  placeOf(ramp) {
    const isTop = ramp < this.columns;
    return { x: ((isTop ? ramp : this.ramps - 1 - ramp) + 0.5) * COLUMN, isTop };
  }

  /** The shorter way round, on a track `inset` from the boxes. `aside` keeps its ends from others'.
   * @param {number} from @param {number} to @param {number} inset @param {number} aside */
  path(from, to, inset, aside) {
    const level = (/** @type {boolean} */ isTop, gap = inset) => (isTop ? BOX + gap : BOX + RING - gap);
    const step = (to - from + this.ramps) % this.ramps <= this.ramps / 2 ? 1 : -1;
    let here = this.placeOf(from);
    let path = `M${here.x + aside} ${level(here.isTop, 0)}V${level(here.isTop)}`;
    for (let ramp = from; ramp !== to; ) {
      const next = this.placeOf((ramp = (ramp + step + this.ramps) % this.ramps));
      const edge = Math.max(here.x, next.x) + (next.x < COLUMN ? -1 : 1) * (COLUMN / 2 - 2 - inset / 6);
      if (next.isTop !== here.isTop) path += `H${edge}V${level(next.isTop)}`;
      here = next;
    }
    return `${path}H${here.x + aside + (from === to ? 8 : 0)}V${level(here.isTop, 6)}`;
  }
}

/** @param {Floor} floor @param {number} ramp @param {string} name @param {?string} doing */
function box(floor, ramp, name, doing) {
  const { x, isTop } = floor.placeOf(ramp);
  const y = isTop ? 1 : BOX + RING;
  const ink = doing && ["compute", "DMA wait", "other wait"].includes(doing) ? "paper" : doing && doing !== "idle" ? "dark" : "ink";
  return shape(
    "g",
    {},
    shape("title", {}, doing ? `${name}: ${doing}` : name),
    shape("rect", { x: x - 33, y, width: 66, height: BOX - 1, rx: 4, fill: `var(${colourName(doing ?? "paper")})`, stroke: "var(--faint)" }),
    shape("text", { x, y: y + 17, "text-anchor": "middle", fill: `var(--${ink})` }, name),
  );
}

/** @param {Floor} floor @param {Flow[]} flows */
function arrows(floor, flows) {
  const most = Math.max(...flows.map((flow) => flow.bytes), 1);
  // A fixed order keeps an arrow in its place while the run plays.
  const shown = flows.slice(0, MOST_FLOWS).toSorted((a, b) => Math.max(a.from, a.to) - Math.max(b.from, b.to) || a.from - b.from);
  return shown.flatMap((flow, index) => {
    const [[source, from], [target, to]] = [floor.portOf(flow.from), floor.portOf(flow.to)];
    const legs = source === target ? [[source, from, to]] : [[source, from, floor.link], [target, floor.link, to]];
    const share = (index + 0.5) / shown.length;
    return legs.map(([chip, start, end]) => {
      const d = floor.path(start, end, 14 + share * (RING / 2 - 15), 52 * (0.5 - share));
      const style = { stroke: `var(--${flow.kind})`, "stroke-width": 1.2 + (1.6 * flow.bytes) / most };
      const transform = `translate(0 ${chip * CHIP_HEIGHT})`;
      const title = shape("title", {}, `${unitName(flow.from)} to ${unitName(flow.to)}`);
      return shape("path", { d, ...style, transform, class: `flow ${flow.kind}`, "marker-end": `url(#head-${flow.kind})` }, title);
    });
  });
}

/** @param {string} kind */
function head(kind) {
  const sizes = { markerUnits: "userSpaceOnUse", markerWidth: 8, markerHeight: 8, refX: 2, refY: 4, orient: "auto" };
  return shape("marker", { id: `head-${kind}`, ...sizes }, shape("path", { d: "M0 0L8 4L0 8z", fill: `var(--${kind})` }));
}

/** @param {Scene} scene @param {number} time colours the cores @param {Flow[]} flows */
export function drawChip(scene, time, flows) {
  const floor = new Floor(scene);
  const chips = Array.from({ length: floor.chips }, (_, chip) => {
    const cores = scene.spans.flatMap((_rows, core) => {
      const [own, ramp] = floor.portOf(core);
      return own === chip ? [box(floor, ramp, unitName(core), DOINGS[scene.doingAt(core, time) ?? IDLE])] : [];
    });
    const ring = { x: 1, y: BOX + 8, width: floor.columns * COLUMN - 2, height: RING - 16, rx: 12, fill: "var(--idle)", opacity: 0.45 };
    const others = [box(floor, 0, "memory", null), box(floor, floor.link, floor.chips > 1 ? "link" : "I/O", null)];
    const name = shape("text", { x: ring.width / 2, y: BOX + RING / 2 + 4, "text-anchor": "middle", fill: "var(--faint)" }, flows.length ? "" : "the rings of the bus");
    return shape("g", { transform: `translate(0 ${chip * CHIP_HEIGHT})` }, shape("rect", ring), name, ...others, ...cores);
  });
  const viewBox = `0 0 ${floor.columns * COLUMN} ${floor.chips * CHIP_HEIGHT - 8}`;
  const heads = ["get", "put", "mail"].map(head);
  return shape("svg", { viewBox, role: "img", "aria-label": "The chip and its rings" }, ...heads, ...chips, ...arrows(floor, flows));
}
