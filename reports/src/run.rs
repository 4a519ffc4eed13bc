//! A run's figures, read back from its JSON.

use cellsim_core::{Activity, Cycles, Phase, Stats, Work};
use serde_json::Value;

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn cores(list: &Value) -> Vec<Work> {
    let work = |core: &Value| {
        let part = |activity: &Activity| {
            Work::of(*activity, Cycles(number(&core["breakdown"][activity.name()])))
        };
        let mut work: Work = Activity::ALL.iter().map(part).sum();
        work.instructions = number(&core["instructions"]);
        work
    };
    items(list).map(work).collect()
}

pub(crate) fn stats(run: &Value) -> Stats {
    let (mut stats, dma) = (Stats::default(), &run["dma"]);
    let cycles = |value: &Value| Cycles(number(value));
    let phase = |own: &Value| {
        let mut phase = Phase::default();
        phase.name = own["name"].as_str().unwrap_or_default().into();
        (phase.cycles, phase.cores) = (cycles(&own["cycles"]), cores(&own["cores"]));
        phase
    };
    (stats.cycles, stats.cores) = (cycles(&run["cycles"]), cores(&run["cores"]));
    stats.phases = items(&run["phases"]).map(phase).collect();
    (stats.dma_commands, stats.dma_bytes) = (number(&dma["commands"]), number(&dma["bytes"]));
    (stats.memory_busy, stats.ring_busy) =
        (cycles(&dma["memory_busy_cycles"]), cycles(&dma["ring_busy_cycles"]));
    stats.controllers_busy = items(&dma["controllers_busy_cycles"]).map(cycles).collect();
    stats
}

/// The cycles of each class on the PPE, then on the mean SPE, under names such as `spe.idle`.
/// The mean lets runs on different numbers of SPEs compare.
pub(crate) fn classes(cores: &[Work]) -> impl Iterator<Item = (String, f64)> + use<> {
    let spes = cores.len().saturating_sub(1).max(1) as f64;
    let (ppe, all) =
        (cores.first().copied().unwrap_or_default(), cores.iter().skip(1).copied().sum());
    let side = |(side, work, count): (&'static str, Work, f64)| {
        Activity::ALL
            .iter()
            .map(move |own| (format!("{side}.{}", own.name()), work[*own] as f64 / count))
    };
    [("ppe", ppe, 1.0), ("spe", all, spes)].into_iter().flat_map(side)
}
