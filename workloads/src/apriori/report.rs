//! The paper's figures 7 to 10, and weak scaling.

use super::subset::Batch;
use super::synthetic::{EMBEDDED, Shape};
use super::{Algorithm, Kernel, Mining};
use crate::{Job, Study};
use cellsim_core::program::*;
use cellsim_core::{Options, Stats};
use cellsim_files::{Error, Result};
use cellsim_reports::{Chart, Section, Style, Table, Verdict, duration, percent, significant};

/// A speed-up counts as close to linear from this efficiency on.
const NEARLY_LINEAR: f64 = 0.8;
/// The paper does not state its support, and its figure 7 turns on it.
const SUPPORTS: [&str; 3] = ["5%", "1%", "0.2%"];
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

fn is_nearly_linear(curve: &[(f64, f64)]) -> bool {
    let (first, last) = (curve[0], last(curve));
    (last.1 / first.1) / (last.0 / first.0) >= NEARLY_LINEAR
}

/// Whether every figure exceeds the one before it in its row, and the one above it.
fn grows_both_ways(rows: &[Vec<f64>]) -> bool {
    let is_above =
        |upper: &&Vec<f64>, lower: &&Vec<f64>| upper.iter().zip(*lower).all(|(a, b)| a < b);
    rows.iter().all(|row| row.is_sorted_by(|a, b| a < b)) && rows.iter().is_sorted_by(is_above)
}

fn load(study: &Study, support: &str, options: &[&str]) -> Result<Box<dyn Job>> {
    let file = study.data_file("itemsets/msnbc990928.seq");
    let start = file.as_deref().into_iter().chain(["--min-support", support]);
    study.load("apriori", &start.chain(options.iter().copied()).collect::<Vec<_>>())
}

pub(super) fn sections(study: &Study) -> Result<Vec<Section>> {
    let support = study.min_support.as_deref().unwrap_or(if study.full { "0.1%" } else { "1%" });
    let job = load(study, support, &[])?;
    let curve = study
        .curve(&*job)?
        .measured_with(format!("--min-support {support}"), job.not_timed().join("; "));
    let rival = study.over_spes(&*load(study, support, &["--algorithm", "count-distribution"])?)?;
    let scalar = load(study, support, &["--kernel", "scalar"])?;
    let figures = [
        against_trie(study, support, curve.runs())?.fact("Input", job.input()),
        distributions(curve.section("Figure 8, the two distributions"), curve.runs(), &rival),
        kernels(study)?,
        against_host(
            study,
            curve.section("Figure 10, the Cell against the host"),
            &*scalar,
            curve.runs(),
        )?,
    ];
    Ok(figures.into_iter().chain(curve.sections()).chain([weak_scaling(study)?]).collect())
}

/// `runs` are those at the report's own support.
fn against_trie(study: &Study, own_support: &str, runs: &[Stats]) -> Result<Section> {
    let mut section = Section::new("Figure 7, speed-up");
    let mut chart = Chart::new(
        "Speed-up over the sequential trie",
        "SPEs",
        "speed-up over the trie on the PPE (×)",
    );
    let mut table = Table::new([
        "Minimum support",
        "itemsets",
        "trie on the PPE",
        "all SPEs",
        "over the trie",
        "over one SPE",
    ]);
    let mut counts = study.spe_counts();
    counts.retain(|count| count.is_power_of_two() || *count == study.machine.spe_count());
    let supports: Vec<_> = SUPPORTS
        .into_iter()
        .chain((!SUPPORTS.contains(&own_support)).then_some(own_support))
        .collect();
    let mut not_timed = Vec::new();
    for support in &supports {
        let (job, trie) =
            (load(study, support, &[])?, load(study, support, &["--algorithm", "trie"])?);
        let counts = counts.iter().filter(|_| *support != own_support).map(|count| (&*job, *count));
        let mut measured = study.simulate_all(&counts.chain([(&*trie, 0)]).collect::<Vec<_>>())?;
        let Some(unit) = measured.pop() else { continue };
        let others: Vec<_> = measured.into_iter().map(|run| run.stats).collect();
        let runs = if others.is_empty() { runs } else { &others };
        let curve = over_spes(runs, |run| unit.stats.cycles.0 as f64 / run.cycles.0 as f64);
        let ((spes, gain), (_, speed_up)) = (last(&curve), last(&speed_ups(runs)));
        let measured = format!(
            "At a support of {support}, {spes} SPEs are {} times as fast as the trie, and {} times as fast as one SPE.",
            significant(gain),
            significant(speed_up),
        );
        // The paper ran this on the msnbc data alone.
        let verdict = if study.data.is_some() { Verdict::of } else { Verdict::of_extension };
        section = section
            .finding("Speed-up is close to linear in the number of SPEs. The unit is Bodon's sequential trie.", measured, verdict(is_nearly_linear(&curve)))
            .rule(format!("All the SPEs reach {} of their number times the speed-up of one.", percent(NEARLY_LINEAR)));
        let times = [unit.seconds, unit.seconds / gain].map(duration);
        let start = [support.to_string(), unit.result["itemsets"].to_string()];
        table.push(start.into_iter().chain(times).chain([gain, speed_up].map(significant)));
        (chart, not_timed) =
            (chart.with(format!("support {support}"), Style::Line, curve), trie.not_timed());
    }
    let options =
        format!("--min-support {}; the unit has --algorithm trie --spes 0", supports.join(", "));
    let about = "The paper does not state its minimum support. A lower one gives each SPE more candidates to count.";
    let section =
        section.text(about).fact("Options", options).fact("Not timed", not_timed.join("; "));
    Ok(section.chart(chart).table(table.titled("DDCapriori at each support")))
}

