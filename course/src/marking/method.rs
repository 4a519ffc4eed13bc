//! What a test may require of the way in which a program works.

use super::witness::Witness;
use cellsim_core::{Activity, Stats, Work};
use serde::{Deserialize, Serialize};

/// A figure of a run. `docs/assignments.md` defines each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Measure {
    Overlap,
    DualIssue,
    BranchMiss,
    Instructions,
    WorkingSpes,
    DmaCommands,
    DmaLists,
    AtomicCommands,
    MemoryBytes,
    BytesBetweenSpes,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Requirement {
    AtLeast(Measure, f64),
    AtMost(Measure, f64),
}

impl Measure {
    fn is_share(self) -> bool {
        matches!(self, Measure::Overlap | Measure::DualIssue | Measure::BranchMiss)
    }

    /// Its name in a sentence, and its value.
    fn of(self, stats: &Stats, seen: &Witness) -> (&'static str, f64) {
        let spes = || stats.cores.iter().skip(1);
        let all: Work = spes().copied().sum();
        let share = |activity| all[activity] as f64 / all.computing().0.max(1) as f64;
        let busiest = spes().map(|spe| spe.computing().0).max().unwrap_or(0);
        let working = spes().filter(|spe| 4 * spe.computing().0 > busiest).count();
        match self {
            Measure::Overlap => ("the overlap of transfers with computing", seen.overlap()),
            Measure::DualIssue => ("the share of dual issue", share(Activity::DualIssue)),
            Measure::BranchMiss => {
                ("the share of cycles lost to branches", share(Activity::BranchMiss))
            }
            Measure::Instructions => ("the number of SPU instructions", all.instructions as f64),
            Measure::WorkingSpes => ("the number of SPEs that share the work", working as f64),
            Measure::DmaCommands => ("the number of DMA commands", stats.dma_commands as f64),
            Measure::DmaLists => ("the number of DMA lists", seen.lists as f64),
            Measure::AtomicCommands => ("the number of atomic commands", seen.atomics as f64),
            Measure::MemoryBytes => {
                ("the number of bytes to and from main memory", seen.memory_bytes as f64)
            }
            Measure::BytesBetweenSpes => {
                ("the number of bytes from SPE to SPE", seen.bytes_between_spes as f64)
            }
        }
    }
}

impl Requirement {
    pub fn makes_sense(self) -> bool {
        let (Requirement::AtLeast(measure, bound) | Requirement::AtMost(measure, bound)) = self;
        (0.0..=if measure.is_share() { 1.0 } else { f64::MAX }).contains(&bound)
    }

    /// How a run falls short of it, if it does.
    pub fn unmet(self, stats: &Stats, seen: &Witness) -> Option<String> {
        let (Requirement::AtLeast(measure, bound) | Requirement::AtMost(measure, bound)) = self;
        let (name, value) = measure.of(stats, seen);
        let side = match self {
            Requirement::AtLeast(..) if value < bound => "least",
            Requirement::AtMost(..) if value > bound => "most",
            _ => return None,
        };
        let [value, bound] = [value, bound].map(|number| match measure.is_share() {
            true => format!("{:.1}%", 100.0 * number),
            false => number.to_string(),
        });
        Some(format!("{name} is {value}, and must be at {side} {bound}"))
    }
}
