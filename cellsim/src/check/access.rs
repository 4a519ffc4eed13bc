//! One read or write of memory that several cores can reach.

use super::knowledge::{Knowledge, Moment};
use crate::dma::Kind;
use crate::{CoreId, Cycle, LINE_BYTES, Site, SpeId, Tag};
use std::ops::Range;
use std::sync::Arc;

/// Main memory and the local stores, in one range of numbers. Main memory comes first.
pub(crate) fn in_store(spe: SpeId, bytes: Range<u64>) -> Range<u64> {
    let base = (spe.index() as u64 + 1) << 32;
    base + bytes.start..base + bytes.end
}

/// The inverse of [`in_store`], for one byte.
pub(super) fn store_of(byte: u64) -> Option<(SpeId, u32)> {
    Some((SpeId((byte >> 32).checked_sub(1)? as u8), byte as u32))
}

/// What a fence or a barrier does for a command.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fence {
    None,
    /// It has one, but the commands before it are known to have ended.
    Idle,
    Needed,
}

/// How an access was made.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Means {
    /// Loads or stores, of which only some bytes may be known.
    Instruction,
    /// `lwarx`, `stwcx.` and their kin.
    Reservation,
    /// A PPE program's uncharged input and output.
    Host,
    /// What stands for a command in a worker on the PPE. It ends at once.
    Copy(Kind),
    Command {
        kind: Kind,
        tag: Tag,
        fence: Fence,
        is_proxy: bool,
    },
}

impl Means {
    pub(super) fn is_atomic(self) -> bool {
        self == Means::Reservation
            || matches!(self, Means::Copy(kind) | Means::Command { kind, .. } if kind.is_atomic())
    }

    pub(super) fn is_proxy(self) -> bool {
        matches!(self, Means::Command { is_proxy: true, .. })
    }

    /// The tag that must be waited for.
    pub(super) fn tag(self) -> Option<Tag> {
        match self {
            Means::Command { kind, tag, .. } if !kind.is_atomic() => Some(tag),
            _ => None,
        }
    }
}

/// Who made an access, and how. The pieces of a command share one.
pub(super) struct Origin {
    pub core: CoreId,
    pub means: Means,
    pub site: Site,
    pub at: Option<Cycle>,
    /// The core's count when it made the access, or gave the command.
    pub begun: u64,
    /// Whoever knows of this knows that the access is over.
    pub ended: Moment,
}

impl Origin {
    pub fn of_core(core: CoreId, means: Means, site: Site, count: u64) -> Origin {
        let ended = Moment { lane: core.index(), count };
        Origin { core, means, site, at: None, begun: count, ended }
    }

    pub fn start(&self) -> Moment {
        Moment { lane: self.core.index(), count: self.begun }
    }
}

/// What a write that may be a flag tells those who read it.
#[derive(Clone)]
pub(super) struct Publication {
    pub knowledge: Arc<Knowledge>,
    /// Reads that saw the write, and so came after it.
    pub readers: Vec<Moment>,
}

#[derive(Clone)]
pub(super) struct Access {
    pub bytes: Range<u64>,
    pub writes: bool,
    /// The same line of the program has read these bytes before, and they had not changed.
    pub is_repeat: bool,
    pub origin: Arc<Origin>,
    pub publication: Option<Box<Publication>>,
}

impl Access {
    pub fn new(bytes: Range<u64>, writes: bool, origin: Arc<Origin>) -> Access {
        Access { bytes, writes, is_repeat: false, origin, publication: None }
    }

    /// Whether the hardware moves all of it at once.
    pub fn is_one_line(&self) -> bool {
        self.bytes.start / u64::from(LINE_BYTES) == (self.bytes.end - 1) / u64::from(LINE_BYTES)
    }

    pub fn is_over_for(&self, knowledge: &Knowledge) -> bool {
        let mut readers = self.publication.iter().flat_map(|publication| &publication.readers);
        knowledge.covers(self.origin.ended) || readers.any(|read| knowledge.covers(*read))
    }

    pub fn name(&self) -> &'static str {
        match self.origin.means {
            Means::Instruction | Means::Reservation => ["load", "store"][usize::from(self.writes)],
            Means::Host => ["read", "write"][usize::from(self.writes)],
            Means::Copy(kind) | Means::Command { kind, .. } => kind.name(),
        }
    }
}

/// What a core reports of its own accesses, with its next request.
#[derive(Clone)]
pub(crate) struct Touch {
    pub bytes: Range<u64>,
    pub writes: bool,
    pub means: Means,
    pub site: Site,
}
