//! The worker on each SPE: it takes tasks until it gets an empty one.

use super::layout::{FLAG, Task, kind};
use super::{Kernel, bitmaps, subset};
use crate::offload::{self, transfer};
use cellsim_core::Machine;
use cellsim_core::program::*;

pub(super) struct Worker(pub Kernel);

/// The tag of every transfer but the stream's.
pub(super) const TAG: u32 = 2;

fn block_bytes(free: u32) -> u32 {
    (free / 12).min(16 * 1024)
}

/// The local store that is left for a task's own data, as the master reckons it.
pub(super) fn arena_bytes(machine: &Machine) -> u32 {
    arena_within(offload::free_bytes(machine, Worker::CODE_BYTES))
}

/// The least is what the largest group of the longest candidates needs.
fn arena_within(free: u32) -> u32 {
    (free.saturating_sub(2 * block_bytes(free) + 512) & !127).max(4096)
}

/// How many candidates fit at once. Each has its row, what is left of it, and a count; the last
/// group may run over by up to seven.
pub(super) fn candidate_batch(machine: &Machine, row_bytes: u32) -> u32 {
    let fitting = arena_bytes(machine) / (2 * row_bytes + 16) - subset::LARGEST_GROUP;
    (fitting / subset::LARGEST_GROUP * subset::LARGEST_GROUP).max(1)
}

/// What a worker has while it does a task.
pub(super) struct TaskRunner<'a, S: Spe> {
    pub spe: &'a S,
    pub task: Record<'a, S, Task>,
    pub stream: Stream<'a, S>,
    pub arena: Scalar<'a, S>,
    arena_bytes: u32,
}

impl SpeProgram for Worker {
    const CODE_BYTES: u32 = 20 * 1024;

    async fn run<S: Spe>(&self, spe: &S) {
        let (free, task) = (spe.free_bytes(), Task::alloc(spe, "task"));
        let stream = Stream::new(spe, "basket buffers", block_bytes(free), Tag(0));
        let arena_bytes = arena_within(free);
        let arena = spe.alloc::<u8>("candidates and counts", arena_bytes as usize).start();
        let mut runner = TaskRunner { spe, task, stream, arena, arena_bytes };
        loop {
            let address = spe.spu_read_in_mbox().await;
            if spe.unlikely(address.is_zero()) {
                return;
            }
            spe.mfc_get(task.start(), address, spe.spu_read_in_mbox().await, TAG).await;
            spe.mfc_wait(1 << TAG).await;
            let kind = task.get(Task::KIND);
            if spe.likely(kind.eq(kind::COUNT_CANDIDATES)) {
                runner.count_candidates(self.0).await;
            } else if spe.likely(kind.eq(kind::COUNT_ITEMS)) {
                runner.count_items().await;
            } else if spe.likely(kind.eq(kind::BUILD_TILE)) {
                bitmaps::build_tile(&mut runner).await;
            } else {
                bitmaps::count_in_tiles(&runner).await;
            }
            spe.spu_write_out_mbox(1).await;
            spe.jump();
        }
    }
}

impl<'a, S: Spe> TaskRunner<'a, S> {
    /// Zeroes at least `bytes`, in steps of 64.
    pub fn clear(&self, start: Scalar<'a, S>, bytes: Scalar<'a, S>) {
        let zero = self.spe.splat(0u32);
        for at in self.spe.range(start, start + bytes, 64) {
            unroll::<4>(|quad| at.store_vector(16 * quad as i32, zero));
        }
    }

    pub async fn open_baskets(&mut self) {
        self.stream.open(self.task.get(Task::INPUT), self.task.get(Task::INPUT_BYTES)).await;
    }

    /// Counts single items. When their counts do not fit, each pass takes a range of them.
    async fn count_items(&mut self) {
        let (spe, counts) = (self.spe, self.arena);
        let (items, capacity, id_bits) =
            (self.task.get(Task::COUNT), spe.scalar(self.arena_bytes / 16 - 4), spe.scalar(!FLAG));
        for done in spe.range(0, items, capacity).unhinted() {
            let (first, count) = (done + 1, (items - done).min(capacity));
            self.clear(counts, count * 16);
            self.open_baskets().await;
            while let Some(block) = self.stream.next().await {
                for quad in spe.range(block.start, block.end, 16) {
                    // Padding and other passes' items go to a spare count past the last.
                    let words = [0, 4, 8, 12].each(|offset| quad.load_word(offset));
                    let indices = words.each(|word| word & id_bits).each(|item| item - first);
                    let offsets = indices.each(|index| index.min(count)).each(|index| index * 16);
                    for place in offsets.each(|offset| counts + offset) {
                        place.store_slot(0, place.load_slot(0) + 1);
                    }
                }
            }
            transfer::<S, TAG>(
                opcode::PUT,
                counts,
                self.task.get(Task::OUTPUT) + done * 16,
                count * 16,
            )
            .await;
        }
    }

    /// Counts candidates, as many at a time as fit. Every batch reads all the task's baskets.
    async fn count_candidates(&mut self, kernel: Kernel) {
        let (spe, task) = (self.spe, self.task);
        let (total, most, row_bytes) =
            (task.get(Task::COUNT), task.get(Task::BATCH), task.get(Task::ROW_BYTES));
        let room = (most + subset::LARGEST_GROUP) * row_bytes;
        for done in spe.range(0, total, most).unhinted() {
            let count = (total - done).min(most);
            let batch = subset::Batch {
                rows: self.arena,
                carried: self.arena + room,
                counts: self.arena + room * 2,
                count,
                length: task.get(Task::LENGTH),
            };
            self.open_baskets().await;
            transfer::<S, TAG>(
                opcode::GET,
                batch.rows,
                task.get(Task::LIST) + done * row_bytes,
                count * row_bytes,
            )
            .await;
            self.clear(batch.counts, count * 16);
            batch.begin(kernel, row_bytes);
            while let Some(block) = self.stream.next().await {
                batch.count_block(kernel, &block);
            }
            transfer::<S, TAG>(
                opcode::PUT,
                batch.counts,
                task.get(Task::OUTPUT) + done * 16,
                count * 16,
            )
            .await;
        }
    }
}
