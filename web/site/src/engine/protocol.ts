// What the modules answer. `web/engine/src` makes these.

/** A file's last name, and a line of it from 1. */
export type Line = [string, number];
/** Cycles by class, such as `dual_issue`. */
export type Breakdown = Record<string, number>;

export interface Message<T = unknown> {
  value: T;
  bytes: Uint8Array<ArrayBuffer>;
}

export interface Settings {
  machine: string;
  overrides: Record<string, string>;
  spes: number;
  mailbox: string;
  argp: string;
  envp: string;
  arguments: string;
  stdin: string;
  loads: Record<string, string>;
  test: number | null;
}

export interface Catalogue {
  version: string;
  presets: { name: string; about: string; fields: Record<string, number> }[];
  meanings: Record<string, string>;
}

export interface Entry {
  name: string;
  kind: "instruction" | "intrinsic" | "channel";
  usage: string;
  meaning: string;
  timing: string[];
}

export interface Machine {
  spes: number;
  fields: Record<string, number>;
  reference: Entry[];
}

export interface Problem {
  isError: boolean;
  /** 0 if it is not in the program's own file. */
  line: number;
  column?: number;
  message: string;
  text: string;
}

export interface Timing {
  even: number;
  odd: number;
  paired: number;
  stall: number;
  cause: string | null;
}

export interface Built {
  ok: boolean;
  isWhole: boolean;
  problems: Problem[];
  timings: [Line, Timing][];
}

export interface Status {
  cycle: number;
  scouted: number;
  isAtEnd: boolean;
  hasEnd: boolean;
  isCutOff: boolean;
  /** The core that has come to a breakpoint, counted from the PPE. */
  hit: number | null;
}

export interface Fault {
  kind: string;
  message: string;
}

export interface Whereabouts {
  pc: number;
  lines: Line[];
  symbol: string | null;
}

export interface Command {
  id: number;
  name: string;
  order: string;
  tag: number;
  bytes: number;
  local: number | null;
  remote: number | null;
  queued: number;
  isStalled: boolean;
}

export interface Spe {
  where: Whereabouts | null;
  instructions: number;
  isBetweenInstructions: boolean;
  stop: number | null;
  waitsFor: string | null;
  dma: Command[];
  inbound: number[];
  outbound: number[];
  interrupting: number[];
  signals: (number | null)[];
  reservation: number | null;
  sent: number[];
  sentCount: number;
  printed: string;
}

export interface Thread {
  name: string;
  doing: string;
  where: Whereabouts;
  registers: string[];
}

export interface Issue {
  count: number;
  pc: number;
  text: string;
  lines: Line[];
  isOdd: boolean;
  latency: number;
  issue: number;
  before: [string, number][];
  after: [string, number][];
}

export interface Focus {
  spe: number;
  localAddress: number;
  mainAddress: number;
  withPipeline: boolean;
}

export interface Look {
  status: Status;
  spes: Spe[];
  process: { threads: Thread[]; printed: string; exit: number | null } | null;
  pipeline: Issue[] | null;
  localSymbols: [string, number][];
  mainSymbols: [string, number][];
  warnings: Fault[];
  files: string[];
}

export interface Summary {
  machine: string;
  spes: number;
  cycles: number;
  seconds: number;
  instructions: number;
  cores: { name: string; instructions: number; breakdown: Breakdown }[];
  dma: { commands: number; bytes: number; memory_busy_cycles: number };
  warnings: Fault[];
  fault: Fault | null;
}

export interface Profile {
  cycles: number;
  total: number;
  lines: [Line, Breakdown][];
  dearest: { place: string; instructions: number; breakdown: Breakdown }[];
  advice: { cycles_at_stake: number; message: string }[];
}

export type Language = "assembly" | "c" | "executable";

export interface Course {
  title: string;
  forms: { language: Language; handout: string; starter: string; budget: number | null }[];
  tests: { name: string; machine: string; spes: number }[];
}

export interface Verdict {
  test: string;
  outcome: string;
  cycles: number;
  feedback: string;
  lanes?: { place: string; expected: string[]; actual: string[]; wrong: boolean[] }[];
}

export interface Mark {
  points: number;
  possible: number;
  tests: Verdict[];
}

export type Move =
  | { kind: "run"; breakpoints: Line[] }
  | { kind: "step" | "back"; core: number; byLine: boolean }
  | { kind: "seek"; cycle: number };
