//! What the master and the workers exchange through main memory.
//!
//! A cell is a record of whole quadwords: eight bytes of payload, then a key for each axis. The
//! payload is the cell's number while it is being placed, and its value once it is stored.

pub(super) const PAYLOAD_BYTES: u32 = 8;
/// The values of one byte of a key, and the most buckets of any task.
pub(super) const BUCKETS: u32 = 256;
/// The most levels of the tree that one pass sends cells down.
pub(super) const MOST_LEVELS: u32 = 7;
/// In place of an axis: all the cells of this part lie on one point.
pub(super) const NO_CUT: u32 = u32::MAX;

pub(super) mod kind {
    /// Builds the whole subtree of a part that fits the local store.
    pub const SUBTREE: u32 = 0;
    /// Counts the keys with a given prefix by their next byte.
    pub const HISTOGRAM: u32 = 1;
    /// Counts the cells that reach each exit of a few levels of the tree.
    pub const COUNT: u32 = 2;
    /// Moves the cells to those exits.
    pub const SCATTER: u32 = 3;
    /// Scans a list of chunks for the cells in a box.
    pub const QUERY: u32 = 4;
}

/// The words of a task.
pub(super) mod field {
    pub const KIND: u32 = 0;
    pub const RECORD_BYTES: u32 = 1;
    /// Zero if keys have only a high word.
    pub const LOW_MASK: u32 = 2;
    pub const INPUT: u32 = 3;
    pub const INPUT_BYTES: u32 = 4;
    /// Counts, the addresses that the buckets go to, cuts, or a query's totals.
    pub const OUTPUT: u32 = 5;
    /// Levels of the tree in heap order, or a query's box.
    pub const TABLE: u32 = 6;
    pub const TABLE_BYTES: u32 = 7;
    /// Offsets in a record: of the key to begin with, and of the keys that may be used.
    pub const KEY: u32 = 8;
    pub const FIRST_KEY: u32 = 9;
    pub const KEYS_END: u32 = 10;
    pub const KEY_BYTES: u32 = 11;
    pub const CHUNK_SIZE: u32 = 12;
    /// The offset of the byte to count by, and the two words of the prefix and of its mask.
    pub const DIGIT: u32 = 13;
    pub const PREFIX: u32 = 14;
    pub const MASK: u32 = 16;
    pub const LEVELS: u32 = 18;
    /// Where a range query puts its cells; zero for an aggregate.
    pub const MATCHES: u32 = 19;
    pub const WORDS: usize = 32;
}
