//! Keeps machine code in step with the rest of the machine, and lets a polling loop sleep.

use super::interpreter::Interpreter;
use super::polling::{Lap, Trace};
use crate::engines::outbox::TICK;
use crate::engines::spu::core::Pending;
use crate::event::Action;
use crate::machine::request::Polled;
use crate::{Activity, Channel, Cycles};

/// While data may be arriving, the SPU meets the kernel after a stretch that doubles from the
/// least to the most for as long as nothing happens. So a program sees another's store that late
/// at worst, and a polling loop sees it at once.
const LEAST_STRETCH: u64 = 64;
const MOST_STRETCH: u64 = 4096;
const MOST_STRETCH_DURING_DMA: u64 = 256;
/// A polling loop may have up to this many taken branches and lines.
const POLLING_STEPS: u32 = 16;

impl Interpreter {
    #[cold]
    pub(super) fn supervise_soon(&mut self) {
        let soon = self.spu.pipeline.now()
            + if self.spu.interrupts_enabled.get() { 0 } else { LEAST_STRETCH };
        self.supervision.stretch = 0;
        self.supervision.next_meeting = self.supervision.next_meeting.min(soon);
        self.due = self.due.min(soon);
    }

    /// Calls the kernel if it is time to, and says whether it did.
    pub(super) fn begin_meeting(&mut self) -> bool {
        let action = match self.polling_period() {
            Some(period) => Action::Poll { seen: self.spu.news.get().changes, period },
            None if self.spu.pipeline.now() >= self.supervision.next_meeting
                && !self.spu.has_just_resumed() =>
            {
                Action::Sync
            }
            None => {
                self.set_due();
                return false;
            }
        };
        let site = if action == Action::Sync { self.site() } else { self.site_of_loop() };
        self.spu.call(action, Pending::Nothing, &site);
        true
    }

    fn set_due(&mut self) {
        self.due = if self.supervision.lap.is_some() { 0 } else { self.supervision.next_meeting };
    }

    pub(super) fn end_meeting(&mut self) {
        let (news, now, watch) =
            (self.spu.news.get(), self.spu.pipeline.now(), &mut self.supervision);
        let meeting = (now, news.store_accesses, self.fetch.port_uses, news.changes);
        let (then, accesses, port_uses, changes) =
            std::mem::replace(&mut watch.last_meeting, meeting);

        // A DMA access delays a load or store that wants the same cycle. If the port is free in the
        // next, the delayed access takes that one, and one cycle of the delay holds nothing else up.
        let busy =
            ((self.fetch.port_uses - port_uses) as f64 / (now - then).max(1) as f64).min(1.0);
        let delay = (self.spu.pipeline.config.dma_conflict_cycles - (1.0 - busy)).max(0.0);
        watch.owed_conflict += (news.store_accesses - accesses) as f64 * busy * delay;
        self.spu.pipeline.stall(Activity::LocalStoreConflict, watch.owed_conflict as u64);
        watch.owed_conflict = watch.owed_conflict.fract();
        // Accesses lie further apart than the delay, so none arrives in the stall of another.
        watch.last_meeting.0 = self.spu.pipeline.now();

        let most =
            match (news.dma_outstanding, self.has_company || self.spu.interrupts_enabled.get()) {
                (true, _) => MOST_STRETCH_DURING_DMA,
                (false, true) => MOST_STRETCH,
                (false, false) => TICK.0,
            };
        watch.stretch = if news.changes == changes {
            (2 * watch.stretch).clamp(LEAST_STRETCH, most)
        } else {
            LEAST_STRETCH
        };
        watch.next_meeting = (now + watch.stretch).min(self.spu.outbox.limit.0 + 1);
        if self.supervision.lap.is_none() {
            self.begin_lap(None);
        }
        self.set_due();
    }

    fn begin_lap(&mut self, trace: Option<Trace>) {
        self.supervision.lap = self.registers.first_chunk().map(|registers| Lap {
            pc: self.pc,
            began: self.spu.pipeline.now(),
            registers: *registers,
            effects: self.supervision.effects + self.stores,
            changes: self.spu.news.get().changes,
            counts: self.supervision.counts,
            port_uses: self.fetch.port_uses,
            steps: 0,
            trace,
        });
    }

    /// The length of a round, once a loop has twice come back to the same state. It would go on so
    /// until something changed at this SPE, so the host need not run it.
    fn polling_period(&mut self) -> Option<Cycles> {
        let lap = self.supervision.lap.as_mut()?;
        lap.steps += 1;
        if lap.pc != self.pc && lap.steps < POLLING_STEPS {
            return None;
        }
        let lap = self.supervision.lap.take()?;
        let unchanged = lap.pc == self.pc
            && lap.effects == self.supervision.effects + self.stores
            && lap.changes == self.spu.news.get().changes
            && lap.registers == self.registers[..128];
        let awaits_event =
            lap.counts != self.supervision.counts || self.spu.interrupts_enabled.get();
        // A loop that looks at nothing is endless. Under a cycle limit, it runs into that.
        if !unchanged || !awaits_event && lap.port_uses == self.fetch.port_uses && self.has_limit {
            return None;
        }
        let Some(trace) = lap.trace else {
            self.begin_lap(Some(Trace::default()));
            return None;
        };
        let polled =
            trace.polled_at_home().or(awaits_event.then_some(Polled::Count(Channel::EVENT_STATUS)));
        self.spu.outbox.notes.borrow_mut().polls = polled;
        (polled.is_some() || !self.has_limit).then(|| Cycles(self.spu.pipeline.now() - lap.began))
    }
}
