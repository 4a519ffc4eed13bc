//! What passes between a core and the kernel.

use super::mapping::Regions;
use crate::check::footprint::Footprint;
use crate::check::stamps::Stamps;
use crate::dma::Kind;
use crate::event::{Action, Answer, Issued};
use crate::local_store::LocalStore;
use crate::{Channel, Cycle, EffAddr, Fault, LsAddr, Site, SpeId, Work};
use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// An action, as a core submits it.
#[derive(Clone)]
pub(crate) struct Request {
    /// Always later than the core's previous resumption.
    pub at: Cycle,
    /// Counts the core's requests, from 1.
    pub count: u64,
    /// What the core did since it resumed.
    pub work: Work,
    pub action: Action,
    /// The bytes of a put.
    pub data: Vec<u8>,
    pub site: Site,
    /// Whether the core waits for a [`Reply`]. It goes on only if the action cannot block.
    pub waits: bool,
    pub notes: Notes,
}

/// What a core has noticed since its last request. It costs no cycle.
#[derive(Clone, Default)]
pub(crate) struct Notes {
    pub warnings: Vec<Fault>,
    pub issued: Vec<Issued>,
    pub footprint: Footprint,
    /// The core is in a loop that only waits for this to change.
    pub polls: Option<Polled>,
    /// Its whole state is the same as when it last said so.
    pub repeats: bool,
    /// For the next core that is started, or that sees this one stop.
    pub parcel: Option<Parcel>,
    pub process: Option<Box<ProcessNotes>>,
}

/// What one engine hands another through the kernel, which does not look inside.
pub(crate) type Parcel = Arc<dyn Any + Send + Sync>;

/// Gives a line for each of the PPE's threads, saying what it is doing.
pub(crate) type RollCall = Arc<dyn Fn() -> String + Send + Sync>;

/// What only the PPE of a whole program has to tell.
#[derive(Clone, Default)]
pub(crate) struct ProcessNotes {
    /// The memory that is mapped, if that has changed.
    pub regions: Option<Arc<Regions>>,
    /// The lines that its threads spin on.
    pub awaited_lines: Vec<u32>,
    pub roll_call: Option<RollCall>,
}

/// What the PPE of a whole program knows of an SPE when it resumes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct SpeNews {
    pub is_started: bool,
    pub has_stopped: bool,
    pub has_transfers: bool,
    /// The words in each outbound mailbox.
    pub outbound: [u32; 2],
    pub inbound_room: u32,
    pub proxy_room: u32,
    pub proxy_query: u32,
    pub busy_proxy_tags: u32,
    /// As in [`Progress`](crate::event::Progress).
    pub messages: u64,
}

/// What a context that is not on an SPE has been sent, and has sent.
#[derive(Clone, Default)]
pub(crate) struct Unread {
    pub inbound: VecDeque<u32>,
    pub outbound: [VecDeque<u32>; 2],
    pub signals: [Option<u32>; 2],
}

/// What a polling loop looks at.
#[derive(Clone, Copy)]
pub(crate) enum Polled {
    Count(Channel),
    LocalStore(LsAddr),
    Remote(Kind, EffAddr),
}

/// Bytes on their way into a local store.
#[derive(Clone)]
pub(crate) struct Delivery {
    pub at: Cycle,
    pub address: LsAddr,
    pub bytes: Vec<u8>,
}

/// Another core's transfer has read these bytes of a local store, or has written them.
#[derive(Clone, PartialEq)]
pub(crate) struct Visit {
    pub bytes: Range<u64>,
    pub writes: bool,
}

/// What a waiting core learns when it may go on.
#[derive(Clone, Default)]
pub(crate) struct Reply {
    pub at: Cycle,
    pub answer: Answer,
    pub deliveries: Vec<Delivery>,
    pub visits: Vec<Visit>,
    /// For the PPE, main memory that DMA has written.
    pub overwritten: Vec<Range<u32>>,
    pub news: News,
    pub parcel: Option<Parcel>,
    /// For the PPE of a whole program.
    pub spes: Vec<SpeNews>,
}

impl Reply {
    /// Whether an SPE that asked at `at`, having last heard `news`, has nothing to wait for or take in.
    pub fn says_nothing_new(&self, at: Cycle, news: News) -> bool {
        (self.at, self.news) == (at, news)
            && self.deliveries.is_empty()
            && self.visits.is_empty()
            && self.parcel.is_none()
    }
}

/// How things stand at an SPE. It is not filled in after a tag wait that may be answered early.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct News {
    /// The event channel has a count, and an event in the mask is still pending.
    pub interrupts: bool,
    pub dma_outstanding: bool,
    /// A request for tag status has yet to be answered.
    pub tags_requested: bool,
    pub store_accesses: u64,
    pub changes: u64,
}

/// The local stores, which the kernel can read when all SPEs are on its thread.
pub(crate) trait Stores {
    fn of(&self, spe: SpeId) -> Option<(&LocalStore, &Stamps)>;
}

/// For a thread that can see no local store.
pub(crate) struct NoStores;

impl Stores for NoStores {
    fn of(&self, _: SpeId) -> Option<(&LocalStore, &Stamps)> {
        None
    }
}
