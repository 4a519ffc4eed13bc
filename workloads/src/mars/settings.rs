//! How the pipeline runs, whatever the job.

use cellsim_core::Machine;
use cellsim_core::dma::MAX_TRANSFER_BYTES;

/// How the map and reduce stages move data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Transfers {
    /// Large aligned blocks, double-buffered
    #[default]
    Coalesced,
    /// A transfer for each record, or for each 128 bytes of text
    PerRecord,
}

/// How the user's functions and the string library compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Kernel {
    /// Sixteen bytes or four floats at a time
    #[default]
    #[value(alias = "simd")]
    Vector,
    /// One at a time
    Scalar,
}

/// How a stage is divided. The paper's thread group is an SPE, and its thread is a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Division {
    /// The most workers to use.
    pub groups: usize,
    /// Tasks for each of them, from 1 to [`Division::MAX_TASKS`].
    pub tasks: usize,
}

impl Division {
    /// The most tasks in a group.
    pub const MAX_TASKS: usize = 1024;

    /// The groups that a run with `workers` has, and the tasks of all of them.
    pub(super) fn among(self, workers: usize) -> (usize, usize) {
        let groups = self.groups.clamp(1, workers);
        (groups, groups * self.tasks.clamp(1, Self::MAX_TASKS))
    }
}

impl Default for Division {
    fn default() -> Division {
        Division { groups: usize::MAX, tasks: 4 }
    }
}

/// The options of a run. Only `no_sort` and `no_reduce` change the result of a job that keeps to the
/// rules of [`MapReduce`](super::MapReduce) and does not care where its input is cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The map stage, and the sorting of its output in local stores.
    pub map: Division,
    /// The merging of sorted runs, and the reduce stage.
    pub reduce: Division,
    /// Stops after the first map stage.
    pub no_sort: bool,
    /// Stops after the first sort.
    pub no_reduce: bool,
    /// See [`Transfers`].
    pub transfers: Transfers,
    /// See [`Kernel`].
    pub kernel: Kernel,
    /// Folds values in the local store before they are merged, if the job allows it.
    pub combiner: bool,
    /// Gives the PPE a share of the first map stage, in proportion to its measured speed.
    pub coprocess: bool,
    /// Leaves out the PPE's copying of the input from the file cache, and of the result to it.
    pub no_io: bool,
    /// For a native run: the same job in a framework that is made for the host, and is no Cell program.
    /// It calls no count function, combines whenever the job allows, and lets the job only get data.
    pub tuned: bool,
}

/// Bytes on either side of a DMA buffer, which quadword loops may run into.
pub(super) const SLACK: u32 = 128;

/// What is fixed when a worker is compiled: the settings, and the layout of its local store.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub coalesced: bool,
    pub simd: bool,
    pub combiner: bool,
    /// The local store has room for three areas. Each can hold the longest record.
    pub area: u32,
    pub write_block: u32,
}

impl Plan {
    pub fn new(settings: &Settings, machine: &Machine, code_bytes: u32) -> Plan {
        let free = crate::offload::free_bytes(machine, code_bytes);
        let write_block = (free / 24).clamp(512, 8192) & !127;
        let area = free.saturating_sub(2 * write_block + 4096) / 3;
        Plan {
            coalesced: settings.transfers == Transfers::Coalesced,
            simd: settings.kernel == Kernel::Vector,
            combiner: settings.combiner,
            // Lengths and places within a sorted run have 16 bits.
            area: area.clamp(4096, 1 << 16) & !127,
            write_block,
        }
    }

    /// An area holds two of these.
    pub fn read_block(&self) -> u32 {
        ((self.area - SLACK) / 2).min(MAX_TRANSFER_BYTES) & !127
    }

    /// The most bytes of a key and its value together.
    pub fn longest_pair(&self) -> u32 {
        (self.area - 512).min(65_000)
    }

    /// The most bytes that can be taken from a chunk at once; less than a pair, to leave room for a value.
    pub fn longest_token(&self) -> u32 {
        self.longest_pair() - 1000
    }
}
