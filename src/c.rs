//! `cellsim cc`, `make` and `setup`, and C for the commands that take a program.

use crate::{Exit, print, tell};
use cellsim_core::Machine;
use cellsim_files::{Error, Result};
use cellsim_sdk::{Compiler, Level, News, Settings, Source};
use cellsim_toolchain::Assembled;
use indicatif::{ProgressBar, ProgressStyle};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// A compiler whose messages and progress go to standard error.
pub fn compiler() -> Compiler {
    let shown = Mutex::new(None);
    Compiler::new(move |news| match news {
        News::Message(message) => tell(message),
        News::Progress { task, done, of } => {
            let Ok(mut shown) = shown.lock() else { return };
            if done == 0 {
                let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos} of {len}");
                let style = style.unwrap_or(ProgressStyle::default_bar());
                let bar = ProgressBar::new(of as u64).with_style(style);
                *shown = Some(bar.with_prefix(task.to_owned()));
            }
            shown.iter().for_each(|bar| bar.set_position(done as u64));
            if let Some(bar) = shown.take_if(|_| done == of) {
                bar.finish_and_clear();
            }
        }
        _ => {}
    })
}

#[derive(clap::Args)]
pub struct Setup {
    /// Leave the PPE's libraries to be built when a program first needs them
    #[arg(long)]
    spu: bool,
}

impl Setup {
    pub fn execute(self) -> Result<Exit> {
        let compiler = compiler();
        let clang = compiler.set_up()?;
        if !self.spu {
            compiler.prepare_ppu()?;
        }
        print(format_args!("Ready to compile C with {clang}\n"))?;
        Ok(Exit::Done)
    }
}

#[derive(clap::Args)]
pub struct Make {
    /// Targets, variables and options for make, such as `clean`, `CC_OPT_LEVEL=-O2` or `-j2`
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

fn own_path() -> Result<PathBuf> {
    std::env::current_exe()
        .map_err(|error| Error::host(format!("cellsim cannot find its own program: {error}")))
}

/// `make` ends with 2 on any error, which is also cellsim's code for bad input.
fn exit_of(status: i32) -> Exit {
    match status {
        0 => Exit::Done,
        2 => Exit::BadInput,
        _ => Exit::Failed,
    }
}

impl Make {
    pub fn execute(self) -> Result<Exit> {
        compiler().make(&own_path()?, &self.arguments).map(exit_of)
    }
}

/// What `spu-gcc` and its kin run, under `cellsim make`.
#[derive(clap::Args)]
pub struct Tool {
    name: String,
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl Tool {
    pub fn execute(self) -> Result<Exit> {
        compiler().tool(&self.name, &self.arguments).map(exit_of)
    }
}

const GCC_OPTIONS: &str = "\
Files that end in .c, .cpp, .cc, .s, .S, .o or .a, and GCC's options:
  -c, -S, -E, -o FILE      stop at objects, assembly or preprocessed text
  -O0 to -O3, -Os, -g      -O0 is the default; -g adds variables to lines
  -I, -D, -U, -include     for the preprocessor
  -M, -MM, -MD, -MF, -MT   write rules for make
  -std=, -x, -W…, -w       the dialect, the language and the warnings
  -L, -l, -Wl,…, -nostdlib for the linker; -lm, -lspe2, -lmisc and the like are built in
  -march=cell|celledp      the chip to schedule for
  -m32, -m64               the PPE's width
Options that only tuned spu-gcc or ppu-gcc are passed over.";

#[derive(clap::Args)]
pub struct Cc {
    /// Compile for the SPU
    #[arg(long)]
    spu: bool,
    /// Compile for the PPE: a Linux program of 32 bits, or of 64 with -m64
    #[arg(long, conflicts_with = "spu")]
    ppu: bool,
    #[arg(value_name = "OPTIONS AND FILES", help = GCC_OPTIONS, allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

impl Cc {
    pub fn execute(mut self) -> Result<Exit> {
        self.arguments.splice(..0, self.ppu.then(|| "--ppu".into()));
        if !self.spu && !self.arguments.iter().any(|own| own == "--spu" || own == "--ppu") {
            return Err(Error::input(
                "say which processor the code is for, as in `cellsim cc --spu kernel.c`",
            ));
        }
        compiler().command(&self.arguments).map(|()| Exit::Done)
    }
}

fn level(text: &str) -> std::result::Result<Level, &'static str> {
    let levels =
        [("0", Level::O0), ("1", Level::O1), ("2", Level::O2), ("3", Level::O3), ("s", Level::Os)];
    let found = levels.into_iter().find(|(name, _)| *name == text);
    found.map(|(_, level)| level).ok_or("give -O0, -O1, -O2, -O3 or -Os")
}

/// How a program in C is compiled.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "For C")]
pub struct COptions {
    /// 0, 1, 2, 3 or s [default: 2, but 0 for `debug`]
    #[arg(short = 'O', long, value_name = "LEVEL", value_parser = level)]
    pub optimise: Option<Level>,
    /// Define a macro; repeatable
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    define: Vec<String>,
    /// Look for headers in this folder; repeatable
    #[arg(short = 'I', long, value_name = "DIR")]
    include_dir: Vec<String>,
}

impl COptions {
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::new(self.optimise.unwrap_or(Level::O2));
        settings.variables = true;
        settings.flags.extend(self.define.iter().map(|definition| format!("-D{definition}")));
        settings.flags.extend(self.include_dir.iter().map(|folder| format!("-I{folder}")));
        settings
    }

    /// The code is the same on every machine, so that a change of machine shows only its own effect.
    pub fn compile(&self, path: &Path, machine: &Machine) -> Result<Assembled> {
        let mut settings = self.settings();
        settings.machine.spe.local_store_kib = machine.spe.local_store_kib;
        let program = compiler().program(&Source::read(path)?, &settings)?;
        let mut loaded =
            Assembled::from(cellsim_toolchain::read_elf(&path.to_string_lossy(), &program.elf)?);
        loaded.included = program.included;
        Ok(loaded)
    }

    pub fn refuse_unless_c(&self, path: &Path) -> Result<()> {
        let is_used =
            self.optimise.is_some() || !self.define.is_empty() || !self.include_dir.is_empty();
        match is_used && !Source::is_c(path) {
            true => Err(Error::input(format!(
                "{}: is not C, so -O, -D and -I do nothing; leave them out",
                path.display()
            ))),
            false => Ok(()),
        }
    }
}
