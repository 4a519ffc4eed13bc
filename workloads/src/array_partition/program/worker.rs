//! The worker on each SPE: it takes tasks until it gets an empty one.

use super::layout::{BUCKETS, Task, kind};
use crate::offload;
use cellsim_core::Machine;
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// The tag of every transfer but the stream's.
const TAG: u32 = 2;
/// A multiple of a line and of every size of record, so that no record straddles two blocks.
const BLOCK_UNIT: u32 = 1920;
/// The task, the table, the counters and their packed copy.
const FIXED_BYTES: u32 = Task::BYTES + TABLE_BYTES + BUCKETS * (16 + 4);
pub(super) const TABLE_BYTES: u32 = 2048;

pub(super) struct Worker;

/// How the local store is shared out.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub block_bytes: u32,
    pub arena_bytes: u32,
}

impl Budget {
    fn within(free: u32) -> Budget {
        let block_bytes = (free / 16 / BLOCK_UNIT).clamp(1, 8) * BLOCK_UNIT;
        let left = free.saturating_sub(FIXED_BYTES + 2 * block_bytes + 256) & !127;
        Budget { block_bytes, arena_bytes: left.max(4 * block_bytes) }
    }

    pub fn of(machine: &Machine) -> Budget {
        Budget::within(offload::free_bytes(machine, Worker::CODE_BYTES))
    }

    /// The cells of a part that can be split within the local store. Each has its record, an entry
    /// to shuffle, and room for a cut.
    pub fn subtree_cells(&self, record_bytes: u32) -> u32 {
        self.arena_bytes / (record_bytes + 32)
    }

    /// What the buckets of a scatter share, after a mark for each record of a block.
    pub fn bucket_bytes(&self) -> u32 {
        self.arena_bytes - self.block_bytes
    }
}

pub(super) struct TaskRunner<'a, S: Spe> {
    pub spe: &'a S,
    pub budget: Budget,
    pub task: Record<'a, S, Task>,
    pub stream: Stream<'a, S>,
    pub table: Scalar<'a, S>,
    /// A quadword for each bucket, and a word for each.
    pub counters: Scalar<'a, S>,
    pub packed: Scalar<'a, S>,
    pub arena: Scalar<'a, S>,
}

impl SpeProgram for Worker {
    const CODE_BYTES: u32 = 12 * 1024;

    async fn run<S: Spe>(&self, spe: &S) {
        let budget = Budget::within(spe.free_bytes());
        let bytes = |name, count: u32| spe.alloc::<u8>(name, count as usize).start();
        let mut runner = TaskRunner {
            spe,
            budget,
            task: Task::alloc(spe, "task"),
            stream: Stream::new(spe, "cell buffers", budget.block_bytes, Tag(0)),
            table: bytes("levels of the tree", TABLE_BYTES),
            counters: bytes("counters", 16 * BUCKETS),
            packed: bytes("packed counters", 4 * BUCKETS),
            arena: bytes("cells and buckets", budget.arena_bytes),
        };
        let tasks = spe.unhinted_loop();
        while let remote = spe.spu_read_in_mbox().await
            && tasks.repeat_if(remote.is_nonzero())
        {
            runner.get(runner.task.start(), remote, Task::BYTES).await;
            runner
                .get(runner.table, runner.task.get(Task::TABLE), runner.task.get(Task::TABLE_BYTES))
                .await;
            let kind = runner.task.get(Task::KIND);
            if spe.likely(kind.eq(kind::QUERY)) {
                runner.answer_query().await;
            } else if spe.likely(kind.eq(kind::SUBTREE)) {
                runner.build_subtree().await;
            } else if spe.likely(kind.eq(kind::SCATTER)) {
                runner.scatter().await;
            } else {
                runner.count().await;
            }
            spe.spu_write_out_mbox(1).await;
        }
    }
}

impl<'a, S: Spe> TaskRunner<'a, S> {
    pub async fn get(
        &self,
        local: Scalar<'a, S>,
        remote: Scalar<'a, S>,
        bytes: impl Operand<'a, S>,
    ) {
        offload::transfer::<S, TAG>(opcode::GET, local, remote, bytes).await;
    }

    pub async fn start_put(
        &self,
        local: Scalar<'a, S>,
        remote: Scalar<'a, S>,
        bytes: Scalar<'a, S>,
    ) {
        self.spe.mfc_large(local, remote, bytes, TAG, opcode::PUT).await;
    }

    pub async fn finish_puts(&self) {
        self.spe.mfc_wait(1 << TAG).await;
    }

    pub async fn put(
        &self,
        local: Scalar<'a, S>,
        remote: Scalar<'a, S>,
        bytes: impl Operand<'a, S>,
    ) {
        offload::transfer::<S, TAG>(opcode::PUT, local, remote, bytes).await;
    }

    pub async fn open_input(&mut self) {
        self.stream.open(self.task.get(Task::INPUT), self.task.get(Task::INPUT_BYTES)).await;
    }
}

/// Copies a record. Most are one quadword, and then no branch is taken.
#[inlined]
pub(super) fn copy_record<'a, C: Cpu>(
    to: Scalar<'a, C>,
    from: Scalar<'a, C>,
    bytes: Scalar<'a, C>,
) {
    let (quads, mut offset) = (to.cpu().unhinted_loop(), to.cpu().scalar(0));
    loop {
        to.store_indexed(offset, from.load_indexed::<u32>(offset));
        offset += 16;
        if !quads.repeat_if(offset.lt(bytes)) {
            return;
        }
    }
}
