//! Turns phis and the demands for particular registers into copies, most of which go again.

use crate::code::{Function, Inst, Kind, Reg, Regs, Way};

/// Puts the sources of a call in their registers, and takes the results from theirs.
fn expand_call(mut call: Inst, insts: &mut Vec<Inst>) {
    let (is_indirect, has_result_address) = (call.kind == Kind::Call(None), call.immediate == 1);
    let passed = call.sources.len() - usize::from(is_indirect);
    for (index, source) in call.sources[..passed].iter_mut().enumerate() {
        let home = if has_result_address && index + 1 == passed {
            Reg::RESULT_ADDRESS
        } else {
            Reg::argument(index)
        };
        insts.push(Inst::copy(home, std::mem::replace(source, home), call.line));
    }
    let homes = (0..call.results.len()).map(Reg::argument).collect();
    let (results, line) = (std::mem::replace(&mut call.results, homes), call.line);
    insts.push(call);
    insts.extend(
        results
            .iter()
            .enumerate()
            .map(|(index, result)| Inst::copy(*result, Reg::argument(index), line)),
    );
}

/// Returns the pairs of registers that must become one.
pub fn insert_copies(function: &mut Function) -> Vec<(Reg, Reg)> {
    let (uses, mut tied) = (function.use_counts(), Vec::new());
    let is_used = |inst: &Inst| {
        inst.kind != Kind::Copy
            || inst.results[0].is_physical()
            || uses.get(inst.results[0].index()) != Some(&0)
    };
    for id in function.ids() {
        let mut insts = Vec::new();
        for mut inst in std::mem::take(&mut function[id].insts) {
            for (result, source) in inst.ties() {
                let own = function.fresh();
                insts.push(Inst::copy(
                    own,
                    std::mem::replace(&mut inst.sources[source], own),
                    inst.line,
                ));
                tied.push((inst.results[result], own));
            }
            match inst.kind.clone() {
                Kind::Call(_) => expand_call(inst, &mut insts),
                Kind::Parameters(homes) => {
                    let results = std::mem::replace(&mut inst.results, homes[..].into());
                    let line = inst.line;
                    insts.push(inst);
                    insts.extend(
                        results
                            .iter()
                            .zip(homes)
                            .map(|(result, home)| Inst::copy(*result, home, line)),
                    );
                }
                Kind::Assembly(assembly) => {
                    inst.results.extend(assembly.clobbers.iter().copied());
                    insts.push(inst);
                }
                _ => insts.push(inst),
            }
        }
        let exit = &mut function[id].exit;
        if exit.way == Way::Return {
            let homes: Regs = (0..exit.sources.len()).map(Reg::argument).collect();
            let results = std::mem::replace(&mut exit.sources, homes.clone());
            insts.extend(
                homes
                    .iter()
                    .zip(results)
                    .map(|(home, result)| Inst::copy(*home, result, exit.line)),
            );
        }
        insts.retain(is_used);
        function[id].insts = insts;
    }
    // Each phi gets a register that lives only on the edges, so no edge need be split.
    for id in function.ids() {
        let mut entering = Vec::new();
        for phi in std::mem::take(&mut function[id].phis) {
            let passing = function.fresh();
            entering.push(Inst::copy(phi.result, passing, Default::default()));
            for (from, input) in phi.inputs {
                function[from].insts.push(Inst::copy(passing, input, Default::default()));
            }
        }
        function[id].insts.splice(..0, entering);
    }
    tied
}
