//! `cellsim run`.

use crate::options::SimulationOptions;
use crate::outcome::Account;
use crate::{Exit, progress, tell};
use cellsim_core::Machine;
use cellsim_files::{Error, Output, Result};
use cellsim_reports::sweep::Checked;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// A subcommand whose own subcommands come from the list of workloads.
pub struct Dynamic<T> {
    pub name: String,
    pub matches: ArgMatches,
    pub shared: T,
}

/// The options that every subcommand of a [`Dynamic`] command has.
pub trait Shared: Args + FromArgMatches {
    fn commands() -> Vec<Command>;
}

impl<T: Shared> FromArgMatches for Dynamic<T> {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let (name, matches) = matches
            .subcommand()
            .ok_or(clap::Error::new(clap::error::ErrorKind::MissingSubcommand))?;
        Ok(Dynamic {
            name: name.into(),
            matches: matches.clone(),
            shared: T::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &ArgMatches,
    ) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl<T: Shared> clap::Subcommand for Dynamic<T> {
    fn augment_subcommands(command: Command) -> Command {
        // The shared options would bring their own doc comment as the description.
        let with_shared = |own: Command| {
            let about = own.get_about().cloned().unwrap_or_default();
            T::augment_args(own).about(about).long_about(None)
        };
        command.subcommands(T::commands().into_iter().map(with_shared))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        T::commands().iter().any(|command| command.get_name() == name)
    }
}

pub type Run = Dynamic<RunOptions>;

#[derive(Args)]
pub struct RunOptions {
    /// Write the whole result to a file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Run on host threads, in place of the simulated machine
    #[arg(long, conflicts_with_all = ["audit", "max_cycles", "trace", "profile"])]
    native: bool,
    /// Check that the SPE program fits an SPU's registers and its declared code size
    #[arg(long)]
    audit: bool,
    #[command(flatten)]
    simulation: SimulationOptions,
}

impl Shared for RunOptions {
    fn commands() -> Vec<Command> {
        cellsim_workloads::ALL.iter().map(|entry| (entry.command)()).collect()
    }
}

impl Run {
    /// Finds what is wrong with a sweep's point, without running it.
    pub fn check(self, with_input: bool) -> Result<Checked> {
        let mut checked = Checked::default();
        (checked.machine, checked.native) =
            (self.shared.simulation.load(Machine::spe_count)?.machine, self.shared.native);
        if with_input {
            (cellsim_workloads::find(&self.name)?.load)(&self.matches)?;
        }
        Ok(checked)
    }

    pub fn execute(self) -> Result<Exit> {
        let RunOptions { output, native, audit, simulation } = self.shared;
        let mut options = simulation.load(Machine::spe_count)?;
        (options.native, options.audit) = (native, audit);
        let form = simulation.form(&output)?;
        let named =
            |id| self.matches.try_get_many::<PathBuf>(id).ok().flatten().into_iter().flatten();
        let inputs: Vec<_> =
            ["files", "file", "model", "checkpoint"].into_iter().flat_map(named).collect();
        if native && self.matches.contains_id("spes") {
            tell("note: --spes has no effect with --native; --threads sets the workers");
        }
        let mut taken = inputs.clone();
        for path in ["draw", "matches", "rules"].into_iter().flat_map(named).chain(&output) {
            refuse_inside_input(path, &inputs)?;
            Output::apart_from(path, &taken)?;
            taken.push(path);
        }
        let output = output.as_deref().map(Output::new).transpose()?;
        let job = (cellsim_workloads::find(&self.name)?.load)(&self.matches)?;
        let notes = job.notes();
        notes.iter().for_each(|note| tell(format_args!("note: {note}")));

        let recording = simulation.record(&self.name, job.input(), &taken, &mut options)?;
        let began = Instant::now();
        let outcome = progress::show(&options.monitor, || job.run(&options))?;
        let host_time = began.elapsed();
        recording.map_or(Ok(()), |recording| recording.finish(&outcome))?;
        if let Ok(answer) = &outcome.result {
            output.map_or(Ok(()), |output| output.write(|file| answer.write(file)))?;
            answer.write_extras()?;
        }
        let account = Account {
            workload: &self.name,
            input: job.input(),
            notes,
            options: &options,
            host_time,
            result: outcome.result.as_ref().ok().map(|answer| (answer.json(), answer.summary())),
            outcome: outcome.map(drop),
        };
        account.print(form)
    }
}

/// A file in a folder of inputs may be one of them.
fn refuse_inside_input(output: &Path, inputs: &[&PathBuf]) -> Result<()> {
    let mut folders =
        inputs.iter().filter(|input| input.is_dir()).flat_map(|input| input.canonicalize());
    match output.canonicalize() {
        Ok(own) if own.is_file() && folders.any(|folder| own.starts_with(folder)) => {
            Err(Error::input(format!(
                "{}: is in a folder of inputs, and would be lost; write somewhere else",
                output.display()
            )))
        }
        _ => Ok(()),
    }
}
