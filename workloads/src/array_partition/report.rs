//! The measurements that the paper lacks: balance, query time and the load on each SPE.

use super::cells::Cells;
use super::{Chunking, Method, queries, read, synthetic};
use crate::{Job, Measurement, Study};
use cellsim_core::Options;
use cellsim_files::{Error, Result, Text};
use cellsim_reports::{Chart, Section, Style, Table, Verdict, significant, thousands};
use clap::ValueEnum;

const QUERIES: usize = 40;
const CHUNK_SIZES: [u32; 4] = [16, 64, 256, 1024];
const USUAL_CHUNK_SIZE: u32 = 256;
const REAL_FILES: [(&str, &[&str]); 3] =
    [("earthquakes-23k.csv", &["Latitude", "Longitude"]), ("rajat01.mtx", &[]), ("med.tns", &[])];

fn arrays(study: &Study) -> Result<Vec<Cells>> {
    let real = |&(name, columns): &(&str, &[&str])| {
        let path = study.data_file(&format!("sparse/{name}"))?;
        let columns = read::Columns {
            coordinates: columns.iter().map(|name| name.to_string()).collect(),
            value: None,
        };
        let cells = Text::read(path.as_ref()).and_then(|text| read::read(&text, &columns));
        Some(cells.map(|cells| Cells { source: name.into(), ..cells }))
    };
    match study.data {
        Some(_) => REAL_FILES.iter().filter_map(real).collect(),
        None => {
            Ok(vec![synthetic::Shape::plane(if study.full { 1_000_000 } else { 50_000 }).array(1)])
        }
    }
}

pub(super) fn sections(study: &Study) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    for cells in arrays(study)? {
        let mut chunking = Chunking::new(cells, USUAL_CHUNK_SIZE, Method::Kd);
        chunking.expected = queries::seeded(&chunking.cells, &chunking.keys, QUERIES, &[], 1)?;
        if sections.is_empty() {
            let curve = study.curve(&chunking)?;
            let about = "The paper has no measurements, so every section here is an extension.";
            sections.push(
                curve
                    .section("Partitioning on SPEs")
                    .text(about)
                    .text(curve.explanation())
                    .chart(curve.speed_up_chart())
                    .table(curve.table()),
            );
        }
        sections.push(balance(&mut chunking)?);
        sections.push(query_time(study, &mut chunking)?);
    }
    Ok(sections)
}

/// "About k/2" allows a tenth more.
fn is_about_half(gap_over_k: f64) -> bool {
    gap_over_k <= 0.55
}

fn has_full_and_empty(fullest: u32, empty: usize, chunk_size: u32) -> bool {
    empty > 0 && fullest >= chunk_size
}

fn beats_regular(kd_time: f64, regular_time: f64) -> bool {
    kd_time < regular_time
}

fn balance(chunking: &mut Chunking) -> Result<Section> {
    let source = chunking.cells.source.clone();
    let mut chart = Chart::new(
        format!("Balance on {source}"),
        "Chunk size k (cells)",
        "Fullest chunk (times the mean)",
    )
    .categories(CHUNK_SIZES)
    .logarithmic(false, true);
    let mut table =
        Table::new(["Method", "k", "chunks", "empty", "smallest", "largest", "largest over mean"]);
    let (mut widest_gap, mut regular) = (0f64, (0, 0, 0));
    for &method in Method::value_variants() {
        let mut skews = Vec::new();
        for chunk_size in CHUNK_SIZES {
            (chunking.method, chunking.chunk_size) = (method, chunk_size);
            let chunks = chunking.chunks(&Options::native(1)).result.map_err(Error::host)?;
            let (sizes, largest, smallest) =
                (&chunks.layout.sizes, chunks.largest(), chunks.smallest());
            let empty = sizes.iter().filter(|size| **size == 0).count();
            let skew = f64::from(largest) * sizes.len() as f64 / chunking.cells.len() as f64;
            let counts = [
                chunk_size.into(),
                sizes.len() as u64,
                empty as u64,
                smallest.into(),
                largest.into(),
            ];
            table.push(
                [method.name()].into_iter().chain(counts.map(thousands)).chain([significant(skew)]),
            );
            skews.push(skew);
            match method {
                Method::Kd => {
                    widest_gap =
                        widest_gap.max(f64::from(largest - smallest) / f64::from(chunk_size))
                }
                Method::Regular if chunk_size == CHUNK_SIZES[0] => {
                    regular = (largest, empty, sizes.len())
                }
                _ => {}
            }
        }
        chart = chart.with_values(method.name(), Style::Line, skews);
    }
    let (fullest, empty, boxes) = regular;
    Ok(Section::new(format!("Balance, on {source}"))
        .method(&source, "--native, with every --method and four values of --chunk-size")
        .finding(
            "The fullest and the emptiest chunk differ by about k/2 at worst.",
            format!(
                "They differ by up to {} k. Only cells that tie with a median can take it past k/2.",
                significant(widest_gap)
            ),
            Verdict::of_extension(is_about_half(widest_gap)),
        )
        .rule("They differ by at most 0.55 k, for every k.")
        .finding(
            "Regular chunking has full and empty chunks.",
            format!("For k = {}, {empty} of its {boxes} chunks are empty, and the fullest holds {fullest} cells.", CHUNK_SIZES[0]),
            Verdict::of_extension(has_full_and_empty(fullest, empty, CHUNK_SIZES[0])),
        )
        .rule("One chunk is empty, and one has k cells or more.")
        .chart(chart)
        .table(table.titled(format!("Chunks of {source}"))))
}

