//! If-conversion: computes both sides of a short branch, and selects.

use crate::code::builder::Builder;
use crate::code::flow::Flow;
use crate::code::memory::Origin;
use crate::code::{BlockId, Exit, Function, Inst, Kind, Reg, Way};
use crate::options::Tuning;
use cellsim_core::isa::{Class, Op};

struct Conversion<'a> {
    code: Builder<'a>,
    flow: &'a Flow,
    tuning: &'a Tuning,
    /// Blocks that this round has changed, and of which `flow` may no longer be true.
    changed: Vec<bool>,
}

impl Conversion<'_> {
    /// Roughly the cycles that `inst` adds, if it may run when the program would not have run it.
    fn cost(&self, inst: &Inst) -> Option<u32> {
        let pipeline = &self.tuning.pipeline;
        match &inst.kind {
            Kind::Constant(_) | Kind::Address(_) => Some(0),
            Kind::Multiply => Some(pipeline.multiply_cycles),
            // Any other memory may be the target of a DMA command that is under way.
            Kind::Read(access)
                if access.memory.origin == Origin::Constant && !access.memory.volatile =>
            {
                Some(pipeline.load_cycles)
            }
            _ if inst.class() == Class::Double && inst.is_pure() => {
                Some(1 + pipeline.double_block_cycles)
            }
            _ => inst.is_pure().then(|| pipeline.latency(inst.class()).div_ceil(3)),
        }
    }

    /// The cost of a block that only `head` leads to, and that has no effect.
    fn cost_of_side(&self, head: BlockId, side: BlockId) -> Option<u32> {
        let block = &self.code.function[side];
        let is_own = self.flow.predecessors(side) == [head] && !self.changed[side.index()];
        (is_own && block.names.is_empty())
            .then(|| block.insts.iter().map(|inst| self.cost(inst)).sum())?
    }

    /// Whether `from`'s branch goes to `target`.
    fn truth(&mut self, from: BlockId, target: BlockId) -> Reg {
        let exit = self.code.function[from].exit.clone();
        let (truth, when) = match exit.way {
            Way::Branch { is_truth: true } => (exit.sources[0], 0),
            _ => (self.code.binary(Op::Ceq, exit.sources[0], 0), 1),
        };
        if exit.targets[when].0 == target { truth } else { self.code.not(truth) }
    }

    fn absorb(&mut self, side: BlockId) {
        let insts = std::mem::take(&mut self.code.function[side].insts);
        self.code.function[self.code.block].insts.extend(insts);
        self.changed[side.index()] = true;
    }

    /// The phis of `join` take from the current block what they took from `yes` or `no`.
    fn select_inputs(&mut self, join: BlockId, truth: Reg, [yes, no]: [BlockId; 2]) {
        for index in 0..self.code.function[join].phis.len() {
            let phi = self.code.function[join].phis[index].clone();
            let mask = if phi.is_word { truth } else { self.code.unary(Op::Fsm, truth) };
            let selected = self.code.select(mask, phi.input(yes), phi.input(no));
            let inputs = &mut self.code.function[join].phis[index].inputs;
            inputs.retain(|input| input.0 != yes && input.0 != no);
            inputs.push((self.code.block, selected));
        }
    }

    fn selects(&self, join: BlockId, [yes, no]: [BlockId; 2]) -> u32 {
        self.code.function[join].phis.iter().filter(|phi| phi.input(yes) != phi.input(no)).count()
            as u32
    }

    /// Two ways that meet again, of which one may be empty.
    fn convert_diamond(&mut self, head: BlockId, odds: [(BlockId, f32); 2]) -> Option<()> {
        let through = |side: BlockId| {
            let exit = &self.code.function[side].exit;
            let cost = self.cost_of_side(head, side).filter(|_| exit.way == Way::Jump);
            cost.map_or((head, side, 0), |cost| (side, exit.targets[0].0, cost))
        };
        let [(yes, join, yes_cost), (no, other, no_cost)] = odds.map(|(side, _)| through(side));
        if join != other || self.changed[join.index()] {
            return None;
        }
        let wasted = yes_cost as f32 * odds[1].1
            + no_cost as f32 * odds[0].1
            + self.selects(join, [yes, no]) as f32;
        // A taken branch costs a miss, and a diamond takes one either way.
        let misses =
            odds[0].1.min(odds[1].1).max(0.15) + if yes != head && no != head { 0.3 } else { 0.1 };
        if wasted > misses * self.tuning.pipeline.branch_miss_cycles as f32 {
            return None;
        }
        let truth = self.truth(head, odds[0].0);
        [yes, no].into_iter().filter(|side| *side != head).for_each(|side| self.absorb(side));
        self.select_inputs(join, truth, [yes, no]);
        self.code.function[head].exit = Exit::jump(join, self.code.line);
        Some(())
    }

    /// Whether `store` is an unguarded one to what `head` has just read. Reading that again is safe.
    fn is_update(&self, head: BlockId, store: &Inst) -> bool {
        let (Kind::Write(written), [_, _]) = (&store.kind, &store.sources[..]) else {
            return false;
        };
        let is_same = |inst: &Inst| {
            matches!(&inst.kind, Kind::Read(read) if read == written && !read.memory.volatile)
                && (inst.address(), inst.immediate) == (store.address(), store.immediate)
        };
        let latest = self.code.function[head].insts.iter().rev();
        latest.take_while(|inst| inst.is_removable()).any(is_same)
    }

    /// As in `if (x < a[i]) a[i] = x`. The store is guarded by the test.
    fn convert_update(
        &mut self,
        head: BlockId,
        [(side, chance), (join, _)]: [(BlockId, f32); 2],
    ) -> Option<()> {
        const STORE_CYCLES: u32 = 3;
        let block = &self.code.function[side];
        let is_own = self.flow.predecessors(side) == [head] && block.names.is_empty();
        let is_triangle = block.exit.way == Way::Jump && block.exit.targets[0].0 == join;
        if !is_own || !is_triangle || self.changed[side.index()] || self.changed[join.index()] {
            return None;
        }
        let costs = block.insts.iter().map(|inst| {
            if self.is_update(head, inst) { Some(STORE_CYCLES) } else { self.cost(inst) }
        });
        let wasted = costs.sum::<Option<u32>>()? + self.selects(join, [side, head]);
        let misses = chance.min(1.0 - chance);
        if wasted as f32 * (1.0 - chance) > misses * self.tuning.pipeline.branch_miss_cycles as f32
        {
            return None;
        }
        let truth = self.truth(head, side);
        for mut inst in std::mem::take(&mut self.code.function[side].insts) {
            inst.sources.extend(inst.stores().then_some(truth));
            self.code.push(inst);
        }
        self.changed[side.index()] = true;
        self.select_inputs(join, truth, [side, head]);
        self.code.function[head].exit = Exit::jump(join, self.code.line);
        Some(())
    }

    /// Two tests in a row that share a target, as `&&` and `||` make.
    fn convert_chain(
        &mut self,
        head: BlockId,
        [(second, onwards), (shared, _)]: [(BlockId, f32); 2],
    ) -> Option<()> {
        const MOST_WASTED: u32 = 5;
        let (cost, exit) = (self.cost_of_side(head, second)?, &self.code.function[second].exit);
        let is_chain =
            matches!(exit.way, Way::Branch { .. }) && exit.successors().any(|next| next == shared);
        let (last, chance) =
            self.flow.odds(self.code.function, second).into_iter().find(|next| next.0 != shared)?;
        if !is_chain
            || self.changed[shared.index()]
            || cost + self.selects(shared, [second, head]) > MOST_WASTED
        {
            return None;
        }
        self.absorb(second);
        let (first_holds, second_holds) = (self.truth(head, second), self.truth(second, last));
        self.select_inputs(shared, first_holds, [second, head]);
        let both = self.code.and(first_holds, second_holds);
        self.code.function[last].rename_predecessor(second, head);
        let is_weighed =
            [head, second].iter().any(|block| self.code.function[*block].exit.is_weighed);
        self.code.function[head].exit = Exit {
            is_weighed,
            ..Exit::branch(both, [last, shared], onwards * chance, self.code.line)
        };
        self.code.function[second].exit = Exit::default();
        Some(())
    }
}

/// Returns whether it removed any.
pub fn remove_branches(function: &mut Function, tuning: &Tuning) -> bool {
    let (flow, changed) = (Flow::of(function), vec![false; function.blocks.len()]);
    let mut conversion = Conversion { code: Builder::new(function), flow: &flow, tuning, changed };
    for &head in flow.order.iter().rev() {
        let exit = &conversion.code.function[head].exit;
        let (Way::Branch { .. }, &[a, b]) =
            (&exit.way, &flow.odds(conversion.code.function, head)[..])
        else {
            continue;
        };
        (conversion.code.block, conversion.code.line) = (head, exit.line);
        let done = (conversion.convert_diamond(head, [a, b]))
            .or_else(|| conversion.convert_update(head, [a, b]))
            .or_else(|| conversion.convert_update(head, [b, a]))
            .or_else(|| conversion.convert_chain(head, [a, b]))
            .or_else(|| conversion.convert_chain(head, [b, a]));
        conversion.changed[head.index()] |= done.is_some();
    }
    conversion.changed.contains(&true)
}
