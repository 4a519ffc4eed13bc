//! Atomic commands. Each SPE's atomic unit caches one line, which others' stores take away.

use super::queue::Part;
use crate::dma::Kind;
use crate::event::Event;
use crate::machine::job::Job;
use crate::machine::kernel::Kernel;
use crate::machine::request::Stores;
use crate::machine::route::{Line, Port};
use crate::machine::spe_unit::{Atomic, Reservation};
use crate::{DmaId, LINE_BYTES, SpeId};

fn line_of(part: &Part) -> u32 {
    part.command.pieces.first().map_or(0, |piece| piece.remote.0 as u32)
}

impl Kernel {
    /// Another SPE that has the line in its cache.
    fn other_holder(&self, spe: SpeId, line: u32) -> Option<Port> {
        let holds =
            |other: &SpeId| *other != spe && self.spes[other.index()].held_line == Some(line);
        SpeId::first(self.spes.len()).find(holds).map(|other| self.fabric.spe_port(other))
    }

    pub(in crate::machine) fn start_atomic(&mut self, spe: SpeId, id: DmaId, part: Part) {
        // A store must first take the line out of the other caches.
        let mut owned = self.now;
        if let Some(holder) =
            self.other_holder(spe, line_of(&part)).filter(|_| part.command.kind.is_put())
        {
            owned = self.fabric.invalidate(self.now, self.fabric.spe_port(spe), holder);
        }
        let unit = &mut self.spes[spe.index()];
        (unit.atomic, unit.atomic_status) = (Some(Atomic { id, part, queued: self.now }), None);
        self.schedule(owned + self.setup.machine.mfc.atomic_cycles.into(), Job::AtomicLookup(spe));
    }

    /// Ends the command if its line is here, and otherwise fetches that from a cache or memory.
    pub(in crate::machine) fn look_up_atomic(&mut self, spe: SpeId, stores: &dyn Stores) {
        let unit = &self.spes[spe.index()];
        let Some(Atomic { id, part, .. }) = &unit.atomic else { return };
        let line = line_of(part);
        if unit.held_line == Some(line) || part.command.kind == Kind::PutConditional {
            return self.finish_atomic(spe, stores);
        }
        let other = self.other_holder(spe, line).unwrap_or(self.fabric.memory_port(line));
        self.request(Line::new(spe, *id, self.fabric.spe_port(spe), other, false, LINE_BYTES));
    }

    pub(in crate::machine) fn finish_atomic(&mut self, spe: SpeId, stores: &dyn Stores) {
        let is_conditional = |own: &Atomic| own.part.command.kind == Kind::PutConditional;
        if self.spes[spe.index()].atomic.as_ref().is_some_and(is_conditional) {
            self.notice_ppe_stores();
        }
        let unit = &mut self.spes[spe.index()];
        let Some(Atomic { id, part, .. }) = unit.atomic.take() else { return };
        let command = &part.command;
        let Some(piece) = command.pieces.first() else { return };
        let line = piece.remote.0 as u32;
        let reserved = unit.reservation.as_ref().is_some_and(|held| held.line == line);
        let failed = command.kind == Kind::PutConditional && !reserved;
        if failed {
            (unit.reservation, self.last_change) = (None, self.now);
        } else {
            let mut bytes = [0; LINE_BYTES as usize];
            self.setup.memory.copy_out(piece.remote, &mut bytes);
            unit.held_line = Some(line);
            unit.reservation.take_if(|held| held.line == line);
            if command.kind.is_get() {
                unit.reservation = Some(Reservation { line, bytes });
            }
            // A lock that is spun on by storing what is there already is still only polled.
            let unchanged = (part.data == bytes).then_some(self.last_change);
            self.copy(spe, id, &part, stores);
            self.last_change = unchanged.unwrap_or(self.last_change);
        }
        self.order(|order| order.ended(id, false));
        let unit = &mut self.spes[spe.index()];
        unit.atomic_status = Some(match command.kind {
            Kind::GetReserved => 4,
            Kind::PutUnconditional => 2,
            _ => failed.into(),
        });
        unit.changes += 1;
        self.emit(Event::DmaDone { id, spe });
        self.wake(spe);
        self.end_if_done();
    }
}
