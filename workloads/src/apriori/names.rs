//! Reads baskets of named items from a table whose layout is known.

use super::tables::{Layout, MISSING, is_id_header, is_item_header, rows, truth};
use cellsim_files::{Result, Text};
use rustc_hash::FxHashMap;

/// They are all held until the last, since an order's rows may lie apart.
const MAX_PAIRS: usize = 7_000_000;

/// A name as it was before a data frame made it a float, as pandas does in a column with gaps.
fn without_point_zero(name: &str) -> &str {
    let is_whole =
        |digits: &&str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    name.strip_suffix(".0").filter(is_whole).unwrap_or(name)
}

/// The items of a Python list, tuple or set, or of one of R's, in one cell or cut up by its own commas.
fn listed<'n>(names: &[&'n str]) -> Option<Vec<&'n str>> {
    let (first, last) = (names.first()?, names.iter().rfind(|name| !name.is_empty())?);
    let (open, close) = [("[", ']'), ("{", '}'), ("('", ')')]
        .into_iter()
        .find(|(open, close)| first.starts_with(open) && last.ends_with(*close))?;
    // `[Sale] Milk [1L]` is a name.
    let closings = names.iter().map(|name| name.matches(close).count()).sum::<usize>();
    (closings == 1 || first[1..].starts_with(['\'', '"'])).then_some(())?;
    let is_wrapping = |c: char| open.contains(c) || c == close || "'\" ".contains(c);
    Some(
        names
            .iter()
            .flat_map(|name| name.split(','))
            .map(|name| name.trim_matches(is_wrapping))
            .collect(),
    )
}

/// What reading had to assume.
#[derive(Default)]
pub(super) struct Assumed {
    /// A cell said that it was missing.
    pub missing: bool,
    /// A row had no order, and took the one above.
    pub same_order: bool,
    /// A cell of an order had commas: whether they were taken to separate items.
    pub commas_separate: Option<bool>,
}

/// The rows of each order, joined.
#[derive(Default)]
struct Orders {
    places: FxHashMap<String, usize>,
    /// Each one's first line, and its cells with a tab after each.
    cells: Vec<(usize, String)>,
    latest: Option<usize>,
    rows: usize,
    /// The first line that has no order, and whether any order was written twice.
    blank: Option<usize>,
    repeats: bool,
}

impl Orders {
    fn add(&mut self, text: &Text, line: usize, id: &str, cells: &[&str]) -> Result<()> {
        // Merged cells are saved with their value in the first row alone.
        let place = match (id, self.latest) {
            ("", Some(latest)) => latest,
            ("", None) => return Err(text.error(line, "has no order; fill it in")),
            _ => *self.places.entry(id.into()).or_insert(self.cells.len()),
        };
        self.blank = self.blank.or(id.is_empty().then_some(line));
        self.repeats |= !id.is_empty() && place < self.cells.len();
        if let Some(blank) = self.blank.filter(|_| self.repeats) {
            return Err(text.error(blank, "has no order; fill it in, or remove the row"));
        }
        self.cells.resize(self.cells.len().max(place + 1), (line, String::new()));
        cells.iter().for_each(|cell| self.cells[place].1.extend([cell, "\t"]));
        (self.latest, self.rows) = (Some(place), self.rows + 1);
        if self.rows > MAX_PAIRS {
            return Err(text.error(line, format!("goes past the limit of {MAX_PAIRS} rows of (order, item); put each basket on one line")));
        }
        Ok(())
    }
}

/// Calls `basket` with the line and the names of each basket.
pub(super) fn read(
    text: &Text,
    separator: u8,
    skip_lines: usize,
    layout: Layout,
    mut basket: impl FnMut(usize, &[&str]) -> Result<()>,
) -> Result<Assumed> {
    let mut rows = rows(text, separator, skip_lines);
    let header = if layout == Layout::Rows { None } else { rows.next().transpose()? };
    let is_plural = |name: &str| is_item_header(name) && name.ends_with(['s', 'S']);
    let has_lists = header.as_ref().is_some_and(|header| header.fields().any(is_plural));
    let (mut orders, mut assumed) = (Orders::default(), Assumed::default());
    let mut deliver = |line: usize, mut names: Vec<&str>| {
        names.iter_mut().for_each(|name| *name = without_point_zero(name.trim()));
        assumed.missing |= names.iter().any(|name| MISSING.contains(name));
        names.retain(|name| !name.is_empty() && !MISSING.contains(name));
        basket(line, &names)
    };
    for row in rows {
        let row = row?;
        let names: Vec<&str> = match (layout, &header) {
            (Layout::OneHot, Some(header)) => {
                let present = header.fields().zip(row.fields()).filter(|(name, cell)| {
                    truth(cell) == Some(true) && !name.is_empty() && !is_id_header(name)
                });
                present.map(|(name, _)| name).collect()
            }
            (Layout::Pairs { items, id }, _) => {
                row.fields().skip(items).take(if items > id { usize::MAX } else { 1 }).collect()
            }
            (Layout::Headed(index), _) if has_lists => {
                row.fields().skip(index).flat_map(|list| list.split(',')).collect()
            }
            (Layout::Headed(index), _) => row.fields().skip(index).collect(),
            _ => row.fields().collect(),
        };
        let names = listed(&names).unwrap_or(names);
        if names.iter().any(|name| name.contains(['\n', '\r', '\t'])) {
            return Err(text.error(row.line, "an item's name holds a tab or a line break; look for an unclosed quote or a second separator"));
        }
        match layout {
            Layout::Pairs { id, .. } => {
                let id = row.fields().nth(id).unwrap_or_default();
                assumed.same_order |= id.is_empty();
                orders.add(text, row.line, id, &names)?;
            }
            _ => deliver(row.line, names)?,
        }
    }
    // Where an order has several rows, each names one item, commas and all.
    let commas_separate = has_lists || orders.rows == orders.cells.len();
    for (line, cells) in &orders.cells {
        deliver(*line, cells.split(|c| c == '\t' || c == ',' && commas_separate).collect())?;
    }
    let has_commas = orders.cells.iter().any(|(_, cells)| cells.contains(','));
    Ok(Assumed { commas_separate: has_commas.then_some(commas_separate), ..assumed })
}
