//! The methods side by side on graphs that no network was trained on.

use super::graph::{Graph, Partition};
use super::model::{Model, Network};
use super::search::{Found, Method, Search};
use super::synthetic::{Shape, layered};
use crate::threads;
use cellsim_core::Options;
use cellsim_files::{Error, Result};

/// The ratios of communication to computation that the experiments cover.
pub(super) const RATIOS: [f64; 5] = [0.1, 0.3, 1.0, 3.0, 10.0];
/// A search in an experiment gives up here, so that one hard graph cannot take minutes.
const MOST_EXPANDED: u64 = 2_000_000;

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Training,
    Test,
}

/// A seed for one graph. Its lowest bit keeps training and test graphs apart, whatever `seed` is.
pub(super) fn graph_seed(seed: u64, index: usize, purpose: Purpose) -> u64 {
    (seed.rotate_left(32) ^ index as u64) << 1 | purpose as u64
}

/// Test graphs that take the [`RATIOS`] in turn.
pub(super) fn test_graphs(seed: u64, nodes: u32, count: usize) -> Vec<Graph> {
    let graph = |index: usize| {
        Shape::new(nodes, RATIOS[index % RATIOS.len()]).graph(graph_seed(
            seed,
            index,
            Purpose::Test,
        ))
    };
    (0..count).map(graph).collect()
}

/// The same from another generator.
pub(super) fn layered_graphs(seed: u64, nodes: u32, count: usize) -> Vec<Graph> {
    let graph = |index: usize| {
        layered(nodes, RATIOS[index % RATIOS.len()], graph_seed(seed, index, Purpose::Test))
    };
    (0..count).map(graph).collect()
}

/// Runs natively on one worker, which makes the counts the same every time.
pub(super) fn solve(mut search: Search) -> Result<Found> {
    search.limits.expanded = search.limits.expanded.min(MOST_EXPANDED);
    search.run(&Options::native(1)).result.map_err(Error::host)
}

/// The critical path of what a search found.
pub(super) fn length(graph: &Graph, found: &Found) -> Result<u64> {
    let fused = graph.fused(&Partition::of(&found.leaders));
    fused.map(|fused| fused.critical_path()).map_err(|_| Error::host("a partition has a cycle"))
}

/// `work` on each item, on the host's threads, with the results in order.
pub(super) fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    threads::map(items, threads::available(), work)
}

/// How one method did on each graph.
#[derive(Clone, Debug)]
pub(super) struct Scores {
    pub expanded: Vec<f64>,
    /// The critical path over the optimum, less one.
    pub excess: Vec<f64>,
    /// How many searches gave up.
    pub stopped: usize,
}

pub(super) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}

impl Scores {
    pub fn mean_excess(&self) -> f64 {
        mean(self.excess.iter().copied())
    }

    pub fn mean_expanded(&self) -> f64 {
        mean(self.expanded.iter().copied())
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::json!({
            "mean_expanded": self.mean_expanded().round(),
            "mean_excess_percent": (1e4 * self.mean_excess()).round() / 100.0,
            "gave_up": self.stopped,
        })
    }
}

pub(super) struct Trial {
    pub graphs: Vec<Graph>,
    optima: Vec<u64>,
    pub exact: Scores,
}

impl Trial {
    pub fn new(graphs: Vec<Graph>) -> Result<Trial> {
        let found = in_parallel(&graphs, |graph| solve(Search::new(graph, Method::Exact)))?;
        let optima: Vec<u64> = found.iter().map(|found| found.lower_bound).collect();
        let exact = scores(&graphs, &optima, &found)?;
        Ok(Trial { graphs, optima, exact })
    }

    pub fn method(&self, method: Method) -> Result<Scores> {
        let found = in_parallel(&self.graphs, |graph| solve(Search::new(graph, method)))?;
        scores(&self.graphs, &self.optima, &found)
    }

    pub fn network(&self, network: &Network, margin: f64) -> Result<Scores> {
        let found = in_parallel(&self.graphs, |graph| {
            solve(Search { network: Some(network), margin, ..Search::new(graph, Method::Neural) })
        })?;
        scores(&self.graphs, &self.optima, &found)
    }

    /// Every method, for a model's file.
    pub fn summary(&self, model: &Model) -> Result<serde_json::Value> {
        Ok(serde_json::json!({
            "girkar": self.method(Method::Girkar)?.json(),
            "neural": self.network(&model.network, model.margin)?.json(),
            "simple": self.network(&Network::straight_line(model.simple_slope), model.simple_margin)?.json(),
            "heuristic": self.method(Method::Heuristic)?.json(),
        }))
    }
}

fn scores(graphs: &[Graph], optima: &[u64], found: &[Found]) -> Result<Scores> {
    let excess = |((graph, &optimum), found)| {
        Ok((length(graph, found)? - optimum) as f64 / u64::max(optimum, 1) as f64)
    };
    Ok(Scores {
        expanded: found.iter().map(|found| found.expanded as f64).collect(),
        excess: graphs.iter().zip(optima).zip(found).map(excess).collect::<Result<_>>()?,
        stopped: found.iter().filter(|found| found.stop.is_some()).count(),
    })
}
