// What the viewer says in words: the key, the traffic, a measured stretch, and the waits by phase.
import { element } from "./dom.js";
import { unitName } from "./scene.js";
import { DOINGS, colourName, coreName, counted, cyclesAndTime, duration, percent, rounded } from "./words.js";

/** @typedef {import("./scene.js").Scene} Scene */

const MOST_LISTED = 24;

/** Those of `DOINGS` that occur. @param {Scene} scene */
const doingsOf = (scene) => DOINGS.map((_, doing) => doing).filter((doing) => scene.doings.some((own) => own[doing]?.row.length));

/** @param {string} name */
const swatch = (name) => element("span", { class: "swatch", style: `background: var(${colourName(name)})` });

/** @param {Scene} scene */
export function key(scene) {
  const names = [...doingsOf(scene).map((doing) => DOINGS[doing]), "get", "put", "mail"];
  return names.map((name) => element("li", {}, swatch(name), name));
}

/** @param {import("./scene.js").Flow[]} flows */
export function trafficList(flows) {
  const items = flows.slice(0, MOST_LISTED).map(({ from, to, kind, count, bytes }) => {
    const what = kind === "mail" ? counted(count, "word") : `${counted(count, kind)}, ${counted(bytes, "byte")}`;
    return element("li", {}, swatch(kind), `${unitName(from)} → ${unitName(to)}: ${what}`);
  });
  const more = flows.length > MOST_LISTED ? `and ${flows.length - MOST_LISTED} more` : flows.length ? "" : "Nothing is under way.";
  return more ? [...items, element("li", {}, more)] : items;
}

/** @param {Scene} scene @param {number} from @param {number} to @param {?number} core */
export function measured(scene, from, to, core) {
  const length = Math.max(to - from, 1);
  const rate = `memory moves about ${rounded((scene.memoryBytes(from, to) * scene.about.ghz) / length)} GB/s`;
  const shares = (core === null ? [] : scene.doings[core]).flatMap((track, doing) => {
    const cycles = track.weightWithin(from, to);
    return cycles ? [`${percent(cycles / length)} ${DOINGS[doing]}`] : [];
  });
  const own = core !== null && shares.length ? `; ${coreName(core)}: ${shares.join(", ")}` : "";
  return `From the mark to the cursor: ${cyclesAndTime(to - from, scene.about.ghz)}; ${rate}${own}.`;
}

/** @param {Scene} scene */
export function waitsByPhase(scene) {
  const { waits, ghz } = scene.about;
  const doings = DOINGS.map((_, doing) => doing).filter((doing) => waits.some((phase) => phase.cores.some((own) => own[doing])));
  const rows = waits.flatMap(({ name, cycles, cores }) => {
    /** @type {[string, number[][]][]} */
    const groups = waits.length > 1 ? [["ppe", cores.slice(0, 1)], ["mean SPE", cores.slice(1)]] : cores.map((own, core) => [coreName(core), [own]]);
    return groups.filter(([, members]) => members.length).map(([who, members], index) => {
      const share = (/** @type {number} */ doing) => members.reduce((sum, own) => sum + own[doing], 0) / (members.length * cycles || 1);
      const texts = [index ? "" : duration(cycles / ghz / 1e9), who, ...doings.map((doing) => percent(share(doing)))];
      return element("tr", {}, element("td", {}, index ? "" : name), ...texts.map((text) => element("td", {}, text)));
    });
  });
  const headings = ["Phase", "time", "core", ...doings.map((doing) => DOINGS[doing])].map((text) => element("th", {}, text));
  return element("table", {}, element("caption", {}, "Waits by phase"), element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
}
