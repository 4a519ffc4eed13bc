//! Main memory.

use crate::EffAddr;
use crate::address_map::WINDOWS;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

const PAGE_BYTES: usize = 1 << 18;

/// Main memory. It starts zeroed and takes host memory only where it is written.
///
/// Nothing here is charged: it is how the host stages input and collects results. Reads past the
/// end give zeros and writes there are dropped, so check with [`MainMemory::holds`] first.
pub struct MainMemory {
    pages: Box<[OnceLock<Page>]>,
    /// What the pages held when they were last saved or restored.
    saved: Mutex<SavedPages>,
    /// The host's accesses, while a race checker wants them.
    journal: Mutex<Vec<HostAccess>>,
    keeps_journal: AtomicBool,
}

/// No lock is held while a program runs, so a panic leaves nothing half done.
impl std::panic::RefUnwindSafe for MainMemory {}

struct Page {
    /// Each word holds its four bytes in address order. Native workers share them, hence atomics.
    words: Box<[AtomicU32]>,
    differs_from_saved: AtomicBool,
}

/// The pages that were ever written. Two copies share those that did not change in between.
pub(crate) type SavedPages = BTreeMap<usize, Arc<[u32]>>;

/// A read or a write by a PPE program through [`Ppe::memory`](crate::program::Ppe::memory).
pub(crate) struct HostAccess {
    pub bytes: Range<u64>,
    pub writes: bool,
    pub site: &'static Location<'static>,
}

impl MainMemory {
    /// The largest main memory, which ends where the local stores appear.
    pub const MAX_BYTES: u64 = WINDOWS;

    pub(crate) fn new(bytes: u64) -> MainMemory {
        MainMemory {
            pages: (0..bytes.div_ceil(PAGE_BYTES as u64)).map(|_| OnceLock::new()).collect(),
            saved: Mutex::default(),
            journal: Mutex::default(),
            keeps_journal: AtomicBool::new(false),
        }
    }

    fn written_pages(&self) -> impl Iterator<Item = (usize, &Page)> {
        self.pages.iter().enumerate().filter_map(|(number, page)| Some((number, page.get()?)))
    }

    /// Copies only what has changed since the last time.
    pub(crate) fn save(&self) -> SavedPages {
        let mut saved = self.saved.lock();
        for (number, page) in self.written_pages() {
            if page.differs_from_saved.swap(false, Relaxed) {
                saved.insert(number, page.words.iter().map(|word| word.load(Relaxed)).collect());
            }
        }
        saved.clone()
    }

    /// Copies only what differs.
    pub(crate) fn restore(&self, wanted: &SavedPages) {
        let mut saved = self.saved.lock();
        for number in wanted.keys().filter(|number| !saved.contains_key(number)) {
            self.writable(number * PAGE_BYTES);
        }
        for (number, page) in self.written_pages() {
            let [old, new] = [&*saved, wanted].map(|pages| pages.get(&number));
            if page.differs_from_saved.swap(false, Relaxed)
                || old.map(Arc::as_ptr) != new.map(Arc::as_ptr)
            {
                let words = new.into_iter().flat_map(|words| words.iter().copied());
                let words = words.chain(std::iter::repeat(0));
                page.words.iter().zip(words).for_each(|(word, value)| word.store(value, Relaxed));
            }
        }
        saved.clone_from(wanted);
    }

    pub(crate) fn keep_journal(&self, keeps: bool) {
        self.keeps_journal.store(keeps, Relaxed);
    }

    pub(crate) fn take_journal(&self) -> Vec<HostAccess> {
        std::mem::take(&mut self.journal.lock())
    }

    #[track_caller]
    fn note(&self, address: EffAddr, length: usize, writes: bool) {
        if !self.keeps_journal.load(Relaxed) || length == 0 || address.0 >= WINDOWS {
            return;
        }
        let (bytes, site) =
            (address.0..WINDOWS.min(address.0.saturating_add(length as u64)), Location::caller());
        let journal = &mut *self.journal.lock();
        match journal.last_mut() {
            Some(last)
                if (last.site, last.writes, last.bytes.end) == (site, writes, bytes.start) =>
            {
                last.bytes.end = bytes.end
            }
            _ => journal.push(HostAccess { bytes, writes, site }),
        }
    }

    /// The size.
    pub fn bytes(&self) -> u64 {
        (self.pages.len() * PAGE_BYTES) as u64
    }

    /// Whether all of a range exists.
    #[inline]
    pub fn holds(&self, address: EffAddr, length: u64) -> bool {
        address.0.checked_add(length).is_some_and(|end| end <= self.bytes())
    }

    /// The words from the one that holds `address` to the end of its page, if it was ever written.
    #[inline(always)]
    fn existing(&self, address: usize) -> Option<&[AtomicU32]> {
        Some(&self.pages.get(address / PAGE_BYTES)?.get()?.words[address % PAGE_BYTES / 4..])
    }

