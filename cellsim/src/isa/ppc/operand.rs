//! The fields of an instruction word, and the registers that they name.

/// An instruction word, and the mode that it runs in.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub bits: u32,
    pub is_64_bit: bool,
}

impl Word {
    #[inline(always)]
    pub fn field(self, shift: u32, width: u32) -> u32 {
        self.bits >> shift & ((1 << width) - 1)
    }

    #[inline(always)]
    pub fn rt(self) -> usize {
        self.field(21, 5) as usize
    }

    #[inline(always)]
    pub fn ra(self) -> usize {
        self.field(16, 5) as usize
    }

    #[inline(always)]
    pub fn rb(self) -> usize {
        self.field(11, 5) as usize
    }

    #[inline(always)]
    pub fn rc(self) -> usize {
        self.field(6, 5) as usize
    }

    /// The field of the condition register that a compare sets.
    #[inline(always)]
    pub fn bf(self) -> u32 {
        self.field(23, 3)
    }

    #[inline(always)]
    pub fn signed(self) -> u64 {
        self.bits as i16 as u64
    }

    #[inline(always)]
    pub fn unsigned(self) -> u64 {
        (self.bits & 0xffff).into()
    }

    /// A shift of up to 63 bits, whose top bit lies apart.
    #[inline(always)]
    pub fn long_shift(self) -> u32 {
        self.field(11, 5) | self.field(1, 1) << 5
    }

    /// The same for the edge of a mask.
    #[inline(always)]
    pub fn long_edge(self) -> u32 {
        self.field(6, 5) | self.field(5, 1) << 5
    }

    /// The last bit: `.` of arithmetic, and `l` of a branch.
    #[inline(always)]
    pub fn last_bit(self) -> bool {
        self.bits & 1 != 0
    }

    /// Bit 21: `o` of arithmetic, and `.` of a vector compare.
    #[inline(always)]
    pub fn middle_bit(self) -> bool {
        self.bits & 0x400 != 0
    }

    /// The part of an address or a count that the mode looks at.
    #[inline(always)]
    pub fn cut(self, value: u64) -> u64 {
        if self.is_64_bit { value } else { value & 0xffff_ffff }
    }
}

/// One number for everything that an instruction can wait for.
pub(crate) mod resource {
    pub const GPR: u8 = 0;
    pub const FPR: u8 = 32;
    pub const VR: u8 = 64;
    pub const CR: u8 = 96;
    pub const LR: u8 = 104;
    pub const CTR: u8 = 105;
    pub const XER: u8 = 106;
    /// The floating-point unit, which a division keeps to itself.
    pub const FPU: u8 = 107;
    /// Never written.
    pub const NO_SOURCE: u8 = 108;
    /// Never read.
    pub const NO_TARGET: u8 = 109;
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum File {
    Integer,
    Float,
    Vector,
    ConditionField,
    ConditionBit,
}

/// A register is given with the shift of its field, and a number with its shift and width.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand {
    Reads(File, u32),
    Writes(File, u32),
    Changes(File, u32),
    /// ra, where 0 stands for zero.
    Base,
    /// ra, which then takes the address.
    Updated,
    Unsigned(u32, u32),
    Signed(u32, u32),
    /// A displacement, with the bits that hold it.
    Offset(u32),
    /// The same, to a branch's target.
    Distance(u32),
    LongShift,
    LongEdge,
    SpecialRegister,
    /// A bit that adds a letter to the mnemonic, and what is then written too.
    Suffix(char, u32, u8),
    Uses(u8),
    Sets(u8),
}

/// The operands, named as in the architecture's books.
pub(super) mod names {
    use super::{File::*, Operand, Operand::*, resource};

    pub const RT: Operand = Writes(Integer, 21);
    pub const RS: Operand = Reads(Integer, 21);
    pub const RA: Operand = Reads(Integer, 16);
    pub const RB: Operand = Reads(Integer, 11);
    pub const TO_RA: Operand = Writes(Integer, 16);
    pub const INTO_RA: Operand = Changes(Integer, 16);
    pub const RA0: Operand = Base;
    pub const RAU: Operand = Updated;
    pub const FT: Operand = Writes(Float, 21);
    pub const FS: Operand = Reads(Float, 21);
    pub const FA: Operand = Reads(Float, 16);
    pub const FB: Operand = Reads(Float, 11);
    pub const FC: Operand = Reads(Float, 6);
    pub const VT: Operand = Writes(Vector, 21);
    pub const VS: Operand = Reads(Vector, 21);
    pub const VA: Operand = Reads(Vector, 16);
    pub const VB: Operand = Reads(Vector, 11);
    pub const VC: Operand = Reads(Vector, 6);
    pub const BF: Operand = Writes(ConditionField, 23);
    pub const BFA: Operand = Reads(ConditionField, 18);
    pub const BT: Operand = Changes(ConditionBit, 21);
    pub const BA: Operand = Reads(ConditionBit, 16);
    pub const BB: Operand = Reads(ConditionBit, 11);
    pub const SI: Operand = Signed(0, 16);
    pub const UI: Operand = Unsigned(0, 16);
    pub const D: Operand = Offset(0xffff);
    pub const DS: Operand = Offset(0xfffc);
    /// A number in the place of rt, of ra, of rb and of rc.
    pub const NT: Operand = Unsigned(21, 5);
    pub const NA: Operand = Unsigned(16, 5);
    pub const NB: Operand = Unsigned(11, 5);
    pub const NC: Operand = Unsigned(6, 5);
    pub const ME: Operand = Unsigned(1, 5);
    pub const STRM: Operand = Unsigned(21, 2);
    pub const SH6: Operand = LongShift;
    pub const MB6: Operand = LongEdge;
    pub const FXM: Operand = Unsigned(12, 8);
    pub const SPR: Operand = SpecialRegister;
    pub const LI: Operand = Distance(0x03ff_fffc);
    pub const BD: Operand = Distance(0xfffc);
    pub const OE: Operand = Suffix('o', 0x400, resource::XER);
    pub const RC: Operand = Suffix('.', 1, resource::CR);
    pub const FRC: Operand = Suffix('.', 1, resource::CR + 1);
    pub const VRC: Operand = Suffix('.', 0x400, resource::CR + 6);
    pub const LK: Operand = Suffix('l', 1, resource::LR);
    pub const AA: Operand = Suffix('a', 2, resource::NO_TARGET);
    pub const CA: Operand = Uses(resource::XER);
    pub const TO_CA: Operand = Sets(resource::XER);
    pub const TO_CR0: Operand = Sets(resource::CR);
    pub const LR: Operand = Uses(resource::LR);
    pub const TO_LR: Operand = Sets(resource::LR);
    pub const CTR: Operand = Uses(resource::CTR);
    pub const TO_CTR: Operand = Sets(resource::CTR);
    pub const FPU: Operand = Uses(resource::FPU);
    pub const ALL_FPU: Operand = Sets(resource::FPU);
}

