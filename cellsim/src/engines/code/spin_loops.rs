//! Tells the race checker of a loop that waits for a flag, even if it finds the flag set at once.

use super::interpreter::Interpreter;
use crate::address_map::Place;
use crate::check::access::in_store;
use crate::check::marks::{FETCHED, REPORT_LOAD};
use crate::dma::{Piece, overlap};
use crate::isa::{Class, Field, Instruction, Op, Operand};
use crate::{Channel, LINE_BYTES, LsAddr, Site};

/// A waiting loop is short: this many instructions at most lie on either side of its load.
const REACH: u32 = 48;
const REMEMBERED_GETS: usize = 16;

/// Where a relative branch that is no call goes.
fn destination(address: u32, own: &Instruction) -> Option<u32> {
    let is_relative = matches!(own.op.operands(), [.., Operand::Immediate(Field::Relative)]);
    (own.op.class() == Class::Branch && is_relative && own.target().is_none())
        .then(|| address.wrapping_add_signed(own.immediate))
}

impl Interpreter {
    pub(super) fn note_get(&mut self, get: Piece) {
        if self.spu.stamps.are_kept() && get.bytes <= LINE_BYTES {
            self.small_gets.retain(|earlier| earlier.local != get.local);
            self.small_gets.truncate(REMEMBERED_GETS);
            self.small_gets.insert(0, get);
            self.spu.marks.set(get.local_range(), FETCHED);
        }
    }

    fn instructions_from(&self, start: u32) -> impl Iterator<Item = (u32, Instruction)> {
        let decode = |address| {
            Some((address, Instruction::decode(u32::from_be_bytes(self.spu.store.load(address)))?))
        };
        (start..).step_by(4).take(2 * REACH as usize).map_while(decode)
    }

    /// Names the loop that starts at `pc`. A compiler moves other lines' work into it, but no branch.
    pub(super) fn site_of_loop(&self) -> Site {
        let branch =
            self.instructions_from(self.pc).find(|(_, own)| own.op.class() == Class::Branch);
        match branch.filter(|_| self.launch.image.is_compiled()) {
            Some((at, _)) => Site::Code(LsAddr(self.blamed(at)), self.launch.image.clone()),
            None => self.site(),
        }
    }

    /// The loop around the load at `pc`, if the value that it loads decides whether that goes on.
    fn loop_of_load(&self) -> Option<Vec<Instruction>> {
        let (mut derived, mut is_tested) = (0u128, false);
        for (address, own) in self.instructions_from(self.pc).take(REACH as usize) {
            let depends = address == self.pc
                || own.sources().into_iter().flatten().any(|source| derived >> source & 1 == 1);
            is_tested |= depends && own.op.class() == Class::Branch;
            if let Some(top) = destination(address, &own).filter(|top| *top <= self.pc) {
                let body = self.instructions_from(top).take_while(|(at, _)| *at <= address);
                return (is_tested && self.pc - top <= 4 * REACH)
                    .then(|| body.map(|(_, own)| own).collect());
            }
            if let Some(target) = own.target() {
                derived = derived & !(1 << target) | u128::from(depends) << target;
            }
        }
        None
    }

    /// Looks at the first load of a quadword that came by a small get, or from another core.
    #[cold]
    pub(super) fn note_any_spin(&self, quad: u32, base: [u8; 2]) {
        let (marks, bytes) =
            (self.spu.marks.at(quad, false), u64::from(quad)..u64::from(quad) + 16);
        self.spu.marks.clear(bytes.clone(), FETCHED);
        let Some(body) =
            (marks & (FETCHED | REPORT_LOAD) != 0).then(|| self.loop_of_load()).flatten()
        else {
            return;
        };
        // A call may hold the get.
        let gives_command = |own: &Instruction| match own.op {
            Op::Wrch => own.ra == Channel::COMMAND.0,
            op => op.class() == Class::Branch && own.target().is_some(),
        };
        let moves_on = |own: &Instruction| {
            own.op == Op::Rdch || own.target().is_some_and(|target| base.contains(&target))
        };
        let brought = |get: &&Piece| overlap(get.local_range(), bytes.clone()).is_some();
        let polled = match marks & REPORT_LOAD {
            0 => {
                self.small_gets.iter().find(brought).filter(|_| body.iter().any(gives_command)).map(
                    |get| match Place::of(get.remote) {
                        Place::Store(spe, at) => {
                            in_store(spe, Piece { local: at, ..*get }.local_range())
                        }
                        _ => get.remote_range(),
                    },
                )
            }
            _ => (!body.iter().any(moves_on)).then(|| in_store(self.spu.id, bytes.clone())),
        };
        self.spu.outbox.notes.borrow_mut().footprint.polled.extend(polled);
    }
}
