//! Recording exact runs, and fitting the network to them by back-propagation on the host.

use super::graph::Graph;
use super::model::{HIDDEN, INPUTS, Inputs, Model, Network, UNEXAMINED_SHARE};
use super::search::{Limits, Method, Recorded, Search};
use super::synthetic::Shape;
use super::trials::{self, Purpose, Trial, graph_seed, in_parallel, mean, solve};
use crate::registry::Generate;
use cellsim_files::Result;
use cellsim_files::whole_within;
use std::io::{self, Write};

const TRAINING_NODES: std::ops::RangeInclusive<u32> = 8..=32;
/// A recording keeps the start of a long search.
const MOST_RECORDED: u64 = 30_000;
/// The margin is the least of these at which the training graphs come within [`MOST_EXCESS`].
const MARGINS: [f64; 12] =
    [-0.1, -0.08, -0.06, -0.04, -0.03, -0.02, -0.01, 0.0, 0.02, 0.05, 0.1, 0.2];
/// The goal is 2% on graphs of other kinds, for which this leaves room.
const MOST_EXCESS: f64 = 0.015;
const MOST_MARGIN_GRAPHS: usize = 400;
const FIRST_RATE: f32 = 0.01;

#[derive(Clone, Copy, Debug)]
pub(super) struct Example {
    pub inputs: Inputs,
    /// Girkar's bound over the best critical path within reach.
    pub share: f32,
}

/// Two examples for each depth of Girkar's search on `graph`. A search spends most of its time at a
/// few depths, so an even sample would teach little about the others.
fn record(graph: &Graph, seed: u64) -> Result<Vec<Example>> {
    let limits = Limits { expanded: MOST_RECORDED, ..Limits::NONE };
    let search = Search { records: true, limits, ..Search::new(graph, Method::Girkar) };
    let (mut recorded, mut random) = (solve(search)?.recorded, fastrand::Rng::with_seed(seed));
    recorded.sort_by_key(|solution| solution.depth);
    let label = |solution: &Recorded| {
        let start = Some(&solution.decisions[..]);
        let best = solve(Search { start, ..Search::new(graph, Method::Exact) })?.lower_bound;
        Ok(Example { inputs: solution.inputs, share: solution.bound as f32 / best.max(1) as f32 })
    };
    let depths = recorded.chunk_by(|a, b| a.depth == b.depth);
    let sample = depths
        .flat_map(|level| [(); 2].map(|()| &level[random.u32(..level.len() as u32) as usize]));
    sample.map(label).collect()
}

/// A small random graph, with a ratio from 0.1 to 10.
fn graph_of(seed: u64) -> Graph {
    let mut random = fastrand::Rng::with_seed(!seed);
    let ratio = trials::RATIOS[random.u32(..trials::RATIOS.len() as u32) as usize];
    let mut shape = Shape::new(random.u32(TRAINING_NODES), ratio * (0.6 + 0.8 * random.f64()));
    shape.edges = Some(random.u32(shape.nodes..=2 * shape.nodes));
    shape.span = random.bool().then(|| random.u32(3..shape.nodes));
    shape.graph(seed)
}

/// Examples from `count` such graphs.
pub(super) fn examples(seed: u64, count: usize, purpose: Purpose) -> Result<Vec<Example>> {
    let seeds: Vec<u64> = (0..count).map(|index| graph_seed(seed, index, purpose)).collect();
    Ok(in_parallel(&seeds, |&seed| record(&graph_of(seed), seed))?.concat())
}

fn choose_margin(training: &Trial, network: &Network) -> Result<f64> {
    for margin in MARGINS {
        if training.network(network, margin)?.mean_excess() <= MOST_EXCESS {
            return Ok(margin);
        }
    }
    Ok(MARGINS[MARGINS.len() - 1])
}

/// The root of the mean squared error.
pub(super) fn error(network: &Network, examples: &[Example]) -> f64 {
    let miss =
        |example: &Example| network.output(&network.activations(&example.inputs)) - example.share;
    mean(examples.iter().map(|example| f64::from(miss(example)).powi(2))).sqrt()
}

/// One step of gradient descent on the squared error of one example.
fn back_propagate(network: &mut Network, example: &Example, rate: f32) {
    let activations = network.activations(&example.inputs);
    let step = rate * (network.output(&activations) - example.share);
    let blame: [f32; HIDDEN] = std::array::from_fn(|unit| {
        if activations[unit] > 0.0 { step * network.output_weights[unit] } else { 0.0 }
    });
    let descend = |weights: &mut [f32; HIDDEN], slopes: &[f32; HIDDEN], factor: f32| {
        weights.iter_mut().zip(slopes).for_each(|(weight, slope)| *weight -= factor * slope);
    };
    network.output_bias -= step;
    descend(&mut network.output_weights, &activations, step);
    descend(&mut network.hidden_biases, &blame, 1.0);
    for (weights, input) in network.hidden_weights.iter_mut().zip(example.inputs) {
        descend(weights, &blame, input);
    }
}

