//! Which effective addresses a process has mapped, and what it may do there.

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) const PAGE_BYTES: u32 = 4096;

/// The bits of `mmap`'s protection.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Rights(pub u8);

impl Rights {
    pub const READ: Rights = Rights(1);
    pub const WRITE: Rights = Rights(2);
    pub const EXECUTE: Rights = Rights(4);
    pub const DATA: Rights = Rights(3);

    pub fn include(self, wanted: Rights) -> bool {
        self.0 & wanted.0 == wanted.0
    }
}

/// Each region's end and rights, by its start.
#[derive(Clone, Default)]
pub(crate) struct Regions(BTreeMap<u32, (u32, Rights)>);

impl Regions {
    /// The end and the rights of the region that holds an address.
    pub fn at(&self, address: u64) -> Option<(u32, Rights)> {
        let (_, region) = self.0.range(..=u32::try_from(address).ok()?).next_back()?;
        (address < region.0.into()).then_some(*region)
    }

    /// The first of `bytes` that lacks the rights.
    pub fn first_denied(&self, bytes: Range<u64>, wanted: Rights) -> Option<u64> {
        let mut at = bytes.start;
        while at < bytes.end {
            match self.at(at) {
                Some((end, rights)) if rights.include(wanted) => at = end.into(),
                _ => return Some(at),
            }
        }
        None
    }

    /// The distance from the end of the last region before an address.
    pub fn distance_past(&self, address: u32) -> Option<u32> {
        Some(address.saturating_sub(self.0.range(..=address).next_back()?.1.0))
    }

    fn split_at(&mut self, address: u32) {
        if let Some((_, region)) = self.0.range_mut(..address).next_back()
            && region.0 > address
        {
            let rest = std::mem::replace(region, (address, region.1));
            self.0.insert(address, rest);
        }
    }

    /// Maps a range anew or, without rights, unmaps it.
    pub fn set(&mut self, mut bytes: Range<u32>, rights: Option<Rights>) {
        [bytes.start, bytes.end].into_iter().for_each(|edge| self.split_at(edge));
        self.0.extract_if(bytes.clone(), |_, _| true).for_each(drop);
        let Some(rights) = rights.filter(|_| !bytes.is_empty()) else { return };
        // Neighbours merge, so that a heap of many small mappings stays one region.
        if let Some((end, _)) = self.0.get(&bytes.end).copied().filter(|next| next.1 == rights) {
            self.0.remove(&std::mem::replace(&mut bytes.end, end));
        }
        match self.0.range_mut(..bytes.start).next_back() {
            Some((_, before)) if *before == (bytes.start, rights) => before.0 = bytes.end,
            _ => _ = self.0.insert(bytes.start, (bytes.end, rights)),
        }
    }

    /// The lowest start of so many free bytes.
    pub fn find_room(&self, within: Range<u32>, bytes: u32) -> Option<u32> {
        let mut start = within.start;
        for (&next, &(end, _)) in &self.0 {
            if next.saturating_sub(start) >= bytes {
                break;
            }
            start = start.max(end);
        }
        (within.end.saturating_sub(start) >= bytes).then_some(start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regions_agree_with_a_plain_array() {
        let (mut regions, mut plain) = (Regions::default(), [None; 64]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (start, length) = (random.usize(..56), random.usize(1..9));
            let rights = random.bool().then(|| Rights(random.u8(1..3)));
            regions.set(start as u32..(start + length) as u32, rights);
            plain[start..start + length].fill(rights);
            assert!((0..64).all(|at| regions.at(at as u64).map(|own| own.1) == plain[at]));
            let free = plain.windows(length).position(|run| run.iter().all(Option::is_none));
            assert_eq!(regions.find_room(0..64, length as u32), free.map(|at| at as u32));
        }
    }
}
