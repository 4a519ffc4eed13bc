//! An assignment with its handout, programs and input files. `docs/assignments.md` describes the folder.

use super::test::Test;
use super::{Assignment, FORMAT};
use crate::program::Program;
use cellsim_files::{Error, Result, Text, excerpt, read_bytes_up_to};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Contents by path, with `/` between folders.
pub type Files = BTreeMap<String, Vec<u8>>;
/// Makes a program of a solution's files.
pub type Build<'a> = &'a dyn Fn(Language, &Files) -> Result<Program>;

pub(super) const HANDOUTS: [&str; 2] = ["handout.md", "handout-c.md"];
const PRELUDES: [&str; 2] = ["../prelude.s", "../prelude.c"];
const PARTS: [&str; 3] = ["starter", "solution", "wrong"];
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_BYTES: usize = 256 << 20;
const MOST_FILES: usize = 1000;

/// What a student writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// `program.s`.
    Assembly,
    /// `program.c`, for the SPU.
    C,
    /// A Makefile, and C for the PPE and the SPEs.
    Whole,
}

impl Language {
    /// The file by which a folder is known to have a program in it.
    pub fn file(self) -> &'static str {
        match self {
            Language::Assembly => "program.s",
            Language::C => "program.c",
            Language::Whole => "Makefile",
        }
    }
}

/// An assignment's folder, in memory.
#[derive(Clone)]
pub struct Folder {
    /// The path of its tests, for messages.
    name: String,
    pub(super) written: Assignment,
    pub(super) files: Files,
}

/// The paths of the plain files in and below a folder. Hidden ones are left out.
fn list(top: &Path, folder: &str, found: &mut Vec<String>) {
    for entry in top.join(folder).read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        match entry.file_type() {
            _ if name.starts_with('.') || found.len() > MOST_FILES => {}
            Ok(kind) if kind.is_dir() => list(top, &format!("{folder}/{name}"), found),
            _ => found.push(format!("{folder}/{name}")),
        }
    }
}

impl Folder {
    /// The name of the file that holds the tests.
    pub const TESTS: &str = "assignment.ron";

    /// A folder that has only its tests so far. [`Folder::wanted`] says what else to [add](Folder::add).
    pub fn new(tests: &Text) -> Result<Folder> {
        let remedy = "mend that line; a whole file looks like (tests: [(mailbox: [1, 2], expect: (mailbox: Words([3])))])";
        let written = tests.parse_ron(FORMAT, |own: &Assignment| own.format, remedy)?;
        let folder = Folder { name: tests.name.clone(), written, files: Files::new() };
        folder.written.objection().map_or(Ok(()), |why| Err(folder.refusal(why)))?;
        Ok(folder)
    }

    /// Reads a folder, or the file of its tests.
    pub fn read(path: &Path) -> Result<Folder> {
        let tests = if path.is_dir() { path.join(Folder::TESTS) } else { path.into() };
        let (mut folder, top) =
            (Folder::new(&Text::read_settings(&tests)?)?, tests.with_file_name(""));
        let mut paths = folder.wanted();
        // The folders beside a file of format 1 are not its own.
        if folder.written.format >= 2 || path.is_dir() {
            PARTS.iter().for_each(|part| list(&top, part, &mut paths));
        }
        for path in BTreeSet::from_iter(paths).iter().filter(|path| top.join(path).is_file()) {
            folder.add(path, read_bytes_up_to(&top.join(path), MAX_FILE_BYTES)?.1)?;
        }
        Ok(folder)
    }

    /// The paths that it has a use for, if they exist. A whole program's other files are not listed.
    pub fn wanted(&self) -> Vec<String> {
        let tests = &self.written.tests;
        let parts = &PARTS[..if tests.iter().any(Test::needs_solution) { 2 } else { 1 }];
        let programs = parts.iter().flat_map(|part| {
            [Language::Assembly, Language::C].map(|language| format!("{part}/{}", language.file()))
        });
        let preludes = PRELUDES.into_iter().filter(|_| self.written.prelude);
        let named =
            HANDOUTS.into_iter().chain(preludes).chain(tests.iter().flat_map(Test::named_files));
        BTreeSet::from_iter(named.map(String::from).chain(programs)).into_iter().collect()
    }

