// Numbers and classes of cycles, as the panels write them.
import type { Breakdown } from "../engine/protocol";

export const hex = (value: number, digits = 1): string => `0x${value.toString(16).padStart(digits, "0")}`;
export const total = (breakdown: Breakdown): number => Object.values(breakdown).reduce((sum, own) => sum + own, 0);

/** Each class of cycles in a student's words, and what it means. */
const CLASSES: Record<string, [string, string]> = {
  single_issue: ["single issue", "One instruction issued."],
  dual_issue: ["dual issue", "Two instructions issued together, one in each pipe."],
  nop: ["no-ops", "Only nop or lnop issued."],
  branch_miss: ["branch miss", "Fetching anew after a branch that no hint foresaw."],
  prefetch_miss: ["prefetch miss", "Fetching anew, because loads and stores kept the local store busy."],
  dependency: ["dependency", "Waiting for an earlier instruction's result."],
  fp_conflict: ["float conflict", "A float instruction waiting behind a multiply."],
  hint_wait: ["hint wait", "A branch waiting for a hint that came too late."],
  double_precision: ["double precision", "Both pipes blocked by double precision."],
  local_store_conflict: ["local store conflict", "A load or store waiting for DMA to leave the local store."],
  cache_miss: ["cache miss", "The PPE waiting for its cache or for memory."],
  channel_dma: ["DMA wait", "Waiting for a transfer, or for room in the queue."],
  channel_mailbox: ["mailbox wait", "Waiting for a mailbox or a signal."],
  channel_other: ["other wait", "Waiting for an event or a host call, polling, or retrying a busy channel."],
  initialisation: ["start-up", "Fetching the first instructions."],
  idle: ["idle", "Not started, or finished."],
  system: ["in Linux", "The PPE inside the operating system."],
};

export const className = (name: string): string => CLASSES[name]?.[0] ?? name;
export const classMeaning = (name: string): string => CLASSES[name]?.[1] ?? "";

export function largestClass(breakdown: Breakdown): string {
  const [name] = Object.entries(breakdown).reduce((most, own) => (own[1] > most[1] ? own : most), ["", -1]);
  return name === "single_issue" ? "issue" : className(name);
}
