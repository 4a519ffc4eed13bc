//! Blocks, branches and `switch`.

use super::arithmetic::{Typed, is_word};
use super::vectors::register_count;
use super::{Lowered, Lowering};
use crate::code::forms::low_bits;
use crate::code::memory::{Memory, Origin};
use crate::code::{BlockId, Exit, Phi, Place, Reg, Regs, Symbol, Way};
use crate::ir::{self, Binary, Instruction, Label, Operand, Operation, Predicate, Sign, Type};
use crate::lower::memory::Location;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// A test that fails costs two cycles, and a jump through a table some sixteen more than a branch.
const LONGEST_CHAIN: usize = 10;
/// A table may have so many entries for each run of cases.
const SPARSEST_TABLE: u128 = 8;

/// Consecutive values that lead to one block.
#[derive(Clone, Copy)]
struct Run {
    first: u128,
    last: u128,
    target: BlockId,
}

/// The probability that a comparison holds, where its kind suggests one.
pub fn guess(operation: &Operation) -> Option<f32> {
    let Operation::Compare(predicate, _, b) = operation else { return None };
    let is_sign_test = predicate.sign == Sign::Signed && matches!(b.number(), Some(-1..=1));
    match (predicate.less, predicate.equal, predicate.greater) {
        (false, true, false) => Some(0.3),
        (true, false, true) => Some(0.7),
        (less, ..) if is_sign_test => Some(if less { 0.25 } else { 0.75 }),
        _ => None,
    }
}

