//! Uses what is known of the low bits of addresses.

use crate::code::builder::Builder;
use crate::code::flow::Flow;
use crate::code::forms::{self, preferred};
use crate::code::{Function, Inst, Kind, Place, Reg};
use cellsim_core::isa::{Field, Op};
use rustc_hash::FxHashMap;

/// Word 0 of a register leaves `rest` when it is divided by 2 to the power of `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Residue {
    bits: u32,
    rest: u32,
}

impl Residue {
    const UNKNOWN: Residue = Residue { bits: 0, rest: 0 };
    const MOST_BITS: u32 = 4;

    fn new(bits: u32, rest: u32) -> Residue {
        let bits = bits.min(Residue::MOST_BITS);
        Residue { bits, rest: rest & ((1 << bits) - 1) }
    }

    fn exact(value: i32) -> Residue {
        Residue::new(Residue::MOST_BITS, value as u32)
    }

    fn zeros(self) -> u32 {
        self.rest.trailing_zeros().min(self.bits)
    }

    fn either(self, other: Residue) -> Residue {
        Residue::new(
            self.bits.min(other.bits).min((self.rest ^ other.rest).trailing_zeros()),
            self.rest,
        )
    }

    fn times(self, other: Residue) -> Residue {
        Residue::new(
            (self.bits + other.zeros()).min(other.bits + self.zeros()),
            self.rest * other.rest,
        )
    }

    /// The place in its quadword of the address so much further on, if that is known.
    pub fn within_quadword(self, offset: i32) -> Option<u32> {
        (self.bits == Residue::MOST_BITS).then(|| self.rest.wrapping_add_signed(offset) % 16)
    }
}

/// `None` stands for a register of which nothing has been found yet.
fn residue_of(inst: &Inst, known: &[Option<Residue>]) -> Option<Residue> {
    let source = |index: usize| known[inst.sources[index].index()];
    let (op, second) = match &inst.kind {
        Kind::Constant(quad) => return Some(Residue::exact(preferred(*quad))),
        Kind::Address(place) => {
            return Some(Residue::new(place.align().ilog2(), inst.immediate as u32));
        }
        Kind::ReadStack => return Some(Residue::exact(0)),
        Kind::Multiply => return Some(source(0)?.times(source(1)?)),
        Kind::Machine(Op::Shli) => {
            return Some(
                source(0)?.times(Residue::exact(1i32.unbounded_shl(inst.immediate as u32))),
            );
        }
        Kind::Machine(Op::Mpyh) => return Some(Residue::exact(0)),
        Kind::Machine(op) => match forms::register_form(*op, inst.immediate) {
            Some((op, second)) => (op, Residue::exact(preferred(second))),
            None if inst.sources.len() > 1 => (*op, source(1)?),
            None => return Some(Residue::UNKNOWN),
        },
        _ => return Some(Residue::UNKNOWN),
    };
    let (a, b) = (source(0)?, second);
    Some(match op {
        Op::A => Residue::new(a.bits.min(b.bits), a.rest + b.rest),
        Op::Sf => Residue::new(a.bits.min(b.bits), b.rest.wrapping_sub(a.rest)),
        Op::Or => Residue::new(a.bits.min(b.bits), a.rest | b.rest),
        Op::And => Residue::new(a.bits.min(b.bits).max(a.zeros()).max(b.zeros()), a.rest & b.rest),
        Op::Mpy | Op::Mpyu => a.times(b),
        // With a mask that is not a truth value, only the bits on which both agree are known.
        Op::Selb => a.either(b),
        _ => Residue::UNKNOWN,
    })
}

pub struct Residues(Vec<Option<Residue>>);

impl Residues {
    pub fn of(function: &Function) -> Residues {
        let (flow, mut known, mut changed) = (Flow::of(function), function.table(None), true);
        while std::mem::take(&mut changed) {
            let mut learn = |known: &mut [Option<Residue>], reg: Reg, found: Option<Residue>| {
                let new = known[reg.index()].into_iter().chain(found).reduce(Residue::either);
                changed |= std::mem::replace(&mut known[reg.index()], new) != new;
            };
            for block in flow.order.iter().map(|id| &function[*id]) {
                for phi in &block.phis {
                    let found = phi
                        .inputs
                        .iter()
                        .filter_map(|input| known[input.1.index()])
                        .reduce(Residue::either);
                    learn(&mut known, phi.result, found);
                }
                for inst in &block.insts {
                    let found = residue_of(inst, &known);
                    inst.results.iter().for_each(|result| learn(&mut known, *result, found));
                }
            }
        }
        Residues(known)
    }

    pub fn get(&self, reg: Reg) -> Residue {
        self.0.get(reg.index()).copied().flatten().unwrap_or(Residue::UNKNOWN)
    }

    fn is_aligned(&self, reg: Reg) -> bool {
        self.get(reg).within_quadword(0) == Some(0)
    }
}

struct Aligning<'f> {
    code: Builder<'f>,
    residues: Residues,
    /// For a register that a loop moves by whole quadwords, its first value.
    starts: FxHashMap<Reg, Reg>,
}

