//! `cellsim lab` and `cellsim grade`.

use crate::process::is_whole_program;
use crate::submission::{USUAL_SECONDS, make, mark_one};
use crate::{Exit, print};
use cellsim_course::{Assignment, LABS, Lab, Mark, folders_below};
use cellsim_files::{Error, Result, Text, write_csv, write_file};
use cellsim_reports::Table;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// The file in a lab's folder that says which lab it is.
const MARKER: &str = "lab.txt";
const IN_ASSEMBLY: &str = "program.s";
const IN_C: &str = "program.c";
/// The folder for what failed tests load into main memory.
const INPUTS: &str = "inputs";

#[derive(clap::Subcommand)]
pub enum LabCommand {
    /// List the labs
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Write a lab's handout and starter into a folder
    Start {
        /// The lab
        name: String,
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
    /// Check the program in a lab's folder
    Check {
        /// The folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

fn lab_named(name: &str) -> Result<&'static Lab> {
    LABS.iter().find(|lab| lab.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        Error::input(format!(
            "there is no lab `{}`; choose from {}",
            cellsim_files::excerpt(name),
            LABS.iter().map(|lab| lab.name).collect::<Vec<_>>().join(", ")
        ))
    })
}

fn in_c(lab: &Lab) -> Result<Lab> {
    lab.in_c().ok_or(Error::input(format!(
        "the lab `{}` has no form in C, where the compiler does its task; leave out --c",
        lab.name
    )))
}

/// Of a program in each language, the one that was changed last.
fn program_in(folder: &Path) -> PathBuf {
    let changed = |path: &PathBuf| path.metadata().and_then(|about| about.modified()).ok();
    let [c, assembly] = [IN_C, IN_ASSEMBLY].map(|name| folder.join(name));
    let (newer, older) =
        if changed(&c) > changed(&assembly) { (c, assembly) } else { (assembly, c) };
    if older.exists() {
        crate::tell(format_args!(
            "Checking {}, which is newer than {}",
            newer.display(),
            older.display()
        ));
    }
    newer
}

impl LabCommand {
    pub fn execute(self) -> Result<Exit> {
        match self {
            LabCommand::List { json: true } => {
                print(format_args!("{:#}\n", LABS.iter().map(|lab| json!({"name": lab.name, "title": lab.title(), "cycle_budget": lab.cycle_budget, "cycle_budget_in_c": lab.in_c().map(|own| own.cycle_budget)})).collect::<Value>()))?;
            }
            LabCommand::List { json: false } => print(
                LABS.iter()
                    .map(|lab| {
                        format!(
                            "{:<18} {}{}\n",
                            lab.name,
                            lab.title(),
                            if lab.in_c().is_some() { "" } else { " (assembly only)" }
                        )
                    })
                    .collect::<String>(),
            )?,
            LabCommand::Start { name, out, solution, c } => {
                let lab = lab_named(&name)?;
                let (lab, program) = if c { (in_c(lab)?, IN_C) } else { (*lab, IN_ASSEMBLY) };
                if let Some(own) = [program, "README.md"]
                    .map(|file| out.join(file))
                    .iter()
                    .find(|path| path.exists())
                {
                    return Err(Error::input(format!(
                        "{}: exists, and would be lost; choose another --out",
                        own.display()
                    )));
                }
                for (file, text) in [
                    (program, lab.program(solution)),
                    ("README.md", lab.handout()),
                    (MARKER, format!("{}\n", lab.name)),
                ] {
                    write_file(&out.join(file), text)?;
                }
                print(format_args!(
                    "Read {}, and edit {program} beside it.\n",
                    out.join("README.md").display()
                ))?;
            }
            LabCommand::Check { folder } => {
                let marker = Text::read(&folder.join(MARKER)).map_err(|_| {
                    Error::input(format!(
                        "{}: is not a lab's folder; make one with `cellsim lab start`",
                        folder.display()
                    ))
                })?;
                let (assignment, program) =
                    (lab_named(&marker.content)?.assignment(0), program_in(&folder));
                let mark = &mark_one(&assignment, &program, USUAL_SECONDS)?;
                print(mark)?;
                print(mark.debug_commands(&program, &folder.join(INPUTS))?)?;
                return Ok(if mark.passed() { Exit::Done } else { Exit::Failed });
            }
        }
        Ok(Exit::Done)
    }
}

#[derive(clap::Args)]
pub struct Grade {
    /// The lecturer's file, or a lab's name
    #[arg(value_name = "SPEC.ron")]
    spec: PathBuf,
    /// A file for each student, or a folder with one program in it
    folder: PathBuf,
    /// The folder for marks.csv, marks.json and the feedback
    #[arg(long, value_name = "DIR", default_value = "marks")]
    out: PathBuf,
    /// Chooses a lab's inputs; `lab check` uses 0
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// The processor time that each stage of compiling a submission may take
    #[arg(long, value_name = "N", default_value_t = USUAL_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    compile_seconds: u32,
    /// First run `cellsim make` in each student's folder that has a Makefile. A Makefile can run
    /// any command as you, so use an account or a container that holds nothing of value
    #[arg(long)]
    make: bool,
}

fn ends_in(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
    paths.sort();
    Ok(paths)
}

/// A folder's one source file, or else its one ELF file. Otherwise the folder itself fails as a submission.
fn program_of(path: &Path) -> PathBuf {
    let inside = if path.is_symlink() { Vec::new() } else { entries(path).unwrap_or_default() };
    let ending_in =
        |extensions| inside.iter().filter(|path| ends_in(path, extensions)).collect::<Vec<_>>();
    let sources = ending_in(&["s", "asm", "c", "cpp", "cc", "cxx"][..]);
    match (&sources[..], &ending_in(&["elf"][..])[..]) {
        ([only], _) | ([], [only]) => only.into(),
        _ => path.into(),
    }
}

/// A submission's PowerPC executable, if it is to have one: the file itself, or in a folder the one
/// that the lecturer names, or else the only one.
fn whole_program_of(path: &Path, assignment: &Assignment) -> Option<Result<PathBuf>> {
    if path.is_symlink() || !path.is_dir() {
        return is_whole_program(path).then(|| Ok(path.into()));
    }
    if let Some(name) = assignment.program() {
        let is_inside = |real: PathBuf| path.canonicalize().is_ok_and(|top| real.starts_with(top));
        return Some(match path.join(name).canonicalize().map(is_inside) {
            Ok(false) => {
                Err(Error::input(format!("{name} is a link that leads out of the folder")))
            }
            _ => Ok(path.join(name)),
        });
    }
    let inside = folders_below(path).into_iter().flat_map(|own| entries(&own).unwrap_or_default());
    let is_built =
        |own: &PathBuf| !ends_in(own, &["o"]) && !own.is_symlink() && is_whole_program(own);
    let why = match &inside.filter(is_built).collect::<Vec<_>>()[..] {
        [only] => return Some(Ok(only.clone())),
        [] if has_makefile(path) && program_of(path) == path
            || assignment.is_for_whole_programs() =>
        {
            "holds no PowerPC executable; build it, or mark with --make"
        }
        [] => return None,
        _ => "holds several PowerPC executables; name one as `program` in the assignment",
    };
    Some(Err(Error::input(format!("{}: {why}", path.display()))))
}

fn has_makefile(path: &Path) -> bool {
    !path.is_symlink() && ["Makefile", "makefile"].iter().any(|name| path.join(name).is_file())
}

impl Grade {
    /// A student's program, and its mark.
    fn mark(&self, assignment: &Assignment, path: &Path) -> Result<(PathBuf, Mark)> {
        let made = match self.make && has_makefile(path) {
            true => make(path, self.compile_seconds)?,
            false => Ok(()),
        };
        let whole = made.map_or_else(|why| Some(Err(why)), |()| whole_program_of(path, assignment));
        Ok(match whole {
            Some(Ok(program)) => {
                let mark = assignment.mark_whole(Ok(&program), program != path);
                (program, mark)
            }
            Some(Err(why)) => (path.into(), assignment.mark_whole(Err(why), false)),
            None => {
                let program = program_of(path);
                let mark = mark_one(assignment, &program, self.compile_seconds)?;
                (program, mark)
            }
        })
    }

