//! What the operating system keeps of each thread and each SPE context.

use crate::engines::code::image::Image;
use crate::engines::code::tenancy::Stopped;
use crate::engines::ppe::code::Context;
use crate::event::{Action, Lull};
use crate::isa::ppc::Registers;
use crate::machine::request::{Parcel, SpeNews, Unread};
use crate::{Cycle, Site, SpeId, ThreadId};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// Counts the SPE contexts, from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ContextId(pub u32);

#[derive(Clone)]
pub(super) struct Thread {
    /// The processor has it while the thread runs the program's own instructions.
    pub context: Option<Context>,
    /// Linux's number for it, which is never used again.
    pub number: u32,
    /// The word that is cleared when it ends.
    pub cleared_at_end: u64,
    pub wait: Option<Wait>,
    pub deadline: Option<Cycle>,
    /// Puts the waiting threads in order.
    pub ticket: u64,
    /// It has spent the time that its system call takes before it has any effect.
    pub has_paid: bool,
    /// It only spun, and so never gave its hardware thread up to Linux.
    pub has_spun: bool,
}

#[derive(Clone)]
pub(super) enum Wait {
    Futex(u64),
    Sleep,
    /// For an SPU to stop. The address takes its next instruction.
    Stop(ContextId, u64),
    /// Its system call is made again once an SPE may be had.
    FreeSpe,
    /// For contexts to become ready, by the list at this address.
    Events(u64, Vec<(ContextId, u32)>),
    Spin(Arc<Spin>),
    Ended,
}

/// All that a loop looks at. It goes round for as long as none of that changes.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Spin {
    pub memory: Vec<(Range<u32>, Vec<u8>)>,
    pub spes: Vec<(SpeId, SpeNews)>,
    /// If it asks about contexts: how many changes they had had, and what it asks.
    pub contexts: Option<(u64, Lull)>,
}

/// A search for a loop that only waits.
#[derive(Clone, Default)]
pub(super) struct Lap {
    /// The registers to come back to.
    pub start: Option<Box<Registers>>,
    pub steps: u32,
    pub most_steps: u32,
    pub seen: Spin,
    /// Whether it has come back once, and `seen` has its values.
    pub is_second: bool,
}

/// A hardware thread.
#[derive(Clone, Default)]
pub(super) struct Seat {
    pub thread: Option<ThreadId>,
    pub since: Cycle,
    /// Until then it runs Linux's code.
    pub busy_until: Option<Cycle>,
    pub lap: Option<Lap>,
}

#[derive(Clone, Default)]
pub(super) struct SpeContext {
    pub spe: Option<SpeId>,
    pub signal_or_mask: u32,
    /// The program knows its addresses, so it must stay on its SPE.
    pub is_pinned: bool,
    /// It runs, or soon will again.
    pub is_busy: bool,
    pub is_running: bool,
    /// Whether it has run since it came to its SPE.
    pub is_warm: bool,
    /// Whether its SPU knows the program that it has now.
    pub is_known: bool,
    pub image: Arc<Image>,
    pub stopped: Option<Arc<Stopped>>,
    pub stop_code: u32,
    /// Its local store while it has no SPE. Empty stands for zeros.
    pub local_store: Vec<u8>,
    pub unread: Unread,
    pub printed: [VecDeque<u8>; 2],
    pub input: Option<Arc<Vec<u8>>>,
    pub own_bit: bool,
}

#[derive(Clone, Default)]
pub(super) struct SpeSlot {
    pub owner: Option<ContextId>,
    pub was_used: bool,
    /// How many of its messages a replay has been told to wait for.
    pub observed: u64,
}

/// A request to the kernel. No instruction runs until all have been answered.
#[derive(Clone)]
pub(super) struct Step {
    pub action: Action,
    pub thread: ThreadId,
    pub site: Site,
    pub data: Vec<u8>,
    pub parcel: Option<Parcel>,
    pub then: Then,
}

/// Where a register's value goes.
#[derive(Clone, Copy)]
pub(super) enum Destination {
    /// To the load that this hardware thread is at.
    Load(usize),
    Memory(u64),
}

/// What is done with the answer.
#[derive(Clone, Copy)]
pub(super) enum Then {
    Nothing,
    FillLine,
    /// The word is added to the answer.
    Deliver(Destination, u32),
    LoadBytes(usize),
    KeepUnread(ContextId),
    KeepStore(ContextId),
    EndRun(ContextId),
}
