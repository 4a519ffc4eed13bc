//! Checks a program against an assignment.

mod whole;

use crate::input::{Input, ProcessInput, USUAL_ARGP};
use crate::unfinished::Unfinished;
use cellsim_core::exec::{self, Execution, Image, Launch};
use cellsim_core::{Activity, Cycles, EffAddr, FaultKind, Machine, Options, Outcome, Work};
use cellsim_files::{Error, Result, Text};
use cellsim_toolchain::Includes;
use serde::{Deserialize, Serialize};
use serde_with::rust::maps_duplicate_key_is_error;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

const FORMAT: u32 = 1;
const MAX_SUBMISSION_BYTES: u64 = 1 << 20;
const MOST_WARNINGS: usize = 50;
/// The limit on a test that has no budget. With one, it is a multiple of that.
const USUAL_MAX_CYCLES: u64 = 20_000_000;
const USUAL_MAX_CYCLES_OF_PROCESS: u64 = 500_000_000;
const BUDGETS_ALLOWED: u64 = 30;

/// A test's outcome, cycles and feedback.
type Judged = (&'static str, u64, String);

/// Big-endian words.
#[derive(Clone, Debug, Deserialize)]
pub(crate) enum Data {
    Words(Vec<i64>),
    Floats(Vec<f32>),
}

impl Data {
    fn words(&self) -> Vec<u32> {
        match self {
            Data::Words(words) => words.iter().map(|word| *word as u32).collect(),
            Data::Floats(floats) => floats.iter().map(|float| float.to_bits()).collect(),
        }
    }

    /// The first place where `found` differs, in words.
    fn differs(&self, found: &[u32], tolerance: f64) -> Option<(usize, String)> {
        self.words().into_iter().zip(found).enumerate().find_map(|(index, (wanted, &found))| {
            let [wanted_float, found_float] = [wanted, found].map(|word| f64::from(f32::from_bits(word)));
            let is_close = (found_float - wanted_float).abs() <= tolerance * wanted_float.abs();
            match self {
                Data::Words(_) => (wanted != found).then(|| (index, format!("is {found} ({found:#x}), and should be {wanted} ({wanted:#x})"))),
                Data::Floats(_) => (!is_close).then(|| (index, format!("is {found_float}, and should be {wanted_float} within a share of {tolerance}"))),
            }
        })
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Expected {
    #[serde(with = "maps_duplicate_key_is_error")]
    pub memory: BTreeMap<u32, Data>,
    /// The leading words of registers of SPE 0.
    #[serde(with = "maps_duplicate_key_is_error")]
    pub registers: BTreeMap<u8, Data>,
    /// Everything that SPE 0 sends.
    pub mailbox: Option<Data>,
    pub stdout: Option<String>,
    /// A whole program's status, which is otherwise to be 0.
    pub exit: Option<i32>,
    /// The text of files that it leaves.
    #[serde(with = "maps_duplicate_key_is_error")]
    pub files: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Test {
    pub name: String,
    pub points: Option<f64>,
    pub spes: Option<usize>,
    #[serde(with = "maps_duplicate_key_is_error")]
    pub memory: BTreeMap<u32, Data>,
    pub mailbox: Vec<i64>,
    pub argp: Option<u64>,
    pub envp: Option<u64>,
    pub arguments: Vec<String>,
    pub stdin: String,
    #[serde(with = "maps_duplicate_key_is_error")]
    pub files: BTreeMap<String, String>,
    pub expect: Expected,
    pub tolerance: f64,
    pub cycle_budget: Option<u64>,
    /// A lab's budget for C.
    #[serde(skip)]
    pub cycle_budget_in_c: Option<u64>,
    /// Shown with a wrong answer.
    pub hint: String,
}

/// Tests, with their inputs, answers, budgets and points.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Assignment {
    format: u32,
    machine: Option<String>,
    program: Option<String>,
    pub(crate) failing_warnings: Vec<String>,
    pub(crate) tests: Vec<Test>,
}

/// How one test went.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The test's name.
    pub test: String,
    /// `passed`, `wrong-answer`, `over-budget`, `warning`, `fault`, `deadlock`, `cycle-limit` or `not-assembled`.
    pub outcome: &'static str,
    /// The points earned.
    pub points: f64,
    /// The run's length.
    pub cycles: u64,
    /// What differed, and perhaps why.
    pub feedback: String,
    #[serde(skip)]
    input: Input,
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
        let failed = (1..)
            .zip(&self.tests)
            .filter(|(_, test)| !["passed", "not-assembled"].contains(&test.outcome));
        let line = |(number, test): (usize, &Verdict)| {
            Ok(format!(
                "To debug {}:\n  {}\n",
                test.test,
                test.input.debug_command(program, folder, number)?
            ))
        };
        failed.map(line).collect()
    }
}

impl std::fmt::Display for Mark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.warnings.lines().try_for_each(|line| writeln!(f, "{line}"))?;
        for (index, Verdict { test, outcome, cycles, feedback, .. }) in
            self.tests.iter().enumerate()
        {
            writeln!(f, "{test}: {}, {cycles} cycles", outcome.replace('-', " "))?;
            let is_new = self.tests[..index].iter().all(|earlier| earlier.feedback != *feedback);
            feedback.lines().filter(|_| is_new).try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        writeln!(f, "{} of {} points", self.points, self.possible)
    }
}

