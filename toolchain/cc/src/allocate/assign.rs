//! Chooses a register of the machine for each value, or says which must live in memory.

use super::liveness::{Liveness, Occupied};
use super::spill::remakers;
use crate::code::{BlockId, Function, Kind, Reg};

/// Saving and restoring a register costs as much as so many uses of a value that is made anew.
const SAVE_COST: f32 = 3.0;

struct Assigner<'a> {
    liveness: &'a Liveness,
    /// For each register, those that it is copied to or from, hottest first.
    partners: Vec<Vec<(f32, Reg)>>,
    volatile: Vec<Reg>,
    saved: Vec<Reg>,
}

impl Assigner<'_> {
    /// Goes through `order`. Returns the choices, or the registers that found no room.
    fn attempt(&self, order: &[Reg]) -> Result<Vec<Reg>, Vec<Reg>> {
        let spans = &self.liveness.spans;
        let mut occupied = vec![Occupied::default(); Reg::PHYSICAL as usize];
        occupied.iter_mut().zip(spans).for_each(|(occupied, fixed)| occupied.take(fixed));
        let mut assigned: Vec<_> = (0..spans.len() as u32).map(Reg).collect();
        let (mut turn, mut failed) = (0, Vec::new());
        for &reg in order {
            let crosses_call = self.liveness.crosses_call(reg);
            let hints =
                self.partners[reg.index()].iter().map(|(_, partner)| assigned[partner.index()]);
            let hints = hints
                .filter(|hint| hint.is_physical() && (!crosses_call || hint.0 >= Reg::FIRST_SAVED));
            // Taking registers in turn leaves the scheduler free to move instructions.
            let volatile = self.volatile.iter().cycle().skip(turn).take(if crosses_call {
                0
            } else {
                self.volatile.len()
            });
            let mut choices = hints.chain(volatile.chain(&self.saved).copied());
            let Some(choice) =
                choices.find(|choice| occupied[choice.index()].has_room_for(&spans[reg.index()]))
            else {
                failed.push(reg);
                continue;
            };
            occupied[choice.index()].take(&spans[reg.index()]);
            assigned[reg.index()] = choice;
            turn = (turn + 1) % self.volatile.len();
        }
        if failed.is_empty() { Ok(assigned) } else { Err(failed) }
    }
}

/// Registers from `first_temporary` on only carry a spilled value to or from one instruction.
pub fn assign(
    function: &Function,
    liveness: &Liveness,
    frequencies: &[f32],
    first_temporary: Reg,
    fixed: &[u32],
) -> Result<Vec<Reg>, Vec<Reg>> {
    let (mut costs, mut partners) = (function.table(0.0), function.table(Vec::new()));
    for (block, frequency) in function.blocks.iter().zip(frequencies) {
        block.sources().chain(block.results()).for_each(|reg| costs[reg.index()] += frequency);
        for copy in block.insts.iter().filter(|inst| inst.kind == Kind::Copy) {
            partners[copy.results[0].index()].push((*frequency, copy.sources[0]));
            partners[copy.sources[0].index()].push((*frequency, copy.results[0]));
        }
    }
    partners
        .iter_mut()
        .for_each(|partners| partners.sort_by(|a: &(f32, Reg), b| b.0.total_cmp(&a.0)));
    let mut order: Vec<_> = (Reg::PHYSICAL..function.registers)
        .map(Reg)
        .filter(|reg| !liveness.spans[reg.index()].is_empty())
        .collect();

    let remakers = remakers(function);
    let is_cheaper_anew = |reg: &Reg| {
        let is_rare = costs[reg.index()] <= (1.0 + SAVE_COST) * frequencies[BlockId::ENTRY.index()];
        *reg < first_temporary
            && remakers[reg.index()].is_some()
            && is_rare
            && liveness.crosses_call(*reg)
    };
    let remade: Vec<_> = order.iter().copied().filter(is_cheaper_anew).collect();
    if !remade.is_empty() {
        return Err(remade);
    }

    let last_saved = if function.frame.grows { Reg::FRAME.0 } else { Reg::PHYSICAL };
    // The first argument registers come last, so that they are free for the values that want them.
    let volatile = (12..Reg::SCRATCH.0).chain(2..12).map(Reg).collect();
    let assigner = Assigner {
        liveness,
        partners,
        volatile,
        saved: (Reg::FIRST_SAVED..last_saved).filter(|reg| !fixed.contains(reg)).map(Reg).collect(),
    };
    let wants_particular =
        |reg: &Reg| assigner.partners[reg.index()].iter().any(|partner| partner.1.is_physical());
    order.sort_by_key(|reg| (!wants_particular(reg), liveness.spans[reg.index()][0].start));
    assigner.attempt(&order).or_else(|_| {
        let density = |reg: &Reg| {
            let length: u32 =
                liveness.spans[reg.index()].iter().map(|span| span.end - span.start).sum();
            let weight = if remakers[reg.index()].is_some() { 0.3 } else { 1.0 };
            if *reg >= first_temporary {
                f32::INFINITY
            } else {
                weight * costs[reg.index()] / length as f32
            }
        };
        let mut ranked: Vec<_> = order.iter().map(|reg| (density(reg), *reg)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        assigner.attempt(&ranked.into_iter().map(|(_, reg)| reg).collect::<Vec<_>>())
    })
}
