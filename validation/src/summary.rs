//! Errors by family, the limits that they must keep, and their presentation.

use crate::Row;
use cellsim_reports::{Chart, Section, Style, Table, significant};

/// A loop's figure is a whole number to within this.
const EXACT: f64 = 0.01;

/// The errors of one family of rows, in percent and without sign.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Family {
    /// Its name.
    pub name: String,
    /// Its rows.
    pub rows: usize,
    /// Those that the model covers.
    pub covered: usize,
    /// The mean over those.
    pub mean_error_percent: f64,
    /// The worst.
    pub max_error_percent: f64,
}

/// A figure that must stay within a limit.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What is measured.
    pub name: &'static str,
    /// The figure.
    pub value: f64,
    /// The most that it may be.
    pub limit: f64,
    /// Whether it is within that.
    pub passed: bool,
}

/// Every row, and what they add up to.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// Whether any row was compared, and every check passed.
    pub passed: bool,
    /// The limits.
    pub checks: Vec<Check>,
    /// In order of first appearance.
    pub families: Vec<Family>,
    /// In the order of the tables.
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Loops,
    Transfers,
    Ppe,
    /// The local store's port, and loops whose place is not recorded.
    Others,
    /// The measuring program's own cost, which is taken off both sides.
    Overhead,
}

fn group_of(row: &Row) -> Group {
    match row.family.as_str() {
        "overhead" => Group::Overhead,
        "ls_port" | "spu_branch" | "static" => Group::Others,
        family if family.starts_with("loop_") => Group::Loops,
        family if family.starts_with("ppe_") => Group::Ppe,
        _ => Group::Transfers,
    }
}

/// The most that any one row may be off, in percent.
fn limit_of(row: &Row) -> f64 {
    match (group_of(row), row.id.as_str()) {
        // The model is known to miss these three; docs/accuracy.md says by how much.
        (_, "ls_port.lqa_drain" | "ppe_memory.l1_bw" | "spu_branch.hinted") => 20.0,
        (Group::Loops, _) => 1.0,
        _ if row.family == "contention" => 12.0,
        _ => 10.0,
    }
}

fn is_past_limit(row: &Row) -> bool {
    row.error_percent.zip(row.limit_percent).is_some_and(|(error, limit)| error.abs() > limit)
}

/// The count, mean and greatest of some rows' errors.
fn errors<'a>(rows: impl Iterator<Item = &'a Row>) -> (usize, f64, f64) {
    let errors: Vec<f64> = rows.filter_map(|row| row.error_percent).map(f64::abs).collect();
    (
        errors.len(),
        errors.iter().fold(0.0, |sum, error| sum + error) / errors.len().max(1) as f64,
        errors.iter().copied().fold(0.0, f64::max),
    )
}

impl Validation {
    pub(crate) fn new(mut rows: Vec<Row>) -> Validation {
        for row in rows.iter_mut().filter(|row| group_of(row) == Group::Overhead) {
            (row.error_percent, row.note) = (None, "taken off both sides, not compared".into());
        }
        for row in rows.iter_mut().filter(|row| group_of(row) != Group::Overhead) {
            row.limit_percent = Some(limit_of(row));
        }
        let mut families: Vec<Family> = Vec::new();
        for row in rows.iter().filter(|row| group_of(row) != Group::Overhead) {
            if families.iter().all(|family| family.name != row.family) {
                let members = || rows.iter().filter(|member| member.family == row.family);
                let (covered, mean_error_percent, max_error_percent) = errors(members());
                families.push(Family {
                    name: row.family.clone(),
                    rows: members().count(),
                    covered,
                    mean_error_percent,
                    max_error_percent,
                });
            }
        }
        let group = |group: Group| rows.iter().filter(move |row| group_of(row) == group);
        let inexact = group(Group::Loops)
            .filter(|row| row.model.is_none_or(|model| (model - row.hardware).abs() > EXACT));
        let uncovered =
            rows.iter().filter(|row| row.model.is_none() && group_of(row) != Group::Ppe);
        let checks = [
            (
                "loops that are not exact",
                inexact.count() as f64,
                (group(Group::Loops).count() / 45) as f64,
            ),
            (
                "mean error of DMA, atomic and bandwidth rows (%)",
                errors(group(Group::Transfers)).1,
                4.0,
            ),
            ("greatest error of those rows (%)", errors(group(Group::Transfers)).2, 15.0),
            ("mean error of covered PPE rows (%)", errors(group(Group::Ppe)).1, 10.0),
            ("uncovered rows outside the PPE", uncovered.count() as f64, 0.0),
            (
                "uncovered PPE rows",
                group(Group::Ppe).filter(|row| row.model.is_none()).count() as f64,
                0.0,
            ),
            (
                "mean error of contention rows (%)",
                errors(rows.iter().filter(|row| row.family == "contention")).1,
                6.0,
            ),
            ("mean error of all rows (%)", errors(rows.iter()).1, 3.0),
            (
                "rows past their own limit",
                rows.iter().filter(|row| is_past_limit(row)).count() as f64,
                0.0,
            ),
        ];
        let checks =
            checks.map(|(name, value, limit)| Check { name, value, limit, passed: value <= limit });
        Validation {
            passed: checks.iter().all(|check| check.passed) && errors(rows.iter()).0 > 0,
            checks: checks.into(),
            families,
            rows,
        }
    }

