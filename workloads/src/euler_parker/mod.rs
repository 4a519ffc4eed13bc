//! Euler-Parker: orthogonal mates of Latin squares, after Shutov, Kochemazov, Zaikin, Kurochkin and
//! Vatutin (2016).

mod completions;
mod halves;
mod master;
mod mates;
mod reader;
mod report;
mod result_log;
mod source;
mod square;
#[cfg(test)]
mod tests;
mod transversals;
mod worker;

use crate::registry::spelling;
use crate::{Answer, Generator, Job, Study, Workload};
use cellsim_core::{Monitor, Options, Outcome};
use cellsim_files::{Error, Output, OutputPath, Result, Text, whole_number};
use cellsim_reports::Section;
use result_log::ResultLog;
use source::{Input, Shard, Source};
use std::io::{self, Write};
use std::path::PathBuf;

const EMBEDDED_SQUARES: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Algorithm {
    /// The paper's search, cell by cell
    Paper,
    /// SIMD look-ahead on SPEs; meeting in the middle natively
    Tuned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Mates {
    /// Diagonal mates of diagonal squares
    Diagonal,
    /// All mates of any Latin squares
    Any,
}

#[derive(clap::Args)]
pub(crate) struct EulerParker {
    /// Latin squares of order 1 to 12, a row to a line [default: synthetic squares]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Which mates count
    #[arg(long, value_enum, ignore_case = true, default_value_t = Mates::Diagonal)]
    mates: Mates,
    /// How transversals are found [default: paper when simulated, tuned natively]
    #[arg(long, value_enum, ignore_case = true)]
    algorithm: Option<Algorithm>,
    /// Read the file as a square's first rows, and search every diagonal completion
    #[arg(long, requires = "files")]
    complete: bool,
    /// Count the squares without searching them
    #[arg(long, conflicts_with = "checkpoint")]
    count_only: bool,
    /// Stop after N squares
    #[arg(long, value_name = "N", value_parser = whole_number)]
    limit: Option<u64>,
    /// Take every N-th square, starting with number I, from 0
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Shard,
    /// Save progress in this file, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<OutputPath>,
}

impl Workload for EulerParker {
    const NAME: &str = "euler-parker";
    const ABOUT: &str = "Orthogonal mates of Latin squares";
    const EXAMPLES: &[&str] = &[
        "squares.txt --output pairs.txt",
        "rows.txt --complete --native --checkpoint search.json",
    ];
    const GENERATORS: &[Generator] = &[Generator::of::<completions::RandomSquares>(
        "squares",
        "Diagonal Latin squares, for euler-parker",
    )];

    fn load(self) -> Result<Box<dyn Job>> {
        if let Some(checkpoint) = &self.checkpoint {
            Output::apart_from(&result_log::pairs_path(checkpoint), &self.files)?;
        }
        let mut names = Vec::new();
        let mut read =
            |path: &PathBuf| Text::read(path).inspect(|text| names.push(text.name.clone()));
        let input = match &self.files[..] {
            [] => {
                names.push(format!("{EMBEDDED_SQUARES} synthetic squares of order 10"));
                let mut random = fastrand::Rng::with_seed(1);
                Input::Squares(
                    (0..EMBEDDED_SQUARES)
                        .map(|_| completions::random_square(10, &mut random))
                        .collect(),
                )
            }
            [path] if self.complete => reader::first_rows(&read(path)?)
                .map(|(square, rows)| Input::FirstRows(square, rows))?,
            _ if self.complete => {
                return Err(Error::input(
                    "--complete takes one file, with the first rows of one square",
                ));
            }
            _ => {
                let mut squares = Vec::new();
                self.files.iter().try_for_each(|path| {
                    reader::squares(&read(path)?, self.mates == Mates::Diagonal, &mut squares)
                })?;
                Input::Squares(squares)
            }
        };
        Ok(Box::new(Search { name: names.join(", "), input, options: self }))
    }

    fn report(study: &Study) -> Result<Vec<Section>> {
        report::sections(study)
    }
}

struct Search {
    name: String,
    input: Input,
    options: EulerParker,
}

fn report_progress(monitor: &Monitor, source: &Source) {
    const STEPS: f64 = 1e9;
    monitor.set_steps((source.fraction() * STEPS) as u64, STEPS as u64);
}

impl Search {
    /// What a checkpoint must have in common with this run. The algorithm and the limit may differ.
    fn identity(&self) -> String {
        let (squares, rows) = match &self.input {
            Input::Squares(squares) => (&squares[..], 0),
            Input::FirstRows(square, rows) => (std::slice::from_ref(square), *rows),
        };
        let mut digest = flate2::Crc::new();
        squares.iter().for_each(|square| digest.update(square.cells.as_flattened()));
        let (mates, shard) =
            (if self.options.mates == Mates::Any { "any" } else { "diagonal" }, self.options.shard);
        format!(
            "{} squares, {rows} given rows, CRC {:08x}, shard {shard}, {mates} mates",
            squares.len(),
            digest.sum()
        )
    }

    fn search(&self, options: &Options) -> Result<Outcome<ResultLog>> {
        let EulerParker { mates, algorithm, count_only, limit, shard, ref checkpoint, .. } =
            self.options;
        let (diagonal, mut source) =
            (mates == Mates::Diagonal, Source::new(&self.input, shard, limit.unwrap_or(u64::MAX)));
        let mut log = ResultLog::open(self.identity(), diagonal, shard, checkpoint.as_deref())?;
        options.monitor.set_phase(if count_only { "counting" } else { "resuming" });
        while (count_only || source.taken < log.tally.squares) && source.advance() {
            if source.taken % 4096 == 0 {
                report_progress(&options.monitor, &source);
            }
        }
        log.tally.squares = log.tally.squares.max(source.taken);
        options.monitor.set_phase("searching");
        let outcome = match algorithm.unwrap_or(if options.native {
            Algorithm::Tuned
        } else {
            Algorithm::Paper
        }) {
            Algorithm::Tuned if options.native => Outcome::of_host(Ok(halves::search(
                source,
                &mut log,
                diagonal,
                options.threads,
                &options.monitor,
            ))),
            algorithm => cellsim_core::run(
                options,
                master::Master { source, log: &mut log, diagonal },
                &worker::Worker(algorithm),
            ),
        };
        log.save()?;
        Ok(outcome.transpose()?.map(|()| log))
    }
}

impl Job for Search {
    fn input(&self) -> String {
        if self.options.complete {
            format!("the diagonal completions of {}", self.name)
        } else {
            self.name.clone()
        }
    }

    fn options(&self) -> String {
        let algorithm = self.options.algorithm.map(|own| format!(" --algorithm {}", spelling(own)));
        let limit = self.options.limit.map(|limit| format!(" --limit {limit}"));
        format!(
            "--mates {}{}{}",
            spelling(self.options.mates),
            algorithm.unwrap_or_default(),
            limit.unwrap_or_default()
        )
    }

    fn not_timed(&self) -> Vec<String> {
        let completing = self.options.complete.then_some("generating the completions");
        let checks = ["building and checking each mate", "looking for triples"];
        completing.into_iter().chain(checks).map(String::from).collect()
    }

    fn run(&self, options: &Options) -> Result<Outcome<Box<dyn Answer + '_>>> {
        Ok(self
            .search(options)?
            .map(|log| Box::new(Found { log, options: &self.options }) as Box<dyn Answer>))
    }
}

struct Found<'a> {
    log: ResultLog,
    options: &'a EulerParker,
}

impl Answer for Found<'_> {
    fn json(&self) -> serde_json::Value {
        serde_json::json!(self.log.tally)
    }

    fn summary(&self) -> String {
        let result_log::Tally { squares, transversals, mates, squares_with_mates, triples } =
            self.log.tally;
        let kind = if self.options.mates == Mates::Diagonal { "diagonal " } else { "" };
        match self.options.count_only {
            true => format!("{squares} squares, counted on the host and not searched"),
            false => format!(
                "{squares} squares, {transversals} {kind}transversals\n{mates} {kind}mates of {squares_with_mates} squares, {triples} mutually orthogonal triples"
            ),
        }
    }

    fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        self.log.write_pairs(file)
    }
}
