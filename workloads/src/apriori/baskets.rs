//! Baskets in the host's memory.

/// What the file called an item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Label {
    Number(u64),
    Name(String),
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

    pub fn new_item(&mut self, label: Label) -> u32 {
        self.labels.push(label);
        self.last_seen.push(0);
        self.labels.len() as u32
    }

    /// Adds an item to the open basket, unless it is there already.
    #[inline(always)]
    pub fn add(&mut self, item: u32) {
        let basket = self.ends.len() as u32 + 1;
        let repeated = std::mem::replace(&mut self.last_seen[item as usize - 1], basket) == basket;
        // Repeats are too irregular to branch on.
        self.items.push(item);
        self.items.truncate(self.items.len() - usize::from(repeated));
    }

    /// Closes the open basket. An empty row is no basket.
    #[inline(always)]
    pub fn close(&mut self) {
        if self.items.len() as u32 > self.ends.last().copied().unwrap_or(0) {
            self.ends.push(self.items.len() as u32);
        }
    }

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
