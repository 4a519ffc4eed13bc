//! The instruction table: the encoding, operands, class and meaning of every PowerPC instruction.
//!
//! The interpreter, the timing model, the disassembler and the encoder all read these rows. The
//! first row that fits a word is its instruction, so special cases come before general ones.

mod control;
mod float;
mod integer;
mod memory;
mod vector;

use super::operand::Word;
use super::registers::Registers;
use super::row::{Meaning, Row};

static PARTS: [&[&[Row]]; 5] =
    [control::ROWS, memory::ROWS, integer::ROWS, float::ROWS, vector::ROWS];

pub(super) fn all() -> impl Iterator<Item = &'static Row> {
    PARTS.into_iter().flatten().copied().flatten()
}

/// What an instruction computes. As a constant, it can be compiled into its caller.
pub(crate) const fn computation(mnemonic: &str) -> fn(&mut Registers, Word) {
    let (mut part, mut group, mut index) = (0, 0, 0);
    loop {
        if group == PARTS[part].len() {
            (part, group) = (part + 1, 0);
        } else if index == PARTS[part][group].len() {
            (group, index) = (group + 1, 0);
        } else if let Row { mnemonic: own, meaning: Meaning::Compute(compute), .. } =
            PARTS[part][group][index]
            && own.eq_ignore_ascii_case(mnemonic)
        {
            return compute;
        } else {
            index += 1;
        }
    }
}

pub(crate) fn decode(bits: u32) -> Option<&'static Row> {
    all().find(|row| bits & row.opcode.mask == row.opcode.bits)
}
