//! A system call that is being served.

use super::records::Wait;
use super::state::Linux;
use crate::engines::code::host::descriptors::{Handles, Refusal, Served};
use crate::engines::ppe::code::Code;
use crate::{Cycles, FaultKind};

/// The result for `r3`, or none if that is set later or not at all.
pub(super) type Outcome = Served<Option<u64>>;

pub(super) const DONE: Outcome = Ok(Some(0));

pub(super) struct Call<'c> {
    pub linux: &'c mut Linux,
    pub handles: &'c mut Handles,
    pub code: &'c mut Code,
    pub slot: usize,
    /// Cut to the width of the program.
    pub arguments: [u64; 6],
    /// What it costs beyond any system call.
    pub cycles: u64,
    /// Whether it changes nothing, so that a loop around it may sleep.
    pub only_asks: bool,
}

impl Call<'_> {
    pub fn words<const N: usize>(&self) -> [u32; N] {
        std::array::from_fn(|index| self.arguments[index] as u32)
    }

    pub fn charge_copy(&mut self, bytes: usize) {
        self.cycles += bytes as u64 * u64::from(self.linux.machine.os.copy_kib_cycles) / 1024;
    }

    pub fn block(&mut self, wait: Wait, longest: Option<Cycles>) -> Outcome {
        self.linux.block(wait, longest);
        Ok(None)
    }

    /// The thread will make the same call again.
    pub fn again(&mut self) -> Outcome {
        let contexts = self.linux.thread(self.linux.current).context.iter_mut();
        contexts.for_each(|context| context.registers.pc -= 4);
        Ok(None)
    }

    /// Whether the time that comes before the call's effect has been spent. If not, it now is.
    pub fn has_paid(&mut self, cycles: u32) -> bool {
        let has_paid = &mut self.linux.thread(self.linux.current).has_paid;
        *has_paid = !*has_paid;
        self.cycles += if *has_paid { cycles.into() } else { 0 };
        !*has_paid
    }

    pub fn refuse(&mut self, kind: FaultKind, why: String) -> Refusal {
        self.linux.fail(kind, why);
        Refusal::Fault
    }
}
