//! What loads and stores move between registers and memory.

use super::float::{narrow, widen};
use super::operand::{Operand, Word, names};
use super::registers::Registers;
use crate::LINE_BYTES;
use crate::isa::Quad;

/// How an instruction makes its address.
#[derive(Clone, Copy, Default)]
pub(crate) struct Addressing {
    offset: i16,
    /// All ones if ra is added, or else zero.
    base: i8,
    /// The same for rb.
    index: i8,
    /// Whether ra then takes the address.
    pub updates: bool,
}

impl Addressing {
    pub(super) fn of(operands: &[Operand], w: Word) -> Addressing {
        let offset = operands.iter().find(|operand| matches!(operand, Operand::Offset(_)));
        let updates = operands.contains(&Operand::Updated);
        Addressing {
            offset: offset.map_or(0, |offset| offset.value(w.bits) as i16),
            base: -i8::from(updates || w.ra() != 0),
            index: -i8::from(operands.contains(&names::RB)),
            updates,
        }
    }

    /// All 64 bits, in either mode.
    #[inline(always)]
    pub fn sum(&self, registers: &Registers, w: Word) -> u64 {
        let base = registers.gpr[w.ra()] & self.base as u64;
        let index = registers.gpr[w.rb()] & self.index as u64;
        base.wrapping_add(index).wrapping_add(self.offset as u64)
    }
}

/// What is moved. A number is a size in bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Data {
    Unsigned(u8),
    Signed(u8),
    Reversed(u8),
    /// With a reservation.
    Reserved(u8),
    Single,
    /// The low bytes of a floating-point register.
    Float(u8),
    Vector,
    /// One element, in the place that it has in its quadword.
    Element(u8),
    /// From the address to the end of its quadword, at the left of a register.
    Left,
    /// From the start of the quadword up to the address, at the right.
    Right,
    /// The low words of rt to r31.
    Multiple,
    /// Bytes in the low words of rt and the registers after it.
    String,
    /// The same, with the length in the XER.
    CountedString,
    /// A cache line of zeros.
    Zeros,
}

impl Data {
    /// Whether it may be more than a quadword.
    #[inline(always)]
    pub fn is_block(self) -> bool {
        matches!(self, Data::Multiple | Data::String | Data::CountedString | Data::Zeros)
    }

    /// The first byte that is touched, and how many are.
    #[inline(always)]
    pub fn span(self, registers: &Registers, w: Word, address: u64) -> (u64, u32) {
        let aligned = |bytes: u32| (address & !u64::from(bytes - 1), bytes);
        match self {
            Data::Unsigned(bytes)
            | Data::Signed(bytes)
            | Data::Reversed(bytes)
            | Data::Reserved(bytes)
            | Data::Float(bytes) => (address, bytes.into()),
            Data::Single => (address, 4),
            Data::Vector => aligned(16),
            Data::Element(bytes) => aligned(bytes.into()),
            Data::Left => (address, 16 - address as u32 % 16),
            Data::Right => (address & !15, address as u32 % 16),
            Data::Multiple => (address, 4 * (32 - w.rt() as u32)),
            Data::String => (address, (w.rb() as u32 + 31) % 32 + 1),
            Data::CountedString => (address, registers.xer & 127),
            Data::Zeros => aligned(LINE_BYTES),
        }
    }

    /// Takes the bytes of the span that starts at `first`, as a number. Not for a block.
    #[inline(always)]
    pub fn put(self, registers: &mut Registers, w: Word, first: u32, value: u128) {
        let (low, rt) = (value as u64, w.rt());
        let spare = |bytes: u8| 64 - 8 * u32::from(bytes);
        match self {
            Data::Signed(bytes) => {
                registers.gpr[rt] = ((low << spare(bytes)) as i64 >> spare(bytes)) as u64
            }
            Data::Reversed(bytes) => registers.gpr[rt] = low.swap_bytes() >> spare(bytes),
            Data::Single => registers.fpr[rt] = widen(low as u32),
            Data::Float(_) => registers.fpr[rt] = low,
            Data::Vector | Data::Right => registers.vr[rt] = Quad::from_u128(value),
            Data::Left => registers.vr[rt] = Quad::from_u128(value << (first % 16 * 8)),
            Data::Element(bytes) => {
                let shift = 8 * (16 - first % 16 - u32::from(bytes));
                let others = !(u128::from(u64::MAX >> spare(bytes)) << shift);
                registers.vr[rt] =
                    Quad::from_u128(registers.vr[rt].to_u128() & others | value << shift);
            }
            _ => registers.gpr[rt] = low,
        }
    }

    /// A number whose low bytes are those to store. Not for a block.
    #[inline(always)]
    pub fn get(self, registers: &Registers, w: Word, first: u32) -> u128 {
        let (integer, vector) = (registers.gpr[w.rt()], || registers.vr[w.rt()].to_u128());
        match self {
            Data::Reversed(bytes) => (integer.swap_bytes() >> (64 - 8 * bytes)).into(),
            Data::Single => narrow(registers.fpr[w.rt()]).into(),
            Data::Float(_) => registers.fpr[w.rt()].into(),
            Data::Vector | Data::Right => vector(),
            Data::Left => vector() >> (first % 16 * 8),
            Data::Element(bytes) => vector() >> (8 * (16 - first % 16 - u32::from(bytes))),
            _ => integer.into(),
        }
    }

    pub fn put_block(registers: &mut Registers, w: Word, bytes: &[u8]) {
        for (index, part) in bytes.chunks(4).enumerate() {
            let mut word = [0; 4];
            word[..part.len()].copy_from_slice(part);
            registers.gpr[(w.rt() + index) % 32] = u32::from_be_bytes(word).into();
        }
    }

    pub fn get_block(self, registers: &Registers, w: Word, into: &mut [u8]) {
        for (index, part) in into.chunks_mut(4).enumerate() {
            let word = if self == Data::Zeros { 0 } else { registers.gpr[(w.rt() + index) % 32] };
            part.copy_from_slice(&(word as u32).to_be_bytes()[..part.len()]);
        }
    }
}
