//! The PPE's data caches.

use crate::{LINE_BYTES, config};
use std::ops::Range;

#[derive(Clone, Copy)]
struct Line {
    number: u32,
    /// When its data arrives.
    ready: u64,
}

const EMPTY: Line = Line { number: u32::MAX, ready: 0 };

/// Each set keeps its most recently used line first.
struct Level {
    lines: Vec<Line>,
    ways: usize,
    set_mask: u32,
}

impl Level {
    fn new(kib: u32, ways: u32) -> Level {
        let lines = kib * 1024 / LINE_BYTES;
        Level {
            lines: vec![EMPTY; lines as usize],
            ways: ways as usize,
            set_mask: lines / ways - 1,
        }
    }

    #[inline]
    fn set(&mut self, number: u32) -> &mut [Line] {
        &mut self.lines[(number & self.set_mask) as usize * self.ways..][..self.ways]
    }

    #[inline]
    fn find(&mut self, number: u32) -> Option<u64> {
        let set = self.set(number);
        let way = set.iter().position(|line| line.number == number)?;
        (0..way).rev().for_each(|earlier| set.swap(earlier, earlier + 1));
        Some(set[0].ready)
    }

    fn fill(&mut self, number: u32, ready: u64) {
        let set = self.set(number);
        set.rotate_right(1);
        set[0] = Line { number, ready };
    }

    fn invalidate(&mut self, numbers: Range<u32>) {
        let stale = |line: &&mut Line| numbers.contains(&line.number);
        if numbers.len() > self.set_mask as usize {
            return self.lines.iter_mut().filter(stale).for_each(|line| *line = EMPTY);
        }
        for number in numbers.clone() {
            self.set(number).iter_mut().filter(stale).for_each(|line| *line = EMPTY);
        }
    }
}

pub(super) struct Caches {
    l1: Level,
    l2: Level,
    /// When each of the last few misses of the L2 ends.
    misses: Vec<u64>,
    next_miss: usize,
    l1_cycles: u64,
    l2_cycles: u64,
    memory_cycles: u64,
}

impl Caches {
    pub fn new(ppe: &config::Ppe) -> Caches {
        Caches {
            l1: Level::new(ppe.l1_kib, ppe.l1_ways),
            l2: Level::new(ppe.l2_kib, ppe.l2_ways),
            misses: vec![0; ppe.outstanding_misses as usize],
            next_miss: 0,
            l1_cycles: ppe.l1_cycles.into(),
            l2_cycles: ppe.l2_cycles.into(),
            memory_cycles: ppe.memory_cycles.into(),
        }
    }

    /// When a load that issues at `now` could feed the address of another.
    #[inline]
    pub fn load(&mut self, address: u32, now: u64) -> u64 {
        let number = address / LINE_BYTES;
        if let Some(ready) = self.l1.find(number) {
            return ready.max(now + self.l1_cycles);
        }
        let ready = self.bring_to_l2(address, now).1.max(now + self.l2_cycles);
        self.l1.fill(number, ready);
        ready
    }

    /// Returns when the request can be accepted, and when the line is there. Stores come here
    /// directly, because the L1 writes through and does not allocate for them.
    #[inline]
    pub fn bring_to_l2(&mut self, address: u32, now: u64) -> (u64, u64) {
        let number = address / LINE_BYTES;
        if let Some(ready) = self.l2.find(number) {
            return (now, ready);
        }
        let start = now.max(self.misses[self.next_miss]);
        self.misses[self.next_miss] = start + self.memory_cycles;
        self.next_miss = (self.next_miss + 1) % self.misses.len();
        self.l2.fill(number, start + self.memory_cycles);
        (start, start + self.memory_cycles)
    }

    /// Forgets lines that DMA has written.
    pub fn invalidate(&mut self, bytes: Range<u32>) {
        let numbers = bytes.start / LINE_BYTES..bytes.end.div_ceil(LINE_BYTES);
        self.l1.invalidate(numbers.clone());
        self.l2.invalidate(numbers);
    }
}
