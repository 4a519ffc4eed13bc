//! The heuristic: fuse along the critical path, then undo part of the result and try again.

use super::fused::{Bench, INTER, INTRA, copy, ends, flag, lane, link};
use super::lengths::Lengths;
use cellsim_core::program::*;

/// How many critical links a step of a descent compares.
const TRIES: u32 = 2;
/// A round takes one node in four out of its group.
const SHAKEN_BITS: u32 = 2;

impl<'a, C: Cpu> Bench<'a, '_, C> {
    /// Sweeps the current graph both ways, and offers it to the incumbent.
    #[inline(always)]
    fn measure(&mut self) -> Lengths<'a, C> {
        let path = self.current.sweep_forward();
        self.current.sweep_backward();
        self.best.consider(&self.current, path);
        path
    }

    /// Fuses a link in the trial graph, and returns the longest path through the new group.
    #[inline(never)]
    fn try_fusing(&mut self, at: Scalar<'a, C>) -> Option<Lengths<'a, C>> {
        self.trial.copy_from(&self.current);
        self.trial.fuse(ends(at)).then_some(())?;
        self.trial.sweep_forward();
        self.trial.sweep_backward();
        Some(self.trial.through(ends(at).0).paid())
    }

    /// Takes the heaviest undecided link of the critical path, again and again, and fuses it unless
    /// that lengthens the path. It ends when there is none, or when `go_on` says so.
    #[inline(never)]
    pub fn fuse_greedily(&mut self, go_on: &mut dyn FnMut() -> bool) -> Lengths<'a, C> {
        let cpu = self.current.cpu();
        self.current.reset();
        let mut path = self.measure().paid();
        while go_on() {
            let (mut chosen, mut heaviest) = (cpu.scalar(0), Lengths::zero(cpu));
            for at in self.current.each_link() {
                if cpu.unlikely(!self.current.over_link(at).paid().below(path)) {
                    let cost = Lengths::load(at, link::COSTS).paid();
                    if cpu.likely(lane(at, link::FLAGS).is_zero() & heaviest.below(cost)) {
                        (chosen, heaviest) = (at, cost);
                    }
                }
            }
            if cpu.unlikely(chosen.is_zero()) {
                break;
            }
            if self.try_fusing(chosen).is_some_and(|through| cpu.likely(!path.below(through))) {
                self.current.copy_from(&self.trial);
                path = self.measure().paid();
            } else {
                flag(chosen, INTER);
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

impl<'a, C: Cpu> Walk<'a, C> {
    pub fn new(seed: Scalar<'a, C>, leaders: Scalar<'a, C>) -> Self {
        Walk { random: (seed + 1) * 0x9e37_79b9, leaders, length: None }
    }

    /// Marsaglia's xorshift.
    #[inline(always)]
    fn draw(&mut self) -> Scalar<'a, C> {
        self.random ^= self.random << 13;
        self.random ^= self.random >> 17;
        self.random ^= self.random << 5;
        self.random
    }

    /// Makes the current graph the kept partition, with some nodes taken out of their groups.
    #[inline(always)]
    fn shake(&mut self, bench: &mut Bench<'a, '_, C>) {
        let graph = &mut bench.current;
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
    #[inline(always)]
    fn critical_link(&mut self, bench: &Bench<'a, '_, C>, path: Lengths<'a, C>) -> Scalar<'a, C> {
        let cpu = bench.current.cpu();
        let (mut chosen, mut highest) = (cpu.scalar(0), cpu.scalar(0));
        for at in bench.current.each_link() {
            if cpu.unlikely(!bench.current.over_link(at).paid().below(path)) {
                let lot = self.draw();
                (chosen, highest) = (lot.gt(highest).select(at, chosen), lot.max(highest));
            }
        }
        chosen
    }

    /// The first round is greedy. Each later one shakes the kept partition and fuses critical links,
    /// uphill too, until the groups alone are longer than what it has.
    #[inline(never)]
    pub fn round(&mut self, bench: &mut Bench<'a, '_, C>) {
        let (cpu, node_bytes) = (bench.current.cpu(), bench.current.original.node_bytes);
        cpu.jump();
        let Some(mut length) = self.length else {
            self.length = Some(bench.fuse_greedily(&mut || true));
            return copy(self.leaders, bench.current.leaders, node_bytes);
        };
        self.shake(bench);
        loop {
            let path = bench.measure();
            if cpu.unlikely(!length.below(path.paid())) {
                length = path.paid();
                copy(self.leaders, bench.current.leaders, node_bytes);
            }
            let (mut chosen, mut least) = (cpu.scalar(0), Lengths(cpu.splat(u32::MAX)));
            if cpu.likely(path.below(length)) {
                for _ in cpu.range(0, TRIES, 1).unhinted() {
                    let at = self.critical_link(bench, path.paid());
                    if cpu.likely(at.is_nonzero() & at.ne(chosen))
                        && let Some(through) = bench.try_fusing(at)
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
            bench.current.fuse(ends(chosen));
        }
    }
}
