//! `cellsim lab`.

use super::building::{USUAL_SECONDS, build, mark_one, mark_whole};
use super::{assignment_named, built_in, renew_folder, write_files, write_new_files};
use crate::{Exit, print, tell};
use cellsim_course::parts::{Files, Folder, Language};
use cellsim_course::{Lab, Mark};
use cellsim_files::{Error, Output, Result, Text, shell_word};
use serde_json::{Value, json};
use std::io::Write;
use std::path::{Path, PathBuf};

/// The file in a student's folder that names a built-in lab.
const MARKER: &str = "lab.txt";
/// The folder in it that holds a lecturer's assignment, as it is exported.
const OWN_ASSIGNMENT: &str = "assignment";
/// The folder for what failed tests load into main memory.
const INPUTS: &str = "inputs";

macro_rules! template {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../examples/assignment/", $name)))),*] };
}

const TEMPLATE: &[(&str, &str)] = template![
    "assignment.ron",
    "handout.md",
    "starter/program.s",
    "solution/program.s",
    "wrong/first-lane-only.s"
];

#[derive(clap::Subcommand)]
pub enum LabCommand {
    /// List the built-in labs
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Write a lab's handout and starter into a folder
    Start {
        /// A built-in lab, or a lecturer's folder or file
        name: PathBuf,
        /// The folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Write the solution in place of the starter
        #[arg(long)]
        solution: bool,
        /// Do the lab in C, not in assembly
        #[arg(long)]
        c: bool,
    },
    /// Check the program in a student's folder; or in a lecturer's, that only the solutions pass
    Check {
        /// The folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Use this lab's or assignment's shown tests, not those that the folder was started with
        #[arg(long, value_name = "LAB")]
        assignment: Option<PathBuf>,
    },
    /// Write an assignment for a lecturer to change
    New {
        /// The new folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Copy this built-in lab, in place of a small example
        #[arg(long, value_name = "LAB")]
        from: Option<String>,
    },
    /// Write an assignment for students and the workbench: no solution, and no hidden test
    Export {
        /// A built-in lab, or a lecturer's folder or file
        name: PathBuf,
        /// The folder, which a later export replaces; or NAME.zip
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

fn list(as_json: bool) -> Result<()> {
    let row = |lab: &Lab| {
        let only = match lab.folder().languages()[..] {
            [Language::Assembly] => " (assembly only)",
            [Language::Whole] => " (C only)",
            _ => "",
        };
        format!("{:<18} {}{only}\n", lab.name, lab.title())
    };
    let object = |lab: &Lab| {
        let in_c = lab.in_c().map(|own| own.cycle_budget);
        json!({"name": lab.name, "title": lab.title(), "cycle_budget": lab.cycle_budget, "cycle_budget_in_c": in_c})
    };
    match as_json {
        true => print(format_args!("{:#}\n", Lab::all().map(object).collect::<Value>())),
        false => print(Lab::all().map(row).collect::<String>()),
    }
}

fn start(name: &Path, out: &Path, solved: bool, in_c: bool) -> Result<()> {
    let (folder, lab) = assignment_named(name)?;
    let refusal = |why: &str| Error::input(format!("the lab `{}` {why}", name.display()));
    let languages = folder.languages();
    let language = match languages.iter().find(|own| !in_c || **own != Language::Assembly) {
        Some(language) => *language,
        None if languages.is_empty() && in_c => Language::C,
        None if languages.is_empty() => Language::Assembly,
        None => return Err(refusal("has no form in C; leave out --c")),
    };
    let mut files = match folder.program(language, solved) {
        Some(files) => files,
        None if solved => return Err(refusal("comes without that solution; leave out --solution")),
        None => [(language.file().into(), Vec::new())].into(),
    };
    files.insert("README.md".into(), folder.instructions(language).into());
    match lab {
        Some(lab) => _ = files.insert(MARKER.into(), format!("{}\n", lab.name).into()),
        None => {
            let exported = folder.exported(&build)?.into_iter();
            files.extend(exported.map(|(path, bytes)| (format!("{OWN_ASSIGNMENT}/{path}"), bytes)));
        }
    }
    write_new_files(out, &files)?;
    let edited = if language == Language::Whole { "the C files" } else { language.file() };
    print(format_args!("Read {}, and edit {edited} beside it.\n", out.join("README.md").display()))
}

/// Of a program in each language, the one that was changed last.
fn program_in(folder: &Path) -> PathBuf {
    let changed = |path: &PathBuf| path.metadata().and_then(|about| about.modified()).ok();
    let [c, assembly] = [Language::C, Language::Assembly].map(|own| folder.join(own.file()));
    let (newer, older) =
        if changed(&c) > changed(&assembly) { (c, assembly) } else { (assembly, c) };
    if older.exists() {
        tell(format_args!("Checking {}, which is newer than {}", newer.display(), older.display()));
    }
    newer
}

fn assignment_of(folder: &Path) -> Result<Folder> {
    if folder.join(OWN_ASSIGNMENT).join(Folder::TESTS).is_file() {
        return Folder::read(&folder.join(OWN_ASSIGNMENT));
    }
    let why = "is not a lab's folder; make one with `cellsim lab start`, or give --assignment";
    let marker = Text::read(&folder.join(MARKER));
    Ok(built_in(&marker.or(Err(Error::input(format!("{}: {why}", folder.display()))))?.content)?
        .folder())
}

fn check_student(folder: &Path, tests: &Folder) -> Result<bool> {
    let assignment = tests.shown(&build)?;
    let (program, mark) =
        if tests.languages() == [Language::Whole] || assignment.is_for_whole_programs() {
            mark_whole(&assignment, folder, USUAL_SECONDS)?
        } else {
            let program = program_in(folder);
            let mark = mark_one(&assignment, &program, USUAL_SECONDS)?;
            (program, mark)
        };
    print(&mark)?;
    print(mark.debug_commands(&program, &folder.join(INPUTS))?)?;
    Ok(mark.passed())
}

/// Each solution must pass. Each starter and wrong solution must build, and then fail.
fn check_lecturer(folder: &Folder) -> Result<bool> {
    let assignment = folder.assignment(1, &build)?;
    let starter = |language: Language| {
        let file = if language == Language::Whole { "" } else { language.file() };
        Some((format!("starter/{file}"), language, folder.program(language, false)?))
    };
    let solutions = folder.solutions();
    let mut is_sound = !solutions.is_empty();
    let right = solutions.into_iter().map(|own| (own, true));
    let wrong = folder.languages().into_iter().filter_map(starter).chain(folder.wrong_solutions());
    if !is_sound {
        print(
            "There is no solution to try; add solution/program.s, or check a student's folder.\n",
        )?;
    }
    for ((name, language, files), must_pass) in right.chain(wrong.map(|own| (own, false))) {
        let program = build(language, &files);
        let mark = assignment.mark_program(&program);
        let failure = mark.tests.iter().find(|test| test.outcome != "passed");
        let cycles = mark.tests.iter().map(|test| test.cycles).max().unwrap_or(0);
        let (is_right, verdict) = match failure {
            None if must_pass => (true, format!("passes, in up to {cycles} cycles")),
            None => (
                false,
                "PASSES, and should fail; add a test or a requirement that it misses".into(),
            ),
            Some(_) if must_pass || program.is_err() => {
                (false, format!("FAILS:\n{}", mark.to_string().trim_end()))
            }
            Some(test) => {
                let (how, Mark { points, possible, .. }) = (test.outcome.replace('-', " "), &mark);
                (
                    true,
                    format!("fails, as it should ({how}), and earns {points} of {possible} points"),
                )
            }
        };
        print(format_args!("{name} {verdict}\n"))?;
        is_sound &= is_right;
    }
    Ok(is_sound)
}

fn new(folder: &Path, from: Option<&str>) -> Result<()> {
    let files: Files = match from {
        Some(name) => built_in(name)?.copy(),
        None => TEMPLATE.iter().map(|(path, text)| ((*path).into(), (*text).into())).collect(),
    };
    write_new_files(folder, &files)?;
    let folder = shell_word(&folder.to_string_lossy());
    print(format_args!(
        "Wrote an assignment. Change its handout, its programs and its tests in {}. Then:\n  \
         cellsim lab check {folder}\n  cellsim lab export {folder} --out for-students\n",
        Folder::TESTS
    ))
}

fn write_zip(out: &Path, files: &Files) -> Result<()> {
    Output::new(out)?.write(|file| {
        let mut zip = zip::ZipWriter::new_stream(file);
        for (path, bytes) in files {
            zip.start_file(path, zip::write::SimpleFileOptions::default())?;
            zip.write_all(bytes)?;
        }
        Ok(zip.finish().map(drop)?)
    })
}

fn export(name: &Path, out: &Path) -> Result<()> {
    let folder = assignment_named(name)?.0;
    let shown = folder.shown(&build)?;
    for (solution, language, files) in folder.solutions() {
        if !shown.mark_program(&build(language, &files)).passed() {
            let name = name.display();
            return Err(Error::input(format!(
                "{name}: {solution} fails a test; see `cellsim lab check {name}`"
            )));
        }
    }
    let files = folder.exported(&build)?;
    if out.extension().is_some_and(|own| own.eq_ignore_ascii_case("zip")) {
        write_zip(out, &files)?;
    } else {
        renew_folder(out)?;
        write_files(out, &files)?;
    }
    print(format_args!(
        "Wrote {}. Students give the folder to `cellsim lab start`. On a web host, the workbench opens it with ?assignment=URL.\n",
        out.display()
    ))
}

impl LabCommand {
    pub fn execute(self) -> Result<Exit> {
        match self {
            LabCommand::List { json } => list(json)?,
            LabCommand::Start { name, out, solution, c } => start(&name, &out, solution, c)?,
            LabCommand::New { folder, from } => new(&folder, from.as_deref())?,
            LabCommand::Export { name, out } => export(&name, &out)?,
            LabCommand::Check { folder, assignment } => {
                let is_students =
                    folder.join(MARKER).exists() || folder.join(OWN_ASSIGNMENT).is_dir();
                let passed = match assignment {
                    Some(name) => check_student(&folder, &assignment_named(&name)?.0)?,
                    None if !is_students && folder.join(Folder::TESTS).is_file() => {
                        check_lecturer(&Folder::read(&folder)?)?
                    }
                    None => check_student(&folder, &assignment_of(&folder)?)?,
                };
                return Ok(if passed { Exit::Done } else { Exit::Failed });
            }
        }
        Ok(Exit::Done)
    }
}
