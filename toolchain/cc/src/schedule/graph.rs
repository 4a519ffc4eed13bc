//! Which instructions must wait for which.

use crate::code::memory::{Address, Addresses, Root};
use crate::code::{Block, BlockId, Inst, Kind, Reg};
use crate::optimise::counted::Induction;
use cellsim_core::config::Pipeline;
use cellsim_core::isa::Class;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub latency: u32,
    /// How many turns of a loop later `to` runs.
    pub turns: u32,
    /// Whether a register carries it.
    pub is_value: bool,
}

impl Edge {
    pub fn order(from: usize, to: usize, latency: u32) -> Edge {
        Edge { from, to, latency, turns: 0, is_value: false }
    }
}

/// The cycles after its own in which an instruction keeps both pipes from issuing.
pub fn blocked_cycles(class: Class, pipeline: &Pipeline) -> u32 {
    if class == Class::Double { pipeline.double_block_cycles } else { 0 }
}

/// Whether the order of two instructions that are not pure can matter, wherever they point.
fn interfere(a: &Inst, b: &Inst) -> bool {
    match (a.memory(), b.memory()) {
        (Some(first), Some(second)) => (a.stores() || b.stores()) && first.may_meet(second),
        (Some(only), None) | (None, Some(only)) => only.may_meet(only),
        (None, None) => true,
    }
}

fn are_volatile(a: &Inst, b: &Inst) -> bool {
    [a, b].iter().all(|inst| inst.memory().is_some_and(|memory| memory.volatile))
}

fn effect_edges(insts: &[&Inst], addresses: &[Option<Address>], pipeline: &Pipeline) -> Vec<Edge> {
    let effects: Vec<_> = (0..insts.len()).filter(|index| !insts[*index].is_pure()).collect();
    let mut edges = Vec::new();
    for (position, &to) in effects.iter().enumerate() {
        for &from in &effects[..position] {
            let (a, b) = (insts[from], insts[to]);
            let may_overlap = addresses[from]
                .as_ref()
                .zip(addresses[to].as_ref())
                .is_none_or(|(a, b)| a.may_share_quadword(b));
            if interfere(a, b) && may_overlap || are_volatile(a, b) {
                let is_same_channel = [a.class(), b.class()] == [Class::Channel; 2]
                    && a.immediate.max(2) == b.immediate.max(2);
                edges.push(Edge::order(
                    from,
                    to,
                    if is_same_channel { pipeline.channel_busy_cycles + 1 } else { 0 },
                ));
            }
        }
    }
    edges
}

/// For instructions that run once, none of them a barrier. Registers may be written many times.
pub fn straight_edges(insts: &[&Inst], pipeline: &Pipeline) -> Vec<Edge> {
    let mut tracker = Addresses::default();
    let addresses: Vec<_> = insts.iter().map(|inst| tracker.step(inst)).collect();
    let mut edges = effect_edges(insts, &addresses, pipeline);
    let mut touched: FxHashMap<Reg, (Option<usize>, Vec<usize>)> = FxHashMap::default();
    for (to, inst) in insts.iter().enumerate() {
        for source in &inst.sources {
            let (writer, readers) = touched.entry(*source).or_default();
            edges.extend(writer.map(|from| Edge {
                is_value: true,
                ..Edge::order(from, to, pipeline.latency(insts[from].class()))
            }));
            readers.push(to);
        }
        for result in &inst.results {
            let (writer, readers) =
                touched.insert(*result, (Some(to), Vec::new())).unwrap_or_default();
            edges.extend(
                writer
                    .into_iter()
                    .chain(readers)
                    .filter(|from| *from != to)
                    .map(|from| Edge::order(from, to, 0)),
            );
        }
    }
    edges
}

/// A block that is a loop by itself, less what only its test and its successors need.
pub struct LoopGraph<'a> {
    /// The position of each node in the block.
    pub positions: Vec<usize>,
    pub insts: Vec<&'a Inst>,
    pub edges: Vec<Edge>,
    /// For a load or store, the induction that is its address. No edge stands for that.
    pub bases: Vec<Option<Induction>>,
    pub pipeline: &'a Pipeline,
}

/// The time to schedule grows with the square of this, and more.
const LARGEST_LOOP: usize = 300;

