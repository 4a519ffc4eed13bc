//! The I/O phase: copying between the file cache and the job's memory, as `read` and `write` do.
//! No disk is simulated.

use super::{Span, allocate};
use crate::mars::task::{key_and_value, take_stored};
use cellsim_core::EffAddr;
use cellsim_core::program::*;

/// The result leaves in writes of this size.
const WRITE_BYTES: u32 = 1 << 16;
const PREFETCH_BYTES: i32 = 512;

/// Copies whole lines.
#[inline(never)]
fn copy<P: Ppe>(ppe: &P, to: u32, from: u32, bytes: u32) {
    let _call = ppe.call();
    let (to, from) = (ppe.scalar(to), ppe.scalar(from));
    for done in ppe.range(0, bytes, 128) {
        let (target, source) = (to + done, from + done);
        source.prefetch(PREFETCH_BYTES);
        target.prefetch(PREFETCH_BYTES);
        let quads: [Vector<P>; 8] = unrolled(|quad| source.load_vector(16 * quad as i32));
        (0..).zip(quads).for_each(|(quad, bits)| target.store_vector(16 * quad, bits));
    }
}

/// Puts `files` one after another in memory.
pub(super) fn stage<P: Ppe>(
    ppe: &P,
    name: &'static str,
    files: &[Vec<u8>],
    charged: bool,
) -> Vec<Span> {
    let bytes = files.iter().map(Vec::len).sum();
    let (start, _frame) = (allocate(ppe, name, bytes), ppe.frame());
    let cache = if charged { allocate(ppe, "file cache", bytes) } else { start };
    let mut offset = 0;
    let place = |file: &Vec<u8>| {
        ppe.memory().write(EffAddr((cache + offset).into()), file);
        offset += file.len() as u32;
        start + offset - file.len() as u32..start + offset
    };
    let spans = files.iter().map(place).collect();
    if charged {
        copy(ppe, start, cache, bytes as u32);
    }
    spans
}

/// Hands each pair in `spans` to the host, and gives their number.
pub(super) fn collect<P: Ppe>(
    ppe: &P,
    spans: &[Span],
    charged: bool,
    take: &mut dyn FnMut(&[u8], &[u8]),
) -> u64 {
    let cache = allocate(ppe, "file cache", WRITE_BYTES as usize);
    let (mut pairs, mut pending) = (0, Vec::new());
    for span in spans {
        for start in span.clone().step_by(WRITE_BYTES as usize) {
            let bytes = (span.end - start).min(WRITE_BYTES);
            if charged {
                copy(ppe, cache, start, bytes);
            }
            let place = EffAddr(if charged { cache } else { start }.into());
            pending.extend(ppe.memory().read_bytes(place, bytes as usize));
            let mut rest = &pending[..];
            while let Some((key, value)) = take_stored(&mut rest).map(key_and_value) {
                take(key, value);
                pairs += 1;
            }
            pending.drain(..pending.len() - rest.len());
        }
    }
    pairs
}
