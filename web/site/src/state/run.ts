// The run, and its one cursor in time.
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { Scene } from "../../../../traces/viewer/scene.js";
import { Cancelled, newSimulator } from "../engine/channel";
import type { Focus, Line, Look, Move, Summary } from "../engine/protocol";
import { type Job, build, equip, isCurrent, settingsOf } from "./building";
import { project, projectId } from "./project";
import { complain, core, localAddress, mainAddress, notice, rightTab } from "./view";

/** A pause takes effect within about this long. */
const SLICE_MS = 40;
const [REGISTER_BYTES, WINDOW_BYTES] = [128 * 16, 512];

/** The machine at the cursor. */
export interface Sight extends Look {
  focus: Focus;
  registers: Uint8Array;
  main: Uint8Array;
  local: Uint8Array;
}

export const simulator = newSimulator();
export const job = signal<Job | null>(null);
export const sight = signal<Sight | null>(null);
/** The sight before the last move, against which changes are marked. */
export const earlier = signal<Sight | null>(null);
export const cursor = signal(0);
export const scene = signal<Scene | null>(null);
/** It is there once the end of the run is known. */
export const summary = signal<Summary | null>(null);
export const activity = signal<"building" | "running" | null>(null);
export const reached = signal(0);
export const isStale = computed(() => job.value !== null && !isCurrent(job.value));

const focus = computed<Focus>(() => ({
  spe: Math.max(core.value - 1, 0),
  localAddress: localAddress.value,
  mainAddress: mainAddress.value,
  withPipeline: rightTab.value === "Pipeline",
}));

let turn: Promise<unknown> = Promise.resolve();
let era = 0;
let wantsPause = false;

/** Requests that belong together are not mixed with others. What is waiting when the run is given up is dropped. */
function inTurn(work: () => Promise<unknown>): Promise<unknown> {
  const own = era;
  const failed = (error: unknown) => {
    if (own !== era) return;
    reset();
    complain(error);
  };
  return (turn = turn.then(() => own === era && work()).catch(failed));
}

export function reset(): void {
  era++;
  turn = Promise.resolve();
  // A worker that is in the middle of something is replaced.
  if (activity.peek() === "running") simulator.stop();
  wantedCycle = null;
  batch(() => {
    job.value = sight.value = earlier.value = scene.value = summary.value = activity.value = null;
    cursor.value = 0;
  });
}

async function look(hasMoved: boolean): Promise<void> {
  const [own, before, chosen] = [era, sight.peek(), focus.peek()];
  const { value, bytes } = await simulator.exchange<Look>({ do: "look", focus: chosen });
  const { scouted, hasEnd, hit } = value.status;
  const isFurther = before?.status.scouted !== scouted || before.status.hasEnd !== hasEnd;
  const drawn = isFurther && !(before?.status.isCutOff && scene.peek()) ? new Scene((await simulator.exchange({ do: "scene" })).bytes) : scene.peek();
  const ending = isFurther ? await simulator.ask<Summary | null>({ do: "summary" }) : summary.peek();
  if (own !== era) throw new Cancelled();
  const [registers, main, local] = [[0, REGISTER_BYTES], [REGISTER_BYTES, REGISTER_BYTES + WINDOW_BYTES], [REGISTER_BYTES + WINDOW_BYTES]].map((range) => bytes.subarray(...range));
  batch(() => {
    if (hasMoved) earlier.value = before;
    [sight.value, scene.value, summary.value] = [{ ...value, focus: chosen, registers, main, local }, drawn, ending];
    if (hasMoved && hit !== null) core.value = hit;
  });
}

async function start(): Promise<void> {
  const own = era;
  [activity.value, notice.value] = ["building", null];
  const made = await build();
  if (own !== era) throw new Cancelled();
  if (!made.built.ok) throw new Error("The program has errors, which are listed below it.");
  await equip(simulator, made);
  await simulator.ask({ do: "start", settings: settingsOf(made) });
  batch(() => {
    job.value = made;
    sight.value = scene.value = summary.value = null;
    core.value = Math.min(Math.max(core.value, made.built.isWhole ? 0 : 1), made.settings.spes);
  });
  await look(false);
}

async function carryOut(move: Move): Promise<void> {
  await simulator.ask({ do: "begin", move });
  for (let cycles = 1 << 14; ; ) {
    const began = performance.now();
    const far = await simulator.ask<number | null>({ do: "advance", cycles });
    if (far === null) break;
    reached.value = far;
    if (wantsPause) return void (await simulator.ask({ do: "stop" }));
    // A program that has idled may suddenly have much to do, so the slices grow only so far.
    cycles = Math.round(Math.min(Math.max(cycles * Math.min(SLICE_MS / (performance.now() - began + 1), 2), 1 << 10), 1 << 24));
  }
}

function go(move: () => Move, startsAnew: () => boolean): void {
  // Steps may queue up, but not behind a run that has no end.
  if (activity.value === "building") return;
  inTurn(async () => {
    wantsPause = false;
    if (!job.value || isStale.value || startsAnew()) await start();
    [activity.value, reached.value] = ["running", cursor.value];
    await carryOut(move());
    await look(true);
    batch(() => ([cursor.value, activity.value] = [sight.value?.status.cycle ?? 0, null]));
  });
}

const isAtEnd = () => sight.value?.status.isAtEnd === true;
/** C is stepped by its lines, unless the pipeline is being watched. */
const byLine = () => project.value.language !== "assembly" && (rightTab.value !== "Pipeline" || core.value === 0);

export function runOrPause(): void {
  if (activity.value === "running") wantsPause = true;
  else go(() => ({ kind: "run", breakpoints: project.value.breakpoints }), isAtEnd);
}

export const step = (): void => go(() => ({ kind: "step", core: core.value, byLine: byLine() }), isAtEnd);
export const stepBack = (): void => go(() => ({ kind: "back", core: core.value, byLine: byLine() }), () => false);

export function restart(): void {
  reset();
  go(() => ({ kind: "seek", cycle: 0 }), () => true);
}

let wantedCycle: number | null = null;

/** Of many quick calls, as from a slider, the last is carried out. */
export function seek(cycle: number): void {
  if (!job.value) return;
  const isWaiting = wantedCycle !== null;
  wantedCycle = cursor.value = Math.min(cycle, sight.value?.status.scouted ?? 0);
  wantsPause = true;
  if (isWaiting) return;
  inTurn(async () => {
    const move: Move = { kind: "seek", cycle: (cursor.value = wantedCycle ?? 0) };
    wantedCycle = null;
    await carryOut(move);
    await look(true);
  });
}

/** Goes to just before the instruction at `line` that the chosen SPE issued in `cycle`. */
export function seekInstruction(cycle: number, [file, line]: Line): void {
  seek(cycle);
  inTurn(async () => {
    const lines = sight.value?.spes[core.value - 1]?.where?.lines;
    if (!lines || lines.some((own) => own[0] === file && own[1] === line)) return;
    await carryOut({ kind: "back", core: core.value, byLine: false });
    await look(true);
    cursor.value = sight.value?.status.cycle ?? 0;
  });
}

export function startWatching(): void {
  effect(() => {
    void projectId.value;
    untracked(reset);
  });
  effect(() => {
    void focus.value;
    if (sight.peek()) inTurn(async () => sight.value && sight.value.focus !== focus.value && look(false));
  });
}
