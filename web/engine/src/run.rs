//! A run with a cursor that moves both ways.
//!
//! Two machines run the same program. The scout only goes forwards, and is recorded. The cursor is
//! the one that the user looks at, and is never ahead of the scout once a move is over.

use crate::building::Line;
use crate::history::{History, Moment};
use crate::moves::{Breakpoints, Images, Step};
use crate::summary::summary;
use cellsim_core::{CoreId, Cycle, Cycles, Machine, Status};
use cellsim_course::parts::{Input, Program};
use cellsim_files::{Error, Result};
use cellsim_toolchain::embedded_programs;
use cellsim_traces::{Header, Recording, Trace};
use serde::Deserialize;
use serde_json::{Value, json};

/// The timeline shows this much of the future, which for most exercises is all of it.
const LOOK_AHEAD: Cycles = Cycles(1 << 21);
/// The recording ends here, so that an endless loop of transfers does not fill the memory.
const MOST_EVENTS: u64 = 3_000_000;
/// Going by the cycle is slower by about this much.
const SLOWNESS: u64 = 32;

/// Where the user sends the cursor. Cores are counted from the PPE.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Move {
    Run { breakpoints: Vec<Line> },
    Step { core: usize, by_line: bool },
    Back { core: usize, by_line: bool },
    Seek { cycle: u64 },
}

enum Goal {
    End,
    Breakpoint(Breakpoints),
    Forwards(Step),
    Backwards(Step),
    Cycle(Cycle),
}

enum Scout {
    Running(Box<Moment>),
    /// Where it ended, and the summary.
    Ended(Cycle, Value),
}

pub struct Run {
    pub cursor: Moment,
    pub history: History,
    pub images: Images,
    pub machine: Machine,
    scout: Scout,
    recording: Recording,
    goal: Option<Goal>,
    /// The core that has just come to a breakpoint.
    hit: Option<CoreId>,
}

pub fn images_of(program: &Program) -> Images {
    match program {
        Program::Spu { image, .. } => Images { ppe: Default::default(), spus: vec![image.clone()] },
        Program::Whole(executable, _) => {
            let read =
                |elf| cellsim_toolchain::read_elf("the SPU program", elf).ok().map(Into::into);
            Images {
                ppe: executable.image.clone(),
                spus: embedded_programs(executable).filter_map(read).collect(),
            }
        }
    }
}

impl Run {
    pub fn new(name: &str, program: &Program, input: &Input) -> Result<Run> {
        let (mut options, mut header) = (input.options(), Header::default());
        (header.workload, header.input) = ("exec".into(), name.into());
        let recording = Recording::in_memory(header, &mut options)?;
        let (session, files) = program.start(input, &options, false).map_err(Error::input)?;
        let scout = Moment::new(session, files);
        Ok(Run {
            cursor: scout.copy(),
            history: History::new(&scout),
            images: images_of(program),
            machine: options.machine,
            scout: Scout::Running(scout.into()),
            recording,
            goal: None,
            hit: None,
        })
    }

    fn scouted(&self) -> Cycle {
        match &self.scout {
            Scout::Running(scout) => scout.cycle(),
            Scout::Ended(cycle, _) => *cycle,
        }
    }

    fn scout_on(&mut self, cycles: Cycles) -> Result<()> {
        let Scout::Running(scout) = &mut self.scout else { return Ok(()) };
        let is_recorded = self.recording.events() < MOST_EVENTS;
        if !is_recorded {
            scout.session.set_observer(None);
        }
        if scout.go(|session| session.run_for(cycles)) == Status::Paused {
            self.history.keep(scout, LOOK_AHEAD.0.max(scout.cycle().0 / 64));
            return Ok(());
        }
        self.history.keep(scout, 1);
        let end = scout.cycle();
        if let Scout::Running(scout) =
            std::mem::replace(&mut self.scout, Scout::Ended(end, Value::Null))
        {
            let run = scout.session.finish();
            self.scout = Scout::Ended(end, summary(&run, &self.machine));
            is_recorded.then(|| self.recording.end(&run.outcome)).transpose()?;
        }
        Ok(())
    }

