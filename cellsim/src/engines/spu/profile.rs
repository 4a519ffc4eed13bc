//! Attributes an SPE's cycles to the lines of its program.

use crate::isa::Op;
use crate::{Activity, Site, Work};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The cycles of one source line, over all SPEs. A stall belongs to the instruction that waited,
/// and a refetch to its branch.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct ProfileLine {
    /// Its file and line, or its address.
    pub place: String,
    /// In compiled code, its function, or the library's function that it calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The instructions that it issued.
    pub instructions: u64,
    /// Those of them that went to the odd pipe.
    pub odd_instructions: u64,
    /// Its cycles. A cycle of dual issue counts as `single_issue` of the pair's first instruction.
    pub breakdown: Work,
}

/// The lines of a run, by place.
pub(crate) type Lines = BTreeMap<String, ProfileLine>;

/// One SPU's share. A Rust site is told apart by its address, since lines recur in other files.
#[derive(Clone, Default)]
pub(crate) struct Profiler {
    sites: FxHashMap<u64, (Site, ProfileLine)>,
    /// The last instruction's site, and the SPU's counters before it.
    open: Option<(u64, Work)>,
}

impl Profiler {
    pub fn close(&mut self, total: Work) {
        if let Some((key, before)) = self.open.take()
            && let Some((_, line)) = self.sites.get_mut(&key)
        {
            // An instruction that makes a pair turns its partner's cycle from single to dual.
            let mut after = total;
            let paired = after[Activity::DualIssue] - before[Activity::DualIssue];
            after[Activity::SingleIssue] += paired;
            let mut own = after - before;
            own[Activity::DualIssue] = 0;
            line.breakdown += own;
        }
    }

    /// Called before each instruction.
    pub fn note(&mut self, op: Op, site: Site, total: Work) {
        self.close(total);
        let key = if let Site::Source(location) = site {
            std::ptr::from_ref(location).addr() as u64
        } else {
            site.key()
        };
        self.sites.entry(key).or_insert((site, ProfileLine::default())).1.odd_instructions +=
            u64::from(op.class().is_odd());
        self.open = Some((key, total));
    }

    pub fn add_to(&self, lines: &mut Lines) {
        for (site, own) in self.sites.values() {
            let function = match site {
                Site::Code(address, symbols) => symbols.function(*address),
                _ => None,
            };
            add(lines, &ProfileLine { place: site.to_string(), function, ..own.clone() });
        }
    }
}

pub(crate) fn add(lines: &mut Lines, more: &ProfileLine) {
    let line = lines.entry(more.place.clone()).or_default();
    line.breakdown += more.breakdown;
    line.function.clone_from(&more.function);
    line.odd_instructions += more.odd_instructions;
    (line.place, line.instructions) = (more.place.clone(), line.breakdown.instructions);
}
