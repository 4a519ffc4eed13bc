//! Checks a program against an assignment.

pub(crate) mod answers;
pub(crate) mod mark;
pub(crate) mod method;
mod witness;

use crate::Assignment;
use crate::assignment::test::Test;
use crate::input::Input;
use crate::program::Program;
use crate::workspace::Workspace;
use answers::Lanes;
use cellsim_core::exec::Execution;
use cellsim_core::{Activity, Fault, FaultKind, Stats, Work};
use cellsim_files::{Error, Result};
use cellsim_toolchain::Includes;
use mark::{Mark, Verdict};
use std::path::Path;
use std::sync::{Arc, Mutex};
use witness::Witness;

const MAX_SUBMISSION_BYTES: u64 = 1 << 20;

/// A program's run on one test.
struct Ran {
    run: Execution<()>,
    files: Workspace,
    seen: Witness,
}

/// A test's outcome and feedback.
type Judged = (&'static str, String, Vec<Lanes>);

fn plain(outcome: &'static str, feedback: impl ToString) -> Judged {
    (outcome, feedback.to_string(), Vec::new())
}

fn over_budget(stats: &Stats, budget: u64) -> String {
    let spes = stats.cores.iter().skip(1).filter(|spe| spe.instructions > 0);
    let (whose, work): (_, Work) = match spes.copied().sum() {
        Work { instructions: 0, .. } => ("PPE", stats.cores.iter().take(1).copied().sum()),
        work => ("SPE", work),
    };
    let losses = work.activities().filter(|(activity, _)| *activity != Activity::DualIssue);
    let mut losses: Vec<_> = losses.filter(|(_, cycles)| *cycles > 0).collect();
    losses.sort_by_key(|(_, cycles)| std::cmp::Reverse(*cycles));
    let share = |(cause, cycles): &(Activity, u64)| {
        format!("{}% `{}`", 100 * cycles / work.cycles().0, cause.name())
    };
    format!(
        "the answer is right, but the budget is {budget} cycles\nthe {whose} cycles are {}; `--profile`, or the workbench's Cycles tab, shows where",
        losses.iter().take(3).map(share).collect::<Vec<_>>().join(", ")
    )
}

impl Program {
    fn is_whole(&self) -> bool {
        matches!(self, Program::Whole(..))
    }

    fn is_c(&self) -> bool {
        matches!(self, Program::Spu { is_c: true, .. })
    }
}

impl Assignment {
    /// Marks one file. Whatever is wrong with it costs only its own points, and it can read no other file.
    pub fn mark(&self, path: &Path) -> Mark {
        let bytes = self.preset().unwrap_or_default().local_store_bytes();
        self.mark_file(path, || Ok(cellsim_toolchain::load(path, Includes::Refused, bytes)?.into()))
    }

    /// The same, where `load` makes the program. It must keep that from reading other files.
    #[doc(hidden)]
    pub fn mark_file(&self, path: &Path, load: impl FnOnce() -> Result<Program>) -> Mark {
        self.mark_program(&match path.symlink_metadata() {
            Ok(about) if about.is_file() && about.len() <= MAX_SUBMISSION_BYTES => load(),
            _ => Err(Error::input(format!(
                "{}: a program is one plain file of up to 1 MiB",
                path.display()
            ))),
        })
    }

    /// Marks a program, or gives no points for the reason that there is none.
    #[doc(hidden)]
    pub fn mark_program(&self, program: &Result<Program>) -> Mark {
        let tests: Vec<_> =
            (0..self.tests.len()).map(|index| self.verdict(index, program)).collect();
        Mark {
            points: tests.iter().fold(0.0, |sum, test| sum + test.points),
            possible: tests.iter().map(|test| test.possible).sum(),
            tests,
            warnings: match program {
                Ok(Program::Spu { warnings, .. }) => warnings.clone(),
                _ => String::new(),
            },
        }
    }

    fn verdict(&self, index: usize, program: &Result<Program>) -> Verdict {
        let (test, mut cycles, mut input) = (&self.tests[index], 0, None);
        let (outcome, feedback, lanes) = match program {
            Err(error) => plain("not-assembled", error),
            _ if !test.is_complete() => {
                plain("fault", "this test needs its folder; use `Assignment::read`")
            }
            Ok(program) if let Some(why) = test.misfit(program) => plain("wrong-answer", why),
            Ok(program) => {
                let own = self.input_for(test, program);
                let ran = self.run(&own, program);
                let stats = ran.as_ref().ok().and_then(|ran| ran.run.outcome.stats.as_ref());
                (cycles, input) =
                    (stats.map_or(0, |own| own.cycles.0), Some((own, program.is_whole())));
                ran.map_or_else(
                    |fault| plain("fault", fault),
                    |ran| self.judge(test, program, &ran),
                )
            }
        };
        let (possible, has_passed) = (test.points.unwrap_or(1.0), outcome == "passed");
        Verdict {
            test: self.name_of(index),
            outcome,
            points: if has_passed { possible } else { 0.0 },
            cycles,
            feedback,
            lanes,
            hidden: test.hidden,
            possible,
            input: input.filter(|_| !has_passed),
        }
    }

    fn input_for(&self, test: &Test, program: &Program) -> Input {
        test.input(&self.preset().unwrap_or_default(), program.is_whole(), program.is_c())
    }

    fn run(&self, input: &Input, program: &Program) -> std::result::Result<Ran, Fault> {
        let (mut options, witness) = (input.options(), Arc::new(Mutex::new(Witness::default())));
        options.observer = Some(witness.clone());
        let (session, files) =
            program.start(input, &options, self.fails_on(FaultKind::UnalignedAccess))?;
        let run = session.finish();
        Ok(Ran { run, files, seen: witness.lock().map(|seen| seen.clone()).unwrap_or_default() })
    }

    /// Fills in what the tests expect to be like the solution's.
    pub(crate) fn take_answers(&mut self, solution: &Program) -> std::result::Result<(), String> {
        for index in 0..self.tests.len() {
            let refusal = |why: String| format!("on test {}, the solution {why}", index + 1);
            let test = &self.tests[index];
            if !test.needs_solution() {
                continue;
            }
            test.misfit(solution)
                .map_or(Ok(()), |why| Err(refusal(format!("cannot run: {why}"))))?;
            let ran = self.run(&self.input_for(test, solution), solution);
            let ran = ran.and_then(|ran| ran.run.outcome.result.clone().map(|()| ran));
            let Ran { run, files, .. } = ran.map_err(|fault| refusal(format!("fails: {fault}")))?;
            self.tests[index].take_answers(&run, &files).map_err(refusal)?;
        }
        Ok(())
    }

    fn judge(&self, test: &Test, program: &Program, Ran { run, files, seen }: &Ran) -> Judged {
        let stats = run.outcome.stats.clone().unwrap_or_default();
        if let Err(fault) = &run.outcome.result {
            return match fault.kind {
                FaultKind::Deadlock => plain("deadlock", fault),
                FaultKind::CycleLimit => plain(
                    "cycle-limit",
                    format!(
                        "the program was stopped after {} cycles; look for an endless loop",
                        stats.cycles
                    ),
                ),
                _ => plain("fault", fault),
            };
        }
        let warning = run.outcome.warnings.iter().find(|warning| self.fails_on(warning.kind));
        let unfinished = seen.complaint.clone().filter(|_| self.fails_on(FaultKind::DmaRace));
        if let Some(warning) =
            warning.map(Fault::to_string).or(unfinished.filter(|_| !program.is_whole()))
        {
            return plain("warning", warning);
        }
        if let Some((wrong, lanes)) = test.wrong_answer(run, files) {
            return ("wrong-answer", format!("{wrong}\n{}", test.hint), lanes);
        }
        let unmet: Vec<_> = test.require.iter().filter_map(|own| own.unmet(&stats, seen)).collect();
        match test.budget(program.is_c()).filter(|budget| stats.cycles.0 > *budget) {
            _ if !unmet.is_empty() => plain(
                "wrong-method",
                format!("the answer is right, but {}", unmet.join("\nalso, ")),
            ),
            Some(budget) => plain("over-budget", over_budget(&stats, budget)),
            None => plain("passed", ""),
        }
    }
}

impl Test {
    fn misfit(&self, program: &Program) -> Option<&'static str> {
        match program.is_whole() {
            true => self.needs_spu().then_some("this test is for an SPU program, not a whole one"),
            false => {
                self.needs_process().then_some("this test is for a whole program, not an SPU's")
            }
        }
    }
}
