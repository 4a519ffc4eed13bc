//! A sweep's page.

use super::results::Results;
use super::row::Row;
use crate::{Chart, Scaling, Section, Style, Table};
use std::collections::HashMap;

/// A chart has a colour for this many series.
const MOST_SERIES: usize = 8;
const MOST_CHARTS: usize = 8;
const MOST_SCALING_REPORTS: usize = 4;
const MOST_CELLS: usize = 10_000;
/// A chart has so many points of a series or fewer, evenly spread.
const MOST_POINTS: usize = 500;
const MOST_LISTED: usize = 1000;
const MOST_FAILURES: usize = 20;
/// An axis is logarithmic by itself if its greatest value is so many times its least.
const WIDE: f64 = 50.0;

/// An axis of the sweep, as a chart shows it.
pub(super) struct Scale {
    pub index: usize,
    label: String,
    /// Its values: in order of size if they are numbers, and otherwise as the file has them.
    pub names: Vec<String>,
    places: HashMap<String, usize>,
    pub is_numeric: bool,
    is_log: bool,
}

fn number(value: &str) -> Option<f64> {
    value.parse().ok().filter(|number: &f64| number.is_finite())
}

impl Scale {
    pub fn place(&self, row: &Row) -> usize {
        self.places[&row.point.values[self.index]]
    }

    fn x(&self, row: &Row) -> f64 {
        number(&row.point.values[self.index])
            .filter(|_| self.is_numeric)
            .unwrap_or(self.place(row) as f64)
    }
}

fn with_label(title: &str, label: &str) -> String {
    if label.is_empty() { title.into() } else { format!("{title}, with {label}") }
}

/// A row's command, with only the words that `keeps` accepts.
fn command_of(row: &Row, keeps: impl Fn(&String) -> bool) -> String {
    let words = row.point.task.arguments.iter().filter(|word| keeps(word));
    words.map(|word| cellsim_files::shell_word(word)).collect::<Vec<_>>().join(" ")
}

impl<'a> Results<'a> {
    fn is_log(&self, name: &str, values: impl Iterator<Item = f64> + Clone) -> bool {
        let (least, most) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
        least > 0.0
            && (most >= WIDE * least || self.sweep.logarithmic.iter().any(|own| own == name))
    }

    pub(super) fn scale(&self, index: usize) -> Scale {
        let (name, mut seen) = (&self.sweep.axes[index], std::collections::HashSet::new());
        let values = self.rows.iter().map(|row| &row.point.values[index]);
        let mut names: Vec<String> = values.filter(|value| seen.insert(*value)).cloned().collect();
        let is_numeric = names.iter().all(|value| number(value).is_some());
        if is_numeric {
            names.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
        }
        let units = [
            ("_gb_s", "GB/s"),
            ("_kib", "KiB"),
            ("_mib", "MiB"),
            ("_ghz", "GHz"),
            ("_cycles", "cycles"),
        ];
        let label = match units.iter().find(|(end, _)| name.ends_with(end)) {
            _ if name == "spes" && names[0] == "0" => "SPEs (0 is the PPE alone)".into(),
            _ if name == "spes" => "SPEs".into(),
            Some((_, unit)) => format!("{name} ({unit})"),
            None => name.clone(),
        };
        let is_log =
            is_numeric && self.is_log(name, names.iter().filter_map(|value| number(value)));
        Scale {
            index,
            label,
            places: names.iter().cloned().zip(0..).collect(),
            names,
            is_numeric,
            is_log,
        }
    }

    /// The axis along which charts run.
    pub(super) fn main_scale(&self, native: bool) -> Option<Scale> {
        let scales = || (0..self.sweep.axes.len()).map(|index| self.scale(index));
        let workers =
            self.axis(if native { "threads" } else { "spes" }).map(|index| self.scale(index));
        let varied =
            workers.into_iter().chain(scales().filter(|own| own.is_numeric)).chain(scales());
        varied.into_iter().find(|own| own.names.len() > 1).or(scales().next())
    }