impl<'a> Lowering<'a> {
    /// Returns the blocks that can be reached, each after those that dominate it.
    pub(super) fn create_blocks(&mut self) -> Vec<&'a ir::Block> {
        for block in &self.source.blocks {
            let id = self.code.function.add_block();
            self.blocks.insert(block.label, (id, block));
            self.code.function[id]
                .names
                .extend(self.unit.name_of_block(&self.source.symbol.name, &block.name));
            for instruction in &block.instructions {
                let (Operation::Phi(_), Some(local)) = (&instruction.operation, instruction.result)
                else {
                    break;
                };
                let regs: Regs = (0..register_count(&instruction.ty))
                    .map(|_| self.code.function.fresh())
                    .collect();
                let phi = |result: &Reg| Phi {
                    result: *result,
                    inputs: Vec::new(),
                    is_word: is_word(&instruction.ty),
                };
                self.code.function[id].phis.extend(regs.iter().map(phi));
                self.values[local.0 as usize] = Some(regs);
            }
        }
        let (mut order, mut seen) = (vec![&self.source.blocks[0]], FxHashSet::default());
        for index in 0.. {
            let Some(block) = order.get(index) else { break };
            let successors = block
                .instructions
                .last()
                .map(|last| last.operation.successors())
                .unwrap_or_default();
            order.extend(
                successors
                    .into_iter()
                    .filter(|label| seen.insert(*label))
                    .map(|label| self.blocks[&label].1),
            );
        }
        order
    }

    fn finish(&mut self, exit: Exit) {
        self.code.function[self.code.block].exit = Exit { line: self.code.line, ..exit };
    }

    fn branch(&mut self, truth: Reg, targets: [BlockId; 2], probability: f32, is_weighed: bool) {
        self.finish(Exit {
            is_weighed,
            ..Exit::branch(truth, targets, probability, self.code.line)
        });
    }

    fn jump_through(&mut self, address: Reg, targets: impl Iterator<Item = BlockId>) {
        let mut seen = FxHashSet::default();
        let targets =
            targets.filter(|target| seen.insert(*target)).map(|target| (target, 1.0)).collect();
        self.finish(Exit {
            way: Way::Indirect,
            sources: Regs::from_elem(address, 1),
            targets,
            ..Exit::default()
        });
    }

    /// The value less `first`, and whether that is beyond `last`.
    fn distance(&mut self, value: &Typed, first: u128, last: u128) -> Lowered<(Typed, Reg)> {
        let [first, span] =
            [first, last - first].map(|number| self.code.number(&value.ty, number as i128));
        let distance = self.code.apply(Binary::Subtract, value, &first)?;
        let beyond = self.code.compare(Predicate::greater(Sign::Unsigned), &distance, &span)?;
        Ok((distance, beyond.reg()))
    }

    fn switch_by_chain(&mut self, value: &Typed, runs: &[Run], default: BlockId) -> Lowered<()> {
        let mut tests: Vec<(BlockId, Reg)> = Vec::new();
        for run in runs {
            let truth = if run.first == run.last {
                let case = self.code.number(&value.ty, run.first as i128);
                self.code.compare(Predicate::EQUAL, value, &case)?.reg()
            } else {
                let (_, beyond) = self.distance(value, run.first, run.last)?;
                self.code.not(beyond)
            };
            match tests.iter_mut().find(|test| test.0 == run.target) {
                Some(test) => test.1 = self.code.or(test.1, truth),
                None => tests.push((run.target, truth)),
            }
        }
        for (index, &(target, truth)) in tests.iter().enumerate() {
            let next = self.code.function.add_block();
            self.branch(truth, [target, next], 1.0 / (tests.len() - index + 1) as f32, false);
            self.code.block = next;
        }
        self.finish(Exit::jump(default, self.code.line));
        Ok(())
    }

    fn switch_by_table(&mut self, value: &Typed, runs: &[Run], default: BlockId) -> Lowered<()> {
        let (first, last) = (runs[0].first, runs[runs.len() - 1].last);
        let (distance, beyond) = self.distance(value, first, last)?;
        let inside = self.code.function.add_block();
        self.branch(beyond, [default, inside], 0.1, true);
        self.code.block = inside;

        let mut targets = vec![default; (last - first) as usize + 1];
        runs.iter().for_each(|run| {
            targets[(run.first - first) as usize..=(run.last - first) as usize].fill(run.target)
        });
        let function = &mut *self.code.function;
        let name_of = |target: &BlockId| {
            let name = function.label(format_args!("case{}", target.0));
            let names = &mut function[*target].names;
            names.extend(names.is_empty().then_some(name));
            names[0].clone()
        };
        let (entries, name) = (
            targets.iter().map(name_of).collect(),
            function.label(format_args!("table{}", inside.0)),
        );
        function.tables.push((Rc::clone(&name), entries));

        let table = self.code.address(Place::Symbol(Symbol { name, align: 16, size: 0 }), 0);
        let index = self.code.resize(Sign::Unsigned, value.ty.bits(), 32, &distance.regs)[0];
        let offset = self.code.multiply(index, 4);
        let entry = Location::new(self.code.add(table, offset), 4, Memory::of(Origin::Constant));
        let address = self.code.read(&Type::WORD, entry)?.reg();
        self.jump_through(address, targets.into_iter());
        Ok(())
    }

    fn switch_on(&mut self, value: &Typed, runs: &[Run], default: BlockId) -> Lowered<()> {
        if runs.len() <= LONGEST_CHAIN {
            return self.switch_by_chain(value, runs, default);
        }
        if runs[runs.len() - 1].last - runs[0].first < runs.len() as u128 * SPARSEST_TABLE {
            return self.switch_by_table(value, runs, default);
        }
        let (low, high) = runs.split_at(runs.len() / 2);
        let (_, is_high) = self.distance(value, 0, high[0].first - 1)?;
        let halves = [(); 2].map(|()| self.code.function.add_block());
        self.branch(is_high, halves, 0.5, true);
        halves.into_iter().zip([high, low]).try_for_each(|(block, runs)| {
            self.code.block = block;
            self.switch_on(value, runs, default)
        })
    }

    fn switch(&mut self, value: &Operand, default: Label, cases: &[(i128, Label)]) -> Lowered<()> {
        let unsigned = |case: i128| case as u128 & low_bits(value.ty.bits().min(128));
        let single = |&(case, label): &(i128, Label)| Run {
            first: unsigned(case),
            last: unsigned(case),
            target: self.blocks[&label].0,
        };
        let mut runs: Vec<_> = cases.iter().map(single).collect();
        runs.sort_by_key(|run| run.first);
        runs.dedup_by(|next, run| {
            let continues = run.target == next.target && run.last + 1 == next.first;
            run.last += u128::from(continues);
            continues
        });
        let (default, block) = self.blocks[&default];
        let is_exhaustive = block.instructions[0].operation == Operation::Unreachable;
        let default = runs.pop_if(|_| is_exhaustive).map_or(default, |run| run.target);
        runs.retain(|run| run.target != default);
        let value = self.operand(value)?;
        self.switch_on(&value, &runs, default)
    }

    /// The registers that the phis of `to` take from `from`.
    fn phi_inputs(&mut self, from: Label, to: &ir::Block) -> Lowered<Regs> {
        let mut regs = Regs::new();
        for instruction in &to.instructions {
            let Operation::Phi(inputs) = &instruction.operation else { break };
            let (input, _) =
                inputs.iter().find(|input| input.1 == from).ok_or("a phi without an input")?;
            regs.extend(self.operand(input)?.regs);
        }
        Ok(regs)
    }

    pub(super) fn end_block(&mut self, block: &ir::Block, last: &Instruction) -> Lowered<()> {
        let mut inputs = rustc_hash::FxHashMap::default();
        for label in last.operation.successors() {
            let (id, successor) = self.blocks[&label];
            inputs.insert(id, self.phi_inputs(block.label, successor)?);
        }
        let (own, first_new) = (self.code.block, self.code.function.blocks.len());
        match &last.operation {
            Operation::Jump(label) => self.finish(Exit::jump(self.blocks[label].0, self.code.line)),
            Operation::Branch(condition, labels) => {
                let weights = last.weights.and_then(|id| self.unit.module.metadata.node(id));
                let expected = weights.and_then(|node| {
                    match node.numbers().map(|weight| weight as u32 as f32).collect::<Vec<_>>()[..]
                    {
                        [yes, no] => Some((yes / (yes + no).max(1.0)).clamp(0.02, 0.98)),
                        _ => None,
                    }
                });
                let guessed = condition.local().and_then(|local| self.guesses.get(&local).copied());
                let truth = self.operand(condition)?.reg();
                self.branch(
                    truth,
                    labels.map(|label| self.blocks[&label].0),
                    expected.or(guessed).unwrap_or(0.5),
                    expected.is_some(),
                );
            }
            Operation::Switch(value, default, cases) => self.switch(value, *default, cases)?,
            Operation::IndirectJump(address, labels) => {
                let targets: Vec<_> = labels.iter().map(|label| self.blocks[label].0).collect();
                let address = self.operand(address)?.reg();
                self.jump_through(address, targets.into_iter());
            }
            Operation::Return(value) => {
                let sources = self.returned(value.as_ref())?;
                self.finish(Exit { way: Way::Return, sources, ..Exit::default() });
            }
            _ => self.finish(Exit::default()),
        }
        let function = &mut *self.code.function;
        for from in function.ids().skip(first_new).chain([own]) {
            for to in function[from].exit.successors().collect::<Vec<_>>() {
                let regs = inputs.get(&to).into_iter().flatten();
                function[to]
                    .phis
                    .iter_mut()
                    .zip(regs)
                    .for_each(|(phi, reg)| phi.inputs.push((from, *reg)));
            }
        }
        Ok(())
    }
}
