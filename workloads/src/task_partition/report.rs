//! The experiments that the paper left undone.

use super::model::{INPUTS, Model, Network};
use super::search::Method;
use super::training::{self, Example};
use super::trials::{self, Purpose, RATIOS, Scores, Trial, mean};
use super::{TaskPartition, default_margin};
use crate::{Study, Workload};
use cellsim_files::Result;
use cellsim_reports::{Chart, Section, Style, Table, Verdict, percent, significant};

const SEED: u64 = 2;
const MARGINS: [f64; 8] = [-0.1, -0.05, -0.02, 0.0, 0.02, 0.05, 0.1, 0.2];
const RATIO_LABEL: &str = "Mean edge cost over mean task cost";
const EXPANDED_LABEL: &str = "Partial solutions expanded (mean)";
const EXCESS_LABEL: &str = "Critical path above the optimum (%, mean)";
const REAL_GRAPHS: [&str; 6] = [
    "Nodes_9_SeriesParallel.dot",
    "Nodes_11_OutTree.dot",
    "16p_Stencil_Nodes_10_CCR_1.01_WeightType_Random.dot",
    "4p_Random_Nodes_21_Density_1.29_CCR_1.95_WeightType_Random.dot",
    "8p_SeriesParallel-MaxBf-2_Nodes_21_CCR_0.99_WeightType_Random.dot",
    "16p_Random_Nodes_30_Density_2.10_CCR_0.99_WeightType_Random.dot",
];

pub(super) fn sections(study: &Study) -> Result<Vec<Section>> {
    let (model, (nodes, count)) =
        (Model::shipped()?, if study.full { (24, 100) } else { (20, 100) });
    let trial = Trial::new(trials::test_graphs(SEED, nodes, count))?;
    let about = format!(
        "{count} synthetic graphs of {nodes} tasks and {} edges, none of them seen in training. \
         Searches run natively on one worker, so the counts are the same every time.",
        nodes * 3 / 2
    );
    let girkar = trial.method(Method::Girkar)?;
    Ok(vec![
        reach(study)?,
        effort_and_quality(&trial, &girkar, &model)?.text(about),
        against_simple_estimate(&trial, &girkar, &model)?,
        inputs_that_matter(study, &model)?,
        makespans(study)?,
    ])
}

fn reach(study: &Study) -> Result<Section> {
    let (girkar_sizes, exact_sizes): (&[u32], &[u32]) = match study.full {
        true => (&[8, 12, 16, 20, 24, 28, 32], &[40, 60, 80]),
        false => (&[8, 12, 16, 20, 24, 28], &[34, 40]),
    };
    let (mut girkar, mut exact, mut stopped) = (Vec::new(), Vec::new(), 0);
    for &nodes in girkar_sizes.iter().chain(exact_sizes) {
        let (trial, edges) =
            (Trial::new(trials::test_graphs(SEED, nodes, 5))?, f64::from(nodes * 3 / 2));
        exact.push((edges, trial.exact.mean_expanded().max(1.0)));
        if girkar_sizes.contains(&nodes) {
            let scores = trial.method(Method::Girkar)?;
            girkar.push((edges, scores.mean_expanded()));
            stopped += scores.stopped;
        }
    }
    let ends = |points: &[(f64, f64)]| (points[0], points[points.len() - 1]);
    let ((first, last), (_, furthest)) = (ends(&girkar), ends(&exact));
    let growth = (last.1 / first.1).powf(10.0 / (last.0 - first.0));
    let measured = format!(
        "Girkar's search expands {} partial solutions at {} edges, and {} times as many with every \
         ten edges more. {stopped} search(es) gave up, at two million (reproduced if any did). The exact \
         method expands {} at {} edges.",
        significant(last.1),
        last.0,
        significant(growth),
        significant(furthest.1),
        furthest.0,
    );
    let chart =
        Chart::new("Search effort by graph size", "Edges (1.5 for each task)", EXPANDED_LABEL);
    Ok(Section::new("Reach")
        .text("Five synthetic graphs of each size, with edge costs from 0.1 to 10 times the task costs.")
        .finding(
            "Girkar's bounds prune little, so only graphs of about 30 edges are in reach.",
            measured,
            Verdict::of(stopped > 0),
        )
        .chart(chart.logarithmic(false, true).with("girkar", Style::Line, girkar).with("exact", Style::Line, exact)))
}

/// The mean for each of the [`RATIOS`], which the test graphs take in turn.
fn by_ratio(values: &[f64]) -> impl Iterator<Item = f64> {
    (0..RATIOS.len()).map(|first| mean(values.iter().copied().skip(first).step_by(RATIOS.len())))
}

