//! The quick way through a file of item numbers: 64 bytes at a time, with no branch on the length
//! of a number or a line.

use super::baskets::{BEGINS_BASKET, Baskets};
use wide::u8x16;

const BLOCK: usize = 64;

/// A bit for each byte of a block.
#[derive(Default)]
struct Classes {
    digits: u64,
    line_ends: u64,
    gaps: u64,
}

fn classify(block: &[u8]) -> Classes {
    let mut classes = Classes::default();
    for (index, bytes) in block.as_chunks().0.iter().enumerate() {
        let bytes = u8x16::from_array(*bytes);
        let is = |byte: u8| bytes.simd_eq(u8x16::splat(byte));
        let bits = |lanes: u8x16| u64::from(lanes.to_bitmask()) << (16 * index);
        let values = bytes - u8x16::splat(b'0');
        classes.digits |= bits(values.min(u8x16::splat(9)).simd_eq(values));
        classes.line_ends |= bits(is(b'\n') | is(b'\r'));
        classes.gaps |= bits(is(b' ') | is(b'\t') | is(b',') | is(b';'));
    }
    classes
}

/// The value of the first `digits` bytes, from 1 to 8.
fn value(bytes: [u8; 8], digits: u32) -> usize {
    let aligned = (u64::from_le_bytes(bytes) & 0x0f0f_0f0f_0f0f_0f0f) << (64 - 8 * digits);
    let pairs = (aligned.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as usize
}

/// Adds the items from `at` on, for as long as there are only gaps, line ends and numbers for which
/// `items` is not 0. Returns where it stopped, which like `at` is never within a number.
pub(super) fn read(bytes: &[u8], mut at: usize, items: &[u32], baskets: &mut Baskets) -> usize {
    while let Some(window) = bytes[at..].first_chunk::<{ BLOCK + 8 }>() {
        let Classes { digits, line_ends, gaps } = classify(&window[..BLOCK]);
        // Take whole words: up to the last gap or line end before anything unusual.
        let usual = 1u64.unbounded_shl((digits | line_ends | gaps).trailing_ones()).wrapping_sub(1);
        let length = u64::BITS - ((line_ends | gaps) & usual).leading_zeros();
        let taken = u64::MAX.unbounded_shr(u64::BITS - length);
        let (mut starts, mut ends) = (digits & !(digits << 1) & taken, !digits & digits << 1);
        // A line end carries through the bytes that start no number, into the next that does.
        let (carried, ends_line) = (!starts).overflowing_add(line_ends & taken);
        let (mut run, mut count) = ([0; BLOCK / 2], 0);
        while starts != 0 {
            let start = starts.trailing_zeros();
            let digits = ends.trailing_zeros() - start;
            let word = window[start as usize..].first_chunk().copied().unwrap_or_default();
            let begins_line = carried >> start & 1 == 1;
            let Some(&item @ 1..) = items.get(value(word, digits.min(8))).filter(|_| digits <= 8)
            else {
                baskets.add_run(&run[..count], begins_line);
                return at + start as usize;
            };
            run[count % (BLOCK / 2)] = item | (BEGINS_BASKET * u32::from(begins_line));
            (starts, ends, count) = (starts & (starts - 1), ends & (ends - 1), count + 1);
        }
        baskets.add_run(&run[..count], ends_line);
        at += length as usize;
        if length == 0 || baskets.is_too_large() {
            break;
        }
    }
    at
}
