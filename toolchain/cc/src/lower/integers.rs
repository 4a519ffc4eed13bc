//! Scalar integers of any width. One of more than 128 bits takes several registers, lowest first.

use super::{Lowered, refuse};
use crate::code::builder::Builder;
use crate::code::forms::{ZERO_BYTE, pattern, splat};
use crate::code::{Kind, Reg, Regs};
use crate::ir::{Binary, Sign};
use cellsim_core::isa::Op;
use smallvec::smallvec;

/// The width of the lane that holds an integer, or each limb of it.
pub fn lane_bits(width: u32) -> u32 {
    width.next_power_of_two().clamp(32, 128)
}

impl Builder<'_> {
    pub fn integer(&mut self, width: u32, value: i128) -> Regs {
        let value = if width == 1 { -(value & 1) } else { value };
        let limbs =
            (0..width.div_ceil(128)).map(|limb| if limb == 0 { value } else { value >> 127 });
        limbs.map(|limb| self.reg(splat(lane_bits(width), limb))).collect()
    }

    /// Calls a routine of the library that takes and gives single registers.
    pub fn call_library(&mut self, name: &str, arguments: &[Reg]) -> Reg {
        self.effect(Kind::Call(Some(name.into())), 1, arguments, 0)[0]
    }

    /// Sets the bits above the integer's own, in its lane.
    pub fn extended(&mut self, sign: Sign, width: u32, a: &[Reg]) -> Regs {
        let mut limbs = Regs::from(a);
        if let (Some(top), false) = (limbs.last_mut(), (width, sign) == (1, Sign::Signed)) {
            *top = self.extend_lanes(sign, (width - 1) % 128 + 1, lane_bits(width), *top);
        }
        limbs
    }

    /// The truth value of bit 0 of word 0.
    pub fn truth_of_bit(&mut self, a: Reg) -> Reg {
        let bit = self.and(a, 1);
        self.binary(Op::Ceq, bit, 1)
    }

    pub fn resize(&mut self, sign: Sign, from: u32, to: u32, a: &[Reg]) -> Regs {
        let mut limbs = if to > from { self.extended(sign, from, a) } else { a.into() };
        let [old, new] = [from, to].map(|width| lane_bits(width) / 8);
        if new > old {
            let fill = if sign == Sign::Signed { 16 } else { ZERO_BYTE };
            let control = pattern(|byte| (byte % new + old).checked_sub(new).unwrap_or(fill));
            let signs = if sign == Sign::Signed { self.signs(32, limbs[0]) } else { limbs[0] };
            limbs[0] = self.ternary(Op::Shufb, limbs[0], signs, control);
        } else if new < old {
            limbs[0] = match self.constant_of(limbs[0]) {
                Some(quad) => self.reg(splat(8 * new, (quad >> (128 - 8 * old)) as i128)),
                None => self.binary(Op::Rotqby, limbs[0], (old - new) as i32),
            };
        }
        if to.div_ceil(128) as usize != limbs.len() {
            let fill = self.fill_above(sign, &limbs);
            limbs.resize(to.div_ceil(128) as usize, fill);
        }
        if to == 1 && from > 1 {
            limbs[0] = self.truth_of_bit(limbs[0]);
        }
        limbs
    }

    fn fill_above(&mut self, sign: Sign, limbs: &[Reg]) -> Reg {
        if sign == Sign::Signed { self.signs(128, limbs[limbs.len() - 1]) } else { self.reg(0) }
    }

    fn shift_limbs(&mut self, op: Binary, a: &[Reg], count: u32) -> Regs {
        let zero = self.reg(0);
        let (above, from) = match op {
            Binary::ShiftRight(sign) => (self.fill_above(sign, a), i64::from(count)),
            _ => (zero, -i64::from(count)),
        };
        let limb = |index: i64| {
            usize::try_from(index).map_or(zero, |index| *a.get(index).unwrap_or(&above))
        };
        let (whole, rest) = (from.div_euclid(128), from.rem_euclid(128) as i32);
        let shifted = |index| {
            let low =
                self.shift_quadword(Binary::ShiftRight(Sign::Unsigned), limb(index + whole), rest);
            let high = self.shift_quadword(Binary::ShiftLeft, limb(index + whole + 1), 128 - rest);
            self.or(low, high)
        };
        (0..a.len() as i64).map(shifted).collect()
    }

    fn shift_long(&mut self, op: Binary, width: u32, a: &[Reg], count: &[Reg]) -> Lowered<Regs> {
        let count = self.resize(Sign::Unsigned, width, 32, count)[0];
        Ok(match (a, self.constant_of(count)) {
            (&[a], _) if op == Binary::ShiftLeft && width <= 64 => {
                let alone = self.and(a, u128::MAX << 64);
                smallvec![self.shift_quadword(op, alone, count)]
            }
            (&[a], _) => smallvec![self.shift_quadword(op, a, count)],
            (_, Some(count)) => self.shift_limbs(op, a, count as u32),
            _ => return refuse(format!("a variable shift of an integer of {width} bits")),
        })
    }

    pub fn integer_binary(
        &mut self,
        op: Binary,
        width: u32,
        a: &[Reg],
        b: &[Reg],
    ) -> Lowered<Regs> {
        use Binary::*;
        let is_bitwise = matches!(op, And | Or | DisjointOr | Xor);
        let (a, b) = match op {
            Divide(sign) | Remainder(sign) => {
                (self.extended(sign, width, a), self.extended(sign, width, b))
            }
            ShiftRight(sign) => {
                (self.extended(sign, width, a), self.extended(Sign::Unsigned, width, b))
            }
            ShiftLeft => (a.into(), self.extended(Sign::Unsigned, width, b)),
            _ => (a.into(), b.into()),
        };
        // What lies above a narrow integer is not known to be disjoint.
        let op = if op == DisjointOr && width != 32 { Or } else { op };
        if matches!(op, ShiftLeft | ShiftRight(_)) && width > 32 {
            return self.shift_long(op, width, &a, &b);
        }
        if a.len() > 1 && !is_bitwise {
            return refuse(format!("arithmetic on an integer of {width} bits"));
        }
        let limbs = a.iter().zip(&b).map(|(a, b)| self.binary_lanes(op, lane_bits(width), *a, *b));
        let mut result = match (limbs.collect::<Option<Regs>>(), op) {
            (Some(result), _) => result,
            (None, Divide(sign) | Remainder(sign)) if width <= 64 => {
                let sign = if sign == Sign::Signed { "" } else { "u" };
                let action = if matches!(op, Divide(_)) { "div" } else { "mod" };
                let mode = if width > 32 { "di" } else { "si" };
                smallvec![self.call_library(&format!("__{sign}{action}{mode}3"), &[a[0], b[0]])]
            }
            _ => return refuse(format!("division of an integer of {width} bits")),
        };
        if width == 1 && !is_bitwise {
            result[0] = self.truth_of_bit(result[0]);
        }
        Ok(result)
    }

    pub fn integers_equal(&mut self, width: u32, a: &[Reg], b: &[Reg]) -> Reg {
        let sign = if width == 1 { Sign::Signed } else { Sign::Unsigned };
        let [a, b] = [a, b].map(|limbs| self.extended(sign, width, limbs));
        a.iter().zip(&b).fold(self.reg(-1), |all, (a, b)| {
            let equal = self.equal_lanes(lane_bits(width), *a, *b);
            self.and(all, equal)
        })
    }

    pub fn integer_greater(&mut self, sign: Sign, width: u32, a: &[Reg], b: &[Reg]) -> Reg {
        let [a, b] = [a, b].map(|limbs| self.extended(sign, width, limbs));
        let mut below = None;
        for (index, (a_limb, b_limb)) in a.iter().zip(&b).enumerate() {
            let sign = if index + 1 == a.len() { sign } else { Sign::Unsigned };
            let greater = self.greater_lanes(sign, lane_bits(width), *a_limb, *b_limb);
            below = Some(below.map_or(greater, |below| {
                let equal = self.equal_lanes(128, *a_limb, *b_limb);
                self.select(equal, below, greater)
            }));
        }
        below.expect("an integer has a limb")
    }

    /// The count of leading zeros, in word 0.
    pub fn leading_zeros(&mut self, width: u32, a: Reg) -> Reg {
        let a = self.extended(Sign::Unsigned, width, &[a])[0];
        let words = self.unary(Op::Clz, a);
        let total = (1..lane_bits(width) / 32).fold(words, |rest, _| {
            let (is_empty, after) = (self.binary(Op::Ceq, a, 0), self.binary(Op::Shlqby, rest, 4));
            let more = self.and(after, is_empty);
            self.add(words, more)
        });
        self.add(total, width as i32 - lane_bits(width) as i32)
    }

    /// The count of ones, in word 0.
    pub fn population(&mut self, width: u32, a: Reg) -> Reg {
        let a = self.extended(Sign::Unsigned, width, &[a])[0];
        let bytes = self.unary(Op::Cntb, a);
        let words = self.binary(Op::Sumb, bytes, 0);
        (1..lane_bits(width) as i32 / 32).fold(words, |sum, word| {
            let next = self.binary(Op::Shlqby, words, 4 * word);
            self.add(sum, next)
        })
    }

    pub fn reverse_bytes(&mut self, width: u32, a: Reg) -> Reg {
        let lane = lane_bits(width) / 8;
        self.permute(a, pattern(|byte| (2 * lane - width.div_ceil(8) - 1 - byte % lane) % 16))
    }

    pub fn reverse_bits(&mut self, width: u32, a: Reg) -> Lowered<Regs> {
        let bytes = self.reverse_bytes(width, a);
        let bits = [(1, 0x55), (2, 0x33), (4, 0x0f)].into_iter().fold(bytes, |a, (count, low)| {
            let [down, up] = [self.binary(Op::Rotm, a, -count), self.binary(Op::Shl, a, count)];
            self.select(splat(8, low), down, up)
        });
        let whole = width.next_multiple_of(8);
        let spare = self.integer(whole, (whole - width).into());
        self.integer_binary(Binary::ShiftRight(Sign::Unsigned), whole, &[bits], &spare)
    }
}
