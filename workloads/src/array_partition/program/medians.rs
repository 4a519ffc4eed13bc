//! Phase one on the PPE: the k-d tree.
//!
//! A part too large for a local store has its median found by radix selection, a byte of the key in
//! each pass, and is then divided. A part that fits goes to one SPE whole, once there is one for each.

use super::dispatcher::{Assignment, Dispatcher, Slice, Span};
use super::key::words;
use super::layout::{BUCKETS, NO_CUT, PAYLOAD_BYTES, Task, kind};
use super::routing::Route;
use crate::array_partition::tree::Tree;
use cellsim_core::program::*;
use std::collections::VecDeque;
use std::ops::Range;

/// Below this many cells, finding a median together costs more than sharing the work saves.
const LEAST_SHARE: usize = 512;

/// What to build: a tree over `axes` in turn, with at most `chunk_size` cells in a leaf.
pub(super) struct Goal {
    pub axes: Range<usize>,
    pub chunk_size: u32,
}

impl Goal {
    fn axis(&self, depth: usize) -> usize {
        self.axes.start + depth % self.axes.len()
    }
}

#[derive(Clone)]
struct Part {
    node: usize,
    span: Span,
    depth: usize,
    /// The least and the greatest key that the cuts above allow on each axis.
    ranges: Vec<(u64, u64)>,
}

/// The search for one part's cut.
struct Selection {
    part: Part,
    slices: Vec<Slice>,
    /// How many axes had no cut.
    skipped: usize,
    /// The leading bytes of the median that are known, their number, and the keys below them.
    prefix: u64,
    known: u32,
    below: u32,
    cut: Option<u64>,
}

fn leading_mask(bytes: u32) -> u64 {
    !u64::MAX.unbounded_shr(8 * bytes)
}

impl Selection {
    fn axis(&self, goal: &Goal) -> usize {
        goal.axis(self.part.depth + self.skipped)
    }

    fn is_open(&self, goal: &Goal) -> bool {
        self.cut.is_none() && self.skipped < goal.axes.len()
    }

    /// Starts on the first axis from here on that has room for a cut.
    fn begin(&mut self, goal: &Goal) {
        while self.is_open(goal) {
            let (low, high) = self.part.ranges[self.axis(goal)];
            if low < high {
                self.known = (low ^ high).leading_zeros() / 8;
                (self.prefix, self.below) = (low & leading_mask(self.known), 0);
                return;
            }
            self.skipped += 1;
        }
    }

    fn tasks<P: Ppe>(
        &self,
        dispatcher: &Dispatcher<P>,
        goal: &Goal,
    ) -> impl Iterator<Item = Assignment> {
        let (key, prefix, mask) = (
            dispatcher.key_offset(self.axis(goal)),
            words(self.prefix),
            words(leading_mask(self.known)),
        );
        let fields = [
            (Task::KEY, key),
            (Task::DIGIT, key + self.known),
            (Task::PREFIX.at(0), prefix[0]),
            (Task::PREFIX.at(1), prefix[1]),
            (Task::MASK.at(0), mask[0]),
            (Task::MASK.at(1), mask[1]),
        ];
        self.slices
            .iter()
            .map(move |slice| dispatcher.task(kind::HISTOGRAM, slice.span, slice.counts, &fields))
    }

    /// Learns one more byte from the slices' histograms, and decides on the cut if that is enough.
    fn advance<P: Ppe>(&mut self, dispatcher: &Dispatcher<P>, goal: &Goal) {
        let (ppe, count) = (dispatcher.ppe, self.part.span.count);
        let tables: Vec<_> = self.slices.iter().map(|slice| ppe.scalar(slice.counts)).collect();
        let (middle, mut below) = (ppe.scalar(count / 2), ppe.scalar(self.below));
        let (mut digit, mut equal) = (0, 0);
        for offset in ppe.range(0, 4 * BUCKETS, 4) {
            let through =
                tables.iter().fold(below, |sum, table| sum + (*table + offset).load_word(0));
            if ppe.unlikely(through.gt(middle)) {
                (digit, equal) = (ppe.reveal(offset) / 4, ppe.reveal(through - below));
                break;
            }
            below = through;
        }
        (self.below, self.known) = (ppe.reveal(below), self.known + 1);
        self.prefix |= u64::from(digit) << (64 - 8 * self.known);
        let (above, is_whole) = (count - self.below - equal, self.known == dispatcher.keys.bytes());
        if is_whole && equal == count {
            let axis = self.axis(goal);
            self.part.ranges[axis] = (self.prefix, self.prefix);
            self.begin(goal);
        } else if self.below == count / 2 || is_whole && self.below >= above {
            self.cut = Some(self.prefix);
        } else if is_whole {
            self.cut = Some(self.prefix + dispatcher.keys.step());
        }
    }
}

