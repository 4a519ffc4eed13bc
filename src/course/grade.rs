//! `cellsim grade`.

use super::building::{USUAL_SECONDS, build, mark_one, mark_whole};
use super::handing_in::{self, Student};
use super::programs::{Found, Work};
use super::sheets::{self, Marked};
use super::{assignment_named, renew_folder};
use crate::{Exit, print, tell};
use cellsim_course::parts::Program;
use cellsim_course::{Assignment, Mark};
use cellsim_files::{Error, Result, excerpt};
use cellsim_reports::Table;
use std::path::{Path, PathBuf};

/// Of more programs than this in one submission, the rest are not tried.
const MOST_TRIED: usize = 8;

#[derive(clap::Args)]
pub struct Grade {
    /// The lecturer's folder or file, or a lab's name
    #[arg(value_name = "SPEC.ron")]
    spec: PathBuf,
    /// A folder or a zip with a file, folder or zip for each student, as Moodle and Canvas give it
    folder: PathBuf,
    /// The folder for the marks, the grade sheets and the feedback
    #[arg(long, value_name = "DIR", default_value = "marks")]
    out: PathBuf,
    /// Chooses the seeded inputs; `lab check` uses 0
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// The processor time that each stage of compiling a submission may take
    #[arg(long, value_name = "N", default_value_t = USUAL_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    compile_seconds: u32,
    /// First run `cellsim make` in each student's folder that has a Makefile. A Makefile can run
    /// any command as you, so use an account or a container that holds nothing of value
    #[arg(long)]
    make: bool,
    /// Take all of FOLDER as one student's work, and write DIR/results.json for Gradescope
    #[arg(long)]
    single: bool,
    /// The assignment's column in Canvas's gradebook [default: the handout's title]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
}

/// A program, and its mark.
type Tried = (Found, Mark);

impl Grade {
    fn try_project(&self, assignment: &Assignment, mut project: Found) -> Result<Tried> {
        let mark;
        (project.path, mark) = mark_whole(assignment, &project.path, self.compile_seconds)?;
        Ok((project, mark))
    }

    /// Marks each thing that could be the student's program. The inner error says that there is none.
    fn try_all(
        &self,
        assignment: &Assignment,
        student: &Student,
        work: &mut Work,
    ) -> Result<Result<Vec<Tried>>> {
        let is_loose = |found: &Found| student.items.iter().any(|own| own.path == found.path);
        let (projects, executables) = (work.projects(), work.executables(assignment));
        let is_whole = assignment.is_for_whole_programs() || assignment.program().is_some();
        let (found, try_one): (_, &dyn Fn(Found) -> Result<Tried>) =
            if self.make && !projects.is_empty() {
                (projects, &|own| self.try_project(assignment, own))
            } else if is_whole || !executables.is_empty() {
                (executables, &|own| {
                    let mark =
                        assignment.mark_program(&Program::read_whole(&own.path, !is_loose(&own)));
                    Ok((own, mark))
                })
            } else {
                (work.spu_programs()?, &|own| {
                    let mark = mark_one(assignment, &own.path, self.compile_seconds)?;
                    Ok((own, mark))
                })
            };
        if found.is_empty() {
            let what = if is_whole {
                "PowerPC executable (--make builds one)"
            } else {
                "program (.s, .c or .elf)"
            };
            return Ok(Err(work.lack(what)));
        }
        if found.len() > MOST_TRIED {
            work.notes
                .push(format!("of its {} programs, only {MOST_TRIED} were tried", found.len()));
        }
        let mut found = found;
        // The name that the starter has comes first.
        found.sort_by_key(|own| {
            !super::archives::name_of(own.name.as_ref()).starts_with("program.")
        });
        found.into_iter().take(MOST_TRIED).map(try_one).collect::<Result<_>>().map(Ok)
    }

