//! Building strings.

use super::strings::{alignment, first_bytes, load_unaligned, lowercase};
use super::{Str, padded};
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// Copies `text` through `change`. It may overwrite the rest of the last quadword.
fn copy_changed<'a, S: Spe>(
    to: Scalar<'a, S>,
    text: Str<'a, S>,
    change: impl Fn(Vector<'a, S, u8>) -> Vector<'a, S, u8>,
) {
    let (spe, kept) = (to.cpu(), to & 15);
    let (old, from, reach) = (to.load_vector::<u8>(0), text.at - kept, kept + text.len);
    let (aligned, keep, more) = (alignment(from), first_bytes(kept), reach.gt(16));
    to.store_vector(0, spu_sel(change(load_unaligned(from, aligned)), old, keep));
    if spe.unlikely(more) {
        for done in spe.range(16, reach, 16) {
            to.store_indexed(done, change(load_unaligned(from + done, aligned)));
        }
    }
}

#[inline(never)]
pub(super) fn copy<'a, S: Spe>(to: Scalar<'a, S>, text: Str<'a, S>) {
    let _call = to.cpu().call();
    copy_changed(to, text, |bytes| bytes);
}

/// `number` in as few big-endian bytes as hold it, kept in the quadword at `slot`.
#[inlined]
pub(super) fn shortest<'a, S: Spe>(slot: Scalar<'a, S>, number: Scalar<'a, S>) -> Str<'a, S> {
    slot.store_slot(0, number);
    let zeros = number.leading_zeros() >> 3;
    Str { at: slot + zeros, len: zeros.subtract_from(4), simd: true }
}

/// Room in the local store to build a key or a value. See [`Emitter::buffer`](super::Emitter::buffer).
pub struct Buffer<'a, S: Spe> {
    text: Str<'a, S>,
    capacity: u32,
}

#[inlined]
impl<'a, S: Spe> Buffer<'a, S> {
    pub(super) fn new(spe: &'a S, capacity: u32, simd: bool) -> Self {
        let at = padded(spe, "string buffer", capacity);
        Buffer { text: Str { at, len: spe.scalar(0), simd }, capacity }
    }

    /// The contents, which are valid until the buffer is cleared.
    pub fn text(&self) -> Str<'a, S> {
        self.text
    }

    /// Empties it.
    pub fn clear(&mut self) -> &mut Self {
        self.text.len = self.text.at.cpu().scalar(0);
        self
    }

    /// Lengthens it, and gives the address of the new bytes.
    fn grow(&mut self, bytes: impl Operand<'a, S>) -> Scalar<'a, S> {
        let (spe, place) = (self.text.at.cpu(), self.text.at + self.text.len);
        self.text.len += bytes;
        if spe.unlikely(self.text.len.gt(self.capacity)) {
            let message = "a key or value of {} bytes is longer than the limit of {}; shorten it";
            spe.fail_with(message, &[self.text.len, spe.scalar(self.capacity)]);
        }
        place
    }

    /// Appends the low byte of a register.
    #[inline(never)]
    pub fn push_byte(&mut self, byte: impl Operand<'a, S>) -> &mut Self {
        let _call = self.text.at.cpu().call();
        self.grow(1).store_byte(0, byte);
        self
    }

    /// Appends four big-endian bytes.
    #[inline(never)]
    pub fn push_word(&mut self, word: Scalar<'a, S>) -> &mut Self {
        let _call = self.text.at.cpu().call();
        // The slack before the contents is free to use.
        let slot = self.text.at - 32;
        slot.store_slot(0, word);
        copy(self.grow(4), Str { at: slot, len: slot.cpu().scalar(4), simd: true });
        self
    }

    /// Appends a string.
    pub fn push(&mut self, text: Str<'a, S>) -> &mut Self {
        match text.at.cpu().uncharged() {
            Some(store) => self.push_on_host(store, text, false),
            None => self.push_on_spu(text),
        }
    }

    /// Appends a string with its ASCII letters in lower case.
    pub fn push_lowercase(&mut self, text: Str<'a, S>) -> &mut Self {
        match text.at.cpu().uncharged() {
            Some(store) => self.push_on_host(store, text, true),
            None => self.push_lowercase_on_spu(text),
        }
    }

    fn push_on_host(&mut self, store: Uncharged, text: Str<'a, S>, lowers_case: bool) -> &mut Self {
        text.on_host(store).copy(store, store.word(self.grow(text.len)), lowers_case);
        self
    }

    #[inline(never)]
    fn push_on_spu(&mut self, text: Str<'a, S>) -> &mut Self {
        let _call = self.text.at.cpu().call();
        let to = self.grow(text.len);
        if self.text.simd {
            copy(to, text);
        } else {
            to.cpu().range(0, text.len, 1).for_each(|at| (to + at).store_byte(0, text.byte(at)));
        }
        self
    }

    #[inline(never)]
    fn push_lowercase_on_spu(&mut self, text: Str<'a, S>) -> &mut Self {
        let _call = self.text.at.cpu().call();
        let to = self.grow(text.len);
        if self.text.simd {
            copy_changed(to, text, |bytes| {
                let (from_a, past_z) = (spu_cmpgt(bytes, 0x40), spu_cmpgt(bytes, 0x5a));
                bytes | (spu_andc(from_a, past_z) & 0x20)
            });
        } else {
            for at in to.cpu().range(0, text.len, 1) {
                (to + at).store_byte(0, lowercase(text.byte(at)));
            }
        }
        self
    }
}
