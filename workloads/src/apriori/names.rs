//! Baskets of named items, in the layouts that spreadsheets and data frames give them.

use cellsim_files::{Result, Row, Text, excerpt};
use rustc_hash::FxHashMap;

/// They are all held until the last, since an order's rows may lie apart.
const MAX_PAIRS: usize = 7_000_000;
/// How many rows a guess about the layout looks at.
const SAMPLE_ROWS: usize = 1000;
/// What data frames write for an empty cell.
const MISSING: [&str; 6] = ["NA", "N/A", "NaN", "nan", "NULL", "null"];
/// How the header of a column of basket ids begins.
const ID_HEADERS: [&str; 11] = [
    "member",
    "customer",
    "cart",
    "transaction",
    "tid",
    "order",
    "invoice",
    "basket",
    "receipt",
    "session",
    "id",
];

/// How the header of a column of items begins.
const ITEM_HEADERS: [&str; 5] = ["item", "product", "article", "sku", "description"];

/// How the rows make baskets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Layout {
    /// A basket on each row.
    Rows,
    /// The same under a header such as `Item 1,Item 2`, after that many columns of row numbers.
    Headed(usize),
    /// A column for each item, and a yes or no in each cell.
    OneHot,
    /// A basket's id and one or more of its items on each row, in these columns.
    Pairs { id: usize, items: usize },
}

fn truth(field: &str) -> Option<bool> {
    match field.to_ascii_lowercase().as_str() {
        "1" | "1.0" | "true" | "t" | "yes" | "y" | "x" => Some(true),
        "0" | "0.0" | "false" | "f" | "no" | "n" | "?" | "" | "na" | "nan" => Some(false),
        _ => None,
    }
}

fn is_id_header(field: &str) -> bool {
    let word: String = field.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    ID_HEADERS.iter().any(|start| {
        word.strip_prefix(start).is_some_and(|rest| ["", "id", "no", "number"].contains(&rest))
    })
}

fn is_item_header(field: &str) -> bool {
    ITEM_HEADERS.iter().any(|start| field.to_lowercase().starts_with(start))
}

/// A name as it was before a data frame made it a float, as pandas does in a column with gaps.
fn without_point_zero(name: &str) -> &str {
    let is_whole =
        |digits: &&str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    name.strip_suffix(".0").filter(is_whole).unwrap_or(name)
}

/// The last line of any title: rows of one field, above a header. Elsewhere they are baskets.
pub(super) fn title_end(text: &Text, separator: u8, skip_lines: usize) -> Option<usize> {
    let top = rows(text, separator, skip_lines).map_while(Result::ok).take(5);
    let last = top.take_while(|row| row.fields().skip(1).all(str::is_empty)).last()?.line;
    (layout(text, separator, last) != Ok(Layout::Rows)).then_some(last)
}

fn is_numbered(fields: &[&str]) -> bool {
    let counts_from = |first: usize| {
        let stem = fields.first().and_then(|field| field.strip_suffix(&first.to_string()));
        stem.is_some_and(|stem| {
            (stem.contains(char::is_alphabetic) || first == 0 && stem.is_empty())
                && (first..).zip(fields).all(|(column, field)| *field == format!("{stem}{column}"))
        })
    };
    fields.len() > 1 && (counts_from(0) || counts_from(1))
}

/// The rows that are not comments or skipped.
pub(super) fn rows(
    text: &Text,
    separator: u8,
    skip_lines: usize,
) -> impl Iterator<Item = Result<Row>> {
    let is_comment = |row: &Row| {
        row.fields().next().is_some_and(|first| first.starts_with("# ") || first.starts_with("% "))
    };
    text.rows(separator).filter(move |row| {
        row.as_ref().map_or(true, |row| row.line > skip_lines && !is_comment(row))
    })
}

