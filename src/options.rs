//! Options that several commands share.

use crate::outcome::Form;
use cellsim_core::config::{PRESETS, nearest};
use cellsim_core::{Cycle, Cycles, Machine, Options, Outcome};
use cellsim_files::{Error, Growing, Output, OutputPath, Result, Text, whole_number, whole_within};
use cellsim_traces::{Header, Recording};
use serde_json::{Value, json};
use std::ops::Range;
use std::path::Path;

const MAX_DETAIL_CYCLES: u64 = 1_000_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
pub struct MachineOptions {
    /// A preset (cell, ps3, qs20, qs22) or a machine file [default: cell; ps3 for validate; the recorded one for replay]
    #[arg(long, value_name = "NAME|FILE.ron")]
    machine: Option<String>,
    /// Override one field of the machine, such as memory.bandwidth_gb_s=12.8
    #[arg(long = "set", value_name = "PATH=VALUE")]
    overrides: Vec<String>,
}

/// A preset, or else a file.
pub fn load_machine(name: &str) -> Result<Machine> {
    if let Some(preset) = Machine::preset(name) {
        return Ok(preset);
    }
    if name != "-" && !Path::new(name).exists() {
        let names: Vec<_> = PRESETS.iter().map(|(name, _)| *name).collect();
        let hint = nearest(name, &names).unwrap_or(&"cell");
        return Err(Error::input(format!(
            "`{name}` is neither a machine file nor a preset ({}); did you mean `{hint}`?",
            names.join(", ")
        )));
    }
    let text = Text::read_settings(name.as_ref())?;
    Machine::from_ron(&text.content).map_err(|error| match error.line {
        Some(line) => text.error(line, error),
        None => Error::input(format!("{}: {error}", text.name)),
    })
}

impl MachineOptions {
    /// The machine file, if one is named. No output may replace it.
    pub fn file(&self) -> Option<&Path> {
        self.machine.as_deref().filter(|name| Machine::preset(name).is_none()).map(Path::new)
    }

    pub fn load(&self) -> Result<Machine> {
        self.load_or(Machine::default())
    }

    /// The value that `machine` has for each field that `--set` names.
    pub fn overrides(&self, machine: &Machine) -> Value {
        let fields = json!(machine);
        let entry = |setting: &String| {
            let path = setting.split('=').next()?.trim();
            let (section, name) = path.split_once('.')?;
            Some((path.to_owned(), fields[section][name].clone()))
        };
        self.overrides.iter().filter_map(entry).collect()
    }

    /// The machine, starting from `default` if none was named.
    pub fn load_or(&self, default: Machine) -> Result<Machine> {
        let mut machine = self.machine.as_deref().map_or(Ok(default), load_machine)?;
        for setting in &self.overrides {
            let (path, value) = setting.split_once('=').ok_or_else(|| {
                Error::input(format!(
                    "--set takes PATH=VALUE, such as memory.bandwidth_gb_s=12.8, not `{setting}`"
                ))
            })?;
            machine.set(path, value).map_err(Error::input)?;
        }
        machine.check().map_err(Error::input)?;
        Ok(machine)
    }
}

/// A stretch of cycles, as `FROM:TO`.
pub fn window(text: &str) -> std::result::Result<Range<Cycle>, String> {
    let (from, to) =
        text.split_once(':').ok_or("write it as FROM:TO, in cycles, such as 1000:2000")?;
    Some(Cycle(whole_number(from)?)..Cycle(whole_number(to)?))
        .filter(|window| !window.is_empty())
        .ok_or_else(|| "FROM must be below TO".into())
}

/// This command's own arguments.
pub fn arguments() -> impl Iterator<Item = String> {
    std::env::args_os().skip(1).map(|word| word.to_string_lossy().into())
}

