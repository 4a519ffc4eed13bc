//! What the master and the workers exchange through main memory.

use super::fused::{self, link};
use super::lengths::pair_words;
use super::network;
use crate::task_partition::graph::Graph;
use cellsim_core::program::*;

record! {
    /// What every worker fetches first. The graph's image follows it.
    pub(super) struct Plan align(128) {
        NODE_BYTES: Slot,
        LINK_BYTES: Slot,
        PARTIAL_BYTES: Slot,
        STACK_BYTES: Slot,
        IMAGE_BYTES: Slot,
        /// Where a recording run logs the partial solutions that it expands.
        LOG: Slot,
        UNFUSED_PATH: Quads,
        /// One less the margin, as a float.
        TRUST: Quads<f32>,
    }
}

record! {
    /// A task, which becomes its own reply. Partial solutions follow it.
    pub(super) struct Task align(128) {
        /// The length that prunes, and that of the best partition. They differ in Girkar's search,
        /// which prunes with complete solutions alone.
        INCUMBENT: Quads,
        /// A partial solution with a greater key goes back to the master unexpanded.
        HORIZON: Quads,
        PARTIALS_BYTES: Slot,
        /// The most expansions; in the reply, those that were left over.
        BUDGET: Slot,
        /// Rounds of the heuristic, in place of expansions.
        ROUNDS: Slot,
        /// Where a worker that has improved on the incumbent puts its partition.
        LEADERS: Slot,
    }
}

record! {
    /// A partial solution.
    pub(super) struct Partial {
        /// The key that orders the search, and a proven lower bound. Only the network parts them.
        BOUNDS: Quads,
        /// In Girkar's search, the rank of the first unexamined edge.
        DEPTH: Slot,
        /// A byte for each edge, by rank, from here on.
        DECISIONS: [u8; 0],
    }
}

/// The sizes, in bytes, that follow from a graph.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub nodes: usize,
    pub links: usize,
    pub partial: usize,
    /// The partial solutions that a task or a reply can hold.
    pub stack_entries: usize,
    pub image: usize,
}

impl Sizes {
    pub fn of(graph: &Graph) -> Sizes {
        let edges = graph.edges.len();
        let (nodes, links) = (16 * graph.len(), link::BYTES as usize * edges);
        let partial = Partial::BYTES as usize + edges.next_multiple_of(16);
        let stack_entries = (8192 / partial).clamp(4, 128);
        Sizes { nodes, links, partial, stack_entries, image: nodes + links + links / 2 }
    }

    pub fn stack(&self) -> usize {
        self.stack_entries * self.partial
    }

    /// All that a worker takes from its arena.
    pub fn worker_bytes(&self) -> usize {
        let own = self.nodes + self.partial + 2 * self.stack();
        self.image + fused::arena_bytes(self.nodes, self.links) + own + network::BYTES as usize
    }
}

/// The weights, the links, and the offset of each edge's link by rank.
pub(super) fn image(graph: &Graph) -> Vec<u32> {
    let mut words: Vec<u32> = graph.costs.iter().flat_map(|&cost| pair_words(cost, cost)).collect();
    let mut offsets = vec![[0; 4]; graph.edges.len()];
    for (place, rank) in graph.flow().into_iter().enumerate() {
        let edge = graph.edges[rank];
        words.extend([16 * edge.from as u32, 16 * edge.to as u32, 0, rank as u32]);
        words.extend(pair_words(0, edge.cost));
        offsets[rank][0] = link::BYTES * place as u32;
    }
    words.extend(offsets.as_flattened());
    words
}
