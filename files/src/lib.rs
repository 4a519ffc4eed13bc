//! The input layer that every reader shares, and atomic output.

mod output;
mod table;
mod text;
mod words;

pub use output::{Output, spreadsheet_text, write_file};
pub use table::{Row, separator_of};
pub use text::{MAX_INPUT_BYTES, Text, read_bytes};
pub use words::{shell_word, whole_number};

use std::fmt;

/// Who is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The command or its input.
    Input,
    /// The host, such as a full disk.
    Host,
}

/// A refusal that names the file, the line, the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// Who is at fault.
    pub kind: ErrorKind,
    /// The whole message.
    pub message: String,
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Bad usage or bad input.
    pub fn input(message: impl fmt::Display) -> Error {
        Error { kind: ErrorKind::Input, message: message.to_string() }
    }

    /// A failure of the host.
    pub fn host(message: impl fmt::Display) -> Error {
        Error { kind: ErrorKind::Host, message: message.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A user's text, cut short and without control characters, for quoting in a message.
pub fn excerpt(text: &str) -> String {
    const MOST: usize = 40;
    let visible = |c: char| if c.is_control() { '\u{fffd}' } else { c };
    let start: String = text.chars().take(MOST).map(visible).collect();
    if text.chars().nth(MOST).is_some() { start + "…" } else { start }
}