/// Judges the layout from the first row, and checks a table of yes and no to its end.
pub(super) fn layout(text: &Text, separator: u8, skip_lines: usize) -> Result<Layout> {
    let mut rows = rows(text, separator, skip_lines).peekable();
    let Some(first) = rows.next().transpose()? else { return Ok(Layout::Rows) };
    let (mut header, index): (Vec<&str>, _) = (
        first.fields().collect(),
        usize::from(first.fields().next().is_some_and(|id| id.is_empty() || is_id_header(id))),
    );
    let is_flags = |row: Result<Row>| {
        row.is_ok_and(|row| {
            row.fields().count() == header.len()
                && row.fields().skip(index).all(|field| truth(field).is_some())
        })
    };
    // A cross table names its ids, and its items may be numbers.
    let is_name = |name: &&str| {
        name.contains(char::is_alphabetic) && truth(name).is_none()
            || is_id_header(header[0]) && !name.is_empty()
    };
    // `A1,A2` is a basket if those names occur again.
    let recurs = self::rows(text, separator, first.line)
        .map_while(Result::ok)
        .take(SAMPLE_ROWS)
        .any(|row| {
            row.fields().any(|name| {
                name.contains(char::is_alphabetic)
                    && header.iter().take(SAMPLE_ROWS).any(|own| *own == name)
            }) && row.fields().ne(first.fields())
        });
    if header.len() > 1 + index
        && header[index..].iter().all(is_name)
        && rows.peek().is_some()
        && rows.all(is_flags)
    {
        return Ok(Layout::OneHot);
    }
    while header.pop_if(|field| field.is_empty()).is_some() {}
    match header[..] {
        _ if is_numbered(&header[index.min(header.len())..]) && !recurs => Ok(Layout::Headed(index)),
        ["", items] if is_item_header(items) => Ok(Layout::Headed(1)),
        [id, items] if id.to_lowercase().ends_with("id") && !is_item_header(id) && is_item_header(items) => {
            Ok(Layout::Pairs { id: 0, items: 1 })
        }
        [id, _] if is_id_header(id) => Ok(Layout::Pairs { id: 0, items: 1 }),
        ["", id, _] if is_id_header(id) => Ok(Layout::Pairs { id: 1, items: 2 }),
        [items, id] | ["", items, id] if is_id_header(id) && is_item_header(items) => {
            Ok(Layout::Pairs { id: header.len() - 1, items: header.len() - 2 })
        }
        [first_name, _, _, ..] if let Some(id) = header.iter().find(|name| is_id_header(name)) && (first_name == *id || header.iter().any(|name| is_item_header(name))) => {
            Err(text.error(first.line, format!("this is a table of `{}` with several other columns; keep just that one and the item's", excerpt(id))))
        }
        _ => Ok(Layout::Rows),
    }
}

/// Whether the rows look like a table of yes and no, or of counts: equally long, and mostly 0 and 1.
pub(super) fn looks_like_flags<'l>(
    rows: impl Iterator<Item = impl Iterator<Item = &'l str>>,
) -> bool {
    let (mut lengths, mut cells, mut flags, mut repeating) = (Vec::new(), 0, [0, 0], 0);
    for row in rows.take(SAMPLE_ROWS) {
        let (mut own, mut length) = ([0, 0], 0);
        for cell in row {
            truth(cell).into_iter().for_each(|flag| own[usize::from(flag)] += 1);
            length += 1;
        }
        (flags, cells) = ([flags[0] + own[0], flags[1] + own[1]], cells + length);
        repeating += usize::from(own[0].max(own[1]) > 1);
        lengths.push(length);
    }
    let usual = lengths.iter().filter(|length| Some(*length) == lengths.get(lengths.len() / 2));
    flags[0].min(flags[1]) > 0
        && 2 * (flags[0] + flags[1]) >= cells
        && 3 * repeating >= lengths.len()
        && 2 * usual.count() > lengths.len()
}

/// The items of a Python list, tuple or set, or of one of R's, in one cell or cut up by its own commas.
fn listed<'n>(names: &[&'n str]) -> Option<Vec<&'n str>> {
    let (first, last) = (names.first()?, names.iter().rfind(|name| !name.is_empty())?);
    let (open, close) = [("[", ']'), ("{", '}'), ("('", ')')]
        .into_iter()
        .find(|(open, close)| first.starts_with(open) && last.ends_with(*close))?;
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
}

impl Orders {
    fn add(&mut self, text: &Text, line: usize, id: &str, cells: &[&str]) -> Result<()> {
        // Merged cells are saved with their value in the first row alone.
        let place = match (id, self.latest) {
            ("", Some(latest)) => latest,
            ("", None) => return Err(text.error(line, "has no order; fill it in")),
            _ => *self.places.entry(id.into()).or_insert(self.cells.len()),
        };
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
