//! Places branch hints. The SPU holds one at a time, and it works only some cycles after it issues.

use super::Listing;
use super::bundle::Bundle;
use crate::code::flow::{Flow, Loop};
use crate::code::{BlockId, Function, Inst, Kind, Line};
use cellsim_core::config::Pipeline;
use cellsim_core::isa::{Instruction, Op};

/// A hint that saves fewer cycles in a call of the function is not worth its room.
const LEAST_GAIN: f32 = 2.0;
/// Room for the hints and fillers that are still to come between a hint and its branch.
const SLACK_BYTES: i32 = 96;

struct Cycle {
    block: BlockId,
    bundle: Bundle,
    /// It lies between a hint and its branch, where another hint would undo that one.
    is_covered: bool,
    /// New cycles before it.
    inserted: Vec<Bundle>,
}

/// A branch, with how often it is taken and how often not.
#[derive(Clone, Copy)]
struct Site {
    cycle: usize,
    taken: f32,
    passed: f32,
}

struct Hinting<'a> {
    function: &'a Function,
    flow: &'a Flow,
    frequencies: &'a [f32],
    pipeline: &'a Pipeline,
    cycles: Vec<Cycle>,
    /// The cycles of each block.
    ranges: Vec<std::ops::Range<usize>>,
    /// An upper bound on each cycle's address.
    addresses: Vec<i32>,
}

