//! The SDK's generic intrinsics. The lane type picks the instruction.

use super::backend::Timing;
use super::vector::{Shift, execute, splat_bits};
use super::{
    Additive, Cpu, Floating, Lane, Operand, Ordered, Scalar, Shiftable, Vector, VectorOperand,
};
use crate::isa::{Meaning, Op, Quad, ops};

macro_rules! intrinsics {
    ($(#[doc = $doc:literal] $name:ident $([$lane:ident: $bound:ident])? ($($parameter:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[doc = $doc]
        #[inline(always)]
        #[track_caller]
        pub fn $name<'a, C: Cpu $(, $lane: $bound)?>($($parameter: $type),*) -> $result $body
    )*};
}

type V<'a, C, T> = Vector<'a, C, T>;

#[inline(always)]
#[track_caller]
fn shift<'a, M: Shift, C: Cpu, T>(
    a: V<'a, C, T>,
    count: impl VectorOperand<'a, C, T>,
) -> V<'a, C, T> {
    match count.constant() {
        Some(count) => a.unary::<M::Immediate, T>(count as i32),
        None => a.binary::<M, T>(count.load(a.cpu)),
    }
}

#[inline(always)]
#[track_caller]
fn shift_right<'a, M: Shift, C: Cpu, T>(
    a: V<'a, C, T>,
    count: impl VectorOperand<'a, C, T>,
) -> V<'a, C, T> {
    match count.constant() {
        Some(count) => a.unary::<M::Immediate, T>(count.wrapping_neg() as i32),
        None if size_of::<T>() == 2 => a.binary::<M, T>(count.load(a.cpu).unary::<ops::Sfhi, T>(0)),
        None => a.binary::<M, T>(count.load(a.cpu).unary::<ops::Sfi, T>(0)),
    }
}

#[inline(always)]
#[track_caller]
fn shift_quad<'a, M: Meaning, C: Cpu, T>(
    a: V<'a, C, T>,
    count: impl Operand<'a, C>,
) -> V<'a, C, T> {
    match count.constant() {
        Some(count) => execute::<M, C, T, 1>(
            a.cpu,
            [a.bits, Quad::from_preferred(count), a.bits],
            count as i32,
            [a.stamp],
        ),
        None => a.binary::<M, T>(spu_promote(count.load(a.cpu))),
    }
}

#[inline(always)]
fn lane_shift<T>(lane: usize) -> usize {
    128 - 8 * size_of::<T>() * (lane % (16 / size_of::<T>()) + 1)
}

