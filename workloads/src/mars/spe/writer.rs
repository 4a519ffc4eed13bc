//! Writing pairs to main memory.

use super::buffer::copy;
use super::{Str, quad_of};
use crate::mars::task::HEADER_BYTES;
use cellsim_core::program::*;
use cellsim_inline::inlined;

pub(super) fn open<S: Spe>(remote: Scalar<'_, S>, block_bytes: u32, tag: Tag) -> OutStream<'_, S> {
    OutStream::new(remote.cpu(), "write buffers", block_bytes, tag, remote)
}

/// Copies the quadwords from `from` to `end`.
pub(super) async fn write_quads<'a, S: Spe>(
    out: &mut OutStream<'a, S>,
    mut from: Scalar<'a, S>,
    end: Scalar<'a, S>,
) {
    loop {
        let bytes = (end - from).min(out.room());
        copy_quads(out.cursor(), from, bytes);
        out.set_cursor(out.cursor() + bytes);
        if !out.is_full() {
            return;
        }
        from += bytes;
        out.flush().await;
    }
}

/// Writes a pair, of any size.
pub(super) async fn write_pair<'a, S: Spe>(
    out: &mut OutStream<'a, S>,
    mark: Scalar<'a, S>,
    key: Str<'a, S>,
    value: Str<'a, S>,
) {
    out.cursor().store_vector(0, quad_of([mark, key.len << 16 | value.len]));
    out.set_cursor(out.cursor() + HEADER_BYTES);
    for mut rest in [key, value] {
        loop {
            let part = rest.take(out.room());
            copy(out.cursor(), part);
            out.set_cursor(out.cursor() + part.len);
            if !out.is_full() {
                break;
            }
            rest = rest.skip(part.len);
            out.flush().await;
        }
    }
    out.set_cursor(out.cursor().round_up(16));
    if out.is_full() {
        out.flush().await;
    }
}

/// Copies at least `bytes`, in steps of 64. Most calls need only the first.
#[inlined]
fn copy_quads<'a, S: Spe>(to: Scalar<'a, S>, from: Scalar<'a, S>, bytes: Scalar<'a, S>) {
    fn step<'a, S: Spe>(to: Scalar<'a, S>, from: Scalar<'a, S>) {
        let mut quads = [from.load_vector::<u32>(0); 4];
        unroll::<3>(|quad| quads[quad + 1] = from.load_vector(16 * quad as i32 + 16));
        unroll::<4>(|quad| to.store_vector(16 * quad as i32, quads[quad]));
    }
    let more = bytes.gt(64);
    step(to, from);
    if to.cpu().unlikely(more) {
        for done in to.cpu().range(64, bytes, 64) {
            step(to + done, from + done);
        }
    }
}
