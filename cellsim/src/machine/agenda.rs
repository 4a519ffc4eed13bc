//! The kernel's jobs, in the order in which they fall due.

use super::job::{Job, Traffic};
use super::route::{Line, Port};
use crate::{CoreId, Cycle, SpeId};
use std::collections::{BTreeMap, VecDeque};

/// A job that would pass more than this many in its lane is quicker to sort among the others.
const MOST_PASSED: usize = 48;

/// Jobs come out by time, then by stage, then in the order in which they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u128);

impl Key {
    const NEVER: Key = Key(u128::MAX);

    #[inline(always)]
    fn new(at: Cycle, job: &Job, number: u64) -> Key {
        // Within a cycle, data moves before cores act, and both come before cores resume.
        let stage = match job {
            Job::Act(core) => 256 + core.index(),
            Job::MissEnded | Job::Alarm => 256 + CoreId::Ppe.index(),
            Job::Resume(core, _) => 512 + core.index(),
            _ => 0,
        };
        Key(u128::from(at.0) << 64 | (stage as u128) << 54 | u128::from(number))
    }

    #[inline(always)]
    fn at(self) -> Cycle {
        Cycle((self.0 >> 64) as u64)
    }
}

/// Jobs of one kind, which are mostly added in the order in which they fall due.
#[derive(Clone)]
struct Lane<T> {
    first: Key,
    jobs: VecDeque<(Key, T)>,
}

impl<T: Copy> Lane<T> {
    fn new() -> Self {
        Lane { first: Key::NEVER, jobs: VecDeque::new() }
    }

    /// Says whether it has taken the job, which it does not if its place is far from the end.
    #[inline(always)]
    fn add(&mut self, key: Key, job: T) -> bool {
        match self.jobs.back() {
            None => self.first = key,
            Some((last, _)) if last.at() > key.at() => return self.insert(key, job),
            _ => {}
        }
        self.jobs.push_back((key, job));
        true
    }

    #[inline(never)]
    fn insert(&mut self, key: Key, job: T) -> bool {
        if self.jobs.iter().nth_back(MOST_PASSED).is_some_and(|(other, _)| *other > key) {
            return false;
        }
        let mut place = self.jobs.len();
        self.jobs.push_back((key, job));
        while place > 0 && self.jobs[place - 1].0 > key {
            self.jobs[place] = self.jobs[place - 1];
            place -= 1;
        }
        self.jobs[place] = (key, job);
        self.first = self.first.min(key);
        true
    }

    #[inline(always)]
    fn take(&mut self, before: Key, step: impl Fn(T) -> Traffic) -> Option<(Cycle, Traffic)> {
        if self.first >= before {
            return None;
        }
        let (key, own) = self.jobs.pop_front()?;
        self.first = self.jobs.front().map_or(Key::NEVER, |(key, _)| *key);
        Some((key.at(), step(own)))
    }
}

/// Nearly all jobs are the three steps of a line, and each step has a lane. The next job then seldom
/// depends on the one that was just added, so the host can work on several at once.
#[derive(Clone)]
pub(super) struct Agenda {
    moves: Lane<Line>,
    slots: Lane<SpeId>,
    admissions: Lane<Port>,
    others: BTreeMap<Key, Job>,
    first_other: Key,
    added: u64,
}

impl Agenda {
    pub fn new() -> Self {
        let (moves, slots, admissions) = (Lane::new(), Lane::new(), Lane::new());
        Agenda {
            moves,
            slots,
            admissions,
            others: BTreeMap::new(),
            first_other: Key::NEVER,
            added: 0,
        }
    }

    #[inline(always)]
    pub fn add(&mut self, at: Cycle, job: Job) {
        self.added += 1;
        let key = Key::new(at, &job, self.added);
        let is_in_lane = match job {
            Job::Traffic(Traffic::Move(line)) => self.moves.add(key, line),
            Job::Traffic(Traffic::FreeSlot(spe)) => self.slots.add(key, spe),
            Job::Traffic(Traffic::Admit(memory)) => self.admissions.add(key, memory),
            _ => false,
        };
        if !is_in_lane {
            self.add_other(key, job);
        }
    }

    #[inline(never)]
    fn add_other(&mut self, key: Key, job: Job) {
        self.others.insert(key, job);
        self.first_other = self.first_other.min(key);
    }

    /// When the first job is due.
    pub fn first(&self) -> Option<Cycle> {
        let first =
            self.moves.first.min(self.slots.first).min(self.admissions.first).min(self.first_other);
        (first != Key::NEVER).then(|| first.at())
    }

    /// Takes the first job if it is in a lane, and is not due after `latest`.
    #[inline(always)]
    pub fn take_step(&mut self, latest: Cycle) -> Option<(Cycle, Traffic)> {
        let before = self.first_other.min(Key(u128::from(latest.0) << 64 | u128::from(u64::MAX)));
        if self.moves.first < self.slots.first && self.moves.first < self.admissions.first {
            self.moves.take(before, Traffic::Move)
        } else if self.slots.first < self.admissions.first {
            self.slots.take(before, Traffic::FreeSlot)
        } else {
            self.admissions.take(before, Traffic::Admit)
        }
    }

    /// Takes the first job, unless it is due after `latest`.
    pub fn take(&mut self, latest: Cycle) -> Option<(Cycle, Job)> {
        self.take_step(latest).map(|(at, step)| (at, Job::Traffic(step))).or_else(|| {
            let (key, job) = self
                .others
                .first_entry()
                .filter(|first| first.key().at() <= latest)?
                .remove_entry();
            self.first_other = self.others.first_key_value().map_or(Key::NEVER, |(key, _)| *key);
            Some((key.at(), job))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Answer;

    #[test]
    fn jobs_come_out_as_from_a_sorted_list() {
        let (mut agenda, mut sorted) = (Agenda::new(), BTreeMap::new());
        let (mut random, mut now) = (fastrand::Rng::with_seed(1), 0);
        for number in 0..200_000 {
            if random.usize(..1 + number / 100) > sorted.len() {
                let (reach, spe) = ([3, 100, 2000][random.usize(..3)], SpeId(random.u8(..64)));
                let (core, port) = (CoreId::Spe(spe), Port::new(0, spe.0));
                let jobs = [
                    ((0, 0), Job::Traffic(Traffic::Move(Line::of_ppe(port, port, false)))),
                    ((0, 0), Job::Traffic(Traffic::FreeSlot(spe))),
                    ((0, 0), Job::Traffic(Traffic::Admit(port))),
                    ((0, 0), Job::Pump(spe)),
                    ((1, 0), Job::Alarm),
                    ((1, 1 + spe.0), Job::Act(core)),
                    ((2, 1 + spe.0), Job::Resume(core, Answer::Done)),
                ];
                let (at, (stage, job)) =
                    (Cycle(now + random.u64(..reach)), jobs[random.usize(..jobs.len())]);
                agenda.add(at, job);
                sorted.insert((at, stage, number), job);
            } else {
                let latest = Cycle(now + random.u64(..500));
                let first = sorted.first_entry().filter(|first| first.key().0 <= latest);
                let first = first.map(|first| (first.key().0, first.remove()));
                assert_eq!(agenda.take(latest), first);
                now = first.map_or(now, |(at, _)| at.0);
            }
        }
    }
}