impl<'a> LoopGraph<'a> {
    /// `None` if the loop is too large, or does more than compute, load and store.
    pub fn of(
        block: &'a Block,
        id: BlockId,
        inductions: &[Induction],
        pipeline: &'a Pipeline,
    ) -> Option<LoopGraph<'a>> {
        let is_plain =
            |inst: &Inst| inst.is_pure() || inst.memory().is_some_and(|memory| !memory.volatile);
        if block.insts.len() > LARGEST_LOOP || !block.insts.iter().all(is_plain) {
            return None;
        }
        let mut needed: Vec<_> = block.phis.iter().map(|phi| phi.input(id)).collect();
        let is_needed = |index: &usize| {
            let inst = &block.insts[*index];
            let is_needed = !inst.is_pure() || needed.contains(&inst.results[0]);
            needed.extend(inst.sources.iter().filter(|_| is_needed));
            is_needed
        };
        let mut positions: Vec<_> = (0..block.insts.len()).rev().filter(is_needed).collect();
        positions.reverse();
        let insts: Vec<_> = positions.iter().map(|position| &block.insts[*position]).collect();
        let base_of = |inst: &&Inst| {
            let (Kind::Load(None, _) | Kind::Store(None, _), &[base]) =
                (&inst.kind, inst.address())
            else {
                return None;
            };
            let is_short = |induction: &&Induction| {
                induction
                    .constant_step()
                    .is_some_and(|step| step % 16 == 0 && step.unsigned_abs() <= 256)
            };
            let induction = inductions
                .iter()
                .filter(is_short)
                .find(|induction| [induction.current, induction.next].contains(&base));
            induction.copied().filter(|_| inst.immediate.unsigned_abs() < 6000)
        };
        let mut graph = LoopGraph {
            positions,
            bases: insts.iter().map(base_of).collect(),
            insts,
            edges: Vec::new(),
            pipeline,
        };
        graph.add_value_edges(block, id);
        graph.add_memory_edges(block, id);
        Some(graph)
    }

    pub fn writer(&self, reg: Reg) -> Option<usize> {
        self.insts.iter().position(|inst| inst.results.contains(&reg))
    }

    fn add_value_edges(&mut self, block: &Block, id: BlockId) {
        for (to, inst) in self.insts.iter().enumerate() {
            let read = inst.sources.len() - usize::from(self.bases[to].is_some());
            for &source in &inst.sources[..read] {
                let earlier =
                    |reg: &Reg| Some(block.phis.iter().find(|phi| phi.result == *reg)?.input(id));
                let mut history = (0..)
                    .zip(std::iter::successors(Some(source), earlier))
                    .take(block.phis.len() + 1);
                if let Some((turns, from)) =
                    history.find_map(|(turns, reg)| Some((turns, self.writer(reg)?)))
                {
                    self.edges.push(Edge {
                        from,
                        to,
                        latency: self.pipeline.latency(self.insts[from].class()),
                        turns,
                        is_value: true,
                    });
                }
            }
        }
    }

    fn add_memory_edges(&mut self, block: &Block, id: BlockId) {
        let mut tracker = Addresses::default();
        let addresses: Vec<_> = self.insts.iter().map(|inst| tracker.step(inst)).collect();
        let step_of = |root: &Root| match block.phis.iter().find(|phi| phi.result == root.0) {
            Some(phi) => Some(tracker.sum(phi.input(id)))
                .filter(|(base, _)| base == root)
                .map(|(_, step)| i64::from(step)),
            None => root.1.is_none().then_some(0),
        };
        let accesses: Vec<_> = addresses
            .iter()
            .enumerate()
            .filter_map(|(index, address)| Some((index, address.as_ref()?)))
            .collect();
        for &(from, first) in &accesses {
            for &(to, second) in accesses
                .iter()
                .filter(|(to, _)| *to != from && interfere(self.insts[from], self.insts[*to]))
            {
                let step = first.roots.iter().map(step_of).sum::<Option<i64>>();
                let meets_after = |turns: &u32| match (first.distance_to(second), step) {
                    (Some(distance), _) if *turns == 0 => distance.unsigned_abs() < 16,
                    (Some(distance), Some(step)) => {
                        (i64::from(distance) + i64::from(*turns) * step).abs() < 16
                    }
                    _ => true,
                };
                let turns = (u32::from(to < from)..super::modulo::MOST_STAGES).find(meets_after);
                self.edges.extend(turns.map(|turns| Edge { turns, ..Edge::order(from, to, 1) }));
            }
        }
    }

    /// The cycles that the busier pipe needs for a turn.
    pub fn issue_bound(&self) -> u32 {
        let [even, odd] = pipe_loads(self.insts.iter().map(|inst| inst.class()), self.pipeline);
        even.max(odd).max(1)
    }

    /// For each node, the longest chain of latencies that starts there, if turns start every
    /// `interval` cycles. `None` if a circle of dependences is too long for that.
    pub fn heights(&self, interval: u32) -> Option<Vec<i64>> {
        let mut heights = vec![0; self.insts.len()];
        // A longest path crosses each edge between turns at most once.
        let rounds =
            2 + self.edges.iter().filter(|edge| edge.turns > 0).count().min(self.insts.len());
        let mut edges = self.edges.clone();
        edges.sort_by_key(|edge| std::cmp::Reverse(edge.from));
        for _ in 0..rounds {
            let mut changed = false;
            for edge in &edges {
                let height =
                    heights[edge.to] + i64::from(edge.latency) - i64::from(edge.turns * interval);
                changed |= height > heights[edge.from];
                heights[edge.from] = heights[edge.from].max(height);
            }
            if !changed {
                return Some(heights);
            }
        }
        None
    }

    /// The cycles that the longest circle of dependences needs for a turn.
    pub fn recurrence_bound(&self) -> u32 {
        let longest: u32 =
            self.insts.iter().map(|inst| self.pipeline.latency(inst.class()).max(1)).sum();
        let intervals: Vec<_> = (1..=longest).collect();
        1 + intervals.partition_point(|interval| self.heights(*interval).is_none()) as u32
    }
}

/// The cycles for which the even and the odd pipe are taken.
pub fn pipe_loads(classes: impl Iterator<Item = Class>, pipeline: &Pipeline) -> [u32; 2] {
    classes.fold([0, 0], |[even, odd], class| match blocked_cycles(class, pipeline) {
        0 => [even + u32::from(!class.is_odd()), odd + u32::from(class.is_odd())],
        blocked => [even + 1 + blocked, odd + 1 + blocked],
    })
}
