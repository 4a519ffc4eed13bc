//! The paper's two results, and the experiments that it left undone.

use super::TaskPartition;
use super::model::{INPUTS, Model, Network};
use super::search::Method;
use super::training::{self, Example};
use super::trials::{self, Purpose, RATIOS, Scores, Trial, mean};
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

/// "About 30 edges" allows half as many again, either way.
const CLAIMED_REACH: std::ops::RangeInclusive<u32> = 20..=45;
const GRAPHS_OF_A_SIZE: usize = 10;

/// The most edges up to which no search gave up, from each size's edges and its number of those.
fn reach_of(sizes: &[(u32, usize)]) -> u32 {
    sizes.iter().take_while(|(_, stopped)| *stopped == 0).last().map_or(0, |(edges, _)| *edges)
}

fn has_claimed_reach(sizes: &[(u32, usize)]) -> bool {
    sizes.iter().any(|(_, stopped)| *stopped > 0) && CLAIMED_REACH.contains(&reach_of(sizes))
}

fn meets_goal(share_of_expansions: f64, excess: f64) -> bool {
    share_of_expansions <= 0.1 && excess <= 0.02
}

fn wins_all(network: [f64; 3], simple: [f64; 3]) -> bool {
    network.iter().zip(simple).all(|(network, simple)| *network < simple)
}

/// From the errors at the start, before the last quarter of the epochs, and at the end.
fn converges([first, late, last]: [f64; 3]) -> bool {
    last < first * 2.0 / 3.0 && (late - last).abs() < (first - last) / 10.0
}

pub(super) fn sections(study: &Study) -> Result<Vec<Section>> {
    let (model, nodes, count) = (Model::shipped()?, if study.full { 24 } else { 20 }, 100);
    let trial = Trial::new(trials::layered_graphs(SEED, nodes, count))?;
    let input = format!(
        "{count} synthetic graphs of {nodes} tasks in layers, from another generator than the training graphs"
    );
    let (girkar, options) = (
        trial.method(Method::Girkar)?,
        "--native --threads 1, so that the counts are the same every time",
    );
    Ok(vec![
        reach(study)?.method(format!("{GRAPHS_OF_A_SIZE} synthetic graphs of each size, with edge costs from 0.1 to 10 times the task costs"), options),
        effort_and_quality(&trial, &girkar, &model)?.method(&input, options),
        against_simple_estimate(&trial, &girkar, &model)?.method(input, options),
        inputs_that_matter(study, &model)?,
        makespans(study)?,
    ])
}

