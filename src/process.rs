//! `cellsim exec` and `cellsim debug` of a whole program.

use crate::console::Console;
use crate::options::SimulationOptions;
use crate::outcome::{Account, Form};
use crate::reachable::Reachable;
use crate::{Exit, progress, sources, tell};
use cellsim_core::process::{Executable, Process};
use cellsim_core::{Cycles, Machine, Options, Session, Status};
use cellsim_files::{Error, Output, Result, read_bytes_up_to};
use cellsim_toolchain::{MAX_FILE_BYTES, SpuPrograms, is_powerpc, read_powerpc};
use serde_json::json;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

/// After each such stretch, a run ends if nothing takes its output any more.
const STRETCH: Cycles = Cycles(1 << 26);
/// An endless loop must give the prompt back.
const DEBUG_MAX_CYCLES: Cycles = Cycles(100_000_000_000);

#[derive(clap::Args)]
#[command(next_help_heading = "For a PowerPC program")]
pub struct ProcessOptions {
    /// Set a variable of its environment, which is otherwise empty; NAME alone passes on the host's
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<OsString>,
    /// Give it this file as its standard input [default: cellsim's own; none for `debug`]
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// End with the program's own exit status
    #[arg(long)]
    exit_status: bool,
    /// Its arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

impl ProcessOptions {
    /// One of them that was given, if any.
    pub fn given(&self) -> Option<&'static str> {
        let all = [
            (!self.arguments.is_empty(), "an argument after `--`"),
            (!self.env.is_empty(), "--env"),
            (self.stdin.is_some(), "--stdin"),
            (self.exit_status, "--exit-status"),
        ];
        all.into_iter().find_map(|(is_given, name)| is_given.then_some(name))
    }

    pub fn input_file(&self) -> Option<&Path> {
        self.stdin.as_deref().filter(|path| **path != *"-")
    }

    fn environment(&self) -> Vec<Vec<u8>> {
        let variable = |text: &OsString| match text.as_encoded_bytes() {
            whole if whole.contains(&b'=') => Some(whole.into()),
            name => Some([name, b"=", std::env::var_os(text)?.as_encoded_bytes()].concat()),
        };
        self.env.iter().filter_map(variable).collect()
    }

    fn open_input(&self) -> Result<Option<Box<dyn Read + Send>>> {
        let open = |path: &Path| match File::open(path) {
            _ if path.is_dir() => Err(Error::input(format!("{}: is a folder", path.display()))),
            Ok(file) => Ok(Box::new(file) as _),
            Err(error) => Err(Error::input(format!("{}: cannot be read: {error}", path.display()))),
        };
        self.input_file().map(open).transpose()
    }
}

/// Whether a file holds PowerPC code.
pub fn is_whole_program(path: &Path) -> bool {
    let mut start = [0; 20];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && is_powerpc(&start)
}

/// A PowerPC executable, and how it is to be run.
pub struct WholeProgram<'a> {
    pub path: &'a Path,
    pub granted: &'a [PathBuf],
    pub warn_unaligned: bool,
    pub simulation: &'a SimulationOptions,
    pub own: &'a ProcessOptions,
}

