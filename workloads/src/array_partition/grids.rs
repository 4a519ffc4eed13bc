//! The rivals' grids: how many slabs each axis gets, and where equal slabs are cut.

use super::cells::{Bounds, Keys};

/// The length of an axis, halved so that it cannot overflow. A whole coordinate is one unit long.
fn half_length(keys: &Keys, (low, high): (f64, f64)) -> f64 {
    high / 2.0 - low / 2.0 + if keys.narrow { 0.5 } else { 0.0 }
}

/// The most slabs that an axis can have.
fn most_slabs(keys: &Keys, axis: usize) -> f64 {
    match keys.bounds[axis] {
        (low, high) if keys.narrow || low == high => high - low + 1.0,
        _ => f64::INFINITY,
    }
}

/// Adds slabs to the axis whose chunks are longest for its `shape`, until there are `chunks` boxes.
/// An axis with an infinite shape is never cut.
fn slab_counts(keys: &Keys, shape: &[f64], chunks: usize, grow: fn(usize) -> usize) -> Vec<usize> {
    let mut slabs = vec![1; shape.len()];
    while slabs.iter().product::<usize>() < chunks {
        let can_grow = |&axis: &usize| {
            shape[axis].is_finite() && (slabs[axis] as f64) < most_slabs(keys, axis)
        };
        let fineness = |axis: usize| slabs[axis] as f64 * shape[axis];
        let open = (0..shape.len()).filter(can_grow);
        let Some(axis) = open.min_by(|&a, &b| fineness(a).total_cmp(&fineness(b))) else { break };
        slabs[axis] = grow(slabs[axis]);
    }
    slabs
}

/// The cuts of at least `chunks` equal boxes. Their sides, as shares of the axes, go as `shape`.
pub(super) fn equal_cuts(keys: &Keys, shape: &[f64], chunks: usize) -> Vec<Vec<u64>> {
    let cuts_of = |(axis, slabs): (usize, usize)| {
        let ((low, high), half) = (keys.bounds[axis], half_length(keys, keys.bounds[axis]));
        let offset = |slab: usize| match keys.narrow {
            true => (half * slab as f64) / slabs as f64,
            false => half / slabs as f64 * slab as f64,
        };
        let places = (1..slabs).map(|slab| (low + offset(slab) + offset(slab)).min(high));
        let mut cuts: Vec<u64> =
            places.filter(|place| *place > low).map(|place| keys.key(axis, place)).collect();
        cuts.dedup();
        cuts
    };
    slab_counts(keys, shape, chunks, |slabs| slabs + 1)
        .into_iter()
        .enumerate()
        .map(cuts_of)
        .collect()
}

/// How often directional tiling halves each axis.
pub(super) fn halvings(keys: &Keys, chunks: usize) -> Vec<u32> {
    let slabs = slab_counts(keys, &vec![1.0; keys.bounds.len()], chunks, |slabs| 2 * slabs);
    slabs.into_iter().map(usize::ilog2).collect()
}

/// The mean side of the queries, as a share of each axis. Chunks of that shape are the ones of
/// which a query meets the fewest (Sarawagi and Stonebraker).
pub(super) fn query_shape(keys: &Keys, queries: &[Bounds]) -> Vec<f64> {
    let mean_share = |(axis, &(low, high)): (usize, &(f64, f64))| {
        let side =
            |query: &Bounds| half_length(keys, (query[axis].0.max(low), query[axis].1.min(high)));
        let shares =
            queries.iter().map(|query| side(query).max(0.0) / half_length(keys, (low, high)));
        // A query for one point still leaves the other axes some slabs.
        (shares.sum::<f64>() / queries.len() as f64).max(1e-6)
    };
    keys.bounds.iter().enumerate().map(mean_share).collect()
}