    /// One figure of `rows` along an axis, with a series for each value of the other axes.
    fn curves(
        &self,
        blank: Chart,
        x: &Scale,
        rows: &[&Row<'a>],
        y: impl Fn(&Row) -> f64,
        spread: fn(&Row) -> Option<(f64, f64)>,
    ) -> Vec<Chart> {
        let groups = self.groups(rows.iter().copied(), &[x.index]);
        let add = |chart: Chart, (label, rows): &(String, Vec<&Row>)| {
            let mut rows = rows.clone();
            rows.sort_by_key(|row| x.place(row));
            let rows = rows.iter().step_by(rows.len().div_ceil(MOST_POINTS));
            let name = if label.is_empty() { blank.title.to_lowercase() } else { label.clone() };
            let style = if x.is_numeric { Style::Line } else { Style::Bars };
            let chart = chart.with(name, style, rows.clone().map(|row| (x.x(row), y(row))));
            chart.with_spread(rows.filter_map(|row| spread(row)))
        };
        let chart = |some: &[(String, Vec<&Row>)]| {
            let mut chart = some
                .iter()
                .fold(blank.clone(), add)
                .categories(x.names.iter().filter(|_| !x.is_numeric));
            if groups.len() > MOST_SERIES {
                chart.title += &format!(", from {}", some[0].0);
            }
            Chart { x_label: x.label.clone(), log_x: x.is_log, ..chart }
        };
        groups.chunks(MOST_SERIES).take(MOST_CHARTS).map(chart).collect()
    }

    fn heat_maps(&self, blank: &Chart, x: &Scale, rows: &[&Row<'a>]) -> Vec<Chart> {
        let others = (0..self.sweep.axes.len()).filter(|index| *index != x.index);
        let fits = |y: &Scale| y.names.len() > 1 && x.names.len() * y.names.len() <= MOST_CELLS;
        let Some(y) =
            others.map(|index| self.scale(index)).find(|y| x.is_numeric && y.is_numeric && fits(y))
        else {
            return Vec::new();
        };
        let map = |(label, rows): (String, Vec<&Row>)| {
            let title = with_label(&format!("Heat map of {}", blank.title.to_lowercase()), &label);
            let mut chart = Chart::new(title, &x.label, &y.label).categories(&x.names);
            chart = y.names.iter().fold(chart, |chart, name| chart.with(name, Style::Cells, []));
            for row in rows {
                chart.series[y.place(row)].points.push((x.place(row) as f64, 1e3 * row.seconds));
            }
            Chart { value_label: blank.y_label.clone(), log_y: blank.log_y, ..chart }
        };
        self.groups(rows.iter().copied(), &[x.index, y.index])
            .into_iter()
            .take(MOST_SCALING_REPORTS)
            .map(map)
            .collect()
    }

    fn charts(&self, mut section: Section, native: bool) -> Section {
        let rows =
            self.rows.iter().filter(|row| row.point.task.native == native && row.error.is_none());
        let rows: Vec<&Row> = rows.collect();
        let Some(x) = self.main_scale(native).filter(|_| !rows.is_empty()) else { return section };
        let is_common =
            |word: &String| rows.iter().all(|row| row.point.task.arguments.contains(word));
        section = section
            .fact("Input", format!("that of cellsim {}", command_of(rows[0], is_common)))
            .fact("Not timed", if native { String::new() } else { self.not_timed.join("; ") });
        let time = match native {
            true => Chart::new("Host time", "", "host time (ms)")
                .remark("Each point is a median, with its range."),
            false => Chart::new("Simulated time", "", "simulated time (ms)"),
        };
        let time = time.logarithmic(false, self.is_log("time", rows.iter().map(|row| row.seconds)));
        let maps = self.heat_maps(&time, &x, &rows);
        let range = |row: &Row| {
            row.host.as_ref().map(|host| (1e3 * host.seconds[0], 1e3 * host.seconds[2]))
        };
        section.charts.extend(self.curves(time, &x, &rows, |row| 1e3 * row.seconds, range));
        if x.names.len() > 1 && Some(x.index) == self.axis(if native { "threads" } else { "spes" })
        {
            let speed_up = self.speed_ups();
            let scaled: Vec<_> = rows
                .iter()
                .copied()
                .filter(|row| speed_up(row).is_some_and(|own| own.0 > 0.0))
                .collect();
            let ideal = x.names.iter().filter_map(|name| number(name)).filter(|count| *count > 0.0);
            let blank =
                Chart::new(if native { "Native speed-up" } else { "Speed-up" }, "", "speed-up (×)")
                    .remark("A curve with no point at 1 is taken as linear up to its first.")
                    .logarithmic(false, x.is_log)
                    .with("ideal", Style::Guide, ideal.map(|count| (count, count)));
            section.charts.extend(self.curves(
                blank,
                &x,
                &scaled,
                |row| speed_up(row).map_or(f64::NAN, |own| own.1),
                |_| None,
            ));
        }
        section.charts.extend(maps);
        if rows.len() > MOST_CHARTS * MOST_SERIES * x.names.len() || x.names.len() > MOST_POINTS {
            let series = MOST_CHARTS * MOST_SERIES;
            section = section.text(format!("The charts show {series} series of {MOST_POINTS} points at most. results.csv has every point."));
        }
        section
    }

    /// The curve over `spes` of some rows that differ in nothing else.
    pub(super) fn curve(&self, rows: &[&Row]) -> Option<Scaling> {
        let (mut runs, alone): (Vec<_>, Vec<_>) =
            rows.iter().map(|row| row.stats()).partition(|run| run.cores.len() > 1);
        runs.sort_by_key(|run| run.cores.len());
        runs.dedup_by_key(|run| run.cores.len());
        let command = command_of(rows[0], |word| !word.starts_with("--spes="));
        let input = format!("that of cellsim {command}");
        (runs.len() > 1).then(|| {
            Scaling::new(&rows[0].point.machine, input, alone.into_iter().next(), runs)
                .measured_with(command, self.not_timed.join("; "))
        })
    }

    /// A scaling report for each of the first few curves over `spes`.
    fn scaling(&self) -> Vec<Section> {
        let Some(axis) = self.axis("spes") else { return Vec::new() };
        let (mut sections, curves) =
            (Vec::new(), self.groups(self.rows.iter().filter(|row| row.is_simulated()), &[axis]));
        let left_out = curves.len().saturating_sub(MOST_SCALING_REPORTS);
        for (label, rows) in curves.into_iter().take(MOST_SCALING_REPORTS) {
            for mut section in self.curve(&rows).map(|curve| curve.sections()).unwrap_or_default() {
                section.title = with_label(&section.title, &label);
                // All the curves share those two charts.
                section
                    .charts
                    .retain(|chart| !["Speed-up", "Simulated time"].contains(&&chart.title[..]));
                section
                    .charts
                    .iter_mut()
                    .for_each(|chart| chart.title = with_label(&chart.title, &label));
                section
                    .tables
                    .iter_mut()
                    .for_each(|table| table.title = with_label(&table.title, &label));
                sections.push(section);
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
        let failures = self
            .failures()
            .into_iter()
            .take(MOST_FAILURES)
            .map(|failure| format!("Failed: {failure}"));
        let warnings = self.warnings().into_iter().map(|warning| format!("Warning: {warning}"));
        let overview = failures.chain(warnings).fold(Section::new("Results"), Section::text);
        let mut overview =
            self.charts(self.charts(overview, false), true).table(self.table_of_first(MOST_LISTED));
        if self.rows.len() > MOST_LISTED {
            overview = overview.text(format!(
                "The table has the first {MOST_LISTED} points, and results.csv has all."
            ));
        }
        if let Some([header, rows @ ..]) = self.merged().as_deref() {
            let mut table = Table::new(header).titled("Sums over the shards");
            rows.iter().take(MOST_LISTED).for_each(|row| table.push(row));
            overview = overview.table(table);
        }
        std::iter::once(overview).chain(self.scaling()).collect()
    }
}
