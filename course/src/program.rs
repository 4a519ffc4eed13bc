//! A program of either kind, and how it starts on an input.

use crate::assignment::folder::{Files, Language};
use crate::input::Input;
use crate::nearby::spu_files;
use crate::workspace::Workspace;
use cellsim_core::exec::{Image, Launch};
use cellsim_core::process::{Executable, Host, Process};
use cellsim_core::{Fault, FaultKind, Options, Session};
use cellsim_files::{Error, Result, Text, read_bytes_up_to};
use cellsim_toolchain::{Assembled, Includes, MAX_FILE_BYTES, SpuPrograms};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

const MOST_WARNINGS: usize = 50;

/// Machine code.
#[derive(Clone)]
pub enum Program {
    /// For the SPEs alone.
    Spu {
        /// The code.
        image: Arc<Image>,
        /// Whether a budget for C applies.
        is_c: bool,
        /// What the assembler or the compiler warned of.
        warnings: String,
    },
    /// A PowerPC executable, and the SPU programs that it may open.
    Whole(Arc<Executable>, Files),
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

impl From<Assembled> for Program {
    fn from(assembled: Assembled) -> Program {
        let shown = assembled.warnings.iter().take(MOST_WARNINGS);
        let warnings = shown.map(|own| format!("{}\n", own.to_string().trim_end())).collect();
        Program::Spu { image: assembled.image.into(), is_c: false, warnings }
    }
}

impl Program {
    /// Builds a solution where there is no compiler.
    pub fn assembled(language: Language, files: &Files) -> Result<Program> {
        let source = files.get(language.file()).filter(|_| language == Language::Assembly);
        let source =
            source.ok_or(Error::input("it is in C; use what `cellsim lab export` makes of it"))?;
        let text = Text::decode(language.file().into(), source.clone())?;
        let bytes = cellsim_core::Machine::default().local_store_bytes();
        cellsim_toolchain::assemble_text(&text, Includes::Refused, bytes).map(Program::from)
    }

    /// Reads a PowerPC executable and, with `has_own_folder`, the SPU programs in and below its folder.
    pub fn read_whole(path: &Path, has_own_folder: bool) -> Result<Program> {
        if !path.symlink_metadata().is_ok_and(|about| about.is_file()) {
            let why = "is missing, or no plain file; build it, or mark with --make";
            return Err(Error::input(format!("{}: {why}", path.display())));
        }
        let (name, bytes) = read_bytes_up_to(path, MAX_FILE_BYTES)?;
        let beside = if has_own_folder { spu_files(path) } else { Vec::new() };
        let executable = cellsim_toolchain::read_powerpc(&name, &bytes)?;
        Ok(Program::Whole(executable.into(), beside.into_iter().collect()))
    }

    /// Stands before its first cycle. It can reach only the input's files, which stay in memory.
    pub fn start(
        &self,
        input: &Input,
        options: &Options,
        warn_unaligned: bool,
    ) -> std::result::Result<(Session<'static>, Workspace), Fault> {
        let workspace = Workspace::default();
        let beside = if let Program::Whole(_, beside) = self { Some(beside) } else { None };
        let mut files = beside.into_iter().flatten().chain(&input.files);
        if files.any(|(path, bytes)| workspace.add(path, bytes).is_err()) {
            return Err(Fault::new(FaultKind::Unsupported, "the program's files are too large"));
        }
        let session = match self {
            Program::Spu { image, .. } => {
                let mut launch = Launch::new(Arc::clone(image));
                (launch.argp, launch.envp) =
                    (input.argp, input.envp.unwrap_or(options.spes as u64));
                launch.files = Some(Arc::new(workspace.clone()));
                launch.warn_unaligned = warn_unaligned;
                Session::new(options, &launch, &input.memory, &input.mail)
            }
            Program::Whole(executable, _) => {
                let (mut process, own) = (Process::new(Arc::clone(executable)), &input.process);
                let words = std::iter::once(&own.name).chain(&own.arguments);
                process.arguments = words.map(|word| word.clone().into()).collect();
                process.files = Some(Arc::new(workspace.clone()));
                process.host = Some(Arc::new(Fed(own.stdin.clone(), SpuPrograms::default())));
                process.warn_unaligned = warn_unaligned;
                Session::of_process(options, &process)
            }
        };
        Ok((session?, workspace))
    }
}
