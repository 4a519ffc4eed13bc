//! The experiments that have a measuring program.

use crate::bench::Bench;
use crate::dma::{self, Atomic, Transfer};
use crate::ppe::{Figure, Kernel};
use crate::streams::{self, BusyLoop, Direction, Readers};
use crate::{Modelled, loops};

#[derive(Debug, PartialEq)]
pub(crate) enum Experiment {
    /// A tag wait with nothing queued.
    EmptyWait,
    Transfer(Transfer),
    /// Atomic commands in a row, on a line that no other SPE wants.
    Atomics(Vec<Atomic>),
    /// SPEs add to one counter, in turn or as they come.
    Increments {
        spes: u32,
        in_turn: bool,
    },
    /// Each SPE keeps `depth` commands of `bytes` going.
    MemoryBandwidth {
        spes: u32,
        direction: Direction,
        bytes: u32,
        depth: u32,
    },
    LocalStoreBandwidth(Readers),
    LocalStorePort(BusyLoop),
    /// A loop whose place in its line is not recorded.
    SpuLoop {
        assembly: String,
    },
    StraightLine {
        assembly: String,
    },
    PpeLoop(Kernel, Figure),
}

impl Experiment {
    pub fn measure(&self, bench: &Bench) -> Modelled {
        match *self {
            Self::EmptyWait => dma::empty_wait(bench),
            Self::Transfer(transfer) => transfer.time(bench),
            Self::Atomics(ref commands) => dma::atomics(bench, commands),
            Self::Increments { spes, in_turn } => dma::increments(bench, spes, in_turn),
            Self::MemoryBandwidth { spes, direction, bytes, depth } => {
                streams::Streams::to_memory(spes, direction, bytes, depth).rate(bench)
            }
            Self::LocalStoreBandwidth(readers) => readers.rate(bench),
            Self::LocalStorePort(ref busy) => busy.time(bench),
            Self::SpuLoop { ref assembly } => loops::anywhere_in_line(bench, assembly),
            Self::StraightLine { ref assembly } => loops::straight(bench, assembly),
            Self::PpeLoop(ref kernel, figure) => kernel.measure(bench, figure),
        }
    }
}
