//! Looking at a running program, as a debugger does.

use crate::engines::spu::core::SpuCore;
use crate::isa::Quad;
use crate::{Cycle, LsAddr, SpeId, Work};

/// An SPE just before an instruction.
#[non_exhaustive]
pub struct View<'a> {
    /// Which.
    pub spe: SpeId,
    /// The program that it holds.
    pub image: &'a std::sync::Arc<super::image::Image>,
    /// The instruction's address.
    pub pc: LsAddr,
    /// The cycles used so far.
    pub cycle: Cycle,
    /// The instructions issued so far.
    pub instructions: u64,
    /// The 128 registers.
    pub registers: &'a [Quad],
    /// How many calls have not returned.
    pub call_depth: u64,
    pub(super) ready: &'a [u64],
    pub(super) spu: &'a SpuCore,
}

impl View<'_> {
    /// The word of the local store that holds `address`.
    pub fn word(&self, address: LsAddr) -> u32 {
        u32::from_be_bytes(self.spu.store.load(address.0))
    }

    /// Its cycles so far, by class. A no-op counts like any other instruction.
    pub fn work(&self) -> Work {
        self.spu.pipeline.total()
    }

    /// When a register's latest value is ready.
    pub fn ready_at(&self, register: usize) -> Cycle {
        Cycle(self.ready[register % 128])
    }
}

/// Watches machine code run.
pub trait Probe: Send + Sync {
    /// Returns false to end the run there, with a fault of kind
    /// [`Paused`](crate::FaultKind::Paused). A [`Session`](crate::Session) can stop and go on.
    fn before(&self, view: &View) -> bool;
}
