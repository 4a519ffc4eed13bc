//! Main memory, and the map of effective addresses.

use crate::{EffAddr, LsAddr, SpeId};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The size of a cache line, a bus transfer and an atomic reservation.
pub const LINE_BYTES: u32 = 128;

const PAGE_BYTES: usize = 1 << 18;
const WINDOWS: u64 = 0xf000_0000;
const WINDOW_BYTES: u64 = 0x10_0000;
const PROBLEM_STATE: u64 = 0x4_0000;

/// Offsets of an SPE's registers in its problem-state area.
pub mod register {
    /// Reading takes a word from the outbound mailbox.
    pub const OUTBOUND_MAILBOX: u32 = 0x4004;
    /// Writing adds a word to the inbound mailbox.
    pub const INBOUND_MAILBOX: u32 = 0x400c;
    /// Outbound words in the low byte, then free inbound slots, then interrupt words.
    pub const MAILBOX_STATUS: u32 = 0x4014;
    /// The first signal register.
    pub const SIGNAL_1: u32 = 0x1_400c;
    /// The second signal register.
    pub const SIGNAL_2: u32 = 0x1_c00c;

    pub(crate) fn exists(offset: u32) -> bool {
        matches!(offset, OUTBOUND_MAILBOX | INBOUND_MAILBOX | MAILBOX_STATUS | SIGNAL_1 | SIGNAL_2)
    }
}

impl SpeId {
    /// Where this SPE's local store appears among the effective addresses.
    pub const fn local_store_window(self) -> EffAddr {
        EffAddr(WINDOWS + self.0 as u64 * WINDOW_BYTES)
    }

    /// The effective address of one of this SPE's [`register`]s.
    pub const fn register(self, offset: u32) -> EffAddr {
        EffAddr(self.local_store_window().0 + PROBLEM_STATE + offset as u64)
    }
}

/// What an effective address refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Memory(u32),
    Store(SpeId, LsAddr),
    Register(SpeId, u32),
}

impl Place {
    /// Decodes an address without asking whether this machine has anything there.
    pub fn of(address: EffAddr) -> Place {
        let Some(offset) = address.0.checked_sub(WINDOWS) else {
            return Place::Memory(address.0 as u32);
        };
        let spe = SpeId((offset / WINDOW_BYTES).min(255) as u8);
        match (offset % WINDOW_BYTES).checked_sub(PROBLEM_STATE) {
            Some(register) => Place::Register(spe, register as u32),
            None => Place::Store(spe, LsAddr((offset % WINDOW_BYTES) as u32)),
        }
    }
}

/// Main memory. It starts zeroed and takes host memory only where it is written.
///
/// Nothing here is charged: it is how the host stages input and collects results. Reads past the
/// end give zeros and writes there are dropped, so check with [`MainMemory::holds`] first.
pub struct MainMemory {
    /// Each word holds its four bytes in address order. Native workers share them, hence atomics.
    pages: Box<[OnceLock<Box<[AtomicU32]>>]>,
}

impl MainMemory {
    /// The largest main memory, which ends where the local stores appear.
    pub const MAX_BYTES: u64 = WINDOWS;

    pub(crate) fn new(bytes: u64) -> MainMemory {
        MainMemory {
            pages: (0..bytes.div_ceil(PAGE_BYTES as u64)).map(|_| OnceLock::new()).collect(),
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
    #[inline]
    fn existing(&self, address: usize) -> Option<&[AtomicU32]> {
        Some(&self.pages.get(address / PAGE_BYTES)?.get()?[address % PAGE_BYTES / 4..])
    }

    #[inline]
    fn writable(&self, address: usize) -> Option<&[AtomicU32]> {
        let zeroed = || (0..PAGE_BYTES / 4).map(|_| AtomicU32::new(0)).collect();
        Some(&self.pages.get(address / PAGE_BYTES)?.get_or_init(zeroed)[address % PAGE_BYTES / 4..])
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
        for (part, at) in bytes.chunks_mut(4).zip((address..).step_by(4)) {
            part.copy_from_slice(&self.word(at)[at as usize & (4 - N.min(4))..][..N.min(4)]);
        }
        bytes
    }

    #[inline(always)]
    pub(crate) fn store<const N: usize>(&self, address: u32, bytes: [u8; N]) {
        bytes
            .chunks(4)
            .zip((address..).step_by(4))
            .for_each(|(part, at)| self.set_within_word(at, part));
    }

    /// Copies bytes out.
    pub fn read(&self, address: EffAddr, mut into: &mut [u8]) {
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
    pub fn write(&self, address: EffAddr, mut bytes: &[u8]) {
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

    /// `length` bytes.
    pub fn read_bytes(&self, address: EffAddr, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.read(address, &mut bytes);
        bytes
    }

    /// `count` big-endian words from a word-aligned address.
    pub fn read_words(&self, address: EffAddr, count: usize) -> Vec<u32> {
        let word = |index| {
            u32::from_be_bytes(self.word(address.0.saturating_add(4 * index).min(WINDOWS) as u32))
        };
        (0..count as u64).map(word).collect()
    }

    /// Stores big-endian words from a word-aligned address on.
    pub fn write_words(&self, address: EffAddr, words: impl IntoIterator<Item = u32>) {
        for (at, word) in (address.0..WINDOWS).step_by(4).zip(words) {
            self.set_within_word(at as u32 & !3, &word.to_be_bytes());
        }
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
}
