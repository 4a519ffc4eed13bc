//! Builds scalar loads and stores from those of quadwords, and multiplies from those of halfwords.

use super::alignment::Residues;
use crate::code::builder::Builder;
use crate::code::flow::Flow;
use crate::code::forms::{lane_value, pattern, splat};
use crate::code::memory::{Access, Memory};
use crate::code::{Function, Inst, Kind, Place, Reg};
use crate::lower::vectors::{first_byte, inserter};
use cellsim_core::isa::Op;

/// An access at a register plus an offset.
struct At {
    access: Access,
    base: Reg,
    offset: i32,
    /// Where in its quadword it starts, if that is known.
    start: Option<u32>,
    /// The truth value on which a store depends, and an address that takes it where that fails.
    guard: Option<(Reg, Reg)>,
}

impl At {
    fn of(inst: &Inst, access: Access, residues: &Residues) -> At {
        let (base, offset) = (inst.address()[0], inst.immediate);
        let start =
            if access.align >= 16 { Some(0) } else { residues.get(base).within_quadword(offset) };
        At { access, base, offset, start, guard: None }
    }

    fn may_cross(&self) -> bool {
        self.start.unwrap_or(16 - self.access.align) + self.access.size > 16
    }

    /// The offset of its last byte.
    fn last(&self) -> i32 {
        self.offset.wrapping_add(self.access.size as i32 - 1)
    }
}

impl Builder<'_> {
    fn load(&mut self, at: &At, offset: i32, memory: Memory) -> Reg {
        self.effect(Kind::Load(None, memory), 1, &[at.base], offset)[0]
    }

    fn store(&mut self, value: Reg, at: &At, offset: i32, memory: Memory) {
        let (base, offset) = at.guard.map_or((at.base, offset), |(truth, waste)| {
            let address = self.add(at.base, offset);
            (self.select(truth, address, waste), 0)
        });
        self.effect(Kind::Store(None, memory), 0, &[value, base], offset);
    }

    /// A register whose low four bits say where the access starts, plus `more`.
    fn start_of(&mut self, at: &At, more: i32) -> Reg {
        match at.start {
            Some(start) => self.reg(start as i32 + more),
            None => self.add(at.base, at.offset.wrapping_add(more)),
        }
    }

    fn expand_read(&mut self, at: &At) -> Reg {
        let Access { first_byte, memory, .. } = at.access;
        let first = self.load(at, at.offset, memory);
        if !at.may_cross() {
            let turn = self.start_of(at, -(first_byte as i32));
            return self.binary(Op::Rotqby, first, turn);
        }
        let (second, start) = (self.load(at, at.last(), memory), self.start_of(at, 0));
        let start = self.and(start, 15);
        let starts = self.permute(start, splat(8, 3));
        let control = self.add(starts, pattern(|byte| byte.saturating_sub(first_byte)));
        self.ternary(Op::Shufb, first, second, control)
    }

    fn expand_write(&mut self, value: Reg, at: &At) {
        let Access { size, align, first_byte: first, alone, memory } = at.access;
        if at.start == Some(0) && (size == 16 || alone) {
            let value = self.binary(Op::Rotqby, value, first as i32);
            self.store(value, at, at.offset, memory);
            return;
        }
        let memory = Memory { whole_quadword: true, ..memory };
        let old = self.load(at, at.offset, memory);
        let old_second = at.may_cross().then(|| self.load(at, at.last(), memory));
        let (new, new_second) = if let Some(start) = at.start {
            let mut merge = |old, base: u32| {
                let own =
                    |byte: u32| (base + byte).checked_sub(start).filter(|index| *index < size);
                self.ternary(
                    Op::Shufb,
                    value,
                    old,
                    pattern(|byte| own(byte).map_or(16 + byte, |index| first + index)),
                )
            };
            (merge(old, 0), old_second.map(|old| merge(old, 16)))
        } else if size.is_power_of_two() && size <= align {
            let value = self.binary(Op::Rotqby, value, first as i32 - first_byte(size) as i32);
            let start = self.start_of(at, 0);
            let control = self.unary(inserter(size), start);
            (self.ternary(Op::Shufb, value, old, control), None)
        } else {
            let (start, bytes) = (self.start_of(at, 0), u128::MAX << (128 - 8 * size));
            let start = self.and(start, 15);
            let [turn, back] = [first as i32, 0].map(|to| self.subtract(to, start));
            let value = self.binary(Op::Rotqby, value, turn);
            let [own, all] = [Op::Rotqmby, Op::Rotqby].map(|op| self.binary(op, bytes, back));
            let wrapped = self.xor(all, own);
            (self.select(own, value, old), old_second.map(|old| self.select(wrapped, value, old)))
        };
        // If both are one quadword, the second is as it was, and so it must be stored first.
        for (new, offset) in
            new_second.map(|new| (new, at.last())).into_iter().chain([(new, at.offset)])
        {
            self.store(new, at, offset, memory);
        }
    }

    /// By a factor that is a sum or difference of two powers of two.
    fn multiply_by_shifts(&mut self, a: Reg, factor: i32) -> Option<Reg> {
        let lowest = factor & factor.wrapping_neg();
        let (op, rest) =
            [(Op::A, factor.wrapping_sub(lowest)), (Op::Sf, factor.wrapping_add(lowest))]
                .into_iter()
                .find(|(_, rest)| rest.count_ones() == 1)?;
        let [low, high] = [lowest, rest].map(|power| self.multiply(a, power));
        Some(self.binary(op, low, high))
    }

    pub fn expand_multiply(&mut self, a: Reg, b: Reg) -> Reg {
        let factor = self.constant_of(b).and_then(|quad| lane_value(32, quad));
        if let Some(product) = factor.and_then(|factor| self.multiply_by_shifts(a, factor)) {
            return product;
        }
        let is_short = |reg| {
            let small = self
                .constant_of(reg)
                .and_then(|quad| lane_value(32, quad))
                .is_some_and(|word| i16::try_from(word).is_ok());
            small
                || self.possible_bits(reg, 3) & splat(32, !0x7fff) == 0
                || self.definition(reg).and_then(Inst::op) == Some(Op::Xshw)
        };
        if is_short(a) && is_short(b) {
            return self.binary(Op::Mpy, a, b);
        }
        let mut crossed = self.reg(0);
        for (high, low) in [(a, b), (b, a)] {
            if self.possible_bits(high, 3) & splat(32, !0xffff) != 0 {
                let product = self.binary(Op::Mpyh, high, low);
                crossed = self.add(crossed, product);
            }
        }
        let lows = self.binary(Op::Mpyu, a, b);
        self.add(crossed, lows)
    }
}

