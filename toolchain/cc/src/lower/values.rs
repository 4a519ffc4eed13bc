//! Operands, and the operations that only compute.

use super::arithmetic::Typed;
use super::floats::sign_bits;
use super::vectors::{packed_lanes, register_count};
use super::{Lowered, Lowering, refuse};
use crate::code::{Place, Reg, Regs};
use crate::ir::{Operand, Operation, Predicate, Sign, Type, Value};
use smallvec::smallvec;

/// No value in registers is larger. C's own structures stay in memory, whatever their size.
const MOST_VALUE_BYTES: u32 = 4096;

pub fn check_type(ty: &Type) -> Lowered<()> {
    match ty.lane() {
        Type::Other(name) if !matches!(&**name, "metadata" | "label") => {
            refuse(format!("the type `{name}`"))
        }
        _ if ty.size() > MOST_VALUE_BYTES => {
            refuse(format!("a value of {} bytes in registers", ty.size()))
        }
        _ => Ok(()),
    }
}

pub fn describe_opcode(opcode: &str) -> String {
    match opcode {
        "atomicrmw" | "cmpxchg" => {
            "an atomic operation on the local store (use mfc_getllar and mfc_putllc)".into()
        }
        "invoke" | "landingpad" | "resume" => "an exception".into(),
        "callbr" => "`asm goto`".into(),
        "va_arg" => "`__builtin_va_arg` (use va_arg from <stdarg.h>)".into(),
        _ => format!("the operation `{opcode}`"),
    }
}

/// The registers of the field that `path` leads to.
fn field_registers(mut ty: &Type, path: &[u32]) -> std::ops::Range<usize> {
    let mut start = 0;
    for index in path {
        start += ty
            .members()
            .take(*index as usize)
            .map(|(_, member)| register_count(member))
            .sum::<usize>();
        ty = ty.member(*index).map_or(ty, |(_, member)| member);
    }
    start..start + register_count(ty)
}

