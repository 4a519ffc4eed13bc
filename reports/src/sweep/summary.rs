//! A sweep's result in a sentence or two.

use super::results::Results;
use super::row::Row;
use crate::{duration, memory_load, percent};

/// A point is as good as the fastest if it takes at most this much longer.
const CLOSE: f64 = 1.02;

/// What most of a point's cycles were.
fn main_class(row: &Row) -> String {
    let (side, work) = match row.totals.cores[1].instructions {
        0 => ("the PPE's", row.totals.cores[0]),
        _ => ("the SPEs'", row.totals.cores[1]),
    };
    let (class, cycles) =
        work.activities().max_by_key(|own| own.1).map_or(("", 0), |own| (own.0.name(), own.1));
    format!(
        "There {} of {side} cycles are in the class {}, and {}.",
        percent(cycles as f64 / work.cycles().0.max(1) as f64),
        class.replace('_', " "),
        memory_load(&row.totals, &row.point.machine)
    )
}

impl Results<'_> {
    /// The fastest point, where the gains stop on the way to it, and why.
    pub fn summary(&self) -> String {
        let native = !self.rows.iter().any(Row::is_simulated);
        let rows = self.rows.iter().filter(|row| {
            row.error.is_none() && !row.has_status && row.point.task.native == native
        });
        let Some(best) = rows.clone().min_by(|a, b| a.seconds.total_cmp(&b.seconds)) else {
            return "Every point failed, or ended with a status other than 0.".into();
        };
        let time = format!(
            "{} of {} time",
            duration(best.seconds),
            if native { "host" } else { "simulated" }
        );
        let why = if native { String::new() } else { main_class(best) };
        let Some(x) = self.main_scale(native) else {
            return format!("The only point takes {time}. {why}");
        };
        let (name, others) = (&self.sweep.axes[x.index], self.label(best, &[x.index]));
        let curve: Vec<&Row> = rows.filter(|row| self.label(row, &[x.index]) == others).collect();
        let close =
            curve.iter().filter(|row| row.seconds <= CLOSE * best.seconds).map(|row| x.place(row));
        let last = curve.iter().map(|row| x.place(row)).max().unwrap_or(0);
        let rest = match (self.curve(&curve).filter(|_| name == "spes" && !native), close.min()) {
            (Some(scaling), _) => {
                let stop = scaling.knee().map_or("Scaling has not stopped by the most SPEs that were tried.".into(), |spes| {
                    format!("Scaling stops at {spes} SPE(s): each further one adds less than 0.25 to the speed-up.")
                });
                format!("{stop} {}", scaling.explanation())
            }
            (None, Some(first)) if x.is_numeric && first < last => {
                format!("Raising {name} above {} gains under 2%. {why}", x.names[first])
            }
            (None, _) if x.is_numeric && curve.len() > 1 => {
                format!("The time still falls at the greatest {name} that ran. {why}")
            }
            _ => why,
        };
        let scope = match others.is_empty() {
            true => String::new(),
            false => format!("What follows is for {others}. "),
        };
        format!("The fastest point is {}, at {time}. {scope}{rest}", self.label(best, &[]))
            .trim_end()
            .into()
    }
}