    /// The rows with a bar for each error, then the families, then the checks.
    pub fn tables(&self) -> [Table; 3] {
        let mut rows = Table::new([
            "Row",
            "hardware",
            "model",
            "unit",
            "error",
            "limit",
            "-15%     0     +15%",
        ]);
        for family in
            std::iter::once("overhead").chain(self.families.iter().map(|family| &family.name[..]))
        {
            for row in self.rows.iter().filter(|row| row.family == family) {
                let model = row.model.map_or("uncovered".into(), significant);
                let (error, bar) = row
                    .error_percent
                    .map(|error| (format!("{error:+.1}%"), bar(error)))
                    .unwrap_or_default();
                rows.push([
                    row.id.clone(),
                    significant(row.hardware),
                    model,
                    row.unit.clone(),
                    error,
                    row.limit_percent.map(|limit| format!("{limit}%")).unwrap_or_default(),
                    bar,
                ]);
            }
        }
        let mut families = Table::new(["Family", "rows", "covered", "mean error", "greatest"]);
        for family in &self.families {
            let [mean, greatest] = [family.mean_error_percent, family.max_error_percent]
                .map(|error| if family.covered == 0 { "-".into() } else { format!("{error:.1}%") });
            families.push([
                family.name.clone(),
                family.rows.to_string(),
                family.covered.to_string(),
                mean,
                greatest,
            ]);
        }
        let mut checks = Table::new(["Check", "value", "limit", ""]);
        for Check { name, value, limit, passed } in &self.checks {
            checks.push([
                (*name).into(),
                ((value * 10.0).round() / 10.0).to_string(),
                limit.to_string(),
                if *passed { "ok" } else { "FAILED" }.into(),
            ]);
        }
        [rows, families, checks]
    }

    /// A line for each row that has a note.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let noted = self.rows.iter().filter(|row| !row.note.is_empty());
        let scope = self.rows.iter().filter(|row| is_past_limit(row));
        let scope = scope.map(|row| format!("FAILED: {} is past its limit", row.id));
        let nothing =
            (errors(self.rows.iter()).0 == 0).then(|| "FAILED: no row could be compared".into());
        nothing.into_iter().chain(scope).chain(noted.map(|row| {
            format!(
                "{}: {}{}",
                row.id,
                if row.model.is_none() { "uncovered, because " } else { "" },
                row.note
            )
        }))
    }

    /// The same with plots, for a page.
    pub fn sections(&self) -> Vec<Section> {
        let in_cycles = || {
            self.rows
                .iter()
                .filter(|row| row.unit.ends_with("cycles") && row.error_percent.is_some())
        };
        let ends = [f64::min, f64::max]
            .map(|pick| in_cycles().map(|row| row.hardware).reduce(pick).unwrap_or(1.0));
        let mut scatter =
            Chart::new("Model against hardware", "hardware (cycles)", "model (cycles)")
                .logarithmic(true, true)
                .with("equal", Style::Guide, ends.map(|end| (end, end)));
        let mut spread =
            Chart::new("Error of each row", "hardware (cycles)", "error of the model (%)")
                .logarithmic(true, false);
        for (group, name) in [
            (Group::Loops, "SPU loops"),
            (Group::Transfers, "DMA and atomics"),
            (Group::Ppe, "PPE"),
            (Group::Others, "others"),
        ] {
            let members = || in_cycles().filter(|row| group_of(row) == group);
            scatter = scatter.with(
                name,
                Style::Points,
                members().filter_map(|row| Some((row.hardware, row.model?))),
            );
            spread = spread.with(
                name,
                Style::Points,
                members().filter_map(|row| Some((row.hardware, row.error_percent?))),
            );
        }
        let [rows, families, checks] = self.tables();
        let method = "Each row is a program run on the ordinary simulator. Rows in net cycles leave out the empty tag wait on both sides.";
        vec![
            Section::new("Accuracy")
                .text(method)
                .chart(scatter)
                .chart(spread)
                .table(checks.titled("Limits"))
                .table(families.titled("Families")),
            self.notes().fold(Section::new("Every row"), Section::text).table(rows),
        ]
    }
}

/// An error as a bar to the left or right of a centre line.
fn bar(error: f64) -> String {
    const HALF: usize = 9;
    let marks = "#".repeat(((error.abs() / 15.0 * HALF as f64).round() as usize).min(HALF));
    let (left, right) = if error < 0.0 { (&marks[..], "") } else { ("", &marks[..]) };
    format!("{left:>HALF$}|{right:<HALF$}")
}
