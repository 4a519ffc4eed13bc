//! `cellsim sweep`.

use crate::options::host_threads;
use crate::{Cli, Command, Exit, print, progress, report, tell};
use cellsim_core::Monitor;
use cellsim_files::{Error, Output, Result, whole_within};
use cellsim_reports::sweep::{self, Checked, Results, Slurm, Spec};
use clap::Parser;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Sweep {
    /// The sweep file
    #[arg(value_name = "SPEC.ron")]
    spec: PathBuf,
    /// The folder for results.csv and index.html; points that are there already are not run again
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Simulations to run at once [default: the host's cores]
    #[arg(long, value_name = "N", conflicts_with = "slurm", value_parser = whole_within::<u16>(1..=u16::MAX.into()))]
    jobs: Option<u16>,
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

/// Parses a point's arguments as the command line would. `with_input` also reads its input.
fn check(arguments: &[String], with_input: bool) -> Result<Checked> {
    let parsed =
        Cli::try_parse_from(std::iter::once("cellsim").chain(arguments.iter().map(String::as_str)))
            .map_err(|error| {
                let text = error.to_string();
                let cause = text
                    .lines()
                    .take_while(|line| !line.starts_with(['U', 'F']))
                    .filter(|line| !line.is_empty() && !line.contains("use '--"));
                Error::input(cause.collect::<Vec<_>>().join("\n").trim_start_matches("error: "))
            })?;
    match parsed.command {
        Command::Run(run) => run.check(with_input),
        Command::Exec(exec) => exec.check(),
        _ => Err(Error::input("a sweep's command starts with \"run\" or \"exec\"")),
    }
}

/// The arguments that decide what is read, so that each input is loaded only once for the check.
fn workload_arguments(arguments: &[String]) -> Vec<String> {
    const MACHINE_OPTIONS: [&str; 4] = ["--spes", "--set", "--machine", "--threads"];
    let (mut words, mut kept) = (arguments.iter(), Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((name, _)) if MACHINE_OPTIONS.contains(&name) => {}
            None if MACHINE_OPTIONS.contains(&&word[..]) => _ = words.next(),
            _ => kept.push(word.clone()),
        }
    }
    kept
}

/// Refuses a point whose input is a table that the sweep would replace.
fn check_tables_spare_inputs(folder: &Path, arguments: &[String]) -> Result<()> {
    let tables = ["results.csv", "merged.csv"].map(|name| folder.join(name));
    for table in tables.iter().filter(|table| table.exists()) {
        Output::apart_from(table, arguments.iter().filter(|word| Path::new(word).is_file()))?;
    }
    Ok(())
}

fn own_path() -> Result<PathBuf> {
    std::env::current_exe().map_err(Error::host)
}

impl Sweep {
    pub fn execute(self) -> Result<Exit> {
        let (spec, mut loaded) = (Spec::read(&self.spec)?, HashSet::new());
        let sweep = sweep::Sweep::plan(&spec, &own_path()?, &self.out, |arguments| {
            let is_new = loaded.insert(workload_arguments(arguments));
            if is_new {
                check_tables_spare_inputs(&self.out, arguments)?;
            }
            check(arguments, is_new)
        })?;
        report::prepare_folder(&self.out)?;
        tell(format_args!("{} of {} points to run", sweep.prepare()?, sweep.size()));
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
        let page =
            report::page(&format!("Sweep: {}", spec.name), &machine, &input, results.sections())
                .save(&self.out)?;
        print(format_args!("{}\nWrote {}\n", results.table(), page.display()))?;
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
