//! What a workload provides, and how the command line finds it.

use crate::Study;
use cellsim_core::{Options, Outcome};
use cellsim_files::{Error, Result};
use cellsim_reports::Section;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use std::io::{self, Write};

/// An algorithm that `cellsim run` can run. The type holds its command-line options, of which each
/// `PathBuf` is a file to read and each [`OutputPath`](cellsim_files::OutputPath) one to write.
pub trait Workload: Args + FromArgMatches {
    /// The name after `cellsim run` and `cellsim report`.
    const NAME: &str;
    /// One line for `--help`.
    const ABOUT: &str;
    /// Arguments that `--help` shows as examples.
    const EXAMPLES: &[&str] = &[];
    /// Its kinds of synthetic input.
    const GENERATORS: &[Generator] = &[];

    /// Reads the input, or makes the embedded synthetic one. None of this is timed.
    fn load(self) -> Result<Box<dyn Job>>;

    /// The sections of its report. By default, how it scales on its embedded data.
    fn report(study: &Study) -> Result<Vec<Section>> {
        study.scaling(&*Entry::of::<Self>().job(&[])?)
    }
}

/// A workload with its input loaded. It can run any number of times.
pub trait Job: Sync {
    /// The input, in a few words that say so if it is synthetic.
    fn input(&self) -> String;

    /// The options that shape its work, as they would be typed.
    fn options(&self) -> String {
        "the defaults".into()
    }

    /// Things about the input that the user should know.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// The work that a simulated run leaves to the host, apart from reading and writing files.
    fn not_timed(&self) -> Vec<String> {
        Vec::new()
    }

    /// Runs once. An error refuses the input; a fault of the program is in the outcome.
    fn run(&self, options: &Options) -> Result<Outcome<Box<dyn Answer + '_>>>;
}

/// The result of a [`Job`].
pub trait Answer {
    /// The `result` object of the JSON output.
    fn json(&self) -> serde_json::Value;

    /// A few lines for the terminal.
    fn summary(&self) -> String;

    /// The whole result, for `--output`.
    fn write(&self, file: &mut dyn Write) -> io::Result<()>;

    /// Writes any files that the workload's own options asked for.
    fn write_extras(&self) -> Result<()> {
        Ok(())
    }
}

/// A kind of seeded input for `cellsim generate`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Generator {
    /// The name after `cellsim generate`.
    pub kind: &'static str,
    /// One line for `--help`.
    pub about: &'static str,
    /// Adds its options to a command.
    #[doc(hidden)]
    pub options: fn(Command) -> Command,
    /// Writes the input for those options, a seed and the file's extension.
    #[doc(hidden)]
    pub write: fn(&ArgMatches, u64, &str, &mut dyn Write) -> io::Result<()>,
}

/// The options of a [`Generator`].
pub trait Generate: Args + FromArgMatches {
    /// The options for a file with this extension, which is in lower case and may be empty.
    fn for_extension(self, _extension: &str) -> Self {
        self
    }

    /// Writes the input that these options and `seed` give.
    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()>;
}

impl Generator {
    /// The generator for `G`.
    pub const fn of<G: Generate>(kind: &'static str, about: &'static str) -> Generator {
        let write = |matches: &ArgMatches, seed, extension: &str, file: &mut dyn Write| {
            G::from_arg_matches(matches)
                .map_err(io::Error::other)?
                .for_extension(extension)
                .write(seed, file)
        };
        Generator { kind, about, options: G::augment_args, write }
    }
}

/// A [`Workload`] as a value.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Entry {
    /// See [`Workload::NAME`].
    pub name: &'static str,
    /// See [`Workload::EXAMPLES`].
    pub examples: &'static [&'static str],
    /// See [`Workload::GENERATORS`].
    pub generators: &'static [Generator],
    /// Its subcommand.
    #[doc(hidden)]
    pub command: fn() -> Command,
    /// Loads the job that the subcommand's arguments describe.
    #[doc(hidden)]
    pub load: fn(&ArgMatches) -> Result<Box<dyn Job>>,
    /// See [`Workload::report`].
    pub report: fn(&Study) -> Result<Vec<Section>>,
}

impl Entry {
    /// The entry for `W`.
    pub const fn of<W: Workload>() -> Entry {
        Entry {
            name: W::NAME,
            examples: W::EXAMPLES,
            generators: W::GENERATORS,
            command: || W::augment_args(Command::new(W::NAME)).about(W::ABOUT).long_about(None),
            load: |matches| W::from_arg_matches(matches).map_err(Error::input)?.load(),
            report: W::report,
        }
    }

    /// Loads a job from arguments as they would follow `cellsim run NAME`.
    pub fn job(&self, arguments: &[&str]) -> Result<Box<dyn Job>> {
        let matches = (self.command)().no_binary_name(true).try_get_matches_from(arguments);
        (self.load)(&matches.map_err(Error::input)?)
    }
}

/// The workload of that name.
pub fn find(name: &str) -> Result<&'static Entry> {
    crate::ALL.iter().find(|entry| entry.name == name).ok_or_else(|| {
        let names: Vec<_> = crate::ALL.iter().map(|entry| entry.name).collect();
        Error::input(format!("there is no workload `{name}`; choose from {}", names.join(", ")))
    })
}

/// A choice as it is typed.
pub(crate) fn spelling(choice: impl clap::ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}
