//! The master on the PPE: it builds each level's candidates, has them counted and keeps the frequent ones.

use super::bitmaps::Tiles;
use super::candidates::Level;
use super::itemsets::{Itemsets, MAX_ITEMSETS};
use super::layout::{FLAG, Staged, Task, kind, share};
use super::{Algorithm, Mining, too_many, trie, worker};
use crate::offload;
use cellsim_core::program::*;
use cellsim_files::Result;
use std::ops::Range;

pub(super) struct Master<'a>(pub &'a Mining);

/// Counts in main memory, a quadword each: one table, or one from each worker.
pub(super) struct Counts<'a, P: Ppe> {
    pub start: Scalar<'a, P>,
    entries: usize,
    tables: usize,
}

impl<'a, P: Ppe> Counts<'a, P> {
    pub fn allocate(ppe: &'a P, entries: usize, tables: usize) -> Self {
        Counts { start: ppe.alloc::<Slot>("counts", entries * tables).start(), entries, tables }
    }

    /// The address of one count.
    pub fn address(&self, table: usize, entry: usize) -> u32 {
        self.start.cpu().reveal(self.start) + 16 * (table * self.entries + entry) as u32
    }

    /// The sum over the tables of the count at `place` in the first.
    fn total(&self, place: Scalar<'a, P>) -> Scalar<'a, P> {
        let offsets = (0..self.tables).map(|table| (16 * table * self.entries) as i32);
        offsets.clone().for_each(|offset| place.prefetch(offset.wrapping_add(128)));
        offsets
            .map(|offset| place.load_slot(offset))
            .reduce(|sum, count| sum + count)
            .unwrap_or(place)
    }
}

/// Hands tasks to the workers.
pub(super) struct Dispatcher<'a, P: Ppe> {
    pub ppe: &'a P,
    tasks: Scalar<'a, P>,
}

impl<P: Ppe> Dispatcher<'_, P> {
    /// A task is an address and a size. Sending does not wait for it.
    pub async fn assign(&self, worker: usize, input: Range<u32>, fields: &[(Field<Task>, u32)]) {
        let task = Task::at(self.tasks + 128 * worker as u32);
        task.fill([(Task::INPUT, input.start), (Task::INPUT_BYTES, input.len() as u32)]);
        task.fill(fields.iter().copied());
        self.ppe.send(worker, task.start()).await;
        self.ppe.send(worker, Task::BYTES).await;
    }
}

/// The frequent items, numbered from 1 in their own order.
pub(super) struct Ranks<'a, P: Ppe> {
    /// The rank of each item, or 0. It has one more entry, for what is no item.
    pub of_item: Array<'a, P, u32>,
    pub entries: usize,
    items: Vec<u32>,
}

impl<P: Ppe> Ranks<'_, P> {
    pub fn frequent(&self) -> usize {
        self.items.len()
    }
}

enum Counter<'a, P: Ppe> {
    Subsets { split_candidates: bool },
    Trie,
    Bitmaps(Tiles<'a, P>),
}

struct Run<'a, P: Ppe> {
    mining: &'a Mining,
    dispatcher: Dispatcher<'a, P>,
    baskets: Staged,
    found: Itemsets,
}

impl PpeProgram for Master<'_> {
    type Output = Result<Itemsets>;

    async fn run<P: Ppe>(self, ppe: &P) -> Result<Itemsets> {
        let mining = self.0;
        let baskets = Staged::new(ppe, &mining.baskets, mining.kernel);
        let dispatcher =
            Dispatcher { ppe, tasks: ppe.alloc::<u8>("tasks", 128 * ppe.workers()).start() };
        let mut run = Run { mining, dispatcher, baskets, found: Itemsets::default() };
        let mined = run.mine().await;
        offload::dismiss(ppe).await;
        mined.map(|()| run.found)
    }
}

impl<'a, P: Ppe> Run<'a, P> {
    async fn mine(&mut self) -> Result<()> {
        let ppe = self.dispatcher.ppe;
        let (mut level, ranks) = self.first_level().await;
        let counter = match self.mining.algorithm {
            Algorithm::Trie => Counter::Trie,
            Algorithm::Tuned
                if let Some(tiles) =
                    Tiles::build(&self.dispatcher, &self.baskets, &ranks).await =>
            {
                Counter::Bitmaps(tiles)
            }
            algorithm => {
                Counter::Subsets { split_candidates: algorithm == Algorithm::DataDistribution }
            }
        };
        let in_ranks = !matches!(counter, Counter::Subsets { .. });
        if in_ranks {
            ppe.range(level.rows, level.end(), 16)
                .for_each(|row| row.store_word(0, ranks.of_item.get(row.load_word(0))));
        }
        loop {
            ppe.phase("candidates");
            let joins = level.joins();
            if joins > MAX_ITEMSETS || self.found.len() > MAX_ITEMSETS {
                return Err(too_many("candidates", MAX_ITEMSETS, self.mining.min_support));
            }
            level = level.join(joins, matches!(counter, Counter::Bitmaps(_)));
            if level.count == 0 {
                return Ok(());
            }
            self.found.candidates.push(level.count as u64);
            ppe.phase(&format!("level {}", level.length));
            let _counts = ppe.frame();
            let counts = match &counter {
                Counter::Subsets { split_candidates } => {
                    self.count_subsets(&level, *split_candidates).await
                }
                Counter::Trie => trie::count(&self.baskets, &ranks, &level),
                Counter::Bitmaps(tiles) => tiles.count(&self.dispatcher, &level).await,
            };
            ppe.phase("candidates");
            self.keep_frequent(&mut level, &counts, |id| {
                if in_ranks { ranks.items[id as usize - 1] } else { id }
            });
        }
    }

