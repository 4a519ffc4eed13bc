//! An assignment in the page.

use cellsim_course::Assignment;
use cellsim_course::parts::{Folder, Language, Program};
use cellsim_files::Result;
use serde_json::{Value, json};

/// Its shown tests, and what the page says of it.
pub fn open(folder: &Folder) -> Result<(Assignment, Value)> {
    let assignment = folder.shown(&Program::assembled)?;
    let languages = match folder.languages() {
        _ if assignment.is_for_whole_programs() => vec![Language::Whole],
        none if none.is_empty() => vec![Language::Assembly, Language::C],
        own => own,
    };
    let form = |language: Language| {
        let files = folder.program(language, false).unwrap_or_default();
        let starter = files.get(language.file()).filter(|_| language != Language::Whole);
        json!({
            "language": match language {
                Language::Assembly => "assembly",
                Language::C => "c",
                Language::Whole => "executable",
            },
            "handout": folder.handout(language),
            "starter": starter.map(|bytes| String::from_utf8_lossy(bytes)).unwrap_or_default(),
            "budget": folder.budget(language),
        })
    };
    let tests = assignment.inputs().map(
        |(name, input)| json!({"name": name, "machine": input.machine.name, "spes": input.spes}),
    );
    let about = json!({
        "title": folder.title(),
        "forms": languages.into_iter().map(form).collect::<Value>(),
        "tests": tests.collect::<Value>(),
    });
    Ok((assignment, about))
}