fn distributions(section: Section, by_data: &[Stats], by_count: &[Stats]) -> Section {
    let (ideal, [by_data, by_count]) = (
        over_spes(by_data, |run| (run.cores.len() - 1) as f64),
        [by_data, by_count].map(speed_ups),
    );
    let measured = format!(
        "On {} SPEs, Data Distribution has a speed-up of {} and our own Count Distribution of {}.",
        last(&by_data).0,
        significant(last(&by_data).1),
        significant(last(&by_count).1)
    );
    section
        .finding("Data Distribution scales slightly better than Count Distribution.", measured, Verdict::NotComparable)
        .rule("None. The paper took its curve for Count Distribution from another group's published figures.")
        .chart(
            Chart::new("Data and Count Distribution", "SPEs", "speed-up over one SPE (×)")
                .with("ideal", Style::Guide, ideal)
                .with("Data Distribution", Style::Line, by_data)
                .with("Count Distribution", Style::Line, by_count),
        )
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
    let blank =
        |title, y_label| Chart::new(title, "items in a basket", y_label).categories(BASKET_LENGTHS);
    let mut savings = blank("Time saved by the vector subset test", "cycles saved for each test");
    let (mut ratios, mut saved) =
        (blank("Gain of the vector subset test", "scalar cycles / vector cycles (×)"), Vec::new());
    for candidate in CANDIDATE_LENGTHS {
        let both = |basket| {
            Ok((
                cycles(Kernel::Scalar, candidate, basket)?,
                cycles(Kernel::Vector, candidate, basket)?,
            ))
        };
        let (pairs, name) = (
            BASKET_LENGTHS.into_iter().map(both).collect::<Result<Vec<_>>>()?,
            format!("candidates of {candidate}"),
        );
        let row: Vec<f64> =
            pairs.iter().map(|(scalar, vector)| (scalar - vector) / (24.0 * 64.0)).collect();
        savings = savings.with_values(&name, Style::Line, row.clone());
        ratios = ratios.with_values(
            name,
            Style::Line,
            pairs.iter().map(|(scalar, vector)| scalar / vector),
        );
        saved.push(row);
    }
    let [short, long] = [&saved[0], &saved[saved.len() - 1]]
        .map(|row| [row[0], row[row.len() - 1]].map(significant));
    let measured = format!(
        "With candidates of 2 items, a test saves {} cycles on baskets of 2 and {} on baskets of 64. With candidates of 16, it saves {} and {}.",
        short[0], short[1], long[0], long[1]
    );
    let claim = "The time that the vector test saves over the scalar one grows with the candidate's length and with the basket's.";
    Ok(Section::new("Figure 9, vector against scalar")
        .method("24 candidates and 64 synthetic baskets, of one length each", "the two kernels alone, on one SPE")
        .finding(claim, measured, Verdict::of(grows_both_ways(&saved)))
        .rule("Each longer basket saves more at every candidate length, and each longer candidate at every basket length.")
        .chart(savings)
        .chart(ratios))
}

fn against_host(
    study: &Study,
    section: Section,
    scalar: &dyn Job,
    cell: &[Stats],
) -> Result<Section> {
    let threads: Vec<usize> = (1..=study.threads.min(8)).collect();
    let runs = threads
        .iter()
        .map(|threads| study.time_natively(scalar, *threads))
        .collect::<Result<Vec<_>>>()?;
    let simulated = over_spes(cell, |run| 1e3 * study.machine.seconds(run.cycles));
    let (fastest, alike) = (&runs[runs.len() - 1], speed_ups(cell)[runs.len().min(cell.len()) - 1]);
    let measured = format!(
        "On {} threads this host takes {} of host time, a speed-up of {}. The simulated Cell has a speed-up of {} on {} SPEs, and takes {} \
         of simulated time on {}.",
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
    Ok(section
        .text("The host runs the same source with --native --kernel scalar.")
        .finding(claim, measured, Verdict::NotComparable)
        .rule("None. The two processors are of different decades.")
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
        let job = |spes: &usize| {
            let baskets = Shape { baskets: 2000 * *spes as u32, ..EMBEDDED }.make(1)?;
            Ok(Mining::new(baskets, "1%".parse().map_err(Error::host)?, algorithm, Kernel::Vector))
        };
        let jobs = counts.iter().map(job).collect::<Result<Vec<_>>>()?;
        let runs: Vec<_> =
            jobs.iter().zip(&counts).map(|(job, spes)| (job as &dyn Job, *spes)).collect();
        let kept =
            speed_ups(&Vec::from_iter(study.simulate_all(&runs)?.into_iter().map(|run| run.stats)));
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
    Ok(Section::new("Weak scaling, an extension")
        .method("2,000 synthetic baskets for each SPE", "--min-support 1%")
        .text(sentence)
        .chart(chart))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_can_go_either_way() {
        let reaching = |speed_up| is_nearly_linear(&[(1.0, 0.5), (8.0, speed_up)]);
        assert_eq!([3.25, 3.15].map(reaching), [true, false]);
        let ending = |corner| grows_both_ways(&[vec![1.0, 4.0], vec![2.0, corner]]);
        assert_eq!([5.0, 3.0].map(ending), [true, false]);
        assert!(!grows_both_ways(&[vec![2.0, 1.0], vec![3.0, 4.0]]));
    }
}
