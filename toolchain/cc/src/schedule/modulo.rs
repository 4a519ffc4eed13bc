//! Software pipelining, by Rau's iterative modulo scheduling.

use super::bundle::steady_cycles;
use super::graph::{Edge, LoopGraph, blocked_cycles};
use super::list;
use crate::code::{Function, Inst, Kind};
use crate::optimise::loops::improve_loops;
use crate::optimise::replicate::{Plan, Planned, replicate};
use crate::options::Tuning;
use cellsim_core::isa::Op;
use std::cmp::Reverse;

pub const MOST_STAGES: u32 = 6;
const MOST_REGISTERS: u32 = 108;
/// Each instruction may be placed about this often before an interval is given up.
const ATTEMPTS: usize = 8;
/// The turns that a loop is guessed to make when that is not known.
const GUESSED_TURNS: u32 = 64;

/// When each instruction issues, if a turn starts every `interval` cycles.
struct Schedule<'a> {
    graph: &'a LoopGraph<'a>,
    interval: u32,
    times: Vec<u32>,
}

impl<'a> Schedule<'a> {
    fn find(graph: &'a LoopGraph<'a>, interval: u32) -> Option<Schedule<'a>> {
        let (heights, count) = (graph.heights(interval)?, graph.insts.len());
        let (mut before, mut after) =
            (vec![Vec::<Edge>::new(); count], vec![Vec::<Edge>::new(); count]);
        for edge in graph.edges.iter().filter(|edge| edge.from != edge.to) {
            before[edge.to].push(*edge);
            after[edge.from].push(*edge);
        }
        let slots = |node: usize, time: u32| {
            let (class, blocked) = (
                graph.insts[node].class(),
                blocked_cycles(graph.insts[node].class(), graph.pipeline),
            );
            let pipes = if blocked > 0 {
                0..2
            } else {
                u32::from(class.is_odd())..1 + u32::from(class.is_odd())
            };
            (time..=time + blocked).flat_map(move |cycle| {
                pipes.clone().map(move |pipe| (cycle % interval * 2 + pipe) as usize)
            })
        };
        let (mut times, mut last, mut owners) =
            (vec![None::<u32>; count], vec![None; count], vec![None; 2 * interval as usize]);
        for _ in 0..ATTEMPTS * count {
            let unplaced = (0..count).filter(|node| times[*node].is_none());
            let Some(node) = unplaced.max_by_key(|node| (heights[*node], Reverse(*node))) else {
                let times: Vec<_> = times.into_iter().flatten().collect();
                let first = times.iter().min().copied().unwrap_or(0);
                return Some(Schedule {
                    graph,
                    interval,
                    times: times.iter().map(|time| time - first).collect(),
                });
            };
            let earliest_after = |edge: &Edge, time: u32| {
                (time + edge.latency).saturating_sub(edge.turns * interval)
            };
            let earliest = before[node]
                .iter()
                .filter_map(|edge| Some(earliest_after(edge, times[edge.from]?)))
                .max()
                .unwrap_or(0);
            let free = (earliest..earliest + interval)
                .find(|time| slots(node, *time).all(|slot| owners[slot].is_none()));
            let time =
                free.unwrap_or(last[node].map_or(earliest, |last: u32| earliest.max(last + 1)));
            let too_early = after[node].iter().filter(|edge| {
                times[edge.to].is_some_and(|then| then < earliest_after(edge, time))
            });
            let evicted: Vec<_> = slots(node, time)
                .filter_map(|slot| owners[slot])
                .chain(too_early.map(|edge| edge.to))
                .collect();
            for other in evicted {
                times[other]
                    .take()
                    .into_iter()
                    .flat_map(|then| slots(other, then))
                    .for_each(|slot| owners[slot] = None);
            }
            slots(node, time).for_each(|slot| owners[slot] = Some(node));
            (times[node], last[node]) = (Some(time), Some(time));
        }
        None
    }

    fn stage(&self, node: usize) -> u32 {
        self.times[node] / self.interval
    }

    /// The order within a step.
    fn row(&self, node: usize) -> (u32, bool) {
        (self.times[node] % self.interval, self.graph.insts[node].class().is_odd())
    }

    /// For each node, how many of its results are in use at once.
    fn overlaps(&self) -> Vec<u32> {
        let mut overlaps: Vec<_> =
            self.graph.insts.iter().map(|inst| inst.results.len() as u32).collect();
        for edge in self.graph.edges.iter().filter(|edge| edge.is_value) {
            let steps = self.stage(edge.to) + edge.turns - self.stage(edge.from);
            overlaps[edge.from] =
                overlaps[edge.from].max(steps + u32::from(self.row(edge.to) > self.row(edge.from)));
        }
        overlaps
    }

    fn plan(&self) -> Plan {
        let mut nodes: Vec<_> = (0..self.times.len()).collect();
        nodes.sort_by_key(|node| self.row(*node));
        let copies = self.overlaps().into_iter().fold(1, u32::max);
        let planned = |&node: &usize| {
            let rebased = self.graph.bases[node].and_then(|induction| {
                let update = self.graph.writer(induction.next)?;
                // With two copies, the old value can serve until the new one is ready.
                let delay = if copies > 1 { self.graph.pipeline.fixed_cycles } else { 0 };
                let is_after = self.row(node) > (self.row(update).0 + delay, false);
                Some((
                    induction,
                    self.stage(node) as i32 - self.stage(update) as i32 + i32::from(is_after),
                ))
            });
            Planned { index: self.graph.positions[node], stage: self.stage(node), rebased }
        };
        let stages = nodes.iter().map(|node| self.stage(*node) + 1).max().unwrap_or(1);
        Plan { step: nodes.iter().map(planned).collect(), stages, copies }
    }
}

