//! The paper's experiment: the time of each stage, and squares searched in a second.

use super::source::Input;
use super::{Algorithm, EulerParker, Mates, Search, reader};
use crate::{Job, Measurement, Study};
use cellsim_files::{Error, Result, Text};
use cellsim_reports::{Chart, Section, Style, Verdict, percent, significant};

const PAPER_ROWS: &str = "0123456789\n2497035168\n9715648302\n1086927453\n";
const PAPER_SQUARES: f64 = 11_191_142.0;
const PAPER_RATES: [(&str, f64); 2] = [("Xeon core (paper)", 187.0), ("GTX Titan (paper)", 4450.0)];

/// The first completions or, at full size, some from all over.
fn sample(study: &Study, algorithm: Algorithm) -> Result<Search> {
    let (square, rows) = reader::first_rows(&Text::new("the paper's rows", PAPER_ROWS))?;
    let (shard, limit) = if study.full { ("0/5000", None) } else { ("0/16", Some(256)) };
    let (shard, algorithm) = (shard.parse().map_err(Error::host)?, Some(algorithm));
    let options = EulerParker {
        files: Vec::new(),
        mates: Mates::Diagonal,
        algorithm,
        complete: true,
        count_only: false,
        limit,
        shard,
        checkpoint: None,
    };
    let input = Input::FirstRows(square, rows);
    // Generating the squares is no part of any rate.
    let squares = super::Source::new(&input, shard, limit.unwrap_or(u64::MAX)).take(usize::MAX);
    let options = EulerParker { shard: "0/1".parse().map_err(Error::host)?, ..options };
    Ok(Search {
        name: format!("the paper's four rows (a sample of {})", squares.len()),
        input: Input::Squares(squares),
        options,
    })
}

fn rate(run: &Measurement) -> f64 {
    run.result["squares"].as_f64().unwrap_or(0.0) / run.seconds
}

fn stage_share(run: &Measurement, stage: &str) -> f64 {
    run.stats.phase(stage).map_or(0, |phase| phase.cycles.0) as f64
        / run.stats.cycles.0.max(1) as f64
}

fn is_bottleneck(share: f64) -> bool {
    share > 0.5
}

pub(super) fn sections(study: &Study) -> Result<Vec<Section>> {
    let (spes, paper, tuned) = (
        study.machine.spe_count(),
        sample(study, Algorithm::Paper)?,
        sample(study, Algorithm::Tuned)?,
    );
    let simulated = [study.simulate(&paper, spes)?, study.simulate(&tuned, spes)?];
    let native = [study.time_natively(&paper, 1)?, study.time_natively(&tuned, 1)?];
    let input = format!(
        "a sample of {} of the 11,191,142 squares that begin with the paper's four rows",
        simulated[0].result["squares"]
    );
    let section = |title: &str| {
        let options = format!("--algorithm paper and tuned, with --mates diagonal --spes {spes}");
        Section::new(title).method(&input, options).fact("Not timed", paper.not_timed().join("; "))
    };

    let by_stage = |chart: Chart, stage: &str| {
        chart.with_values(
            stage,
            Style::Stack,
            simulated.iter().map(|run| 1e6 * stage_share(run, stage) / rate(run)),
        )
    };
    let chart = Chart::new("Time in each stage", "algorithm", "simulated time for a square (µs)")
        .categories(["paper", "tuned"]);
    let first = stage_share(&simulated[0], "stage 1");
    let stages = section("Stages")
        .finding(
            "Stage 1, finding the transversals, is the bottleneck.",
            format!(
                "With the paper's algorithm on {spes} SPEs, stage 1 takes {} of the cycles.",
                percent(first)
            ),
            Verdict::of(is_bottleneck(first)),
        )
        .rule("Stage 1 takes more than half of the cycles.")
        .chart(["stage 1", "stage 2"].into_iter().fold(chart, by_stage));

    let names = PAPER_RATES.map(|(name, _)| name).into_iter().chain([
        "Cell, paper",
        "Cell, tuned",
        "host core, paper",
        "host core, tuned",
    ]);
    let at = |from: u32, rates: [f64; 2]| (from..).map(f64::from).zip(rates);
    let chart =
        Chart::new("Squares searched in a second", "machine and algorithm", "squares a second")
            .categories(names)
            .logarithmic(false, true)
            .with("published, all squares", Style::Stack, at(0, PAPER_RATES.map(|(_, rate)| rate)))
            .with("simulated, on the sample", Style::Stack, at(2, simulated.each_ref().map(rate)))
            .with("this host, on the sample", Style::Stack, at(4, native.each_ref().map(rate)));
    let [own, best] = simulated.each_ref().map(rate);
    let measured = format!(
        "On the sample, {spes} simulated SPEs search {} squares a second with the paper's algorithm and {} tuned, so the whole \
         experiment would take them {} and {} minutes.",
        significant(own),
        significant(best),
        significant(PAPER_SQUARES / own / 60.0),
        significant(PAPER_SQUARES / best / 60.0),
    );
    let claim = "A GTX Titan searches 4,450 squares a second and one Xeon E5-1650 core 187, a ratio of 23.8.";
    let rates = section("Rates")
        .finding(claim, measured, Verdict::NotComparable)
        .rule("None. These are other machines and other programs than the paper's.")
        .chart(chart);

    let file = study.data_file("latin/authors-1382.txt");
    let arguments = file
        .iter()
        .flat_map(|file| [file.as_str(), "--limit", if study.full { "1382" } else { "256" }]);
    let scaling = study.scaling(&*study.load("euler-parker", &arguments.collect::<Vec<_>>())?)?;
    Ok([stages, rates].into_iter().chain(scaling).collect())
}

#[test]
fn the_rule_can_go_either_way() {
    assert_eq!([0.51, 0.49].map(is_bottleneck), [true, false]);
}
