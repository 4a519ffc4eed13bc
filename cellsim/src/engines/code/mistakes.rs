//! Mistakes of machine code that the hardware would not name.

use super::image::{Section, SectionKind};
use super::interpreter::{Flow, Interpreter, Overwrite, STACK_POINTER};
use crate::check::marks::{CODE, TEXT};
use crate::isa::{Class, Instruction, Op};
use crate::site::Symbols;
use crate::{Fault, FaultKind, LsAddr};

/// Text that is stored to this often without being run is data, and is left to run at full speed.
const STORES_OF_A_VARIABLE: u8 = 64;
/// A function may save registers this far down before it makes its frame.
const LARGE_FRAME: u32 = 2000;

/// The sources whose values matter. Compilers read the others before they write them, on purpose.
fn needed_sources(instruction: &Instruction) -> [Option<u8>; 3] {
    let [a, b, c] = instruction.sources();
    match instruction.op {
        // A function saves registers whatever they hold.
        op if op.class() == Class::Store && a == Some(STACK_POINTER) => [a, b, None],
        // A vector is built by inserting one element at a time.
        Op::Shufb => [None, None, c],
        Op::Xor | Op::Eqv | Op::Sf | Op::Andc | Op::Orc | Op::Ceq | Op::Ceqh | Op::Ceqb
            if a == b =>
        {
            [None; 3]
        }
        Op::Andi | Op::Andhi | Op::Andbi if instruction.immediate == 0 => [None; 3],
        _ => [a, b, c],
    }
}

impl Interpreter {
    /// Decodes the instruction at `pc`, which is about to run, or fails.
    pub(super) fn decode(&mut self) -> Option<Instruction> {
        let word = u32::from_be_bytes(self.spu.store.load(self.pc));
        let refusal = match Instruction::decode(word) {
            None => format!(
                "{word:#010x} at {:#x} is not an instruction; {}",
                self.pc,
                self.overwriter()
                    .unwrap_or("look for a branch into data, or a missing `stop`".into())
            ),
            Some(Instruction { op, .. })
                if op.needs_double_compares() && self.spu.machine.spe.double_compares == 0 =>
            {
                format!(
                    "`{}` is an invalid instruction except on the PowerXCell 8i; use --machine qs22",
                    op.mnemonic()
                )
            }
            Some(instruction) => {
                self.spu.marks.set(self.pc.into()..u64::from(self.pc) + 4, CODE);
                if self.spu.checks {
                    self.check(&instruction, word);
                }
                return Some(instruction);
            }
        };
        self.fail(FaultKind::InvalidInstruction, refusal);
        None
    }

    /// A register never goes back to being unwritten, so an instruction's first run tells all.
    fn check(&mut self, instruction: &Instruction, word: u32) {
        // A compiler reads what is unwritten on purpose, as for the unused lanes of a vector.
        let image = &self.launch.image;
        let is_by_hand = image
            .line_at(LsAddr(self.pc))
            .map_or(!image.is_compiled() && !image.is_from_gcc, |line| line.function.is_none());
        for register in needed_sources(instruction).into_iter().flatten().filter(|_| is_by_hand) {
            if self.ready[usize::from(register)] == 0 && self.defined >> register & 1 == 0 {
                self.defined |= 1 << register;
                let message = format!(
                    "`{}` reads ${register}, which nothing has written; it is zero here, but set it \
                     first, or check the register's number",
                    instruction.op.mnemonic()
                );
                self.spu.warn(Fault::new(FaultKind::UnwrittenRegister, message), &self.site());
            }
        }
        if word != 0 && self.overwrite().is_some_and(|store| store.syncs == self.syncs) {
            let message = format!(
                "{}; a program that changes its own code must `sync` before it runs that",
                self.overwriter().unwrap_or_default()
            );
            self.spu.warn_once(Fault::new(FaultKind::OverwrittenCode, message), &self.site());
        }
    }