impl Test {
    fn input(&self, machine: &Machine, is_process: bool) -> Input {
        let spes = self.spes.unwrap_or(if is_process { machine.spe_count() } else { 1 });
        let usual_limit = if is_process { USUAL_MAX_CYCLES_OF_PROCESS } else { USUAL_MAX_CYCLES };
        let bytes = |data: &Data| data.words().into_iter().flat_map(u32::to_be_bytes).collect();
        let limit =
            self.cycle_budget.map_or(usual_limit, |budget| budget.saturating_mul(BUDGETS_ALLOWED));
        Input {
            machine: machine.name.clone(),
            spes,
            argp: self.argp.unwrap_or(USUAL_ARGP),
            envp: self.envp.unwrap_or(spes as u64),
            memory: self
                .memory
                .iter()
                .map(|(address, data)| (EffAddr((*address).into()), bytes(data)))
                .collect(),
            mail: Data::Words(self.mailbox.clone()).words(),
            max_cycles: Cycles(limit),
            process: is_process.then(|| ProcessInput {
                arguments: self.arguments.clone(),
                stdin: self.stdin.clone(),
                files: self.files.clone(),
            }),
        }
    }

    /// Why it would give marks that its author did not mean.
    fn flaw(&self) -> Option<&'static str> {
        let Expected { memory, registers, mailbox, stdout, exit, files } = &self.expect;
        let (mail, mut expected) = (
            Data::Words(self.mailbox.clone()),
            memory.values().chain(registers.values()).chain(mailbox).peekable(),
        );
        let expects_more = stdout.is_some() || exit.is_some() || !files.is_empty();
        if expected.peek().is_none() && !expects_more && self.cycle_budget.is_none() {
            return Some("checks nothing; give it `expect` or a `cycle_budget`");
        }
        if memory.values().chain(registers.values()).any(|data| data.words().is_empty()) {
            return Some(
                "expects an empty list in memory or a register, which any program meets; fill it",
            );
        }
        let fits = |data: &Data| match data {
            Data::Words(words) => {
                words.iter().all(|word| (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(word))
            }
            Data::Floats(floats) => floats.iter().all(|float| float.is_finite()),
        };
        if !expected.chain(self.memory.values()).chain([&mail]).all(fits) {
            return Some(
                "has a word of over 32 bits, or a float that is not finite; write such a float's bits in `Words`",
            );
        }
        let is_amount = |amount: f64| amount.is_finite() && amount >= 0.0;
        (!is_amount(self.points.unwrap_or(1.0)) || !is_amount(self.tolerance))
            .then_some("needs `points` and a `tolerance` of 0 or more")
            .or(self.flaw_for_process())
    }

    fn wrong_answer(&self, run: &Execution<()>) -> Option<String> {
        let (Expected { memory, registers, mailbox, stdout, .. }, spe) =
            (&self.expect, run.spes.first()?);
        let in_memory = memory.iter().find_map(|(address, data)| {
            let (index, how) = data.differs(
                &run.memory.read_words(EffAddr((*address).into()), data.words().len()),
                self.tolerance,
            )?;
            Some(format!("word {index} from {address:#x} in main memory {how}"))
        });
        let in_registers = registers.iter().find_map(|(number, data)| {
            let (index, how) =
                data.differs(&spe.registers.get(usize::from(*number))?.words(), self.tolerance)?;
            Some(format!("word {index} of ${number} {how}"))
        });
        let in_mail =
            mailbox.as_ref().and_then(|data| match data.differs(&spe.mailbox, self.tolerance) {
                Some((index, how)) => Some(format!("mailbox word {index} {how}")),
                None => (data.words().len() != spe.mailbox.len()).then(|| {
                    format!(
                        "{} mailbox words were sent, and {} should be",
                        spe.mailbox.len(),
                        data.words().len()
                    )
                }),
            });
        let printed = String::from_utf8_lossy(&spe.stdout);
        let in_text = stdout.as_ref().filter(|text| **text != printed).map(|text| {
            format!("the output is {:?}, and should be {text:?}", cellsim_files::excerpt(&printed))
        });
        in_memory.or(in_registers).or(in_mail).or(in_text)
    }
}

