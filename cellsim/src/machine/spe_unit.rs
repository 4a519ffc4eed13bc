//! The part of an SPE that other processors can see: mailboxes, signals, events and MFC status.

use super::mfc::commands::ProxyRegisters;
use super::mfc::queue::{Part, Queue};
use super::request::{Delivery, Parcel, Unread, Visit};
use crate::event::TagWait;
use crate::{Cycle, DmaId, LINE_BYTES, config, event_bit};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// An atomic reservation, with the line as it was, to notice the PPE's stores.
#[derive(Clone)]
pub(super) struct Reservation {
    pub line: u32,
    pub bytes: [u8; LINE_BYTES as usize],
}

/// A word in an outbound mailbox, with the time of its arrival.
pub(super) type Letter = (Cycle, u32);

/// A request for tag status, which vouches for the commands up to `latest`.
#[derive(Clone, Copy)]
pub(super) struct TagRequest {
    pub mask: u32,
    pub wait: TagWait,
    pub latest: DmaId,
}

#[derive(Clone)]
pub(super) struct Atomic {
    pub id: DmaId,
    pub part: Part,
    pub queued: Cycle,
}

#[derive(Clone, Default)]
pub(super) struct SpeUnit {
    pub started: bool,
    /// The code of a `stop` that the PPE has yet to reap.
    pub stop: Option<u32>,
    /// On its way to the SPU that is started, or from the one that has stopped.
    pub parcel: Option<Parcel>,
    /// The two counts of [`Progress`](crate::event::Progress).
    pub messages: u64,
    pub transfers: u64,
    /// Its context's, in place of the machine's.
    pub signal_or_mask: Option<u32>,
    pub inbound: VecDeque<u32>,
    /// The ordinary outbound mailbox, then the interrupting one.
    pub outbound: [VecDeque<Letter>; 2],
    pub signals: [Option<u32>; 2],

    pub event_mask: u32,
    pub events: u32,
    /// The count of the event status channel.
    pub event_ready: bool,
    pub decrementer_due: Option<Cycle>,

    pub queue: Queue,
    pub requests_in_flight: u32,
    pub next_request: Cycle,
    /// The time of the earliest `Pump` that is scheduled.
    pub pump_due: Option<Cycle>,
    /// When each tag's last command ended.
    pub tag_ended: [Cycle; 32],
    pub tag_request: Option<TagRequest>,
    /// Each with the request's `latest`.
    pub tag_status_due: Option<(Cycle, DmaId)>,
    pub tag_status: Option<(u32, DmaId)>,
    pub stalled_tags: u32,

    pub proxy: ProxyRegisters,

    pub atomic: Option<Atomic>,
    pub atomic_status: Option<u32>,
    pub reservation: Option<Reservation>,
    /// The line in the atomic unit's cache.
    pub held_line: Option<u32>,

    pub deliveries: VecDeque<Delivery>,
    /// How many were left when the overwritten ones were last dropped.
    deliveries_kept: usize,
    pub visits: Vec<Visit>,
    /// DMA accesses to the local store so far.
    pub store_accesses: u64,
    /// Counts everything that a polling loop could notice.
    pub changes: u64,
}

impl SpeUnit {
    /// Forgets its context, and gives the mail and signals that nobody had read.
    pub fn clear(&mut self) -> Unread {
        let old = std::mem::take(self);
        *self = SpeUnit {
            messages: old.messages,
            transfers: old.transfers,
            requests_in_flight: old.requests_in_flight,
            pump_due: old.pump_due,
            deliveries: old.deliveries,
            store_accesses: old.store_accesses,
            changes: old.changes,
            ..SpeUnit::default()
        };
        let outbound = old.outbound.map(|letters| letters.iter().map(|(_, word)| *word).collect());
        Unread { inbound: old.inbound, outbound, signals: old.signals }
    }

    pub fn raise(&mut self, bits: u32) {
        self.event_ready |= bits & !self.events & self.event_mask != 0;
        self.events |= bits;
        self.changes += 1;
    }

    pub fn set_event_mask(&mut self, mask: u32) {
        self.event_ready |= self.events & mask != 0;
        self.event_mask = mask;
    }

    /// Only a read clears the count.
    pub fn acknowledge(&mut self, bits: u32) {
        self.events &= !bits;
        self.event_ready |= self.events & self.event_mask != 0;
    }