fn reach(study: &Study) -> Result<Section> {
    let (mut girkar, mut exact, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
    let mut table = Table::new([
        "Edges",
        "girkar gave up on",
        "girkar's mean expansions",
        "exact's mean expansions",
    ]);
    let wanted_failures = if study.full { GRAPHS_OF_A_SIZE / 2 } else { 1 };
    for nodes in (8..=60).step_by(4) {
        let (trial, edges) =
            (Trial::new(trials::test_graphs(SEED, nodes, GRAPHS_OF_A_SIZE))?, nodes * 3 / 2);
        let scores = trial.method(Method::Girkar)?;
        exact.push((f64::from(edges), trial.exact.mean_expanded().max(1.0)));
        girkar.push((f64::from(edges), scores.mean_expanded()));
        let means = [scores.mean_expanded(), trial.exact.mean_expanded()].map(significant);
        table.push([edges.to_string(), scores.stopped.to_string()].into_iter().chain(means));
        sizes.push((edges, scores.stopped));
        if scores.stopped >= wanted_failures {
            break;
        }
    }
    let (edges, stopped) = sizes[sizes.len() - 1];
    let measured = format!(
        "Girkar's search finishes every graph of up to {} edges. At {edges} edges it gives up on {stopped} of {GRAPHS_OF_A_SIZE}.",
        reach_of(&sizes)
    );
    let rule = format!(
        "A search gives up after two million expansions. The most edges up to which none does are from {} to {}.",
        CLAIMED_REACH.start(),
        CLAIMED_REACH.end()
    );
    let chart =
        Chart::new("Search effort by graph size", "Edges (1.5 for each task)", EXPANDED_LABEL);
    Ok(Section::new("Reach")
        .finding(
            "Girkar's bounds prune little, so only graphs of about 30 edges are in reach.",
            measured,
            Verdict::of(has_claimed_reach(&sizes)),
        )
        .rule(rule)
        .chart(chart.logarithmic(false, true).with("girkar", Style::Line, girkar).with(
            "exact",
            Style::Line,
            exact,
        ))
        .table(table))
}

/// The mean for each of the [`RATIOS`], which the test graphs take in turn.
fn by_ratio(values: &[f64]) -> impl Iterator<Item = f64> {
    (0..RATIOS.len()).map(|first| mean(values.iter().copied().skip(first).step_by(RATIOS.len())))
}

fn effort_and_quality(trial: &Trial, girkar: &Scores, model: &Model) -> Result<Section> {
    let margin = model.margin;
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
                "With the margin of {margin} that was chosen on the training graphs, neural makes {} of \
                 Girkar's expansions and is {} above the optimum.",
                percent(share),
                percent(neural.mean_excess())
            ),
            Verdict::of_extension(meets_goal(share, neural.mean_excess())),
        )
        .rule("Our own goal: within 2% of the optimum on average, with a tenth of the expansions.")
        .finding(
            "The authors' earlier heuristic came within 10% of the optimum on average.",
            format!("The heuristic here is another one, and is {} above the optimum.", percent(heuristic.mean_excess())),
            Verdict::NotComparable,
        )
        .rule("None. Their heuristic is not described.")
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
    let measured = format!(
        "To come within 2%, 1% and 0.5% of the optimum, each at its best margin, the network needs \
         {} expansions and the simple estimate {}.",
        network.map(significant).join(" / "),
        simple.map(significant).join(" / "),
    );
    Ok(Section::new("The network against a simple estimate")
        .text("The simple estimate is a straight line in the share of unexamined edges, fitted to the same examples and used in the same search.")
        .finding("A neural network can predict the bound to prune with. It is compared with no other estimate.", measured, Verdict::of_extension(wins_all(network, simple)))
        .rule("The network needs fewer expansions at all three distances.")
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
    let [first, late, last] =
        [0, errors.len() * 3 / 4, errors.len() - 1].map(|epoch| errors[epoch]);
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
        .text("Shuffling an input among the examples shows how much the network leans on it. Inputs that move together share the credit.")
        .method(format!("{} partial solutions from {count} unseen synthetic graphs", unseen.len()), "the built-in model, and a fresh network")
        .finding(
            "Which inputs matter is left open.",
            format!(
                "The error is {}. The network leans most on: {}. It leans least on: {}.",
                significant(whole),
                names(&ranked[..4]),
                names(&ranked[INPUTS.len() - 4..])
            ),
            Verdict::Extension,
        )
        .rule("None. The paper makes no claim.")
        .finding(
            "The training converges.",
            format!(
                "Over 40 epochs the error falls from {} to {}.",
                significant(first),
                significant(last)
            ),
            Verdict::of(converges([first, late, last])),
        )
        .rule("The error falls by a third, and under a tenth of that fall comes in the last quarter of the epochs.")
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
    let (mut rows, mut worst, mut not_timed) = (Vec::new(), 0f64, Vec::new());
    for arguments in &runs {
        let job = study.load(TaskPartition::NAME, arguments)?;
        not_timed = job.not_timed();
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
            Verdict::Extension,
        )
        .rule("None. The paper makes no claim.")
        .method(if study.data.is_some() { "six public task graphs" } else { "a synthetic task graph" }, "--method exact")
        .fact("Not timed", not_timed.join("; "))
        .chart(chart)
        .table(table))
}

#[test]
fn each_rule_can_go_either_way() {
    let failing_from = |first: u32| {
        let sizes: Vec<_> =
            (12..=60).step_by(6).map(|edges| (edges, usize::from(edges >= first))).collect();
        has_claimed_reach(&sizes)
    };
    assert_eq!([24, 30, 48, 54, 99].map(failing_from), [false, true, true, false, false]);
    let scores = [(0.09, 0.019), (0.11, 0.019), (0.09, 0.021)];
    assert_eq!(scores.map(|(share, excess)| meets_goal(share, excess)), [true, false, false]);
    assert_eq!([3.0, 5.0].map(|last| wins_all([1.0, 2.0, last], [4.0; 3])), [true, false]);
    assert_eq!(
        [[1.0, 0.61, 0.6], [1.0, 0.7, 0.7], [1.0, 0.7, 0.6]].map(converges),
        [true, false, false]
    );
}
