//! Moves through a run, in both directions.
//!
//! A move runs at full speed in ever longer stretches, with a snapshot before each. Once a stretch
//! has passed the goal it is run again in shorter ones, and the last by the cycle.

use super::cores::{Core, Scope, Setting, cores, counts, has_ended};
use super::traps::{Cause, Goal, Target, Trap};
use crate::workspace::{Workspace, Written};
use cellsim_core::{Cycle, Cycles, Session, Snapshot, Status};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const EXACT: u64 = 1 << 9;
const LONGEST: u64 = 1 << 18;
/// A process spends long in starting and in waiting, and its snapshots cost more.
const LONGEST_OF_PROCESS: u64 = 1 << 24;
/// Older snapshots are thinned out to this many.
const MOST_MARKS: usize = 48;

struct Mark {
    snapshot: Snapshot,
    files: Written,
    /// Each core's count of instructions.
    counts: BTreeMap<Core, u64>,
    /// The clock of the core that is furthest on, which a long instruction may put past the snapshot's.
    reach: Cycle,
    /// The core at which the user changed the machine here, so that no replay may pass it.
    edited_at: Option<Core>,
}

pub(super) struct Timeline<S = Session<'static>> {
    pub session: S,
    pub interrupt: Arc<AtomicBool>,
    pub setting: Setting,
    /// In order of time, from the start up to the present.
    marks: Vec<Mark>,
}

/// A separate session in the past. It has the process's files until it is dropped.
pub(super) struct Excursion {
    pub session: Session<'static>,
    files: Workspace,
    present: Written,
}

impl Drop for Excursion {
    fn drop(&mut self) {
        self.files.restore(&self.present);
    }
}

impl Mark {
    fn visit(&self, files: &Workspace) -> Excursion {
        let present = files.save();
        files.restore(&self.files);
        Excursion { session: self.snapshot.resume(), files: files.clone(), present }
    }

    /// A thread that has yet to start has run nothing.
    fn count(&self, core: Core) -> u64 {
        self.counts.get(&core).copied().unwrap_or(0)
    }
}

impl<S> Timeline<S> {
    pub fn map<T>(self, change: impl FnOnce(S) -> Option<T>) -> Option<Timeline<T>> {
        let Timeline { session, interrupt, setting, marks } = self;
        Some(Timeline { session: change(session)?, interrupt, setting, marks })
    }
}

impl Timeline {
    pub fn new(session: Session<'static>, setting: Setting) -> Timeline {
        let mut timeline =
            Timeline { session, interrupt: Arc::default(), setting, marks: Vec::new() };
        timeline.mark(None);
        timeline
    }

    fn longest(&self) -> u64 {
        if self.setting.ppe.is_some() { LONGEST_OF_PROCESS } else { LONGEST }
    }

    pub fn mark(&mut self, edited_at: Option<Core>) {
        let counts = counts(&self.session);
        let clock = |core: &Core| self.setting.inspect(&self.session, *core, |scope| scope.cycle);
        let clocks = counts.keys().filter(|core| !core.is_thread()).filter_map(clock);
        let reach = clocks.fold(self.session.cycle(), Cycle::max);
        self.marks.extend(self.session.snapshot().map(|snapshot| Mark {
            snapshot,
            files: self.setting.files.save(),
            counts,
            reach,
            edited_at,
        }));
        if self.marks.len() <= MOST_MARKS {
            return;
        }
        // The further back a gap lies, the wider it may be.
        let (now, cycle) =
            (self.session.cycle(), |index: usize| self.marks[index].snapshot.cycle());
        let loss = |index: &usize| {
            (cycle(index + 1) - cycle(index - 1)).0 as f64 / ((now - cycle(*index)).0 + 1) as f64
        };
        let spare =
            (1..self.marks.len() - 1).filter(|index| self.marks[*index].edited_at.is_none());
        if let Some(index) = spare.min_by(|a, b| loss(a).total_cmp(&loss(b))) {
            self.marks.remove(index);
        }
    }

    /// Goes back to a mark, which undoes any later edit.
    fn rewind(&mut self, index: usize) {
        self.marks.truncate(index + 1);
        self.session.restore(&self.marks[index].snapshot);
        self.setting.files.restore(&self.marks[index].files);
    }

    pub fn restart(&mut self) {
        self.rewind(0);
    }

