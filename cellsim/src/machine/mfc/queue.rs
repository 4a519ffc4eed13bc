//! An MFC's two command queues: ordering, and the cutting of commands into bus requests.

use crate::dma::{Command, Kind, Order, Piece, overlap};
use crate::machine::request::Delivery;
use crate::{CoreId, Cycle, Cycles, DmaId, EffAddr, LINE_BYTES, Tag};

/// A command with the bytes that it will put, one piece after another. Replay has no bytes.
#[derive(Clone)]
pub(in crate::machine) struct Part {
    pub command: Command,
    pub data: Vec<u8>,
    /// Who gave it through the proxy queue. Such a put reads the local store when it ends.
    pub proxy: Option<CoreId>,
}

impl Part {
    pub fn of_spu(command: &Command, data: Vec<u8>) -> Part {
        Part { command: command.clone(), data, proxy: None }
    }

    /// Moves out its pieces and its bytes.
    pub fn take_contents(&mut self) -> Part {
        let command = Command { pieces: std::mem::take(&mut self.command.pieces), ..self.command };
        Part { command, data: std::mem::take(&mut self.data), proxy: self.proxy }
    }

    /// A bit for its tag, in the high half for a proxy command, since that queue has its own tags.
    fn group(&self) -> u64 {
        u64::from(self.command.tag.mask()) << if self.proxy.is_some() { 32 } else { 0 }
    }
}

/// Brings a put's copy of the local store up to date with bytes that its SPU had not yet seen.
pub(in crate::machine) fn patch(pieces: &[Piece], data: &mut [u8], delivery: &Delivery) {
    if data.is_empty() {
        return;
    }
    let start = u64::from(delivery.address.0);
    let mut offset = 0;
    for piece in pieces {
        if let Some(shared) =
            overlap(piece.local_range(), start..start + delivery.bytes.len() as u64)
        {
            let length = (shared.end - shared.start) as usize;
            let source = &delivery.bytes[(shared.start - start) as usize..][..length];
            let within = (shared.start - u64::from(piece.local.0)) as usize;
            data[offset + within..][..length].copy_from_slice(source);
        }
        offset += piece.bytes as usize;
    }
}

#[derive(Clone)]
pub(in crate::machine) struct Entry {
    pub id: DmaId,
    pub part: Part,
    pub queued: Cycle,
    /// The next parts of a list that was acknowledged before it stalled.
    pub following: Vec<Part>,
    pub stalled: bool,
    /// Its next part is on its way.
    acknowledged: bool,
    pub in_flight: u32,
    /// When the last of the lines that have set off arrives.
    pub arrives: Cycle,
    /// The earliest time for the next request.
    pub ready: Cycle,
    /// When the list may start its next element.
    next_element: Cycle,
    piece: usize,
    offset: u32,
    /// Held back by a fence or a barrier.
    held: bool,
}

impl Entry {
    /// Whether every request of the current part has been sent.
    pub fn is_sent(&self) -> bool {
        self.piece == self.part.command.pieces.len()
    }

    /// Whether this is a list of `tag` that has not been given its last part.
    fn is_open_list(&self, tag: Tag) -> bool {
        self.part.command.tag == tag && self.following.last().unwrap_or(&self.part).command.stalls
    }

    /// Waits for the list's next part, unless it is here already.
    pub fn stall(&mut self, now: Cycle) {
        (self.stalled, self.in_flight) = (true, 0);
        if !self.following.is_empty() {
            let part = self.following.remove(0);
            self.restart(part, now);
        }
    }

    pub fn restart(&mut self, part: Part, ready: Cycle) {
        (self.part.data, self.part.command.pieces) = (part.data, part.command.pieces);
        self.part.command.stalls = part.command.stalls;
        (self.piece, self.offset, self.stalled, self.ready) = (0, 0, false, ready);
        self.acknowledged = false;
    }
}

/// What the queue does next.
pub(in crate::machine) enum Step {
    /// A bus request for part of one line.
    Request {
        id: DmaId,
        kind: Kind,
        address: EffAddr,
        bytes: u32,
    },
    /// A command has nothing to send and nothing in flight.
    Empty(DmaId),
    /// Nothing before that time.
    NotBefore(Cycle),
    Nothing,
}

#[derive(Clone, Default)]
pub(in crate::machine) struct Queue {
    pub entries: Vec<Entry>,
    /// Commands take turns.
    turn: usize,
}

