//! What the kernel has to do at some later time.

use super::route::{Line, Port};
use crate::event::Answer;
use crate::{CoreId, DmaId, SpeId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Job {
    /// A core's oldest request.
    Act(CoreId),
    Resume(CoreId, Answer),
    /// An MFC may send more requests.
    Pump(SpeId),
    AtomicLookup(SpeId),
    Traffic(Traffic),
    /// The last line of a command has arrived.
    Landed {
        spe: SpeId,
        id: DmaId,
    },
    AtomicDone(SpeId),
    TagStatus(SpeId, u32),
    WriteRegister(SpeId, u32, u32),
    Decrementer(SpeId),
    /// One of the PPE's misses has ended, and another may leave.
    MissEnded,
    /// The PPE's wait may have lasted as long as it wanted.
    Alarm,
    /// The PPE's access reaches a local store.
    Access,
}

/// The three steps of a line, which are nearly all jobs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Traffic {
    /// A memory controller has room for a request that it refused.
    Admit(Port),
    /// A line may set off.
    Move(Line),
    /// An MFC may use that line's place for another request.
    FreeSlot(SpeId),
}
