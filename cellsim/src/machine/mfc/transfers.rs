//! The life of a DMA command: its bus requests, and the report of its end.

use super::queue::{Part, Step};
use crate::address_map::Place;
use crate::check::order::Agent;
use crate::event::{Event, WideSpeSet};
use crate::machine::fabric::{Grant, Progress};
use crate::machine::job::{Job, Traffic};
use crate::machine::kernel::Kernel;
use crate::machine::request::Stores;
use crate::machine::route::{Line, Port};
use crate::{CoreId, Cycle, DmaId, Site, SpeId, event_bit};

/// The local stores that a command reaches into from outside.
fn visited(spe: SpeId, part: &Part) -> WideSpeSet {
    let others = part.command.pieces.iter().filter_map(|piece| match Place::of(piece.remote) {
        Place::Store(other, _) => Some(other),
        _ => None,
    });
    WideSpeSet(
        others.chain(part.proxy.map(|_| spe)).fold(0, |set, spe| set | WideSpeSet::of(spe).0),
    )
}

impl Kernel {
    pub(in crate::machine) fn enqueue(
        &mut self,
        spe: SpeId,
        part: Part,
        giver: Agent,
        site: &Site,
    ) {
        self.check_mapped(part.proxy.unwrap_or(CoreId::Spe(spe)), &part.command, site);
        self.commands_created += 1;
        let id = DmaId(self.commands_created);
        self.emit(Event::DmaQueued { id, spe, command: &part.command });
        let now = self.now;
        self.order(|order| order.queued(giver, spe, id, &part.command, now, site.clone()));
        if part.command.kind.is_atomic() {
            return self.start_atomic(spe, id, part);
        }
        let ready = self.now + self.setup.machine.mfc.command_cycles.into();
        self.spes[spe.index()].queue.push(id, part, now, ready);
        self.pump_at(spe, ready);
    }

    pub(in crate::machine) fn resume_list(&mut self, spe: SpeId, part: Part) {
        let ready = self.now + self.setup.machine.mfc.command_cycles.into();
        let Some(entry) = self.spes[spe.index()].queue.open_list(part.command.tag) else { return };
        let (id, command) = (entry.id, part.command.clone());
        if entry.stalled {
            entry.restart(part, ready);
        } else {
            entry.following.push(part);
        }
        self.order(|order| order.resumed(id));
        self.emit(Event::DmaQueued { id, spe, command: &command });
        self.pump_at(spe, ready);
    }

    fn pump_at(&mut self, spe: SpeId, at: Cycle) {
        let due = &mut self.spes[spe.index()].pump_due;
        if due.is_none_or(|due| at < due) {
            *due = Some(at);
            self.schedule(at, Job::Pump(spe));
        }
    }

    fn port_of(&self, place: Place) -> Port {
        match place {
            Place::Memory(address) => self.fabric.memory_port(address),
            Place::Store(spe, _) | Place::Register(spe, _) => self.fabric.spe_port(spe),
        }
    }

    /// Sends the bus requests that may go now. Returns whether a command ended.
    #[inline(always)]
    pub(in crate::machine) fn pump(&mut self, spe: SpeId, stores: &dyn Stores) -> bool {
        let mut ended = false;
        loop {
            let (unit, mfc) = (&mut self.spes[spe.index()], &self.setup.machine.mfc);
            if unit.requests_in_flight >= mfc.outstanding_requests {
                return ended;
            }
            let step = match unit.next_request > self.now && !unit.queue.entries.is_empty() {
                true => Step::NotBefore(unit.next_request),
                false => unit.queue.step(self.now, mfc.list_element_cycles.into()),
            };
            match step {
                Step::Nothing => return ended,
                Step::NotBefore(at) => {
                    self.pump_at(spe, at);
                    return ended;
                }
                Step::Empty(id) => {
                    self.finish_part(spe, id, stores);
                    ended = true;
                }
                Step::Request { id, kind, address, bytes } => {
                    unit.requests_in_flight += 1;
                    unit.next_request = self.now + mfc.request_cycles.into();
                    let (asker, other) =
                        (self.fabric.spe_port(spe), self.port_of(Place::of(address)));
                    self.request(Line::new(spe, id, asker, other, !kind.is_get(), bytes));
                }
            }
        }
    }

    #[inline(always)]
    pub(in crate::machine) fn request(&mut self, line: Line) {
        match self.fabric.request(self.now, line) {
            Grant::At(ready) => self.schedule(ready, Job::Traffic(Traffic::Move(line))),
            Grant::Refused(Some(room)) => {
                self.schedule(room, Job::Traffic(Traffic::Admit(line.other())))
            }
            Grant::Refused(None) => {}
        }
    }

