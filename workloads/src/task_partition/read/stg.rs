//! The Standard Task Graph Set: a count, then `id time predecessor_count predecessors…`.

use super::{Draft, DraftEdge, EdgeRates, check_size, weight};
use cellsim_files::{Grid, Result, Text, excerpt, whole_number};

pub(super) fn read(text: &Text, rates: EdgeRates) -> Result<Draft> {
    let mut draft = Draft::default();
    let mut grid = Grid::of(text, 4 * super::MAX_EDGES, &mut draft.notes)?;
    let notation = grid.notation;
    let whole = |line: usize, field: &str, what: &str| {
        whole_number(&notation.plain(field)).map(|number| number as usize).map_err(|_| {
            text.error(line, format!("`{}` is not {what}; write a whole number", excerpt(field)))
        })
    };
    let weight = |field: &str, what: &dyn Fn() -> String| {
        weight(&notation.parse(field).map_or(field.into(), |_| notation.plain(field)), what)
    };
    let header = grid.next_row()?.unwrap_or(1);
    let count =
        whole(header, &grid.fields().join(" "), "the count of tasks that begins an STG file")?;
    // The count leaves out the entry and the exit.
    let nodes = count.saturating_add(2);
    check_size(text, header, nodes, 0)?;

    while let Some(line) = grid.next_row()? {
        let fields = grid.fields().to_vec();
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
        let cost = weight(time, &|| format!("the time of task {id}"));
        draft.costs.push(cost.map_err(|message| text.error(line, message))?);
        draft.names.push(to.to_string());

        let stated = whole(line, stated, "a count of predecessors")?;
        check_size(text, line, nodes, draft.edges.len().saturating_add(stated))?;
        let mut predecessors: Vec<_> = listed.iter().map(|from| (line, *from, None)).collect();
        // The variant with communication costs gives each predecessor a line, with its cost.
        while listed.is_empty()
            && predecessors.len() < stated
            && let Some(line) = grid.next_row()?
            && let [from, cost] = *grid.fields()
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
                Some(cost) => weight(cost, &|| format!("the cost of edge {from} -> {to}"))
                    .map_err(|message| text.error(line, message))?,
                None => rates.default_cost.filter(|_| !is_dummy).unwrap_or(0.0),
            };
            draft.edges.push(DraftEdge { from, to, cost, line });
        }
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
