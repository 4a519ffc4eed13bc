//! Shares a function's room to grow among its loops.

use super::counted::{Counted, Induction, Simple};
use crate::code::builder::Builder;
use crate::code::{BlockId, Function};
use crate::options::Tuning;
use std::collections::BTreeSet;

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
