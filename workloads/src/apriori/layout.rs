//! How baskets, candidates and tasks lie in main memory.

use super::Kernel;
use super::baskets::Baskets;
use cellsim_core::EffAddr;
use cellsim_core::program::*;
use std::ops::Range;

/// Marks the end of a basket: its last word, or the first word of its last vector. In a candidate
/// it marks a new prefix.
pub(super) const FLAG: u32 = 1 << 31;
/// Fills a packed stream up to a quadword, and equals no item.
pub(super) const FILLER: u32 = !FLAG;
/// A stream can be cut after every so many baskets.
pub(super) const BASKETS_PER_CUT: usize = 64;

record! {
    /// What a worker is to count. Each kind of task uses some of the fields.
    pub(super) struct Task {
        KIND: u32,
        /// Address and size of the baskets, or of the tiles.
        INPUT: u32,
        INPUT_BYTES: u32,
        /// Where the counts go, a quadword each, or the tile.
        OUTPUT: u32,
        /// The candidates, or the table of item ranks.
        LIST: u32,
        /// How many candidates or items.
        COUNT: u32,
        LENGTH: u32,
        /// The size of a candidate's row.
        ROW_BYTES: u32,
        /// How many candidates fit the local store at once.
        BATCH: u32,
        TILE_BYTES: u32,
        /// The quadwords in each item's bitmap within a tile.
        TILE_WIDTH: u32,
    }
}

/// The values of `Task::KIND`.
pub(super) mod kind {
    pub const COUNT_ITEMS: u32 = 0;
    pub const COUNT_CANDIDATES: u32 = 1;
    pub const BUILD_TILE: u32 = 2;
    pub const COUNT_IN_TILES: u32 = 3;
}

/// A candidate of `length` items is a row of whole vectors, filled with zeros.
pub(super) fn row_bytes(length: usize) -> u32 {
    if length > 16 { 128 } else { length.div_ceil(4) as u32 * 16 }
}

/// The baskets as one stream of words, in file order.
pub(super) struct Staged {
    /// The address of every cut, and of the end.
    cuts: Vec<u32>,
}

impl Staged {
    /// Each basket fills whole vectors for the vector kernel, and is packed for the scalar one.
    pub fn new(ppe: &impl Ppe, baskets: &Baskets, kernel: Kernel) -> Staged {
        let padded = |basket: &[u32]| {
            if kernel == Kernel::Vector { basket.len().next_multiple_of(4) } else { basket.len() }
        };
        let most =
            baskets.iter().map(padded).sum::<usize>() + 3 * baskets.len().div_ceil(BASKETS_PER_CUT);
        let mut address = ppe.locate(ppe.alloc::<u32>("baskets", most)).0;
        let (mut cuts, mut words) = (vec![address as u32], Vec::new());
        for (number, basket) in (1..).zip(baskets.iter()) {
            let start = words.len();
            words.extend(basket);
            words[start..].sort_unstable();
            words.resize(start + padded(basket), 0);
            let last = words.len() - if kernel == Kernel::Vector { 4 } else { 1 };
            words[last] |= FLAG;
            if number % BASKETS_PER_CUT == 0 || number == baskets.len() {
                // Fillers go before the last basket, so that every word belongs to a basket.
                words.splice(
                    start..start,
                    std::iter::repeat_n(FILLER, words.len().wrapping_neg() % 4),
                );
                let start = EffAddr(address);
                address += 4 * words.len() as u64;
                ppe.memory().write_words(start, words.drain(..));
                cuts.push(address as u32);
            }
        }
        Staged { cuts }
    }

    /// How many pieces the cuts make.
    pub fn pieces(&self) -> usize {
        self.cuts.len() - 1
    }

    /// The addresses of some pieces.
    pub fn span(&self, pieces: Range<usize>) -> Range<u32> {
        self.cuts[pieces.start.min(self.pieces())]..self.cuts[pieces.end.min(self.pieces())]
    }

    pub fn all(&self) -> Range<u32> {
        self.span(0..self.pieces())
    }
}

/// Worker `index`'s even share of `total` things.
pub(super) fn share(total: usize, index: usize, workers: usize) -> Range<usize> {
    total * index / workers..total * (index + 1) / workers
}
