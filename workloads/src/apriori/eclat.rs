//! `--algorithm tuned --native`: merged duplicates, direct pair counting, then bitmaps.
//!
//! Each frequent item is mined on its own, over just the baskets that hold it and just the items
//! that are more frequent. That keeps the bitmaps short for sparse data as well as dense.
//!
//! An item that is in every basket of a prefix is a perfect extension. It is set aside, since it can
//! join any itemset below that prefix without changing its support.

use super::baskets::Baskets;
use super::itemsets::{Census, Itemsets, MAX_ITEMSETS, TOO_LONG};
use super::occurrences::Occurrences;
use super::projection::{Database, Projection};
use super::rank_sets::{self, RankSets};
use cellsim_files::Result;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The items that can extend a prefix, each with its support and the bitmap of its baskets.
#[derive(Default)]
struct Extensions {
    items: Vec<(u32, u32)>,
    bitmaps: Vec<u64>,
}

#[derive(Default)]
struct Miner {
    min_support: u32,
    /// The exponent of the weight of each bitmap word.
    exponents: Vec<u64>,
    /// By rank. All are zero between the calls of `pairs`.
    pair_supports: Vec<u32>,
    prefix: Vec<u32>,
    perfect: Vec<u32>,
    spare: Vec<Extensions>,
    /// `None` when they are only counted.
    found: Option<Itemsets>,
    /// How many prefixes there were, by their length and their number of perfect extensions.
    shapes: [[u64; TOO_LONG]; TOO_LONG],
    support_sum: u64,
    unreported: usize,
}

struct Overflow;

/// Of the first `count` of `others`, finds those that extend the next one. Perfect ones go to `perfect`.
#[multiversion::multiversion(targets(
    "x86_64+avx512f+avx512vl+avx512vpopcntdq",
    "x86_64+avx2+popcnt",
    "x86_64+popcnt"
))]
fn intersect(
    others: &Extensions,
    count: usize,
    exponents: &[u64],
    min_support: u32,
    into: &mut Extensions,
    perfect: &mut Vec<u32>,
) {
    let (width, (_, whole)) = (exponents.len(), others.items[count]);
    let base = &others.bitmaps[count * width..][..width];
    into.items.clear();
    into.bitmaps.resize(into.bitmaps.len().max(count * width), 0);
    for (&(item, _), other) in others.items[..count].iter().zip(others.bitmaps.chunks_exact(width))
    {
        let result = &mut into.bitmaps[into.items.len() * width..][..width];
        let mut support = 0;
        for (((word, a), b), exponent) in result.iter_mut().zip(base).zip(other).zip(exponents) {
            *word = a & b;
            support += u64::from(word.count_ones()) << (exponent & 63);
        }
        if support == u64::from(whole) {
            perfect.push(item);
        } else if support >= u64::from(min_support) {
            into.items.push((item, support as u32));
        }
    }
}

impl Miner {
    /// The frequent pairs that `rank` makes with more frequent items.
    fn pairs(&mut self, projection: &mut dyn Projection, rank: usize, items: &[u32]) -> Extensions {
        let supports = &mut self.pair_supports[..=rank];
        self.exponents = projection.project(rank, supports);
        let few_ranks = projection.few_ranks();
        let is_partner = |other: &usize| supports[*other] >= self.min_support && *other < rank;
        let mut partners: Vec<_> = match &few_ranks {
            Some(ranks) => ranks.iter().copied().filter(is_partner).collect(),
            None => (0..rank).filter(is_partner).collect(),
        };
        let perfect = partners.extract_if(.., |other| supports[*other] == supports[rank]);
        self.perfect = perfect.map(|other| items[other]).collect();
        partners.sort_by_key(|other| std::cmp::Reverse(supports[*other]));
        let items = partners.iter().map(|other| (items[*other], supports[*other])).collect();
        match few_ranks {
            Some(ranks) => ranks.into_iter().for_each(|other| supports[other] = 0),
            None => supports.fill(0),
        }
        let bitmaps = if partners.len() < 2 { Vec::new() } else { projection.bitmaps(&partners) };
        Extensions { items, bitmaps }
    }

    /// Takes the prefix with every set of its perfect extensions.
    #[inline]
    fn keep(&mut self, support: u32, total: &AtomicUsize) -> std::result::Result<(), Overflow> {
        let (length, perfect) = (self.prefix.len(), self.perfect.len());
        if length + perfect >= TOO_LONG {
            return Err(Overflow);
        }
        self.shapes[length][perfect] += 1;
        self.support_sum += u64::from(support) << perfect;
        self.unreported += 1 << perfect;
        if self.unreported > 4096 {
            let count = std::mem::take(&mut self.unreported);
            if total.fetch_add(count, Relaxed) + count > MAX_ITEMSETS {
                return Err(Overflow);
            }
        }
        if let Some(found) = &mut self.found {
            for chosen in 0..1u32 << perfect {
                let added = (0..).zip(&self.perfect).filter(|(bit, _)| chosen >> bit & 1 == 1);
                self.prefix.extend(added.map(|(_, item)| item));
                found.push(&self.prefix, support);
                self.prefix.truncate(length);
            }
        }
        Ok(())
    }

