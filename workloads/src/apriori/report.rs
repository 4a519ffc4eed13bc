//! The paper's figures 7 to 10, and weak scaling.

use super::subset::Batch;
use super::synthetic::{EMBEDDED, Shape};
use super::{Algorithm, Kernel, Mining};
use crate::{Job, Study};
use cellsim_core::program::*;
use cellsim_core::{Options, Stats};
use cellsim_files::{Error, Result};
use cellsim_reports::{Chart, Section, Style, Verdict, duration, percent, significant};

/// A speed-up counts as close to linear from this efficiency on.
const NEARLY_LINEAR: f64 = 0.8;
const CANDIDATE_LENGTHS: [u32; 4] = [2, 4, 8, 16];
const BASKET_LENGTHS: [u32; 6] = [2, 4, 8, 16, 32, 64];

fn over_spes(runs: &[Stats], value: impl Fn(&Stats) -> f64) -> Vec<(f64, f64)> {
    runs.iter().map(|run| ((run.cores.len() - 1) as f64, value(run))).collect()
}

fn speed_ups(runs: &[Stats]) -> Vec<(f64, f64)> {
    over_spes(runs, |run| runs[0].cycles.0 as f64 / run.cycles.0 as f64)
}

fn last(points: &[(f64, f64)]) -> (f64, f64) {
    points.last().copied().unwrap_or((1.0, 1.0))
}

pub(super) fn sections(study: &Study) -> Result<Vec<Section>> {
    let file = study.data_file("itemsets/msnbc990928.seq");
    let load = |options: &[&str]| {
        let support = ["--min-support", if study.full { "0.1%" } else { "1%" }];
        study.load("apriori", &[&Vec::from_iter(file.as_deref())[..], &support, options].concat())
    };
    let job = load(&[])?;
    let curve = study.curve(&*job)?;
    let (input, by_data) = (format!("Input: {}.", job.input()), speed_ups(curve.runs()));
    let ideal = over_spes(curve.runs(), |run| (run.cores.len() - 1) as f64);

    let trie = study.simulate(&*load(&["--algorithm", "trie"])?, 0)?;
    let against_trie =
        over_spes(curve.runs(), |run| trie.stats.cycles.0 as f64 / run.cycles.0 as f64);
    let ((spes, speed_up), (_, gain)) = (last(&by_data), last(&against_trie));
    let measured = format!(
        "{spes} SPEs are {} times as fast as one, an efficiency of {}; {} or more counts as close. They are {} times as fast as the trie, which takes {} on the PPE.",
        significant(speed_up),
        percent(speed_up / spes),
        percent(NEARLY_LINEAR),
        significant(gain),
        duration(trie.seconds)
    );
    let seventh = Section::new("Figure 7, speed-up")
        .text(&input)
        .finding("Speed-up is close to linear in the number of SPEs. The unit is Bodon's sequential trie.", measured, Verdict::of(speed_up / spes >= NEARLY_LINEAR))
        .chart(
            Chart::new("Speed-up over the sequential trie", "SPEs", "speed-up over the trie on the PPE (×)")
                .with("linear", Style::Guide, ideal.iter().map(|(spes, _)| (*spes, spes * against_trie[0].1)))
                .with("Data Distribution", Style::Line, against_trie.clone()),
        );

    let rival = load(&["--algorithm", "count-distribution"])?;
    let runs = study.spe_counts().into_iter().map(|spes| Ok(study.simulate(&*rival, spes)?.stats));
    let by_count = speed_ups(&runs.collect::<Result<Vec<_>>>()?);
    let measured = format!(
        "On {spes} SPEs, Data Distribution has a speed-up of {} and Count Distribution of {}.",
        significant(speed_up),
        significant(last(&by_count).1)
    );
    let eighth = Section::new("Figure 8, the two distributions")
        .text(&input)
        .finding("Data Distribution scales slightly better than Count Distribution, going by another group's figures for that.", measured, Verdict::of(speed_up > last(&by_count).1))
        .chart(
            Chart::new("Data and Count Distribution", "SPEs", "speed-up over one SPE (×)")
                .with("ideal", Style::Guide, ideal)
                .with("Data Distribution", Style::Line, by_data)
                .with("Count Distribution", Style::Line, by_count),
        );

    let tenth = against_host(study, &*load(&["--kernel", "scalar"])?, curve.runs())?.text(input);
    Ok([seventh, eighth, kernels(study)?, tenth]
        .into_iter()
        .chain(curve.sections())
        .chain([weak_scaling(study)?])
        .collect())
}

/// 24 candidates against 64 baskets. Neither kernel branches on data, so the contents are zeros.
#[derive(Clone, Copy)]
struct SubsetTests {
    kernel: Kernel,
    candidate_length: u32,
    basket_length: u32,
}

impl SpeProgram for SubsetTests {
    const CODE_BYTES: u32 = super::worker::Worker::CODE_BYTES;

    async fn run<S: Spe>(&self, spe: &S) {
        let [rows, carried, counts] = [(); 3].map(|()| spe.alloc::<u8>("candidates", 2048).start());
        let words = if self.kernel == Kernel::Vector {
            self.basket_length.next_multiple_of(4)
        } else {
            self.basket_length
        };
        let start = spe.alloc::<u32>("baskets", 64 * words as usize + 4).start();
        let batch = Batch {
            rows,
            carried,
            counts,
            count: spe.scalar(24),
            length: spe.scalar(self.candidate_length),
        };
        batch.count_block(self.kernel, &Block { start, end: start + 64 * 4 * words });
    }
}

impl PpeProgram for SubsetTests {
    type Output = ();

