//! The state of an SPU that runs machine code. It is plain data, which can be copied.

use super::fetch::Fetch;
use super::host::process::Process;
use super::image::SectionKind;
use super::launch::Launch;
use super::polling::Supervision;
use super::probe::View;
use crate::check::marks::TEXT;
use crate::dma::Piece;
use crate::engines::log::Log;
use crate::engines::spu::core::SpuCore;
use crate::engines::spu::pipeline::Clock;
use crate::isa::{Fpscr, Quad};
use crate::site::WITHIN_CALL;
use crate::{Cycle, Fault, FaultKind, LsAddr, Options, Site};
use rustc_hash::FxHashMap;

pub(super) const STACK_POINTER: u8 = 1;
/// The stack pointer's distance from the top of the local store at entry, as in newlib.
const STACK_OFFSET: u32 = 48;
/// The user's line is looked for through this many open calls.
const LIBRARY_DEPTH: usize = 64;

/// What follows an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Next,
    /// The instruction was a `nop`, which may yet pair with the next.
    AfterNop,
    /// The word at `pc` must be run on its own, as when it has yet to be decoded.
    Unread,
    /// The store at `pc` has issued, and has written to code.
    WroteCode,
    /// The supervisor's time has come.
    Due,
    /// The instruction at `pc` needs the kernel or the host, and has not issued.
    Special,
    Paused,
    Watched,
    Failed,
}

/// A store that changed a word of code.
#[derive(Clone)]
pub(super) struct Overwrite {
    pub pc: u32,
    pub at: Cycle,
    pub word: [u8; 4],
    /// How many `sync`s had run before it.
    pub syncs: u64,
}

/// A call that has not returned.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub pc: u32,
    /// The caller's stack pointer.
    pub stack: u32,
}

#[derive(Clone)]
pub(crate) struct Interpreter {
    pub spu: SpuCore,
    pub pc: u32,
    pub registers: [Quad; 256],
    /// When each register's latest value arrives; 0 if it was never written.
    pub ready: [u64; 256],
    pub launch: Launch,
    pub is_loaded: bool,
    pub stop: Option<u32>,
    pub stdout: Log<u8>,
    pub stderr: Log<u8>,
    /// The innermost calls that have not returned, and how many more lie outside them.
    pub calls: Vec<Call>,
    pub outer_calls: u64,
    pub(super) fetch: Fetch,
    /// The supervisor runs at the first taken branch or new line from this cycle on.
    pub(super) due: u64,
    pub(super) stores: u64,
    pub(super) supervision: Supervision,
    pub(super) fpscr: Fpscr,
    pub(super) last_nop: u64,
    pub(super) follows_nop: bool,
    /// The end of the program and its heap while the stack lies above it, and otherwise `i32::MIN`.
    pub(super) stack_floor: i32,
    /// Where the C library keeps the end of its heap. It sets `$1` anew when that moves.
    heap_end_at: Option<LsAddr>,
    pub(super) process: Process,
    /// A bit for each register that was set at entry, or has had its warning.
    pub(super) defined: u128,
    pub(super) overwrites: FxHashMap<u32, Overwrite>,
    /// The latest gets of up to a line, newest first.
    pub(super) small_gets: Vec<Piece>,
    /// How often each quadword of the text has been stored to.
    pub(super) text_stores: FxHashMap<u32, u8>,
    pub(super) written_code: u32,
    pub(super) syncs: u64,
    /// The count of instructions at which a watch last stopped it.
    pub(super) stopped_before: Option<u64>,
    pub(super) longest_line: u64,
    pub(super) logs: bool,
    pub(super) may_compile: bool,
    pub compiled_instructions: u64,
    pub lent_meetings: u64,
    pub has_company: bool,
    pub(super) has_limit: bool,
}

impl Interpreter {
    /// With no program yet.
    pub fn new(spu: SpuCore, options: &Options) -> Self {
        Interpreter {
            longest_line: spu.pipeline.longest_line(),
            spu,
            pc: 0,
            registers: [Quad::ZERO; 256],
            ready: [0; 256],
            launch: Launch::new(Default::default()),
            is_loaded: false,
            stop: None,
            stdout: Log::default(),
            stderr: Log::default(),
            calls: Vec::new(),
            outer_calls: 0,
            fetch: Fetch::new(),
            due: 0,
            stores: 0,
            supervision: Supervision::default(),
            fpscr: Fpscr::default(),
            last_nop: 0,
            follows_nop: false,
            stack_floor: 0,
            heap_end_at: None,
            process: Process::default(),
            defined: 0,
            overwrites: FxHashMap::default(),
            small_gets: Vec::new(),
            text_stores: FxHashMap::default(),
            written_code: 0,
            syncs: 0,
            stopped_before: None,
            logs: options.sees_every_instruction(),
            may_compile: options.jit,
            compiled_instructions: 0,
            lent_meetings: 0,
            has_company: options.spes > 1,
            has_limit: options.max_cycles.is_some(),
        }
    }

    pub fn load(&mut self, launch: Launch) {
        let fits = launch.image.end().0 <= self.spu.store.size();
        for section in launch.image.sections.iter().filter(|_| fits) {
            self.spu.store.write(section.address, &section.bytes);
        }
        self.adopt(launch);
    }

