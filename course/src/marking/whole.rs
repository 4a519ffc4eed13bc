//! Marks whole programs.

use super::{Assignment, Expected, Judged, Mark, Test};
use crate::input::Input;
use crate::nearby::spu_files;
use crate::workspace::{Workspace, plain_path};
use cellsim_core::exec::Image;
use cellsim_core::process::{Executable, Host, Process, ProcessEnd};
use cellsim_core::{FaultKind, Machine, Options, Session};
use cellsim_files::{Error, Result, excerpt, read_bytes_up_to};
use cellsim_toolchain::{MAX_FILE_BYTES, SpuPrograms, read_powerpc};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

/// An executable, and the SPU programs that it may open.
struct Submission {
    executable: Arc<Executable>,
    beside: Vec<(String, Vec<u8>)>,
}

/// A host whose standard input is this text.
struct Fed(String, SpuPrograms);

impl Host for Fed {
    fn read_spu_program(&self, elf: &[u8]) -> std::result::Result<Arc<Image>, String> {
        self.1.read_spu_program(elf)
    }

    fn read_input(&self, position: u64, into: &mut [u8]) -> usize {
        self.0.as_bytes().get(position as usize..).unwrap_or_default().read(into).unwrap_or(0)
    }
}

/// The first line that differs, in words.
fn difference(what: &str, found: &[u8], wanted: &str) -> Option<String> {
    let found = String::from_utf8_lossy(found);
    let lines = |text| str::split_inclusive(text, '\n').chain([""]);
    let (number, (own, right)) =
        (1..).zip(lines(&found).zip(lines(wanted))).find(|(_, (own, right))| own != right)?;
    // What both have in common may be long.
    let same = own.char_indices().zip(right.chars()).take_while(|((_, a), b)| a == b);
    let start = same.map(|((at, _), _)| at).collect::<Vec<_>>().into_iter().nth_back(20);
    let [own, right] = [own, right].map(|line| match &line[start.unwrap_or(0)..] {
        "" => "missing".into(),
        rest => format!("{:?}", excerpt(rest)),
    });
    Some(format!("line {number} of {what} is {own}, and should be {right}"))
}

impl Test {
    /// Whether it has something that only a whole program can be given, or can show.
    pub(super) fn needs_process(&self) -> bool {
        let Expected { exit, files, .. } = &self.expect;
        !(self.arguments.is_empty() && self.stdin.is_empty() && self.files.is_empty())
            || exit.is_some()
            || !files.is_empty()
    }

    /// The same for an SPU program.
    pub(super) fn needs_spu(&self) -> bool {
        let Expected { memory, registers, mailbox, .. } = &self.expect;
        [self.memory.len(), self.mailbox.len(), memory.len(), registers.len()] != [0; 4]
            || mailbox.is_some()
            || self.argp.or(self.envp).is_some()
    }

    pub(super) fn flaw_for_process(&self) -> Option<&'static str> {
        let mut paths = self.files.keys().chain(self.expect.files.keys());
        match self.needs_process() && self.needs_spu() {
            true => Some("has fields for an SPU program and fields for a whole one; keep one kind"),
            false => paths
                .any(|path| plain_path(path).is_none_or(|own| own.is_empty()))
                .then_some("names a file outside the program's folder; use a plain name"),
        }
    }

    fn wrong_ending(&self, end: &ProcessEnd, workspace: &Workspace) -> Option<String> {
        let Expected { stdout, exit, files, .. } = &self.expect;
        let in_text = stdout.as_ref().and_then(|text| difference("the output", &end.stdout, text));
        let in_files = files.iter().find_map(|(path, text)| match workspace.contents(path) {
            Some(found) => difference(path, &found, text),
            None => Some(format!("{path} was not written")),
        });
        let (status, wanted) = (end.exit?, exit.unwrap_or(0));
        let in_status = (status != wanted).then(|| {
            let complaint = String::from_utf8_lossy(&end.stderr);
            let said =
                complaint.lines().next().map(|line| format!("; it said {:?}", excerpt(line)));
            format!(
                "the exit status is {status}, and should be {wanted}{}",
                said.unwrap_or_default()
            )
        });
        in_status.or(in_text).or(in_files)
    }
}

impl Assignment {
    /// The executable's path within a student's folder, if the lecturer has named it.
    pub fn program(&self) -> Option<&str> {
        self.program.as_deref()
    }

    /// Whether only a whole program could pass.
    pub fn is_for_whole_programs(&self) -> bool {
        self.tests.iter().all(Test::needs_process)
    }

    /// Marks a PowerPC executable, or gives no points for the reason that there is none. It can read
    /// only each test's files and, with `has_own_folder`, the SPU programs in and below its folder.
    pub fn mark_whole(&self, path: Result<&Path>, has_own_folder: bool) -> Mark {
        let submission = path.and_then(|path| {
            if !path.symlink_metadata().is_ok_and(|about| about.is_file()) {
                let why = "is missing, or no plain file; build it, or mark with --make";
                return Err(Error::input(format!("{}: {why}", path.display())));
            }
            let (name, bytes) = read_bytes_up_to(path, MAX_FILE_BYTES)?;
            let beside = if has_own_folder { spu_files(path) } else { Vec::new() };
            Ok(Submission { executable: read_powerpc(&name, &bytes)?.into(), beside })
        });
        let machine = self.machine().unwrap_or_default();
        self.verdicts(String::new(), |test| {
            let input = test.input(&machine, true);
            let judged = match &submission {
                Err(error) => ("not-assembled", 0, error.to_string()),
                Ok(_) if test.needs_spu() => {
                    ("wrong-answer", 0, "this test is for an SPU program, not a whole one".into())
                }
                Ok(submission) => self.run_whole(test, &input, submission, &machine),
            };
            (judged, input)
        })
    }

    fn run_whole(&self, test: &Test, input: &Input, own: &Submission, machine: &Machine) -> Judged {
        let beside = own.beside.iter().map(|(path, bytes)| (path, &bytes[..]));
        let mut all = beside.chain(test.files.iter().map(|(path, text)| (path, text.as_bytes())));
        let workspace = Workspace::default();
        if all.any(|(path, bytes)| workspace.add(path, bytes).is_err()) {
            return ("fault", 0, "the SPU programs in the folder are too large".into());
        }
        let (mut options, mut process) =
            (Options::simulated(machine.clone(), input.spes), Process::new(own.executable.clone()));
        options.max_cycles = Some(input.max_cycles);
        // No student's name may change the cycles.
        let words = std::iter::once("./program").chain(test.arguments.iter().map(String::as_str));
        process.arguments = words.map(Vec::from).collect();
        process.files = Some(Arc::new(workspace.clone()));
        process.host = Some(Arc::new(Fed(test.stdin.clone(), SpuPrograms::default())));
        process.warn_unaligned = self.fails_on(FaultKind::UnalignedAccess);
        match Session::of_process(&options, &process).map(Session::finish) {
            Ok(run) => {
                let wrong = run.process.as_ref().and_then(|end| test.wrong_ending(end, &workspace));
                self.judge(test, &run.outcome, None, wrong)
            }
            Err(fault) => ("fault", 0, fault.to_string()),
        }
    }
}
