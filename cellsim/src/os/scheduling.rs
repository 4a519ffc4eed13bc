//! Which thread runs on which hardware thread, and when one that waits may go on.

use super::records::{Seat, Wait};
use super::state::Linux;
use crate::engines::code::files::Errno;
use crate::event::{Action, Lull};
use crate::{Cycle, Cycles, ThreadId};

impl Linux {
    /// Does whatever has fallen due, and works out when the next thing does.
    pub(super) fn attend(&mut self) {
        self.thread_ids().for_each(|id| self.review_wait(id));
        if !self.steps.is_empty() {
            return;
        }
        (0..2).for_each(|slot| self.review_seat(slot));
        let now = self.now();
        let deadline = self.threads.iter().filter_map(|thread| thread.deadline).min();
        if self.seats.iter().all(|seat| seat.thread.is_none()) {
            let waits = self.threads.iter().filter_map(|thread| thread.wait.as_ref());
            let lull = waits.map(Wait::lull).max().unwrap_or(Lull::Idle);
            self.ask(Action::Await(lull, deadline.map(|deadline| deadline - now)));
            return;
        }
        if now >= self.next_meeting {
            self.ask(Action::Sync);
        }
        self.look_if_due();
        let slice = Cycles::from(self.machine.os.time_slice_cycles);
        let seats = self.seats.iter().filter_map(|seat| {
            seat.busy_until.or((!self.ready.is_empty()).then_some(seat.since + slice))
        });
        // Nothing tells Linux when one thread stores to what another spins on.
        let spins = self.threads.iter().any(|thread| matches!(thread.wait, Some(Wait::Spin(_))));
        let glance = spins.then_some(now + Cycles(512));
        let times = seats.chain(deadline).chain(glance).chain([self.next_look.0]);
        self.due = times.fold(self.next_meeting, Cycle::min);
    }

    fn review_wait(&mut self, id: ThreadId) {
        let (now, thread) = (self.now(), &self.threads[usize::from(id.0)]);
        let is_late = thread.deadline.is_some_and(|deadline| deadline <= now);
        match &thread.wait {
            Some(Wait::Futex(_)) if is_late => self.wake(id, Some(Err(Errno::TIMED_OUT))),
            Some(Wait::Sleep) if is_late => self.wake(id, Some(Ok(0))),
            Some(Wait::Stop(context, _)) => self.reap_if_stopped(id, *context),
            Some(Wait::FreeSpe) if self.may_have_spe(thread.ticket) => self.wake(id, None),
            Some(Wait::Events(list, wanted)) if is_late || self.is_any_ready(wanted) => {
                let (list, wanted) = (*list, wanted.clone());
                self.current = id;
                let count = self.report_events(list, &wanted);
                self.wake(id, Some(count));
            }
            Some(Wait::Spin(spin)) if self.has_changed(spin) => self.end_spin(id),
            _ => {}
        }
    }

    fn review_seat(&mut self, slot: usize) {
        let (now, seat) = (self.now(), &mut self.seats[slot]);
        if let Some(id) = seat.thread {
            if seat.busy_until.is_some_and(|until| until > now) {
                return;
            }
            seat.busy_until = None;
            let has_had_turn = now >= seat.since + self.machine.os.time_slice_cycles.into();
            let has_room = self.seats[1 - slot].thread.is_none();
            let gives_way = has_had_turn && self.ready.len() > usize::from(has_room);
            if self.thread(id).wait.is_none() && !gives_way {
                if has_had_turn && !self.ready.is_empty() {
                    self.seats[slot].since = now;
                }
                if let Some(context) = self.thread(id).context.take() {
                    self.processor.slots[slot] = Some(context);
                }
                return;
            }
            self.leave_processor(slot);
            self.seats[slot] = Seat::default();
            if self.thread(id).wait.is_none() {
                self.ready.push_back(id);
            }
        }
        let Some(id) = self.ready.pop_front() else { return };
        let is_free = std::mem::take(&mut self.thread(id).has_spun);
        let switch = if is_free { 0 } else { self.machine.os.thread_switch_cycles };
        self.seats[slot] =
            Seat { thread: Some(id), since: now, busy_until: Some(now + switch.into()), lap: None };
        self.look_soon();
    }

    /// The thread keeps its hardware thread, but runs none of its own instructions.
    pub(super) fn leave_processor(&mut self, slot: usize) {
        if let Some(mut context) = self.processor.slots[slot].take() {
            context.reservation = None;
            let id = context.thread;
            self.thread(id).context = Some(context);
        }
        self.due = self.now();
    }

    /// Makes the current thread wait, once its system call has taken its time.
    pub(super) fn block(&mut self, wait: Wait, longest: Option<Cycles>) {
        self.tickets += 1;
        let (ticket, deadline) = (self.tickets, longest.map(|longest| self.now() + longest));
        let thread = self.thread(self.current);
        (thread.wait, thread.deadline, thread.ticket) = (Some(wait), deadline, ticket);
    }

    /// Ends a thread's wait, and gives its system call a result.
    pub(super) fn wake(&mut self, id: ThreadId, result: Option<Result<u64, Errno>>) {
        result.into_iter().for_each(|result| self.set_result(id, result));
        let thread = self.thread(id);
        (thread.wait, thread.deadline) = (None, None);
        if self.seats.iter().all(|seat| seat.thread != Some(id)) {
            self.ready.push_back(id);
        }
        self.due = self.now();
    }

    /// An error is a positive number, with the summary overflow bit of `cr0` set.
    pub(super) fn set_result(&mut self, id: ThreadId, result: Result<u64, Errno>) {
        let Some(context) = &mut self.thread(id).context else { return };
        let registers = &mut context.registers;
        registers.gpr[3] = result.unwrap_or_else(|errno| errno.0.into());
        registers.cr = registers.cr & !(1 << 28) | u32::from(result.is_err()) << 28;
    }
}

impl Wait {
    fn lull(&self) -> Lull {
        match self {
            Wait::Events(_, wanted) if wanted.iter().any(|(_, bits)| bits & 7 != 0) => Lull::Mail,
            Wait::Events(_, wanted) if wanted.iter().any(|(_, bits)| bits & 56 != 0) => Lull::Dma,
            Wait::Spin(spin) => spin.contexts.map_or(Lull::Memory, |(_, lull)| lull),
            _ => Lull::Idle,
        }
    }
}
