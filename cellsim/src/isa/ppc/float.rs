//! Scalar floating point. Ordinary numbers take the host's arithmetic, and the rest a library's.

use super::operand::Word;
use super::registers::Registers;
use super::status::*;
use rustc_apfloat::ieee::{Double, Quad as Wide, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

pub(super) const SIGN: u64 = 1 << 63;
const QUIET: u64 = 1 << 51;
const DEFAULT_NAN: u64 = 0x7ff8 << 48;
/// The bits of a double's fraction that a single lacks.
const EXTRA_BITS: u32 = 29;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Root,
    /// Only rounds.
    Keep,
    MultiplyAdd,
    MultiplySubtract,
    NegatedMultiplyAdd,
    NegatedMultiplySubtract,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precision {
    Single,
    Double,
}

use Arithmetic::*;

impl Precision {
    fn least_normal(self) -> f64 {
        if self == Precision::Single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
    }
}

/// What `lfs` makes of a word. A NaN keeps its bits.
#[inline(always)]
pub(super) fn widen(single: u32) -> u64 {
    let (value, bits) = (f32::from_bits(single), u64::from(single));
    if value.is_nan() {
        return bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << EXTRA_BITS;
    }
    f64::from(value).to_bits()
}

/// What `stfs` makes of a register. It drops bits, and does not round.
#[inline(always)]
pub(super) fn narrow(double: u64) -> u32 {
    let (exponent, high) = ((double >> 52) as u32 & 0x7ff, (double >> 32) as u32);
    if exponent > 896 {
        return high & 0xc000_0000 | (double >> EXTRA_BITS) as u32 & 0x3fff_ffff;
    }
    let fraction = 1 << 52 | double & ((1 << 52) - 1);
    high & 1 << 31 | fraction.unbounded_shr(EXTRA_BITS + 897 - exponent) as u32
}

fn is_signalling(value: f64) -> bool {
    value.is_nan() && value.to_bits() & QUIET == 0
}

/// Zero, or so far from both ends of the range that no product or rounding error leaves it.
#[inline(always)]
fn is_ordinary(value: f64) -> bool {
    ((value.to_bits() >> 52 & 0x7ff).wrapping_sub(1023 - 250) < 500) | (value == 0.0)
}

/// The rounded sum, and exactly what it lacks (Knuth's TwoSum).
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let part = sum - a;
    (sum, (a - (sum - part)) + (b - part))
}

/// The nearest double, and a number with the sign of what it lacks.
#[inline(always)]
fn on_host(operation: Arithmetic, a: f64, b: f64, c: f64) -> (f64, f64) {
    // The error of a fused operation is Boldo and Muller's.
    let fused = |b: f64| {
        let (result, product) = (a.mul_add(c, b), a * c);
        let (low, lowest) = two_sum(b, a.mul_add(c, -product));
        let (high, middle) = two_sum(product, low);
        (result, ((high - result) + middle) + lowest)
    };
    match operation {
        Add => two_sum(a, b),
        Subtract => two_sum(a, -b),
        Multiply => (a * c, a.mul_add(c, -(a * c))),
        Divide => (a / b, (a / b).mul_add(-b, a) * b.signum()),
        Root => (b.sqrt(), b.sqrt().mul_add(-b.sqrt(), b)),
        Keep => (b, 0.0),
        MultiplyAdd | NegatedMultiplyAdd => fused(b),
        MultiplySubtract | NegatedMultiplySubtract => fused(-b),
    }
}

