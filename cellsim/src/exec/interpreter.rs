//! Executes and times instructions, up to the next one that needs the rest of the machine.

use super::fetch::Fetch;
use super::supervisor::Supervision;
use super::{Launch, SpeState};
use crate::isa::{self, Class, Fpscr, Instruction, Meaning, Op, Quad};
use crate::spu::SpuCore;
use crate::{Activity, Fault, FaultKind, LsAddr, Options, Site, SpeId};
use parking_lot::Mutex;

/// Stand-ins for an operand that an instruction lacks: one is never written, one never read.
const NO_SOURCE: u8 = 128;
const NO_TARGET: u8 = 129;
const NO_INSTRUCTION: [u8; 4] = [0x9c, 0xe1, 0x15, 0x1b];
const STACK_POINTER: u8 = 1;
/// The stack pointer's distance from the top of the local store at entry, as in newlib.
const STACK_OFFSET: u32 = 48;

/// An instruction in the form that is quickest to execute.
#[derive(Clone, Copy)]
pub(super) struct Decoded {
    /// The stored bytes. Every fetch compares them, so code may write code.
    stored: [u8; 4],
    pub op: Op,
    pub sources: [u8; 3],
    pub target: u8,
    /// For a channel instruction, the channel. For a relative one, the address itself.
    pub immediate: i32,
    /// The feature bits, shifted down.
    features: u8,
    hinted: i16,
}

impl Decoded {
    fn new(instruction: &Instruction, stored: [u8; 4], address: u32) -> Decoded {
        let immediate = match instruction.op.operands() {
            [.., isa::Operand::Immediate(isa::Field::Relative)] => {
                instruction.immediate.wrapping_add_unsigned(address)
            }
            operands if operands.contains(&isa::Operand::Channel) => instruction.ra.into(),
            _ => instruction.immediate,
        };
        Decoded {
            stored,
            op: instruction.op,
            sources: instruction.sources().map(|source| source.unwrap_or(NO_SOURCE)),
            target: instruction.target().unwrap_or(NO_TARGET),
            immediate,
            features: (instruction.features >> 16) as u8,
            hinted: instruction.hinted as i16,
        }
    }

    /// What a local store of zeros holds or, for a watched run, of words that are no instruction.
    pub fn blank(local_store_bytes: u32, watched: bool) -> Vec<Decoded> {
        vec![
            Decoded::new(
                &Instruction::new(Op::Stop),
                if watched { NO_INSTRUCTION } else { [0; 4] },
                0
            );
            local_store_bytes as usize / 4
        ]
    }

    fn has(&self, feature: u32) -> bool {
        u32::from(self.features) << 16 & feature != 0
    }
}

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
    fpscr: Fpscr,
    last_nop: u64,
    /// The end of the program while the stack lies above it, and otherwise `i32::MIN`.
    stack_floor: i32,
}

