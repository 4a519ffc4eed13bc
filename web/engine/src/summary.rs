//! How a run ended, under the names that `cellsim exec --json` uses.

use crate::building::{Line, lines_of};
use cellsim_core::exec::{Execution, Image, SpeState};
use cellsim_core::{CoreId, Fault, Machine, Work};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

fn text(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

fn told(fault: &Fault) -> Value {
    json!({"kind": fault.kind, "message": fault.message})
}

pub fn summary(run: &Execution<()>, machine: &Machine) -> Value {
    let stats = run.outcome.stats.clone().unwrap_or_default();
    let core = |(index, work): (usize, &Work)| json!({"name": CoreId::from_index(index).to_string(), "instructions": work.instructions, "breakdown": work});
    let spe = |(spe, work): (&SpeState, &Work)| {
        let registers = spe.registers.iter().map(|own| format!("{:032x}", own.to_u128()));
        json!({
            "stop": spe.stop,
            "instructions": work.instructions,
            "mailbox": spe.mailbox,
            "stdout": text(&spe.stdout),
            "stderr": text(&spe.stderr),
            "registers": registers.collect::<Value>(),
        })
    };
    json!({
        "machine": machine.name,
        "spes": stats.cores.len().saturating_sub(1),
        "cycles": stats.cycles,
        "seconds": machine.seconds(stats.cycles),
        "instructions": stats.instructions(),
        "result": match &run.process {
            Some(end) => json!({"exit": end.exit, "stdout": text(&end.stdout), "stderr": text(&end.stderr)}),
            None => json!({"spes": run.spes.iter().zip(stats.cores.iter().skip(1)).map(spe).collect::<Value>()}),
        },
        "cores": stats.cores.iter().enumerate().map(core).collect::<Value>(),
        "dma": {"commands": stats.dma_commands, "bytes": stats.dma_bytes, "memory_busy_cycles": stats.memory_busy},
        "warnings": run.outcome.warnings.iter().map(told).collect::<Value>(),
        "fault": run.outcome.result.as_ref().err().map(told),
    })
}

/// The cycles of each line of `images`, and advice. A macro's cycles count for its use too.
pub fn profile(run: &Execution<()>, images: &[Arc<Image>]) -> Value {
    let known = images.iter().flat_map(|image| &image.lines);
    let known: HashMap<&str, _> = known.map(|line| (&line.place[..], line)).collect();
    let mut lines = BTreeMap::<Line, Work>::new();
    for own in &run.outcome.profile {
        // A library's cycles belong to the line that calls it.
        let call = own.place.rsplit_once(", inside ").map(|(call, _)| call);
        let source = known.get(&own.place[..]).or(call.and_then(|call| known.get(call)));
        for line in source.into_iter().flat_map(|source| lines_of(source)) {
            *lines.entry(line).or_default() += own.breakdown;
        }
    }
    let stats = run.outcome.stats.clone().unwrap_or_default();
    json!({
        "cycles": stats.cycles,
        "total": run.outcome.profile.iter().map(|line| line.breakdown.cycles().0).sum::<u64>(),
        "lines": lines.into_iter().map(|own| json!(own)).collect::<Value>(),
        "dearest": run.outcome.profile.iter().take(10).collect::<Vec<_>>(),
        "advice": cellsim_course::advise(&stats, &run.outcome.profile),
    })
}
