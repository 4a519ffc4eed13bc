//! Seeded synthetic baskets.

use super::baskets::{Baskets, MAX_BASKETS, MAX_DISTINCT_ITEMS};
use crate::registry::Generate;
use cellsim_files::{Error, Result, Text, whole_within};
use std::io::{self, Write};

/// Baskets mix a few recurring patterns with items of Zipf-like popularity.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct Shape {
    /// How many baskets
    #[arg(long, default_value_t = EMBEDDED.baskets, value_parser = whole_within::<u32>(1..=MAX_BASKETS as u64))]
    pub baskets: u32,
    /// How many different items
    #[arg(long, default_value_t = EMBEDDED.items, value_parser = whole_within::<u32>(1..=MAX_DISTINCT_ITEMS as u64))]
    pub items: u32,
    /// The mean number of draws for a basket
    #[arg(long, default_value_t = EMBEDDED.length, value_parser = whole_within::<u32>(1..=100_000))]
    pub length: u32,
}

pub(super) const EMBEDDED: Shape = Shape { baskets: 8000, items: 24, length: 3 };

impl Generate for Shape {
    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()> {
        let mut random = fastrand::Rng::with_seed(seed);
        // Integer arithmetic only, so that every host draws the same items.
        let item = |random: &mut fastrand::Rng| {
            let bound = random.u32(1..=self.items);
            random.u32(1..=bound)
        };
        let patterns: Vec<[u32; 3]> = (0..self.items.div_ceil(6).min(1000))
            .map(|_| [(); 3].map(|()| item(&mut random)))
            .collect();
        for _ in 0..self.baskets {
            let mut basket: Vec<u32> =
                (0..random.u32(1..2 * self.length)).map(|_| item(&mut random)).collect();
            if random.u8(..4) == 0 {
                basket.extend(patterns[random.u32(..patterns.len() as u32) as usize]);
            }
            basket.sort_unstable();
            basket.dedup();
            writeln!(file, "{}", basket.iter().map(u32::to_string).collect::<Vec<_>>().join(" "))?;
        }
        Ok(())
    }
}

impl Shape {
    pub fn make(self, seed: u64) -> Result<Baskets> {
        let mut bytes = Vec::new();
        self.write(seed, &mut bytes).map_err(Error::host)?;
        super::reader::read(
            [Text::decode(format!("{} synthetic baskets", self.baskets), bytes)].into_iter(),
            0,
        )
    }
}

pub(super) fn embedded() -> Result<Baskets> {
    EMBEDDED.make(1)
}
