//! The kernel's jobs, in the order in which they fall due.

use crate::{CoreId, Cycle};

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

/// The cycles ahead that the wheel covers: more than a line takes to come from memory.
const WHEEL: usize = 1024;
const NONE: u32 = u32::MAX;

/// Within a cycle, data moves before cores act, and both come before cores resume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Move,
    Act(CoreId),
    Resume(CoreId),
}

/// Jobs come out by time, then by stage, then in the order in which they were added.
///
/// Nearly all of them move a line within the next few hundred cycles. Those go on a wheel with a
/// list for each cycle, which takes constant time. The rest go in a tree.
#[derive(Clone)]
pub(super) struct Agenda<J> {
    /// The wheel holds times from this one on.
    base: u64,
    /// The first and the last node of each cycle's list.
    lists: Box<[(u32, u32); WHEEL]>,
    occupied: [u64; WHEEL / 64],
    /// A job, and the next node of its list or of the free ones.
    nodes: Vec<(J, u32)>,
    free: u32,
    on_wheel: usize,
    others: BTreeMap<(Cycle, Stage, u64), u32>,
    /// A job on the wheel comes before all the others if its time is below this.
    others_from: u64,
    added: u64,
}

impl<J: Copy> Agenda<J> {
    pub fn new() -> Self {
        Agenda {
            base: 0,
            lists: Box::new([(NONE, NONE); WHEEL]),
            occupied: [0; WHEEL / 64],
            nodes: Vec::new(),
            free: NONE,
            on_wheel: 0,
            others: BTreeMap::new(),
            others_from: u64::MAX,
            added: 0,
        }
    }

    #[inline(always)]
    pub fn add(&mut self, at: Cycle, stage: Stage, job: J) {
        let mut node = self.free;
        match self.nodes.get_mut(node as usize) {
            Some(spare) => (self.free, spare.0) = (spare.1, job),
            None => {
                node = self.nodes.len() as u32;
                self.nodes.push((job, NONE));
            }
        }
        if stage != Stage::Move || at.0.wrapping_sub(self.base) >= WHEEL as u64 {
            return self.add_to_others(at, stage, node);
        }
        let place = at.0 as usize % WHEEL;
        let (first, last) = self.lists[place];
        // Whether a list is empty is too irregular to branch on.
        let is_empty = first == NONE;
        self.nodes[select_unpredictable(is_empty, node, last) as usize].1 = node;
        self.lists[place] = (select_unpredictable(is_empty, node, first), node);
        self.occupied[place / 64] |= 1 << (place % 64);
        self.on_wheel += 1;
    }

    #[inline(never)]
    fn add_to_others(&mut self, at: Cycle, stage: Stage, node: u32) {
        self.added += 1;
        self.others.insert((at, stage, self.added), node);
        self.look_at_others();
    }

    /// A move among the others was added before any on the wheel for the same cycle.
    fn look_at_others(&mut self) {
        let first = self.others.first_key_value();
        self.others_from =
            first.map_or(u64::MAX, |((at, stage, _), _)| at.0 + u64::from(*stage != Stage::Move));
    }

    #[inline(always)]
    fn first_on_wheel(&self) -> u64 {
        if self.on_wheel == 0 {
            return u64::MAX;
        }
        let mut at = self.base;
        loop {
            match self.occupied[at as usize % WHEEL / 64] >> (at % 64) {
                0 => at = (at | 63) + 1,
                later => return at + u64::from(later.trailing_zeros()),
            }
        }
    }

    /// When the first job is due.
    pub fn first(&self) -> Option<Cycle> {
        let on_wheel = (self.on_wheel > 0).then(|| Cycle(self.first_on_wheel()));
        on_wheel.into_iter().chain(self.others.first_key_value().map(|((at, ..), _)| *at)).min()
    }

    /// Takes the first job, unless it is due after `latest`.
    #[inline(always)]
    pub fn take(&mut self, latest: Cycle) -> Option<(Cycle, J)> {
        let (at, node) = match self.first_on_wheel() {
            at if at >= self.others_from => self.take_from_others(latest)?,
            at if at > latest.0 => return None,
            at => (Cycle(at), self.take_from_wheel(at)),
        };
        let (job, next) = &mut self.nodes[node as usize];
        *next = std::mem::replace(&mut self.free, node);
        Some((at, *job))
    }

    #[inline(always)]
    fn take_from_wheel(&mut self, at: u64) -> u32 {
        let place = at as usize % WHEEL;
        let (first, last) = self.lists[place];
        self.lists[place].0 =
            select_unpredictable(first == last, NONE, self.nodes[first as usize].1);
        self.occupied[place / 64] ^= u64::from(first == last) << (place % 64);
        (self.base, self.on_wheel) = (at, self.on_wheel - 1);
        first
    }

    #[inline(never)]
    fn take_from_others(&mut self, latest: Cycle) -> Option<(Cycle, u32)> {
        let first = self.others.first_entry().filter(|first| first.key().0 <= latest)?;
        let ((at, ..), node) = first.remove_entry();
        self.base = self.base.max(at.0);
        self.look_at_others();
        Some((at, node))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_come_out_as_from_a_sorted_list() {
        let (mut agenda, mut sorted) = (Agenda::new(), std::collections::BTreeSet::new());
        let (mut random, mut now) = (fastrand::Rng::with_seed(1), 0);
        for number in 0..200_000 {
            if random.usize(..100) > sorted.len() {
                let reach = [3, 100, 2 * WHEEL as u64][random.usize(..3)];
                let stages = [Stage::Move, Stage::Move, Stage::Act(CoreId::Ppe)];
                let (at, stage) = (Cycle(now + random.u64(..reach)), stages[random.usize(..3)]);
                agenda.add(at, stage, number);
                sorted.insert((at, stage, number));
            } else {
                let latest = Cycle(now + random.u64(..500));
                let is_due = sorted.first().is_some_and(|(at, ..)| *at <= latest);
                let first = is_due.then(|| sorted.pop_first()).flatten();
                assert_eq!(agenda.take(latest), first.map(|(at, _, number)| (at, number)));
                now = first.map_or(now, |(at, ..)| at.0);
            }
        }
    }
}
