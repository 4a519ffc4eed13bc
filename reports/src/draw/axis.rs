//! Ranges of values, and their ticks.

/// A range of values, with round ticks, laid along a range of pixels.
pub(super) struct Axis {
    log: bool,
    ends: (f64, f64),
    pub pixels: (i32, i32),
    pub ticks: Vec<(f64, String)>,
}

fn tick_label(value: f64) -> String {
    let suffixes = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, suffix) = suffixes
        .into_iter()
        .find(|(size, _)| value.abs() >= f64::max(*size, 1e4))
        .unwrap_or((1.0, ""));
    format!("{:.9}", value / size).trim_end_matches('0').trim_end_matches('.').to_owned() + suffix
}

impl Axis {
    pub fn numeric(values: &[f64], log: bool, from_zero: bool) -> Axis {
        let usable =
            values.iter().copied().filter(|value| value.is_finite() && (!log || *value > 0.0));
        let (least, most) = (
            usable.clone().reduce(f64::min).unwrap_or(1.0),
            usable.reduce(f64::max).unwrap_or(1.0),
        );
        let (ends, ticks): (_, Vec<f64>) = if log {
            let (low, high) =
                (least.log10() - if from_zero { 0.2 } else { 0.08 }, most.log10() + 0.08);
            let steps: &[f64] = if high - low < 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let decades =
                (low.floor() as i32..=high.ceil() as i32).step_by(1 + (high - low) as usize / 10);
            let ticks =
                decades.flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)));
            ((low, high), ticks.filter(|tick| (low..=high).contains(&tick.log10())).collect())
        } else {
            let least = if from_zero { least.min(0.0) } else { least };
            let span = if most > least { most - least } else { most.abs().max(1.0) };
            let unit = 10f64.powf((span / 8.0).log10().floor());
            let whole = values.iter().all(|value| value.fract() == 0.0);
            let step = [1.0, 2.0, 5.0, 10.0]
                .map(|step| step * unit)
                .into_iter()
                .find(|step| span / step <= 8.5)
                .unwrap_or(unit);
            let step = if whole { step.max(1.0) } else { step };
            let ends = (
                if from_zero && least == 0.0 { 0.0 } else { least - span * 0.04 },
                least + span * 1.04,
            );
            (
                ends,
                ((ends.0 / step).ceil() as i64..=(ends.1 / step).floor() as i64)
                    .map(|index| index as f64 * step)
                    .collect(),
            )
        };
        Axis {
            log,
            ends,
            pixels: (0, 1),
            ticks: ticks.into_iter().map(|tick| (tick, tick_label(tick))).collect(),
        }
    }

    /// A logarithmic axis with few values, such as 1, 2, 4 and 8, has its ticks at those.
    pub fn along(values: &[f64], log: bool) -> Axis {
        let (mut axis, mut distinct) = (Axis::numeric(values, log, false), values.to_vec());
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let room = (axis.ends.1 - axis.ends.0) / 9.0;
        let are_apart = distinct.windows(2).all(|pair| (pair[1] / pair[0]).log10() > room);
        let are_short = distinct.iter().all(|value| *value > 0.0 && tick_label(*value).len() < 6);
        if log && are_apart && are_short {
            axis.ticks = distinct.into_iter().map(|value| (value, tick_label(value))).collect();
        }
        axis
    }

    pub fn between(self, from: i32, to: i32) -> Axis {
        Axis { pixels: (from, to), ..self }
    }

    pub fn named(names: &[String]) -> Axis {
        let ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
        Axis { log: false, ends: (-0.5, names.len() as f64 - 0.5), pixels: (0, 1), ticks }
    }

    pub fn pixel(&self, value: f64) -> i32 {
        let along = if self.log { value.max(f64::MIN_POSITIVE).log10() } else { value };
        let share = ((along - self.ends.0) / (self.ends.1 - self.ends.0)).clamp(0.0, 1.0);
        self.pixels.0 + (share * f64::from(self.pixels.1 - self.pixels.0)).round() as i32
    }
}
