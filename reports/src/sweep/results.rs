//! A sweep's results, and their tables.

use super::store::Stored;
use super::{Point, Sweep};
use crate::{Table, duration, thousands};
use cellsim_core::{Activity, Cycles, Stats, Work};
use cellsim_files::{Result, write_csv};
use serde_json::Value;

const MOST_WARNINGS: usize = 20;

pub(super) struct Row<'a> {
    pub point: &'a Point,
    pub stored: Stored,
}

impl Row<'_> {
    fn median(&self) -> f64 {
        self.stored
            .host_seconds
            .get(self.stored.host_seconds.len() / 2)
            .copied()
            .unwrap_or(f64::NAN)
    }

    pub(super) fn spread(&self) -> (f64, f64) {
        let times = &self.stored.host_seconds;
        times.first().copied().zip(times.last().copied()).unwrap_or_default()
    }

    fn warnings(&self) -> impl Iterator<Item = &str> {
        let warnings = self.stored.run["warnings"].as_array().into_iter().flatten();
        warnings.filter_map(|warning| warning["message"].as_str()?.lines().next())
    }

    fn is_oversubscribed(&self) -> bool {
        self.stored.run["host"]["threads"].as_u64() > Some(self.stored.host_cores)
    }

    pub(super) fn seconds(&self) -> f64 {
        if self.point.task.native {
            self.median()
        } else {
            self.stored.run["seconds"].as_f64().unwrap_or(f64::NAN)
        }
    }

    pub(super) fn stats(&self) -> Stats {
        let (run, mut stats) = (&self.stored.run, Stats::default());
        let number = |value: &Value| value.as_u64().unwrap_or(0);
        let work = |core: &Value| {
            let mut work: Work = Activity::ALL
                .iter()
                .map(|activity| {
                    Work::of(*activity, Cycles(number(&core["breakdown"][activity.name()])))
                })
                .sum();
            work.instructions = number(&core["instructions"]);
            work
        };
        stats.cores = run["cores"].as_array().into_iter().flatten().map(work).collect();
        (stats.cycles, stats.memory_busy) =
            (Cycles(number(&run["cycles"])), Cycles(number(&run["dma"]["memory_busy_cycles"])));
        stats.dma_bytes = number(&run["dma"]["bytes"]);
        stats
    }
}

/// Every point of a sweep, as far as it has run.
pub struct Results<'a> {
    pub(super) sweep: &'a Sweep,
    pub(super) rows: Vec<Row<'a>>,
}

fn cell(value: &Value) -> String {
    match value {
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => value.as_str().unwrap_or_default().into(),
    }
}

impl<'a> Results<'a> {
    /// Reads the stored points.
    pub fn gather(sweep: &'a Sweep) -> Results<'a> {
        let row = |point: &'a Point| {
            let mut lost = Stored::default();
            lost.error = Some("lost: its run was killed, or never started".into());
            Row { point, stored: point.task.load(&sweep.folder).unwrap_or(lost) }
        };
        Results { sweep, rows: sweep.points.iter().map(row).collect() }
    }

    fn label(&self, row: &Row, except: Option<usize>) -> String {
        let pairs = self
            .sweep
            .axes
            .iter()
            .zip(&row.point.values)
            .enumerate()
            .filter(|(index, _)| Some(*index) != except);
        pairs.map(|(_, (axis, value))| format!("{axis} = {value}")).collect::<Vec<_>>().join(", ")
    }

    /// A line for each point that failed.
    pub fn failures(&self) -> Vec<String> {
        self.rows
            .iter()
            .filter_map(|row| {
                Some(format!("{}: {}", self.label(row, None), row.stored.error.as_ref()?))
            })
            .collect()
    }

