//! What is kept of a point for the tables and charts. A run's whole JSON is far larger.

use super::Point;
use super::store::Stored;
use crate::run::{self, items};
use cellsim_core::{Stats, Work};
use serde_json::{Number, Value};

/// How a native point was timed.
pub(super) struct Host {
    /// The least, the median and the greatest.
    pub seconds: [f64; 3],
    pub name: String,
    pub cores: u64,
    pub threads: u64,
}

pub(super) struct Row<'a> {
    pub point: &'a Point,
    pub error: Option<String>,
    /// A whole program ended with a status other than 0, and may not have done its job.
    pub has_status: bool,
    /// Simulated time, or a native point's median.
    pub seconds: f64,
    /// Its `cores` are the PPE and the sum of the SPEs, and its phases have none.
    pub totals: Stats,
    pub spes: usize,
    pub host: Option<Box<Host>>,
    /// The numbers of `result`, each with its place among the names of all rows.
    pub figures: Vec<(usize, Number)>,
    pub warnings: Vec<String>,
    /// Every `--set`, as it would be typed.
    pub overrides: String,
}

/// The place of a name in a list, to which it is added if need be.
pub(super) fn place_in(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|own| own == name).unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    })
}

fn overrides(arguments: &[String]) -> String {
    let own = &arguments[..super::spec::options_end(arguments)];
    let settings = own.windows(2).filter_map(|pair| match &pair[0][..] {
        "--set" => Some(&pair[1][..]),
        _ => pair[1].strip_prefix("--set="),
    });
    settings.collect::<Vec<_>>().join(" ")
}

impl<'a> Row<'a> {
    pub fn new(point: &'a Point, stored: Stored, figure_names: &mut Vec<String>) -> Row<'a> {
        let Stored { run, host_seconds: times, error, .. } = stored;
        let mut totals = run::stats(&run);
        let spes = totals.cores.len().saturating_sub(1);
        let started = totals.cores.iter().skip(1).filter(|own| own.instructions > 0).count();
        let (ppe, all) = totals.cores.split_at(totals.cores.len().min(1));
        totals.cores = vec![ppe.iter().copied().sum(), all.iter().copied().sum()];
        totals.phases.iter_mut().for_each(|phase| phase.cores = Vec::new());
        totals.phases.shrink_to_fit();
        let host = (point.task.native && !times.is_empty()).then(|| Host {
            seconds: [0, times.len() / 2, times.len() - 1].map(|index| times[index]),
            name: stored.host_name,
            cores: stored.host_cores,
            threads: run["host"]["threads"].as_u64().unwrap_or(0),
        });
        let figure = |(name, value): (&String, &Value)| {
            let number = value.as_number()?.clone();
            Some((place_in(figure_names, name), number))
        };
        let warnings =
            items(&run["warnings"]).filter_map(|own| own["message"].as_str()?.lines().next());
        let doubt = stored.changed_folder.map(|folder| {
            format!(
                "{} changed while the sweep ran, so this point will not be reused",
                folder.display()
            )
        });
        let status = run["result"]["exit"].as_i64();
        let failure = status
            .filter(|own| *own != 0)
            .map(|own| format!("the program ended with status {own}"));
        let unused = (status.is_some() && point.task.arguments.iter().any(|own| own.starts_with("--spes")) && started < spes)
            .then(|| format!("the program started only {started} of the {spes} SPEs; `{{spes}}` after `--` passes it their number"));
        Row {
            has_status: failure.is_some(),
            point,
            error,
            seconds: host
                .as_ref()
                .map(|own| own.seconds[1])
                .or(run["seconds"].as_f64())
                .unwrap_or(f64::NAN),
            totals,
            spes,
            host: host.map(Box::new),
            figures: run["result"].as_object().into_iter().flatten().filter_map(figure).collect(),
            warnings: warnings
                .map(String::from)
                .chain([doubt, failure, unused].into_iter().flatten())
                .collect(),
            overrides: overrides(&point.task.arguments),
        }
    }

    pub fn is_simulated(&self) -> bool {
        self.error.is_none() && !self.point.task.native
    }

    pub fn figure(&self, place: usize) -> Option<&Number> {
        self.figures.iter().find(|own| own.0 == place).map(|own| &own.1)
    }

    /// With a core for each SPE. The first has the cycles of them all.
    pub fn stats(&self) -> Stats {
        let mut stats = self.totals.clone();
        stats.cores.resize(1 + self.spes, Work::default());
        stats
    }
}