pub fn expand(function: &mut Function) {
    let (residues, flow) = (Residues::of(function), Flow::of(function));
    let mut renames = super::tidy::Renames::new(function);
    let mut code = Builder::new(function);
    code.forget_definitions();
    let mut waste = None;
    for &id in &flow.order {
        code.block = id;
        for mut inst in std::mem::take(&mut code.function[id].insts) {
            code.line = inst.line;
            let at = match inst.kind {
                Kind::Read(access) | Kind::Write(access) => Some(At::of(&inst, access, &residues)),
                _ => None,
            };
            let at = at.map(|at| At { base: renames.get(at.base), ..at });
            inst.sources.iter_mut().for_each(|reg| *reg = renames.get(*reg));
            match (&inst.kind, at) {
                (Kind::Write(_), Some(at)) => {
                    let guard = inst.sources.get(2).map(|truth| {
                        let slot = *waste.get_or_insert_with(|| code.function.frame.slot(16));
                        (*truth, code.address(Place::Slot(slot), 0))
                    });
                    code.expand_write(inst.sources[0], &At { guard, ..at });
                }
                (_, Some(at)) => renames.insert(inst.results[0], code.expand_read(&at)),
                (Kind::Multiply, _) => renames.insert(
                    inst.results[0],
                    code.expand_multiply(inst.sources[0], inst.sources[1]),
                ),
                _ => code.push(inst),
            }
        }
    }
    renames.apply(function);
    function.is_expanded = true;
}
