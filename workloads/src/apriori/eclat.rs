//! `--algorithm tuned --native`: merged duplicates, direct pair counting, then bitmaps.
//!
//! Each frequent item is mined on its own, over just the baskets that hold it and just the items
//! that are more frequent. That keeps the bitmaps short for sparse data as well as dense.

use super::baskets::Baskets;
use super::itemsets::{Itemsets, MAX_ITEMSETS, TOO_LONG};
use super::occurrences::Database;
use cellsim_files::Result;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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

/// Room for finding pairs, kept from one rank to the next.
#[derive(Default)]
struct Tallies {
    gathered: Vec<u32>,
    /// These two are by rank.
    supports: Vec<u32>,
    words: Vec<u64>,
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
        Tallies { gathered, supports, words }: &mut Tallies,
    ) -> Extensions {
        supports.clear();
        supports.resize(rank + 1, 0);
        self.exponents.clear();
        for (exponent, word) in database.words(rank) {
            self.exponents.push(exponent);
            let others = database.gather(word, gathered);
            others.iter().for_each(|other| supports[*other as usize] += 1 << exponent);
        }
        let partners: Vec<_> =
            (0..rank).filter(|other| supports[*other] >= self.min_support).collect();
        let items = partners.iter().map(|other| (items[*other], supports[*other])).collect();
        if partners.len() < 2 {
            return Extensions { items, bitmaps: Vec::new() };
        }
        let width = self.exponents.len();
        let mut bitmaps = vec![0; partners.len() * width];
        words.resize(words.len().max(rank + 1), 0);
        for (column, (_, word)) in database.words(rank).enumerate() {
            partners.iter().for_each(|other| words[*other] = 0);
            let mut bit = 1u64;
            for other in database.gather(word, gathered) {
                words[*other as usize] |= bit;
                // The rank itself ends each basket.
                bit <<= u32::from(*other as usize == rank);
            }
            for (row, other) in partners.iter().enumerate() {
                bitmaps[row * width + column] = words[*other];
            }
        }
        Extensions { items, bitmaps }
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
    let mut rank_of = vec![items.len() as u32; supports.len()];
    (0..).zip(&items).for_each(|(rank, item)| rank_of[*item as usize] = rank);
    let supports: Vec<u32> = items.iter().map(|item| supports[*item as usize]).collect();
    let database = Database::new(baskets, &rank_of, &supports);

    let (taken, total) = (AtomicUsize::new(0), &AtomicUsize::new(0));
    let work = || {
        let ((exponents, prefix, spare), found) =
            (Default::default(), keeps.then(Itemsets::default));
        let (mut miner, mut tallies) = (
            Miner { min_support, exponents, prefix, spare, found, unreported: 0, total },
            Tallies::default(),
        );
        while let Some(rank) = items.len().checked_sub(taken.fetch_add(1, Relaxed) + 1) {
            miner.prefix = vec![items[rank]];
            miner.keep(supports[rank]);
            let pairs = miner.pairs(&database, rank, &items, &mut tallies);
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