impl Hinting<'_> {
    fn branch(&self, cycle: usize) -> Option<&Inst> {
        self.cycles[cycle]
            .bundle
            .odd
            .as_ref()
            .filter(|inst| matches!(inst.kind, Kind::Branch(..) | Kind::Call(_)))
    }

    fn sites(&self, id: BlockId) -> Vec<Site> {
        let (frequency, odds) = (self.frequencies[id.index()], self.flow.odds(self.function, id));
        let site = |cycle| {
            let (taken, passed) = match self.branch(cycle)?.kind {
                Kind::Branch(op, Some(target)) => {
                    let taken = odds.iter().find(|next| next.0 == target)?.1;
                    (taken, if op == Op::Br { 0.0 } else { 1.0 - taken })
                }
                _ => (1.0, 0.0),
            };
            Some(Site { cycle, taken: taken * frequency, passed: passed * frequency })
        };
        self.ranges[id.index()].clone().filter_map(site).collect()
    }

    /// The cycles saved if the branch has to wait so long for its hint.
    fn gain(&self, site: Site, wait: usize) -> f32 {
        let saved = site.taken * (self.pipeline.branch_miss_cycles - 1) as f32;
        saved
            - site.passed * (self.pipeline.wrong_hint_cycles - 1) as f32
            - (site.taken + site.passed) * wait as f32
    }

    fn is_in_reach(&self, hint: usize, branch: usize) -> bool {
        (self.addresses[branch] - self.addresses[hint]).abs() + SLACK_BYTES
            <= *Instruction::HINT_REACH.end()
    }

    fn has_free_slot(&self, cycle: usize) -> bool {
        self.cycles[cycle].bundle.odd.is_none() && !self.cycles[cycle].bundle.is_blocked
    }

    /// Whether a hint in the cycle before `cycle` would nearly always be the last one on the way.
    fn can_precede(&self, cycle: usize, site: Site) -> bool {
        let Some(before) = cycle.checked_sub(1).map(|before| &self.cycles[before]) else {
            return false;
        };
        let leaves = self
            .branch(cycle - 1)
            .is_some_and(|branch| !matches!(branch.kind, Kind::Branch(Op::Brz | Op::Brnz, _)));
        let (own, earlier) = (self.cycles[cycle].block, before.block);
        let is_main_way = own == earlier || {
            let [own_count, earlier_count] = [own, earlier].map(|id| self.frequencies[id.index()]);
            let probability = self
                .flow
                .odds(self.function, earlier)
                .iter()
                .find(|next| next.0 == own)
                .map_or(0.0, |next| next.1);
            earlier_count * probability >= 0.8 * own_count && earlier_count <= 6.0 * site.taken
        };
        is_main_way && !leaves && !before.is_covered && !before.bundle.is_opaque()
    }

    /// The cycle in or before which a hint near the branch should go, and how long the branch waits.
    fn local_position(&self, site: Site) -> Option<(usize, usize)> {
        let (branch, lead) = (self.branch(site.cycle)?, self.pipeline.hint_lead_cycles as usize);
        let target = branch
            .sources
            .last()
            .filter(|_| matches!(branch.kind, Kind::Branch(_, None) | Kind::Call(None)));
        let mut earliest = site.cycle;
        while site.cycle - earliest < 2 * lead && self.can_precede(earliest, site) {
            let writes_target =
                |inst: &&Inst| target.is_some_and(|target| inst.results.contains(target));
            if let Some(writer) = self.cycles[earliest - 1].bundle.insts().find(writes_target) {
                earliest =
                    site.cycle.min(earliest - 1 + self.pipeline.latency(writer.class()) as usize);
                break;
            }
            earliest -= 1;
        }
        let wait = |cycle: usize| lead.saturating_sub(site.cycle - cycle);
        let is_possible = |cycle: &usize| {
            !self.cycles[*cycle].bundle.is_blocked || self.cycles[*cycle].bundle.even.is_some()
        };
        let cost = |cycle: usize| {
            wait(cycle) + usize::from(!self.has_free_slot(cycle) && wait(cycle) == 0)
        };
        let best =
            (earliest..site.cycle).rev().filter(is_possible).min_by_key(|cycle| cost(*cycle))?;
        (!self.cycles[site.cycle].is_covered).then_some((best, cost(best)))
    }

    fn local_gain(&self, site: Site) -> f32 {
        self.local_position(site).map_or(0.0, |(_, wait)| self.gain(site, wait).max(0.0))
    }

    fn hint_for(&mut self, site: Site) -> Inst {
        let number = site.cycle as u32;
        self.cycles[site.cycle].bundle.hinted = Some(number);
        let branch = self.branch(site.cycle).expect("a site is a branch");
        let name = match &branch.kind {
            Kind::Branch(_, target) => target.map(|target| self.function.label(target.0)),
            Kind::Call(name) => name.clone(),
            _ => None,
        };
        let source = branch.sources.last().copied().filter(|_| name.is_none());
        Inst::new(Kind::Hint(number, name), &[], source.as_slice(), 0, Line::default())
    }

    fn put(&mut self, cycle: usize, hint: Inst) {
        if self.has_free_slot(cycle) {
            self.cycles[cycle].bundle.odd = Some(hint);
        } else {
            self.cycles[cycle].inserted.push(Bundle { odd: Some(hint), ..Bundle::default() });
        }
    }

    /// A branch waits for a late hint only if enough instructions lie between them.
    fn pad(&mut self, hint: usize, branch: usize, is_inserted: bool) {
        let counted = |cycles: &[Cycle]| {
            cycles[hint + usize::from(!is_inserted)..=branch]
                .iter()
                .map(|cycle| cycle.bundle.insts().count())
                .sum::<usize>()
        };
        let least = self.pipeline.hint_wait_from_instructions as usize;
        for cycle in (hint + 1..=branch).rev() {
            if counted(&self.cycles) < least && !self.cycles[cycle].bundle.is_blocked {
                self.cycles[cycle].bundle.fill();
            }
        }
        let mut fillers = Bundle::default();
        fillers.fill();
        let pairs = least.saturating_sub(counted(&self.cycles)).div_ceil(2);
        self.cycles[branch].inserted.extend(vec![fillers; pairs]);
    }

    fn hint_nearby(&mut self, site: Site) {
        let Some((cycle, wait)) = self.local_position(site) else { return };
        // A short wait is bought with fillers, and they take room.
        let is_late = site.cycle - cycle < self.pipeline.hint_lead_cycles as usize;
        let length: usize =
            self.cycles[cycle..site.cycle].iter().map(|cycle| cycle.bundle.insts().count()).sum();
        let fillers = (self.pipeline.hint_wait_from_instructions as usize).saturating_sub(length)
            * usize::from(is_late);
        if self.gain(site, wait) < LEAST_GAIN * (1 + fillers) as f32
            || self.gain(site, wait) < 2.0 * site.taken
        {
            return;
        }
        let (hint, is_inserted) = (self.hint_for(site), !self.has_free_slot(cycle));
        self.put(cycle, hint);
        if is_late {
            self.pad(cycle, site.cycle, is_inserted);
        }
        self.cycles[cycle..=site.cycle].iter_mut().for_each(|cycle| cycle.is_covered = true);
    }

    /// Where a hint can go at the end of a block that leads into a loop.
    fn entry_position(&self, entry: BlockId) -> Option<usize> {
        let range = self.ranges[entry.index()].clone();
        let is_clear = |cycle: &usize| {
            let own = &self.cycles[*cycle];
            !own.is_covered
                && !own.bundle.is_opaque()
                && !own.bundle.insts().any(|inst| matches!(inst.kind, Kind::Call(_)))
        };
        let clear: Vec<_> = range
            .rev()
            .take_while(is_clear)
            .take(self.pipeline.hint_lead_cycles as usize)
            .collect();
        let first_branch =
            clear.iter().rposition(|cycle| self.branch(*cycle).is_some()).unwrap_or(0);
        let usable = clear.get(first_branch..)?;
        let free = usable.iter().rev().find(|cycle| self.has_free_slot(**cycle));
        free.or(usable.last()).copied()
    }

    /// One hint before a loop serves all its turns, as long as there is no other inside it.
    fn hint_before(&mut self, found: &Loop) -> Option<()> {
        let sites: Vec<_> = found.blocks.iter().flat_map(|id| self.sites(*id)).collect();
        let direct = |site: &Site| {
            self.branch(site.cycle).map(|branch| matches!(branch.kind, Kind::Branch(_, Some(_))))
        };
        let calls: f32 = sites
            .iter()
            .filter(|site| {
                self.branch(site.cycle).is_some_and(|branch| matches!(branch.kind, Kind::Call(_)))
            })
            .map(|site| site.taken)
            .sum();
        let best = sites
            .iter()
            .copied()
            .filter(|site| direct(site) == Some(true))
            .max_by(|a, b| self.gain(*a, 0).total_cmp(&self.gain(*b, 0)))?;
        let nearby: f32 = sites.iter().map(|site| self.local_gain(*site)).sum();
        if self.gain(best, 0) < nearby.max(LEAST_GAIN) || calls > 0.01 * best.taken {
            return None;
        }
        let entries = self.flow.entries(found).into_iter().map(|entry| {
            self.entry_position(entry).map(|cycle| (cycle, self.ranges[entry.index()].end))
        });
        let positions: Vec<_> = entries.collect::<Option<_>>()?;
        if !positions.iter().all(|(cycle, _)| self.is_in_reach(*cycle, best.cycle)) {
            return None;
        }
        let inside = found.blocks.iter().map(|id| self.ranges[id.index()].clone());
        for cycle in inside.chain(positions.iter().map(|&(cycle, end)| cycle..end)).flatten() {
            self.cycles[cycle].is_covered = true;
        }
        for (cycle, _) in positions {
            let hint = self.hint_for(best);
            self.put(cycle, hint);
        }
        Some(())
    }
}

