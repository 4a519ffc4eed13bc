//! Operands, and their place in an instruction word.

use super::form::{Field, Form, Operand};
use super::table::{Op, TABLE};
use std::ops::RangeInclusive;

/// The instruction for each value of a word's top 11 bits.
const DECODE: [Option<Op>; 2048] = {
    let mut table = [None; 2048];
    let mut row = 0;
    while row < TABLE.len() {
        let mut spare = 0;
        while spare < 1 << (11 - TABLE[row].form.opcode_bits()) {
            table[TABLE[row].opcode as usize + spare] = Some(TABLE[row].op);
            spare += 1;
        }
        row += 1;
    }
    table
};

impl Op {
    /// The operands in the order that assembly writes them.
    #[inline(always)]
    pub const fn operands(self) -> &'static [Operand] {
        self.info().form.operands()
    }

    /// How many of [`Instruction::sources`] a computing instruction can fill, from the first.
    pub(crate) const fn source_slots(self) -> usize {
        match self.info().form {
            Form::S16 | Form::X16 | Form::U18 | Form::Result => 0,
            Form::Rr => 2,
            Form::Rrr | Form::RrUpdate | Form::X16Update => 3,
            _ => 1,
        }
    }

    /// Whether assembly may leave out the first operand, which is then zero.
    pub const fn first_operand_is_optional(self) -> bool {
        use Form::{Halt, HaltImmediate, Nop, Return, Source, Stop};
        matches!(self.info().form, Source | Return | Halt | HaltImmediate | Nop | Stop)
    }

    /// Suffixes of the mnemonic, with the bit that each sets in [`Instruction::features`].
    pub const fn feature_suffixes(self) -> &'static [(char, u32)] {
        match (self, self.info().form) {
            (Op::Sync, _) => &[('c', Instruction::VARIANT)],
            (Op::Hbr, _) => &[('p', Instruction::VARIANT)],
            (_, Form::JumpIndirect | Form::Return | Form::CallIndirect | Form::BranchIndirect) => {
                &[('d', Instruction::DISABLE_INTERRUPTS), ('e', Instruction::ENABLE_INTERRUPTS)]
            }
            _ => &[],
        }
    }
}

/// An instruction with its operands. Those that its [`Op`] lacks are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// What it does.
    pub op: Op,
    /// The target register, or the source of a store, conditional branch or channel write.
    pub rt: u8,
    /// The first source register, or a channel or special-register number.
    pub ra: u8,
    /// The second source register.
    pub rb: u8,
    /// The third source register.
    pub rc: u8,
    /// The immediate as assembly writes it; for a relative one, the distance in bytes.
    pub immediate: i32,
    /// For a hint, the distance in bytes to its branch.
    pub hinted: i32,
    /// Feature bits, in their place in the word.
    pub features: u32,
}

impl Instruction {
    /// The feature bit of `syncc` and `hbrp`.
    pub const VARIANT: u32 = 1 << 20;
    /// The D bit of an indirect branch.
    pub const DISABLE_INTERRUPTS: u32 = 1 << 19;
    /// The E bit of an indirect branch.
    pub const ENABLE_INTERRUPTS: u32 = 1 << 18;
    /// The distances in bytes at which a hint can name its branch.
    pub const HINT_REACH: RangeInclusive<i32> = -1024..=1020;

    /// `op` with every operand zero.
    pub const fn new(op: Op) -> Instruction {
        Instruction { op, rt: 0, ra: 0, rb: 0, rc: 0, immediate: 0, hinted: 0, features: 0 }
    }

    /// The instruction in `word`, if it is one. Unused fields are ignored, as on the hardware.
    pub fn decode(word: u32) -> Option<Instruction> {
        let mut decoded = Instruction::new(DECODE[word as usize >> 21]?);
        let form = decoded.op.info().form;
        let register = |shift: u32| (word >> shift) as u8 & 127;
        for operand in form.operands() {
            match *operand {
                Operand::Rt => decoded.rt = register(rt_shift(form)),
                Operand::Ra | Operand::Channel | Operand::Spr => decoded.ra = register(7),
                Operand::Rb => decoded.rb = register(14),
                Operand::Rc => decoded.rc = register(0),
                Operand::Immediate(field) => decoded.immediate = field.decode(word),
                Operand::Based(field) => {
                    (decoded.immediate, decoded.ra) = (field.decode(word), register(7));
                }
                Operand::HintedBranch => {
                    let words = (word >> hint_shift(form) & 3) << 7 | word & 127;
                    decoded.hinted = (words << 23) as i32 >> 21;
                }
            }
        }
        decoded.features = decoded.op.feature_suffixes().iter().map(|(_, bit)| word & bit).sum();
        Some(decoded)
    }

    /// The instruction's word. The caller checks that each operand fits its field.
    pub fn encode(&self) -> u32 {
        let form = self.op.info().form;
        let register = |number: u8, shift: u32| u32::from(number & 127) << shift;
        let fields = form.operands().iter().map(|operand| match *operand {
            Operand::Rt => register(self.rt, rt_shift(form)),
            Operand::Ra | Operand::Channel | Operand::Spr => register(self.ra, 7),
            Operand::Rb => register(self.rb, 14),
            Operand::Rc => register(self.rc, 0),
            Operand::Immediate(field) => field.encode(self.immediate),
            Operand::Based(field) => field.encode(self.immediate) | register(self.ra, 7),
            Operand::HintedBranch => {
                let words = (self.hinted >> 2) as u32;
                (words >> 7 & 3) << hint_shift(form) | words & 127
            }
        });
        fields
            .fold(u32::from(self.op.info().opcode) << 21 | self.features, |word, bits| word | bits)
    }

    /// The registers read, as ra, rb, and rc or rt.
    pub fn sources(&self) -> [Option<u8>; 3] {
        let form = self.op.info().form;
        let mut sources = [None, None, form.use_of_rt().0.then_some(self.rt)];
        for operand in form.operands() {
            match operand {
                Operand::Ra | Operand::Based(_) => sources[0] = Some(self.ra),
                Operand::Rb => sources[1] = Some(self.rb),
                Operand::Rc => sources[2] = Some(self.rc),
                _ => {}
            }
        }
        let prefetch_only = self.op == Op::Hbr && self.features != 0;
        if prefetch_only || self.op == Op::Iret { [None; 3] } else { sources }
    }

    /// The register written.
    pub fn target(&self) -> Option<u8> {
        self.op.info().form.use_of_rt().1.then_some(self.rt)
    }

    /// Whether `value` fits the immediate of `op`. A 7-bit count may have either sign.
    #[inline(always)]
    pub(crate) fn immediate_fits(op: Op, value: i32) -> bool {
        match op.operands().last() {
            Some(Operand::Immediate(Field::S7 | Field::U7) | Operand::Based(Field::U7)) => {
                (-64..=127).contains(&value)
            }
            Some(Operand::Immediate(field) | Operand::Based(field)) => {
                field.range().contains(&value)
            }
            _ => false,
        }
    }
}

fn rt_shift(form: Form) -> u32 {
    if form == Form::Rrr { 21 } else { 0 }
}

fn hint_shift(form: Form) -> u32 {
    if form == Form::HintIndirect { 14 } else { 23 }
}