impl WholeProgram<'_> {
    pub fn options(&self) -> Result<Options> {
        self.simulation.load(Machine::spe_count)
    }

    pub fn read(&self) -> Result<Executable> {
        let (name, bytes) = read_bytes_up_to(self.path, MAX_FILE_BYTES)?;
        read_powerpc(&name, &bytes)
    }

    fn process(&self, executable: Executable) -> Process {
        let mut process = Process::new(Arc::new(executable));
        let words = self.own.arguments.iter().map(OsString::as_os_str);
        let words = std::iter::once(self.path.as_os_str()).chain(words);
        process.arguments = words.map(|word| word.as_encoded_bytes().into()).collect();
        (process.environment, process.warn_unaligned) =
            (self.own.environment(), self.warn_unaligned);
        process
    }

    pub fn debug(&self, full_screen: bool) -> Result<Exit> {
        let (mut options, mut executable) = (self.options()?, self.read()?);
        options.max_cycles.get_or_insert(DEBUG_MAX_CYCLES);
        sources::attach(Arc::make_mut(&mut executable.image), self.path);
        let (mut process, path) = (self.process(executable), self.path.to_owned());
        let programs = SpuPrograms::with(move |image| sources::attach(image, &path));
        let spu_images = cellsim_course::spu_programs(&process.executable, self.path, &programs);
        // The commands come from standard input.
        let source = self.own.open_input()?.unwrap_or(Box::new(io::empty()));
        process.host = Some(Arc::new(Console::new(programs, source, false, false)));
        process.files = Some(Arc::new(Reachable::new(self.granted)?));
        let lines = spu_images.iter().chain([&process.executable.image]).flat_map(|own| &own.lines);
        let functions: std::collections::BTreeSet<&str> =
            lines.filter_map(|line| line.function.as_deref()).collect();
        let labels = functions.into_iter().map(String::from).collect();
        let debugger = cellsim_course::Debugger::of_process(options, &process, spu_images);
        crate::debug::session(debugger, labels, full_screen)
    }

    pub fn execute(&self) -> Result<Exit> {
        let (mut options, mut process) = (self.options()?, self.process(self.read()?));
        let inputs = [self.path].into_iter().chain(self.simulation.machine.file());
        let inputs = inputs.chain(self.own.input_file());
        let inputs = inputs.chain(self.own.arguments.iter().map(Path::new));
        self.simulation.trace().map(|path| Output::apart_from(path, inputs)).transpose()?;
        let is_json = matches!(self.simulation.form([])?, Form::Json);
        let (files, source) = (Arc::new(Reachable::new(self.granted)?), self.own.open_input()?);
        let is_typed = source.is_none() && io::stdin().is_terminal();
        let source = source.unwrap_or(Box::new(io::stdin()));
        let console = Arc::new(Console::new(SpuPrograms::default(), source, is_typed, !is_json));
        process.files = Some(files.clone());
        process.host = Some(console.clone());

        let input = process.executable.image.name.clone();
        let recording = self.simulation.record("exec", input.clone(), &mut options)?;
        let began = Instant::now();
        let mut session = Session::of_process(&options, &process).map_err(Error::input)?;
        let mut go = || {
            while session.run_for(STRETCH) == Status::Paused && console.failure().is_none() {}
        };
        // A bar would run into what the program prints.
        if is_json {
            progress::show(&options.monitor, go)
        } else {
            go()
        }
        match console.failure() {
            Some(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(Exit::Done),
            Some(error) => {
                return Err(Error::host(format!("standard output cannot be written: {error}")));
            }
            None => {}
        }
        let (run, host_time) = (session.finish(), began.elapsed());
        let written = recording.map_or(Ok(()), |recording| recording.finish(&run.outcome));

        if console.is_mid_line() {
            tell("");
        }
        let end = run.process.unwrap_or_default();
        let [stdout, stderr] = [&end.stdout, &end.stderr].map(|own| String::from_utf8_lossy(own));
        let result = json!({"exit": end.exit, "stdout": stdout, "stderr": stderr});
        let summary = end.exit.map(|status| format!("Exit status {status}")).unwrap_or_default();
        let account = Account {
            workload: "exec",
            input,
            notes: Vec::new(),
            options: &options,
            overrides: self.simulation.machine.overrides(&options.machine),
            host_time,
            result: Some((result, summary)),
            outcome: run.outcome,
        };
        let exit =
            account.print_process(if is_json { Form::Json } else { Form::Aside }, &files.inputs());
        written.and(exit).map(|exit| match (exit, end.exit) {
            (Exit::Done, Some(status)) if self.own.exit_status => Exit::Program(status as u8),
            _ => exit,
        })
    }
}
