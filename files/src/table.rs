//! Delimited text, as spreadsheets save it.

use crate::text::MAX_LINE_BYTES;
use crate::{Result, Text};
use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

const SEPARATORS: [u8; 4] = *b",;\t|";
const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// A row that has at least one field with something in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The line on which it starts.
    pub line: usize,
    fields: csv::StringRecord,
}

impl Row {
    /// The fields, without surrounding spaces, or the byte-order mark that joining files leaves.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.trim().trim_start_matches('\u{feff}'))
    }
}

/// The separator that a first line of `sep=;` names.
pub(crate) fn declared_separator(text: &Text) -> Option<u8> {
    let (_, first) = text.lines().next()?;
    match first.trim_matches('"').as_bytes() {
        [word @ .., separator] if word.eq_ignore_ascii_case(b"sep=") => Some(*separator),
        _ => None,
    }
}

/// The separator that most of the first lines use outside quotes: comma, semicolon, tab or bar.
///
/// A tie goes against the comma, which also occurs within names and numbers.
pub fn separator_of(text: &Text) -> Option<u8> {
    let lines =
        text.lines().map(|(_, line)| line).filter(|line| !line.starts_with(['#', '%'])).take(1000);
    let uses = |separator: u8| {
        let unquoted = |line: &&str| {
            line.split('"').step_by(2).any(|part| part.as_bytes().contains(&separator))
        };
        lines.clone().filter(unquoted).count()
    };
    let counted = SEPARATORS.into_iter().map(|separator| (uses(separator), separator));
    declared_separator(text).or(counted
        .max_by_key(|(uses, _)| *uses)
        .filter(|(uses, _)| *uses > 0)
        .map(|(_, separator)| separator))
}

/// Fails once a row has taken more than a line may. Quotes can join many lines into one row.
struct Rationed<'t> {
    rest: &'t [u8],
    left: Rc<Cell<usize>>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.rest.read(buffer)?;
        let left = self.left.get().checked_sub(length).ok_or_else(|| {
            let limit = MAX_LINE_BYTES >> 20;
            io::Error::other(format!("a row from here on is longer than the limit of {limit} MiB; look for an unclosed quote"))
        })?;
        self.left.set(left);
        Ok(length)
    }
}

/// Whether a row has a quote that runs on into later lines and closes nowhere, or within a field.
/// The CSV reader would join those lines in silence.
fn has_runaway_quote(row: &str, separator: char) -> bool {
    let mut rest = row;
    loop {
        if let Some(quoted) = rest.strip_prefix('"') {
            let mut quotes = quoted.match_indices('"').map(|(at, _)| at).peekable();
            let end =
                std::iter::from_fn(|| quotes.next().map(|at| (at, quotes.next_if_eq(&(at + 1)))))
                    .find(|(_, doubled)| doubled.is_none());
            let Some((end, _)) = end else { return true };
            rest =
                quoted[end + 1..].trim_start_matches(|c| matches!(c, ' ' | '\t') && c != separator);
            if quoted[..end].contains(LINE_ENDS)
                && rest.starts_with(|c| c != separator && !LINE_ENDS.contains(&c))
            {
                return true;
            }
        }
        match rest.find([separator, '\r', '\n']) {
            Some(end) if rest[end..].starts_with(separator) => rest = &rest[end + 1..],
            _ => return false,
        }
    }
}

/// Honours a quote after a space, as in `a, "b, c"`, which the CSV reader takes for text.
fn with_spaced_quotes(fields: csv::StringRecord, separator: char) -> csv::StringRecord {
    let opens = |field: &str| field.starts_with(' ') && field.trim_start().starts_with('"');
    let has_odd_quotes = |field: &str| field.matches('"').count() % 2 == 1;
    if !fields.iter().any(opens) {
        return fields;
    }
    let (mut mended, mut rest) = (csv::StringRecord::new(), fields.iter());
    while let Some(field) = rest.next() {
        let (mut joined, mut after) = (field.trim_start().to_owned(), rest.clone());
        let mut is_open = opens(field) && has_odd_quotes(field);
        while is_open && let Some(next) = after.next() {
            joined.push(separator);
            joined.push_str(next);
            is_open = !has_odd_quotes(next);
        }
        let inner = joined.trim_end().strip_prefix('"').and_then(|inner| inner.strip_suffix('"'));
        match inner.filter(|inner| opens(field) && !inner.replace("\"\"", "").contains('"')) {
            Some(inner) => {
                mended.push_field(&inner.replace("\"\"", "\""));
                rest = after;
            }
            None => mended.push_field(field),
        }
    }
    mended
}

