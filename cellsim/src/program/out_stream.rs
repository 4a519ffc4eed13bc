//! Double-buffered writing to main memory.

use super::scalar::Scalar;
use super::spe::Spe;
use super::vector::{Lane, Vector};
use crate::dma::MAX_TRANSFER_BYTES;
use crate::{LINE_BYTES, Tag};
use std::pin::Pin;

/// Writes main memory block by block, putting one while the program fills the next. It is the twin
/// of [`Stream`](super::stream::Stream).
///
/// [`push`](Self::push) writes a quadword. To write in place, store up to [`room`](Self::room) bytes
/// at the [`cursor`](Self::cursor), move that on, and [`flush`](Self::flush) if the buffer
/// [`is_full`](Self::is_full).
///
/// ```
/// use cellsim_core::program::*;
/// use cellsim_core::{Machine, Options};
///
/// struct Counter;
///
/// impl SpeProgram for Counter {
///     const CODE_BYTES: u32 = 1024;
///
///     async fn run<S: Spe>(&self, spe: &S) {
///         let remote = spe.spu_read_in_mbox().await;
///         let mut output = OutStream::new(spe, "output", 1024, Tag(0), remote);
///         for number in spe.range(0, 1000, 1) {
///             output.push(spu_splats::<S, u32>(number)).await;
///         }
///         output.finish().await;
///     }
/// }
///
/// struct Master;
///
/// impl PpeProgram for Master {
///     type Output = Vec<u32>;
///
///     async fn run<P: Ppe>(self, ppe: &P) -> Vec<u32> {
///         let numbers = ppe.alloc::<Quads>("numbers", 1000);
///         ppe.send(0, numbers.start()).await;
///         ppe.join().await;
///         ppe.memory().read_words(ppe.locate(numbers), 4000)
///     }
/// }
///
/// let options = Options::simulated(Machine::default(), 1);
/// let words = cellsim_core::run(&options, Master, &Counter).result.unwrap();
/// assert!(words.into_iter().step_by(4).eq(0..1000));
/// ```
pub struct OutStream<'a, S: Spe> {
    spe: &'a S,
    block_bytes: u32,
    /// The end of the buffer being filled, and its tag. XOR with `other_end` or 1 gives the other.
    end: Scalar<'a, S>,
    tag: Scalar<'a, S>,
    other_end: Scalar<'a, S>,
    /// What is yet to be put, and where it goes.
    start: Scalar<'a, S>,
    cursor: Scalar<'a, S>,
    remote: Scalar<'a, S>,
}

impl<'a, S: Spe> OutStream<'a, S> {
    /// Starts to write at `remote`, a multiple of 16. Allocates two buffers of `block_bytes`, a
    /// multiple of 128 up to 16 KiB, and uses `tag` and the tag that differs from it in the lowest bit.
    #[track_caller]
    pub fn new(
        spe: &'a S,
        name: &'static str,
        block_bytes: u32,
        tag: Tag,
        remote: Scalar<'a, S>,
    ) -> Self {
        let block_bytes = block_bytes.clamp(128, MAX_TRANSFER_BYTES) & !127;
        // A spare line lies on both sides of each buffer, for copies that work in whole vectors.
        let spacing = block_bytes + LINE_BYTES;
        let first = spe.alloc::<u8>(name, (LINE_BYTES + 2 * spacing) as usize).start() + LINE_BYTES;
        // Blocks after the first then start on a line, at both ends.
        let (start, end) = (first + (remote & 127), first + block_bytes);
        let (tag, other_end) = (spe.scalar(tag.0.into()), end ^ (end + spacing));
        OutStream { spe, block_bytes, end, tag, other_end, start, cursor: start, remote }
    }

    /// Writes a quadword. The cursor must be a multiple of 16.
    pub async fn push<T: Lane>(&mut self, quad: Vector<'a, S, T>) {
        self.cursor.store_vector(0, quad);
        self.cursor += 16;
        if self.is_full() {
            self.flush().await;
        }
    }

    /// The effective address of the next byte.
    #[inline(always)]
    pub fn position(&self) -> Scalar<'a, S> {
        self.remote + (self.cursor - self.start)
    }

    /// The place of the next byte in the local store.
    #[inline(always)]
    pub fn cursor(&self) -> Scalar<'a, S> {
        self.cursor
    }

    /// The bytes that fit at the cursor. A loop may store up to 128 more, which are dropped.
    #[inline(always)]
    pub fn room(&self) -> Scalar<'a, S> {
        self.end - self.cursor
    }

    /// Moves the cursor past bytes that were stored, by at most [`room`](Self::room).
    #[inline(always)]
    pub fn set_cursor(&mut self, cursor: Scalar<'a, S>) {
        self.cursor = cursor;
    }

    /// Whether there is no room left. It includes the branch.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.spe.unlikely(self.cursor.eq(self.end))
    }

    /// Starts to put what has been written, and waits until the other buffer is free. The cursor
    /// must be a multiple of 16.
    #[inline(never)]
    pub fn flush(&mut self) -> impl Future<Output = ()> {
        // Boxed, so that the host does not compile it into every loop that writes.
        let flushed: Pin<Box<dyn Future<Output = ()> + '_>> = Box::pin(async move {
            let (spe, bytes) = (self.spe, self.cursor - self.start);
            if spe.likely(bytes.is_nonzero()) {
                spe.mfc_put(self.start, self.remote, bytes, self.tag).await;
            }
            self.remote += bytes;
            self.end ^= self.other_end;
            self.tag ^= 1;
            self.start = self.end - self.block_bytes + (self.remote & 127);
            self.cursor = self.start;
            spe.mfc_wait(spe.scalar(1) << self.tag).await;
            spe.jump();
        });
        flushed
    }

    /// Puts the rest, and waits until all of it has arrived. Dropping the stream does neither.
    pub async fn finish(&mut self) {
        self.flush().await;
        self.flush().await;
    }
}