    pub fn execute(self) -> Result<Exit> {
        let lab = self
            .spec
            .to_str()
            .and_then(|name| lab_named(name).ok())
            .filter(|_| !self.spec.is_file());
        let assignment =
            lab.map_or_else(|| Assignment::read(&self.spec), |lab| Ok(lab.assignment(self.seed)))?;
        let mut paths = entries(&self.folder).map_err(|error| {
            Error::input(format!("{}: cannot be listed: {error}", self.folder.display()))
        })?;
        if self.out.canonicalize().ok() == self.folder.canonicalize().ok() {
            return Err(Error::input(format!(
                "{}: holds the submissions, and the marks would count as some; choose another --out",
                self.out.display()
            )));
        }
        crate::report::prepare_folder(&self.out)?;
        paths.retain(|path| {
            path.canonicalize().ok() != self.out.canonicalize().ok()
                && path.canonicalize().ok() != self.spec.canonicalize().ok()
                || path.is_symlink()
        });
        let marked = paths.iter().map(|path| self.mark(&assignment, path));
        let (programs, marks): (Vec<_>, Vec<_>) = marked.collect::<Result<_>>()?;
        let students =
            paths.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy().into());
        let marks: Vec<(String, Mark)> = students.zip(marks).collect();
        let Some((_, first)) = marks.first() else {
            return Err(Error::input(format!("{}: holds no submissions", self.folder.display())));
        };

        let header = ["student", "points", "possible"]
            .into_iter()
            .chain(first.tests.iter().map(|test| &test.test[..]));
        let (mut sheet, mut table) =
            (vec![header.map(String::from).collect()], Table::new(["Student", "points"]));
        for (row_number, ((student, mark), program)) in (1..).zip(marks.iter().zip(&programs)) {
            let short = &student[..student.floor_char_boundary(230)];
            let feedback = if short == student {
                format!("{short}.txt")
            } else {
                format!("{short}-{row_number}.txt")
            };
            let row = [student.clone(), mark.points.to_string(), mark.possible.to_string()];
            sheet.push(
                row.into_iter().chain(mark.tests.iter().map(|test| test.outcome.into())).collect(),
            );
            let commands = mark.debug_commands(program, &self.out.join(INPUTS))?;
            write_file(&self.out.join("feedback").join(feedback), format!("{mark}{commands}"))?;
            table.push([
                cellsim_files::excerpt(student),
                format!("{} of {}", mark.points, mark.possible),
            ]);
        }
        let students: Value = marks.iter().map(|(name, mark)| json!({"student": name, "points": mark.points, "possible": mark.possible, "tests": mark.tests})).collect();
        write_csv(&self.out.join("marks.csv"), &sheet)?;
        write_file(
            &self.out.join("marks.json"),
            format!(
                "{:#}\n",
                json!({"format": 1, "version": env!("CARGO_PKG_VERSION"), "seed": self.seed, "students": students})
            ),
        )?;
        print(format_args!("{table}Wrote {}\n", self.out.join("marks.csv").display()))?;
        Ok(Exit::Done)
    }
}
