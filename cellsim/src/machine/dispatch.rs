//! The life of a request: it is taken up, tried until it can be done, and answered.

use super::job::Job;
use super::kernel::{Ending, Kernel};
use super::request::{Delivery, News, Reply, Request};
use super::spe_unit::SpeUnit;
use crate::event::{Action, Answer, Event};
use crate::{CoreId, Cycle, SpeId};

impl Kernel {
    /// Takes up a core's oldest request.
    pub(super) fn act(&mut self, core: CoreId) {
        let Some(mut request) = self.cores[core.index()].requests.pop_front() else { return };
        if core != CoreId::Ppe {
            self.note_accesses(core, &mut request);
        }
        for issued in std::mem::take(&mut request.notes.issued) {
            self.emit(Event::Issued { core, instruction: &issued });
        }
        if self.setup.observer.is_some()
            && !matches!(request.action, Action::Tick | Action::Sync)
            && let Some(place) = &request.site.compiled_place()
        {
            self.emit(Event::Located { core, place });
        }
        self.emit(Event::Acted { core, work: &request.work, action: &request.action });
        std::mem::take(&mut request.notes.warnings)
            .into_iter()
            .for_each(|warning| self.warn(warning));
        let spins = self.note_spin(core, &request);
        let state = &mut self.cores[core.index()];
        (state.current, state.blocked) = (Some(request), true);
        if let Some(deadlock) = spins.then(|| self.polling_deadlock()).flatten() {
            return self.end(Ending::Fault(deadlock));
        }
        match core {
            CoreId::Ppe => {
                self.last_change = self.now;
                self.notice_ppe_stores();
                self.take_process_notes();
                self.retry(core);
            }
            CoreId::Spe(spe) => {
                self.note_stop(spe);
                self.wake(spe)
            }
        }
    }

    /// Something changed at `spe`, so it or the PPE may be able to go on.
    pub(super) fn wake(&mut self, spe: SpeId) {
        if self.spes[spe.index()].check_decrementer(self.now) {
            self.last_change = self.now;
        }
        self.retry(CoreId::Spe(spe));
        self.run_ahead(CoreId::Spe(spe));
        self.retry(CoreId::Ppe);
    }

    pub(super) fn retry(&mut self, core: CoreId) {
        let state = &mut self.cores[core.index()];
        let Some(mut request) = state.current.take_if(|_| state.blocked) else { return };
        let outcome = match (&request.action, core) {
            (Action::Fail(_) | Action::Finish | Action::Exit, _) => None,
            (_, CoreId::Spe(spe)) => self.attempt_on_spe(spe, &mut request),
            (_, CoreId::Ppe) => self.attempt_on_ppe(&mut request),
        };
        let last = match &request.action {
            Action::Fail(fault) => Some(Some(self.with_likely_cause(fault.clone()))),
            Action::Finish | Action::Exit => Some(None),
            _ => None,
        };
        let exits = request.action == Action::Exit;
        let state = &mut self.cores[core.index()];
        state.current = Some(request);
        state.blocked = outcome.is_none() && last.is_none();
        state.finished = last.is_some();
        if let Some((answer, at)) = outcome {
            self.schedule(at, Job::Resume(core, answer));
        }
        match last.flatten() {
            Some(fault) => self.end(Ending::Fault(fault)),
            None if exits => self.end(Ending::Done),
            None => self.end_if_done(),
        }
    }

    pub(super) fn end_if_done(&mut self) {
        let drained = |unit: &SpeUnit| unit.queue.entries.is_empty() && unit.atomic.is_none();
        if self.cores[0].finished && self.spes_are_done() && self.spes.iter().all(drained) {
            self.end(Ending::Done);
        }
    }

