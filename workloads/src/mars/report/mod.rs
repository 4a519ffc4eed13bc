//! The paper's experiments.

use super::answer::FLOPS_PER_CYCLE;
use super::command::{Application, Mars};
use super::synthetic::PATTERN;
use crate::{Job, Measurement, Study, Workload};
use cellsim_files::Result;
use cellsim_reports::{Chart, Section, Style, Table, Verdict, duration, percent, significant};
use clap::ValueEnum;

const PHASES: [&str; 4] = ["io", "map", "sort", "reduce"];
/// What the verdicts take for the paper's words "little" and "slow".
const LITTLE: f64 = 0.1;

/// One application in every variant.
struct Trial {
    application: Application,
    input: String,
    plain: Measurement,
    per_record: Measurement,
    scalar: Measurement,
    with_ppe: Measurement,
    ppe_alone: Measurement,
    native: Measurement,
    baseline: Measurement,
}

fn load(study: &Study, application: Application, options: &[&str]) -> Result<Box<dyn Job>> {
    use Application::*;
    let (real, small, own): (_, _, &[&str]) = match application {
        WordCount => (Some("moby-dick.txt"), "256KB", &[]),
        StringMatch => (Some("moby-dick.txt"), "2MB", &["--pattern", PATTERN]),
        InvertedIndex => (Some("html"), "1MB", &[]),
        PageViewCount | PageViewRank => (Some("access.log"), "1MB", &[]),
        Similarity => (None, "128", &[]),
        Matmul => (None, "128", &["--form", "element"]),
    };
    let (name, file) =
        (application.name(), real.and_then(|real| study.data_file(&format!("mapreduce/{real}"))));
    let input: &[&str] = match &file {
        Some(file) => &[file],
        None => &["--size", if study.full { "S" } else { small }],
    };
    study.load(Mars::NAME, &[&[&name, "--io", "copy"], input, own, options].concat())
}

impl Trial {
    fn run(study: &Study, application: Application) -> Result<Trial> {
        let (job, spes) = (load(study, application, &[])?, study.machine.spe_count());
        let variant = |options| study.simulate(&*load(study, application, options)?, spes);
        let baseline = load(study, application, &["--algorithm", "phoenix"])?;
        Ok(Trial {
            application,
            input: job.input(),
            plain: study.simulate(&*job, spes)?,
            per_record: variant(&["--transfers", "per-record"])?,
            scalar: variant(&["--kernel", "scalar"])?,
            with_ppe: variant(&["--coprocess"])?,
            ppe_alone: study.simulate(&*job, 0)?,
            native: study.time_natively(&*job, study.threads)?,
            baseline: study.time_natively(&*baseline, study.threads)?,
        })
    }

    /// The paper counts word count in neither class.
    fn is_memory_bound(&self) -> bool {
        !self.application.reads_matrices() && self.application != Application::WordCount
    }
}

fn cycles(run: &Measurement, phases: &[&str]) -> f64 {
    phases.iter().filter_map(|name| run.stats.phase(name)).map(|phase| phase.cycles.0 as f64).sum()
}

/// The least and the greatest.
fn extremes(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::MAX, f64::MIN), |(least, most), x| (least.min(x), most.max(x)))
}

fn times((least, most): (f64, f64)) -> String {
    format!("{} to {} times", significant(least), significant(most))
}

fn chart(trials: &[Trial], title: &str, y_label: &str) -> Chart {
    // The whole names would run into each other.
    let names = trials.iter().map(|trial| match trial.application {
        Application::WordCount => "words",
        Application::StringMatch => "match",
        Application::InvertedIndex => "index",
        Application::PageViewCount => "views",
        Application::PageViewRank => "rank",
        Application::Similarity => "similarity",
        Application::Matmul => "matmul",
    });
    Chart::new(title, "Application", y_label).categories(names)
}

pub(super) fn sections(study: &Study) -> Result<Vec<Section>> {
    let trials =
        Application::value_variants().iter().map(|application| Trial::run(study, *application));
    let trials = trials.collect::<Result<Vec<_>>>()?;
    Ok(vec![
        against_baseline(study, &trials),
        phases(&trials),
        ablation(
            &trials,
            "Coalescing",
            "large aligned DMA over a transfer for each record",
            (1.2, 2.1),
            |trial| &trial.per_record,
        ),
        ablation(
            &trials,
            "Vector types",
            "SIMD user functions over plain loops that take a byte or a float at a time",
            (1.09, 2.15),
            |trial| &trial.scalar,
        ),
        coprocessing(&trials),
        blocking(study)?,
    ])
}

