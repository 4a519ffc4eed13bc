//! Candidate generation on the PPE: Apriori's join and prune.

use super::layout::{FLAG, row_bytes};
use cellsim_core::program::*;

/// Itemsets of one length in main memory, in lexicographic order.
pub(super) struct Level<'a, P: Ppe> {
    pub rows: Scalar<'a, P>,
    pub count: usize,
    pub length: usize,
}

impl<'a, P: Ppe> Level<'a, P> {
    pub fn allocate(ppe: &'a P, length: usize, count: usize) -> Self {
        let rows = ppe.alloc::<u8>("candidates", count * row_bytes(length) as usize).start();
        Level { rows, count, length }
    }

    pub fn row_bytes(&self) -> u32 {
        row_bytes(self.length)
    }

    pub fn end(&self) -> Scalar<'a, P> {
        self.rows + self.count as u32 * self.row_bytes()
    }

    pub fn load(&self, row: Scalar<'a, P>) -> Vec<Scalar<'a, P>> {
        (0..self.length).map(|index| row.load_word(4 * index as i32)).collect()
    }

    pub fn store(&self, row: Scalar<'a, P>, items: &[Scalar<'a, P>]) {
        let zero = row.cpu().scalar(0);
        (0..self.row_bytes() as usize / 4)
            .for_each(|index| row.store_word(4 * index as i32, *items.get(index).unwrap_or(&zero)));
    }

    fn starts_with(&self, row: Scalar<'a, P>, items: &[Scalar<'a, P>]) -> bool {
        (0..).zip(items).all(|(index, item)| row.cpu().likely(row.load_word(4 * index).eq(*item)))
    }

    /// The end of the rows from `first` on that agree in all but their last item.
    fn family_end(&self, first: Scalar<'a, P>) -> Scalar<'a, P> {
        let (items, end) = (self.load(first), self.end());
        let mut later = first.cpu().range(first + self.row_bytes(), end, self.row_bytes());
        later.find(|row| !self.starts_with(*row, &items[..self.length - 1])).unwrap_or(end)
    }

    /// Binary search.
    fn contains(&self, items: &[Scalar<'a, P>]) -> bool {
        let ppe = self.rows.cpu();
        let (mut low, mut high) = (ppe.scalar(0), ppe.scalar(self.count as u32));
        let search = ppe.hinted_loop();
        loop {
            let middle = (low + high) >> 1;
            let row = self.rows + middle * self.row_bytes();
            let mut pairs = (0..).zip(items).map(|(index, item)| (row.load_word(4 * index), *item));
            let Some((found, wanted)) =
                pairs.find(|(found, wanted)| ppe.unlikely(found.ne(*wanted)))
            else {
                return true;
            };
            let is_below = found.lt(wanted);
            (low, high) = (is_below.select(middle + 1, low), is_below.select(high, middle));
            if !search.repeat_if(low.lt(high)) {
                return false;
            }
        }
    }

    /// Calls `visit` with the first row and the end of each family.
    fn each_family(&self, mut visit: impl FnMut(Scalar<'a, P>, Scalar<'a, P>)) {
        let (mut first, end, families) = (self.rows, self.end(), self.rows.cpu().unhinted_loop());
        while families.repeat_if(first.lt(end)) {
            let family_end = self.family_end(first);
            visit(first, family_end);
            first = family_end;
        }
    }

    /// How many candidates the join gives before pruning.
    pub fn joins(&self) -> usize {
        let mut joins = 0;
        self.each_family(|first, end| {
            let members = (first.cpu().reveal(end - first) / self.row_bytes()) as usize;
            joins += members * (members - 1) / 2;
        });
        joins
    }

    /// The candidates that are one item longer. `mark_prefixes` flags the first of each prefix.
    pub fn join(&self, joins: usize, mark_prefixes: bool) -> Self {
        let ppe = self.rows.cpu();
        let mut next = Level::allocate(ppe, self.length + 1, joins);
        let (mut out, mut subset) = (next.rows, Vec::new());
        self.each_family(|first, end| {
            for left in ppe.range(first, end, self.row_bytes()) {
                let (mut items, first_out) = (self.load(left), out);
                for right in ppe.range(left + self.row_bytes(), end, self.row_bytes()) {
                    items.truncate(self.length);
                    items.push(right.load_word(4 * (self.length as i32 - 1)));
                    // Dropping either of the last two items gives one of the parents.
                    let survives = (0..self.length - 1).all(|dropped| {
                        subset.clone_from(&items);
                        subset.remove(dropped);
                        self.contains(&subset)
                    });
                    if survives {
                        next.store(out, &items);
                        out += next.row_bytes();
                    }
                }
                if mark_prefixes && ppe.likely(out.ne(first_out)) {
                    first_out.store_word(0, items[0] | FLAG);
                }
            }
        });
        next.count = (ppe.reveal(out - next.rows) / next.row_bytes()) as usize;
        next
    }
}