    /// Raises the decrementer's event if that is due, and says whether it was.
    pub fn check_decrementer(&mut self, now: Cycle) -> bool {
        let is_due = self.decrementer_due.take_if(|due| *due <= now).is_some();
        if is_due {
            self.raise(event_bit::DECREMENTER);
        }
        is_due
    }

    pub fn awaits_decrementer(&self, at: Cycle) -> bool {
        self.decrementer_due == Some(at) && self.event_mask & event_bit::DECREMENTER != 0
    }

    /// Bounds what piles up while the SPU is blocked. It must then take all deliveries at once.
    pub fn drop_overwritten_deliveries(&mut self) {
        if self.deliveries.len() < 2 * self.deliveries_kept + 64 {
            return;
        }
        let (mut places, all) = (FxHashSet::default(), std::mem::take(&mut self.deliveries));
        let latest =
            all.into_iter().rev().filter(|own| places.insert((own.address.0, own.bytes.len())));
        latest.for_each(|delivery| self.deliveries.push_front(delivery));
        self.deliveries_kept = self.deliveries.len();
    }

    /// While the SPU is blocked, many visits merge into one of the whole store.
    pub fn note_visit(&mut self, visit: Visit) {
        if self.visits.len() == 256 {
            self.visits = vec![Visit { bytes: 0..u32::MAX.into(), writes: true }];
        }
        self.visits.push(visit);
    }

    pub fn inbound_room(&self, spe: &config::Spe) -> u32 {
        spe.inbound_mailbox_words - self.inbound.len() as u32
    }

    pub fn outbound_room(&self, mailbox: usize, spe: &config::Spe) -> u32 {
        spe.outbound_mailbox_words - self.outbound[mailbox].len() as u32
    }

    /// Adds a word to the inbound mailbox, and returns the one that it overwrote if that was full.
    pub fn post(&mut self, word: u32, spe: &config::Spe) -> Option<u32> {
        let lost = if self.inbound_room(spe) == 0 { self.inbound.pop_back() } else { None };
        self.raise(if self.inbound.is_empty() { event_bit::INBOUND_MAIL } else { 0 });
        self.inbound.push_back(word);
        lost
    }

    /// The outbound mailbox whose word has waited longest, and since when.
    pub fn oldest_letter(&self) -> Option<(Cycle, usize)> {
        (0..2).filter_map(|mailbox| Some((self.outbound[mailbox].front()?.0, mailbox))).min()
    }

    pub fn collect(&mut self, mailbox: usize) -> Option<u32> {
        let (_, word) = self.outbound[mailbox].pop_front()?;
        self.raise([event_bit::OUTBOUND_MAILBOX, event_bit::INTERRUPT_MAILBOX][mailbox]);
        Some(word)
    }

    pub fn signal(&mut self, register: usize, word: u32, spe: &config::Spe) {
        let ors = self.signal_or_mask.unwrap_or(spe.signal_or_mask) >> register & 1 == 1;
        let kept = self.signals[register].filter(|_| ors);
        self.signals[register] = Some(word | kept.unwrap_or(0));
        self.raise([event_bit::SIGNAL_1, event_bit::SIGNAL_2][register]);
    }

    /// Takes the answer to the open tag-status request, if its condition holds.
    pub fn answer_tag_request(&mut self) -> Option<(u32, DmaId)> {
        let TagRequest { mask, wait, latest } = self.tag_request?;
        let idle = mask & !self.queue.busy_tags();
        let met = match wait {
            TagWait::Now => true,
            TagWait::Any => idle != 0,
            TagWait::All => idle == mask,
        };
        self.tag_request.take_if(|_| met).map(|_| (idle, latest))
    }

    /// When the last command of the tags in `mask` ended, unless one is still outstanding.
    pub fn tags_ended(&self, mask: u32) -> Option<Cycle> {
        let ends = (0..32).filter(|tag| mask >> tag & 1 == 1).map(|tag| self.tag_ended[tag]);
        (self.queue.busy_tags() & mask == 0).then(|| ends.max().unwrap_or_default())
    }

    /// Another processor has stored to the lines that start within `lines`.
    pub fn lose_lines(&mut self, lines: std::ops::Range<u32>) -> bool {
        self.held_line.take_if(|line| lines.contains(line));
        self.lose_reservation(&lines)
    }

    pub fn lose_reservation(&mut self, lines: &std::ops::Range<u32>) -> bool {
        let lost = self.reservation.take_if(|held| lines.contains(&held.line)).is_some();
        if lost {
            self.raise(event_bit::RESERVATION_LOST);
        }
        lost
    }
}
