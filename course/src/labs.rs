//! The exercises. Each is one file for each language, from which the handout, the starter and the solution are cut.
//!
//! A line that starts with `#:` is the handout's. One that starts with `-` is only in the starter,
//! and one that starts with `+` only in the solution.

use crate::Assignment;
use crate::marking::{Data, Test};

const INPUT: u32 = 0x1_0000;
const OUTPUT: u32 = 0x10_0000;
const SEEDS: u64 = 3;

/// An exercise in SPU assembly, or in C.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Lab {
    /// The name after `cellsim lab start`.
    pub name: &'static str,
    /// The most cycles that a solution may take.
    pub cycle_budget: u64,
    text: &'static str,
    /// The file to edit, and the lines that it starts with.
    file: (&'static str, &'static str),
    /// The budget and the text in C.
    c: Option<(u64, &'static str)>,
    /// Makes a test from seeded numbers.
    test: fn(&mut fastrand::Rng) -> Test,
}

macro_rules! lab {
    ($name:literal, $budget:literal, in C $c_budget:literal, $test:expr) => {
        Lab {
            c: Some(($c_budget, include_str!(concat!("../labs/c/", $name, ".lab")))),
            ..lab!($name, $budget, $test)
        }
    };
    ($name:literal, $budget:literal, $test:expr) => {
        Lab {
            name: $name,
            cycle_budget: $budget,
            text: include_str!(concat!("../labs/", $name, ".lab")),
            file: ("program.s", include_str!("../labs/prelude.s")),
            c: None,
            test: $test,
        }
    };
}

/// Every lab, in the order of a course.
pub const LABS: &[Lab] = &[
    lab!("simd", 4000, in C 1650, |random| mapped(random, 256, |word| 2 * word + 1)),
    lab!("branches", 6500, in C 4500, |random| mapped(random, 1024, |word| word.min(500))),
    lab!("dual-issue", 3000, |random| mapped(random, 1024, |word| word + 7)),
    lab!("first-dma", 2500, in C 3000, |random| mapped(random, 256, |word| word)),
    lab!("mailboxes", 30_000, in C 30_000, running_totals),
    lab!("double-buffering", 245_000, in C 125_000, |random| mapped(random, 65_536, |word| 3 * word)),
    lab!("dma-lists", 7500, in C 9000, gathered),
    lab!("race-and-deadlock", 4000, in C 4500, |random| {
        let mut test = mapped(random, 256, |word| word + 1);
        test.expect.mailbox = Some(Data::Words(vec![256]));
        test
    }),
    lab!("scaling", 110_000, in C 90_000, |random| Test {
        spes: Some(8),
        ..mapped(random, 32_768, |word| (0..8).fold(word, |word, _| (5 * word + 1) & 0xffff))
    }),
];

fn numbers(random: &mut fastrand::Rng, count: usize) -> Vec<i64> {
    (0..count).map(|_| random.i64(0..1000)).collect()
}

fn transformed(input: Vec<i64>, output: Vec<i64>) -> Test {
    let mut test = Test { memory: [(INPUT, Data::Words(input))].into(), ..Test::default() };
    test.expect.memory = [(OUTPUT, Data::Words(output))].into();
    test.hint = "If the value is zero, check the put. If the first words are right, check the loop's step and end. Otherwise check the arithmetic.".into();
    test
}

fn mapped(random: &mut fastrand::Rng, count: usize, change: fn(i64) -> i64) -> Test {
    let input = numbers(random, count);
    transformed(input.clone(), input.into_iter().map(change).collect())
}

fn gathered(random: &mut fastrand::Rng) -> Test {
    let input = numbers(random, 64 * 64);
    transformed(input.clone(), input.chunks(64).flat_map(|row| row[..4].to_vec()).collect())
}

fn running_totals(random: &mut fastrand::Rng) -> Test {
    let count = random.usize(5..12);
    let words: Vec<i64> = numbers(random, count).into_iter().map(|word| word + 1).collect();
    let mut test = Test {
        mailbox: [&words[..], &[0]].concat(),
        hint: "Send one total for each word but the closing 0.".into(),
        ..Test::default()
    };
    test.expect.mailbox =
        Some(Data::Words((1..=count).map(|taken| words[..taken].iter().sum()).collect()));
    test
}

impl Lab {
    /// The same exercise in C, unless a compiler would do its task.
    pub fn in_c(&self) -> Option<Lab> {
        let (cycle_budget, text) = self.c?;
        Some(Lab {
            cycle_budget,
            text,
            file: ("program.c", include_str!("../labs/c/prelude.c")),
            ..*self
        })
    }

    fn handout_lines(&self) -> impl Iterator<Item = &'static str> {
        self.text
            .lines()
            .filter_map(|line| line.strip_prefix("#:"))
            .map(|line| line.strip_prefix(' ').unwrap_or(line))
    }

    /// One line on what it teaches.
    pub fn title(&self) -> &'static str {
        self.handout_lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    /// The task, in Markdown.
    pub fn handout(&self) -> String {
        let task: String = self.handout_lines().map(|line| format!("{line}\n")).collect();
        let file = self.file.0;
        format!(
            "{task}\nEdit `{file}`, and run `cellsim lab check .` in this folder. It tries seeded inputs, and\n\
             each run may take {} cycles. `cellsim timing {file}`, `cellsim exec {file} --profile` and\n\
             `cellsim debug {file}` show what the program does. A failed check prints the `debug` command\n\
             that loads its input.\n",
            self.cycle_budget
        )
    }

    /// The starter, or the solution.
    pub fn program(&self, solved: bool) -> String {
        let (own, other) = if solved { ('+', '-') } else { ('-', '+') };
        let lines = self
            .file
            .1
            .lines()
            .chain(self.text.lines())
            .filter(|line| !line.starts_with("#:") && !line.starts_with(other));
        lines.map(|line| format!("{}\n", line.strip_prefix(own).unwrap_or(line))).collect()
    }

    /// Its check, on the inputs that `seed` gives.
    pub fn assignment(&self, seed: u32) -> Assignment {
        let test = |number| Test {
            name: format!("input {number}"),
            cycle_budget: Some(self.cycle_budget),
            cycle_budget_in_c: self.c.map(|(budget, _)| budget),
            ..(self.test)(&mut fastrand::Rng::with_seed(u64::from(seed) * SEEDS + number))
        };
        let mut assignment = Assignment::default();
        (assignment.tests, assignment.failing_warnings) = (
            (1..=SEEDS).map(test).collect(),
            vec!["dma-race".into(), "invalid-instruction".into()],
        );
        assignment
    }
}
