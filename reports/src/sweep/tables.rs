//! A sweep's tables.

use super::results::Results;
use super::row::{Host, Row, place_in};
use crate::run::classes;
use crate::{Table, duration, thousands};
use cellsim_core::Cycles;
use cellsim_files::{Result, write_csv, write_rows};
use serde_json::{Number, json};
use std::collections::HashSet;

const SIMULATED: [&str; 4] = ["cycles", "seconds", "instructions", "dma_bytes"];
const NATIVE: [&str; 6] =
    ["host_seconds", "host_least", "host_most", "host", "host_cores", "oversubscribed"];
const ABOUT: [&str; 4] = ["warnings", "error", "build", "overrides"];
const SCALING: [&str; 2] = ["speed_up", "efficiency"];
const DMA: [&str; 4] = ["dma_commands", "dma_gb_s", "memory_busy", "ring_busy"];

fn native_fields(
    Host { seconds: [least, median, most], name, cores, threads }: &Host,
) -> [String; 6] {
    let [median, least, most] = [median, least, most].map(f64::to_string);
    [median, least, most, name.clone(), cores.to_string(), (threads > cores).to_string()]
}

/// The fields that follow the scaling's: DMA, then the classes of cycles, then the phases.
fn detail(row: &Row, phases: &[String]) -> Vec<String> {
    let stats = row.stats();
    let share = |busy: Cycles| busy.0 as f64 / stats.cycles.0.max(1) as f64;
    let rate = stats.dma_bytes as f64 / row.seconds.max(f64::MIN_POSITIVE) / 1e9;
    let dma = [
        stats.dma_commands as f64,
        rate,
        share(stats.busiest_controller()),
        share(stats.ring_busy),
    ];
    let phases =
        phases.iter().map(|name| stats.phase(name).map_or(0.0, |phase| phase.cycles.0 as f64));
    let all = dma.into_iter().chain(classes(&stats.cores).map(|class| class.1)).chain(phases);
    all.map(|figure| figure.to_string()).collect()
}

impl Results<'_> {
    /// With a `shard` axis, each figure summed over the shards.
    pub(super) fn merged(&self) -> Option<Vec<Vec<String>>> {
        let axis = self.axis("shard")?;
        let header = ["point", "shards", "complete"]
            .map(String::from)
            .into_iter()
            .chain(self.figures.clone());
        let row = |(label, rows): (String, Vec<&Row>)| {
            let finished = rows.iter().filter(|row| row.error.is_none());
            let finished: HashSet<_> = finished.map(|row| &row.point.values[axis]).collect();
            let done = |index| finished.contains(&format!("{index}/{}", rows.len()));
            let sum = |place| {
                rows.iter().filter_map(|row| row.figure(place)?.as_u64()).sum::<u64>().to_string()
            };
            let start = [label, rows.len().to_string(), (0..rows.len()).all(done).to_string()];
            start.into_iter().chain((0..self.figures.len()).map(sum)).collect()
        };
        let rows = self.groups(self.rows.iter(), &[axis]).into_iter().map(row);
        Some(std::iter::once(header.collect()).chain(rows).collect())
    }

    /// Writes `results.csv` and, for shards, `merged.csv`. Only native points have host figures, so
    /// the table of a simulated sweep is the same wherever it ran.
    pub fn write_tables(&self) -> Result<()> {
        let (mut phases, speed_up) = (Vec::new(), self.speed_ups());
        let all_phases = self.rows.iter().flat_map(|row| &row.totals.phases);
        all_phases.for_each(|phase| _ = place_in(&mut phases, &phase.name));
        let scales =
            self.axis("spes").is_some() || self.rows.iter().any(|row| speed_up(row).is_some());
        let mut header = self.sweep.axes.clone();
        header.extend(SIMULATED.iter().chain(&NATIVE).map(|name| name.to_string()));
        header.extend(self.figures.iter().map(|name| format!("result.{name}")));
        header.extend(
            ABOUT
                .iter()
                .chain(SCALING.iter().filter(|_| scales))
                .chain(&DMA)
                .map(|name| name.to_string()),
        );
        header.extend(classes(&[]).map(|class| class.0));
        header.extend(phases.iter().map(|name| format!("phase.{name}")));
        let width = header.len();
        let fields = |row: &Row| {
            let (stats, is_done) = (&row.totals, row.error.is_none());
            let simulated = [
                json!(stats.cycles),
                json!(row.seconds),
                json!(stats.instructions()),
                json!(stats.dma_bytes),
            ];
            let figure = |place| {
                row.figure(place).filter(|_| is_done).map(Number::to_string).unwrap_or_default()
            };
            let build =
                Some(&row.point.task.build[..]).filter(|own| !own.is_empty()).unwrap_or("0.1.0");
            let scaling = speed_up(row).map(|(workers, gain)| {
                [
                    gain.to_string(),
                    if workers > 0.0 { (gain / workers).to_string() } else { String::new() },
                ]
            });
            let mut fields = row.point.values.clone();
            fields.extend(
                simulated
                    .map(|own| if row.is_simulated() { own.to_string() } else { String::new() }),
            );
            fields.extend(
                row.host.as_deref().filter(|_| is_done).map(native_fields).unwrap_or_default(),
            );
            fields.extend((0..self.figures.len()).map(figure));
            fields.extend([
                row.warnings.join("; "),
                row.error.clone().unwrap_or_default(),
                build.into(),
                row.overrides.clone(),
            ]);
            fields.extend(scaling.unwrap_or_default().into_iter().filter(|_| scales));
            if row.is_simulated() {
                fields.extend(detail(row, &phases));
            }
            fields.resize(width, String::new());
            fields
        };
        let folder = &self.sweep.folder;
        write_rows(
            &folder.join("results.csv"),
            std::iter::once(header).chain(self.rows.iter().map(fields)),
        )?;
        match self.merged() {
            Some(merged) => write_csv(&folder.join("merged.csv"), &merged)?,
            None if is_merged_table(&folder.join("merged.csv")) => {
                _ = std::fs::remove_file(folder.join("merged.csv"))
            }
            None => {}
        }
        Ok(())
    }

    /// A row for each point.
    pub fn table(&self) -> Table {
        self.table_of_first(usize::MAX)
    }

    pub(super) fn table_of_first(&self, most: usize) -> Table {
        let mut table =
            Table::new(self.sweep.axes.iter().map(String::as_str).chain(["cycles", "time"]));
        for row in self.rows.iter().take(most) {
            let [cycles, mut time] = match row.host.as_deref() {
                _ if row.error.is_some() => [String::new(), "failed".into()],
                None => {
                    [thousands(row.totals.cycles.0), format!("{} simulated", duration(row.seconds))]
                }
                Some(Host { seconds, name, cores, threads }) => {
                    let [least, median, most] = seconds.map(duration);
                    let mark = if threads > cores { ", more threads than cores" } else { "" };
                    [
                        String::new(),
                        format!("{median} ({least} to {most}) on {name}, {cores} cores{mark}"),
                    ]
                }
            };
            time.extend(self.is_foreign(row).then_some(", from another build"));
            table.push(row.point.values.iter().cloned().chain([cycles, time]));
        }
        table.titled("The points")
    }
}

/// Whether a file is what an earlier sweep over shards left.
fn is_merged_table(path: &std::path::Path) -> bool {
    std::fs::read(path).is_ok_and(|bytes| bytes.starts_with(b"point,shards,complete"))
}
