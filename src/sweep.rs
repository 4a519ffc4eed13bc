//! `cellsim sweep`.

use crate::options::host_threads;
use crate::{Cli, Command, Exit, print, progress, report, tell};
use cellsim_core::{Machine, Monitor};
use cellsim_files::{Error, Result, whole_within};
use cellsim_reports::sweep::{self, Checked, Results, Slurm, Spec};
use cellsim_traces::Trace;
use clap::Parser;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Sweep {
    /// The sweep file
    #[arg(value_name = "SPEC.ron")]
    spec: PathBuf,
    /// The folder for results.csv and index.html; points that this build has stored there are not run again
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Simulations to run at once [default: the host's cores]
    #[arg(long, value_name = "N", conflicts_with = "slurm", value_parser = whole_within::<u16>(1..=u16::MAX.into()))]
    jobs: Option<u16>,
    /// Run every point, even those that are stored
    #[arg(long)]
    force: bool,
    /// Use the points that another build of cellsim has stored, and mark them so
    #[arg(long, conflicts_with = "force")]
    keep_old: bool,
    /// Submit the points as Slurm job arrays, and wait for them
    #[arg(long)]
    slurm: bool,
    /// The Slurm partition
    #[arg(long, requires = "slurm")]
    partition: Option<String>,
    /// The Slurm account
    #[arg(long, requires = "slurm")]
    account: Option<String>,
    /// The Slurm time limit for each point, such as 30 or 2:00:00
    #[arg(long, requires = "slurm")]
    time: Option<String>,
}

/// Parses a point's arguments as the command line would.
fn parse(arguments: &[String]) -> Result<Command> {
    let words = std::iter::once("cellsim").chain(arguments.iter().map(String::as_str));
    let parsed = Cli::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let cause = text
            .lines()
            .take_while(|line| {
                !line.starts_with("Usage:") && !line.starts_with("For more information")
            })
            .filter(|line| !line.is_empty() && !line.contains("use '--"));
        let is_unknown = error.kind() == clap::error::ErrorKind::UnknownArgument;
        let has_blanks = |word: &String| word == "exec" || word.contains('{');
        let hint = (is_unknown && arguments.iter().any(has_blanks))
            .then_some("an axis is an option or a machine field; for a whole program's argument, write \"{NAME}\" after \"--\" in the command");
        Error::input(cause.chain(hint).collect::<Vec<_>>().join("\n").trim_start_matches("error: "))
    })?;
    Ok(parsed.command)
}

/// The command line, as a sweep asks it about points.
struct Points<'a> {
    out: &'a Path,
    /// The files that each input includes, by [`workload_arguments`].
    loaded: HashMap<Vec<String>, Vec<PathBuf>>,
    /// The machine that each trace was recorded on.
    recorded: HashMap<PathBuf, Machine>,
}

impl sweep::CommandLine for Points<'_> {
    fn inputs(&self, arguments: &[String]) -> Vec<PathBuf> {
        match parse(arguments) {
            Ok(Command::Run(run)) => run.inputs(),
            Ok(Command::Exec(exec)) => exec.inputs(),
            Ok(Command::Replay(replay)) => replay.inputs(),
            _ => Vec::new(),
        }
    }

    fn check(&mut self, arguments: &[String]) -> Result<Checked> {
        let key = workload_arguments(arguments);
        let is_new = !self.loaded.contains_key(&key);
        let mut checked = match parse(arguments)? {
            Command::Run(run) => {
                check_results_spare(self.out, &run.inputs())?;
                run.check(is_new)
            }
            Command::Exec(exec) => {
                // A program reads only what it names in a granted folder.
                let files: Vec<_> =
                    exec.inputs().into_iter().filter(|path| path.is_file()).collect();
                check_results_spare(self.out, &files)?;
                exec.check(is_new)
            }
            Command::Replay(replay) => {
                check_results_spare(self.out, &replay.inputs())?;
                if !self.recorded.contains_key(&replay.trace) {
                    let machine = Trace::open(&replay.trace)?.header().machine.clone();
                    self.recorded.insert(replay.trace.clone(), machine);
                }
                replay.check(&self.recorded[&replay.trace])
            }
            _ => Err(Error::input("a sweep's command starts with \"run\", \"exec\" or \"replay\"")),
        }?;
        checked.included = self.loaded.entry(key).or_insert(checked.included).clone();
        Ok(checked)
    }
}

