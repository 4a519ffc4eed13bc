//! LLVM IR, as far as Clang writes it for C and C++.

mod lexer;
pub mod metadata;
mod module;
mod operations;
mod parser;
mod types;

pub use module::parse;
pub use types::Type;

use metadata::{Metadata, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A function's parameter, or the result of one of its instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local(pub u32);

/// A basic block's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Local(Local),
    /// An integer, or the bits of a floating-point number.
    Number(i128),
    /// An integer of more than 128 bits, least significant limb first.
    Limbs(Vec<u128>),
    Zero,
    Undefined,
    Bytes(Vec<u8>),
    Aggregate(Vec<Operand>),
    Global(Rc<str>),
    BlockAddress {
        function: Rc<str>,
        block: Rc<str>,
    },
    Expression(Box<Operation>),
    Metadata(Option<NodeId>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub ty: Type,
    pub value: Value,
}

impl Operand {
    pub fn number(&self) -> Option<i128> {
        match self.value {
            Value::Number(number) => Some(number),
            Value::Zero => Some(0),
            _ => None,
        }
    }

    pub fn local(&self) -> Option<Local> {
        match self.value {
            Value::Local(local) => Some(local),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Unsigned,
    Signed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide(Sign),
    Remainder(Sign),
    ShiftLeft,
    ShiftRight(Sign),
    And,
    Or,
    /// An `or` of values that have no bit in common, and so also their sum.
    DisjointOr,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    /// Between integers of any two widths.
    Resize(Sign),
    ToFloat(Sign),
    FromFloat(Sign),
    ResizeFloat,
    Bits,
}

/// The outcomes of a comparison for which it is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predicate {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
    pub sign: Sign,
}

impl Predicate {
    pub const EQUAL: Predicate = Predicate { equal: true, ..Predicate::never(Sign::Unsigned) };
    pub const DIFFERENT: Predicate = Predicate { less: true, ..Predicate::greater(Sign::Unsigned) };

    const fn never(sign: Sign) -> Predicate {
        Predicate { less: false, equal: false, greater: false, unordered: false, sign }
    }

    pub const fn greater(sign: Sign) -> Predicate {
        Predicate { greater: true, ..Predicate::never(sign) }
    }
}

/// What a parameter or a result says of how it is passed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes {
    pub extension: Option<Sign>,
    /// The pointer stands for a structure that C passes by value.
    pub by_value: Option<Type>,
    /// The pointer is where a structure is returned.
    pub returned: Option<Type>,
    pub restrict: bool,
    pub align: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub operand: Operand,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    Value(Value),
    Assembly { template: String, constraints: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub address: Operand,
    pub align: u32,
    pub volatile: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// On integers or floating-point numbers, as the type says.
    Binary(Binary, Operand, Operand),
    Negate(Operand),
    Compare(Predicate, Operand, Operand),
    Cast(Cast, Operand),
    Select([Operand; 3]),
    Phi(Vec<(Operand, Label)>),
    Allocate {
        element: Type,
        count: Option<Operand>,
        align: u32,
    },
    Load(Pointer),
    Store(Operand, Pointer),
    ElementAddress {
        element: Type,
        base: Operand,
        indices: Vec<Operand>,
    },
    Call(Callee, Vec<Argument>),
    ExtractLane([Operand; 2]),
    InsertLane([Operand; 3]),
    Shuffle([Operand; 3]),
    ExtractField(Operand, Vec<u32>),
    InsertField([Operand; 2], Vec<u32>),
    /// Says where a variable of the source lives.
    Declare {
        address: Operand,
        variable: NodeId,
    },
    Jump(Label),
    Branch(Operand, [Label; 2]),
    Switch(Operand, Label, Vec<(i128, Label)>),
    IndirectJump(Operand, Vec<Label>),
    Return(Option<Operand>),
    Unreachable,
    Unsupported(String),
}

impl Operation {
    pub fn operands(&self) -> Vec<&Operand> {
        use Operation::*;
        match self {
            Binary(_, a, b) | Compare(_, a, b) => vec![a, b],
            Negate(a) | Cast(_, a) | ExtractField(a, _) | Declare { address: a, .. } => vec![a],
            Branch(a, _) | Switch(a, ..) | IndirectJump(a, _) => vec![a],
            Select(all) | InsertLane(all) | Shuffle(all) => all.iter().collect(),
            ExtractLane(all) | InsertField(all, _) => all.iter().collect(),
            Phi(inputs) => inputs.iter().map(|(input, _)| input).collect(),
            Allocate { count: any, .. } | Return(any) => any.iter().collect(),
            Load(pointer) => vec![&pointer.address],
            Store(value, pointer) => vec![value, &pointer.address],
            ElementAddress { base, indices, .. } => [base].into_iter().chain(indices).collect(),
            Call(_, arguments) => arguments.iter().map(|argument| &argument.operand).collect(),
            Jump(_) | Unreachable | Unsupported(_) => Vec::new(),
        }
    }

    pub fn successors(&self) -> Vec<Label> {
        match self {
            Operation::Jump(label) => vec![*label],
            Operation::Branch(_, labels) => labels.to_vec(),
            Operation::Switch(_, default, cases) => {
                [*default].into_iter().chain(cases.iter().map(|case| case.1)).collect()
            }
            Operation::IndirectJump(_, labels) => labels.clone(),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug)]
pub struct Instruction {
    pub result: Option<Local>,
    pub ty: Type,
    pub operation: Operation,
    pub location: Option<NodeId>,
    /// From `__builtin_expect`.
    pub weights: Option<NodeId>,
}

#[derive(Debug)]
pub struct Block {
    pub name: Rc<str>,
    pub label: Label,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Global,
    Internal,
    Weak,
    Common,
    /// Defined in another file, whatever this one says of it.
    External,
    ExternalWeak,
}

/// What functions, variables and aliases have in common.
#[derive(Debug, Default)]
pub struct Symbol {
    pub name: Rc<str>,
    pub linkage: Linkage,
    pub section: Option<String>,
    pub align: u32,
    /// Its node in the debugging information.
    pub description: Option<NodeId>,
}

#[derive(Debug)]
pub struct Function {
    pub symbol: Symbol,
    pub result: Attributes,
    pub parameters: Vec<Argument>,
    pub variadic: bool,
    /// Whether it heeds the floating-point environment.
    pub is_strict: bool,
    /// Whether a call in it may return a second time.
    pub calls_setjmp: bool,
    pub blocks: Vec<Block>,
    pub locals: usize,
}

#[derive(Debug)]
pub struct Variable {
    pub symbol: Symbol,
    pub ty: Type,
    pub constant: bool,
    pub initial: Option<Value>,
}

#[derive(Debug, Default)]
pub struct Module {
    pub source: String,
    /// Assembly at the level of the file.
    pub assembly: Vec<String>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub variable_named: FxHashMap<Rc<str>, usize>,
    pub aliases: Vec<(Symbol, Operand)>,
    /// Each function and block whose address is taken.
    pub addressed_blocks: FxHashSet<(Rc<str>, Rc<str>)>,
    pub metadata: Metadata,
}

impl Module {
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variable_named.get(name).map(|index| &self.variables[*index])
    }
}
