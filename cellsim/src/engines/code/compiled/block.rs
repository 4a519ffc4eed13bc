//! Which instructions are compiled together.

use crate::LINE_BYTES;
use crate::engines::code::cache::Code;
use crate::engines::code::decoded::Decoded;
use crate::engines::code::interpreter::Interpreter;
use crate::isa::{Class, Instruction, Op};

/// A line whose code has changed this often stays with the interpreter.
const MOST_REWRITES: u8 = 4;

/// Instructions of one line that have run before, and that follow each other.
pub(super) struct Block {
    pub body: Vec<Decoded>,
    /// One whose timing depends on a register: a branch, or a hint through a register.
    pub last: Option<Decoded>,
}

impl Block {
    /// `None` if the instruction at `pc` is for the interpreter.
    pub fn at(cpu: &Interpreter, code: &Code, pc: u32) -> Option<Block> {
        let (line, mut block) =
            (code.line_at(&cpu.spu.store, pc), Block { body: Vec::new(), last: None });
        let addresses = (pc..(pc + 1).next_multiple_of(LINE_BYTES)).step_by(4);
        let known = addresses.map_while(|address| code.known(&cpu.spu.store, address));
        for own in known.take_while(|own| !own.sets_stack() && line.rewrites.get() < MOST_REWRITES)
        {
            match (own.op, own.op.class()) {
                (Op::Nop | Op::Lnop, _) => {}
                (Op::Iret | Op::Bisled, _)
                | (_, Class::Channel | Class::EvenControl | Class::OddControl) => break,
                (_, Class::Branch) if own.features != 0 => break,
                (Op::Hbr, _) if own.has(Instruction::VARIANT) => {}
                (Op::Hbr, _) | (_, Class::Branch) => {
                    block.last = Some(own);
                    break;
                }
                _ => {}
            }
            block.body.push(own);
        }
        // A `nop` stays with the instruction that may join it.
        block.body.pop_if(|own| block.last.is_none() && own.op == Op::Nop && own.is_aligned);
        for own in block.body.iter().chain(&block.last) {
            line.compiled.update(|quads| quads | 1 << (own.address % LINE_BYTES / 16));
        }
        (block.last.is_some() || !block.body.is_empty()).then_some(block)
    }
}
