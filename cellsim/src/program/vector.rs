//! Vector registers and their lane types.

use super::backend::{Core, Stamp, Timing};
use super::scalar::fits_immediate;
use crate::isa::{Meaning, Op, Quad, ops};
use std::marker::PhantomData;

/// A 128-bit register seen as lanes of `T`. Lane 0 is the leftmost, at the lowest address.
pub struct Vector<'a, C: Core, T = u32> {
    pub(crate) bits: Quad,
    pub(crate) stamp: Stamp<C>,
    pub(crate) cpu: &'a C,
    lanes: PhantomData<T>,
}

/// The operand of the `si_` intrinsics. Use [`Vector::cast`] to get one.
pub type Qword<'a, C> = Vector<'a, C, u32>;

super::backend::copyable!(Vector<'a, C, T>);

/// A lane type: `u8`, `i8`, `u16`, `i16`, `u32`, `i32`, `f32`, `u64` or `f64`.
pub trait Lane: bytemuck::Pod {
    /// The unsigned type of the same width, which comparisons give.
    type Mask: Lane;
    #[doc(hidden)]
    const IS_FLOAT: bool;
}

/// Lanes that can be compared.
pub trait Ordered: Lane {
    #[doc(hidden)]
    type Equal: Meaning;
    #[doc(hidden)]
    type Greater: Meaning;
}

/// Lanes that can be added. The SPU cannot add bytes or 64-bit integers.
pub trait Additive: Lane {
    #[doc(hidden)]
    type Add: Meaning;
    #[doc(hidden)]
    type Subtract: Meaning;
}

/// `f32` and `f64`.
pub trait Floating: Additive {
    #[doc(hidden)]
    type Multiply: Meaning;
    #[doc(hidden)]
    type MultiplyAdd: Meaning;
    #[doc(hidden)]
    type MultiplySubtract: Meaning;
    #[doc(hidden)]
    type NegativeMultiplySubtract: Meaning;
}

/// Halfwords and words, which can be shifted. Each type names a register and an immediate form.
pub trait Shiftable: Lane {
    #[doc(hidden)]
    type Left: Shift;
    #[doc(hidden)]
    type Rotate: Shift;
    #[doc(hidden)]
    type Right: Shift;
    #[doc(hidden)]
    type SignedRight: Shift;
    /// What `>>` does: it keeps the sign of a signed lane.
    #[doc(hidden)]
    type Shr: Shift;
}

#[doc(hidden)]
pub trait Shift: Meaning {
    type Immediate: Meaning;
}

macro_rules! instructions_of {
    ($trait:ident $names:tt: $($type:ty => $ops:tt),*) => {
        $(instructions_of!(@one $trait $type, $names $ops);)*
    };
    (@one $trait:ident $type:ty, ($($name:ident)*) ($($op:ident)*)) => {
        impl $trait for $type { $(type $name = ops::$op;)* }
    };
}

macro_rules! lanes {
    ($($type:ty: $mask:ty, $float:literal;)*) => {
        $(impl Lane for $type { type Mask = $mask; const IS_FLOAT: bool = $float; })*
    };
}

lanes! {
    u8: u8, false; i8: u8, false; u16: u16, false; i16: u16, false; u32: u32, false;
    i32: u32, false; f32: u32, true; u64: u64, false; f64: u64, true;
}
instructions_of!(Ordered (Equal Greater):
    u8 => (Ceqb Clgtb), i8 => (Ceqb Cgtb), u16 => (Ceqh Clgth), i16 => (Ceqh Cgth),
    u32 => (Ceq Clgt), i32 => (Ceq Cgt), f32 => (Fceq Fcgt));
instructions_of!(Additive (Add Subtract):
    u16 => (Ah Sfh), i16 => (Ah Sfh), u32 => (A Sf), i32 => (A Sf), f32 => (Fa Fs), f64 => (Dfa Dfs));
instructions_of!(Floating (Multiply MultiplyAdd MultiplySubtract NegativeMultiplySubtract):
    f32 => (Fm Fma Fms Fnms), f64 => (Dfm Dfma Dfms Dfnms));
instructions_of!(Shiftable (Left Rotate Right SignedRight Shr):
    u16 => (Shlh Roth Rothm Rotmah Rothm), i16 => (Shlh Roth Rothm Rotmah Rotmah),
    u32 => (Shl Rot Rotm Rotma Rotm), i32 => (Shl Rot Rotm Rotma Rotma));
instructions_of!(Shift (Immediate):
    ops::Shlh => (Shlhi), ops::Roth => (Rothi), ops::Rothm => (Rothmi), ops::Rotmah => (Rotmahi),
    ops::Shl => (Shli), ops::Rot => (Roti), ops::Rotm => (Rotmi), ops::Rotma => (Rotmai));

/// A [`Vector`], or a `u32` constant whose low bits fill every lane.
pub trait VectorOperand<'a, C: Core, T>: Copy {
    #[doc(hidden)]
    fn constant(self) -> Option<u32>;

    /// The operand in a register.
    #[track_caller]
    fn load(self, cpu: &'a C) -> Vector<'a, C, T>;
}

impl<'a, C: Core, T> VectorOperand<'a, C, T> for Vector<'a, C, T> {
    #[inline(always)]
    fn constant(self) -> Option<u32> {
        None
    }

    #[inline(always)]
    fn load(self, cpu: &'a C) -> Self {
        Vector { cpu, ..self }
    }
}

