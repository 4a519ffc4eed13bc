//! Double-buffered writing to main memory.

use super::buffer::copy;
use super::{Str, padded, quad_of};
use crate::mars::settings::SLACK;
use crate::mars::task::HEADER_BYTES;
use cellsim_core::program::*;
use std::pin::Pin;

/// Fills one buffer while the other is put. There is always room for one more quadword.
pub(super) struct Writer<'a, S: Spe> {
    spe: &'a S,
    block_bytes: u32,
    /// The end of the buffer being filled, and its tag. XOR with `other_end` or 1 gives the other.
    end: Scalar<'a, S>,
    tag: Scalar<'a, S>,
    other_end: Scalar<'a, S>,
    /// What is yet to be put, and where it goes.
    start: Scalar<'a, S>,
    at: Scalar<'a, S>,
    remote: Scalar<'a, S>,
}

impl<'a, S: Spe> Writer<'a, S> {
    pub fn new(remote: Scalar<'a, S>, block_bytes: u32, tag: u32) -> Self {
        let spe = remote.cpu();
        let first = padded(spe, "write buffers", 2 * block_bytes + SLACK);
        // Blocks after the first then start on a line, at both ends.
        let (start, end) = (first + (remote & 127), first + block_bytes);
        let (tag, other_end) = (spe.scalar(tag), end ^ (end + (block_bytes + SLACK)));
        Writer { spe, block_bytes, end, tag, other_end, start, at: start, remote }
    }

    /// The effective address of the next byte.
    #[inline(always)]
    pub fn position(&self) -> Scalar<'a, S> {
        self.remote + (self.at - self.start)
    }

    /// Puts what has been written. Boxed, so that it is not compiled into every loop that writes.
    #[inline(never)]
    pub fn flush(&mut self) -> Pin<Box<dyn Future<Output = ()> + '_>> {
        Box::pin(async move {
            let (spe, bytes) = (self.spe, self.at - self.start);
            if spe.likely(bytes.is_nonzero()) {
                spe.mfc_put(self.start, self.remote, bytes, self.tag).await;
            }
            self.remote += bytes;
            self.end ^= self.other_end;
            self.tag ^= 1;
            self.start = self.end - self.block_bytes + (self.remote & 127);
            self.at = self.start;
            spe.mfc_wait(spe.scalar(1) << self.tag).await;
            spe.jump();
        })
    }

    /// Puts the rest, and waits until all of it has arrived.
    pub async fn finish(&mut self) {
        self.flush().await;
        self.flush().await;
    }

    /// Moves on over written bytes, and says whether that filled the buffer.
    #[inline(always)]
    fn fills(&mut self, at: Scalar<'a, S>) -> bool {
        self.at = at;
        self.spe.unlikely(at.eq(self.end))
    }

    pub async fn quad(&mut self, quad: Vector<'a, S>) {
        self.at.store_vector(0, quad);
        if self.fills(self.at + 16) {
            self.flush().await;
        }
    }

    /// Copies the quadwords from `from` to `end`.
    #[inline(always)]
    pub async fn quads(&mut self, mut from: Scalar<'a, S>, end: Scalar<'a, S>) {
        loop {
            let bytes = (end - from).min(self.end - self.at);
            copy_quads(self.at, from, bytes);
            if !self.fills(self.at + bytes) {
                return;
            }
            from += bytes;
            self.flush().await;
        }
    }

    /// Writes a pair, of any size.
    pub async fn pair(&mut self, mark: Scalar<'a, S>, key: Str<'a, S>, value: Str<'a, S>) {
        self.at.store_vector(0, quad_of([mark, key.len << 16 | value.len]));
        self.at += HEADER_BYTES;
        for mut rest in [key, value] {
            loop {
                let part = rest.take(self.end - self.at);
                copy(self.at, part);
                if !self.fills(self.at + part.len) {
                    break;
                }
                rest = rest.skip(part.len);
                self.flush().await;
            }
        }
        if self.fills(self.at.round_up(16)) {
            self.flush().await;
        }
    }
}

/// Copies at least `bytes`, in steps of 64. Most calls need only the first.
#[inline(always)]
fn copy_quads<'a, S: Spe>(to: Scalar<'a, S>, from: Scalar<'a, S>, bytes: Scalar<'a, S>) {
    #[inline(always)]
    fn step<'a, S: Spe>(to: Scalar<'a, S>, from: Scalar<'a, S>) {
        let mut quads = [from.load_vector::<u32>(0); 4];
        unroll::<3>(
            #[inline(always)]
            |quad| quads[quad + 1] = from.load_vector(16 * quad as i32 + 16),
        );
        unroll::<4>(
            #[inline(always)]
            |quad| to.store_vector(16 * quad as i32, quads[quad]),
        );
    }
    let more = bytes.gt(64);
    step(to, from);
    if to.cpu().unlikely(more) {
        for done in to.cpu().range(64, bytes, 64) {
            step(to + done, from + done);
        }
    }
}
