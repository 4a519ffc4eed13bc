//! Builds a faster copy of a counted loop, which does several turns at once or overlaps them.
//!
//! Time goes in steps. Each starts one turn, and does the next stage of every turn under way. The
//! prologue has the steps before all stages are busy, the kernel repeats a few steps, and the
//! epilogue starts no more turns. The loop itself stays, for the turns that are left over.

use super::counted::{Counted, Induction, LONGEST_STEP};
use crate::code::builder::Builder;
use crate::code::forms::preferred;
use crate::code::{Block, BlockId, Exit, Inst, Phi, Reg, Way};
use cellsim_core::isa::Op;
use rustc_hash::FxHashMap;

/// One instruction of a step.
#[derive(Clone, Copy)]
pub struct Planned {
    /// Its position in the loop.
    pub index: usize,
    pub stage: u32,
    /// For a load or store at an induction: it takes the value that this has so many turns after
    /// its own, with a changed offset, so that no old value need be kept.
    pub rebased: Option<(Induction, i32)>,
}

pub struct Plan {
    /// In order. What is left out is only needed after the loop.
    pub step: Vec<Planned>,
    pub stages: u32,
    /// Steps in the kernel.
    pub copies: u32,
}

struct Replication<'a, 'f> {
    code: &'a mut Builder<'f>,
    counted: &'a Counted,
    plan: &'a Plan,
    body: Block,
    /// The position of each register's instruction, and its stage if it has one.
    writers: FxHashMap<Reg, (usize, Option<u32>)>,
    /// The register that holds each value of each turn.
    instances: FxHashMap<(Reg, u32), Reg>,
    /// Values that the kernel takes from the prologue, or from its own last pass.
    carried: Vec<((Reg, u32), Reg)>,
}

impl Replication<'_, '_> {
    /// Turns are numbered as in the kernel's first pass. `is_steady` from the kernel on.
    fn value(&mut self, reg: Reg, turn: u32, is_steady: bool) -> Reg {
        let phi = self.body.phis.iter().find(|phi| phi.result == reg);
        match (phi, self.writers.get(&reg)) {
            (Some(phi), _) if turn > 0 => {
                return self.value(phi.input(self.counted.block), turn - 1, is_steady);
            }
            (Some(phi), _) if !is_steady => return phi.input(self.counted.preheader),
            (Some(_), _) => {}
            (None, None) => return reg,
            (None, Some((_, Some(stage)))) if is_steady && turn + stage + 1 < self.plan.stages => {}
            (None, Some(&(index, _))) => {
                if !self.instances.contains_key(&(reg, turn)) {
                    self.append(Planned { index, stage: 0, rebased: None }, turn, is_steady);
                }
                return self.instances[&(reg, turn)];
            }
        }
        if !self.carried.iter().any(|(key, _)| *key == (reg, turn)) {
            self.carried.push(((reg, turn), self.code.function.fresh()));
        }
        self.carried.iter().find(|(key, _)| *key == (reg, turn)).expect("it was just added").1
    }

    fn turns(&self) -> u32 {
        self.plan.stages - 1 + self.plan.copies
    }

    fn append(&mut self, planned: Planned, turn: u32, is_steady: bool) {
        let mut inst: Inst = self.body.insts[planned.index].clone();
        let rebased = planned.rebased.map(|(induction, ahead)| {
            let later = turn.saturating_add_signed(ahead).min(self.turns());
            if inst.sources.pop() == Some(induction.next) {
                inst.immediate += induction.constant_step().unwrap_or(0);
            }
            inst.immediate -= (later as i32 - turn as i32) * induction.constant_step().unwrap_or(0);
            self.value(induction.current, later, is_steady)
        });
        inst.sources = inst
            .sources
            .iter()
            .map(|source| self.value(*source, turn, is_steady))
            .chain(rebased)
            .collect();
        for result in &mut inst.results {
            let new = self.code.function.fresh();
            self.instances.insert((std::mem::replace(result, new), turn), new);
        }
        self.code.push(inst);
    }

    fn append_steps(&mut self, block: BlockId, steps: std::ops::Range<u32>) {
        self.code.block = block;
        for step in steps {
            for planned in &self.plan.step {
                if let Some(turn) =
                    step.checked_sub(planned.stage).filter(|turn| *turn < self.turns())
                {
                    self.append(*planned, turn, step + 1 >= self.plan.stages);
                }
            }
        }
    }

