//! Static timing of straight-line code, as IBM's `spu_timing` did it.

use crate::engines::spu::pipeline::Pipeline;
use crate::isa::{Class, Instruction};
use crate::{Activity, Cycle, Cycles, LsAddr, Machine};

/// How one instruction issues when everything before it runs in order, and no branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Issue {
    /// When it issues, counted from 0.
    pub cycle: Cycle,
    /// Until its result is ready; 1 if it has none.
    pub latency: Cycles,
    /// The empty cycles before it.
    pub stall: Cycles,
    /// Why they are empty.
    pub cause: Option<Activity>,
    /// The register that it waits for, or that keeps it from pairing, and the index of its writer.
    pub awaited: Option<(u8, usize)>,
}

/// Times instructions that lie one after another. Fetch, hints and channels cost nothing here.
pub fn static_timing(machine: &Machine, code: &[(LsAddr, Instruction)]) -> Vec<Issue> {
    let pipeline = Pipeline::new(&machine.pipeline);
    let (mut written, mut previous) = ([(0, 0); 128], 0);
    let issue = |(index, (address, instruction)): (usize, &(LsAddr, Instruction))| {
        let sources = instruction.sources().into_iter().flatten();
        let ((ready, writer), register) = sources
            .map(|source| (written[usize::from(source & 127)], source))
            .max()
            .unwrap_or_default();
        let (class, before) = (instruction.op.class(), pipeline.now());
        let could_pair = class.is_odd() && pipeline.has_open_slot();
        let done = pipeline.issue(class, address.0 % 8 == 0, ready);
        let cycle = done - pipeline.latency(class);
        if let Some(target) = instruction.target() {
            written[usize::from(target & 127)] = (done, index);
        }
        let waits = ready > before + u64::from(!could_pair);
        let stall = cycle.saturating_sub(std::mem::replace(&mut previous, cycle) + 1);
        let cause = match class {
            _ if stall == 0 => None,
            _ if waits => Some(Activity::Dependency),
            Class::Float if cycle > before + 1 => Some(Activity::FpConflict),
            _ => Some(Activity::DoublePrecision),
        };
        let latency = Cycles(if instruction.target().is_some() { done - cycle } else { 1 });
        Issue {
            cycle: Cycle(cycle - 1),
            latency,
            stall: Cycles(stall),
            cause,
            awaited: waits.then_some((register, writer)),
        }
    };
    code.iter().enumerate().map(issue).collect()
}
