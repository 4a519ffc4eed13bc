//! The defined cells of a sparse array, and the keys by which SPEs compare their coordinates.

use crate::matrix_market::MAX_WHOLE;

pub(super) const MAX_DIMENSIONS: usize = 8;
pub(super) const MAX_CELLS: usize = 50_000_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Cells {
    pub source: String,
    pub axis_names: Vec<String>,
    /// Cell by cell.
    pub coordinates: Vec<f64>,
    pub values: Vec<f64>,
    /// Empty unless the values are complex.
    pub imaginary: Vec<f64>,
    pub notes: Vec<String>,
}

impl Cells {
    pub fn new(source: &str, axis_names: impl IntoIterator<Item = impl ToString>) -> Cells {
        let axis_names = axis_names.into_iter().map(|name| name.to_string()).collect();
        Cells { source: source.into(), axis_names, ..Cells::default() }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn dimensions(&self) -> usize {
        self.axis_names.len()
    }

    pub fn point(&self, cell: usize) -> &[f64] {
        &self.coordinates[cell * self.dimensions()..][..self.dimensions()]
    }

    pub fn push(&mut self, point: &[f64], value: f64) {
        // Adding zero turns −0 into 0, so that equal coordinates have equal bits.
        self.coordinates.extend(point.iter().map(|coordinate| coordinate + 0.0));
        self.values.push(value);
    }

    /// The least box that holds `cells`.
    pub fn bounds(&self, cells: impl IntoIterator<Item = usize>) -> Bounds {
        let mut bounds = vec![(f64::INFINITY, f64::NEG_INFINITY); self.dimensions()];
        for cell in cells {
            for ((low, high), &coordinate) in bounds.iter_mut().zip(self.point(cell)) {
                (*low, *high) = (low.min(coordinate), high.max(coordinate));
            }
        }
        bounds
    }
}

/// A box: the least and the greatest coordinate on each axis, both included.
pub(super) type Bounds = Vec<(f64, f64)>;

/// Turns a coordinate into 64 bits that sort as it does. Each is converted on its own, so all the
/// ordering is left to the SPEs.
#[derive(Clone, Debug)]
pub(super) struct Keys {
    pub bounds: Bounds,
    /// Whether the coordinates are whole and close enough for the high word alone to hold them.
    pub narrow: bool,
}

const SIGN: u64 = 1 << 63;

impl Keys {
    pub fn of(cells: &Cells) -> Keys {
        let bounds = cells.bounds(0..cells.len());
        let is_whole = |value: &f64| *value == *value as i64 as f64 && value.abs() < MAX_WHOLE;
        let narrow = bounds.iter().all(|(low, high)| high - low <= f64::from(u32::MAX))
            && cells.coordinates.iter().all(is_whole);
        Keys { bounds, narrow }
    }

    pub fn bytes(&self) -> u32 {
        if self.narrow { 4 } else { 8 }
    }

    /// The difference between neighbouring keys.
    pub fn step(&self) -> u64 {
        if self.narrow { 1 << 32 } else { 1 }
    }

    /// The least key that is not below `coordinate`, which lies within the bounds.
    pub fn key(&self, axis: usize, coordinate: f64) -> u64 {
        if self.narrow {
            return ((coordinate.ceil() - self.bounds[axis].0) as u64) << 32;
        }
        let bits = (coordinate + 0.0).to_bits();
        if bits & SIGN == 0 { bits | SIGN } else { !bits }
    }

    pub fn coordinate(&self, axis: usize, key: u64) -> f64 {
        match self.narrow {
            true => self.bounds[axis].0 + (key >> 32) as f64,
            false => f64::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN }),
        }
    }

    /// The greatest possible coordinate below `coordinate`.
    pub fn before(&self, coordinate: f64) -> f64 {
        if self.narrow { coordinate - 1.0 } else { coordinate.next_down() }
    }

    /// The first and the last key within a range, unless the range misses the array.
    pub fn range(&self, axis: usize, (low, high): (f64, f64)) -> Option<(u64, u64)> {
        let (low, high) = (low.max(self.bounds[axis].0), high.min(self.bounds[axis].1));
        let high = if self.narrow { high.floor() } else { high };
        (low <= high).then(|| (self.key(axis, low), self.key(axis, high)))
    }
}