fn against_baseline(study: &Study, trials: &[Trial]) -> Section {
    const CLAIM: &str = "Mars is far faster than a CPU's MapReduce on the two compute-bound jobs, \
                         and slightly faster on the memory-bound ones.";
    let over_ppe = |trial: &Trial| trial.ppe_alone.seconds / trial.plain.seconds;
    let dense =
        extremes(trials.iter().filter(|trial| trial.application.reads_matrices()).map(over_ppe));
    let sparse = extremes(trials.iter().filter(|trial| trial.is_memory_bound()).map(over_ppe));
    let over_host =
        extremes(trials.iter().map(|trial| trial.baseline.seconds / trial.plain.seconds));
    let overhead =
        extremes(trials.iter().map(|trial| trial.native.seconds / trial.baseline.seconds));
    let mut table = Table::new([
        "Application",
        "input",
        "SPEs (simulated)",
        "PPE (simulated)",
        "Mars (host)",
        "baseline (host)",
    ]);
    for trial in trials {
        let runs = [&trial.plain, &trial.ppe_alone, &trial.native, &trial.baseline];
        let names = [trial.application.name(), trial.input.clone()];
        table.push(names.into_iter().chain(runs.map(|run| duration(run.seconds))));
    }
    let on_host = |chart: Chart, name: &str, run: fn(&Trial) -> &Measurement| {
        let runs = || trials.iter().map(run);
        chart
            .with_values(name, Style::Points, runs().map(|run| 1e3 * run.seconds))
            .with_spread(runs().map(|run| (1e3 * run.spread.0, 1e3 * run.spread.1)))
    };
    let mixed = chart(trials, "Mars against the baseline", "Time (ms)")
        .logarithmic(false, true)
        .with_values(
            "Mars, simulated Cell",
            Style::Points,
            trials.iter().map(|trial| 1e3 * trial.plain.seconds),
        );
    let mixed =
        on_host(on_host(mixed, "Mars, host", |trial| &trial.native), "Baseline, host", |trial| {
            &trial.baseline
        });
    Section::new("Against the baseline")
        .text(format!(
            "The baseline works like Phoenix, with hash tables and combiners, on {} host thread(s). \
             The first chart mixes simulated and host times. The second stays within the simulated \
             machine, whose CPU is the PPE. Matrix multiplication has the paper's form, a pair for \
             each element.",
            study.threads
        ))
        .finding(
            CLAIM,
            format!(
                "The simulated Cell is {} as fast as the baseline, which runs on another machine of \
                 another decade. On that host, Mars's pipeline takes {} as long as the baseline.",
                times(over_host),
                times(overhead)
            ),
            Verdict::NotComparable,
        )
        .finding(
            "The accelerator gains on every job, and most on the compute-bound ones.",
            format!(
                "Over the same pipeline on the PPE, the SPEs gain {} on the compute-bound jobs and {} \
                 on the memory-bound ones. The claim needs all of the former above all of the latter, \
                 and those above 1.",
                times(dense),
                times(sparse)
            ),
            Verdict::of(dense.0 > sparse.1 && sparse.0 > 1.0),
        )
        .chart(mixed)
        .chart(chart(trials, "SPEs against the PPE alone", "Speed-up in simulated time (times)").with_values(
            "All SPEs",
            Style::Bars,
            trials.iter().map(over_ppe),
        ))
        .table(table)
}

fn phases(trials: &[Trial]) -> Section {
    let share =
        |trial: &Trial, phase: &str| cycles(&trial.plain, &[phase]) / cycles(&trial.plain, &PHASES);
    let stacked = PHASES.iter().zip(["I/O", "Map", "Sort", "Reduce"]).fold(
        chart(trials, "Time in each phase", "Share of simulated time (%)"),
        |chart, (phase, label)| {
            chart.with_values(
                label,
                Style::Stack,
                trials.iter().map(|trial| 100.0 * share(trial, phase)),
            )
        },
    );
    let bound = || trials.iter().filter(|trial| trial.is_memory_bound());
    let leads =
        |trial: &&Trial| PHASES.iter().all(|phase| share(trial, phase) <= share(trial, "io"));
    let shares: Vec<_> = bound()
        .map(|trial| format!("{} of {}", percent(share(trial, "io")), trial.application.name()))
        .collect();
    let (led, all) = (bound().filter(leads).count(), bound().count());
    Section::new("Phases")
        .text(
            "I/O is the PPE copying the input from the file cache, and the result to it. No disk is \
             simulated, and a Cell has no bus to a graphics card to cross.",
        )
        .finding(
            "I/O dominates the memory-bound jobs.",
            format!(
                "I/O takes {}. It is the longest phase of {led} of these {all}; the claim needs all.",
                shares.join(", ")
            ),
            Verdict::of(led == all),
        )
        .chart(stacked)
}

