//! The exact method: branch and bound that asks only whether the incumbent can be beaten.
//!
//! - A link that cannot be paid for within the incumbent must be intra.
//! - Each choice for a link is tried, with all that follows from it. If one fails, the other holds.
//! - Only a link on a path that is too long is worth fusing, so no other is branched on.

use super::fused::{Fused, INTER, INTRA, Incumbent, SearchState, cut, flag, lane, link};
use super::layout::Partial;
use super::lengths::Lengths;
use super::stack::{Child, Stack, decide};
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// Draws every forced conclusion. Returns the lower bound, unless the incumbent cannot be beaten.
#[inline(never)]
fn settle<'a, C: Cpu>(
    graph: &mut Fused<'a, '_, C>,
    best: &mut Incumbent<'a, C>,
) -> Option<Lengths<'a, C>> {
    let _call = graph.cpu().call();
    let cpu = graph.cpu();
    loop {
        let path = graph.sweep_forward();
        best.consider(graph, path);
        if cpu.unlikely(!path.below(best.length)) {
            return None;
        }
        graph.sweep_backward();
        let mut forced = cpu.scalar(0);
        for at in graph.each_link() {
            if cpu.unlikely(!graph.over_link(at).below(best.length)) {
                flag(at, INTRA);
                forced += 1;
            }
        }
        if cpu.likely(forced.is_zero()) {
            return Some(path.free());
        }
        if !graph.fuse_flagged() {
            return None;
        }
    }
}

/// What came of trying one choice.
struct Probe<'a, C: Cpu> {
    bound: Lengths<'a, C>,
    /// How near the choice comes to failing, here and anywhere.
    strain: Lengths<'a, C>,
}

/// The link to branch on, and the lower bounds of its two sides.
struct Branching<'a, C: Cpu> {
    edge: Scalar<'a, C>,
    strain: Lengths<'a, C>,
    bounds: [Lengths<'a, C>; 2],
}

#[inlined]
impl<'a, C: Cpu> SearchState<'a, '_, C> {
    #[inline(never)]
    fn probe(&mut self, at: Scalar<'a, C>, decision: u32) -> Option<Probe<'a, C>> {
        let _call = self.current.cpu().call();
        self.trial.copy_from(&self.current);
        let (from, to) = super::fused::ends(at);
        if decision == INTER {
            cut(at - self.current.links + self.trial.links);
        } else if !self.trial.fuse((from, to)) {
            return None;
        }
        let bound = settle(&mut self.trial, &mut self.best)?;
        let here = self.trial.through(from).min(self.trial.through(to)).free();
        Some(Probe { bound, strain: bound.plus(here) })
    }

    /// Expands `parent`, whose graph is the current one.
    #[inline(never)]
    pub fn expand_exactly(&mut self, parent: Record<'a, C, Partial>, stack: &mut Stack<'a, C>) {
        let _call = self.current.cpu().call();
        let cpu = self.current.cpu();
        let Some(Branching { edge, bounds, .. }) = self.choose_branching(parent) else { return };
        let (depth, known) = (parent.get(Partial::DEPTH) + 1, Lengths(parent.get(Partial::BOUNDS)));
        let mut children = [(INTRA, bounds[0]), (INTER, bounds[1])]
            .map(|(decision, bound)| Child { decision, bounds: bound.max(known), depth });
        // The more promising side goes on top.
        if cpu.unlikely(bounds[0].below(bounds[1])) {
            children.reverse();
        }
        children.iter().for_each(|child| stack.push_child(parent, edge, child));
    }

    /// Probes until nothing more follows, and notes in `parent` what did.
    fn choose_branching(&mut self, parent: Record<'a, C, Partial>) -> Option<Branching<'a, C>> {
        let (cpu, zero) = (self.current.cpu(), Lengths::zero(self.current.cpu()));
        settle(&mut self.current, &mut self.best)?;
        let mut choice = Branching { edge: cpu.scalar(0), strain: zero, bounds: [zero; 2] };
        // The list is walked round and round, until a whole lap has brought nothing new.
        let (mut at, mut quiet) = (self.current.links, cpu.scalar(0));
        let laps = cpu.unhinted_loop();
        while laps.repeat_if(quiet.lt(self.current.end - self.current.links)) {
            let here = at.lt(self.current.end).select(at, self.current.links);
            (at, quiet) = (here + link::BYTES, quiet + link::BYTES);
            let costs = Lengths::load(here, link::COSTS);
            let is_too_long = !self.current.over_link(here).paid().below(self.best.length);
            if cpu.likely(!(costs.below(costs.paid()) & is_too_long)) {
                continue;
            }
            let edge = lane(here, link::EDGE);
            let Some(intra) = self.probe(here, INTRA) else {
                decide(parent, edge, INTER);
                cut(here);
                settle(&mut self.current, &mut self.best)?;
                (quiet, choice.strain) = (cpu.scalar(0), zero);
                continue;
            };
            let Some(inter) = self.probe(here, INTER) else {
                decide(parent, edge, INTRA);
                self.current.fuse(super::fused::ends(here)).then_some(())?;
                settle(&mut self.current, &mut self.best)?;
                (quiet, choice.strain) = (cpu.scalar(0), zero);
                continue;
            };
            let strain = intra.strain.plus(inter.strain).plus(intra.strain.min(inter.strain));
            if cpu.unlikely(choice.strain.below(strain)) {
                choice = Branching { edge, strain, bounds: [intra.bound, inter.bound] };
            }
        }
        Some(choice)
    }
}
