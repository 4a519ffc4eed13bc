//! `--algorithm tuned` on SPEs: vertical bitmaps, counted with `cntb`.
//!
//! The baskets are turned once into tiles. A tile covers a run of baskets and has a row of bits
//! for each frequent item, so a candidate's support is the population of the AND of its rows. A
//! tile fits the local store, and each worker counts all candidates over its own tiles.

use super::candidates::Level;
use super::layout::{BASKETS_PER_CUT, FLAG, Staged, Task, kind, share};
use super::master::{Counts, Dispatcher, Ranks};
use super::worker::{TAG, TaskRunner, arena_bytes};
use crate::offload::{self, transfer};
use cellsim_core::program::*;

const CUTS_PER_QUAD: usize = 128 / BASKETS_PER_CUT;
/// A row has a multiple of this many quadwords.
const STEP: usize = 4;
/// The most quadwords in a row, so that its population fits the halfword sums.
const WIDEST: usize = 256;

pub(super) struct Tiles<'a, P: Ppe> {
    start: Scalar<'a, P>,
    count: usize,
    width: u32,
    bytes: u32,
}

impl<'a, P: Ppe> Tiles<'a, P> {
    /// Has the workers build the tiles, unless there are too many items for one to fit.
    pub async fn build(
        dispatcher: &Dispatcher<'a, P>,
        baskets: &Staged,
        ranks: &Ranks<'a, P>,
    ) -> Option<Self> {
        let (ppe, workers) = (dispatcher.ppe, dispatcher.ppe.workers());
        let arena = arena_bytes(ppe.machine()) as usize;
        // Row 0 takes the infrequent items. While counting, it holds the AND of a prefix.
        let (rows, table_bytes) = (ranks.frequent() + 1, (4 * ranks.entries).next_multiple_of(16));
        let widest = (arena.checked_sub(table_bytes)?.min(arena * 3 / 4) / (16 * rows)).min(WIDEST)
            / STEP
            * STEP;
        if widest == 0 || rows > usize::from(u16::MAX) {
            return None;
        }
        ppe.phase("bitmaps");
        let quads = baskets.pieces().div_ceil(CUTS_PER_QUAD);
        let width =
            quads.div_ceil(quads.div_ceil(widest).next_multiple_of(workers)).next_multiple_of(STEP);
        let (count, bytes) = (quads.div_ceil(width), 16 * rows * width);
        let start = ppe.alloc::<u8>("bitmaps", count * bytes).start();
        offload::hand_out(ppe, workers, 0..count, async |worker, tile| {
            let fields = [
                (Task::KIND, kind::BUILD_TILE),
                (Task::LIST, ppe.reveal(ranks.of_item.start())),
                (Task::COUNT, ranks.entries as u32),
                (Task::TILE_BYTES, bytes as u32),
                (Task::TILE_WIDTH, width as u32),
                (Task::OUTPUT, ppe.reveal(start) + (tile * bytes) as u32),
            ];
            let cuts = width * CUTS_PER_QUAD;
            dispatcher.assign(worker, baskets.span(tile * cuts..(tile + 1) * cuts), &fields).await;
        })
        .await;
        Some(Tiles { start, count, width: width as u32, bytes: bytes as u32 })
    }

    pub async fn count(
        &self,
        dispatcher: &Dispatcher<'a, P>,
        level: &Level<'a, P>,
    ) -> Counts<'a, P> {
        let (ppe, tasks) = (dispatcher.ppe, dispatcher.ppe.workers().min(self.count));
        let counts = Counts::allocate(ppe, level.count, tasks);
        let batch = (arena_bytes(ppe.machine()) - self.bytes - 64) / (level.row_bytes() + 16);
        ppe.monitor().expect_bytes(
            (level.count.div_ceil(batch as usize) * self.count) as u64 * u64::from(self.bytes),
        );
        for worker in 0..tasks {
            let tiles = share(self.count, worker, tasks);
            let address = |tile: usize| ppe.reveal(self.start) + tile as u32 * self.bytes;
            let fields = [
                (Task::KIND, kind::COUNT_IN_TILES),
                (Task::LIST, ppe.reveal(level.rows)),
                (Task::COUNT, level.count as u32),
                (Task::LENGTH, level.length as u32),
                (Task::ROW_BYTES, level.row_bytes()),
                (Task::BATCH, batch),
                (Task::TILE_BYTES, self.bytes),
                (Task::TILE_WIDTH, self.width),
                (Task::OUTPUT, counts.address(worker, 0)),
            ];
            dispatcher.assign(worker, address(tiles.start)..address(tiles.end), &fields).await;
        }
        offload::wait_for(ppe, tasks).await;
        counts
    }
}

