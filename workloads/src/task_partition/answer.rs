//! A partition as the user sees it.

use super::draw;
use super::execution::Makespan;
use super::graph::{Graph, Partition};
use super::read::Program;
use super::search::{Found, Stop};
use crate::Answer;
use cellsim_core::{Fault, FaultKind};
use cellsim_files::{Output, Result, excerpt};
use cellsim_reports::{percent, significant, thousands};
use serde_json::{Value, json};
use std::io::{self, Write};

const GROUPS_SHOWN: usize = 8;
const MEMBERS_SHOWN: usize = 12;

pub(super) struct Solution<'a> {
    pub program: &'a Program,
    pub partition: Partition,
    pub fused: Graph,
    /// The critical path, computed afresh from the partition.
    pub length: u64,
    found: Found,
    pub makespan: Option<Makespan>,
    pub drawing: Option<&'a Output>,
}

impl<'a> Solution<'a> {
    pub fn new(program: &'a Program, found: Found) -> std::result::Result<Solution<'a>, Fault> {
        let partition = Partition::of(&found.leaders);
        let fused = program.graph.fused(&partition);
        let fused =
            fused.map_err(|_| Fault::new(FaultKind::Program, "the partition has a cycle"))?;
        let length = fused.critical_path();
        Ok(Solution { program, partition, fused, length, found, makespan: None, drawing: None })
    }

    fn is_optimal(&self) -> bool {
        self.found.lower_bound >= self.length
    }

    /// A whole number stays one in JSON.
    fn number(&self, cost: u64) -> Value {
        let value = self.program.value(cost);
        if value.fract() == 0.0 { json!(value as u64) } else { json!(value) }
    }

    fn verdict(&self) -> String {
        if self.is_optimal() {
            return "optimal".into();
        }
        let why = match self.found.stop {
            None => "",
            Some(Stop::Expanded) => "; stopped at --max-expanded",
            Some(Stop::Memory) => "; stopped at --max-memory",
            Some(Stop::Time) => "; stopped at --search-cycles or --search-seconds",
            Some(Stop::LocalStore) => "; the graph is too large to search in a local store",
        };
        format!(
            "not proven optimal, and no partition is below {}{why}",
            self.number(self.found.lower_bound)
        )
    }
}

impl Answer for Solution<'_> {
    fn json(&self) -> Value {
        let (program, graph) = (self.program, &self.program.graph);
        let names = |members: &Vec<usize>| {
            members.iter().map(|&node| &program.names[node][..]).collect::<Value>()
        };
        let mut result = json!({
            "nodes": graph.len(),
            "edges": program.stated_edges,
            "total_work": self.number(graph.total_work()),
            "critical_path_before": self.number(graph.critical_path()),
            "critical_path": self.number(self.length),
            "lower_bound": self.number(self.found.lower_bound),
            "optimal": self.is_optimal(),
            "expanded": self.found.expanded,
            "groups": self.partition.groups.iter().map(names).collect::<Value>(),
        });
        if let Some(stop) = self.found.stop.filter(|_| !self.is_optimal()) {
            result["stopped_by"] = json!(stop);
        }
        if let Some(Makespan { spes, predicted, measured, cycles }) = self.makespan {
            let [predicted, measured] = [predicted, measured].map(|steps| steps / program.scale);
            result["makespan"] = json!({"spes": spes, "predicted": predicted, "measured": measured, "cycles": cycles});
        }
        result
    }

    fn summary(&self) -> String {
        let (program, before) = (self.program, self.program.graph.critical_path());
        let mut text = format!(
            "{} tasks and {} edges in {} groups, after {} expansions\nCritical path {}, from {} ({} shorter): {}",
            program.names.len(),
            program.stated_edges,
            self.partition.groups.len(),
            thousands(self.found.expanded),
            self.number(self.length),
            self.number(before),
            percent((before - self.length) as f64 / before.max(1) as f64),
            self.verdict(),
        );
        let fused: Vec<_> =
            self.partition.groups.iter().filter(|members| members.len() > 1).collect();
        for members in fused.iter().take(GROUPS_SHOWN) {
            let names: Vec<_> = members
                .iter()
                .take(MEMBERS_SHOWN)
                .map(|&node| excerpt(&program.names[node]))
                .collect();
            let more = if members.len() > MEMBERS_SHOWN { ", …" } else { "" };
            text += &format!("\n  fused: {}{more}", names.join(", "));
        }
        if fused.len() > GROUPS_SHOWN {
            text += &format!("\n  and {} more; --output has them all", fused.len() - GROUPS_SHOWN);
        }
        if let Some(Makespan { spes, predicted, measured, .. }) = self.makespan {
            let [predicted, measured] =
                [predicted, measured].map(|steps| significant(steps / program.scale));
            text +=
                &format!("\nMakespan on {spes} SPE(s): {measured} measured, {predicted} predicted");
        }
        text
    }

    fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        super::write_dot::write_dot(self, file)
    }

    fn write_extras(&self) -> Result<()> {
        self.drawing.map_or(Ok(()), |output| output.write(|file| draw::write_svg(self, file)))
    }
}
