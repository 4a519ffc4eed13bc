//! The remembered timing, in the form that host code follows.

use super::timing::{Counts, Situation};
use std::cell::Cell;

/// The key of an edge that has not been taken.
pub(super) const UNKNOWN: u32 = u32::MAX;
/// Host code searches a branch's targets one by one.
const MOST_TARGETS: usize = 64;

/// One way out of a node.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The address in the last instruction's register, or else 0.
    pub key: u32,
    pub cycles: u32,
    /// The addresses of the next node and of its host code.
    pub node: usize,
    pub code: usize,
    /// The address of an edge with another key, or 0.
    pub other: usize,
    pub counts: Counts,
}

#[repr(C)]
pub(super) struct Node {
    /// For running on, and for a taken branch.
    pub edges: [Cell<Edge>; 2],
    pub index: u32,
    pub situation: Situation,
    /// The further targets of an indirect branch.
    #[expect(clippy::vec_box, reason = "host code holds their addresses")]
    others: Vec<Box<Edge>>,
}

impl Node {
    pub fn new(index: usize, situation: Situation) -> Box<Node> {
        let unknown =
            Edge { key: UNKNOWN, cycles: 0, node: 0, code: 0, other: 0, counts: Counts::default() };
        let edges = [unknown; 2].map(Cell::new);
        Box::new(Node { edges, index: index as u32, situation, others: Vec::new() })
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    pub fn link(&mut self, is_taken: bool, mut edge: Edge) {
        let first = self.edges[usize::from(is_taken)].get_mut();
        if first.key == UNKNOWN {
            *first = edge;
        } else if self.others.len() < MOST_TARGETS {
            edge.other = first.other;
            first.other = std::ptr::from_ref::<Edge>(self.others.push_mut(Box::new(edge)))
                .expose_provenance();
        }
    }
}
