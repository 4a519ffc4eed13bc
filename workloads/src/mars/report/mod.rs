//! The paper's experiments.

mod rules;
mod sizes;

use super::answer::FLOPS_PER_CYCLE;
use super::command::{Application, Mars};
use super::synthetic::PATTERN;
use crate::{Job, Measurement, Study, Workload};
use cellsim_files::Result;
use cellsim_reports::{Chart, Section, Style, Table, Verdict, duration, percent, significant};
use rules::{LITTLE, all_gain, all_within, extremes, gains_little};

/// Those that the paper measured. Word count is only its introductory example.
const APPLICATIONS: [Application; 6] = [
    Application::StringMatch,
    Application::InvertedIndex,
    Application::PageViewCount,
    Application::PageViewRank,
    Application::Similarity,
    Application::Matmul,
];
const PHASES: [&str; 4] = ["io", "map", "sort", "reduce"];

/// One application in every variant.
struct Trial {
    application: Application,
    input: String,
    plain: Measurement,
    per_record: Measurement,
    scalar: Measurement,
    with_ppe: Measurement,
    native: Measurement,
    baseline: Measurement,
}

/// The paper's sizes S, M and L, or smaller ones in the same proportions.
fn size(study: &Study, application: Application, class: usize) -> &'static str {
    let sizes = match application {
        _ if study.full => ["S", "M", "L"],
        Application::StringMatch => ["1MB", "2MB", "4MB"],
        Application::InvertedIndex => ["512KB", "1MB", "2MB"],
        Application::Similarity | Application::Matmul => ["64", "128", "256"],
        _ => ["512KB", "1MB", "1536KB"],
    };
    sizes[class]
}

fn load(
    study: &Study,
    application: Application,
    input: &[&str],
    options: &[&str],
) -> Result<Box<dyn Job>> {
    let own: &[&str] = match application {
        Application::StringMatch => &["--pattern", PATTERN],
        Application::Matmul => &["--form", "element"],
        _ => &[],
    };
    study.load(Mars::NAME, &[&[&application.name(), "--io", "copy"], input, own, options].concat())
}

fn method(study: &Study, more: &str) -> String {
    format!("--io copy --spes {}, and --form element for matmul; {more}", study.machine.spe_count())
}

impl Trial {
    fn run(study: &Study, application: Application) -> Result<Trial> {
        let real = match application {
            Application::StringMatch => Some("moby-dick.txt"),
            Application::InvertedIndex => Some("html"),
            Application::PageViewCount | Application::PageViewRank => Some("access.log"),
            _ => None,
        };
        let file = real.and_then(|real| study.data_file(&format!("mapreduce/{real}")));
        let synthetic = vec!["--size", size(study, application, usize::from(!study.full))];
        let input = file.as_deref().map_or(synthetic, |file| vec![file]);
        let variant = |options| load(study, application, &input, options);
        let simulate = |options| study.simulate(&*variant(options)?, study.machine.spe_count());
        let job = variant(&[])?;
        Ok(Trial {
            application,
            input: job.input(),
            plain: simulate(&[])?,
            per_record: simulate(&["--transfers", "per-record"])?,
            scalar: simulate(&["--kernel", "scalar"])?,
            with_ppe: simulate(&["--coprocess"])?,
            native: study.time_natively(&*job, study.threads)?,
            baseline: study
                .time_natively(&*variant(&["--algorithm", "phoenix"])?, study.threads)?,
        })
    }
}

fn cycles(run: &Measurement, phases: &[&str]) -> f64 {
    phases.iter().filter_map(|name| run.stats.phase(name)).map(|phase| phase.cycles.0 as f64).sum()
}

fn times((least, most): (f64, f64)) -> String {
    format!("{} to {} times", significant(least), significant(most))
}

fn chart(title: &str, y_label: &str) -> Chart {
    // The whole names would run into each other.
    Chart::new(title, "Application", y_label).categories([
        "match",
        "index",
        "views",
        "rank",
        "similarity",
        "matmul",
    ])
}

pub(super) fn sections(study: &Study) -> Result<Vec<Section>> {
    let trials = APPLICATIONS.iter().map(|application| Trial::run(study, *application));
    let trials = trials.collect::<Result<Vec<_>>>()?;
    let inputs =
        trials.iter().map(|trial| format!("{} for {}", trial.input, trial.application.name()));
    let inputs = inputs.collect::<Vec<_>>().join("; ");
    let with = |section: Section, more: &str| section.method(&inputs, method(study, more));
    let coalescing = ablation(
        &trials,
        "Coalescing",
        "large aligned DMA over a transfer for each record",
        (1.2, 2.1),
        |trial| &trial.per_record,
    );
    let what = "SIMD user functions over plain loops that take a byte or a float at a time";
    let vectors = ablation(&trials, "Vector types", what, (1.09, 2.15), |trial| &trial.scalar);
    let mut sections = vec![with(
        against_baseline(study, &trials),
        "the host has --native, and --algorithm phoenix",
    )];
    sections.extend(sizes::sections(study)?);
    sections.extend([
        with(coalescing, "against --transfers per-record"),
        with(vectors, "against --kernel scalar"),
        with(coprocessing(&trials), "against --coprocess"),
        blocking(study)?,
    ]);
    Ok(sections)
}

