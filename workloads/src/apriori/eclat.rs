//! `--algorithm tuned --native`: merged duplicates, direct pair counting, then bitmaps.
//!
//! Each frequent item is mined on its own, over just the baskets that hold it and just the items
//! that are more frequent. That keeps the bitmaps short for sparse data as well as dense.

use super::baskets::Baskets;
use super::itemsets::{Itemsets, MAX_ITEMSETS, TOO_LONG};
use cellsim_files::Result;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Baskets of ranks, ascending, where rank 0 is the most frequent item.
///
/// Equal baskets are merged, and the count is split into powers of two. Sorted by that power, every
/// bit of a bitmap word has the same weight, so a weighted count is a shifted population count.
#[derive(Default)]
struct Database {
    ranks: Vec<u32>,
    /// For each rank, the baskets that hold it: their weight's exponent, start, and its position.
    occurrences: Vec<Vec<(u8, u32, u32)>>,
}

impl Database {
    fn new(baskets: &Baskets, rank_of: &[u32], frequent: usize) -> Database {
        let mut database = Database { ranks: Vec::new(), occurrences: vec![Vec::new(); frequent] };
        let ranks = |basket: &'_ [u32], into: &mut Vec<u32>| {
            into.extend(
                basket.iter().map(|item| rank_of[*item as usize]).filter(|rank| *rank != u32::MAX),
            );
        };
        if frequent > 64 {
            // With so many items, equal baskets are too rare to be worth looking for.
            baskets.iter().for_each(|basket| database.push(0, |into| ranks(basket, into)));
            return database;
        }
        let bit_of: Vec<u64> = rank_of.iter().map(|rank| 1u64.unbounded_shl(*rank)).collect();
        let mut weights = FxHashMap::<u64, u32>::default();
        for basket in baskets.iter().filter(|basket| basket.len() > 1) {
            *weights
                .entry(basket.iter().fold(0, |set, item| set | bit_of[*item as usize]))
                .or_default() += 1;
        }
        for exponent in 0..32 {
            for (set, _) in weights.iter().filter(|(_, weight)| *weight >> exponent & 1 == 1) {
                database.push(exponent, |into| {
                    into.extend((0..frequent as u32).filter(|rank| set >> rank & 1 == 1))
                });
            }
        }
        database
    }

    fn push(&mut self, exponent: u8, fill: impl FnOnce(&mut Vec<u32>)) {
        let start = self.ranks.len();
        fill(&mut self.ranks);
        self.ranks[start..].sort_unstable();
        for position in start + 1..self.ranks.len() {
            self.occurrences[self.ranks[position] as usize].push((
                exponent,
                start as u32,
                position as u32,
            ));
        }
    }
}

/// The items that can extend a prefix, each with its support and the bitmap of its baskets.
#[derive(Default)]
struct Extensions {
    items: Vec<(u32, u32)>,
    bitmaps: Vec<u64>,
}

struct Miner<'a> {
    min_support: u32,
    /// The exponent of the weight of each bitmap word.
    exponents: Vec<u8>,
    prefix: Vec<u32>,
    spare: Vec<Extensions>,
    /// `None` when they are only counted.
    found: Option<Itemsets>,
    unreported: usize,
    total: &'a AtomicUsize,
}

struct Overflow;

#[multiversion::multiversion(targets("x86_64+avx2+popcnt", "x86_64+popcnt"))]
fn intersect(
    base: &[u64],
    others: &Extensions,
    count: usize,
    exponents: &[u8],
    min_support: u32,
    into: &mut Extensions,
) {
    into.items.clear();
    into.bitmaps.resize(into.bitmaps.len().max(count * base.len()), 0);
    for (&(item, _), other) in
        others.items[..count].iter().zip(others.bitmaps.chunks_exact(base.len()))
    {
        let result = &mut into.bitmaps[into.items.len() * base.len()..][..base.len()];
        let mut support = 0;
        for (((word, a), b), exponent) in result.iter_mut().zip(base).zip(other).zip(exponents) {
            *word = a & b;
            support += u64::from(word.count_ones()) << (exponent & 63);
        }
        if support >= u64::from(min_support) {
            into.items.push((item, support as u32));
        }
    }
}