    /// A separate session, at least `cycles` before the present if the run is that old.
    pub fn earlier(&self, cycles: u64) -> Option<Excursion> {
        let wanted = Cycle(self.session.cycle().0.saturating_sub(cycles));
        let mark = self
            .marks
            .iter()
            .rfind(|mark| mark.snapshot.cycle() <= wanted || mark.edited_at.is_some())?;
        let mut past = mark.visit(&self.setting.files);
        past.session.run_for(Cycles(wanted.0.saturating_sub(past.session.cycle().0)));
        Some(past)
    }

    /// Whether a core has gone past its instruction of that number, or has stopped short of it.
    fn has_passed(&self, target: &Target) -> bool {
        let is_beyond = |core, count| counts(&self.session).get(&core) > Some(&count);
        match *target {
            Target::Instruction(core, count) if is_beyond(core, count) => true,
            Target::Again(core, count, by) => is_beyond(core, count) || self.session.cycle() >= by,
            _ => self.is_left_behind(target),
        }
    }

    /// Whether the target's core has ended while others run on.
    fn is_left_behind(&self, target: &Target) -> bool {
        let (Target::Instruction(core, _) | Target::Places(core, _)) = *target else {
            return false;
        };
        let has_ended = |core| has_ended(&self.session, core);
        self.session.status() == Status::Paused
            && has_ended(core)
            && !cores(&self.session).into_iter().all(has_ended)
    }

    /// Goes on to the target or the first trap, and says on which core; or to the end of the run.
    pub fn forward(
        &mut self,
        target: Target,
        traps: &[Trap],
        focus: Core,
    ) -> Option<(Core, Cause)> {
        let mut goal = Goal::new(target, traps, &self.session, &self.setting);
        let (mut stretch, mut passed_by) = (EXACT, Cycle(0));
        while self.session.status() == Status::Paused {
            let is_stale = self
                .marks
                .last()
                .is_none_or(|mark| self.session.cycle() - mark.snapshot.cycle() > Cycles(EXACT));
            if self.interrupt.load(Relaxed) {
                return Some((focus, Cause::Interrupted));
            } else if is_stale || stretch > EXACT {
                self.mark(None);
            }
            if stretch <= EXACT {
                if let Some(stop) = self.by_the_cycle(&mut goal, focus) {
                    return Some(stop);
                }
            } else if let Some(later) = self.at_full_speed(goal.clone(), Cycles(stretch), focus) {
                goal = later;
            } else {
                (passed_by, stretch) = (self.session.cycle(), stretch / 8);
                self.rewind(self.marks.len() - 1);
                continue;
            }
            if self.session.cycle() >= passed_by {
                stretch = self.longest().min(8 * stretch);
            }
        }
        None
    }

    fn by_the_cycle(&mut self, goal: &mut Goal, focus: Core) -> Option<(Core, Cause)> {
        let mut cause = None;
        let reached = self.setting.run_until(&mut self.session, Cycles(EXACT), |scope| {
            cause = goal.test(scope);
            cause.is_some()
        });
        match reached {
            Some(core) => cause.map(|cause| (core, cause)),
            _ if self.is_left_behind(&goal.target) => Some((focus, Cause::Target)),
            _ => goal.test_main_memory(&self.session, &self.setting, focus).map(|own| (focus, own)),
        }
    }