fn ablation(
    trials: &[Trial],
    title: &str,
    what: &str,
    claimed: (f64, f64),
    without: fn(&Trial) -> &Measurement,
) -> Section {
    let gain =
        |trial: &Trial| cycles(without(trial), &PHASES[1..]) / cycles(&trial.plain, &PHASES[1..]);
    let (least, most) = extremes(trials.iter().map(gain));
    let within =
        trials.iter().filter(|trial| (claimed.0..=claimed.1).contains(&gain(trial))).count();
    let level = |value: f64| trials.iter().map(move |_| value);
    Section::new(title)
        .text(format!("The gain of {what}, in the simulated time of map, sort and reduce."))
        .finding(
            format!("{title} made every job faster."),
            format!("The least gain is {} times; the claim needs more than 1.", significant(least)),
            Verdict::of(least > 1.0),
        )
        .finding(
            format!("The gain is {} to {} times.", claimed.0, claimed.1),
            format!(
                "It is {}. {within} of {} applications lie within the paper's range; the claim needs all.",
                times((least, most)),
                trials.len()
            ),
            Verdict::of(within == trials.len()),
        )
        .chart(
            chart(trials, &format!("Gain from {}", title.to_lowercase()), "Speed-up in simulated time (times)")
                .with_values("Measured", Style::Bars, trials.iter().map(gain))
                .with_values("The paper's most", Style::Guide, level(claimed.1))
                .with_values("The paper's least", Style::Guide, level(claimed.0)),
        )
}

fn coprocessing(trials: &[Trial]) -> Section {
    let gain =
        |trial: &Trial| cycles(&trial.plain, &["map"]) / cycles(&trial.with_ppe, &["map"]) - 1.0;
    let share = |trial: &Trial| trial.with_ppe.result["ppe_share"].as_f64().unwrap_or(0.0);
    let slow = || trials.iter().filter(|trial| share(trial) < LITTLE);
    let (least, most) = extremes(slow().map(gain));
    let (measured, verdict) = match slow().count() {
        0 => (
            format!("The PPE earns over {} of every job.", percent(LITTLE)),
            Verdict::NotComparable,
        ),
        count => (
            format!(
                "In {count} of {} applications the PPE earns under {little} of the input. Their map \
                 stage gains {} to {}; the claim needs under {little}.",
                trials.len(),
                percent(least),
                percent(most),
                little = percent(LITTLE)
            ),
            Verdict::of(most < LITTLE),
        ),
    };
    Section::new("Co-processing")
        .text(
            "A sample is timed on one SPE and on the PPE, and the first map stage is split by those \
             speeds. The time of that measurement is left out. A loss means that the PPE ended last.",
        )
        .finding("Adding the CPU gains little where the CPU is slow.", measured, verdict)
        .chart(
            chart(trials, "The PPE beside the SPEs", "Share or gain (%)")
                .with_values("The PPE's share", Style::Bars, trials.iter().map(|trial| 100.0 * share(trial)))
                .with_values("Gain in the map stage", Style::Bars, trials.iter().map(|trial| 100.0 * gain(trial))),
        )
}

fn blocking(study: &Study) -> Result<Section> {
    let sizes: &[usize] = if study.full { &[256, 512, 1024] } else { &[128, 256, 384] };
    let spes = study.machine.spe_count();
    let peak = FLOPS_PER_CYCLE * spes as f64 * study.machine.clock.core_ghz;
    let mut chart = Chart::new(
        "Blocked and element-wise matrix multiplication",
        "Rows and columns",
        "Simulated GFLOPS",
    )
    .categories(sizes)
    .with_values("Peak", Style::Guide, sizes.iter().map(|_| peak));
    for (form, label) in [("blocked", "Blocked"), ("element", "A pair for each element")] {
        let rate = |size: &usize| {
            let job =
                study.load(Mars::NAME, &["matmul", "--form", form, "--size", &size.to_string()])?;
            Ok(2.0 * size.pow(3) as f64 / study.simulate(&*job, spes)?.seconds / 1e9)
        };
        chart = chart.with_values(
            label,
            Style::Bars,
            sizes.iter().map(rate).collect::<Result<Vec<_>>>()?,
        );
    }
    Ok(Section::new("Blocking")
        .text(
            "The paper's form fetches a column for every element, so memory bounds it. Tiles of \
             64 × 64 reuse what they fetch, once there are enough of them for every SPE. The \
             matrices are synthetic.",
        )
        .chart(chart))
}
