//! Keeps the instructions that a program writes into a local variable, and then calls.
//!
//! That is how SPU programs stop with a computed code. LLVM does not count a call as a read of
//! its target, so it would drop the stores.

use rustc_hash::FxHashSet;

/// Shows such a variable to an empty `asm` before the call, in IR that is not yet optimised.
pub fn keep(ir: &str) -> String {
    let (mut kept, mut data) = (String::with_capacity(ir.len()), FxHashSet::default());
    for line in ir.lines() {
        let (result, operation) = line.trim_start().split_once(" = ").unzip();
        let operation = operation.unwrap_or(line.trim_start());
        if line.starts_with("define ") {
            data.clear();
        } else if operation.starts_with("alloca ") || operation.starts_with("getelementptr ") {
            data.extend(result);
        } else if operation.starts_with("call ") {
            let mut callees = operation.split(' ').filter_map(|word| word.split_once('('));
            if let Some((callee, _)) = callees.find(|(name, _)| data.contains(name)) {
                kept +=
                    &format!("  call void asm sideeffect \"\", \"r,~{{memory}}\"(ptr {callee})\n");
            }
        }
        kept += line;
        kept += "\n";
    }
    kept
}
