//! An application with its input, ready to run.

use super::answer::{Found, Pairs, Solution};
use super::apps::{self, Dots, Requests, TILE, Tiles};
use super::command::{Algorithm, Application};
use super::corpus::Corpus;
use super::matrix::Matrix;
use super::spe::OverlongRecord;
use super::{Input, Pipeline, Settings, Summary, baseline, number};
use crate::{Answer, Job};
use cellsim_core::{Fault, FaultKind, Options, Outcome};
use cellsim_files::{Error, Result};

pub(super) enum Data {
    Text(Corpus),
    Documents(Matrix),
    Factors { left: Matrix, right: Matrix, blocked: bool },
}

pub(super) struct Problem {
    pub application: Application,
    pub algorithm: Algorithm,
    pub settings: Settings,
    pub unicode: bool,
    pub top: usize,
    pub data: Data,
    pub description: String,
    pub notes: Vec<String>,
}

impl Job for Problem {
    fn input(&self) -> String {
        self.description.clone()
    }

    fn not_timed(&self) -> Vec<String> {
        let own = match self.data {
            Data::Factors { blocked: false, .. } => "transposing the second matrix",
            Data::Factors { .. } => "laying the matrices out in tiles",
            _ => "putting the result in order for its file",
        };
        vec![own.into()]
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    fn run(&self, options: &Options) -> Result<Outcome<Box<dyn Answer + '_>>> {
        let outcome = match (self.algorithm, options.native) {
            (Algorithm::Mars, _) | (Algorithm::Tuned, true) => self.run_pipeline(options),
            (Algorithm::Phoenix, true) => {
                let threads = options.threads.min(Options::MAX_NATIVE_WORKERS);
                let found = crate::threads::with(threads, || baseline::solve(self))?;
                Outcome::of_host(Ok((found, Summary::default())))
            }
            (Algorithm::Phoenix, false) => {
                return Err(Error::input("the baseline runs only on the host; add --native"));
            }
            (Algorithm::Tuned, false) => {
                return Err(Error::input("the tuned path runs only on the host; add --native"));
            }
        };
        if let Some(refusal) = outcome.result.as_ref().err().and_then(|fault| self.refusal(fault)) {
            return Err(refusal);
        }
        let simulated = (!options.native).then(|| (options.machine.clone(), options.spes));
        Ok(outcome.map(|(found, summary)| {
            Box::new(Solution { problem: self, found, summary, simulated }) as Box<dyn Answer>
        }))
    }
}

fn floats(value: &[u8]) -> impl Iterator<Item = f32> {
    value.as_chunks().0.iter().map(|bytes| f32::from_be_bytes(*bytes))
}

impl Problem {
    fn pipeline<'p>(&self, options: &'p Options, input: &'p Input) -> Pipeline<'p> {
        Pipeline::new(options, input).with(self.settings)
    }

    fn run_pipeline(&self, options: &Options) -> Outcome<(Found, Summary)> {
        match &self.data {
            Data::Text(corpus) => self.run_on_text(self.pipeline(options, &corpus.input), corpus),
            // The paper's job works out both lengths again for every cosine.
            Data::Documents(rows) if self.settings.tuned => {
                let units = rows.with_unit_rows();
                self.run_tiles(options, &units, &units.transposed())
            }
            Data::Documents(rows) => self.run_dots(options, rows, rows, true),
            Data::Factors { left, right, blocked: true } => self.run_tiles(options, left, right),
            // As in the paper, the right factor is stored by columns.
            Data::Factors { left, right, .. } => {
                self.run_dots(options, left, &right.transposed(), false)
            }
        }
    }

    fn run_on_text(&self, pipeline: Pipeline, corpus: &Corpus) -> Outcome<(Found, Summary)> {
        let mut pairs = Pairs::default();
        let collect = |key: &[u8], value: &[u8]| pairs.push(key, value);
        let outcome = match self.application {
            Application::StringMatch => pipeline.run(&apps::StringMatch, collect),
            Application::InvertedIndex => {
                pipeline.run(&apps::InvertedIndex::of(&corpus.xml_flags()), collect)
            }
            Application::PageViewCount => {
                pipeline.run_both(&Requests { by_client: true }, &apps::ViewsOfUrl, collect)
            }
            Application::PageViewRank => {
                pipeline.run_both(&Requests { by_client: false }, &apps::Ranking, collect)
            }
            _ => pipeline.run(&apps::WordCount { unicode: self.unicode }, collect),
        };
        outcome.map(|summary| (Found::Pairs(pairs), summary))
    }

    fn run_dots(
        &self,
        options: &Options,
        left: &Matrix,
        right: &Matrix,
        cosine: bool,
    ) -> Outcome<(Found, Summary)> {
        let (input, mut result) = (Dots::input(left, right), Matrix::zeros(left.rows, right.rows));
        let outcome = self.pipeline(options, &input).run(&Dots { cosine }, |index, value| {
            result.entries[number(index) as usize] = f32::from_bits(number(value));
        });
        outcome.map(|summary| (Found::Matrix(result), summary))
    }

    fn run_tiles(
        &self,
        options: &Options,
        left: &Matrix,
        right: &Matrix,
    ) -> Outcome<(Found, Summary)> {
        let (input, mut result) =
            (Tiles::input(left, right), Matrix::zeros(left.rows, right.columns));
        let outcome = self.pipeline(options, &input).run(&Tiles, |corner, tile| {
            let [row, column] = [&corner[..4], &corner[4..]].map(|index| number(index) as usize);
            let rows = result.entries.chunks_mut(right.columns).skip(row);
            for (row, computed) in rows.zip(tile.chunks(4 * TILE)) {
                row[column..].iter_mut().zip(floats(computed)).for_each(|(to, from)| *to = from);
            }
        });
        outcome.map(|summary| (Found::Matrix(result), summary))
    }

    /// The applications raise faults of their own only over input that is too long for them.
    fn refusal(&self, fault: &Fault) -> Option<Error> {
        if fault.kind != FaultKind::Program {
            return None;
        }
        let placed = match (&self.data, OverlongRecord::of(fault)) {
            (Data::Text(corpus), Some(record)) => {
                let message = format!("a word, field or link {}", record.complaint());
                corpus.error_at(record.file, record.offset, &message)
            }
            _ => None,
        };
        placed.or(Some(Error::input(format!("{}: {}", self.description, fault.cause()))))
    }
}
