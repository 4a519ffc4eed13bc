//! Text files: encodings and line ends.

use crate::{Error, MAX_INPUT_BYTES, Result, excerpt, read_bytes_up_to};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use std::borrow::Cow;
use std::path::Path;

pub(crate) const MAX_LINE_BYTES: usize = 16 << 20;
/// The largest file of settings. Parsed, it takes many times that.
const MAX_SETTINGS_BYTES: u64 = 16 << 20;

/// The detector is slow, so it sees only this much after the first byte that is not ASCII.
const SAMPLE_BYTES: usize = 64 << 10;
const NOT_TEXT: &str = "holds a zero byte, so it is not text. If it is a workbook, save it as CSV. If it is \
    packed, and not with gzip, unpack it. It may also be UTF-32, or UTF-16 with no byte-order mark";

/// Whether bytes are in another alphabet, or partly in UTF-8. In Windows-1252 most accents stand alone.
fn would_be_garbled(bytes: &[u8], guess: &'static Encoding) -> bool {
    let runs =
        bytes.split(u8::is_ascii).map(|run| if run.len() == 1 { -1 } else { run.len() as i64 });
    runs.sum::<i64>() > 0
        && (guess != WINDOWS_1252 || bytes.utf8_chunks().any(|own| !own.valid().is_ascii()))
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
        let sample = bytes.len().min(Encoding::ascii_valid_up_to(&bytes) + SAMPLE_BYTES);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[..sample], sample == bytes.len());
        let guess = detector.guess(Some(b"uk"), Utf8Detection::Allow);
        // The detector cannot tell the older encodings apart by a few signs, such as the µ of `25 µg`.
        let (decoded, encoding, is_damaged) =
            if guess == UTF_8 { UTF_8 } else { WINDOWS_1252 }.decode(&bytes);

        let refuse = |before: &[u8], cause: &str| {
            let start = Text::new(&name, String::from_utf8_lossy(before));
            Err(start.error(
                start.line_at(usize::MAX),
                format!("{cause}; save it as plain text in UTF-8"),
            ))
        };
        if let Some(at) = memchr::memchr(0, decoded.as_bytes()) {
            return refuse(decoded[..at].as_bytes(), NOT_TEXT);
        }
        if infer::archive::is_rtf(&bytes) || infer::archive::is_pdf(&bytes) {
            return refuse(&[], "is rich text or a PDF");
        }
        if is_damaged {
            let at = decoded.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return refuse(
                decoded[..at].as_bytes(),
                &format!("has a byte that is not {}", encoding.name()),
            );
        }
        if encoding == WINDOWS_1252 && would_be_garbled(&bytes, guess) {
            let before = &bytes[..Encoding::utf8_valid_up_to(&bytes)];
            return refuse(before, "is not wholly in UTF-8, UTF-16 or Windows-1252");
        }

        let mut content = match decoded {
            Cow::Owned(content) => content,
            // A large file is not copied.
            Cow::Borrowed(content) => {
                let mark = bytes.len() - content.len();
                bytes.drain(..mark);
                String::from_utf8(bytes).map_err(Error::input)?
            }
        };
        // DOS programs end a file with Ctrl-Z.
        content.truncate(content.strip_suffix('\x1a').unwrap_or(&content).len());
        Ok(Text { name, content })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_end_gives_the_same_lines() {
        let utf16 =
            |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        let saved: [Vec<u8>; 5] = [
            "café\n\nau lait".into(),
            "\u{feff}café\r\n\r\nau lait\r\n".into(),
            b"caf\xe9\r\rau lait\x1a".into(),
            utf16("\u{feff}café\r\n\r\nau lait", u16::to_le_bytes),
            utf16("\u{feff}café\n\nau lait", u16::to_be_bytes),
        ];
        for bytes in saved {
            let text = Text::decode("sample".into(), bytes).unwrap();
            assert_eq!(text.lines().collect::<Vec<_>>(), [(1, "café"), (2, ""), (3, "au lait")]);
            assert_eq!(text.line_at(text.content.find("au").unwrap()), 3);
        }
    }

    #[test]
    fn short_western_texts_are_windows_1252() {
        for text in [
            "é",
            "café",
            "piñata,jalapeño",
            "£5;£10;€3",
            "Müsli,Käse,Größe",
            "smørbrød,blåbær",
            "ÆØÅ",
            "pão,maçã",
            "’tis “so” – ½",
            "1\u{a0}000;2",
            "µs °C ±2",
            "crème brûlée,œuf",
            "ÿ,þ,ð",
            "Þórður",
            "naïve,Zoë",
            "è,à,ù,ì,ò",
            "¿qué?",
            "„Das ist groß“, sagt er über die Straße",
            &"iron,25 µg\n".repeat(150),
            "a,b\nÄ,Ö\nÜ,ß",
        ] {
            let bytes = WINDOWS_1252.encode(text).0.into_owned();
            assert_eq!(Text::decode("sample".into(), bytes).unwrap().content, text);
        }
    }

    #[test]
    fn what_cannot_be_decoded_is_refused_with_its_line() {
        let late = ["é".repeat(SAMPLE_BYTES).as_bytes(), b"\ncaf\xe9 au lait"].concat();
        let russian = encoding_rs::WINDOWS_1251.encode("a\nмолоко, хлеб и свежее масло на столе").0;
        for bytes in [
            &b"1 2 3\n4 5 6\0\0"[..],
            b"1\n\x002\x00",
            b"caf\xc3\xa9\ncaf\xe9 au lait",
            b"\xef\xbb\xbfa\ncaf\xe9",
            &late,
            &russian,
        ] {
            let message = Text::decode("a".into(), bytes.into()).unwrap_err().message;
            assert!(message.starts_with("a:2: ") && message.ends_with("in UTF-8"), "{message}");
        }
    }
}
