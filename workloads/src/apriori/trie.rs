//! Bodon's sequential Apriori, on the PPE: an array for items, a triangle for pairs, then a trie.

use super::candidates::Level;
use super::layout::{FLAG, Staged};
use super::master::{Counts, Ranks};
use cellsim_core::program::*;

fn cleared<P: Ppe>(ppe: &P, entries: usize) -> Counts<'_, P> {
    let counts = Counts::allocate(ppe, entries, 1);
    ppe.range(counts.start, counts.address(0, entries), 16)
        .for_each(|count| count.store_slot(0, 0));
    counts
}

fn increment<P: Ppe>(count: Scalar<'_, P>) {
    count.store_slot(0, count.load_slot(0) + 1);
}

/// Calls `visit` with each word of the baskets.
fn each_word<'a, P: Ppe>(ppe: &'a P, baskets: &Staged, mut visit: impl FnMut(Scalar<'a, P>)) {
    for quad in ppe.range(baskets.all().start, baskets.all().end, 16) {
        quad.prefetch(512);
        [0, 4, 8, 12].map(|offset| quad.load_word(offset)).into_iter().for_each(&mut visit);
    }
}

pub(super) fn count_items<'a, P: Ppe>(ppe: &'a P, baskets: &Staged, items: usize) -> Counts<'a, P> {
    // Fillers are counted in a spare entry.
    let counts = cleared(ppe, items + 1);
    let (table, id_bits, spare) =
        (counts.start - 16, ppe.scalar(!FLAG), ppe.scalar(items as u32 + 1));
    each_word(ppe, baskets, |word| increment(table + (word & id_bits).min(spare) * 16));
    counts
}

/// Calls `visit` with the ranks of each basket that has at least `length` frequent items.
fn each_basket<'a, P: Ppe>(
    baskets: &Staged,
    ranks: &Ranks<'a, P>,
    length: usize,
    mut visit: impl FnMut(Scalar<'a, P>, Scalar<'a, P>),
) {
    let ppe = ranks.of_item.start().cpu();
    let start = ppe.alloc::<u32>("basket", ranks.frequent() + 1).start();
    let (mut end, enough) = (start, start + 4 * length as u32);
    let (id_bits, spare) = (ppe.scalar(!FLAG), ppe.scalar(ranks.entries as u32 - 1));
    each_word(ppe, baskets, |word| {
        let rank = ranks.of_item.get((word & id_bits).min(spare));
        end.store_word(0, rank);
        end += rank.gt(0).mask() & 4;
        if ppe.unlikely(word.gt(id_bits)) {
            if ppe.unlikely(end.ge(enough)) {
                visit(start, end);
            }
            end = start;
        }
    });
}

pub(super) fn count<'a, P: Ppe>(
    baskets: &Staged,
    ranks: &Ranks<'a, P>,
    level: &Level<'a, P>,
) -> Counts<'a, P> {
    let ppe = level.rows.cpu();
    let counts = cleared(ppe, level.count);
    if level.length == 2 {
        count_pairs(baskets, ranks, counts.start);
        return counts;
    }
    let trie = Trie::new(level, ranks.frequent(), counts.start);
    each_basket(baskets, ranks, level.length, |start, end| {
        for position in ppe.range(start, end - 4 * (level.length as u32 - 1), 4) {
            let node = trie.roots.get(position.load_word(0));
            if ppe.likely(node.is_nonzero()) {
                trie.descend(1, node, position + 4, end);
            }
        }
    });
    counts
}

/// Every pair of ranks is a candidate, in order, so its count has a computable place.
fn count_pairs<'a, P: Ppe>(baskets: &Staged, ranks: &Ranks<'a, P>, counts: Scalar<'a, P>) {
    let (ppe, frequent) = (counts.cpu(), ranks.frequent() as u32);
    let rows = ppe.alloc::<u32>("rows of the triangle", ranks.frequent() + 1);
    let mut row = counts - 16;
    for rank in ppe.range(1, frequent, 1) {
        rows.set(rank, row - rank * 16);
        row += rank.subtract_from(frequent) * 16;
    }
    each_basket(baskets, ranks, 2, |start, end| {
        for first in ppe.range(start, end - 4, 4) {
            let row = rows.get(first.load_word(0));
            ppe.range(first + 4, end, 4)
                .for_each(|second| increment(row + second.load_word(0) * 16));
        }
    });
}

/// A node is two words: its item, and the address of its first child or, in a leaf, of its count.
/// Its children end where those of the next node of its depth begin.
struct Trie<'a, P: Ppe> {
    /// The node for each first item, or 0.
    roots: Array<'a, P, u32>,
    length: usize,
}

impl<'a, P: Ppe> Trie<'a, P> {
    fn new(level: &Level<'a, P>, frequent: usize, mut count: Scalar<'a, P>) -> Self {
        let (ppe, length) = (level.rows.cpu(), level.length);
        let roots = ppe.alloc::<u32>("trie roots", frequent + 1);
        ppe.range(0, frequent as u32 + 1, 1).for_each(|rank| roots.set(rank, ppe.scalar(0)));
        let mut free: Vec<_> = (0..length)
            .map(|_| ppe.alloc::<u32>("trie nodes", 2 * level.count + 2).start())
            .collect();
        let mut previous = vec![ppe.scalar(0); length];
        for row in ppe.range(level.rows, level.end(), level.row_bytes()) {
            let items = level.load(row);
            let shared = (0..length - 1)
                .take_while(|depth| ppe.likely(items[*depth].eq(previous[*depth])))
                .count();
            if shared == 0 {
                roots.set(items[0], free[0]);
            }
            for depth in shared..length {
                free[depth].store_word(0, items[depth]);
                free[depth].store_word(4, *free.get(depth + 1).unwrap_or(&count));
                free[depth] += 8;
            }
            (previous, count) = (items, count + 16);
        }
        free.windows(2).for_each(|pair| pair[0].store_word(4, pair[1]));
        Trie { roots, length }
    }

    /// Merges the children of `parent`, which have that `depth`, with the rest of a basket.
    fn descend(
        &self,
        depth: usize,
        parent: Scalar<'a, P>,
        mut position: Scalar<'a, P>,
        end: Scalar<'a, P>,
    ) {
        let ppe = parent.cpu();
        let (mut child, last_child) = (parent.load_word(4), parent.load_word(12));
        let (last_position, merge) =
            (end - 4 * (self.length - depth - 1) as u32, ppe.hinted_loop());
        loop {
            let (wanted, item) = (child.load_word(0), position.load_word(0));
            if ppe.unlikely(wanted.eq(item)) {
                if depth + 1 == self.length {
                    increment(child.load_word(4));
                } else {
                    self.descend(depth + 1, child, position + 4, end);
                    ppe.jump();
                }
            }
            child += wanted.le(item).mask() & 8;
            position += item.le(wanted).mask() & 4;
            if !merge.repeat_if(child.lt(last_child) & position.lt(last_position)) {
                return;
            }
        }
    }
}
