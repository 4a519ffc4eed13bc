//! Selects SPU instructions for a function's IR.

mod arithmetic;
mod assembly;
mod builtins;
mod calls;
mod control;
mod floats;
mod integers;
mod intrinsics;
mod lanes;
mod memory;
pub mod origins;
mod temporaries;
mod values;
pub mod vectors;

use crate::code::builder::Builder;
use crate::code::memory::{Memory, Origin};
use crate::code::{self, BlockId, Kind, Place, Reg, Regs, SlotId};
use crate::ir::metadata::NodeId;
use crate::ir::{self, Instruction, Label, Local, Operand, Operation, Type, Value};
use crate::unit::Unit;
use arithmetic::Typed;
use cellsim_core::isa::Op;
use cellsim_files::Result;
use memory::Location;
use origins::Origins;
use rustc_hash::FxHashMap;

/// Fails with what is not supported.
type Lowered<T> = std::result::Result<T, String>;

fn refuse<T>(what: impl Into<String>) -> Lowered<T> {
    Err(what.into())
}

/// The largest local store.
const MOST_FRAME_BYTES: u32 = 16 << 20;

/// A variable of the source that lives in the frame.
pub struct Declared {
    pub variable: NodeId,
    pub place: Place,
    pub offset: i32,
    /// Above 16, it lies at the first multiple of this from there.
    pub align: u32,
}

struct Lowering<'a> {
    code: Builder<'a>,
    unit: &'a Unit<'a>,
    source: &'a ir::Function,
    values: Vec<Option<Regs>>,
    origins: Origins<'a>,
    /// Objects in the frame: the slot of each, its size and its alignment.
    objects: FxHashMap<Local, (SlotId, u32, u32)>,
    /// What each temporary holds.
    temporaries: FxHashMap<Local, Regs>,
    blocks: FxHashMap<Label, (BlockId, &'a ir::Block)>,
    /// The probability of each comparison, as guessed from its kind.
    guesses: FxHashMap<Local, f32>,
    convention: calls::Incoming,
    declared: Vec<Declared>,
}

pub fn lower(unit: &Unit, source: &ir::Function) -> Result<(code::Function, Vec<Declared>)> {
    let line = unit.lines.of_function(source.symbol.description);
    let mut function = code::Function::new(unit.name_of(&source.symbol.name), line);
    (function.pins_floats, function.calls_setjmp) = (source.is_strict, source.calls_setjmp);
    let mut lowering = Lowering {
        code: Builder::new(&mut function),
        unit,
        source,
        values: vec![None; source.locals.max(source.parameters.len())],
        origins: Origins::new(unit.module),
        objects: FxHashMap::default(),
        temporaries: temporaries::temporaries(source)
            .into_iter()
            .map(|local| (local, Regs::new()))
            .collect(),
        blocks: FxHashMap::default(),
        guesses: FxHashMap::default(),
        convention: calls::Incoming::default(),
        declared: Vec::new(),
    };
    let outcome = lowering.body();
    let (line, declared) = (lowering.code.line, lowering.declared);
    outcome.map_err(|what| {
        unit.unsupported(
            if line.number == 0 { function.line } else { line },
            &source.symbol.name,
            &what,
        )
    })?;
    Ok((function, declared))
}

