//! Phase one within a local store: the k-d tree of a part, by quickselect.
//!
//! The cuts go out in preorder, each as its key, its key's offset in a record, and the number of
//! cells below it. A part of at most k cells gives none.

use super::key::Key;
use super::layout::{NO_CUT, Task};
use super::worker::TaskRunner;
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// An entry is a cell's key on the current axis, and in this lane the address of its record.
const RECORD: usize = 2;

/// A range of entries.
struct Part<'a, C: Cpu> {
    start: Scalar<'a, C>,
    end: Scalar<'a, C>,
}

/// Moves the entries with keys below `bound` to the front, without a branch, and returns their end.
#[inline(never)]
fn partition<'a, C: Cpu>(
    start: Scalar<'a, C>,
    end: Scalar<'a, C>,
    bound: Key<'a, C>,
) -> Scalar<'a, C> {
    let _call = start.cpu().call();
    let mut front = start;
    for at in start.cpu().range(start, end, 16) {
        let (entry, displaced) = (at.load_vector::<u32>(0), front.load_vector::<u32>(0));
        at.store_vector(0, displaced);
        front.store_vector(0, entry);
        front += Key::in_lanes(entry, 0).below(bound).mask() & 16;
    }
    front
}

struct Builder<'a, C: Cpu> {
    task: Record<'a, C, Task>,
    low_mask: Scalar<'a, C>,
    random: Scalar<'a, C>,
}

#[inlined]
impl<'a, C: Cpu> Builder<'a, C> {
    /// A random entry's key, since sorted input is common and would defeat a fixed choice.
    fn pivot(&mut self, start: Scalar<'a, C>, end: Scalar<'a, C>) -> Key<'a, C> {
        self.random = self.random.mul16(25_173) + 13_849;
        let index = self.random.mul16(((end - start) >> 4).min(0xffff)) >> 16;
        Key::in_lanes(start.load_indexed(index * 16), 0)
    }

    /// Divides a part between two distinct keys at `offset`, as near its middle as possible.
    /// Returns the cut and where the second half starts, unless all the keys are equal.
    #[inline(never)]
    fn halve(
        &mut self,
        part: &Part<'a, C>,
        offset: Scalar<'a, C>,
    ) -> Option<(Key<'a, C>, Scalar<'a, C>)> {
        let _call = offset.cpu().call();
        let cpu = offset.cpu();
        for at in cpu.range(part.start, part.end, 16) {
            let record = at.load_word(4 * RECORD as i32);
            at.store_vector(0, Key::load(record + offset, self.low_mask).with(record, record));
        }
        let middle = ((part.start + part.end) >> 1) & !15;
        let (mut start, mut end) = (part.start, part.end);
        // Narrows down to the run of keys that equal the median.
        let median = loop {
            let pivot = self.pivot(start, end);
            let lesser_end = partition(start, end, pivot);
            if cpu.unlikely(middle.lt(lesser_end)) {
                end = lesser_end;
                continue;
            }
            let next = pivot.next(self.low_mask);
            // No key follows the greatest, so the next one wraps round.
            let equal_end = pivot.below(next).select(partition(lesser_end, end, next), end);
            if cpu.likely(middle.lt(equal_end)) {
                (start, end) = (lesser_end, equal_end);
                break pivot;
            }
            start = equal_end;
        };
        let (before, after) = (start - part.start, part.end - end);
        if cpu.unlikely((before | after).is_zero()) {
            return None;
        }
        Some(if cpu.likely(before.ge(after)) {
            (median, start)
        } else {
            (median.next(self.low_mask), end)
        })
    }

    fn next_axis(&self, offset: Scalar<'a, C>) -> Scalar<'a, C> {
        let next = offset + self.task.get(Task::KEY_BYTES);
        next.eq(self.task.get(Task::KEYS_END)).select(self.task.get(Task::FIRST_KEY), next)
    }

    /// Writes the cuts from `cuts` upwards and returns their end. The parts that wait are stacked
    /// down from `room_end`; each will give one cut, so the two never meet.
    #[inline(never)]
    fn build(
        &mut self,
        whole: Part<'a, C>,
        mut cuts: Scalar<'a, C>,
        room_end: Scalar<'a, C>,
    ) -> Scalar<'a, C> {
        let _call = cuts.cpu().call();
        let (cpu, most_bytes) = (cuts.cpu(), self.task.get(Task::CHUNK_SIZE) * 16);
        let (mut waiting, parts) = (room_end - 16, cpu.unhinted_loop());
        let entry =
            |part: &Part<'a, C>, axis| Key { high: part.start, low: part.end }.with(axis, axis);
        waiting.store_vector(0, entry(&whole, self.task.get(Task::KEY)));
        while parts.repeat_if(waiting.lt(room_end)) {
            let [start, end, first] = [0, 4, 8].each(|offset| waiting.load_word(offset));
            waiting += 16;
            let (part, mut axis) = (Part { start, end }, first);
            let halves = loop {
                if let Some(halves) = self.halve(&part, axis) {
                    break Some(halves);
                }
                axis = self.next_axis(axis);
                if cpu.unlikely(axis.eq(first)) {
                    break None;
                }
            };
            cuts += 16;
            let Some((cut, middle)) = halves else {
                cuts.store_vector(-16, cpu.splat(NO_CUT));
                continue;
            };
            cuts.store_vector(-16, cut.with(axis, (middle - start) >> 4));
            for half in [Part { start: middle, end }, Part { start, end: middle }] {
                if cpu.likely((half.end - half.start).gt(most_bytes)) {
                    waiting -= 16;
                    waiting.store_vector(0, entry(&half, self.next_axis(first)));
                }
            }
        }
        cuts
    }
}

impl<S: Spe> TaskRunner<'_, S> {
    pub async fn build_subtree(&self) {
        let (spe, task, bytes) = (self.spe, self.task, self.task.get(Task::INPUT_BYTES));
        self.get(self.arena, task.get(Task::INPUT), bytes).await;
        let start = self.arena + bytes;
        let mut end = start;
        for record in spe.range(self.arena, start, task.get(Task::RECORD_BYTES)) {
            end.store_vector(0, spu_splats::<S, u32>(record));
            end += 16;
        }
        let mut builder = Builder { task, low_mask: task.get(Task::LOW_MASK), random: bytes };
        let cuts_end = builder.build(Part { start, end }, end, end + (end - start));
        self.put(end, task.get(Task::OUTPUT), cuts_end - end).await;
    }
}
