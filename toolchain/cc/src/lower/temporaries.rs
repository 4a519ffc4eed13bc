//! Which local variables need no memory at all.

use crate::ir::{Callee, Function, Local, Operation, Type, Value};
use rustc_hash::FxHashMap;

/// The allocations that only carry a value from a store to later loads in the same block, and that
/// the debugger will not ask for. Unoptimised code has one for each parameter of an intrinsic.
pub fn temporaries(function: &Function) -> Vec<Local> {
    let mut stored: FxHashMap<Local, Option<(usize, &Type)>> = FxHashMap::default();
    for (index, block) in function.blocks.iter().enumerate() {
        for instruction in &block.instructions {
            let mut others = instruction.operation.operands();
            let direct = match &instruction.operation {
                Operation::Allocate { count: None, .. } if index == 0 => {
                    stored.extend(instruction.result.map(|local| (local, None)));
                    None
                }
                Operation::Store(value, pointer) if !pointer.volatile => {
                    let state = pointer.address.local().and_then(|local| stored.get_mut(&local));
                    state
                        .map(|state| *state.get_or_insert((index, &value.ty)) == (index, &value.ty))
                }
                Operation::Load(pointer) if !pointer.volatile => {
                    let state = pointer.address.local().and_then(|local| stored.get(&local));
                    state.map(|state| *state == Some((index, &instruction.ty)))
                }
                // A program may write instructions into a variable, and call it.
                Operation::Call(Callee::Value(Value::Local(callee)), _) => {
                    stored.remove(callee);
                    None
                }
                _ => None,
            };
            if direct == Some(true) {
                others.pop();
            }
            others
                .iter()
                .filter_map(|operand| operand.local())
                .for_each(|local| _ = stored.remove(&local));
        }
    }
    stored.into_keys().collect()
}
