//! Moves through a run, in both directions.
//!
//! A move runs at full speed in ever longer stretches, with a snapshot before each. Once a stretch
//! has passed the goal it is run again in shorter ones, and the last by the cycle.

use super::traps::{Cause, Goal, Target, Trap};
use cellsim_core::exec::View;
use cellsim_core::{Cycle, Cycles, Session, Snapshot, SpeId, Status};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const EXACT: u64 = 1 << 9;
const LONGEST: u64 = 1 << 18;
/// Older snapshots are thinned out to this many.
const MOST_MARKS: usize = 48;

struct Mark {
    snapshot: Snapshot,
    /// Each SPE's count of instructions.
    counts: Vec<u64>,
    /// The clock of the SPE that is furthest on, which a long instruction may put past the snapshot's.
    reach: Cycle,
    /// The SPE at which the user changed the machine here, so that no replay may pass it.
    edited_at: Option<SpeId>,
}

pub(super) struct Timeline<S = Session<'static>> {
    pub session: S,
    pub interrupt: Arc<AtomicBool>,
    local_store_bytes: u32,
    /// In order of time, from the start up to the present.
    marks: Vec<Mark>,
}

impl<S> Timeline<S> {
    pub fn map<T>(self, change: impl FnOnce(S) -> Option<T>) -> Option<Timeline<T>> {
        let Timeline { session, interrupt, local_store_bytes, marks } = self;
        Some(Timeline { session: change(session)?, interrupt, local_store_bytes, marks })
    }
}

impl Timeline {
    pub fn new(session: Session<'static>, local_store_bytes: u32) -> Timeline {
        let mut timeline =
            Timeline { session, interrupt: Arc::default(), local_store_bytes, marks: Vec::new() };
        timeline.mark(None);
        timeline
    }

    pub fn instructions(&self, spe: SpeId) -> u64 {
        self.session.inspect(spe, |view| view.instructions).unwrap_or(0)
    }

    fn spes(&self) -> impl Iterator<Item = SpeId> + use<> {
        (0..self.session.spes() as u8).map(SpeId)
    }

    pub fn mark(&mut self, edited_at: Option<SpeId>) {
        let counts = self.spes().map(|spe| self.instructions(spe)).collect();
        let clocks = self.spes().filter_map(|spe| self.session.inspect(spe, |view| view.cycle));
        let reach = clocks.fold(self.session.cycle(), Cycle::max);
        self.marks.extend(self.session.snapshot().map(|snapshot| Mark {
            snapshot,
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
    }

    pub fn restart(&mut self) {
        self.rewind(0);
    }

    /// A separate session, at least `cycles` before the present if the run is that old.
    pub fn earlier(&self, cycles: u64) -> Option<Session<'static>> {
        let wanted = Cycle(self.session.cycle().0.saturating_sub(cycles));
        let mark = self
            .marks
            .iter()
            .rfind(|mark| mark.snapshot.cycle() <= wanted || mark.edited_at.is_some())?;
        let mut session = mark.snapshot.resume();
        session.run_for(Cycles(wanted.0.saturating_sub(session.cycle().0)));
        Some(session)
    }

    /// Whether an SPE has gone past its instruction of that number, or has stopped short of it.
    fn has_passed(&self, target: &Target) -> bool {
        matches!(*target, Target::Instruction(spe, count) if self.instructions(spe) > count)
            || self.is_left_behind(target)
    }

    /// Whether the target's SPE has stopped while others run on.
    fn is_left_behind(&self, target: &Target) -> bool {
        let has_stopped = |spe| self.session.spu(spe).is_some_and(|spu| spu.stop.is_some());
        matches!(*target, Target::Instruction(spe, _) | Target::Places(spe, _) if has_stopped(spe))
            && !self.spes().all(has_stopped)
    }

    /// Goes on to the target or the first trap, and says on which SPE; or to the end of the run.
    pub fn forward(
        &mut self,
        target: Target,
        traps: &[Trap],
        focus: SpeId,
    ) -> Option<(SpeId, Cause)> {
        let mut goal = Goal::new(target, traps, &self.session, self.local_store_bytes);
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
                stretch = LONGEST.min(8 * stretch);
            }
        }
        None
    }

    fn by_the_cycle(&mut self, goal: &mut Goal, focus: SpeId) -> Option<(SpeId, Cause)> {
        let mut cause = None;
        let status = self.session.run_until(Cycles(EXACT), |view| {
            cause = goal.test(view);
            cause.is_some()
        });
        match status {
            Status::Reached(spe) => cause.map(|cause| (spe, cause)),
            _ if self.is_left_behind(&goal.target) => Some((focus, Cause::Target)),
            _ => goal.test_main_memory(&self.session, focus).map(|cause| (focus, cause)),
        }
    }

