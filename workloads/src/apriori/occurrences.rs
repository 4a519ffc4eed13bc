//! The database of native `tuned` for many frequent items: for each, the more frequent ones that it
//! occurs with.

use super::baskets::Baskets;
use super::projection::{Database, Projection};

/// Ranks are copied this many at a time, since their number is too irregular to branch on.
const STRIDE: usize = 16;
/// Sorting a rank into a list takes about as long as trying this many ranks in turn.
const SORTING_COST: usize = 16;
const WORD: usize = u64::BITS as usize;

/// A rank, or a number of ranks. The narrower it is, the more of the database stays in the host's caches.
pub(super) trait Rank: Copy + Default + Into<u32> + Sync {
    fn of(number: u32) -> Self;

    #[inline(always)]
    fn index(self) -> usize {
        self.into() as usize
    }
}

impl Rank for u16 {
    fn of(number: u32) -> u16 {
        number as u16
    }
}

impl Rank for u32 {
    fn of(number: u32) -> u32 {
        number
    }
}

/// Baskets of ranks, ascending, where rank 0 is the most frequent item.
pub(super) struct Occurrences<R> {
    /// Each basket's length, and then its ranks.
    ranks: Vec<R>,
    /// For the baskets that hold rank 0, then for those that hold rank 1, and so on: where each starts,
    /// and how many of its ranks go up to that one.
    starts: Vec<u32>,
    lengths: Vec<R>,
    /// Where each rank's baskets begin in those two, and where the last one's end.
    firsts: Vec<u32>,
}

impl<R: Rank> Occurrences<R> {
    /// `supports` are those of the ranks. An infrequent item has the rank after the last.
    pub fn new(baskets: &Baskets, rank_of: &[u32], supports: &[u32]) -> Self {
        let mut firsts = vec![0];
        supports.iter().for_each(|count| firsts.push(firsts[firsts.len() - 1] + count));
        // Infrequent items all land on one spare place at the end.
        let spare = firsts[supports.len()] as usize;
        let (mut starts, mut next, mut end) = (vec![0; spare + 1], firsts.clone(), 0);
        for basket in baskets.iter() {
            let start = end;
            for rank in basket.iter().map(|item| rank_of[*item as usize] as usize) {
                let is_frequent = u32::from(rank < supports.len());
                starts[next[rank] as usize] = start;
                next[rank] += is_frequent;
                end += is_frequent;
            }
            end += 1;
        }
        // Dealing the ranks out in order sorts every basket.
        let (mut ranks, mut lengths) =
            (vec![R::default(); end as usize + STRIDE], Vec::with_capacity(spare));
        for (rank, own) in (0..).zip(firsts.windows(2)) {
            lengths.extend(starts[own[0] as usize..own[1] as usize].iter().map(|start| {
                let basket = &mut ranks[*start as usize..];
                let length = R::of(basket[0].into() + 1);
                (basket[0], basket[length.index()]) = (length, R::of(rank));
                length
            }));
        }
        Occurrences { ranks, starts, lengths, firsts }
    }
}

impl<R: Rank> Database for Occurrences<R> {
    fn projection(&self) -> Box<dyn Projection + '_> {
        Box::new(Gathered { database: self, rank: 0, ranks: Vec::new(), words: Vec::new() })
    }
}

/// The baskets that hold one rank, side by side.
struct Gathered<'d, R> {
    database: &'d Occurrences<R>,
    rank: usize,
    /// Those of each basket in turn, up to and with that rank.
    ranks: Vec<R>,
    /// By rank, one word of its bitmap.
    words: Vec<u64>,
}

impl<R: Rank> Gathered<'_, R> {
    fn baskets(&self) -> std::ops::Range<usize> {
        self.database.firsts[self.rank] as usize..self.database.firsts[self.rank + 1] as usize
    }
}

fn total<R: Rank>(lengths: &[R]) -> usize {
    lengths.iter().map(|length| length.index()).sum()
}

impl<R: Rank> Projection for Gathered<'_, R> {
    fn project(&mut self, rank: usize, supports: &mut [u32]) -> Vec<u64> {
        self.rank = rank;
        let (starts, lengths) =
            (&self.database.starts[self.baskets()], &self.database.lengths[self.baskets()]);
        self.ranks.resize(self.ranks.len().max(total(lengths) + STRIDE), R::default());
        let mut filled = 0;
        for (start, length) in starts.iter().zip(lengths) {
            let (from, length) = (&self.database.ranks[*start as usize + 1..], length.index());
            self.ranks[filled..][..STRIDE].copy_from_slice(&from[..STRIDE]);
            if length > STRIDE {
                self.ranks[filled..][..length].copy_from_slice(&from[..length]);
            }
            filled += length;
        }
        self.ranks[..filled].iter().for_each(|other| supports[other.index()] += 1);
        vec![0; starts.len().div_ceil(WORD)]
    }

    fn few_ranks(&self) -> Option<Vec<usize>> {
        let filled = total(&self.database.lengths[self.baskets()]);
        (filled < self.rank / SORTING_COST).then(|| {
            let mut ranks: Vec<_> = self.ranks[..filled].iter().map(|rank| rank.index()).collect();
            ranks.sort_unstable();
            ranks.dedup();
            ranks
        })
    }

    fn bitmaps(&mut self, partners: &[usize]) -> Vec<u64> {
        let lengths = &self.database.lengths[self.baskets()];
        let (width, mut rest) = (lengths.len().div_ceil(WORD), &self.ranks[..]);
        let mut bitmaps = vec![0; partners.len() * width];
        self.words.resize(self.words.len().max(self.rank + 1), 0);
        for (column, lengths) in lengths.chunks(WORD).enumerate() {
            partners.iter().for_each(|other| self.words[*other] = 0);
            let mut bit = 1u64;
            for other in rest.split_off(..total(lengths)).unwrap_or_default() {
                self.words[other.index()] |= bit;
                // The rank itself ends each basket.
                bit <<= u32::from(other.index() == self.rank);
            }
            for (row, other) in partners.iter().enumerate() {
                bitmaps[row * width + column] = self.words[*other];
            }
        }
        bitmaps
    }
}
