//! Reads and writes of values, and copies of blocks.

use super::arithmetic::Typed;
use super::vectors::{first_byte, leaves, packed_lanes};
use super::{Lowered, refuse};
use crate::code::builder::{Builder, Value};
use crate::code::memory::{Access, Memory};
use crate::code::{Kind, Reg, Regs};
use crate::ir::{Sign, Type};
use cellsim_core::isa::Op;

#[derive(Clone, Copy)]
pub struct Location {
    address: Reg,
    offset: u32,
    align: u32,
    pub memory: Memory,
    /// The size of the object that starts at the address, if padding follows it.
    pub padded_after: Option<u32>,
}

impl Location {
    pub fn new(address: Reg, align: u32, memory: Memory) -> Location {
        Location { address, offset: 0, align, memory, padded_after: None }
    }

    fn plus(self, offset: u32) -> Location {
        Location { offset: self.offset + offset, ..self }
    }

    fn access(&self, size: u32, first_byte: u32) -> Access {
        let align = 1 << (self.align | self.offset | 16).trailing_zeros();
        let alone = self.offset.is_multiple_of(16)
            && self.padded_after.is_some_and(|end| end <= self.offset + size);
        Access { size, align, first_byte, alone, memory: self.memory }
    }
}

/// For each register of a scalar or packed vector: its offset in memory, and its bytes.
fn pieces(leaf: &Type) -> Lowered<impl Iterator<Item = (u32, u32, u32)> + use<>> {
    if packed_lanes(leaf).is_some() && leaf.bits() != 128 {
        return refuse("a vector of truth values in memory");
    }
    let bytes = leaf.bits().div_ceil(8);
    Ok((0..bytes.div_ceil(16)).map(move |limb| {
        let size = (bytes - 16 * limb).min(16);
        (bytes - 16 * limb - size, size, if bytes > 16 { 16 - size } else { first_byte(size) })
    }))
}

fn quadwords(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..bytes).step_by(16).map(move |offset| (offset, (bytes - offset).min(16)))
}

impl Builder<'_> {
    /// A sum without a term that takes up to 15 away, if it has one.
    fn without_rounding(&mut self, sum: Value, depth: u32) -> Option<Value> {
        let Value::Reg(sum) = sum else { return None };
        match self.operands(sum).filter(|_| depth > 0)? {
            (Op::Sf, Value::Reg(bits), rest)
                if matches!(self.with_number(Op::And, bits), Some((_, 0..16))) =>
            {
                Some(rest)
            }
            (Op::A, a, b) => {
                let (rest, other) = [(b, a), (a, b)].into_iter().find_map(|(own, other)| {
                    Some((self.without_rounding(own, depth - 1)?, other))
                })?;
                Some(self.add(other, rest).into())
            }
            _ => None,
        }
    }

    /// The access of a whole quadword rounds its address down by itself.
    fn address_for(&mut self, at: Location, size: u32) -> Reg {
        let is_quadword = size == 16 && at.access(size, 0).align == 16;
        let plain = is_quadword.then(|| self.without_rounding(at.address.into(), 4)).flatten();
        plain.map_or(at.address, |address| self.reg(address))
    }

    fn read_piece(&mut self, at: Location, size: u32, first_byte: u32) -> Reg {
        let address = self.address_for(at, size);
        self.effect(Kind::Read(at.access(size, first_byte)), 1, &[address], at.offset as i32)[0]
    }

    fn write_piece(&mut self, value: Reg, at: Location, size: u32, first_byte: u32) {
        let address = self.address_for(at, size);
        self.effect(
            Kind::Write(at.access(size, first_byte)),
            0,
            &[value, address],
            at.offset as i32,
        );
    }

    pub fn read(&mut self, ty: &Type, at: Location) -> Lowered<Typed> {
        let mut regs = Regs::new();
        for (base, leaf) in leaves(ty) {
            for (offset, size, first_byte) in pieces(&leaf)? {
                let piece = self.read_piece(at.plus(base + offset), size, first_byte);
                regs.push(if leaf == Type::BIT { self.truth_of_bit(piece) } else { piece });
            }
        }
        Ok(Typed { ty: ty.clone(), regs })
    }

    pub fn write(&mut self, value: &Typed, at: Location) -> Lowered<()> {
        let mut rest = &value.regs[..];
        for (base, leaf) in leaves(&value.ty) {
            let own;
            (own, rest) = rest.split_at(leaf.bits().div_ceil(128) as usize);
            let own = if leaf.bits() % 8 == 0 {
                own.into()
            } else {
                self.extended(Sign::Unsigned, leaf.bits(), own)
            };
            for ((offset, size, first_byte), reg) in pieces(&leaf)?.zip(own) {
                self.write_piece(reg, at.plus(base + offset), size, first_byte);
            }
        }
        Ok(())
    }

    /// Bytes as they lie in memory, 16 to a register.
    pub fn read_block(&mut self, bytes: u32, at: Location) -> Regs {
        quadwords(bytes).map(|(offset, size)| self.read_piece(at.plus(offset), size, 0)).collect()
    }

    pub fn write_block(&mut self, regs: impl IntoIterator<Item = Reg>, bytes: u32, at: Location) {
        quadwords(bytes)
            .zip(regs)
            .for_each(|((offset, size), reg)| self.write_piece(reg, at.plus(offset), size, 0));
    }
}