    fn mark(&self, assignment: &Assignment, student: Student, unpacked: PathBuf) -> Result<Marked> {
        let mut work = Work::of(&student.items, unpacked);
        let tried = self.try_all(assignment, &student, &mut work)?;
        let mut notes = work.notes;
        notes.extend(student.is_late.then(|| "it was handed in late".into()));
        let has_run = |mark: &Mark| mark.tests.iter().any(|test| test.outcome != "not-assembled");
        let best = tried.as_ref().ok().and_then(|all| {
            all.iter().rev().max_by(|(_, a), (_, b)| {
                a.points.total_cmp(&b.points).then(has_run(a).cmp(&has_run(b)))
            })
        });
        let (Ok(all), Some((program, mark))) = (&tried, best) else {
            let why = tried.err().unwrap_or(Error::input("there is no program"));
            notes.push(why.message.clone());
            return Ok(Marked {
                student,
                program: None,
                mark: assignment.mark_program(&Err(why)),
                notes,
            });
        };
        if all.len() > 1 {
            let each: Vec<_> = all
                .iter()
                .map(|(own, mark)| format!("{} earns {}", own.name, mark.points))
                .collect();
            notes.push(format!(
                "there are several programs, and the best counts, {}: {}",
                program.name,
                each.join(", ")
            ));
        }
        notes.extend((!has_run(mark)).then(|| format!("{} could not be built", program.name)));
        Ok(Marked { program: Some(program.clone()), mark: mark.clone(), student, notes })
    }

    fn students(&self, unpacked: &Path) -> Result<Vec<Student>> {
        let real = |path: &Path| path.canonicalize().ok();
        if real(&self.out) == real(&self.folder) && self.folder.exists() {
            let why =
                "holds the submissions, and the marks would count as some; choose another --out";
            return Err(Error::input(format!("{}: {why}", self.out.display())));
        } else if !self.folder.exists() {
            return Err(Error::input(format!(
                "{}: does not exist; check the path",
                self.folder.display()
            )));
        } else if real(unpacked)
            .zip(real(&self.folder))
            .is_some_and(|(own, given)| given.starts_with(own))
        {
            return Err(Error::input(format!(
                "{}: is emptied for each marking; choose another --out",
                unpacked.display()
            )));
        }
        crate::report::prepare_folder(&self.out)?;
        renew_folder(unpacked)?;
        if self.single {
            return Ok(vec![Student::alone(&self.folder)]);
        }
        let is_own = |path: &Path| {
            !path.is_symlink() && [&self.out, &self.spec].iter().any(|own| real(own) == real(path))
        };
        let (students, notes) = handing_in::class(&self.folder, unpacked, &is_own)?;
        notes.iter().for_each(|note| tell(format_args!("note: {note}")));
        match students.is_empty() {
            true => Err(Error::input(format!("{}: holds no submissions", self.folder.display()))),
            false => Ok(students),
        }
    }

    pub fn execute(self) -> Result<Exit> {
        let (folder, unpacked) = (assignment_named(&self.spec)?.0, self.out.join("unpacked"));
        let assignment = folder.assignment(self.seed, &build)?;
        let students = (1..).zip(self.students(&unpacked)?);
        let marked = students
            .map(|(number, own)| self.mark(&assignment, own, unpacked.join(format!("{number}"))));
        let marked = marked.collect::<Result<Vec<_>>>()?;
        let column = self.column.clone().unwrap_or_else(|| folder.title());
        let written = sheets::write(&self.out, &marked, self.seed, &column, self.single)?;

        let mut table = Table::new(["Student", "points"]);
        for Marked { student, mark, notes, .. } in &marked {
            table.push([excerpt(&student.name), format!("{} of {}", mark.points, mark.possible)]);
            for note in notes {
                tell(format_args!(
                    "note: {}: {}",
                    excerpt(&student.name),
                    note.replace(char::is_control, "?")
                ));
            }
        }
        let paths: Vec<_> =
            written.iter().map(|name| self.out.join(name).display().to_string()).collect();
        print(format_args!("{table}Wrote {}\n", paths.join(", ")))?;
        Ok(Exit::Done)
    }
}
