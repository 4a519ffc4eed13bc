//! A stored key and value, seen from an SPE.

use super::Str;
use crate::mars::job::Functions;
use crate::mars::task::{HEADER_BYTES, SAME_KEY};
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// A pair in the local store, with its header in registers.
pub(super) struct Pair<'a, S: Spe> {
    pub at: Scalar<'a, S>,
    pub end: Scalar<'a, S>,
    /// The digest, with [`SAME_KEY`].
    pub mark: Scalar<'a, S>,
    key_bytes: Scalar<'a, S>,
    value_bytes: Scalar<'a, S>,
}

impl<S: Spe> Clone for Pair<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Spe> Copy for Pair<'_, S> {}

/// The quadwords' worth of bytes that a pair with `payload` bytes of key and value fills.
#[inlined]
pub(super) fn stored_bytes<S: Spe>(payload: Scalar<'_, S>) -> Scalar<'_, S> {
    (payload + (HEADER_BYTES + 15)) & !15
}

#[inlined]
impl<'a, S: Spe> Pair<'a, S> {
    pub fn at(at: Scalar<'a, S>) -> Self {
        let (header, low_half) = (at.load_vector::<u32>(0), at.cpu().scalar(0xffff));
        let (key, value) = (spu_rlqwbyte(header, 2), spu_rlqwbyte(header, 4));
        let (key_bytes, value_bytes) =
            (spu_extract(key, 0) & low_half, spu_extract(value, 0) & low_half);
        let end = at + stored_bytes(key_bytes + value_bytes);
        Pair { at, end, mark: spu_extract(header, 0), key_bytes, value_bytes }
    }

    pub fn key(self, simd: bool) -> Str<'a, S> {
        Str { at: self.at + HEADER_BYTES, len: self.key_bytes, simd }
    }

    pub fn value(self, simd: bool) -> Str<'a, S> {
        Str { at: self.at + HEADER_BYTES + self.key_bytes, len: self.value_bytes, simd }
    }

    /// Whether it has the key of the pair before it.
    pub fn continues_group(self) -> Condition<'a, S> {
        (self.mark & SAME_KEY).is_nonzero()
    }

    /// Negative, zero or positive: by digest, and by the job's `compare` where digests collide.
    pub fn order(self, other: Self, job: &dyn Functions<S>, simd: bool) -> Scalar<'a, S> {
        let (own, others) = (self.mark | SAME_KEY, other.mark | SAME_KEY);
        if self.at.cpu().unlikely(own.eq(others)) {
            return job.compare(self.key(simd), other.key(simd));
        }
        own.lt(others).mask() | 1
    }
}
