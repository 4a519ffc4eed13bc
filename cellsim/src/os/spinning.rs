//! Lets a thread sleep that only goes round a loop until something changes.
//!
//! Now and then a thread is followed one instruction at a time. If it twice comes back to the same
//! registers, and the second round leaves all that it touches as it was, then so will every round.

use super::records::{Lap, Spin, Wait};
use super::state::Linux;
use crate::event::Lull;
use crate::{Cycles, SpeId, ThreadId};

/// The search starts again with twice the length, up to this many instructions.
const LONGEST_LOOP: u32 = 512;
const MOST_PLACES: usize = 64;
/// The time between two searches doubles from the least to the most.
const LEAST_PAUSE: u64 = 512;
const MOST_PAUSE: u64 = 1 << 18;

/// `mftb`, and `mfspr` of the time base.
fn reads_clock(word: u32) -> bool {
    word >> 26 == 31
        && matches!(word >> 1 & 0x3ff, 339 | 371)
        && word >> 11 & 31 == 8
        && word >> 17 & 15 == 6
}

impl Linux {
    pub(super) fn is_looking(&self) -> bool {
        self.seats.iter().any(|seat| seat.lap.is_some())
    }

    /// A thread may be about to wait.
    pub(super) fn look_soon(&mut self) {
        self.next_look = (self.now() + Cycles(LEAST_PAUSE), LEAST_PAUSE);
        self.due = self.due.min(self.next_look.0);
    }

    pub(super) fn look_if_due(&mut self) {
        if self.now() >= self.next_look.0 {
            let pause = (2 * self.next_look.1).clamp(LEAST_PAUSE, MOST_PAUSE);
            self.next_look = (self.now() + Cycles(pause), pause);
            for slot in 0..2 {
                if self.seats[slot].thread.is_some() {
                    self.look_at(slot);
                }
            }
        }
    }

    fn look_at(&mut self, slot: usize) -> &mut Lap {
        self.seats[slot].lap.get_or_insert(Lap { most_steps: 32, ..Lap::default() })
    }

    /// The thread in a slot asks about a context, and changes nothing by that.
    pub(super) fn note_poll(&mut self, slot: usize, spe: Option<SpeId>, lull: Lull) {
        let (changes, news) = (self.context_changes, spe.map(|spe| (spe, self.news[spe.index()])));
        let lap = self.look_at(slot);
        let is_new = |(spe, _): &(SpeId, _)| lap.seen.spes.iter().all(|known| known.0 != *spe);
        let new = news.filter(is_new);
        lap.is_second &= new.is_none() && lap.seen.contexts.is_some();
        lap.seen.spes.extend(new);
        lap.seen.contexts.get_or_insert((changes, lull));
    }

    /// The thread in a slot has done something that another round would do again.
    pub(super) fn note_effect(&mut self, slot: usize) {
        self.seats[slot].lap = None;
    }

    pub(super) fn before_step(&mut self, slot: usize) {
        let context =
            self.processor.slots[slot].as_ref().filter(|_| self.seats[slot].lap.is_some());
        if context.is_some_and(|context| reads_clock(self.word_at(context.registers.pc))) {
            self.note_effect(slot);
        }
    }

    pub(super) fn after_step(&mut self, slot: usize) {
        let Some((mut lap, context)) =
            self.seats[slot].lap.take().zip(self.processor.slots[slot].as_ref())
        else {
            return;
        };
        let registers = &context.registers;
        if let Some(access) = &self.processor.last_access {
            let bytes = access.address..access.address.saturating_add(access.bytes);
            if !bytes.is_empty() && lap.seen.memory.iter().all(|known| known.0 != bytes) {
                lap.seen.memory.push((bytes, Vec::new()));
                lap.is_second = false;
            }
        }
        lap.steps += 1;
        if lap.start.as_ref().is_some_and(|start| start.pc == registers.pc && **start == *registers)
        {
            let now = self.as_now(&lap.seen);
            if lap.is_second && now == lap.seen {
                return self.begin_spin(slot, now);
            }
            (lap.seen, lap.is_second) = (now, true);
        }
        if lap.start.is_none() || lap.steps >= lap.most_steps {
            let (start, most_steps) = (Some(Box::new(registers.clone())), 2 * lap.most_steps);
            lap = Lap { start, most_steps, ..Lap::default() };
        }
        if lap.most_steps <= 2 * LONGEST_LOOP && lap.seen.memory.len() <= MOST_PLACES {
            self.seats[slot].lap = Some(lap);
        }
    }

    /// The same places, with what they hold now.
    fn as_now(&self, spin: &Spin) -> Spin {
        let look = |(bytes, _): &(std::ops::Range<u32>, _)| {
            (bytes.clone(), self.peek(bytes.start.into(), bytes.len()))
        };
        Spin {
            memory: spin.memory.iter().map(look).collect(),
            spes: spin.spes.iter().map(|(spe, _)| (*spe, self.news[spe.index()])).collect(),
            contexts: spin.contexts.map(|(_, lull)| (self.context_changes, lull)),
        }
    }

    pub(super) fn has_changed(&self, spin: &Spin) -> bool {
        self.as_now(spin) != *spin
    }

    fn begin_spin(&mut self, slot: usize, spin: Spin) {
        self.current = self.seats[slot].thread.unwrap_or_default();
        self.leave_processor(slot);
        self.block(Wait::Spin(spin.into()), None);
    }

    pub(super) fn end_spin(&mut self, id: ThreadId) {
        let Some(Wait::Spin(spin)) = self.thread(id).wait.clone() else { return };
        let now = self.as_now(&spin);
        let changed = spin.memory.iter().zip(now.memory).filter(|(old, new)| *old != new);
        let flags = changed.map(|((bytes, _), _)| bytes.start.into()..bytes.end.into());
        if let Some(recorder) = &mut self.processor.recorder {
            recorder.footprint.polled.extend(flags);
        }
        self.thread(id).has_spun = true;
        self.wake(id, None);
    }
}
