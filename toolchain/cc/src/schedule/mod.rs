//! Orders instructions for the two pipes, by the latencies in the machine file.

mod bundle;
pub mod graph;
mod hints;
mod layout;
mod list;
mod modulo;

pub use bundle::{Bundle, steady_cycles};

use crate::code::flow::Flow;
use crate::code::{BlockId, Function, Inst};
use crate::optimise::{combine, tidy};
use crate::options::Tuning;
use cellsim_core::isa::Class;

/// A function's instructions in their final order, cycle by cycle.
pub struct Listing {
    pub blocks: Vec<(BlockId, Vec<Bundle>)>,
}

/// The instructions of `next` that could as well run before the branch that leads there.
fn movable_up(function: &Function, next: BlockId, feeds_busy_phi: &[bool]) -> Vec<Inst> {
    const MOST: usize = 24;
    let mut stuck: Vec<_> = function[next].phis.iter().map(|phi| phi.result).collect();
    let can_move = |inst: &&Inst| {
        let is_cheap = inst.is_pure()
            && inst.class() != Class::Double
            && !feeds_busy_phi[inst.results[0].index()];
        let moves = is_cheap && !inst.sources.iter().any(|source| stuck.contains(source));
        stuck.extend(inst.results.iter().filter(|_| !moves));
        moves
    };
    function[next]
        .insts
        .iter()
        .take_while(|inst| !inst.is_barrier())
        .take(4 * MOST)
        .filter(can_move)
        .take(MOST)
        .cloned()
        .collect()
}

/// Pipelines loops, orders each block, and fills its idle cycles from the likeliest successor.
pub fn before_allocation(function: &mut Function, tuning: &Tuning) {
    if modulo::pipeline_loops(function, tuning) {
        tidy::tidy(function);
    }
    combine::make_constants(function);
    if !tuning.optimises {
        return;
    }
    // A loop's first values are then copied into place before it, and not on the way past it.
    let flow = function.add_preheaders();
    let (uses, mut feeds_busy_phi) = (function.use_counts(), function.table(false));
    for phi in function
        .blocks
        .iter()
        .flat_map(|block| &block.phis)
        .filter(|phi| uses[phi.result.index()] > 1)
    {
        phi.inputs.iter().for_each(|input| feeds_busy_phi[input.1.index()] = true);
    }
    for &id in &flow.order {
        if flow.predecessors(id).contains(&id) {
            let graph = graph::LoopGraph::of(&function[id], id, &[], &tuning.pipeline);
            function[id].looping.recurrence = graph.map_or(0, |graph| graph.recurrence_bound());
        }
        if function[id].looping.is_pipelined {
            continue;
        }
        let likeliest = flow
            .odds(function, id)
            .into_iter()
            .filter(|next| flow.predecessors(next.0) == [id])
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let spare =
            likeliest.map_or(Vec::new(), |(next, _)| movable_up(function, next, &feeds_busy_phi));
        let phis = function[id]
            .exit
            .successors()
            .filter(|next| flow.dominates(*next, id))
            .flat_map(|header| &function[header].phis);
        let successions: Vec<_> = phis.map(|phi| (phi.result, phi.input(id))).collect();
        let moved = list::order(&mut function[id], spare, &successions, &tuning.pipeline);
        if let Some((next, _)) = likeliest {
            function[next]
                .insts
                .retain(|inst| !inst.results.iter().any(|result| moved.contains(result)));
        }
    }
}

/// Orders each block again with its copies and spills, lays the blocks out, and adds hints.
pub fn after_allocation(function: &mut Function, tuning: &Tuning) -> Listing {
    if tuning.optimises {
        tidy::bypass_empty_blocks(function);
        for block in function.blocks.iter_mut().filter(|block| !block.looping.is_pipelined) {
            list::order(block, Vec::new(), &[], &tuning.pipeline);
        }
    }
    let flow = Flow::of(function);
    let frequencies = flow.frequencies(function);
    let order = if tuning.optimises {
        layout::by_frequency(function, &flow, &frequencies)
    } else {
        layout::as_written(function, &flow)
    };
    let bundled = |(position, &id): (usize, &BlockId)| {
        let branches = layout::branches(function, &flow, id, order.get(position + 1).copied());
        (id, bundle::bundles(function[id].insts.iter().chain(&branches), &tuning.pipeline))
    };
    let mut listing = Listing { blocks: order.iter().enumerate().map(bundled).collect() };
    if tuning.hints_branches {
        hints::add_hints(&mut listing, function, &flow, &frequencies, &tuning.pipeline);
        bundle::align_pairs(&mut listing);
    }
    listing
}
