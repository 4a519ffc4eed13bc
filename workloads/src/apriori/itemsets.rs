//! The frequent itemsets that a run found.

use super::baskets::Baskets;
use std::io::{self, Write};

/// The most itemsets in a result, and the most candidates at one level.
pub(super) const MAX_ITEMSETS: usize = 10_000_000;
/// A frequent set of this many items has more than `MAX_ITEMSETS` subsets.
pub(super) const TOO_LONG: usize = MAX_ITEMSETS.ilog2() as usize + 1;

/// What a result says of its itemsets, without listing them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Census {
    /// From length 1.
    pub by_length: Vec<u64>,
    pub support_sum: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Itemsets {
    /// For each length from 1, its itemsets one after another, each followed by its support.
    levels: Vec<Vec<u32>>,
    /// How many candidates of each length were counted, if the algorithm has candidates.
    pub candidates: Vec<u64>,
}

impl Itemsets {
    #[inline]
    pub fn push(&mut self, items: &[u32], support: u32) {
        if self.levels.len() < items.len() {
            self.levels.resize(items.len(), Vec::new());
        }
        let level = &mut self.levels[items.len() - 1];
        level.extend_from_slice(items);
        level.push(support);
    }

    pub fn absorb(&mut self, other: Itemsets) {
        if self.levels.is_empty() {
            return *self = other;
        }
        other.iter().for_each(|(items, support)| self.push(items, support));
    }

    /// Each itemset with its support, shortest first.
    pub fn iter(&self) -> impl Iterator<Item = (&[u32], u32)> {
        let rows =
            (1..).zip(&self.levels).flat_map(|(length, level)| level.chunks_exact(length + 1));
        rows.map(|row| (&row[..row.len() - 1], row[row.len() - 1]))
    }

    pub fn by_length(&self) -> Vec<u64> {
        (2..).zip(&self.levels).map(|(row, level)| level.len() as u64 / row).collect()
    }

    pub fn len(&self) -> usize {
        self.by_length().iter().sum::<u64>() as usize
    }

    pub fn census(&self) -> Census {
        let support_sum = self.iter().map(|(_, support)| u64::from(support)).sum();
        Census { by_length: self.by_length(), support_sum }
    }

    /// The same itemsets in an order that no algorithm affects: by length, then by label. The items
    /// of each are in the order of their labels too.
    pub fn in_label_order(&self, baskets: &Baskets) -> Itemsets {
        let mut by_label: Vec<u32> = (1..=baskets.item_count() as u32).collect();
        by_label.sort_by_key(|item| baskets.label(*item));
        let mut position = vec![0; by_label.len() + 1];
        (0..).zip(&by_label).for_each(|(index, item)| position[*item as usize] = index);
        let mut ordered = Itemsets::default();
        for (length, level) in (1..).zip(&self.levels) {
            let mut level = level.clone();
            let mut rows: Vec<&mut [u32]> = level.chunks_exact_mut(length + 1).collect();
            for row in &mut rows {
                row[..length].iter_mut().for_each(|item| *item = position[*item as usize]);
                row[..length].sort_unstable();
            }
            rows.sort_unstable();
            for row in rows {
                row[..length].iter_mut().for_each(|item| *item = by_label[*item as usize]);
                ordered.push(&row[..length], row[length]);
            }
        }
        ordered
    }

    pub fn write(&self, baskets: &Baskets, file: &mut dyn Write) -> io::Result<()> {
        let separator = baskets.separator();
        for (items, support) in self.in_label_order(baskets).iter() {
            for (index, item) in items.iter().enumerate() {
                write!(
                    file,
                    "{}{}",
                    if index == 0 { "" } else { separator },
                    baskets.label(*item)
                )?;
            }
            writeln!(file, " ({support})")?;
        }
        Ok(())
    }
}
