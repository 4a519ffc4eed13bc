//! Judges how a table lays its baskets out, as spreadsheets and data frames do.

use cellsim_files::{Result, Row, Text, excerpt};
use rustc_hash::FxHashSet;

/// How many rows a guess about the layout looks at.
const SAMPLE_ROWS: usize = 1000;
/// What data frames write for an empty cell.
pub(super) const MISSING: [&str; 6] = ["NA", "N/A", "NaN", "nan", "NULL", "null"];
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

pub(super) fn truth(field: &str) -> Option<bool> {
    let is_any = |words: &[&str]| words.iter().any(|word| field.eq_ignore_ascii_case(word));
    match field.as_bytes() {
        [b'2'..=b'9', ..] => None,
        _ if is_any(&["1", "1.0", "true", "t", "yes", "y", "x"]) => Some(true),
        _ => (is_any(&["0", "0.0", "false", "f", "no", "n", "?", ""]) || MISSING.contains(&field))
            .then_some(false),
    }
}

pub(super) fn is_id_header(field: &str) -> bool {
    let word: String = field.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    ID_HEADERS.iter().any(|start| {
        word.strip_prefix(start).is_some_and(|rest| ["", "id", "no", "number"].contains(&rest))
    })
}

pub(super) fn is_item_header(field: &str) -> bool {
    ITEM_HEADERS.iter().any(|start| field.to_lowercase().starts_with(start))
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
            (stem.contains(|c: char| !c.is_ascii_digit()) || first == 0 && stem.is_empty())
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

/// Whether a first row's names occur again, so that `A1,A2` is a basket and no header.
fn recurs(text: &Text, separator: u8, first: &Row) -> bool {
    let names: FxHashSet<_> =
        first.fields().filter(|name| name.contains(char::is_alphabetic)).collect();
    let mut later = rows(text, separator, first.line).map_while(Result::ok).take(SAMPLE_ROWS);
    later
        .any(|row| row.fields().any(|name| names.contains(name)) && row.fields().ne(first.fields()))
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
    if header.len() > 1 + index
        && header[index..].iter().all(is_name)
        && rows.peek().is_some()
        && rows.all(is_flags)
    {
        return Ok(Layout::OneHot);
    }
    while header.pop_if(|field| field.is_empty()).is_some() {}
    match header[..] {
        _ if is_numbered(&header[index.min(header.len())..]) && !recurs(text, separator, &first) => Ok(Layout::Headed(index)),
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
    for row in rows.take(SAMPLE_ROWS / 5) {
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
