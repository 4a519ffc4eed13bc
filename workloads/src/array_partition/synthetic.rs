//! Seeded skewed arrays: dense clusters on a thin background.

use super::cells::{Cells, MAX_CELLS, MAX_DIMENSIONS};
use crate::registry::Generate;
use cellsim_files::whole_within;
use std::io::{self, Write};

/// The share of the cells that lie in no cluster.
const BACKGROUND: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// FROSTT
    Tns,
    /// Columns x1, x2, … and value
    Csv,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct Shape {
    /// How many cells; a few may fall on the same point
    #[arg(long, default_value_t = 50_000, value_parser = whole_within::<u32>(1..=MAX_CELLS as u64))]
    cells: u32,
    /// How many axes
    #[arg(long, default_value_t = 2, value_parser = whole_within::<u8>(1..=MAX_DIMENSIONS as u64))]
    dimensions: u8,
    /// Coordinates run from 1 to this
    #[arg(long, default_value_t = 1_000_000, value_parser = whole_within::<u32>(1..=u32::MAX.into()))]
    extent: u32,
    /// How many dense regions; 0 spreads the cells evenly
    #[arg(long, default_value_t = 12, value_parser = whole_within::<u16>(0..=u16::MAX.into()))]
    clusters: u16,
    /// The kind of file [default: csv for a name that ends so, and else tns]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
}

impl Shape {
    pub fn plane(cells: u32) -> Shape {
        Shape { cells, dimensions: 2, extent: 1_000_000, clusters: 12, format: None }
    }

    fn draw(self, seed: u64) -> impl Iterator<Item = (Vec<f64>, f64)> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut axis = || (0.15 + 0.7 * random.f64(), 0.01 + 0.14 * random.f64());
        let clusters: Vec<Vec<(f64, f64)>> =
            (0..self.clusters).map(|_| (0..self.dimensions).map(|_| axis()).collect()).collect();
        (0..self.cells).map(move |_| {
            // Squaring makes the first clusters the fullest.
            let chosen = (random.f64().powi(2) * clusters.len() as f64) as usize;
            let cluster = clusters.get(chosen).filter(|_| random.f64() >= BACKGROUND);
            let place = |axis: usize| match cluster.map(|cluster| cluster[axis]) {
                Some((centre, reach)) => {
                    centre + reach * (random.f64() + random.f64() + random.f64() - 1.5) / 1.5
                }
                None => random.f64(),
            };
            let shares = (0..self.dimensions.into()).map(place);
            let point =
                shares.map(|share| (share * f64::from(self.extent)).floor() + 1.0).collect();
            (point, f64::from(random.u32(1..=100)))
        })
    }

    pub fn array(self, seed: u64) -> Cells {
        let names = (1..=self.dimensions).map(|axis| format!("x{axis}"));
        let mut cells =
            Cells::new(&format!("a synthetic array of {} clustered cells", self.cells), names);
        self.draw(seed).for_each(|(point, value)| cells.push(&point, value));
        cells
    }
}

impl Generate for Shape {
    fn for_extension(self, extension: &str) -> Shape {
        Shape { format: self.format.or((extension == "csv").then_some(Format::Csv)), ..self }
    }

    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()> {
        let separator = if self.format == Some(Format::Csv) { ',' } else { ' ' };
        if self.format == Some(Format::Csv) {
            (1..=self.dimensions).try_for_each(|axis| write!(file, "x{axis},"))?;
            writeln!(file, "value")?;
        } else {
            writeln!(file, "# A synthetic array, seed {seed}")?;
        }
        self.draw(seed).try_for_each(|(point, value)| {
            point
                .iter()
                .try_for_each(|coordinate| write!(file, "{}{separator}", *coordinate as u64))?;
            writeln!(file, "{value}")
        })
    }
}