    #[inline(always)]
    fn writable(&self, address: usize) -> Option<&[AtomicU32]> {
        let page = self.pages.get(address / PAGE_BYTES)?.get_or_init(|| Page {
            words: (0..PAGE_BYTES / 4).map(|_| AtomicU32::new(0)).collect(),
            differs_from_saved: AtomicBool::new(true),
        });
        // Native workers would contend for the flag if each wrote it every time.
        if !page.differs_from_saved.load(Relaxed) {
            page.differs_from_saved.store(true, Relaxed);
        }
        Some(&page.words[address % PAGE_BYTES / 4..])
    }

    /// The bytes of the word that holds `address`.
    #[inline]
    fn word(&self, address: u32) -> [u8; 4] {
        self.existing(address as usize).map_or(0, |words| words[0].load(Relaxed)).to_ne_bytes()
    }

    /// Writes up to four bytes that lie within one word.
    #[inline]
    fn set_within_word(&self, address: u32, bytes: &[u8]) {
        let Some([word, ..]) = self.writable(address as usize) else { return };
        if let Ok(whole) = bytes.try_into() {
            return word.store(u32::from_ne_bytes(whole), Relaxed);
        }
        let _ = word.fetch_update(Relaxed, Relaxed, |old| {
            let mut new = old.to_ne_bytes();
            new[address as usize % 4..][..bytes.len()].copy_from_slice(bytes);
            Some(u32::from_ne_bytes(new))
        });
    }

    /// The N bytes at a multiple of N.
    #[inline(always)]
    pub(crate) fn load<const N: usize>(&self, address: u32) -> [u8; N] {
        let mut bytes = [0; N];
        // One look at the page serves all the words.
        let words =
            self.existing(address as usize).map_or(&[][..], |words| &words[..N.div_ceil(4)]);
        for (part, word) in bytes.chunks_mut(4).zip(words) {
            part.copy_from_slice(
                &word.load(Relaxed).to_ne_bytes()[address as usize & (4 - N.min(4))..][..N.min(4)],
            );
        }
        bytes
    }

    #[inline(always)]
    pub(crate) fn store<const N: usize>(&self, address: u32, bytes: [u8; N]) {
        if N < 4 {
            return self.set_within_word(address, &bytes);
        }
        let words = self.writable(address as usize).map_or(&[][..], |words| &words[..N / 4]);
        for (part, word) in bytes.as_chunks().0.iter().zip(words) {
            word.store(u32::from_ne_bytes(*part), Relaxed);
        }
    }

    /// Up to 16 bytes at any address, as a big-endian number.
    #[inline(always)]
    pub(crate) fn load_number(&self, address: u32, bytes: u32) -> u128 {
        match bytes {
            1 => u8::from_be_bytes(self.load(address)).into(),
            2 if address.is_multiple_of(2) => u16::from_be_bytes(self.load(address)).into(),
            4 if address.is_multiple_of(4) => u32::from_be_bytes(self.load(address)).into(),
            8 if address.is_multiple_of(8) => u64::from_be_bytes(self.load(address)).into(),
            16 if address.is_multiple_of(16) => u128::from_be_bytes(self.load(address)),
            _ => {
                let mut all = [0; 16];
                self.copy_out(EffAddr(address.into()), &mut all[16 - bytes as usize..]);
                u128::from_be_bytes(all)
            }
        }
    }

    /// The low bytes of a number. Only for a run on one host thread, as it takes no lock on a word.
    #[inline(always)]
    pub(crate) fn store_number(&self, address: u32, bytes: u32, value: u128) {
        match bytes {
            1 | 2 if address.is_multiple_of(bytes) => {
                let Some([word, ..]) = self.writable(address as usize) else { return };
                let shift = 8 * (4 - bytes - address % 4);
                let mask = ((1 << (8 * bytes)) - 1) << shift;
                let others = u32::from_be(word.load(Relaxed)) & !mask;
                word.store((others | (value as u32) << shift & mask).to_be(), Relaxed);
            }
            4 if address.is_multiple_of(4) => self.store(address, (value as u32).to_be_bytes()),
            8 if address.is_multiple_of(8) => self.store(address, (value as u64).to_be_bytes()),
            16 if address.is_multiple_of(16) => self.store(address, value.to_be_bytes()),
            _ => self.copy_in(EffAddr(address.into()), &value.to_be_bytes()[16 - bytes as usize..]),
        }
    }

    /// Copies bytes out.
    #[track_caller]
    pub fn read(&self, address: EffAddr, into: &mut [u8]) {
        self.note(address, into.len(), false);
        self.copy_out(address, into);
    }

