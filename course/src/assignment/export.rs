//! The part of an assignment that students get.

use super::data::Data;
use super::folder::{Build, Files, Folder, HANDOUTS, Language};
use super::{Assignment, FORMAT};
use cellsim_files::{Error, Result};

/// A longer answer goes into a file of its own.
const MOST_LISTED_WORDS: usize = 64;

impl Folder {
    /// A folder with the handouts, the starters, and the shown tests with their answers. It is built
    /// up from those, so that nothing else can be in it.
    pub fn exported(&self, build: Build) -> Result<Files> {
        let mut shown = Assignment { format: FORMAT, prelude: false, ..self.for_students()? };
        let (answered, mut files) = (self.completed(shown.clone(), build)?, Files::new());
        let copy = |path: &str| Some((path.to_owned(), self.files.get(path)?.clone()));
        for (number, (test, answered)) in (1..).zip(shown.tests.iter_mut().zip(answered.tests)) {
            (test.expect, test.like_solution) = (answered.expect, Default::default());
            files.extend(test.named_files().filter_map(copy));
            let long = test.expect.data_mut().filter(|data| data.words().len() > MOST_LISTED_WORDS);
            for (part, data) in (1..).zip(long) {
                let path = format!("answers/{number}-{part}.bin");
                files.insert(path.clone(), data.bytes());
                *data = if data.is_floats() { Data::FloatFile(path) } else { Data::File(path) };
            }
        }
        files.extend(HANDOUTS.into_iter().filter_map(copy));
        let starter = |language: Language| self.program(language, false).unwrap_or_default();
        let starters = self.languages().into_iter().flat_map(starter);
        files.extend(starters.map(|(path, bytes)| (format!("starter/{path}"), bytes)));
        let style = ron::ser::PrettyConfig::new()
            .depth_limit(3)
            .extensions(ron::extensions::Extensions::IMPLICIT_SOME);
        let tests = ron::ser::to_string_pretty(&shown, style).map_err(Error::host)?;
        files.insert(Folder::TESTS.into(), (tests + "\n").into());
        Ok(files)
    }
}
