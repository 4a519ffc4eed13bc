//! AltiVec's work on the elements of a vector. Element 0 is the leftmost.

use super::operand::Word;
use super::registers::{NON_JAVA, Registers};
use crate::isa::Quad;
use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

const SATURATED: u32 = 1;

/// An integer element.
pub(super) trait Lane: Pod + Into<i64> {
    const COUNT: usize = 16 / size_of::<Self>();
    const RANGE: (i64, i64);

    fn wrap(value: i64) -> Self;
}

macro_rules! lanes {
    ($($type:ty)*) => {$(
        impl Lane for $type {
            const RANGE: (i64, i64) = (<$type>::MIN as i64, <$type>::MAX as i64);

            #[inline(always)]
            fn wrap(value: i64) -> Self {
                value as Self
            }
        }
    )*};
}
lanes!(u8 i8 u16 i16 u32 i32);

#[inline(always)]
pub(super) fn at<T: Lane>(vector: Quad, index: usize) -> i64 {
    cast_slice::<_, T>(&[vector])[T::COUNT - 1 - index % T::COUNT].into()
}

/// An element of two vectors side by side.
#[inline(always)]
pub(super) fn of_both<T: Lane>(a: Quad, b: Quad, index: usize) -> i64 {
    at::<T>(if index < T::COUNT { a } else { b }, index)
}

#[inline(always)]
pub(super) fn build<T: Lane>(mut element: impl FnMut(usize) -> i64) -> Quad {
    let mut result = [Quad::ZERO];
    for (index, lane) in cast_slice_mut::<_, T>(&mut result).iter_mut().rev().enumerate() {
        *lane = T::wrap(element(index));
    }
    result[0]
}

#[inline(always)]
pub(super) fn each<T: Pod>(a: Quad, b: Quad, lane: impl Fn(T, T) -> T) -> Quad {
    a.zip(b, b, |a, b, _| lane(a, b))
}

/// All ones where `holds`.
#[inline(always)]
pub(super) fn test<T: Lane>(a: Quad, b: Quad, holds: impl Fn(&T, &T) -> bool) -> Quad {
    each(a, b, |a, b| T::wrap(-i64::from(holds(&a, &b))))
}

#[inline(always)]
pub(super) fn average<T: Lane>(a: Quad, b: Quad) -> Quad {
    each(a, b, |a: T, b: T| T::wrap((a.into() + b.into() + 1) >> 1))
}

/// Interleaves the left halves, for `half` 0, or the right.
#[inline(always)]
pub(super) fn merge<T: Lane>(a: Quad, b: Quad, half: usize) -> Quad {
    build::<T>(|index| at::<T>([a, b][index % 2], (half * T::COUNT + index) / 2))
}

#[inline(always)]
pub(super) fn product<A: Lane, B: Lane>(a: Quad, b: Quad, index: usize) -> i64 {
    at::<A>(a, index) * at::<B>(b, index)
}

/// The sum over the elements that lie in one word.
#[inline(always)]
pub(super) fn in_word<T: Lane>(word: usize, element: impl Fn(usize) -> i64) -> i64 {
    (0..T::COUNT / 4).map(|index| element(word * T::COUNT / 4 + index)).sum()
}

#[inline(always)]
pub(super) fn dot<A: Lane, B: Lane>(a: Quad, b: Quad, word: usize) -> i64 {
    in_word::<A>(word, |index| product::<A, B>(a, b, index))
}

pub(super) fn pack_pixel(pixel: i64) -> i64 {
    pixel >> 9 & 0xfc00 | pixel >> 6 & 0x3e0 | pixel >> 3 & 0x1f
}

pub(super) fn unpack_pixel(pixel: i64) -> i64 {
    pixel >> 15 << 24 | (pixel >> 10 & 31) << 16 | (pixel >> 5 & 31) << 8 | pixel & 31
}

/// The bytes `first`, `first + 1` and so on, for `lvsl` and `lvsr`.
#[inline(always)]
pub(super) fn counting_from(first: u64) -> Quad {
    build::<u8>(|index| first as i64 + index as i64)
}

pub(super) fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((127 + exponent) as u32) << 23)
}

/// Of two zeros, the positive one is the greater.
pub(super) fn greater(a: f32, b: f32) -> f32 {
    if a.total_cmp(&b).is_gt() { a } else { b }
}