impl Assignment {
    /// Reads a lecturer's file.
    pub fn read(path: &Path) -> Result<Assignment> {
        let text = Text::read_settings(path)?;
        let remedy = "write (tests: [(mailbox: [1, 2], expect: (mailbox: Words([3])))])";
        let assignment = text.parse_ron(FORMAT, |own: &Assignment| own.format, remedy)?;
        assignment
            .objection()
            .map_or(Ok(assignment), |why| Err(Error::input(format!("{}: {why}", text.name))))
    }

    fn machine(&self) -> Option<Machine> {
        Machine::preset(self.machine.as_deref().unwrap_or("cell"))
    }

    fn objection(&self) -> Option<String> {
        let Some(machine) = self.machine() else {
            return Some("`machine` is cell, ps3, qs20 or qs22".into());
        };
        if self.program().is_some_and(|path| crate::workspace::plain_path(path).is_none()) {
            return Some("`program` is a path within a student's folder, such as \"sort\"".into());
        }
        if let Some((number, flaw)) =
            (1..).zip(&self.tests).find_map(|(number, test)| Some((number, test.flaw()?)))
        {
            return Some(format!("test {number} {flaw}"));
        }
        let is_wrong = |test: &&Test| {
            let Expected { memory, registers, .. } = &test.expect;
            let outside = |(address, data): (&u32, &Data)| {
                address % 4 != 0
                    || u64::from(*address) + 4 * data.words().len() as u64 > machine.memory_bytes()
            };
            test.memory.iter().chain(memory).any(outside)
                || registers.iter().any(|(number, data)| *number > 127 || data.words().len() > 4)
                || !(1..=machine.spe_count()).contains(&test.spes.unwrap_or(1))
        };
        match self.failing_warnings.iter().find(|kind| kind_named(kind).is_none()) {
            _ if self.tests.is_empty() => Some("has no `tests`".into()),
            Some(kind) => Some(format!("`{kind}` is no warning; write one such as \"dma-race\"")),
            None => self.tests.iter().find(is_wrong).map(|test| {
                format!(
                    "test `{}` names an address, register or number of SPEs that the machine lacks",
                    test.name
                )
            }),
        }
    }

    /// Marks one file. Whatever is wrong with it costs only its own points, and it can read no other file.
    pub fn mark(&self, path: &Path) -> Mark {
        let bytes = self.machine().unwrap_or_default().local_store_bytes();
        self.mark_loaded(path, || {
            let assembled = cellsim_toolchain::load(path, Includes::Refused, bytes)?;
            let shown = assembled.warnings.iter().take(MOST_WARNINGS);
            Ok((
                assembled.image,
                shown.map(|own| format!("{}\n", own.to_string().trim_end())).collect(),
            ))
        })
    }

    /// Marks a file of C. `compile` gives its program and its warnings, and must keep it from
    /// reading other files and from taking long.
    pub fn mark_compiled(
        &self,
        path: &Path,
        compile: impl FnOnce() -> Result<(Image, String)>,
    ) -> Mark {
        let mut in_c = self.clone();
        for test in &mut in_c.tests {
            test.cycle_budget = test.cycle_budget_in_c.or(test.cycle_budget);
        }
        in_c.mark_loaded(path, compile)
    }

    fn mark_loaded(&self, path: &Path, load: impl FnOnce() -> Result<(Image, String)>) -> Mark {
        let (machine, mut warnings) = (self.machine().unwrap_or_default(), String::new());
        let image = match path.symlink_metadata() {
            Ok(about) if about.is_file() && about.len() <= MAX_SUBMISSION_BYTES => {
                load().map(|(image, own)| {
                    warnings = own;
                    Arc::new(image)
                })
            }
            _ => Err(Error::input(format!(
                "{}: a submission is one plain file of up to 1 MiB, or a folder with just one program",
                path.display()
            ))),
        };
        self.verdicts(warnings, |test| {
            let judged = match &image {
                Err(error) => ("not-assembled", 0, error.to_string()),
                Ok(_) if test.needs_process() => {
                    ("wrong-answer", 0, "this test is for a whole program, not an SPU's".into())
                }
                Ok(image) => self.run(test, image, &machine),
            };
            (judged, test.input(&machine, false))
        })
    }

