//! Operands, and their place in an instruction word.

use super::{Op, table::TABLE};
use std::ops::RangeInclusive;

/// The operand list of an instruction, and what it does with rt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    R,
    Rr,
    RrUpdate,
    Rrr,
    S7,
    U7,
    Insert,
    S10,
    ToInteger,
    FromInteger,
    S16,
    X16,
    X16Update,
    U18,
    Result,
    Source,
    LoadBased,
    StoreBased,
    StoreIndexed,
    Absolute,
    Relative,
    UseAbsolute,
    UseRelative,
    JumpAbsolute,
    JumpRelative,
    JumpIndirect,
    Return,
    CallIndirect,
    BranchIndirect,
    HintIndirect,
    HintAbsolute,
    HintRelative,
    Halt,
    HaltImmediate,
    Nop,
    Bare,
    Stop,
    ReadSpr,
    WriteSpr,
    ReadChannel,
    WriteChannel,
}

/// One operand, as assembly writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// Register rt.
    Rt,
    /// Register ra.
    Ra,
    /// Register rb.
    Rb,
    /// Register rc.
    Rc,
    /// An immediate.
    Immediate(Field),
    /// `immediate(ra)`.
    Based(Field),
    /// A channel number, held in `ra`.
    Channel,
    /// A special-purpose register number, held in `ra`.
    Spr,
    /// The branch that a hint describes, held in `hinted`.
    HintedBranch,
}

/// A kind of immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// Signed, 7 bits.
    S7,
    /// Unsigned, 7 bits.
    U7,
    /// Signed, 10 bits.
    S10,
    /// A byte offset that is stored as 10 signed bits of quadwords.
    Quads,
    /// Signed, 16 bits.
    S16,
    /// 16 bits of either sign.
    X16,
    /// Unsigned, 18 bits.
    U18,
    /// A byte address that is stored as 16 bits of words.
    Absolute,
    /// A byte distance from the instruction that is stored as 16 bits of words.
    Relative,
    /// The scale of a conversion to integers.
    ToInteger,
    /// The scale of a conversion from integers.
    FromInteger,
    /// A 14-bit stop code.
    StopCode,
}

impl Field {
    /// The values that the field can hold.
    #[inline(always)]
    pub const fn range(self) -> RangeInclusive<i32> {
        match self {
            Field::S7 => -64..=63,
            Field::U7 | Field::ToInteger | Field::FromInteger => 0..=127,
            Field::S10 => -512..=511,
            Field::Quads => -8192..=8191,
            Field::S16 => -32768..=32767,
            Field::X16 => -32768..=65535,
            Field::U18 => 0..=0x3ffff,
            Field::Absolute => -0x20000..=0x3ffff,
            Field::Relative => -0x40000..=0x3ffff,
            Field::StopCode => 0..=0x3fff,
        }
    }

    /// Values are stored in units of this many bytes.
    pub const fn step(self) -> i32 {
        match self {
            Field::Quads => 16,
            Field::Absolute | Field::Relative => 4,
            _ => 1,
        }
    }

    /// The lowest bit, the width, and whether the field is sign-extended.
    const fn place(self) -> (u32, u32, bool) {
        match self {
            Field::S7 => (14, 7, true),
            Field::U7 => (14, 7, false),
            Field::S10 | Field::Quads => (14, 10, true),
            Field::S16 | Field::Absolute | Field::Relative => (7, 16, true),
            Field::X16 => (7, 16, false),
            Field::U18 => (7, 18, false),
            Field::ToInteger | Field::FromInteger => (14, 8, false),
            Field::StopCode => (0, 14, false),
        }
    }

    /// A scale is stored as its distance from a bias; the mapping is its own inverse.
    const fn biased(self, value: i32) -> i32 {
        match self {
            Field::ToInteger => 173 - value,
            Field::FromInteger => 155 - value,
            _ => value,
        }
    }

    fn encode(self, value: i32) -> u32 {
        let (shift, width, _) = self.place();
        (self.biased(value).div_euclid(self.step()) as u32 & ((1 << width) - 1)) << shift
    }

