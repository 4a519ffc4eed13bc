//! The profile of an SPU, kept quickly enough to see every instruction.
//!
//! Most instructions move only the clock, so their counts gather in a small cache with a place for each
//! site. Stalls of other kinds, and whatever is displaced from the cache, go to the [`Profiler`].

use super::pipeline::Pipeline;
use super::profile::{Lines, Profiler};
use crate::breakdown::ACTIVITIES;
use crate::{Activity, Site};
use std::cell::{Cell, RefCell};

const PLACES: usize = 1 << 13;
/// All places are emptied after this many instructions, before any could run over into its pairs.
const EMPTYING_INTERVAL: u64 = 1 << 31;
const VACANT: u64 = u64::MAX;

/// Here and in `Tally`, the two counts lie apart. Side by side, the host's compiler loads them and the
/// clock as vectors, which must wait for the clock's separate stores and takes twice as long.
#[derive(Clone, Default)]
#[repr(C)]
struct Place {
    /// The site's key, doubled, and 1 for the odd pipe.
    key: Cell<u64>,
    /// Those of issuing, and of waiting for operands.
    cycles: Cell<u64>,
    /// The site's index in the profiler.
    site: Cell<usize>,
    /// Instructions and pairs, packed as in the pipeline's clock.
    issued: Cell<u64>,
}

/// What is needed only when more than the clock has moved.
#[derive(Clone, Default)]
struct Books {
    profiler: Profiler,
    /// The pipeline's counts when it was last settled with, less those in the clock.
    instructions: u64,
    pairs: u64,
    stalls: [u64; ACTIVITIES],
    is_open: bool,
    /// The pipeline's instructions at the start of this [`EMPTYING_INTERVAL`].
    emptied_at: u64,
}

#[derive(Clone)]
#[repr(C)]
pub(crate) struct Tally {
    places: Box<[Place; PLACES]>,
    /// The clock's cycle before the last instruction, that instruction's place, and the clock's counts then.
    cycle: Cell<u64>,
    last: Cell<usize>,
    recent: Cell<u64>,
    books: RefCell<Books>,
}

/// The index of a site's place, and its key there.
#[inline(always)]
fn place_of(key: u64, is_odd: bool) -> (usize, u64) {
    ((key as usize / 4 + usize::from(is_odd) * (PLACES / 2)) % PLACES, key << 1 | u64::from(is_odd))
}

impl Place {
    fn empty_into(&self, profiler: &mut Profiler) {
        let (cycles, issued) = (self.cycles.take(), self.issued.take());
        if self.key.get() == VACANT {
            return;
        }
        let (instructions, pairs) = (u64::from(issued as u32), issued >> 32);
        let line = profiler.line(self.site.get());
        line.odd_instructions += instructions * (self.key.get() & 1);
        let work = &mut line.breakdown;
        work.instructions += instructions;
        work[Activity::SingleIssue] += instructions - pairs;
        work[Activity::Dependency] += cycles - (instructions - pairs);
    }
}

impl Tally {
    pub fn new() -> Tally {
        let places = vec![Place { key: Cell::new(VACANT), ..Place::default() }; PLACES];
        Tally {
            places: places.try_into().unwrap_or_else(|_| unreachable!("it has that length")),
            last: Cell::new(0),
            cycle: Cell::new(0),
            recent: Cell::new(0),
            books: RefCell::default(),
        }
    }

    /// Called before each instruction. Keys of neighbouring sites differ by 4 at least.
    #[inline(always)]
    pub fn note(&self, pipeline: &Pipeline, is_odd: bool, key: u64, site: impl FnOnce() -> Site) {
        if self.note_quickly(pipeline, is_odd, key) {
            return;
        }
        self.settle(pipeline, true);
        let (index, tagged) = place_of(key, is_odd);
        self.last.set(index);
        if let place = &self.places[index]
            && place.key.get() != tagged
        {
            let profiler = &mut self.books.borrow_mut().profiler;
            place.empty_into(profiler);
            place.key.set(tagged);
            place.site.set(profiler.index(key, site));
        }
    }

    /// The same with no call, if the site has its place and only the clock has moved. Says whether it could.
    #[inline(always)]
    pub fn note_quickly(&self, pipeline: &Pipeline, is_odd: bool, key: u64) -> bool {
        let (last, (index, tagged)) =
            (&self.places[self.last.get() % PLACES], place_of(key, is_odd));
        if pipeline.has_changes() || self.places[index].key.get() != tagged {
            return false;
        }
        let clock = pipeline.clock();
        let (cycle, recent) = (self.cycle.replace(clock.cycle), self.recent.replace(clock.recent));
        last.cycles.update(|cycles| cycles + (clock.cycle - cycle));
        last.issued.update(|issued| issued + (clock.recent - recent));
        self.last.set(index);
        true
    }

    /// Gives the last instruction all that has happened since it was noted.
    #[inline(never)]
    fn settle(&self, pipeline: &Pipeline, goes_on: bool) {
        let (books, clock) = (&mut *self.books.borrow_mut(), pipeline.clock());
        let last = &self.places[self.last.get()];
        let (cycle, recent) = (self.cycle.replace(clock.cycle), self.recent.replace(clock.recent));
        let instructions = pipeline.instructions() - books.instructions - u64::from(recent as u32);
        let pairs = pipeline.pairs() - books.pairs - (recent >> 32);
        books.instructions = pipeline.instructions() - u64::from(clock.recent as u32);
        books.pairs = pipeline.pairs() - (clock.recent >> 32);

        let was_open = std::mem::replace(&mut books.is_open, goes_on);
        let mut cycles = clock.cycle - cycle;
        for (cause, total) in pipeline.take_changed_stalls() {
            let more = total - std::mem::replace(&mut books.stalls[cause as usize], total);
            cycles -= more;
            if was_open {
                books.profiler.line(last.site.get()).breakdown[cause] += more;
            }
        }
        if was_open {
            last.cycles.update(|own| own + cycles);
            last.issued.update(|own| own + instructions + (pairs << 32));
        }
        // Every tick leads here, so this is never long overdue.
        if pipeline.instructions() - books.emptied_at >= EMPTYING_INTERVAL {
            books.emptied_at = pipeline.instructions();
            self.places.iter().for_each(|place| place.empty_into(&mut books.profiler));
        }
    }

    /// What follows belongs to no instruction, until the next is noted.
    pub fn close(&self, pipeline: &Pipeline) {
        self.settle(pipeline, false);
        pipeline.mark_changed();
    }

    /// The same addresses will be another program's.
    pub fn forget_sites(&mut self) {
        self.empty();
        self.places.iter().for_each(|place| place.key.set(VACANT));
        let books = self.books.get_mut();
        books.profiler.forget_sites();
        books.is_open = false;
    }

    fn empty(&self) {
        let profiler = &mut self.books.borrow_mut().profiler;
        self.places.iter().for_each(|place| place.empty_into(profiler));
    }

    pub fn add_to(&self, lines: &mut Lines) {
        self.empty();
        self.books.borrow().profiler.add_to(lines);
    }
}
