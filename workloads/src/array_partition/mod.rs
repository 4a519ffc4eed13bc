//! Skew-aware partitioning of sparse arrays, after Kim, Oh, Shin, Choe and Lee, with its four rivals.

mod answer;
mod cells;
mod draw;
mod grids;
mod medians;
mod program;
mod queries;
mod read;
mod report;
mod synthetic;
#[cfg(test)]
mod tests;
mod tree;

use crate::{Answer, Generator, Job, Study, Workload};
use answer::Chunks;
use cells::{Bounds, Cells, Keys};
use cellsim_core::{Fault, FaultKind, Options, Outcome};
use cellsim_files::{Error, Output, OutputPath, Result, Text, whole_within};
use cellsim_reports::Section;
use std::path::PathBuf;

const EMBEDDED_CELLS: u32 = 50_000;
/// The queries that the workload-based method expects when none are asked.
const EXPECTED_QUERIES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Method {
    /// The paper's: split at the median of each axis in turn
    Kd,
    /// Equal boxes
    Regular,
    /// A grid whose cuts are the quantiles of each axis
    Directional,
    /// Equal slices along the first axis
    Sliced,
    /// Equal boxes in the shape of the mean query
    Workload,
}

impl Method {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Algorithm {
    /// The Cell's program, simulated or native
    Paper,
    /// The same kd chunks, found in the quickest way on the host; it needs --native
    Tuned,
}

#[derive(clap::Args)]
pub(crate) struct ArrayPartition {
    /// A Matrix Market, FROSTT .tns or CSV file [default: a synthetic array]
    file: Option<PathBuf>,
    /// The most cells in a kd chunk; the other methods make as many chunks as that would need
    #[arg(long, value_name = "K", default_value_t = 256, value_parser = whole_within::<u64>(1..=u64::MAX))]
    chunk_size: u64,
    /// How to cut
    #[arg(long, value_enum, ignore_case = true, default_value_t = Method::Kd)]
    method: Method,
    /// What finds the cuts
    #[arg(long, value_enum, ignore_case = true, default_value_t = Algorithm::Paper)]
    algorithm: Algorithm,
    /// For CSV: the coordinate columns, by name or by number from 1
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "file")]
    columns: Vec<String>,
    /// For CSV: the column of values [default: every value is 1]
    #[arg(long, value_name = "COLUMN", requires = "columns")]
    value_column: Option<String>,
    /// Ask for a box, ends included, as a range and as an aggregate query; repeatable
    #[arg(long, value_name = "LOW:HIGH,…", allow_hyphen_values = true)]
    query: Vec<String>,
    /// Also ask for this many seeded boxes, each around a random cell
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = whole_within::<u32>(0..=1_000_000))]
    queries: u32,
    /// Their sides as shares of the axes [default: 1% of the volume, long on the first axis]
    #[arg(long, value_name = "SHARE,…", value_delimiter = ',')]
    query_shape: Vec<f64>,
    /// Their seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    query_seed: u64,
    /// Write the cells that the range queries return, a JSON line for each query
    #[arg(long, value_name = "FILE")]
    matches: Option<OutputPath>,
    /// Draw a two-dimensional layout over its points
    #[arg(long, value_name = "FILE.svg")]
    draw: Option<OutputPath>,
}

impl Workload for ArrayPartition {
    const NAME: &str = "array-partition";
    const ABOUT: &str = "Cut a skewed sparse array into even chunks, and query them";
    const EXAMPLES: &[&str] = &[
        "quakes.csv --columns Latitude,Longitude --draw quakes.svg",
        "matrix.mtx --method regular --queries 100",
    ];
    const GENERATORS: &[Generator] = &[Generator::of::<synthetic::Shape>(
        "sparse-array",
        "A skewed sparse array, for array-partition",
    )];

