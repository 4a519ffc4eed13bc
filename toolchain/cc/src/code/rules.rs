//! Simplifications of single instructions. Each holds in every lane.

use super::builder::{Builder, Value};
use super::forms::{self, ZERO_BYTE, lane_value, pattern, preferred};
use super::{Inst, Kind, Reg};
use cellsim_core::isa::Op;

const ONES: u128 = u128::MAX;
const IN_ORDER: u128 = 0x0001_0203_0405_0607_0809_0a0b_0c0d_0e0f;

impl Builder<'_> {
    /// A register's instruction in its form with two registers, if it has one.
    pub fn operands(&self, reg: Reg) -> Option<(Op, Value, Value)> {
        let inst = self.definition(reg)?;
        match inst.sources[..] {
            [a, b] => Some((inst.op()?, self.value(a), self.value(b))),
            [a] => {
                let (op, second) = forms::register_form(inst.op()?, inst.immediate)?;
                Some((op, self.value(a), second.into()))
            }
            _ => None,
        }
    }

    /// The operands of `reg`, if it is `op` of a register and the same number in every word.
    pub fn with_number(&self, op: Op, reg: Reg) -> Option<(Reg, i32)> {
        match self.operands(reg)? {
            (found, Value::Reg(a), Value::Constant(b)) if found == op => {
                Some((a, lane_value(32, b)?))
            }
            _ => None,
        }
    }

    /// What `reg` is the complement of.
    pub fn complement(&self, reg: Reg) -> Option<Reg> {
        self.with_number(Op::Xor, reg).filter(|(_, number)| *number == -1).map(|(a, _)| a)
    }

    /// The bits that may be set.
    pub fn possible_bits(&self, reg: Reg, depth: u32) -> u128 {
        let bits = |value| match value {
            Value::Constant(quad) => quad,
            Value::Reg(reg) if depth > 0 => self.possible_bits(reg, depth - 1),
            Value::Reg(_) => ONES,
        };
        match (self.value(reg), self.operands(reg)) {
            (Value::Constant(quad), _) => quad,
            (_, Some((Op::And, a, b))) => bits(a) & bits(b),
            (_, Some((Op::Or | Op::Xor, a, b))) => bits(a) | bits(b),
            (_, Some((op @ (Op::Shl | Op::Rotm), a, Value::Constant(count)))) => {
                forms::evaluate(op, &[bits(a), count], 0).unwrap_or(ONES)
            }
            _ => ONES,
        }
    }

    /// Builds a pure instruction again, on other sources.
    pub fn rebuild(&mut self, inst: &Inst, sources: &[Reg]) -> Reg {
        match inst.kind {
            Kind::Machine(op) => self.machine(op, sources, inst.immediate),
            Kind::Multiply => self.multiply(sources[0], sources[1]),
            Kind::Copy => sources[0],
            _ => self.intern(inst.kind.clone(), sources, inst.immediate),
        }
    }

    pub fn multiply(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        let [a, b] = [self.reg(a), self.reg(b)];
        let word = |reg| lane_value(32, self.constant_of(reg)?);
        match (word(a), word(b)) {
            (Some(a), Some(b)) => self.reg(a.wrapping_mul(b)),
            (Some(_), None) => self.multiply(b, a),
            (_, Some(0)) => b,
            (_, Some(-1)) => self.subtract(0, a),
            (_, Some(b)) if b.count_ones() == 1 => {
                self.binary(Op::Shl, a, b.trailing_zeros() as i32)
            }
            _ if self.function.is_expanded => self.expand_multiply(a, b),
            _ => self.intern(Kind::Multiply, &[a, b], 0),
        }
    }

    /// The result of an instruction that only computes.
    pub fn machine(&mut self, op: Op, sources: &[Reg], immediate: i32) -> Reg {
        // Floating point is left for the run, as it depends on the rounding mode and sets flags.
        let folds = !matches!(
            op.class(),
            cellsim_core::isa::Class::Double | cellsim_core::isa::Class::Float
        );
        let constants: Option<Vec<_>> = sources.iter().map(|reg| self.constant_of(*reg)).collect();
        if let Some(quad) =
            constants.filter(|_| folds).and_then(|all| forms::evaluate(op, &all, immediate))
        {
            return self.reg(quad);
        }
        let simpler = match (op, sources) {
            (Op::Selb, &[no, yes, mask]) => self.simpler_select(mask, yes, no),
            (Op::Shufb, &[a, b, control]) => self.simpler_shuffle(a, b, control),
            (Op::Fsm, &[truth]) => self.complement(truth).map(|opposite| {
                let mask = self.unary(Op::Fsm, opposite);
                self.not(mask)
            }),
            (_, &[a, b]) => Some(self.binary(op, a, b)),
            (_, &[a]) => forms::register_form(op, immediate).map(|(op, b)| self.binary(op, a, b)),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.intern(Kind::Machine(op), sources, immediate))
    }

    pub fn binary(&mut self, op: Op, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        let known = |value| match value {
            Value::Reg(reg) => self.value(reg),
            constant => constant,
        };
        let (a, b) = (known(a.into()), known(b.into()));
        let is_integer = !matches!(
            op.class(),
            cellsim_core::isa::Class::Double | cellsim_core::isa::Class::Float
        );
        let simpler = match (a, b) {
            (Value::Constant(a), Value::Constant(b)) if is_integer => {
                forms::evaluate(op, &[a, b], 0).map(|quad| self.reg(quad))
            }
            (Value::Constant(_), Value::Reg(_)) if forms::commutes(op) => {
                Some(self.binary(op, b, a))
            }
            (Value::Constant(a), Value::Reg(b)) if op == Op::Sf => {
                forms::evaluate(Op::Sf, &[a, 0], 0).map(|negated| self.add(b, negated))
            }
            (Value::Reg(a), Value::Constant(b)) => {
                self.simpler_with_constant(op, a, b).or_else(|| {
                    let (twin, immediate) = forms::immediate_form(op, b)?;
                    Some(self.intern(Kind::Machine(twin), &[a], immediate))
                })
            }
            (Value::Reg(a), Value::Reg(b)) => self.simpler_with_registers(op, a, b),
            _ => None,
        };
        simpler.unwrap_or_else(|| {
            let mut sources = [self.reg(a), self.reg(b)];
            if forms::commutes(op) && matches!(b, Value::Reg(_)) {
                sources.sort();
            }
            self.intern(Kind::Machine(op), &sources, 0)
        })
    }

    fn simpler_with_registers(&mut self, op: Op, a: Reg, b: Reg) -> Option<Reg> {
        Some(match (op, self.complement(a), self.complement(b)) {
            (Op::And | Op::Or, ..) if a == b => a,
            (Op::Xor | Op::Sf | Op::Cgt | Op::Clgt, ..) if a == b => self.reg(0),
            (Op::Ceq, ..) if a == b => self.reg(ONES),
            (Op::And | Op::Or, Some(a), Some(b)) => {
                let opposite = self.binary(if op == Op::And { Op::Or } else { Op::And }, a, b);
                self.not(opposite)
            }
            (Op::And, _, Some(b)) => self.binary(Op::Andc, a, b),
            (Op::Or, _, Some(b)) => self.binary(Op::Orc, a, b),
            (Op::And | Op::Or, Some(_), _) => self.binary(op, b, a),
            _ => return None,
        })
    }

    fn simpler_with_constant(&mut self, op: Op, a: Reg, b: u128) -> Option<Reg> {
        use Op::*;
        let (word, count) = (lane_value(32, b), preferred(b));
        let is_count = word.is_some() || op.class().is_odd();
        Some(match (op, self.operands(a)) {
            (A | Ah | Or | Xor, _) if b == 0 => a,
            (And, _) if self.possible_bits(a, 3) & !b == 0 => a,
            (And, _) if self.possible_bits(a, 3) & b == 0 => self.reg(0),
            (Mpy | Mpyu | Mpyh, _) if b & forms::splat(32, 0xffff) == 0 => self.reg(0),
            (Or, _) if b == ONES => self.reg(ONES),
            _ if is_count
                && (b == 0 || op.class().is_odd())
                && forms::reduced_count(op, count) == Some(0) =>
            {
                a
            }
            (Shlqbybi, _) => self.binary(Shlqby, a, count >> 3),
            (Rotqbybi, _) => self.binary(Rotqby, a, count >> 3),
            (Rotqmbybi, _) => self.binary(Rotqmby, a, count >> 3),
            (A | And | Or | Xor, Some((inner, a, Value::Constant(first)))) if inner == op => {
                self.binary(op, a, forms::evaluate(op, &[first, b], 0)?)
            }
            (A, Some((Sf, a, Value::Constant(first)))) => {
                self.subtract(forms::evaluate(A, &[first, b], 0)?, a)
            }
            (Sf, Some((A, a, Value::Constant(first)))) => {
                self.subtract(forms::evaluate(Sf, &[first, b], 0)?, a)
            }
            (Rotqby, Some((Rotqby, a, Value::Constant(first)))) => {
                self.binary(Rotqby, a, count.wrapping_add(preferred(first)))
            }
            (And, Some((A, inner, Value::Constant(added))))
                if word?.leading_zeros() + lane_value(32, added)?.trailing_zeros() >= 32 =>
            {
                self.and(inner, b)
            }
            (A, None) => {
                let Inst { kind: Kind::Address(place), immediate, .. } = self.definition(a)? else {
                    return None;
                };
                let offset =
                    Some(immediate.wrapping_add(word?)).filter(|offset| place.reaches(*offset))?;
                self.intern(Kind::Address(place.clone()), &[], offset)
            }
            _ => return None,
        })
    }

    fn simpler_select(&mut self, mask: Reg, yes: Reg, no: Reg) -> Option<Reg> {
        Some(match [mask, yes, no].map(|reg| self.constant_of(reg)) {
            _ if yes == no => yes,
            [Some(ONES), ..] => yes,
            [Some(0), ..] => no,
            [_, _, Some(0)] => self.and(yes, mask),
            [_, Some(ONES), _] => self.or(no, mask),
            [_, Some(0), _] | [_, _, Some(ONES)] => {
                let opposite = self.not(mask);
                self.select(opposite, no, yes)
            }
            _ => self.select(self.complement(mask)?, no, yes),
        })
    }

    /// The sources and control of a register that is a fixed rearrangement of bytes.
    fn rearrangement(&self, reg: Reg) -> Option<(Reg, Reg, u128)> {
        if let Some((a, count)) = self.with_number(Op::Rotqby, reg) {
            return Some((a, a, pattern(|byte| byte.wrapping_add_signed(count) & 15)));
        }
        let inst = self.definition(reg).filter(|inst| inst.op() == Some(Op::Shufb))?;
        Some((inst.sources[0], inst.sources[1], self.constant_of(inst.sources[2])?))
    }

    fn simpler_shuffle(&mut self, a: Reg, b: Reg, control: Reg) -> Option<Reg> {
        let control = self.constant_of(control)?;
        let bytes = control.to_be_bytes().map(u32::from);
        let takes_from = |side| bytes.iter().any(|byte| byte & (ZERO_BYTE | 16) == side);
        let only = match (takes_from(0), takes_from(16)) {
            (true, true) if a != b => return None,
            (true, _) => a,
            _ => b,
        };
        let own = pattern(|byte| {
            bytes[byte as usize] & if bytes[byte as usize] < ZERO_BYTE { 15 } else { 0xff }
        });
        if let Some((a, b, inner)) = self.rearrangement(only) {
            return Some(self.ternary(
                Op::Shufb,
                a,
                b,
                forms::evaluate(Op::Shufb, &[inner, inner, own], 0)? & !special(own)
                    | own & special(own),
            ));
        }
        if own == IN_ORDER.rotate_left(bytes[0] % 16 * 8) {
            return Some(self.binary(Op::Rotqby, only, bytes[0] as i32));
        }
        (a != b).then(|| self.permute(only, own))
    }
}

/// The bytes of a shuffle's control that make a constant.
fn special(control: u128) -> u128 {
    (control >> 7 & forms::splat(8, 1)) * 0xff
}
