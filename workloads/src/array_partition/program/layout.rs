//! What the master and the workers exchange through main memory.
//!
//! A cell is a record of whole quadwords: eight bytes of payload, then a key for each axis. The
//! payload is the cell's number while it is being placed, and its value once it is stored.

use cellsim_core::program::*;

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

record! {
    /// Work on a span of cells. Each kind of task uses some of the fields.
    pub(super) struct Task align(128) {
        KIND: u32,
        RECORD_BYTES: u32,
        /// Zero if keys have only a high word.
        LOW_MASK: u32,
        INPUT: u32,
        INPUT_BYTES: u32,
        /// Counts, the addresses that the buckets go to, cuts, or a query's totals.
        OUTPUT: u32,
        /// Levels of the tree in heap order, or a query's box.
        TABLE: u32,
        TABLE_BYTES: u32,
        /// Offsets in a record: of the key to begin with, and of the keys that may be used.
        KEY: u32,
        FIRST_KEY: u32,
        KEYS_END: u32,
        KEY_BYTES: u32,
        CHUNK_SIZE: u32,
        /// The offset of the byte to count by, and the two words of the prefix and of its mask.
        DIGIT: u32,
        PREFIX: [u32; 2],
        MASK: [u32; 2],
        LEVELS: u32,
        /// Where a range query puts its cells; zero for an aggregate.
        MATCHES: u32,
    }
}
