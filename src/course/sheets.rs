//! What marking writes: cellsim's own tables, feedback, and what Moodle, Canvas and Gradescope import.

use super::handing_in::{Id, Student};
use super::programs::Found;
use super::renew_folder;
use cellsim_course::{Mark, Verdict};
use cellsim_files::{Result, write_csv, write_file};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;

const MARKS: &str = "marks.json";
const MOODLE: &str = "moodle.csv";
const CANVAS: &str = "canvas.csv";
const GRADESCOPE: &str = "results.json";
/// A file's name may have 255 bytes.
const LONGEST_NAME: usize = 230;

pub struct Marked {
    pub student: Student,
    pub program: Option<Found>,
    pub mark: Mark,
    /// Each choice that was made, and why there are no marks if there are none.
    pub notes: Vec<String>,
}

impl Marked {
    fn number(&self) -> Option<u64> {
        self.student.id.as_ref().map(|(Id::Moodle(number) | Id::Canvas(number))| *number)
    }

    fn told(&self) -> String {
        self.notes.iter().map(|note| format!("Note: {note}.\n")).collect()
    }

    fn for_gradescope(&self) -> Value {
        let test = |own: &Verdict| {
            json!({
                "name": own.test,
                "score": own.points,
                "max_score": own.possible,
                "status": if own.outcome == "passed" { "passed" } else { "failed" },
                "output": format!("{}, {} cycles\n{}", own.outcome.replace('-', " "), own.cycles, own.details()),
                "visibility": if own.hidden { "after_published" } else { "visible" },
            })
        };
        json!({
            "score": self.mark.points,
            "output": self.told() + &self.mark.warnings,
            "output_format": "text",
            "test_output_format": "text",
            "test_name_format": "text",
            "tests": self.mark.tests.iter().map(test).collect::<Value>(),
        })
    }
}

/// A name for the files of the student in that row, counted from 1. `taken` holds those so far.
fn file_name(student: &str, row: usize, taken: &mut BTreeSet<String>) -> String {
    let short = &student[..student.floor_char_boundary(LONGEST_NAME)];
    let is_plain = short == student && !short.trim_matches('.').is_empty();
    if is_plain && taken.insert(short.to_lowercase()) {
        short.into()
    } else {
        format!("{short}-{row}")
    }
}

/// Removes what the last marking into this folder wrote for its students, and no other file.
fn remove_earlier(out: &Path) {
    let earlier = std::fs::read(out.join(MARKS)).ok();
    let Some(earlier) = earlier.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok())
    else {
        return;
    };
    let (students, taken) =
        (earlier["students"].as_array().into_iter().flatten(), &mut BTreeSet::new());
    for (row, name) in (1..).zip(students.filter_map(|own| own["student"].as_str())) {
        let name = format!("{}.txt", file_name(name, row, taken));
        let _ = std::fs::remove_file(
            out.join("feedback").join(Path::new(&name).file_name().unwrap_or_default()),
        );
    }
    let sheets = earlier["sheets"].as_array().into_iter().flatten().filter_map(Value::as_str);
    for sheet in sheets.filter(|own| [MOODLE, CANVAS, GRADESCOPE].contains(own)) {
        let _ = std::fs::remove_file(out.join(sheet));
    }
}

fn row<const N: usize>(fields: [&dyn ToString; N]) -> Vec<String> {
    fields.map(ToString::to_string).into()
}

