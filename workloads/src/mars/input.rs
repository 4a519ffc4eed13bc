//! What a job reads.

/// Files or numbered items to divide among the map tasks, and a table that every task can read.
#[derive(Clone, Debug, Default)]
pub struct Input {
    pub(super) files: Vec<Vec<u8>>,
    pub(super) items: Option<u32>,
    pub(super) table: Vec<u8>,
}

impl Input {
    /// The contents of files, which [`Chunk::file`](super::Chunk::file) numbers from 0.
    pub fn files(contents: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Input {
        Input { files: contents.into_iter().map(Into::into).collect(), ..Input::default() }
    }

    /// The numbers below `count`, for a job whose data is all in its table.
    pub fn items(count: u32) -> Input {
        Input { items: Some(count), ..Input::default() }
    }

    /// Adds the table: a pattern, a dictionary or matrices. Its numbers should be big-endian.
    pub fn with_table(self, table: impl Into<Vec<u8>>) -> Input {
        Input { table: table.into(), ..self }
    }

    pub(super) fn file_bytes(&self) -> usize {
        self.files.iter().map(Vec::len).sum()
    }
}

/// The number in a value that [`Emitter::emit_number`](super::Emitter::emit_number) wrote.
pub fn number(value: &[u8]) -> u32 {
    value.iter().take(4).fold(0, |number, byte| number << 8 | u32::from(*byte))
}
