//! The latest transfers to and from each part of memory.

use super::access::Access;
use super::knowledge::Knowledge;
use rustc_hash::FxHashMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

const PAGE_BYTES: u64 = 16 * 1024;
/// A page that has more forgets its oldest, which bounds both time and memory.
const MOST_PER_PAGE: usize = 512;

/// Snapshots share a page until it changes.
#[derive(Clone, Default)]
pub(super) struct History(FxHashMap<u64, Arc<Vec<Access>>>);

fn pages(bytes: &Range<u64>) -> RangeInclusive<u64> {
    bytes.start / PAGE_BYTES..=(bytes.end - 1) / PAGE_BYTES
}

fn meet(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl History {
    /// Whether a transfer has touched the page of `byte`.
    #[inline]
    pub fn is_near(&self, byte: u64) -> bool {
        self.0.contains_key(&(byte / PAGE_BYTES))
    }

    /// Visits the accesses that share a byte with `new`, if one of the two writes.
    pub fn conflicts(&mut self, new: &Access, mut visit: impl FnMut(&mut Access)) {
        let conflicts = |old: &Access| meet(&old.bytes, &new.bytes) && (old.writes || new.writes);
        for number in pages(&new.bytes) {
            let Some(page) = self.0.get_mut(&number) else { continue };
            let Some(first) = page.iter().position(conflicts) else { continue };
            Arc::make_mut(page)[first..]
                .iter_mut()
                .filter(|old| conflicts(old))
                .for_each(&mut visit);
        }
    }

    /// A write takes the place of all that it covers, and a read that of its own core's reads which
    /// cannot end later.
    /// `polls_since` is the reader's count at its last message.
    pub fn add(&mut self, mut new: Access, knowledge: &Knowledge, polls_since: u64) {
        for number in pages(&new.bytes) {
            let page = Arc::make_mut(self.0.entry(number).or_default());
            let whole = number * PAGE_BYTES..(number + 1) * PAGE_BYTES;
            page.retain(|old| {
                let is_covered = new.bytes.start <= old.bytes.start.max(whole.start)
                    && old.bytes.end.min(whole.end) <= new.bytes.end;
                if !is_covered || new.writes {
                    return !is_covered;
                }
                let is_own_read = !old.writes && old.origin.core == new.origin.core;
                new.is_repeat |= is_own_read
                    && old.origin.site.key() == new.origin.site.key()
                    && old.origin.begun > polls_since;
                !is_own_read
                    || old.origin.ended.lane != new.origin.ended.lane && !old.is_over_for(knowledge)
            });
            if page.len() == MOST_PER_PAGE {
                page.drain(..MOST_PER_PAGE / 4);
            }
            page.push(new.clone());
        }
    }
}