impl Miner<'_> {
    /// The frequent pairs that `rank` makes with more frequent items.
    fn pairs(
        &mut self,
        database: &Database,
        rank: usize,
        items: &[u32],
        slots: &mut Vec<u32>,
    ) -> Extensions {
        let occurrences = &database.occurrences[rank];
        let partners =
            |start: u32, position: u32| &database.ranks[start as usize..position as usize];
        slots.clear();
        slots.resize(rank, 0);
        for &(exponent, start, position) in occurrences {
            partners(start, position)
                .iter()
                .for_each(|other| slots[*other as usize] += 1 << exponent);
        }
        // Each count gives way to a row of the bitmaps. Row 0 takes the infrequent items.
        let mut pairs = Extensions::default();
        for (slot, item) in slots.iter_mut().zip(items) {
            let support = std::mem::take(slot);
            if support >= self.min_support {
                pairs.items.push((*item, support));
                *slot = pairs.items.len() as u32;
            }
        }
        self.exponents.clear();
        if pairs.items.len() > 1 {
            let words =
                || occurrences.chunk_by(|a, b| a.0 == b.0).flat_map(|equal| equal.chunks(64));
            self.exponents.extend(words().map(|word| word[0].0));
            let width = self.exponents.len();
            pairs.bitmaps = vec![0; (pairs.items.len() + 1) * width];
            for (column, word) in words().enumerate() {
                for (bit, &(_, start, position)) in word.iter().enumerate() {
                    let row = |other: &u32| slots[*other as usize] as usize;
                    partners(start, position)
                        .iter()
                        .for_each(|other| pairs.bitmaps[row(other) * width + column] |= 1 << bit);
                }
            }
            pairs.bitmaps.drain(..width);
        }
        pairs
    }

    #[inline]
    fn keep(&mut self, support: u32) {
        self.found.iter_mut().for_each(|found| found.push(&self.prefix, support));
    }

    fn extend(&mut self, extensions: &Extensions) -> std::result::Result<(), Overflow> {
        self.unreported += extensions.items.len();
        if self.prefix.len() >= TOO_LONG
            || self.unreported > 4096
                && self.total.fetch_add(std::mem::take(&mut self.unreported), Relaxed)
                    > MAX_ITEMSETS
        {
            return Err(Overflow);
        }
        let (mut deeper, width) = (self.spare.pop().unwrap_or_default(), self.exponents.len());
        for (index, &(item, support)) in extensions.items.iter().enumerate() {
            self.prefix.push(item);
            self.keep(support);
            if index > 0 {
                let base = &extensions.bitmaps[index * width..][..width];
                intersect(base, extensions, index, &self.exponents, self.min_support, &mut deeper);
                self.extend(&deeper)?;
            }
            self.prefix.pop();
        }
        self.spare.push(deeper);
        Ok(())
    }
}

pub(super) fn mine(baskets: &Baskets, min_support: u32, threads: usize) -> Result<Itemsets> {
    search(baskets, min_support, threads, true)
}

/// Refuses a support that gives too many itemsets, without keeping any.
pub(super) fn check_count(baskets: &Baskets, min_support: u32) -> Result<()> {
    search(baskets, min_support, 1, false).map(drop)
}

fn search(baskets: &Baskets, min_support: u32, threads: usize, keeps: bool) -> Result<Itemsets> {
    let mut supports = vec![0; baskets.item_count() + 1];
    baskets.all_items().iter().for_each(|item| supports[*item as usize] += 1);
    let mut items: Vec<u32> =
        (1..supports.len() as u32).filter(|item| supports[*item as usize] >= min_support).collect();
    items.sort_by_key(|item| std::cmp::Reverse(supports[*item as usize]));
    let mut rank_of = vec![u32::MAX; supports.len()];
    (0..).zip(&items).for_each(|(rank, item)| rank_of[*item as usize] = rank);
    let database = Database::new(baskets, &rank_of, items.len());

    let (taken, total) = (AtomicUsize::new(0), &AtomicUsize::new(0));
    let work = || {
        let ((exponents, prefix, spare), found) =
            (Default::default(), keeps.then(Itemsets::default));
        let (mut miner, mut slots) = (
            Miner { min_support, exponents, prefix, spare, found, unreported: 0, total },
            Vec::new(),
        );
        while let Some(rank) = items.len().checked_sub(taken.fetch_add(1, Relaxed) + 1) {
            miner.prefix = vec![items[rank]];
            miner.keep(supports[items[rank] as usize]);
            let pairs = miner.pairs(&database, rank, &items, &mut slots);
            miner.extend(&pairs).ok()?;
        }
        Some(miner.found.unwrap_or_default())
    };
    let mut shares = crate::threads::on_each(threads.min(items.len()), work).into_iter();
    let found = shares.try_fold(Itemsets::default(), |mut found, share| {
        found.absorb(share?);
        Some(found)
    });
    found
        .filter(|found| found.len() <= MAX_ITEMSETS)
        .ok_or_else(|| super::too_many("itemsets", MAX_ITEMSETS, min_support))
}