fn against_baseline(study: &Study, trials: &[Trial]) -> Section {
    const CLAIM: &str = "Mars is far faster than a CPU's MapReduce on the two compute-bound jobs, \
                         and slightly faster on the memory-bound ones.";
    let over_host =
        extremes(trials.iter().map(|trial| trial.baseline.seconds / trial.plain.seconds));
    let overhead =
        extremes(trials.iter().map(|trial| trial.native.seconds / trial.baseline.seconds));
    let mut table =
        Table::new(["Application", "input", "SPEs (simulated)", "Mars (host)", "baseline (host)"]);
    for trial in trials {
        let runs = [&trial.plain, &trial.native, &trial.baseline];
        let names = [trial.application.name(), trial.input.clone()];
        table.push(names.into_iter().chain(runs.map(|run| duration(run.seconds))));
    }
    let on_host = |chart: Chart, name: &str, run: fn(&Trial) -> &Measurement| {
        let runs = || trials.iter().map(run);
        chart
            .with_values(name, Style::Points, runs().map(|run| 1e3 * run.seconds))
            .with_spread(runs().map(|run| (1e3 * run.spread.0, 1e3 * run.spread.1)))
    };
    let mixed =
        chart("Mars against the baseline", "Time (ms)").logarithmic(false, true).with_values(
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
             The chart mixes simulated and host times.",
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
        .rule("None. The two processors are of different decades.")
        .chart(mixed)
        .table(table)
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
    let level = |value: f64| trials.iter().map(move |_| value);
    Section::new(title)
        .text(format!("The gain of {what}, in the simulated time of map, sort and reduce."))
        .finding(
            format!("{title} made every job faster."),
            format!("The least gain is {} times.", significant(least)),
            Verdict::of(all_gain((least, most))),
        )
        .rule("Every application gains.")
        .finding(
            format!("The gain is {} to {} times.", claimed.0, claimed.1),
            format!("It is {}.", times((least, most))),
            Verdict::of(all_within((least, most), claimed)),
        )
        .rule("Every application lies within that range.")
        .chart(
            chart(
                &format!("Gain from {}", title.to_lowercase()),
                "Speed-up in simulated time (times)",
            )
            .with_values("Measured", Style::Bars, trials.iter().map(gain))
            .with_values("The paper's most", Style::Guide, level(claimed.1))
            .with_values("The paper's least", Style::Guide, level(claimed.0)),
        )
}

fn coprocessing(trials: &[Trial]) -> Section {
    let gain =
        |trial: &Trial| cycles(&trial.plain, &["map"]) / cycles(&trial.with_ppe, &["map"]) - 1.0;
    let share = |trial: &Trial| trial.with_ppe.result["ppe_share"].as_f64().unwrap_or(0.0);
    let is_slow = |trial: &&Trial| share(trial) * (trial.with_ppe.stats.cores.len() as f64) < 1.0;
    let slow: Vec<f64> = trials.iter().filter(is_slow).map(gain).collect();
    let [least, most] = <[f64; 2]>::from(extremes(slow.iter().copied())).map(percent);
    let measured = match slow.len() {
        0 => "The PPE is slower than an SPE on no job.".into(),
        jobs => format!(
            "The PPE is slower than an SPE on {jobs} of the {} jobs. There the map stage gains {least} to {most}.",
            trials.len()
        ),
    };
    let rule = format!(
        "Each job on which the PPE is slower than one SPE gains or loses under {}.",
        percent(LITTLE)
    );
    Section::new("Co-processing")
        .text(
            "A sample is timed on one SPE and on the PPE, and the first map stage is split by those \
             speeds. The time of that measurement is left out. A loss means that the PPE ended last.",
        )
        .finding("Adding the CPU gains little where the CPU is slow.", measured, Verdict::of(gains_little(&slow)))
        .rule(rule)
        .chart(
            chart("The PPE beside the SPEs", "Share or gain (%)")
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
        let job = |size: &usize| {
            study.load(Mars::NAME, &["matmul", "--form", form, "--size", &size.to_string()])
        };
        let jobs = sizes.iter().map(job).collect::<Result<Vec<_>>>()?;
        let runs = study.simulate_all(&Vec::from_iter(jobs.iter().map(|job| (&**job, spes))))?;
        let rates =
            sizes.iter().zip(runs).map(|(size, run)| 2.0 * size.pow(3) as f64 / run.seconds / 1e9);
        chart = chart.with_values(label, Style::Bars, rates);
    }
    Ok(Section::new("Blocking, an extension")
        .method(
            "synthetic matrices",
            format!("matmul --form blocked and element, with --spes {spes}"),
        )
        .fact("Not timed", "transposing the second matrix, or laying both out in tiles")
        .text(
            "The paper's form fetches a column for every element, so memory bounds it. Tiles of \
             64 × 64 reuse what they fetch, once there are enough of them for every SPE.",
        )
        .chart(chart))
}
