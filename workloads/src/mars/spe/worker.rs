//! The worker on each SPE: it takes lists of tasks until it gets an empty one.

use super::reader::Reader;
use super::{Buffer, Chunk, Emitter, Values, merge, padded, runs, tag, transfer};
use crate::mars::MapReduce;
use crate::mars::job::Functions;
use crate::mars::settings::Plan;
use crate::mars::task::{Task, kind};
use cellsim_core::program::*;
use std::pin::Pin;

const FRAMEWORK_CODE_BYTES: u32 = 20 * 1024;

/// The framework with the jobs of both passes. A run of one pass names its job twice.
pub(in crate::mars) struct Worker<'j, A, B, const PASSES: u32> {
    pub first: &'j A,
    pub second: &'j B,
    pub plan: Plan,
}

impl<A: MapReduce, B: MapReduce, const PASSES: u32> SpeProgram for Worker<'_, A, B, PASSES> {
    const CODE_BYTES: u32 = FRAMEWORK_CODE_BYTES + A::CODE_BYTES + (PASSES - 1) * B::CODE_BYTES;

    async fn run<S: Spe>(&self, spe: &S) {
        serve(spe, self.plan, [self.first, self.second]).await;
    }
}

/// What a worker has while it does a task.
pub(in crate::mars) struct TaskRunner<'a, S: Spe> {
    pub spe: &'a S,
    pub plan: Plan,
    pub job: &'a dyn Functions<S>,
    pub task: Record<'a, S, Task>,
}

/// A message is the start and the end of a list of tasks.
#[inline(never)]
fn serve<'a, S: Spe>(
    spe: &'a S,
    plan: Plan,
    [first, second]: [&'a dyn Functions<S>; 2],
) -> Pin<Box<dyn Future<Output = ()> + 'a>> {
    Box::pin(async move {
        let task = Task::at(padded(spe, "task", Task::BYTES));
        loop {
            let start = spe.spu_read_in_mbox().await;
            if spe.unlikely(start.is_zero()) {
                return;
            }
            let end = spe.spu_read_in_mbox().await;
            for address in spe.range(start, end, Task::BYTES).unhinted() {
                transfer(opcode::GET, task.start(), address, spe.scalar(Task::BYTES)).await;
                let job = if spe.likely(task.get(Task::PASS).is_zero()) { first } else { second };
                let answer = TaskRunner { spe, plan, job, task }.perform().await;
                let place = task.address(Task::ANSWER);
                place.store_vector(0, answer);
                transfer(opcode::PUT, place, address + Task::ANSWER.offset(), spe.scalar(16)).await;
            }
            spe.spu_write_out_mbox(1).await;
            spe.jump();
        }
    })
}

impl<'a, S: Spe> TaskRunner<'a, S> {
    async fn perform(&self) -> Vector<'a, S> {
        let (_frame, kind) = (self.spe.frame(), self.task.get(Task::KIND));
        let is = |wanted: u32| self.spe.unlikely(kind.eq(wanted));
        if is(kind::MERGE) {
            merge::merge_level(self).await
        } else if is(kind::SORT) {
            runs::sort_runs(self).await
        } else if self.spe.unlikely(kind.ge(kind::REDUCE_COUNT)) {
            self.reduce(is(kind::REDUCE)).await
        } else {
            self.map(is(kind::MAP)).await
        }
    }

    async fn map(&self, writes: bool) -> Vector<'a, S> {
        let TaskRunner { spe, plan, task, .. } = *self;
        let (mut out, entry) = (Emitter::new(plan, "map", task, writes), padded(spe, "chunk", 16));
        for listed in spe.range(task.get(Task::INPUT), task.get(Task::INPUT_END), 16).unhinted() {
            transfer(opcode::GET, entry, listed, spe.scalar(16)).await;
            self.map_chunk(|| entry.load_vector(0), &mut out, writes).await;
        }
        out.finish().await
    }

    /// `entry` loads the chunk's start, its end, its file and that file's start.
    pub async fn map_chunk(
        &self,
        entry: impl FnOnce() -> Vector<'a, S>,
        out: &mut Emitter<'a, S>,
        writes: bool,
    ) {
        let TaskRunner { spe, plan, job, task } = *self;
        let (_frame, reader) = (spe.frame(), Reader::new(spe, plan, tag::READER));
        let mut chunk = Chunk::open(reader, task, entry()).await;
        job.map(!writes, &mut chunk, out).await;
        chunk.reader.close().await;
    }

    async fn reduce(&self, writes: bool) -> Vector<'a, S> {
        let mut out = Emitter::new(self.plan, "reduce", self.task, writes);
        self.reduce_groups(&mut out, writes).await;
        out.finish().await
    }

    pub async fn reduce_groups(&self, out: &mut Emitter<'a, S>, writes: bool) {
        let TaskRunner { spe, plan, job, task } = *self;
        let mut values = Values { reader: Reader::new(spe, plan, tag::READER), at_first: true };
        values.reader.open(task.get(Task::INPUT), task.get(Task::INPUT_END)).await;
        // The window may move past the key while its values are read.
        let mut key = Buffer::new(spe, plan.longest_pair(), plan.simd);
        while let Some(first) = values.reader.pair().await {
            let _frame = spe.frame();
            key.clear().push(first.key(plan.simd));
            values.at_first = true;
            job.reduce(!writes, key.text(), &mut values, out).await;
            while values.next().await.is_some() {
                spe.jump();
            }
        }
    }
}
