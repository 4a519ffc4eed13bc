//! Phase two on the PPE: sending each cell down the tree to its chunk.
//!
//! A tree may be far larger than a local store, so a pass takes a few levels. The SPEs count the
//! cells for each exit, the PPE turns the counts into addresses, and the SPEs move the cells there.

use super::dispatcher::{Dispatcher, Slice, Span};
use super::key::words;
use super::layout::{MOST_LEVELS, PAYLOAD_BYTES, Task, kind};
use crate::array_partition::tree::Tree;
use cellsim_core::EffAddr;
use cellsim_core::program::*;
use std::collections::VecDeque;

/// Cells that have reached a node, and how much further they go in one pass.
pub(super) struct Route {
    pub node: usize,
    pub span: Span,
    pub levels: u32,
}

impl<P: Ppe> Dispatcher<'_, P> {
    /// Writes a route's levels as a complete tree in heap order, and returns the node at each exit.
    /// Below a leaf every cell keeps to the first child.
    fn write_table(&self, tree: &Tree, route: &Route, table: u32) -> Vec<usize> {
        let (mut level, mut at) = (vec![route.node], self.ppe.scalar(table));
        for _ in 0..route.levels {
            let mut next = Vec::with_capacity(2 * level.len());
            for index in level {
                let node = tree.nodes[index];
                let ([high, low], offset) = match node.children() {
                    Some(_) => (words(node.cut), self.key_offset(node.axis.into())),
                    None => (words(u64::MAX), PAYLOAD_BYTES),
                };
                at += 16;
                (0..)
                    .zip([high, low, offset])
                    .for_each(|(word, value)| at.store_word(4 * word, value));
                next.extend(node.children().unwrap_or([index; 2]));
            }
            level = next;
        }
        level
    }

    /// Replaces the slices' counts by the addresses to write to, and lists the exits that get cells.
    fn reserve(&self, span: Span, slices: &[Slice], exits: &[usize]) -> Vec<(usize, Span)> {
        let (ppe, target) = (self.ppe, Span { buffer: 1 - span.buffer, ..span });
        let tables: Vec<_> = slices.iter().map(|slice| ppe.scalar(slice.counts)).collect();
        let (mut address, mut start, mut reached) =
            (ppe.scalar(self.address(target)), span.start, Vec::new());
        for (offset, &node) in ppe.range(0, 4 * exits.len() as u32, 4).zip(exits) {
            let mut total = ppe.scalar(0);
            for entry in tables.iter().map(|table| *table + offset) {
                let count = entry.load_word(0);
                entry.store_word(0, address);
                (address, total) = (address + count * self.record_bytes, total + count);
            }
            if ppe.likely(total.is_nonzero()) {
                reached.push((node, Span { start, count: ppe.reveal(total), ..target }));
                start += ppe.reveal(total);
            }
        }
        reached
    }

    /// One pass over no more routes than there are workers. Returns where their cells have got to.
    pub async fn route(&self, tree: &Tree, routes: &[Route]) -> Vec<(usize, Span)> {
        let prepare = |(index, route): (usize, &Route)| {
            (
                self.slices(route.span, index, routes.len()),
                self.write_table(tree, route, self.table(index)),
            )
        };
        let prepared: Vec<_> = routes.iter().enumerate().map(prepare).collect();
        let tasks = |kind: u32| {
            let mut tasks = Vec::new();
            for (index, (route, (slices, _))) in routes.iter().zip(&prepared).enumerate() {
                let fields = [
                    (Task::TABLE, self.table(index)),
                    (Task::TABLE_BYTES, 16 << route.levels),
                    (Task::LEVELS, route.levels),
                ];
                tasks.extend(
                    slices.iter().map(|slice| self.task(kind, slice.span, slice.counts, &fields)),
                );
            }
            tasks
        };
        self.perform(&tasks(kind::COUNT)).await;
        let reserve = |(route, (slices, exits)): (&Route, &(Vec<_>, Vec<_>))| {
            self.reserve(route.span, slices, exits)
        };
        let reached = routes.iter().zip(&prepared).flat_map(reserve).collect();
        self.perform(&tasks(kind::SCATTER)).await;
        reached
    }

    /// Places every cell. Returns the cells' numbers chunk by chunk, and each node's count if it is a leaf.
    pub async fn distribute(&self, tree: &Tree) -> (Vec<u32>, Vec<u32>) {
        self.ppe.phase("distribution");
        let (mut members, mut counts) = (vec![0; self.cells.len()], vec![0; tree.nodes.len()]);
        let most = (self.budget.bucket_bytes() / self.record_bytes).ilog2().min(MOST_LEVELS);
        let (heights, mut open) = (tree.heights(), VecDeque::new());
        let mut reached = vec![(0, self.load_input())];
        loop {
            for (node, span) in reached {
                match u32::from(heights[node]) {
                    0 => {
                        counts[node] = span.count;
                        self.read_numbers(span, &mut members);
                    }
                    // Passes of equal depth leave no last one over a host of tiny parts.
                    height => open.push_back(Route {
                        node,
                        span,
                        levels: height.div_ceil(height.div_ceil(most)),
                    }),
                }
            }
            let routes: Vec<Route> = open.drain(..open.len().min(self.ppe.workers())).collect();
            if routes.is_empty() {
                return (members, counts);
            }
            reached = self.route(tree, &routes).await;
        }
    }

    /// Collects a finished chunk. Like all file output, this is not charged.
    fn read_numbers(&self, span: Span, members: &mut [u32]) {
        let (mut address, record_words) =
            (u64::from(self.address(span)), self.record_bytes as usize / 4);
        for batch in members[span.start as usize..][..span.count as usize].chunks_mut(4096) {
            let records =
                self.ppe.memory().read_words(EffAddr(address), batch.len() * record_words);
            batch
                .iter_mut()
                .zip(records.chunks(record_words))
                .for_each(|(number, record)| *number = record[0]);
            address += 4 * records.len() as u64;
        }
    }
}
