//! A query on an SPE: it reads the chunks on its list and keeps the cells that lie in the box.

use super::key::Key;
use super::layout::{BUCKETS, PAYLOAD_BYTES, Task};
use super::worker::{TaskRunner, copy_record};
use cellsim_core::program::*;

/// The list is fetched in pieces, into the counters' room.
const LIST_BYTES: u32 = 16 * BUCKETS;

struct Totals<'a, C: Cpu> {
    cells: Scalar<'a, C>,
    /// In the first lane.
    sum: Vector<'a, C, f64>,
}

impl<'a, S: Spe> TaskRunner<'a, S> {
    /// Marks, at their offsets in the arena, the records that lie outside the box on some axis.
    #[inline(never)]
    fn mark_outsiders(&self, block: &Block<'a, S>) {
        let _call = self.spe.call();
        let (spe, task, bytes) = (self.spe, self.task, block.end - block.start);
        let (record_bytes, low_mask) = (task.get(Task::RECORD_BYTES), task.get(Task::LOW_MASK));
        let (mut keys, mut earlier_axes) = (block.start + PAYLOAD_BYTES, spe.scalar(0));
        for side in spe.range(self.table, self.table + task.get(Task::TABLE_BYTES), 16).unhinted() {
            let [low, high] = [0, 2].each(|lane| Key::in_lanes(side.load_vector(0), lane));
            for offset in spe.range(0, bytes, record_bytes) {
                let (mark, key) = (self.arena + offset, Key::load(keys + offset, low_mask));
                let before = mark.load_slot(0) & earlier_axes;
                mark.store_slot(0, before | (key.below(low) | high.below(key)).mask());
            }
            (keys, earlier_axes) = (keys + task.get(Task::KEY_BYTES), spe.scalar(u32::MAX));
        }
    }

    /// Adds up the unmarked records.
    #[inline(never)]
    fn aggregate(&self, block: &Block<'a, S>, totals: &mut Totals<'a, S>) {
        let _call = self.spe.call();
        for offset in self.spe.range(0, block.end - block.start, self.task.get(Task::RECORD_BYTES))
        {
            let outside = (self.arena + offset).load_slot(0);
            // The second lane holds keys, which may look like slow or invalid doubles.
            let value = spu_slqwbyte(spu_rlqwbyte(block.start.load_indexed::<u32>(offset), 8), 8);
            totals.sum += spu_andc(value, spu_splats(outside)).cast();
            totals.cells += outside + 1;
        }
    }

    /// Copies the unmarked records to `into`, and returns their size.
    #[inline(never)]
    fn gather(
        &self,
        block: &Block<'a, S>,
        into: Scalar<'a, S>,
        totals: &mut Totals<'a, S>,
    ) -> Scalar<'a, S> {
        let _call = self.spe.call();
        let (mut place, record_bytes) = (into, self.task.get(Task::RECORD_BYTES));
        for offset in self.spe.range(0, block.end - block.start, record_bytes) {
            let outside = (self.arena + offset).load_slot(0);
            copy_record(place, block.start + offset, record_bytes);
            place += record_bytes.and_not(outside);
            totals.cells += outside + 1;
        }
        place - into
    }

    pub async fn answer_query(&mut self) {
        let (spe, task, gathered) = (self.spe, self.task, self.arena + self.budget.block_bytes);
        let mut totals = Totals { cells: spe.scalar(0), sum: spe.splat(0u32).cast() };
        let (mut matches, list_bytes) = (task.get(Task::MATCHES), task.get(Task::INPUT_BYTES));
        for done in spe.range(0, list_bytes, LIST_BYTES).unhinted() {
            let bytes = (list_bytes - done).min(LIST_BYTES);
            self.get(self.counters, task.get(Task::INPUT) + done, bytes).await;
            for chunk in spe.range(self.counters, self.counters + bytes, 16).unhinted() {
                self.stream.open(chunk.load_word(0), chunk.load_word(4)).await;
                while let Some(block) = self.stream.next().await {
                    self.mark_outsiders(&block);
                    if spe.likely(matches.is_zero()) {
                        self.aggregate(&block, &mut totals);
                        continue;
                    }
                    self.finish_puts().await;
                    let bytes = self.gather(&block, gathered, &mut totals);
                    self.start_put(gathered, matches, bytes).await;
                    matches += bytes;
                }
            }
        }
        self.packed.store_vector(0, spu_insert(totals.cells, totals.sum.cast::<u32>(), 2));
        self.put(self.packed, task.get(Task::OUTPUT), 16).await;
    }
}
