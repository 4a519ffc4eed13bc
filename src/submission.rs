//! Compiles a submission in a process of its own, which has limits and sees no other file.

use crate::c::{COptions, compiler};
use crate::{Exit, sweep};
use cellsim_core::exec::Image;
use cellsim_course::{Assignment, Mark};
use cellsim_files::{Error, Output, Result};
use cellsim_sdk::Source;
use cellsim_sdk::process::{self, Ending};
use cellsim_toolchain::Includes;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub const USUAL_SECONDS: u32 = 10;
const MEMORY_BYTES: u32 = 2 << 30;
const MAX_ELF_BYTES: u64 = 8 << 20;
/// Processor time is the limit that counts. A busy host may take this many times as long.
const PATIENCE: u32 = 6;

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

/// The program and its warnings.
fn compile(path: &Path, seconds: u32) -> Result<(Image, String)> {
    let mut command = Command::new(sweep::own_path()?);
    command.args(["compile-submission", "--", &seconds.to_string()]).arg(path);
    let patience = Duration::from_secs(seconds.into()) * PATIENCE;
    let ran = process::run(&mut command, b"", MAX_ELF_BYTES, patience)
        .map_err(|error| Error::host(format!("the compiler did not start: {error}")))?;
    let (name, messages) = (path.to_string_lossy(), ran.messages.trim_end());
    let limits = match (ran.code(), ran.ending) {
        (Some(0), _) => {
            return Ok((cellsim_toolchain::read_elf(&name, &ran.output)?, messages.into()));
        }
        (Some(1 | 2), _) => return Err(Error::input(messages)),
        (_, Ending::TooLarge) => format!("{} MiB of output", MAX_ELF_BYTES >> 20),
        _ => format!("{seconds} seconds and {} GiB of memory", MEMORY_BYTES >> 30),
    };
    Err(Error::input(format!(
        "{name}: did not compile within the limit of {limits}; make it smaller or simpler"
    )))
}

/// Marks programs in C and in assembly. Without Clang nobody could pass, so that is an error.
pub fn mark_all(assignment: &Assignment, programs: &[PathBuf], seconds: u32) -> Result<Vec<Mark>> {
    if programs.iter().any(|path| Source::is_c(path)) {
        compiler().prepare()?;
    }
    let mark = |path: &PathBuf| match Source::is_c(path) {
        true => assignment.mark_compiled(path, || compile(path, seconds)),
        false => assignment.mark(path),
    };
    Ok(programs.iter().map(mark).collect())
}
