// What the user has chosen to look at, and what the page has to tell.
import { signal } from "@preact/signals";
import { Cancelled } from "../engine/channel";
import type { Line } from "../engine/protocol";

export const LEFT_TABS = ["Task", "Code"] as const;
export const RIGHT_TABS = ["Timeline", "Pipeline", "Registers", "Memory", "Queues", "Cycles", "Setup", "Help"] as const;
export type Tab = (typeof LEFT_TABS)[number] | (typeof RIGHT_TABS)[number];

export const leftTab = signal<Tab>("Code");
export const rightTab = signal<Tab>("Timeline");
/** A narrow screen shows one side at a time: the one whose tab was chosen last. */
export const lastTab = signal<Tab>("Code");

export function showTab(tab: Tab): void {
  (LEFT_TABS.some((own) => own === tab) ? leftTab : rightTab).value = lastTab.value = tab;
}

/** Counted from the PPE. */
export const core = signal(1);
export const localAddress = signal(0);
export const mainAddress = signal(0x10000);
/** One of the project's other files, if the editor shows that in place of the program. */
export const shownFile = signal<string | null>(null);
/** A line that the editor is to go to. */
export const wantedLine = signal<Line | null>(null);

export function goToLine(line: Line): void {
  showTab("Code");
  wantedLine.value = [...line];
}

export const notice = signal<{ text: string; isError: boolean } | null>(null);

export function tell(text: string): void {
  notice.value = { text, isError: false };
}

export function complain(error: unknown): void {
  if (!(error instanceof Cancelled)) notice.value = { text: error instanceof Error ? error.message : String(error), isError: true };
}

/** For a handler: shows whatever goes wrong in it. */
export function attempt(work: () => unknown): void {
  Promise.resolve().then(work).catch(complain);
}
