//! The input layer that every reader shares, and atomic output.
//!
//! ```
//! let text = cellsim_files::Text::decode("saved.txt".into(), b"\xef\xbb\xbfone\r\ntwo".into())?;
//! assert_eq!(text.lines().collect::<Vec<_>>(), [(1, "one"), (2, "two")]);
//! assert_eq!(cellsim_files::whole_number("1.5e3"), Ok(1500));
//! # Ok::<(), cellsim_files::Error>(())
//! ```

mod bytes;
mod grid;
mod numbers;
mod options;
mod output;
mod scratch;
mod settings;
mod table;
mod text;
mod words;

pub use bytes::{MAX_INPUT_BYTES, read_bytes, read_bytes_up_to};
pub use grid::Grid;
pub use numbers::{Marks, Notation};
pub use options::{mailbox_word, real_within, whole_number, whole_within};
pub use output::{Growing, Output, OutputPath, write_csv, write_file, write_rows};
pub use scratch::discard_unfinished_outputs;
pub use table::{Row, separator_of};
pub use text::{Lines, Text};
pub use words::{composed, excerpt, is_title, shell_word, spreadsheet_text};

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