pub fn add_hints(
    listing: &mut Listing,
    function: &Function,
    flow: &Flow,
    frequencies: &[f32],
    pipeline: &Pipeline,
) {
    let (mut cycles, mut ranges, mut addresses, mut address) =
        (Vec::new(), vec![0..0; function.blocks.len()], Vec::new(), 0i32);
    for (block, bundles) in &mut listing.blocks {
        // An empty block still needs a place for a hint.
        bundles.resize(bundles.len().max(1), Bundle::default());
        ranges[block.index()] = cycles.len()..cycles.len() + bundles.len();
        for bundle in bundles.drain(..) {
            addresses.push(address);
            address += if bundle.is_opaque() {
                *Instruction::HINT_REACH.end()
            } else {
                8 * i32::from(bundle.insts().next().is_some())
            };
            cycles.push(Cycle { block: *block, bundle, is_covered: false, inserted: Vec::new() });
        }
    }
    let mut hinting = Hinting { function, flow, frequencies, pipeline, cycles, ranges, addresses };
    let mut loops: Vec<_> = flow.loops.iter().filter(|found| found.is_innermost).collect();
    loops.sort_by(|a, b| frequencies[b.header.index()].total_cmp(&frequencies[a.header.index()]));
    loops.into_iter().for_each(|found| _ = hinting.hint_before(found));
    let mut sites: Vec<_> = flow
        .order
        .iter()
        .flat_map(|id| hinting.sites(*id))
        .map(|site| (hinting.local_gain(site), site))
        .collect();
    sites.sort_by(|a, b| b.0.total_cmp(&a.0));
    sites.into_iter().for_each(|(_, site)| hinting.hint_nearby(site));

    let mut cycles = hinting.cycles.into_iter();
    for (block, bundles) in &mut listing.blocks {
        let own = cycles.by_ref().take(hinting.ranges[block.index()].len());
        bundles.extend(own.flat_map(|cycle| cycle.inserted.into_iter().chain([cycle.bundle])));
    }
}