    /// Gives the goal back unless the stretch has passed it.
    fn at_full_speed<'a>(
        &mut self,
        mut goal: Goal<'a>,
        stretch: Cycles,
        focus: Core,
    ) -> Option<Goal<'a>> {
        let (mut found, sought) = (false, goal.sought(&self.setting));
        self.setting.run_visiting(&mut self.session, stretch, &sought, |scope| {
            found = found || goal.test(scope).is_some()
        });
        (!found
            && !self.has_passed(&goal.target)
            && goal.test_main_memory(&self.session, &self.setting, focus).is_none())
        .then_some(goal)
    }

    /// Goes back to just before a core's instruction of that number.
    pub fn back_to(&mut self, core: Core, count: u64) -> Option<(Core, Cause)> {
        self.back_by(core, count, self.session.cycle())
    }

    /// The same, for a core that had got there by that cycle, and may have ended since.
    fn back_by(&mut self, core: Core, count: u64, by: Cycle) -> Option<(Core, Cause)> {
        let is_there = |mark: &Mark| mark.edited_at == Some(core) && mark.count(core) == count;
        let is_early = |mark: &Mark| !core.is_thread() || mark.snapshot.cycle() <= by;
        let is_before = |mark: &Mark| mark.count(core) < count && is_early(mark) || is_there(mark);
        let index = self.marks.iter().rposition(is_before).unwrap_or(0);
        self.rewind(index);
        if is_there(&self.marks[index]) {
            return Some((core, Cause::Target));
        }
        let target = match self.setting.ppe {
            Some(_) => Target::Again(core, count, by),
            None => Target::Instruction(core, count),
        };
        self.forward(target, &[], core)
    }

    /// Goes back to the last trap, or else to the start.
    pub fn back_to_trap(&mut self, traps: &[Trap], focus: Core) -> Option<(Core, Cause)> {
        let (counts, now) = (counts(&self.session), self.session.cycle());
        // Any core may notice a change of main memory, so only time tells one from the next.
        let is_past = |hit: &Hit| match hit.cause {
            Cause::Trap(index, _) if traps[index].in_main_memory().is_some() => hit.cycle.0 + 1 < now.0,
            _ => true,
        } && counts.get(&hit.core).map_or(hit.cycle < now, |count| hit.instructions < *count);
        let (mut end, mut last) = (now, None);
        for mark in self.marks.iter().rev().filter(|_| !traps.is_empty()) {
            let session = &mut mark.visit(&self.setting.files).session;
            let mut goal = Goal::new(Target::End, traps, session, &self.setting);
            while session.cycle() <= end && session.status() == Status::Paused {
                if self.interrupt.load(Relaxed) {
                    return Some((focus, Cause::Interrupted));
                }
                let stretch = Cycles(self.longest().min((end - session.cycle()).0 + 1));
                last = last_hit(session, &self.setting, &mut goal, stretch, is_past).or(last);
            }
            if last.is_some() {
                break;
            }
            // A change of main memory is noticed a little after it is made.
            end = mark.reach + Cycles(EXACT);
        }
        let first = self.marks[0].counts.keys().next().copied().filter(|own| own.is_thread());
        let start = (first.unwrap_or(focus), 0, Cause::Target, Cycle(0));
        let (core, count, cause, by) =
            last.map_or(start, |hit| (hit.core, hit.instructions, hit.cause, hit.cycle));
        self.back_by(core, count, by)
            .map(|(core, own)| (core, if matches!(own, Cause::Target) { cause } else { own }))
    }
}

/// A place at which a trap would have stopped the run.
#[derive(Clone, Copy)]
struct Hit {
    cycle: Cycle,
    core: Core,
    instructions: u64,
    cause: Cause,
}

/// Runs a stretch, and gives the last hit in it that `counts`.
fn last_hit(
    session: &mut Session<'static>,
    setting: &Setting,
    goal: &mut Goal,
    stretch: Cycles,
    counts: impl Fn(&Hit) -> bool,
) -> Option<Hit> {
    let note = |last: &mut Option<Hit>, goal: &mut Goal, view: Scope| {
        let hit = goal.test(view).map(|cause| Hit {
            cycle: view.cycle,
            core: view.core,
            instructions: view.instructions,
            cause,
        });
        *last = last
            .take()
            .into_iter()
            .chain(hit.filter(&counts))
            .max_by_key(|hit| (hit.cycle, hit.core, hit.instructions));
        hit.is_some()
    };
    let start =
        goal.watches_main_memory().then(|| session.snapshot()).flatten().zip(Some(goal.clone()));
    let (mut last, mut any, files) = (None, false, setting.files.save());
    setting.run_visiting(session, stretch, &goal.sought(setting), |view| {
        any |= note(&mut last, goal, view)
    });
    let first = cores(session).first().copied();
    any |= first.and_then(|core| goal.test_main_memory(session, setting, core)).is_some();
    // At full speed an SPE sees main memory at the wrong time, so a stretch that changed it is run by the cycle.
    if let Some((snapshot, first)) = start.filter(|_| any) {
        session.restore(&snapshot);
        setting.files.restore(&files);
        (last, *goal) = (None, first);
        setting.run_until(session, stretch, |view| {
            note(&mut last, goal, view);
            false
        });
    }
    last
}