    /// Gives it one of its files.
    pub fn add(&mut self, path: &str, bytes: Vec<u8>) -> Result<()> {
        self.files.insert(path.into(), bytes);
        if self.files.len() > MOST_FILES
            || self.files.values().map(Vec::len).sum::<usize>() > MAX_BYTES
        {
            let limit = format!("{MOST_FILES} files or {} MiB", MAX_BYTES >> 20);
            return Err(
                self.refusal(format!("has more than the limit of {limit}; use seeded inputs"))
            );
        }
        Ok(())
    }

    pub(super) fn refusal(&self, why: impl std::fmt::Display) -> Error {
        Error::input(format!("{}: {why}", self.name))
    }

    /// A file's text, with plain line ends.
    fn text(&self, path: &str) -> Option<String> {
        let text = Text::decode(path.into(), self.files.get(path)?.clone()).ok()?;
        Some(text.lines().map(|(_, line)| format!("{line}\n")).collect())
    }

    /// Those that it has a starter in.
    pub fn languages(&self) -> Vec<Language> {
        self.languages_of("starter")
    }

    fn languages_of(&self, part: &str) -> Vec<Language> {
        let has = |part, own: &Language| self.files.contains_key(&format!("{part}/{}", own.file()));
        match has("starter", &Language::Whole) || has(part, &Language::Whole) {
            true => vec![Language::Whole],
            false => {
                [Language::Assembly, Language::C].into_iter().filter(|own| has(part, own)).collect()
            }
        }
    }

    /// The task, in Markdown.
    pub fn handout(&self, language: Language) -> String {
        let in_c = self.text(HANDOUTS[1]).filter(|_| language == Language::C);
        in_c.or(self.text(HANDOUTS[0])).or(self.text(HANDOUTS[1])).unwrap_or_default()
    }

    /// The handout, and how to go about it on the command line.
    pub fn instructions(&self, language: Language) -> String {
        let (task, file) = (self.handout(language), language.file());
        let budget = self.budget(language).map(|most| format!(" A run may take {most} cycles."));
        let (files, tools) = match language {
            Language::Whole => (
                "the C files".into(),
                "After `cellsim make`, `cellsim exec` and `cellsim debug`".into(),
            ),
            _ => (
                format!("`{file}`"),
                format!(
                    "`cellsim timing {file}`, `cellsim exec {file} --profile` and\n`cellsim debug {file}`"
                ),
            ),
        };
        format!(
            "{task}\nEdit {files}, and run `cellsim lab check .` in this folder.{}\n\
             {tools} show what the program does.\n\
             A failed check prints the `debug` command that loads its input.\n",
            budget.unwrap_or_default()
        )
    }

    /// The handout's first line.
    pub fn title(&self) -> String {
        let handout = self.handout(Language::Assembly);
        let first = handout.lines().find(|line| !line.trim().is_empty());
        first.unwrap_or("Assignment").trim_start_matches('#').trim().into()
    }

    /// The greatest budget of a shown test.
    pub fn budget(&self, language: Language) -> Option<u64> {
        let shown = self.written.tests.iter().filter(|test| !test.hidden);
        shown.filter_map(|test| test.budget(language == Language::C)).max()
    }

    /// A program that is one file, behind any prelude.
    fn single(&self, path: &str, language: Language) -> Option<Files> {
        let prelude = self.text(PRELUDES[usize::from(language == Language::C)]);
        let text =
            prelude.filter(|_| self.written.prelude).unwrap_or_default() + &self.text(path)?;
        Some([(language.file().into(), text.into())].into())
    }

