//! The database of native `tuned` for up to 64 frequent items: each basket is one word.

use super::baskets::Baskets;
use super::projection::{Database, Projection};
use rustc_hash::FxHashMap;

pub(super) const MOST_RANKS: usize = u64::BITS as usize;

type Square = [u64; MOST_RANKS];

/// Equal baskets are merged, and their count is split into powers of two. Within one power every bit of a
/// bitmap has the same weight, so a weighted count is a shifted population count.
pub(super) struct RankSets {
    by_exponent: Vec<Vec<u64>>,
}

impl RankSets {
    /// An infrequent item has the rank `frequent`.
    pub fn new(baskets: &Baskets, rank_of: &[u32], frequent: usize) -> RankSets {
        let bit = |rank: &u32| if (*rank as usize) < frequent { 1u64 << rank } else { 0 };
        let bit_of: Vec<u64> = rank_of.iter().map(bit).collect();
        let mut weights = FxHashMap::<u64, u32>::default();
        baskets.each_set(&bit_of, |set| *weights.entry(set).or_default() += 1);
        let mut by_exponent = vec![Vec::new(); u32::BITS as usize];
        for (set, mut weight) in weights {
            while weight != 0 {
                by_exponent[weight.trailing_zeros() as usize].push(set);
                weight &= weight - 1;
            }
        }
        RankSets { by_exponent }
    }
}

impl Database for RankSets {
    fn projection(&self) -> Box<dyn Projection + '_> {
        Box::new(Transposed { database: self, chosen: Vec::new(), columns: Vec::new() })
    }
}

struct Transposed<'d> {
    database: &'d RankSets,
    chosen: Vec<u64>,
    /// For each word of the bitmaps, that of every rank.
    columns: Vec<Square>,
}

/// Swaps ever smaller blocks across the diagonal.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn transpose(square: &mut Square) {
    #[inline(always)]
    fn swap<const SIDE: usize>(square: &mut Square) {
        let low_blocks = u64::MAX / ((1 << SIDE) + 1);
        for rows in square.chunks_exact_mut(2 * SIDE) {
            let (upper, lower) = rows.split_at_mut(SIDE);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> SIDE ^ *lower) & low_blocks;
                (*upper, *lower) = (*upper ^ differing << SIDE, *lower ^ differing);
            }
        }
    }
    swap::<32>(square);
    swap::<16>(square);
    swap::<8>(square);
    swap::<4>(square);
    swap::<2>(square);
    swap::<1>(square);
}

impl Projection for Transposed<'_> {
    fn project(&mut self, rank: usize, supports: &mut [u32]) -> Vec<u64> {
        let mut exponents = Vec::new();
        self.columns.clear();
        for (exponent, sets) in (0..).zip(&self.database.by_exponent) {
            self.chosen.resize(self.chosen.len().max(sets.len() + 1), 0);
            // Which baskets hold the rank is too irregular to branch on.
            let count = sets.iter().fold(0, |count, set| {
                self.chosen[count] = *set;
                count + (set >> rank & 1) as usize
            });
            for sets in self.chosen[..count].chunks(MOST_RANKS) {
                let square = self.columns.push_mut([0; MOST_RANKS]);
                square[..sets.len()].copy_from_slice(sets);
                transpose(square);
                supports
                    .iter_mut()
                    .zip(square)
                    .for_each(|(support, word)| *support += word.count_ones() << exponent);
                exponents.push(exponent);
            }
        }
        exponents
    }

    fn bitmaps(&mut self, partners: &[usize]) -> Vec<u64> {
        let mut bitmaps = Vec::with_capacity(partners.len() * self.columns.len());
        for other in partners {
            bitmaps.extend(self.columns.iter().map(|square| square[*other]));
        }
        bitmaps
    }
}