/// The bits of `vcmpbfp`: above the bound, and below its negative.
pub(super) fn out_of_bounds(value: f32, bound: f32) -> i64 {
    i64::from(value <= bound) << 31 ^ i64::from(value >= -bound) << 30 ^ 3 << 30
}

impl Registers {
    /// va, vb and vc.
    #[inline(always)]
    pub(super) fn vectors(&self, w: Word) -> (Quad, Quad, Quad) {
        (self.vr[w.ra()], self.vr[w.rb()], self.vr[w.rc()])
    }

    #[inline(always)]
    pub(super) fn set_vt(&mut self, w: Word, value: Quad) {
        self.vr[w.rt()] = value;
    }

    /// The `.` forms say in field 6 whether all elements agree, or none.
    #[inline(always)]
    pub(super) fn set_vt_and_record(&mut self, w: Word, value: Quad) {
        self.vr[w.rt()] = value;
        if w.middle_bit() {
            let (all, none) = (value == !Quad::ZERO, value == Quad::ZERO);
            self.set_field(6, u32::from(all) << 3 | u32::from(none) << 1);
        }
    }

    #[inline(always)]
    pub(super) fn saturate<T: Lane>(&mut self, element: impl Fn(usize) -> i64) -> Quad {
        let mut saturates = false;
        let result = build::<T>(|index| {
            let exact = element(index);
            saturates |= exact < T::RANGE.0 || exact > T::RANGE.1;
            exact.clamp(T::RANGE.0, T::RANGE.1)
        });
        self.vscr |= u32::from(saturates) * SATURATED;
        result
    }

    /// Gives `limited`, which has saturated if it is not what wrapping round gives.
    #[inline(always)]
    pub(super) fn limit<T: Pod>(
        &mut self,
        [a, b]: [Quad; 2],
        limited: impl Fn(T, T) -> T,
        wrapping: impl Fn(T, T) -> T,
    ) -> Quad {
        let result = each(a, b, limited);
        self.vscr |= u32::from(result != each(a, b, wrapping)) * SATURATED;
        result
    }

    /// Makes zeros of denormals, in non-Java mode.
    #[inline(always)]
    fn flush(&self, vector: Quad) -> Quad {
        let lost = if self.vscr & NON_JAVA != 0 { 0x007f_ffff } else { 0 };
        each(
            vector,
            vector,
            |bits: u32, _| if bits & 0x7f80_0000 == 0 { bits & !lost } else { bits },
        )
    }

    #[inline(always)]
    pub(super) fn singles(&self, vector: Quad) -> [f32; 4] {
        self.flush(vector).words().map(f32::from_bits)
    }

    /// The first NaN among the operands is the result, and any other NaN is the default one.
    #[inline(always)]
    pub(super) fn on_singles<const N: usize>(
        &self,
        operands: [Quad; N],
        lane: impl Fn([f32; N]) -> f32,
    ) -> Quad {
        let operands: [[f32; 4]; N] = operands.map(|vector| cast(self.flush(vector)));
        let of = |index: usize| operands.map(|lanes| lanes[index]);
        let mut results: [f32; 4] = std::array::from_fn(|index| lane(of(index)));
        let has_nan = |lanes: &[f32; 4]| lanes.iter().fold(false, |any, lane| any | lane.is_nan());
        if operands.iter().fold(has_nan(&results), |any, lanes| any | has_nan(lanes)) {
            for (index, result) in results.iter_mut().enumerate() {
                mend_nan(result, &of(index));
            }
        }
        self.flush(cast(results))
    }

    #[inline(always)]
    pub(super) fn test_singles(
        &self,
        a: Quad,
        b: Quad,
        holds: impl Fn(&f32, &f32) -> bool,
    ) -> Quad {
        let (a, b) = (self.flush(a), self.flush(b));
        test::<u32>(a, b, |a, b| holds(&f32::from_bits(*a), &f32::from_bits(*b)))
    }
}

#[cold]
fn mend_nan(result: &mut f32, operands: &[f32]) {
    let first = operands.iter().find(|operand| operand.is_nan()).map(|nan| nan.to_bits());
    if let Some(bits) = first.or(result.is_nan().then_some(0)) {
        *result = f32::from_bits(bits | 0x7fc0_0000);
    }
}
