//! Fusing a large graph on the host, in time that grows about as the graph does.
//!
//! Like the greedy pass, it fuses links of the longest paths wherever that does not lengthen them. But a
//! round takes all the paths that are nearly critical, and works on every stretch of them. Once it is
//! stuck, it dissolves the groups on those paths and tries again.

mod quotient;

use super::graph::Graph;
use quotient::{Group, Quotient, Side};
use std::cmp::Reverse;

const RETRIES: usize = 6;
/// A path is nearly critical within this share of the mean edge cost.
const MARGIN: f64 = 0.5;
/// A stretch is as long as this many mean tasks and edges.
const STRETCH: f64 = 8.0;
/// A link between groups with more links than this is ranked without foreseeing its fusion.
const MOST_FORESEEN_LINKS: usize = 256;
/// It looks at no more links than this, and this again for each task and edge.
const EFFORT: (usize, usize) = (1 << 28, 1 << 10);
/// It looks at the clock after this much effort.
const CLOCK_EFFORT: usize = 1 << 10;

struct Fuser<'f> {
    margin: u64,
    stretch: u64,
    random: fastrand::Rng,
    effort_left: usize,
    is_late: &'f dyn Fn() -> bool,
}

/// They are tried in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    stretch: u64,
    /// Its cost, and by how much fusing it would shorten its path.
    promise: Reverse<i64>,
    ends: [Group; 2],
}

/// Gives each task's leader.
pub(super) fn fuse(graph: &Graph, is_late: &dyn Fn() -> bool) -> Vec<Group> {
    let mean = |sum: u64, count: usize| sum as f64 / count.max(1) as f64;
    // A few huge edges would make every path count as nearly critical.
    let usual = &graph.edges[graph.edges.len() / 50..];
    let edge = mean(usual.iter().map(|edge| edge.cost).sum(), usual.len());
    let mut fuser = Fuser {
        margin: (MARGIN * edge) as u64,
        stretch: (STRETCH * (edge + mean(graph.total_work(), graph.len()))) as u64 + 1,
        random: fastrand::Rng::with_seed(1),
        effort_left: EFFORT.0 + EFFORT.1 * (graph.len() + graph.edges.len()),
        is_late,
    };
    let mut best = fuser.descend(Quotient::new(graph, &Vec::from_iter(0..graph.len())));
    let mut reach = fuser.margin;
    for _ in 0..RETRIES {
        if !fuser.affords(&mut best) {
            break;
        }
        let length = best.critical_path();
        let kept_leader = |task| {
            let leader = best.leader(task);
            if best.through(leader) + reach >= length { task } else { leader }
        };
        let leaders: Vec<_> = (0..graph.len()).map(kept_leader).collect();
        if best.tasks().all(|task| best.leader(task) == leaders[task]) {
            break;
        }
        let mut other = fuser.descend(Quotient::new(graph, &leaders));
        let reached = other.critical_path();
        // The same start would fail in the same way.
        reach = if reached < length { fuser.margin } else { reach.saturating_mul(2) };
        if reached <= length {
            best = other;
        }
    }
    match graph.total_work() < best.critical_path() {
        true => vec![0; graph.len()],
        false => best.tasks().map(|task| best.leader(task)).collect(),
    }
}

impl Fuser<'_> {
    /// Books the effort so far, and says whether any effort and time are left.
    fn affords(&mut self, groups: &mut Quotient) -> bool {
        let before = self.effort_left;
        self.effort_left = before.saturating_sub(std::mem::take(&mut groups.effort));
        if before / CLOCK_EFFORT != self.effort_left / CLOCK_EFFORT && (self.is_late)() {
            self.effort_left = 0;
        }
        self.effort_left > 0
    }

    fn descend(&mut self, mut groups: Quotient) -> Quotient {
        let mut has_fused = true;
        while std::mem::take(&mut has_fused) && self.affords(&mut groups) {
            for stretch in self.candidates(&mut groups).chunk_by(|a, b| a.stretch == b.stretch) {
                has_fused |= self.shorten(&mut groups, stretch);
            }
        }
        groups
    }

    /// The links of the nearly critical paths.
    fn candidates(&mut self, groups: &mut Quotient) -> Vec<Candidate> {
        let (length, mut candidates) = (groups.critical_path(), Vec::new());
        let (least, offset) = (length.saturating_sub(self.margin), self.random.u64(..self.stretch));
        for from in groups.tasks() {
            if groups.links(Side::After, from).is_empty() || groups.through(from) < least {
                continue;
            }
            let finish = groups.length(Side::Before, from);
            let stretch =
                if length < 2 * self.stretch { 0 } else { (finish + offset) / self.stretch };
            for index in 0..groups.links(Side::After, from).len() {
                let (to, cost) = groups.links(Side::After, from)[index];
                let over = finish + cost + groups.length(Side::After, to);
                if over >= least {
                    let is_cheap = groups.degree(from) + groups.degree(to) <= MOST_FORESEEN_LINKS;
                    let fused = if is_cheap && self.affords(groups) {
                        groups.foresee(from, to).through
                    } else {
                        over
                    };
                    let promise = Reverse((cost + over) as i64 - fused as i64);
                    candidates.push(Candidate { stretch, promise, ends: [from, to] });
                }
            }
        }
        candidates.sort_unstable();
        candidates
    }

    /// Shortens the longest paths over one stretch by about the margin. Says whether it fused anything.
    fn shorten(&mut self, groups: &mut Quotient, stretch: &[Candidate]) -> bool {
        let as_it_is = |groups: &mut Quotient, candidate: &Candidate| {
            let [from, to] = candidate.ends.map(|end| groups.leader(end));
            Some((groups.over_link(from, to)?, from, to))
        };
        let longest = stretch.iter().filter_map(|own| as_it_is(groups, own)).max();
        let (least, mut has_fused) =
            (longest.map_or(0, |own| own.0.saturating_sub(self.margin)), false);
        for candidate in stretch {
            if self.affords(groups)
                && let Some((over, from, to)) = as_it_is(groups, candidate)
                && over >= least
                && let fusion = groups.foresee(from, to)
                && fusion.through <= over
            {
                groups.fuse(fusion);
                has_fused = true;
            }
        }
        has_fused
    }
}
