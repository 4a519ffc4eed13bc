//! How values lie in registers, and the lanes of vectors.
//!
//! A vector of 128 bits takes one register, and so does one of 2 to 16 truth values, as masks. Any
//! other vector, and a structure or array, takes its members' registers one after another.

use crate::code::builder::Builder;
use crate::code::forms::pattern;
use crate::code::{Reg, Regs};
use crate::ir::{Sign, Type};
use cellsim_core::isa::Op;

/// The width of each lane, if the type is a vector in one register.
pub fn packed_lanes(ty: &Type) -> Option<u32> {
    match ty {
        Type::Vector(count @ (2 | 4 | 8 | 16), lane) if ty.bits() == 128 || lane.bits() == 1 => {
            Some(128 / count)
        }
        _ => None,
    }
}

/// The scalars and packed vectors that make up a type, each with its offset in memory.
pub fn leaves(ty: &Type) -> Vec<(u32, Type)> {
    match ty {
        Type::Void | Type::Other(_) => Vec::new(),
        Type::Vector(..) | Type::Array(..) | Type::Structure(_) if packed_lanes(ty).is_none() => {
            let of_member = |(base, member)| {
                leaves(member).into_iter().map(move |(offset, leaf)| (base + offset, leaf))
            };
            ty.members().flat_map(of_member).collect()
        }
        _ => vec![(0, ty.clone())],
    }
}

pub fn register_count(ty: &Type) -> usize {
    leaves(ty).iter().map(|(_, leaf)| leaf.bits().div_ceil(128) as usize).sum()
}

/// Where a scalar of so many bytes starts in its register.
pub fn first_byte(bytes: u32) -> u32 {
    bytes.next_power_of_two().max(4) - bytes
}

/// The instruction that makes the control for inserting so many bytes.
pub fn inserter(bytes: u32) -> Op {
    [Op::Cbd, Op::Chd, Op::Cwd, Op::Cdd][bytes.ilog2() as usize]
}

impl Builder<'_> {
    /// A lane of a packed vector, by the index in word 0.
    pub fn extract_lane(&mut self, ty: &Type, bits: u32, vector: Reg, index: Reg) -> Reg {
        let offset = self.multiply(index, bits as i32 / 8);
        let turn = self.add(offset, -(first_byte(bits / 8) as i32));
        let lane = self.binary(Op::Rotqby, vector, turn);
        if *ty.lane() == Type::BIT {
            self.extend_lanes(Sign::Signed, bits.min(32), 32, lane)
        } else {
            lane
        }
    }

    pub fn insert_lane(&mut self, ty: &Type, bits: u32, vector: Reg, lane: Reg, index: Reg) -> Reg {
        let lane = if *ty.lane() == Type::BIT { self.unary(Op::Fsm, lane) } else { lane };
        let offset = self.multiply(index, bits as i32 / 8);
        let control = self.unary(inserter(bits / 8), offset);
        self.ternary(Op::Shufb, lane, vector, control)
    }

    /// A packed vector with one lane set, and anything in the others.
    pub fn promote(&mut self, bits: u32, lane: Reg, index: Reg) -> Reg {
        let offset = self.multiply(index, bits as i32 / 8);
        let turn = self.subtract(first_byte(bits / 8) as i32, offset);
        self.binary(Op::Rotqby, lane, turn)
    }

    /// The lanes of any vector, as scalars.
    pub fn lanes_of(&mut self, ty: &Type, vector: &[Reg]) -> Vec<Regs> {
        let Some(bits) = packed_lanes(ty) else {
            return vector.chunks(register_count(ty.lane())).map(Regs::from).collect();
        };
        let lane = |index| {
            let index = self.reg(index);
            Regs::from_elem(self.extract_lane(ty, bits, vector[0], index), 1)
        };
        (0..128 / bits as i32).map(lane).collect()
    }

    pub fn vector_of(&mut self, ty: &Type, lanes: Vec<Regs>) -> Regs {
        let Some(bits) = packed_lanes(ty) else { return lanes.into_iter().flatten().collect() };
        let widen = |lane: Regs| {
            if *ty.lane() == Type::BIT { self.unary(Op::Fsm, lane[0]) } else { lane[0] }
        };
        let mut parts: Vec<_> = lanes.into_iter().map(widen).collect();
        let (mut bytes, mut start) = (bits / 8, first_byte(bits / 8));
        // Neighbours are joined in pairs, so that no shuffle waits for many others.
        while parts.len() > 1 {
            let control = pattern(|byte| start + byte % bytes + byte / bytes % 2 * 16);
            parts = parts
                .chunks(2)
                .map(|pair| self.ternary(Op::Shufb, pair[0], pair[1], control))
                .collect();
            (bytes, start) = (2 * bytes, 0);
        }
        parts.into()
    }

    /// `picks` index the lanes of `a` and then those of `b`. An undefined one is `None`.
    pub fn shuffle(
        &mut self,
        from: &Type,
        to: &Type,
        [a, b]: [&[Reg]; 2],
        picks: &[Option<u32>],
    ) -> Regs {
        match packed_lanes(from) {
            Some(bits) if from == to => {
                let (bytes, usual) =
                    (bits / 8, picks.iter().flatten().next().copied().unwrap_or(0));
                let control = pattern(|byte| {
                    picks[(byte / bytes) as usize].unwrap_or(usual) * bytes + byte % bytes
                });
                Regs::from_elem(self.ternary(Op::Shufb, a[0], b[0], control), 1)
            }
            _ => {
                let all = [self.lanes_of(from, a), self.lanes_of(from, b)].concat();
                let lanes =
                    picks.iter().map(|pick| all[pick.unwrap_or(0) as usize].clone()).collect();
                self.vector_of(to, lanes)
            }
        }
    }
}
