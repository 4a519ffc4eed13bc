//! MFC commands.

use crate::{EffAddr, LsAddr, Tag};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The most that one command, or one list element, moves.
pub const MAX_TRANSFER_BYTES: u32 = 16 * 1024;
/// The most elements in a list.
pub const MAX_LIST_ELEMENTS: u32 = 2048;
/// The flag in a list element's size word that stalls the list after that element.
pub const STALL_AND_NOTIFY: u32 = 1 << 31;

/// Opcodes for `MFC_Cmd`. Add [`BARRIER`](opcode::BARRIER), [`FENCE`](opcode::FENCE) or
/// [`LIST`](opcode::LIST) to a get or a put.
pub mod opcode {
    /// Local store to effective address.
    pub const PUT: u32 = 0x20;
    /// Effective address to local store.
    pub const GET: u32 = 0x40;
    /// This and later commands of the tag wait for its earlier ones.
    pub const BARRIER: u32 = 1;
    /// This command waits for the earlier ones of its tag.
    pub const FENCE: u32 = 2;
    /// The command walks a list.
    pub const LIST: u32 = 4;
    /// Sends four bytes to a signal register.
    pub const SNDSIG: u32 = 0xa0;
    /// Orders the whole queue.
    pub const QUEUE_BARRIER: u32 = 0xc0;
    /// Orders the whole queue too, as on a PS3.
    pub const MFCSYNC: u32 = 0xcc;
    /// Gets a line and reserves it.
    pub const GETLLAR: u32 = 0xd0;
    /// Puts a line if it is still reserved.
    pub const PUTLLC: u32 = 0xb4;
    /// Puts a line atomically, at once.
    pub const PUTLLUC: u32 = 0xb0;
    /// Puts a line atomically, through the queue.
    pub const PUTQLLUC: u32 = 0xb8;
}

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// Copies into the local store.
    Get,
    /// Copies out of the local store.
    Put,
    /// Writes zeros at the effective address.
    Zero,
    /// Moves nothing: a synchronisation or a cache hint.
    Empty,
    /// `getllar`.
    GetReserved,
    /// `putllc`.
    PutConditional,
    /// `putlluc`.
    PutUnconditional,
}

impl Kind {
    /// Whether the command bypasses the queue and reports on the atomic status channel.
    pub const fn is_atomic(self) -> bool {
        matches!(self, Kind::GetReserved | Kind::PutConditional | Kind::PutUnconditional)
    }

    /// Whether the command writes the local store.
    pub const fn is_get(self) -> bool {
        matches!(self, Kind::Get | Kind::GetReserved)
    }

    /// Whether the command reads the local store.
    pub const fn is_put(self) -> bool {
        matches!(self, Kind::Put | Kind::PutConditional | Kind::PutUnconditional)
    }

    /// A name for messages.
    pub const fn name(self) -> &'static str {
        match self {
            Kind::Get => "get",
            Kind::Put => "put",
            Kind::Zero => "sdcrz",
            Kind::Empty => "sync",
            Kind::GetReserved => "getllar",
            Kind::PutConditional => "putllc",
            Kind::PutUnconditional => "putlluc",
        }
    }
}

/// What a command waits for, and holds back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Order {
    /// Nothing, even within its tag.
    Free,
    /// It waits for the earlier commands of its tag.
    Fence,
    /// So do the later commands of its tag.
    Barrier,
    /// It and every later command wait for every earlier one.
    QueueBarrier,
}

/// One contiguous transfer: a whole command, or an element of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    /// The local end.
    pub local: LsAddr,
    /// The far end.
    pub remote: EffAddr,
    /// The size.
    pub bytes: u32,
}

impl Piece {
    /// Bytes of the local store that go nowhere.
    pub(crate) fn local(local: LsAddr, bytes: u32) -> Piece {
        Piece { local, remote: EffAddr(0), bytes }
    }

    pub(crate) fn local_range(&self) -> Range<u64> {
        u64::from(self.local.0)..u64::from(self.local.0) + u64::from(self.bytes)
    }

    pub(crate) fn remote_range(&self) -> Range<u64> {
        self.remote.0..self.remote.0 + u64::from(self.bytes)
    }
}

/// The part that two ranges share.
pub(crate) fn overlap(a: Range<u64>, b: Range<u64>) -> Option<Range<u64>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|shared| !shared.is_empty())
}

/// The first bytes that two lists of pieces share, at the end that `range` gives.
pub(crate) fn first_overlap(
    a: &[Piece],
    b: &[Piece],
    range: fn(&Piece) -> Range<u64>,
) -> Option<Range<u64>> {
    let span = |pieces: &[Piece]| {
        pieces.iter().map(range).reduce(|x, y| x.start.min(y.start)..x.end.max(y.end))
    };
    let shared = overlap(span(a)?, span(b)?)?;
    let mut near = a.iter().filter(|piece| overlap(range(piece), shared.clone()).is_some());
    near.find_map(|x| b.iter().find_map(|y| overlap(range(x), range(y))))
}

/// A checked command. A list appears in parts, each up to a stall-and-notify element.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Command {
    /// What it does.
    pub kind: Kind,
    /// What it waits for.
    pub order: Order,
    /// Its tag group.
    pub tag: Tag,
    /// Whether the pieces come from a list.
    pub list: bool,
    /// Whether the list stalls after these pieces.
    pub stalls: bool,
    /// The transfers.
    pub pieces: Vec<Piece>,
}

impl Command {
    /// An unordered command that is not a list.
    pub fn new(kind: Kind, tag: Tag, pieces: Vec<Piece>) -> Command {
        Command { kind, order: Order::Free, tag, list: false, stalls: false, pieces }
    }

    /// The bytes moved.
    pub fn bytes(&self) -> u64 {
        self.pieces.iter().map(|piece| u64::from(piece.bytes)).sum()
    }
}
