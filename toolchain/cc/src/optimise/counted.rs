//! Loops whose number of turns is known when they start.

use super::linear::Linear;
use crate::code::builder::{Builder, Value};
use crate::code::flow::{Flow, Loop};
use crate::code::forms::preferred;
use crate::code::{BlockId, Reg, Way};
use cellsim_core::isa::Op;

/// A register that grows by the same amount in every turn.
#[derive(Clone, Copy)]
pub struct Induction {
    pub current: Reg,
    pub next: Reg,
    pub initial: Reg,
    pub step: Value,
}

impl Induction {
    pub fn constant_step(&self) -> Option<i32> {
        match self.step {
            Value::Constant(quad) => Some(preferred(quad)),
            Value::Reg(_) => None,
        }
    }
}

/// A loop with one way in and one way back.
pub struct Simple<'a> {
    flow: &'a Flow,
    found: &'a Loop,
    homes: &'a [BlockId],
    pub preheader: BlockId,
    pub latch: BlockId,
    pub inductions: Vec<Induction>,
}

impl<'a> Simple<'a> {
    pub fn of(
        code: &Builder,
        flow: &'a Flow,
        found: &'a Loop,
        homes: &'a [BlockId],
    ) -> Option<Simple<'a>> {
        let preheader = flow.preheader(code.function, found)?;
        let &[a, b] = flow.predecessors(found.header) else { return None };
        let latch = if a == preheader { b } else { a };
        let mut simple = Simple { flow, found, homes, preheader, latch, inductions: Vec::new() };
        for phi in &code.function[found.header].phis {
            let (current, next) = (phi.result, phi.input(latch));
            let step = match code.operands(next) {
                Some((Op::A, own, step) | (Op::A, step, own))
                    if own == current.into() && simple.is_fixed(step) =>
                {
                    step
                }
                _ => continue,
            };
            simple.inductions.push(Induction {
                current,
                next,
                initial: phi.input(preheader),
                step,
            });
        }
        Some(simple)
    }

    /// Whether it is the same in every turn.
    pub fn is_fixed(&self, value: Value) -> bool {
        match value {
            Value::Reg(reg) => self
                .homes
                .get(reg.index())
                .is_some_and(|home| !self.flow.contains(self.found, *home)),
            Value::Constant(_) => true,
        }
    }

    /// The induction that `value` follows, and how far ahead of it that is.
    fn follows(&self, code: &Builder, value: Value) -> Option<(Induction, Value)> {
        let Value::Reg(reg) = value else { return None };
        let (base, ahead) = code.with_number(Op::A, reg).unwrap_or((reg, 0));
        self.inductions.iter().find_map(|induction| match reg {
            _ if reg == induction.current => Some((*induction, 0.into())),
            _ if reg == induction.next => Some((*induction, induction.step)),
            _ => (base == induction.current).then(|| (*induction, ahead.into())),
        })
    }

    /// How the loop decides to go on, if it is one block that compares an induction with a bound.
    pub fn counted(&self, code: &Builder) -> Option<Counted> {
        let (block, exit) = (self.found.header, &code.function[self.found.header].exit);
        let (Way::Branch { is_truth }, [_]) = (&exit.way, &self.found.blocks[..]) else {
            return None;
        };
        let stays_if_true = exit.targets[0].0 == block;
        let (op, a, b, holds) = match code.operands(exit.sources[0]) {
            _ if !is_truth => (Op::Ceq, exit.sources[0].into(), 0.into(), !stays_if_true),
            Some((op @ (Op::Ceq | Op::Cgt | Op::Clgt), a, b)) => (op, a, b, stays_if_true),
            _ => return None,
        };
        let is_first = self.is_fixed(b);
        let (moving, bound) = if is_first { (a, b) } else { (b, a) };
        let (induction, ahead) = self.follows(code, moving).filter(|_| self.is_fixed(bound))?;
        let rises = match (op, induction.constant_step()) {
            (Op::Ceq, Some(step)) if !holds => step > 0,
            (Op::Ceq, _) => return None,
            _ => is_first != holds,
        };
        let is_sane =
            |step: i32| (1..LONGEST_STEP).contains(&if rises { step } else { step.wrapping_neg() });
        let (preheader, after) = (self.preheader, exit.targets[usize::from(stays_if_true)].0);
        let counted = Counted {
            block,
            preheader,
            after,
            induction,
            ahead,
            bound,
            op,
            rises,
            is_strict: holds,
        };
        induction.constant_step().is_none_or(is_sane).then_some(counted)
    }
}

/// So that some dozens of steps together cannot overflow.
pub const LONGEST_STEP: i32 = 1 << 24;

pub struct Counted {
    pub block: BlockId,
    pub preheader: BlockId,
    pub after: BlockId,
    pub induction: Induction,
    /// The tested value, less the induction.
    ahead: Value,
    bound: Value,
    /// The comparison. With `ceq`, the loop goes on while the two differ.
    pub op: Op,
    pub rises: bool,
    is_strict: bool,
}

impl Counted {
    /// The bound, less the value that the first turn tests.
    pub fn gap(&self, code: &Builder, factor: i32) -> Linear {
        let mut gap = Linear::default();
        for (value, sign) in
            [(self.bound, 1i32), (self.induction.initial.into(), -1), (self.ahead, -1)]
        {
            gap.add(code, value, sign.wrapping_mul(factor));
        }
        gap
    }

    /// The number of turns, if it is a constant.
    pub fn turns(&self, code: &Builder) -> Option<u32> {
        let (gap, step) = (
            self.gap(code, if self.rises { 1 } else { -1 }),
            self.induction.constant_step()?.unsigned_abs(),
        );
        let distance = u32::try_from(gap.constant).ok().filter(|_| gap.terms.is_empty())?;
        if self.op == Op::Ceq {
            return distance.is_multiple_of(step).then_some(distance / step + 1);
        }
        // Between these limits nothing wraps, with or without a sign.
        let Value::Constant(bound) = self.bound else { return None };
        let lowest =
            if self.op == Op::Cgt { -(1 << 30) } else { step as i64 * i64::from(!self.rises) };
        let first =
            i64::from(preferred(bound)) - i64::from(distance) * if self.rises { 1 } else { -1 };
        let is_safe =
            [first, preferred(bound).into()].iter().all(|value| (lowest..1 << 30).contains(value));
        is_safe.then(|| (distance + u32::from(!self.is_strict)).div_ceil(step) + 1)
    }

    /// The size of a step, and a distance such that turn `n + 2` is sure to run if that is more
    /// than `n` steps.
    pub fn build_distance(&self, code: &mut Builder) -> (Reg, Reg) {
        let step = if self.rises {
            code.reg(self.induction.step)
        } else {
            code.subtract(0, self.induction.step)
        };
        let gap = self.gap(code, if self.rises { 1 } else { -1 });
        if self.op == Op::Ceq {
            return (step, gap.build(code));
        }
        let first = code.add(self.induction.initial, self.ahead);
        let (high, low) =
            if self.rises { (self.bound, first.into()) } else { (first.into(), self.bound) };
        let (is_past, distance) = (code.binary(self.op, low, high), code.subtract(high, low));
        let distance = code.add(distance, i32::from(!self.is_strict));
        (step, code.select(is_past, 0, distance))
    }
}