use Operand::*;

impl Operand {
    /// The bits of the word that it takes.
    pub fn mask(self) -> u32 {
        match self {
            Reads(file, shift) | Writes(file, shift) | Changes(file, shift) => {
                (if file == File::ConditionField { 7 } else { 31 }) << shift
            }
            Base | Updated => 31 << 16,
            Unsigned(shift, width) | Signed(shift, width) => ((1 << width) - 1) << shift,
            Offset(mask) | Distance(mask) | Suffix(_, mask, _) => mask,
            LongShift => 0xf802,
            LongEdge => 0x7e0,
            SpecialRegister => 0x3ff << 11,
            Uses(_) | Sets(_) => 0,
        }
    }

    /// Whether assembly lists it after the mnemonic.
    pub fn is_written(self) -> bool {
        !matches!(self, Suffix(..) | Uses(_) | Sets(_))
    }

    pub fn value(self, bits: u32) -> i64 {
        let (word, mask) = (Word { bits, is_64_bit: true }, self.mask());
        let extended = || ((bits & mask) << mask.leading_zeros()) as i32 >> mask.leading_zeros();
        match self {
            Offset(_) | Distance(_) => extended().into(),
            Signed(shift, _) => (extended() >> shift).into(),
            LongShift => word.long_shift().into(),
            LongEdge => word.long_edge().into(),
            SpecialRegister => (word.ra() | word.rb() << 5) as i64,
            _ => (bits & mask).unbounded_shr(mask.trailing_zeros()).into(),
        }
    }

    /// The bits that stand for `value`, if it fits.
    pub fn place(self, value: i64) -> Option<u32> {
        let (low, high) = (value as u32 & 31, value as u32 >> 5);
        let bits = match self {
            Offset(_) | Distance(_) => value as u32,
            LongShift => low << 11 | high << 1,
            LongEdge => low << 6 | high << 5,
            SpecialRegister => low << 16 | high << 11,
            _ => (value as u32).unbounded_shl(self.mask().trailing_zeros()),
        };
        Some(bits & self.mask()).filter(|bits| self.value(*bits) == value)
    }
}

/// The [`resource`]s that an instruction waits for, and those that later ones wait for.
#[derive(Clone, Copy)]
pub(crate) struct Dependencies {
    /// In the order of assembly, but for an address, whose two parts come last.
    pub sources: [u8; 4],
    pub targets: [u8; 2],
}

impl Dependencies {
    pub const NONE: Dependencies =
        Dependencies { sources: [resource::NO_SOURCE; 4], targets: [resource::NO_TARGET; 2] };

    /// A third target is left out. Only microcode has one, and nothing overtakes that.
    pub(super) fn of(operands: &[Operand], bits: u32) -> Dependencies {
        let mut found = Dependencies::NONE;
        let (mut sources, mut targets) = (0, 0);
        for &operand in operands {
            let value = operand.value(bits) as u8;
            let of = |file| match file {
                File::Integer => resource::GPR + value,
                File::Float => resource::FPR + value,
                File::Vector => resource::VR + value,
                File::ConditionField => resource::CR + value,
                File::ConditionBit => resource::CR + value / 4,
            };
            if matches!(operand, Base | Updated) {
                sources = 2;
            }
            let (source, target) = match operand {
                Reads(file, _) => (Some(of(file)), None),
                Writes(file, _) => (None, Some(of(file))),
                Changes(file, _) => (Some(of(file)), Some(of(file))),
                Base if value != 0 => (Some(value), None),
                Updated => (Some(value), None),
                Suffix(_, _, target) if value != 0 => (None, Some(target)),
                Uses(source) => (Some(source), None),
                Sets(target) => (None, Some(target)),
                _ => (None, None),
            };
            if let Some((source, place)) = source.zip(found.sources.get_mut(sources)) {
                (*place, sources) = (source, sources + 1);
            }
            if let Some((target, place)) = target.zip(found.targets.get_mut(targets)) {
                (*place, targets) = (target, targets + 1);
            }
        }
        found
    }
}
