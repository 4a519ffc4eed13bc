//! The first half of the sort: a map task's pairs become sorted runs, in place.

use super::buffer::shortest;
use super::pair::Pair;
use super::worker::TaskRunner;
use super::writer::{self, write_pair, write_quads};
use super::{bitonic, padded, quad_of, tag, transfer};
use crate::mars::task::{SAME_KEY, Task};
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// A sort word is the top of a digest above the number of the pair's first quadword. That keeps
/// equal keys in their order.
const PLACE_BITS: u32 = 12;
const PLACE_MASK: u32 = (1 << PLACE_BITS) - 1;
const PIECE_BLOCK_BYTES: u32 = 256;

/// As many pairs as the local store holds at once.
struct Run<'w, 'a, S: Spe> {
    runner: &'w TaskRunner<'a, S>,
    pairs: Scalar<'a, S>,
    place_mask: Scalar<'a, S>,
    words: Scalar<'a, S>,
    /// The sort words in order, a quadword each.
    slots: Scalar<'a, S>,
    slots_end: Scalar<'a, S>,
    most_pairs: u32,
    number_slot: Scalar<'a, S>,
}

/// Sorts the task's input. For each run and partition that has pairs, it lists the piece's start,
/// end and partition at the task's output. It gives the end of that list.
pub(super) async fn sort_runs<'a, S: Spe>(runner: &TaskRunner<'a, S>) -> Vector<'a, S> {
    let TaskRunner { spe, plan, task, .. } = *runner;
    let most_pairs = 1 << (plan.area / 16).ilog2();
    let slots = padded(spe, "sorted order", 16 * most_pairs);
    let mut run = Run {
        runner,
        pairs: padded(spe, "run", plan.area),
        place_mask: spe.scalar(PLACE_MASK),
        words: padded(spe, "sort words", 4 * most_pairs),
        slots,
        slots_end: slots,
        most_pairs,
        number_slot: padded(spe, "number", 16),
    };
    let (mut next, end) = (task.get(Task::INPUT), task.get(Task::INPUT_END));
    let mut sorted = writer::open(next, plan.write_block, tag::WRITER);
    let mut pieces = writer::open(task.get(Task::OUTPUT), PIECE_BLOCK_BYTES, tag::SECOND_WRITER);
    while spe.unlikely(next.lt(end)) {
        let bytes = (end - next).min(plan.area);
        transfer(opcode::GET, run.pairs, next, bytes).await;
        next += run.sort(bytes);
        run.mark_groups();
        run.write(&mut sorted, &mut pieces).await;
    }
    sorted.finish().await;
    pieces.finish().await;
    spu_promote(pieces.position())
}