    #[inline(always)]
    pub(in crate::machine) fn admit(&mut self, memory: Port) {
        let (line, ready, next) = self.fabric.admit(self.now, memory);
        self.schedule(ready, Job::Traffic(Traffic::Move(line)));
        next.into_iter().for_each(|room| self.schedule(room, Job::Traffic(Traffic::Admit(memory))));
    }

    /// Returns whether a visit to a local store has fallen due.
    #[inline(always)]
    pub(in crate::machine) fn move_line(&mut self, line: Line) -> bool {
        let at = match self.fabric.transfer(self.now, line.from(), line.to()) {
            Progress::Crossed(at, from) => {
                self.schedule(at, Job::Traffic(Traffic::Move(line.leaving(from))));
                return false;
            }
            Progress::Arrived(at) => at,
        };
        let (spe, id) = (line.spe(), line.id());
        // The PPE's lines belong to no SPE.
        let Some(unit) = self.spes.get_mut(spe.index()) else { return false };
        unit.store_accesses += 1;
        let Some(index) = unit.queue.position(id) else {
            self.schedule(at, Job::AtomicDone(spe));
            return false;
        };
        let (entry, mut visits) = (&mut unit.queue.entries[index], false);
        entry.arrives = entry.arrives.max(at);
        // The last line stays counted until it lands, so that the queue cannot end the command early.
        if entry.is_sent() && entry.in_flight == 1 {
            let (end, stores) = (entry.arrives, visited(spe, &entry.part));
            visits = stores.0 != 0;
            self.visits_due.extend(visits.then_some((end, stores)));
            self.schedule(end, Job::Landed { spe, id });
        } else {
            entry.in_flight -= 1;
        }
        self.schedule(
            at + self.setup.machine.mfc.slot_reuse_cycles.into(),
            Job::Traffic(Traffic::FreeSlot(spe)),
        );
        visits
    }

    pub(in crate::machine) fn land(&mut self, spe: SpeId, id: DmaId, stores: &dyn Stores) {
        self.visits_due.retain(|(at, _)| *at > self.now);
        self.finish_part(spe, id, stores);
    }

    /// Moves the bytes of a command, or of a list up to its stall, and reports its end.
    fn finish_part(&mut self, spe: SpeId, id: DmaId, stores: &dyn Stores) {
        let Some(index) = self.spes[spe.index()].queue.position(id) else { return };
        let part = self.spes[spe.index()].queue.entries[index].part.take_contents();
        let (tag, stalls) = (part.command.tag, part.command.stalls);
        self.copy(spe, id, &part, stores);
        self.order(|order| order.ended(id, stalls));

        let unit = &mut self.spes[spe.index()];
        if stalls {
            unit.queue.entries[index].stall(self.now);
            unit.stalled_tags |= tag.mask();
            unit.raise(event_bit::LIST_STALL);
        } else {
            let was_full =
                unit.queue.spu_commands() == self.setup.machine.mfc.queue_commands as usize;
            unit.queue.remove(index);
            if part.proxy.is_none() {
                unit.tag_ended[usize::from(tag.0 & 31)] = self.now;
            }
            unit.raise(if was_full && part.proxy.is_none() { event_bit::QUEUE_SLOT } else { 0 });
            self.emit(Event::DmaDone { id, spe });
            self.check_tag_request(spe);
        }
        self.pump_at(spe, self.now);
        self.wake(spe);
        self.end_if_done();
    }

    /// Sends the answer to an open request for tag status on its way, and says whether there was one.
    pub(in crate::machine) fn check_tag_request(&mut self, spe: SpeId) -> bool {
        let Some((status, latest)) = self.spes[spe.index()].answer_tag_request() else {
            return false;
        };
        let at = self.now + self.setup.machine.mfc.tag_status_cycles.into();
        self.spes[spe.index()].tag_status_due = Some((at, latest));
        self.schedule(at, Job::TagStatus(spe, status));
        true
    }

    pub(in crate::machine) fn report_tags(&mut self, spe: SpeId, status: u32) {
        let unit = &mut self.spes[spe.index()];
        // A later request withdraws an answer that is still on its way.
        if let Some((_, latest)) = unit.tag_status_due.take_if(|(due, _)| *due == self.now) {
            unit.tag_status = Some((status, latest));
            unit.raise(event_bit::TAG_STATUS);
            self.wake(spe);
        }
    }
}