pub fn host_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The options of `run` and `exec`.
#[derive(clap::Args)]
#[command(next_help_heading = "Simulation")]
pub struct SimulationOptions {
    /// SPEs to use [default: all, where 0 is the PPE alone; 1 for an SPU program]
    #[arg(long, value_name = "N")]
    spes: Option<usize>,
    /// Host threads to use; no simulated figure depends on it [default: all]
    #[arg(long, value_name = "N", value_parser = whole_within::<u16>(1..=u16::MAX.into()))]
    threads: Option<u16>,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    json: bool,
    /// Stop a simulation that goes on for longer
    #[arg(long, value_name = "N", value_parser = whole_number)]
    max_cycles: Option<u64>,
    /// Record a trace
    #[arg(long, value_name = "FILE")]
    trace: Option<OutputPath>,
    /// Also record every SPE instruction in this window of up to a million cycles
    #[arg(long, value_name = "FROM:TO", value_parser = window, requires = "trace")]
    trace_detail: Option<Range<Cycle>>,
    /// Attribute cycles to source lines, and give advice
    #[arg(long)]
    profile: bool,
    /// Make a DMA race a fault
    #[arg(long)]
    strict: bool,
    /// Do not look for races, unwritten registers or overwritten code
    #[arg(long, conflicts_with = "strict")]
    no_checks: bool,
    /// Interpret all SPU machine code, and compile none of it; cycles and results stay the same
    #[arg(long)]
    no_jit: bool,
    #[command(flatten)]
    pub machine: MachineOptions,
}

/// A trace on its way into its file.
pub struct Tracing(Recording, Growing);

impl Tracing {
    pub fn finish<T>(self, outcome: &Outcome<T>) -> Result<()> {
        self.0.finish(outcome).and_then(|()| self.1.finish())
    }
}

/// Every point of a sweep would write the same file.
pub fn refuse_in_sweep(option: Option<&str>) -> Result<()> {
    option.map_or(Ok(()), |option| {
        Err(Error::input(format!("`--{option}` cannot be shared by many runs; leave it out")))
    })
}

impl SimulationOptions {
    /// Says so if there are to be fewer threads than were asked for.
    pub fn thread_note(&self) -> Option<String> {
        let most = Options::MAX_NATIVE_WORKERS;
        self.threads
            .filter(|asked| usize::from(*asked) > most)
            .map(|asked| format!("cellsim uses at most {most} threads, and not {asked}"))
    }

    pub fn trace(&self) -> Option<&Path> {
        self.trace.as_deref()
    }

    /// An option that shapes the account of a whole run, if one was given.
    pub fn account_option(&self) -> Option<&'static str> {
        self.json.then_some("json").or(self.profile.then_some("profile"))
    }

    /// Starts the trace, if one was asked for. It is written in place, so that a kill leaves part of it.
    pub fn record(
        &self,
        workload: &str,
        input: String,
        options: &mut Options,
    ) -> Result<Option<Tracing>> {
        let Some(path) = &self.trace else { return Ok(None) };
        if self
            .trace_detail
            .as_ref()
            .is_some_and(|window| (window.end - window.start).0 > MAX_DETAIL_CYCLES)
        {
            return Err(Error::input(format!(
                "--trace-detail may cover {MAX_DETAIL_CYCLES} cycles; choose a shorter window"
            )));
        }
        if **path == *"-" {
            return Err(Error::input("--trace needs a file, not standard output"));
        }
        let (file, growing) = Output::new(path)?.grow()?;
        let mut header = Header::default();
        (header.workload, header.input, header.command) =
            (workload.into(), input, arguments().collect());
        options.detail.clone_from(&self.trace_detail);
        Ok(Some(Tracing(
            Recording::start(&path.display().to_string(), file, header, options)?,
            growing,
        )))
    }

    /// How to print the account of a run that writes these files.
    pub fn form<'a>(&self, outputs: impl IntoIterator<Item = &'a Path>) -> Result<Form> {
        match (self.json, outputs.into_iter().any(|path| path == Path::new("-"))) {
            (true, true) => Err(Error::input(
                "--json and an output named `-` both need standard output; name a file",
            )),
            (true, false) => Ok(Form::Json),
            (false, piped) => Ok(if piped { Form::Aside } else { Form::Text }),
        }
    }

    pub fn load(&self, default_spes: fn(&Machine) -> usize) -> Result<Options> {
        let machine = self.machine.load()?;
        let spes = self.spes.unwrap_or(default_spes(&machine));
        let mut options = Options::simulated(machine, spes);
        let most = Options::MAX_NATIVE_WORKERS;
        options.threads = self.threads.map_or(host_threads(), usize::from).min(most);
        options.max_cycles = self.max_cycles.map(Cycles);
        (options.strict, options.profile) = (self.strict, self.profile);
        (options.checks, options.jit) = (!self.no_checks, !self.no_jit);
        options.check().map_err(Error::input)?;
        Ok(options)
    }
}
