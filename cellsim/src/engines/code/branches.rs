//! Branches, and the calls that are open.

use super::decoded::{Decoded, NO_SOURCE};
use super::interpreter::{Call, Flow, Interpreter, STACK_POINTER};
use crate::isa::{Class, Instruction, Quad};

/// Code that calls and never returns must not fill the host's memory.
const MOST_CALLS: usize = 4096;

impl Interpreter {
    /// An absent base register reads as zero, so one sum gives every form of target.
    #[inline(always)]
    pub(super) fn branch(&mut self, decoded: &Decoded, taken: bool) -> Flow {
        self.branch_from(self.word(decoded.sources[0]), decoded, taken, false)
    }

    /// A branch that sets a link register.
    #[inline(always)]
    pub(super) fn call(&mut self, decoded: &Decoded, taken: bool) -> Flow {
        self.branch_from(self.word(decoded.sources[0]), decoded, taken, true)
    }

    #[inline(always)]
    pub(super) fn branch_from(
        &mut self,
        base: u32,
        decoded: &Decoded,
        taken: bool,
        links: bool,
    ) -> Flow {
        let (spu, pipeline) = (&self.spu, &self.spu.pipeline);
        let target = spu.store.wrap(base.wrapping_add_signed(decoded.immediate)) & !3;
        let (position, ready) = ((self.pc / 4).into(), decoded.operands_ready(self));
        let cycle = pipeline.branch(self.pc, position, taken.then_some(target), ready);
        if links {
            let link = Quad::from_preferred(spu.store.wrap(self.pc + 4));
            self.set(decoded.target, link, cycle + pipeline.latency(Class::Branch));
        }
        if !taken {
            return self.fall_through();
        }
        if links {
            self.note_call(target);
        } else if decoded.sources[0] != NO_SOURCE {
            self.note_any_return(target);
        }
        if decoded.features != 0 {
            self.spu.interrupts_enabled.set(!decoded.has(Instruction::DISABLE_INTERRUPTS));
            self.supervise_soon();
        }
        self.jump(target)
    }

    #[inline(always)]
    pub(super) fn note_any_return(&mut self, target: u32) {
        self.calls.pop_if(|call| call.pc + 4 == target);
    }

    pub(super) fn note_call(&mut self, target: u32) {
        if self.calls.len() == MOST_CALLS {
            self.outer_calls += self.calls.drain(..MOST_CALLS / 2).len() as u64;
        }
        // A call of the next instruction only finds its own address.
        if target != self.pc + 4 {
            self.calls.push(Call { pc: self.pc, stack: self.word(STACK_POINTER) });
        }
    }
}
