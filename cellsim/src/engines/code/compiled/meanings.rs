//! The integer instructions as AVX2. What is not here is a call of the instruction table's meaning.

use super::vectors::Value::{self, Constant};
use super::vectors::{Vectors, avx, word_place, words, x64};
use crate::engines::code::decoded::Decoded;
use crate::isa::{Op, Quad};
use dynasmrt::DynasmApi;

fn halves(half: i32) -> Value {
    Constant(Quad::splat16(half))
}

fn bytes(byte: i32) -> Value {
    Constant(Quad::splat8(byte))
}

/// The count of a shift of all lanes alike.
fn by(count: i32) -> Value {
    Constant(Quad::from_u128(count as u128))
}

fn pattern(bytes: impl Fn(u8) -> u8) -> Value {
    Constant(Quad::from_u128(u128::from_le_bytes(std::array::from_fn(|index| bytes(index as u8)))))
}

/// The control of `vpshufb` that moves bytes as `op` does for one count.
fn moving(op: Op, count: u32) -> Option<Quad> {
    let marked = Quad::from_u128(0x8f8e_8d8c_8b8a_8988_8786_8584_8382_8180);
    let moved = op.evaluate([marked, Quad::from_preferred(count), Quad::ZERO], count as i32)?;
    Some(moved ^ Quad::splat8(0x80))
}

/// An instruction with an immediate as the same on a second operand.
fn on_a_constant(op: Op, i: i32) -> Option<(Op, Value)> {
    use Op::*;
    let (general, splat): (_, fn(i32) -> Value) = match op {
        Ai => (A, words),
        Ahi => (Ah, halves),
        Sfi => (Sf, words),
        Sfhi => (Sfh, halves),
        Mpyi => (Mpy, words),
        Mpyui => (Mpyu, words),
        Andi => (And, words),
        Andhi => (And, halves),
        Andbi => (And, bytes),
        Ori => (Or, words),
        Orhi => (Or, halves),
        Orbi => (Or, bytes),
        Xori => (Xor, words),
        Xorhi => (Xor, halves),
        Xorbi => (Xor, bytes),
        Ceqi => (Ceq, words),
        Ceqhi => (Ceqh, halves),
        Ceqbi => (Ceqb, bytes),
        Cgti => (Cgt, words),
        Cgthi => (Cgth, halves),
        Cgtbi => (Cgtb, bytes),
        Clgti => (Clgt, words),
        Clgthi => (Clgth, halves),
        Clgtbi => (Clgtb, bytes),
        Shlqbii => (Shlqbi, words),
        Rotqbii => (Rotqbi, words),
        Rotqmbii => (Rotqmbi, words),
        _ => return None,
    };
    Some((general, splat(i)))
}

impl Vectors {
    /// The result of an instruction that cannot fail, if it is compiled in place.
    pub fn compute(&mut self, own: &Decoded) -> Option<Value> {
        use Op::*;
        let (i, [ra, rb, rc]) = (own.immediate, own.sources);
        let table = |length: u32, entry: &dyn Fn(u32) -> Option<Quad>| {
            (0..length).map(entry).collect::<Option<Vec<_>>>()
        };
        let of_word =
            |word: u32| own.op.evaluate([Quad::from_preferred(word), Quad::ZERO, Quad::ZERO], 0);
        Some(match own.op {
            Il | Ilh | Ilhu | Ila | Fsmbi => Constant(own.op.evaluate([Quad::ZERO; 3], i)?),
            Iohl => avx!(self, vpor({ self.read(rc) }, { words(i & 0xffff) })),
            Cbd | Chd | Cwd | Cdd | Cbx | Chx | Cwx | Cdx | Fsm => {
                x64!(self.out; mov eax, [rbp + word_place(ra)]; add eax, [rbp + word_place(rb)]; add eax, i);
                self.look_up(&table(16, &of_word)?)
            }
            Shlqbyi | Rotqbyi | Rotqmbyi => {
                avx!(self, vpshufb({ self.read(ra) }, { Constant(moving(own.op, i as u32)?) }))
            }
            Shlqby | Rotqby | Rotqmby | Shlqbybi | Rotqbybi | Rotqmbybi => {
                let bits = if matches!(own.op, Shlqby | Rotqby | Rotqmby) { 0 } else { 3 };
                x64!(self.out; mov eax, [rbp + word_place(rb)]; shr eax, bits);
                let control = self.look_up(&table(32, &|count| moving(own.op, count << bits))?);
                avx!(self, vpshufb({ self.read(ra) }, control))
            }
            op if let Some((op, b)) = on_a_constant(op, i) => {
                let a = self.read(ra);
                self.of_two(op, a, b)?
            }
            op => {
                let a = self.read(ra);
                match op.source_slots() {
                    ..=1 => self.of_one(op, a, i)?,
                    2 => {
                        let b = self.read(rb);
                        self.of_two(op, a, b)?
                    }
                    _ => {
                        let (b, c) = (self.read(rb), self.read(rc));
                        self.of_three(op, a, b, c)?
                    }
                }
            }
        })
    }

