//! Instructions, the SPU's own and those that stand for several.

use super::memory::{Access, Memory};
use super::{BlockId, Line, Place, Reg, Regs, forms};
use cellsim_core::isa::{Class, Op};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Text(String),
    Result(usize),
    Source(usize),
}

/// An `asm` statement.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assembly {
    pub pieces: Vec<Piece>,
    /// Results that must share a register with a source.
    pub ties: Vec<(usize, usize)>,
    pub clobbers: Vec<Reg>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Its sources are in assembly's order, and then the old target if that is read.
    Machine(Op),
    Constant(u128),
    /// A place plus the immediate.
    Address(Place),
    Copy,
    /// Of words. It stays whole while loops are optimised.
    Multiply,
    /// Some bytes at the source plus the immediate. It becomes loads and shuffles.
    Read(Access),
    /// The sources are the value, the address, and perhaps a truth value that must hold for it.
    Write(Access),
    /// A quadword, at the sum of the place, the sources and the immediate.
    Load(Option<Place>, Memory),
    /// The first source is the value.
    Store(Option<Place>, Memory),
    /// Without a name, the last source is the address. The one before is `RESULT_ADDRESS`, if
    /// the immediate is 1.
    Call(Option<Rc<str>>),
    /// Takes its results from these registers, at entry.
    Parameters(Vec<Reg>),
    Assembly(Rc<Assembly>),
    ReadStack,
    /// Adds the source to the stack pointer, and moves the back chain with it.
    MoveStack,
    /// A block's exit, once the blocks are in order. Without a block, it goes to its source.
    Branch(Op, Option<BlockId>),
    /// Says that the branch with this number goes to a name or, without one, to the source.
    Hint(u32, Option<Rc<str>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub kind: Kind,
    pub results: Regs,
    pub sources: Regs,
    pub immediate: i32,
    pub line: Line,
    /// It is floating point that depends on the FPSCR and sets its flags, so it stays in order.
    pub is_pinned: bool,
}

impl Inst {
    pub fn new(kind: Kind, results: &[Reg], sources: &[Reg], immediate: i32, line: Line) -> Inst {
        Inst {
            kind,
            results: results.into(),
            sources: sources.into(),
            immediate,
            line,
            is_pinned: false,
        }
    }

    pub fn copy(to: Reg, from: Reg, line: Line) -> Inst {
        Inst::new(Kind::Copy, &[to], &[from], 0, line)
    }

    pub fn op(&self) -> Option<Op> {
        match self.kind {
            Kind::Machine(op) => Some(op),
            _ => None,
        }
    }

    pub fn class(&self) -> Class {
        match self.kind {
            Kind::Machine(op) => op.class(),
            Kind::Multiply => Class::Multiply,
            Kind::Read(_) | Kind::Load(..) => Class::Load,
            Kind::Write(_) | Kind::Store(..) => Class::Store,
            Kind::Call(_) | Kind::Branch(..) => Class::Branch,
            Kind::Hint(..) => Class::Hint,
            _ => Class::Fixed,
        }
    }

    /// Whether its result depends on its sources alone, and it does nothing else.
    pub fn is_pure(&self) -> bool {
        match self.kind {
            Kind::Machine(op) => forms::computes(op) && !self.is_pinned,
            Kind::Constant(_) | Kind::Address(_) | Kind::Copy | Kind::Multiply => true,
            _ => false,
        }
    }

    /// Whether it can go if nothing uses its result.
    pub fn is_removable(&self) -> bool {
        match &self.kind {
            Kind::Read(Access { memory, .. }) | Kind::Load(_, memory) => !memory.volatile,
            _ => self.is_pure(),
        }
    }

    /// Whether no instruction at all may move past it.
    pub fn is_barrier(&self) -> bool {
        use Kind::{Assembly, Call, Machine, MoveStack, Parameters, ReadStack};
        matches!(
            self.kind,
            Call(_)
                | Parameters(_)
                | Assembly(_)
                | ReadStack
                | MoveStack
                | Machine(Op::Fscrrd | Op::Fscrwr)
        )
    }

    pub fn memory(&self) -> Option<&Memory> {
        match &self.kind {
            Kind::Read(access) | Kind::Write(access) => Some(&access.memory),
            Kind::Load(_, memory) | Kind::Store(_, memory) => Some(memory),
            _ => None,
        }
    }

    pub fn stores(&self) -> bool {
        matches!(self.kind, Kind::Write(_) | Kind::Store(..))
    }

    /// The registers that a load or store adds up.
    pub fn address(&self) -> &[Reg] {
        match self.kind {
            Kind::Write(_) => &self.sources[1..2],
            _ => &self.sources[usize::from(self.stores())..],
        }
    }

    /// Pairs of a result and a source that must be the same register.
    pub fn ties(&self) -> Vec<(usize, usize)> {
        match &self.kind {
            Kind::Machine(op) if forms::updates(*op) => vec![(0, self.sources.len() - 1)],
            Kind::Assembly(assembly) => assembly.ties.clone(),
            _ => Vec::new(),
        }
    }
}
