//! List scheduling: in each cycle, each pipe takes the ready instruction that most is waiting for.

use super::bundle::uses_port;
use super::graph::{Edge, blocked_cycles, straight_edges};
use crate::code::{Block, Inst, Reg};
use cellsim_core::config::Pipeline;
use cellsim_core::isa::Class;
use std::cmp::Reverse;

/// Longer runs are cut, since the work grows with the square of this.
const LONGEST_RUN: usize = 400;
/// With so many values waiting for their last use, the source's order is kept, to avoid spills.
const MOST_VALUES: usize = 84;

#[derive(Clone, Default)]
struct Node {
    successors: Vec<Edge>,
    /// The writers of its sources.
    writers: Vec<usize>,
    waits_for: usize,
    readers_left: usize,
    ready: u32,
    height: u32,
    issued: Option<u32>,
}

/// A run of instructions without a barrier, and what is known of what comes after it.
struct Run<'a> {
    insts: Vec<&'a Inst>,
    /// The rest may be left out.
    required: usize,
    /// The registers that the next instruction reads.
    awaited: &'a [Reg],
    /// Pairs of registers of which the second is to take the place of the first.
    successions: &'a [(Reg, Reg)],
    pipeline: &'a Pipeline,
}

impl Run<'_> {
    fn nodes(&self) -> Vec<Node> {
        let mut edges = straight_edges(&self.insts, self.pipeline);
        for (old, new) in self.successions {
            if let Some(to) =
                self.insts[..self.required].iter().position(|inst| inst.results.contains(new))
            {
                edges.extend(
                    (0..to)
                        .filter(|from| self.insts[*from].sources.contains(old))
                        .map(|from| Edge::order(from, to, 0)),
                );
            }
        }
        let mut nodes = vec![Node::default(); self.insts.len()];
        for edge in edges {
            nodes[edge.to].waits_for += 1;
            nodes[edge.from].successors.push(edge);
            if edge.is_value {
                nodes[edge.to].writers.push(edge.from);
                nodes[edge.from].readers_left += 1;
            }
        }
        for (index, inst) in self.insts.iter().enumerate().rev() {
            let latency = self.pipeline.latency(inst.class());
            // What the next instruction does not wait for may finish in its shadow.
            let own = if inst.results.iter().any(|result| self.awaited.contains(result)) {
                latency + 1
            } else {
                latency / 2
            };
            let counted = nodes[index]
                .successors
                .iter()
                .filter(|edge| (edge.to < self.required) == (index < self.required));
            nodes[index].height =
                counted.map(|edge| edge.latency.max(1) + nodes[edge.to].height).fold(own, u32::max);
        }
        nodes
    }

    /// The positions of the instructions, in their new order.
    fn order(&self) -> Vec<usize> {
        let (mut nodes, mut order) = (self.nodes(), Vec::new());
        let mut candidates: Vec<_> =
            (0..nodes.len()).filter(|index| nodes[*index].waits_for == 0).collect();
        let (mut cycle, mut end, mut oldest, mut values, mut port_run) = (0, 0, 0, 0, 0);
        while oldest < self.required || cycle < end {
            let (mut used_port, mut blocked) = (false, 0);
            for is_odd in [false, true] {
                let can_issue = |index: &usize| {
                    let class = self.insts[*index].class();
                    let starves_fetch = uses_port(class)
                        && port_run + 1 >= self.pipeline.prefetch_window_cycles.max(2);
                    let is_allowed = values < MOST_VALUES || *index <= oldest + 4;
                    class.is_odd() == is_odd
                        && nodes[*index].ready <= cycle
                        && blocked == 0
                        && is_allowed
                        && !starves_fetch
                };
                let best = candidates.iter().copied().filter(can_issue).max_by_key(|index| {
                    (*index < self.required, nodes[*index].height, Reverse(*index))
                });
                let Some(index) = best else { continue };
                let class: Class = self.insts[index].class();
                candidates.retain(|other| *other != index);
                order.push(index);
                nodes[index].issued = Some(cycle);
                values += usize::from(nodes[index].readers_left > 0);
                for writer in std::mem::take(&mut nodes[index].writers) {
                    nodes[writer].readers_left -= 1;
                    values -= usize::from(nodes[writer].readers_left == 0);
                }
                for edge in std::mem::take(&mut nodes[index].successors) {
                    let next = &mut nodes[edge.to];
                    (next.ready, next.waits_for) =
                        (next.ready.max(cycle + edge.latency), next.waits_for - 1);
                    candidates.extend((next.waits_for == 0).then_some(edge.to));
                }
                if self.insts[index].results.iter().any(|result| self.awaited.contains(result)) {
                    end = end.max(cycle + self.pipeline.latency(class));
                }
                (used_port, blocked) = (uses_port(class), blocked_cycles(class, self.pipeline));
                oldest += nodes[oldest..].iter().take_while(|node| node.issued.is_some()).count();
            }
            port_run = if used_port { port_run + 1 } else { 0 };
            cycle += 1 + blocked;
        }
        order
    }
}

/// Reorders a block. Cycles in which nothing else can issue take instructions from `spare`, and
/// the results of those are returned.
pub fn order(
    block: &mut Block,
    spare: Vec<Inst>,
    successions: &[(Reg, Reg)],
    pipeline: &Pipeline,
) -> Vec<Reg> {
    let (insts, mut taken) = (std::mem::take(&mut block.insts), Vec::new());
    let mut rest = &insts[..];
    loop {
        let length = rest.iter().take(LONGEST_RUN).take_while(|inst| !inst.is_barrier()).count();
        let next = rest.get(length);
        let optional = if next.is_none() { &spare[..] } else { &[] };
        let awaited = next.map_or(&block.exit.sources, |next| &next.sources);
        let run = Run {
            insts: rest[..length].iter().chain(optional).collect(),
            required: length,
            awaited,
            successions,
            pipeline,
        };
        for index in run.order() {
            taken.extend(run.insts[index].results.iter().filter(|_| index >= length));
            block.insts.push(run.insts[index].clone());
        }
        let Some(next) = next else { return taken };
        block.insts.push(next.clone());
        rest = &rest[length + 1..];
    }
}