fn effort_and_quality(trial: &Trial, girkar: &Scores, model: &Model) -> Result<Section> {
    let margin = default_margin(trial.graphs.first().map_or(0, |graph| graph.len()));
    let (neural, heuristic) =
        (trial.network(&model.network, margin)?, trial.method(Method::Heuristic)?);
    let chart = |title, y_label| Chart::new(title, RATIO_LABEL, y_label).categories(RATIOS);
    let mut effort = chart("Search effort", EXPANDED_LABEL).logarithmic(false, true);
    for (name, scores) in [("girkar", girkar), ("neural", &neural), ("exact", &trial.exact)] {
        effort = effort.with_values(
            name,
            Style::Line,
            by_ratio(&scores.expanded).map(|mean| mean.max(1.0)),
        );
    }
    let mut quality = chart("Distance from the optimum", EXCESS_LABEL);
    for (name, scores) in [("neural", &neural), ("heuristic", &heuristic)] {
        quality = quality.with_values(
            name,
            Style::Bars,
            by_ratio(&scores.excess).map(|mean| 100.0 * mean),
        );
    }
    let mut table = Table::new(["Method", "mean expansions", "mean excess", "worst excess"]);
    for (name, scores) in [
        ("exact", &trial.exact),
        ("girkar", girkar),
        ("neural", &neural),
        ("heuristic", &heuristic),
    ] {
        let worst = scores.excess.iter().copied().fold(0.0, f64::max);
        table.push([
            name.into(),
            significant(scores.mean_expanded()),
            percent(scores.mean_excess()),
            percent(worst),
        ]);
    }
    let share = neural.mean_expanded() / girkar.mean_expanded();
    Ok(Section::new("Search effort and quality")
        .finding(
            "A network's predicted bound trades optimality for reach. How good the partitions are is left open.",
            format!(
                "With a margin of {margin}, neural makes {} of Girkar's expansions and is {} \
                 above the optimum (reproduced if at most 10% and 2%).",
                percent(share),
                percent(neural.mean_excess())
            ),
            Verdict::of(share <= 0.1 && neural.mean_excess() <= 0.02),
        )
        .finding(
            "The authors' earlier heuristic came within 10% of the optimum on average.",
            format!("The heuristic here is another one, and is {} above the optimum.", percent(heuristic.mean_excess())),
            Verdict::NotComparable,
        )
        .chart(effort)
        .chart(quality)
        .table(table))
}

fn against_simple_estimate(trial: &Trial, girkar: &Scores, model: &Model) -> Result<Section> {
    let line = Network::straight_line(model.simple_slope);
    let mut chart = Chart::new("Effort against quality, by margin", EXPANDED_LABEL, EXCESS_LABEL)
        .logarithmic(true, false);
    let mut table = Table::new(["Estimate", "margin", "mean expansions", "mean excess"]);
    let mut cheapest = Vec::new();
    for (name, network) in [("network", &model.network), ("simple estimate", &line)] {
        let mut points = Vec::new();
        for margin in MARGINS {
            let scores = trial.network(network, margin)?;
            let (expanded, excess) = (scores.mean_expanded(), scores.mean_excess());
            table.push([name.into(), margin.to_string(), significant(expanded), percent(excess)]);
            points.push((expanded, 100.0 * excess));
        }
        // A margin of 1 is Girkar's search, which always qualifies.
        let within = |most: f64| {
            let good = points.iter().filter(|(_, excess)| *excess <= most);
            good.map(|(expanded, _)| *expanded).fold(girkar.mean_expanded(), f64::min)
        };
        cheapest.push([2.0, 1.0, 0.5].map(within));
        chart = chart.with(name, Style::Line, points);
    }
    let (network, simple) = (cheapest[0], cheapest[1]);
    let won = network.iter().zip(simple).filter(|(network, simple)| *network < simple).count();
    let wins = won == network.len();
    let measured = format!(
        "To come within 2%, 1% and 0.5% of the optimum, each at its best margin, the network needs \
         {} expansions and the simple estimate {}. The network wins {won} of 3 (reproduced \
         if it wins them all).",
        network.map(significant).join(" / "),
        simple.map(significant).join(" / "),
    );
    Ok(Section::new("The network against a simple estimate")
        .text("The simple estimate is a straight line in the share of unexamined edges, fitted to the same examples and used in the same search.")
        .finding("A neural network can predict the bound to prune with. It is compared with no other estimate.", measured, Verdict::of(wins))
        .chart(chart.with("girkar", Style::Points, [(girkar.mean_expanded(), 100.0 * girkar.mean_excess())]))
        .table(table))
}

/// The error when one input is dealt out among the examples at random.
fn error_without(network: &Network, examples: &[Example], input: usize) -> f64 {
    let mut values: Vec<f32> = examples.iter().map(|example| example.inputs[input]).collect();
    fastrand::Rng::with_seed(SEED).shuffle(&mut values);
    let mut shuffled = examples.to_vec();
    shuffled.iter_mut().zip(values).for_each(|(example, value)| example.inputs[input] = value);
    training::error(network, &shuffled)
}

