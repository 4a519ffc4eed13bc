//! Integer arithmetic, with its carries, overflows and conditions.

use super::operand::Word;
use super::registers::Registers;

const SUMMARY_OVERFLOW: u32 = 1 << 31;
const OVERFLOW: u32 = 1 << 30;
const CARRY: u32 = 1 << 29;

/// Ones from bit `first` to bit `last`, counted from the top. It may wrap round.
#[inline(always)]
pub(super) fn mask(first: u32, last: u32) -> u64 {
    let (from, to) = (u64::MAX >> first, u64::MAX << (63 - last));
    if first <= last { from & to } else { from | to }
}

#[inline(always)]
pub(super) fn word_mask(w: Word) -> u64 {
    mask(32 + w.field(6, 5), 32 + w.field(1, 5))
}

/// The low word, rotated, in both halves.
#[inline(always)]
pub(super) fn rotate_word(value: u64, count: u32) -> u64 {
    let rotated = u64::from((value as u32).rotate_left(count));
    rotated << 32 | rotated
}

#[inline(always)]
pub(super) fn insert(old: u64, new: u64, mask: u64) -> u64 {
    new & mask | old & !mask
}

/// Four ones for each of eight bits.
pub(super) fn fields(chosen: u32) -> u32 {
    (0..8).map(|field| (chosen >> field & 1) * (15 << (4 * field))).sum()
}

#[inline(always)]
pub(super) fn signed_word(value: u64) -> i64 {
    (value as i32).into()
}

#[inline(always)]
pub(super) fn low_word(value: u64) -> u64 {
    value & 0xffff_ffff
}

/// Whether a trap's conditions, in the place of rt, hold of two signed numbers.
pub(super) fn traps(w: Word, a: i64, b: i64) -> bool {
    let holds = [a as u64 > b as u64, (a as u64) < b as u64, a == b, a > b, a < b];
    (0..5).any(|bit| holds[bit] && w.rt() >> bit & 1 != 0)
}

impl Registers {
    /// ra, rb and rs.
    #[inline(always)]
    pub(super) fn integers(&self, w: Word) -> (u64, u64, u64) {
        (self.gpr[w.ra()], self.gpr[w.rb()], self.gpr[w.rt()])
    }

    #[inline(always)]
    pub(super) fn compare<T: Ord>(&mut self, field: u32, a: T, b: T) {
        let order = 2 + 6 * u32::from(a < b) + 2 * u32::from(a > b);
        self.set_field(field, order | self.xer >> 31);
    }

    /// Compares a result with zero, into field 0.
    #[inline(always)]
    pub(super) fn record(&mut self, w: Word, value: u64) -> u64 {
        self.compare(0, if w.is_64_bit { value as i64 } else { signed_word(value) }, 0);
        value
    }

    #[inline(always)]
    pub(super) fn set_rt(&mut self, w: Word, value: u64) {
        self.gpr[w.rt()] = value;
    }

    #[inline(always)]
    pub(super) fn set_ra(&mut self, w: Word, value: u64) {
        self.gpr[w.ra()] = value;
    }

    #[inline(always)]
    pub(super) fn set_rt_and_record(&mut self, w: Word, value: u64) {
        self.gpr[w.rt()] = if w.last_bit() { self.record(w, value) } else { value };
    }

    #[inline(always)]
    pub(super) fn set_ra_and_record(&mut self, w: Word, value: u64) {
        self.gpr[w.ra()] = if w.last_bit() { self.record(w, value) } else { value };
    }

    #[inline(always)]
    pub(super) fn set_condition(&mut self, w: Word, value: bool) {
        let bit = 1 << 31 >> w.rt();
        self.cr = if value { self.cr | bit } else { self.cr & !bit };
    }

    /// The outcome of a conditional store.
    pub(crate) fn set_stored(&mut self, stored: bool) {
        self.set_field(0, u32::from(stored) << 1 | self.xer >> 31);
    }

    #[inline(always)]
    pub(super) fn carry(&self) -> u64 {
        (self.xer & CARRY != 0).into()
    }

    #[inline(always)]
    fn set_carry(&mut self, carries: bool) {
        self.xer = self.xer & !CARRY | if carries { CARRY } else { 0 };
    }

    /// A result and whether it overflowed, which only the `o` forms keep.
    #[inline(always)]
    pub(super) fn checked(&mut self, w: Word, (value, overflows): (i64, bool)) -> u64 {
        if w.middle_bit() {
            let flags = if overflows { OVERFLOW | SUMMARY_OVERFLOW } else { 0 };
            self.xer = self.xer & !OVERFLOW | flags;
        }
        value as u64
    }

    #[inline(always)]
    pub(super) fn sum(&mut self, w: Word, a: u64, b: u64, carry: u64) -> u64 {
        let sum = a.wrapping_add(b).wrapping_add(carry);
        self.checked(w, (sum as i64, top_bit(w, (a ^ sum) & (b ^ sum))))
    }

    /// For the immediate forms, which have no `o`.
    #[inline(always)]
    pub(super) fn carry_out(&mut self, w: Word, a: u64, b: u64, carry: u64) -> u64 {
        let sum = a.wrapping_add(b).wrapping_add(carry);
        self.set_carry(top_bit(w, a & b | (a | b) & !sum));
        sum
    }

    #[inline(always)]
    pub(super) fn carrying(&mut self, w: Word, a: u64, b: u64, carry: u64) -> u64 {
        self.carry_out(w, a, b, carry);
        self.sum(w, a, b, carry)
    }

    /// The architecture leaves the result of an impossible division open. Here it is zero.
    #[inline(always)]
    pub(super) fn quotient(&mut self, w: Word, quotient: Option<u64>) -> u64 {
        self.checked(w, (quotient.unwrap_or(0) as i64, quotient.is_none()))
    }

    /// Carries if a negative number loses a one.
    #[inline(always)]
    pub(super) fn shift_signed(&mut self, value: i64, count: u32) -> u64 {
        self.set_carry(value < 0 && value.trailing_zeros() < count);
        (value >> count.min(63)) as u64
    }

    /// Whether a conditional branch is taken. It may count down.
    #[inline(always)]
    pub(crate) fn takes_branch(&mut self, w: Word) -> bool {
        let options = w.rt();
        let count_agrees = options & 4 != 0 || {
            self.ctr = self.ctr.wrapping_sub(1);
            (w.cut(self.ctr) == 0) == (options & 2 != 0)
        };
        count_agrees & ((options & 16 != 0) | (self.condition(w.ra()) == (options & 8 != 0)))
    }
}

#[inline(always)]
fn top_bit(w: Word, value: u64) -> bool {
    value >> if w.is_64_bit { 63 } else { 31 } & 1 != 0
}
