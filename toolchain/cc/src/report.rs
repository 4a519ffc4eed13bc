//! How fast each inner loop will run, and why it is no faster.

use crate::code::flow::{Flow, Loop};
use crate::code::{BlockId, Function, Kind};
use crate::schedule::graph::pipe_loads;
use crate::schedule::{Bundle, Listing, steady_cycles};
use crate::unit::Unit;
use cellsim_core::isa::{Class, Op};
use std::fmt;

/// What keeps a loop from running faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// The even pipe, which does arithmetic.
    EvenPipe,
    /// The odd pipe, which loads, stores, shuffles and branches.
    OddPipe,
    /// Double precision, which blocks both pipes.
    DoublePrecision,
    /// Each turn needs a result of the one before.
    Recurrence,
    /// The instructions of one turn wait for each other.
    Latency,
    /// Branches that are taken without a hint.
    Branches,
}

/// A loop with no loop inside it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InnerLoop {
    /// Where it is, as `FILE:LINE`.
    pub place: String,
    /// The function that it ended up in.
    pub function: String,
    /// The cycles for one turn of the source's loop, by its likeliest way, without any calls' own.
    pub cycles: f64,
    /// The cycles for which the even and the odd pipe are taken in a turn.
    pub pipes: [f64; 2],
    /// What keeps it from running faster.
    pub bound: Bound,
    /// The turns that one pass of the machine code does.
    pub turns_a_pass: u32,
    /// Whether turns overlap.
    pub is_pipelined: bool,
    /// Whether it calls functions or uses channels, which take time of their own.
    pub waits: bool,
}

impl fmt::Display for InnerLoop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = match self.bound {
            Bound::EvenPipe => "the even pipe",
            Bound::OddPipe => "the odd pipe",
            Bound::DoublePrecision => "double precision, which blocks both pipes",
            Bound::Recurrence => "a dependence from one turn to the next",
            Bound::Latency => "a dependence within the turn",
            Bound::Branches => "taken branches",
        };
        let [cycles, even, odd] = [self.cycles, self.pipes[0], self.pipes[1]]
            .map(|cycles| (cycles * 100.0).round() / 100.0);
        let waits = if self.waits { " and the time of its calls and channels" } else { "" };
        write!(
            f,
            "{}: in {}: {cycles} cycles a turn{waits}, bound by {bound} (even pipe {even}, odd pipe {odd}",
            self.place, self.function
        )?;
        if self.turns_a_pass > 1 {
            write!(f, "; {} turns a pass", self.turns_a_pass)?;
        }
        f.write_str(if self.is_pipelined { "; pipelined)" } else { ")" })
    }
}

/// The blocks of a loop's likeliest turn.
fn likeliest_way(function: &Function, flow: &Flow, found: &Loop) -> Vec<BlockId> {
    let next = |id: &BlockId| {
        let inside =
            flow.odds(function, *id).into_iter().filter(|next| flow.contains(found, next.0));
        inside
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|next| next.0)
            .filter(|next| flow.rank(*next) > flow.rank(*id))
    };
    std::iter::successors(Some(found.header), next).collect()
}

fn describe(unit: &Unit, function: &Function, way: &[(BlockId, &[Bundle])]) -> InnerLoop {
    let (pipeline, header) = (&unit.tuning.pipeline, &function[way[0].0]);
    let (mut issued, mut missed) = (Vec::new(), 0);
    for (position, (_, bundles)) in way.iter().enumerate() {
        let next = way[(position + 1) % way.len()].0;
        let is_taken = |kind: &Kind| matches!(*kind, Kind::Branch(_, target) if target.is_none_or(|target| target == next));
        let taken = bundles
            .iter()
            .position(|bundle| bundle.odd.as_ref().is_some_and(|odd| is_taken(&odd.kind)));
        issued.extend(
            bundles[..taken.map_or(bundles.len(), |taken| taken + 1)]
                .iter()
                .flat_map(Bundle::insts)
                .cloned(),
        );
        missed += taken
            .filter(|taken| bundles[*taken].hinted.is_none())
            .map_or(0, |_| pipeline.branch_miss_cycles - 1);
    }
    let cycles = steady_cycles(&issued, &[], pipeline) + missed;
    let working = || {
        issued
            .iter()
            .filter(|inst| !matches!(inst.op(), Some(Op::Nop | Op::Lnop)))
            .map(|inst| inst.class())
    };
    let [even, odd] = pipe_loads(working(), pipeline);
    let [doubles, _] = pipe_loads(
        working().filter(|class| *class == Class::Double && pipeline.double_block_cycles > 0),
        pipeline,
    );
    let explains = |bound: u32| 4 * bound >= 3 * cycles;
    let bound = match header.looping.recurrence {
        _ if 3 * missed >= cycles => Bound::Branches,
        recurrence if recurrence > even.max(odd) && explains(recurrence) => Bound::Recurrence,
        _ if !explains(even.max(odd)) => Bound::Latency,
        _ if 2 * doubles > even.max(odd) => Bound::DoublePrecision,
        _ if even >= odd => Bound::EvenPipe,
        _ => Bound::OddPipe,
    };
    let turns = header.looping.extra_turns + 1;
    let lines = way
        .iter()
        .rev()
        .map(|(id, _)| function[*id].exit.line)
        .chain(issued.iter().map(|inst| inst.line));
    let each = |cycles: u32| f64::from(cycles) / f64::from(turns);
    InnerLoop {
        place: unit
            .place_of(lines.into_iter().find(|line| line.number > 0).unwrap_or(function.line)),
        function: function.name.to_string(),
        cycles: each(cycles),
        pipes: [each(even), each(odd)],
        bound,
        turns_a_pass: turns,
        is_pipelined: header.looping.is_pipelined,
        waits: issued
            .iter()
            .any(|inst| inst.class() == Class::Channel || matches!(inst.kind, Kind::Call(_))),
    }
}

pub fn inner_loops(unit: &Unit, function: &Function, listing: &Listing) -> Vec<InnerLoop> {
    let (flow, mut bundles) = (Flow::of(function), vec![&[][..]; function.blocks.len()]);
    listing.blocks.iter().for_each(|(id, own)| bundles[id.index()] = own);
    let inner = flow
        .loops
        .iter()
        .rev()
        .filter(|found| found.is_innermost && !function[found.header].looping.is_remainder);
    let report = |found| {
        let way: Vec<_> = likeliest_way(function, &flow, found)
            .into_iter()
            .map(|id| (id, bundles[id.index()]))
            .collect();
        describe(unit, function, &way)
    };
    inner.map(report).collect()
}
