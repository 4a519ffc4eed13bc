//! The master's side of the tasks: the cells in main memory, and handing out work on them.

use super::key::words;
use super::layout::{BUCKETS, PAYLOAD_BYTES, Task};
use super::worker::{Budget, TABLE_BYTES};
use crate::array_partition::cells::{Cells, Keys};
use crate::offload;
use cellsim_core::EffAddr;
use cellsim_core::program::*;

/// The fields of a task that is yet to be written, with their values.
pub(super) type Assignment = Vec<(Field<Task>, u32)>;

/// Cells that lie side by side in one of the two buffers. Dividing them moves them to the same
/// place in the other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub buffer: usize,
    pub start: u32,
    pub count: u32,
}

/// One worker's share of a span, and the room for its counts.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub span: Span,
    pub counts: u32,
}

pub(super) struct Dispatcher<'a, P: Ppe> {
    pub ppe: &'a P,
    pub cells: &'a Cells,
    pub keys: &'a Keys,
    pub budget: Budget,
    pub record_bytes: u32,
    buffers: [u32; 2],
    tasks: Scalar<'a, P>,
    counts: u32,
    tables: u32,
}

impl<'a, P: Ppe> Dispatcher<'a, P> {
    pub fn new(ppe: &'a P, cells: &'a Cells, keys: &'a Keys) -> Self {
        let record_bytes =
            (PAYLOAD_BYTES + keys.bytes() * cells.dimensions() as u32).next_multiple_of(16);
        let room = |name, each: u32, count: usize| {
            ppe.reveal(ppe.alloc::<u8>(name, each as usize * count).start())
        };
        Dispatcher {
            ppe,
            cells,
            keys,
            budget: Budget::of(ppe.machine()),
            record_bytes,
            tasks: ppe.alloc::<u8>("tasks", Task::BYTES as usize * ppe.workers()).start(),
            counts: room("counts", 4 * BUCKETS, ppe.workers()),
            tables: room("levels of the tree", TABLE_BYTES, ppe.workers()),
            buffers: [(); 2].map(|()| room("cells", record_bytes, cells.len())),
        }
    }

    pub fn address(&self, span: Span) -> u32 {
        self.buffers[span.buffer] + span.start * self.record_bytes
    }

    /// One of the tables, of which there are as many as workers.
    pub fn table(&self, index: usize) -> u32 {
        self.tables + index as u32 * TABLE_BYTES
    }

    pub fn key_offset(&self, axis: usize) -> u32 {
        PAYLOAD_BYTES + axis as u32 * self.keys.bytes()
    }

    /// Fills the first buffer. Like all file input, this is not charged.
    pub fn load(&self, cells: impl Iterator<Item = usize>, payload: impl Fn(usize) -> u64) -> Span {
        const BATCH_WORDS: usize = 1 << 14;
        let (record_words, key_words) =
            (self.record_bytes as usize / 4, self.keys.bytes() as usize / 4);
        let (mut batch, mut address, mut cells) =
            (Vec::new(), u64::from(self.buffers[0]), cells.peekable());
        while let Some(cell) = cells.next() {
            let end = batch.len() + record_words;
            batch.extend(words(payload(cell)));
            for (axis, &coordinate) in self.cells.point(cell).iter().enumerate() {
                batch.extend(words(self.keys.key(axis, coordinate)).into_iter().take(key_words));
            }
            batch.resize(end, 0);
            if end >= BATCH_WORDS || cells.peek().is_none() {
                self.ppe.memory().write_words(EffAddr(address), batch.drain(..));
                address += 4 * end as u64;
            }
        }
        Span { buffer: 0, start: 0, count: self.cells.len() as u32 }
    }

    /// The cells in the order of their file, each with its number.
    pub fn load_input(&self) -> Span {
        self.load(0..self.cells.len(), |cell| (cell as u64) << 32)
    }

    /// Divides the `index`-th of `spans` that are worked on together among its share of the workers.
    pub fn slices(&self, span: Span, index: usize, spans: usize) -> Vec<Slice> {
        let share = self.ppe.workers() / spans;
        let blocks = (span.count * self.record_bytes).div_ceil(self.budget.block_bytes);
        let pieces = share.min(blocks as usize).max(1);
        let edge = |piece: usize| (span.count as usize * piece / pieces) as u32;
        let slice = |piece: usize| Slice {
            span: Span {
                start: span.start + edge(piece),
                count: edge(piece + 1) - edge(piece),
                ..span
            },
            counts: self.counts + (index * share + piece) as u32 * 4 * BUCKETS,
        };
        (0..pieces).map(slice).collect()
    }

    /// A task that reads `span`.
    pub fn task(
        &self,
        kind: u32,
        span: Span,
        output: u32,
        fields: &[(Field<Task>, u32)],
    ) -> Assignment {
        let common = [
            (Task::KIND, kind),
            (Task::INPUT, self.address(span)),
            (Task::INPUT_BYTES, span.count * self.record_bytes),
            (Task::OUTPUT, output),
            (Task::TABLE_BYTES, 0),
        ];
        [&common, fields].concat()
    }

    async fn assign(&self, worker: usize, fields: &Assignment) {
        let task = Task::at(self.tasks + Task::BYTES * worker as u32);
        let low_mask = if self.keys.narrow { 0 } else { u32::MAX };
        task.fill([
            (Task::RECORD_BYTES, self.record_bytes),
            (Task::LOW_MASK, low_mask),
            (Task::KEY_BYTES, self.keys.bytes()),
        ]);
        task.fill(fields.iter().copied());
        self.ppe.send(worker, task.start()).await;
    }

    /// Gives each task to the next worker that is free, and waits for them all.
    pub async fn perform(&self, tasks: &[Assignment]) {
        let assign = async |worker, task| self.assign(worker, task).await;
        offload::hand_out(self.ppe, self.ppe.workers(), tasks, assign).await;
    }

    /// Gives each task to the worker that it names, and waits for them all.
    pub async fn perform_on(&self, tasks: &[(usize, Assignment)]) {
        for (worker, task) in tasks {
            self.assign(*worker, task).await;
        }
        offload::wait_for(self.ppe, tasks.len()).await;
    }
}
