//! The stored form of a trace. `docs/traces.md` describes it.
//!
//! Records are encoded by position, so a type that is stored here may only gain variants at its end.

use cellsim_core::dma::Command;
use cellsim_core::event::{Action, Answer, Issued};
use cellsim_core::{Activity, Cycles, Fault, Work};
use serde::{Deserialize, Serialize};

pub(crate) const MAGIC: &[u8; 8] = b"CELLTRC\n";
pub(crate) const VERSION: u32 = 1;
/// A block is written once it holds this much, before packing.
pub(crate) const BLOCK_BYTES: usize = 1 << 16;
pub(crate) const MAX_BLOCK_BYTES: u64 = 1 << 24;

/// What was run. It is stored as JSON, so that it can gain fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Header {
    /// The release that recorded it.
    pub version: String,
    /// The workload, `exec` or `text`.
    pub workload: String,
    /// The input, in a few words.
    pub input: String,
    /// The arguments of the command that made it.
    pub command: Vec<String>,
    /// The whole machine.
    pub machine: cellsim_core::Machine,
    /// The SPEs in use.
    pub spes: usize,
    /// The window of cycles in which every instruction was recorded.
    pub detail: Option<(u64, u64)>,
}

/// How a run ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Ending {
    /// Its length or, if the recording was cut off, as much as there is.
    pub cycles: Cycles,
    /// See [`Stats::memory_busy`](cellsim_core::Stats::memory_busy).
    pub memory_busy: Cycles,
    /// See [`Stats::ring_busy`](cellsim_core::Stats::ring_busy).
    pub ring_busy: Cycles,
    /// What stopped it early.
    pub fault: Option<Fault>,
    /// Whether the file stops before the run did.
    #[serde(skip)]
    pub cut_off: bool,
}

impl Ending {
    /// Why the trace is partial, if it is.
    pub fn partial(&self) -> Option<String> {
        let why = match &self.fault {
            _ if self.cut_off => "the recording was cut off",
            Some(fault) => fault.message.lines().next().unwrap_or_default(),
            None => return None,
        };
        Some(format!("the trace is partial, up to cycle {}: {why}", self.cycles))
    }
}

/// Instructions, and the activities that took any cycles, by their place in `Activity::ALL`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StoredWork(u64, Vec<(u8, u64)>);

impl From<&Work> for StoredWork {
    fn from(work: &Work) -> StoredWork {
        StoredWork(
            work.instructions,
            (0..)
                .zip(work.activities())
                .map(|(index, (_, cycles))| (index, cycles))
                .filter(|(_, cycles)| *cycles > 0)
                .collect(),
        )
    }
}

impl StoredWork {
    pub fn unpack(&self) -> Option<Work> {
        let mut work = Work::default();
        work.instructions = Some(self.0).filter(|count| *count < 1 << 44)?;
        for (index, cycles) in &self.1 {
            work[*Activity::ALL.get(usize::from(*index))?] =
                Some(*cycles).filter(|cycles| *cycles < 1 << 44)?;
        }
        Some(work)
    }
}

/// An event. Each is stored after the cycles since the one before it. Cores are stored by index.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Record {
    Header(String),
    Acted(u8, StoredWork, Action),
    Resumed(u8, Answer),
    Interrupted(u8, StoredWork),
    /// The command is that of the SPE's last action. The id counts back from the greatest so far, plus 1.
    DmaQueued(u8, u64),
    DmaDone(u8, u64),
    Issued(u8, Issued),
    End(String),
    /// The next `DmaQueued` is of this command.
    Proxied(u8, Command),
    /// The line and the function of the next `Acted`.
    Located(u8, String),
}
