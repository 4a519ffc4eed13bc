//! The heuristic: fuse along the critical path, then undo part of the result and try again.

use super::fused::{INTER, INTRA, SearchState, copy, ends, flag, lane, link};
use super::lengths::Lengths;
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// How many critical links a step of a descent compares.
const TRIES: u32 = 2;
/// A round takes one node in four out of its group.
const SHAKEN_BITS: u32 = 2;
/// About how many passes over the graph a step takes that copies, fuses and sweeps it.
const PASSES_TO_FUSE: usize = 16;

/// Says whether there is time for so many more passes over the graph.
type Allowance<'f> = &'f mut dyn FnMut(usize) -> bool;

#[inlined]
impl<'a, C: Cpu> SearchState<'a, '_, C> {
    /// Sweeps the current graph both ways, and offers it to the incumbent.
    fn measure(&mut self) -> Lengths<'a, C> {
        let path = self.current.sweep_forward();
        self.current.sweep_backward();
        self.best.consider(&self.current, path);
        path
    }

    /// Fuses a link in the trial graph, and returns the longest path through the new group.
    #[inline(never)]
    fn try_fusing(&mut self, at: Scalar<'a, C>) -> Option<Lengths<'a, C>> {
        let _call = self.current.cpu().call();
        self.trial.copy_from(&self.current);
        self.trial.fuse(ends(at)).then_some(())?;
        self.trial.sweep_forward();
        self.trial.sweep_backward();
        Some(self.trial.through(ends(at).0).paid())
    }

    /// What fusing a link would make the path through it, if nothing else were absorbed or merged.
    /// One pass over the links gives it, where trying takes several.
    #[inline(never)]
    fn foresee(&self, chosen: Scalar<'a, C>) -> Lengths<'a, C> {
        let _call = self.current.cpu().call();
        let (graph, (first, last)) = (&self.current, ends(chosen));
        let [first_weight, last_weight] = [first, last].each(|end| Lengths::at(graph.weights, end));
        let mut before = Lengths::at(graph.finish, first).minus(first_weight);
        let mut after = Lengths::at(graph.rest, last).minus(last_weight);
        for at in graph.each_link() {
            let (from, to) = ends(at);
            if graph.cpu().unlikely((from.eq(first) | to.eq(last)) & at.ne(chosen)) {
                let cost = Lengths::load(at, link::COSTS);
                if graph.cpu().likely(to.eq(last)) {
                    before = before.max(Lengths::at(graph.finish, from).plus(cost));
                } else {
                    after = after.max(Lengths::at(graph.rest, to).plus(cost));
                }
            }
        }
        before.plus(first_weight).plus(last_weight).plus(after).paid()
    }

    /// Lists the links of the critical path over the trial graph's, and returns the list's end.
    #[inline(never)]
    fn list_critical_links(&self, path: Lengths<'a, C>) -> Scalar<'a, C> {
        let _call = self.current.cpu().call();
        let mut end = self.trial.links;
        for at in self.current.each_link() {
            if end.cpu().unlikely(!self.current.over_link(at).paid().below(path)) {
                end.store_slot(0, at);
                end += 16;
            }
        }
        end
    }

    /// The heaviest undecided link of the critical path that looks worth fusing. Those that do not
    /// become inter.
    fn promising_link(&self, path: Lengths<'a, C>, afford: Allowance) -> Option<Scalar<'a, C>> {
        let (cpu, end) = (self.current.cpu(), self.list_critical_links(path));
        while afford(1) {
            let (mut chosen, mut heaviest) = (cpu.scalar(0), Lengths::zero(cpu));
            for at in cpu.range(self.trial.links, end, 16).map(|entry| entry.load_slot(0)) {
                let cost = Lengths::load(at, link::COSTS).paid();
                if cpu.unlikely(lane(at, link::FLAGS).is_zero() & heaviest.below(cost)) {
                    (chosen, heaviest) = (at, cost);
                }
            }
            if cpu.unlikely(chosen.is_zero()) {
                break;
            }
            if cpu.likely(!path.below(self.foresee(chosen))) {
                return Some(chosen);
            }
            flag(chosen, INTER);
        }
        None
    }

    /// Fuses the heaviest links of the critical path, wherever that does not lengthen it, until
    /// there are none or the allowance is spent.
    #[inline(never)]
    pub fn fuse_greedily(&mut self, afford: Allowance) -> Lengths<'a, C> {
        let _call = self.current.cpu().call();
        let cpu = self.current.cpu();
        self.current.reset();
        let mut path = self.measure().paid();
        while let Some(chosen) = self.promising_link(path, afford)
            && afford(PASSES_TO_FUSE)
        {
            self.trial.copy_from(&self.current);
            let shorter = self.trial.fuse(ends(chosen)).then(|| self.trial.sweep_forward());
            match shorter.filter(|shorter| cpu.likely(!path.below(shorter.paid()))) {
                Some(shorter) => {
                    std::mem::swap(&mut self.current, &mut self.trial);
                    self.current.sweep_backward();
                    self.best.consider(&self.current, shorter);
                    path = shorter.paid();
                }
                None => flag(chosen, INTER),
            }
        }
        path
    }
}

/// One worker's walk from partition to partition.
pub(super) struct Walk<'a, C: Cpu> {
    random: Scalar<'a, C>,
    /// The partition that the next round starts from.
    leaders: Scalar<'a, C>,
    length: Option<Lengths<'a, C>>,
}

#[inlined]
impl<'a, C: Cpu> Walk<'a, C> {
    pub fn new(seed: Scalar<'a, C>, leaders: Scalar<'a, C>) -> Self {
        Walk { random: (seed + 1) * 0x9e37_79b9, leaders, length: None }
    }

    /// Marsaglia's xorshift.
    fn draw(&mut self) -> Scalar<'a, C> {
        self.random ^= self.random << 13;
        self.random ^= self.random >> 17;
        self.random ^= self.random << 5;
        self.random
    }

    /// Makes the current graph the kept partition, with some nodes taken out of their groups.
    fn shake(&mut self, state: &mut SearchState<'a, '_, C>) {
        let graph = &mut state.current;
        graph.reset();
        for node in graph.each_node() {
            // A leader's offset is even, so an odd label is in no group.
            let is_shaken = (self.draw() >> (32 - SHAKEN_BITS)).is_zero();
            let label = is_shaken.select(node + 1, (self.leaders + node).load_slot(0));
            (graph.rest + node).store_slot(0, label);
        }
        for at in graph.each_link() {
            let (from, to) = ends(at);
            let stays = (graph.rest + from).load_slot(0).eq((graph.rest + to).load_slot(0));
            flag(at, stays.mask() & INTRA);
        }
        graph.fuse_flagged();
    }

    /// A random link of the critical path, or zero.
    fn critical_link(
        &mut self,
        state: &SearchState<'a, '_, C>,
        path: Lengths<'a, C>,
    ) -> Scalar<'a, C> {
        let cpu = state.current.cpu();
        let (mut chosen, mut highest) = (cpu.scalar(0), cpu.scalar(0));
        for at in state.current.each_link() {
            if cpu.unlikely(!state.current.over_link(at).paid().below(path)) {
                let lot = self.draw();
                (chosen, highest) = (lot.gt(highest).select(at, chosen), lot.max(highest));
            }
        }
        chosen
    }

    /// The first round is greedy. Each later one shakes the kept partition and fuses critical links,
    /// uphill too, until the groups alone are longer than what it has.
    #[inline(never)]
    pub fn round(&mut self, state: &mut SearchState<'a, '_, C>) {
        let _call = state.current.cpu().call();
        let (cpu, node_bytes) = (state.current.cpu(), state.current.original.node_bytes);
        let Some(mut length) = self.length else {
            self.length = Some(state.fuse_greedily(&mut |_| true));
            return copy(self.leaders, state.current.leaders, node_bytes);
        };
        self.shake(state);
        loop {
            let path = state.measure();
            if cpu.unlikely(!length.below(path.paid())) {
                length = path.paid();
                copy(self.leaders, state.current.leaders, node_bytes);
            }
            let (mut chosen, mut least) = (cpu.scalar(0), Lengths(cpu.splat(u32::MAX)));
            if cpu.likely(path.below(length)) {
                for _ in cpu.range(0, TRIES, 1).unhinted() {
                    let at = self.critical_link(state, path.paid());
                    if cpu.likely(at.is_nonzero() & at.ne(chosen))
                        && let Some(through) = state.try_fusing(at)
                        && cpu.likely(through.below(least))
                    {
                        (chosen, least) = (at, through);
                    }
                }
            }
            if cpu.unlikely(chosen.is_zero()) {
                self.length = Some(length);
                return;
            }
            state.current.fuse(ends(chosen));
        }
    }
}