impl Aligning<'_> {
    /// The simplest register and constant whose sum has the same place in a quadword as `reg`.
    fn low_bits(&mut self, reg: Reg, offset: i32) -> (Reg, i32) {
        if let Some(place) = self.residues.get(reg).within_quadword(offset) {
            return (self.code.reg(0), place as i32);
        }
        if let Some((base, added)) = self.code.with_number(Op::A, reg) {
            return self.low_bits(base, offset.wrapping_add(added));
        }
        let sum = self
            .code
            .definition(reg)
            .filter(|inst| inst.op() == Some(Op::A))
            .map(|inst| inst.sources.clone());
        match (sum.as_deref(), self.starts.get(&reg)) {
            (Some(&[aligned, other] | &[other, aligned]), _)
                if self.residues.is_aligned(aligned) =>
            {
                self.low_bits(other, offset)
            }
            (_, Some(&start)) => self.low_bits(start, offset),
            _ => (reg, offset & 15),
        }
    }

    /// Splits a constant off a sum.
    fn peel(&mut self, reg: Reg, depth: u32) -> (Reg, i32) {
        if let Some((base, added)) = self.code.with_number(Op::A, reg) {
            let (base, more) = self.peel(base, depth);
            return (base, added.wrapping_add(more));
        }
        let Some(inst) = self
            .code
            .definition(reg)
            .filter(|inst| depth > 0 && matches!(inst.op(), Some(Op::A | Op::Shli)))
            .cloned()
        else {
            return (reg, 0);
        };
        let (bases, constants): (Vec<_>, Vec<i32>) =
            inst.sources.iter().map(|source| self.peel(*source, depth - 1)).unzip();
        let constant =
            constants.into_iter().fold(0, i32::wrapping_add).unbounded_shl(inst.immediate as u32);
        if constant == 0 || constant % 16 != 0 || !Field::Quads.range().contains(&constant) {
            return (reg, 0);
        }
        (self.code.rebuild(&inst, &bases), constant)
    }

    /// The place, register and offset of the quadword that holds `reg` plus `offset`.
    fn quadword(&mut self, reg: Reg, offset: i32) -> (Option<Place>, Option<Reg>, i32) {
        let (base, added) = self.peel(reg, 2);
        let offset = offset.wrapping_add(added);
        if let Some(Inst { kind: Kind::Address(place), immediate, .. }) = self.code.definition(base)
        {
            let offset = offset.wrapping_add(*immediate);
            if place.align() >= 16 && place.reaches(offset & !15) {
                return (Some(place.clone()), None, offset & !15);
            }
        }
        let (low, whole) = match self.residues.get(base).within_quadword(0) {
            Some(place) => (0, offset.wrapping_add(place as i32) & !15),
            None => (offset & 15, offset & !15),
        };
        let near = if Field::Quads.range().contains(&whole) { whole } else { whole & 0xfff };
        (None, Some(self.code.add(base, low.wrapping_add(whole - near))), near)
    }

    fn improve(&mut self, inst: &mut Inst) {
        match &mut inst.kind {
            Kind::Machine(Op::Rotqby) => {
                let (base, offset) = self.low_bits(inst.sources[1], 0);
                inst.sources[1] = self.code.add(base, offset);
            }
            Kind::Machine(Op::Cbd | Op::Chd | Op::Cwd | Op::Cdd) => {
                (inst.sources[0], inst.immediate) = self.low_bits(inst.sources[0], inst.immediate);
            }
            Kind::Load(place @ None, _) | Kind::Store(place @ None, _) => {
                let (address, base);
                address = inst.sources.pop().expect("an address");
                (*place, base, inst.immediate) = self.quadword(address, inst.immediate);
                inst.sources.extend(base);
            }
            _ => {}
        }
    }
}

/// Also gives every load and store an offset that its instruction can hold.
pub fn use_alignment(function: &mut Function) {
    let (residues, flow) = (Residues::of(function), Flow::of(function));
    let mut aligning =
        Aligning { code: Builder::new(function), residues, starts: FxHashMap::default() };
    for found in &flow.loops {
        for phi in &aligning.code.function[found.header].phis {
            let is_whole_step = |next: Reg| match aligning
                .code
                .definition(next)
                .map(|inst| (inst.op(), &inst.sources[..], inst.immediate))
            {
                Some((Some(Op::Ai), &[own], step)) => own == phi.result && step % 16 == 0,
                Some((Some(Op::A), &[own, step] | &[step, own], _)) if own == phi.result => {
                    aligning.residues.is_aligned(step)
                }
                _ => false,
            };
            match phi.inputs[..] {
                [(from, start), (_, next)] | [(_, next), (from, start)]
                    if !flow.contains(found, from) && is_whole_step(next) =>
                {
                    aligning.starts.insert(phi.result, start);
                }
                _ => {}
            }
        }
    }
    for &id in &flow.order {
        aligning.code.block = id;
        for mut inst in std::mem::take(&mut aligning.code.function[id].insts) {
            aligning.code.line = inst.line;
            aligning.improve(&mut inst);
            aligning.code.push(inst);
        }
    }
}
