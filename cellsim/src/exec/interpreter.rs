//! Executes and times instructions, up to the next one that needs the rest of the machine.

use super::code::{Code, Decoded};
use super::fetch::Fetch;
use super::supervisor::Supervision;
use super::{Launch, SpeState};
use crate::isa::{Class, Fpscr, Instruction, Quad};
use crate::spu::{Clock, SpuCore};
use crate::{Fault, FaultKind, LINE_BYTES, LsAddr, Options, Site, SpeId};
use parking_lot::Mutex;

pub(super) const STACK_POINTER: u8 = 1;
/// The stack pointer's distance from the top of the local store at entry, as in newlib.
const STACK_OFFSET: u32 = 48;

/// What follows an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Next,
    /// The instruction was a `nop`, which may yet pair with the next.
    AfterNop,
    /// The supervisor's time has come.
    Due,
    /// The instruction at `pc` is for the supervisor, and has not issued.
    Special,
}

pub(super) struct Interpreter<'a> {
    pub spu: &'a SpuCore,
    pub code: &'a Code,
    pub pc: u32,
    pub registers: [Quad; 256],
    pub ready: [u64; 256],
    pub fetch: Fetch,
    /// The supervisor runs at the first taken branch or new line from this cycle on.
    pub due: u64,
    pub stores: u64,
    pub launch: Launch,
    pub options: &'a Options,
    pub state: &'a Mutex<SpeState>,
    pub supervision: Supervision,
    pub fpscr: Fpscr,
    pub last_nop: u64,
    /// The end of the program while the stack lies above it, and otherwise `i32::MIN`.
    pub stack_floor: i32,
}

impl<'a> Interpreter<'a> {
    pub fn new(
        id: SpeId,
        spu: &'a SpuCore,
        code: &'a Code,
        launch: Launch,
        options: &'a Options,
        state: &'a Mutex<SpeState>,
    ) -> Self {
        let (size, end) = (spu.store.size(), launch.image.end().0);
        let mut registers = [Quad::ZERO; 256];
        registers[1] = Quad::from_words([
            size - STACK_OFFSET,
            (size - STACK_OFFSET).saturating_sub(end),
            0,
            0,
        ]);
        for (register, value) in [(3, id.0.into()), (4, launch.argp), (5, launch.envp)] {
            registers[register] = Quad::from_u128(u128::from(value) << 64);
        }
        Interpreter {
            spu,
            code,
            pc: spu.store.wrap(launch.image.entry.0) & !3,
            registers,
            ready: [0; 256],
            fetch: Fetch::new(),
            due: 0,
            stores: 0,
            launch,
            options,
            state,
            supervision: Supervision::default(),

            fpscr: Fpscr::default(),
            last_nop: 0,
            stack_floor: end as i32,
        }
    }

    fn is_watched(&self) -> bool {
        self.options.sees_every_instruction() || self.launch.probe.is_some()
    }

    pub fn site(&self) -> Site {
        Site::Code(LsAddr(self.pc), self.launch.image.clone())
    }

    #[cold]
    pub fn fail(&self, kind: FaultKind, message: String) -> ! {
        self.spu.fail(Fault::new(kind, message), &self.site())
    }

    /// Decodes the instruction at `pc`.
    pub fn decode(&self) -> Decoded {
        let word = u32::from_be_bytes(self.spu.store.load(self.pc));
        let Some(instruction) = Instruction::decode(word) else {
            let message = format!(
                "{word:#010x} at {:#x} is not an instruction; look for a branch into data, or a missing `stop`",
                self.pc
            );
            self.fail(FaultKind::InvalidInstruction, message)
        };
        if instruction.op.needs_double_compares() && self.options.machine.spe.double_compares == 0 {
            let message = format!(
                "`{}` is an invalid instruction except on the PowerXCell 8i; use --machine qs22",
                instruction.op.mnemonic()
            );
            self.fail(FaultKind::InvalidInstruction, message);
        }
        Decoded::new(&instruction, self.pc)
    }

    /// Runs until the supervisor is needed.
    #[inline(never)]
    pub fn run_freely(&mut self) -> Flow {
        let (code, spu, is_watched) = (self.code, self.spu, self.is_watched());
        code.doubt_all();
        let (mut line, mut within_line) = (code.line_at(&spu.store, self.pc), self.pc);
        loop {
            let mut flow = match is_watched {
                false => {
                    if (self.pc ^ within_line) >= LINE_BYTES {
                        (line, within_line) = (code.line_at(&spu.store, self.pc), self.pc);
                    }
                    line.at(self.pc).run(self, spu.pipeline.clock())
                }
                true => self.step_at_pc(),
            };
            while flow == Flow::AfterNop {
                let (pairs, beside_nop) = (spu.pipeline.pairs(), spu.nops.beside_nop.get());
                flow = self.step_at_pc();
                if spu.nops.beside_nop.get() == beside_nop {
                    self.note_pair_with_nop(pairs);
                }
            }
            if flow != Flow::Next {
                return flow;
            }
        }
    }

