//! The instruction table: the encoding, operands, class and meaning of every PowerPC instruction.
//!
//! The interpreter, the timing model, the disassembler and the encoder all read these rows. The
//! first row that fits a word is its instruction, so special cases come before general ones.

mod control;
mod float;
mod integer;
mod memory;
mod vector;

use super::row::Row;

pub(super) fn all() -> impl Iterator<Item = &'static Row> {
    let parts = [control::ROWS, memory::ROWS, integer::ROWS, float::ROWS, vector::ROWS];
    parts.into_iter().flatten().copied().flatten()
}

pub(crate) fn decode(bits: u32) -> Option<&'static Row> {
    all().find(|row| bits & row.opcode.mask == row.opcode.bits)
}