    fn of_one(&mut self, op: Op, a: Value, i: i32) -> Option<Value> {
        use Op::*;
        let minus = i.wrapping_neg();
        Some(match op {
            Shli => self.vpslld(a, by(i & 63)),
            Shlhi => self.vpsllw(a, by(i & 31)),
            Rotmi => self.vpsrld(a, by(minus & 63)),
            Rothmi => self.vpsrlw(a, by(minus & 31)),
            Rotmai => self.vpsrad(a, by(minus & 63)),
            Rotmahi => self.vpsraw(a, by(minus & 31)),
            Roti => avx!(self, vpor(vpslld(a, { by(i & 31) }), vpsrld(a, { by(32 - (i & 31)) }))),
            Rothi => avx!(self, vpor(vpsllw(a, { by(i & 15) }), vpsrlw(a, { by(16 - (i & 15)) }))),
            Xsbh => avx!(self, vpsraw(vpsllw(a, { by(8) }), { by(8) })),
            Xshw => avx!(self, vpsrad(vpslld(a, { by(16) }), { by(16) })),
            Cntb => {
                let (counts, low) = (pattern(|nibble| nibble.count_ones() as u8), bytes(15));
                let high = avx!(self, vpand(vpsrlw(a, { by(4) }), low));
                avx!(self, vpaddd(vpshufb(counts, vpand(a, low)), vpshufb(counts, high)))
            }
            Orx => {
                let pairs = avx!(self, vpor(a, vpshufb(a, { pattern(|index| index ^ 8) })));
                let all = avx!(self, vpor(pairs, vpshufb(pairs, { pattern(|index| index ^ 4) })));
                self.vpand(all, Constant(Quad::from_preferred(u32::MAX)))
            }
            Fsmb | Fsmh => {
                let spread = pattern(|index| if op == Fsmb { 12 + index / 8 } else { 12 });
                let weights = pattern(|index| 1 << if op == Fsmb { index % 8 } else { index / 2 });
                avx!(self, vpcmpeqb(vpand(vpshufb(a, spread), weights), weights))
            }
            Gb | Gbh | Gbb => {
                let tops = match op {
                    Gb => self.vpslld(a, by(31)),
                    Gbh => avx!(self, vpacksswb(vpsllw(a, { by(15) }), { words(0) })),
                    _ => self.vpsllw(a, by(7)),
                };
                self.top_bits(tops, op == Gb)
            }
            // With such a scale, no result is too small or too large.
            Csflt if (0..=64).contains(&i) => {
                avx!(self, vmulps({ self.floats_of(a) }, { words((127 - i) << 23) }))
            }
            _ => return None,
        })
    }

    fn of_two(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        use Op::*;
        let (zero, one, ones, low, sixteen) =
            (words(0), words(1), words(-1), words(0xffff), by(16));
        let (sign, half_sign, byte_sign) = (words(i32::MIN), halves(0x8000), bytes(0x80));
        Some(match op {
            A => self.vpaddd(a, b),
            Ah => self.vpaddw(a, b),
            Sf => self.vpsubd(b, a),
            Sfh => self.vpsubw(b, a),
            Cg => avx!(self, vpand(vpcmpgtd(vpxor(a, sign), vpxor(b, { words(i32::MAX) })), one)),
            Bg => avx!(self, vpandn(vpcmpgtd(vpxor(a, sign), vpxor(b, sign)), one)),
            Mpy => avx!(self, vpmaddwd(vpand(a, low), b)),
            Mpyu => avx!(self, vpmulld(vpand(a, low), vpand(b, low))),
            Mpyh => avx!(self, vpslld(vpmullw(vpsrld(a, sixteen), b), sixteen)),
            Mpys => avx!(self, vpsrad(vpmaddwd(vpand(a, low), b), sixteen)),
            Mpyhh => avx!(self, vpmaddwd(vpand(a, { words(!0xffff) }), b)),
            Mpyhhu => avx!(self, vpmulld(vpsrld(a, sixteen), vpsrld(b, sixteen))),
            Avgb => self.vpavgb(a, b),
            Absdb => avx!(self, vpor(vpsubusb(a, b), vpsubusb(b, a))),
            Sumb => {
                let [a, b] = [a, b]
                    .map(|own| avx!(self, vpmaddwd(vpmaddubsw(own, { bytes(1) }), { halves(1) })));
                avx!(self, vpor(vpslld(b, sixteen), a))
            }
            And => self.vpand(a, b),
            Or => self.vpor(a, b),
            Xor => self.vpxor(a, b),
            Andc => self.vpandn(b, a),
            Nand => avx!(self, vpxor(vpand(a, b), ones)),
            Nor => avx!(self, vpxor(vpor(a, b), ones)),
            Orc => avx!(self, vpor(a, vpxor(b, ones))),
            Eqv => avx!(self, vpxor(vpxor(a, b), ones)),
            Shl => avx!(self, vpsllvd(a, vpand(b, { words(63) }))),
            Rotm => avx!(self, vpsrlvd(a, vpand(vpsubd(zero, b), { words(63) }))),
            Rotma => avx!(self, vpsravd(a, vpand(vpsubd(zero, b), { words(63) }))),
            Rot => {
                let count = self.vpand(b, words(31));
                avx!(self, vpor(vpsllvd(a, count), vpsrlvd(a, vpsubd({ words(32) }, count))))
            }
            Shlqbi | Rotqbi | Rotqmbi => self.shift_bits(op, a, b),
            Ceq => self.vpcmpeqd(a, b),
            Ceqh => self.vpcmpeqw(a, b),
            Ceqb => self.vpcmpeqb(a, b),
            Cgt => self.vpcmpgtd(a, b),
            Cgth => self.vpcmpgtw(a, b),
            Cgtb => self.vpcmpgtb(a, b),
            Clgt => avx!(self, vpcmpgtd(vpxor(a, sign), { self.flipped(b, sign) })),
            Clgth => avx!(self, vpcmpgtw(vpxor(a, half_sign), { self.flipped(b, half_sign) })),
            Clgtb => avx!(self, vpcmpgtb(vpxor(a, byte_sign), { self.flipped(b, byte_sign) })),
            Fceq | Fcgt | Fcmeq | Fcmgt => {
                let [a, b] = [a, b].map(|own| self.rank(own, matches!(op, Fceq | Fcgt)));
                if matches!(op, Fceq | Fcmeq) { self.vpcmpeqd(a, b) } else { self.vpcmpgtd(a, b) }
            }
            _ => return None,
        })
    }