/// Trains on standardised inputs, and folds the standardisation into the first layer. Also gives
/// the error after each epoch.
pub(super) fn train(examples: &[Example], epochs: u32, seed: u64) -> (Network, Vec<f64>) {
    let column =
        |input: usize| examples.iter().map(move |example| f64::from(example.inputs[input]));
    let centres: Inputs = std::array::from_fn(|input| mean(column(input)) as f32);
    let spreads: Inputs = std::array::from_fn(|input| {
        let squares = column(input).map(|value| (value - f64::from(centres[input])).powi(2));
        (mean(squares).sqrt() as f32).max(1e-3)
    });
    let standardise = |example: &Example| Example {
        inputs: std::array::from_fn(|at| (example.inputs[at] - centres[at]) / spreads[at]),
        ..*example
    };
    let mut examples: Vec<Example> = examples.iter().map(standardise).collect();

    let mut random = fastrand::Rng::with_seed(seed);
    let mut row = || std::array::from_fn(|_| (random.f32() - 0.5) / 2.0);
    let (hidden_weights, output_weights) = (std::array::from_fn(|_| row()), row());
    let mut network = Network { hidden_weights, output_weights, ..Network::default() };
    let epoch = |epoch: u32| {
        let rate = FIRST_RATE * (1.0 - epoch as f32 / epochs as f32);
        random.shuffle(&mut examples);
        examples.iter().for_each(|example| back_propagate(&mut network, example, rate));
        error(&network, &examples)
    };
    let errors = (0..epochs).map(epoch).collect();

    for input in 0..INPUTS.len() {
        for (weight, bias) in
            network.hidden_weights[input].iter_mut().zip(&mut network.hidden_biases)
        {
            *weight /= spreads[input];
            *bias -= *weight * centres[input];
        }
    }
    (network, errors)
}

/// Least squares for [`Network::straight_line`].
fn fit_slope(examples: &[Example]) -> f32 {
    let pairs =
        examples.iter().map(|example| (example.inputs[UNEXAMINED_SHARE], 1.0 - example.share));
    let product = mean(pairs.clone().map(|(x, y)| f64::from(x * y)));
    (product / mean(pairs.map(|(x, _)| f64::from(x * x))).max(f64::MIN_POSITIVE)) as f32
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct Training {
    /// Random graphs to record and learn from
    #[arg(long, default_value_t = 1500, value_parser = whole_within::<u32>(1..=100_000))]
    graphs: u32,
    /// Passes over the examples
    #[arg(long, default_value_t = 200, value_parser = whole_within::<u32>(1..=100_000))]
    epochs: u32,
    /// Other graphs to evaluate the model on
    #[arg(long, default_value_t = 50, value_parser = whole_within::<u32>(1..=100_000))]
    test_graphs: u32,
    /// The tasks in each of those
    #[arg(long, default_value_t = 20, value_parser = whole_within::<u32>(2..=40))]
    test_nodes: u32,
}

impl Training {
    fn model(&self, seed: u64) -> Result<Model> {
        let learnt = examples(seed, self.graphs as usize, Purpose::Training)?;
        let unseen = examples(seed, self.test_graphs as usize, Purpose::Test)?;
        let mut model = Model::new(train(&learnt, self.epochs, seed).0, fit_slope(&learnt));
        let seeds = (0..MOST_MARGIN_GRAPHS.min(self.graphs as usize))
            .map(|index| graph_seed(seed, index, Purpose::Training));
        let training = Trial::new(seeds.map(graph_of).collect())?;
        model.margin = choose_margin(&training, &model.network)?;
        model.simple_margin =
            choose_margin(&training, &Network::straight_line(model.simple_slope))?;
        let [trial, other] = [trials::test_graphs, trials::layered_graphs]
            .map(|graphs| Trial::new(graphs(seed, self.test_nodes, self.test_graphs as usize)));
        let rounded = |network: &Network, examples| (1e4 * error(network, examples)).round() / 1e4;
        model.about = serde_json::json!({
            "data": "synthetic",
            "seed": seed,
            "training": {
                "graphs": self.graphs,
                "examples": learnt.len(),
                "epochs": self.epochs,
                "error": rounded(&model.network, &learnt),
            },
            "test": {
                "graphs": self.test_graphs,
                "nodes": self.test_nodes,
                "error": rounded(&model.network, &unseen),
                "simple_error": rounded(&Network::straight_line(model.simple_slope), &unseen),
                "search": trial?.summary(&model)?,
        "search_on_layered_graphs": other?.summary(&model)?,
            },
            "inputs": INPUTS,
        });
        Ok(model)
    }
}

impl Generate for Training {
    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *file, &self.model(seed).map_err(io::Error::other)?)?;
        writeln!(file)
    }
}
