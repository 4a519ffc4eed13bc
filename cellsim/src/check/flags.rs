//! Tells a flag from data.
//!
//! A flag is written by one core and read by another with nothing to order the two, just as in a
//! race. So such a pair within one line is only a suspicion. It is dropped if it is polled,
//! or if a later access relies on the order that it gave. What is left when the run ends is reported.

use super::knowledge::{Knowledge, Moment};
use crate::{CoreId, Fault};
use rustc_hash::FxHashSet;
use std::ops::RangeInclusive;

/// With more, the oldest is reported at once.
const MOST_SUSPICIONS: usize = 64;

/// A read, as far as a polling loop repeats it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Reader {
    pub core: CoreId,
    pub site: u64,
    /// Reads are rounds of one loop only with no message between them.
    pub last_message: u64,
}

#[derive(Clone)]
pub(super) struct Suspicion {
    /// The first quadword that both use. Data may share a line with its flag.
    pub quad: u64,
    /// The sites of both accesses.
    pub pair: (u64, u64),
    pub race: Fault,
    pub readers: Vec<Reader>,
    /// What the reader knew before it saw the write, and what it learnt from that. Only a write that
    /// is small or has a fence gives one, or any later order would excuse a race on data.
    pub lesson: Option<(Knowledge, Knowledge)>,
}

#[derive(Clone, Default)]
pub(super) struct Flags {
    quads: FxHashSet<u64>,
    suspicions: Vec<Suspicion>,
}

impl Flags {
    pub fn holds(&self, quad: u64) -> bool {
        self.quads.contains(&quad)
    }

    pub fn accept(&mut self, quad: u64) {
        self.quads.insert(quad);
        self.suspicions.retain(|suspicion| suspicion.quad != quad);
    }

    pub fn has_read_before(&self, quad: u64, reader: Reader) -> bool {
        self.suspicions.iter().any(|own| own.quad == quad && own.readers.contains(&reader))
    }

    /// Returns a suspicion that there is no more room for.
    pub fn suspect(&mut self, new: Suspicion) -> Option<Suspicion> {
        match self.suspicions.iter_mut().find(|own| (own.quad, own.pair) == (new.quad, new.pair)) {
            Some(known) => {
                known.readers.retain(|old| new.readers.iter().all(|own| own.core != old.core));
                known.readers.extend(new.readers);
                known.lesson = new.lesson.or(known.lesson.take());
            }
            None => self.suspicions.push(new),
        }
        (self.suspicions.len() > MOST_SUSPICIONS).then(|| self.suspicions.remove(0))
    }

    /// A core that reads a quad, writes it and reads it again is not polling.
    pub fn note_write(&mut self, quads: RangeInclusive<u64>, core: CoreId) {
        for suspicion in self.suspicions.iter_mut().filter(|own| quads.contains(&own.quad)) {
            suspicion.readers.retain(|reader| reader.core != core);
        }
    }

    /// An access to `quad` was safe because it came after `earlier`.
    #[inline]
    pub fn note_reliance(&mut self, quad: u64, earlier: Moment) {
        let gave_order = |own: &&Suspicion| {
            own.quad != quad
                && own
                    .lesson
                    .as_ref()
                    .is_some_and(|(old, new)| new.covers(earlier) && !old.covers(earlier))
        };
        while let Some(flag) = self.suspicions.iter().find(gave_order) {
            self.accept(flag.quad);
        }
    }

    pub fn take_suspicions(&mut self) -> Vec<Suspicion> {
        std::mem::take(&mut self.suspicions)
    }
}
