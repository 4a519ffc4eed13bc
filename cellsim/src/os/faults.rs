//! The mistakes of a PowerPC program, in words.

use super::loading::STACK_BYTES;
use super::state::Linux;
use crate::engines::ppe::code::Trap;
use crate::event::Action;
use crate::machine::mapping::Rights;
use crate::{CoreId, Fault, FaultKind, ThreadId};

/// Addresses below this come from a null pointer.
const NEAR_NULL: u64 = 1 << 12;

/// `stwu` and `stdu` of the stack pointer, and their indexed forms.
fn makes_frame(word: u32) -> bool {
    let is_update = match word >> 26 {
        37 => true,
        62 => word & 3 == 1,
        31 => matches!(word >> 1 & 0x3ff, 181 | 183),
        _ => false,
    };
    is_update && word >> 16 & 31 == 1
}

impl Linux {
    fn placed(&self, kind: FaultKind, message: String) -> Fault {
        let message = match self.current {
            ThreadId(0) => message,
            thread => format!("in {thread}, {message}"),
        };
        Fault::new(kind, message).placed(CoreId::Ppe, Some(self.now()), &self.site_of(self.current))
    }

    /// Ends the run, before any other instruction.
    pub(super) fn fail(&mut self, kind: FaultKind, message: String) {
        self.ask(Action::Fail(self.placed(kind, message)));
    }

    /// Warns, unless `subject` has had its warning.
    pub(super) fn warn_once(&mut self, subject: &str, message: String) {
        if self.refused.len() < 100 && self.refused.insert(subject.into()) {
            let warning = self.placed(FaultKind::SystemCall, message);
            self.outbox.notes.borrow_mut().warnings.push(warning);
        }
    }

    pub(super) fn word_at(&self, address: u32) -> u32 {
        u32::from_be_bytes(self.memory.load(address & !3))
    }

    pub(super) fn segmentation_fault(&mut self, address: u64, wanted: Rights) {
        let Some(registers) = self.context_of(self.current).map(|own| &own.registers) else {
            return;
        };
        let stack = registers.gpr[1] & (u64::MAX >> (64 - 8 * self.word_bytes()));
        let has_stack = self.regions.at(stack).is_some_and(|own| own.1.include(Rights::DATA));
        if wanted != Rights::EXECUTE && (makes_frame(self.word_at(registers.pc)) || !has_stack) {
            let message = format!(
                "the stack has overflowed, at {address:#x}; look for endless recursion, and keep large \
                 arrays static or on the heap, since the first thread has {} MiB",
                STACK_BYTES >> 20
            );
            return self.fail(FaultKind::StackOverflow, message);
        }
        let what = match wanted {
            Rights::READ => "a load from",
            Rights::WRITE => "a store to",
            _ => "a jump to",
        };
        let why = match self.regions.at(address) {
            _ if address < NEAR_NULL => {
                "which is a null pointer; check what `malloc`, `fopen` or their like returned"
            }
            Some((_, rights)) if wanted == Rights::WRITE && rights.include(Rights::READ) => {
                "which holds constants or code; copy the data before changing it"
            }
            Some(_) if wanted == Rights::EXECUTE => {
                "which is no code; check the function pointer, and look for an overrun array on the stack"
            }
            _ if address < self.machine.local_store_bytes().into() => {
                "which is not mapped; if it is a local-store address, add it to `spe_ls_area_get`"
            }
            _ => "which is not mapped; check the index, and whether the memory has been freed",
        };
        self.fail(FaultKind::Address, format!("segmentation fault: {what} {address:#x}, {why}"));
    }

    pub(super) fn trap(&mut self, cause: Trap) {
        let (kind, message) = match cause {
            Trap::Illegal(word) => (
                FaultKind::InvalidInstruction,
                format!("{word:#010x} is no instruction of the PPE; rebuild the program with `cellsim make`"),
            ),
            Trap::Privileged(word) => (
                FaultKind::InvalidInstruction,
                format!("the instruction {word:#010x} is only for an operating system; remove it"),
            ),
            Trap::TrapInstruction => (
                FaultKind::Halt,
                "the program trapped: it broke a rule of C, or damaged the heap by writing past a block or freeing one twice".into(),
            ),
            Trap::Misaligned(address) => (
                FaultKind::UnalignedAccess,
                format!("bus error: an atomic access at {address:#x} is not aligned to its size; align the variable"),
            ),
        };
        self.fail(kind, message);
    }
}
