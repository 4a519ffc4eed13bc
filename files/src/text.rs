//! Text files: encodings and line ends.

use crate::{Error, MAX_INPUT_BYTES, Result, excerpt, read_bytes_up_to};
use std::path::Path;

pub(crate) const MAX_LINE_BYTES: usize = 16 << 20;
/// The largest file of settings. Parsed, it takes many times that.
const MAX_SETTINGS_BYTES: u64 = 16 << 20;

/// UTF-16 without a byte-order mark shows as a zero in every other byte.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let pairs = &bytes.as_chunks::<2>().0[..(bytes.len() / 2).min(512)];
    let mostly = |zero: usize| {
        2 * pairs.iter().filter(|pair| pair[zero] == 0 && pair[1 - zero] != 0).count() > pairs.len()
    };
    [(1, encoding_rs::UTF_16LE), (0, encoding_rs::UTF_16BE)]
        .into_iter()
        .find(|(zero, _)| mostly(*zero))
        .map(|(_, encoding)| encoding)
}

/// Files that people give in place of text, each with its remedy.
fn foreign_kind(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [b'P', b'K', 3, 4, ..] => "a ZIP archive or a workbook; unpack it, or save it as CSV",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "an Office document; save it as CSV or plain text",
        [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "packed, and not with gzip; unpack it",
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => "UTF-32; save it as UTF-8",
        _ if bytes.starts_with(b"%PDF-") => "a PDF; save it as plain text",
        _ if bytes.starts_with(b"{\\rtf") => "rich text; save it as plain text",
        _ => return None,
    })
}

/// A text file, decoded from UTF-8, UTF-16 or Windows-1252, without its byte-order mark.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Text {
    /// The name for messages.
    pub name: String,
    /// The text, with its line ends as they were.
    pub content: String,
}

impl Text {
    /// Text that is not from a file.
    pub fn new(name: impl Into<String>, content: impl Into<String>) -> Text {
        Text { name: name.into(), content: content.into() }
    }

    /// Reads and decodes a file, as [`read_bytes`](crate::read_bytes) finds it.
    pub fn read(path: &Path) -> Result<Text> {
        Text::read_up_to(path, MAX_INPUT_BYTES)
    }

    /// Like [`Text::read`], with a lower limit. It is a whole number of MiB.
    pub fn read_up_to(path: &Path, limit: u64) -> Result<Text> {
        let (name, bytes) = read_bytes_up_to(path, limit)?;
        Text::decode(name, bytes)
    }

    /// Reads RON, JSON or the like, of up to 16 MiB. Lines end with LF, as their parsers expect.
    pub fn read_settings(path: &Path) -> Result<Text> {
        Text::read_up_to(path, MAX_SETTINGS_BYTES)?.into_settings()
    }

    /// What [`Text::read_settings`] makes of a text.
    #[doc(hidden)]
    pub fn into_settings(self) -> Result<Text> {
        let Text { name, content } = self;
        match content.trim().is_empty() {
            true => Err(Error::input(format!("{name}: is empty; save it again"))),
            false => Ok(Text::new(name, content.replace("\r\n", "\n").replace('\r', "\n"))),
        }
    }