/// The cells that each SPE read for the aggregate queries.
fn loads(run: &Measurement) -> Vec<f64> {
    let loads = run.result["queries"]["aggregate"]["cells_read"].as_array();
    loads.into_iter().flatten().filter_map(serde_json::Value::as_f64).collect()
}

fn query_time(study: &Study, chunking: &mut Chunking) -> Result<Section> {
    let (spes, methods) = (study.machine.spe_count(), Method::value_variants());
    (chunking.chunk_size, chunking.queries) = (USUAL_CHUNK_SIZE, chunking.expected.clone());
    let mut runs = Vec::new();
    for &method in methods {
        chunking.method = method;
        runs.push(study.simulate(chunking, spes)?);
    }
    let source = chunking.cells.source.clone();
    let micros = |run: &Measurement, kind: &str| {
        let phase = run.stats.phase(&format!("{kind} queries"));
        phase.map_or(0.0, |phase| 1e6 * study.machine.seconds(phase.cycles) / QUERIES as f64)
    };
    let mut times =
        Chart::new(format!("Query time on {source}"), "Method", "Simulated time for a query (µs)")
            .categories(methods.iter().map(|method| method.name()));
    for kind in ["range", "aggregate"] {
        times = times.with_values(kind, Style::Bars, runs.iter().map(|run| micros(run, kind)));
    }
    let mut load = Chart::new(
        format!("Load on each SPE for {source}"),
        "SPE",
        "Cells read for all the queries",
    )
    .categories(0..spes);
    let mut table = Table::new([
        "Method",
        "partitioning (ms)",
        "range (µs)",
        "aggregate (µs)",
        "cells read",
        "busiest SPE over mean",
    ]);
    for (method, run) in methods.iter().zip(&runs) {
        let (loads, [range, aggregate]) =
            (loads(run), ["range", "aggregate"].map(|kind| micros(run, kind)));
        let (total, busiest) =
            (loads.iter().sum::<f64>(), loads.iter().copied().fold(0.0, f64::max));
        let building = 1e3 * run.seconds - (range + aggregate) * QUERIES as f64 / 1e3;
        let figures = [building, range, aggregate, total, busiest * spes as f64 / total];
        table.push([method.name()].into_iter().chain(figures.map(significant)));
        load = load.with_values(method.name(), Style::Line, loads);
    }
    let range = |index: usize| micros(&runs[index], "range");
    let rival = (1..runs.len()).min_by(|&a, &b| range(a).total_cmp(&range(b))).unwrap_or(0);
    let measured = format!(
        "A range query takes {} µs on the k-d layout, {} µs on the regular one, and {} µs on the best rival, {}.",
        significant(range(0)),
        significant(range(1)),
        significant(range(rival)),
        methods[rival].name(),
    );
    Ok(Section::new(format!("Queries, on {}", chunking.cells.source))
        .text(format!(
            "{QUERIES} boxes of 1% of the volume, each around a random cell, are asked one after another. \
             Chunks for k = {USUAL_CHUNK_SIZE} are dealt out to {spes} simulated SPEs in turn."
        ))
        .finding(
            "Even chunks are offered as better than regular ones for skewed data. Measuring query time is left as future work.",
            measured,
            Verdict::of_extension(beats_regular(range(0), range(1))),
        )
        .rule("A range query is quicker on the k-d layout than on the regular one.")
        .method(&source, format!("--queries {QUERIES} --chunk-size {USUAL_CHUNK_SIZE} --spes {spes}, with every --method"))
        .fact("Not timed", chunking.not_timed().join("; "))
        .chart(times)
        .chart(load)
        .table(table.titled(format!("Queries on {source}"))))
}

#[test]
fn each_rule_can_go_either_way() {
    assert_eq!([0.54, 0.56].map(is_about_half), [true, false]);
    let cases = [(16, 1), (15, 1), (16, 0)];
    assert_eq!(
        cases.map(|(fullest, empty)| has_full_and_empty(fullest, empty, 16)),
        [true, false, false]
    );
    assert_eq!([1.0, 3.0].map(|kd| beats_regular(kd, 2.0)), [true, false]);
}
