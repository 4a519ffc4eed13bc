//! The second half of the sort: the runs of one partition, from every SPE, merge two by two.

use super::pair::Pair;
use super::reader::Reader;
use super::worker::TaskRunner;
use super::writer::{self, write_quads};
use super::{padded, quad_of, tag, transfer, words};
use crate::mars::settings::Plan;
use crate::mars::task::{SAME_KEY, Task};
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// Merges each two neighbours in the task's list of runs, and lists the results at its front.
pub(super) async fn merge_level<'a, S: Spe>(runner: &TaskRunner<'a, S>) -> Vector<'a, S> {
    let TaskRunner { spe, task, .. } = *runner;
    let plan = Plan { coalesced: true, ..runner.plan };
    let mut earlier = Reader::new(spe, plan, tag::READER);
    let mut later = Reader::new(spe, plan, tag::SECOND_READER);
    let mut merged = writer::open(task.get(Task::OUTPUT), plan.write_block, tag::WRITER);
    let (list, list_end) = (task.get(Task::INPUT), task.get(Task::INPUT_END));
    let (entries, mut result) = (padded(spe, "runs", 32), list);
    for entry in spe.range(list, list_end, 32).unhinted() {
        // The last of an odd number merges with an empty run.
        entries.store_vector(16, spe.splat(0u32));
        transfer(opcode::GET, entries, entry, (list_end - entry).min(32)).await;
        for (reader, offset) in [(&mut earlier, 0), (&mut later, 16)] {
            let [start, end, ..] = words(entries.load_vector(offset));
            reader.open(start, end).await;
        }
        let start = merged.position();
        merge(runner, [&mut earlier, &mut later], &mut merged).await;
        entries.store_vector(0, quad_of([start, merged.position()]));
        transfer(opcode::PUT, entries, result, spe.scalar(16)).await;
        result += 16;
    }
    merged.finish().await;
    spu_promote(result)
}

/// Only the first pair of each group is compared. On a tie the earlier run goes first.
async fn merge<'a, S: Spe>(
    runner: &TaskRunner<'a, S>,
    [earlier, later]: [&mut Reader<'a, S>; 2],
    merged: &mut OutStream<'a, S>,
) {
    let spe = runner.spe;
    let (mut a, mut b) = (earlier.pair().await, later.pair().await);
    let each_group = spe.hinted_loop();
    loop {
        let from_later = match (a, b) {
            (None, None) => return,
            (None, _) | (_, None) => a.is_none(),
            (Some(a), Some(b)) => {
                let order = a.order(b, runner.job, runner.plan.simd);
                if spe.unlikely(order.is_zero()) {
                    b.at.store_word(0, b.mark | SAME_KEY);
                }
                spe.unlikely(order.gt_signed(0))
            }
        };
        // After a tie, the marked pair is next in any case: the earlier run has only greater keys left.
        let (reader, head) =
            if from_later { (&mut *later, &mut b) } else { (&mut *earlier, &mut a) };
        while let Some(first) = *head {
            reader.at = end_of_group(first, reader.end);
            write_quads(merged, first.at, reader.at).await;
            *head = reader.pair().await;
            if !head.is_some_and(|next| spe.unlikely(next.continues_group())) {
                break;
            }
        }
        each_group.hint();
        each_group.repeat();
    }
}

/// The end of the pairs from `first` on that share its key and lie whole before `window_end`.
#[inlined]
fn end_of_group<'a, S: Spe>(first: Pair<'a, S>, window_end: Scalar<'a, S>) -> Scalar<'a, S> {
    let spe = window_end.cpu();
    let belongs = |pair: Pair<'a, S>| pair.continues_group() & pair.end.le(window_end);
    let mut next = Pair::at(first.end);
    if spe.unlikely(belongs(next)) {
        let each_pair = spe.hinted_loop();
        loop {
            next = Pair::at(next.end);
            if !each_pair.repeat_if(belongs(next)) {
                break;
            }
        }
    }
    next.at
}
