//! The built-in exercises. Each is an assignment's folder in `labs/`.

use crate::Assignment;
use crate::assignment::folder::{Files, Folder, Language};
use crate::program::Program;
use cellsim_files::{Result, Text};
use include_dir::{Dir, DirEntry, include_dir};

static FOLDERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/labs");

/// An exercise in SPU assembly, or in C.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Lab {
    /// The name after `cellsim lab start`.
    pub name: &'static str,
    /// The most cycles that a solution may take.
    pub cycle_budget: u64,
    language: Language,
}

const fn lab(name: &'static str, cycle_budget: u64) -> Lab {
    Lab { name, cycle_budget, language: Language::Assembly }
}

/// Every lab that is one SPU program, in the order of a course.
pub const LABS: &[Lab] = &[
    lab("simd", 4000),
    lab("branches", 6500),
    lab("dual-issue", 3000),
    lab("first-dma", 2500),
    lab("mailboxes", 30_000),
    lab("double-buffering", 120_000),
    lab("dma-lists", 7500),
    lab("race-and-deadlock", 4000),
    lab("scaling", 110_000),
    lab("find-the-race", 12_000),
    lab("locks", 100_000),
    lab("pipeline", 100_000),
];

/// It is not among the [`LABS`], for each of which [`Lab::program`] is all that a student edits.
const WHOLE_PROGRAM: Lab = Lab { language: Language::Whole, ..lab("whole-program", 13_000_000) };

fn gather(folder: &Dir, files: &mut Files) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => gather(inner, files),
            DirEntry::File(file) => {
                files.insert(
                    file.path().to_string_lossy().replace('\\', "/"),
                    file.contents().into(),
                );
            }
        }
    }
}

impl Lab {
    /// The [`LABS`], and then the one on a whole program.
    #[doc(hidden)]
    pub fn all() -> impl Iterator<Item = &'static Lab> {
        LABS.iter().chain([&WHOLE_PROGRAM])
    }

    /// Its folder for a lecturer to change, with the prelude written into each program.
    #[doc(hidden)]
    pub fn copy(&self) -> Files {
        let mut files = self.files();
        let preludes =
            ["s", "c"].map(|own| (format!(".{own}"), files.remove(&format!("../prelude.{own}"))));
        for (path, bytes) in files.iter_mut().filter(|_| self.language != Language::Whole) {
            if let Some((_, Some(prelude))) = preludes.iter().find(|(end, _)| path.ends_with(end)) {
                bytes.splice(..0, prelude.iter().copied());
            } else if path == Folder::TESTS {
                *bytes = String::from_utf8_lossy(bytes).replace("    prelude: true,\n", "").into();
            }
        }
        files
    }

    /// The files of its folder, and the preludes above it.
    fn files(&self) -> Files {
        let (mut all, own) = (Files::new(), format!("{}/", self.name));
        gather(&FOLDERS, &mut all);
        let inside = |(path, bytes): (String, _)| match path.strip_prefix(&own) {
            Some(inner) => Some((inner.to_owned(), bytes)),
            None => (!path.contains('/')).then(|| (format!("../{path}"), bytes)),
        };
        all.into_iter().filter_map(inside).collect()
    }

    /// Its folder.
    #[doc(hidden)]
    pub fn folder(&self) -> Folder {
        let read = |mut files: Files| -> Result<Folder> {
            let tests = files.remove(Folder::TESTS).unwrap_or_default();
            let mut folder = Folder::new(&Text::decode(self.name.into(), tests)?)?;
            files
                .into_iter()
                .try_for_each(|(path, bytes)| folder.add(&path, bytes))
                .map(|()| folder)
        };
        read(self.files()).expect("a built-in lab is sound")
    }

    /// The same exercise in C, unless a compiler would do its task.
    pub fn in_c(&self) -> Option<Lab> {
        let folder = self.folder();
        let language = folder.languages().into_iter().find(|own| *own != Language::Assembly)?;
        Some(Lab { cycle_budget: folder.budget(language)?, language, ..*self })
    }

    /// One line on what it teaches.
    pub fn title(&self) -> &'static str {
        let handout = FOLDERS.get_file(format!("{}/handout.md", self.name));
        let first = handout.and_then(|file| file.contents_utf8()?.lines().next());
        first.unwrap_or_default().trim_start_matches("# ")
    }

    /// The task, in Markdown.
    pub fn handout(&self) -> String {
        self.folder().instructions(self.language)
    }

    /// The starter, or the solution.
    pub fn program(&self, solved: bool) -> String {
        let files = self.folder().program(self.language, solved).unwrap_or_default();
        String::from_utf8_lossy(files.get(self.language.file()).map_or(&[], Vec::as_slice)).into()
    }

    /// Its check, on the inputs that `seed` gives.
    pub fn assignment(&self, seed: u32) -> Assignment {
        self.folder().assignment(seed, &Program::assembled).expect("a built-in lab is sound")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assignment::test::Test;

    const INPUT: u32 = 0x1_0000;
    const OUTPUT: u32 = 0x10_0000;

    /// What the handout asks for, worked out without the simulator.
    fn answer(lab: &str, test: &Test) -> Vec<u32> {
        let input = test.memory.get(&INPUT).or(test.mailbox_first.as_ref()).unwrap().words();
        let each = |change: fn(u32) -> u32| input.iter().copied().map(change).collect();
        let sum_of = |lane: usize| input.iter().skip(lane).step_by(4).sum();
        match lab {
            "simd" => each(|word| 2 * word + 1),
            "branches" => each(|word| word.min(500)),
            "dual-issue" => each(|word| word + 7),
            "first-dma" => input,
            "mailboxes" => (1..=input.len()).map(|taken| input[..taken].iter().sum()).collect(),
            "double-buffering" => each(|word| 3 * word),
            "dma-lists" => input.chunks(64).flat_map(|row| row[..4].to_vec()).collect(),
            "race-and-deadlock" => each(|word| word + 1),
            "scaling" => each(|word| (0..8).fold(word, |word, _| (5 * word + 1) & 0xffff)),
            "find-the-race" => each(|word| 2 * word + 1),
            "locks" => (0..4).map(sum_of).collect(),
            "pipeline" => each(|word| (0..4).fold(word, |word, stage| 2 * word + stage)),
            _ => panic!("{lab} has no formula"),
        }
    }

    #[test]
    fn each_solution_gives_the_answers_of_a_formula() {
        for lab in LABS {
            for test in lab.assignment(5).tests {
                let expected = test.expect.memory.get(&OUTPUT).or(test.expect.mailbox.as_ref());
                assert!(expected.unwrap().words() == answer(lab.name, &test), "{}", lab.name);
            }
        }
    }

    #[test]
    fn the_list_agrees_with_the_folders() {
        assert_eq!(Lab::all().count(), FOLDERS.dirs().count());
        for lab in Lab::all() {
            assert_eq!(lab.folder().budget(lab.language), Some(lab.cycle_budget), "{}", lab.name);
            assert!(!lab.folder().wrong_solutions().is_empty(), "{}", lab.name);
        }
    }
}