impl Text {
    /// The rows of a delimited file. Empty rows and a `sep=` line are left out.
    pub fn rows(&self, separator: u8) -> impl Iterator<Item = Result<Row>> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        let left = Rc::new(Cell::new(MAX_LINE_BYTES));
        let source = Rationed { rest: self.content.as_bytes(), left: Rc::clone(&left) };
        let records = builder.from_reader(source).into_records();
        let (bytes, mut counted, mut line) = (self.content.as_bytes(), 0, 1);
        let rows =
            records.skip(usize::from(declared_separator(self).is_some())).map(move |record| {
                left.set(MAX_LINE_BYTES);
                let fields = record.map_err(|error| self.error(line, error))?;
                // The reader's own line numbers miss blank lines and lone carriage returns.
                let start = fields.position().map_or(counted, |position| position.byte() as usize);
                while let Some(&byte) =
                    bytes.get(counted).filter(|byte| counted < start || b"\r\n".contains(byte))
                {
                    counted += 1;
                    line += usize::from(
                        byte == b'\n' || byte == b'\r' && bytes.get(counted) != Some(&b'\n'),
                    );
                }
                if memchr::memchr2(b'\n', b'\r', fields.as_slice().as_bytes()).is_some()
                    && has_runaway_quote(self.content.get(counted..).unwrap_or_default(), separator.into())
                {
                    return Err(self.error(line, "has an unclosed quote, which takes in the lines below; close it, or remove it"));
                }
                Ok(Row { line, fields: with_spaced_quotes(fields, separator.into()) })
            });
        rows.filter(|row| {
            row.as_ref().map_or(true, |row| row.fields().any(|field| !field.is_empty()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_are_found_and_rows_keep_their_lines() {
        for content in
            ["a,\"b;c\"\n\n,\nd,e", "a;\"b;c\"\r\n\r\n;\r\nd; e\r\n", "a\tb;c\r\r\t\rd\te"]
        {
            let text = Text::new("sample", content);
            let rows: Vec<_> =
                text.rows(separator_of(&text).unwrap()).map(Result::unwrap).collect();
            let rows: Vec<_> =
                rows.iter().map(|row| (row.line, row.fields().collect::<Vec<_>>())).collect();
            assert_eq!(rows, [(1, vec!["a", "b;c"]), (4, vec!["d", "e"])], "{content:?}");
        }
    }

    #[test]
    fn quotes_hold_a_field_together_or_are_refused() {
        let read = |content: &str| -> Result<Vec<String>> {
            let joined = |row: Row| row.fields().collect::<Vec<_>>().join("|");
            Text::new("t", content).rows(b',').map(|row| row.map(joined)).collect()
        };
        for (content, row) in [
            ("a, \"b, c\" , \"d\"\n", "a|b, c|d"),
            ("a, \"b \"\"x\"\", c\"\n", "a|b \"x\", c"),
            ("\"a\nb\"\t,c", "a\nb|c"),
            ("5\" pipe, \"b,c\n", "5\" pipe|\"b|c"),
            ("a,\"b\n\"\"c\"\"\",\"\"\r\n", "a|b\n\"c\"|"),
            ("\"a\" b,\"c\nd\"", "a b|c\nd"),
        ] {
            assert_eq!(read(content).unwrap(), [row]);
        }
        for content in ["x\na,\"b\nc,d\n", "x\n\"a,1\nb,2\n\"c\",3\n", "x\n\"a\"\"\nb"] {
            assert!(read(content).unwrap_err().message.starts_with("t:2: has an unclosed quote"));
        }
    }
}
