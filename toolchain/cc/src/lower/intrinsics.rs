//! Calls of `__si_MNEMONIC`, by which the headers ask for single instructions.

use super::{Lowered, Lowering, refuse};
use crate::code::forms::{self, lane_value};
use crate::code::memory::{Memory, Origin};
use crate::code::{Kind, Regs};
use crate::ir::{Argument, Sign, Type};
use cellsim_core::isa::{Class, Field, Instruction, Op, Operand};
use std::ops::RangeInclusive;

/// The values that an instruction's immediate, channel or special register can have.
fn number_range(op: Op) -> Option<RangeInclusive<i32>> {
    op.operands().iter().find_map(|operand| match *operand {
        Operand::Channel | Operand::Spr => Some(0..=127),
        // Only the low bits of a count or an offset matter.
        Operand::Immediate(Field::S7 | Field::U7 | Field::Absolute | Field::Relative)
        | Operand::Based(_) => Some(i32::MIN..=i32::MAX),
        Operand::Immediate(Field::S16) => Some(Field::X16.range()),
        Operand::Immediate(field) => Some(field.range()),
        _ => None,
    })
}

impl Lowering<'_> {
    fn quadword_access(
        &mut self,
        op: Op,
        sources: &[crate::code::Reg],
        arguments: &[Argument],
    ) -> Lowered<Regs> {
        let (value, parts) = sources.split_at(usize::from(op.class() == Class::Store));
        let mut address = parts[0];
        if let (Some(&second), Some(last)) = (parts.get(1), arguments.last()) {
            let is_offset = last.operand.ty == Type::WORD && matches!(op, Op::Lqd | Op::Stqd);
            let second = if is_offset { self.code.and(second, -16) } else { second };
            address = self.code.add(address, second);
        }
        let memory = Memory { whole_quadword: true, ..Memory::of(Origin::Unknown) };
        Ok(match value {
            [value] => self.code.effect(Kind::Store(None, memory), 0, &[*value, address], 0),
            _ => self.code.effect(Kind::Load(None, memory), 1, &[address], 0),
        })
    }

    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        arguments: &[Argument],
        ty: &Type,
    ) -> Lowered<Regs> {
        let mnemonic = name.split("__").next().unwrap_or(name);
        if mnemonic == "syncc" {
            return Ok(self.code.effect(Kind::Machine(Op::Sync), 0, &[], 1));
        }
        let op = Op::all().find(|op| {
            op.mnemonic() == mnemonic && !matches!(op.class(), Class::Branch | Class::Hint)
        });
        let op = op.ok_or_else(|| format!("the intrinsic `si_{mnemonic}`"))?;
        let promote = |argument: &Argument| {
            let regs = self.promoted(
                &argument.operand,
                argument.attributes.extension.or(Some(Sign::Unsigned)),
            )?;
            regs.first().copied().ok_or_else(|| format!("this operand of `si_{mnemonic}`"))
        };
        let mut sources = arguments.iter().map(promote).collect::<Lowered<Regs>>()?;
        let (shape, range) = (Instruction::new(op), number_range(op));
        let expected = shape.sources().iter().flatten().count() + usize::from(range.is_some());
        if sources.len() != expected {
            return refuse(format!("`si_{mnemonic}` with other than {expected} operands"));
        }
        if matches!(op.class(), Class::Load | Class::Store) {
            return self.quadword_access(op, &sources, arguments);
        }
        let mut immediate = 0;
        if let Some(range) = range {
            let number = sources.remove(if matches!(op, Op::Wrch | Op::Mtspr) {
                0
            } else {
                sources.len() - 1
            });
            immediate = (self.code.constant_of(number).and_then(|quad| lane_value(32, quad)))
                .filter(|number| range.contains(number))
                .ok_or_else(|| {
                    format!(
                        "`si_{mnemonic}` with an operand that is not a constant from {} to {}",
                        range.start(),
                        range.end()
                    )
                })?;
        }
        if op == Op::Il {
            immediate = (immediate as i16).into();
        } else if op.operands().iter().any(|operand| {
            matches!(operand, Operand::Immediate(Field::U7) | Operand::Based(Field::U7))
        }) {
            immediate &= 127;
        }
        let mut results = match forms::computes(op) {
            true => Regs::from_elem(self.code.machine(op, &sources, immediate), 1),
            false => self.code.effect(
                Kind::Machine(op),
                shape.target().iter().count(),
                &sources,
                immediate,
            ),
        };
        results.resize(usize::from(*ty != Type::Void), self.code.reg(0));
        Ok(results)
    }
}