    /// The starter's files, with those of a folder in their place. A solution holds only what it changes.
    fn whole(&self, folder: &str) -> Option<Files> {
        let within = |folder: String| {
            let inside = move |(path, bytes): (&String, &Vec<u8>)| {
                Some((path.strip_prefix(&folder)?.to_owned(), bytes.clone()))
            };
            self.files.iter().filter_map(inside).collect::<Files>()
        };
        let own = within(format!("{folder}/"));
        (!own.is_empty()).then(|| within("starter/".into()).into_iter().chain(own).collect())
    }

    /// The starter, or the solution.
    pub fn program(&self, language: Language, solved: bool) -> Option<Files> {
        let part = PARTS[usize::from(solved)];
        match language {
            Language::Whole => self.whole(part),
            _ => self.single(&format!("{part}/{}", language.file()), language),
        }
    }

    /// The solutions, by their paths.
    pub fn solutions(&self) -> Vec<(String, Language, Files)> {
        let named = |language: Language| {
            let file = if language == Language::Whole { "" } else { language.file() };
            Some((format!("solution/{file}"), language, self.program(language, true)?))
        };
        self.languages_of("solution").into_iter().filter_map(named).collect()
    }

    /// The programs that must fail, by their paths.
    pub fn wrong_solutions(&self) -> Vec<(String, Language, Files)> {
        let names =
            self.files.keys().filter_map(|path| path.strip_prefix("wrong/")?.split('/').next());
        let named = |name: &str| {
            let path = format!("wrong/{name}");
            let language = match name.rsplit_once('.') {
                _ if !self.files.contains_key(&path) => {
                    return Some((path.clone(), Language::Whole, self.whole(&path)?));
                }
                Some((_, "s")) => Language::Assembly,
                Some((_, "c")) => Language::C,
                _ => return None,
            };
            Some((path.clone(), language, self.single(&path, language)?))
        };
        BTreeSet::from_iter(names).into_iter().filter_map(named).collect()
    }

    /// Its tests, ready to run, on the inputs that `seed` gives.
    pub fn assignment(&self, seed: u32, build: Build) -> Result<Assignment> {
        self.completed(self.written.seeded(seed), build)
    }

    /// The tests that students see. Their seed is 0.
    pub fn shown(&self, build: Build) -> Result<Assignment> {
        self.completed(self.for_students()?, build)
    }

    pub(super) fn for_students(&self) -> Result<Assignment> {
        let shown = Some(self.written.seeded(0).shown()).filter(|own| !own.tests.is_empty());
        shown.ok_or(self.refusal("has only hidden tests; add one that students may see"))
    }

    pub(super) fn completed(&self, mut assignment: Assignment, build: Build) -> Result<Assignment> {
        let (machine, mut held) = (assignment.preset().unwrap_or_default(), 0);
        let read = |path: &str| match self.files.get(path) {
            Some(bytes) => Ok(&bytes[..]),
            None => Err(format!("names `{}`, which is not in its folder; add it", excerpt(path))),
        };
        for (number, test) in (1..).zip(&mut assignment.tests) {
            let refusal = |why: &str| self.refusal(format!("test {number} {why}"));
            test.fill(read).map_err(|why| refusal(&why))?;
            test.flaw().map_or(Ok(()), |flaw| Err(refusal(flaw)))?;
            if !test.fits(&machine) {
                return Err(refusal(
                    "names an address, register or number of SPEs that the machine lacks",
                ));
            }
            held += test.bytes();
            if held > MAX_BYTES {
                let limit = MAX_BYTES >> 20;
                return Err(refusal(&format!(
                    "takes the inputs and answers past the limit of {limit} MiB"
                )));
            }
        }
        if assignment.tests.iter().any(Test::needs_solution) {
            let missing = self
                .refusal("takes answers from the solution, and has none; add solution/program.s");
            let (_, language, files) = self.solutions().into_iter().next().ok_or(missing)?;
            let solution = build(language, &files)
                .map_err(|error| self.refusal(format!("its solution cannot be built:\n{error}")))?;
            assignment.take_answers(&solution).map_err(|why| self.refusal(why))?;
        }
        Ok(assignment)
    }
}
