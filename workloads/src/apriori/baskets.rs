//! Baskets in the host's memory.

use cellsim_inline::inlined;

pub(super) const MAX_BASKETS: usize = 50_000_000;
/// Over all baskets.
pub(super) const MAX_ITEMS: usize = 100_000_000;
pub(super) const MAX_DISTINCT_ITEMS: usize = 5_000_000;
/// Marks an item in [`Baskets::add_run`].
pub(super) const BEGINS_BASKET: u32 = 1 << 31;
const LONGEST_RUN: usize = 32;

/// What the file called an item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Label {
    Number(u64),
    Name(String),
}

impl Label {
    /// A number among names is the same item as in a file of numbers.
    pub fn of(name: &str) -> Label {
        let is_plain = name == "0" || !name.starts_with(['0', '+']);
        let number = name.parse().ok().filter(|_| is_plain);
        number.map_or_else(|| Label::Name(cellsim_files::composed(name).into()), Label::Number)
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Label::Number(number) => number.fmt(f),
            Label::Name(name) => name.fmt(f),
        }
    }
}

/// Items are numbered from 1 in order of appearance, since the subset test cannot use 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Baskets {
    pub name: String,
    pub notes: Vec<String>,
    labels: Vec<Label>,
    /// For each item, the number of the last basket that held it, from 1.
    last_seen: Vec<u32>,
    items: Vec<u32>,
    ends: Vec<u32>,
}

impl Baskets {
    pub fn named(self, name: String) -> Baskets {
        Baskets { name, ..self }
    }

    /// The items of every basket, one basket after another.
    pub fn all_items(&self) -> &[u32] {
        &self.items
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn item_count(&self) -> usize {
        self.labels.len()
    }

    pub fn label(&self, item: u32) -> &Label {
        &self.labels[item as usize - 1]
    }

    pub fn is_named(&self) -> bool {
        self.labels.iter().any(|label| matches!(label, Label::Name(_)))
    }

    /// The distinct items of each basket.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> + Clone {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(start, end)| &self.items[*start as usize..*end as usize])
    }

    /// Calls `visit` with the union of the bits of each basket's items, of which no two share one.
    pub fn each_set(&self, bit_of: &[u64], mut visit: impl FnMut(u64)) {
        // Differences of a running sum spare a loop for each basket, whose end the host would mispredict.
        let (mut sums, mut start) = (Vec::new(), 0);
        for ends in self.ends.chunks(1024) {
            let (mut sum, end) = (0u64, ends[ends.len() - 1] as usize);
            sums.clear();
            sums.extend(self.items[start..end].iter().map(|item| {
                sum = sum.wrapping_add(bit_of[*item as usize]);
                sum
            }));
            let mut before = 0;
            for sum in ends.iter().map(|end| sums[*end as usize - 1 - start]) {
                visit(sum.wrapping_sub(std::mem::replace(&mut before, sum)));
            }
            start = end;
        }
    }

    pub fn new_item(&mut self, label: Label) -> u32 {
        self.labels.push(label);
        self.last_seen.push(0);
        self.labels.len() as u32
    }
}

#[inlined]
impl Baskets {
    /// Adds an item to the open basket, unless it is there already.
    pub fn add(&mut self, item: u32) {
        let basket = self.ends.len() as u32 + 1;
        if std::mem::replace(&mut self.last_seen[item as usize - 1], basket) != basket {
            self.items.push(item);
        }
    }

    /// Adds up to 32 items, and then perhaps closes the basket. Repeats and the ends of baskets are
    /// too irregular to branch on.
    pub fn add_run(&mut self, run: &[u32], closes: bool) {
        if run.first().is_some_and(|first| first & BEGINS_BASKET != 0) {
            self.close();
        }
        let (mut items, mut ends) = ([0; LONGEST_RUN], [0; LONGEST_RUN]);
        let (held, open) = (self.items.len(), self.ends.len() + 1);
        let (mut added, mut closed, mut has_items) = (0, 0, false);
        for marked in run {
            let item = marked & !BEGINS_BASKET;
            ends[closed % LONGEST_RUN] = (held + added) as u32;
            closed += usize::from(std::mem::replace(&mut has_items, true) & (*marked != item));
            let (seen, basket) = (&mut self.last_seen[item as usize - 1], (open + closed) as u32);
            items[added % LONGEST_RUN] = item;
            added += usize::from(std::mem::replace(seen, basket) != basket);
        }
        // A copy of a fixed length is the quicker.
        self.items.extend_from_slice(&items);
        self.items.truncate(held + added);
        self.ends.extend_from_slice(&ends);
        self.ends.truncate(open - 1 + closed);
        if closes {
            self.close();
        }
    }

    pub fn is_too_large(&self) -> bool {
        self.len() > MAX_BASKETS
            || self.items.len() > MAX_ITEMS
            || self.item_count() > MAX_DISTINCT_ITEMS
    }

    /// Closes the open basket. An empty row is no basket.
    pub fn close(&mut self) {
        if self.items.len() as u32 > self.ends.last().copied().unwrap_or(0) {
            self.ends.push(self.items.len() as u32);
        }
    }
}

impl Baskets {
    /// The labels of some items, in the order of the labels.
    pub fn spell(&self, items: &[u32], separator: &str) -> String {
        let mut labels: Vec<_> = items.iter().map(|item| self.label(*item)).collect();
        labels.sort();
        labels.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
    }

    /// What separates items in an output file.
    pub fn separator(&self) -> &'static str {
        if self.is_named() { "\t" } else { " " }
    }
}
