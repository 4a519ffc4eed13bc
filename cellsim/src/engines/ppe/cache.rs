//! The PPE's caches.

use crate::{LINE_BYTES, config};
use std::ops::Range;

#[derive(Clone, Copy)]
struct Line {
    number: u32,
    /// When its data arrives.
    ready: u64,
    is_dirty: bool,
}

const EMPTY: Line = Line { number: u32::MAX, ready: 0, is_dirty: false };

/// The last line drops out.
#[inline(always)]
fn push_front(lines: &mut [Line], mut line: Line) {
    lines.iter_mut().for_each(|place| std::mem::swap(place, &mut line));
}

/// Each set keeps its most recently used line first.
#[derive(Clone)]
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

    #[inline(always)]
    fn find(&mut self, number: u32) -> Option<&mut Line> {
        let first = (number & self.set_mask) as usize * self.ways;
        if self.lines[first].number != number {
            self.bring_forward(number)?;
        }
        Some(&mut self.lines[first])
    }

    #[inline(never)]
    fn bring_forward(&mut self, number: u32) -> Option<()> {
        let set = self.set(number);
        let way = set.iter().position(|line| line.number == number)?;
        let found = set[way];
        push_front(&mut set[..=way], found);
        Some(())
    }

    fn fill(&mut self, line: Line) {
        push_front(self.set(line.number), line);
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

/// The L1 writes through, and takes no line for a store. The L2 writes back.
#[derive(Clone)]
pub(super) struct Caches {
    l1: Level,
    instructions: Level,
    l2: Level,
}

/// Each lookup gives the time at which the line's data is there.
impl Caches {
    pub fn new(ppe: &config::Ppe) -> Caches {
        Caches {
            l1: Level::new(ppe.l1_kib, ppe.l1_ways),
            instructions: Level::new(ppe.l1i_kib, ppe.l1i_ways),
            l2: Level::new(ppe.l2_kib, ppe.l2_ways),
        }
    }

    #[inline(always)]
    pub fn in_l1(&mut self, address: u32) -> Option<u64> {
        Some(self.l1.find(address / LINE_BYTES)?.ready)
    }

    /// Whether the L1 has had the line since `cycle`, as the latest of its set. That changes nothing.
    #[inline(always)]
    pub fn is_at_hand(&self, address: u32, cycle: u64) -> bool {
        let (l1, number) = (&self.l1, address / LINE_BYTES);
        let latest = l1.lines.get((number & l1.set_mask) as usize * l1.ways);
        latest.is_some_and(|line| line.number == number && line.ready <= cycle)
    }

    #[inline(always)]
    pub fn in_l2(&mut self, address: u32, stores: bool) -> Option<u64> {
        let line = self.l2.find(address / LINE_BYTES)?;
        line.is_dirty |= stores;
        Some(line.ready)
    }

    #[inline(always)]
    pub fn has_instructions(&mut self, address: u32) -> bool {
        self.instructions.find(address / LINE_BYTES).is_some()
    }

    pub fn fill_instructions(&mut self, address: u32) {
        self.instructions.fill(Line { number: address / LINE_BYTES, ..EMPTY });
    }

    pub fn fill_l1(&mut self, address: u32, ready: u64) {
        self.l1.fill(Line { number: address / LINE_BYTES, ready, is_dirty: false });
    }

    /// The line that must be written back to make room for `address`, if any. It is clean from now on.
    pub fn make_room(&mut self, address: u32) -> Option<u32> {
        let oldest = self.l2.set(address / LINE_BYTES).last_mut()?;
        std::mem::take(&mut oldest.is_dirty).then(|| oldest.number * LINE_BYTES)
    }

    pub fn fill_l2(&mut self, address: u32, ready: u64, is_dirty: bool) {
        self.l2.fill(Line { number: address / LINE_BYTES, ready, is_dirty });
    }

    /// Forgets lines that DMA has written.
    pub fn invalidate(&mut self, bytes: Range<u32>) {
        let numbers = bytes.start / LINE_BYTES..bytes.end.div_ceil(LINE_BYTES);
        self.l1.invalidate(numbers.clone());
        self.l2.invalidate(numbers);
    }
}
