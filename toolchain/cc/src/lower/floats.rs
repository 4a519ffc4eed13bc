//! Floating point, on every lane of a register at once.

use crate::code::Reg;
use crate::code::builder::Builder;
use crate::code::forms::{pattern, splat};
use crate::ir::{Binary, Predicate, Sign, Type};
use cellsim_core::isa::Op;

pub fn sign_bits(bits: u32) -> u128 {
    splat(bits, 1 << (bits - 1))
}

const DOUBLE_INFINITY: i128 = 0x7ff << 52;
/// The double whose low word counts in ones.
const TWO_TO_52: i128 = 0x433 << 52;

impl Builder<'_> {
    pub fn magnitude(&mut self, bits: u32, a: Reg) -> Reg {
        self.and(a, !sign_bits(bits))
    }

    /// The quotient rounded towards zero, as all single precision is on the SPU.
    fn divide_singles(&mut self, a: Reg, b: Reg) -> Reg {
        let [dividend, divisor] = [a, b].map(|operand| self.magnitude(32, operand));
        let estimate = self.unary(Op::Frest, divisor);
        let reciprocal = self.binary(Op::Fi, divisor, estimate);
        let rough = self.binary(Op::Fm, dividend, reciprocal);
        let error = self.ternary(Op::Fnms, rough, divisor, dividend);
        let close = self.ternary(Op::Fma, error, reciprocal, rough);
        // That is never too large, and at most one unit too small.
        let next = self.add(close, 1);
        let left = self.ternary(Op::Fnms, next, divisor, dividend);
        let [fits, is_ordinary] = [self.binary(Op::Cgt, left, -1), self.binary(Op::Cgt, next, 1)];
        let steps = self.and(fits, is_ordinary);
        let (quotient, signs) = (self.select(steps, next, close), self.xor(a, b));
        self.select(sign_bits(32), signs, quotient)
    }

    /// `None` if only the library can do it, a lane at a time.
    pub fn float_binary(&mut self, op: Binary, bits: u32, a: Reg, b: Reg) -> Option<Reg> {
        let [single, double] = match op {
            Binary::Add => [Op::Fa, Op::Dfa],
            Binary::Subtract => [Op::Fs, Op::Dfs],
            Binary::Multiply => [Op::Fm, Op::Dfm],
            Binary::Divide(_) if bits == 32 => return Some(self.divide_singles(a, b)),
            _ => return None,
        };
        Some(self.binary(if bits == 32 { single } else { double }, a, b))
    }

    pub fn multiply_add(&mut self, bits: u32, [a, b, c]: [Reg; 3]) -> Reg {
        let negated = |reg| match self.operands(reg)? {
            (Op::Xor, inner, signs) if signs == sign_bits(bits).into() => Some(inner),
            _ => None,
        };
        match (negated(a), negated(b), negated(c)) {
            (.., Some(c)) => self.ternary(if bits == 32 { Op::Fms } else { Op::Dfms }, a, b, c),
            // In double precision that instruction would give a zero the wrong sign.
            (Some(a), ..) if bits == 32 => self.ternary(Op::Fnms, a, b, c),
            (_, Some(b), _) if bits == 32 => self.ternary(Op::Fnms, a, b, c),
            _ => self.ternary(if bits == 32 { Op::Fma } else { Op::Dfma }, a, b, c),
        }
    }

    /// An integer that sorts as the double does, and whether the double is a NaN.
    fn rank_double(&mut self, a: Reg) -> (Reg, Reg) {
        let (magnitude, signs) = (self.magnitude(64, a), self.signs(64, a));
        let (zero, infinity) = (self.reg(0), self.reg(splat(64, DOUBLE_INFINITY)));
        let negated = self.subtract_lanes(64, zero, magnitude);
        (
            self.select(signs, negated, magnitude),
            self.greater_lanes(Sign::Signed, 64, magnitude, infinity),
        )
    }

    /// For doubles, only the first word of each lane holds the answer.
    pub fn compare_floats(&mut self, predicate: Predicate, bits: u32, a: Reg, b: Reg) -> Reg {
        if bits == 32 {
            let test = |builder: &mut Self, equal: bool, a, b| {
                builder.binary(if equal { Op::Fceq } else { Op::Fcgt }, a, b)
            };
            return self.by_outcomes(predicate, a, b, test);
        }
        let [(a, a_is_nan), (b, b_is_nan)] = [a, b].map(|operand| self.rank_double(operand));
        let ordered = self.by_outcomes(predicate, a, b, |builder, equal, a, b| match equal {
            true => builder.equal_lanes(64, a, b),
            false => builder.greater_lanes(Sign::Signed, 64, a, b),
        });
        let unordered = self.or(a_is_nan, b_is_nan);
        self.select(unordered, -i32::from(predicate.unordered), ordered)
    }

    /// Any comparison, from a test of whether two things are equal or the first is greater.
    pub fn by_outcomes<T>(
        &mut self,
        predicate: Predicate,
        a: T,
        b: T,
        test: impl FnOnce(&mut Self, bool, T, T) -> Reg,
    ) -> Reg {
        let outcomes = [predicate.less, predicate.equal, predicate.greater];
        let is_opposite = outcomes.iter().filter(|holds| **holds).count() >= 2;
        let truth = match outcomes.map(|holds| holds != is_opposite) {
            [true, ..] => test(self, false, b, a),
            [_, true, _] => test(self, true, a, b),
            [.., true] => test(self, false, a, b),
            _ => self.reg(0),
        };
        if is_opposite { self.not(truth) } else { truth }
    }

    /// From an integer that fills a lane of 32 or 64 bits.
    pub fn float_of(&mut self, sign: Sign, from: u32, to: &Type, a: Reg) -> Reg {
        let is_signed = sign == Sign::Signed;
        match (from, to) {
            (32, Type::Float) => self.unary(if is_signed { Op::Csflt } else { Op::Cuflt }, a),
            (32, _) => {
                let bias = i128::from(is_signed) << 31;
                let (biased, base) = (self.xor(a, bias as i32), splat(64, TWO_TO_52 | bias));
                let joined = self.ternary(
                    Op::Shufb,
                    biased,
                    base,
                    pattern(|byte| byte % 4 + if byte & 4 == 0 { 16 } else { 0 }),
                );
                self.binary(Op::Dfs, joined, base)
            }
            _ => {
                let (sign, mode) = (
                    if is_signed { "" } else { "un" },
                    if *to == Type::Float { "sf" } else { "df" },
                );
                self.call_library(&format!("__float{sign}di{mode}"), &[a])
            }
        }
    }

    /// To an integer of 64 bits.
    pub fn truncate_to_long(&mut self, sign: Sign, from: &Type, a: Reg) -> Reg {
        let (sign, mode) = (
            if sign == Sign::Signed { "" } else { "uns" },
            if *from == Type::Float { "sf" } else { "df" },
        );
        self.call_library(&format!("__fix{sign}{mode}di"), &[a])
    }
}