impl Lowering<'_> {
    pub(super) fn operand(&mut self, Operand { ty, value }: &Operand) -> Lowered<Typed> {
        check_type(ty)?;
        let regs = match value {
            Value::Local(local) => match self.objects.get(local) {
                Some(&(slot, _, align)) => {
                    let start = self.code.address(Place::Slot(slot), 0);
                    smallvec![self.aligned_up(start, align)]
                }
                None => self
                    .values
                    .get(local.0 as usize)
                    .cloned()
                    .flatten()
                    .ok_or("a value that is never computed")?,
            },
            Value::Number(number) => self.code.integer(ty.bits(), *number),
            Value::Limbs(limbs) => limbs.iter().map(|limb| self.code.reg(*limb)).collect(),
            Value::Zero | Value::Undefined | Value::Metadata(_) => {
                smallvec![self.code.reg(0); register_count(ty)]
            }
            Value::Bytes(bytes) => {
                bytes.iter().map(|byte| self.code.reg(i32::from(*byte))).collect()
            }
            Value::Aggregate(members) => {
                let members = members
                    .iter()
                    .map(|member| Ok(self.operand(member)?.regs))
                    .collect::<Lowered<_>>()?;
                self.code.vector_of(ty, members)
            }
            Value::Global(name) => {
                smallvec![self.code.address(Place::Symbol(self.unit.symbol(name)), 0)]
            }
            Value::BlockAddress { function, block } => {
                smallvec![
                    self.code.address(Place::Symbol(self.unit.block_symbol(function, block)), 0)
                ]
            }
            Value::Expression(operation) => self.compute(operation, ty)?.regs,
        };
        Ok(Typed { ty: ty.clone(), regs })
    }

    /// An integer of any width, as a word.
    pub(super) fn word(&mut self, operand: &Operand, sign: Sign) -> Lowered<Reg> {
        let value = self.operand(operand)?;
        Ok(self.code.resize(sign, operand.ty.bits(), 32, &value.regs)[0])
    }

    fn element_address(
        &mut self,
        element: &Type,
        base: &Operand,
        indices: &[Operand],
    ) -> Lowered<Reg> {
        let (mut address, mut offset) = (self.operand(base)?.reg(), 0i32);
        let array = Type::Array(0, element.clone().into());
        let mut ty = &array;
        for index in indices {
            let constant = index.number();
            let (distance, member) =
                ty.member(constant.unwrap_or(1) as u32).ok_or("this pointer arithmetic")?;
            if constant.is_some() {
                offset = offset.wrapping_add_unsigned(distance);
            } else {
                let index = self.word(index, Sign::Signed)?;
                let scaled = self.code.multiply(index, distance as i32);
                address = self.code.add(address, scaled);
            }
            ty = member;
        }
        Ok(self.code.add(address, offset))
    }

    /// For vectors that are not packed: whether `index` names the lane at `position`.
    fn is_lane(&mut self, index: Reg, position: usize) -> Lowered<Typed> {
        let position = self.code.number(&Type::WORD, position as i128);
        self.code.compare(Predicate::EQUAL, &Typed::new(&Type::WORD, index), &position)
    }

    fn extract(&mut self, [vector, index]: &[Operand; 2]) -> Lowered<Regs> {
        let (vector, index) = (self.operand(vector)?, self.word(index, Sign::Unsigned)?);
        if let Some(bits) = packed_lanes(&vector.ty) {
            return Ok(smallvec![self.code.extract_lane(&vector.ty, bits, vector.reg(), index)]);
        }
        let mut found = self.code.number(vector.ty.lane(), 0);
        for (position, regs) in self.code.lanes_of(&vector.ty, &vector.regs).into_iter().enumerate()
        {
            let is_lane = self.is_lane(index, position)?;
            found = self.code.choose(&is_lane, &Typed { ty: found.ty.clone(), regs }, &found)?;
        }
        Ok(found.regs)
    }

    fn insert(&mut self, [vector, lane, index]: &[Operand; 3]) -> Lowered<Regs> {
        let is_new = vector.value == Value::Undefined && lane.ty != Type::BIT;
        let (vector, lane, index) =
            (self.operand(vector)?, self.operand(lane)?, self.word(index, Sign::Unsigned)?);
        match packed_lanes(&vector.ty) {
            Some(bits) if is_new => {
                return Ok(smallvec![self.code.promote(bits, lane.reg(), index)]);
            }
            Some(bits) => {
                return Ok(smallvec![self.code.insert_lane(
                    &vector.ty,
                    bits,
                    vector.reg(),
                    lane.reg(),
                    index
                )]);
            }
            None => {}
        }
        let mut all = Regs::new();
        for (position, regs) in self.code.lanes_of(&vector.ty, &vector.regs).into_iter().enumerate()
        {
            let is_lane = self.is_lane(index, position)?;
            all.extend(
                self.code.choose(&is_lane, &lane, &Typed { ty: lane.ty.clone(), regs })?.regs,
            );
        }
        Ok(all)
    }

    fn shuffle(&mut self, [a, b, mask]: &[Operand; 3], ty: &Type) -> Lowered<Regs> {
        let picks: Vec<_> = match &mask.value {
            Value::Aggregate(picks) => {
                picks.iter().map(|pick| Some(pick.number()? as u32)).collect()
            }
            _ => mask.ty.members().map(|_| Some(0)).collect(),
        };
        let (a, b) = (self.operand(a)?, self.operand(b)?);
        Ok(self.code.shuffle(&a.ty, ty, [&a.regs, &b.regs], &picks))
    }

    pub(super) fn compute(&mut self, operation: &Operation, ty: &Type) -> Lowered<Typed> {
        let regs = match operation {
            Operation::ElementAddress { element, base, indices } => {
                smallvec![self.element_address(element, base, indices)?]
            }
            Operation::ExtractLane(operands) => self.extract(operands)?,
            Operation::InsertLane(operands) => self.insert(operands)?,
            Operation::Shuffle(operands) => self.shuffle(operands, ty)?,
            _ => {
                let operands =
                    operation.operands().into_iter().map(|operand| self.operand(operand));
                match (operation, &operands.collect::<Lowered<Vec<_>>>()?[..]) {
                    (Operation::Binary(op, ..), [a, b]) => self.code.apply(*op, a, b)?.regs,
                    (Operation::Compare(predicate, ..), [a, b]) => {
                        self.code.compare(*predicate, a, b)?.regs
                    }
                    (Operation::Cast(cast, _), [a]) => self.code.convert(*cast, a, ty)?.regs,
                    (Operation::Select(_), [truth, yes, no]) => {
                        self.code.choose(truth, yes, no)?.regs
                    }
                    (Operation::Negate(_), [a]) => a
                        .regs
                        .iter()
                        .map(|reg| self.code.xor(*reg, sign_bits(ty.lane().bits())))
                        .collect(),
                    (Operation::ExtractField(_, path), [whole]) => {
                        whole.regs[field_registers(&whole.ty, path)].into()
                    }
                    (Operation::InsertField(_, path), [whole, field]) => {
                        let mut regs = whole.regs.clone();
                        regs[field_registers(ty, path)].copy_from_slice(&field.regs);
                        regs
                    }
                    _ => return refuse("this constant expression"),
                }
            }
        };
        Ok(Typed { ty: ty.clone(), regs })
    }
}
