// Whole runs beside the one that is watched: the profile, the speed-up curve and an assignment's check.
// Each has a worker of its own, which is simply ended when its result is no longer wanted.
import { effect, signal } from "@preact/signals";
import type { Scene } from "../../../../traces/viewer/scene.js";
import { type Channel, newSimulator } from "../engine/channel";
import type { Mark, Profile, Summary } from "../engine/protocol";
import { type Job, build, equip, settingsOf } from "./building";
import { MOST_SPES, change, project, projectId } from "./project";
import { job, scene, summary } from "./run";
import { machine } from "./site";
import { complain, notice } from "./view";

/** A profile is slow, so a longer run has only its beginning profiled. */
const MOST_PROFILED_INSTRUCTIONS = 30e6;
const MARKED_LEVEL = "2";

export interface Curve {
  job: Job;
  /** For 1 SPE, 2, and so on. */
  runs: Summary[];
}

export interface Pin {
  job: Job;
  summary: Summary;
  scene: Scene;
  curve: Curve | null;
}

class Errand {
  private readonly channel: Channel = newSimulator();
  private rounds = 0;
  readonly isBusy = signal(false);

  cancel(): void {
    this.rounds++;
    this.channel.stop();
    this.isBusy.value = false;
  }

  start(made: () => Job | Promise<Job>, work: (simulator: Channel, job: Job) => Promise<unknown>): void {
    this.cancel();
    const own = this.rounds;
    this.isBusy.value = true;
    const all = async () => {
      const ready = await made();
      if (own !== this.rounds) return;
      if (!ready.built.ok) throw new Error("The program has errors, which are listed below it.");
      await equip(this.channel, ready);
      await work(this.channel, ready);
    };
    all().catch(complain).finally(() => own === this.rounds && this.cancel());
  }
}

export const [profiling, sweeping, checking] = [new Errand(), new Errand(), new Errand()];
export const profile = signal<Profile | null>(null);
export const curve = signal<Curve | null>(null);
export const mark = signal<(Mark & { job: Job }) | null>(null);
export const pinned = signal<Pin | null>(null);

export function pin(): void {
  if (job.value && summary.value && scene.value) pinned.value = { job: job.value, summary: summary.value, scene: scene.value, curve: curve.value };
}

export function drawCurve(): void {
  [curve.value, notice.value] = [null, null];
  sweeping.start(build, async (simulator, own) => {
    const runs: Summary[] = [];
    const measure = async (spes: number): Promise<void> => {
      runs.push(await simulator.ask({ do: "measure", settings: { ...settingsOf(own), spes }, withProfile: false }));
      curve.value = { job: own, runs: [...runs] };
      if (spes < Math.min(machine.value.spes, MOST_SPES)) await measure(spes + 1);
    };
    await measure(1);
  });
}

export function check(): void {
  [mark.value, notice.value] = [null, null];
  if (project.value.language === "c" && project.value.level !== MARKED_LEVEL) {
    change({ level: MARKED_LEVEL });
    notice.value = { text: `The optimisation is now -O${MARKED_LEVEL}, at which C is marked.`, isError: false };
  }
  checking.start(build, async (simulator, own) => (mark.value = { ...(await simulator.ask<Mark>({ do: "check" })), job: own }));
}

export function startAnalysing(): void {
  effect(() => {
    const [own, ending] = [job.value, summary.value];
    profile.value = null;
    profiling.cancel();
    if (!own || !ending) return;
    const share = MOST_PROFILED_INSTRUCTIONS / ending.instructions;
    const settings = { ...settingsOf(own), maxCycles: share < 1 ? Math.ceil(share * ending.cycles) : null };
    profiling.start(() => own, async (simulator) => (profile.value = await simulator.ask({ do: "measure", settings, withProfile: true })));
  });
  effect(() => {
    void projectId.value;
    mark.value = curve.value = null;
    for (const errand of [sweeping, checking]) errand.cancel();
  });
}
