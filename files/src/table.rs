//! Delimited text, as spreadsheets save it.

use crate::text::MAX_LINE_BYTES;
use crate::{Result, Text};
use csv_core::ReadFieldResult;

const SEPARATORS: [u8; 4] = *b",;\t|";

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

/// Asks the CSV reader for one field at a time, so that it knows each one's place in the file.
struct Rows<'t> {
    text: &'t Text,
    reader: csv_core::Reader,
    at: usize,
    line: usize,
    field: Vec<u8>,
}

impl<'t> Rows<'t> {
    fn rest(&self) -> &'t [u8] {
        &self.text.content.as_bytes()[self.at..]
    }

    fn pass(&mut self, count: usize) {
        let (bytes, passed) = (self.rest(), &self.rest()[..count]);
        let ends_line = |at: &usize| bytes[*at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
        self.line += memchr::memchr2_iter(b'\n', b'\r', passed).filter(ends_line).count();
        self.at += count;
    }

    fn skip(&mut self, blanks: &[u8]) {
        self.pass(self.rest().iter().take_while(|byte| blanks.contains(byte)).count());
    }

    /// Reads into `field`, and tells whether the row ends with it. It gives up at `limit`.
    fn read_field(&mut self, limit: usize) -> Option<bool> {
        let mut piece = [0; 64];
        self.field.clear();
        while self.at <= limit {
            let (result, read, written) = self.reader.read_field(self.rest(), &mut piece);
            self.pass(read);
            self.field.extend(&piece[..written]);
            match result {
                ReadFieldResult::Field { record_end } => return Some(record_end),
                ReadFieldResult::End => return Some(true),
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            }
        }
        None
    }

    fn row(&mut self, blanks: &[u8]) -> Result<Row> {
        let (line, limit) = (self.line, self.at + MAX_LINE_BYTES);
        let mut fields = csv::StringRecord::new();
        loop {
            // People type `a, "b, c"`, where a quote counts only at the start of its field.
            self.skip(blanks);
            let written = self.rest();
            let is_last = self.read_field(limit).ok_or_else(|| {
                let cause = format!(
                    "a row from here on is longer than the limit of {} MiB",
                    MAX_LINE_BYTES >> 20
                );
                self.text.error(line, format!("{cause}; look for an unclosed quote"))
            })?;
            let field = String::from_utf8_lossy(&self.field);
            // A field of several lines must be closed where it ends, or it has taken in other rows.
            if field.contains(['\r', '\n']) {
                let closed =
                    format!("\"{}\"", field.trim_end_matches([' ', '\t']).replace('"', "\"\""));
                let unpadded = |bytes: &'_ [u8]| {
                    bytes
                        .iter()
                        .filter(|byte| !b" \t".contains(byte))
                        .take(closed.len())
                        .copied()
                        .collect::<Vec<_>>()
                };
                if !unpadded(written).starts_with(&unpadded(closed.as_bytes())) {
                    let cause = "has an unclosed quote, which takes in the lines below";
                    return Err(self.text.error(line, format!("{cause}; close it, or remove it")));
                }
            }
            fields.push_field(&field);
            if is_last {
                return Ok(Row { line, fields });
            }
        }
    }
}

impl Text {
    /// The rows of a delimited file. Empty rows and a `sep=` line are left out.
    pub fn rows(&self, separator: u8) -> impl Iterator<Item = Result<Row>> {
        let reader = csv_core::ReaderBuilder::new().delimiter(separator).build();
        let mut rows = Rows { text: self, reader, at: 0, line: 1, field: Vec::new() };
        let [before_row, before_field]: [&[u8]; 2] =
            if separator == b' ' { [b"\r\n", b""] } else { [b"\r\n ", b" "] };
        let all = std::iter::from_fn(move || {
            rows.skip(before_row);
            let row = (!rows.rest().is_empty()).then(|| rows.row(before_field))?;
            Some(row.inspect_err(|_| rows.at = self.content.len()))
        });
        all.skip(usize::from(declared_separator(self).is_some())).filter(|row| {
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
            ("5\" pipe,b\",c\n", "5\" pipe|b\"|c"),
            ("a,\"b\n\"\"c\"\"\",\"\"\r\n", "a|b\n\"c\"|"),
            ("\"a\" b,\"c\nd\"", "a b|c\nd"),
        ] {
            assert_eq!(read(content).unwrap(), [row]);
        }
        for content in
            ["x\na,\"b\nc,d\n", "x\n\"a,1\nb,2\n\"c\",3\n", "x\n\"a\"\"\nb", "x\na, \"b,c\n"]
        {
            assert!(read(content).unwrap_err().message.starts_with("t:2: has an unclosed quote"));
        }
    }
}
