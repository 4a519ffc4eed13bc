//! The framework's side on each SPE.

mod bitonic;
mod buffer;
mod bytes;
mod chunk;
mod emitter;
mod host_text;
mod merge;
mod pair;
mod reader;
mod runs;
mod sink;
mod strings;
mod values;
mod worker;
mod writer;

pub use buffer::Buffer;
pub use bytes::Bytes;
pub use chunk::Chunk;
pub(super) use chunk::OverlongRecord;
pub use emitter::{Counter, Emitter};
pub(super) use sink::Sink;
pub use strings::Str;
pub use values::Values;
pub(super) use worker::{TaskRunner, Worker};

use super::settings::SLACK;
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// The framework's DMA tags. A writer also uses the one after its own.
mod tag {
    use cellsim_core::Tag;

    pub const IMMEDIATE: u32 = 0;
    pub const READER: u32 = 1;
    pub const SECOND_READER: u32 = 2;
    pub const WRITER: Tag = Tag(4);
    pub const SECOND_WRITER: Tag = Tag(6);
}

/// Allocates `bytes` with slack on both sides.
pub(super) fn padded<'a, S: Spe>(spe: &'a S, name: &'static str, bytes: u32) -> Scalar<'a, S> {
    spe.alloc::<u8>(name, (bytes + 2 * SLACK) as usize).start() + SLACK
}

/// Copies whole quadwords to or from main memory, and waits.
async fn transfer<'a, S: Spe>(
    opcode: u32,
    local: Scalar<'a, S>,
    remote: Scalar<'a, S>,
    bytes: Scalar<'a, S>,
) {
    crate::offload::transfer::<S, { tag::IMMEDIATE }>(opcode, local, remote, bytes).await;
}

/// The four words of a quadword, each in a register.
#[inlined]
fn words<C: Cpu>(quad: Vector<'_, C>) -> [Scalar<'_, C>; 4] {
    [spu_extract(quad, 0), spu_extract(quad, 1), spu_extract(quad, 2), spu_extract(quad, 3)]
}

/// A quadword that starts with these words.
#[inlined]
fn quad_of<'a, C: Cpu, const N: usize>(words: [Scalar<'a, C>; N]) -> Vector<'a, C> {
    (1..N).fold(spu_promote(words[0]), |quad, lane| spu_insert(words[lane], quad, lane))
}