    async fn run<P: Ppe>(self, _: &P) {}
}

fn kernels(study: &Study) -> Result<Section> {
    let cycles = |kernel, candidate_length, basket_length| {
        let tests = SubsetTests { kernel, candidate_length, basket_length };
        let outcome =
            cellsim_core::run(&Options::simulated(study.machine.clone(), 1), tests, &tests);
        outcome
            .result
            .map_err(Error::input)
            .map(|()| outcome.stats.unwrap_or_default().cycles.0 as f64)
    };
    let (mut chart, mut gains) = (
        Chart::new(
            "Gain of the vector subset test",
            "items in a basket",
            "scalar cycles / vector cycles (×)",
        )
        .categories(BASKET_LENGTHS),
        Vec::new(),
    );
    for candidate in CANDIDATE_LENGTHS {
        let gain = |basket| {
            Ok(cycles(Kernel::Scalar, candidate, basket)?
                / cycles(Kernel::Vector, candidate, basket)?)
        };
        gains.push(BASKET_LENGTHS.into_iter().map(gain).collect::<Result<Vec<f64>>>()?);
        chart = chart.with_values(
            format!("candidates of {candidate}"),
            Style::Line,
            gains[gains.len() - 1].clone(),
        );
    }
    let (short, long, end) = (&gains[0], &gains[gains.len() - 1], BASKET_LENGTHS.len() - 1);
    let measured = format!(
        "For baskets of 64, the gain goes from {} with candidates of 2 to {} with candidates of 16. For those, it is {} with baskets of 2, \
         {} with 4 and {} with 64. The claim holds if each longer candidate and each longer basket gains more.",
        significant(short[end]),
        significant(long[end]),
        significant(long[0]),
        significant(long[1]),
        significant(long[end])
    );
    let claim = "The gain of the vector test over the scalar one grows with the candidate's length and with the basket's.";
    let section = Section::new("Figure 9, vector against scalar")
        .text("Input: synthetic baskets of one length each, on one simulated SPE.");
    Ok(section
        .finding(
            claim,
            measured,
            Verdict::of(
                long.is_sorted_by(|a, b| a < b) && gains.is_sorted_by(|a, b| a[end] < b[end]),
            ),
        )
        .chart(chart))
}

fn against_host(study: &Study, scalar: &dyn Job, cell: &[Stats]) -> Result<Section> {
    let threads: Vec<usize> = (1..=study.threads.min(8)).collect();
    let runs = threads
        .iter()
        .map(|threads| study.time_natively(scalar, *threads))
        .collect::<Result<Vec<_>>>()?;
    let simulated = over_spes(cell, |run| 1e3 * study.machine.seconds(run.cycles));
    let (fastest, alike) = (&runs[runs.len() - 1], speed_ups(cell)[runs.len().min(cell.len()) - 1]);
    let measured = format!(
        "On {} threads this host takes {} of host time, a speed-up of {}. The simulated Cell has a speed-up of {} on {} SPEs, and takes {} \
         of simulated time on {}. This host is not the paper's Intel processor.",
        runs.len(),
        duration(fastest.seconds),
        significant(runs[0].seconds / fastest.seconds),
        significant(alike.1),
        alike.0,
        duration(last(&simulated).1 / 1e3),
        last(&simulated).0
    );
    let chart = Chart::new(
        "The Cell and this host",
        "SPEs or host threads",
        "time (ms), simulated or on the host",
    )
    .with("Cell, vector (simulated time)", Style::Line, simulated)
    .with(
        "this host, scalar (host time)",
        Style::Line,
        threads.iter().zip(&runs).map(|(threads, run)| (*threads as f64, 1e3 * run.seconds)),
    )
    .with_spread(runs.iter().map(|run| (1e3 * run.spread.0, 1e3 * run.spread.1)));
    let claim = "The Cell has a slightly better speed-up than the same algorithm on Intel with threads and no vectors, but Intel is much faster.";
    Ok(Section::new("Figure 10, the Cell against the host")
        .finding(claim, measured, Verdict::NotComparable)
        .chart(chart))
}

fn weak_scaling(study: &Study) -> Result<Section> {
    let mut chart = Chart::new(
        "Weak scaling",
        "SPEs, each with 2,000 synthetic baskets",
        "time on one SPE / time (%)",
    );
    let (counts, mut sentence) = (
        study.spe_counts(),
        String::from("The baskets grow with the SPEs, so the ideal time is constant."),
    );
    chart = chart.with("ideal", Style::Guide, counts.iter().map(|spes| (*spes as f64, 100.0)));
    for (name, algorithm) in [
        ("Data Distribution", Algorithm::DataDistribution),
        ("Count Distribution", Algorithm::CountDistribution),
    ] {
        let run = |spes: &usize| {
            let baskets = Shape { baskets: 2000 * *spes as u32, ..EMBEDDED }.make(1)?;
            Ok(study
                .simulate(
                    &Mining::new(
                        baskets,
                        "1%".parse().map_err(Error::host)?,
                        algorithm,
                        Kernel::Vector,
                    ),
                    *spes,
                )?
                .stats)
        };
        let kept = speed_ups(&counts.iter().map(run).collect::<Result<Vec<_>>>()?);
        sentence += &format!(
            " {name} keeps {} of its speed on {} SPEs.",
            percent(last(&kept).1),
            last(&kept).0
        );
        chart = chart.with(
            name,
            Style::Line,
            kept.into_iter().map(|(spes, share)| (spes, 100.0 * share)),
        );
    }
    Ok(Section::new("Weak scaling").text(sentence).chart(chart))
}
