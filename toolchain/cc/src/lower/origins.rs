//! Which object each pointer is derived from.

use crate::code::memory::Origin;
use crate::ir::{Cast, Function, Linkage, Local, Module, Operand, Operation, Value, Variable};
use rustc_hash::FxHashMap;

/// Whether this file lays the variable out, and so gives it whole quadwords.
pub fn is_padded(variable: &Variable) -> bool {
    let is_final =
        matches!(variable.symbol.linkage, Linkage::Global | Linkage::Internal | Linkage::Common);
    is_final && variable.symbol.section.is_none()
}

/// The pointers that an operation's result may be, but for an offset.
fn bases(operation: &Operation) -> Option<Vec<&Operand>> {
    match operation {
        Operation::ElementAddress { base, .. } | Operation::Cast(Cast::Bits, base) => {
            Some(vec![base])
        }
        Operation::Select([_, yes, no]) => Some(vec![yes, no]),
        Operation::Phi(_) => Some(operation.operands()),
        _ => None,
    }
}

pub struct Origins<'a> {
    module: &'a Module,
    pub known: FxHashMap<Local, Origin>,
}

impl<'a> Origins<'a> {
    pub fn new(module: &'a Module) -> Origins<'a> {
        Origins { module, known: FxHashMap::default() }
    }

    fn so_far(&self, value: &Value) -> Option<Origin> {
        match value {
            Value::Local(local) => self.known.get(local).copied(),
            Value::Global(name) => Some(match self.module.variable(name) {
                Some(variable) if variable.constant && variable.initial.is_some() => {
                    Origin::Constant
                }
                Some(variable) if is_padded(variable) => {
                    Origin::Variable(self.module.variable_named[name] as u32)
                }
                _ => Origin::Unknown,
            }),
            Value::Expression(operation) => self.result(operation),
            _ => Some(Origin::Unknown),
        }
    }

    fn result(&self, operation: &Operation) -> Option<Origin> {
        let Some(bases) = bases(operation) else { return Some(Origin::Unknown) };
        let origins = bases.iter().filter_map(|base| self.so_far(&base.value));
        origins.reduce(|a, b| if a == b { a } else { Origin::Unknown })
    }

    pub fn of(&self, value: &Value) -> Origin {
        self.so_far(value).unwrap_or(Origin::Unknown)
    }

    /// Follows the origins of parameters and stack slots through the function.
    pub fn spread(&mut self, function: &Function) {
        let instructions = function.blocks.iter().flat_map(|block| &block.instructions);
        let derived: Vec<_> = instructions
            .filter_map(|instruction| Some((instruction.result?, &instruction.operation)))
            .filter(|(local, _)| !self.known.contains_key(local))
            .collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (local, operation) in &derived {
                if let Some(origin) = self.result(operation) {
                    changed |= self.known.insert(*local, origin) != Some(origin);
                }
            }
        }
    }
}
