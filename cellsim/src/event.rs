//! The one event stream that statistics and traces consume.

use crate::dma::Command;
use crate::{
    Activity, Channel, CoreId, Cycle, Cycles, DmaId, EffAddr, Fault, LsAddr, SpeId, Tag, Work,
};
use serde::{Deserialize, Serialize};

/// A set of up to 32 SPEs, with bit n for SPE n.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpeSet(pub u32);

impl SpeSet {
    /// However many SPEs there are.
    pub const EVERY: SpeSet = SpeSet(u32::MAX);

    /// Just `spe`.
    pub const fn of(spe: SpeId) -> SpeSet {
        SpeSet(1u32.unbounded_shl(spe.0 as u32))
    }

    /// SPEs 0 to `count - 1`.
    pub const fn first(count: usize) -> SpeSet {
        SpeSet(!u32::MAX.unbounded_shl(count as u32))
    }

    /// The members, in order.
    pub fn iter(self) -> impl Iterator<Item = SpeId> {
        (0..32 - self.0.leading_zeros() as u8).filter(move |bit| self.0 >> bit & 1 == 1).map(SpeId)
    }
}

/// A set of up to 64 SPEs, with bit n for SPE n.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WideSpeSet(pub u64);

impl WideSpeSet {
    /// Just `spe`.
    pub const fn of(spe: SpeId) -> WideSpeSet {
        WideSpeSet(1u64.unbounded_shl(spe.0 as u32))
    }

    /// SPEs 0 to `count - 1`.
    pub const fn first(count: usize) -> WideSpeSet {
        WideSpeSet(!u64::MAX.unbounded_shl(count as u32))
    }

    /// The members, in order.
    pub fn iter(self) -> impl Iterator<Item = SpeId> {
        (0..64 - self.0.leading_zeros() as u8).filter(move |bit| self.0 >> bit & 1 == 1).map(SpeId)
    }
}

/// When a tag-status request is answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TagWait {
    /// At once.
    Now,
    /// When any of the tags is idle.
    Any,
    /// When all are.
    All,
}

/// How far an SPE has got, in terms that no change of timing affects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Progress {
    /// It has read mail, written mail or stopped so many times.
    Messages(u64),
    /// So many of its MFC's commands have ended.
    Transfers(u64),
}

/// Why none of the PPE's threads runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Lull {
    /// They sleep, or wait for each other or for SPEs to stop.
    Idle,
    /// One spins on memory.
    Memory,
    /// One waits for proxy DMA.
    Dma,
    /// One waits or spins for a mailbox.
    Mail,
}

/// What a core asks of the rest of the machine. Between two actions it only computes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Action {
    /// Nothing: a long computation reports its progress.
    Tick,
    /// Lets the machine catch up, so that arriving data becomes visible.
    Sync,
    /// A polling loop waits until something at this SPE changes.
    Poll {
        /// Changes that the loop has seen already.
        seen: u64,
        /// The time that one round of the loop takes.
        period: Cycles,
    },
    /// Gives the MFC a command, waiting for room in its queue.
    Dma(Command),
    /// Gives a stalled list its next part.
    ResumeList(Command),
    /// Requests the status of the tags in a mask.
    RequestTags(u32, TagWait),
    /// Waits until every tag in a mask is idle.
    WaitTags(u32),
    /// Reads a channel.
    Read(Channel),
    /// Writes a channel.
    Write(Channel, u32),
    /// Reads a channel's count.
    Count(Channel),
    /// An SPE waits for the PPE to start it.
    AwaitStart,
    /// The PPE starts an SPE.
    Start(SpeId),
    /// The PPE waits for room in an inbound mailbox, and writes a word to it.
    Send(SpeId, u32),
    /// The PPE writes one of an SPE's [`register`](crate::register)s.
    WriteRegister(SpeId, u32, u32),
    /// The PPE reads one.
    ReadRegister(SpeId, u32),
    /// The PPE waits for a word from any SPE of `mail`, or room at any of `room`.
    Receive {
        /// SPEs whose outbound mailboxes are watched.
        mail: SpeSet,
        /// SPEs whose inbound mailboxes are watched.
        room: SpeSet,
    },
    /// The PPE waits for every SPE to finish.
    Join,
    /// A named phase of the run begins.
    Phase(String),
    /// The core made a mistake that ends the run.
    Fail(Fault),
    /// The core's program has ended.
    Finish,
    /// Asks which of several unfinished lists of a tag have stalled: a bit for each, oldest first.
    /// The next parts go to those.
    AcknowledgeLists(Tag),
    /// [`Action::Receive`], where an SPE above 31 is watched.
    ReceiveWide {
        /// SPEs whose outbound mailboxes are watched.
        mail: WideSpeSet,
        /// SPEs whose inbound mailboxes are watched.
        room: WideSpeSet,
    },
    /// The PPE misses its L2 cache, and waits only until the request can leave. The answer is the
    /// number of cycles until the line arrives.
    Miss {
        /// The line that is read.
        line: EffAddr,
        /// A changed line that is written back to make room.
        evicted: Option<EffAddr>,
    },
    /// An SPU stops with a code, and waits for the PPE to start it again.
    Stop(u32),
    /// The PPE waits for an SPU to stop. The answer is the code.
    Reap(SpeId),
    /// The PPE waits for an SPE's transfers to end, and clears it for another context.
    Assign {
        /// Which.
        spe: SpeId,
        /// The signal registers that OR what they are sent from now on.
        signal_or_mask: u32,
    },
    /// The PPE reads or writes a local store.
    Access {
        /// Whose.
        spe: SpeId,
        /// Where.
        address: LsAddr,
        /// How much.
        bytes: u32,
        /// Which way.
        writes: bool,
    },
    /// The PPE waits for anything that one of its threads could notice, but no longer than this.
    Await(Lull, Option<Cycles>),
    /// The PPE waits until an SPE has got so far. In a run it has; a replay may have to wait.
    Observe(Lull, SpeId, Progress),
    /// A PowerPC program ends, and the run with it, whatever the SPEs are doing.
    Exit,
}