    /// Each different warning or note of the runs, with the first point that gave it, up to a screenful.
    pub fn warnings(&self) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let all =
            self.rows.iter().flat_map(|row| row.warnings().map(move |warning| (row, warning)));
        let mut lines: Vec<_> = all
            .filter(|(_, warning)| seen.insert(*warning))
            .take(MOST_WARNINGS + 1)
            .map(|(row, warning)| format!("{}: {warning}", self.label(row, None)))
            .collect();
        if let Some(last) = lines.get_mut(MOST_WARNINGS) {
            *last = "there are more; see the `warnings` column of results.csv".into();
        }
        lines
    }

    /// The fields of `result` that are numbers.
    fn figures(&self) -> Vec<&str> {
        let mut names: Vec<&str> = Vec::new();
        for (name, value) in
            self.rows.iter().filter_map(|row| row.stored.run["result"].as_object()).flatten()
        {
            names.extend(
                (value.is_number() && !names.contains(&name.as_str())).then_some(name.as_str()),
            );
        }
        names
    }

    /// The rows that differ only on one axis, with what they have in common.
    pub(super) fn groups<'r>(
        &self,
        rows: impl Iterator<Item = &'r Row<'a>>,
        axis: usize,
    ) -> Vec<(String, Vec<&'r Row<'a>>)> {
        let (mut groups, mut places) =
            (Vec::<(String, Vec<&Row>)>::new(), std::collections::HashMap::new());
        for row in rows {
            let place = *places.entry(self.label(row, Some(axis))).or_insert_with_key(|label| {
                groups.push((label.clone(), Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(row);
        }
        groups
    }

    /// With a `shard` axis, each figure summed over the shards.
    pub(super) fn merged(&self) -> Option<Vec<Vec<String>>> {
        let (axis, figures) =
            (self.sweep.axes.iter().position(|name| name == "shard")?, self.figures());
        let header = ["point", "shards", "complete"]
            .into_iter()
            .chain(figures.iter().copied())
            .map(String::from)
            .collect();
        let row = |(label, rows): (String, Vec<&Row>)| {
            let done = |index| {
                rows.iter().any(|row| {
                    row.stored.error.is_none()
                        && row.point.values[axis] == format!("{index}/{}", rows.len())
                })
            };
            let sums = figures.iter().map(|name| {
                rows.iter()
                    .filter_map(|row| row.stored.run["result"][name].as_u64())
                    .sum::<u64>()
                    .to_string()
            });
            [label, rows.len().to_string(), (0..rows.len()).all(done).to_string()]
                .into_iter()
                .chain(sums)
                .collect()
        };
        Some(
            std::iter::once(header)
                .chain(self.groups(self.rows.iter(), axis).into_iter().map(row))
                .collect(),
        )
    }

    /// Writes `results.csv` and, for shards, `merged.csv`. Only native points have host figures, so
    /// the table of a simulated sweep is the same wherever it ran.
    pub fn write_tables(&self) -> Result<()> {
        const COLUMNS: [&str; 10] = [
            "cycles",
            "seconds",
            "instructions",
            "dma_bytes",
            "host_seconds",
            "host_least",
            "host_most",
            "host",
            "host_cores",
            "oversubscribed",
        ];
        let figures = self.figures();
        let header = self
            .sweep
            .axes
            .iter()
            .cloned()
            .chain(COLUMNS.map(String::from))
            .chain(figures.iter().map(|name| format!("result.{name}")));
        let mut table = vec![header.chain(["warnings".into(), "error".into()]).collect()];
        for row in &self.rows {
            let (Stored { run, error, host_name, host_cores, .. }, (least, most)) =
                (&row.stored, row.spread());
            let simulated =
                [&run["cycles"], &run["seconds"], &run["instructions"], &run["dma"]["bytes"]]
                    .map(cell);
            let host = [
                row.median().to_string(),
                least.to_string(),
                most.to_string(),
                host_name.clone(),
                host_cores.to_string(),
                row.is_oversubscribed().to_string(),
            ];
            let measured = simulated.into_iter().chain(if row.point.task.native {
                host
            } else {
                Default::default()
            });
            let measured = measured
                .chain(figures.iter().map(|name| cell(&run["result"][name])))
                .map(|field| if error.is_some() { String::new() } else { field });
            table.push(
                row.point
                    .values
                    .iter()
                    .cloned()
                    .chain(measured)
                    .chain([
                        row.warnings().collect::<Vec<_>>().join("; "),
                        error.clone().unwrap_or_default(),
                    ])
                    .collect(),
            );
        }
        write_csv(&self.sweep.folder.join("results.csv"), &table)?;
        self.merged()
            .map_or(Ok(()), |merged| write_csv(&self.sweep.folder.join("merged.csv"), &merged))
    }

    /// A row for each point.
    pub fn table(&self) -> Table {
        let mut table =
            Table::new(self.sweep.axes.iter().map(String::as_str).chain(["cycles", "time"]));
        for row in &self.rows {
            let (Stored { run, host_name, host_cores, .. }, (least, most)) =
                (&row.stored, row.spread());
            let mark = if row.is_oversubscribed() { ", more threads than cores" } else { "" };
            let figures = match run["cycles"].as_u64() {
                _ if row.stored.error.is_some() => [String::new(), "failed".into()],
                Some(cycles) => {
                    [thousands(cycles), format!("{} simulated", duration(row.seconds()))]
                }
                None => [
                    String::new(),
                    format!(
                        "{} ({} to {}) on {host_name}, {host_cores} cores{mark}",
                        duration(row.median()),
                        duration(least),
                        duration(most)
                    ),
                ],
            };
            table.push(row.point.values.iter().cloned().chain(figures));
        }
        table
    }

    /// The machine of the first point, and its arguments.
    #[doc(hidden)]
    pub fn first_point(&self) -> (cellsim_core::Machine, &[String]) {
        self.rows
            .first()
            .map(|row| (row.point.machine.clone(), &row.point.task.arguments[..]))
            .unwrap_or_default()
    }
}
