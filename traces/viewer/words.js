// Numbers and things of a trace, as people read them.

/** What a core may be doing, in the order of `Doing` in scene.rs. Each has a colour of its name in viewer.css. */
export const DOINGS = ["compute", "in Linux", "DMA wait", "mailbox wait", "other wait", "memory wait", "idle"];
export const IDLE = DOINGS.length - 1;

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const ROUNDED = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} value */
export const spell = (value) => WHOLE.format(value);
/** @param {number} value */
export const rounded = (value) => ROUNDED.format(value);
/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
/** @param {number} count @param {string} thing */
export const counted = (count, thing) => `${spell(count)} ${thing}${count === 1 ? "" : "s"}`;
/** Cores are counted from the PPE. @param {number} core */
export const coreName = (core) => (core ? `spe${core - 1}` : "ppe");
/** @param {string} doing */
export const colourName = (doing) => `--${doing.toLowerCase().replace(" ", "-")}`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds >= 1) return `${rounded(seconds)} s`;
  return seconds >= 1e-3 ? `${rounded(seconds * 1e3)} ms` : `${rounded(seconds * 1e6)} µs`;
}

/** @param {number} cycles @param {number} ghz */
export const cyclesAndTime = (cycles, ghz) => `${counted(cycles, "cycle")} (${duration(cycles / ghz / 1e9)})`;