    fn verdicts(&self, warnings: String, run: impl Fn(&Test) -> (Judged, Input)) -> Mark {
        let verdict = |(number, test): (usize, &Test)| {
            let ((outcome, cycles, feedback), input) = run(test);
            let name =
                if test.name.is_empty() { format!("test {number}") } else { test.name.clone() };
            Verdict {
                test: name,
                outcome,
                points: if outcome == "passed" { test.points.unwrap_or(1.0) } else { 0.0 },
                cycles,
                feedback,
                input,
            }
        };
        let tests: Vec<Verdict> = (1..).zip(&self.tests).map(verdict).collect();
        Mark {
            points: tests.iter().fold(0.0, |sum, test| sum + test.points),
            possible: self.tests.iter().map(|test| test.points.unwrap_or(1.0)).sum(),
            tests,
            warnings,
        }
    }

    fn run(&self, test: &Test, image: &Arc<Image>, machine: &Machine) -> Judged {
        let Input { spes, argp, envp, memory, mail, max_cycles, .. } = test.input(machine, false);
        let (mut options, mut launch) =
            (Options::simulated(machine.clone(), spes), Launch::new(Arc::clone(image)));
        (options.max_cycles, launch.argp, launch.envp) = (Some(max_cycles), argp, envp);
        launch.warn_unaligned = self.fails_on(FaultKind::UnalignedAccess);
        let unfinished = Arc::new(Mutex::new(Unfinished::default()));
        options.observer = Some(unfinished.clone());
        let run = exec::exec(&options, &launch, &memory, &mail);
        let unfinished = unfinished.lock().ok().and_then(|mut seen| seen.complaint.take());
        self.judge(test, &run.outcome, unfinished, test.wrong_answer(&run))
    }

    fn fails_on(&self, kind: FaultKind) -> bool {
        self.failing_warnings.iter().any(|name| kind_named(name) == Some(kind))
    }

    /// `unfinished` tells of a transfer that was not waited for, and `wrong` of a wrong answer.
    fn judge(
        &self,
        test: &Test,
        run: &Outcome<()>,
        unfinished: Option<String>,
        wrong: Option<String>,
    ) -> Judged {
        let stats = run.stats.clone().unwrap_or_default();
        let warning = run.warnings.iter().find(|warning| self.fails_on(warning.kind));
        let (outcome, feedback) = match (&run.result, warning, wrong) {
            (Err(fault), ..) if fault.kind == FaultKind::Deadlock => {
                ("deadlock", fault.to_string())
            }
            (Err(fault), ..) if fault.kind == FaultKind::CycleLimit => (
                "cycle-limit",
                format!(
                    "the program was stopped after {} cycles; look for an endless loop",
                    stats.cycles
                ),
            ),
            (Err(fault), ..) => ("fault", fault.to_string()),
            (_, Some(warning), _) => ("warning", warning.to_string()),
            _ if let Some(complaint) = unfinished.filter(|_| self.fails_on(FaultKind::DmaRace)) => {
                ("warning", complaint)
            }
            (_, _, Some(wrong)) => ("wrong-answer", format!("{wrong}\n{}", test.hint)),
            _ if let Some(budget) = test.cycle_budget.filter(|budget| stats.cycles.0 > *budget) => {
                let spes = stats.cores.iter().skip(1).filter(|spe| spe.instructions > 0);
                let (whose, work): (_, Work) = match spes.copied().sum() {
                    Work { instructions: 0, .. } => {
                        ("PPE", stats.cores.iter().take(1).copied().sum())
                    }
                    work => ("SPE", work),
                };
                let (cause, cycles) = work
                    .activities()
                    .filter(|(activity, _)| *activity != Activity::DualIssue)
                    .max_by_key(|(_, cycles)| *cycles)
                    .unwrap_or((Activity::Idle, 0));
                let share = 100 * cycles / work.cycles().0.max(1);
                (
                    "over-budget",
                    format!(
                        "the answer is right, but the budget is {budget} cycles\n{share}% of the {whose} cycles are `{}`; `cellsim exec --profile` shows where",
                        cause.name()
                    ),
                )
            }
            _ => ("passed", String::new()),
        };
        (outcome, stats.cycles.0, feedback)
    }
}

fn kind_named(name: &str) -> Option<FaultKind> {
    FaultKind::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name))
        .ok()
}