/// Moodle's offline grading worksheet.
fn moodle(all: &[Marked]) -> Vec<Vec<String>> {
    let line = |own: &Marked| {
        let Some(Id::Moodle(number)) = own.student.id else { return None };
        let shown = own
            .mark
            .tests
            .iter()
            .map(|test| format!("{}: {}", test.test, test.outcome.replace('-', " ")));
        let comments = own.notes.iter().cloned().chain(shown).collect::<Vec<_>>().join("; ");
        // Moodle shows a comment as HTML.
        let comments = comments.replace('&', "&amp;").replace('<', "&lt;");
        Some(row([
            &format!("Participant {number}"),
            &own.student.name,
            &own.mark.points,
            &own.mark.possible,
            &"",
            &comments,
        ]))
    };
    let header = [
        "Identifier",
        "Full name",
        "Grade",
        "Maximum Grade",
        "Last modified (grade)",
        "Feedback comments",
    ];
    std::iter::once(header.map(String::from).into()).chain(all.iter().filter_map(line)).collect()
}

/// Canvas's gradebook, which finds a student by the ID.
fn canvas(all: &[Marked], column: &str) -> Vec<Vec<String>> {
    let line = |own: &Marked| {
        let Some(Id::Canvas(number)) = own.student.id else { return None };
        Some(row([&own.student.name, &number, &"", &"", &"", &own.mark.points]))
    };
    let header = row([&"Student", &"ID", &"SIS User ID", &"SIS Login ID", &"Section", &column]);
    let possible = row([&"Points Possible", &"", &"", &"", &"", &all[0].mark.possible]);
    [header, possible].into_iter().chain(all.iter().filter_map(line)).collect()
}

fn table(all: &[Marked]) -> Vec<Vec<String>> {
    let line = |own: &Marked| {
        let outcomes = own.mark.tests.iter().map(|test| test.outcome.into());
        let start = row([&own.student.name, &own.mark.points, &own.mark.possible]);
        let id = own.number().map(|id| id.to_string()).unwrap_or_default();
        start.into_iter().chain(outcomes).chain([own.notes.join("; "), id]).collect()
    };
    let tests = all[0].mark.tests.iter().map(|test| &test.test[..]);
    let header = ["student", "points", "possible"].into_iter().chain(tests).chain(["notes", "id"]);
    std::iter::once(header.map(String::from).collect()).chain(all.iter().map(line)).collect()
}

/// `all` is not empty. Gives the names of the sheets.
pub fn write(
    out: &Path,
    all: &[Marked],
    seed: u32,
    column: &str,
    is_single: bool,
) -> Result<Vec<&'static str>> {
    renew_folder(&out.join("gradescope"))?;
    remove_earlier(out);
    let (mut students, taken) = (Vec::new(), &mut BTreeSet::new());
    for (row, own) in (1..).zip(all) {
        let (name, mark) = (file_name(&own.student.name, row, taken), &own.mark);
        let commands =
            own.program.as_ref().map(|found| mark.debug_commands(&found.path, &out.join("inputs")));
        let feedback = format!("{}{mark}{}", own.told(), commands.transpose()?.unwrap_or_default());
        write_file(&out.join("feedback").join(format!("{name}.txt")), feedback)?;
        write_file(
            &out.join("gradescope").join(name).join(GRADESCOPE),
            format!("{:#}\n", own.for_gradescope()),
        )?;
        students.push(json!({
            "student": own.student.name,
            "id": own.number(),
            "program": own.program.as_ref().map(|found| &found.name),
            "points": mark.points,
            "possible": mark.possible,
            "notes": own.notes,
            "tests": mark.tests,
        }));
    }
    let mut sheets = Vec::new();
    for (name, rows, headers) in
        [("marks.csv", table(all), 1), (MOODLE, moodle(all), 1), (CANVAS, canvas(all, column), 2)]
    {
        if rows.len() > headers {
            write_csv(&out.join(name), &rows)?;
            sheets.push(name);
        }
    }
    if is_single {
        write_file(&out.join(GRADESCOPE), format!("{:#}\n", all[0].for_gradescope()))?;
        sheets.push(GRADESCOPE);
    }
    let marks = json!({"format": 1, "version": env!("CARGO_PKG_VERSION"), "seed": seed, "sheets": sheets, "students": students});
    write_file(&out.join(MARKS), format!("{marks:#}\n")).map(|()| sheets)
}
