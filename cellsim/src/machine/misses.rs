//! The PPE's misses and write-backs.

use super::job::Job;
use super::kernel::Kernel;
use super::request::NoStores;
use super::route::Line;
use crate::event::{Action, Answer, Event};
use crate::{CoreId, Cycle, EffAddr, Work};

impl Kernel {
    /// Sends a miss that was `asked` for earlier or now, unless too many are in flight.
    pub(super) fn miss(
        &mut self,
        line: EffAddr,
        evicted: Option<EffAddr>,
        asked: Cycle,
    ) -> Option<(Answer, Cycle)> {
        let slot_free = *self.misses.front()?;
        if slot_free <= self.now {
            return Some((self.send_miss(line, evicted), self.now));
        }
        if asked == self.now {
            self.schedule(slot_free, Job::MissEnded);
        }
        None
    }

    /// The PPE runs on under a miss, so it is told at once when the line will come, from the queues
    /// as they stand. The line then takes its turn with everyone else's.
    fn send_miss(&mut self, line: EffAddr, evicted: Option<EffAddr>) -> Answer {
        let ppe = self.fabric.ppe_port();
        let read = Line::of_ppe(ppe, self.fabric.memory_port(line.0 as u32), false);
        let least = self.now + self.setup.machine.ppe.memory_cycles.into();
        let arrives = least.max(self.fabric.foresee(self.now, read));
        self.request(read);
        if let Some(evicted) = evicted {
            self.request(Line::of_ppe(ppe, self.fabric.memory_port(evicted.0 as u32), true));
        }
        self.misses.pop_front();
        self.misses.push_back(arrives);
        Answer::Word((arrives - self.now).0.min(u32::MAX.into()) as u32)
    }

    /// Whether no SPE can do anything until the PPE sends it something.
    pub(super) fn spes_are_asleep(&self) -> bool {
        self.cores[1..].iter().zip(&self.spes).all(|(core, unit)| {
            let has_timer = unit.tag_status_due.is_some() || unit.decrementer_due.is_some();
            let has_traffic = !unit.queue.entries.is_empty() || unit.atomic.is_some();
            (core.blocked || core.finished)
                && !has_timer
                && !has_traffic
                && unit.reservation.is_none()
        })
    }

    /// Does all that a request for a miss at `at` would, if the PPE has the machine to itself. That
    /// is the usual case and several times quicker. Gives the answer and its time.
    pub fn miss_at_once(
        &mut self,
        at: Cycle,
        work: &Work,
        line: EffAddr,
        evicted: Option<EffAddr>,
    ) -> Option<(Answer, Cycle)> {
        let start = at.max(*self.misses.front()?);
        if !self.ppe_is_alone || start >= self.setup.limit {
            return None;
        }
        self.cores[0].running_past = Some(start);
        self.advance(start, &NoStores);
        self.now = at;
        self.emit(Event::Acted {
            core: CoreId::Ppe,
            work,
            action: &Action::Miss { line, evicted },
        });
        (self.now, self.cores[0].resumed, self.last_change) = (start, start, at);
        let answer = self.send_miss(line, evicted);
        self.emit(Event::Resumed { core: CoreId::Ppe, answer });
        Some((answer, start))
    }
}
