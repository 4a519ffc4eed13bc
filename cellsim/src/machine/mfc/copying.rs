//! The bytes of a command, which all move when it ends.

use super::queue::{Part, patch};
use crate::address_map::Place;
use crate::check::order::Agent;
use crate::dma::{Kind, Piece};
use crate::event::Action;
use crate::machine::kernel::Kernel;
use crate::machine::registers::Caller;
use crate::machine::request::{Delivery, Stores, Visit};
use crate::{CoreId, DmaId, LINE_BYTES, LsAddr, Site, SpeId};

/// Beyond this many separate writes, the PPE is told that all of memory may have changed.
const MAX_OVERWRITTEN_RANGES: usize = 4096;

impl Kernel {
    pub(super) fn copy(&mut self, spe: SpeId, id: DmaId, part: &Part, stores: &dyn Stores) {
        let (kind, mut data) = (part.command.kind, &part.data[..]);
        let caller = (part.proxy.unwrap_or(CoreId::Spe(spe)), Agent::Command(id));
        self.count_transfer(spe, part.proxy.is_some());
        self.check_for_races(spe, id, part, stores);
        for piece in &part.command.pieces {
            self.setup.monitor.add_bytes(piece.bytes.into());
            if self.setup.timing_only {
                self.touch_registers(caller, spe, kind, piece);
            } else if kind.is_get() {
                let bytes = self.fetch(caller, piece, stores);
                self.deliver(spe, piece.local, bytes);
            } else if kind == Kind::Zero {
                self.store(caller, spe, piece, &vec![0; piece.bytes as usize]);
            } else if part.proxy.is_some() {
                self.store(caller, spe, piece, &self.read_store(spe, *piece, stores));
            } else if let Some(bytes) = data.split_off(..piece.bytes as usize) {
                self.store(caller, spe, piece, bytes);
            }
        }
        if !kind.is_get() && kind != Kind::Empty || part.proxy.is_some() {
            self.last_change = self.now;
        }
    }

    fn check_for_races(&mut self, spe: SpeId, id: DmaId, part: &Part, stores: &dyn Stores) {
        let (Some(races), command) = (&mut self.races, &part.command) else { return };
        races.transferring(spe, id, command, &|spe| Some(stores.of(spe)?.1));
        races.take_found().into_iter().for_each(|race| self.warn(race));
        for piece in command.pieces.iter().filter(|_| self.setup.lockstep) {
            let writes = !command.kind.is_get();
            if let Place::Store(other, local) = Place::of(piece.remote)
                && (other != spe || part.proxy.is_some())
            {
                let bytes = Piece { local, ..*piece }.local_range();
                self.spes[other.index()].note_visit(Visit { bytes, writes });
            }
            if part.proxy.is_some() {
                self.spes[spe.index()]
                    .note_visit(Visit { bytes: piece.local_range(), writes: !writes });
            }
        }
    }

    /// Without data, a transfer still fills or empties a mailbox and wakes a polling SPE.
    fn touch_registers(&mut self, caller: Caller, spe: SpeId, kind: Kind, piece: &Piece) {
        match Place::of(piece.remote) {
            Place::Register(other, offset) if kind.is_get() => {
                _ = self.read_register(caller, other, offset, &Site::Unknown)
            }
            Place::Register(other, offset) => self.write_register(caller, other, offset, 0),
            Place::Store(other, _) if !kind.is_get() => {
                self.spes[other.index()].changes += 1;
                self.wake(other);
            }
            Place::Memory(address) if !kind.is_get() => self.note_store(spe, address, piece.bytes),
            _ => {}
        }
    }

    fn fetch(&mut self, caller: Caller, piece: &Piece, stores: &dyn Stores) -> Vec<u8> {
        match Place::of(piece.remote) {
            Place::Memory(_) => {
                let mut bytes = vec![0; piece.bytes as usize];
                self.setup.memory.copy_out(piece.remote, &mut bytes);
                bytes
            }
            Place::Register(other, offset) => {
                self.read_register(caller, other, offset, &Site::Unknown).to_be_bytes().into()
            }
            Place::Store(other, local) => self.read_store(other, Piece { local, ..*piece }, stores),
        }
    }

    /// The local end of `piece`, with what has arrived there and its SPU has yet to see.
    pub(crate) fn read_store(&self, spe: SpeId, piece: Piece, stores: &dyn Stores) -> Vec<u8> {
        let mut bytes = vec![0; piece.bytes as usize];
        stores.of(spe).into_iter().for_each(|(store, _)| store.read(piece.local, &mut bytes));
        let replied =
            self.cores[CoreId::Spe(spe).index()].reply.iter().flat_map(|reply| &reply.deliveries);
        replied
            .chain(&self.spes[spe.index()].deliveries)
            .for_each(|new| patch(&[piece], &mut bytes, new));
        bytes
    }

    fn store(&mut self, caller: Caller, spe: SpeId, piece: &Piece, bytes: &[u8]) {
        match Place::of(piece.remote) {
            Place::Memory(address) => {
                self.setup.memory.copy_in(piece.remote, bytes);
                self.note_store(spe, address, piece.bytes);
            }
            Place::Store(other, address) => {
                self.deliver(other, address, bytes.into());
                self.spes[other.index()].changes += 1;
                self.wake(other);
            }
            Place::Register(other, offset) => {
                let word = bytes.first_chunk().copied().map_or(0, u32::from_be_bytes);
                self.write_register(caller, other, offset, word);
            }
        }
    }

    /// A store to main memory takes its lines out of every other cache.
    fn note_store(&mut self, writer: SpeId, address: u32, bytes: u32) {
        let lines = address - address % LINE_BYTES..address + bytes;
        self.note_write_for_process(writer, &lines);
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
        // An atomic put has given up its own reservation already, so only a plain one raises the event.
        self.spes[writer.index()].lose_reservation(&lines);
        for other in SpeId::first(self.spes.len()).filter(|other| *other != writer) {
            if self.spes[other.index()].lose_lines(lines.clone()) {
                self.wake(other);
            }
        }
    }

    /// Stages bytes for an SPU, which may be running, and passes them to its waiting puts.
    pub(in crate::machine) fn deliver(&mut self, spe: SpeId, address: LsAddr, bytes: Vec<u8>) {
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