    /// Refuses more than `most` lines, or one of over 16 MiB. A reader that goes line by line calls
    /// this first, since it takes a moment where parsing that far would take minutes or gigabytes.
    pub fn limit_lines(&self, most: usize) -> Result<()> {
        let bytes = self.content.as_bytes();
        let count =
            |end| if bytes.len() > most { memchr::memchr_iter(end, bytes).count() } else { 0 };
        if count(b'\n').max(count(b'\r')) > most {
            return Err(
                self.error(most + 1, format!("has more than the limit of {most} lines; split it"))
            );
        }
        let mut start = 0;
        while let Some(window) = bytes.get(start..=start + MAX_LINE_BYTES) {
            start += 1 + memchr::memrchr2(b'\n', b'\r', window).ok_or_else(|| {
                let cause = format!("is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
                self.error(self.line_at(start), format!("{cause}; check the file's line ends"))
            })?;
        }
        Ok(())
    }

    /// Decodes bytes, and refuses those that are not text.
    pub fn decode(name: String, mut bytes: Vec<u8>) -> Result<Text> {
        if bytes.starts_with(b"\xef\xbb\xbf") {
            bytes.drain(..3);
        }
        // DOS programs end a file with Ctrl-Z.
        bytes.pop_if(|last| *last == 0x1a);
        if let Some(kind) = foreign_kind(&bytes) {
            return Err(Error::input(format!("{name}: is {kind}")));
        }
        let wide = encoding_rs::Encoding::for_bom(&bytes)
            .map(|(encoding, _)| encoding)
            .or(unmarked_utf16(&bytes));
        let content = match wide {
            Some(encoding) => encoding.decode(&bytes).0.into_owned(),
            None => String::from_utf8(bytes).unwrap_or_else(|error| repair(error.as_bytes())),
        };
        let text = Text { name, content };
        match memchr::memchr(0, text.content.as_bytes()) {
            Some(offset) => Err(text.error(
                text.line_at(offset),
                "holds a zero byte, so it is not text; save it as plain text",
            )),
            None => Ok(text),
        }
    }

    /// The lower-case extension of the name, without any `.gz`.
    pub fn extension(&self) -> String {
        let name = self.name.to_lowercase();
        let path = Path::new(name.strip_suffix(".gz").unwrap_or(&name));
        path.extension()
            .map(|extension| extension.to_string_lossy().into_owned())
            .unwrap_or_default()
    }

    /// Each line with its number, from 1. A line ends with LF, CRLF or CR.
    pub fn lines(&self) -> Lines<'_> {
        Lines { rest: &self.content, number: 0 }
    }

    /// The number of the line that holds a byte of `content`.
    pub fn line_at(&self, offset: usize) -> usize {
        let bytes = self.content.as_bytes();
        let ends_line = |at: &usize| bytes[*at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
        1 + memchr::memchr2_iter(b'\n', b'\r', &bytes[..offset.min(bytes.len())])
            .filter(ends_line)
            .count()
    }

    /// A refusal of one line.
    pub fn error(&self, line: usize, message: impl std::fmt::Display) -> Error {
        Error::input(format!("{}:{line}: {message}", self.name))
    }

    /// A refusal of a field, which `what` describes.
    #[cold]
    pub fn not_a_number(&self, line: usize, field: &str, what: &str) -> Error {
        self.error(
            line,
            match field {
                "" => format!("{what} is empty; fill it in, or remove the row"),
                _ => format!(
                    "{what} is `{}`, not a finite number; write it like -12.5",
                    excerpt(field)
                ),
            },
        )
    }
}

/// See [`Text::lines`].
#[derive(Clone)]
pub struct Lines<'t> {
    rest: &'t str,
    number: usize,
}

impl<'t> Lines<'t> {
    pub(crate) fn rest(&self) -> &'t str {
        self.rest
    }
}

impl<'t> Iterator for Lines<'t> {
    type Item = (usize, &'t str);

    #[inline]
    fn next(&mut self) -> Option<(usize, &'t str)> {
        let rest = Some(self.rest).filter(|rest| !rest.is_empty())?;
        let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let (line, tail) = rest.split_at(end);
        self.rest = tail.strip_prefix("\r\n").or(tail.get(1..)).unwrap_or_default();
        self.number += 1;
        Some((self.number, line))
    }
}

/// Keeps what is valid UTF-8 and reads the rest as Windows-1252, so that one stray byte does not
/// garble every other accent.
fn repair(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&encoding_rs::WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_end_gives_the_same_lines() {
        let utf16 =
            |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        let saved: [Vec<u8>; 6] = [
            "café\n\nau lait".into(),
            "\u{feff}café\r\n\r\nau lait\r\n".into(),
            b"caf\xe9\r\rau lait\x1a".into(),
            utf16("\u{feff}café\r\n\r\nau lait", u16::to_le_bytes),
            utf16("\u{feff}café\n\nau lait", u16::to_be_bytes),
            utf16("café\n\nau lait\n", u16::to_le_bytes),
        ];
        for bytes in saved {
            let text = Text::decode("sample".into(), bytes).unwrap();
            assert_eq!(text.lines().collect::<Vec<_>>(), [(1, "café"), (2, ""), (3, "au lait")]);
            assert_eq!(text.line_at(text.content.find("au").unwrap()), 3);
        }
    }

    #[test]
    fn binary_data_is_refused_with_its_line() {
        let error = Text::decode("a.dat".into(), b"1 2 3\n4 5 6\0\0".into()).unwrap_err();
        assert!(error.message.starts_with("a.dat:2: "), "{error}");
    }
}
