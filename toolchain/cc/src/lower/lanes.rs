//! Integer arithmetic on every lane of a register at once. A scalar is the first lane.

use crate::code::Reg;
use crate::code::builder::{Builder, Value};
use crate::code::forms::{ZERO_BYTE, lane_value, low_bits, pattern, splat};
use crate::ir::{Binary, Sign};
use cellsim_core::isa::Op;

/// The low word of each doubleword moves up, and this byte fills its place.
fn carried_up(fill: u32) -> u128 {
    pattern(|byte| if byte & 4 == 0 { byte + 4 } else { fill })
}

impl Builder<'_> {
    pub fn swap_words(&mut self, a: Reg) -> Reg {
        self.permute(a, pattern(|byte| byte ^ 4))
    }

    /// The high word of each doubleword, in both its words.
    pub fn spread_high_words(&mut self, a: Reg) -> Reg {
        self.permute(a, pattern(|byte| byte & !4))
    }

    pub fn add_lanes(&mut self, bits: u32, a: Reg, b: Reg) -> Reg {
        match bits {
            8 => {
                let [low, b_high] = [self.binary(Op::Ah, a, b), self.and(b, splat(16, 0xff00))];
                let high = self.binary(Op::Ah, a, b_high);
                self.select(splat(16, 0xff), low, high)
            }
            16 => self.binary(Op::Ah, a, b),
            32 => self.add(a, b),
            64 => {
                let carries = self.binary(Op::Cg, a, b);
                let carries = self.permute(carries, carried_up(ZERO_BYTE));
                self.ternary(Op::Addx, a, b, carries)
            }
            _ => {
                let mut carries = self.binary(Op::Cg, a, b);
                for op in [Op::Cgx, Op::Cgx, Op::Addx] {
                    let moved = self.binary(Op::Shlqby, carries, 4);
                    carries = self.ternary(op, a, b, moved);
                }
                carries
            }
        }
    }

    pub fn subtract_lanes(&mut self, bits: u32, a: Reg, b: Reg) -> Reg {
        match bits {
            16 => self.binary(Op::Sfh, b, a),
            32 => self.subtract(a, b),
            64 => {
                let borrows = self.binary(Op::Bg, b, a);
                let borrows = self.permute(borrows, carried_up(0xc0));
                self.ternary(Op::Sfx, b, a, borrows)
            }
            _ => {
                let complement = self.not(a);
                let sum = self.add_lanes(bits, complement, b);
                self.not(sum)
            }
        }
    }

    /// The high and low words of the unsigned products of words.
    pub fn multiply_wide(&mut self, a: Reg, b: Reg) -> (Reg, Reg) {
        let turned = self.binary(Op::Rot, a, 16);
        let [lows, highs] = [Op::Mpyu, Op::Mpyhhu].map(|op| self.binary(op, a, b));
        let [high_low, low_high] = [Op::Mpyu, Op::Mpyhhu].map(|op| self.binary(op, turned, b));
        let carry = self.binary(Op::Rotm, lows, -16);
        let first = self.add(high_low, carry);
        let first_low = self.and(first, 0xffff);
        let second = self.add(low_high, first_low);
        let carries = [first, second].map(|sum| self.binary(Op::Rotm, sum, -16));
        let high = carries.into_iter().fold(highs, |sum, carry| self.add(sum, carry));
        let halves = pattern(|byte| if byte & 2 == 0 { byte + 2 } else { byte + 16 });
        (high, self.ternary(Op::Shufb, second, lows, halves))
    }

    fn multiply_lanes(&mut self, bits: u32, a: Reg, b: Reg) -> Reg {
        match bits {
            8 => {
                let (a_high, b_high) =
                    (self.and(a, splat(16, 0xff00)), self.binary(Op::Rothm, b, splat(16, -8)));
                let [low, high] =
                    [(a, b), (a_high, b_high)].map(|(a, b)| self.multiply_lanes(16, a, b));
                self.select(splat(16, 0xff), low, high)
            }
            16 => {
                let [highs, lows] = [Op::Mpyhhu, Op::Mpyu].map(|op| self.binary(op, a, b));
                self.ternary(
                    Op::Shufb,
                    highs,
                    lows,
                    pattern(|byte| if byte & 2 == 0 { byte + 2 } else { byte + 16 }),
                )
            }
            32 => self.multiply(a, b),
            64 => {
                let (mut high, low) = self.multiply_wide(a, b);
                let has_high_word = |reg| self.possible_bits(reg, 2) & splat(64, -1 << 32) != 0;
                if has_high_word(a) || has_high_word(b) {
                    let swapped = self.swap_words(b);
                    let crossed = self.multiply(a, swapped);
                    let other = self.swap_words(crossed);
                    high = self.add(high, crossed);
                    high = self.add(high, other);
                }
                self.ternary(
                    Op::Shufb,
                    high,
                    low,
                    pattern(|byte| if byte & 4 == 0 { byte + 4 } else { byte + 16 }),
                )
            }
            _ => (0..4).fold(self.reg(0), |sum, place| {
                let digit = self.permute(b, pattern(|byte| 12 - 4 * place + byte % 4));
                let (high, low) = self.multiply_wide(a, digit);
                [(low, place), (high, place + 1)].into_iter().fold(sum, |sum, (part, place)| {
                    let moved = self.binary(Op::Shlqby, part, 4 * place as i32);
                    self.add_lanes(128, sum, moved)
                })
            }),
        }
    }

    /// All ones in each lane that is negative.
    pub fn signs(&mut self, bits: u32, a: Reg) -> Reg {
        let negative = self.binary(Op::Cgt, 0, a);
        match bits {
            32 => negative,
            64 => self.spread_high_words(negative),
            _ => self.unary(Op::Fsm, negative),
        }
    }

    /// Shifts a whole register by the count in word 0.
    pub fn shift_quadword(&mut self, op: Binary, a: Reg, count: impl Into<Value> + Copy) -> Reg {
        match op {
            Binary::ShiftLeft => {
                let bytes = self.binary(Op::Shlqbybi, a, count);
                self.binary(Op::Shlqbi, bytes, count)
            }
            Binary::ShiftRight(Sign::Unsigned) => {
                let [whole, rest] = [7, 0].map(|from| self.subtract(from, count));
                let bytes = self.binary(Op::Rotqmbybi, a, whole);
                self.binary(Op::Rotqmbi, bytes, rest)
            }
            _ => {
                let signs = self.signs(128, a);
                let positive = self.xor(a, signs);
                let shifted =
                    self.shift_quadword(Binary::ShiftRight(Sign::Unsigned), positive, count);
                self.xor(shifted, signs)
            }
        }
    }

    fn shift_lanes(&mut self, op: Binary, bits: u32, a: Reg, counts: Reg) -> Option<Reg> {
        let [halves, words] = match op {
            Binary::ShiftLeft => [Op::Shlh, Op::Shl],
            Binary::ShiftRight(Sign::Unsigned) => [Op::Rothm, Op::Rotm],
            _ => [Op::Rotmah, Op::Rotma],
        };
        if bits == 8 {
            let [a_low, counts_low] =
                [self.binary(Op::Roth, a, splat(16, 8)), self.and(counts, splat(16, 0xff))];
            let counts_high = self.binary(Op::Rothm, counts, splat(16, -8));
            let [high, low] = [(a, counts_high), (a_low, counts_low)].map(|(a, counts)| {
                let alone = self.and(a, splat(16, 0xff00));
                self.shift_lanes(op, 16, alone, counts)
            });
            return Some(self.ternary(
                Op::Shufb,
                high?,
                low?,
                pattern(|byte| byte & !1 | (byte & 1) << 4),
            ));
        }
        let instruction = *[halves, words].get(bits as usize / 32)?;
        let zero = self.reg(0);
        let counts =
            if op == Binary::ShiftLeft { counts } else { self.subtract_lanes(bits, zero, counts) };
        Some(self.binary(instruction, a, counts))
    }

    /// By multiplying with the reciprocal, after Granlund and Montgomery.
    fn divide_words(&mut self, sign: Sign, a: Reg, divisor: i32) -> Reg {
        let size = if sign == Sign::Signed { divisor.unsigned_abs() } else { divisor as u32 };
        let shift = u64::from(size).next_power_of_two().trailing_zeros() as i32;
        if sign == Sign::Signed {
            let signs = self.signs(32, a);
            let quotient = if size.is_power_of_two() {
                let bias = self.and(signs, (size - 1) as i32);
                let biased = self.add(a, bias);
                self.binary(Op::Rotma, biased, -shift)
            } else {
                let magnitude = self.negate_where(signs, a);
                let quotient = self.divide_words(Sign::Unsigned, magnitude, size as i32);
                self.negate_where(signs, quotient)
            };
            return if divisor < 0 { self.subtract(0, quotient) } else { quotient };
        }
        if size.is_power_of_two() {
            return self.binary(Op::Rotm, a, -shift);
        }
        let reciprocal = (((1u64 << shift) - u64::from(size)) << 32) / u64::from(size) + 1;
        let reciprocal = self.reg(reciprocal as i32);
        let (high, _) = self.multiply_wide(a, reciprocal);
        let rest = self.subtract(a, high);
        let half = self.binary(Op::Rotm, rest, -1);
        let sum = self.add(half, high);
        self.binary(Op::Rotm, sum, 1 - shift)
    }

    fn negate_where(&mut self, mask: Reg, a: Reg) -> Reg {
        let flipped = self.xor(a, mask);
        self.subtract(flipped, mask)
    }

    /// `None` if the SPU has no good way to do all lanes at once.
    pub fn binary_lanes(&mut self, op: Binary, bits: u32, a: Reg, b: Reg) -> Option<Reg> {
        Some(match op {
            Binary::And => self.and(a, b),
            Binary::DisjointOr if bits == 32 => self.add(a, b),
            Binary::Or | Binary::DisjointOr => self.or(a, b),
            Binary::Xor => self.xor(a, b),
            Binary::Add => self.add_lanes(bits, a, b),
            Binary::Subtract => self.subtract_lanes(bits, a, b),
            Binary::Multiply => self.multiply_lanes(bits, a, b),
            Binary::ShiftLeft | Binary::ShiftRight(_) => self.shift_lanes(op, bits, a, b)?,
            Binary::Divide(sign) | Binary::Remainder(sign) => {
                let divisor = lane_value(32, self.constant_of(b)?)
                    .filter(|divisor| bits == 32 && *divisor != 0)?;
                let quotient = self.divide_words(sign, a, divisor);
                if op == Binary::Divide(sign) {
                    return Some(quotient);
                }
                let whole = self.multiply(quotient, b);
                self.subtract(a, whole)
            }
        })
    }

    /// For lanes wider than a word, only the first word of each holds the answer.
    pub fn equal_lanes(&mut self, bits: u32, a: Reg, b: Reg) -> Reg {
        let op = [Op::Ceqb, Op::Ceqh, Op::Ceq][bits.min(32) as usize / 16];
        let equal = self.binary(op, a, b);
        match bits {
            ..=32 => equal,
            64 => {
                let low = self.binary(Op::Shlqby, equal, 4);
                self.and(equal, low)
            }
            _ => {
                let words = self.unary(Op::Gb, equal);
                self.binary(Op::Ceq, words, 15)
            }
        }
    }

    /// For lanes wider than a word, only the first word of each holds the answer.
    pub fn greater_lanes(&mut self, sign: Sign, bits: u32, a: Reg, b: Reg) -> Reg {
        let ops = match sign {
            Sign::Signed => [Op::Cgtb, Op::Cgth, Op::Cgt],
            Sign::Unsigned => [Op::Clgtb, Op::Clgth, Op::Clgt],
        };
        let greater = self.binary(ops[bits.min(32) as usize / 16], a, b);
        if bits <= 32 {
            return greater;
        }
        let (equal, above) = (self.binary(Op::Ceq, a, b), self.binary(Op::Clgt, a, b));
        // From the last word to the first: where a word is equal, the one after it decides.
        (1..bits / 32).rev().fold(above, |rest, word| {
            let after = self.binary(Op::Shlqby, rest, 4);
            self.select(equal, after, if word == 1 { greater } else { above })
        })
    }

    /// Makes the low `width` bits of each lane of 32 or 64 fill it.
    pub fn extend_lanes(&mut self, sign: Sign, width: u32, bits: u32, a: Reg) -> Reg {
        match (sign, width, bits) {
            _ if width == bits => a,
            (Sign::Unsigned, ..) => self.and(a, splat(bits, low_bits(width) as i128)),
            (_, 8, 32) => {
                let half = self.unary(Op::Xsbh, a);
                self.unary(Op::Xshw, half)
            }
            (_, 16, 32) => self.unary(Op::Xshw, a),
            _ => {
                let (low, sign_bit) = (
                    self.extend_lanes(Sign::Unsigned, width, bits, a),
                    self.reg(splat(bits, 1 << (width - 1))),
                );
                let flipped = self.xor(low, sign_bit);
                self.subtract_lanes(bits, flipped, sign_bit)
            }
        }
    }
}
