//! A trace as one HTML page that needs no network.

use crate::timeline::{Item, Place, Timeline};
use crate::{Analysis, Trace};
use base64::Engine;
use cellsim_core::{Activity, CoreId, Cycle, Cycles, SpeId};
use cellsim_files::{Error, Output, Result};
use serde_json::json;
use std::collections::BTreeMap;
use std::ops::Range;

/// The most things on a page.
const MAX_ITEMS: usize = 4_000_000;

/// The page's number for a stretch of system calls.
const IN_LINUX: f64 = 7.0;

/// Rows of `[start, end, a, b, place]`, sorted by start, as the bytes of a `Float64Array`.
fn pack(rows: &mut [[f64; 5]]) -> String {
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let bytes: Vec<u8> =
        rows.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

/// Writes the page for the part of `trace` that lies in `window`.
pub fn write_page(trace: &Trace, window: Range<Cycle>, output: &Output) -> Result<()> {
    let (analysis, header) = (Analysis::of(trace)?, &trace.header);
    if window.start.0 > analysis.ending.cycles.0 {
        let (name, end) = (&trace.name, analysis.ending.cycles);
        return Err(Error::input(format!(
            "{name}: ends at cycle {end}; choose an earlier --window"
        )));
    }
    let (mut spans, mut transfers) =
        (vec![Vec::<[f64; 5]>::new(); header.spes + 1], vec![Vec::new(); header.spes]);
    let (mut mail, mut phases, mut count) = (Vec::new(), Vec::new(), 0);
    let mut places = BTreeMap::new();
    trace.play(&mut Timeline::new(header.spes, |item: Item| {
        let mut add =
            |rows: &mut Vec<[f64; 5]>, time: &Range<Cycle>, a: f64, b: f64, place: &Place| {
                if time.end >= window.start && time.start <= window.end {
                    count += 1;
                    let next = places.len() as f64;
                    let place =
                        place.clone().map_or(-1.0, |place| *places.entry(place).or_insert(next));
                    rows.extend((count <= MAX_ITEMS).then_some([
                        time.start.0 as f64,
                        time.end.0 as f64,
                        a,
                        b,
                        place,
                    ]));
                }
            };
        match item {
            Item::Work(core, time, work) => {
                // Where in the stretch Linux had its share is not recorded, so it is shown first.
                let back = time.end.min(time.start + Cycles(work[Activity::System]));
                let parts =
                    [(time.start..back, IN_LINUX, 0), (back..time.end, 0.0, work.instructions)];
                for (time, kind, count) in parts.into_iter().filter(|part| !part.0.is_empty()) {
                    add(&mut spans[core.index()], &time, kind, count as f64, &None);
                }
            }
            Item::Wait(core, time, activity, place) => {
                let kind = [Activity::ChannelDma, Activity::ChannelMailbox, Activity::ChannelOther]
                    .iter()
                    .position(|own| *own == activity);
                add(
                    &mut spans[core.index()],
                    &time,
                    kind.map_or(4.0, |kind| 1.0 + kind as f64),
                    0.0,
                    place,
                );
            }
            Item::Transfer(transfer) => {
                // The far end is 0 for memory, or an SPE's index plus 1. A put is the negative of it, less 1.
                let peer = (0..header.spes as u8)
                    .rfind(|spe| SpeId(*spe).local_store_window() <= transfer.remote)
                    .map_or(0.0, |spe| f64::from(spe) + 1.0);
                add(
                    &mut transfers[transfer.spe.index()],
                    &transfer.time,
                    if transfer.kind.is_get() { peer } else { -peer - 1.0 },
                    transfer.bytes as f64,
                    &transfer.place,
                );
            }
            Item::Mail { from, to, time, places: [sent, read], .. } => {
                let place = if sent.is_some() { sent } else { read };
                add(&mut mail, &time, from.index() as f64, to.index() as f64, place)
            }
            Item::Phase(name, time) => {
                phases.push(json!({"name": name, "start": time.start, "end": time.end}))
            }
            Item::Instruction(..) => {}
        }
    }))?;
    if count > MAX_ITEMS {
        return Err(Error::input(format!(
            "{}: has {count} things to show, and a page holds {MAX_ITEMS}; choose cycles with --window FROM:TO",
            trace.name
        )));
    }
    let mut places: Vec<_> = places.iter().collect();
    places.sort_by(|a, b| a.1.total_cmp(b.1));
    let data = json!({
        "title": format!("{} on {}", header.workload, header.input),
        "about": format!("{} SPEs of `{}`. {} {}", header.spes, header.machine.name, analysis.limit(), analysis.ending.partial().unwrap_or_default()),
        "start": window.start.0.min(analysis.stats.cycles.0),
        "end": window.end.0.min(analysis.stats.cycles.0),
        "perChip": header.machine.spe.per_chip,
        "names": (0..=header.spes).map(|index| CoreId::from_index(index).to_string()).collect::<Vec<_>>(),
        "hasLinux": spans[0].iter().any(|row| row[2] == IN_LINUX),
        "phases": phases,
        "places": places.iter().map(|(place, _)| &place[..]).collect::<Vec<_>>(),
        "spans": spans.iter_mut().map(|rows| pack(rows)).collect::<Vec<_>>(),
        "transfers": transfers.iter_mut().map(|rows| pack(rows)).collect::<Vec<_>>(),
        "mail": pack(&mut mail),
    });
    // No `<` is left in the data, so no name can close the script.
    let data = data.to_string().replace('<', "\\u003c");
    output.write(|file| {
        let (page, script) = (include_str!("view.html"), include_str!("view.js"));
        writeln!(file, "{page}<script id=\"data\" type=\"application/json\">{data}</script>\n<script type=\"module\">\n{script}</script>\n</html>")
    })
}