impl Lowering<'_> {
    fn body(&mut self) -> Lowered<()> {
        let order = self.create_blocks();
        self.receive_parameters()?;
        self.reserve_outgoing_space();
        for instruction in &self.source.blocks[0].instructions {
            if let (Operation::Allocate { element, count, align }, Some(local)) =
                (&instruction.operation, instruction.result)
                && let Some(count) = count.as_ref().map_or(Some(1), Operand::number)
                && !self.temporaries.contains_key(&local)
            {
                self.reserve_object(local, element.size().saturating_mul(count as u32), *align)?;
            }
        }
        self.origins.spread(self.source);
        for block in order {
            self.code.block = self.blocks[&block.label].0;
            for instruction in &block.instructions {
                self.code.line = self.unit.lines.of(instruction.location);
                if let (Some(regs), Some(local)) =
                    (self.instruction(block, instruction)?, instruction.result)
                {
                    self.values[local.0 as usize] = Some(regs);
                }
            }
        }
        Ok(())
    }

    fn reserve_object(&mut self, local: Local, size: u32, align: u32) -> Lowered<()> {
        let (frame, bytes) =
            (&mut self.code.function.frame, size.saturating_add(align.saturating_sub(16)));
        if bytes > MOST_FRAME_BYTES || frame.slots.len() > 100_000 {
            return refuse(format!("a local variable of {size} bytes, which fits no local store,"));
        }
        let slot = frame.slot(bytes);
        self.objects.insert(local, (slot, size, align));
        self.origins.known.insert(local, Origin::Slot(slot));
        Ok(())
    }

    /// The stack itself is only aligned to a quadword.
    fn aligned_up(&mut self, address: Reg, align: u32) -> Reg {
        if align <= 16 {
            return address;
        }
        let beyond = self.code.add(address, align as i32 - 16);
        self.code.and(beyond, (align as i32).wrapping_neg())
    }

    /// Word 1 of the stack pointer counts the space that is left, and so moves as far.
    fn move_stack(&mut self, distance: Reg) {
        let distance = self.code.permute(distance, code::forms::pattern(|byte| byte % 4));
        self.code.effect(Kind::MoveStack, 0, &[distance], 0);
    }

    fn grow_stack(&mut self, element: &Type, count: Option<&Operand>, align: u32) -> Lowered<Reg> {
        let count =
            count.map_or(Ok(self.code.reg(1)), |count| self.word(count, ir::Sign::Unsigned))?;
        // A size that wrapped round might seem to fit.
        let most = ((1 << 30) / element.size().max(1)) as i32;
        let is_huge = self.code.binary(Op::Clgt, count, most);
        let count = self.code.select(is_huge, most, count);
        let bytes = self.code.multiply(count, element.size() as i32);
        let bytes = self.code.add(bytes, align.max(16) as i32 - 1);
        let bytes = self.code.and(bytes, -16);
        let distance = self.code.subtract(0, bytes);
        self.move_stack(distance);
        let new = self.code.effect(Kind::ReadStack, 1, &[], 0)[0];
        self.code.function.frame.grows = true;
        let start = self
            .code
            .add(new, (code::LINKAGE_BYTES + self.code.function.frame.outgoing_bytes) as i32);
        Ok(self.aligned_up(start, align))
    }

    fn location(&mut self, address: &Operand, align: u32, volatile: bool) -> Lowered<Location> {
        let origin = match self.origins.of(&address.value) {
            // DMA may write a variable that is `const volatile`.
            Origin::Constant if volatile => Origin::Unknown,
            origin => origin,
        };
        let memory = Memory { volatile, ..Memory::of(origin) };
        let mut location = Location::new(self.operand(address)?.reg(), align, memory);
        location.padded_after = match &address.value {
            Value::Local(local) => self.objects.get(local).map(|object| object.1),
            Value::Global(name) => self
                .unit
                .module
                .variable(name)
                .filter(|variable| origins::is_padded(variable))
                .map(|variable| variable.ty.size()),
            _ => None,
        };
        Ok(location)
    }

    fn declare(&mut self, address: &Operand, variable: NodeId) -> Lowered<()> {
        if let Some(&(slot, _, align)) = address.local().and_then(|local| self.objects.get(&local))
        {
            self.declared.push(Declared { variable, place: Place::Slot(slot), offset: 0, align });
            return Ok(());
        }
        let address = self.operand(address)?.regs.first().copied();
        if let Some(code::Inst { kind: Kind::Address(place), immediate, .. }) =
            address.and_then(|reg| self.code.definition(reg))
        {
            self.declared.push(Declared {
                variable,
                place: place.clone(),
                offset: *immediate,
                align: 1,
            });
        }
        Ok(())
    }

    /// Returns the registers of the result, unless they are settled elsewhere.
    fn instruction(
        &mut self,
        block: &ir::Block,
        instruction: &Instruction,
    ) -> Lowered<Option<Regs>> {
        let ty = &instruction.ty;
        values::check_type(ty)?;
        let is_temporary = |local: &Local| self.temporaries.contains_key(local);
        let temporary = |pointer: &ir::Pointer| pointer.address.local().filter(is_temporary);
        let regs = match &instruction.operation {
            Operation::Phi(_) => return Ok(None),
            Operation::Allocate { .. }
                if instruction.result.is_some_and(|local| {
                    is_temporary(&local) || self.objects.contains_key(&local)
                }) =>
            {
                return Ok(None);
            }
            Operation::Allocate { element, count, align } => {
                Regs::from_elem(self.grow_stack(element, count.as_ref(), *align)?, 1)
            }
            Operation::Load(pointer) => match temporary(pointer) {
                Some(local) => self.temporaries[&local].clone(),
                None => {
                    let at = self.location(&pointer.address, pointer.align, pointer.volatile)?;
                    self.code.read(ty, at)?.regs
                }
            },
            Operation::Store(value, pointer) => {
                let (local, value) = (temporary(pointer), self.operand(value)?);
                if let Some(local) = local {
                    self.temporaries.insert(local, value.regs);
                } else {
                    let at = self.location(&pointer.address, pointer.align, pointer.volatile)?;
                    self.code.write(&value, at)?;
                }
                return Ok(None);
            }
            Operation::Call(callee, arguments) => self.call(callee, arguments, ty)?,
            Operation::Declare { address, variable } => {
                return self.declare(address, *variable).map(|()| None);
            }
            Operation::Unsupported(opcode) if opcode == "fence" => return Ok(None),
            Operation::Unsupported(opcode) => return refuse(values::describe_opcode(opcode)),
            Operation::Jump(_)
            | Operation::Branch(..)
            | Operation::Switch(..)
            | Operation::IndirectJump(..)
            | Operation::Return(_)
            | Operation::Unreachable => {
                return self.end_block(block, instruction).map(|()| None);
            }
            computing => {
                self.guesses.extend(instruction.result.zip(control::guess(computing)));
                let Typed { regs, .. } = self.compute(computing, ty)?;
                regs
            }
        };
        Ok(Some(regs))
    }
}