    /// Whether `spe` has finished, or was never started.
    pub(super) fn is_inactive(&self, spe: SpeId) -> bool {
        let core = &self.cores[CoreId::Spe(spe).index()];
        let unstarted = core
            .current
            .as_ref()
            .is_some_and(|request| matches!(request.action, Action::AwaitStart | Action::Stop(_)));
        core.finished || unstarted && core.blocked && !self.spes[spe.index()].started
    }

    pub(super) fn spes_are_done(&self) -> bool {
        SpeId::first(self.spes.len()).all(|spe| self.is_inactive(spe))
    }

    pub(super) fn resume(&mut self, core: CoreId, answer: Answer) {
        self.emit(Event::Resumed { core, answer });
        let state = &mut self.cores[core.index()];
        state.resumed = self.now;
        let Some(request) = state.current.take().filter(|request| request.waits) else { return };
        let mut reply = Reply { at: self.now, answer, ..Reply::default() };
        match (core, &request.action) {
            (CoreId::Ppe, action) => {
                reply.overwritten = std::mem::take(&mut self.overwritten);
                self.tell_process(&mut reply);
                self.ppe_is_alone = matches!(action, Action::Miss { .. }) && self.spes_are_asleep();
            }
            (CoreId::Spe(spe), &Action::WaitTags(mask)) if !self.setup.lockstep => {
                let unit = &mut self.spes[spe.index()];
                reply.deliveries =
                    deliveries_until(unit, unit.tags_ended(mask).unwrap_or(self.now));
            }
            (CoreId::Spe(spe), _) => {
                let unit = &mut self.spes[spe.index()];
                reply.deliveries = deliveries_until(unit, self.now);
                reply.visits = std::mem::take(&mut unit.visits);
                reply.parcel = unit.parcel.take();
                reply.news = News {
                    interrupts: unit.event_ready && unit.events & unit.event_mask != 0,
                    dma_outstanding: !unit.queue.entries.is_empty() || unit.atomic.is_some(),
                    tags_requested: unit.tag_request.is_some() || unit.tag_status_due.is_some(),
                    store_accesses: unit.store_accesses,
                    changes: unit.changes,
                };
            }
        }
        self.release(core, reply);
    }

    fn release(&mut self, core: CoreId, reply: Reply) {
        let state = &mut self.cores[core.index()];
        (state.running_past, state.reply) = (Some(reply.at), Some(reply));
        self.has_changed = true;
    }

    /// Answers a tag wait that lies in the kernel's future, once its tags are idle. The answer
    /// cannot change, and it lets a double-buffered SPE run a whole block ahead of the others.
    pub(super) fn run_ahead(&mut self, core: CoreId) {
        let (CoreId::Spe(spe), false) = (core, self.setup.lockstep) else { return };
        let requests = &mut self.cores[core.index()].requests;
        let Some(&Request { at, action: Action::WaitTags(mask), waits: true, .. }) =
            requests.back().map(|request| &**request)
        else {
            return;
        };
        // A program has been left once it passes the limit, and cannot go on.
        if at > self.setup.limit {
            return;
        }
        let adds_to_tags = |request: &Request| match &request.action {
            Action::Dma(command) | Action::ResumeList(command) => command.tag.mask() & mask != 0,
            _ => false,
        };
        let unit = &mut self.spes[spe.index()];
        let Some(ended) =
            unit.tags_ended(mask).filter(|_| !requests.iter().any(|own| adds_to_tags(own)))
        else {
            return;
        };
        requests.back_mut().into_iter().for_each(|request| request.waits = false);
        let at = at.max(ended + self.setup.machine.mfc.tag_status_cycles.into());
        let deliveries = deliveries_until(unit, ended);
        self.release(
            core,
            Reply { at, answer: Answer::Word(mask), deliveries, ..Reply::default() },
        );
    }
}

fn deliveries_until(unit: &mut SpeUnit, time: Cycle) -> Vec<Delivery> {
    let count = unit.deliveries.partition_point(|delivery| delivery.at <= time);
    unit.deliveries.drain(..count).collect()
}
