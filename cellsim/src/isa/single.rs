//! Single precision as the SPU has it: truncating, with no infinities, NaNs or denormals.

use super::{Fpscr, Quad};
use bytemuck::cast;
use wide::{f64x2, u64x2};

const SIGN: u32 = 1 << 31;
const OVERFLOW: u32 = 4;
const UNDERFLOW: u32 = 2;
/// The result may differ from IEEE arithmetic.
const DIFFERS: u32 = 1;

// The fractions that a PS3 gives, as read out by the CellGov project.
const RECIPROCALS: [u32; 32] = [
    0x7ffbe0, 0x7f87a6, 0x70ef72, 0x708b40, 0x638b12, 0x633aea, 0x5792c4, 0x574aa0, 0x4cca7e,
    0x4c9262, 0x430a44, 0x42d62a, 0x3a2e12, 0x39fdfa, 0x3215e4, 0x31f1d2, 0x2aa9be, 0x2a85ac,
    0x23d59a, 0x23bd8e, 0x1d8576, 0x1d8576, 0x17ad5a, 0x17ad5a, 0x124543, 0x124543, 0x0d392d,
    0x0d392d, 0x08851a, 0x08851a, 0x041d07, 0x041d07,
];
const ROOTS_OF_EVEN: [u32; 32] = [
    0x350160, 0x34e954, 0x2f993d, 0x2f993d, 0x2aa523, 0x2aa523, 0x26190d, 0x26190d, 0x21e4f9,
    0x21e4f9, 0x1e00e9, 0x1e00e9, 0x1a5cd9, 0x1a5cd9, 0x16f8cb, 0x16f8cb, 0x13ccc0, 0x13ccc0,
    0x10ccb3, 0x10ccb3, 0x0e00aa, 0x0e00aa, 0x0b58a1, 0x0b58a1, 0x08d498, 0x08d498, 0x067491,
    0x067491, 0x043089, 0x043089, 0x020c83, 0x020c83,
];
const ROOTS_OF_ODD: [u32; 32] = [
    0x7ffdf4, 0x7fd1de, 0x7859c8, 0x783dba, 0x71559c, 0x71559c, 0x6ae57c, 0x6ae57c, 0x64f561,
    0x64f561, 0x5f7149, 0x5f7149, 0x5a4d33, 0x5a4d33, 0x55811f, 0x55811f, 0x51050f, 0x51050f,
    0x4cc8fe, 0x4cc8fe, 0x48d0f0, 0x48d0f0, 0x4510e4, 0x4510e4, 0x4180d7, 0x4180d7, 0x3e24cc,
    0x3e24cc, 0x3af4c3, 0x3af4c3, 0x37e8ba, 0x37e8ba,
];

#[inline(always)]
pub(super) fn one() -> Quad {
    Quad::splat32(1f32.to_bits() as i32)
}

#[inline(always)]
pub(super) fn negate(a: Quad) -> Quad {
    a ^ Quad::splat32(SIGN as i32)
}

/// Absolute values as integers that compare like the numbers.
#[inline(always)]
pub(super) fn magnitude(a: Quad) -> Quad {
    let bits = a & Quad::splat32(i32::MAX);
    bits & bits.greater32(Quad::splat32(0x7f_ffff))
}

/// Signed integers that compare like the numbers.
#[inline(always)]
pub(super) fn rank(a: Quad) -> Quad {
    let negative = Quad::ZERO.greater32(a);
    (magnitude(a) ^ negative).sub32(negative)
}

fn exponent(word: u32) -> i32 {
    (word >> 23 & 255) as i32
}

/// `mantissa` times two to the power `scale`.
#[derive(Clone, Copy)]
struct Exact {
    mantissa: i128,
    scale: i32,
}

impl Exact {
    fn of(word: u32) -> Exact {
        let size = if exponent(word) == 0 { 0 } else { i128::from(word & 0x7f_ffff | 0x80_0000) };
        Exact { mantissa: if word & SIGN == 0 { size } else { -size }, scale: exponent(word) - 150 }
    }

    fn times(self, other: Exact) -> Exact {
        Exact { mantissa: self.mantissa * other.mantissa, scale: self.scale + other.scale }
    }

    /// Exact enough to truncate: an addend far below the other matters only by its sign.
    fn plus(self, other: Exact) -> Exact {
        if self.mantissa == 0 || other.mantissa == 0 {
            return if self.mantissa == 0 { other } else { self };
        }
        let (large, small) = if self.scale >= other.scale { (self, other) } else { (other, self) };
        let gap = large.scale - small.scale;
        let (gap, tail) =
            if gap > 76 { (76, small.mantissa.signum()) } else { (gap, small.mantissa) };
        Exact { mantissa: (large.mantissa << gap) + tail, scale: large.scale - gap }
    }

    /// The truncated word, and the flags that it raises.
    fn truncate(self) -> (u32, u32) {
        if self.mantissa == 0 {
            return (0, 0);
        }
        let sign = if self.mantissa < 0 { SIGN } else { 0 };
        let size = self.mantissa.unsigned_abs();
        let fraction = (size << size.leading_zeros() >> 104) as u32 & 0x7f_ffff;
        match self.scale + size.ilog2() as i32 + 127 {
            ..=0 => (0, UNDERFLOW | DIFFERS),
            256.. => (sign | !SIGN, OVERFLOW | DIFFERS),
            biased => (sign | (biased as u32) << 23 | fraction, u32::from(biased == 255)),
        }
    }
}

fn operand_flags(word: u32) -> u32 {
    let unusual = exponent(word) == 255 || exponent(word) == 0 && word & !SIGN != 0;
    if unusual { DIFFERS } else { 0 }
}