    /// The machine's own read, which is in no journal.
    pub(crate) fn copy_out(&self, address: EffAddr, mut into: &mut [u8]) {
        let mut at = address.0.min(WINDOWS) as usize;
        while !into.is_empty() {
            let (run, rest) = into.split_at_mut(run_length(at, into.len()));
            match (run.as_chunks_mut::<4>(), self.existing(at)) {
                (([], part), _) => {
                    part.copy_from_slice(&self.word(at as u32)[at % 4..][..part.len()])
                }
                ((words, _), None) => words.fill([0; 4]),
                ((words, _), Some(source)) => {
                    for (word, source) in words.iter_mut().zip(source) {
                        *word = source.load(Relaxed).to_ne_bytes();
                    }
                }
            }
            (at, into) = (at + run.len(), rest);
        }
    }

    /// Copies bytes in.
    #[track_caller]
    pub fn write(&self, address: EffAddr, bytes: &[u8]) {
        self.note(address, bytes.len(), true);
        self.copy_in(address, bytes);
    }

    /// The machine's own write, which is in no journal.
    pub(crate) fn copy_in(&self, address: EffAddr, mut bytes: &[u8]) {
        let mut at = address.0.min(WINDOWS) as usize;
        while !bytes.is_empty() {
            let (run, rest) = bytes.split_at(run_length(at, bytes.len()));
            match run.as_chunks::<4>() {
                ([], part) => self.set_within_word(at as u32, part),
                (words, _) => {
                    for (word, target) in words.iter().zip(self.writable(at).unwrap_or_default()) {
                        target.store(u32::from_ne_bytes(*word), Relaxed);
                    }
                }
            }
            (at, bytes) = (at + run.len(), rest);
        }
    }

    /// Makes a range of whole words zero again.
    pub(crate) fn clear(&self, bytes: Range<u32>) {
        let mut at = bytes.start as usize;
        while at < bytes.end as usize {
            let length = run_length(at, bytes.end as usize - at);
            if let Some(words) = self.existing(at).and_then(|_| self.writable(at)) {
                words[..length / 4].iter().for_each(|word| word.store(0, Relaxed));
            }
            at += length;
        }
    }

    /// `length` bytes.
    #[track_caller]
    pub fn read_bytes(&self, address: EffAddr, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.read(address, &mut bytes);
        bytes
    }

    /// `count` big-endian words from a word-aligned address.
    #[track_caller]
    pub fn read_words(&self, address: EffAddr, count: usize) -> Vec<u32> {
        self.note(address, count.saturating_mul(4), false);
        let word = |index| {
            u32::from_be_bytes(self.word(address.0.saturating_add(4 * index).min(WINDOWS) as u32))
        };
        (0..count as u64).map(word).collect()
    }

    /// Stores big-endian words from a word-aligned address on.
    #[track_caller]
    pub fn write_words(&self, address: EffAddr, words: impl IntoIterator<Item = u32>) {
        let mut length = 0;
        for (at, word) in (address.0..WINDOWS).step_by(4).zip(words) {
            self.set_within_word(at as u32 & !3, &word.to_be_bytes());
            length += 4;
        }
        self.note(address, length, true);
    }
}

/// The next run of a copy: whole words within one page, or part of one word.
fn run_length(at: usize, left: usize) -> usize {
    if at.is_multiple_of(4) && left >= 4 {
        (left & !3).min(PAGE_BYTES - at % PAGE_BYTES)
    } else {
        left.min(4 - at % 4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_at_any_offset_agree_with_a_plain_array() {
        let (memory, mut plain) = (MainMemory::new(2 * PAGE_BYTES as u64), vec![0; 2 * PAGE_BYTES]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (at, length) = (random.usize(PAGE_BYTES - 40..PAGE_BYTES + 40), random.usize(..24));
            if random.bool() {
                random.fill(&mut plain[at..][..length]);
                memory.write(EffAddr(at as u64), &plain[at..][..length]);
            }
            assert_eq!(memory.read_bytes(EffAddr(at as u64), length), plain[at..][..length]);
        }
    }

    #[test]
    fn a_copy_shares_unchanged_pages_and_restores_the_rest() {
        let (memory, page) = (MainMemory::new(3 * PAGE_BYTES as u64), PAGE_BYTES as u64);
        let words = || [0, page, 2 * page].map(|at| memory.read_words(EffAddr(at), 1)[0]);
        [0, page].into_iter().for_each(|at| memory.write_words(EffAddr(at), [1]));
        let first = memory.save();
        [page, 2 * page].into_iter().for_each(|at| memory.write_words(EffAddr(at), [2]));
        let second = memory.save();
        assert!(Arc::ptr_eq(&first[&0], &second[&0]));
        memory.write_words(EffAddr(0), [3]);
        memory.restore(&first);
        assert_eq!(words(), [1, 1, 0]);
        memory.restore(&second);
        assert_eq!(words(), [1, 2, 2]);
    }
}
