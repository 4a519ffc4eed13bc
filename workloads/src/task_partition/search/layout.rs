//! What the master and the workers exchange through main memory.

use super::fused::{self, link};
use super::lengths::pair_words;
use super::network;
use crate::task_partition::graph::Graph;

/// Byte offsets in the plan, which every worker fetches first. The graph's image follows it.
pub(super) mod plan {
    pub const NODE_BYTES: i32 = 0;
    pub const LINK_BYTES: i32 = 16;
    pub const PARTIAL_BYTES: i32 = 32;
    pub const STACK_BYTES: i32 = 48;
    pub const IMAGE_BYTES: i32 = 64;
    /// Where a recording run logs the partial solutions that it expands.
    pub const LOG: i32 = 80;
    pub const UNFUSED_PATH: i32 = 96;
    /// One less the margin, as a float.
    pub const TRUST: i32 = 112;
    pub const BYTES: u32 = 128;
}

/// Byte offsets in a task, which becomes its own reply. Partial solutions follow it.
pub(super) mod task {
    /// The length that prunes, and that of the best partition. They differ in Girkar's search,
    /// which prunes with complete solutions alone.
    pub const INCUMBENT: i32 = 0;
    /// A partial solution with a greater key goes back to the master unexpanded.
    pub const HORIZON: i32 = 16;
    pub const PARTIALS_BYTES: i32 = 32;
    /// The most expansions; in the reply, those that were left over.
    pub const BUDGET: i32 = 48;
    /// Rounds of the heuristic, in place of expansions.
    pub const ROUNDS: i32 = 64;
    /// Where a worker that has improved on the incumbent puts its partition.
    pub const LEADERS: i32 = 80;
    pub const BYTES: u32 = 128;
}

/// Byte offsets in a partial solution.
pub(super) mod partial {
    /// The key that orders the search, and a proven lower bound. Only the network parts them.
    pub const BOUNDS: i32 = 0;
    /// In Girkar's search, the rank of the first unexamined edge.
    pub const DEPTH: i32 = 16;
    /// A byte for each edge, by rank.
    pub const DECISIONS: u32 = 32;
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
        let partial = partial::DECISIONS as usize + edges.next_multiple_of(16);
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