fn wide(value: f64) -> Wide {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

/// The result in 113 bits, of which the last is set if any were lost. Rounding that again is right.
fn in_library(operation: Arithmetic, operands: [f64; 3], round: Round) -> Wide {
    let [a, b, c] = operands.map(wide);
    let with = |round| match operation {
        Add => a.add_r(b, round),
        Subtract => a.sub_r(b, round),
        Multiply => a.mul_r(c, round),
        Divide => a.div_r(b, round),
        Root => Status::OK.and(root(operands[1])),
        Keep => Status::OK.and(b),
        MultiplyAdd | NegatedMultiplyAdd => a.mul_add_r(c, b, round),
        MultiplySubtract | NegatedMultiplySubtract => a.mul_add_r(c, -b, round),
    };
    match with(Round::TowardZero) {
        cut if cut.status.contains(Status::INEXACT) => Wide::from_bits(cut.value.to_bits() | 1),
        // The sign of an exact zero depends on the mode.
        _ => with(round).value,
    }
}

/// The library has no root. The host's is moved a little towards the true one.
fn root(value: f64) -> Wide {
    let scale = if value < 1.0 { 200 } else { -200 };
    let factor = f64::from_bits(((1023 + 2 * scale) as u64) << 52);
    let (root, lacks) = on_host(Root, 0.0, value * factor, 0.0);
    let step = i128::from(lacks > 0.0) - i128::from(lacks < 0.0);
    Wide::from_bits(wide(root).to_bits().wrapping_add_signed(step)).scalbn(-scale)
}

/// The exception of an operation on numbers that has no result.
fn invalidity(operation: Arithmetic, [a, b, c]: [f64; 3]) -> u32 {
    let cancels = |a: f64, b: f64| a.is_infinite() && a == -b;
    let product = if a.is_infinite() || c.is_infinite() { a * c } else { 0.0 };
    match operation {
        _ if a.is_infinite() && c == 0.0 || a == 0.0 && c.is_infinite() => INFINITY_TIMES_ZERO,
        Add if cancels(a, b) => INFINITY_LESS_INFINITY,
        Subtract if cancels(a, -b) => INFINITY_LESS_INFINITY,
        MultiplyAdd | NegatedMultiplyAdd if cancels(product, b) => INFINITY_LESS_INFINITY,
        MultiplySubtract | NegatedMultiplySubtract if cancels(product, -b) => {
            INFINITY_LESS_INFINITY
        }
        Divide if a == 0.0 && b == 0.0 => ZERO_BY_ZERO,
        Divide if a.is_infinite() && b.is_infinite() => INFINITY_BY_INFINITY,
        Root if b < 0.0 => INVALID_ROOT,
        _ => 0,
    }
}

impl Registers {
    /// fra, frb and frc.
    #[inline(always)]
    pub(super) fn floats(&self, w: Word) -> (f64, f64, f64) {
        let at = |register: usize| f64::from_bits(self.fpr[register]);
        (at(w.ra()), at(w.rb()), at(w.rc()))
    }

    #[inline(always)]
    pub(super) fn set_frt(&mut self, w: Word, bits: u64) {
        self.fpr[w.rt()] = bits;
        self.record_status(w, ());
    }

    /// Operands that the operation does not have must be 1.
    #[inline(always)]
    pub(super) fn calculate(&mut self, w: Word, how: Arithmetic, to: Precision, of: [f64; 3]) {
        let [a, b, c] = of;
        if !(is_ordinary(a) & is_ordinary(b) & is_ordinary(c) & (self.fpscr & 3 == 0)) {
            return self.calculate_with_care(w, how, to, of);
        }
        let (mut result, lacks) = on_host(how, a, b, c);
        let mut is_inexact = lacks != 0.0;
        let mut grew = is_inexact & (lacks.is_sign_negative() != result.is_sign_negative());
        if to == Precision::Single {
            let size = result.abs();
            if !(size > f32::MIN_POSITIVE.into() && size < f32::MAX.into() || size == 0.0) {
                return self.calculate_with_care(w, how, to, of);
            }
            let odd = f64::from_bits((result.to_bits() - u64::from(grew)) | u64::from(is_inexact));
            result = (odd as f32).into();
            (is_inexact, grew) = (result != odd, result.abs() > odd.abs());
        } else if matches!(how, Divide | Root) && !result.is_finite() {
            return self.calculate_with_care(w, how, to, of);
        }
        self.note_rounding(is_inexact, grew);
        self.finish(w, how, to, result);
    }

    #[inline(always)]
    fn finish(&mut self, w: Word, how: Arithmetic, to: Precision, result: f64) {
        let negates = matches!(how, NegatedMultiplyAdd | NegatedMultiplySubtract);
        let result = if negates { -result } else { result };
        self.note_class(result, to.least_normal());
        self.fpr[w.rt()] = result.to_bits();
    }

    #[inline(never)]
    fn calculate_with_care(&mut self, w: Word, how: Arithmetic, to: Precision, of: [f64; 3]) {
        let signals = if of.into_iter().any(is_signalling) { SIGNALLING_NAN } else { 0 };
        let divides_by_zero = how == Divide && of[1] == 0.0 && of[0].is_finite() && of[0] != 0.0;
        let exceptions = invalidity(how, of) | signals | (u32::from(divides_by_zero) * ZERO_DIVIDE);
        self.raise(exceptions);
        self.note_rounding(false, false);
        if self.enables(exceptions) {
            return;
        }
        let nan = of.into_iter().find(|operand| operand.is_nan()).map(f64::to_bits);
        if let Some(nan) = nan.or((exceptions & INVALID != 0).then_some(DEFAULT_NAN)) {
            let dropped = if to == Precision::Single { EXTRA_BITS } else { 0 };
            return self.finish(w, Keep, to, f64::from_bits((nan | QUIET) >> dropped << dropped));
        }
        let exact = in_library(how, of, self.rounding());
        let result = match to {
            Precision::Single => self.round::<Single>(exact),
            Precision::Double => self.round::<Double>(exact),
        };
        self.finish(w, how, to, result);
    }

    fn round<F: Float + FloatConvert<Wide>>(&mut self, mut exact: Wide) -> f64
    where
        Wide: FloatConvert<F>,
    {
        let round = self.rounding();
        let nearby = |exact: Wide| {
            let narrow: F = exact.convert_r(round, &mut false).value;
            narrow.convert(&mut false).value
        };
        let is_number = exact.is_finite_non_zero();
        let is_tiny = is_number && exact.ilogb() < F::MIN_EXP;
        let overflows = is_number && (exact.ilogb() > F::MAX_EXP || nearby(exact).is_infinite());
        // An enabled exception brings the exponent back into range.
        let wrap = (F::MAX_EXP + 1) / 2 * 3;
        if overflows {
            self.raise(OVERFLOW);
            exact = exact.scalbn(if self.enables(OVERFLOW) { -wrap } else { 0 });
        } else if is_tiny && self.enables(UNDERFLOW) {
            self.raise(UNDERFLOW);
            exact = exact.scalbn(wrap);
        }
        let result: Wide = nearby(exact);
        self.raise(if is_tiny && result != exact { UNDERFLOW } else { 0 });
        self.note_rounding(result != exact, result.abs() > exact.abs());
        f64::from_bits(FloatConvert::<Double>::convert(result, &mut false).value.to_bits() as u64)
    }

    /// The hardware's estimates are good to a few bits. These are as good as the format allows.
    pub(super) fn estimate_root(&mut self, w: Word, value: f64) {
        let mut root = value;
        if value != 0.0 {
            self.calculate_with_care(w, Root, Precision::Double, [1.0, value, 1.0]);
            root = f64::from_bits(self.fpr[w.rt()]);
        }
        if value >= 0.0 {
            self.calculate(w, Divide, Precision::Double, [1.0, root, 1.0]);
        }
    }

    pub(super) fn convert_from_integer(&mut self, w: Word, value: i64) {
        let result = if value.unsigned_abs() < 1 << 53 {
            self.note_rounding(false, false);
            value as f64
        } else {
            self.round::<Double>(Wide::from_i128(value.into()).value)
        };
        self.finish(w, Keep, Precision::Double, result);
    }

    /// To an integer of `bits` bits, which saturates.
    pub(super) fn convert_to_integer(&mut self, w: Word, value: f64, bits: u32, round: Round) {
        let whole = match round {
            Round::TowardZero => value.trunc(),
            Round::TowardPositive => value.ceil(),
            Round::TowardNegative => value.floor(),
            _ => value.round_ties_even(),
        };
        let least = i64::MIN >> (64 - bits);
        if (least as f64..-(least as f64)).contains(&whole) {
            self.note_rounding(whole != value, whole.abs() > value.abs());
            return self.fpr[w.rt()] = whole as i64 as u64;
        }
        self.note_rounding(false, false);
        self.raise(INVALID_CONVERSION | if is_signalling(value) { SIGNALLING_NAN } else { 0 });
        if !self.enables(INVALID_CONVERSION) {
            self.fpr[w.rt()] = if value > 0.0 { !least } else { least } as u64;
        }
    }

    #[inline(always)]
    pub(super) fn compare_floats(&mut self, w: Word, a: f64, b: f64, wants_order: bool) {
        let order = u32::from(a < b) << 3 | u32::from(a > b) << 2 | u32::from(a == b) << 1;
        self.set_field(w.bf(), order.max(1));
        self.fpscr = self.fpscr & !(15 << 12) | order.max(1) << 12;
        if order == 0 {
            let signals = is_signalling(a) || is_signalling(b);
            let is_invalid = wants_order && !(signals && self.enables(SIGNALLING_NAN));
            self.raise(
                u32::from(signals) * SIGNALLING_NAN + u32::from(is_invalid) * INVALID_COMPARE,
            );
        }
    }
}