macro_rules! integer_constants {
    ($($type:ty),*) => {$(
        impl<'a, C: Core> VectorOperand<'a, C, $type> for u32 {
            #[inline(always)]
            fn constant(self) -> Option<u32> {
                Some(self)
            }

            #[inline(always)]
            fn load(self, cpu: &'a C) -> Vector<'a, C, $type> {
                splat(cpu, self as $type)
            }
        }
    )*};
}

integer_constants!(u8, i8, u16, i16, u32, i32);

#[inline(always)]
pub(super) fn splat_bits<T>(word: u32) -> Quad {
    match size_of::<T>() {
        1 => Quad::splat8(word as i32),
        2 => Quad::splat16(word as i32),
        _ => Quad::splat32(word as i32),
    }
}

/// Host arithmetic, for the instructions where the native back end uses it.
#[inline(always)]
fn on_host(op: Op, a: Quad, b: Quad, c: Quad) -> Option<Quad> {
    use bytemuck::cast;
    let [a, b, c]: [wide::f32x4; 3] = [cast(a), cast(b), cast(c)];
    Some(cast(match op {
        Op::Fa => a + b,
        Op::Fs => a - b,
        Op::Fm => a * b,
        Op::Fma => a * b + c,
        Op::Fms => a * b - c,
        Op::Fnms => c - a * b,
        _ => return None,
    }))
}

/// Computes and charges one instruction. `operands` are ra, rb and rc, of which it reads `inputs`.
#[inline(always)]
#[track_caller]
pub(crate) fn execute<'a, M: Meaning, C: Core, T, const N: usize>(
    cpu: &'a C,
    [a, b, c]: [Quad; 3],
    immediate: i32,
    inputs: [Stamp<C>; N],
) -> Vector<'a, C, T> {
    let bits = match if C::Timing::HOST_FLOAT { on_host(M::OP, a, b, c) } else { None } {
        Some(bits) => bits,
        None => M::apply(a, b, c, immediate, cpu.fpscr()),
    };
    Vector::new(cpu, bits, cpu.timing().vector(M::OP, immediate, inputs))
}

impl<'a, C: Core, T> Vector<'a, C, T> {
    #[inline(always)]
    pub(crate) fn new(cpu: &'a C, bits: Quad, stamp: Stamp<C>) -> Self {
        Vector { bits, stamp, cpu, lanes: PhantomData }
    }

    /// The processor that the register belongs to.
    #[inline(always)]
    pub fn cpu(self) -> &'a C {
        self.cpu
    }

    /// The same register as other lanes, for free.
    #[inline(always)]
    pub fn cast<U>(self) -> Vector<'a, C, U> {
        Vector::new(self.cpu, self.bits, self.stamp)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn unary<M: Meaning, U>(self, immediate: i32) -> Vector<'a, C, U> {
        execute::<M, C, U, 1>(self.cpu, [self.bits; 3], immediate, [self.stamp])
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn binary<M: Meaning, U>(self, b: Vector<'a, C, impl Sized>) -> Vector<'a, C, U> {
        execute::<M, C, U, 2>(self.cpu, [self.bits, b.bits, b.bits], 0, [self.stamp, b.stamp])
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn ternary<M: Meaning, U>(
        self,
        b: Vector<'a, C, impl Sized>,
        c: Vector<'a, C, impl Sized>,
    ) -> Vector<'a, C, U> {
        execute::<M, C, U, 3>(
            self.cpu,
            [self.bits, b.bits, c.bits],
            0,
            [self.stamp, b.stamp, c.stamp],
        )
    }

    /// An instruction that has an immediate form, which is used where the constant fits.
    #[inline(always)]
    #[track_caller]
    pub(super) fn with<M: Meaning, U>(self, b: impl VectorOperand<'a, C, T>) -> Vector<'a, C, U> {
        match b.constant() {
            Some(value) if size_of::<T>() == 1 || fits_immediate(value) => {
                let bits = splat_bits::<T>(value);
                execute::<M, C, U, 1>(self.cpu, [self.bits, bits, bits], value as i32, [self.stamp])
            }
            _ => self.binary::<M, U>(b.load(self.cpu)),
        }
    }
}

/// A constant in every lane.
#[inline(always)]
#[track_caller]
pub(super) fn splat<C: Core, T: Lane>(cpu: &C, value: T) -> Vector<'_, C, T> {
    let mut bits = [Quad::ZERO];
    bytemuck::cast_slice_mut(&mut bits).fill(value);
    let (word, timing) = (bits[0].preferred(), cpu.timing());
    let stamp = match size_of::<T>() {
        8 => timing.vector(Op::Lqr, (word ^ bits[0].words()[1]) as i32, []),
        4 if word.wrapping_add(0x8000) >= 0x4_8000 && word & 0xffff != 0 => {
            timing.vector(Op::Iohl, word as i32, [timing.vector(Op::Ilhu, word as i32, [])])
        }
        _ => timing.vector(Op::Il, word as i32, []),
    };
    Vector::new(cpu, bits[0], stamp)
}
