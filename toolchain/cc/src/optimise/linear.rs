//! Words as sums of multiples.

use crate::code::builder::{Builder, Value};
use crate::code::forms::lane_value;
use crate::code::{Inst, Kind, Place, Reg};
use cellsim_core::isa::Op;

const DEEPEST: u32 = 7;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Reg(Reg),
    Place(Place),
}

#[derive(Clone, Debug, Default)]
pub struct Linear {
    /// All different, each with a factor that is not zero.
    pub terms: Vec<(Term, i32)>,
    pub constant: i32,
}

impl Linear {
    pub fn add_term(&mut self, term: Term, factor: i32) {
        match self.terms.iter_mut().find(|own| own.0 == term) {
            Some(own) => own.1 = own.1.wrapping_add(factor),
            None => self.terms.push((term, factor)),
        }
        self.terms.retain(|term| term.1 != 0);
    }

    /// Adds a multiple of `value`, looking through the instructions that make it.
    pub fn add(&mut self, code: &Builder, value: Value, factor: i32) {
        self.expand(code, value, factor, DEEPEST);
    }

    fn expand(&mut self, code: &Builder, value: Value, factor: i32, depth: u32) {
        let reg = match value {
            Value::Reg(reg) => reg,
            Value::Constant(quad) => {
                self.constant = self
                    .constant
                    .wrapping_add(crate::code::forms::preferred(quad).wrapping_mul(factor));
                return;
            }
        };
        let scale = |inst: &Inst| match inst.kind {
            Kind::Multiply => lane_value(32, code.constant_of(inst.sources[1])?),
            Kind::Machine(Op::Shli) => Some(1i32.unbounded_shl(inst.immediate as u32)),
            _ => None,
        };
        match (code.definition(reg), code.operands(reg)) {
            (Some(Inst { kind: Kind::Constant(quad), .. }), _) => {
                self.expand(code, (*quad).into(), factor, depth)
            }
            (Some(Inst { kind: Kind::Address(place), immediate, .. }), _) => {
                self.add_term(Term::Place(place.clone()), factor);
                self.expand(code, (*immediate).into(), factor, depth);
            }
            (_, Some((op @ (Op::A | Op::Sf), a, b))) if depth > 0 => {
                self.expand(
                    code,
                    a,
                    if op == Op::A { factor } else { factor.wrapping_neg() },
                    depth - 1,
                );
                self.expand(code, b, factor, depth - 1);
            }
            (Some(inst), _) if let Some(scale) = scale(inst).filter(|_| depth > 0) => {
                self.expand(code, inst.sources[0].into(), factor.wrapping_mul(scale), depth - 1);
            }
            _ => self.add_term(Term::Reg(reg), factor),
        }
    }

    pub fn has_terms_of(&self, other: &Linear) -> bool {
        self.terms.len() == other.terms.len()
            && self.terms.iter().all(|term| other.terms.contains(term))
    }

    /// Computes it. Only word 0 of the result means anything.
    pub fn build(&self, code: &mut Builder) -> Reg {
        let mut sum = code.reg(0);
        let (added, subtracted): (Vec<_>, Vec<_>) = self.terms.iter().partition(|term| term.1 > 0);
        for (term, factor) in added.into_iter().chain(subtracted) {
            let reg = match term {
                Term::Reg(reg) => *reg,
                Term::Place(place) => code.address(place.clone(), 0),
            };
            let product = code.multiply(reg, factor.wrapping_abs());
            sum = if *factor > 0 { code.add(sum, product) } else { code.subtract(sum, product) };
        }
        code.add(sum, self.constant)
    }
}