pub(super) async fn build_tile<S: Spe>(runner: &mut TaskRunner<'_, S>) {
    let (spe, task, tile) = (runner.spe, runner.task, runner.arena);
    let (tile_bytes, row_bytes, entries) =
        (task.get(Task::TILE_BYTES), task.get(Task::TILE_WIDTH) * 16, task.get(Task::COUNT));
    let ranks = Array::<S, u32>::new(tile + tile_bytes);
    runner.open_baskets().await;
    transfer::<S, TAG>(
        opcode::GET,
        ranks.start(),
        task.get(Task::LIST),
        (entries * 4).round_up(16),
    )
    .await;
    runner.clear(tile, tile_bytes);

    let (id_bits, spare) = (spe.scalar(!FLAG), entries - 1);
    let (mut basket, mut bit) = (spe.scalar(0), spe.vector([0u32, 0, 0, 1]));
    while let Some(block) = runner.stream.next().await {
        for quad in spe.range(block.start, block.end, 16) {
            let words = [0, 4, 8, 12].each(|offset| quad.load_word(offset));
            let (items, lasts) = (words.each(|word| word & id_bits), words.each(|word| word >> 31));
            let places = items
                .each(|item| item.min(spare))
                .each(|item| item * 4)
                .each(|offset| ranks.start() + offset);
            let rows = places.each(|place| place.load_word(0)).each(|rank| rank.mul16(row_bytes));
            let columns = lasts.each(|last| {
                let before = basket;
                basket += last;
                before >> 3
            });
            // A load drops the low four bits, which leaves the basket's quadword.
            for ((row, column), last) in
                rows.into_iter().zip(columns.each(|column| tile + column)).zip(lasts)
            {
                row.store_indexed(column, row.load_indexed(column) | bit);
                bit = spu_rlqw(bit, last);
            }
        }
    }
    transfer::<S, TAG>(opcode::PUT, tile, task.get(Task::OUTPUT), tile_bytes).await;
}

pub(super) async fn count_in_tiles<S: Spe>(runner: &TaskRunner<'_, S>) {
    let (spe, task, tile) = (runner.spe, runner.task, runner.arena);
    let (total, most, row_bytes) =
        (task.get(Task::COUNT), task.get(Task::BATCH), task.get(Task::ROW_BYTES));
    let (tile_bytes, tiles) = (task.get(Task::TILE_BYTES), task.get(Task::INPUT));
    let (rows, counts) = (tile + tile_bytes, tile + tile_bytes + most * row_bytes);
    for done in spe.range(0, total, most).unhinted() {
        let count = (total - done).min(most);
        transfer::<S, TAG>(
            opcode::GET,
            rows,
            task.get(Task::LIST) + done * row_bytes,
            count * row_bytes,
        )
        .await;
        rows.store_word(0, rows.load_word(0) | FLAG);
        runner.clear(counts, count * 16);
        for remote in spe.range(tiles, tiles + task.get(Task::INPUT_BYTES), tile_bytes).unhinted() {
            transfer::<S, TAG>(opcode::GET, tile, remote, tile_bytes).await;
            count_tile(task, tile, rows, counts, count);
        }
        transfer::<S, TAG>(opcode::PUT, counts, task.get(Task::OUTPUT) + done * 16, count * 16)
            .await;
    }
}

#[inline(never)]
fn count_tile<'a, S: Spe>(
    task: Record<'a, S, Task>,
    tile: Scalar<'a, S>,
    rows: Scalar<'a, S>,
    counts: Scalar<'a, S>,
    count: Scalar<'a, S>,
) {
    let _call = tile.cpu().call();
    let spe = tile.cpu();
    let (task, mut row) = (Task::at(task.start().load(spe)), rows.load(spe));
    let (row_bytes, last_item) = (task.get(Task::ROW_BYTES), task.get(Task::LENGTH) * 4 - 4);
    let (bitmap_bytes, zero, low_half) =
        (task.get(Task::TILE_WIDTH) * 16, spe.splat(0u16), spe.scalar(0xffff));
    let (prefix_end, step) = (tile + bitmap_bytes, 16 * STEP as u32);
    let load = |at: Scalar<'a, S>| -> [Vector<'a, S>; STEP] {
        unrolled(|quad| at.load_vector(16 * quad as i32))
    };
    let and = |a: [Vector<'a, S>; STEP], b: [Vector<'a, S>; STEP]| -> [Vector<'a, S>; STEP] {
        unrolled(|quad| a[quad] & b[quad])
    };

    for place in spe.range(counts, counts + count * 16, 16).unhinted() {
        let (first, last) = (row.load_slot(0), (row + last_item).load_word(0));
        let distance = last.mul16(bitmap_bytes);
        if spe.unlikely(first.ge(FLAG)) {
            let mut so_far = first.mul16(bitmap_bytes);
            for item in spe.range(row, row + last_item, 4).unhinted() {
                let other = item.load_word(0).mul16(bitmap_bytes);
                for at in spe.range(tile, prefix_end, step) {
                    let both = and(load(at + so_far), load(at + other));
                    unroll::<STEP>(|quad| at.store_vector(16 * quad as i32, both[quad]));
                }
                so_far = spe.scalar(0);
            }
        }
        let (mut sums, mut pending) = (zero, zero);
        for at in spe.range(tile, prefix_end, step) {
            let other = at + distance;
            let both = and(load(at), load(other));
            let [a, b, c, d] = both.each(|bits| spu_cntb(bits.cast()).cast::<u32>());
            sums += pending;
            pending = spu_sumb((a + b).cast(), (c + d).cast());
        }
        let mut sums = (sums + pending).cast::<u32>();
        sums += spu_rlqwbyte(sums, 8);
        let halves = spu_extract(sums + spu_rlqwbyte(sums, 4), 0);
        place.store_slot(0, place.load_slot(0) + (halves >> 16) + (halves & low_half));
        row += row_bytes;
    }
}
