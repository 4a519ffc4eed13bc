//! Keeps values in the frame, or makes them anew where they are needed.

use crate::code::memory::{Memory, Origin};
use crate::code::{Function, Inst, Kind, Line, Place, Reg, SlotId};
use rustc_hash::FxHashMap;

/// For each register that one instruction makes from nothing, that instruction.
pub fn remakers(function: &Function) -> Vec<Option<&Inst>> {
    let (mut remakers, mut is_written) = (function.table(None), function.table(false));
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        let is_constant = inst.is_pure() || inst.memory() == Some(&Memory::of(Origin::Constant));
        for result in &inst.results {
            let is_first = !std::mem::replace(&mut is_written[result.index()], true);
            remakers[result.index()] =
                (is_first && is_constant && inst.sources.is_empty()).then_some(inst);
        }
    }
    remakers
}

enum Home {
    Slot(SlotId),
    Remade(Inst),
}

impl Home {
    fn fetch(&self, to: Reg, line: Line) -> Inst {
        match self {
            Home::Slot(slot) => Inst::new(
                Kind::Load(Some(Place::Slot(*slot)), Memory::of(Origin::Slot(*slot))),
                &[to],
                &[],
                0,
                line,
            ),
            Home::Remade(inst) => Inst { results: [to][..].into(), line, ..inst.clone() },
        }
    }

    fn keep(&self, from: Reg, line: Line) -> Option<Inst> {
        let Home::Slot(slot) = *self else { return None };
        Some(Inst::new(
            Kind::Store(Some(Place::Slot(slot)), Memory::of(Origin::Slot(slot))),
            &[],
            &[from],
            0,
            line,
        ))
    }
}

pub fn spill(function: &mut Function, spilled: &[Reg]) {
    let remakers = remakers(function);
    let remade: Vec<_> = spilled.iter().map(|reg| remakers[reg.index()].cloned()).collect();
    let home = |remade: Option<Inst>| {
        remade.map_or_else(|| Home::Slot(function.frame.slot(16)), Home::Remade)
    };
    let homes: FxHashMap<_, _> =
        spilled.iter().copied().zip(remade.into_iter().map(home)).collect();
    for id in function.ids() {
        let mut insts = Vec::new();
        // The exit is treated as a last instruction.
        let exit =
            Inst::new(Kind::Copy, &[], &function[id].exit.sources, 0, function[id].exit.line);
        for mut inst in std::mem::take(&mut function[id].insts).into_iter().chain([exit]) {
            if inst.results.iter().any(|result| matches!(homes.get(result), Some(Home::Remade(_))))
            {
                continue;
            }
            let (mut temporaries, mut after) = (FxHashMap::default(), Vec::new());
            for source in &mut inst.sources {
                let Some(home) = homes.get(source) else { continue };
                *source = *temporaries.entry(*source).or_insert_with(|| {
                    let temporary = function.fresh();
                    insts.push(home.fetch(temporary, inst.line));
                    temporary
                });
            }
            for result in &mut inst.results {
                let Some(home) = homes.get(result) else { continue };
                *result = *temporaries.entry(*result).or_insert_with(|| function.fresh());
                after.extend(home.keep(*result, inst.line));
            }
            insts.push(inst);
            insts.extend(after);
        }
        function[id].exit.sources = insts.pop().map(|exit| exit.sources).unwrap_or_default();
        function[id].insts = insts;
    }
}