    /// Notes the words of code that the store at `pc` is about to change.
    #[cold]
    pub(super) fn note_overwrite(&mut self, quad: u32, bytes: [u8; 16]) {
        let stores = self.text_stores.entry(quad).or_default();
        *stores = stores.saturating_add(1);
        if *stores == STORES_OF_A_VARIABLE {
            self.spu.marks.clear(quad.into()..u64::from(quad) + 16, TEXT);
        }
        for (address, word) in (quad..).step_by(4).zip(bytes.as_chunks().0) {
            if self.spu.store.load(address) != *word {
                let store = Overwrite {
                    pc: self.blamed(self.pc),
                    at: self.spu.now(),
                    word: *word,
                    syncs: self.syncs,
                };
                self.overwrites.insert(address, store);
            }
        }
    }

    /// The store that wrote the word at `pc`, unless DMA has replaced it since.
    fn overwrite(&self) -> Option<&Overwrite> {
        self.overwrites.get(&self.pc).filter(|store| store.word == self.spu.store.load(self.pc))
    }

    fn overwriter(&self) -> Option<String> {
        let Overwrite { pc, at, .. } = self.overwrite()?;
        let place = self.launch.image.describe(LsAddr(*pc));
        Some(format!(
            "the store at {place} (cycle {at}) overwrote the code here, so check that store's address"
        ))
    }

    /// Why compiled code or the C library halts at `pc`.
    pub(super) fn meaning_of_halt(&self) -> Option<&'static str> {
        let is_c =
            self.launch.image.line_at(LsAddr(self.pc)).is_some_and(|line| line.function.is_some());
        let halt = Instruction::decode(u32::from_be_bytes(self.spu.store.load(self.pc)))?;
        if is_c && (halt.op, halt.ra, halt.rb) == (Op::Heq, STACK_POINTER, STACK_POINTER) {
            return Some(
                "the program broke a rule of C, for the compiler found that it cannot rightly get here; \
                 look for an unset variable or an index past an array, with -O0 -Wall",
            );
        }
        let name =
            self.launch.image.name_of(LsAddr(self.pc)).filter(|_| self.is_in_library(self.pc))?;
        match name.split('+').next()? {
            "abort" => Some("the program aborted; if an assertion failed, its output says which"),
            "__spu_null" => Some("a null pointer was called, or an interrupt has no handler"),
            own if own.starts_with("__") && (own.contains("div") || own.contains("mod")) => {
                Some("an integer was divided by zero; test the divisor first")
            }
            _ => None,
        }
    }

    pub(super) fn check_zero_word(&self) {
        let written_here = |section: &Section| {
            section.kind == SectionKind::Code
                && section.words().any(|word| word == (LsAddr(self.pc), 0))
        };
        if !self.launch.image.section_at(LsAddr(self.pc)).is_some_and(written_here) {
            let cause = self.overwriter().unwrap_or(
                "look for a missing `stop 0x2000`, a branch into data, or DMA over the code".into(),
            );
            let message = format!(
                "the SPU met a zero word, which is `stop 0`, where the program has none; {cause}"
            );
            self.spu.warn(Fault::new(FaultKind::InvalidInstruction, message), &self.site());
        }
    }

    #[cold]
    pub(super) fn stack_overflow(&self, address: u32) -> Flow {
        let (image, floor) = (&self.launch.image, self.stack_floor);
        let reached = match image.name_of(LsAddr(address)) {
            _ if (address as i32) < 0 => "past address 0".into(),
            Some(name) => format!("to {address:#x}, in `{name}`"),
            None => format!("to {address:#x}"),
        };
        let below = if floor as u32 > image.end().0 { "heap" } else { "program" };
        let frame = self.calls.last().map(|call| (call.stack.wrapping_sub(address), call.stack));
        let frame = frame.filter(|(bytes, _)| *bytes > LARGE_FRAME).map(|(bytes, top)| {
            let free = top.saturating_sub(floor as u32);
            format!("; this function's frame needs at least {bytes} bytes, and {free} are free")
        });
        let message = format!(
            "stack overflow: the stack has grown down {reached}, and the {below} ends at {floor:#x}{}; recurse less, or make frames or buffers smaller",
            frame.unwrap_or_default()
        );
        self.fail(FaultKind::StackOverflow, message + &image.map())
    }

    #[cold]
    pub(super) fn warn_unaligned(&self, address: u32) {
        let message = format!(
            "address {address:#x} is not a multiple of 16, so this moves the quadword at {:#x}",
            address & !15
        );
        self.spu.warn_once(Fault::new(FaultKind::UnalignedAccess, message), &self.site());
    }
}
