//! The streaming kernels: sorting cells into buckets by a byte of their key or by levels of the tree.

use super::key::Key;
use super::layout::{BUCKETS, Task, kind};
use super::worker::{TaskRunner, copy_record};
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// Cells that go down the tree together, to hide the latency of each one's loads.
const INTERLEAVED: usize = 4;

#[inlined]
impl<'a, S: Spe> TaskRunner<'a, S> {
    #[inline(never)]
    fn count_digits(&self, block: &Block<'a, S>) {
        let _call = self.spe.call();
        let (task, low_mask) = (self.task, self.task.get(Task::LOW_MASK));
        let [prefix, mask] = [Task::PREFIX, Task::MASK]
            .each(|key| Key { high: task.get(key.at(0)), low: task.get(key.at(1)) });
        let (key, digit) = (task.get(Task::KEY), task.get(Task::DIGIT));
        for record in self.spe.range(block.start, block.end, task.get(Task::RECORD_BYTES)) {
            let counter = self.counters + (record + digit).load_byte(0) * 16;
            let Key { high, low } = Key::load(record + key, low_mask);
            let differences = (high ^ prefix.high) & mask.high | (low ^ prefix.low) & mask.low;
            counter.store_slot(0, counter.load_slot(0) - differences.is_zero().mask());
        }
    }

    /// Sends a block down the table, a level at a time. A record's mark lies at its offset in the
    /// arena, and ends as the table's size plus the offset of its bucket's counter.
    #[inline(never)]
    fn descend(&self, block: &Block<'a, S>) {
        let _call = self.spe.call();
        let (spe, task, marks) = (self.spe, self.task, self.arena);
        let (record_bytes, low_mask) = (task.get(Task::RECORD_BYTES), task.get(Task::LOW_MASK));
        let (bytes, root) = (block.end - block.start, spe.splat(16u32));
        spe.range(0, bytes, record_bytes).for_each(|offset| marks.store_indexed(offset, root));
        let last = bytes - record_bytes;
        for _ in spe.range(0, task.get(Task::LEVELS), 1).unhinted() {
            for mut next in spe.range(0, bytes, record_bytes * INTERLEAVED as u32) {
                // A short last group repeats its last record, which changes nothing.
                let offsets = [(); INTERLEAVED].each(|()| {
                    next += record_bytes;
                    (next - record_bytes).min(last)
                });
                let places =
                    offsets.each(|offset| spu_extract(marks.load_indexed::<u32>(offset), 0));
                let nodes = places.each(|place| self.table.load_indexed::<u32>(place));
                let (cuts, axes) = (
                    nodes.each(|node| Key::in_lanes(node, 0)),
                    nodes.each(|node| spu_extract(node, 2)),
                );
                let keys: [_; INTERLEAVED] =
                    unrolled(|cell| block.start + offsets[cell] + axes[cell]);
                let keys = keys.each(|at| Key::load(at, low_mask));
                let sides: [_; INTERLEAVED] =
                    unrolled(|cell| keys[cell].below(cuts[cell]).select(0, 16));
                unroll::<INTERLEAVED>(|cell| {
                    marks.store_indexed(offsets[cell], spu_promote(places[cell] * 2 + sides[cell]));
                });
            }
        }
    }

    /// What a mark is added to, to give the address of its counter.
    fn counters_by_mark(&self) -> Scalar<'a, S> {
        self.counters - self.task.get(Task::TABLE_BYTES)
    }

    #[inline(never)]
    fn count_exits(&self, block: &Block<'a, S>) {
        let _call = self.spe.call();
        self.descend(block);
        let (counters, end) = (self.counters_by_mark(), self.arena + (block.end - block.start));
        for mark in self.spe.range(self.arena, end, self.task.get(Task::RECORD_BYTES)) {
            let counter = counters + mark.load_slot(0);
            counter.store_slot(0, counter.load_slot(0) + 1);
        }
    }

    pub async fn count(&mut self) {
        let (spe, zero) = (self.spe, self.spe.splat(0u32));
        self.open_input().await;
        let by_digit = self.task.get(Task::KIND).eq(kind::HISTOGRAM);
        let bytes = by_digit.select(16 * BUCKETS, self.task.get(Task::TABLE_BYTES));
        spe.range(0, bytes, 16).for_each(|offset| self.counters.store_indexed(offset, zero));
        while let Some(block) = self.stream.next().await {
            if spe.likely(by_digit) { self.count_digits(&block) } else { self.count_exits(&block) }
        }
        // Packed, the counts cost the PPE a quarter of the cache misses.
        for offset in spe.range(0, bytes, 16) {
            (self.packed + (offset >> 2)).store_word(0, (self.counters + offset).load_slot(0));
        }
        self.put(self.packed, self.task.get(Task::OUTPUT), (bytes >> 2).round_up(16)).await;
    }

    /// The size of a bucket's buffer.
    fn buffer_bytes(&self) -> Scalar<'a, S> {
        (self.spe.scalar(self.budget.bucket_bytes()) >> self.task.get(Task::LEVELS)) & !15
    }

    /// Copies records from `offset` on into their buckets. Stops after one that fills its bucket,
    /// and returns that bucket's counter: its next free place, its last, and its buffer's start.
    #[inline(never)]
    fn fill(&self, block: &Block<'a, S>, offset: &mut Scalar<'a, S>) -> Option<Scalar<'a, S>> {
        let _call = self.spe.call();
        let (counters, record_bytes) = (self.counters_by_mark(), self.task.get(Task::RECORD_BYTES));
        for done in self.spe.range(*offset, block.end - block.start, record_bytes) {
            let counter = counters + (self.arena + done).load_slot(0);
            let state = counter.load_vector::<u32>(0);
            let place = spu_extract(state, 0);
            copy_record(place, block.start + done, record_bytes);
            counter.store_vector(0, spu_insert(place + record_bytes, state, 0));
            if self.spe.unlikely((place + record_bytes).gt(spu_extract(state, 1))) {
                *offset = done + record_bytes;
                return Some(counter);
            }
        }
        None
    }

    /// Starts to write a bucket's buffer to where the bucket has got to in main memory.
    async fn flush(&self, counter: Scalar<'a, S>) {
        let (start, destination) =
            (counter.load_word(8), self.packed + ((counter - self.counters) >> 2));
        let (bytes, remote) = (counter.load_word(0) - start, destination.load_word(0));
        self.start_put(start, remote, bytes).await;
        destination.store_word(0, remote + bytes);
        counter.store_word(0, start);
    }

    pub async fn scatter(&mut self) {
        let (spe, table_bytes) = (self.spe, self.task.get(Task::TABLE_BYTES));
        self.open_input().await;
        self.get(self.packed, self.task.get(Task::OUTPUT), (table_bytes >> 2).round_up(16)).await;
        let (mut start, buffer_bytes) = (self.arena + self.budget.block_bytes, self.buffer_bytes());
        let last = buffer_bytes - self.task.get(Task::RECORD_BYTES);
        for offset in spe.range(0, table_bytes, 16) {
            self.counters
                .store_indexed(offset, Key { high: start, low: start + last }.with(start, start));
            start += buffer_bytes;
        }
        while let Some(block) = self.stream.next().await {
            self.descend(&block);
            let mut offset = spe.scalar(0);
            while let Some(counter) = self.fill(&block, &mut offset) {
                self.flush(counter).await;
                self.finish_puts().await;
            }
        }
        for counter in spe.range(self.counters, self.counters + table_bytes, 16).unhinted() {
            self.flush(counter).await;
        }
        self.finish_puts().await;
    }
}
