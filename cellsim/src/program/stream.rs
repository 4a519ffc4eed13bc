//! Double-buffered reading of main memory.

use super::scalar::{Operand, Scalar};
use super::spe::Spe;
use crate::dma::MAX_TRANSFER_BYTES;
use crate::{LINE_BYTES, Tag};

/// Part of a [`Stream`] that has arrived in the local store.
pub struct Block<'a, S: Spe> {
    /// The address of its first byte.
    pub start: Scalar<'a, S>,
    /// The address past its last byte. A loop may load up to 128 bytes beyond it, and get rubbish.
    pub end: Scalar<'a, S>,
}

/// Reads a range of main memory block by block, fetching the next while the program uses one.
/// [`OutStream`](super::out_stream::OutStream) is its twin for writing.
///
/// ```
/// use cellsim_core::program::*;
/// use cellsim_core::{Machine, Options};
///
/// struct Adder;
///
/// impl SpeProgram for Adder {
///     const CODE_BYTES: u32 = 1024;
///
///     async fn run<S: Spe>(&self, spe: &S) {
///         let (mut input, mut sum) = (Stream::new(spe, "input", 1024, Tag(0)), spe.scalar(0));
///         input.open(spe.spu_read_in_mbox().await, 4000).await;
///         while let Some(block) = input.next().await {
///             spe.range(block.start, block.end, 4).for_each(|at| sum += at.load_word(0));
///         }
///         spe.spu_write_out_mbox(sum).await;
///     }
/// }
///
/// struct Master;
///
/// impl PpeProgram for Master {
///     type Output = u32;
///
///     async fn run<P: Ppe>(self, ppe: &P) -> u32 {
///         ppe.send(0, ppe.stage("words", 0..1000).start()).await;
///         ppe.reveal(ppe.receive(0).await)
///     }
/// }
///
/// let options = Options::simulated(Machine::default(), 1);
/// assert_eq!(cellsim_core::run(&options, Master, &Adder).result, Ok(499_500));
/// ```
pub struct Stream<'a, S: Spe> {
    spe: &'a S,
    block_bytes: u32,
    /// The buffer being filled and its tag. XOR with `other_buffer` or 1 gives the other.
    buffer: Scalar<'a, S>,
    tag: Scalar<'a, S>,
    other_buffer: Scalar<'a, S>,
    arriving: Scalar<'a, S>,
    remote: Scalar<'a, S>,
    left: Scalar<'a, S>,
}

impl<'a, S: Spe> Stream<'a, S> {
    /// Allocates two buffers of `block_bytes`, a multiple of 128 up to 16 KiB, and uses `tag` and
    /// the tag that differs from it in the lowest bit.
    #[track_caller]
    pub fn new(spe: &'a S, name: &'static str, block_bytes: u32, tag: Tag) -> Self {
        let block_bytes = block_bytes.clamp(128, MAX_TRANSFER_BYTES) & !127;
        let spacing = block_bytes + LINE_BYTES;
        let buffer = spe.alloc::<u8>(name, 2 * spacing as usize).start();
        let zero = spe.scalar(0);
        let (tag, other_buffer) = (spe.scalar(tag.0.into()), buffer ^ (buffer + spacing));
        Stream {
            spe,
            block_bytes,
            buffer,
            tag,
            other_buffer,
            arriving: zero,
            remote: zero,
            left: zero,
        }
    }

    /// Starts on `bytes` at `remote`, a multiple of 16, once the last range has been read to its end.
    pub async fn open(&mut self, remote: Scalar<'a, S>, bytes: impl Operand<'a, S>) {
        (self.remote, self.left) = (remote, bytes.load(self.spe));
        self.fetch().await;
    }

    async fn fetch(&mut self) {
        self.arriving = self.left.min(self.block_bytes);
        if self.spe.likely(self.arriving.is_nonzero()) {
            self.spe.mfc_get(self.buffer, self.remote, self.arriving.round_up(16), self.tag).await;
            self.remote += self.arriving;
            self.left -= self.arriving;
        }
    }

    /// The next block, which is valid until the following call. It includes the loop's branch.
    pub async fn next(&mut self) -> Option<Block<'a, S>> {
        if !self.spe.unhinted_loop().repeat_if(self.arriving.is_nonzero()) {
            return None;
        }
        let block = Block { start: self.buffer, end: self.buffer + self.arriving };
        let mask = self.spe.scalar(1) << self.tag;
        self.buffer ^= self.other_buffer;
        self.tag ^= 1;
        // Commands in a queue share the bus, so the next get starts when this block is complete.
        self.spe.mfc_wait(mask).await;
        self.fetch().await;
        Some(block)
    }
}
