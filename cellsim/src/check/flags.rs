//! Tells a flag from data.
//!
//! A flag is written by one core and read by another with nothing to order the two, just as in a
//! race. So such a pair within one line is only a suspicion. It is dropped if the line is polled,
//! or if a later access relies on the order that it gave. What is left when the run ends is reported.

use super::knowledge::{Knowledge, Moment};
use crate::{CoreId, Fault};
use rustc_hash::FxHashSet;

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
    pub line: u64,
    /// The sites of both accesses.
    pub pair: (u64, u64),
    pub race: Fault,
    pub readers: Vec<Reader>,
    /// What the reader knew before it saw the write, and what it learnt from that.
    pub lesson: Option<(Knowledge, Knowledge)>,
}

#[derive(Clone, Default)]
pub(super) struct Flags {
    lines: FxHashSet<u64>,
    suspicions: Vec<Suspicion>,
}

impl Flags {
    pub fn holds(&self, line: u64) -> bool {
        self.lines.contains(&line)
    }

    pub fn accept(&mut self, line: u64) {
        self.lines.insert(line);
        self.suspicions.retain(|suspicion| suspicion.line != line);
    }

    pub fn has_read_before(&self, line: u64, reader: Reader) -> bool {
        self.suspicions.iter().any(|own| own.line == line && own.readers.contains(&reader))
    }

    /// Returns a suspicion that there is no more room for.
    pub fn suspect(&mut self, new: Suspicion) -> Option<Suspicion> {
        match self.suspicions.iter_mut().find(|own| (own.line, own.pair) == (new.line, new.pair)) {
            Some(known) => {
                known.readers.retain(|old| new.readers.iter().all(|own| own.core != old.core));
                known.readers.extend(new.readers);
                known.lesson = new.lesson.or(known.lesson.take());
            }
            None => self.suspicions.push(new),
        }
        (self.suspicions.len() > MOST_SUSPICIONS).then(|| self.suspicions.remove(0))
    }

    /// A core that reads a line, writes it and reads it again is not polling.
    pub fn note_write(&mut self, line: u64, core: CoreId) {
        for suspicion in self.suspicions.iter_mut().filter(|own| own.line == line) {
            suspicion.readers.retain(|reader| reader.core != core);
        }
    }

    /// An access to `line` was safe because it came after `earlier`.
    #[inline]
    pub fn note_reliance(&mut self, line: u64, earlier: Moment) {
        let gave_order = |own: &&Suspicion| {
            own.line != line
                && own
                    .lesson
                    .as_ref()
                    .is_some_and(|(old, new)| new.covers(earlier) && !old.covers(earlier))
        };
        while let Some(flag) = self.suspicions.iter().find(gave_order) {
            self.accept(flag.line);
        }
    }

    pub fn take_suspicions(&mut self) -> Vec<Suspicion> {
        std::mem::take(&mut self.suspicions)
    }
}