fn inputs_that_matter(study: &Study, model: &Model) -> Result<Section> {
    let count = if study.full { 200 } else { 20 };
    let unseen = training::examples(SEED, count, Purpose::Test)?;
    let whole = training::error(&model.network, &unseen);
    let mut ranked: Vec<(&str, f64)> = (0..)
        .zip(INPUTS)
        .map(|(input, name)| (name, error_without(&model.network, &unseen, input) / whole))
        .collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut table = Table::new(["Input", "rank", "error when shuffled, over the usual error"]);
    for (rank, (name, factor)) in (1..).zip(&ranked) {
        table.push([name.to_string(), format!("{rank}"), significant(*factor)]);
    }
    let names =
        |part: &[(&str, f64)]| part.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let (_, errors) = training::train(&unseen, 40, SEED);
    let (first, last) = (errors[0], errors[errors.len() - 1]);
    let importance = Chart::new(
        "What each input is worth",
        "Input, by its rank in the table",
        "Error when shuffled (times the usual)",
    )
    .categories(1..=INPUTS.len())
    .with_values("built-in network", Style::Bars, ranked.iter().map(|(_, factor)| *factor));
    let learning = Chart::new(
        "Training a fresh network",
        "Epoch",
        "Error in the predicted share (root mean square)",
    )
    .with("training error", Style::Line, (1..).map(f64::from).zip(errors));
    Ok(Section::new("Which inputs matter")
        .text(format!(
            "{} partial solutions from {count} unseen synthetic graphs. Shuffling an input among them \
             shows how much the network leans on it; inputs that move together share the credit.",
            unseen.len()
        ))
        .finding(
            "Which inputs matter is left open.",
            format!(
                "The error is {}. The network leans most on: {}. It leans least on: {}.",
                significant(whole),
                names(&ranked[..4]),
                names(&ranked[INPUTS.len() - 4..])
            ),
            Verdict::NotComparable,
        )
        .finding(
            "The training converges.",
            format!(
                "Over 40 epochs the error falls from {} to {} (reproduced if it falls by a third).",
                significant(first),
                significant(last)
            ),
            Verdict::of(last < first * 2.0 / 3.0),
        )
        .chart(importance)
        .chart(learning)
        .table(table))
}

fn makespans(study: &Study) -> Result<Section> {
    let files = REAL_GRAPHS.map(|name| study.data_file(&format!("taskgraphs/{name}")));
    let runs: Vec<Vec<&str>> = match study.data {
        Some(_) => files.iter().flatten().map(|file| vec![&file[..]]).collect(),
        None => vec![vec![]],
    };
    let spes = study.machine.spe_count();
    let mut table =
        Table::new(["Graph", "number", "unfused path", "critical path", "predicted", "measured"]);
    let (mut rows, mut worst) = (Vec::new(), 0f64);
    for arguments in &runs {
        let job = study.load(TaskPartition::NAME, arguments)?;
        let counts = if runs.len() == 1 { study.spe_counts() } else { vec![spes] };
        for spes in counts {
            let result = study.simulate(&*job, spes)?.result;
            let fields = [
                &result["critical_path_before"],
                &result["critical_path"],
                &result["makespan"]["predicted"],
                &result["makespan"]["measured"],
            ];
            let times = fields.map(|field| field.as_f64().unwrap_or_default());
            let name = job.input().rsplit('/').next().unwrap_or_default().to_owned();
            let labels = [format!("{name}, {spes} SPE(s)"), (rows.len() + 1).to_string()];
            table.push(labels.into_iter().chain(times.map(significant)));
            worst = worst.max((times[3] / times[2] - 1.0).abs());
            rows.push(times);
        }
    }
    let x_label = if runs.len() == 1 { "SPEs" } else { "Graph, by its number in the table" };
    let mut chart =
        Chart::new("Makespan on the simulated Cell", x_label, "Makespan (times the critical path)");
    chart = match runs.len() {
        1 => chart.categories(study.spe_counts()),
        count => chart.categories(1..=count),
    };
    for (name, column) in [("predicted", 2), ("measured", 3)] {
        chart =
            chart.with_values(name, Style::Bars, rows.iter().map(|times| times[column] / times[1]));
    }
    Ok(Section::new("Running the partition")
        .text("The optimal partition runs on simulated SPEs, with tasks as computation and edges as DMA. Times are in the graph's own unit.")
        .finding(
            "A partition is judged by its critical path. None is run.",
            format!(
                "The critical path assumes enough processors, and edges that travel side by side. The \
                 prediction allows for at most {spes} SPEs that fetch their inputs in turn, and the \
                 measured makespan differs from it by up to {}. It leaves out the handing out of groups, \
                 and that overlapping transfers share the memory controller.",
                percent(worst)
            ),
            Verdict::NotComparable,
        )
        .chart(chart)
        .table(table))
}
