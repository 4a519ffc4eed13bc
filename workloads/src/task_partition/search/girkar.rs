//! Girkar's branching, with his bound: the critical path with the unexamined edges free.

use super::fused::{Fused, INTER, INTRA, Incumbent, SearchState, ends, flag, link};
use super::layout::Partial;
use super::lengths::Lengths;
use super::network::Network;
use super::stack::{Child, Stack};
use cellsim_core::program::*;

pub(super) struct Girkar<'a, C: Cpu> {
    /// The unfused graph's critical path, or that of a better complete solution.
    pub ceiling: Lengths<'a, C>,
    pub network: Option<Network<'a, C>>,
}

/// The link of the unfused graph that is the edge of a rank.
fn original_link<'a, C: Cpu>(graph: &Fused<'a, '_, C>, rank: Scalar<'a, C>) -> Scalar<'a, C> {
    let original = graph.original;
    original.links + (original.links + original.link_bytes + rank * 16).load_slot(0)
}

impl<'a, C: Cpu> Girkar<'a, C> {
    /// Bounds the child whose graph is `graph`. It is dropped if it is complete or cannot win.
    #[inline(never)]
    fn assess(
        &mut self,
        graph: &Fused<'a, '_, C>,
        best: &mut Incumbent<'a, C>,
        rank: Scalar<'a, C>,
        decision: u32,
    ) -> Option<Child<'a, C>> {
        let _call = graph.cpu().call();
        let (cpu, path) = (graph.cpu(), graph.sweep_forward());
        best.consider(graph, path);
        if cpu.unlikely(!path.below(self.ceiling)) {
            return None;
        }
        let crosses = |&later: &Scalar<'a, C>| {
            let (from, to) = ends(original_link(graph, later));
            cpu.likely(graph.leader(from).ne(graph.leader(to)))
        };
        let edges = graph.original.link_bytes >> link::BYTES.ilog2();
        let Some(depth) = cpu.range(rank + 1, edges, 1).unhinted().find(crosses) else {
            self.ceiling = path.free();
            return None;
        };
        let key =
            self.network.as_ref().map_or(path, |network| network.estimate(graph, path, depth));
        Some(Child { decision, bounds: key.beside(path), depth })
    }

    /// Expands `parent`, whose graph is the current one. Says whether a child was pushed, in which
    /// case the current graph is that of the top of the stack.
    #[inline(never)]
    pub fn expand(
        &mut self,
        SearchState { current, trial, best }: &mut SearchState<'a, '_, C>,
        parent: Record<'a, C, Partial>,
        stack: &mut Stack<'a, C>,
    ) -> bool {
        let _call = current.cpu().call();
        let (cpu, rank) = (current.cpu(), parent.get(Partial::DEPTH));
        let edge = original_link(current, rank);
        let (from, to) = ends(edge);
        let (from, to) = (current.leader(from), current.leader(to));

        trial.copy_from(current);
        let intra =
            if trial.fuse((from, to)) { self.assess(trial, best, rank, INTRA) } else { None };

        let holds_edge = |&at: &Scalar<'a, C>| {
            let (source, target) = ends(at);
            cpu.unlikely(source.eq(from) & target.eq(to))
        };
        if let Some(at) = current.each_link().find(holds_edge) {
            let paid = Lengths::load(edge, link::COSTS).paid().beside(Lengths::zero(cpu));
            at.store_vector(link::COSTS, Lengths::load(at, link::COSTS).plus(paid).0);
            flag(at, INTER);
        }
        let inter = self.assess(current, best, rank, INTER);

        // The lesser key goes on top. In a tie that is intra, which is at least as deep.
        let intra_on_top = match (&intra, &inter) {
            (Some(intra), Some(inter)) => cpu.likely(!inter.bounds.below(intra.bounds)),
            _ => intra.is_some(),
        };
        if intra_on_top {
            current.copy_from(trial);
        }
        let children = if intra_on_top { [inter, intra] } else { [intra, inter] };
        children.iter().flatten().for_each(|child| stack.push_child(parent, rank, child));
        children[1].is_some()
    }
}
