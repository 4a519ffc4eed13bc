//! Options that several commands share.

use crate::outcome::Form;
use cellsim_core::config::{PRESETS, nearest};
use cellsim_core::{Cycles, Machine, Options};
use cellsim_files::{Error, Result, Text};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
pub struct MachineOptions {
    /// A preset (cell, ps3, qs20, qs22) or a machine file [default: cell]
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
    let text = Text::read(name.as_ref())?;
    Machine::from_ron(&text.content).map_err(|error| match error.line {
        Some(line) => text.error(line, error),
        None => Error::input(format!("{}: {error}", text.name)),
    })
}

impl MachineOptions {
    pub fn load(&self) -> Result<Machine> {
        self.load_or(Machine::default())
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

/// A whole number in decimal or hexadecimal, with any underscores, or as `1e9`.
pub fn number(text: &str) -> std::result::Result<u64, String> {
    let digits = text.trim().replace('_', "").to_lowercase();
    let value = match (digits.strip_prefix("0x"), digits.split_once('e')) {
        (Some(hex), _) => u64::from_str_radix(hex, 16).ok(),
        (None, Some((factor, power))) => {
            let scale = power.parse().ok().and_then(|power| 10u64.checked_pow(power));
            factor
                .parse::<u64>()
                .ok()
                .zip(scale)
                .and_then(|(factor, scale)| factor.checked_mul(scale))
        }
        (None, None) => digits.parse().ok(),
    };
    value.ok_or_else(|| format!("`{text}` is not a whole number such as 4096, 0x1000 or 1e9"))
}

pub fn host_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The options of `run` and `exec`.
#[derive(clap::Args)]
#[command(next_help_heading = "Simulation")]
pub struct SimulationOptions {
    /// SPEs to use [default: all for run, where 0 is the PPE alone; 1 for exec]
    #[arg(long, value_name = "N")]
    spes: Option<usize>,
    /// Host threads: the native workers, or those that drive the simulation [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long)]
    json: bool,
    /// Stop a simulation that goes on for longer
    #[arg(long, value_name = "N", value_parser = number)]
    max_cycles: Option<u64>,
    /// Make a DMA race a fault
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    machine: MachineOptions,
}

impl SimulationOptions {
    /// How to print the account of a run that writes these files.
    pub fn form<'a>(&self, outputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Form> {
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
        options.threads =
            self.threads.map_or(host_threads(), usize::from).min(Options::MAX_NATIVE_WORKERS);
        options.max_cycles = self.max_cycles.map(Cycles);
        options.strict = self.strict;
        options.check().map_err(Error::input)?;
        Ok(options)
    }
}
