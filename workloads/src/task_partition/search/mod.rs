//! The four methods as one Cell program.

mod exact;
mod fused;
mod girkar;
mod heuristic;
mod layout;
mod lengths;
mod master;
mod network;
mod queue;
mod stack;
mod worker;

use super::graph::Graph;
use super::model::{Inputs, Network};
use cellsim_core::program::Field;
use cellsim_core::{Options, Outcome};
use layout::{Partial, Sizes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Method {
    /// The optimum, by branch and bound with propagation and probing
    Exact,
    /// The optimum, by the paper's best-first search and bounds
    Girkar,
    /// Fusing along the critical path, for thousands of tasks
    Heuristic,
    /// Girkar's search with a lower bound that a neural network predicts
    Neural,
}

impl Method {
    fn is_girkars(self) -> bool {
        matches!(self, Method::Girkar | Method::Neural)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub expanded: u64,
    /// For the open partial solutions.
    pub memory_bytes: u64,
    pub simulated_cycles: u64,
    pub host_seconds: f64,
}

impl Limits {
    pub const NONE: Limits = Limits {
        expanded: u64::MAX,
        memory_bytes: u64::MAX,
        simulated_cycles: u64::MAX,
        host_seconds: f64::INFINITY,
    };
}

/// The limit that ended a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Stop {
    Expanded,
    Memory,
    Time,
    LocalStore,
}

#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub graph: &'a Graph,
    pub method: Method,
    pub limits: Limits,
    pub network: Option<&'a Network>,
    /// The share by which the network's prediction is lowered.
    pub margin: f64,
    /// Decisions that every partition must obey, as a [`Recorded`] has them.
    pub start: Option<&'a [u8]>,
    /// Whether to log what is expanded. That takes one worker and a limit on expansions.
    pub records: bool,
    /// Whether the host fuses a graph that no local store holds, in place of the PPE.
    pub is_tuned: bool,
}

/// A partial solution that Girkar's search expanded.
#[derive(Clone, Debug)]
pub(super) struct Recorded {
    pub inputs: Inputs,
    pub bound: u64,
    pub depth: u32,
    pub decisions: Vec<u8>,
}

impl Recorded {
    fn parse(entry: &[u8]) -> Recorded {
        let (inputs, solution) = entry.split_at(worker::INPUT_BYTES as usize);
        let word = |field: Field<Partial>| {
            u32::from_be_bytes(solution.as_chunks().0[field.offset() as usize / 4])
        };
        Recorded {
            inputs: std::array::from_fn(|index| f32::from_be_bytes(inputs.as_chunks().0[index])),
            bound: u64::from(word(Partial::BOUNDS.word(0))) << 32
                | u64::from(word(Partial::BOUNDS.word(1))),
            depth: word(Partial::DEPTH.word(0)),
            decisions: solution[Partial::DECISIONS.offset() as usize..].to_vec(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Found {
    /// Nodes with equal leaders form a group.
    pub leaders: Vec<u32>,
    pub lower_bound: u64,
    pub expanded: u64,
    pub stop: Option<Stop>,
    pub recorded: Vec<Recorded>,
}

impl<'a> Search<'a> {
    pub fn new(graph: &'a Graph, method: Method) -> Search<'a> {
        Search {
            graph,
            method,
            limits: Limits::NONE,
            network: None,
            margin: 0.0,
            start: None,
            records: false,
            is_tuned: false,
        }
    }

    fn fuse_on_host(&self) -> Found {
        let began = std::time::Instant::now();
        let is_late = || began.elapsed().as_secs_f64() >= self.limits.host_seconds;
        let leaders = super::tuned::fuse(self.graph, &is_late);
        let too_large = (self.method != Method::Heuristic).then_some(Stop::LocalStore);
        Found {
            leaders: leaders.into_iter().map(|leader| leader as u32).collect(),
            lower_bound: self.graph.longest_chain(),
            stop: is_late().then_some(Stop::Time).or(too_large),
            ..Found::default()
        }
    }

    pub fn run(&self, options: &Options) -> Outcome<Found> {
        let fits = || worker::has_room(&options.machine, Sizes::of(self.graph).worker_bytes());
        if self.is_tuned && !fits() && !self.method.is_girkars() {
            return Outcome::of_host(options.check().map(|()| self.fuse_on_host()));
        }
        let deadline = match options.native {
            true => (self.limits.host_seconds * 1e9) as u64,
            false => self.limits.simulated_cycles,
        };
        let worker = worker::Worker { method: self.method, records: self.records };
        cellsim_core::run(options, master::Master { search: self, deadline }, &worker)
    }
}
