//! Strength reduction: an address that moves steadily gets a register that moves with it.

use super::counted::{Induction, Simple};
use super::linear::{Linear, Term};
use crate::code::builder::{Builder, Value};
use crate::code::flow::{Flow, Loop};
use crate::code::{BlockId, Function, Kind, Phi, Reg, Way};
use cellsim_core::isa::Op;

const MOST_POINTERS: usize = 20;
/// Addresses so near each other share a pointer, and leave room for unrolling in a load's offset.
const NEAR: u32 = 4096;

struct Reduction<'a, 'f> {
    code: &'a mut Builder<'f>,
    simple: Simple<'a>,
    header: BlockId,
    pointers: Vec<(Linear, Induction)>,
}

impl Reduction<'_, '_> {
    fn induction_of(&self, term: &Term) -> Option<Induction> {
        self.simple
            .inductions
            .iter()
            .find(|induction| *term == Term::Reg(induction.current))
            .copied()
    }

    fn add_induction(&mut self, initial: &Linear, step: &Linear) -> Induction {
        self.code.block = self.simple.preheader;
        let (initial, step) = (initial.build(self.code), step.build(self.code));
        let current = self.code.function.fresh();
        self.code.block = self.simple.latch;
        let next = self.code.add(current, step);
        let inputs = vec![(self.simple.preheader, initial), (self.simple.latch, next)];
        self.code.function[self.header].phis.push(Phi { result: current, inputs, is_word: true });
        Induction { current, next, initial, step: self.code.value(step) }
    }

    /// A register that moves as `address` does, and the distance from it.
    fn pointer_for(&mut self, mut address: Linear) -> Option<(Reg, i32)> {
        let wanted = address.constant;
        let is_near = |own: &Linear| {
            own.has_terms_of(&address) && wanted.wrapping_sub(own.constant).unsigned_abs() < NEAR
        };
        if let Some((own, pointer)) = self.pointers.iter().find(|(own, _)| is_near(own)) {
            return Some((pointer.current, wanted.wrapping_sub(own.constant)));
        }
        address.constant = if wanted.unsigned_abs() < NEAR { 0 } else { wanted & !15 };
        let (mut initial, mut step) = (Linear { terms: Vec::new(), ..address }, Linear::default());
        for (term, factor) in &address.terms {
            match (self.induction_of(term), term) {
                (Some(induction), _) => {
                    initial.add_term(Term::Reg(induction.initial), *factor);
                    step.add(self.code, induction.step, *factor);
                }
                (None, Term::Reg(reg)) if !self.simple.is_fixed((*reg).into()) => return None,
                _ => initial.add_term(term.clone(), *factor),
            }
        }
        let pointer = match &address.terms[..] {
            _ if step.terms.is_empty() && step.constant == 0
                || self.pointers.len() == MOST_POINTERS =>
            {
                return None;
            }
            [(only, 1)] if address.constant == 0 => self.induction_of(only)?,
            _ => self.add_induction(&initial, &step),
        };
        let distance = wanted.wrapping_sub(address.constant);
        self.pointers.push((address, pointer));
        Some((pointer.current, distance))
    }

    fn reduce_addresses(&mut self, id: BlockId) {
        for index in 0..self.code.function[id].insts.len() {
            let inst = &self.code.function[id].insts[index];
            if !matches!(inst.kind, Kind::Read(_) | Kind::Write(_)) {
                continue;
            }
            let mut address = Linear { terms: Vec::new(), constant: inst.immediate };
            address.add(self.code, inst.address()[0].into(), 1);
            self.code.line = inst.line;
            if let Some((pointer, distance)) = self.pointer_for(address) {
                let inst = &mut self.code.function[id].insts[index];
                let position = usize::from(inst.stores());
                inst.sources[position] = pointer;
                inst.immediate = distance;
            }
        }
    }

    /// Ends the loop by a pointer, so that its counter may go.
    fn replace_test(&mut self) -> Option<()> {
        let counted = self.simple.counted(self.code).filter(|counted| counted.op == Op::Ceq)?;
        let step = counted.induction.constant_step()?;
        if self.pointers.iter().any(|(_, pointer)| pointer.current == counted.induction.current) {
            return None;
        }
        let stride_of = |(_, pointer): &(Linear, Induction)| {
            Some((
                *pointer,
                pointer.constant_step().filter(|stride| stride.checked_rem(step) == Some(0))?,
            ))
        };
        let (pointer, stride) = self.pointers.iter().find_map(stride_of)?;
        let mut end = counted.gap(self.code, stride / step);
        end.add_term(Term::Reg(pointer.initial), 1);
        end.add(self.code, Value::from(stride), 1);
        (self.code.block, self.code.line) =
            (counted.preheader, self.code.function[counted.block].exit.line);
        let end = end.build(self.code);
        self.code.block = counted.block;
        let has_ended = self.code.binary(Op::Ceq, pointer.next, end);
        let exit = &mut self.code.function[counted.block].exit;
        (exit.sources[0], exit.way) = (has_ended, Way::Branch { is_truth: true });
        exit.targets.sort_by_key(|target| target.0 == counted.block);
        Some(())
    }
}

fn reduce_loop(code: &mut Builder, flow: &Flow, found: &Loop, homes: &[BlockId]) -> Option<()> {
    let simple = Simple::of(code, flow, found, homes)?;
    let mut reduction = Reduction { code, simple, header: found.header, pointers: Vec::new() };
    let own = found
        .blocks
        .iter()
        .filter(|id| flow.loop_of(**id).is_some_and(|inner| inner.header == found.header));
    own.for_each(|id| reduction.reduce_addresses(*id));
    reduction.replace_test()
}

pub fn reduce_strength(function: &mut Function) {
    let flow = function.add_preheaders();
    let homes = function.homes();
    let mut code = Builder::new(function);
    flow.loops.iter().for_each(|found| _ = reduce_loop(&mut code, &flow, found, &homes));
}
