//! A sweep's page.

use super::results::{Results, Row};
use crate::{Chart, Scaling, Section, Style, Table};
use cellsim_core::Stats;

/// A chart has a colour for this many series.
const MOST_SERIES: usize = 8;
const MOST_CHARTS: usize = 8;
const MOST_SCALING_REPORTS: usize = 4;

impl Results<'_> {
    fn charts(&self, native: bool) -> Vec<Chart> {
        let (axes, rows) = (
            &self.sweep.axes,
            self.rows
                .iter()
                .filter(|row| row.point.task.native == native && row.stored.error.is_none()),
        );
        let axis = axes
            .iter()
            .position(|name| name == if native { "threads" } else { "spes" })
            .unwrap_or(0);
        let Some(name) = axes.get(axis) else { return Vec::new() };
        let mut names: Vec<&String> = Vec::new();
        rows.clone()
            .map(|row| &row.point.values[axis])
            .for_each(|value| names.extend((!names.contains(&value)).then_some(value)));
        let numeric = names.iter().all(|value| value.parse::<f64>().is_ok());
        let x = |row: &Row| match row.point.values[axis].parse() {
            Ok(number) if numeric => number,
            _ => {
                names.iter().position(|value| **value == row.point.values[axis]).unwrap_or(0) as f64
            }
        };
        let (title, unit) = if native {
            ("Host time", "host time (ms), median and range")
        } else {
            ("Simulated time", "simulated time (ms)")
        };
        let blank = Chart::new(
            title,
            if name == "spes" { "SPEs (0 is the PPE alone)" } else { name },
            unit,
        )
        .categories(names.iter().filter(|_| !numeric));
        let add = |chart: Chart, (label, rows): &(String, Vec<&Row>)| {
            let mut rows = rows.clone();
            rows.sort_by(|a, b| x(a).total_cmp(&x(b)));
            let label = if label.is_empty() { title } else { label };
            let chart = chart.with(
                label,
                if numeric { Style::Line } else { Style::Bars },
                rows.iter().map(|row| (x(row), 1e3 * row.seconds())),
            );
            chart.with_spread(
                rows.iter()
                    .filter(|_| native)
                    .map(|row| (1e3 * row.spread().0, 1e3 * row.spread().1)),
            )
        };
        self.groups(rows.clone(), axis)
            .chunks(MOST_SERIES)
            .take(MOST_CHARTS + 1)
            .map(|groups| groups.iter().fold(blank.clone(), add))
            .collect()
    }

    /// A scaling report for each of the first few curves over `spes`.
    fn scaling(&self) -> Vec<Section> {
        let Some(axis) = self.sweep.axes.iter().position(|name| name == "spes") else {
            return Vec::new();
        };
        let simulated =
            self.rows.iter().filter(|row| !row.point.task.native && row.stored.error.is_none());
        let (mut sections, curves) = (Vec::new(), self.groups(simulated, axis));
        let left_out = curves.len().saturating_sub(MOST_SCALING_REPORTS);
        for (label, rows) in curves.into_iter().take(MOST_SCALING_REPORTS) {
            let (mut runs, alone): (Vec<Stats>, Vec<Stats>) =
                rows.iter().map(|row| row.stats()).partition(|run| run.cores.len() > 1);
            runs.sort_by_key(|run| run.cores.len());
            if runs.len() > 1 {
                let curve = Scaling::new(
                    &rows[0].point.machine,
                    "that of the sweep's command".into(),
                    alone.into_iter().next(),
                    runs,
                );
                sections.extend(curve.sections().into_iter().map(|mut section| {
                    section.title +=
                        &if label.is_empty() { String::new() } else { format!(", with {label}") };
                    section
                }));
            }
        }
        if left_out > 0 && !sections.is_empty() {
            let text = format!(
                "{left_out} more curves have no scaling report; results.csv has their cycles."
            );
            sections.push(Section::new("Other curves").text(text));
        }
        sections
    }

    /// The page's content.
    pub fn sections(&self) -> Vec<Section> {
        let failures = self.failures().into_iter().map(|failure| format!("Failed: {failure}"));
        let warnings = self.warnings().into_iter().map(|warning| format!("Warning: {warning}"));
        let mut overview = failures.chain(warnings).fold(Section::new("Results"), Section::text);
        for charts in [false, true].map(|native| self.charts(native)) {
            if charts.len() > MOST_CHARTS {
                let shown = MOST_CHARTS * MOST_SERIES;
                overview = overview.text(format!(
                    "The charts show the first {shown} series; the table has every point."
                ));
            }
            overview = charts.into_iter().take(MOST_CHARTS).fold(overview, Section::chart);
        }
        overview = overview.table(self.table());
        if let Some([header, rows @ ..]) = self.merged().as_deref() {
            let mut table = Table::new(header);
            rows.iter().for_each(|row| table.push(row));
            overview = overview.table(table);
        }
        std::iter::once(overview).chain(self.scaling()).collect()
    }
}
