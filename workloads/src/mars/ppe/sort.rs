//! Directing the sort: runs in each local store, then merges within each partition.

use super::dispatcher::Dispatcher;
use super::{Span, allocate};
use crate::mars::settings::Plan;
use crate::mars::task::{Task, kind};
use cellsim_core::program::*;

/// A range of digests, which becomes one reduce task.
struct Partition {
    /// The list of its runs.
    runs: Span,
    /// Its place in either of the two spaces that the merges alternate between.
    offset: u32,
    bytes: u32,
}

/// Sorts the map's output, with the help of as much memory at `spare`. Gives the partitions.
pub(super) async fn sort<P: Ppe>(
    dispatcher: &Dispatcher<'_, P>,
    mapped: &[Span],
    spare: u32,
    plan: Plan,
) -> Vec<Span> {
    let _frame = dispatcher.ppe.frame();
    let pieces = sort_runs(dispatcher, mapped, plan).await;
    let mut partitions = gather(dispatcher.ppe, &pieces, dispatcher.reduce_tasks);
    let mut sorted = vec![spare..spare; partitions.len()];
    let spaces = [spare, mapped.first().map_or(spare, |first| first.start)];
    for level in 0.. {
        // The first level moves even a single run, since the second overwrites the map's output.
        let least_runs = if level == 0 { 1 } else { 2 };
        let mut sizes = vec![0; partitions.len()];
        for (task, partition) in partitions.iter_mut().enumerate() {
            let runs = partition.runs.len() as u32 / 16;
            if runs >= least_runs {
                let start = spaces[level % 2] + partition.offset;
                dispatcher.describe(task, kind::MERGE, partition.runs.clone());
                dispatcher.set(task, Task::OUTPUT, start);
                partition.runs.end = partition.runs.start + 16 * runs.div_ceil(2);
                sorted[task] = start..start + partition.bytes;
                sizes[task] = partition.bytes as usize;
            }
        }
        if sizes.iter().all(|size| *size == 0) {
            break;
        }
        dispatcher.run_largest_first(&sizes, dispatcher.reduce_groups).await;
    }
    sorted
}

/// Has each map task's output sorted into runs. Gives the lists of their pieces.
async fn sort_runs<P: Ppe>(
    dispatcher: &Dispatcher<'_, P>,
    mapped: &[Span],
    plan: Plan,
) -> Vec<Span> {
    let mut lists = Vec::new();
    for (task, output) in mapped.iter().enumerate() {
        // Any two runs in a row fill an area, and a piece has at least one quadword.
        let most_runs = 2 * (output.len() / plan.area as usize + 1);
        let most_pieces = (most_runs * dispatcher.reduce_tasks).min(output.len() / 16);
        let list = allocate(dispatcher.ppe, "pieces of runs", 16 * most_pieces);
        dispatcher.describe(task, kind::SORT, output.clone());
        dispatcher.set(task, Task::OUTPUT, list);
        dispatcher.set(task, Task::PIECES_END, list);
        lists.push(list);
    }
    let sizes: Vec<_> = mapped.iter().map(Span::len).collect();
    dispatcher.run_largest_first(&sizes, dispatcher.map_groups).await;
    let end = |task| dispatcher.ppe.reveal(dispatcher.task(task).get(Task::PIECES_END));
    lists.into_iter().enumerate().map(|(task, list)| list..end(task)).collect()
}

/// Lists the pieces by partition, in their order: a counting sort.
fn gather<P: Ppe>(ppe: &P, lists: &[Span], partitions: usize) -> Vec<Partition> {
    // For each partition: the size of its list, which becomes the place of its next entry; its bytes.
    let tallies = ppe.alloc::<Quads>("partitions", partitions).start();
    let each_tally = || ppe.range(tallies, tallies + 16 * partitions as u32, 16);
    let each_piece = || lists.iter().flat_map(|list| ppe.range(list.start, list.end, 16));
    each_tally().for_each(|tally| tally.store_vector(0, ppe.splat(0u32)));
    for piece in each_piece() {
        piece.prefetch(256);
        let (tally, bytes) =
            (tallies + piece.load_word(8) * 16, piece.load_word(4) - piece.load_word(0));
        tally.store_word(0, tally.load_word(0) + 16);
        tally.store_word(4, tally.load_word(4) + bytes);
    }
    let mut entry = ppe.alloc::<u8>("runs", lists.iter().map(Span::len).sum()).start();
    let mut offset = ppe.scalar(0);
    let mut gathered = Vec::new();
    for tally in each_tally() {
        let (end, bytes) = (entry + tally.load_word(0), tally.load_word(4));
        tally.store_word(0, entry);
        gathered.push(Partition {
            runs: ppe.reveal(entry)..ppe.reveal(end),
            offset: ppe.reveal(offset),
            bytes: ppe.reveal(bytes),
        });
        (entry, offset) = (end, offset + bytes);
    }
    for piece in each_piece() {
        let tally = tallies + piece.load_word(8) * 16;
        let entry = tally.load_word(0);
        entry.store_vector(0, piece.load_vector::<u32>(0));
        tally.store_word(0, entry + 16);
    }
    gathered
}
