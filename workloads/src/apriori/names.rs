//! Baskets of named items, in the layouts that spreadsheets and data frames give them.

use cellsim_files::{Result, Row, Text, excerpt};
use rustc_hash::FxHashMap;

/// They are all held until the last, since an order's rows may lie apart.
const MAX_PAIRS: usize = 7_000_000;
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
        "0" | "0.0" | "false" | "f" | "no" | "n" | "?" | "" => Some(false),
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
            (first == 0 || !stem.is_empty())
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
    if header.len() > 1 + index
        && header[index..]
            .iter()
            .all(|name| name.contains(char::is_alphabetic) && truth(name).is_none())
        && rows.peek().is_some()
        && rows.all(is_flags)
    {
        return Ok(Layout::OneHot);
    }
    while header.pop_if(|field| field.is_empty()).is_some() {}
    match header[..] {
        _ if is_numbered(&header[index.min(header.len())..]) => Ok(Layout::Headed(index)),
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

/// Calls `basket` with the line and the names of each basket. Returns whether any cell said that it was missing.
pub(super) fn read(
    text: &Text,
    separator: u8,
    skip_lines: usize,
    layout: Layout,
    mut basket: impl FnMut(usize, &[&str]) -> Result<()>,
) -> Result<bool> {
    let mut rows = rows(text, separator, skip_lines);
    let header = if layout == Layout::Rows { None } else { rows.next().transpose()? };
    let (mut by_id, mut grouped, mut any_missing) =
        (FxHashMap::<String, usize>::default(), Vec::<(usize, String)>::new(), false);
    let mut pairs = 0;
    for row in rows {
        let row = row?;
        let mut names: Vec<&str> = match (layout, &header) {
            (Layout::OneHot, Some(header)) => {
                let present = header
                    .fields()
                    .zip(row.fields())
                    .filter(|(name, cell)| truth(cell) == Some(true) && !is_id_header(name));
                present.map(|(name, _)| name).collect()
            }
            (Layout::Pairs { items, id }, _) => {
                let columns = if items > id { usize::MAX } else { 1 };
                row.fields()
                    .skip(items)
                    .take(columns)
                    .flat_map(|list| list.split(','))
                    .map(str::trim)
                    .collect()
            }
            (Layout::Headed(index), _) => row.fields().skip(index).collect(),
            _ => row.fields().collect(),
        };
        if names.first().is_some_and(|first| first.starts_with('['))
            && names.last().is_some_and(|last| last.ends_with(']'))
        {
            // A Python list, in one cell or cut up by its own commas.
            let parts = names.iter().flat_map(|name| name.split(','));
            names = parts.map(|name| name.trim_matches(['[', ']', '\'', '"', ' '])).collect();
        }
        names.iter_mut().for_each(|name| *name = without_point_zero(name));
        any_missing |= names.iter().any(|name| MISSING.contains(name));
        names.retain(|name| !name.is_empty() && !MISSING.contains(name));
        if names.iter().any(|name| name.contains(['\n', '\r', '\t'])) {
            return Err(text.error(row.line, "an item's name holds a tab or a line break; look for an unclosed quote or a second separator"));
        }
        let Layout::Pairs { id, .. } = layout else {
            basket(row.line, &names)?;
            continue;
        };
        let place =
            *by_id.entry(row.fields().nth(id).unwrap_or_default().into()).or_insert(grouped.len());
        grouped.resize(grouped.len().max(place + 1), (row.line, String::new()));
        names.iter().for_each(|name| grouped[place].1.extend([name, "\t"]));
        pairs += 1;
        if pairs > MAX_PAIRS {
            return Err(text.error(row.line, format!("goes past the limit of {MAX_PAIRS} rows of (order, item); put each basket on one line")));
        }
    }
    for (line, names) in grouped {
        basket(line, &names.split_terminator('\t').collect::<Vec<_>>())?;
    }
    Ok(any_missing)
}