/// The arguments that decide what is read, so that each input is loaded only once for the check.
fn workload_arguments(arguments: &[String]) -> Vec<String> {
    const MACHINE_OPTIONS: [&str; 4] = ["--spes", "--set", "--machine", "--threads"];
    let (mut words, mut kept) = (arguments.iter().take_while(|word| *word != "--"), Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((name, _)) if MACHINE_OPTIONS.contains(&name) => {}
            None if MACHINE_OPTIONS.contains(&&word[..]) => _ = words.next(),
            _ => kept.push(word.clone()),
        }
    }
    kept
}

/// Refuses results that would replace an input, or become part of one.
fn check_results_spare(out: &Path, inputs: &[PathBuf]) -> Result<()> {
    let real = |path: &Path| {
        std::path::absolute(path).ok()?.ancestors().find_map(|known| known.canonicalize().ok())
    };
    let tables = ["results.csv", "merged.csv"].map(|name| out.join(name).canonicalize().ok());
    for input in inputs {
        let Ok(own) = input.canonicalize() else { continue };
        if real(out).is_some_and(|out| out.starts_with(&own)) || tables.contains(&Some(own)) {
            return Err(Error::input(format!(
                "{}: is also an input, which the results would change; choose another --out",
                input.display()
            )));
        }
    }
    Ok(())
}

pub fn own_path() -> Result<PathBuf> {
    std::env::current_exe().map_err(Error::host)
}

impl Sweep {
    pub fn execute(self) -> Result<Exit> {
        let spec = Spec::read(&self.spec)?;
        let mut points =
            Points { out: &self.out, loaded: HashMap::new(), recorded: HashMap::new() };
        let mut sweep = sweep::Sweep::plan(&spec, &own_path()?, &self.out, &mut points)?;
        drop(points);
        report::prepare_folder(&self.out)?;
        let (_lock, older) = (sweep.lock()?, sweep.find_older(self.keep_old));
        let missing = if self.force { sweep.prepare_afresh() } else { sweep.prepare() }?;
        tell(format_args!("{missing} of {} points to run", sweep.size()));
        if older > 0 && !self.keep_old && !self.force {
            tell(format_args!(
                "note: {older} of them are stored from another build of cellsim; --keep-old would use those"
            ));
        }
        let (monitor, mut slurm) = (Monitor::default(), Slurm::default());
        (slurm.partition, slurm.account, slurm.time) = (self.partition, self.account, self.time);
        let jobs = self.jobs.map_or(host_threads(), usize::from);
        progress::show(&monitor, || {
            if self.slurm { slurm.run(&sweep, &monitor) } else { sweep.run_locally(jobs, &monitor) }
        })?;

        let results = Results::gather(&sweep);
        results.write_tables()?;
        let (machine, arguments) = results.first_point();
        let input = format!("the first point is: cellsim {}", arguments.join(" "));
        let mut page =
            report::page(&format!("Sweep: {}", spec.name), &machine, &input, results.sections());
        page.lead = results.summary();
        for (name, _) in page.facts.iter_mut().filter(|fact| fact.0 == "Machine") {
            *name = "First point's machine".into();
        }
        let path = page.fact("Sweep file", spec.text).save(&self.out)?;
        print(format_args!(
            "{}\n{}\nWrote {}\n",
            results.table(),
            results.summary(),
            path.display()
        ))?;
        results.warnings().iter().for_each(|warning| tell(format_args!("warning: {warning}")));
        let failures = results.failures();
        failures.iter().for_each(|failure| tell(format_args!("failed: {failure}")));
        Ok(if failures.is_empty() { Exit::Done } else { Exit::Failed })
    }
}

/// One job of a Slurm array.
#[derive(clap::Args)]
pub struct SweepPoint {
    plan: PathBuf,
    index: usize,
}

impl SweepPoint {
    pub fn execute(self) -> Result<Exit> {
        sweep::run_planned(&own_path()?, &self.plan, self.index).map(|()| Exit::Done)
    }
}