    fn decode(self, word: u32) -> i32 {
        let (shift, width, signed) = self.place();
        let top = word << (32 - shift - width);
        let value = if signed { top as i32 >> (32 - width) } else { (top >> (32 - width)) as i32 };
        self.biased(value * self.step())
    }
}

impl Form {
    #[inline(always)]
    const fn operands(self) -> &'static [Operand] {
        use Operand::{Based, Channel, HintedBranch, Immediate, Ra, Rb, Rc, Rt, Spr};
        match self {
            Form::R | Form::Source | Form::CallIndirect | Form::BranchIndirect => &[Rt, Ra],
            Form::Rr | Form::RrUpdate | Form::StoreIndexed | Form::Halt => &[Rt, Ra, Rb],
            Form::Rrr => &[Rt, Ra, Rb, Rc],
            Form::S7 => &[Rt, Ra, Immediate(Field::S7)],
            Form::U7 => &[Rt, Ra, Immediate(Field::U7)],
            Form::Insert => &[Rt, Based(Field::U7)],
            Form::S10 | Form::HaltImmediate => &[Rt, Ra, Immediate(Field::S10)],
            Form::ToInteger => &[Rt, Ra, Immediate(Field::ToInteger)],
            Form::FromInteger => &[Rt, Ra, Immediate(Field::FromInteger)],
            Form::S16 => &[Rt, Immediate(Field::S16)],
            Form::X16 | Form::X16Update => &[Rt, Immediate(Field::X16)],
            Form::U18 => &[Rt, Immediate(Field::U18)],
            Form::Result | Form::Nop => &[Rt],
            Form::LoadBased | Form::StoreBased => &[Rt, Based(Field::Quads)],
            Form::Absolute | Form::UseAbsolute => &[Rt, Immediate(Field::Absolute)],
            Form::Relative | Form::UseRelative => &[Rt, Immediate(Field::Relative)],
            Form::JumpAbsolute => &[Immediate(Field::Absolute)],
            Form::JumpRelative => &[Immediate(Field::Relative)],
            Form::JumpIndirect | Form::Return => &[Ra],
            Form::HintIndirect => &[HintedBranch, Ra],
            Form::HintAbsolute => &[HintedBranch, Immediate(Field::Absolute)],
            Form::HintRelative => &[HintedBranch, Immediate(Field::Relative)],
            Form::Bare => &[],
            Form::Stop => &[Immediate(Field::StopCode)],
            Form::ReadSpr => &[Rt, Spr],
            Form::WriteSpr => &[Spr, Rt],
            Form::ReadChannel => &[Rt, Channel],
            Form::WriteChannel => &[Channel, Rt],
        }
    }

    const fn opcode_bits(self) -> u32 {
        match self {
            Form::Rrr => 4,
            Form::U18 | Form::HintAbsolute | Form::HintRelative => 7,
            Form::S10 | Form::HaltImmediate | Form::LoadBased | Form::StoreBased => 8,
            Form::S16 | Form::X16 | Form::X16Update => 9,
            Form::Absolute | Form::UseAbsolute | Form::JumpAbsolute => 9,
            Form::Relative | Form::UseRelative | Form::JumpRelative => 9,
            Form::ToInteger | Form::FromInteger => 10,
            _ => 11,
        }
    }

    /// Whether rt is read, and whether it is written.
    const fn use_of_rt(self) -> (bool, bool) {
        match self {
            Form::RrUpdate | Form::X16Update => (true, true),
            Form::StoreBased | Form::StoreIndexed | Form::UseAbsolute | Form::UseRelative => {
                (true, false)
            }
            Form::BranchIndirect | Form::WriteSpr | Form::WriteChannel => (true, false),
            Form::Source | Form::Halt | Form::HaltImmediate | Form::Nop => (false, false),
            _ => (false, matches!(self.operands(), [Operand::Rt, ..])),
        }
    }
}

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
