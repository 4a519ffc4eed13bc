//! Unrolls small counted loops.

use super::alignment::Residues;
use super::counted::{Counted, Induction, Simple};
use super::replicate::{Plan, Planned, replicate};
use crate::code::builder::Builder;
use crate::code::{BlockId, Function};
use crate::options::Tuning;
use crate::schedule::graph::LoopGraph;
use std::collections::BTreeSet;

/// In a pass of this many cycles, the counting and the branch hardly matter.
const LONG_PASS: u32 = 12;

/// Offers each counted loop to `improve`, hottest first, until the function has grown enough.
/// That is told how many instructions it may add, and says how many it did.
pub fn improve_loops(
    function: &mut Function,
    tuning: &Tuning,
    mut improve: impl FnMut(&mut Builder, &Counted, &[Induction], usize) -> Option<usize>,
) -> bool {
    let (mut room, mut offered) = (tuning.function_growth, BTreeSet::<BlockId>::new());
    offered.extend(function.ids().filter(|id| function[*id].looping.is_remainder));
    'changed: while room > 0 {
        let flow = function.add_preheaders();
        let (homes, frequencies) = (function.homes(), flow.frequencies(function));
        let mut candidates: Vec<_> = flow
            .loops
            .iter()
            .filter(|found| found.blocks.len() == 1 && !offered.contains(&found.header))
            .collect();
        candidates.sort_by(|a, b| {
            frequencies[b.header.index()].total_cmp(&frequencies[a.header.index()])
        });
        let hottest = flow.order.iter().map(|id| frequencies[id.index()]).fold(0.0, f32::max);
        let mut code = Builder::new(function);
        for found in candidates {
            offered.insert(found.header);
            let Some(simple) = Simple::of(&code, &flow, found, &homes) else { continue };
            let Some(counted) = simple.counted(&code) else { continue };
            // A loop that runs far less than the hottest is worth little room.
            let share = if frequencies[found.header.index()] * 100.0 < hottest { 4 } else { 1 };
            let before = code.function.blocks.len() as u32;
            if let Some(added) = improve(
                &mut code,
                &counted,
                &simple.inductions,
                room.min(tuning.loop_instructions / share),
            ) {
                room = room.saturating_sub(added);
                offered.extend((before..code.function.blocks.len() as u32).map(BlockId));
                super::tidy::prune(function);
                continue 'changed;
            }
        }
        break;
    }
    room < tuning.function_growth
}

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