impl Queue {
    pub fn push(&mut self, id: DmaId, part: Part, queued: Cycle, ready: Cycle) {
        self.entries.push(Entry {
            id,
            queued,
            part,
            following: Vec::new(),
            stalled: false,
            acknowledged: false,
            in_flight: 0,
            arrives: ready,
            ready,
            next_element: ready,
            piece: 0,
            offset: 0,
            held: false,
        });
        self.apply_order();
    }

    #[inline(always)]
    pub fn position(&self, id: DmaId) -> Option<usize> {
        // Ids ascend, and counting needs no branch that the host would mispredict.
        let earlier = self.entries.iter().filter(|entry| entry.id < id).count();
        self.entries.get(earlier).filter(|entry| entry.id == id).map(|_| earlier)
    }

    pub fn remove(&mut self, index: usize) {
        self.entries.remove(index);
        self.turn -= usize::from(self.turn > index);
        self.apply_order();
    }

    /// The SPU's tags that have a command outstanding, and then the proxy tags.
    pub fn busy_groups(&self) -> u64 {
        self.entries.iter().fold(0, |mask, entry| mask | entry.part.group())
    }

    pub fn busy_tags(&self) -> u32 {
        self.busy_groups() as u32
    }

    pub fn proxy_commands(&self) -> usize {
        self.entries.iter().filter(|entry| entry.part.proxy.is_some()).count()
    }

    pub fn spu_commands(&self) -> usize {
        self.entries.len() - self.proxy_commands()
    }

    /// Marks the open lists of `tag` that have stalled, and gives a bit for each.
    pub fn acknowledge(&mut self, tag: Tag) -> u32 {
        let open = self.entries.iter_mut().filter(|entry| entry.is_open_list(tag));
        (0..u32::BITS).zip(open).fold(0, |stalled, (bit, entry)| {
            entry.acknowledged = entry.stalled;
            stalled | u32::from(entry.stalled) << bit
        })
    }

    /// The list that takes the next part of `tag`: the oldest acknowledged one, or else the oldest.
    pub fn open_list(&mut self, tag: Tag) -> Option<&mut Entry> {
        let open = self.entries.iter_mut().filter(|entry| entry.is_open_list(tag));
        open.min_by_key(|entry| !entry.acknowledged)
    }

    fn apply_order(&mut self) {
        let (mut earlier, mut barred) = (0u64, 0u64);
        for entry in &mut self.entries {
            let (tag, order) = (entry.part.group(), entry.part.command.order);
            let queue = u64::from(u32::MAX) << (tag.trailing_zeros() & 32);
            match order {
                Order::Barrier => barred |= earlier & tag,
                Order::QueueBarrier if earlier & queue != 0 => barred |= queue,
                _ => {}
            }
            entry.held = barred & tag != 0 || order == Order::Fence && earlier & tag != 0;
            earlier |= tag;
        }
    }

    /// Takes the next request that may go at `now`.
    #[inline(always)]
    pub fn step(&mut self, now: Cycle, element_time: Cycles) -> Step {
        let count = self.entries.len();
        let mut soonest: Option<Cycle> = None;
        for turn in self.turn..self.turn + count {
            let index = if turn < count { turn } else { turn - count };
            let entry = &mut self.entries[index];
            if entry.held || entry.stalled || entry.is_sent() && entry.in_flight > 0 {
                continue;
            }
            if entry.ready > now {
                soonest = Some(soonest.map_or(entry.ready, |time| time.min(entry.ready)));
                continue;
            }
            let Some(piece) = entry.part.command.pieces.get(entry.piece) else {
                return Step::Empty(entry.id);
            };
            let address = EffAddr(piece.remote.0 + u64::from(entry.offset));
            let bytes =
                (piece.bytes - entry.offset).min(LINE_BYTES - address.0 as u32 % LINE_BYTES);
            if entry.offset == 0 {
                entry.next_element = now + element_time;
            }
            entry.offset += bytes;
            entry.in_flight += 1;
            if entry.offset == piece.bytes {
                (entry.piece, entry.offset, entry.ready) = (entry.piece + 1, 0, entry.next_element);
            }
            self.turn = index + 1;
            return Step::Request { id: entry.id, kind: entry.part.command.kind, address, bytes };
        }
        soonest.map_or(Step::Nothing, Step::NotBefore)
    }
}
