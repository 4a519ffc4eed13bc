//! Scalar registers and conditions.

use super::backend::{Core, Stamp, Timing};
use crate::isa::Op;

/// A register that holds a 32-bit word. Arithmetic wraps, and `>>` shifts zeros in.
///
/// Its value is hidden from the host: a program learns about it only through a charged branch.
pub struct Scalar<'a, C: Core> {
    pub(crate) word: u32,
    pub(crate) stamp: Stamp<C>,
    pub(crate) cpu: &'a C,
}

/// The result of comparing scalars. `!` on it is free, since a branch can test either way.
pub struct Condition<'a, C: Core> {
    pub(crate) register: Scalar<'a, C>,
    pub(crate) inverted: bool,
    /// Whether the register is all ones or all zeros, and not merely zero or not.
    is_mask: bool,
}

super::backend::copyable!(Scalar<'a, C>);
super::backend::copyable!(Condition<'a, C>);

/// A [`Scalar`], or a `u32` that becomes part of the code.
///
/// A constant that does not fit the instruction is loaded first, each time.
pub trait Operand<'a, C: Core>: Copy {
    #[doc(hidden)]
    fn constant(self) -> Option<u32>;

    /// The operand in a register.
    ///
    /// For a register this is free, and tells the host's compiler that it belongs to `cpu`. A hot
    /// function that does so with its arguments simulates about twice as fast.
    #[track_caller]
    fn load(self, cpu: &'a C) -> Scalar<'a, C>;
}

impl<'a, C: Core> Operand<'a, C> for Scalar<'a, C> {
    #[inline(always)]
    fn constant(self) -> Option<u32> {
        None
    }

    #[inline(always)]
    fn load(self, cpu: &'a C) -> Scalar<'a, C> {
        Scalar { cpu, ..self }
    }
}

impl<'a, C: Core> Operand<'a, C> for u32 {
    #[inline(always)]
    fn constant(self) -> Option<u32> {
        Some(self)
    }

    #[inline(always)]
    fn load(self, cpu: &'a C) -> Scalar<'a, C> {
        let timing = cpu.timing();
        let stamp = match self {
            ..0x4_0000 => timing.scalar(Op::Ila, self as i32, []),
            0xffff_8000.. => timing.scalar(Op::Il, self as i32, []),
            _ if self & 0xffff == 0 => timing.scalar(Op::Ilhu, (self >> 16) as i32, []),
            _ => timing.scalar(
                Op::Iohl,
                self as i32,
                [timing.scalar(Op::Ilhu, (self >> 16) as i32, [])],
            ),
        };
        Scalar { word: self, stamp, cpu }
    }
}

#[inline(always)]
pub(super) fn fits_immediate(value: u32) -> bool {
    (-512..=511).contains(&(value as i32))
}

impl<'a, C: Core> Scalar<'a, C> {
    /// The processor that the register belongs to.
    #[inline(always)]
    pub fn cpu(self) -> &'a C {
        self.cpu
    }

    /// One instruction, in its immediate form where it has one and the operand fits.
    #[inline(always)]
    #[track_caller]
    fn apply(
        self,
        op: Op,
        immediate_op: Option<Op>,
        other: impl Operand<'a, C>,
        meaning: impl FnOnce(u32, u32) -> u32,
    ) -> Self {
        let timing = self.cpu.timing();
        if let (Some(op), Some(value)) = (immediate_op, other.constant())
            && fits_immediate(value)
        {
            return Scalar {
                word: meaning(self.word, value),
                stamp: timing.scalar(op, value as i32, [self.stamp]),
                ..self
            };
        }
        let other = other.load(self.cpu);
        Scalar {
            word: meaning(self.word, other.word),
            stamp: timing.scalar(op, 0, [self.stamp, other.stamp]),
            ..self
        }
    }

    #[inline(always)]
    #[track_caller]
    fn compare(
        self,
        ops: (Op, Op),
        other: impl Operand<'a, C>,
        holds: impl FnOnce(u32, u32) -> bool,
    ) -> Condition<'a, C> {
        let register =
            self.apply(ops.0, Some(ops.1), other, |a, b| u32::from(holds(a, b)).wrapping_neg());
        Condition { register, inverted: false, is_mask: true }
    }

    /// `self == other`.
    #[inline(always)]
    #[track_caller]
    pub fn eq(self, other: impl Operand<'a, C>) -> Condition<'a, C> {
        self.compare((Op::Ceq, Op::Ceqi), other, |a, b| a == b)
    }

    /// `self != other`.
    #[inline(always)]
    #[track_caller]
    pub fn ne(self, other: impl Operand<'a, C>) -> Condition<'a, C> {
        !self.eq(other)
    }

    /// `self > other`, unsigned.
    #[inline(always)]
    #[track_caller]
    pub fn gt(self, other: impl Operand<'a, C>) -> Condition<'a, C> {
        self.compare((Op::Clgt, Op::Clgti), other, |a, b| a > b)
    }

    /// `self > other`, signed.
    #[inline(always)]
    #[track_caller]
    pub fn gt_signed(self, other: impl Operand<'a, C>) -> Condition<'a, C> {
        self.compare((Op::Cgt, Op::Cgti), other, |a, b| a as i32 > b as i32)
    }

    /// `self <= other`, unsigned.
    #[inline(always)]
    #[track_caller]
    pub fn le(self, other: impl Operand<'a, C>) -> Condition<'a, C> {
        !self.gt(other)
    }

    /// `self < other`, unsigned.
    #[inline(always)]
    #[track_caller]
    pub fn lt(self, other: impl Operand<'a, C>) -> Condition<'a, C> {
        match other.constant() {
            Some(bound @ 1..) => self.le(bound - 1),
            _ => other.load(self.cpu).gt(self),
        }
    }

    /// `self >= other`, unsigned.
    #[inline(always)]
    #[track_caller]
    pub fn ge(self, other: impl Operand<'a, C>) -> Condition<'a, C> {
        !self.lt(other)
    }

    /// `self != 0`, which a branch tests with no compare.
    #[inline(always)]
    pub fn is_nonzero(self) -> Condition<'a, C> {
        Condition { register: self, inverted: false, is_mask: false }
    }

    /// `self == 0`, which a branch tests with no compare.
    #[inline(always)]
    pub fn is_zero(self) -> Condition<'a, C> {
        !self.is_nonzero()
    }

    /// The smaller, unsigned, without a branch.
    #[inline(always)]
    #[track_caller]
    pub fn min(self, other: impl Operand<'a, C>) -> Self {
        let other = other.load(self.cpu);
        self.gt(other).select(other, self)
    }

    /// The larger, unsigned, without a branch.
    #[inline(always)]
    #[track_caller]
    pub fn max(self, other: impl Operand<'a, C>) -> Self {
        let other = other.load(self.cpu);
        self.gt(other).select(self, other)
    }

    /// `self & !other`, in one instruction.
    #[inline(always)]
    #[track_caller]
    pub fn and_not(self, other: Self) -> Self {
        self.apply(Op::Andc, None, other, |a, b| a & !b)
    }

    /// `minuend - self`, in one instruction.
    #[inline(always)]
    #[track_caller]
    pub fn subtract_from(self, minuend: impl Operand<'a, C>) -> Self {
        self.apply(Op::Sf, Some(Op::Sfi), minuend, |a, b| b.wrapping_sub(a))
    }

    /// The product of the low halves, unsigned, in one instruction. `*` takes five.
    #[inline(always)]
    #[track_caller]
    pub fn mul16(self, other: impl Operand<'a, C>) -> Self {
        let other = other.load(self.cpu);
        let stamp = self.cpu.timing().multiply_halves(self.stamp, other.stamp);
        Scalar { word: (self.word & 0xffff) * (other.word & 0xffff), stamp, ..self }
    }

    /// Zeros above the highest set bit; 32 for zero.
    #[inline(always)]
    #[track_caller]
    pub fn leading_zeros(self) -> Self {
        Scalar {
            word: self.word.leading_zeros(),
            stamp: self.cpu.timing().scalar(Op::Clz, 0, [self.stamp]),
            ..self
        }
    }

    /// Rotates left.
    #[inline(always)]
    #[track_caller]
    pub fn rotate_left(self, count: impl Operand<'a, C>) -> Self {
        self.apply(Op::Rot, Some(Op::Roti), count, u32::rotate_left)
    }

    /// Shifts right by a constant, copying the sign.
    #[inline(always)]
    #[track_caller]
    pub fn shr_signed(self, count: u32) -> Self {
        self.apply(Op::Rotma, Some(Op::Rotmai), count, |a, n| (a as i32 >> n.min(31)) as u32)
    }

    /// Rounds up to a multiple of a power of two.
    #[inline(always)]
    #[track_caller]
    pub fn round_up(self, multiple: u32) -> Self {
        (self + (multiple - 1)) & multiple.wrapping_neg()
    }
}

#[inline(always)]
fn rotate_and_mask(word: u32, negated_count: u32) -> u32 {
    word.unbounded_shr(negated_count.wrapping_neg() & 63)
}

macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl<'a, C: Core, R: Operand<'a, C>> std::ops::$trait<R> for Scalar<'a, C> {
            type Output = Self;
            #[inline(always)]
            #[track_caller]
            fn $method(self, $b: R) -> Self {
                let $a = self;
                $body
            }
        }

        impl<'a, C: Core, R: Operand<'a, C>> std::ops::$assign_trait<R> for Scalar<'a, C> {
            #[inline(always)]
            #[track_caller]
            fn $assign(&mut self, other: R) {
                *self = std::ops::$trait::$method(*self, other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign |a, b| a.apply(Op::A, Some(Op::Ai), b, u32::wrapping_add);
    Sub sub SubAssign sub_assign |a, b| match b.constant() {
        Some(value) => a.apply(Op::A, Some(Op::Ai), value.wrapping_neg(), u32::wrapping_add),
        None => b.load(a.cpu).subtract_from(a),
    };
    Mul mul MulAssign mul_assign |a, b| match b.constant() {
        Some(value) if value.is_power_of_two() => a.apply(Op::Shl, Some(Op::Shli), value.ilog2(), u32::wrapping_shl),
        _ => {
            let b = b.load(a.cpu);
            Scalar { word: a.word.wrapping_mul(b.word), stamp: a.cpu.timing().multiply(a.stamp, b.stamp), ..a }
        }
    };
    BitAnd bitand BitAndAssign bitand_assign |a, b| a.apply(Op::And, Some(Op::Andi), b, |a, b| a & b);
    BitOr bitor BitOrAssign bitor_assign |a, b| a.apply(Op::Or, Some(Op::Ori), b, |a, b| a | b);
    BitXor bitxor BitXorAssign bitxor_assign |a, b| a.apply(Op::Xor, Some(Op::Xori), b, |a, b| a ^ b);
    Shl shl ShlAssign shl_assign |a, b| a.apply(Op::Shl, Some(Op::Shli), b, |a, n| a.unbounded_shl(n & 63));
    // The SPU shifts right by a negated count.
    Shr shr ShrAssign shr_assign |a, b| {
        match b.constant() {
            Some(count) => a.apply(Op::Rotm, Some(Op::Rotmi), count.wrapping_neg(), rotate_and_mask),
            None => a.apply(Op::Rotm, None, -b.load(a.cpu), rotate_and_mask),
        }
    };
}

impl<C: Core> std::ops::Neg for Scalar<'_, C> {
    type Output = Self;
    #[inline(always)]
    #[track_caller]
    fn neg(self) -> Self {
        self.subtract_from(0)
    }
}

impl<C: Core> std::ops::Not for Scalar<'_, C> {
    type Output = Self;
    #[inline(always)]
    #[track_caller]
    fn not(self) -> Self {
        self.apply(Op::Nor, None, self, |a, _| !a)
    }
}

impl<'a, C: Core> Condition<'a, C> {
    #[inline(always)]
    pub(crate) fn holds(self) -> bool {
        (self.register.word != 0) != self.inverted
    }

    #[inline(always)]
    #[track_caller]
    fn as_compare(self) -> Self {
        if self.is_mask {
            self
        } else {
            Condition { inverted: !self.inverted, ..self.register.eq(0) }
        }
    }

    /// All ones if the condition holds, and otherwise zero.
    #[inline(always)]
    #[track_caller]
    pub fn mask(self) -> Scalar<'a, C> {
        let Condition { mut register, inverted, .. } = self.as_compare();
        register.stamp = register.cpu.timing().mask(register.stamp);
        if inverted { !register } else { register }
    }

    /// One value or the other, without a branch.
    #[inline(always)]
    #[track_caller]
    pub fn select(
        self,
        if_true: impl Operand<'a, C>,
        if_false: impl Operand<'a, C>,
    ) -> Scalar<'a, C> {
        let (mask, cpu) = (self.as_compare().register, self.register.cpu);
        let (yes, no) = (if_true.load(cpu), if_false.load(cpu));
        let mask = cpu.timing().mask(mask.stamp);
        let stamp = cpu.timing().scalar(Op::Selb, 0, [no.stamp, yes.stamp, mask]);
        Scalar {
            word: std::hint::select_unpredictable(self.holds(), yes.word, no.word),
            stamp,
            cpu,
        }
    }
}

impl<C: Core> std::ops::Not for Condition<'_, C> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Condition { inverted: !self.inverted, ..self }
    }
}

impl<C: Core> std::ops::BitAnd for Condition<'_, C> {
    type Output = Self;
    #[inline(always)]
    #[track_caller]
    fn bitand(self, other: Self) -> Self {
        let (a, b) = (self.as_compare(), other.as_compare());
        let (register, inverted) = match (a.inverted, b.inverted) {
            (false, false) => (a.register & b.register, false),
            (false, true) => (a.register.and_not(b.register), false),
            (true, false) => (b.register.and_not(a.register), false),
            (true, true) => (a.register | b.register, true),
        };
        Condition { register, inverted, is_mask: true }
    }
}

impl<C: Core> std::ops::BitOr for Condition<'_, C> {
    type Output = Self;
    #[inline(always)]
    #[track_caller]
    fn bitor(self, other: Self) -> Self {
        !std::ops::BitAnd::bitand(!self, !other)
    }
}
