//! The boxes that are asked for: the user's own, or seeded ones.

use super::cells::{Bounds, Cells, Keys};
use cellsim_files::{Error, Result, excerpt};

/// Of the first axis, a seeded query covers this many times the share that it covers of the others.
const ELONGATION: f64 = 4.0;
/// And it covers this share of the array's volume.
const VOLUME: f64 = 0.01;

/// Reads `LOW:HIGH,LOW:HIGH,…`. An end that is left out is open, and one number is both ends.
pub(super) fn parse(written: &str, dimensions: usize) -> Result<Bounds> {
    let end = |text: &str, open: f64| match text.trim() {
        "" => Some(open),
        number => number.parse().ok().filter(|value: &f64| !value.is_nan()),
    };
    let side = |range: &str| {
        let (low, high) = range.split_once(':').unwrap_or((range, range));
        end(low, f64::NEG_INFINITY).zip(end(high, f64::INFINITY)).filter(|(low, high)| low <= high)
    };
    let sides: Option<Bounds> = written.split(',').map(side).collect();
    sides.filter(|sides| sides.len() == dimensions).ok_or_else(|| {
        Error::input(format!(
            "--query `{}` is not a box in {dimensions} dimension(s); write LOW:HIGH, the lower first, for each axis, between commas",
            excerpt(written)
        ))
    })
}

/// Boxes around cells drawn at random, so that they are asked for where the data is. `shape` gives
/// their sides as shares of the axes, or is empty.
pub(super) fn seeded(
    cells: &Cells,
    keys: &Keys,
    count: usize,
    shape: &[f64],
    seed: u64,
) -> Result<Vec<Bounds>> {
    let dimensions = cells.dimensions();
    if !shape.is_empty() && shape.len() != dimensions
        || shape.iter().any(|share| !(0.0..=1.0).contains(share))
    {
        return Err(Error::input(format!(
            "--query-shape needs a share from 0 to 1 for each of the {dimensions} axes"
        )));
    }
    // Rounding keeps the last bit of `powf`, which differs between hosts, out of the results.
    let usual = ((VOLUME / ELONGATION).powf(1.0 / dimensions as f64) * 1e4).round() / 1e4;
    let share = |axis: usize| {
        shape.get(axis).copied().unwrap_or(if axis == 0 { ELONGATION * usual } else { usual })
    };
    let mut random = fastrand::Rng::with_seed(seed);
    let around = |cell: u32| {
        let side = |(axis, centre): (usize, &f64)| {
            let reach =
                (keys.bounds[axis].1 / 2.0 - keys.bounds[axis].0 / 2.0) * share(axis).min(1.0);
            (centre - reach, centre + reach)
        };
        cells.point(cell as usize).iter().enumerate().map(side).collect()
    };
    Ok((0..count).map(|_| random.u32(..cells.len() as u32)).map(around).collect())
}
