//! Moves computations out of loops.

use crate::code::flow::Flow;
use crate::code::{BlockId, Function};

/// What does not change in a loop is computed before it.
pub fn hoist(function: &mut Function) {
    let flow = function.add_preheaders();
    let (frequencies, mut homes) = (flow.frequencies(function), function.homes());
    for found in &flow.loops {
        let Some(preheader) = flow.preheader(function, found) else { continue };
        let is_hot = |id: &&BlockId| frequencies[id.index()] >= frequencies[preheader.index()];
        for &id in found.blocks.iter().filter(is_hot) {
            let invariant = function[id].insts.extract_if(.., |inst| {
                let moves = inst.is_pure()
                    && inst.sources.iter().all(|reg| !flow.contains(found, homes[reg.index()]));
                if moves {
                    homes[inst.results[0].index()] = preheader;
                }
                moves
            });
            let invariant: Vec<_> = invariant.collect();
            function[preheader].insts.extend(invariant);
        }
    }
}

/// What only one block after a loop needs is computed there.
pub fn sink(function: &mut Function) {
    let flow = Flow::of(function);
    let frequencies = flow.frequencies(function);
    let mut users: Vec<Vec<BlockId>> = function.table(Vec::new());
    for id in function.ids() {
        let block = &function[id];
        block
            .phis
            .iter()
            .flat_map(|phi| &phi.inputs)
            .for_each(|(from, reg)| users[reg.index()].push(*from));
        let read = block.insts.iter().flat_map(|inst| &inst.sources).chain(&block.exit.sources);
        read.for_each(|reg| users[reg.index()].push(id));
    }
    for &id in flow.order.iter().rev() {
        let Some(around) = flow.loop_of(id) else { continue };
        let mut kept = Vec::new();
        for inst in std::mem::take(&mut function[id].insts).into_iter().rev() {
            let own = inst.results.first().map_or(&[][..], |result| &users[result.index()]);
            let only = own
                .first()
                .copied()
                .filter(|first| inst.is_pure() && own.iter().all(|user| user == first));
            let is_better = |user: &BlockId| {
                let is_further_out =
                    flow.loop_of(*user).is_none_or(|outer| flow.contains(outer, id));
                !flow.contains(around, *user)
                    && is_further_out
                    && frequencies[user.index()] < frequencies[id.index()]
            };
            let Some(user) = only.filter(is_better) else {
                kept.push(inst);
                continue;
            };
            for source in &inst.sources {
                users[source.index()]
                    .iter_mut()
                    .find(|old| **old == id)
                    .map(|old| *old = user)
                    .unwrap_or_default();
            }
            function[user].insts.insert(0, inst);
        }
        kept.reverse();
        function[id].insts = kept;
    }
}
