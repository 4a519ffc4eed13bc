//! Value numbering: builds the function again, so that every rule is tried on every instruction.

use super::forward::Forwarding;
use super::tidy::{self, Renames};
use crate::code::builder::Builder;
use crate::code::flow::Flow;
use crate::code::forms::{preferred, splat};
use crate::code::{Exit, Function, Way};
use cellsim_core::isa::Op;

/// Branches on a word itself in place of a test of it, and not at all on a constant.
fn simplify_branch(code: &Builder, exit: &mut Exit) {
    while let Way::Branch { is_truth } = exit.way {
        let tested = exit.sources[0];
        if let Some(quad) = code.constant_of(tested) {
            *exit = Exit::jump(exit.targets[usize::from(preferred(quad) == 0)].0, exit.line);
            return;
        }
        let (source, is_truth, is_opposite) =
            match (code.complement(tested), code.with_number(Op::Ceq, tested)) {
                (Some(opposite), _) if is_truth => (opposite, true, true),
                (_, Some((word, 0))) => (word, false, true),
                (_, Some((bit, 1))) if code.possible_bits(bit, 2) == splat(32, 1) => {
                    (bit, false, false)
                }
                _ => return,
            };
        (exit.sources[0], exit.way) = (source, Way::Branch { is_truth });
        if is_opposite {
            exit.targets.reverse();
        }
    }
}

/// Unless it is `thorough`, each block stays by itself and every access to memory stays.
pub fn number(function: &mut Function, thorough: bool) {
    if thorough {
        tidy::tidy(function);
    }
    let (flow, mut renames) = (Flow::of(function), Renames::new(function));
    let mut code = Builder::new(function);
    code.flow = thorough.then_some(&flow);
    code.forget_definitions();
    for &id in &flow.order {
        code.block = id;
        let mut forwarding = Forwarding::default();
        for mut inst in std::mem::take(&mut code.function[id].insts) {
            inst.sources.iter_mut().for_each(|reg| *reg = renames.get(*reg));
            code.line = inst.line;
            let result = inst.results.first().copied();
            let known = match inst.is_pure() {
                true => Some(code.rebuild(&inst, &inst.sources)),
                false if thorough => forwarding.append(&mut code, inst),
                false => {
                    code.push(inst);
                    None
                }
            };
            result.zip(known).inspect(|(result, known)| renames.insert(*result, *known));
        }
        forwarding.drop_overwritten_stores(&mut code.function[id]);
        let mut exit = std::mem::take(&mut code.function[id].exit);
        exit.sources.iter_mut().for_each(|reg| *reg = renames.get(*reg));
        simplify_branch(&code, &mut exit);
        code.function[id].exit = exit;
    }
    renames.apply(function);
    if thorough { tidy::tidy(function) } else { tidy::prune(function) }
}
