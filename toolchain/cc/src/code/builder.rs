//! Appends instructions, folding constants and reusing what is already computed.

use super::flow::Flow;
use super::forms::splat;
use super::{BlockId, Function, Inst, Kind, Line, Place, Reg, Regs};
use cellsim_core::isa::{Class, Op};
use rustc_hash::FxHashMap;

/// An operand, however the instruction encodes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Reg(Reg),
    Constant(u128),
}

impl From<Reg> for Value {
    fn from(reg: Reg) -> Value {
        Value::Reg(reg)
    }
}

impl From<u128> for Value {
    fn from(quad: u128) -> Value {
        Value::Constant(quad)
    }
}

/// A number is put in every word.
impl From<i32> for Value {
    fn from(word: i32) -> Value {
        Value::Constant(splat(32, word.into()))
    }
}

pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: BlockId,
    pub line: Line,
    /// With it, results are reused from every block that dominates the current one.
    pub flow: Option<&'f Flow>,
    /// The pure instruction that writes each register.
    definitions: Vec<Option<Inst>>,
    computed: FxHashMap<(Kind, Regs, i32), Vec<(BlockId, Reg)>>,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function) -> Builder<'f> {
        let mut definitions = function.table(None);
        for inst in
            function.blocks.iter().flat_map(|block| &block.insts).filter(|inst| inst.is_pure())
        {
            definitions[inst.results[0].index()] = Some(inst.clone());
        }
        let (block, line, computed) = (BlockId::ENTRY, Line::default(), FxHashMap::default());
        Builder { function, block, line, flow: None, definitions, computed }
    }

    /// For a caller that is about to build every block again.
    pub fn forget_definitions(&mut self) {
        self.definitions.clear();
    }

    pub fn definition(&self, reg: Reg) -> Option<&Inst> {
        self.definitions.get(reg.index())?.as_ref()
    }

    pub fn constant_of(&self, reg: Reg) -> Option<u128> {
        match self.definition(reg)?.kind {
            Kind::Constant(quad) => Some(quad),
            _ => None,
        }
    }

    pub fn value(&self, reg: Reg) -> Value {
        self.constant_of(reg).map_or(Value::Reg(reg), Value::Constant)
    }

    pub fn reg(&mut self, value: impl Into<Value>) -> Reg {
        match value.into() {
            Value::Reg(reg) => reg,
            Value::Constant(quad) => self.intern(Kind::Constant(quad), &[], 0),
        }
    }

    pub fn push(&mut self, inst: Inst) {
        if inst.is_pure() {
            let index = inst.results[0].index();
            self.definitions.resize(self.definitions.len().max(index + 1), None);
            self.definitions[index] = Some(inst.clone());
        }
        self.function[self.block].insts.push(inst);
    }

    /// Appends an instruction as it is, with so many new results.
    pub fn effect(&mut self, kind: Kind, results: usize, sources: &[Reg], immediate: i32) -> Regs {
        let results: Regs = (0..results).map(|_| self.function.fresh()).collect();
        self.push(Inst::new(kind, &results, sources, immediate, self.line));
        results
    }

    /// The result of a pure instruction, which is appended unless it is at hand.
    pub fn intern(&mut self, kind: Kind, sources: &[Reg], immediate: i32) -> Reg {
        let is_float = |op: Op| matches!(op.class(), Class::Float | Class::Double);
        if self.function.pins_floats && matches!(kind, Kind::Machine(op) if is_float(op)) {
            let result = self.function.fresh();
            let inst = Inst::new(kind, &[result], sources, immediate, self.line);
            self.push(Inst { is_pinned: true, ..inst });
            return result;
        }
        let key = (kind, Regs::from(sources), immediate);
        let reaches = |home| {
            home == self.block || self.flow.is_some_and(|flow| flow.dominates(home, self.block))
        };
        // Blocks are visited in order, so a search of the latest few finds nearly all there is.
        let earlier = self.computed.get(&key).into_iter().flatten().rev().take(8);
        if let Some(&(_, reg)) = earlier.into_iter().find(|(home, _)| reaches(*home)) {
            return reg;
        }
        let result = self.effect(key.0.clone(), 1, sources, immediate)[0];
        self.computed.entry(key).or_default().push((self.block, result));
        result
    }

    pub fn address(&mut self, place: Place, offset: i32) -> Reg {
        let base = self.intern(Kind::Address(place), &[], 0);
        self.add(base, offset)
    }

    pub fn unary(&mut self, op: Op, a: Reg) -> Reg {
        self.machine(op, &[a], 0)
    }

    pub fn ternary(
        &mut self,
        op: Op,
        a: impl Into<Value>,
        b: impl Into<Value>,
        c: impl Into<Value>,
    ) -> Reg {
        let sources = [self.reg(a), self.reg(b), self.reg(c)];
        self.machine(op, &sources, 0)
    }

    pub fn add(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        self.binary(Op::A, a, b)
    }

    pub fn subtract(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        self.binary(Op::Sf, b, a)
    }

    pub fn and(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        self.binary(Op::Or, a, b)
    }

    pub fn xor(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Reg {
        self.binary(Op::Xor, a, b)
    }

    pub fn not(&mut self, a: Reg) -> Reg {
        self.xor(a, -1)
    }

    /// Bit by bit, `yes` where `mask` is set and `no` elsewhere.
    pub fn select(
        &mut self,
        mask: impl Into<Value>,
        yes: impl Into<Value>,
        no: impl Into<Value>,
    ) -> Reg {
        self.ternary(Op::Selb, no, yes, mask)
    }

    pub fn permute(&mut self, a: Reg, control: u128) -> Reg {
        self.ternary(Op::Shufb, a, a, control)
    }
}
