//! A SIMD bitonic sort of words in the local store.
//!
//! The lane is the top of an element's index and the row is the rest. All but three steps of the
//! network then compare whole rows, with no shuffles.

use super::strings::ascending;
use cellsim_core::program::*;

/// Row pairs in one round, so that their latencies overlap.
const UNROLLED: usize = 4;
/// The fewest words that fill a round.
pub(super) const LEAST_WORDS: u32 = 8 * UNROLLED as u32;

/// Sorts the `count` words at `words` into `sorted`, each in a quadword of its own. Both need room
/// for the next power of two, and for [`LEAST_WORDS`].
#[inline(never)]
pub(super) fn sort<'a, S: Spe>(words: Scalar<'a, S>, count: Scalar<'a, S>, sorted: Scalar<'a, S>) {
    let _call = words.cpu().call();
    let spe = words.cpu();
    let bits = (count.max(LEAST_WORDS) - 1).leading_zeros().subtract_from(32);
    let bytes = spe.scalar(4) << bits;
    let (filler, whole_rows) = (spe.splat(u32::MAX), (count * 4).round_up(16));
    for at in spe.range(count * 4, whole_rows, 4).unhinted() {
        (words + at).store_word(0, u32::MAX);
    }
    spe.range(whole_rows, bytes, 16).for_each(|at| words.store_indexed(at, filler));

    // Indices count in steps of 16, so that they are also the offsets of rows.
    let lanes = spe.vector([0, 1, 2, 3u32]) << spu_splats::<S, u32>(bits + 2);
    let (mut span, each_span) = (spe.scalar(32), spe.unhinted_loop());
    loop {
        let (mut distance, each_distance) = (span >> 1, spe.unhinted_loop());
        loop {
            match spe.likely(distance.lt(bytes)) {
                true => exchange_rows(words, bytes, lanes, span, distance),
                false => exchange_lanes(words, bytes, lanes, span, distance),
            }
            distance >>= 1;
            if !each_distance.repeat_if(distance.ge(16)) {
                break;
            }
        }
        span <<= 1;
        if !each_span.repeat_if(span.le(bytes * 4)) {
            break;
        }
    }

    let columns = [sorted, sorted + bytes, sorted + bytes * 2, sorted + bytes * 2 + bytes];
    for row in spe.range(0, bytes, 16) {
        let quad = words.load_indexed::<u32>(row);
        let rotated = [quad, spu_rlqwbyte(quad, 4), spu_rlqwbyte(quad, 8), spu_rlqwbyte(quad, 12)];
        columns.iter().zip(rotated).for_each(|(column, word)| column.store_indexed(row, word));
    }
}

/// One step of the network between rows `distance` apart. Every other `span` descends.
fn exchange_rows<'a, S: Spe>(
    words: Scalar<'a, S>,
    bytes: Scalar<'a, S>,
    lanes: Vector<'a, S>,
    span: Scalar<'a, S>,
    distance: Scalar<'a, S>,
) {
    let spe = words.cpu();
    // A pair's number is its lower index without the bit of `distance`.
    let (upper, high_bits) = (words + distance, -distance);
    let (direction_bit, mut numbers) = (spu_splats::<S, u32>(span >> 1), lanes >> 1);
    for first in spe.range(0, bytes >> 1, 16 * UNROLLED as u32) {
        let pairs = [first, first + 16, first + 32, first + 48];
        let gaps = pairs.each(|pair| pair & high_bits);
        let rows = [0, 1, 2, 3].each(|index| pairs[index] + gaps[index]);
        let loaded = [0, 1, 2, 3].each(|index| {
            let (bit, low) = (numbers & direction_bit, words.load_indexed::<u32>(rows[index]));
            numbers += 16;
            (bit, low, upper.load_indexed::<u32>(rows[index]))
        });
        let compared = loaded.each(|(bit, low, high)| (spu_cmpgt(bit, 0), spu_cmpgt(low, high)));
        let swaps = compared.each(|(descends, greater)| descends ^ greater);
        let exchanged = [0, 1, 2, 3].each(|index| {
            let (_, low, high) = loaded[index];
            (spu_sel(low, high, swaps[index]), spu_sel(high, low, swaps[index]))
        });
        for (row, (low, high)) in rows.into_iter().zip(exchanged) {
            words.store_indexed(row, low);
            upper.store_indexed(row, high);
        }
    }
}

/// One step of the network between lanes one or two apart.
fn exchange_lanes<'a, S: Spe>(
    words: Scalar<'a, S>,
    bytes: Scalar<'a, S>,
    lanes: Vector<'a, S>,
    span: Scalar<'a, S>,
    distance: Scalar<'a, S>,
) {
    let spe = words.cpu();
    let partners = ascending(spe) ^ spu_splats::<S, u8>(distance.eq(bytes).select(4, 8));
    let has_bit = |bit| spu_cmpgt(lanes & spu_splats::<S, u32>(bit), 0);
    let wants_greater = has_bit(distance) ^ has_bit(span);
    for row in spe.range(words, words + bytes, 16) {
        let own = row.load_vector::<u32>(0);
        let partner = spu_shuffle(own, own, partners);
        row.store_vector(0, spu_sel(own, partner, spu_cmpgt(own, partner) ^ wants_greater));
    }
}
