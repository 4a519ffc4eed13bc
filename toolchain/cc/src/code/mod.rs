//! Machine code in the making: SPU instructions on any number of registers.
//!
//! Until registers are allocated each is written once, and phis merge them. An integer of up to 32
//! bits lies at the low end of word 0, with anything above it. One of up to 64 bits lies likewise
//! in doubleword 0. A truth value fills word 0.

pub mod builder;
pub mod flow;
pub mod forms;
mod frequency;
pub mod memory;
mod rules;

use cellsim_core::isa::{Class, Op};
use memory::{Access, Memory};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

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
    /// The sources are the value and the address.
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
    /// Moves the stack pointer, and the back chain with it.
    SetStack,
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
}

impl Inst {
    pub fn new(kind: Kind, results: &[Reg], sources: &[Reg], immediate: i32, line: Line) -> Inst {
        Inst { kind, results: results.into(), sources: sources.into(), immediate, line }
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
            Kind::Machine(op) => forms::computes(op),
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
        use Kind::{Assembly, Call, Machine, Parameters, ReadStack, SetStack};
        matches!(
            self.kind,
            Call(_)
                | Parameters(_)
                | Assembly(_)
                | ReadStack
                | SetStack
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
        &self.sources[usize::from(self.stores())..]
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

#[derive(Clone, Debug)]
pub struct Phi {
    pub result: Reg,
    pub inputs: Vec<(BlockId, Reg)>,
    /// Whether only word 0 matters.
    pub is_word: bool,
}

impl Phi {
    pub fn input(&self, from: BlockId) -> Reg {
        self.inputs.iter().find(|input| input.0 == from).expect("an input for each edge").1
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Way {
    Jump,
    /// To the first target if word 0 is not zero. It is all ones then, if it is a truth value.
    Branch {
        is_truth: bool,
    },
    /// To the address in the source.
    Indirect,
    /// With the sources as the result.
    Return,
    #[default]
    Unreachable,
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub way: Way,
    pub sources: Regs,
    /// All different, each with a weight for how often it is taken.
    pub targets: Vec<(BlockId, f32)>,
    /// Whether the weights are more than a guess from the condition.
    pub is_weighed: bool,
    pub line: Line,
}

impl Exit {
    pub fn jump(target: BlockId, line: Line) -> Exit {
        Exit { way: Way::Jump, targets: vec![(target, 1.0)], line, ..Exit::default() }
    }

    /// On a truth value, which holds with the given probability.
    pub fn branch(truth: Reg, [yes, no]: [BlockId; 2], probability: f32, line: Line) -> Exit {
        if yes == no {
            return Exit::jump(yes, line);
        }
        let targets = vec![(yes, probability), (no, 1.0 - probability)];
        let way = Way::Branch { is_truth: true };
        Exit { way, sources: [truth][..].into(), targets, is_weighed: true, line }
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
        self.targets.iter().map(|target| target.0)
    }

    pub fn retarget(&mut self, from: BlockId, to: BlockId) {
        self.targets.iter_mut().filter(|target| target.0 == from).for_each(|target| target.0 = to);
    }
}

/// What the loop optimisers have made of a block that is a loop by itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Looping {
    /// How many times it was unrolled, less one.
    pub extra_turns: u32,
    /// It does the turns that a faster copy leaves over.
    pub is_remainder: bool,
    /// Its instructions are in their final order.
    pub is_pipelined: bool,
    /// The cycles that its longest circle of dependences takes.
    pub recurrence: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// Labels by which data refers to it.
    pub names: Vec<Rc<str>>,
    pub looping: Looping,
}

impl Block {
    /// Every register that it reads, in its phis too.
    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut Reg> {
        let merged =
            self.phis.iter_mut().flat_map(|phi| phi.inputs.iter_mut().map(|input| &mut input.1));
        merged
            .chain(self.insts.iter_mut().flat_map(|inst| &mut inst.sources))
            .chain(&mut self.exit.sources)
    }

    pub fn sources(&self) -> impl Iterator<Item = Reg> {
        let merged = self.phis.iter().flat_map(|phi| phi.inputs.iter().map(|input| &input.1));
        merged
            .chain(self.insts.iter().flat_map(|inst| &inst.sources))
            .chain(&self.exit.sources)
            .copied()
    }

    pub fn results(&self) -> impl Iterator<Item = Reg> {
        let computed = self.insts.iter().flat_map(|inst| inst.results.iter().copied());
        self.phis.iter().map(|phi| phi.result).chain(computed)
    }

    /// What came from `old` now comes from `new`.
    pub fn rename_predecessor(&mut self, old: BlockId, new: BlockId) {
        let inputs = self.phis.iter_mut().flat_map(|phi| &mut phi.inputs);
        inputs.filter(|input| input.0 == old).for_each(|input| input.0 = new);
    }
}

/// What a function keeps on the stack.
#[derive(Debug, Default)]
pub struct Frame {
    /// The size of each slot, in whole quadwords' bytes.
    pub slots: Vec<u32>,
    /// For arguments that do not fit the registers.
    pub outgoing_bytes: u32,
    /// In a function with variable arguments, how many registers the named ones take.
    pub named_registers: Option<u32>,
    pub grows: bool,
}

impl Frame {
    pub fn slot(&mut self, bytes: u32) -> SlotId {
        self.slots.push(bytes.max(1).next_multiple_of(16));
        SlotId(self.slots.len() as u32 - 1)
    }
}

#[derive(Debug)]
pub struct Function {
    pub name: Rc<str>,
    pub line: Line,
    pub blocks: Vec<Block>,
    pub frame: Frame,
    /// Jump tables: a name, and the names of blocks.
    pub tables: Vec<(Rc<str>, Vec<Rc<str>>)>,
    /// Quadwords that no short sequence makes.
    pub constants: Vec<u128>,
    pub registers: u32,
}

impl Function {
    pub fn new(name: Rc<str>, line: Line) -> Function {
        let (blocks, frame, tables, constants) = Default::default();
        Function { name, line, blocks, frame, tables, constants, registers: Reg::PHYSICAL }
    }

    /// The name of a label in this function.
    pub fn label(&self, own: impl std::fmt::Display) -> Rc<str> {
        format!(".L{}.{own}", self.name).into()
    }

    pub fn fresh(&mut self) -> Reg {
        self.registers += 1;
        Reg(self.registers - 1)
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn ids(&self) -> impl Iterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// A value for each register.
    pub fn table<T: Clone>(&self, value: T) -> Vec<T> {
        vec![value; self.registers as usize]
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = self.table(0);
        self.blocks.iter().flat_map(Block::sources).for_each(|reg| counts[reg.index()] += 1);
        counts
    }

    /// The block that writes each register.
    pub fn homes(&self) -> Vec<BlockId> {
        let mut homes = self.table(BlockId::ENTRY);
        for id in self.ids() {
            self[id].results().for_each(|reg| homes[reg.index()] = id);
        }
        homes
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }
}
