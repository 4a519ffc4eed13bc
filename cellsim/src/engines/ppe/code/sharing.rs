//! Two threads on one core.
//!
//! They take turns by aligned pairs of instructions. They share the issue stage, so a short wait
//! inside a pair holds up both. A thread that would wait for longer leaves the core to the other.

use super::cpu::{Cpu, Flow};
use super::exit::{EXECUTE, Exit};
use super::lines::{Code, Place};
use crate::isa::ppc::Meaning;
use crate::{Activity, LINE_BYTES};
use std::mem::swap;

impl Cpu<'_> {
    /// Runs one instruction, and more of either thread while the clock is short of `until`.
    pub fn run_both(&mut self, code: &mut Code) -> Flow {
        // Where each thread's next instruction is, if that has been fetched.
        let (mut own, mut other) = (None, None);
        loop {
            self.end_pause();
            let pc = self.context.registers.pc;
            let place = match own {
                Some(place) => place,
                None => {
                    self.core.turn.is_kept = false;
                    self.fetch()?;
                    code.find(pc, self.memory, self.core)
                }
            };
            if let Err(stopped) = code.at(place).run(self, &[]) {
                // What has had no effect is tried again at once.
                let is_over = matches!(self.exit, Exit::Due | Exit::SystemCall(_));
                self.context.instructions += u64::from(is_over);
                self.core.turn.is_kept = !is_over;
                return Err(stopped);
            }
            self.context.instructions += 1;
            own = self.look_ahead(code, pc, place);
            if self.core.clock.now() >= self.until {
                return Ok(());
            }
            if !self.core.stays_with(self.thread, self.other_thread)
                && let Some(sibling) = &mut self.sibling
            {
                swap(&mut self.context, sibling);
                swap(&mut self.thread, &mut self.other_thread);
                swap(&mut own, &mut other);
                self.slot ^= 1;
                self.core.turn_to(self.slot);
            }
        }
    }

    /// After the instruction at `last`, works out when the next could issue, and whether the thread
    /// keeps its turn.
    #[inline(always)]
    fn look_ahead(&mut self, code: &mut Code, last: u32, place: Place) -> Option<Place> {
        let pc = self.context.registers.pc;
        let next = if pc ^ last < LINE_BYTES {
            Some(place.beside(pc))
        } else if self.allows(pc.into(), EXECUTE) && self.try_fetch() {
            Some(code.find(pc, self.memory, self.core))
        } else {
            None
        };
        let mut wants = self.thread.paused.0 + 1;
        if let Some(next) = next.map(|place| &code.at(place).decoded) {
            let (lead, fetched) = match next.meaning {
                Meaning::Load(_) | Meaning::Store(_) => (self.core.config.address_lead_cycles, 0),
                Meaning::Branch(_) => (0, self.thread.predictor.next_branch_fetched()),
                _ => (0, 0),
            };
            wants = wants.max(fetched).max(self.thread.sources_ready(&next.needs, lead));
        }
        let (now, config) = (self.core.clock.now(), &self.core.config);
        self.thread.wants = wants;
        self.core.turn.is_kept = last.is_multiple_of(8)
            && pc == last + 4
            && wants <= now + 1 + u64::from(config.shared_stall_cycles);
        if self.context.has_low_priority
            && !self.core.turn.is_kept
            && self.sibling.as_ref().is_some_and(|sibling| !sibling.has_low_priority)
        {
            self.thread.pause(Activity::Nop, now + u64::from(config.low_priority_cycles));
        }
        next
    }
}
