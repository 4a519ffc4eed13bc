//! Register allocation, and the stack frame.

mod assign;
mod coalesce;
mod copies;
mod frame;
mod liveness;
mod spill;

pub use frame::Layout;

use crate::code::flow::Flow;
use crate::code::{Function, Kind, Reg};
use liveness::Liveness;

/// Renames every register, and drops the copies that then do nothing.
fn rename(function: &mut Function, new_name: impl Fn(Reg) -> Reg) {
    for block in &mut function.blocks {
        block.sources_mut().for_each(|reg| *reg = new_name(*reg));
        block
            .insts
            .iter_mut()
            .flat_map(|inst| &mut inst.results)
            .for_each(|reg| *reg = new_name(*reg));
        block.insts.retain(|inst| inst.kind != Kind::Copy || inst.results != inst.sources);
    }
}

/// Leaves the `fixed` registers alone. Fails with what is not supported.
pub fn allocate(function: &mut Function, fixed: &[u32]) -> Result<Layout, &'static str> {
    if function.frame.grows && fixed.contains(&Reg::FRAME.0) {
        return Err("a frame of variable size, while $127 is fixed,");
    }
    let flow = Flow::of(function);
    let frequencies = flow.frequencies(function);
    let tied = copies::insert_copies(function);
    let groups = coalesce::coalesce(function, &flow, &frequencies, &tied);
    rename(function, |reg| groups[reg.index()]);
    let first_temporary = Reg(function.registers);
    loop {
        let liveness = Liveness::of(function, &flow);
        match assign::assign(function, &liveness, &frequencies, first_temporary, fixed) {
            Ok(assigned) => {
                rename(function, |reg| assigned[reg.index()]);
                return frame::build_frame(function);
            }
            Err(spilled) if spilled.iter().any(|reg| *reg >= first_temporary) => {
                return Err("a statement that needs so many registers");
            }
            Err(spilled) => spill::spill(function, &spilled),
        }
    }
}
