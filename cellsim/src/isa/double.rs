//! Double precision: IEEE arithmetic, with the SPU's treatment of denormals and NaNs.

use super::{Fpscr, Quad};
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

const DEFAULT_NAN: u64 = 0x7ff8 << 48;
const INEXACT: u32 = 0x800;
const INVALID: u32 = 0x400;
const NAN_OPERAND: u32 = 0x200;
const DENORMAL_OPERAND: u32 = 0x100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    MultiplySubtract,
}

/// One of the two lanes, with its rounding mode and flags.
struct Lane<'a> {
    index: usize,
    fpscr: &'a Fpscr,
}

impl Lane<'_> {
    fn bits(&self, quad: Quad) -> u64 {
        (quad.to_u128() >> (64 - 64 * self.index)) as u64
    }

    fn raise(&self, flags: u32) {
        self.fpscr.raise(1 + self.index, flags);
    }

    fn rounding(&self) -> Round {
        use Round::{NearestTiesToEven, TowardNegative, TowardPositive, TowardZero};
        let mode = self.fpscr.word(0) >> (10 - 2 * self.index) & 3;
        [NearestTiesToEven, TowardZero, TowardPositive, TowardNegative][mode as usize]
    }

    fn operand<F: Float>(&self, bits: u64) -> F {
        let value = F::from_bits(bits.into());
        if value.is_nan() {
            self.raise(NAN_OPERAND | if value.is_signaling() { INVALID } else { 0 });
        }
        if value.is_denormal() {
            self.raise(DENORMAL_OPERAND);
            return F::ZERO.copy_sign(value);
        }
        value
    }

    /// Raises the flags of a result. The operation may be repeated to nearest, because the
    /// library reports no overflow when a directed mode stops at the largest number.
    fn finish<F: Float>(&self, operation: impl Fn(Round) -> StatusAnd<F>) -> F {
        let StatusAnd { mut status, value } = operation(self.rounding());
        if value.is_largest() && status.contains(Status::INEXACT) {
            status |= operation(Round::NearestTiesToEven).status & Status::OVERFLOW;
        }
        // A result is tiny if it was so before rounding.
        if value.is_smallest_normalized() && operation(Round::TowardZero).value.is_denormal() {
            status |= Status::UNDERFLOW;
        }
        for (reported, flags) in [
            (Status::OVERFLOW, 0x2000 | INEXACT),
            (Status::UNDERFLOW, 0x1000),
            (Status::INEXACT, INEXACT),
            (Status::INVALID_OP, INVALID),
        ] {
            if status.contains(reported) {
                self.raise(flags);
            }
        }
        value
    }

    /// The host's result, when it is sure to be the same and to raise no new flag.
    fn shortcut(&self, kind: Arithmetic, operands: [Quad; 3]) -> Option<u64> {
        let settled = self.fpscr.word(1 + self.index) & INEXACT != 0;
        let [a, b, c] = operands.map(|operand| f64::from_bits(self.bits(operand)));
        let result = match kind {
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a * b,
            Arithmetic::MultiplyAdd => a.mul_add(b, c),
            Arithmetic::MultiplySubtract => a.mul_add(b, -c),
        };
        let ordinary = ![a, b, c].iter().any(|x| x.is_subnormal())
            && (2.0 * f64::MIN_POSITIVE..=f64::MAX).contains(&result.abs());
        (settled && ordinary && self.rounding() == Round::NearestTiesToEven)
            .then(|| result.to_bits())
    }
}

fn lanes(fpscr: &Fpscr, result: impl Fn(Lane) -> u64) -> Quad {
    let [left, right] = [0, 1].map(|index| u128::from(result(Lane { index, fpscr })));
    Quad::from_u128(left << 64 | right)
}

fn bits_of(value: Double) -> u64 {
    if value.is_nan() { DEFAULT_NAN } else { value.to_bits() as u64 }
}

pub(super) fn arithmetic(kind: Arithmetic, operands: [Quad; 3], fpscr: &Fpscr) -> Quad {
    lanes(fpscr, |lane| {
        if let Some(bits) = lane.shortcut(kind, operands) {
            return bits;
        }
        let operand = |index: usize| lane.operand::<Double>(lane.bits(operands[index]));
        let (a, b) = (operand(0), operand(1));
        bits_of(match kind {
            Arithmetic::Add => lane.finish(|round| a.add_r(b, round)),
            Arithmetic::Subtract => lane.finish(|round| a.sub_r(b, round)),
            Arithmetic::Multiply => lane.finish(|round| a.mul_r(b, round)),
            Arithmetic::MultiplyAdd | Arithmetic::MultiplySubtract => {
                let c = if kind == Arithmetic::MultiplyAdd { operand(2) } else { -operand(2) };
                if a.is_zero() && b.is_infinite() || a.is_infinite() && b.is_zero() {
                    lane.raise(INVALID);
                }
                lane.finish(|round| a.mul_add_r(b, c, round))
            }
        })
    })
}

pub(super) fn negate(a: Quad) -> Quad {
    a.zip(a, a, |bits: u64, _, _| if bits == DEFAULT_NAN { bits } else { bits ^ 1 << 63 })
}

pub(super) fn widen(a: Quad, fpscr: &Fpscr) -> Quad {
    lanes(fpscr, |lane| {
        bits_of(lane.operand::<Single>(lane.bits(a) >> 32).convert(&mut false).value)
    })
}

pub(super) fn narrow(a: Quad, fpscr: &Fpscr) -> Quad {
    lanes(fpscr, |lane| {
        let wide: Double = lane.operand(lane.bits(a));
        if wide.is_nan() {
            return 0x7fc0_0000 << 32;
        }
        let narrow: Single = lane.finish(|round| wide.convert_r(round, &mut false));
        (narrow.to_bits() as u64) << 32
    })
}

pub(super) fn compare(a: Quad, b: Quad, holds: impl Fn(f64, f64) -> bool) -> Quad {
    a.zip(b, b, |a, b, _| if holds(f64::from_bits(a), f64::from_bits(b)) { u64::MAX } else { 0 })
}

pub(super) fn test_special(a: Quad, classes: i32) -> Quad {
    compare(a, a, |value, _| {
        let of_negative = match value.classify() {
            std::num::FpCategory::Nan => return classes & 0x40 != 0,
            std::num::FpCategory::Infinite => 0x10,
            std::num::FpCategory::Zero => 4,
            std::num::FpCategory::Subnormal => 1,
            std::num::FpCategory::Normal => 0,
        };
        classes & of_negative << i32::from(value.is_sign_positive()) != 0
    })
}
