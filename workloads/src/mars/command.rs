//! `cellsim run mars`: the options, and the loading of an application's input.

use super::apps::{self, LONGEST_PATTERN};
use super::corpus::{Corpus, pages_among};
use super::matrix::{MAX_SIDE, Matrix};
use super::problem::{Data, Problem};
use super::synthetic::{self, Size};
use super::{Division, Kernel, Settings, Transfers};
use crate::{Generator, Job, Study, Workload};
use cellsim_files::{Error, Result, Text, whole_within};
use cellsim_reports::{Section, thousands};
use clap::ValueEnum;
use clap::builder::TypedValueParser;
use std::path::PathBuf;

const EMBEDDED_BYTES: usize = 1 << 20;
const EMBEDDED_ROWS: usize = 256;
const TOP: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Application {
    /// How often each word occurs
    WordCount,
    /// Where --pattern occurs
    StringMatch,
    /// For each link, the web pages that hold it
    InvertedIndex,
    /// For each URL of a web log, its distinct clients
    PageViewCount,
    /// The most requested URLs of a web log
    PageViewRank,
    /// The cosine of each two rows of a matrix
    Similarity,
    /// The product of two matrices
    Matmul,
}

impl Application {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn reads_matrices(self) -> bool {
        matches!(self, Application::Similarity | Application::Matmul)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Algorithm {
    /// The paper's pipeline
    Mars,
    /// The baseline, with hash tables and combiners; it needs --native
    #[value(alias = "baseline")]
    Phoenix,
    /// The jobs in a framework that is made for the host; it needs --native
    Tuned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Form {
    /// A pair for each tile of 64 × 64
    Blocked,
    /// The paper's: a pair for each element
    #[value(alias = "paper")]
    Element,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Io {
    /// The PPE copies the input from the file cache, and the result to it
    Copy,
    /// The input is in place, and the result stays there
    None,
}

fn up_to(most: usize) -> impl TypedValueParser<Value = usize> {
    whole_within(1..=most as u64)
}

#[derive(clap::Args)]
pub(crate) struct Mars {
    #[arg(value_enum, ignore_case = true)]
    application: Application,
    /// Text, web pages or their folder, web logs, or matrices [default: synthetic data]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Synthetic input: the paper's S, M or L, the rows of a matrix, or bytes such as 4MB
    #[arg(long, conflicts_with = "files")]
    size: Option<Size>,
    /// The seed of the synthetic input
    #[arg(long, default_value_t = 1, conflicts_with = "files")]
    seed: u64,
    /// string-match: the text to find
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pattern: Option<String>,
    /// page-view-rank: how many URLs to give [default: 10]
    #[arg(long, value_name = "N", value_parser = up_to(u32::MAX as usize))]
    top: Option<usize>,
    /// word-count: words are runs of Unicode letters, not only ASCII ones
    #[arg(long)]
    unicode: bool,
    /// matmul: how the product is divided [default: blocked, unless an ablation needs `element`]
    #[arg(long, value_enum, ignore_case = true)]
    form: Option<Form>,
    /// The framework
    #[arg(long, value_enum, ignore_case = true, default_value_t = Algorithm::Mars)]
    algorithm: Algorithm,
    /// How the map and reduce stages move data
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    transfers: Transfers,
    /// How the user functions compute
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    kernel: Kernel,
    /// Add up counts on each SPE before they are merged
    #[arg(long)]
    combiner: bool,
    /// Give the simulated PPE a share of the map, set by its measured speed
    #[arg(long)]
    coprocess: bool,
    /// What the I/O phase does [default: copy, but none for synthetic matrices]
    #[arg(long, value_enum, ignore_case = true)]
    io: Option<Io>,
    /// Stop after the first map, and give its pairs
    #[arg(long)]
    no_sort: bool,
    /// Stop after the first sort, and give its pairs
    #[arg(long)]
    no_reduce: bool,
    /// The most SPEs for the map stage [default: all]
    #[arg(long, value_name = "N", value_parser = up_to(Division::MAX_TASKS))]
    map_groups: Option<usize>,
    /// Map tasks for each of them
    #[arg(long, value_name = "N", value_parser = up_to(Division::MAX_TASKS), default_value_t = Division::default().tasks)]
    map_tasks: usize,
    /// The most SPEs for the merges and the reduce stage [default: all]
    #[arg(long, value_name = "N", value_parser = up_to(Division::MAX_TASKS))]
    reduce_groups: Option<usize>,
    /// Reduce tasks for each of them
    #[arg(long, value_name = "N", value_parser = up_to(Division::MAX_TASKS), default_value_t = Division::default().tasks)]
    reduce_tasks: usize,
}

impl Workload for Mars {
    const NAME: &str = "mars";
    const ABOUT: &str = "MapReduce, with seven applications (Mars)";
    const EXAMPLES: &[&str] = &[
        "word-count book.txt --output words.tsv",
        "string-match book.txt --pattern whale",
        "matmul --size 512 --spes 4",
    ];
    const GENERATORS: &[Generator] = synthetic::GENERATORS;

    fn load(self) -> Result<Box<dyn Job>> {
        self.check()?;
        let mut notes = Vec::new();
        let (data, description) = match self.application.reads_matrices() {
            true => self.load_matrices(&mut notes)?,
            false => self.load_text(&mut notes)?,
        };
        Ok(Box::new(Problem {
            application: self.application,
            algorithm: self.algorithm,
            settings: self.settings(),
            unicode: self.unicode,
            top: self.top.unwrap_or(TOP),
            data,
            description,
            notes,
        }))
    }

    fn report(study: &Study) -> Result<Vec<Section>> {
        super::report::sections(study)
    }
}

impl Mars {
    fn is_ablated(&self) -> bool {
        self.kernel == Kernel::Scalar || self.transfers == Transfers::PerRecord
    }

    /// Refuses options that would be ignored.
    fn check(&self) -> Result<()> {
        for (given, option, owner) in [
            (self.pattern.is_some(), "--pattern", Application::StringMatch),
            (self.top.is_some(), "--top", Application::PageViewRank),
            (self.unicode, "--unicode", Application::WordCount),
            (self.form.is_some(), "--form", Application::Matmul),
        ] {
            if given && owner != self.application {
                return Err(Error::input(format!(
                    "{option} is for {}; leave it out",
                    owner.name()
                )));
            }
        }
        if self.form == Some(Form::Blocked) && self.is_ablated() {
            return Err(Error::input(
                "the blocked form has no scalar or per-record variant; use --form element",
            ));
        }
        let of_pipeline = Settings { no_io: false, combiner: false, ..self.settings() };
        if self.algorithm == Algorithm::Phoenix && of_pipeline != Settings::default() {
            return Err(Error::input(
                "the baseline has no stages, transfers or kernels to set; use --algorithm mars",
            ));
        }
        if self.algorithm == Algorithm::Tuned && (self.is_ablated() || self.coprocess) {
            return Err(Error::input(
                "the tuned path has no transfers, kernel or PPE to set; use --algorithm mars",
            ));
        }
        Ok(())
    }

    fn settings(&self) -> Settings {
        let division = |groups: Option<usize>, tasks| Division {
            groups: groups.unwrap_or(Division::default().groups),
            tasks,
        };
        let made_in_memory = self.application.reads_matrices() && self.files.is_empty();
        Settings {
            map: division(self.map_groups, self.map_tasks),
            reduce: division(self.reduce_groups, self.reduce_tasks),
            no_sort: self.no_sort,
            no_reduce: self.no_reduce,
            transfers: self.transfers,
            kernel: self.kernel,
            combiner: self.combiner,
            coprocess: self.coprocess,
            no_io: self.io.map_or(made_in_memory, |io| io == Io::None),
            tuned: self.algorithm == Algorithm::Tuned,
        }
    }

    fn pattern(&self) -> Result<&str> {
        let pattern =
            self.pattern.as_deref().or(self.files.is_empty().then_some(synthetic::PATTERN));
        let fits = |pattern: &&str| {
            (1..=LONGEST_PATTERN as usize).contains(&pattern.len())
                && !pattern.contains(['\n', '\r'])
        };
        pattern.filter(fits).ok_or(Error::input(format!(
            "string-match needs --pattern TEXT, of 1 to {LONGEST_PATTERN} bytes within one line"
        )))
    }

    fn file_names(&self) -> String {
        match &self.files[..] {
            [first, _, _, _, ..] => {
                format!("{} and {} more", first.display(), self.files.len() - 1)
            }
            few => few.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", "),
        }
    }

    fn load_text(&self, notes: &mut Vec<String>) -> Result<(Data, String)> {
        use Application::*;
        let table = match self.application {
            StringMatch => self.pattern()?.into(),
            _ if self.unicode => apps::WordCount::letter_table(),
            _ => Vec::new(),
        };
        let (size, seed) = (self.size.unwrap_or(Size::Exact(EMBEDDED_BYTES)), self.seed);
        let single =
            |name: &'static str, text| (name.into(), Corpus::synthetic(vec![(name.into(), text)]));
        let (name, mut corpus) = match (self.application, self.files.is_empty()) {
            (InvertedIndex, false) => {
                (self.file_names(), Corpus::read(&pages_among(&self.files, notes)?, notes)?)
            }
            (_, false) => (self.file_names(), Corpus::read(&self.files, notes)?),
            (InvertedIndex, true) => {
                ("synthetic web pages".into(), Corpus::synthetic(synthetic::pages(size, seed)))
            }
            (PageViewCount | PageViewRank, true) => {
                single("synthetic web log", synthetic::log(size, seed))
            }
            (_, true) => single("synthetic text", synthetic::prose(size, seed)),
        };
        if self.application == StringMatch {
            notes.extend(corpus.origins.iter().filter(|origin| origin.converted).map(|origin| {
                format!("{}: is not UTF-8; offsets count the bytes of its UTF-8 form", origin.name)
            }));
        }
        if matches!(self.application, PageViewCount | PageViewRank) {
            notes.extend(corpus.no_break_spaces().chain(corpus.other_log_formats()));
        }
        if self.application == PageViewCount {
            notes.extend(corpus.doubtful_clients());
        }
        if self.unicode {
            corpus.compose_accents();
        }
        corpus.input.table = match self.application {
            InvertedIndex => apps::InvertedIndex::table(&corpus.input.files, &corpus.xml_flags()),
            _ => table,
        };
        let description = format!("{name} ({} bytes)", thousands(corpus.input.file_bytes() as u64));
        Ok((Data::Text(corpus), description))
    }

    fn load_matrices(&self, notes: &mut Vec<String>) -> Result<(Data, String)> {
        let is_product = self.application == Application::Matmul;
        if is_product && self.files.len() > 2 {
            return Err(Error::input("matmul takes two files, or one to multiply by itself"));
        }
        let read = |path: &PathBuf| {
            let text = Text::read(path)?;
            let matrix = Matrix::read(&text, notes)?;
            if !is_product {
                matrix.check_lengths(&text.name)?;
            }
            Ok(matrix)
        };
        let mut matrices = self.files.iter().map(read).collect::<Result<Vec<_>>>()?.into_iter();
        let side = self.size.unwrap_or(Size::Exact(EMBEDDED_ROWS)).side().map_err(Error::input)?;
        let name =
            if self.files.is_empty() { "synthetic entries".into() } else { self.file_names() };
        let shape = |matrix: &Matrix| format!("{} × {}", matrix.rows, matrix.columns);
        if !is_product {
            let seeded = || Matrix::seeded(side, synthetic::FEATURES, self.seed);
            let mut documents = matrices.next().unwrap_or_else(seeded);
            for more in matrices {
                if more.columns != documents.columns || more.rows + documents.rows > MAX_SIDE {
                    return Err(Error::input(format!(
                        "{name}: documents of {} cannot follow {}; give all files the same columns, \
                         and at most {MAX_SIDE} rows together",
                        shape(&more),
                        shape(&documents)
                    )));
                }
                documents.rows += more.rows;
                documents.entries.extend(more.entries);
            }
            let description = format!("{name} ({})", shape(&documents));
            return Ok((Data::Documents(documents), description));
        }
        let [left, right] = match matrices.next() {
            Some(left) => [left.clone(), matrices.next().unwrap_or(left)],
            None => [0, 1].map(|step| Matrix::seeded(side, side, self.seed.wrapping_add(step))),
        };
        let description = format!("{name} ({} times {})", shape(&left), shape(&right));
        if left.columns != right.rows {
            return Err(Error::input(format!(
                "{description}: cannot be multiplied; the first needs as many columns as the second has rows"
            )));
        }
        let blocked = self.form.map_or(!self.is_ablated(), |form| form == Form::Blocked);
        Ok((Data::Factors { left, right, blocked }, description))
    }
}