#[inlined]
impl<'a, S: Spe> Run<'_, 'a, S> {
    /// Sorts the whole pairs among the first `bytes` by their sort words, and gives their size.
    #[inline(never)]
    fn sort(&mut self, bytes: Scalar<'a, S>) -> Scalar<'a, S> {
        let _call = self.runner.spe.call();
        let TaskRunner { spe, plan, job, .. } = *self.runner;
        let (stop, full) = (self.pairs + bytes, self.words + 4 * self.most_pairs);
        let (mut at, mut word, each_pair) = (self.pairs, self.words, spe.hinted_loop());
        loop {
            let pair = Pair::at(at);
            if spe.unlikely(pair.end.gt(stop)) {
                break;
            }
            let place = (at - self.pairs) >> 4;
            let digest = job.digest(pair.key(plan.simd)) & !SAME_KEY;
            at.store_word(0, digest);
            word.store_word(0, digest.and_not(self.place_mask) | place);
            (at, word) = (pair.end, word + 4);
            if !each_pair.repeat_if(at.lt(stop) & word.lt(full)) {
                break;
            }
        }
        let count = (word - self.words) >> 2;
        bitonic::sort(self.words, count, self.slots);
        self.slots_end = self.slots + count * 16;
        at - self.pairs
    }

    fn pair_of(&self, word: Scalar<'a, S>) -> Pair<'a, S> {
        Pair::at(self.pairs + (word & self.place_mask) * 16)
    }

    fn order(&self, a: Pair<'a, S>, b: Pair<'a, S>) -> Scalar<'a, S> {
        a.order(b, self.runner.job, self.runner.plan.simd)
    }

    /// Marks each pair that repeats a key. Where different keys share the top of a digest and are
    /// out of order, it first sorts them apart.
    #[inline(never)]
    fn mark_groups(&self) {
        let _call = self.runner.spe.call();
        let spe = self.runner.spe;
        let (mut tie, mut slot, each_pair) = (self.slots, self.slots + 16, spe.hinted_loop());
        while each_pair.repeat_if(slot.lt(self.slots_end)) {
            let (earlier, word) = (slot.load_slot(-16), slot.load_slot(0));
            if spe.unlikely((earlier ^ word).gt(self.place_mask)) {
                (tie, slot) = (slot, slot + 16);
                continue;
            }
            let pair = self.pair_of(word);
            let order = self.order(self.pair_of(earlier), pair);
            if spe.unlikely(order.gt_signed(0)) {
                self.sort_tie(tie);
                slot = tie + 16;
                continue;
            }
            pair.at.store_word(0, pair.mark | order.eq(0).mask() & SAME_KEY);
            slot += 16;
        }
    }

    /// Shell-sorts the stretch from `first` that shares the top of its digest, and unmarks it.
    #[inline(never)]
    fn sort_tie(&self, first: Scalar<'a, S>) {
        let _call = self.runner.spe.call();
        let (spe, shared) = (self.runner.spe, first.load_slot(0));
        let differs =
            |slot: &Scalar<'a, S>| spe.unlikely((slot.load_slot(0) ^ shared).gt(self.place_mask));
        let end = spe.range(first, self.slots_end, 16).find(differs).unwrap_or(self.slots_end);
        // Gaps of 2ⁿ - 1 slots.
        let mut gap = (spe.scalar(u32::MAX >> 1) >> (end - first).leading_zeros()) & !15;
        while spe.unlikely(gap.is_nonzero()) {
            for slot in spe.range(first + gap, end, 16).unhinted() {
                let (word, mut hole, each_step) = (slot.load_slot(0), slot, spe.unhinted_loop());
                let pair = self.pair_of(word);
                loop {
                    let other = (hole - gap).load_slot(0);
                    let order = self.order(self.pair_of(other), pair);
                    if spe.unlikely(!(order.gt_signed(0) | order.eq(0) & other.gt(word))) {
                        break;
                    }
                    hole.store_slot(0, other);
                    hole -= gap;
                    if !each_step.repeat_if(hole.ge(first + gap)) {
                        break;
                    }
                }
                hole.store_slot(0, word);
            }
            gap = (gap >> 1) & !15;
        }
        for slot in spe.range(first, end, 16) {
            let pair = self.pair_of(slot.load_slot(0));
            pair.at.store_word(0, pair.mark & !SAME_KEY);
        }
        // A `compare` that contradicts itself would have this stretch sorted for ever.
        for slot in spe.range(first + 16, end, 16) {
            let [a, b] = [-16, 0].each(|offset| self.pair_of(slot.load_slot(offset)));
            if spe.unlikely(self.order(a, b).gt_signed(0)) {
                spe.fail(crate::mars::job::NO_ORDER);
            }
        }
    }

    /// Folds the values from `slot` to the end of its group into `total`, and moves past them.
    #[inline(never)]
    fn fold_group(&self, slot: &mut Scalar<'a, S>, mut total: Scalar<'a, S>) -> Scalar<'a, S> {
        let _call = self.runner.spe.call();
        let TaskRunner { spe, plan, job, .. } = *self.runner;
        let each_value = spe.hinted_loop();
        loop {
            total = job.combine(total, self.pair_of(slot.load_slot(0)).value(plan.simd).number());
            *slot += 16;
            if !each_value.repeat_if(self.continues_group(*slot)) {
                return total;
            }
        }
    }

    fn continues_group(&self, slot: Scalar<'a, S>) -> Condition<'a, S> {
        let inside = slot.lt(self.slots_end);
        let word = inside.select(slot, self.slots).load_slot(0);
        self.pair_of(word).continues_group() & inside
    }

    async fn write(&self, sorted: &mut OutStream<'a, S>, pieces: &mut OutStream<'a, S>) {
        let TaskRunner { spe, plan, job, task } = *self.runner;
        let (partitions, combines) = (task.get(Task::PARTITIONS), plan.combiner && job.combines());
        let partition_of = |pair: Pair<'a, S>| (pair.mark >> 16).mul16(partitions) >> 16;
        let (mut slot, mut start) = (self.slots, sorted.position());
        let mut partition = partition_of(self.pair_of(slot.load_slot(0)));
        let each_pair = spe.hinted_loop();
        while each_pair.repeat_if(slot.lt(self.slots_end)) {
            let pair = self.pair_of(slot.load_slot(0));
            let own = partition_of(pair);
            slot += 16;
            if spe.unlikely(own.ne(partition)) {
                pieces.push(quad_of([start, sorted.position(), partition])).await;
                (start, partition) = (sorted.position(), own);
            }
            if combines && spe.unlikely(self.continues_group(slot)) {
                let total = self.fold_group(&mut slot, pair.value(plan.simd).number());
                let value = shortest(self.number_slot, total);
                write_pair(sorted, pair.mark, pair.key(plan.simd), value).await;
                each_pair.hint();
            } else {
                write_quads(sorted, pair.at, pair.end).await;
            }
        }
        pieces.push(quad_of([start, sorted.position(), partition])).await;
    }
}
