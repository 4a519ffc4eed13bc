//! Bringing equal keys together, by the job's `digest` and `compare`.

use crate::mars::job::{Functions, NO_ORDER};
use crate::mars::settings::Plan;
use crate::mars::spe::{Str, padded};
use crate::mars::task::{SAME_KEY, key_and_value, take_stored};
use cellsim_core::program::*;

/// A pair as it is stored, with the digest of its key.
#[derive(Clone, Copy)]
pub(super) struct Digested<'l> {
    digest: u32,
    stored: &'l [u8],
}

impl<'l> Digested<'l> {
    fn key(&self) -> &'l [u8] {
        key_and_value(self.stored).0
    }
}

/// The pairs in one of `ranges` equal ranges of digests, by digest and then in the order of the input.
pub(super) fn within<'l>(
    sorted: &[Vec<Digested<'l>>],
    range: usize,
    ranges: usize,
) -> Vec<Digested<'l>> {
    let range_of = |pair: &Digested| ((u64::from(pair.digest) * ranges as u64) >> 32) as usize;
    let mut pairs = Vec::new();
    for list in sorted {
        let [start, end] =
            [range, range + 1].map(|bound| list.partition_point(|pair| range_of(pair) < bound));
        pairs.extend_from_slice(&list[start..end]);
    }
    pairs.sort_by_key(|pair| pair.digest);
    pairs
}

/// Shows keys to the job, which reads them in the local store.
pub(super) struct Keys<'a, S: Spe> {
    job: &'a dyn Functions<S>,
    places: [Scalar<'a, S>; 2],
}

impl<'a, S: Spe> Keys<'a, S> {
    pub fn new(spe: &'a S, plan: Plan, job: &'a dyn Functions<S>) -> Self {
        Keys { job, places: [(); 2].map(|()| padded(spe, "key", plan.longest_pair())) }
    }

    fn store(&self) -> Uncharged<'a> {
        self.places[0].cpu().uncharged().expect("the tuned path has its own back end")
    }

    fn show(&self, place: usize, key: &[u8]) -> Str<'a, S> {
        let at = self.places[place];
        self.store().write(self.store().word(at), key);
        Str::new(at, at.cpu().scalar(key.len() as u32))
    }

    fn order(&self, a: &Digested, b: &Digested) -> std::cmp::Ordering {
        if a.key() == b.key() {
            return std::cmp::Ordering::Equal;
        }
        let order = self.job.compare(self.show(0, a.key()), self.show(1, b.key()));
        (self.store().word(order) as i32).cmp(&0)
    }

    fn is_same(&self, earlier: &Digested, later: &Digested) -> bool {
        let order = self.order(earlier, later);
        if order.is_gt() {
            self.places[0].cpu().fail(NO_ORDER);
        }
        order.is_eq()
    }

    /// A stable merge sort. The standard one may panic where `compare` is no order.
    fn sort_tied(&self, pairs: &mut [Digested]) {
        if pairs.len() < 2 {
            return;
        }
        let middle = pairs.len() / 2;
        self.sort_tied(&mut pairs[..middle]);
        self.sort_tied(&mut pairs[middle..]);
        let (earlier, mut later) = (pairs[..middle].to_vec(), middle);
        for (index, pair) in earlier.into_iter().enumerate() {
            while later < pairs.len() && self.order(&pair, &pairs[later]).is_gt() {
                pairs[index + later - middle] = pairs[later];
                later += 1;
            }
            pairs[index + later - middle] = pair;
        }
    }

    pub fn sort_by_digest<'l>(&self, mut list: &'l [u8]) -> Vec<Digested<'l>> {
        let digested = |stored| {
            let digest = self.job.digest(self.show(0, key_and_value(stored).0));
            Digested { digest: self.store().word(digest) & !SAME_KEY, stored }
        };
        let mut pairs: Vec<_> =
            std::iter::from_fn(|| take_stored(&mut list)).map(digested).collect();
        pairs.sort_by_key(|pair| pair.digest);
        pairs
    }

    /// Stores the pairs with their groups marked. Also tells whether a group has keys of different bytes.
    pub fn group(&self, mut pairs: Vec<Digested>) -> (Vec<u8>, bool) {
        let mut list = Vec::with_capacity(pairs.iter().map(|pair| pair.stored.len()).sum());
        let mut joined_other_bytes = false;
        for tied in pairs.chunk_by_mut(|a, b| a.digest == b.digest) {
            let is_one_key = tied.windows(2).all(|two| two[0].key() == two[1].key());
            if !is_one_key {
                self.sort_tied(tied);
            }
            for (index, pair) in tied.iter().enumerate() {
                let goes_on = index > 0 && (is_one_key || self.is_same(&tied[index - 1], pair));
                joined_other_bytes |= goes_on && !is_one_key && tied[index - 1].key() != pair.key();
                list.extend((pair.digest | if goes_on { SAME_KEY } else { 0 }).to_be_bytes());
                list.extend_from_slice(&pair.stored[4..]);
            }
        }
        (list, joined_other_bytes)
    }
}
