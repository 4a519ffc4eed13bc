//! Blocks, and the functions that they make up.

use super::{BlockId, Inst, Line, Reg, Regs, SlotId};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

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
    /// Whether only the SPU's own instructions may be added now.
    pub is_expanded: bool,
    /// Whether the rounding mode may change, or the flags of floating point be read.
    pub pins_floats: bool,
    /// Whether a call in it may return a second time.
    pub calls_setjmp: bool,
}

impl Function {
    pub fn new(name: Rc<str>, line: Line) -> Function {
        let (blocks, frame, tables, constants, is_expanded, pins_floats, calls_setjmp) =
            Default::default();
        let registers = Reg::PHYSICAL;
        Function {
            name,
            line,
            blocks,
            frame,
            tables,
            constants,
            registers,
            is_expanded,
            pins_floats,
            calls_setjmp,
        }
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