    fn load(self) -> Result<Box<dyn Job>> {
        let drawing = self.draw.as_ref().map(crate::drawing::output).transpose()?;
        let matches = self.matches.as_deref().map(Output::new).transpose()?;
        if matches.is_some() && self.query.is_empty() && self.queries == 0 {
            return Err(Error::input("--matches has nothing to write; add --query or --queries"));
        }
        if self.algorithm == Algorithm::Tuned && self.method != Method::Kd {
            return Err(Error::input(
                "--algorithm tuned is for --method kd; leave one of them out",
            ));
        }
        let columns = read::Columns { coordinates: self.columns, value: self.value_column };
        let cells = match &self.file {
            Some(path) => read::read(&Text::read(path)?, &columns)?,
            None => synthetic::Shape::plane(EMBEDDED_CELLS).array(1),
        };
        let dimensions = cells.dimensions();
        if drawing.is_some() && dimensions != 2 {
            return Err(Error::input(format!(
                "{}: has {dimensions} axes, and --draw needs 2; leave it out",
                cells.source
            )));
        }
        let chunk_size = self.chunk_size.try_into().unwrap_or(u32::MAX);
        let mut chunking = Chunking {
            drawing,
            matches,
            algorithm: self.algorithm,
            ..Chunking::new(cells, chunk_size, self.method)
        };
        let seeded = |count| {
            queries::seeded(
                &chunking.cells,
                &chunking.keys,
                count,
                &self.query_shape,
                self.query_seed,
            )
        };
        let mut asked = self
            .query
            .iter()
            .map(|written| queries::parse(written, dimensions))
            .collect::<Result<Vec<_>>>()?;
        asked.extend(seeded(self.queries as usize)?);
        chunking.expected =
            if asked.is_empty() { seeded(EXPECTED_QUERIES)? } else { asked.clone() };
        chunking.queries = asked;
        Ok(Box::new(chunking))
    }

    fn report(study: &Study) -> Result<Vec<Section>> {
        report::sections(study)
    }
}

struct Chunking {
    cells: Cells,
    keys: Keys,
    chunk_size: u32,
    method: Method,
    algorithm: Algorithm,
    queries: Vec<Bounds>,
    /// The queries that the workload-based method shapes its chunks for.
    expected: Vec<Bounds>,
    drawing: Option<Output>,
    matches: Option<Output>,
}

impl Chunking {
    fn new(cells: Cells, chunk_size: u32, method: Method) -> Chunking {
        let (keys, queries, expected) = (Keys::of(&cells), Vec::new(), Vec::new());
        Chunking {
            cells,
            keys,
            chunk_size,
            method,
            algorithm: Algorithm::Paper,
            queries,
            expected,
            drawing: None,
            matches: None,
        }
    }

    fn chunks(&self, options: &Options) -> Outcome<Chunks<'_>> {
        let machine = (!options.native).then(|| options.machine.clone());
        let outcome = match (self.algorithm == Algorithm::Tuned).then(|| medians::layout(self)) {
            Some(layout) if self.queries.is_empty() => Outcome::of_host(Ok((layout, Vec::new()))),
            layout => program::run(self, layout, options),
        };
        let mut outcome =
            outcome.map(|(layout, runs)| Chunks { chunking: self, layout, runs, machine });
        outcome
            .warnings
            .extend(outcome.result.as_ref().ok().and_then(|chunks| self.overfull(chunks)));
        outcome
    }

    /// A warning about the points that hold more cells than a k-d chunk should.
    fn overfull(&self, chunks: &Chunks) -> Option<Fault> {
        let overfull = || chunks.members().filter(|chunk| chunk.len() > self.chunk_size as usize);
        let fullest =
            overfull().max_by_key(|chunk| chunk.len()).filter(|_| self.method == Method::Kd)?;
        let message = format!(
            "{} chunk(s) exceed --chunk-size {} because their cells share one point; the fullest has {} at {:?}",
            overfull().count(),
            self.chunk_size,
            fullest.len(),
            self.cells.point(fullest[0] as usize),
        );
        Some(Fault::new(FaultKind::Program, message))
    }
}

impl Job for Chunking {
    fn input(&self) -> String {
        self.cells.source.clone()
    }

    fn options(&self) -> String {
        format!("--method {} --chunk-size {}", self.method.name(), self.chunk_size)
    }

    fn not_timed(&self) -> Vec<String> {
        let cuts = (!matches!(self.method, Method::Kd)).then_some("choosing the grid");
        ["the bounding box", "turning coordinates into keys"]
            .into_iter()
            .chain(cuts)
            .map(String::from)
            .collect()
    }

    fn notes(&self) -> Vec<String> {
        self.cells.notes.clone()
    }

    fn run(&self, options: &Options) -> Result<Outcome<Box<dyn Answer + '_>>> {
        let outcome = match (self.algorithm, options.native) {
            (Algorithm::Paper, _) => self.chunks(options),
            (Algorithm::Tuned, true) => {
                crate::threads::with(options.threads, || self.chunks(options))?
            }
            (Algorithm::Tuned, false) => {
                return Err(Error::input("--algorithm tuned runs only on the host; add --native"));
            }
        };
        Ok(outcome.map(|chunks| Box::new(chunks) as Box<dyn Answer>))
    }
}
