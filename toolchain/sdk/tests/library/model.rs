//! What each intrinsic computes, element by element, from the words of the language extensions.
//! Nothing here comes from the simulator's instruction table.

/// A vector type.
#[derive(Clone, Copy)]
pub struct Type {
    pub name: &'static str,
    pub element: &'static str,
    bits: u32,
    is_signed: bool,
}

impl Type {
    /// Lower case is signed.
    pub fn of(letter: char) -> Type {
        let (name, element, bits) = match letter {
            'B' => ("vec_uchar16", "unsigned char", 8),
            'b' => ("vec_char16", "signed char", 8),
            'H' => ("vec_ushort8", "unsigned short", 16),
            'h' => ("vec_short8", "short", 16),
            'W' => ("vec_uint4", "unsigned int", 32),
            'w' => ("vec_int4", "int", 32),
            'L' => ("vec_ullong2", "unsigned long long", 64),
            'l' => ("vec_llong2", "long long", 64),
            'F' => ("vec_float4", "float", 32),
            _ => ("vec_double2", "double", 64),
        };
        Type { name, element, bits, is_signed: letter.is_lowercase() }
    }

    fn count(self) -> u32 {
        128 / self.bits
    }

    /// The index wraps.
    fn get(self, vector: u128, index: u32) -> i128 {
        let top = vector << (index % self.count() * self.bits);
        let down = 128 - self.bits;
        if self.is_signed { top as i128 >> down } else { (top >> down) as i128 }
    }

    fn make(self, element: impl Fn(u32) -> i128) -> u128 {
        let mask = u128::MAX >> (128 - self.bits);
        (0..self.count())
            .fold(0, |vector, index| vector << self.bits | element(index) as u128 & mask)
    }

    fn signed(self, is_signed: bool) -> Type {
        Type { is_signed, ..self }
    }

    fn doubled(self) -> Type {
        Type { bits: 2 * self.bits, ..self }
    }

