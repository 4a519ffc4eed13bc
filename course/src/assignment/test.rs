//! One test: its inputs, and what it expects.

use super::data::{Data, MOST_WORDS, Seeded, fits_word};
use crate::input::{Input, ProcessInput};
use crate::marking::method::Requirement;
use crate::workspace::plain_path;
use cellsim_core::{Cycles, EffAddr, Machine};
use serde::{Deserialize, Serialize};
use serde_with::rust::maps_duplicate_key_is_error;
use std::collections::BTreeMap;

/// The limit on a test that has no budget. With one, it is a multiple of that.
const USUAL_MAX_CYCLES: u64 = 20_000_000;
const USUAL_MAX_CYCLES_OF_PROCESS: u64 = 500_000_000;
const BUDGETS_ALLOWED: u64 = 30;

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A structure of an assignment's file. A field may be left out, and is if it has its default.
macro_rules! stored {
    ($(#[$about:meta])* $reach:vis struct $name:ident { $($(#[$note:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        $reach struct $name {
            $($(#[$note])* #[serde(skip_serializing_if = "is_default")] pub(crate) $field: $kind,)*
        }
    };
}

pub(super) use stored;

stored! {
    pub(crate) struct Expected {
        #[serde(with = "maps_duplicate_key_is_error")]
        memory: BTreeMap<u32, Data>,
        /// The leading words of registers of SPE 0.
        #[serde(with = "maps_duplicate_key_is_error")]
        registers: BTreeMap<u8, Data>,
        /// Everything that SPE 0 sends.
        mailbox: Option<Data>,
        stdout: Option<String>,
        /// A whole program's status, which is otherwise to be 0.
        exit: Option<i32>,
        /// The text of files that it leaves.
        #[serde(with = "maps_duplicate_key_is_error")]
        files: BTreeMap<String, String>,
    }
}

/// So many words or floats.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Count {
    Words(usize),
    Floats(usize),
}

impl Count {
    pub fn get(self) -> usize {
        let (Count::Words(count) | Count::Floats(count)) = self;
        count
    }

    pub fn of(self, words: &[u32]) -> Data {
        Data::of_words(&words[..self.get().min(words.len())], matches!(self, Count::Floats(_)))
    }
}

stored! {
    /// What is expected to be as the lecturer's solution leaves it.
    pub(crate) struct LikeSolution {
        #[serde(with = "maps_duplicate_key_is_error")]
        memory: BTreeMap<u32, Count>,
        #[serde(with = "maps_duplicate_key_is_error")]
        registers: BTreeMap<u8, Count>,
        mailbox: bool,
        stdout: bool,
        files: Vec<String>,
    }
}

stored! {
    pub(crate) struct Test {
        name: String,
        points: Option<f64>,
        /// Only `grade` runs it, and students never get it.
        hidden: bool,
        /// Stands for so many tests, each with a seed of its own.
        repeat: Option<u32>,
        seed: Option<u64>,
        spes: Option<usize>,
        #[serde(with = "maps_duplicate_key_is_error")]
        memory: BTreeMap<u32, Data>,
        /// Sent before `mailbox`.
        mailbox_first: Option<Data>,
        mailbox: Vec<i64>,
        argp: Option<u64>,
        envp: Option<u64>,
        arguments: Vec<String>,
        stdin: String,
        #[serde(with = "maps_duplicate_key_is_error")]
        files: BTreeMap<String, String>,
        /// Each is a copy of a file in the assignment's folder.
        #[serde(with = "maps_duplicate_key_is_error")]
        files_from: BTreeMap<String, String>,
        #[serde(skip)]
        copied_files: BTreeMap<String, Vec<u8>>,
        expect: Expected,
        like_solution: LikeSolution,
        tolerance: f64,
        cycle_budget: Option<u64>,
        cycle_budget_in_c: Option<u64>,
        require: Vec<Requirement>,
        /// Shown with a wrong answer.
        hint: String,
    }
}

impl Expected {
    pub fn data(&self) -> impl Iterator<Item = &Data> {
        self.memory.values().chain(self.registers.values()).chain(&self.mailbox)
    }

    pub fn data_mut(&mut self) -> impl Iterator<Item = &mut Data> {
        self.memory.values_mut().chain(self.registers.values_mut()).chain(&mut self.mailbox)
    }
}

impl Test {
    fn data(&self) -> impl Iterator<Item = &Data> {
        self.memory.values().chain(&self.mailbox_first).chain(self.expect.data())
    }

    /// The files of the assignment's folder that it names.
    pub fn named_files(&self) -> impl Iterator<Item = &str> {
        self.data().filter_map(Data::file).chain(self.files_from.values().map(String::as_str))
    }

    /// Draws its numbers, and reads its files.
    pub fn fill<'f>(
        &mut self,
        read: impl Fn(&str) -> Result<&'f [u8], String>,
    ) -> Result<(), String> {
        let random = &mut Seeded(self.seed.unwrap_or(0));
        let inputs = self.memory.values_mut().chain(&mut self.mailbox_first);
        for data in inputs.chain(self.expect.data_mut()) {
            data.make_literal(random, &read)?;
        }
        for (name, path) in std::mem::take(&mut self.files_from) {
            self.copied_files.insert(name, read(&path)?.into());
        }
        Ok(())
    }

    /// The size of its inputs and answers.
    pub fn bytes(&self) -> usize {
        let taken = self.like_solution.memory.values().map(|count| count.get());
        let words: usize = self.data().map(|data| data.words().len()).chain(taken).sum();
        4 * words + self.copied_files.values().map(Vec::len).sum::<usize>()
    }

    pub fn needs_solution(&self) -> bool {
        !is_default(&self.like_solution)
    }

    /// Whether it needs nothing more of its folder.
    pub fn is_complete(&self) -> bool {
        self.data().all(Data::is_literal) && self.files_from.is_empty() && !self.needs_solution()
    }

    pub fn budget(&self, is_c: bool) -> Option<u64> {
        self.cycle_budget_in_c.filter(|_| is_c).or(self.cycle_budget)
    }

    pub fn input(&self, machine: &Machine, is_process: bool, is_c: bool) -> Input {
        let spes = self.spes.unwrap_or(if is_process { machine.spe_count() } else { 1 });
        let usual_limit = if is_process { USUAL_MAX_CYCLES_OF_PROCESS } else { USUAL_MAX_CYCLES };
        let limit =
            self.budget(is_c).map_or(usual_limit, |budget| budget.saturating_mul(BUDGETS_ALLOWED));
        let written = self.files.iter().map(|(name, text)| (name.clone(), text.clone().into()));
        let last_mail = self.mailbox.iter().map(|word| *word as u32);
        let placed = |(address, data): (&u32, &Data)| (EffAddr((*address).into()), data.bytes());
        Input {
            machine: machine.clone(),
            spes,
            argp: self.argp.unwrap_or(Input::USUAL_ARGP),
            envp: self.envp,
            memory: self.memory.iter().map(placed).collect(),
            mail: self.mailbox_first.iter().flat_map(Data::words).chain(last_mail).collect(),
            max_cycles: Some(Cycles(limit)),
            files: written.chain(self.copied_files.clone()).collect(),
            process: ProcessInput {
                // No student's name may change the cycles.
                name: "./program".into(),
                arguments: self.arguments.clone(),
                stdin: self.stdin.clone(),
            },
        }
    }

    /// Whether it has something that only a whole program can be given, or can show.
    pub fn needs_process(&self) -> bool {
        let Expected { exit, files, .. } = &self.expect;
        let given = [self.arguments.len(), self.stdin.len(), self.files.len()];
        let copied = [self.files_from.len(), self.copied_files.len()];
        let left = [files.len(), self.like_solution.files.len()];
        given != [0; 3] || copied != [0; 2] || left != [0; 2] || exit.is_some()
    }

    /// The same for an SPU program.
    pub fn needs_spu(&self) -> bool {
        let LikeSolution { memory, registers, mailbox, .. } = &self.like_solution;
        [self.mailbox.len(), memory.len(), registers.len()] != [0; 3]
            || *mailbox
            || self.data().next().is_some()
            || self.argp.or(self.envp).is_some()
    }

    /// Why it would give marks that its author did not mean.
    pub fn flaw(&self) -> Option<&'static str> {
        let (Expected { memory, registers, files, .. }, like) = (&self.expect, &self.like_solution);
        let fits = |data: &Data| match data {
            Data::Words(words) => words.iter().copied().all(fits_word),
            Data::Floats(floats) => floats.iter().all(|float| float.is_finite()),
            _ => true,
        };
        let is_amount = |amount: f64| amount.is_finite() && amount >= 0.0;
        let is_bare = is_default(&self.expect) && !self.needs_solution() && self.require.is_empty();
        let mut counts = like.memory.values().chain(like.registers.values()).map(|own| own.get());
        let inputs = self.files.keys().chain(self.copied_files.keys());
        let mut paths = inputs.chain(files.keys()).chain(&like.files);
        let flaws = [
            (
                is_bare && self.cycle_budget.is_none(),
                "checks nothing; give it `expect`, `like_solution` or a `cycle_budget`",
            ),
            (
                memory.values().chain(registers.values()).any(|data| data.words().is_empty())
                    || counts.any(|count| count == 0),
                "expects an empty list in memory or a register, which any program meets; fill it",
            ),
            (
                !self.data().all(fits) || !self.mailbox.iter().copied().all(fits_word),
                "has a word of over 32 bits, or a float that is not finite; write such a float's bits in `Words`",
            ),
            (
                !is_amount(self.points.unwrap_or(1.0)) || !is_amount(self.tolerance),
                "needs `points` and a `tolerance` of 0 or more",
            ),
            (
                !self.require.iter().all(|own| own.makes_sense()),
                "requires a count below 0, or a share outside 0 to 1; write 50% as 0.5",
            ),
            (
                self.needs_process() && self.needs_spu(),
                "has fields for an SPU program and fields for a whole one; keep one kind",
            ),
            (
                paths.any(|path| plain_path(path).is_none_or(|own| own.is_empty())),
                "names a file outside the program's folder; use a plain name",
            ),
        ];
        flaws.into_iter().find_map(|(applies, flaw)| applies.then_some(flaw))
    }

    /// Whether it names only addresses, registers and SPEs that exist.
    pub fn fits(&self, machine: &Machine) -> bool {
        let (Expected { memory, registers, .. }, like) = (&self.expect, &self.like_solution);
        let given = self.memory.iter().chain(memory).map(|(at, data)| (*at, data.words().len()));
        let taken = || like.memory.iter().map(|(at, count)| (*at, count.get()));
        let is_inside = |(address, count): (u32, usize)| {
            address % 4 == 0 && u64::from(address) + 4 * count as u64 <= machine.memory_bytes()
        };
        let lanes = registers.iter().map(|(number, data)| (*number, data.words().len()));
        let mut lanes = lanes.chain(like.registers.iter().map(|(at, count)| (*at, count.get())));
        taken().all(|(_, count)| count <= MOST_WORDS)
            && given.chain(taken()).all(is_inside)
            && lanes.all(|(number, count)| number < 128 && count <= 4)
            && (1..=machine.spe_count()).contains(&self.spes.unwrap_or(1))
    }
}
