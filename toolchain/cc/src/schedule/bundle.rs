//! Works out in which cycle each instruction issues, and aligns the pairs.

use super::Listing;
use super::graph::blocked_cycles;
use crate::code::{Inst, Kind, Line, Reg};
use cellsim_core::config::Pipeline;
use cellsim_core::isa::{Class, Op};
use rustc_hash::FxHashMap;

/// What issues in one cycle, which may be nothing.
#[derive(Clone, Default)]
pub struct Bundle {
    pub even: Option<Inst>,
    pub odd: Option<Inst>,
    /// No instruction can be added without a delay.
    pub is_blocked: bool,
    /// The number by which a hint names the branch in this cycle.
    pub hinted: Option<u32>,
}

pub fn filler(op: Op) -> Inst {
    Inst::new(Kind::Machine(op), &[], &[], 0, Line::default())
}

impl Bundle {
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.even.iter().chain(&self.odd)
    }

    /// Whether it is an `asm` statement, whose length is not known.
    pub fn is_opaque(&self) -> bool {
        self.even.as_ref().is_some_and(|inst| matches!(inst.kind, Kind::Assembly(_)))
    }

    pub fn fill(&mut self) {
        self.even.get_or_insert_with(|| filler(Op::Nop));
        self.odd.get_or_insert_with(|| filler(Op::Lnop));
    }
}

/// Whether it takes the local store's port, which fetching needs too.
pub fn uses_port(class: Class) -> bool {
    matches!(class, Class::Load | Class::Store | Class::Hint)
}

/// Issues instructions in their order.
struct Issuer<'a> {
    pipeline: &'a Pipeline,
    bundles: Vec<Bundle>,
    ready: FxHashMap<Reg, usize>,
}

impl Issuer<'_> {
    fn ready_for(&self, sources: &[Reg]) -> usize {
        sources
            .iter()
            .filter_map(|source| self.ready.get(source))
            .fold(0, |latest, ready| latest.max(*ready))
    }

    fn issue(&mut self, inst: &Inst) {
        let class = inst.class();
        let is_open =
            self.bundles.last().is_some_and(|last| last.odd.is_none() && !last.is_blocked);
        let mut cycle = self
            .ready_for(&inst.sources)
            .max(self.bundles.len() - usize::from(is_open && class.is_odd()));
        self.bundles.resize(cycle + 1, Bundle::default());
        let window = self.pipeline.prefetch_window_cycles.max(2) as usize - 1;
        let takes_port =
            |bundle: &Bundle| bundle.odd.as_ref().is_some_and(|odd| uses_port(odd.class()));
        if uses_port(class)
            && cycle >= window
            && self.bundles[cycle - window..cycle].iter().all(takes_port)
        {
            // Fetching must get its turn.
            self.bundles[cycle].odd = Some(filler(Op::Lnop));
            self.bundles.push(Bundle::default());
            cycle += 1;
        }
        let (bundle, blocked) =
            (&mut self.bundles[cycle], blocked_cycles(class, self.pipeline) as usize);
        *if class.is_odd() { &mut bundle.odd } else { &mut bundle.even } = Some(inst.clone());
        bundle.is_blocked = blocked > 0 || bundle.is_opaque();
        self.bundles.resize(cycle + 1 + blocked, Bundle { is_blocked: true, ..Bundle::default() });
        if matches!(inst.kind, Kind::Call(_)) {
            self.ready.clear();
            return;
        }
        self.ready.extend(
            inst.results
                .iter()
                .map(|result| (*result, cycle + self.pipeline.latency(class) as usize)),
        );
    }
}

pub fn bundles<'a>(insts: impl Iterator<Item = &'a Inst>, pipeline: &Pipeline) -> Vec<Bundle> {
    let mut issuer = Issuer { pipeline, bundles: Vec::new(), ready: FxHashMap::default() };
    insts.for_each(|inst| issuer.issue(inst));
    issuer.bundles
}

/// The cycles that a pass of a hinted loop takes once it is under way. In each of `successions`,
/// the second register is the first of the next pass.
pub fn steady_cycles(insts: &[Inst], successions: &[(Reg, Reg)], pipeline: &Pipeline) -> u32 {
    let mut issuer = Issuer { pipeline, bundles: Vec::new(), ready: FxHashMap::default() };
    let [_, second, third] = [(); 3].map(|()| {
        insts.iter().for_each(|inst| issuer.issue(inst));
        let carried: Vec<_> =
            successions.iter().map(|(old, new)| (*old, issuer.ready_for(&[*new]))).collect();
        issuer.ready.extend(carried);
        issuer.bundles.len() as u32
    });
    third - second
}

/// Two instructions issue together only from one doubleword. A lone one before them gets a
/// partner that does nothing, and so costs nothing.
pub fn align_pairs(listing: &mut Listing) {
    let mut lone: Option<&mut Bundle> = None;
    for bundle in listing.blocks.iter_mut().flat_map(|(_, bundles)| bundles) {
        lone = match (bundle.insts().count(), lone) {
            (0, lone) => lone,
            // The assembler aligns what follows it.
            _ if bundle.is_opaque() => None,
            (1, None) => Some(bundle),
            (2, Some(lone)) => {
                lone.fill();
                None
            }
            _ => None,
        };
    }
}
