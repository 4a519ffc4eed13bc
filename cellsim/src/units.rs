//! Time, addresses and ids, each with its own type.

use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! unit {
    ($(#[$doc:meta])* $name:ident($inner:ty), $format:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, $format, self.0)
            }
        }
    };
}

unit!(
    /// An instant, in core cycles since the run began.
    Cycle(u64), "{}"
);
unit!(
    /// A duration in core cycles.
    Cycles(u64), "{}"
);
unit!(
    /// An address in an SPE's local store.
    LsAddr(u32), "{:#x}"
);
unit!(
    /// An effective address: main memory, or a window onto an SPE.
    EffAddr(u64), "{:#x}"
);
unit!(
    /// A DMA tag group. The hardware has tags 0 to 31.
    Tag(u8), "{}"
);
unit!(
    /// An SPE, counted from 0.
    SpeId(u8), "spe{}"
);
unit!(
    /// A thread of a PowerPC program. The first is 0, and a number is used again when its thread has ended.
    ThreadId(u16), "thread {}"
);
unit!(
    /// One DMA command, unique within a run.
    DmaId(u64), "{}"
);

impl std::ops::Add<Cycles> for Cycle {
    type Output = Cycle;
    fn add(self, length: Cycles) -> Cycle {
        Cycle(self.0 + length.0)
    }
}

impl std::ops::Sub for Cycle {
    type Output = Cycles;
    fn sub(self, earlier: Cycle) -> Cycles {
        Cycles(self.0 - earlier.0)
    }
}

impl From<u32> for Cycles {
    fn from(count: u32) -> Self {
        Cycles(count.into())
    }
}

impl Tag {
    /// The tag's bit in a tag mask; no bit for a tag that does not exist.
    pub const fn mask(self) -> u32 {
        if self.0 < 32 { 1 << self.0 } else { 0 }
    }
}

impl SpeId {
    /// The most SPEs that a machine may have.
    pub const MAX_COUNT: usize = 64;

    /// SPEs 0 to `count - 1`.
    pub(crate) fn first(count: usize) -> impl Iterator<Item = SpeId> + Clone {
        (0..count as u8).map(SpeId)
    }

    /// The id as an index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A processor of the machine. The PPE sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum CoreId {
    /// The PowerPC core.
    Ppe,
    /// One of the SPEs.
    Spe(SpeId),
}

impl CoreId {
    /// 0 for the PPE, then 1 and up for the SPEs.
    pub const fn index(self) -> usize {
        match self {
            CoreId::Ppe => 0,
            CoreId::Spe(spe) => spe.index() + 1,
        }
    }

    /// The inverse of [`CoreId::index`].
    pub const fn from_index(index: usize) -> CoreId {
        match index {
            0 => CoreId::Ppe,
            _ => CoreId::Spe(SpeId(index as u8 - 1)),
        }
    }
}

impl fmt::Display for CoreId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CoreId::Ppe => f.write_str("ppe"),
            CoreId::Spe(spe) => spe.fmt(f),
        }
    }
}