    /// Prepares to run a program that is in the local store.
    pub(super) fn adopt(&mut self, launch: Launch) {
        let (image, size) = (&launch.image, self.spu.store.size());
        let (stack, end) = (size - STACK_OFFSET, image.end().0);
        self.define(STACK_POINTER, Quad::from_words([stack, stack.saturating_sub(end), 0, 0]));
        for (register, value) in [(3, self.spu.id.0.into()), (4, launch.argp), (5, launch.envp)] {
            self.define(register, Quad::from_u128(u128::from(value) << 64));
        }
        for section in image.sections.iter().filter(|_| end <= size) {
            if section.kind == SectionKind::Code {
                self.spu.marks.set(section.range().start.into()..section.range().end.into(), TEXT);
            }
        }
        self.spu.stamps.name_code_by(image.clone());
        self.heap_end_at = image.symbol("__spu_heap_end");
        (self.pc, self.stack_floor) = (self.spu.store.wrap(image.entry.0) & !3, end as i32);
        (self.launch, self.is_loaded) = (launch, true);
    }

    pub(super) fn start(&self) {
        let (image, size) = (&self.launch.image, self.spu.store.size());
        if image.end().0 <= size {
            return self.spu.start();
        }
        let message = format!(
            "the program ends at {}, but the local store has {size} bytes; shrink it, or raise spe.local_store_kib",
            image.end()
        );
        self.fail(FaultKind::LocalStoreOverflow, message + &image.map());
    }

    /// Sets a register from outside the program.
    pub fn define(&mut self, register: u8, value: Quad) {
        self.registers[usize::from(register)] = value;
        self.defined |= 1 << register;
    }

    /// Something outside the program has changed its state.
    pub fn disturb(&mut self) {
        self.supervision.effects += 1;
        self.supervision.outside_effects += 1;
    }

    pub fn site(&self) -> Site {
        Site::Code(LsAddr(self.blamed(self.pc)), self.launch.image.clone())
    }

    pub(super) fn is_in_library(&self, address: u32) -> bool {
        self.launch.image.is_compiled() && self.launch.image.line_at(LsAddr(address)).is_none()
    }

    /// The address of the site for the instruction at `pc`, which is running.
    pub(super) fn blamed(&self, pc: u32) -> u32 {
        if !self.is_in_library(pc) {
            return pc;
        }
        let own =
            self.calls.iter().rev().take(LIBRARY_DEPTH).find(|call| !self.is_in_library(call.pc));
        own.map_or(pc, |call| call.pc | WITHIN_CALL)
    }

    pub fn view(&self) -> View<'_> {
        View {
            spe: self.spu.id,
            image: &self.launch.image,
            pc: LsAddr(self.pc),
            cycle: self.spu.now(),
            instructions: self.spu.pipeline.instructions(),
            registers: &self.registers[..128],
            call_depth: self.outer_calls + self.calls.len() as u64,
            ready: &self.ready,
            spu: &self.spu,
        }
    }

    #[cold]
    pub(super) fn fail(&self, kind: FaultKind, message: String) -> Flow {
        self.spu.fail(Fault::new(kind, message), &self.site());
        Flow::Failed
    }

    /// Counts the real instruction that has just issued, if it joined a `nop`.
    pub(super) fn note_pair_with_nop(&self, pairs_before: u64) {
        let pipeline = &self.spu.pipeline;
        let joined =
            pipeline.pairs() > pairs_before && pipeline.instructions() == self.last_nop + 1;
        self.spu.nops.beside_real.update(|count| count + u64::from(joined));
    }

    /// Brings `pc` and the pipeline up to date from within a run.
    #[inline(always)]
    pub(super) fn arrive(&mut self, address: u32, clock: Clock) {
        self.pc = address;
        self.spu.pipeline.set_clock(clock);
    }

    pub(super) fn locate_stack(&mut self) {
        let heap_end =
            self.heap_end_at.map(|at| self.spu.store.load(self.spu.store.wrap(at.0) & !3));
        let end = self.launch.image.end().0.max(heap_end.map_or(0, u32::from_be_bytes));
        let is_stack =
            (end.saturating_add(1)..self.spu.store.size()).contains(&self.word(STACK_POINTER));
        self.stack_floor = if is_stack { end as i32 } else { i32::MIN };
    }

    #[inline(always)]
    pub(super) fn set(&mut self, register: u8, value: Quad, ready: u64) {
        (self.registers[usize::from(register)], self.ready[usize::from(register)]) = (value, ready);
    }

    #[inline(always)]
    pub(super) fn word(&self, register: u8) -> u32 {
        self.registers[usize::from(register)].preferred()
    }

    #[inline(always)]
    pub(super) fn jump(&mut self, target: u32) -> Flow {
        self.pc = self.spu.store.wrap(target);
        self.fetch.refill();
        if self.spu.pipeline.now() >= self.due { Flow::Due } else { Flow::Next }
    }

    #[inline(always)]
    pub(super) fn fall_through(&mut self) -> Flow {
        self.pc += 4;
        if self.pc & 127 != 0 {
            return Flow::Next;
        }
        self.pc = self.spu.store.wrap(self.pc);
        self.fetch.enter_line(&self.spu.pipeline);
        if self.spu.pipeline.now() >= self.due { Flow::Due } else { Flow::Next }
    }
}
