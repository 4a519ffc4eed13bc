//! Looking at a running program, as a debugger does.

use super::interpreter::Interpreter;
use crate::isa::Quad;
use crate::{CoreId, Cycle, FaultKind, LsAddr, SpeId};

/// An SPE just before an instruction.
#[non_exhaustive]
pub struct View<'a> {
    /// Which.
    pub spe: SpeId,
    /// The instruction's address.
    pub pc: LsAddr,
    /// The cycles used so far.
    pub cycle: Cycle,
    /// The instructions issued so far.
    pub instructions: u64,
    /// The 128 registers.
    pub registers: &'a [Quad],
    interpreter: &'a Interpreter<'a>,
}

impl View<'_> {
    /// The word of the local store that holds `address`.
    pub fn word(&self, address: LsAddr) -> u32 {
        u32::from_be_bytes(self.interpreter.spu.store.load(address.0))
    }

    /// When a register's latest value is ready.
    pub fn ready_at(&self, register: usize) -> Cycle {
        Cycle(self.interpreter.ready[register % 128])
    }
}

/// Watches machine code run.
pub trait Probe: Send + Sync {
    /// Returns false to end the run there, with a fault of kind [`FaultKind::Paused`].
    fn before(&self, view: &View) -> bool;
}

impl Interpreter<'_> {
    pub fn consult_probe(&self) {
        let (Some(probe), CoreId::Spe(spe)) = (&self.launch.probe, self.spu.link.core) else {
            return;
        };
        let (cycle, instructions) = (self.spu.now(), self.spu.pipeline.instructions());
        if !probe.before(&View {
            spe,
            pc: LsAddr(self.pc),
            cycle,
            instructions,
            registers: &self.registers[..128],
            interpreter: self,
        }) {
            self.fail(FaultKind::Paused, "paused".into());
        }
    }
}