impl<P: Ppe> Dispatcher<'_, P> {
    pub async fn build_tree(&self, goal: &Goal) -> Tree {
        // However large the local store, every worker must get a part. The halves differ a little.
        let share = 3 * self.cells.len() / (2 * self.ppe.workers().next_power_of_two());
        let fitting =
            self.budget.subtree_cells(self.record_bytes).min(share.max(LEAST_SHARE) as u32);
        let mut tree = Tree::leaf();
        let range = |(axis, &(low, high))| (self.keys.key(axis, low), self.keys.key(axis, high));
        let ranges = self.keys.bounds.iter().enumerate().map(range).collect();
        let mut fresh = vec![Part { node: 0, span: self.load_input(), depth: 0, ranges }];
        let (mut large, mut small) = (VecDeque::new(), Vec::new());
        loop {
            for part in fresh.into_iter().filter(|part| part.span.count > goal.chunk_size) {
                if part.span.count > fitting { large.push_back(part) } else { small.push(part) }
            }
            if large.is_empty() {
                break;
            }
            // A power of two divides the workers evenly, and keeps parts of one size together.
            let together = large.len().min(self.ppe.workers());
            let together =
                if together == self.ppe.workers() { together } else { 1 << together.ilog2() };
            fresh = self.halve(large.drain(..together).collect(), goal, &mut tree).await;
        }
        self.ppe.phase("subtrees");
        let cuts_of =
            |part: &Part| self.address(Span { buffer: 1 - part.span.buffer, ..part.span });
        let task = |part: &Part| {
            let fields = [
                (Task::KEY, self.key_offset(goal.axis(part.depth))),
                (Task::FIRST_KEY, self.key_offset(goal.axes.start)),
                (Task::KEYS_END, self.key_offset(goal.axes.end)),
                (Task::CHUNK_SIZE, goal.chunk_size),
            ];
            self.task(kind::SUBTREE, part.span, cuts_of(part), &fields)
        };
        self.perform(&small.iter().map(task).collect::<Vec<_>>()).await;
        small.iter().for_each(|part| self.graft(&mut tree, part, cuts_of(part), goal));
        tree
    }

    /// Cuts large parts, no more than there are workers, and returns the halves.
    async fn halve(&self, parts: Vec<Part>, goal: &Goal, tree: &mut Tree) -> Vec<Part> {
        self.ppe.phase("medians");
        let together = parts.len();
        let select = |(index, part): (usize, Part)| {
            let slices = self.slices(part.span, index, together);
            let mut selection =
                Selection { part, slices, skipped: 0, prefix: 0, known: 0, below: 0, cut: None };
            selection.begin(goal);
            selection
        };
        let mut selections: Vec<Selection> = parts.into_iter().enumerate().map(select).collect();
        while selections.iter().any(|selection| selection.is_open(goal)) {
            let open = selections.iter().filter(|selection| selection.is_open(goal));
            self.perform(
                &open.flat_map(|selection| selection.tasks(self, goal)).collect::<Vec<_>>(),
            )
            .await;
            let open = selections.iter_mut().filter(|selection| selection.is_open(goal));
            open.for_each(|selection| selection.advance(self, goal));
        }

        self.ppe.phase("halving");
        let (mut halves, mut routes) = (Vec::new(), Vec::new());
        for selection in selections {
            let (axis, Some(cut), part) = (selection.axis(goal), selection.cut, selection.part)
            else {
                continue;
            };
            routes.push(Route { node: part.node, span: part.span, levels: 1 });
            let (low, high) = part.ranges[axis];
            let ranges = [(low, cut - self.keys.step()), (cut, high)];
            for (node, range) in tree.split(part.node, axis, cut).into_iter().zip(ranges) {
                let mut half = Part { node, depth: part.depth + 1, ..part.clone() };
                half.ranges[axis] = range;
                halves.push(half);
            }
        }
        // Neither half is empty, so each has its exit.
        let exits = self.route(tree, &routes).await;
        halves.into_iter().zip(exits).map(|(half, (_, span))| Part { span, ..half }).collect()
    }

    /// Adds the cuts that an SPE made of a small part to the tree.
    fn graft(&self, tree: &mut Tree, part: &Part, cuts: u32, goal: &Goal) {
        let (ppe, mut open) = (self.ppe, vec![(part.node, part.span.count)]);
        let mut at = ppe.scalar(cuts);
        while let Some((node, count)) = open.pop() {
            at.prefetch(256);
            let [high, low, offset, below] = [0, 4, 8, 12].each(|word| at.load_word(word));
            at += 16;
            if ppe.unlikely(offset.eq(NO_CUT)) {
                continue;
            }
            let [high, low, offset, below] =
                [high, low, offset, below].each(|word| ppe.reveal(word));
            let axis = (offset - PAYLOAD_BYTES) / self.keys.bytes();
            let [first, second] =
                tree.split(node, axis as usize, u64::from(high) << 32 | u64::from(low));
            let halves = [(second, count - below), (first, below)];
            open.extend(halves.into_iter().filter(|(_, count)| *count > goal.chunk_size));
        }
    }
}
