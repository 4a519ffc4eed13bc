//! Where a core's cycles went.

use crate::Cycles;
use serde::{Serialize, Serializer};

macro_rules! activities {
    ($(#[doc = $doc:literal] $variant:ident $name:literal,)*) => {
        /// What a core did in one cycle: IBM's classes, with channel stalls split by cause.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Activity { $(#[doc = $doc] $variant,)* }

        impl Activity {
            /// Every activity, in the order of reports.
            pub const ALL: &[Activity] = &[$(Activity::$variant,)*];

            /// The name in JSON and CSV.
            pub const fn name(self) -> &'static str {
                match self { $(Activity::$variant => $name,)* }
            }
        }
    };
}

activities! {
    /// One instruction issued.
    SingleIssue "single_issue",
    /// Two instructions issued.
    DualIssue "dual_issue",
    /// Only `nop` or `lnop` issued.
    Nop "nop",
    /// Refetching after a branch.
    BranchMiss "branch_miss",
    /// Refetching because loads and stores starved the prefetch.
    PrefetchMiss "prefetch_miss",
    /// Waiting for an operand.
    Dependency "dependency",
    /// A float instruction waiting behind a multiply.
    FpConflict "fp_conflict",
    /// A branch waiting for its hint.
    HintWait "hint_wait",
    /// Both pipes blocked by double precision.
    DoublePrecision "double_precision",
    /// A load or store waiting for DMA to leave the local store.
    LocalStoreConflict "local_store_conflict",
    /// The PPE waiting for the L2 or for memory.
    CacheMiss "cache_miss",
    /// Waiting for DMA, or for room in its queue.
    ChannelDma "channel_dma",
    /// Waiting for a mailbox or a signal.
    ChannelMailbox "channel_mailbox",
    /// Waiting for an event, polling, or retrying a busy channel.
    ChannelOther "channel_other",
    /// Fetching the first instructions.
    Initialisation "initialisation",
    /// Not started, or finished.
    Idle "idle",
    /// The PPE inside the operating system.
    System "system",
}

pub(crate) const ACTIVITIES: usize = Activity::ALL.len();

/// Instructions issued, and cycles by [`Activity`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Instructions issued.
    pub instructions: u64,
    cycles: [u64; ACTIVITIES],
}

impl Work {
    /// `length` spent on one activity.
    pub fn of(activity: Activity, length: Cycles) -> Work {
        let mut work = Work::default();
        work[activity] = length.0;
        work
    }

    /// The sum over all activities.
    pub fn cycles(&self) -> Cycles {
        Cycles(self.cycles.iter().sum())
    }

    /// The cycles in which the core was not idle or waiting for the rest of the machine.
    pub fn computing(&self) -> Cycles {
        let waits = [
            Activity::ChannelDma,
            Activity::ChannelMailbox,
            Activity::ChannelOther,
            Activity::Idle,
        ];
        Cycles(self.cycles().0 - waits.map(|activity| self[activity]).iter().sum::<u64>())
    }

    /// Each activity with its cycles.
    pub fn activities(&self) -> impl Iterator<Item = (Activity, u64)> + use<> {
        Activity::ALL.iter().copied().zip(self.cycles)
    }

    /// Takes away `length` cycles, from each activity in proportion, and returns them.
    pub fn split_off(&mut self, length: Cycles) -> Work {
        let total = self.cycles().0;
        if length.0 >= total {
            return std::mem::take(self);
        }
        let share =
            |part: u64| (u128::from(part) * u128::from(length.0) / u128::from(total)) as u64;
        // Rounding running totals keeps the sum exact.
        let (mut seen, mut given) = (0, 0);
        let cycles = self.cycles.map(|cycles| {
            seen += cycles;
            let before = std::mem::replace(&mut given, share(seen));
            given - before
        });
        let taken = Work { instructions: share(self.instructions), cycles };
        *self = *self - taken;
        taken
    }
}

impl std::ops::Index<Activity> for Work {
    type Output = u64;
    fn index(&self, activity: Activity) -> &u64 {
        &self.cycles[activity as usize]
    }
}

impl std::ops::IndexMut<Activity> for Work {
    fn index_mut(&mut self, activity: Activity) -> &mut u64 {
        &mut self.cycles[activity as usize]
    }
}

impl std::ops::AddAssign for Work {
    fn add_assign(&mut self, other: Work) {
        self.instructions += other.instructions;
        self.cycles.iter_mut().zip(&other.cycles).for_each(|(sum, more)| *sum += more);
    }
}

impl std::ops::Sub for Work {
    type Output = Work;
    fn sub(mut self, earlier: Work) -> Work {
        self.instructions -= earlier.instructions;
        self.cycles.iter_mut().zip(&earlier.cycles).for_each(|(later, part)| *later -= part);
        self
    }
}

impl std::iter::Sum for Work {
    fn sum<I: Iterator<Item = Work>>(parts: I) -> Work {
        parts.fold(Work::default(), |mut sum, part| {
            sum += part;
            sum
        })
    }
}

/// Written as a map from each activity's name to its cycles.
impl Serialize for Work {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_map(self.activities().map(|(activity, cycles)| (activity.name(), cycles)))
    }
}
