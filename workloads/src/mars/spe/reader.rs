//! A window that slides over a range of main memory.

use super::pair::Pair;
use super::{padded, transfer};
use crate::mars::settings::{Plan, SLACK};
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// Each block repeats this much of the last, so a short record that straddles them needs no copying.
const OVERLAP: u32 = 256;
const NOTHING_AHEAD: u32 = u32::MAX;

/// Keeps the unread bytes contiguous. It alternates between two blocks, fetching one while the other
/// is read; for a record that is longer than their overlap, it fills its whole area at once.
pub(super) struct Reader<'a, S: Spe> {
    pub spe: &'a S,
    pub plan: Plan,
    /// The unread part of the window.
    pub at: Scalar<'a, S>,
    pub end: Scalar<'a, S>,
    /// Added to a local address in the window, it gives the effective address.
    to_remote: Scalar<'a, S>,
    limit: Scalar<'a, S>,
    /// The effective address of the block that is being fetched into `spare`.
    ahead: Scalar<'a, S>,
    spare: Scalar<'a, S>,
    other_block: Scalar<'a, S>,
    area: Scalar<'a, S>,
    tag: u32,
}

#[inlined]
impl<'a, S: Spe> Reader<'a, S> {
    pub fn new(spe: &'a S, plan: Plan, tag: u32) -> Self {
        let (area, zero) = (padded(spe, "read window", plan.area), spe.scalar(0));
        Reader {
            spe,
            plan,
            at: area,
            end: area,
            to_remote: -area,
            limit: zero,
            ahead: spe.scalar(NOTHING_AHEAD),
            spare: area,
            other_block: area ^ (area + (plan.read_block() + SLACK)),
            area,
            tag,
        }
    }

    /// Starts on the bytes from `start` to `limit`. The last range must have been closed.
    pub async fn open(&mut self, start: Scalar<'a, S>, limit: Scalar<'a, S>) {
        // The empty window lies in the slack, where a look at it cannot race with the first block.
        let empty = self.area - SLACK / 2;
        (self.at, self.end, self.to_remote, self.limit) = (empty, empty, start - empty, limit);
        if self.plan.coalesced && self.spe.likely(start.lt(limit)) {
            self.prefetch(start & !127).await;
        }
    }

    /// Waits for a block that may have been fetched in vain.
    pub async fn close(&mut self) {
        self.spe.mfc_wait(1 << self.tag).await;
    }

    /// The effective address of the next byte.
    pub fn position(&self) -> Scalar<'a, S> {
        self.at + self.to_remote
    }

    /// Whether the range goes on after the window.
    pub fn has_more(&self) -> Condition<'a, S> {
        (self.end + self.to_remote).lt(self.limit)
    }

    async fn prefetch(&mut self, from: Scalar<'a, S>) {
        self.ahead = from;
        let bytes = (self.limit - from).min(self.plan.read_block()).round_up(16);
        self.spe.mfc_get(self.spare, from, bytes, self.tag).await;
    }

    /// Makes the window that of `bytes` from the effective address `from`, which are at `local`.
    fn show(&mut self, local: Scalar<'a, S>, from: Scalar<'a, S>, bytes: Scalar<'a, S>) {
        let position = self.position();
        self.to_remote = from - local;
        (self.at, self.end) = (position - self.to_remote, local + bytes);
    }

    async fn load_now(&mut self, from: Scalar<'a, S>, bytes: Scalar<'a, S>) {
        let bytes = bytes.min(self.plan.area).min(self.limit - from);
        transfer(opcode::GET, self.area, from, bytes.round_up(16)).await;
        self.show(self.area, from, bytes);
        self.ahead = self.spe.scalar(NOTHING_AHEAD);
    }

    /// Moves the window's end on, towards `wanted` unread bytes. The range must have more.
    ///
    /// It is boxed so that this rare path is compiled once, not into every loop that reads.
    #[inline(never)]
    pub fn refill(&mut self, wanted: Scalar<'a, S>) -> impl Future<Output = ()> {
        let refill: std::pin::Pin<Box<dyn Future<Output = ()>>> = Box::pin(async move {
            let (spe, position, unread) = (self.spe, self.position(), self.end - self.at);
            if !self.plan.coalesced {
                let bytes = (wanted.max(unread * 2) + (position & 15)).round_up(16);
                return self.load_now(position & !15, bytes).await;
            }
            self.close().await;
            if spe.unlikely(position.lt(self.ahead)) {
                if spe.likely(unread.gt(OVERLAP)) {
                    return self.load_now(position & !127, spe.scalar(self.plan.area)).await;
                }
                self.prefetch(position & !127).await;
                self.close().await;
            }
            let bytes = (self.limit - self.ahead).min(self.plan.read_block());
            self.show(self.spare, self.ahead, bytes);
            self.spare ^= self.other_block;
            if spe.likely(self.has_more()) {
                self.prefetch(self.ahead + bytes - OVERLAP).await;
            }
            spe.jump();
        });
        refill
    }

    /// The next pair, whole in the window. It stays unread.
    pub async fn pair(&mut self) -> Option<Pair<'a, S>> {
        let spe = self.spe;
        if spe.unlikely(self.at.ge(self.end)) {
            if spe.unlikely(!self.has_more()) {
                return None;
            }
            self.refill(spe.scalar(16)).await;
        }
        loop {
            let pair = Pair::at(self.at);
            if spe.likely(pair.end.le(self.end)) {
                return Some(pair);
            }
            let bytes = pair.end - pair.at;
            if spe.unlikely(!self.has_more() | bytes.gt(self.plan.area - SLACK)) {
                spe.fail("this chunk does not hold pairs; only a second pass can read them");
            }
            self.refill(bytes).await;
        }
    }
}