    /// Gives the goal back unless the stretch has passed it.
    fn at_full_speed<'a>(
        &mut self,
        mut goal: Goal<'a>,
        stretch: Cycles,
        focus: SpeId,
    ) -> Option<Goal<'a>> {
        let mut found = false;
        self.session.run_visiting(stretch, goal.addresses().as_deref(), |view| {
            found = found || goal.test(view).is_some()
        });
        (!found
            && !self.has_passed(&goal.target)
            && goal.test_main_memory(&self.session, focus).is_none())
        .then_some(goal)
    }

    /// Goes back to just before an SPE's instruction of that number.
    pub fn back_to(&mut self, spe: SpeId, count: u64) -> Option<(SpeId, Cause)> {
        let is_there =
            |mark: &Mark| mark.edited_at == Some(spe) && mark.counts[spe.index()] == count;
        let index = self
            .marks
            .iter()
            .rposition(|mark| mark.counts[spe.index()] < count || is_there(mark))
            .unwrap_or(0);
        self.rewind(index);
        match is_there(&self.marks[index]) {
            true => Some((spe, Cause::Target)),
            false => self.forward(Target::Instruction(spe, count), &[], spe),
        }
    }

    /// Goes back to the last trap, or else to the start.
    pub fn back_to_trap(&mut self, traps: &[Trap], focus: SpeId) -> Option<(SpeId, Cause)> {
        let (counts, now): (Vec<u64>, _) =
            (self.spes().map(|spe| self.instructions(spe)).collect(), self.session.cycle());
        // Any SPE may notice a change of main memory, so only time tells one from the next.
        let is_past = |hit: &Hit| match hit.cause {
            Cause::Trap(index, _) if traps[index].in_main_memory().is_some() => hit.cycle.0 + 1 < now.0,
            _ => true,
        } && hit.instructions < counts[hit.spe.index()];
        let (mut end, mut last) = (now, None);
        for mark in self.marks.iter().rev().filter(|_| !traps.is_empty()) {
            let mut session = mark.snapshot.resume();
            let mut goal = Goal::new(Target::End, traps, &session, self.local_store_bytes);
            while session.cycle() <= end && session.status() == Status::Paused {
                if self.interrupt.load(Relaxed) {
                    return Some((focus, Cause::Interrupted));
                }
                let stretch = Cycles(LONGEST.min((end - session.cycle()).0 + 1));
                last = last_hit(&mut session, &mut goal, stretch, is_past).or(last);
            }
            if last.is_some() {
                break;
            }
            // A change of main memory is noticed a little after it is made.
            end = mark.reach + Cycles(EXACT);
        }
        let (spe, count, cause) =
            last.map_or((focus, 0, Cause::Target), |hit| (hit.spe, hit.instructions, hit.cause));
        self.back_to(spe, count)
            .map(|(spe, own)| (spe, if matches!(own, Cause::Target) { cause } else { own }))
    }
}

/// A place at which a trap would have stopped the run.
#[derive(Clone, Copy)]
struct Hit {
    cycle: Cycle,
    spe: SpeId,
    instructions: u64,
    cause: Cause,
}

/// Runs a stretch, and gives the last hit in it that `counts`.
fn last_hit(
    session: &mut Session<'static>,
    goal: &mut Goal,
    stretch: Cycles,
    counts: impl Fn(&Hit) -> bool,
) -> Option<Hit> {
    let note = |last: &mut Option<Hit>, goal: &mut Goal, view: &View| {
        let hit = goal.test(view).map(|cause| Hit {
            cycle: view.cycle,
            spe: view.spe,
            instructions: view.instructions,
            cause,
        });
        *last = last
            .take()
            .into_iter()
            .chain(hit.filter(&counts))
            .max_by_key(|hit| (hit.cycle, hit.spe, hit.instructions));
        hit.is_some()
    };
    let start =
        goal.watches_main_memory().then(|| session.snapshot()).flatten().zip(Some(goal.clone()));
    let (mut last, mut any) = (None, false);
    session.run_visiting(stretch, goal.addresses().as_deref(), |view| {
        any |= note(&mut last, goal, view)
    });
    any |= goal.test_main_memory(session, SpeId(0)).is_some();
    // At full speed an SPE sees main memory at the wrong time, so a stretch that changed it is run by the cycle.
    if let Some((snapshot, first)) = start.filter(|_| any) {
        session.restore(&snapshot);
        (last, *goal) = (None, first);
        session.run_until(stretch, |view| {
            note(&mut last, goal, view);
            false
        });
    }
    last
}
