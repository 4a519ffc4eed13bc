//! What native `tuned` needs of its baskets. An item is known by its rank, and rank 0 is the most frequent.

pub(super) trait Database: Sync {
    /// One thread's room to work.
    fn projection(&self) -> Box<dyn Projection + '_>;
}

/// The baskets that hold one rank, as bitmaps with a bit for each.
pub(super) trait Projection {
    /// Turns to `rank`, and adds up how many of its baskets hold each rank up to it. For each word of the
    /// bitmaps, it gives the exponent of the number of baskets that one bit stands for.
    fn project(&mut self, rank: usize, supports: &mut [u32]) -> Vec<u64>;

    /// The ranks that its baskets hold, ascending, if they are so few that listing them is quicker
    /// than trying every rank.
    fn few_ranks(&self) -> Option<Vec<usize>> {
        None
    }

    /// The bitmaps of some lower ranks, one after another.
    fn bitmaps(&mut self, partners: &[usize]) -> Vec<u64>;
}
