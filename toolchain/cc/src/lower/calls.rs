//! The SPU's calling convention.
//!
//! Clang passes and returns structures by pointer, as the PowerPC does. Here they are moved into
//! consecutive registers, 16 bytes to each.

use super::arithmetic::Typed;
use super::memory::Location;
use super::vectors::register_count;
use super::{Lowered, Lowering, refuse};
use crate::code::memory::{Memory, Origin};
use crate::code::{Kind, LINKAGE_BYTES, Place, Reg, Regs};
use crate::ir::{Argument, Callee, Operand, Operation, Sign, Type, Value};

/// A larger structure is copied to the stack by `memcpy`.
const MOST_COPIED_BYTES: u32 = 256;

#[derive(Clone, Copy)]
enum Passing {
    /// From this argument register on.
    Registers(usize),
    /// At this distance from the caller's stack pointer.
    Stack(u32),
    /// It is where a result of so many bytes goes, which comes back in registers.
    Result(u32),
}

/// What a function must remember of its parameters.
#[derive(Default)]
pub struct Incoming {
    /// The structure that it returns in registers, and its size.
    result: Option<(Argument, u32)>,
    /// The distance of the first variable argument from the caller's stack pointer.
    unnamed: i32,
}

fn quadwords(argument: &Argument) -> u32 {
    match &argument.attributes.by_value {
        Some(structure) => structure.size().div_ceil(16),
        None => register_count(&argument.operand.ty) as u32,
    }
}

/// How each argument is passed, and the registers and bytes of stack that all take.
fn plan(arguments: &[Argument]) -> (Vec<Passing>, u32, u32) {
    let (mut registers, mut stack) = (0u32, 0u32);
    let pass = |argument: &Argument| {
        let result = argument.attributes.returned.as_ref().map(Type::size);
        if let Some(bytes) = result.filter(|bytes| *bytes <= 16 * Reg::ARGUMENTS) {
            return Passing::Result(bytes);
        }
        let (first, offset) = (registers, LINKAGE_BYTES + stack);
        registers = registers.saturating_add(quadwords(argument));
        if registers <= Reg::ARGUMENTS {
            return Passing::Registers(first as usize);
        }
        stack = stack.saturating_add(16 * quadwords(argument).min(1 << 20)).min(1 << 24);
        Passing::Stack(offset)
    };
    (arguments.iter().map(pass).collect(), registers, stack)
}