impl Action {
    /// [`Action::Receive`] if that can hold the sets, and otherwise [`Action::ReceiveWide`].
    pub fn receive(mail: WideSpeSet, room: WideSpeSet) -> Action {
        match (mail.0.try_into(), room.0.try_into()) {
            (Ok(mail), Ok(room)) => Action::Receive { mail: SpeSet(mail), room: SpeSet(room) },
            _ => Action::ReceiveWide { mail, room },
        }
    }

    /// The `mail` and the `room` of either kind of receive.
    pub fn watched(&self) -> Option<(WideSpeSet, WideSpeSet)> {
        match *self {
            Action::Receive { mail, room } => {
                Some((WideSpeSet(mail.0.into()), WideSpeSet(room.0.into())))
            }
            Action::ReceiveWide { mail, room } => Some((mail, room)),
            _ => None,
        }
    }

    /// What a core is doing while it waits for this action.
    pub fn waiting_activity(&self) -> Activity {
        match self {
            Action::Dma(_) | Action::WaitTags(_) | Action::AcknowledgeLists(_) => {
                Activity::ChannelDma
            }
            Action::Read(channel) | Action::Write(channel, _) => match channel.0 {
                3 | 4 | 28..=30 => Activity::ChannelMailbox,
                9 | 16..=27 => Activity::ChannelDma,
                _ => Activity::ChannelOther,
            },
            Action::Send(..)
            | Action::Receive { .. }
            | Action::ReceiveWide { .. }
            | Action::Start(_) => Activity::ChannelMailbox,
            Action::WriteRegister(..) | Action::ReadRegister(..) => Activity::ChannelMailbox,
            Action::AwaitStart | Action::Join | Action::Finish | Action::Fail(_) => Activity::Idle,
            Action::Stop(_) | Action::Reap(_) | Action::Exit => Activity::Idle,
            Action::Miss { .. } | Action::Access { .. } => Activity::CacheMiss,
            Action::Assign { .. } => Activity::ChannelDma,
            Action::Await(lull, _) | Action::Observe(lull, ..) => match lull {
                Lull::Idle => Activity::Idle,
                Lull::Memory => Activity::ChannelOther,
                Lull::Dma => Activity::ChannelDma,
                Lull::Mail => Activity::ChannelMailbox,
            },
            _ => Activity::ChannelOther,
        }
    }
}

/// What an action gave back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Answer {
    /// Nothing. After [`Action::Receive`], every watched SPE has finished.
    #[default]
    Done,
    /// A value that was read.
    Word(u32),
    /// A word from an SPE's outbound mailbox.
    Mail(SpeId, u32),
    /// An SPE's inbound mailbox has room.
    Room(SpeId),
    /// [`Action::Await`] has ended because an SPE got so far.
    Progressed(SpeId, Progress),
}

/// One instruction of an SPE, within the window of [`Options::detail`](crate::Options::detail).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Issued {
    /// When it issued.
    pub at: Cycle,
    /// When its result is ready; `at` if it has none.
    pub ready: Cycle,
    /// When each of its operands was ready.
    pub needs: Vec<Cycle>,
    /// Whether it went to the odd pipe.
    pub odd: bool,
    /// Its name.
    pub mnemonic: String,
    /// Its source line or address.
    pub place: String,
}

/// Something that happened. Events arrive in order of time, the same for any number of threads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A core has computed since it last resumed, and now acts.
    Acted {
        /// Who.
        core: CoreId,
        /// What it did up to now.
        work: &'a Work,
        /// What it asks for.
        action: &'a Action,
    },
    /// A core's action is over.
    Resumed {
        /// Who.
        core: CoreId,
        /// What it was told.
        answer: Answer,
    },
    /// The run was cut short while a core was computing.
    Interrupted {
        /// Who.
        core: CoreId,
        /// What it did up to now.
        work: &'a Work,
    },
    /// An MFC accepted a command, or the next part of a list.
    DmaQueued {
        /// The same for every part of a list.
        id: DmaId,
        /// Whose MFC.
        spe: SpeId,
        /// The command.
        command: &'a Command,
    },
    /// A command has ended.
    DmaDone {
        /// Which.
        id: DmaId,
        /// Whose MFC.
        spe: SpeId,
    },
    /// An instruction issued, some time before the core's next action.
    Issued {
        /// Who.
        core: CoreId,
        /// What, and when.
        instruction: &'a Issued,
    },
    /// The run has ended.
    Ended,
    /// Another processor gave an MFC a command through its proxy queue. `DmaQueued` follows.
    Proxied {
        /// Whose MFC.
        spe: SpeId,
        /// The command.
        command: &'a Command,
    },
    /// Says where in compiled code a core is. `Acted` follows.
    Located {
        /// Who.
        core: CoreId,
        /// Such as `scale.c:14 in wait_for_tag`.
        place: &'a str,
    },
}

/// A listener to a run. It cannot change a cycle count.
pub trait Observer: Send {
    /// Called for each event.
    fn record(&mut self, at: Cycle, event: &Event<'_>);
}
