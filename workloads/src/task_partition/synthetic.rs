//! Seeded random task graphs.

use super::graph::{Edge, Graph};
use super::read::{self, EdgeRates, Program};
use crate::registry::Generate;
use cellsim_files::{Error, Result, Text, real_within, whole_within};
use rustc_hash::FxHashSet;
use std::io::{self, Write};

/// Node costs are uniform from 10 to 190.
const MEAN_COST: f64 = 100.0;

#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct Shape {
    /// How many tasks
    #[arg(long, default_value_t = 20, value_parser = whole_within::<u32>(1..=200_000))]
    pub nodes: u32,
    /// How many edges, or as many as the tasks allow [default: 1.5 for each task]
    #[arg(long, value_parser = whole_within::<u32>(0..=1_000_000))]
    pub edges: Option<u32>,
    /// The ratio of communication to computation: the mean edge cost over the mean task cost
    #[arg(long, default_value_t = 1.0, value_parser = real_within(0.0..=1e6))]
    pub ccr: f64,
    /// An edge joins tasks at most this far apart, which makes the graph deeper [default: any]
    #[arg(long, value_parser = whole_within::<u32>(1..=u32::MAX.into()))]
    pub span: Option<u32>,
}

impl Shape {
    pub fn new(nodes: u32, ccr: f64) -> Shape {
        Shape { nodes, edges: None, ccr, span: None }
    }

    /// Task costs, and edges drawn evenly from the pairs that are allowed.
    fn draw(&self, seed: u64) -> (Vec<u64>, Vec<Edge>) {
        let (mut random, nodes) = (fastrand::Rng::with_seed(seed), self.nodes as usize);
        let span = self.span.map_or(nodes, |span| span as usize).min(nodes - 1);
        let possible = span * nodes - span * (span + 1) / 2;
        let wanted = self.edges.map_or(nodes * 3 / 2, |edges| edges as usize).min(possible);
        let cost = |random: &mut fastrand::Rng, mean: f64| {
            (mean * (0.1 + 1.8 * random.f64())).round() as u64
        };
        let costs = (0..nodes).map(|_| cost(&mut random, MEAN_COST)).collect();
        let (mut edges, mut known) = (Vec::new(), FxHashSet::default());
        while edges.len() < wanted {
            let from = random.u32(..self.nodes) as usize;
            let to = from + random.u32(1..=span as u32) as usize;
            if to < nodes && known.insert((from, to)) {
                edges.push(Edge { from, to, cost: cost(&mut random, self.ccr * MEAN_COST) });
            }
        }
        edges.sort_by_key(|edge| (edge.from, edge.to));
        (costs, edges)
    }

    pub fn graph(&self, seed: u64) -> Graph {
        let (costs, edges) = self.draw(seed);
        Graph::new(costs, edges).expect("every edge leads to a later task")
    }
}

impl Generate for Shape {
    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()> {
        let (costs, edges) = self.draw(seed);
        writeln!(
            file,
            "// A synthetic task graph: ratio {}, seed {seed}\ndigraph synthetic {{",
            self.ccr
        )?;
        for (node, cost) in costs.iter().enumerate() {
            writeln!(file, "  t{node} [Weight={cost}];")?;
        }
        for Edge { from, to, cost } in edges {
            writeln!(file, "  t{from} -> t{to} [Weight={cost}];")?;
        }
        writeln!(file, "}}")
    }
}

/// The graph of a run that names no file.
pub(super) fn embedded() -> Result<Program> {
    let mut dot = Vec::new();
    Shape::new(16, 2.0).write(1, &mut dot).map_err(Error::host)?;
    read::read(&Text::decode("a synthetic task graph".into(), dot)?, EdgeRates::default())
}

/// A graph of another kind than any network is trained on. Its tasks lie in layers of random
/// widths, each follows one or two of the layer above, and costs are spread exponentially.
pub(super) fn layered(nodes: u32, ccr: f64, seed: u64) -> Graph {
    let (mut random, nodes) = (fastrand::Rng::with_seed(seed), nodes as usize);
    let cost =
        |random: &mut fastrand::Rng, mean: f64| 1 + (-mean * (1.0 - random.f64()).ln()) as u64;
    let costs = (0..nodes).map(|_| cost(&mut random, MEAN_COST)).collect();
    let (mut edges, mut above) = (Vec::new(), 0..0);
    while above.end < nodes {
        let layer = above.end..nodes.min(above.end + random.u32(2..=6) as usize);
        for to in layer.clone() {
            let mut sources: Vec<usize> = above.clone().collect();
            for _ in 0..sources.len().min(1 + usize::from(random.u32(..4) > 0)) {
                let from = sources.swap_remove(random.u32(..sources.len() as u32) as usize);
                edges.push(Edge { from, to, cost: cost(&mut random, ccr * MEAN_COST) });
            }
        }
        above = layer;
    }
    edges.sort_by_key(|edge| (edge.from, edge.to));
    Graph::new(costs, edges).expect("every edge leads to a later task")
}