    fn real(self, bits: i128) -> f64 {
        match self.bits {
            // The SPU takes a denormal for zero, and the largest exponent for an ordinary one.
            32 if bits >> 23 & 255 == 0 => 0.0,
            32 => f64::from_bits(
                (bits >> 31 << 63 | (((bits & 0x7fff_ffff) << 29) + (896 << 52))) as u64,
            ),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// Floats are truncated.
    fn bits_of(self, value: f64) -> i128 {
        match self.bits {
            32 => (f64::from_bits(value.to_bits() >> 29 << 29) as f32).to_bits().into(),
            _ => value.to_bits().into(),
        }
    }

    /// The bits that a tame operand keeps, and those that it is given. Its elements then lie
    /// between 2 and 8, where an `f64` holds the exact result of every operation on floats.
    pub fn taming(self) -> (u128, u128) {
        let kept = if self.bits == 32 { 0x80ff_ffff } else { 0x801f_ffff_ffff_ffff };
        (self.make(|_| kept), self.make(|_| 1 << (self.bits - 2)))
    }
}

/// The operands of one use.
#[derive(Clone, Copy)]
pub struct Use {
    pub t: Type,
    pub a: u128,
    pub b: u128,
    pub c: u128,
    pub n: i32,
}

impl Use {
    fn each(self, f: impl Fn(i128, i128, i128) -> i128) -> u128 {
        let Use { t, a, b, c, .. } = self;
        t.make(|i| f(t.get(a, i), t.get(b, i), t.get(c, i)))
    }

    fn signed(self, is_signed: bool) -> Use {
        Use { t: self.t.signed(is_signed), ..self }
    }

    fn reals(self, f: impl Fn(f64, f64, f64) -> f64) -> u128 {
        let t = self.t;
        self.each(|a, b, c| t.bits_of(f(t.real(a), t.real(b), t.real(c))))
    }

    fn compared(self, holds: impl Fn(f64, f64) -> bool) -> u128 {
        self.each(|a, b, _| -i128::from(holds(self.t.real(a), self.t.real(b))))
    }

    /// Of element `from_a` and `from_b` of each pair, with the word of `c`.
    fn products(self, from_a: u32, from_b: u32, f: impl Fn(i128, i128) -> i128) -> u128 {
        let Use { t, a, b, c, .. } = self;
        let product = |i: u32| t.get(a, 2 * i + from_a) * t.get(b, 2 * i + from_b);
        t.doubled().make(|i| f(product(i), t.doubled().get(c, i)))
    }

    fn right(self, is_algebraic: bool, sign: i128) -> u128 {
        let mask = i128::from(2 * self.t.bits - 1);
        self.signed(is_algebraic).each(|a, count, _| a >> ((sign * count) & mask))
    }

    fn rotated(self) -> u128 {
        let bits = i128::from(self.t.bits);
        self.signed(false).each(|a, count, _| a << (count % bits) | a >> (bits - count % bits))
    }

    fn shuffled(self) -> u128 {
        let bytes = [self.a.to_be_bytes(), self.b.to_be_bytes()].concat();
        u128::from_be_bytes(self.c.to_be_bytes().map(|choice| match choice {
            0x80..0xc0 => 0,
            0xc0..0xe0 => 0xff,
            0xe0.. => 0x80,
            _ => bytes[usize::from(choice & 31)],
        }))
    }

    fn mask(self) -> u128 {
        self.t.make(|i| -i128::from(self.n >> (self.t.count() - 1 - i) & 1))
    }

    fn sums_of_bytes(self) -> u128 {
        let sum = |i: u32| {
            (0..4).map(move |j| self.t.get([self.b, self.a][i as usize % 2], i / 2 * 4 + j))
        };
        self.t.doubled().make(|i| sum(i).sum())
    }

    fn special(self, value: f64) -> bool {
        let of_negative = match value {
            _ if value.is_nan() => return self.n & 0x40 != 0,
            _ if value.is_infinite() => 0x10,
            _ if value.is_subnormal() => 1,
            0.0 => 4,
            _ => 0,
        };
        self.n & of_negative << i32::from(value.is_sign_positive()) != 0
    }

    fn scale(self) -> f64 {
        2f64.powi(self.n & 127)
    }
}

/// In the text, `A`, `B` and `C` are vectors of the type, `X`, `Y` and `Z` tame ones, `N` is any
/// `int`, `K` a literal below 128 and `E` the type of an element. `S` stands for `B` or `N`, and
/// the model then finds the scalar in every element of `b`.
pub type Intrinsic = (&'static str, &'static str, fn(Use) -> u128);

const ALL: &str = "BbHhWwLlFD";
const INTEGERS: &str = "BbHhWwLl";

#[rustfmt::skip]
pub const INTRINSICS: &[Intrinsic] = &[
    ("spu_splats((E)N)", INTEGERS, |u| u.t.make(|_| u.n.into())),
    ("spu_splats(spu_extract(A, N))", ALL, |u| u.t.make(|_| u.t.get(u.a, u.n as u32))),
    ("spu_splats((int)spu_extract(A, N))", INTEGERS, |u| Type::of('w').make(|_| u.t.get(u.a, u.n as u32))),
    ("spu_splats(spu_extract(spu_promote(spu_extract(A, 1), N), N))", ALL, |u| u.t.make(|_| u.t.get(u.a, 1))),
    ("spu_insert(spu_extract(B, 1), A, N)", ALL, |u| {
        u.t.make(|i| if i == u.n as u32 % u.t.count() { u.t.get(u.b, 1) } else { u.t.get(u.a, i) })
    }),
    ("spu_convtf(A, K & 63)", "Ww", |u| {
        u.each(|a, _, _| Type::of('F').bits_of(a as f64 / 2f64.powi(u.n & 63)))
    }),
    ("spu_convts(A, K)", "F", |u| u.each(|a, _, _| ((u.t.real(a) * u.scale()) as i32).into())),
    ("spu_convtu(A, K)", "F", |u| u.each(|a, _, _| ((u.t.real(a) * u.scale()) as u32).into())),
    ("spu_extend(A)", "bhw", |u| u.t.doubled().make(|i| u.t.get(u.a, 2 * i + 1))),
    ("spu_extend(X)", "F", |u| u.t.doubled().make(|i| u.t.real(u.t.get(u.a, 2 * i)).to_bits().into())),
    ("spu_roundtf(X)", "D", |u| u.each(|a, _, _| i128::from((u.t.real(a) as f32).to_bits()) << 32)),

    ("spu_add(A, S)", "HhWw", |u| u.each(|a, b, _| a + b)),
    ("spu_sub(S, A)", "HhWw", |u| u.each(|a, b, _| b - a)),
    ("spu_addx(A, B, C)", "Ww", |u| u.each(|a, b, c| a + b + (c & 1))),
    ("spu_subx(A, B, C)", "Ww", |u| u.each(|a, b, c| a - b - (!c & 1))),
    ("spu_genc(A, B)", "Ww", |u| u.signed(false).each(|a, b, _| (a + b) >> 32)),
    ("spu_gencx(A, B, C)", "Ww", |u| u.signed(false).each(|a, b, c| (a + b + (c & 1)) >> 32)),
    ("spu_genb(A, B)", "Ww", |u| u.signed(false).each(|a, b, _| (a >= b).into())),
    ("spu_genbx(A, B, C)", "Ww", |u| u.signed(false).each(|a, b, c| (a >= b + (!c & 1)).into())),
    ("spu_mule(A, B)", "Hh", |u| u.products(0, 0, |p, _| p)),
    ("spu_mulo(A, S)", "Hh", |u| u.products(1, 1, |p, _| p)),
    ("spu_mulh(A, B)", "h", |u| u.products(0, 1, |p, _| p << 16)),
    ("spu_mulsr(A, B)", "h", |u| u.products(1, 1, |p, _| p >> 16)),
    ("spu_madd(A, B, (vec_int4)C)", "h", |u| u.products(1, 1, |p, c| p + c)),
    ("spu_mhhadd(A, B, (vec_int4)C)", "h", |u| u.products(0, 0, |p, c| p + c)),
    ("spu_mhhadd(A, B, (vec_uint4)C)", "H", |u| u.products(0, 0, |p, c| p + c)),
    ("spu_absd(A, B)", "B", |u| u.each(|a, b, _| (a - b).abs())),
    ("spu_avg(A, B)", "B", |u| u.each(|a, b, _| (a + b + 1) / 2)),
    ("spu_sumb(A, B)", "B", Use::sums_of_bytes),

    ("spu_add(X, Y)", "FD", |u| u.reals(|x, y, _| x + y)),
    ("spu_sub(X, Y)", "FD", |u| u.reals(|x, y, _| x - y)),
    ("spu_mul(X, Y)", "FD", |u| u.reals(|x, y, _| x * y)),
    ("spu_madd(X, Y, Z)", "FD", |u| u.reals(f64::mul_add)),
    ("spu_msub(X, Y, Z)", "FD", |u| u.reals(|x, y, z| x.mul_add(y, -z))),
    ("spu_nmsub(X, Y, Z)", "F", |u| u.reals(|x, y, z| z - x * y)),
    ("spu_nmsub(X, Y, Z)", "D", |u| u.reals(|x, y, z| -x.mul_add(y, -z))),
    ("spu_nmadd(X, Y, Z)", "D", |u| u.reals(|x, y, z| -x.mul_add(y, z))),

    ("spu_cmpeq(A, S)", "BbHhWw", |u| u.each(|a, b, _| -i128::from(a == b))),
    ("spu_cmpgt(A, S)", "BbHhWw", |u| u.each(|a, b, _| -i128::from(a > b))),
    ("spu_cmpeq(A, B)", "FD", |u| u.compared(|x, y| x == y)),
    ("spu_cmpgt(A, B)", "FD", |u| u.compared(|x, y| x > y)),
    ("spu_cmpabseq(A, B)", "FD", |u| u.compared(|x, y| x.abs() == y.abs())),
    ("spu_cmpabsgt(A, B)", "FD", |u| u.compared(|x, y| x.abs() > y.abs())),
    ("spu_testsv(A, K)", "D", |u| u.compared(|x, _| u.special(x))),

    ("spu_cntb(A)", "Bb", |u| u.each(|a, _, _| (a as u8).count_ones().into())),
    ("spu_cntlz(A)", "WwF", |u| u.each(|a, _, _| (a as u32).leading_zeros().into())),
    ("spu_gather(A)", "BbHhWwF", |u| {
        (0..u.t.count()).fold(0, |bits, i| bits << 1 | u.t.get(u.a, i) as u128 & 1) << 96
    }),
    ("spu_maskb(N)", "B", Use::mask),
    ("spu_maskh(N)", "H", Use::mask),
    ("spu_maskw(N)", "W", Use::mask),
    ("spu_orx(A)", "Ww", |u| (u.a | u.a << 32 | u.a << 64 | u.a << 96) >> 96 << 96),
    ("spu_sel(A, B, (vec_uchar16)C)", ALL, |u| u.a & !u.c | u.b & u.c),
    ("spu_shuffle(A, B, (vec_uchar16)C)", ALL, Use::shuffled),
    ("spu_and(A, S)", "BbHhWw", |u| u.a & u.b),
    ("spu_or(A, S)", "BbHhWw", |u| u.a | u.b),
    ("spu_xor(A, S)", "BbHhWw", |u| u.a ^ u.b),
    ("spu_xor(spu_and(A, B), spu_or(A, C))", "LlFD", |u| u.a & u.b ^ (u.a | u.c)),
    ("spu_andc(A, B)", ALL, |u| u.a & !u.b),
    ("spu_orc(A, B)", ALL, |u| u.a | !u.b),
    ("spu_nand(A, B)", ALL, |u| !(u.a & u.b)),
    ("spu_nor(A, B)", ALL, |u| !(u.a | u.b)),
    ("spu_eqv(A, B)", ALL, |u| !(u.a ^ u.b)),

    ("spu_rl(A, S)", "HhWw", Use::rotated),
    ("spu_sl(A, S)", "HhWw", |u| u.each(|a, count, _| a << (count & i128::from(2 * u.t.bits - 1)))),
    ("spu_sr(A, S)", "HhWw", |u| u.right(false, 1)),
    ("spu_sra(A, S)", "HhWw", |u| u.right(true, 1)),
    ("spu_rlmask(A, S)", "HhWw", |u| u.right(false, -1)),
    ("spu_rlmaska(A, S)", "HhWw", |u| u.right(true, -1)),
    ("spu_rlqw(A, N)", ALL, |u| u.a.rotate_left(u.n as u32 & 7)),
    ("spu_rlqwbyte(A, N)", ALL, |u| u.a.rotate_left((u.n as u32 & 15) * 8)),
    ("spu_rlqwbytebc(A, N)", ALL, |u| u.a.rotate_left(u.n as u32 & 0x78)),
    ("spu_slqw(A, N)", ALL, |u| u.a << (u.n & 7)),
    ("spu_slqwbyte(A, N)", ALL, |u| u.a.unbounded_shl((u.n as u32 & 31) * 8)),
    ("spu_slqwbytebc(A, N)", ALL, |u| u.a.unbounded_shl(u.n as u32 & 0xf8)),
    ("spu_srqw(A, N)", ALL, |u| u.a >> (u.n & 7)),
    ("spu_srqwbyte(A, N)", ALL, |u| u.a.unbounded_shr((u.n as u32 & 31) * 8)),
    ("spu_srqwbytebc(A, N)", ALL, |u| u.a.unbounded_shr(u.n as u32 & 0xf8)),
    ("spu_rlmaskqw(A, N)", ALL, |u| u.a >> (u.n.wrapping_neg() & 7)),
    ("spu_rlmaskqwbyte(A, N)", ALL, |u| u.a.unbounded_shr((u.n.wrapping_neg() as u32 & 31) * 8)),
    ("spu_rlmaskqwbytebc(A, N)", ALL, |u| u.a.unbounded_shr(-(u.n & 0xf8) as u32 & 0xf8)),

    ("A + B", "BHWL", |u| u.each(|a, b, _| a + b)),
    ("A - B", "BHWL", |u| u.each(|a, b, _| a - b)),
    ("A * B", "BHWL", |u| u.each(|a, b, _| a.wrapping_mul(b))),
    ("A << (B & 7)", "BHWL", |u| u.each(|a, b, _| a << (b & 7))),
    ("A >> (B & 7)", INTEGERS, |u| u.each(|a, b, _| a >> (b & 7))),
    ("si_ai((qword)A, K - 64)", "w", |u| u.each(|a, _, _| a + i128::from(u.n & 127) - 64)),
    ("si_iohl((qword)A, K << 9)", "W", |u| u.each(|a, _, _| a | i128::from(u.n & 127) << 9)),
    ("si_shufb((qword)B, (qword)A, si_cwx(si_from_int(N), si_from_int(4)))", "W", |u| {
        u.t.make(|i| if i == (u.n as u32 / 4 + 1) % 4 { u.t.get(u.b, 0) } else { u.t.get(u.a, i) })
    }),
];

/// `n` in every element.
pub fn splat(t: Type, n: i32) -> u128 {
    t.make(|_| n.into())
}
