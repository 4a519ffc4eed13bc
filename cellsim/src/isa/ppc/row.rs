//! What the instruction table says of one instruction.

use super::operand::{Dependencies, Operand, Word, names, resource};
use super::registers::Registers;
use super::transfer::{Addressing, Data};

/// Instructions that go to the same unit and take the same time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Integer,
    /// Work on the condition register, in the branch unit.
    Condition,
    Multiply,
    LongMultiply,
    Divide,
    LongDivide,
    Microcode,
    Float,
    FloatDivide,
    FloatRoot,
    /// A move from or to a floating-point or vector status register.
    Status,
    Vector,
    Permute,
    VectorMultiply,
    VectorFloat,
    Estimate,
    Memory,
    Branch,
    TimeBase,
    Barrier,
}

/// Where a branch goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// By its 24-bit field, without a condition.
    Far,
    Near,
    Link,
    Count,
}

/// What needs more of the processor than its registers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Special {
    SystemCall,
    Privileged,
    Illegal,
    /// Reads the time base, shifted right by so many bits.
    TimeBase(u8),
    /// Reads the processor's version, which Linux allows.
    Version,
    Prefetch,
    FlushLine,
    ForgetCode,
    /// Whether the thread's priority is low from now on.
    Priority(bool),
    /// Holds the thread for so many cycles.
    Delay(u8),
}

#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Compute(fn(&mut Registers, Word)),
    Load(Data),
    Store(Data),
    Branch(Target),
    TrapIf(fn(&Registers, Word) -> bool),
    Special(Special),
}

/// The bits that tell an instruction, and their values. Reserved bits are ignored.
#[derive(Clone, Copy)]
pub(super) struct Opcode {
    pub bits: u32,
    pub mask: u32,
}

impl Opcode {
    /// A special case, in which a field has one value.
    pub const fn with(self, shift: u32, width: u32, value: u32) -> Opcode {
        Opcode { bits: self.bits | value << shift, mask: self.mask | ((1 << width) - 1) << shift }
    }
}

/// The architecture's formats.
pub(super) mod formats {
    use super::Opcode;

    pub const fn d(primary: u32) -> Opcode {
        Opcode { bits: 0, mask: 0 }.with(26, 6, primary)
    }

    pub const fn ds(primary: u32, extended: u32) -> Opcode {
        d(primary).with(0, 2, extended)
    }

    pub const fn x(extended: u32) -> Opcode {
        d(31).with(1, 10, extended)
    }

    pub const fn xo(extended: u32) -> Opcode {
        d(31).with(1, 9, extended)
    }

    pub const fn xl(extended: u32) -> Opcode {
        d(19).with(1, 10, extended)
    }

    pub const fn xf(extended: u32) -> Opcode {
        d(63).with(1, 10, extended)
    }

    pub const fn md(extended: u32) -> Opcode {
        d(30).with(2, 3, extended)
    }

    pub const fn af(primary: u32, extended: u32) -> Opcode {
        d(primary).with(1, 5, extended)
    }

    pub const fn spr(extended: u32, register: u32) -> Opcode {
        x(extended).with(16, 5, register % 32).with(11, 5, register / 32)
    }

    /// `or n,n,n`, which changes nothing and so can stand for a hint.
    pub const fn or_hint(n: u32) -> Opcode {
        x(444).with(11, 15, n << 10 | n << 5 | n).with(0, 1, 0)
    }

    pub const fn vx(extended: u32) -> Opcode {
        d(4).with(0, 11, extended)
    }

    pub const fn vc(extended: u32) -> Opcode {
        d(4).with(0, 10, extended)
    }

    pub const fn va(extended: u32) -> Opcode {
        d(4).with(0, 6, extended)
    }
}

pub(crate) struct Row {
    pub mnemonic: &'static str,
    pub(super) opcode: Opcode,
    pub(super) operands: &'static [Operand],
    pub(super) class: Class,
    pub meaning: Meaning,
}

impl Row {
    /// The PPE leaves the `.` forms of integer instructions to microcode.
    pub fn class(&self, w: Word) -> Class {
        let records = w.last_bit() && self.operands.contains(&names::RC);
        if records && self.class == Class::Integer { Class::Microcode } else { self.class }
    }

    pub fn dependencies(&self, w: Word) -> Dependencies {
        let mut found = Dependencies::of(self.operands, w.bits);
        if matches!(self.meaning, Meaning::Branch(target) if target != Target::Far) {
            found.sources[2] = match w.rt() & 16 {
                0 => resource::CR + w.ra() as u8 / 4,
                _ => resource::NO_SOURCE,
            };
            if w.rt() & 4 == 0 {
                found.sources[3] = resource::CTR;
            }
        }
        found
    }

    pub fn addressing(&self, w: Word) -> Addressing {
        Addressing::of(self.operands, w)
    }
}

/// Rows that compute: `finish` takes the value of each row's last column. Or rows that give their
/// [`Meaning`] outright.
macro_rules! rows {
    (
        |$r:ident, $w:ident| $inputs:pat = $read:ident => $finish:ident;
        $($name:literal $opcode:expr, [$($operand:expr),*] $class:ident $value:expr;)*
    ) => {
        rows! { $($name $opcode, [$($operand),*] $class Meaning::Compute(|$r, $w| {
            #[allow(unused_variables)]
            let $inputs = $r.$read($w);
            #[allow(clippy::let_unit_value)]
            let value = $value;
            $r.$finish($w, value)
        });)* }
    };
    ($($name:literal $opcode:expr, [$($operand:expr),*] $class:ident $meaning:expr;)*) => {
        &[$(Row {
            mnemonic: $name,
            opcode: $opcode,
            operands: &[$($operand),*],
            class: Class::$class,
            meaning: $meaning,
        },)*]
    };
}
pub(super) use rows;

impl Registers {
    /// Finishes a row that has done all its work.
    #[inline(always)]
    pub(super) fn nothing_more(&mut self, _: Word, (): ()) {}
}