intrinsics! {
    /// `a + b`.
    spu_add[T: Additive](a: V<'a, C, T>, b: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { a.with::<T::Add, T>(b) }
    /// `a - b`.
    spu_sub[T: Additive](a: V<'a, C, T>, b: impl VectorOperand<'a, C, T>) -> V<'a, C, T> {
        let b = b.load(a.cpu);
        // The integer instruction subtracts its first operand from its second.
        if T::IS_FLOAT { a.binary::<T::Subtract, T>(b) } else { b.binary::<T::Subtract, T>(a) }
    }
    /// `a * b`.
    spu_mul[T: Floating](a: V<'a, C, T>, b: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { a.with::<T::Multiply, T>(b) }
    /// `a * b + c`.
    spu_madd[T: Floating](a: V<'a, C, T>, b: V<'a, C, T>, c: V<'a, C, T>) -> V<'a, C, T> { a.ternary::<T::MultiplyAdd, T>(b, c) }
    /// `a * b - c`.
    spu_msub[T: Floating](a: V<'a, C, T>, b: V<'a, C, T>, c: V<'a, C, T>) -> V<'a, C, T> { a.ternary::<T::MultiplySubtract, T>(b, c) }
    /// `c - a * b`.
    spu_nmsub[T: Floating](a: V<'a, C, T>, b: V<'a, C, T>, c: V<'a, C, T>) -> V<'a, C, T> { a.ternary::<T::NegativeMultiplySubtract, T>(b, c) }
    /// The products of the even halfwords.
    spu_mule(a: V<'a, C, u16>, b: V<'a, C, u16>) -> V<'a, C, u32> { a.binary::<ops::Mpyhhu, _>(b) }
    /// The products of the odd halfwords.
    spu_mulo(a: V<'a, C, u16>, b: V<'a, C, u16>) -> V<'a, C, u32> { a.binary::<ops::Mpyu, _>(b) }
    /// The high halfwords of `a` times the low ones of `b`, shifted up by 16 bits.
    spu_mulh(a: V<'a, C, u16>, b: V<'a, C, u16>) -> V<'a, C, u32> { a.binary::<ops::Mpyh, _>(b) }
    /// The carry out of `a + b`.
    spu_genc(a: V<'a, C, u32>, b: V<'a, C, u32>) -> V<'a, C, u32> { a.binary::<ops::Cg, _>(b) }
    /// 1 where `a - b` needs no borrow.
    spu_genb(a: V<'a, C, u32>, b: V<'a, C, u32>) -> V<'a, C, u32> { b.binary::<ops::Bg, _>(a) }
    /// `a + b` plus the low bit of `carry`.
    spu_addx(a: V<'a, C, u32>, b: V<'a, C, u32>, carry: V<'a, C, u32>) -> V<'a, C, u32> { a.ternary::<ops::Addx, _>(b, carry) }
    /// `a - b`, less one where the low bit of `no_borrow` is clear.
    spu_subx(a: V<'a, C, u32>, b: V<'a, C, u32>, no_borrow: V<'a, C, u32>) -> V<'a, C, u32> { b.ternary::<ops::Sfx, _>(a, no_borrow) }

    /// `a & b`.
    spu_and[T: Lane](a: V<'a, C, T>, b: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { a.with::<ops::And, T>(b) }
    /// `a | b`.
    spu_or[T: Lane](a: V<'a, C, T>, b: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { a.with::<ops::Or, T>(b) }
    /// `a ^ b`.
    spu_xor[T: Lane](a: V<'a, C, T>, b: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { a.with::<ops::Xor, T>(b) }
    /// `a & !b`.
    spu_andc[T: Lane](a: V<'a, C, T>, b: V<'a, C, T>) -> V<'a, C, T> { a.binary::<ops::Andc, T>(b) }
    /// `a | !b`.
    spu_orc[T: Lane](a: V<'a, C, T>, b: V<'a, C, T>) -> V<'a, C, T> { a.binary::<ops::Orc, T>(b) }
    /// `!(a & b)`.
    spu_nand[T: Lane](a: V<'a, C, T>, b: V<'a, C, T>) -> V<'a, C, T> { a.binary::<ops::Nand, T>(b) }
    /// `!(a | b)`.
    spu_nor[T: Lane](a: V<'a, C, T>, b: V<'a, C, T>) -> V<'a, C, T> { a.binary::<ops::Nor, T>(b) }
    /// `!(a ^ b)`.
    spu_eqv[T: Lane](a: V<'a, C, T>, b: V<'a, C, T>) -> V<'a, C, T> { a.binary::<ops::Eqv, T>(b) }
    /// The OR of the four words in word 0, and zeros in the others.
    spu_orx(a: V<'a, C, u32>) -> V<'a, C, u32> { a.unary::<ops::Orx, _>(0) }
    /// The bits of `b` where `mask` is set, and of `a` elsewhere.
    spu_sel[T: Lane](a: V<'a, C, T>, b: V<'a, C, T>, mask: V<'a, C, T::Mask>) -> V<'a, C, T> { a.ternary::<ops::Selb, T>(b, mask) }
    /// Each byte of `pattern` picks one of the 32 bytes of `a` and `b`; 0x80, 0xc0 and 0xe0 give 0, 0xff and 0x80.
    spu_shuffle[T: Lane](a: V<'a, C, T>, b: V<'a, C, T>, pattern: V<'a, C, u8>) -> V<'a, C, T> { a.ternary::<ops::Shufb, T>(b, pattern) }

    /// All ones where `a == b`.
    spu_cmpeq[T: Ordered](a: V<'a, C, T>, b: impl VectorOperand<'a, C, T>) -> V<'a, C, T::Mask> { a.with::<T::Equal, _>(b) }
    /// All ones where `a > b`, with the sign that `T` has.
    spu_cmpgt[T: Ordered](a: V<'a, C, T>, b: impl VectorOperand<'a, C, T>) -> V<'a, C, T::Mask> { a.with::<T::Greater, _>(b) }
    /// All ones where the magnitudes are equal.
    spu_cmpabseq(a: V<'a, C, f32>, b: V<'a, C, f32>) -> V<'a, C, u32> { a.binary::<ops::Fcmeq, _>(b) }
    /// All ones where `a` has the greater magnitude.
    spu_cmpabsgt(a: V<'a, C, f32>, b: V<'a, C, f32>) -> V<'a, C, u32> { a.binary::<ops::Fcmgt, _>(b) }

    /// Shifts each lane left.
    spu_sl[T: Shiftable](a: V<'a, C, T>, count: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { shift::<T::Left, C, T>(a, count) }
    /// Rotates each lane left.
    spu_rl[T: Shiftable](a: V<'a, C, T>, count: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { shift::<T::Rotate, C, T>(a, count) }
    /// Shifts each lane right by the negated count, bringing in zeros.
    spu_rlmask[T: Shiftable](a: V<'a, C, T>, count: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { shift::<T::Right, C, T>(a, count) }
    /// Shifts each lane right by the negated count, copying its top bit.
    spu_rlmaska[T: Shiftable](a: V<'a, C, T>, count: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { shift::<T::SignedRight, C, T>(a, count) }
    /// Shifts each lane right, bringing in zeros. A count in a register is negated first.
    spu_sr[T: Shiftable](a: V<'a, C, T>, count: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { shift_right::<T::Right, C, T>(a, count) }
    /// Shifts each lane right, copying its top bit. A count in a register is negated first.
    spu_sra[T: Shiftable](a: V<'a, C, T>, count: impl VectorOperand<'a, C, T>) -> V<'a, C, T> { shift_right::<T::SignedRight, C, T>(a, count) }
    /// Shifts the quadword left by 0 to 7 bits.
    spu_slqw[T: Lane](a: V<'a, C, T>, count: impl Operand<'a, C>) -> V<'a, C, T> { shift_quad::<ops::Shlqbi, C, T>(a, count) }
    /// Shifts the quadword left by bytes.
    spu_slqwbyte[T: Lane](a: V<'a, C, T>, count: impl Operand<'a, C>) -> V<'a, C, T> { shift_quad::<ops::Shlqby, C, T>(a, count) }
    /// Shifts the quadword left by the whole bytes in a count of bits.
    spu_slqwbytebc[T: Lane](a: V<'a, C, T>, count: impl Operand<'a, C>) -> V<'a, C, T> { shift_quad::<ops::Shlqbybi, C, T>(a, count) }
    /// Rotates the quadword left by 0 to 7 bits.
    spu_rlqw[T: Lane](a: V<'a, C, T>, count: impl Operand<'a, C>) -> V<'a, C, T> { shift_quad::<ops::Rotqbi, C, T>(a, count) }
    /// Rotates the quadword left by bytes.
    spu_rlqwbyte[T: Lane](a: V<'a, C, T>, count: impl Operand<'a, C>) -> V<'a, C, T> { shift_quad::<ops::Rotqby, C, T>(a, count) }
    /// Rotates the quadword left by the whole bytes in a count of bits.
    spu_rlqwbytebc[T: Lane](a: V<'a, C, T>, count: impl Operand<'a, C>) -> V<'a, C, T> { shift_quad::<ops::Rotqbybi, C, T>(a, count) }
    /// Shifts the quadword right by the negated count of bits, modulo 8.
    spu_rlmaskqw[T: Lane](a: V<'a, C, T>, count: impl Operand<'a, C>) -> V<'a, C, T> { shift_quad::<ops::Rotqmbi, C, T>(a, count) }
    /// Shifts the quadword right by the negated count of bytes.
    spu_rlmaskqwbyte[T: Lane](a: V<'a, C, T>, count: impl Operand<'a, C>) -> V<'a, C, T> { shift_quad::<ops::Rotqmby, C, T>(a, count) }

    /// The set bits of each byte.
    spu_cntb(a: V<'a, C, u8>) -> V<'a, C, u8> { a.unary::<ops::Cntb, _>(0) }
    /// The leading zeros of each word.
    spu_cntlz(a: V<'a, C, u32>) -> V<'a, C, u32> { a.unary::<ops::Clz, _>(0) }
    /// For each word, the sum of the bytes of `b` in the even halfword and of `a` in the odd one.
    spu_sumb(a: V<'a, C, u8>, b: V<'a, C, u8>) -> V<'a, C, u16> { a.binary::<ops::Sumb, _>(b) }
    /// The absolute difference of each byte.
    spu_absd(a: V<'a, C, u8>, b: V<'a, C, u8>) -> V<'a, C, u8> { a.binary::<ops::Absdb, _>(b) }
    /// The mean of each byte, rounded up.
    spu_avg(a: V<'a, C, u8>, b: V<'a, C, u8>) -> V<'a, C, u8> { a.binary::<ops::Avgb, _>(b) }
    /// The lowest bit of each lane, side by side in word 0, with lane 0 highest.
    spu_gather[T: Ordered](a: V<'a, C, T>) -> V<'a, C, u32> {
        match size_of::<T>() {
            1 => a.unary::<ops::Gbb, _>(0),
            2 => a.unary::<ops::Gbh, _>(0),
            _ => a.unary::<ops::Gb, _>(0),
        }
    }
    /// Each of the low 16 bits as a whole byte.
    spu_maskb(bits: Scalar<'a, C>) -> V<'a, C, u8> { spu_promote(bits).unary::<ops::Fsmb, _>(0) }
    /// Each of the low 8 bits as a whole halfword.
    spu_maskh(bits: Scalar<'a, C>) -> V<'a, C, u16> { spu_promote(bits).unary::<ops::Fsmh, _>(0) }
    /// Each of the low 4 bits as a whole word.
    spu_maskw(bits: Scalar<'a, C>) -> V<'a, C, u32> { spu_promote(bits).unary::<ops::Fsm, _>(0) }

    /// Signed words as floats, divided by two to the power `scale`.
    spu_convtf(a: V<'a, C, i32>, scale: u8) -> V<'a, C, f32> { a.unary::<ops::Csflt, _>(i32::from(scale & 127)) }
    /// Floats times two to the power `scale`, truncated to signed words.
    spu_convts(a: V<'a, C, f32>, scale: u8) -> V<'a, C, i32> { a.unary::<ops::Cflts, _>(i32::from(scale & 127)) }
    /// Floats times two to the power `scale`, truncated to unsigned words.
    spu_convtu(a: V<'a, C, f32>, scale: u8) -> V<'a, C, u32> { a.unary::<ops::Cfltu, _>(i32::from(scale & 127)) }
    /// The reciprocal, to 12 bits.
    spu_re(a: V<'a, C, f32>) -> V<'a, C, f32> { a.binary::<ops::Fi, _>(a.unary::<ops::Frest, f32>(0)) }
    /// The reciprocal square root, to 12 bits.
    spu_rsqrte(a: V<'a, C, f32>) -> V<'a, C, f32> { a.binary::<ops::Fi, _>(a.unary::<ops::Frsqest, f32>(0)) }

    /// The scalar in word 0. The other words hold rubbish, as they may on the hardware.
    spu_promote(scalar: Scalar<'a, C>) -> V<'a, C, u32> {
        const RUBBISH: u32 = 0xdead_beef;
        let bits = Quad::from_words([scalar.word, RUBBISH, RUBBISH, RUBBISH]);
        Vector::new(scalar.cpu, bits, scalar.cpu.timing().promote(scalar.stamp))
    }
    /// The low bits of a scalar in every lane.
    spu_splats[T: Ordered](scalar: Scalar<'a, C>) -> V<'a, C, T> {
        let timing = scalar.cpu.timing();
        Vector::new(scalar.cpu, splat_bits::<T>(scalar.word), timing.vector(Op::Shufb, 0, [timing.promote(scalar.stamp)]))
    }
    /// The bits of one lane, zero-extended. Word 0 is free on an SPE.
    spu_extract[T: Ordered](a: V<'a, C, T>, lane: usize) -> Scalar<'a, C> {
        let (bytes, shift) = (size_of::<T>() as u32, lane_shift::<T>(lane));
        let word = a.bits.words()[3 - shift / 32] >> (shift % 32) & u32::MAX >> (32 - 8 * bytes);
        Scalar { word, stamp: a.cpu.timing().extract(bytes, 16 - bytes - shift as u32 / 8, a.stamp), cpu: a.cpu }
    }
    /// `a` with one lane replaced.
    spu_insert[T: Ordered](scalar: Scalar<'a, C>, a: V<'a, C, T>, lane: usize) -> V<'a, C, T> {
        let field = u128::MAX >> (128 - 8 * size_of::<T>()) << lane_shift::<T>(lane);
        let bits = a.bits.select(splat_bits::<T>(scalar.word), Quad::from_u128(field));
        let timing = a.cpu.timing();
        let control = timing.vector(Op::Cwd, lane as i32, []);
        Vector::new(a.cpu, bits, timing.vector(Op::Shufb, 0, [timing.promote(scalar.stamp), a.stamp, control]))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident $lanes:ident $intrinsic:ident;)*) => {$(
        impl<'a, C: Cpu, T: $lanes, R: VectorOperand<'a, C, T>> std::ops::$trait<R> for Vector<'a, C, T> {
            type Output = Self;
            #[inline(always)]
            #[track_caller]
            fn $method(self, other: R) -> Self {
                $intrinsic(self, other)
            }
        }

        impl<'a, C: Cpu, T: $lanes, R: VectorOperand<'a, C, T>> std::ops::$assign_trait<R> for Vector<'a, C, T> {
            #[inline(always)]
            #[track_caller]
            fn $assign(&mut self, other: R) {
                *self = $intrinsic(*self, other);
            }
        }
    )*};
}

#[inline(always)]
#[track_caller]
fn shift_right_as_rust_does<'a, C: Cpu, T: Shiftable>(
    a: V<'a, C, T>,
    count: impl VectorOperand<'a, C, T>,
) -> V<'a, C, T> {
    shift_right::<T::Shr, C, T>(a, count)
}

operators! {
    Add add AddAssign add_assign Additive spu_add;
    Sub sub SubAssign sub_assign Additive spu_sub;
    Mul mul MulAssign mul_assign Floating spu_mul;
    BitAnd bitand BitAndAssign bitand_assign Lane spu_and;
    BitOr bitor BitOrAssign bitor_assign Lane spu_or;
    BitXor bitxor BitXorAssign bitxor_assign Lane spu_xor;
    Shl shl ShlAssign shl_assign Shiftable spu_sl;
    Shr shr ShrAssign shr_assign Shiftable shift_right_as_rust_does;
}

impl<C: Cpu, T: Lane> std::ops::Not for Vector<'_, C, T> {
    type Output = Self;
    #[inline(always)]
    #[track_caller]
    fn not(self) -> Self {
        spu_nor(self, self)
    }
}