/// Returns whether it pipelined any.
pub fn pipeline_loops(function: &mut Function, tuning: &Tuning) -> bool {
    improve_loops(function, tuning, |code, counted, inductions, room| {
        let mut block = code.function[counted.block].clone();
        let successions: Vec<_> =
            block.phis.iter().map(|phi| (phi.result, phi.input(counted.block))).collect();
        let graph = LoopGraph::of(
            &code.function[counted.block],
            counted.block,
            inductions,
            &tuning.pipeline,
        )?;
        list::order(&mut block, Vec::new(), &successions, &tuning.pipeline);
        block.insts.push(Inst::new(
            Kind::Branch(Op::Brnz, None),
            &[],
            &block.exit.sources,
            0,
            block.exit.line,
        ));
        let plain = steady_cycles(&block.insts, &successions, &tuning.pipeline);
        let known = counted.turns(code);
        let turns = known.unwrap_or(GUESSED_TURNS / (block.looping.extra_turns + 1));

        let mut invariants: Vec<_> =
            block.sources().filter(|source| !block.results().any(|own| own == *source)).collect();
        invariants.sort();
        invariants.dedup();
        let cycles_with = |interval: u32| {
            let schedule = Schedule::find(&graph, interval)?;
            let plan = schedule.plan();
            let (filling, size) =
                (plan.stages - 1, plan.step.len() * (plan.stages - 1 + plan.copies) as usize);
            let long_lived: u32 =
                schedule.overlaps().into_iter().filter(|overlap| *overlap > 1).sum();
            let registers = invariants.len() as u32 + long_lived + plan.step.len() as u32 / 4;
            let fits = (2..=MOST_STAGES).contains(&plan.stages)
                && size <= room
                && registers <= MOST_REGISTERS;
            let passes = turns
                .checked_sub(filling)
                .map(|rest| rest / plan.copies)
                .filter(|passes| fits && *passes > 1)?;
            let left = if known.is_some() {
                2 * ((turns - filling) % plan.copies)
            } else {
                plan.copies - 1
            };
            let overhead = if known.is_some() { 4 } else { 2 * tuning.pipeline.branch_miss_cycles };
            let in_kernel = u64::from(passes) * u64::from(plan.copies * interval + 1);
            Some((
                in_kernel + u64::from(2 * filling * interval + left * plain / 2 + overhead),
                size,
                plan,
            ))
        };
        let least = graph.issue_bound().max(graph.recurrence_bound());
        let intervals = (least..plain).step_by(1 + least as usize / 48).take(8);
        let (cycles, size, plan) = intervals
            .filter_map(cycles_with)
            .min_by_key(|(cycles, size, _)| cycles + *size as u64 / 16)?;
        if cycles * 20 > u64::from(turns) * u64::from(plain) * 19 {
            return None;
        }
        let kernel = replicate(code, counted, &plan);
        code.function[kernel].looping.is_pipelined = true;
        Some(size)
    })
}
