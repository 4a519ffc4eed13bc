//! A thread of the program, which the operating system moves in and out of the processor.

use crate::engines::code::image::Image;
use crate::isa::ppc::Registers;
use crate::site::WITHIN_CALL;
use crate::{LsAddr, ThreadId};

/// Deeper calls are not followed.
const MOST_CALLS: usize = 4096;

/// A call that has not returned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Call {
    /// The address of the calling instruction.
    pub pc: u32,
    /// The caller's stack pointer.
    pub stack: u32,
    /// What library code was put down to before the call.
    outer: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Context {
    pub registers: Registers,
    pub thread: ThreadId,
    /// The innermost is last.
    pub calls: Vec<Call>,
    /// The address of the reserved line.
    pub reservation: Option<u32>,
    /// How many it has run.
    pub instructions: u64,
    pub(super) has_low_priority: bool,
    /// What code without a line is put down to, or 0.
    within: u32,
}

impl Context {
    /// `blamed` stands for the thread until it reaches code with lines. It may be 0.
    pub fn new(registers: Registers, thread: ThreadId, blamed: u32) -> Context {
        Context {
            registers,
            thread,
            calls: Vec::new(),
            reservation: None,
            instructions: 0,
            has_low_priority: false,
            within: blamed,
        }
    }

    /// The next instruction if it has a line, or else the innermost call that has one.
    pub fn blamed(&self, image: &Image) -> u32 {
        self.blamed_if(image.line_at(LsAddr(self.registers.pc)).is_some())
    }

    #[inline(always)]
    pub(super) fn blamed_if(&self, has_line: bool) -> u32 {
        if has_line || self.within == 0 { self.registers.pc } else { self.within }
    }

    #[inline]
    pub(super) fn enter_call(&mut self, has_line: bool) {
        self.leave_calls();
        if self.calls.len() < MOST_CALLS {
            let (pc, stack) = (self.registers.pc, self.registers.gpr[1] as u32);
            self.calls.push(Call { pc, stack, outer: self.within });
            if has_line {
                self.within = pc | WITHIN_CALL;
            }
        }
    }

    /// A call is over once the stack is back where it was, be that by a return or by `longjmp`.
    #[inline]
    pub(super) fn leave_calls(&mut self) {
        let stack = self.registers.gpr[1] as u32;
        while let Some(call) = self.calls.pop_if(|call| call.stack <= stack) {
            self.within = call.outer;
        }
    }
}