    pub fn begin(&mut self, wanted: Move) {
        let step = |core, by_line| {
            Step::new(&self.cursor.session, &self.images, CoreId::from_index(core), by_line)
        };
        self.hit = None;
        self.goal = Some(match wanted {
            Move::Run { breakpoints } => {
                Breakpoints::of(&breakpoints, &self.images).map_or(Goal::End, Goal::Breakpoint)
            }
            Move::Step { core, by_line } => Goal::Forwards(step(core, by_line)),
            Move::Back { core, by_line } => Goal::Backwards(step(core, by_line)),
            Move::Seek { cycle } => Goal::Cycle(Cycle(cycle)),
        });
    }

    fn take_cursor_to(&mut self, cycle: Cycle) {
        self.history.bring(&mut self.cursor, cycle);
        // A run can come to its end without another cycle passing.
        if matches!(self.scout, Scout::Ended(end, _) if cycle >= end) {
            self.cursor.go(|session| session.run_for(Cycles(u64::MAX)));
        }
    }

    /// Works on the move for about `cycles`. Gives how far it has got, unless it is over.
    pub fn advance(&mut self, cycles: Cycles) -> Result<Option<Cycle>> {
        let (cursor, images) = (&mut self.cursor, &self.images);
        let is_over = match &mut self.goal {
            None => true,
            Some(Goal::End) => {
                self.scout_on(cycles)?;
                if let Scout::Running(scout) = &self.scout {
                    return Ok(Some(scout.cycle()));
                }
                true
            }
            Some(Goal::Breakpoint(breakpoints)) => {
                self.hit = breakpoints.seek(cursor, images, cycles);
                self.hit.is_some() || cursor.session.status() != Status::Paused
            }
            Some(Goal::Forwards(step)) => {
                step.forwards(cursor, images, Cycles(cycles.0 / SLOWNESS + 1))
                    || cursor.session.status() != Status::Paused
            }
            Some(Goal::Backwards(step)) => step.backwards(cursor, images, &mut self.history),
            Some(Goal::Cycle(cycle)) => {
                let cycle = *cycle;
                self.take_cursor_to(cycle.min(self.scouted()));
                true
            }
        };
        self.scout_on(Cycles(self.cursor.cycle().0.saturating_sub(self.scouted().0)))?;
        if is_over { self.stop().map(|()| None) } else { Ok(Some(self.cursor.cycle())) }
    }

    /// Ends the move where it is.
    pub fn stop(&mut self) -> Result<()> {
        if let Some(Goal::End) = self.goal.take() {
            match &self.scout {
                Scout::Running(scout) => self.cursor.restore(&scout.mark()),
                Scout::Ended(end, _) => self.take_cursor_to(*end),
            }
        }
        match self.scouted() < self.cursor.cycle() + Cycles(LOOK_AHEAD.0 / 8) {
            true => self.scout_on(LOOK_AHEAD),
            false => Ok(()),
        }
    }

    pub fn status(&self) -> Value {
        json!({
            "cycle": self.cursor.cycle(),
            "scouted": self.scouted(),
            "isAtEnd": self.cursor.session.status() != Status::Paused,
            "hasEnd": matches!(self.scout, Scout::Ended(..)),
            "isCutOff": self.recording.events() >= MOST_EVENTS,
            "hit": self.hit.map(CoreId::index),
        })
    }

    pub fn summary(&self) -> Value {
        if let Scout::Ended(_, summary) = &self.scout { summary.clone() } else { Value::Null }
    }

    pub fn trace_bytes(&self) -> Vec<u8> {
        self.recording.bytes()
    }

    pub fn trace(&self) -> Result<Trace> {
        Trace::from_bytes("the run".into(), self.trace_bytes())
    }
}
