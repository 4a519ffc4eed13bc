//! Counting words on the host.

use super::{Counts, Piece, in_parallel, merged};
use crate::mars::answer::Pairs;
use crate::mars::apps::folded_letter;
use wide::u8x16;

/// Set in a letter, this bit makes it lower case.
const LOWER: u8 = 0x20;

/// Nearly every word fits an integer, which is quick to fold, hash and compare.
#[derive(Default)]
struct Tables {
    short: Counts<u128>,
    long: Counts<Vec<u8>>,
}

impl Tables {
    #[inline(always)]
    fn add(&mut self, text: &[u8], start: usize, end: usize) {
        let length = end - start;
        if length > 16 {
            return *self.long.entry(text[start..end].to_ascii_lowercase()).or_default() += 1;
        }
        let bytes = u128::from_le_bytes(padded(&text[start..])) | u128::from_le_bytes([LOWER; 16]);
        *self.short.entry(bytes & u128::MAX >> (128 - 8 * length)).or_default() += 1;
    }

    /// Finds the edges of words in 64 bytes at a time, so that no branch depends on one byte.
    fn add_ascii(&mut self, text: &[u8]) {
        let (mut start, mut in_word) = (0, false);
        for block in (0..=text.len()).step_by(64) {
            let letters = letter_bits(&padded(&text[block..]));
            let mut edges = letters ^ (letters << 1 | u64::from(in_word));
            while edges != 0 {
                let at = block + edges.trailing_zeros() as usize;
                if in_word {
                    self.add(text, start, at);
                }
                (start, in_word, edges) = (at, !in_word, edges & (edges - 1));
            }
        }
    }

    fn add_unicode(&mut self, text: &[u8]) {
        let mut word = String::new();
        for character in String::from_utf8_lossy(text).chars().chain([' ']) {
            let ascii = character.is_ascii_alphabetic().then(|| character.to_ascii_lowercase());
            match if character.is_ascii() { ascii } else { folded_letter(character) } {
                Some(letter) => word.push(letter),
                None if word.is_empty() => {}
                None => *self.long.entry(std::mem::take(&mut word).into()).or_default() += 1,
            }
        }
    }
}

/// The first bytes of `text`, with zeros past its end.
#[inline(always)]
fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    let short = || std::array::from_fn(|index| text.get(index).copied().unwrap_or(0));
    text.first_chunk().copied().unwrap_or_else(short)
}

#[inline(always)]
fn letter_bits(block: &[u8; 64]) -> u64 {
    block.as_chunks().0.iter().rev().fold(0, |bits, bytes| {
        let place = (u8x16::from_array(*bytes) | u8x16::splat(LOWER)) - u8x16::splat(b'a');
        bits << 16 | u64::from(place.min(u8x16::splat(25)).simd_eq(place).to_bitmask())
    })
}

pub(super) fn count(pieces: &[Piece], unicode: bool, threads: usize, pairs: &mut Pairs) {
    let add = if unicode { Tables::add_unicode } else { Tables::add_ascii };
    let tables =
        in_parallel(pieces.len(), threads, |own: &mut Tables, task| add(own, pieces[task].text));
    let (short, long): (Vec<_>, Vec<_>) =
        tables.into_iter().map(|own| (own.short, own.long)).unzip();
    for (word, count) in merged(short) {
        let length = 16 - word.leading_zeros() as usize / 8;
        pairs.push(&word.to_le_bytes()[..length], &count.to_be_bytes());
    }
    merged(long).iter().for_each(|(word, count)| pairs.push(word, &count.to_be_bytes()));
}
