//! Program partitioning: fusing the tasks of a graph for the shortest critical path, after Girkar
//! and Polychronopoulos (1988) and Saito and others.

mod answer;
mod draw;
mod execution;
mod graph;
mod model;
mod read;
mod report;
mod search;
mod synthetic;
#[cfg(test)]
mod tests;
mod training;
mod trials;
mod tuned;
mod write_dot;

use crate::registry::spelling;
use crate::{Answer, Generator, Job, Study, Workload};
use answer::Solution;
use cellsim_core::{Options, Outcome};
use cellsim_files::{Error, Output, OutputPath, Result, Text, real_within, whole_number};
use cellsim_reports::Section;
use model::{Model, Network};
use read::{EdgeRates, Program};
use search::{Limits, Method, Search};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Estimate {
    /// The trained network
    Network,
    /// A straight line in the share of unexamined edges, for comparison
    Simple,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Algorithm {
    /// The PPE's greedy pass
    Greedy,
    /// One for the host that is quicker, and usually finds a shorter path; it needs --native
    Tuned,
}

#[derive(clap::Args)]
pub(crate) struct TaskPartition {
    /// A task graph in DOT, STG or Pegasus DAX [default: a synthetic graph]
    file: Option<PathBuf>,
    /// How to search
    #[arg(long, value_enum, ignore_case = true, default_value_t = Method::Exact)]
    method: Method,
    /// What fuses a graph that no local store holds [default: greedy when simulated, tuned natively]
    #[arg(long, value_enum, ignore_case = true)]
    algorithm: Option<Algorithm>,
    /// Bytes for each unit of time, which turns DAX files and daggen sizes into edge costs
    #[arg(long, value_name = "BYTES", value_parser = real_within(1e-18..=1e18))]
    bandwidth: Option<f64>,
    /// The cost of an edge that the file gives none
    #[arg(long, value_name = "COST", value_parser = real_within(0.0..=1e15))]
    edge_cost: Option<f64>,
    /// Draw the partition
    #[arg(long, value_name = "FILE.svg")]
    draw: Option<OutputPath>,
    /// For neural: lowers its predictions by this share; more gives better partitions, and less a shorter search [default: the model's own]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    #[arg(value_parser = real_within(-1.0..=1.0))]
    margin: Option<f64>,
    /// For neural: a model from `cellsim generate partition-model` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// For neural: what predicts the bound
    #[arg(long, value_enum, ignore_case = true, default_value_t = Estimate::Network)]
    estimate: Estimate,
    /// Return the best partition so far after this many expansions [default: no limit]
    #[arg(long, value_name = "N", visible_alias = "max-nodes", value_parser = whole_number)]
    max_expanded: Option<u64>,
    /// The same, when the open partial solutions fill this much memory
    #[arg(long, value_name = "MIB", default_value = "256", value_parser = real_within(0.0..=3072.0))]
    max_memory: f64,
    /// The same, after this many simulated cycles
    #[arg(long, value_name = "N", default_value = "1e9", value_parser = whole_number)]
    search_cycles: u64,
    /// The same, after this much host time with --native
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = real_within(0.0..=1e9))]
    search_seconds: f64,
}

impl Workload for TaskPartition {
    const NAME: &str = "task-partition";
    const ABOUT: &str = "Fuse the tasks of a graph for the shortest critical path";
    const EXAMPLES: &[&str] = &[
        "graph.dot --output groups.dot --draw groups.svg",
        "workflow.xml --bandwidth 1e6 --method heuristic --native",
    ];
    const GENERATORS: &[Generator] = &[
        Generator::of::<synthetic::Shape>(
            "task-graph",
            "A random task graph in DOT, for task-partition",
        ),
        Generator::of::<training::Training>(
            "partition-model",
            "Record exact runs, then train and evaluate a network, for task-partition --model",
        ),
    ];

    fn load(self) -> Result<Box<dyn Job>> {
        if self.method != Method::Neural && self.margin.is_some() {
            return Err(Error::input("--margin is for the network; add --method neural"));
        }
        let drawing = self.draw.as_ref().map(crate::drawing::output).transpose()?;
        let rates = EdgeRates { bandwidth: self.bandwidth, default_cost: self.edge_cost };
        let program = match &self.file {
            Some(path) => read::read(&Text::read_up_to(path, read::MAX_FILE_BYTES)?, rates)?,
            None => synthetic::embedded()?,
        };
        if drawing.is_some() && program.names.len() > draw::MAX_DRAWN_NODES {
            return Err(Error::input(format!(
                "{}: --draw takes up to {} tasks; give the DOT of --output to Graphviz instead",
                program.source,
                draw::MAX_DRAWN_NODES
            )));
        }
        let limits = Limits {
            expanded: self.max_expanded.unwrap_or(u64::MAX),
            memory_bytes: (self.max_memory * f64::from(1 << 20)) as u64,
            simulated_cycles: self.search_cycles,
            host_seconds: self.search_seconds,
        };
        let (method, (network, margin)) = (self.method, self.network()?.unzip());
        let margin = self.margin.or(margin).unwrap_or_default();
        let algorithm = self.algorithm;
        Ok(Box::new(Partitioning { program, method, algorithm, limits, network, margin, drawing }))
    }

    fn report(study: &Study) -> Result<Vec<Section>> {
        report::sections(study)
    }
}

impl TaskPartition {
    /// With the margin that was chosen for it.
    fn network(&self) -> Result<Option<(Network, f64)>> {
        let model = match (&self.model, self.method) {
            (Some(path), Method::Neural) => Model::read(&Text::read_settings(path)?)?,
            (None, Method::Neural) => Model::shipped()?,
            (Some(_), _) => {
                return Err(Error::input("--model is for the network; add --method neural"));
            }
            (None, _) => return Ok(None),
        };
        Ok(Some(match self.estimate {
            Estimate::Network => (model.network, model.margin),
            Estimate::Simple => (Network::straight_line(model.simple_slope), model.simple_margin),
        }))
    }
}

struct Partitioning {
    program: Program,
    method: Method,
    algorithm: Option<Algorithm>,
    limits: Limits,
    network: Option<Network>,
    margin: f64,
    drawing: Option<Output>,
}

impl Job for Partitioning {
    fn input(&self) -> String {
        self.program.source.clone()
    }

    fn options(&self) -> String {
        format!("--method {}", spelling(self.method))
    }

    fn not_timed(&self) -> Vec<String> {
        let work = [
            "ranking the edges",
            "the critical paths before and after, and the first lower bound",
            "the scheduler of the makespan",
        ];
        work.map(String::from).into()
    }

    fn notes(&self) -> Vec<String> {
        self.program.notes.clone()
    }

    fn run(&self, options: &Options) -> Result<Outcome<Box<dyn Answer + '_>>> {
        let Partitioning { limits, margin, .. } = *self;
        if self.algorithm == Some(Algorithm::Tuned) && !options.native {
            return Err(Error::input("the tuned pass runs only on the host; add --native"));
        }
        let is_tuned = options.native && self.algorithm != Some(Algorithm::Greedy);
        let plain = Search::new(&self.program.graph, self.method);
        let search = Search { limits, margin, is_tuned, network: self.network.as_ref(), ..plain };
        Ok(search.run(options).and_then(|found| {
            let mut solution = Solution::new(&self.program, found)?;
            solution.drawing = self.drawing.as_ref();
            if !options.native && options.spes > 0 && solution.length > 0 {
                solution.makespan = Some(execution::execute(&solution.fused, options)?);
            }
            Ok(Box::new(solution) as Box<dyn Answer>)
        }))
    }
}
