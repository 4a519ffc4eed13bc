//! The operands that an instruction takes.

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
    pub(super) const fn place(self) -> (u32, u32, bool) {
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
    pub(super) const fn biased(self, value: i32) -> i32 {
        match self {
            Field::ToInteger => 173 - value,
            Field::FromInteger => 155 - value,
            _ => value,
        }
    }

    pub(super) fn encode(self, value: i32) -> u32 {
        let (shift, width, _) = self.place();
        (self.biased(value).div_euclid(self.step()) as u32 & ((1 << width) - 1)) << shift
    }

    pub(super) fn decode(self, word: u32) -> i32 {
        let (shift, width, signed) = self.place();
        let top = word << (32 - shift - width);
        let value = if signed { top as i32 >> (32 - width) } else { (top >> (32 - width)) as i32 };
        self.biased(value * self.step())
    }
}

impl Form {
    #[inline(always)]
    pub(super) const fn operands(self) -> &'static [Operand] {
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

    pub(super) const fn opcode_bits(self) -> u32 {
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
    pub(super) const fn use_of_rt(self) -> (bool, bool) {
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