    async fn first_level(&mut self) -> (Level<'a, P>, Ranks<'a, P>) {
        let (ppe, items) = (self.dispatcher.ppe, self.mining.baskets.item_count());
        ppe.phase("level 1");
        self.found.candidates.push(items as u64);
        let mut level = Level::allocate(ppe, 1, items);
        let mut ranks = Ranks {
            of_item: ppe.alloc("item ranks", items + 2),
            entries: items + 2,
            items: Vec::new(),
        };
        let _counts = ppe.frame();
        let counts = if self.mining.algorithm == Algorithm::Trie {
            trie::count_items(ppe, &self.baskets, items)
        } else {
            let (counts, workers) = (Counts::allocate(ppe, items, ppe.workers()), ppe.workers());
            for worker in 0..workers {
                let input = self.baskets.span(share(self.baskets.pieces(), worker, workers));
                let fields = [
                    (Task::KIND, kind::COUNT_ITEMS),
                    (Task::COUNT, items as u32),
                    (Task::OUTPUT, counts.address(worker, 0)),
                ];
                self.dispatcher.assign(worker, input, &fields).await;
            }
            offload::wait_for(ppe, workers).await;
            counts
        };

        ppe.phase("candidates");
        let (mut rank, table) = (ppe.scalar(0), Array::<P, Slot>::new(counts.start - 16));
        for item in ppe.range(1, items as u32 + 1, 1) {
            let support = counts.total(table.address(item));
            if ppe.unlikely(support.ge(self.mining.min_support)) {
                level.store(level.rows + rank * 16, &[item]);
                rank += 1;
                ranks.of_item.set(item, rank);
                ranks.items.push(ppe.reveal(item));
                self.found.push(&[ppe.reveal(item)], ppe.reveal(support));
            }
        }
        level.count = ranks.frequent();
        (level, ranks)
    }

    /// Data Distribution divides the candidates, and Count Distribution the baskets.
    async fn count_subsets(&self, level: &Level<'a, P>, split_candidates: bool) -> Counts<'a, P> {
        let (ppe, workers) = (self.dispatcher.ppe, self.dispatcher.ppe.workers());
        let counts = Counts::allocate(ppe, level.count, if split_candidates { 1 } else { workers });
        let batch = worker::candidate_batch(ppe.machine(), level.row_bytes());
        let tasks = if split_candidates { workers.min(level.count) } else { workers };
        let passes =
            level.count.div_ceil(if split_candidates { tasks } else { 1 }).div_ceil(batch as usize);
        ppe.monitor().expect_bytes(
            (self.baskets.all().len() * passes * if split_candidates { tasks } else { 1 }) as u64,
        );
        for worker in 0..tasks {
            let (input, candidates, table) = match split_candidates {
                true => (self.baskets.all(), share(level.count, worker, tasks), 0),
                false => (
                    self.baskets.span(share(self.baskets.pieces(), worker, tasks)),
                    0..level.count,
                    worker,
                ),
            };
            let fields = [
                (Task::KIND, kind::COUNT_CANDIDATES),
                (Task::LIST, ppe.reveal(level.rows) + candidates.start as u32 * level.row_bytes()),
                (Task::COUNT, candidates.len() as u32),
                (Task::LENGTH, level.length as u32),
                (Task::ROW_BYTES, level.row_bytes()),
                (Task::BATCH, batch),
                (Task::OUTPUT, counts.address(table, candidates.start)),
            ];
            self.dispatcher.assign(worker, input, &fields).await;
        }
        offload::wait_for(ppe, tasks).await;
        counts
    }

    /// Moves the frequent candidates to the front of the level, and reports them.
    fn keep_frequent(
        &mut self,
        level: &mut Level<'a, P>,
        counts: &Counts<'a, P>,
        item_of: impl Fn(u32) -> u32,
    ) {
        let ppe = self.dispatcher.ppe;
        let (mut place, mut out, mut kept) = (counts.start, level.rows, 0);
        for row in ppe.range(level.rows, level.end(), level.row_bytes()) {
            let support = counts.total(place);
            place += 16;
            if ppe.unlikely(support.ge(self.mining.min_support)) {
                let mut items = level.load(row);
                items[0] &= !FLAG;
                level.store(out, &items);
                out += level.row_bytes();
                kept += 1;
                let items: Vec<u32> = items.into_iter().map(|id| item_of(ppe.reveal(id))).collect();
                self.found.push(&items, ppe.reveal(support));
            }
        }
        level.count = kept;
    }
}
