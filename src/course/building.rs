//! Builds students' programs. C is compiled in a process of its own, which has limits and sees no other file.

use super::programs::whole_program_of;
use crate::c::{COptions, compiler};
use crate::{Exit, sweep};
use cellsim_course::parts::{Files, Language, Program};
use cellsim_course::{Assignment, Mark};
use cellsim_files::{Error, Output, Result};
use cellsim_sdk::Source;
use cellsim_sdk::process::{self, Ending};
use cellsim_toolchain::Includes;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

pub const USUAL_SECONDS: u32 = 10;
const MEMORY_BYTES: u32 = 2 << 30;
const MAX_ELF_BYTES: u64 = 8 << 20;
const MAX_MESSAGE_BYTES: u64 = 16 << 10;
/// Processor time is the limit that counts. A busy host may take this many times as long.
const PATIENCE: u32 = 6;
/// A whole program may take as long as this many files.
const STAGES_OF_MAKE: u32 = 2;

/// The other process. It writes the ELF file to standard output.
#[derive(clap::Args)]
pub struct CompileSubmission {
    seconds: u32,
    file: PathBuf,
}

impl CompileSubmission {
    pub fn execute(self) -> Result<Exit> {
        process::limit_this_process(self.seconds, MEMORY_BYTES);
        let (mut settings, compiler) = (COptions::default().settings(), compiler());
        settings.includes = Includes::Refused;
        let object = compiler.object(&Source::read(&self.file)?, &settings)?;
        let elf = compiler.link(&[(self.file.display().to_string(), object)], &settings)?;
        Output::new("-".as_ref())?.write(|out| out.write_all(&elf)).map(|()| Exit::Done)
    }
}

fn compile(path: &Path, seconds: u32) -> Result<Program> {
    let mut command = Command::new(sweep::own_path()?);
    command.args(["compile-submission", "--", &seconds.to_string()]).arg(path);
    let patience = Duration::from_secs(seconds.into()) * PATIENCE;
    let ran = process::run(&mut command, b"", MAX_ELF_BYTES, patience)
        .map_err(|error| Error::host(format!("the compiler did not start: {error}")))?;
    let (name, messages) = (path.to_string_lossy(), ran.messages.trim_end());
    let limits = match (ran.code(), ran.ending) {
        (Some(0), _) => {
            let image = cellsim_toolchain::read_elf(&name, &ran.output)?.into();
            return Ok(Program::Spu { image, is_c: true, warnings: messages.into() });
        }
        (Some(1 | 2), _) => return Err(Error::input(messages)),
        (_, Ending::TooLarge) => format!("{} MiB of output", MAX_ELF_BYTES >> 20),
        _ => format!("{seconds} seconds and {} GiB of memory", MEMORY_BYTES >> 30),
    };
    Err(Error::input(format!(
        "{name}: did not compile within the limit of {limits}; make it smaller or simpler"
    )))
}

/// Marks an SPU program in C or in assembly. Without Clang nobody could pass, so that is an error.
pub fn mark_one(assignment: &Assignment, path: &Path, seconds: u32) -> Result<Mark> {
    if !Source::is_c(path) {
        return Ok(assignment.mark(path));
    }
    compiler().prepare()?;
    Ok(assignment.mark_file(path, || compile(path, seconds)))
}

/// Builds one of a lecturer's own programs.
pub fn build(language: Language, files: &Files) -> Result<Program> {
    if language == Language::Assembly {
        return Program::assembled(language, files);
    }
    let folder = tempfile::tempdir().map_err(|error| {
        Error::host(format!("cannot make a temporary folder: {error}; set TMPDIR"))
    })?;
    super::write_files(folder.path(), files)?;
    if language == Language::C {
        compiler().prepare()?;
        return compile(&folder.path().join(language.file()), USUAL_SECONDS);
    }
    make(folder.path(), USUAL_SECONDS)??;
    Program::read_whole(&super::programs::whole_program_of(folder.path(), None)?, true)
}

/// Runs `cellsim make` in a student's folder. The inner error is the student's.
fn make(folder: &Path, seconds: u32) -> Result<Result<()>> {
    compiler().set_up()?;
    let patience = Duration::from_secs(seconds.into()) * PATIENCE * STAGES_OF_MAKE;
    if let Some(made) = make_within(folder, patience)? {
        return Ok(made);
    }
    // The first use of one of cellsim's libraries builds it, which must cost no student anything.
    let setup = Command::new(sweep::own_path()?).arg("setup").stdout(Stdio::null()).status();
    if !setup.is_ok_and(|status| status.success()) {
        return Err(Error::host("the libraries could not be built; run `cellsim setup`"));
    }
    let why = format!("make did not end within {} seconds", patience.as_secs());
    Ok(make_within(folder, patience)?.unwrap_or(Err(Error::input(why))))
}

fn make_within(folder: &Path, patience: Duration) -> Result<Option<Result<()>>> {
    let mut command = Command::new(sweep::own_path()?);
    command.arg("make").current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child =
        command.spawn().map_err(|error| Error::host(format!("make did not start: {error}")))?;
    let (stderr, (sender, receiver)) = (child.stderr.take(), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        let (mut stderr, mut messages) = (stderr?, Vec::new());
        stderr.by_ref().take(MAX_MESSAGE_BYTES).read_to_end(&mut messages).ok()?;
        std::io::copy(&mut stderr, &mut std::io::sink()).ok()?;
        sender.send(messages).ok()
    });
    let Ok(messages) = receiver.recv_timeout(patience) else {
        // SAFETY: it only sends a signal, to the group of a child that has not been waited for.
        #[cfg(unix)]
        unsafe {
            libc::killpg(child.id() as libc::pid_t, libc::SIGKILL)
        };
        let _ = child.kill().and_then(|()| child.wait());
        return Ok(None);
    };
    let messages = String::from_utf8_lossy(&messages);
    Ok(Some(match child.wait().map_err(Error::host)?.success() {
        true => Ok(()),
        false => Err(Error::input(format!("make failed:\n{}", messages.trim_end()))),
    }))
}

/// Makes a folder's whole program, and marks it. Gives the executable too, if there is one.
pub fn mark_whole(assignment: &Assignment, folder: &Path, seconds: u32) -> Result<(PathBuf, Mark)> {
    let path = make(folder, seconds)?.and_then(|()| whole_program_of(folder, assignment.program()));
    let mark =
        assignment.mark_program(&path.clone().and_then(|own| Program::read_whole(&own, true)));
    Ok((path.unwrap_or_default(), mark))
}
