//! Counting words on the host.

use super::{Counts, Piece, in_parallel, merged};
use crate::mars::answer::Pairs;
use crate::mars::apps::{folded_letter, is_mark};
use cellsim_core::program::Each;
use cellsim_inline::inlined;
use std::mem::take;
use wide::u8x16;

/// Set in a letter, this bit makes it lower case.
const LOWER: u8 = 0x20;

/// Most words fit an integer, which is quick to fold, hash and compare, and keeps the table small.
#[derive(Default)]
struct Tables {
    tiny: Counts<u64>,
    short: Counts<u128>,
    long: Counts<Vec<u8>>,
}

/// The first `length` bytes of `text`, from 1 to 16 letters, in lower case.
#[inlined]
fn packed(text: &[u8], length: usize) -> u128 {
    let bytes = u128::from_le_bytes(padded(text)) | u128::from_le_bytes([LOWER; 16]);
    bytes & u128::MAX >> (128 - 8 * length)
}

/// Lists where words start and end. It takes 64 bytes at a time, so no branch depends on one byte.
#[inlined]
fn find_edges(text: &[u8], edges: &mut Vec<usize>) {
    let mut last_letters = 0;
    for block in (0..=text.len()).step_by(64) {
        let letters = letter_bits(&padded(&text[block..]));
        let mut changes = letters ^ (letters << 1 | last_letters >> 63);
        // Listing a fixed number and dropping the rest spares a mispredicted loop exit.
        let count = edges.len() + changes.count_ones() as usize;
        while changes != 0 {
            edges.extend([(); 32].each(|()| {
                let at = block + changes.trailing_zeros() as usize;
                changes &= changes.wrapping_sub(1);
                at
            }));
        }
        edges.truncate(count);
        last_letters = letters;
    }
}

impl Tables {
    fn add_ascii(&mut self, text: &[u8]) {
        let mut edges = Vec::with_capacity(text.len() / 2);
        find_edges(text, &mut edges);
        for &[start, end] in edges.as_chunks().0 {
            let (rest, length) = (&text[start..], end - start);
            let count = match length {
                ..=8 => self.tiny.entry(packed(rest, length) as u64).or_default(),
                9..=16 => self.short.entry(packed(rest, length)).or_default(),
                _ => self.long.entry(rest[..length].to_ascii_lowercase()).or_default(),
            };
            *count += 1;
        }
    }

    fn add_unicode(&mut self, text: &[u8]) {
        let mut word = String::new();
        for character in String::from_utf8_lossy(text).chars().chain([' ']) {
            let ascii = character.is_ascii_alphabetic().then(|| character.to_ascii_lowercase());
            match if character.is_ascii() { ascii } else { folded_letter(character) } {
                Some(letter) => word.push(letter),
                None if word.is_empty() => {}
                None if is_mark(character) => word.push(character),
                None => *self.long.entry(take(&mut word).into()).or_default() += 1,
            }
        }
    }
}

/// The first bytes of `text`, with zeros past its end.
fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    let short = || std::array::from_fn(|index| text.get(index).copied().unwrap_or(0));
    text.first_chunk().copied().unwrap_or_else(short)
}

fn letter_bits(block: &[u8; 64]) -> u64 {
    block.as_chunks().0.iter().rev().fold(0, |bits, bytes| {
        let place = (u8x16::from_array(*bytes) | u8x16::splat(LOWER)) - u8x16::splat(b'a');
        bits << 16 | u64::from(place.min(u8x16::splat(25)).simd_eq(place).to_bitmask())
    })
}

pub(super) fn count(pieces: &[Piece], unicode: bool, pairs: &mut Pairs) {
    let add = if unicode { Tables::add_unicode } else { Tables::add_ascii };
    let mut tables =
        in_parallel(pieces.len(), |own: &mut Tables, task| add(own, pieces[task].text));
    let tiny = merged(tables.iter_mut().map(|own| take(&mut own.tiny)));
    let short = merged(tables.iter_mut().map(|own| take(&mut own.short)));
    for (word, count) in tiny.into_iter().map(|(word, count)| (word.into(), count)).chain(short) {
        let length = 16 - u128::leading_zeros(word) as usize / 8;
        pairs.push(&word.to_le_bytes()[..length], &count.to_be_bytes());
    }
    for (word, count) in merged(tables.into_iter().map(|own| own.long)) {
        pairs.push(&word, &count.to_be_bytes());
    }
}