/// Runs a computing instruction of any kind.
struct Compute<'i, 'a>(&'i mut Interpreter<'a>, &'i Decoded);

impl isa::Visitor for Compute<'_, '_> {
    #[inline(always)]
    fn visit<M: Meaning>(self) {
        let Compute(cpu, decoded) = self;
        let operand = |slot: usize| cpu.registers[usize::from(decoded.sources[slot])];
        let (a, b, c) = (operand(0), operand(1), operand(2));
        let (count, aligned) = (const { M::OP.source_slots() }, cpu.pc & 4 == 0);
        let ready = decoded.sources[..count]
            .iter()
            .fold(0, |ready, source| cpu.ready[usize::from(*source)].max(ready));
        cpu.ready[usize::from(decoded.target)] =
            cpu.spu.pipeline.issue(const { M::OP.class() }, aligned, ready);
        cpu.registers[usize::from(decoded.target)] =
            M::apply(a, b, c, decoded.immediate, &cpu.fpscr);
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(
        id: SpeId,
        spu: &'a SpuCore,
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

    pub fn is_watched(&self) -> bool {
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
        let stored = self.spu.store.load(self.pc);
        let word = u32::from_be_bytes(stored);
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
        Decoded::new(&instruction, stored, self.pc)
    }

    /// Runs until the supervisor is needed.
    #[inline(never)]
    pub fn run_freely(&mut self, code: &mut [Decoded]) -> Flow {
        loop {
            let decoded = &code[self.pc as usize / 4];
            let mut flow = match decoded.stored == self.spu.store.load(self.pc) {
                true => self.step(decoded),
                false => self.step_slowly(code),
            };
            if flow == Flow::Next {
                continue;
            }
            while flow == Flow::AfterNop {
                let (pairs, beside_nop) =
                    (self.spu.pipeline.pairs(), self.spu.nops.beside_nop.get());
                flow = self.step_slowly(code);
                if self.spu.nops.beside_nop.get() == beside_nop {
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

    /// Decodes an instruction and runs it. One that sets the stack pointer always comes this way,
    /// and so does every one when the run is watched.
    #[inline(never)]
    fn step_slowly(&mut self, code: &mut [Decoded]) -> Flow {
        self.consult_probe();
        let (slot, stored) = (self.pc as usize / 4, self.spu.store.load(self.pc));
        let decoded = if code[slot].stored == stored { code[slot] } else { self.decode() };
        if self.is_watched() {
            self.spu.log(
                decoded.op,
                decoded.sources.iter().map(|source| self.ready[usize::from(*source)]),
                || self.site(),
            );
        } else if decoded.target != STACK_POINTER {
            code[slot] = decoded;
        }
        let flow = self.step(&decoded);
        if decoded.target == STACK_POINTER && !decoded.sources.contains(&STACK_POINTER) {
            // A program may keep its stack within its own data, or use `$1` for something else.
            let end = self.launch.image.end().0;
            let is_stack = (end + 1..self.spu.store.size()).contains(&self.word(STACK_POINTER));
            self.stack_floor = if is_stack { end as i32 } else { i32::MIN };
        }
        flow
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

    #[inline(always)]
    fn step(&mut self, decoded: &Decoded) -> Flow {
        if isa::dispatch(decoded.op, Compute(self, decoded)) {
            return self.fall_through();
        }
        let (a, t) = (decoded.sources[0], decoded.sources[2]);
        match decoded.op {
            Op::Lqd | Op::Lqx | Op::Lqa | Op::Lqr => {
                let (address, ready) = self.access(decoded, Class::Load);
                self.registers[usize::from(decoded.target)] =
                    Quad::from_stored(self.spu.store.load(address));
                self.ready[usize::from(decoded.target)] = ready;
            }
            Op::Stqd | Op::Stqx | Op::Stqa | Op::Stqr => {
                let (address, _) = self.access(decoded, Class::Store);
                if a == STACK_POINTER && (address as i32) < self.stack_floor {
                    self.stack_overflow(address);
                }
                self.spu.store.store(address, self.registers[usize::from(t)].to_stored());
                self.stores += 1;
            }
            Op::Br | Op::Bra | Op::Brsl | Op::Brasl | Op::Bi | Op::Bisl => {
                return self.branch(decoded, true);
            }
            Op::Brz | Op::Biz => return self.branch(decoded, self.word(t) == 0),
            Op::Brnz | Op::Binz => return self.branch(decoded, self.word(t) != 0),
            Op::Brhz | Op::Bihz => return self.branch(decoded, self.word(t) as u16 == 0),
            Op::Brhnz | Op::Bihnz => return self.branch(decoded, self.word(t) as u16 != 0),
            Op::Nop => {
                self.issue(decoded, Class::EvenControl);
                self.spu.nops.issued.update(|count| count + 1);
                self.last_nop = self.spu.pipeline.instructions();
                let may_pair = self.pc & 4 == 0;
                return match self.fall_through() {
                    Flow::Next if may_pair => Flow::AfterNop,
                    flow => flow,
                };
            }
            Op::Lnop => {
                let (nops, before) = (&self.spu.nops, self.spu.pipeline.now());
                let partner = if self.last_nop == self.spu.pipeline.instructions() {
                    &nops.beside_nop
                } else {
                    &nops.beside_real
                };
                self.issue(decoded, Class::OddControl);
                partner.update(|count| count + u64::from(self.spu.pipeline.now() == before));
                nops.issued.update(|count| count + 1);
            }
            _ => return self.step_rarely(decoded),
        }
        self.fall_through()
    }

    #[inline(never)]
    fn step_rarely(&mut self, decoded: &Decoded) -> Flow {
        let pipeline = &self.spu.pipeline;
        match decoded.op {
            Op::Iret => return self.branch(decoded, true),
            Op::Stop | Op::Stopd | Op::Rdch | Op::Rchcnt | Op::Wrch | Op::Bisled => {
                return Flow::Special;
            }
            _ => {}
        }
        let ready = self.issue(decoded, decoded.op.class());
        let (a, operand) = (
            self.word(decoded.sources[0]),
            self.word(decoded.sources[1]).wrapping_add_signed(decoded.immediate),
        );
        let halts = match decoded.op {
            Op::Heq | Op::Heqi => a == operand,
            Op::Hgt | Op::Hgti => a as i32 > operand as i32,
            Op::Hlgt | Op::Hlgti => a > operand,
            Op::Hbr if decoded.has(Instruction::VARIANT) => false,
            Op::Hbr | Op::Hbra | Op::Hbrr => {
                let wrap = |address: u32| self.spu.store.wrap(address) & !3;
                let branch = wrap(self.pc.wrapping_add_signed(decoded.hinted.into()));
                pipeline.hint(
                    branch,
                    wrap(a.wrapping_add_signed(decoded.immediate)),
                    (self.pc / 4).into(),
                );
                self.fetch.use_port(pipeline.now());
                false
            }
            Op::Sync => {
                pipeline.refetch(Activity::PrefetchMiss, self.pc + 4);
                pipeline.drop_hint();
                return self.jump(self.pc + 4);
            }
            _ => false,
        };
        if halts {
            self.fail(
                FaultKind::Halt,
                format!(
                    "`{}` halted the SPU, comparing {a:#x} with {operand:#x}",
                    decoded.op.mnemonic()
                ),
            );
        }
        // Only `mfspr` has a result, and every special register reads as zero.
        (self.registers[usize::from(decoded.target)], self.ready[usize::from(decoded.target)]) =
            (Quad::ZERO, ready);
        self.fall_through()
    }

    /// Issues a load or a store, and gives its address and when a loaded value is ready.
    #[inline(always)]
    fn access(&mut self, decoded: &Decoded, class: Class) -> (u32, u64) {
        let address = self
            .word(decoded.sources[0])
            .wrapping_add(self.word(decoded.sources[1]))
            .wrapping_add_signed(decoded.immediate);
        let ready = self.issue(decoded, class);
        self.fetch.use_port(self.spu.pipeline.now());
        self.spu.watch(address, class == Class::Store, || self.site());
        if self.launch.warn_unaligned && address & 15 != 0 {
            self.warn_unaligned(address);
        }
        (address, ready)
    }

    /// An absent base register reads as zero, so one sum gives every form of target.
    #[inline(always)]
    pub fn branch(&mut self, decoded: &Decoded, taken: bool) -> Flow {
        let (spu, pipeline) = (self.spu, &self.spu.pipeline);
        let base =
            if decoded.op == Op::Iret { spu.srr0.get() } else { self.word(decoded.sources[0]) };
        let target = spu.store.wrap(base.wrapping_add_signed(decoded.immediate)) & !3;
        let cycle = pipeline.branch(
            self.pc,
            (self.pc / 4).into(),
            taken.then_some(target),
            self.operands_ready(decoded),
        );
        self.registers[usize::from(decoded.target)] =
            Quad::from_preferred(spu.store.wrap(self.pc + 4));
        self.ready[usize::from(decoded.target)] = cycle + pipeline.latency(Class::Branch);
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
