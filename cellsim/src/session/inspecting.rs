//! What a paused session shows, and what may be changed in it.

use super::cores::{Core, PlainPpe};
use super::running::Session;
use crate::dma::Piece;
use crate::engines::code::engine::CodeState;
use crate::engines::code::image::Image;
use crate::engines::code::probe::View;
use crate::isa::Quad;
use crate::machine::view::Queues;
use crate::os::view::ProcessView;
use crate::{Cycle, EffAddr, Fault, FaultKind, LsAddr, MainMemory, SpeId};
use std::sync::Arc;

/// An SPU that runs machine code, at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spu {
    /// Its next instruction, or the one at which it waits, failed or stopped.
    pub pc: LsAddr,
    /// The cycles that it has used, leaving out a wait that is not over.
    pub cycle: Cycle,
    /// The instructions that it has issued.
    pub instructions: u64,
    /// Whether the instruction at `pc` has yet to issue.
    pub is_between_instructions: bool,
    /// Its 128 registers.
    pub registers: Vec<Quad>,
    /// When each one's latest value is ready, or `cycle` if it is already.
    pub ready: Vec<Cycle>,
    /// The call instructions that have not returned, outermost first; at least the last 2,048.
    pub calls: Vec<LsAddr>,
    /// The stack pointer at each of them.
    pub call_stacks: Vec<LsAddr>,
    /// How many there are in all.
    pub call_depth: u64,
    /// How many bytes it has printed to standard output.
    pub printed_bytes: usize,
    /// The code of its `stop`, if it got there.
    pub stop: Option<u32>,
}

