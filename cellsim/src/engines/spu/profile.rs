//! Attributes a core's cycles to the lines of its program.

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
    /// Whether it is a line of a PowerPC program.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_ppe: bool,
}

/// The lines of a run, by place.
pub(crate) type Lines = BTreeMap<String, ProfileLine>;

/// One core's share.
#[derive(Clone, Default)]
pub(crate) struct Profiler {
    sites: Vec<(Site, ProfileLine)>,
    indices: FxHashMap<u64, usize>,
    /// The index of the last instruction's site, and the core's counters before it.
    open: Option<(usize, Work)>,
    /// Those of the programs that ran here before.
    earlier: Lines,
    is_ppe: bool,
}

impl Profiler {
    pub fn of_ppe() -> Profiler {
        Profiler { is_ppe: true, ..Profiler::default() }
    }

    pub fn close(&mut self, total: Work) {
        if let Some((index, before)) = self.open.take()
            && let Some((_, line)) = self.sites.get_mut(index)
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

    /// Called before each instruction of the PPE.
    pub fn note(&mut self, key: u64, site: impl FnOnce() -> Site, total: Work) {
        self.close(total);
        self.open = Some((self.index(key, site), total));
    }

    /// The index of a site, which is added if it is new.
    pub fn index(&mut self, key: u64, site: impl FnOnce() -> Site) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            self.sites
                .push((site(), ProfileLine { is_ppe: self.is_ppe, ..ProfileLine::default() }));
            self.sites.len() - 1
        })
    }

    pub fn line(&mut self, index: usize) -> &mut ProfileLine {
        &mut self.sites[index].1
    }

    /// The same addresses will be another program's.
    pub fn forget_sites(&mut self) {
        let mut earlier = Lines::new();
        self.add_to(&mut earlier);
        *self = Profiler { earlier, is_ppe: self.is_ppe, ..Profiler::default() };
    }

    pub fn add_to(&self, lines: &mut Lines) {
        self.earlier.values().for_each(|line| add(lines, line));
        for (site, own) in &self.sites {
            let (place, function) = match site {
                Site::Code(address, symbols) => match symbols.library_function(*address) {
                    Some(name) => (format!("{name}, in the library"), Some(name)),
                    None => (site.to_string(), symbols.function(*address)),
                },
                _ => (site.to_string(), None),
            };
            add(lines, &ProfileLine { place, function, ..own.clone() });
        }
    }
}

pub(crate) fn add(lines: &mut Lines, more: &ProfileLine) {
    let line = lines.entry(more.place.clone()).or_default();
    line.breakdown += more.breakdown;
    line.function.clone_from(&more.function);
    line.is_ppe |= more.is_ppe;
    line.odd_instructions += more.odd_instructions;
    (line.place, line.instructions) = (more.place.clone(), line.breakdown.instructions);
}