    fn of_three(&mut self, op: Op, a: Value, b: Value, c: Value) -> Option<Value> {
        use Op::*;
        Some(match op {
            Selb => avx!(self, vpor(vpandn(c, a), vpand(c, b))),
            Addx => avx!(self, vpaddd(vpaddd(a, b), vpand(c, { words(1) }))),
            Sfx => avx!(self, vpsubd(vpsubd(b, a), vpandn(c, { words(1) }))),
            Mpya => avx!(self, vpaddd({ self.of_two(Mpy, a, b)? }, c)),
            Mpyhha => avx!(self, vpaddd({ self.of_two(Mpyhh, a, b)? }, c)),
            Mpyhhau => avx!(self, vpaddd({ self.of_two(Mpyhhu, a, b)? }, c)),
            Shufb => {
                let (indices, chooses_b) = (self.vpxor(c, bytes(15)), self.vpsllw(c, by(3)));
                let [a, b] = [a, b].map(|own| self.vpshufb(own, indices));
                let special =
                    pattern(|nibble| [0, 0, 0, 0, 0, 0, 0xff, 0x80][usize::from(nibble / 2)]);
                let nibbles = avx!(self, vpand(vpsrlw(c, { by(4) }), { bytes(15) }));
                avx!(self, vpor({ self.blend(a, b, chooses_b) }, vpshufb(special, nibbles)))
            }
            _ => return None,
        })
    }

    fn flipped(&mut self, value: Value, bits: Value) -> Value {
        match (value, bits) {
            (Constant(value), Constant(bits)) => Constant(value ^ bits),
            _ => self.vpxor(value, bits),
        }
    }

    /// Integers that compare like the floats, or like their sizes.
    fn rank(&mut self, floats: Value, is_signed: bool) -> Value {
        let bits = self.vpand(floats, words(i32::MAX));
        let size = avx!(self, vpand(bits, vpcmpgtd(bits, { words(0x7f_ffff) })));
        if !is_signed {
            return size;
        }
        let negative = self.vpsrad(floats, by(31));
        avx!(self, vpsubd(vpxor(size, negative), negative))
    }

    /// Shifts a whole quadword by up to seven bits.
    fn shift_bits(&mut self, op: Op, a: Value, b: Value) -> Value {
        let (count, rest) = match b {
            Constant(b) => {
                let count =
                    if op == Op::Rotqmbi { b.preferred().wrapping_neg() } else { b.preferred() }
                        as i32
                        & 7;
                (by(count), by(64 - count))
            }
            _ => {
                let b = if op == Op::Rotqmbi { self.vpsubd(words(0), b) } else { b };
                let count = avx!(self, vpand(vpshufb(b, { bytes(12) }), { by(7) }));
                (count, self.vpsubd(by(64), count))
            }
        };
        let neighbour = pattern(|index| match (op, index) {
            (Op::Shlqbi, ..8) | (Op::Rotqmbi, 8..) => 0x80,
            _ => index ^ 8,
        });
        match op {
            Op::Rotqmbi => avx!(self, vpor(vpsrlq(a, count), vpsllq(vpshufb(a, neighbour), rest))),
            _ => avx!(self, vpor(vpsllq(a, count), vpsrlq(vpshufb(a, neighbour), rest))),
        }
    }

    /// Between a register's order of bytes and the local store's.
    pub fn reversed(&mut self, value: Value) -> Value {
        self.vpshufb(value, pattern(|index| 15 - index))
    }
}
