//! The open partial solutions in main memory: a binary heap on the PPE, least key and deepest first.

use super::fused::copy;
use super::layout::Partial;
use super::lengths::Lengths;
use cellsim_core::program::*;

/// A heap entry is the key's two words, the complement of the depth, and the solution's address.
const ENTRY_BYTES: u32 = 16;
type Entry<'a, P> = [Scalar<'a, P>; 4];

fn load<P: Ppe>(at: Scalar<'_, P>) -> Entry<'_, P> {
    [0, 4, 8, 12].map(|offset| at.load_word(offset))
}

fn store<'a, P: Ppe>(at: Scalar<'a, P>, entry: Entry<'a, P>) {
    (0..).zip(entry).for_each(|(word, value)| at.store_word(4 * word, value));
}

fn precedes<'a, P: Ppe>(a: Entry<'a, P>, b: Entry<'a, P>) -> Condition<'a, P> {
    a[0].lt(b[0]) | a[0].eq(b[0]) & (a[1].lt(b[1]) | a[1].eq(b[1]) & a[2].lt(b[2]))
}

pub(super) struct Queue<'a, P: Ppe> {
    /// Entry 1 is the root, so that the children of an offset are at twice it.
    heap: Scalar<'a, P>,
    partial_bytes: Scalar<'a, P>,
    /// Room that was never used, and a list of room that was given back.
    fresh: Scalar<'a, P>,
    freed: Scalar<'a, P>,
    pub len: usize,
    pub capacity: usize,
}

impl<'a, P: Ppe> Queue<'a, P> {
    /// A queue of about `bytes`, which can hold at least the root.
    pub fn new(ppe: &'a P, bytes: usize, partial_bytes: usize) -> Self {
        let capacity = (bytes / (partial_bytes + ENTRY_BYTES as usize)).max(1);
        Queue {
            heap: ppe.alloc::<Slot>("heap", capacity + 2).start(),
            partial_bytes: ppe.scalar(partial_bytes as u32),
            fresh: ppe.alloc::<u8>("partial solutions", capacity * partial_bytes).start(),
            freed: ppe.scalar(0),
            len: 0,
            capacity,
        }
    }

    fn last(&self) -> Scalar<'a, P> {
        self.heap.cpu().scalar(self.len as u32 * ENTRY_BYTES)
    }

    #[inline(never)]
    pub fn push(&mut self, solution: Scalar<'a, P>) {
        let _call = self.heap.cpu().call();
        let (ppe, mut room) = (self.heap.cpu(), self.freed);
        if ppe.likely(room.is_nonzero()) {
            self.freed = room.load_word(0);
        } else {
            room = self.fresh;
            self.fresh += self.partial_bytes;
        }
        copy(room, solution, self.partial_bytes);
        let [high, low, depth] =
            [Partial::BOUNDS.word(0), Partial::BOUNDS.word(1), Partial::DEPTH.word(0)]
                .map(|word| Partial::at(solution).get(word));
        self.len += 1;
        let (entry, mut hole) = ([high, low, !depth, room], self.last());
        while ppe.likely(hole.gt(ENTRY_BYTES)) {
            let above = (hole >> 1) & ENTRY_BYTES.wrapping_neg();
            let parent = load(self.heap + above);
            if ppe.unlikely(!precedes(entry, parent)) {
                break;
            }
            store(self.heap + hole, parent);
            hole = above;
        }
        store(self.heap + hole, entry);
    }

    /// The bounds of the first solution.
    pub fn peek(&self) -> Option<Lengths<'a, P>> {
        (self.len > 0).then(|| self.bounds_at(self.heap + ENTRY_BYTES))
    }

    fn bounds_at(&self, entry: Scalar<'a, P>) -> Lengths<'a, P> {
        Lengths(Partial::at(entry.load_word(12)).get(Partial::BOUNDS))
    }

    /// Moves the first solution, which must exist, to `into`.
    #[inline(never)]
    pub fn pop(&mut self, into: Scalar<'a, P>) {
        let _call = self.heap.cpu().call();
        let (ppe, mut hole) = (self.heap.cpu(), self.heap.cpu().scalar(ENTRY_BYTES));
        let room = (self.heap + hole).load_word(12);
        copy(into, room, self.partial_bytes);
        room.store_word(0, self.freed);
        self.freed = room;
        let entry = load(self.heap + self.last());
        self.len -= 1;
        let last = self.last();
        while ppe.likely((hole * 2).le(last)) {
            let (left, right) = (hole * 2, hole * 2 + ENTRY_BYTES);
            let goes_right =
                right.le(last) & precedes(load(self.heap + right), load(self.heap + left));
            let below = goes_right.select(right, left);
            let child = load(self.heap + below);
            if ppe.unlikely(!precedes(child, entry)) {
                break;
            }
            store(self.heap + hole, child);
            hole = below;
        }
        store(self.heap + hole, entry);
    }

    /// The least of `known` and the proven bounds, which the network's keys do not sort.
    pub fn least_bound(&self, known: Lengths<'a, P>) -> Lengths<'a, P> {
        let entries = self.heap.cpu().range(ENTRY_BYTES, self.last() + 1, ENTRY_BYTES);
        entries.fold(known, |least, offset| least.min(self.bounds_at(self.heap + offset).paid()))
    }
}
