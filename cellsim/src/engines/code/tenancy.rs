//! An SPU of a whole program, which contexts come to and leave.

use super::host::descriptors::{Target, Temporary};
use super::host::process::Process;
use super::interpreter::{Call, Interpreter};
use super::launch::Launch;
use crate::engines::spu::core::Pending;
use crate::event::Action;
use crate::isa::Quad;
use std::sync::Arc;

/// In place of a stop code, it says that the SPU has printed something.
pub(crate) const PRINTED: u32 = 0x1_0000;
/// Likewise, that it reads its standard input for the first time.
pub(crate) const WANTS_INPUT: u32 = 0x1_0001;

/// How an SPU is to go on.
pub(crate) struct Start {
    /// Present unless the SPU still holds this program, as it stopped.
    pub program: Option<Launch>,
    /// What the context was when it last stopped, on whichever SPE.
    pub saved: Option<Arc<Stopped>>,
    /// Its lowest bit enables interrupts.
    pub next_pc: u32,
    /// `$3` to `$5`, for a fresh start.
    pub arguments: Option<[Quad; 3]>,
    /// The answer to [`WANTS_INPUT`].
    pub input: Option<Arc<Vec<u8>>>,
    /// Whether the C library's calls are served, or are stops like any other.
    pub calls_back: bool,
}

/// What an SPU leaves with the PPE when it stops.
pub(crate) struct Stopped {
    pub next_pc: u32,
    /// To standard output, and to standard error.
    pub printed: [Vec<u8>; 2],
    registers: Vec<Quad>,
    fpscr: Quad,
    calls: Vec<Call>,
    process: Process,
    /// `SRR0` and the tag mask.
    channels: [u32; 2],
}

impl Interpreter {
    pub(super) fn has_printed(&self) -> bool {
        self.stdout.len() + self.stderr.len() > 0
    }

    pub(super) fn hand_back(&mut self, code: u32, next_pc: u32) {
        let stopped = Stopped {
            next_pc: self.spu.store.wrap(next_pc) | u32::from(self.spu.interrupts_enabled.get()),
            printed: [&mut self.stdout, &mut self.stderr].map(|log| std::mem::take(log).since(0)),
            registers: self.registers[..128].into(),
            fpscr: self.fpscr.read(),
            calls: self.calls.clone(),
            process: self.process.clone(),
            channels: [self.spu.srr0.get(), self.spu.tag_mask.get()],
        };
        self.stop = Some(code).filter(|code| *code < PRINTED);
        self.spu.close_profile();
        self.spu.outbox.notes.borrow_mut().parcel = Some(Arc::new(stopped));
        self.spu.call(Action::Stop(code), Pending::Nothing, &self.site());
    }

    pub(super) fn take_over(&mut self, start: &Start) {
        if let Some(launch) = &start.program {
            self.forget_program();
            self.adopt(launch.clone());
            // Linux gives a new context zeros, which programs may rely on.
            self.defined = u128::MAX;
            self.process.descriptors.set_input(Target::AwaitedInput);
            if let Some(saved) = &start.saved {
                self.registers[..128].copy_from_slice(&saved.registers);
                self.fpscr.write(saved.fpscr);
                self.calls = saved.calls.clone();
                self.process = saved.process.clone();
                self.spu.srr0.set(saved.channels[0]);
                self.spu.tag_mask.set(saved.channels[1]);
                self.locate_stack();
            }
        }
        if let Some(input) = &start.input {
            self.process.descriptors.set_input(Target::Temporary(Temporary(Arc::clone(input))));
        }
        if let Some(arguments) = start.arguments {
            self.registers[3..6].copy_from_slice(&arguments);
            (self.calls, self.outer_calls) = Default::default();
        }
        self.spu.interrupts_enabled.set(start.next_pc & 1 == 1);
        self.stop = None;
        self.disturb();
        self.spu.start();
        self.jump(start.next_pc & !3);
        self.supervise_soon();
    }

    fn forget_program(&mut self) {
        self.spu.forget_program();
        self.registers.fill(Quad::ZERO);
        (self.fpscr, self.process, self.calls, self.outer_calls) = Default::default();
        (self.overwrites, self.text_stores, self.small_gets) = Default::default();
    }
}
