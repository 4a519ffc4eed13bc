//! Reading files: standard input, gzip, encodings and line ends.

use crate::{Error, Result};
use std::io::Read;
use std::path::Path;

/// The largest input, after decompression.
pub const MAX_INPUT_BYTES: u64 = 1 << 30;

fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

fn read_limited(name: &str, source: impl Read, expected: u64) -> Result<Vec<u8>> {
    let too_large = || {
        Error::input(format!(
            "{name}: larger than the limit of {} MiB; split it",
            MAX_INPUT_BYTES >> 20
        ))
    };
    if expected > MAX_INPUT_BYTES {
        return Err(too_large());
    }
    let (mut bytes, mut source) = (Vec::with_capacity(expected as usize + 1), source);
    let damaged = |error| Error::input(format!("{name}: cannot be read: {error}"));
    source.by_ref().take(MAX_INPUT_BYTES - 1).read_to_end(&mut bytes).map_err(damaged)?;
    // Looking for more separately keeps the buffer from doubling past the limit.
    if bytes.len() as u64 == MAX_INPUT_BYTES - 1 && source.read(&mut [0]).map_err(damaged)? > 0 {
        return Err(too_large());
    }
    Ok(bytes)
}

/// A file's bytes, with its name for messages. `-` is standard input, and gzip is unpacked.
pub fn read_bytes(path: &Path) -> Result<(String, Vec<u8>)> {
    let name = name_of(path);
    let bytes = if path == Path::new("-") {
        read_limited(&name, std::io::stdin().lock(), 0)?
    } else if path.is_dir() {
        return Err(Error::input(format!("{name}: is a folder; name a file in it")));
    } else {
        let file = std::fs::File::open(path).map_err(|error| {
            Error::input(format!("{name}: cannot be opened: {error}; check the path"))
        })?;
        read_limited(&name, &file, file.metadata().map_or(0, |about| about.len()))?
    };
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok((name, bytes));
    }
    let unpacked =
        read_limited(&format!("{name} (gzip)"), flate2::read::MultiGzDecoder::new(&bytes[..]), 0)?;
    Ok((name, unpacked))
}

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

    /// Reads and decodes a file, as [`read_bytes`] finds it.
    pub fn read(path: &Path) -> Result<Text> {
        let (name, bytes) = read_bytes(path)?;
        Text::decode(name, bytes)
    }

    /// Decodes bytes, and refuses those that are not text.
    pub fn decode(name: String, mut bytes: Vec<u8>) -> Result<Text> {
        if bytes.starts_with(b"\xef\xbb\xbf") {
            bytes.drain(..3);
        }
        // DOS programs end a file with Ctrl-Z.
        bytes.pop_if(|last| *last == 0x1a);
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
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        let mut rest = self.content.as_str();
        (1..).map_while(move |number| {
            let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
            let (line, tail) = Some(rest.split_at(end)).filter(|_| !rest.is_empty())?;
            rest = tail.strip_prefix("\r\n").or(tail.get(1..)).unwrap_or_default();
            Some((number, line))
        })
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
