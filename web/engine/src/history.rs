//! Snapshots of a run, from which any earlier moment is quickly reached.

use cellsim_core::{Cycle, Cycles, Session, Snapshot};
use cellsim_course::parts::{Workspace, Written};

const MOST_MARKS: usize = 48;
/// A moment that is visited gets a mark about this far before it, since its neighbours will be next.
const NEAR: u64 = 1 << 12;

/// A machine, and its files as they were then. All machines of a run share one [`Workspace`].
pub struct Moment {
    pub session: Session<'static>,
    files: Workspace,
    written: Written,
}

#[derive(Clone)]
pub struct Mark(Snapshot, Written);

impl Moment {
    pub fn new(session: Session<'static>, files: Workspace) -> Moment {
        Moment { session, written: files.save(), files }
    }

    pub fn cycle(&self) -> Cycle {
        self.session.cycle()
    }

    /// Lets `go` move the machine, with its own files in place.
    pub fn go<T>(&mut self, go: impl FnOnce(&mut Session<'static>) -> T) -> T {
        self.files.restore(&self.written);
        let result = go(&mut self.session);
        self.written = self.files.save();
        result
    }

    pub fn go_to(&mut self, cycle: Cycle) {
        let left = Cycles(cycle.0.saturating_sub(self.cycle().0));
        if left.0 > 0 {
            self.go(|session| session.run_for(left));
        }
    }

    pub fn files(&self) -> &Workspace {
        self.files.restore(&self.written);
        &self.files
    }

    pub fn mark(&self) -> Mark {
        Mark(self.session.snapshot().expect("machine code is plain data"), self.written.clone())
    }

    pub fn restore(&mut self, Mark(snapshot, written): &Mark) {
        self.session.restore(snapshot);
        self.written = written.clone();
    }

    /// A separate machine, which no observer hears.
    pub fn copy(&self) -> Moment {
        let Mark(snapshot, written) = self.mark();
        Moment { session: snapshot.resume(), files: self.files.clone(), written }
    }
}

/// Marks in order of time. The first is the start.
pub struct History(Vec<Mark>);

impl History {
    pub fn new(start: &Moment) -> History {
        History(vec![start.mark()])
    }

    fn index_before(&self, cycle: Cycle) -> usize {
        self.0.partition_point(|mark| mark.0.cycle() <= cycle).max(1) - 1
    }

    /// Keeps a moment if it is this far past the mark before it.
    pub fn keep(&mut self, moment: &Moment, gap: u64) {
        let (now, index) = (moment.cycle(), self.index_before(moment.cycle()));
        if (now - self.0[index].0.cycle()).0 < gap {
            return;
        }
        self.0.insert(index + 1, moment.mark());
        // The further off a gap lies, the wider it may be.
        let cycle = |index: usize| self.0[index].0.cycle().0 as f64;
        let loss = |at: &usize| {
            (cycle(at + 1) - cycle(at - 1)) / ((now.0 as f64 - cycle(*at)).abs() + 1.0)
        };
        let spare = (1..self.0.len() - 1).min_by(|a, b| loss(a).total_cmp(&loss(b)));
        if let Some(spare) = spare.filter(|_| self.0.len() > MOST_MARKS) {
            self.0.remove(spare);
        }
    }

    /// Puts `moment` at the last mark before `cycle`, unless it is on the way there already.
    pub fn rewind(&self, moment: &mut Moment, cycle: Cycle) {
        let mark = &self.0[self.index_before(cycle)];
        if !(mark.0.cycle()..cycle).contains(&moment.cycle()) {
            moment.restore(mark);
        }
    }

    /// Takes `moment` to a cycle that has been recorded.
    pub fn bring(&mut self, moment: &mut Moment, cycle: Cycle) {
        self.rewind(moment, cycle);
        if (cycle - moment.cycle()).0 > 4 * NEAR {
            moment.go_to(Cycle(cycle.0 - NEAR));
            self.keep(moment, NEAR);
        }
        moment.go_to(cycle);
    }
}