impl Lowering<'_> {
    fn on_stack(&mut self, place: Place, offset: u32) -> Location {
        Location::new(self.code.address(place, offset as i32), 16, Memory::of(Origin::Unknown))
    }

    pub(super) fn receive_parameters(&mut self) -> Lowered<()> {
        let parameters = &self.source.parameters;
        let (passings, registers, stack) = plan(parameters);
        self.convention.unnamed = match Reg::ARGUMENTS.checked_sub(registers) {
            Some(free) => -16 * free as i32,
            None => (LINKAGE_BYTES + stack) as i32,
        };
        self.code.function.frame.named_registers =
            self.source.variadic.then_some(registers.min(Reg::ARGUMENTS));
        // An object of C++ may know its own address, so it must be built where it will stay.
        let builds_in_place = self.unit.is_c_plus_plus;
        let homes = |(parameter, passing): (&Argument, &Passing)| match *passing {
            Passing::Registers(first) => {
                (first..first + quadwords(parameter) as usize).map(Reg::argument).collect()
            }
            Passing::Result(_) if builds_in_place => vec![Reg::RESULT_ADDRESS],
            _ => Vec::new(),
        };
        let homes: Vec<_> = parameters.iter().zip(&passings).map(homes).collect();
        let mut received = self
            .code
            .effect(Kind::Parameters(homes.concat()), homes.concat().len(), &[], 0)
            .into_iter();

        for ((parameter, passing), home) in parameters.iter().zip(passings).zip(homes) {
            let (attributes, regs): (_, Regs) =
                (&parameter.attributes, received.by_ref().take(home.len()).collect());
            let local = parameter.operand.local().ok_or("a parameter without a name")?;
            let align = attributes.align.unwrap_or(16);
            self.origins.known.insert(
                local,
                if attributes.restrict { Origin::Restricted(local.0) } else { Origin::Parameter },
            );
            self.values[local.0 as usize] = Some(match (passing, &attributes.by_value) {
                (Passing::Registers(_), Some(structure)) => {
                    self.reserve_object(local, structure.size(), align)?;
                    let at = self.location(&parameter.operand, 16, false)?;
                    self.code.write_block(regs, structure.size(), at);
                    continue;
                }
                (Passing::Stack(offset), Some(structure)) => {
                    let address = self.code.address(Place::Incoming, offset as i32);
                    if align > 16 {
                        self.reserve_object(local, structure.size(), align)?;
                        let arguments = [
                            self.operand(&parameter.operand)?.reg(),
                            address,
                            self.code.reg(structure.size() as i32),
                        ];
                        self.code.call_library("memcpy", &arguments);
                    }
                    Regs::from_elem(address, 1)
                }
                (Passing::Stack(offset), None) => {
                    let at = self.on_stack(Place::Incoming, offset);
                    self.code.read_block(16 * quadwords(parameter), at)
                }
                (Passing::Result(bytes), _) => {
                    self.convention.result = Some((parameter.clone(), bytes));
                    if !builds_in_place {
                        self.reserve_object(local, bytes, align)?;
                    }
                    regs
                }
                (Passing::Registers(_), None) => regs,
            });
            if let (Type::Integer(1), Some(regs)) =
                (&parameter.operand.ty, &mut self.values[local.0 as usize])
            {
                regs[0] = self.code.truth_of_bit(regs[0]);
            }
        }
        Ok(())
    }

    pub(super) fn reserve_outgoing_space(&mut self) {
        let instructions = self.source.blocks.iter().flat_map(|block| &block.instructions);
        let needs = instructions.filter_map(|instruction| match &instruction.operation {
            Operation::Call(_, arguments) => Some(plan(arguments).2),
            _ => None,
        });
        self.code.function.frame.outgoing_bytes = needs.max().unwrap_or(0);
    }

    /// Fills the two quadwords of a `va_list`.
    pub(super) fn start_variable_arguments(&mut self, list: &Operand) -> Lowered<()> {
        let pointers =
            [self.convention.unnamed, 0].map(|offset| self.code.address(Place::Incoming, offset));
        let at = self.location(list, 16, false)?;
        self.code.write_block(pointers, 32, at);
        Ok(())
    }

    /// A `char` or `short` is passed and returned as an `int`.
    pub(super) fn promoted(&mut self, operand: &Operand, extension: Option<Sign>) -> Lowered<Regs> {
        let Typed { ty, regs } = self.operand(operand)?;
        Ok(match (extension, ty) {
            (_, Type::Integer(1)) => self.code.extended(Sign::Unsigned, 1, &regs),
            (Some(sign), Type::Integer(width)) => self.code.extended(sign, width, &regs),
            _ => regs,
        })
    }

    fn structure_at(&mut self, argument: &Argument) -> Lowered<Location> {
        self.location(&argument.operand, argument.attributes.align.unwrap_or(1), false)
    }

    pub(super) fn returned(&mut self, value: Option<&Operand>) -> Lowered<Regs> {
        match (self.convention.result.clone(), value) {
            (Some((pointer, bytes)), _) => {
                let at = self.structure_at(&pointer)?;
                Ok(self.code.read_block(bytes, at))
            }
            (None, Some(value)) if register_count(&value.ty) > Reg::ARGUMENTS as usize => {
                refuse("a result this large")
            }
            (None, Some(value)) => self.promoted(value, self.source.result.extension),
            (None, None) => Ok(Regs::new()),
        }
    }

    pub(super) fn call(
        &mut self,
        callee: &Callee,
        arguments: &[Argument],
        ty: &Type,
    ) -> Lowered<Regs> {
        let target = match callee {
            Callee::Assembly { template, constraints } => {
                return self.assembly(template, constraints, arguments, ty);
            }
            Callee::Value(target) => target,
        };
        let name = match target {
            Value::Global(name) if name.starts_with("llvm.") => {
                return self.builtin(&name[5..], arguments, ty);
            }
            Value::Global(name) if name.starts_with("__si_") => {
                return self.intrinsic(&name[5..], arguments, ty);
            }
            Value::Global(name) => Some(self.unit.name_of(name)),
            _ => None,
        };
        let (mut sources, mut stacked, mut result) = (Regs::new(), Vec::new(), None);
        for (argument, passing) in arguments.iter().zip(plan(arguments).0) {
            let regs = match (passing, argument.attributes.by_value.as_ref().map(Type::size)) {
                (Passing::Result(bytes), _) => {
                    result = Some((argument, bytes));
                    continue;
                }
                (Passing::Stack(offset), Some(bytes)) if bytes > MOST_COPIED_BYTES => {
                    let (to, from) = (
                        self.code.address(Place::Outgoing, offset as i32),
                        self.operand(&argument.operand)?.reg(),
                    );
                    let bytes = self.code.reg(bytes as i32);
                    self.code.call_library("memcpy", &[to, from, bytes]);
                    continue;
                }
                (_, Some(bytes)) => {
                    let at = self.structure_at(argument)?;
                    self.code.read_block(bytes, at)
                }
                (_, None) => self.promoted(&argument.operand, argument.attributes.extension)?,
            };
            match passing {
                Passing::Stack(offset) => stacked.push((offset, regs)),
                _ => sources.extend(regs),
            }
        }
        for (offset, regs) in stacked {
            let (at, bytes) = (self.on_stack(Place::Outgoing, offset), 16 * regs.len() as u32);
            self.code.write_block(regs, bytes, at);
        }
        if let Some((pointer, _)) = result {
            sources.push(self.operand(&pointer.operand)?.reg());
        }
        if name.is_none() {
            sources.push(self.operand(&Operand { ty: Type::WORD, value: target.clone() })?.reg());
        }
        let results = result.map_or(register_count(ty), |(_, bytes)| bytes.div_ceil(16) as usize);
        let mut regs =
            self.code.effect(Kind::Call(name), results, &sources, result.is_some().into());
        if let Some((pointer, bytes)) = result {
            let structure = std::mem::take(&mut regs);
            // The optimiser gives no place for a result that the callee never sets.
            if !matches!(pointer.operand.value, Value::Undefined) {
                let at = self.structure_at(pointer)?;
                self.code.write_block(structure, bytes, at);
            }
        }
        if *ty == Type::BIT {
            regs[0] = self.code.truth_of_bit(regs[0]);
        }
        Ok(regs)
    }
}