    /// Counts the real instruction that has just issued, if it joined a `nop`.
    pub fn note_pair_with_nop(&self, pairs_before: u64) {
        let pipeline = &self.spu.pipeline;
        let joined =
            pipeline.pairs() > pairs_before && pipeline.instructions() == self.last_nop + 1;
        self.spu.nops.beside_real.update(|count| count + u64::from(joined));
    }

    /// The instruction at `pc`.
    #[inline]
    pub fn current(&self) -> Decoded {
        let known = self.code.line_at(&self.spu.store, self.pc).at(self.pc).slot();
        if known.get().may_be_unread() {
            known.set(self.decode());
        }
        known.get()
    }

    /// Runs one instruction, and shows it to whatever watches.
    #[inline(never)]
    fn step_at_pc(&mut self) -> Flow {
        self.consult_probe();
        let decoded = self.current();
        if self.is_watched() {
            let needs = decoded.sources.iter().map(|source| self.ready[usize::from(*source)]);
            self.spu.log(decoded.op, needs, || self.site());
        }
        decoded.run_alone(self)
    }

    /// Brings `pc` and the pipeline up to date from within a run.
    #[inline(always)]
    pub fn arrive(&mut self, address: u32, clock: Clock) {
        self.pc = address;
        self.spu.pipeline.set_clock(clock);
    }

    pub fn locate_stack(&mut self) {
        let end = self.launch.image.end().0;
        let is_stack = (end + 1..self.spu.store.size()).contains(&self.word(STACK_POINTER));
        self.stack_floor = if is_stack { end as i32 } else { i32::MIN };
    }

    #[inline(always)]
    pub fn set(&mut self, register: u8, value: Quad, ready: u64) {
        (self.registers[usize::from(register)], self.ready[usize::from(register)]) = (value, ready);
    }

    #[inline(always)]
    pub fn word(&self, register: u8) -> u32 {
        self.registers[usize::from(register)].preferred()
    }

    #[inline(always)]
    pub fn operands_ready(&self, decoded: &Decoded) -> u64 {
        let ready = |slot: usize| self.ready[usize::from(decoded.sources[slot])];
        ready(0).max(ready(1)).max(ready(2))
    }

    #[inline(always)]
    pub fn issue(&self, decoded: &Decoded, class: Class) -> u64 {
        self.spu.pipeline.issue(class, self.pc & 4 == 0, self.operands_ready(decoded))
    }

    /// An absent base register reads as zero, so one sum gives every form of target.
    #[inline(always)]
    pub fn branch(&mut self, decoded: &Decoded, taken: bool) -> Flow {
        self.branch_from(self.word(decoded.sources[0]), decoded, taken, false)
    }

    /// A branch that sets a link register.
    #[inline(always)]
    pub fn call(&mut self, decoded: &Decoded, taken: bool) -> Flow {
        self.branch_from(self.word(decoded.sources[0]), decoded, taken, true)
    }

    #[inline(always)]
    pub fn branch_from(&mut self, base: u32, decoded: &Decoded, taken: bool, links: bool) -> Flow {
        let (spu, pipeline) = (self.spu, &self.spu.pipeline);
        let target = spu.store.wrap(base.wrapping_add_signed(decoded.immediate)) & !3;
        let (position, ready) = ((self.pc / 4).into(), self.operands_ready(decoded));
        let cycle = pipeline.branch(self.pc, position, taken.then_some(target), ready);
        if links {
            let link = Quad::from_preferred(spu.store.wrap(self.pc + 4));
            self.set(decoded.target, link, cycle + pipeline.latency(Class::Branch));
        }
        if !taken {
            return self.fall_through();
        }
        if decoded.features != 0 {
            spu.interrupts_enabled.set(!decoded.has(Instruction::DISABLE_INTERRUPTS));
            self.supervise_soon();
        }
        self.jump(target)
    }

    #[inline(always)]
    pub fn jump(&mut self, target: u32) -> Flow {
        self.pc = self.spu.store.wrap(target);
        self.fetch.refill();
        if self.spu.pipeline.now() >= self.due { Flow::Due } else { Flow::Next }
    }

    #[inline(always)]
    pub fn fall_through(&mut self) -> Flow {
        self.pc += 4;
        if self.pc & 127 != 0 {
            return Flow::Next;
        }
        self.pc = self.spu.store.wrap(self.pc);
        self.fetch.enter_line(&self.spu.pipeline);
        if self.spu.pipeline.now() >= self.due { Flow::Due } else { Flow::Next }
    }
}
