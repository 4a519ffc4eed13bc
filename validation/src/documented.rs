//! Figures from IBM's documents and from published summaries of measurements on a PS3.

use crate::bench::Bench;
use crate::dma::{self, Transfer};
use crate::ppe::{Figure, Kernel, Step};
use crate::streams::{Body, BusyLoop, Direction, Streams, Timed};
use crate::{Row, loops};

/// An instruction that depends on itself, and its documented latency.
const LATENCIES: [(&str, f64); 9] = [
    ("a $10,$10,$10", 2.0),
    ("shli $10,$10,1", 4.0),
    ("cntb $10,$10", 4.0),
    ("fa $10,$10,$10", 6.0),
    ("mpy $10,$10,$10", 7.0),
    ("dfa $10,$10,$10", 13.0),
    ("rotqbyi $10,$10,1", 4.0),
    ("shufb $10,$10,$10,$10", 4.0),
    ("lqd $11,0x1000($11)", 6.0),
];

pub(crate) fn rows(bench: &Bench) -> Vec<Row> {
    let looped = |body: &str, offset, hinted| {
        loops::time(bench, &format!("top: {body}; ai $3,$3,-1; back: brnz $3,top"), offset, hinted)
    };
    // The difference between two lengths of a loop cancels its counter and its branch.
    let each = |statement: &str| {
        Ok((looped(&format!("16*({statement})"), 0, true)?
            - looped(&format!("8*({statement})"), 0, true)?)
            / 8.0)
    };
    let mut rows: Vec<Row> = LATENCIES
        .iter()
        .map(|(statement, latency)| {
            Row::new(
                &format!("latency.{}", statement.split(' ').next().unwrap_or_default()),
                "loop_latency",
                "cycles",
                *latency,
                each(statement),
            )
        })
        .collect();
    for (id, cycles, model) in [
        ("issue.dual", 1.0, each("a $10,$5,$5; rotqbyi $12,$5,1")),
        ("issue.double_precision", 7.0, each("dfa $10,$5,$5")),
        ("branch.hinted", 4.0, looped("nop", 0, true)),
        ("branch.unhinted", 21.0, looped("nop", 0, false)),
        ("branch.unhinted_late_in_line", 22.0, looped("nop", 64, false)),
    ] {
        rows.push(Row::new(id, "loop_issue", "cycles", cycles, model));
    }
    for (name, put, bytes, cycles) in [
        ("get", false, 128, 550.0),
        ("put", true, 128, 350.0),
        ("get", false, 16_384, 4080.0),
        ("put", true, 16_384, 2594.0),
    ] {
        let net = Transfer { put, count: 1, bytes, ..Transfer::default() }
            .time(bench)
            .and_then(|gross| Ok(gross - dma::empty_wait(bench)?));
        rows.push(Row::new(&format!("{name}.{bytes}"), name, "net cycles", cycles - 80.0, net));
    }
    for (id, rate, streams) in [
        ("memory_bw.one_spe_get", 13.9, Streams::to_memory(1, Direction::Get, 16_384, 8)),
        ("memory_bw.one_spe_put", 22.4, Streams::to_memory(1, Direction::Put, 16_384, 8)),
        ("memory_bw.six_spes_get", 22.8, Streams::to_memory(6, Direction::Get, 16_384, 8)),
        ("ls_bw.one_flow", 23.4, Streams::between(2, |spe| (spe == 0).then_some(1))),
        ("ls_bw.three_pairs", 114.7, Streams::between(6, |spe| Some(spe ^ 1))),
    ] {
        rows.push(Row::new(
            id,
            id.split('.').next().unwrap_or(id),
            "GB/s",
            rate,
            streams.rate(bench),
        ));
    }
    // RoyalAce22 (CellGov) measured this loop of 64 loads beside sixteen gets.
    let body = Body::Assembly("64*(lqa $30, 0x9000)".into());
    let loads = BusyLoop { gets: 16, bytes: 16_384, rounds: 512, body, timed: Timed::Round };
    rows.push(Row::new("ls_port.loads_beside_gets", "ls_port", "cycles", 71.1, loads.time(bench)));
    for (level, kib, cycles) in [("l1", 1, 5.0), ("l2", 256, 41.0), ("memory", 2048, 443.0)] {
        let chase = Kernel::alone(Step::Chase(kib), 4, 1).measure(bench, Figure::EachStep);
        rows.push(Row::new(&format!("ppe_memory.{level}"), "ppe_memory", "cycles", cycles, chase));
    }
    rows
}
