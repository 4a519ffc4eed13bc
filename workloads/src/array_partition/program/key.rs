//! A 64-bit key in two registers.

use cellsim_core::program::*;
use cellsim_inline::inlined;

pub(super) struct Key<'a, C: Cpu> {
    pub high: Scalar<'a, C>,
    pub low: Scalar<'a, C>,
}

impl<C: Cpu> Clone for Key<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Cpu> Copy for Key<'_, C> {}

/// A key as it lies in memory.
pub(super) fn words(key: u64) -> [u32; 2] {
    [(key >> 32) as u32, key as u32]
}

#[inlined]
impl<'a, C: Cpu> Key<'a, C> {
    /// The key at an address in a record. Without a low word, what follows is masked away.
    pub fn load(at: Scalar<'a, C>, low_mask: Scalar<'a, C>) -> Self {
        let (high, low) = (at.start_loading_word(), (at + 4).start_loading_word());
        Key { high: high.finish(), low: low.finish() & low_mask }
    }

    /// The key in two neighbouring lanes.
    pub fn in_lanes(quad: Vector<'a, C>, lane: usize) -> Self {
        Key { high: spu_extract(quad, lane), low: spu_extract(quad, lane + 1) }
    }

    /// The key in the first two lanes of a quadword, with two more words.
    pub fn with(self, third: Scalar<'a, C>, fourth: Scalar<'a, C>) -> Vector<'a, C> {
        spu_insert(fourth, spu_insert(third, spu_insert(self.low, spu_promote(self.high), 1), 2), 3)
    }

    pub fn below(self, other: Self) -> Condition<'a, C> {
        self.high.lt(other.high) | self.high.eq(other.high) & self.low.lt(other.low)
    }

    /// The least key above this one.
    pub fn next(self, low_mask: Scalar<'a, C>) -> Self {
        let low = (self.low + 1) & low_mask;
        Key { high: self.high - low.is_zero().mask(), low }
    }
}