impl<T> Session<'_, T> {
    /// How many SPEs it has.
    pub fn spes(&self) -> usize {
        self.scheduler.spes.borrow().len()
    }

    fn with_code<R>(&self, spe: SpeId, look: impl FnOnce(&CodeState) -> R) -> Option<R> {
        Some(look(self.scheduler.spes.borrow().get(spe.index())?.plain()?.recall()))
    }

    /// Looks at an SPE that runs machine code as a condition does, without copying anything.
    pub fn inspect<R>(&self, spe: SpeId, look: impl FnOnce(&View) -> R) -> Option<R> {
        self.with_code(spe, |state| look(&state.cpu.view()))
    }

    /// The registers of an SPE that runs machine code. A Rust program has none to show.
    pub fn spu(&self, spe: SpeId) -> Option<Spu> {
        self.with_code(spe, |state| {
            let view = state.cpu.view();
            Spu {
                pc: view.pc,
                cycle: view.cycle,
                instructions: view.instructions,
                is_between_instructions: state.is_between_instructions(),
                registers: view.registers.into(),
                ready: (0..128).map(|register| view.ready_at(register).max(view.cycle)).collect(),
                calls: state.cpu.calls.iter().map(|call| LsAddr(call.pc)).collect(),
                call_stacks: state.cpu.calls.iter().map(|call| LsAddr(call.stack)).collect(),
                call_depth: view.call_depth,
                printed_bytes: state.cpu.stdout.len(),
                stop: state.cpu.stop,
            }
        })
    }

    /// The program that an SPE holds, if it runs machine code.
    pub fn image_of(&self, spe: SpeId) -> Option<Arc<Image>> {
        self.with_code(spe, |state| {
            state.cpu.is_loaded.then(|| Arc::clone(&state.cpu.launch.image))
        })?
    }

    /// The PowerPC program, if there is one.
    pub fn process(&self) -> Option<ProcessView<'_>> {
        self.ppe.linux().map(ProcessView)
    }

    /// What an SPE has printed to standard output, from byte `from` on.
    pub fn printed(&self, spe: SpeId, from: usize) -> Vec<u8> {
        self.with_code(spe, |state| state.cpu.stdout.since(from)).unwrap_or_default()
    }

    /// The words that [`Session::new`]'s PPE has taken from an SPE's outbound mailboxes.
    pub fn mail_from(&self, spe: SpeId) -> Vec<u32> {
        let received = self.ppe.mail().and_then(|ppe| ppe.received.get(spe.index()));
        received.map(|words| words.since(0)).unwrap_or_default()
    }

    /// Up to `length` bytes of a local store, as far as its end, with every transfer that has landed.
    pub fn local_store(&self, spe: SpeId, address: LsAddr, length: u32) -> Option<Vec<u8>> {
        let (kernel, engines) = (self.scheduler.shared.kernel.lock(), self.scheduler.spes.borrow());
        let left = engines.get(spe.index())?.spu()?.store.size().saturating_sub(address.0);
        Some(kernel.read_store(spe, Piece::local(address, length.min(left)), &*engines))
    }

    /// An SPE's DMA queues, mailboxes and signals.
    pub fn queues(&self, spe: SpeId) -> Option<Queues> {
        self.scheduler.shared.kernel.lock().queues(spe)
    }

    /// Main memory, for reading. It stays the session's own across a [restore](Session::restore).
    pub fn memory(&self) -> Arc<MainMemory> {
        Arc::clone(&self.scheduler.shared.kernel.lock().setup.memory)
    }

    /// The warnings so far. One comes in when its core next meets the rest of the machine.
    pub fn warnings(&self) -> Vec<Fault> {
        self.scheduler.shared.kernel.lock().warnings().into()
    }

    /// Changes main memory.
    pub fn write_memory(&mut self, address: EffAddr, bytes: &[u8]) {
        let mut kernel = self.scheduler.shared.kernel.lock();
        kernel.setup.memory.copy_in(address, bytes);
        kernel.disturb(None);
        if let Core::Plain(ppe) = &mut self.ppe
            && let PlainPpe::Process(engine) = &mut **ppe
        {
            let start = address.0.min(MainMemory::MAX_BYTES) as u32;
            engine.disturb(start..start.saturating_add(bytes.len() as u32));
        }
    }

    fn change(
        &mut self,
        spe: SpeId,
        edit: impl FnOnce(&mut CodeState) -> Result<(), String>,
    ) -> Result<(), Fault> {
        let edited = match self.scheduler.spes.borrow_mut().get_mut(spe.index()) {
            Some(Core::Plain(engine)) => {
                edit(engine.recall_mut()).map(|()| engine.recall_mut().cpu.disturb())
            }
            _ => Err(format!("{spe} runs no machine code")),
        };
        edited.map_err(|why| Fault::new(FaultKind::Unsupported, why))?;
        self.scheduler.shared.kernel.lock().disturb(Some(spe));
        Ok(())
    }

    /// Changes a register of an SPE that runs machine code.
    pub fn set_register(&mut self, spe: SpeId, register: u8, value: Quad) -> Result<(), Fault> {
        self.change(spe, |state| {
            let defined = (register < 128).then(|| state.cpu.define(register, value));
            defined.ok_or(format!("there is no register ${register}; the last is $127"))
        })
    }

    /// Makes an SPE go on from `pc`. It must be [between instructions](Spu::is_between_instructions).
    pub fn set_pc(&mut self, spe: SpeId, pc: LsAddr) -> Result<(), Fault> {
        self.change(spe, |state| {
            state
                .is_between_instructions()
                .then_some(())
                .ok_or(format!("{spe} has begun its instruction; step it first"))?;
            state.cpu.pc = state.cpu.spu.store.wrap(pc.0) & !3;
            Ok(())
        })
    }

    /// Changes the local store of an SPE that runs machine code. Addresses wrap.
    pub fn write_local_store(
        &mut self,
        spe: SpeId,
        address: LsAddr,
        bytes: &[u8],
    ) -> Result<(), Fault> {
        self.change(spe, |state| {
            state.cpu.spu.store.write(address, bytes);
            Ok(())
        })
    }
}
