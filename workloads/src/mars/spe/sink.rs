//! Where the pairs of one task go on the tuned path: into a list, or through a table that combines them.

use super::host_text::Text;
use crate::mars::job::Functions;
use crate::mars::task::{HEADER_BYTES, header};
use cellsim_core::program::*;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::ops::Range;
use std::panic::AssertUnwindSafe;

/// A key of up to this many bytes is told apart by its `Entry::head` alone.
const SHORT: usize = 15;
const BATCH: usize = 256;

/// For each length, ones in that many low bytes.
const MASKS: [u128; SHORT + 1] = {
    let (mut masks, mut length) = ([0; SHORT + 1], 1);
    while length <= SHORT {
        masks[length] = masks[length - 1] << 8 | 0xff;
        length += 1;
    }
    masks
};

struct Entry {
    /// A short key with its length on top. For a long one, its hash and ones on top.
    head: [u64; 2],
    total: u32,
    /// How many keys came before it.
    number: u32,
}

/// The job and its processor, if the values are to be combined.
type Combiner<'a, S> = Option<(&'a dyn Functions<S>, &'a S)>;

pub(in crate::mars) struct Sink<'a, S: Spe> {
    /// The released `Emitter` is safe to unwind past, and a job's functions cannot change it.
    combiner: AssertUnwindSafe<Combiner<'a, S>>,
    list: Vec<u8>,
    /// Short keys and their numbers, on their way into the table.
    waiting: Vec<([u64; 2], u32)>,
    long_key: Vec<u8>,
    table: HashTable<Entry>,
    /// The table's keys, one after another, and the place of each.
    keys: Vec<u8>,
    places: Vec<Range<usize>>,
}

#[inline(always)]
fn hash(head: &[u64; 2]) -> u64 {
    let product =
        u128::from(head[0] ^ 0x243f_6a88_85a3_08d3) * u128::from(head[1] ^ 0x1319_8a2e_0370_7344);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn fold<S: Spe>(combiner: Combiner<S>, store: Uncharged, earlier: u32, later: u32) -> u32 {
    combiner
        .map_or(later, |(job, spe)| store.word(job.combine(spe.scalar(earlier), spe.scalar(later))))
}

impl<'a, S: Spe> Sink<'a, S> {
    pub fn new(combiner: Combiner<'a, S>) -> Self {
        let (list, waiting, long_key, table, keys, places) = Default::default();
        Sink { combiner: AssertUnwindSafe(combiner), list, waiting, long_key, table, keys, places }
    }

    #[inline(always)]
    pub fn combines(&self) -> bool {
        self.combiner.is_some()
    }

    #[inline]
    pub fn push(&mut self, store: Uncharged, key: Text, value: Text) {
        let end = self.list.len()
            + (HEADER_BYTES as usize + key.length + value.length).next_multiple_of(16);
        self.list.extend_from_slice(&header(key.length, value.length));
        store.append(key.at, key.length, &mut self.list);
        store.append(value.at, value.length, &mut self.list);
        self.list.extend_from_slice(&[0; 16]);
        self.list.truncate(end);
    }

    #[inline(always)]
    pub fn combine(&mut self, store: Uncharged, key: Text, number: u32) {
        let Some(mask) = MASKS.get(key.length) else {
            return self.combine_long(store, key, number);
        };
        let bits = u128::from_le_bytes(store.sixteen(key.at)) & mask;
        self.waiting.push(([bits as u64, (bits >> 64) as u64 | (key.length as u64) << 56], number));
        if self.waiting.len() == BATCH {
            self.combine_waiting(store);
        }
    }

    /// In a loop of its own, the host overlaps the cache misses of several keys.
    #[inline(never)]
    fn combine_waiting(&mut self, store: Uncharged) {
        let mut waiting = std::mem::take(&mut self.waiting);
        for (head, number) in waiting.drain(..) {
            match self.table.find_mut(hash(&head), |entry| entry.head == head) {
                Some(entry) => entry.total = fold(self.combiner.0, store, entry.total, number),
                None => {
                    let bytes = head.map(u64::to_le_bytes);
                    self.insert(&bytes.as_flattened()[..(head[1] >> 56) as usize], head, number);
                }
            }
        }
        self.waiting = waiting;
    }

    #[inline(never)]
    fn combine_long(&mut self, store: Uncharged, key: Text, number: u32) {
        let mut bytes = std::mem::take(&mut self.long_key);
        bytes.clear();
        store.append(key.at, key.length, &mut bytes);
        let (head, Sink { table, keys, places, combiner, .. }) =
            ([FxBuildHasher.hash_one(&bytes), u64::MAX], &mut *self);
        let is_it = |entry: &Entry| {
            entry.head == head && keys[places[entry.number as usize].clone()] == bytes
        };
        match table.find_mut(hash(&head), is_it) {
            Some(entry) => entry.total = fold(combiner.0, store, entry.total, number),
            None => self.insert(&bytes, head, number),
        }
        self.long_key = bytes;
    }

    #[inline(never)]
    fn insert(&mut self, key: &[u8], head: [u64; 2], total: u32) {
        let entry = Entry { head, total, number: self.places.len() as u32 };
        self.places.push(self.keys.len()..self.keys.len() + key.len());
        self.keys.extend_from_slice(key);
        self.table.insert_unique(hash(&head), entry, |entry| hash(&entry.head));
    }

    /// The pairs, as they lie in main memory.
    pub fn take_list(&mut self, store: Uncharged) -> Vec<u8> {
        if !self.combines() {
            return std::mem::take(&mut self.list);
        }
        self.combine_waiting(store);
        let mut totals = vec![0; self.places.len()];
        self.table.iter().for_each(|entry| totals[entry.number as usize] = entry.total);
        let mut list = Vec::with_capacity(self.keys.len() + 28 * totals.len());
        for (place, total) in self.places.drain(..).zip(totals) {
            let value = &total.to_be_bytes()[total.leading_zeros() as usize / 8..];
            for part in [&header(place.len(), value.len()), &self.keys[place], value] {
                list.extend_from_slice(part);
            }
            list.resize(list.len().next_multiple_of(16), 0);
        }
        list
    }
}
