// What the site offers, and the machine as the settings make it.
import { computed, effect, signal } from "@preact/signals";
import { type Channel, fetched, loadSimulator, newSimulator } from "../engine/channel";
import type { Catalogue, Machine } from "../engine/protocol";
import { settings } from "./project";

export interface Site {
  examples: { name: string; title: string; spes: number; text: string }[];
  labs: { title: string; path: string }[];
  assignments: { title: string; path: string }[];
}

/** Answers quick questions, whatever the run is doing. */
export const clerk: Channel = newSimulator();
export let site: Site;
export let catalogue: Catalogue;

/** The last machine that the settings have made, and why the present ones make none. */
export const machine = signal<Machine>({ spes: 8, fields: {}, reference: [] });
export const machineError = signal<string | null>(null);
export const reference = computed(() => new Map(machine.value.reference.map((entry) => [entry.name.toLowerCase(), entry])));

export async function loadSite(): Promise<void> {
  [site] = await Promise.all([fetched("site.json").then((own) => own.json()), loadSimulator()]);
  catalogue = await clerk.ask({ do: "catalogue" });
  const choice = computed(() => JSON.stringify([settings.value.machine, settings.value.overrides]));
  effect(() => {
    void choice.value;
    clerk.ask<Machine>({ do: "machine", settings: settings.peek() }).then(
      (own) => ([machine.value, machineError.value] = [own, null]),
      (error) => (machineError.value = error.message),
    );
  });
}
