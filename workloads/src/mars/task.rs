//! What the master and the workers agree on: tasks, and pairs as they lie in memory.

use cellsim_core::program::*;

record! {
    /// One step of a stage, for one worker.
    pub(super) struct Task {
        KIND: u32,
        /// Which job of a chain.
        PASS: u32,
        NUMBER: u32,
        OUTPUT: u32,
        /// A map task reads a list of chunks, a merge a list of runs, and the others pairs.
        INPUT: u32,
        INPUT_END: u32,
        TABLE: u32,
        TABLE_BYTES: u32,
        /// A count pass gives the pairs, their key bytes, their value bytes and the quadwords that
        /// they fill. A sort gives the end of its list of pieces.
        ANSWER: Quads,
        PARTITIONS: u32,
    }
}

impl Task {
    /// The answer of a sort.
    pub const PIECES_END: Field<Task> = Task::ANSWER.word(0);
    /// The last answer of a count pass.
    pub const QUADS: Field<Task> = Task::ANSWER.word(3);
}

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

/// The header of a pair that has no digest yet.
#[inline(always)]
pub(super) fn header(key_bytes: usize, value_bytes: usize) -> [u8; HEADER_BYTES as usize] {
    ((key_bytes << 16 | value_bytes) as u64).to_be_bytes()
}

#[inline(always)]
fn lengths(stored: &[u8]) -> [usize; 2] {
    [4, 6].map(|at| usize::from(u16::from_be_bytes([stored[at], stored[at + 1]])))
}

/// Takes the first pair from `bytes`, with its header and its padding, if all of it is there.
#[inline(always)]
pub(super) fn take_stored<'b>(bytes: &mut &'b [u8]) -> Option<&'b [u8]> {
    let [key, value] = lengths(bytes.get(..HEADER_BYTES as usize)?);
    bytes.split_off(..(HEADER_BYTES as usize + key + value).next_multiple_of(16))
}

#[inline(always)]
pub(super) fn key_and_value(stored: &[u8]) -> (&[u8], &[u8]) {
    let [key, value] = lengths(stored);
    stored[HEADER_BYTES as usize..][..key + value].split_at(key)
}

pub(super) fn each_pair(mut list: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || take_stored(&mut list)).map(key_and_value)
}

/// Set in the digest of a sorted pair whose key equals that of the pair before it.
pub(super) const SAME_KEY: u32 = 1;

/// In place of a chunk's file: the chunk is a range of item numbers, with no bytes to read.
pub(super) const NO_FILE: u32 = u32::MAX;
