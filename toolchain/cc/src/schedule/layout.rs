//! Puts blocks in order, so that the likeliest ways need no branch.

use crate::code::flow::Flow;
use crate::code::{BlockId, Function, Inst, Kind, Reg, Way};
use cellsim_core::isa::Op;

pub fn as_written(function: &Function, flow: &Flow) -> Vec<BlockId> {
    function.ids().filter(|id| flow.reaches(*id)).collect()
}

/// Joins blocks into chains along the busiest edges first, after Pettis and Hansen.
pub fn by_frequency(function: &Function, flow: &Flow, frequencies: &[f32]) -> Vec<BlockId> {
    let mut edges = Vec::new();
    for &from in flow.order.iter().filter(|id| function[**id].exit.way != Way::Indirect) {
        for (to, probability) in flow.odds(function, from) {
            // A loop must branch somewhere, and one hint before it serves best for the way back.
            let discount = if flow.dominates(to, from) { 0.6 } else { 1.0 };
            edges.push((frequencies[from.index()] * probability * discount, from, to));
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let count = function.blocks.len();
    let (mut next, mut is_follower) = (vec![None; count], vec![false; count]);
    // For the first and the last block of a chain, the block at its other end.
    let mut other_end: Vec<_> = function.ids().collect();
    for (_, from, to) in edges {
        if next[from.index()].is_none() && !is_follower[to.index()] && other_end[from.index()] != to
        {
            (next[from.index()], is_follower[to.index()]) = (Some(to), true);
            let (first, last) = (other_end[from.index()], other_end[to.index()]);
            (other_end[first.index()], other_end[last.index()]) = (last, first);
        }
    }
    let heads = flow.order.iter().filter(|id| !is_follower[id.index()]);
    heads.flat_map(|head| std::iter::successors(Some(*head), |id| next[id.index()])).collect()
}

/// The instructions that end a block, when `next` lies after it.
pub fn branches(function: &Function, flow: &Flow, id: BlockId, next: Option<BlockId>) -> Vec<Inst> {
    let exit = &function[id].exit;
    let branch = |op, target, sources: &[Reg]| {
        Inst::new(Kind::Branch(op, target), &[], sources, 0, exit.line)
    };
    let jump = |target: BlockId| (Some(target) != next).then(|| branch(Op::Br, Some(target), &[]));
    match (&exit.way, &flow.odds(function, id)[..]) {
        (Way::Jump, &[(target, _)]) => jump(target).into_iter().collect(),
        (Way::Branch { .. }, &[(yes, likelihood), (no, _)]) => {
            let branches_on_zero = Some(yes) == next || Some(no) != next && likelihood < 0.5;
            let (op, taken, other) =
                if branches_on_zero { (Op::Brz, no, yes) } else { (Op::Brnz, yes, no) };
            [branch(op, Some(taken), &exit.sources)].into_iter().chain(jump(other)).collect()
        }
        (Way::Indirect, _) => vec![branch(Op::Bi, None, &exit.sources)],
        (Way::Return, _) => vec![branch(Op::Bi, None, &[Reg::LINK])],
        // A program that gets here halts, and does not run on into whatever follows.
        _ => vec![Inst::new(Kind::Machine(Op::Heq), &[], &[Reg::STACK; 2], 0, exit.line)],
    }
}
