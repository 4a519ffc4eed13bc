//! Vector clocks.

/// A point in one lane. A lane is a core, which counts its requests, or one tag of one MFC, which
/// counts commands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub lane: usize,
    pub count: u64,
}

/// How much of each lane is sure to have happened, whatever the timing.
#[derive(Clone, Default)]
pub(crate) struct Knowledge(Vec<u64>);

impl Knowledge {
    #[inline]
    pub fn of(&self, lane: usize) -> u64 {
        self.0.get(lane).copied().unwrap_or(0)
    }

    #[inline]
    pub fn covers(&self, moment: Moment) -> bool {
        self.of(moment.lane) >= moment.count
    }

    pub fn learn(&mut self, Moment { lane, count }: Moment) {
        self.0.resize(self.0.len().max(lane + 1), 0);
        self.0[lane] = self.0[lane].max(count);
    }

    pub fn join(&mut self, other: &Knowledge) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, more)| *own = (*own).max(*more));
    }
}
