//! The delay of a load that meets an earlier store to the same bytes.

use crate::config;
use std::cell::Cell;

#[derive(Clone)]
pub(super) struct RecentStores {
    /// The last store to a group of quadwords: its address, size, and when a load may follow.
    latest: [Cell<(u32, u32, u64)>; 64],
    delay: u64,
}

impl RecentStores {
    pub fn new(config: &config::Ppe) -> RecentStores {
        let delay = (config.store_to_load_cycles + config.address_lead_cycles)
            .saturating_sub(config.l1_cycles);
        RecentStores { latest: [const { Cell::new((0, 0, 0)) }; 64], delay: delay.into() }
    }

    #[inline(always)]
    pub fn note(&self, address: u32, bytes: u32, cycle: u64) {
        self.latest[address as usize / 16 % 64].set((address, bytes, cycle + self.delay));
    }

    /// False if no store can hold up a load from `address` after `cycle`.
    #[inline(always)]
    pub fn may_delay(&self, address: u32, cycle: u64) -> bool {
        self.latest[address as usize / 16 % 64].get().2 > cycle
    }

    /// The first cycle in which a load of these bytes may issue.
    #[inline(always)]
    pub fn forwarded(&self, address: u32, bytes: u32) -> u64 {
        let (stored, size, forwarded) = self.latest[address as usize / 16 % 64].get();
        let overlaps = stored.wrapping_sub(address) < bytes || address.wrapping_sub(stored) < size;
        if overlaps { forwarded } else { 0 }
    }
}
