//! Machine code in the making: SPU instructions on any number of registers.
//!
//! Until registers are allocated each is written once, and phis merge them. An integer of up to 32
//! bits lies at the low end of word 0, with anything above it. One of up to 64 bits lies likewise
//! in doubleword 0. A truth value fills word 0.

pub mod builder;
pub mod flow;
pub mod forms;
mod frequency;
mod function;
mod inst;
pub mod memory;
mod rules;

pub use function::{Block, Exit, Function, Phi, Way};
pub use inst::{Assembly, Inst, Kind, Piece};

use crate::ir::metadata::NodeId;
use smallvec::SmallVec;
use std::rc::Rc;

/// The back chain and the saved link register, at the bottom of each frame.
pub const LINKAGE_BYTES: u32 = 32;

/// The first 128 are the machine's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

impl Reg {
    pub const LINK: Reg = Reg(0);
    pub const STACK: Reg = Reg(1);
    pub const FIRST_ARGUMENT: u32 = 3;
    pub const ARGUMENTS: u32 = 72;
    /// Where a structure that is returned in registers will be stored; C++ may need to know.
    pub const RESULT_ADDRESS: Reg = Reg(75);
    /// Kept free for offsets that do not fit an instruction.
    pub const SCRATCH: Reg = Reg(79);
    pub const FIRST_SAVED: u32 = 80;
    /// The stack pointer at entry, in a function that calls `alloca`.
    pub const FRAME: Reg = Reg(127);
    pub const PHYSICAL: u32 = 128;

    pub fn argument(index: usize) -> Reg {
        Reg(Reg::FIRST_ARGUMENT + index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_physical(self) -> bool {
        self.0 < Reg::PHYSICAL
    }
}

pub type Regs = SmallVec<[Reg; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotId(pub u32);

/// A line of the user's source. Line 0 is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Line {
    pub file: u32,
    pub number: u32,
    /// Its function, unless that is the only one to start last before the line's end.
    pub function: Option<NodeId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// As assembly spells it.
    pub name: Rc<str>,
    pub align: u32,
    pub size: u32,
}

/// An address that needs no register.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Symbol(Symbol),
    Slot(SlotId),
    /// The stack pointer at entry.
    Incoming,
    /// The stack pointer now.
    Outgoing,
}

impl Place {
    pub fn align(&self) -> u32 {
        match self {
            Place::Symbol(symbol) => symbol.align,
            _ => 16,
        }
    }

    /// Whether an instruction is sure to reach so far from here.
    pub fn reaches(&self, offset: i32) -> bool {
        match self {
            Place::Symbol(symbol) => {
                u32::try_from(offset).is_ok_and(|offset| offset < symbol.size.max(1))
            }
            _ => true,
        }
    }
}
