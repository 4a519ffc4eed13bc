//! DDCapriori: frequent itemsets, after Pan and Zymbler (2010).

mod answer;
mod baskets;
mod bitmaps;
mod candidates;
mod eclat;
mod itemsets;
mod layout;
mod master;
mod names;
mod occurrences;
mod plain;
mod projection;
mod rank_sets;
mod reader;
mod report;
mod rules;
mod spmf;
mod subset;
mod synthetic;
mod tables;
#[cfg(test)]
mod tests;
mod threshold;
mod trie;
mod worker;

use crate::registry::spelling;
use crate::{Answer, Generator, Job, Workload};
use answer::Found;
use baskets::Baskets;
use cellsim_core::{Options, Outcome};
use cellsim_files::{Error, Output, OutputPath, Result, Text, whole_within};
use itemsets::Itemsets;
use rules::Rules;
use std::path::PathBuf;
use threshold::{Fraction, Support};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Algorithm {
    /// The paper's: each worker counts its share of the candidates over all baskets
    DataDistribution,
    /// Each worker counts all candidates over its share of the baskets
    CountDistribution,
    /// Bodon's sequential trie, on the PPE
    Trie,
    /// Vertical bitmaps
    Tuned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Kernel {
    /// Compares four items with four items at a time
    Vector,
    /// Compares one item with one item at a time
    Scalar,
}

#[derive(clap::Args)]
pub(crate) struct Apriori {
    /// Baskets, one to a line: whole numbers between spaces, or names in CSV [default: synthetic data]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The least support: baskets (990), a fraction (0.001) or a percentage (0.1%)
    #[arg(long, default_value = "1%", value_name = "SUPPORT")]
    min_support: Support,
    /// How the work is divided and counted
    #[arg(long, value_enum, ignore_case = true, default_value_t = Algorithm::DataDistribution)]
    algorithm: Algorithm,
    /// The subset test of the two distribution algorithms
    #[arg(long, value_enum, ignore_case = true, default_value_t = Kernel::Vector)]
    kernel: Kernel,
    /// Also find the association rules with this confidence (0.8 or 80%), on the host
    #[arg(long, value_name = "CONFIDENCE")]
    min_confidence: Option<Fraction>,
    /// Write those rules to a file
    #[arg(long, value_name = "FILE", requires = "min_confidence")]
    rules: Option<OutputPath>,
    /// Leave out the first N lines of each file, such as a header
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = whole_within::<usize>(0..=u64::MAX))]
    skip_lines: usize,
}

impl Workload for Apriori {
    const NAME: &str = "apriori";
    const ABOUT: &str = "Frequent itemsets and association rules (DDCapriori)";
    const EXAMPLES: &[&str] = &[
        "baskets.dat --min-support 1% --output itemsets.txt",
        "groceries.csv --min-support 50 --min-confidence 80% --rules rules.txt",
        "baskets.dat --native --algorithm tuned",
    ];
    const GENERATORS: &[Generator] =
        &[Generator::of::<synthetic::Shape>("baskets", "Market baskets, for apriori")];

    fn load(self) -> Result<Box<dyn Job>> {
        let rules_file = self.rules.as_deref().map(Output::new).transpose()?;
        let baskets = match self.files.is_empty() {
            true => synthetic::embedded()?,
            false => reader::read(self.files.iter().map(|path| Text::read(path)), self.skip_lines)?,
        };
        let mut mining = Mining::new(baskets, self.min_support, self.algorithm, self.kernel);
        (mining.min_confidence, mining.rules_file) = (self.min_confidence, rules_file);
        if self.algorithm != Algorithm::Tuned {
            mining.refuse_explosion()?;
        }
        Ok(Box::new(mining))
    }

    fn report(study: &crate::Study) -> Result<Vec<cellsim_reports::Section>> {
        report::sections(study)
    }
}

struct Mining {
    baskets: Baskets,
    min_support: u32,
    algorithm: Algorithm,
    kernel: Kernel,
    min_confidence: Option<Fraction>,
    rules_file: Option<Output>,
}

impl Mining {
    fn new(baskets: Baskets, support: Support, algorithm: Algorithm, kernel: Kernel) -> Mining {
        let min_support = support.of(baskets.len());
        // These two read packed baskets, and so does the test that `tuned` falls back on.
        let kernel = if matches!(algorithm, Algorithm::Trie | Algorithm::Tuned) {
            Kernel::Scalar
        } else {
            kernel
        };
        Mining { baskets, min_support, algorithm, kernel, min_confidence: None, rules_file: None }
    }

    /// Level by level, it could take hours to reach the limit. So where the baskets are long enough
    /// to get there, the host counts the itemsets first. Nothing else of that count is used.
    fn refuse_explosion(&self) -> Result<()> {
        let subsets = |items: usize| 1u64 << items.min(62);
        let in_baskets = self.baskets.iter().map(|basket| subsets(basket.len()));
        let most = in_baskets.fold(0, u64::saturating_add) / u64::from(self.min_support);
        match most.min(subsets(self.baskets.item_count())) > itemsets::MAX_ITEMSETS as u64 {
            true => eclat::count(&self.baskets, self.min_support, 1).map(drop),
            false => Ok(()),
        }
    }

    fn mine(&self, options: &Options) -> Outcome<Result<Itemsets>> {
        if options.native && self.algorithm == Algorithm::Tuned {
            return Outcome::of_host(Ok(eclat::mine(
                &self.baskets,
                self.min_support,
                options.threads,
            )));
        }
        cellsim_core::run(options, master::Master(self), &worker::Worker(self.kernel))
    }
}

impl Job for Mining {
    fn input(&self) -> String {
        self.baskets.name.clone()
    }

    fn options(&self) -> String {
        let (algorithm, kernel) = (spelling(self.algorithm), spelling(self.kernel));
        format!("--min-support {} --algorithm {algorithm} --kernel {kernel}", self.min_support)
    }

    fn not_timed(&self) -> Vec<String> {
        let layout = match self.algorithm {
            Algorithm::Trie => "numbering the items, and sorting those of each basket",
            _ => "numbering the items, and laying the baskets out in memory",
        };
        [layout]
            .into_iter()
            .chain(self.min_confidence.map(|_| "the association rules"))
            .map(String::from)
            .collect()
    }

    fn notes(&self) -> Vec<String> {
        self.baskets.notes.clone()
    }

    fn run(&self, options: &Options) -> Result<Outcome<Box<dyn Answer + '_>>> {
        if self.algorithm == Algorithm::Tuned && !options.native {
            self.refuse_explosion()?;
        }
        let found = |census, itemsets, rules| {
            Box::new(Found { mining: self, census, itemsets, threads: options.threads, rules })
                as Box<dyn Answer>
        };
        if self.algorithm == Algorithm::Tuned && options.native && self.min_confidence.is_none() {
            let census = eclat::count(&self.baskets, self.min_support, options.threads)?;
            return Ok(Outcome::of_host(Ok(found(census, None, None))));
        }
        let with_rules = |itemsets: Itemsets| {
            let rules = self
                .min_confidence
                .map(|least| Rules::summarise(&itemsets, &self.baskets, least))
                .transpose()?;
            Ok(found(itemsets.census(), Some(itemsets), rules))
        };
        self.mine(options).map(|itemsets| itemsets.and_then(with_rules)).transpose()
    }
}

fn too_many(what: &str, limit: usize, min_support: u32) -> Error {
    Error::input(format!(
        "a minimum support of {min_support} baskets gives more than the limit of {limit} {what}; raise --min-support"
    ))
}
