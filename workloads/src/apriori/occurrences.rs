//! The database of native `tuned`: for each frequent item, the more frequent ones that it occurs with.

use super::baskets::Baskets;
use rustc_hash::FxHashMap;

/// Ranks are copied this many at a time, since their number is too irregular to branch on.
const STRIDE: usize = 16;

/// A basket that holds a rank: where it starts, and how many of its ranks go up to that one.
pub(super) type Occurrence = [u32; 2];

/// Baskets of ranks, ascending, where rank 0 is the most frequent item.
///
/// Equal baskets are merged, and the count is split into powers of two. Sorted by that power, every
/// bit of a bitmap word has the same weight, so a weighted count is a shifted population count.
pub(super) struct Database {
    /// Each basket's length, and then its ranks.
    ranks: Vec<u32>,
    /// Where the baskets of weight 1, 2, 4 and so on end in `ranks`.
    weight_ends: Vec<u32>,
    /// Those of rank 0, then those of rank 1, and so on.
    occurrences: Vec<Occurrence>,
    /// Where each rank's occurrences start, and where the last one's end.
    firsts: Vec<u32>,
}

impl Database {
    /// `supports` are those of the ranks. An infrequent item has the rank after the last.
    pub fn new(baskets: &Baskets, rank_of: &[u32], supports: &[u32]) -> Database {
        let frequent = supports.len() as u32;
        if frequent > u64::BITS {
            // With so many items, equal baskets are too rare to be worth looking for.
            let ranked =
                baskets.iter().map(|basket| basket.iter().map(|item| rank_of[*item as usize]));
            return Database::of(supports, std::iter::once(ranked));
        }
        let bit = |rank: &u32| if *rank < frequent { 1u64 << rank } else { 0 };
        let bit_of: Vec<u64> = rank_of.iter().map(bit).collect();
        let mut weights = FxHashMap::<u64, u32>::default();
        baskets.each_set(&bit_of, |set| *weights.entry(set).or_default() += 1);
        let ranks = |mut set: u64| {
            (0..set.count_ones()).map(move |_| {
                let rank = set.trailing_zeros();
                set &= set - 1;
                rank
            })
        };
        let mut counts = vec![0; supports.len()];
        for (set, weight) in &weights {
            ranks(*set).for_each(|rank| counts[rank as usize] += weight.count_ones());
        }
        let of_weight = |exponent: u32| {
            let sets = weights.iter().filter(move |(_, weight)| *weight >> exponent & 1 == 1);
            sets.map(|(set, _)| ranks(*set))
        };
        Database::of(&counts, (0..u32::BITS).map(of_weight))
    }

    /// Takes the baskets of each weight in turn. `counts` says how many of them hold each rank.
    fn of(
        counts: &[u32],
        by_weight: impl Iterator<Item = impl Iterator<Item = impl Iterator<Item = u32>>>,
    ) -> Database {
        let mut firsts = vec![0];
        counts.iter().for_each(|count| firsts.push(firsts[firsts.len() - 1] + count));
        // Infrequent items all land on one spare place at the end.
        let spare = firsts[counts.len()] as usize;
        let (mut occurrences, mut next) = (vec![[0; 2]; spare + 1], firsts.clone());
        let (mut weight_ends, mut end) = (Vec::new(), 0);
        for baskets in by_weight {
            for basket in baskets {
                let start = end;
                for rank in basket {
                    let is_frequent = u32::from((rank as usize) < counts.len());
                    occurrences[next[rank as usize] as usize][0] = start;
                    next[rank as usize] += is_frequent;
                    end += is_frequent;
                }
                end += 1;
            }
            weight_ends.push(end);
        }
        // Dealing the ranks out in order sorts every basket.
        let mut ranks = vec![0; end as usize + STRIDE];
        for (rank, own) in (0..).zip(firsts.windows(2)) {
            for [start, length] in &mut occurrences[own[0] as usize..own[1] as usize] {
                *length = ranks[*start as usize] + 1;
                ranks[*start as usize] = *length;
                ranks[(*start + *length) as usize] = rank;
            }
        }
        Database { ranks, weight_ends, occurrences, firsts }
    }

    /// A rank's occurrences in groups of up to 64, each with the exponent of its weight.
    pub fn words(&self, rank: usize) -> impl Iterator<Item = (u8, &[Occurrence])> {
        let mut rest =
            &self.occurrences[self.firsts[rank] as usize..self.firsts[rank + 1] as usize];
        (0..).zip(&self.weight_ends).flat_map(move |(exponent, end)| {
            let equal;
            (equal, rest) = rest.split_at(rest.partition_point(|[start, _]| start < end));
            equal.chunks(u64::BITS as usize).map(move |word| (exponent, word))
        })
    }

    /// The ranks of each occurrence in turn, up to and with its own.
    pub fn gather<'s>(&self, word: &[Occurrence], scratch: &'s mut Vec<u32>) -> &'s [u32] {
        let total: usize = word.iter().map(|[_, length]| *length as usize).sum();
        scratch.resize(scratch.len().max(total + STRIDE), 0);
        let mut filled = 0;
        for &[start, length] in word {
            let (from, length) = (&self.ranks[start as usize + 1..], length as usize);
            scratch[filled..][..STRIDE].copy_from_slice(&from[..STRIDE]);
            if length > STRIDE {
                scratch[filled..][..length].copy_from_slice(&from[..length]);
            }
            filled += length;
        }
        &scratch[..total]
    }
}
