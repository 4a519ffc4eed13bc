//! An assignment's tests, and the folder that holds them.

pub(crate) mod data;
mod export;
pub(crate) mod folder;
pub(crate) mod test;

use crate::input::Input;
use crate::program::Program;
use cellsim_core::{FaultKind, Machine};
use cellsim_files::Result;
use folder::Folder;
use serde::{Deserialize, Serialize};
use std::path::Path;
use test::{Test, is_default, stored};

const FORMAT: u32 = 2;
/// After repeats.
const MOST_TESTS: u64 = 10_000;
/// From format 2 on, a whole program's arguments and input may name the test's seed.
const SEED: &str = "{seed}";

stored! {
    /// Tests, with their inputs, answers, budgets and points.
    pub struct Assignment {
        format: u32,
        machine: Option<String>,
        program: Option<String>,
        /// Whether each program begins with the `prelude.s` or `prelude.c` in the folder above.
        prelude: bool,
        failing_warnings: Vec<String>,
        tests: Vec<Test>,
    }
}

fn kind_named(name: &str) -> Option<FaultKind> {
    FaultKind::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name))
        .ok()
}

impl Assignment {
    /// Reads a lecturer's file or folder, with the inputs of seed 1. A solution that gives answers
    /// must be in assembly.
    pub fn read(path: &Path) -> Result<Assignment> {
        Folder::read(path)?.assignment(1, &Program::assembled)
    }

    /// The executable's path within a student's folder, if the lecturer has named it.
    pub fn program(&self) -> Option<&str> {
        self.program.as_deref()
    }

    /// Whether only a whole program could pass.
    pub fn is_for_whole_programs(&self) -> bool {
        self.tests.iter().all(Test::needs_process)
    }

    /// The same without its hidden tests.
    pub fn shown(mut self) -> Assignment {
        self.tests.retain(|test| !test.hidden);
        self
    }

    /// Each test's name and input.
    #[doc(hidden)]
    pub fn inputs(&self) -> impl Iterator<Item = (String, Input)> {
        let machine = self.preset().unwrap_or_default();
        (self.tests.iter().enumerate()).map(move |(index, test)| {
            (self.name_of(index), test.input(&machine, test.needs_process(), false))
        })
    }

    pub(crate) fn name_of(&self, index: usize) -> String {
        let name = &self.tests[index].name;
        if name.is_empty() { format!("test {}", index + 1) } else { name.clone() }
    }

    pub(crate) fn preset(&self) -> Option<Machine> {
        Machine::preset(self.machine.as_deref().unwrap_or("cell"))
    }

    pub(crate) fn fails_on(&self, kind: FaultKind) -> bool {
        self.failing_warnings.iter().any(|name| kind_named(name) == Some(kind))
    }

    /// What is wrong with the file as a whole.
    fn objection(&self) -> Option<String> {
        let unknown = self.failing_warnings.iter().find(|kind| kind_named(kind).is_none());
        let mut named = self.tests.iter().flat_map(Test::named_files);
        let outside =
            named.find(|path| crate::workspace::plain_path(path).as_deref() != Some(path));
        Some(match () {
            () if self.preset().is_none() => "`machine` is cell, ps3, qs20 or qs22".into(),
            () if self.program().is_some_and(|own| crate::workspace::plain_path(own).is_none()) => {
                "`program` is a path within a student's folder, such as \"sort\"".into()
            }
            () if self.tests.is_empty() => "has no `tests`".into(),
            () if self.tests.iter().any(|test| test.repeat == Some(0))
                || self.count() > MOST_TESTS =>
            {
                format!("needs a `repeat` of 1 or more, and at most {MOST_TESTS} tests in all")
            }
            () if let Some(kind) = unknown => {
                format!("`{kind}` is no warning; write one such as \"dma-race\"")
            }
            () => format!(
                "`{}` is no path within the assignment's folder; write one such as \"inputs/a.bin\"",
                cellsim_files::excerpt(outside?)
            ),
        })
    }

    fn count(&self) -> u64 {
        self.tests.iter().map(|test| u64::from(test.repeat.unwrap_or(1))).sum()
    }

    /// The same with repeats spelt out, and with a seed in each test. Two values of `seed` share no input.
    fn seeded(&self, seed: u32) -> Assignment {
        let (first, mut tests) = (u64::from(seed) * self.count() + 1, Vec::new());
        for test in &self.tests {
            for round in 0..u64::from(test.repeat.unwrap_or(1)) {
                let seed =
                    test.seed.map_or(first + tests.len() as u64, |own| own.wrapping_add(round));
                let mut copy = Test { repeat: None, seed: Some(seed), ..test.clone() };
                if test.repeat.is_some() && !test.name.is_empty() {
                    copy.name = format!("{} {}", test.name, round + 1);
                }
                for text in copy.arguments.iter_mut().chain([&mut copy.stdin]) {
                    if self.format >= 2 {
                        *text = text.replace(SEED, &seed.to_string());
                    }
                }
                tests.push(copy);
            }
        }
        Assignment { tests, ..self.clone() }
    }
}