    /// Decides in the preheader whether there are turns enough, and counts the kernel's passes.
    fn control(&mut self, [prologue, kernel, epilogue]: [BlockId; 3], known_turns: Option<u32>) {
        let (counted, turns, copies) = (self.counted, self.turns(), self.plan.copies as i32);
        let code = &mut *self.code;
        code.block = counted.preheader;
        let (step, distance) = match known_turns {
            Some(known) => (code.reg(1), code.reg(known as i32 - 1)),
            None => counted.build_distance(code),
        };
        let (needed, stride) = (code.multiply(step, turns as i32 - 2), code.multiply(step, copies));
        let less = code.add(step, -1);
        let (is_far, is_sane) =
            (code.binary(Op::Cgt, distance, needed), code.binary(Op::Clgt, LONGEST_STEP, less));
        let is_enough = code.and(is_far, is_sane);
        code.function[counted.preheader].exit = match code.constant_of(is_enough).map(preferred) {
            Some(-1) => Exit::jump(prologue, code.line),
            _ => Exit::branch(is_enough, [prologue, counted.block], 0.9, code.line),
        };

        code.block = prologue;
        let left = code.subtract(distance, needed);
        let (passes, change) = match [left, stride]
            .map(|reg| code.constant_of(reg).map(|quad| preferred(quad) as u32))
        {
            [Some(left), Some(stride)] => {
                (Some(code.reg(left.div_ceil(stride) as i32)), code.reg(-1))
            }
            [_, Some(stride)] if stride.is_power_of_two() => {
                let rounded = code.add(left, stride as i32 - 1);
                (Some(code.binary(Op::Rotm, rounded, -(stride.ilog2() as i32))), code.reg(-1))
            }
            _ => (None, code.subtract(0, stride)),
        };
        code.function[prologue].exit = Exit::jump(kernel, code.line);

        code.block = kernel;
        let counter = code.function.fresh();
        let next = code.add(counter, change);
        let goes_on = if passes.is_some() { next } else { code.binary(Op::Cgt, next, 0) };
        let inputs = vec![(prologue, passes.unwrap_or(left)), (kernel, next)];
        code.function[kernel].phis.push(Phi { result: counter, inputs, is_word: true });
        let way = Way::Branch { is_truth: passes.is_none() };
        code.function[kernel].exit =
            Exit { way, ..Exit::branch(goes_on, [kernel, epilogue], 0.92, code.line) };
    }

    /// Leads the epilogue into the loop or past it, and merges their results for what follows.
    fn rejoin(&mut self, epilogue: BlockId, join: BlockId, leaves_none: bool) {
        let (block, after, last) = (self.counted.block, self.counted.after, self.turns() - 1);
        let mut exit = Exit::jump(join, self.body.exit.line);
        if !leaves_none {
            for index in 0..self.body.phis.len() {
                let value = self.value(self.body.phis[index].result, last + 1, true);
                self.code.function[block].phis[index].inputs.push((epilogue, value));
            }
            exit = Exit { is_weighed: true, ..self.body.exit.clone() };
            exit.sources[0] = self.value(exit.sources[0], last, true);
            exit.targets.iter_mut().for_each(|target| target.1 = 0.5);
            exit.retarget(after, join);
        }
        let mut merged: FxHashMap<Reg, Option<Reg>> =
            self.body.results().map(|reg| (reg, None)).collect();
        let (function, mut used) = (&mut *self.code.function, Vec::new());
        let mut fresh = function.registers..;
        let others =
            function.blocks.iter_mut().enumerate().filter(|(index, _)| *index != block.index());
        for reg in others.flat_map(|(_, other)| other.sources_mut()) {
            if let Some(new) = merged.get_mut(reg) {
                *reg = *new.get_or_insert_with(|| {
                    used.push((*reg, Reg(fresh.next().unwrap_or_default())));
                    used[used.len() - 1].1
                });
            }
        }
        function.registers = fresh.start;
        for (old, result) in used {
            let inputs = vec![(block, old), (epilogue, self.value(old, last, true))];
            self.code.function[join].phis.push(Phi { result, inputs, is_word: false });
        }
        let function = &mut *self.code.function;
        (function[join].exit, function[epilogue].exit) = (Exit::jump(after, exit.line), exit);
        function[after].rename_predecessor(block, join);
        let remainder = &mut function[block];
        remainder.exit.retarget(after, join);
        remainder
            .exit
            .targets
            .iter_mut()
            .for_each(|target| target.1 = if target.0 == block { 0.6 } else { 0.4 });
        (remainder.exit.is_weighed, remainder.looping.is_remainder) = (true, true);
    }
}

/// Returns the kernel. If the turns are known, there must be enough of them for one pass.
pub fn replicate(code: &mut Builder, counted: &Counted, plan: &Plan) -> BlockId {
    let (body, known_turns) = (code.function[counted.block].clone(), counted.turns(code));
    let mut writers = FxHashMap::default();
    for (index, inst) in body.insts.iter().enumerate() {
        let stage =
            plan.step.iter().find(|planned| planned.index == index).map(|planned| planned.stage);
        writers.extend(inst.results.iter().map(|result| (*result, (index, stage))));
    }
    let [prologue, kernel, epilogue, join] = [(); 4].map(|()| code.function.add_block());
    code.line = body.exit.line;
    code.function[kernel].looping.extra_turns = (body.looping.extra_turns + 1) * plan.copies - 1;
    let (instances, carried) = Default::default();
    let mut replication = Replication { code, counted, plan, body, writers, instances, carried };
    let (filling, turns) = (plan.stages - 1, replication.turns());
    replication.control([prologue, kernel, epilogue], known_turns);
    replication.append_steps(prologue, 0..filling);
    replication.append_steps(kernel, filling..turns);
    replication.append_steps(epilogue, turns..turns + filling);
    replication.rejoin(
        epilogue,
        join,
        known_turns.is_some_and(|known| (known - filling).is_multiple_of(plan.copies)),
    );
    let mut done = 0;
    while let Some(&((reg, turn), result)) = replication.carried.get(done) {
        let inputs = vec![
            (prologue, replication.value(reg, turn, false)),
            (kernel, replication.value(reg, turn + plan.copies, true)),
        ];
        replication.code.function[kernel].phis.push(Phi { result, inputs, is_word: false });
        done += 1;
    }
    kernel
}
