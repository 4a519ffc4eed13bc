//! Attributes an SPE's cycles to the lines of its program.

use super::pipeline::Pipeline;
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

/// A Rust site is told apart by its address, since lines recur in other files.
pub(crate) fn profile_key(site: &Site) -> u64 {
    match site {
        Site::Source(location) => std::ptr::from_ref(*location).addr() as u64,
        _ => site.key(),
    }
}

/// One core's share.
#[derive(Clone, Default)]
pub(crate) struct Profiler {
    sites: Vec<(Site, ProfileLine)>,
    indices: FxHashMap<u64, usize>,
    /// The index of the last instruction's site, and the SPU's counters and clock before it.
    open: Option<(usize, Work, u64)>,
    /// Those of the programs that ran here before.
    earlier: Lines,
    is_ppe: bool,
}

impl Profiler {
    pub fn of_ppe() -> Profiler {
        Profiler { is_ppe: true, ..Profiler::default() }
    }

    pub fn close(&mut self, total: Work) {
        if let Some((index, before, _)) = self.open.take()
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

    /// Called before each instruction.
    pub fn note(&mut self, is_odd: bool, key: u64, site: impl FnOnce() -> Site, total: Work) {
        self.close(total);
        self.open = Some((self.count(is_odd, key, site), total, total.cycles().0));
    }

    /// The same for an SPU. Where nothing has stalled, as is usual, three counters tell all.
    #[inline]
    pub fn note_on(
        &mut self,
        pipeline: &Pipeline,
        is_odd: bool,
        key: u64,
        site: impl FnOnce() -> Site,
    ) {
        let (instructions, pairs, now) =
            (pipeline.instructions(), pipeline.pairs(), pipeline.now());
        let issued = |before: &Work| {
            instructions - pairs - (before.instructions - before[Activity::DualIssue])
        };
        if self.open.as_ref().is_none_or(|(_, before, then)| then + issued(before) != now) {
            return self.note(is_odd, key, site, pipeline.total());
        }
        let next = self.count(is_odd, key, site);
        let Some((index, before, then)) = &mut self.open else { return };
        let own = &mut self.sites[std::mem::replace(index, next)].1.breakdown;
        own.instructions +=
            instructions - std::mem::replace(&mut before.instructions, instructions);
        own[Activity::SingleIssue] += now - std::mem::replace(then, now);
        (before[Activity::SingleIssue], before[Activity::DualIssue]) =
            (instructions - 2 * pairs, pairs);
    }

    /// Counts an instruction at a site, and gives the site's index.
    #[inline]
    fn count(&mut self, is_odd: bool, key: u64, site: impl FnOnce() -> Site) -> usize {
        let index = self.indices.get(&key).copied().unwrap_or_else(|| {
            self.sites
                .push((site(), ProfileLine { is_ppe: self.is_ppe, ..ProfileLine::default() }));
            *self.indices.entry(key).or_insert(self.sites.len() - 1)
        });
        self.sites[index].1.odd_instructions += u64::from(is_odd);
        index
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
