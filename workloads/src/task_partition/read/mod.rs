//! Task graphs from files: what the three formats share.

mod dax;
mod dot;
mod dot_tokens;
mod stg;

use super::graph::{Cycle, Edge, Graph};
use cellsim_files::{Error, Notation, Result, Text, excerpt};

pub(super) const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_NODES: usize = 200_000;
const MAX_EDGES: usize = 1_000_000;
/// All costs together, in steps of their last decimal, stay exact in an `f64` and so in JSON.
const MAX_TOTAL: f64 = (1u64 << 53) as f64;
const MAX_DECIMALS: i32 = 22;

/// What a format may leave unsaid about its edges.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EdgeRates {
    /// Bytes for each unit of time.
    pub bandwidth: Option<f64>,
    pub default_cost: Option<f64>,
}

/// A graph with the names and units of its file.
#[derive(Clone, Debug)]
pub(super) struct Program {
    pub source: String,
    pub names: Vec<String>,
    pub graph: Graph,
    /// The edges in the file, of which some may be parallel.
    pub stated_edges: usize,
    pub notes: Vec<String>,
    /// The graph's costs are the file's times this power of ten.
    pub scale: f64,
}

impl Program {
    /// A cost in the file's unit.
    pub fn value(&self, cost: u64) -> f64 {
        cost as f64 / self.scale
    }
}

struct DraftEdge {
    from: usize,
    to: usize,
    cost: f64,
    line: usize,
}

/// A graph as a reader finds it.
#[derive(Default)]
struct Draft {
    names: Vec<String>,
    costs: Vec<f64>,
    edges: Vec<DraftEdge>,
    notes: Vec<String>,
}

/// Reads DOT, STG or DAX, told apart by their content.
pub(super) fn read(text: &Text, rates: EdgeRates) -> Result<Program> {
    let mut lines = text.lines().map(|(_, line)| line.trim());
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    let draft = match first.and_then(|line| line.chars().next()) {
        None => Draft::default(),
        Some('<') => dax::read(text, rates)?,
        Some('0'..='9') => stg::read(text, rates)?,
        Some(_) if text.extension() == "stg" => stg::read(text, rates)?,
        Some(_) => dot::read(text, rates)?,
    };
    draft.finish(text)
}

/// A weight, which `what` describes for the message.
fn weight(written: &str, what: impl Fn() -> String) -> std::result::Result<f64, String> {
    let (cause, remedy) = match Notation::Point.parse(written).filter(|_| !written.contains(',')) {
        Some(value) if value >= 0.0 => return Ok(value),
        Some(_) => ("negative", "use 0 or more"),
        _ => ("not a number", "write it like 12 or 3.5"),
    };
    Err(format!("{} is `{}`, which is {cause}; {remedy}", what(), excerpt(written)))
}

fn check_size(text: &Text, line: usize, nodes: usize, edges: usize) -> Result<()> {
    if nodes > MAX_NODES || edges > MAX_EDGES {
        let message = format!(
            "the graph exceeds the limit of {MAX_NODES} tasks and {MAX_EDGES} edges; split it"
        );
        return Err(text.error(line, message));
    }
    Ok(())
}

impl Draft {
    /// The least power of ten that makes every cost whole, or else the greatest that fits.
    fn scale(&self) -> Option<f64> {
        let costs = || self.costs.iter().copied().chain(self.edges.iter().map(|edge| edge.cost));
        let total: f64 = costs().sum();
        let powers = std::iter::successors(Some(1.0), |power| Some(power * 10.0));
        let fitting: Vec<f64> = powers
            .take(MAX_DECIMALS as usize + 1)
            .filter(|scale| total * scale < MAX_TOTAL)
            .collect();
        let exact = |scale: &&f64| costs().all(|cost| (cost * **scale).round() / **scale == cost);
        fitting.iter().find(exact).or(fitting.last()).copied()
    }

    fn finish(mut self, text: &Text) -> Result<Program> {
        let refuse = |message: &str| Error::input(format!("{}: {message}", text.name));
        if self.names.is_empty() {
            return Err(refuse("holds no tasks; give a graph in DOT, STG or DAX"));
        }
        let scale = self.scale().ok_or_else(|| {
            refuse("the costs add up to more than the limit of 9e15; state them in a larger unit")
        })?;
        let whole = |cost: f64| (cost * scale).round() as u64;
        let edges = self.edges.iter().map(|e| Edge { from: e.from, to: e.to, cost: whole(e.cost) });
        let graph = Graph::new(self.costs.iter().copied().map(whole).collect(), edges)
            .map_err(|cycle| self.refuse_cycle(text, &cycle))?;
        let (stated_edges, distinct) = (self.edges.len(), graph.edges.len());
        if distinct < stated_edges {
            self.notes.push(format!(
                "{}: {} edge(s) repeat an earlier one, and their costs are added",
                text.name,
                stated_edges - distinct
            ));
        }
        let Draft { names, notes, .. } = self;
        Ok(Program { source: text.name.clone(), names, graph, stated_edges, notes, scale })
    }

    fn refuse_cycle(&self, text: &Text, Cycle(nodes): &Cycle) -> Error {
        const SHOWN: usize = 50;
        let closing = (nodes.last().copied(), nodes.first().copied());
        let edge = self.edges.iter().find(|edge| (Some(edge.from), Some(edge.to)) == closing);
        let name = |&node: &usize| excerpt(&self.names[node]);
        let mut path: Vec<String> = nodes.iter().take(SHOWN).map(name).collect();
        if nodes.len() > SHOWN {
            path.push(format!("({} more)", nodes.len() - SHOWN));
        }
        path.extend(nodes.first().map(name));
        text.error(
            edge.map_or(1, |edge| edge.line),
            format!("the tasks form a cycle: {}; remove one of its edges", path.join(" -> ")),
        )
    }
}
