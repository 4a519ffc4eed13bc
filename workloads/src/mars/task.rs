//! What the master and the workers agree on: tasks, and pairs as they lie in memory.

/// The words of a task.
pub(super) mod field {
    pub const KIND: u32 = 0;
    /// Which job of a chain.
    pub const PASS: u32 = 1;
    pub const NUMBER: u32 = 2;
    pub const OUTPUT: u32 = 3;
    /// A map task reads a list of chunks, a merge a list of runs, and the others pairs.
    pub const INPUT: u32 = 4;
    pub const INPUT_END: u32 = 5;
    pub const TABLE: u32 = 6;
    pub const TABLE_BYTES: u32 = 7;
    /// The worker answers in the quadword that starts here. A count pass gives the pairs, their key
    /// bytes, their value bytes and the quadwords that they fill. A sort gives its pieces.
    pub const ANSWER: u32 = 8;
    pub const QUADS: u32 = 11;
    pub const PARTITIONS: u32 = 12;
}

pub(super) const TASK_BYTES: u32 = 64;

pub(super) mod kind {
    pub const MAP_COUNT: u32 = 0;
    pub const MAP: u32 = 1;
    pub const SORT: u32 = 2;
    pub const MERGE: u32 = 3;
    pub const REDUCE_COUNT: u32 = 4;
    pub const REDUCE: u32 = 5;
}

/// A pair starts on a quadword. Its first word is the key's digest, and its second the lengths of
/// the key and of the value, which follow.
pub(super) const HEADER_BYTES: u32 = 8;

/// Set in the digest of a sorted pair whose key equals that of the pair before it.
pub(super) const SAME_KEY: u32 = 1;

/// In place of a chunk's file: the chunk is a range of item numbers, with no bytes to read.
pub(super) const NO_FILE: u32 = u32::MAX;
