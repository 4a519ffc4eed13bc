//! Removes what does nothing: dead code, needless phis, and blocks that only lead on.

use crate::code::flow::Flow;
use crate::code::{Block, BlockId, Function, Reg, Way};

/// Registers that stand for others.
pub struct Renames(Vec<Reg>);

impl Renames {
    pub fn new(function: &Function) -> Renames {
        Renames((0..function.registers).map(Reg).collect())
    }

    pub fn insert(&mut self, old: Reg, new: Reg) {
        self.0[old.index()] = new;
    }

    pub fn get(&self, mut reg: Reg) -> Reg {
        while let Some(&next) = self.0.get(reg.index()).filter(|next| **next != reg) {
            reg = next;
        }
        reg
    }

    pub fn apply(&self, function: &mut Function) {
        function
            .blocks
            .iter_mut()
            .flat_map(Block::sources_mut)
            .for_each(|reg| *reg = self.get(*reg));
    }
}

pub fn remove_dead_code(function: &mut Function) {
    let (mut inputs, mut pending) = (function.table(crate::code::Regs::new()), Vec::new());
    for block in &function.blocks {
        for phi in &block.phis {
            inputs[phi.result.index()] = phi.inputs.iter().map(|input| input.1).collect();
        }
        for inst in &block.insts {
            match inst.is_removable() {
                true => inputs[inst.results[0].index()] = inst.sources.clone(),
                false => pending.extend(&inst.sources),
            }
        }
        pending.extend(&block.exit.sources);
    }
    let mut needed = function.table(false);
    while let Some(reg) = pending.pop() {
        needed[Reg::index(reg)] = true;
        pending.extend(std::mem::take(&mut inputs[reg.index()]));
    }
    for block in &mut function.blocks {
        block.phis.retain(|phi| needed[phi.result.index()]);
        block.insts.retain(|inst| !inst.is_removable() || needed[inst.results[0].index()]);
    }
}

/// Empties the blocks that cannot be reached, and drops the phis that merge nothing.
pub fn prune(function: &mut Function) {
    let (flow, mut renames) = (Flow::of(function), Renames::new(function));
    for id in function.ids() {
        let block = &mut function[id];
        if !flow.reaches(id) {
            *block = Block { names: std::mem::take(&mut block.names), ..Block::default() };
        }
        let mut predecessors = flow.predecessors(id).to_vec();
        predecessors.sort();
        block.phis.iter_mut().for_each(|phi| {
            phi.inputs.retain(|input| predecessors.binary_search(&input.0).is_ok())
        });
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &id in &flow.order {
            function[id].phis.retain(|phi| {
                let mut others = phi
                    .inputs
                    .iter()
                    .map(|input| renames.get(input.1))
                    .filter(|reg| *reg != phi.result);
                let only = others.next().filter(|first| others.all(|reg| reg == *first));
                only.inspect(|only| renames.insert(phi.result, *only));
                changed |= only.is_some();
                only.is_none()
            });
        }
    }
    renames.apply(function);
    remove_dead_code(function);
}

/// Leads edges past a block that only jumps on.
fn bypass(function: &mut Function, predecessors: &mut [Vec<BlockId>], empty: BlockId) {
    let Some(target) = function[empty].exit.successors().next().filter(|target| *target != empty)
    else {
        return;
    };
    for from in std::mem::take(&mut predecessors[empty.index()]) {
        let exit = &function[from].exit;
        if exit.way == Way::Indirect || exit.successors().any(|other| other == target) {
            predecessors[empty.index()].push(from);
            continue;
        }
        function[from].exit.retarget(empty, target);
        predecessors[target.index()].push(from);
        function[target].phis.iter_mut().for_each(|phi| phi.inputs.push((from, phi.input(empty))));
    }
}

pub fn bypass_empty_blocks(function: &mut Function) {
    let flow = Flow::of(function);
    let mut predecessors: Vec<_> =
        function.ids().map(|id| flow.predecessors(id).to_vec()).collect();
    for &id in &flow.order {
        let block = &function[id];
        if block.exit.way == Way::Jump && block.insts.is_empty() && block.phis.is_empty() {
            bypass(function, &mut predecessors, id);
        }
    }
}

/// Joins each block to a successor that nothing else leads to.
pub fn join_blocks(function: &mut Function) {
    let flow = Flow::of(function);
    for &id in &flow.order {
        while let (Way::Jump, &[(next, _)]) =
            (&function[id].exit.way, &function[id].exit.targets[..])
            && flow.predecessors(next).len() == 1
            && function[next].names.is_empty()
            && function[next].phis.is_empty()
        {
            let Block { insts, exit, .. } = std::mem::take(&mut function[next]);
            exit.successors().for_each(|after| function[after].rename_predecessor(next, id));
            function[id].insts.extend(insts);
            function[id].exit = exit;
        }
    }
}

pub fn tidy(function: &mut Function) {
    prune(function);
    bypass_empty_blocks(function);
    prune(function);
    join_blocks(function);
}
