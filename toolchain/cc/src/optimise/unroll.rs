//! Unrolls small counted loops.

use super::alignment::Residues;
use super::counted::{Counted, Induction};
use super::loops::improve_loops;
use super::replicate::{Plan, Planned, replicate};
use crate::code::Function;
use crate::code::builder::Builder;
use crate::options::Tuning;
use crate::schedule::graph::LoopGraph;

/// In a pass of this many cycles, the counting and the branch hardly matter.
const LONG_PASS: u32 = 12;

/// The turns after which every pointer that starts at a known place in a quadword is there again.
fn turns_to_realign(code: &Builder, counted: &Counted, inductions: &[Induction]) -> u32 {
    let (residues, insts) = (Residues::of(code.function), &code.function[counted.block].insts);
    let is_pointer = |induction: &&Induction| {
        insts.iter().any(|inst| inst.memory().is_some() && inst.address() == [induction.current])
    };
    let placed = inductions
        .iter()
        .filter(is_pointer)
        .filter(|induction| residues.get(induction.initial).within_quadword(0).is_some());
    placed
        .filter_map(|induction| Some(16 >> (induction.constant_step()? | 16).trailing_zeros()))
        .max()
        .unwrap_or(1)
}

/// Returns whether it unrolled any.
pub fn unroll(function: &mut Function, tuning: &Tuning) -> bool {
    improve_loops(function, tuning, |code, counted, inductions, room| {
        let graph =
            LoopGraph::of(&code.function[counted.block], counted.block, &[], &tuning.pipeline)?;
        let (size, issue) = (code.function[counted.block].insts.len(), graph.issue_bound());
        let overlapping = if graph.recurrence_bound() > issue + 1 {
            1
        } else {
            LONG_PASS.div_ceil(issue).next_power_of_two()
        };
        let most = counted.turns(code).map_or(16, |turns| (turns / 2).max(1));
        let wanted = [
            turns_to_realign(code, counted, inductions).max(overlapping),
            overlapping,
            overlapping / 2,
        ];
        // Pipelining will want room for a few times as much.
        let copies = wanted
            .into_iter()
            .find(|copies| *copies <= most && *copies as usize * size <= room / 2)
            .filter(|copies| *copies > 1)?;
        let step = (0..size).map(|index| Planned { index, stage: 0, rebased: None }).collect();
        replicate(code, counted, &Plan { step, stages: 1, copies });
        Some(copies as usize * size)
    })
}