/// Truncates the exact result of each lane, and raises its flags and those that `lane` adds.
fn lanes(fpscr: &Fpscr, lane: impl Fn(usize) -> (Exact, u32)) -> Quad {
    Quad::from_words(std::array::from_fn(|index| {
        let (exact, operand_flags) = lane(index);
        let (word, flags) = exact.truncate();
        fpscr.raise(index, flags | operand_flags);
        word
    }))
}

#[cold]
fn multiply_add_exactly(a: Quad, b: Quad, c: Quad, fpscr: &Fpscr) -> Quad {
    lanes(fpscr, |index| {
        let [a, b, c] = [a, b, c].map(|operand| operand.words()[index]);
        let flags = operand_flags(a) | operand_flags(b) | operand_flags(c);
        (Exact::of(a).times(Exact::of(b)).plus(Exact::of(c)), flags)
    })
}

/// Lanes that are neither zero nor between 2^-32 and 2^32. Outside them, `a * b + c` can neither
/// overflow nor underflow.
#[inline(always)]
fn extreme(a: Quad) -> Quad {
    let bits = a & Quad::splat32(i32::MAX);
    let outside = bits.sub32(Quad::splat32(95 << 23)).above32(Quad::splat32((64 << 23) - 1));
    outside & !bits.equal32(Quad::ZERO)
}

/// `a * b + c`, truncated once.
#[inline(never)]
pub(super) fn multiply_add(a: Quad, b: Quad, c: Quad, fpscr: &Fpscr) -> Quad {
    if extreme(a) | extreme(b) | extreme(c) != Quad::ZERO {
        return multiply_add_exactly(a, b, c, fpscr);
    }
    let [a, b, c] = [a, b, c].map(|x| cast::<_, [f64x2; 2]>(cast::<_, [f32; 4]>(x).map(f64::from)));
    let truncated = [0, 1].map(|half| {
        // The product is exact in a double, and Knuth's two-sum gives the error of the addition.
        let (product, addend) = (a[half] * b[half], c[half]);
        let sum = product + addend;
        let part = sum - product;
        let error = (product - (sum - part)) + (addend - part);
        let rounded_away: u64x2 = cast((error * sum).simd_lt(f64x2::ZERO));
        let kept = (cast::<_, u64x2>(sum) + rounded_away) & u64x2::splat(!0 << 29);
        // Adding zero turns a negative zero into the SPU's positive one.
        cast::<_, f64x2>(kept) + f64x2::ZERO
    });
    cast(cast::<_, [f64; 4]>(truncated).map(|lane| lane as f32))
}

pub(super) fn from_integers(a: Quad, scale: i32, value: fn(u32) -> i64, fpscr: &Fpscr) -> Quad {
    lanes(fpscr, |index| (Exact { mantissa: value(a.words()[index]).into(), scale: -scale }, 0))
}

/// The number times two to the power `scale`, exactly.
pub(super) fn scaled(word: u32, scale: i32) -> f64 {
    let exact = Exact::of(word);
    exact.mantissa as i32 as f64 * f64::from_bits(((exact.scale + scale + 1023) as u64) << 52)
}

fn estimate(a: Quad, fpscr: &Fpscr, lane: impl Fn(u32, i32, usize) -> u32) -> Quad {
    Quad::from_words(std::array::from_fn(|index| {
        let word = a.words()[index];
        if exponent(word) == 0 {
            fpscr.raise(3, 0x800 >> index);
        }
        lane(word & SIGN, exponent(word), word as usize >> 18 & 31)
    }))
}

pub(super) fn estimate_reciprocal(a: Quad, fpscr: &Fpscr) -> Quad {
    estimate(a, fpscr, |sign, exponent, row| {
        let inverse = if exponent == 0 { 255 } else { (253 - exponent).max(0) };
        sign | (inverse as u32) << 23 | RECIPROCALS[row]
    })
}

pub(super) fn estimate_reciprocal_root(a: Quad, fpscr: &Fpscr) -> Quad {
    estimate(a, fpscr, |_, exponent, row| {
        let inverse = if exponent == 0 { 255 } else { 190 - (exponent + 1) / 2 };
        (inverse as u32) << 23 | if exponent % 2 == 0 { ROOTS_OF_EVEN } else { ROOTS_OF_ODD }[row]
    })
}

pub(super) fn interpolate(a: Quad, b: Quad, fpscr: &Fpscr) -> Quad {
    lanes(fpscr, |index| {
        let (a, b) = (a.words()[index], b.words()[index]);
        let base = i128::from(0x2000 + (b >> 10 & 0x1fff)) << 19;
        let size = base - i128::from((b & 0x3ff) * (a & 0x7_ffff));
        let mantissa = size * Exact::of(b).mantissa.signum();
        (Exact { mantissa, scale: exponent(b) - 127 - 32 }, operand_flags(b))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_path_agrees_with_exact_integers() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut operand = || {
            Quad::from_words([(); 4].map(|()| {
                // Short mantissas make cancellation and exact results common.
                let fraction =
                    random.u32(..) & random.u32(..) & !0 << random.u32(0..24) & 0x807f_ffff;
                if random.u8(..16) == 0 {
                    fraction & SIGN
                } else {
                    fraction | random.u32(95..159) << 23
                }
            }))
        };
        for _ in 0..200_000 {
            let (a, b, c, flags) = (operand(), operand(), operand(), Fpscr::default());
            let exact = multiply_add_exactly(a, b, c, &flags);
            assert_eq!(multiply_add(a, b, c, &flags), exact, "{a:?} * {b:?} + {c:?}");
            assert_eq!(flags.read(), Quad::ZERO);
        }
    }
}
