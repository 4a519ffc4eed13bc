//! A sweep's results.

use super::row::{Row, place_in};
use super::store::Stored;
use super::{Point, Sweep, digests};
use crate::run::items;
use std::collections::{HashMap, HashSet};

const MOST_WARNINGS: usize = 20;

/// Every point of a sweep, as far as it has run.
pub struct Results<'a> {
    pub(super) sweep: &'a Sweep,
    pub(super) rows: Vec<Row<'a>>,
    /// The fields of `result` that are numbers.
    pub(super) figures: Vec<String>,
    /// The host's work that some point's cycles leave out.
    pub(super) not_timed: Vec<String>,
}

impl<'a> Results<'a> {
    /// Reads the stored points.
    pub fn gather(sweep: &'a Sweep) -> Results<'a> {
        let (mut figures, mut not_timed, mut digest) = (Vec::new(), Vec::new(), digests());
        let row = |point: &'a Point| {
            let mut lost = Stored::default();
            lost.error = Some("lost: its run was killed, or never started".into());
            let mut stored = point.task.load(&sweep.folder).unwrap_or(lost);
            // Other points of the same table may have read the file as it is now.
            if let Some((path, _)) =
                stored.files_read.iter().find(|(path, then)| digest(path) != **then)
            {
                stored.error =
                    Some(format!("{path} changed after this point read it; run the sweep again"));
            }
            let untimed = items(&stored.run["result"]["not_timed"]).filter_map(|own| own.as_str());
            untimed.for_each(|work| _ = place_in(&mut not_timed, work));
            Row::new(point, stored, &mut figures)
        };
        Results { sweep, rows: sweep.points.iter().map(row).collect(), figures, not_timed }
    }

    pub(super) fn axis(&self, name: &str) -> Option<usize> {
        self.sweep.axes.iter().position(|own| own == name)
    }

    /// A row's values on all axes but some.
    pub(super) fn label(&self, row: &Row, except: &[usize]) -> String {
        let pairs = self.sweep.axes.iter().zip(&row.point.values).enumerate();
        let shown = pairs.filter(|(index, _)| !except.contains(index));
        shown.map(|(_, (axis, value))| format!("{axis} = {value}")).collect::<Vec<_>>().join(", ")
    }

    /// A line for each point that failed.
    pub fn failures(&self) -> Vec<String> {
        let line = |row: &Row| {
            row.error.as_ref().map(|error| format!("{}: {error}", self.label(row, &[])))
        };
        self.rows.iter().filter_map(line).collect()
    }

    pub(super) fn is_foreign(&self, row: &Row) -> bool {
        row.point.task.build != self.sweep.build
    }

    /// Each different warning or note of the runs, with the first point that gave it, up to a screenful.
    pub fn warnings(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let all =
            self.rows.iter().flat_map(|row| row.warnings.iter().map(move |warning| (row, warning)));
        let mut lines: Vec<_> = all
            .filter(|(_, warning)| seen.insert(*warning))
            .take(MOST_WARNINGS + 1)
            .map(|(row, warning)| format!("{}: {warning}", self.label(row, &[])))
            .collect();
        if let Some(last) = lines.get_mut(MOST_WARNINGS) {
            *last = "there are more; see the `warnings` column of results.csv".into();
        }
        let foreign = self.rows.iter().filter(|row| self.is_foreign(row)).count();
        lines.extend(
            (foreign > 0).then(|| format!("{foreign} point(s) are from another build of cellsim")),
        );
        lines
    }

    /// The rows that differ only on some axes, with what they have in common.
    pub(super) fn groups<'r>(
        &self,
        rows: impl Iterator<Item = &'r Row<'a>>,
        axes: &[usize],
    ) -> Vec<(String, Vec<&'r Row<'a>>)> {
        let (mut groups, mut places) = (Vec::<(String, Vec<&Row>)>::new(), HashMap::new());
        for row in rows {
            let place = *places.entry(self.label(row, axes)).or_insert_with_key(|label| {
                groups.push((label.clone(), Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(row);
        }
        groups
    }

    /// Gives a row's number of workers, and its speed-up over the row with the fewest that is
    /// otherwise alike. The speed-up is taken as linear up to that one.
    pub(super) fn speed_ups(&self) -> impl Fn(&Row) -> Option<(f64, f64)> {
        let workers = |row: &Row| {
            let axis = self.axis(if row.point.task.native { "threads" } else { "spes" })?;
            let count = row.host.as_ref().map_or(row.spes as f64, |host| host.threads as f64);
            row.error.is_none().then(|| (self.label(row, &[axis]), count))
        };
        let mut units = HashMap::<String, (f64, f64)>::new();
        for row in &self.rows {
            if let Some((label, count)) = workers(row).filter(|own| own.1 > 0.0) {
                let unit = units.entry(label).or_insert((count, row.seconds));
                *unit = if count < unit.0 { (count, row.seconds) } else { *unit };
            }
        }
        move |row| {
            let (label, count) = workers(row)?;
            units.get(&label).map(|(fewest, seconds)| (count, fewest * seconds / row.seconds))
        }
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
