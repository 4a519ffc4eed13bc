//! The Standard Task Graph Set: a count, then `id time predecessor_count predecessors…`.

use super::{Draft, DraftEdge, EdgeRates, check_size, weight};
use cellsim_files::{Result, Text, excerpt};

pub(super) fn read(text: &Text, rates: EdgeRates) -> Result<Draft> {
    let uncommented = text.lines().map(|(n, line)| (n, line.split('#').next().unwrap_or_default()));
    let mut lines = uncommented.filter(|(_, line)| !line.trim().is_empty());
    let whole = |line: usize, field: &str, what: &str| {
        field.parse::<usize>().map_err(|_| {
            text.error(line, format!("`{}` is not {what}; write a whole number", excerpt(field)))
        })
    };
    let (header, count) = lines.next().unwrap_or((1, ""));
    let count = whole(header, count.trim(), "the count of tasks that begins an STG file")?;
    // The count leaves out the entry and the exit.
    let nodes = count.saturating_add(2);
    check_size(text, header, nodes, 0)?;

    let mut draft = Draft::default();
    while let Some((line, row)) = lines.next() {
        let fields: Vec<&str> = row.split_whitespace().collect();
        let [id, time, stated, listed @ ..] = &fields[..] else {
            return Err(text.error(
                line,
                "a field is missing; write the task's id, time, predecessor count and predecessors",
            ));
        };
        let to = draft.names.len();
        if whole(line, id, "a task's id")? != to || to == nodes {
            let message = format!(
                "task {id} is out of place; line {header} calls for tasks 0 to {}, in order",
                nodes - 1
            );
            return Err(text.error(line, message));
        }
        let cost = weight(time, || format!("the time of task {id}"));
        draft.costs.push(cost.map_err(|message| text.error(line, message))?);
        draft.names.push(to.to_string());

        let stated = whole(line, stated, "a count of predecessors")?;
        let mut predecessors: Vec<_> = listed.iter().map(|from| (line, *from, None)).collect();
        // The variant with communication costs gives each predecessor a line, with its cost.
        while listed.is_empty()
            && predecessors.len() < stated
            && let Some((line, row)) = lines.next()
            && let [from, cost] = row.split_whitespace().collect::<Vec<_>>()[..]
        {
            predecessors.push((line, from, Some(cost)));
        }
        if predecessors.len() != stated {
            let found = predecessors.len();
            let message = format!(
                "task {id} states {stated} predecessor(s) and lists {found}; make them agree"
            );
            return Err(text.error(line, message));
        }
        for (line, from, cost) in predecessors {
            let from = whole(line, from, "a predecessor's id")?;
            if from >= nodes {
                let message = format!("there is no task {from}; use an id up to {}", nodes - 1);
                return Err(text.error(line, message));
            }
            let is_dummy = from == 0 || to == nodes - 1;
            let cost = match cost {
                Some(cost) => weight(cost, || format!("the cost of edge {from} -> {to}"))
                    .map_err(|message| text.error(line, message))?,
                None => rates.default_cost.filter(|_| !is_dummy).unwrap_or(0.0),
            };
            draft.edges.push(DraftEdge { from, to, cost, line });
        }
        check_size(text, line, nodes, draft.edges.len())?;
    }
    if draft.names.len() < nodes {
        let message = format!(
            "{count} tasks, an entry and an exit make {nodes}, but the file holds {}; it may be cut short",
            draft.names.len()
        );
        return Err(text.error(header, message));
    }
    if rates.default_cost.is_none() && draft.edges.iter().all(|edge| edge.cost == 0.0) {
        draft.notes.push(format!("{}: has no edge costs; give one with --edge-cost", text.name));
    }
    Ok(draft)
}
