//! A partition as DOT, with a cluster for each group.

use super::answer::Solution;
use std::io::{self, Write};

/// A name that DOT reads back unchanged. A lone backslash before a quote, a line end or the end of
/// the name cannot be written at all, so it is doubled.
fn quoted(name: &str) -> String {
    let (mut text, mut is_escaping) = (String::from('"'), false);
    for c in name.chars() {
        if is_escaping && matches!(c, '"' | '\n' | '\r') {
            text.push('\\');
        }
        if c == '"' {
            text.push('\\');
        }
        text.push(c);
        is_escaping = c == '\\' && !is_escaping;
    }
    text + if is_escaping { "\\\"" } else { "\"" }
}

pub(super) fn write_dot(solution: &Solution, file: &mut dyn Write) -> io::Result<()> {
    let (program, partition) = (solution.program, &solution.partition);
    writeln!(
        file,
        "digraph partition {{\n  label=\"critical path {}\";",
        program.value(solution.length)
    )?;
    for (index, members) in partition.groups.iter().enumerate() {
        let cost = program.value(solution.fused.costs[index]);
        writeln!(file, "  subgraph cluster_{index} {{\n    label=\"cost {cost}\";")?;
        for &node in members {
            let weight = program.value(program.graph.costs[node]);
            writeln!(file, "    {} [Weight={weight}];", quoted(&program.names[node]))?;
        }
        writeln!(file, "  }}")?;
    }
    for edge in program.graph.flow().into_iter().map(|index| program.graph.edges[index]) {
        let [from, to] = [edge.from, edge.to].map(|node| quoted(&program.names[node]));
        let is_intra = partition.group_of[edge.from] == partition.group_of[edge.to];
        let style = if is_intra { ", style=dashed" } else { "" };
        writeln!(file, "  {from} -> {to} [Weight={}{style}];", program.value(edge.cost))?;
    }
    writeln!(file, "}}")
}