    fn extend(
        &mut self,
        extensions: &Extensions,
        total: &AtomicUsize,
    ) -> std::result::Result<(), Overflow> {
        let (mut deeper, perfect) = (self.spare.pop().unwrap_or_default(), self.perfect.len());
        for (index, &(item, support)) in extensions.items.iter().enumerate() {
            self.prefix.push(item);
            if index > 0 {
                intersect(
                    extensions,
                    index,
                    &self.exponents,
                    self.min_support,
                    &mut deeper,
                    &mut self.perfect,
                );
            }
            self.keep(support, total)?;
            if index > 0 && !deeper.items.is_empty() {
                self.extend(&deeper, total)?;
            }
            self.prefix.pop();
            self.perfect.truncate(perfect);
        }
        self.spare.push(deeper);
        Ok(())
    }

    /// Adds what it has seen to `by_length`, which starts at length 0.
    fn count_into(&self, by_length: &mut [u64; TOO_LONG]) {
        for (length, shapes) in self.shapes.iter().enumerate() {
            for (perfect, mut count) in shapes[..TOO_LONG - length].iter().copied().enumerate() {
                for added in 0..=perfect {
                    by_length[length + added] += count;
                    count = count * (perfect - added) as u64 / (added + 1) as u64;
                }
            }
        }
    }
}

pub(super) fn mine(baskets: &Baskets, min_support: u32, threads: usize) -> Result<Itemsets> {
    Ok(search(baskets, min_support, threads, true)?.1)
}

/// Counts the itemsets without keeping any. Like `mine`, it refuses a support that gives too many.
pub(super) fn count(baskets: &Baskets, min_support: u32, threads: usize) -> Result<Census> {
    Ok(search(baskets, min_support, threads, false)?.0)
}

fn search(
    baskets: &Baskets,
    min_support: u32,
    threads: usize,
    keeps: bool,
) -> Result<(Census, Itemsets)> {
    let mut supports = vec![0; baskets.item_count() + 1];
    baskets.all_items().iter().for_each(|item| supports[*item as usize] += 1);
    let mut items: Vec<u32> =
        (1..supports.len() as u32).filter(|item| supports[*item as usize] >= min_support).collect();
    items.sort_by_key(|item| std::cmp::Reverse(supports[*item as usize]));
    let mut rank_of = vec![items.len() as u32; supports.len()];
    (0..).zip(&items).for_each(|(rank, item)| rank_of[*item as usize] = rank);
    let supports: Vec<u32> = items.iter().map(|item| supports[*item as usize]).collect();
    let database: Box<dyn Database> = match items.len() {
        ..=rank_sets::MOST_RANKS => Box::new(RankSets::new(baskets, &rank_of, items.len())),
        count if u16::try_from(count).is_ok() => {
            Box::new(Occurrences::<u16>::new(baskets, &rank_of, &supports))
        }
        _ => Box::new(Occurrences::<u32>::new(baskets, &rank_of, &supports)),
    };

    let (taken, total) = (AtomicUsize::new(0), &AtomicUsize::new(0));
    let work = || {
        let (pair_supports, found) = (vec![0; items.len()], keeps.then(Itemsets::default));
        let mut miner = Miner { min_support, pair_supports, found, ..Miner::default() };
        let mut projection = database.projection();
        while let Some(rank) = items.len().checked_sub(taken.fetch_add(1, Relaxed) + 1) {
            miner.prefix = vec![items[rank]];
            let pairs = miner.pairs(&mut *projection, rank, &items);
            miner.keep(supports[rank], total).and_then(|()| miner.extend(&pairs, total)).ok()?;
        }
        Some(miner)
    };
    let miners = match threads.min(items.len()) {
        ..=1 => vec![work()],
        threads => crate::threads::with(threads, || rayon::broadcast(|_| work()))?,
    };
    let too_many = || super::too_many("itemsets", MAX_ITEMSETS, min_support);
    let (mut by_length, mut support_sum, mut found) = ([0; TOO_LONG], 0, Itemsets::default());
    for miner in miners {
        let miner = miner.ok_or_else(too_many)?;
        miner.count_into(&mut by_length);
        support_sum += miner.support_sum;
        found.absorb(miner.found.unwrap_or_default());
    }
    let by_length: Vec<_> = by_length[1..].iter().copied().take_while(|count| *count > 0).collect();
    match by_length.iter().sum::<u64>() > MAX_ITEMSETS as u64 {
        true => Err(too_many()),
        false => Ok((Census { by_length, support_sum }, found)),
    }
}
