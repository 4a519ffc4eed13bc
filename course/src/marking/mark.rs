//! The results of marking.

use super::answers::Lanes;
use crate::input::Input;
use cellsim_files::Result;
use serde::Serialize;
use std::path::Path;

/// How one test went.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The test's name.
    pub test: String,
    /// `passed`, `wrong-answer`, `wrong-method`, `over-budget`, `warning`, `fault`, `deadlock`, `cycle-limit` or `not-assembled`.
    pub outcome: &'static str,
    /// The points earned.
    pub points: f64,
    /// The run's length.
    pub cycles: u64,
    /// What differed, and perhaps why.
    pub feedback: String,
    /// The first quadwords that are wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lanes: Vec<Lanes>,
    /// Whether students do not have this test.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    /// The points that could be earned.
    #[serde(skip)]
    pub possible: f64,
    /// Only a program that ran and failed has one.
    #[serde(skip)]
    pub(super) input: Option<(Input, bool)>,
}

impl Verdict {
    /// The feedback, and the wrong quadwords lane by lane.
    pub fn details(&self) -> String {
        let lanes: String = self.lanes.iter().map(Lanes::to_string).collect();
        format!("{}\n{lanes}", self.feedback.trim_end()).trim().into()
    }
}

/// How one program did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mark {
    /// The points earned.
    pub points: f64,
    /// The points that could be.
    pub possible: f64,
    /// Each test.
    pub tests: Vec<Verdict>,
    /// What the assembler or the compiler warned of.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub warnings: String,
}

impl Mark {
    /// Whether every test passed.
    pub fn passed(&self) -> bool {
        self.tests.iter().all(|test| test.outcome == "passed")
    }

    /// The `cellsim debug` command that runs `program` on the input of each test that it failed.
    /// What they load into main memory is written into `folder`.
    pub fn debug_commands(&self, program: &Path, folder: &Path) -> Result<String> {
        let line = |(number, test): (usize, &Verdict)| {
            let (input, is_whole) = test.input.as_ref()?;
            let command = input.debug_command(program, *is_whole, folder, number);
            Some(command.map(|command| format!("To debug {}:\n  {command}\n", test.test)))
        };
        (1..).zip(&self.tests).filter_map(line).collect()
    }
}

impl std::fmt::Display for Mark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.warnings.lines().try_for_each(|line| writeln!(f, "{line}"))?;
        for (index, own) in self.tests.iter().enumerate() {
            writeln!(f, "{}: {}, {} cycles", own.test, own.outcome.replace('-', " "), own.cycles)?;
            if self.tests[..index].iter().all(|earlier| earlier.feedback != own.feedback) {
                own.details().lines().try_for_each(|line| writeln!(f, "  {line}"))?;
            }
        }
        writeln!(f, "{} of {} points", self.points, self.possible)
    }
}
