//! The life of a DMA command: bus requests while it runs, and its bytes when it ends.

use super::fabric::{Grant, Progress};
use super::queue::{Delivery, Part, Step, patch};
use super::route::{Line, Port};
use super::{Job, Kernel, Stores};
use crate::dma::{Kind, Piece};
use crate::event::{Action, Event, SpeSet};
use crate::memory::Place;
use crate::{CoreId, Cycle, DmaId, LINE_BYTES, LsAddr, SpeId, event_bit};

/// Beyond this many separate writes, the PPE is told that all of memory may have changed.
const MAX_OVERWRITTEN_RANGES: usize = 4096;

impl Kernel {
    pub(super) fn enqueue(&mut self, spe: SpeId, part: Part) {
        self.commands_created += 1;
        let id = DmaId(self.commands_created);
        self.emit(Event::DmaQueued { id, spe, command: &part.command });
        if part.command.kind.is_atomic() {
            return self.start_atomic(spe, id, part);
        }
        let ready = self.now + self.setup.machine.mfc.command_cycles.into();
        self.spes[spe.index()].queue.push(id, part, ready);
        self.pump_at(spe, ready);
    }

    pub(super) fn resume_list(&mut self, spe: SpeId, part: Part) {
        let ready = self.now + self.setup.machine.mfc.command_cycles.into();
        let Some(entry) = self.spes[spe.index()].queue.open_list(part.command.tag) else { return };
        let (id, command) = (entry.id, part.command.clone());
        if entry.stalled {
            entry.restart(part, ready);
        } else {
            entry.following.push(part);
        }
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
    pub(super) fn pump(&mut self, spe: SpeId, stores: Stores) -> bool {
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
    pub(super) fn request(&mut self, line: Line) {
        match self.fabric.request(self.now, line) {
            Grant::At(ready) => self.schedule(ready, Job::Move(line)),
            Grant::Refused(Some(room)) => self.schedule(room, Job::Admit(line.other())),
            Grant::Refused(None) => {}
        }
    }

    pub(super) fn admit(&mut self, memory: Port) {
        let (line, ready, next) = self.fabric.admit(self.now, memory);
        self.schedule(ready, Job::Move(line));
        next.into_iter().for_each(|room| self.schedule(room, Job::Admit(memory)));
    }

    pub(super) fn move_line(&mut self, line: Line) {
        let (spe, id) = (line.spe(), line.id());
        let at = match self.fabric.transfer(self.now, line.from(), line.to()) {
            Progress::Crossed(at, from) => return self.schedule(at, Job::Move(line.leaving(from))),
            Progress::Arrived(at) => at,
        };
        let unit = &mut self.spes[spe.index()];
        unit.store_accesses += 1;
        let Some(index) = unit.queue.position(id) else {
            return self.schedule(at, Job::AtomicDone(spe));
        };
        let entry = &mut unit.queue.entries[index];
        entry.arrives = entry.arrives.max(at);
        // The last line stays counted until it lands, so that the queue cannot end the command early.
        if entry.is_sent() && entry.in_flight == 1 {
            let end = entry.arrives;
            self.schedule(end, Job::Landed { spe, id });
        } else {
            entry.in_flight -= 1;
        }
        self.schedule(at + self.setup.machine.mfc.slot_reuse_cycles.into(), Job::FreeSlot(spe));
    }

    /// Moves the bytes of a command, or of a list up to its stall, and reports its end.
    pub(super) fn finish_part(&mut self, spe: SpeId, id: DmaId, stores: Stores) {
        let Some(index) = self.spes[spe.index()].queue.position(id) else { return };
        let entry = &mut self.spes[spe.index()].queue.entries[index];
        let (kind, tag, stalls) =
            (entry.part.command.kind, entry.part.command.tag, entry.part.command.stalls);
        let (pieces, data) =
            (std::mem::take(&mut entry.part.command.pieces), std::mem::take(&mut entry.part.data));
        self.copy(spe, kind, &pieces, &data, stores);

        let unit = &mut self.spes[spe.index()];
        if stalls {
            unit.queue.entries[index].stall(self.now);
            unit.stalled_tags |= tag.mask();
            unit.raise(event_bit::LIST_STALL);
        } else {
            let was_full =
                unit.queue.entries.len() == self.setup.machine.mfc.queue_commands as usize;
            unit.queue.remove(index);
            unit.tag_ended[usize::from(tag.0 & 31)] = self.now;
            unit.raise(if was_full { event_bit::QUEUE_SLOT } else { 0 });
            self.emit(Event::DmaDone { id, spe });
            self.check_tag_request(spe);
        }
        self.pump_at(spe, self.now);
        self.wake(spe);
        self.end_if_done();
    }

    pub(super) fn check_tag_request(&mut self, spe: SpeId) {
        if let Some(status) = self.spes[spe.index()].answer_tag_request() {
            let at = self.now + self.setup.machine.mfc.tag_status_cycles.into();
            self.spes[spe.index()].tag_status_due = Some(at);
            self.schedule(at, Job::TagStatus(spe, status));
        }
    }

    pub(super) fn report_tags(&mut self, spe: SpeId, status: u32) {
        let unit = &mut self.spes[spe.index()];
        // A later request withdraws an answer that is still on its way.
        if unit.tag_status_due.take_if(|due| *due == self.now).is_some() {
            unit.tag_status = Some(status);
            unit.raise(event_bit::TAG_STATUS);
            self.wake(spe);
        }
    }

    pub(super) fn copy(
        &mut self,
        spe: SpeId,
        kind: Kind,
        pieces: &[Piece],
        mut data: &[u8],
        stores: Stores,
    ) {
        for piece in pieces {
            self.setup.monitor.add_bytes(piece.bytes.into());
            if self.setup.timing_only {
                self.touch_registers(spe, kind, piece);
            } else if kind.is_get() {
                let bytes = self.fetch(piece, stores);
                self.deliver(spe, piece.local, bytes);
            } else if kind == Kind::Zero {
                self.store(spe, piece, &vec![0; piece.bytes as usize]);
            } else if let Some(bytes) = data.split_off(..piece.bytes as usize) {
                self.store(spe, piece, bytes);
            }
        }
    }

    /// Without data, a transfer still fills or empties a mailbox and wakes a polling SPE.
    fn touch_registers(&mut self, spe: SpeId, kind: Kind, piece: &Piece) {
        match Place::of(piece.remote) {
            Place::Register(other, offset) if kind.is_get() => {
                _ = self.read_register(other, offset)
            }
            Place::Register(other, offset) => {
                self.write_register(CoreId::Spe(spe), other, offset, 0)
            }
            Place::Store(other, _) if !kind.is_get() => {
                self.spes[other.index()].changes += 1;
                self.wake(other);
            }
            Place::Memory(address) if !kind.is_get() => self.note_store(spe, address, piece.bytes),
            _ => {}
        }
    }

    fn fetch(&mut self, piece: &Piece, stores: Stores) -> Vec<u8> {
        match Place::of(piece.remote) {
            Place::Memory(_) => self.setup.memory.read_bytes(piece.remote, piece.bytes as usize),
            Place::Register(other, offset) => {
                self.read_register(other, offset).to_be_bytes().into()
            }
            Place::Store(other, address) => {
                let mut bytes = vec![0; piece.bytes as usize];
                if let Some(store) = stores.get(other.index()) {
                    store.read(address, &mut bytes);
                }
                let source = [Piece { local: address, ..*piece }];
                self.spes[other.index()]
                    .deliveries
                    .iter()
                    .for_each(|new| patch(&source, &mut bytes, new));
                bytes
            }
        }
    }

    fn store(&mut self, spe: SpeId, piece: &Piece, bytes: &[u8]) {
        match Place::of(piece.remote) {
            Place::Memory(address) => {
                self.setup.memory.write(piece.remote, bytes);
                self.note_store(spe, address, piece.bytes);
            }
            Place::Store(other, address) => {
                self.deliver(other, address, bytes.into());
                self.spes[other.index()].changes += 1;
                self.wake(other);
            }
            Place::Register(other, offset) => {
                let word = bytes.first_chunk().copied().map_or(0, u32::from_be_bytes);
                self.write_register(CoreId::Spe(spe), other, offset, word);
            }
        }
    }

    /// A store to main memory takes its lines out of every other cache.
    fn note_store(&mut self, writer: SpeId, address: u32, bytes: u32) {
        let lines = address - address % LINE_BYTES..address + bytes;
        let too_many = self.overwritten.len() >= MAX_OVERWRITTEN_RANGES;
        match self.overwritten.last_mut() {
            Some(last) if last.start <= lines.start && lines.start <= last.end => {
                last.end = last.end.max(lines.end);
            }
            _ if too_many => {
                self.overwritten.clear();
                self.overwritten.push(0..u32::MAX);
            }
            _ => self.overwritten.push(lines.clone()),
        }
        self.spes[writer.index()].reservation.take_if(|held| lines.contains(&held.line));
        for other in SpeSet::first(self.spes.len()).iter().filter(|other| *other != writer) {
            if self.spes[other.index()].lose_lines(lines.clone()) {
                self.wake(other);
            }
        }
    }

    /// Stages bytes for an SPU, which may be running, and passes them to its waiting puts.
    fn deliver(&mut self, spe: SpeId, address: LsAddr, bytes: Vec<u8>) {
        let delivery = Delivery { at: self.now, address, bytes };
        let (unit, core) = (&mut self.spes[spe.index()], &mut self.cores[CoreId::Spe(spe).index()]);
        for entry in &mut unit.queue.entries {
            for part in std::iter::once(&mut entry.part).chain(&mut entry.following) {
                patch(&part.command.pieces, &mut part.data, &delivery);
            }
        }
        for request in core.requests.iter_mut().chain(&mut core.current) {
            if let Action::Dma(command) | Action::ResumeList(command) = &request.action {
                patch(&command.pieces, &mut request.data, &delivery);
            }
        }
        unit.deliveries.push_back(delivery);
        if self.setup.lockstep {
            unit.drop_overwritten_deliveries();
        }
    }
}
