//! Queries on the PPE: it finds the chunks that meet a box, and their owners scan them.
//!
//! The chunks that hold cells are dealt out to the workers in turn, as an array database deals them
//! out to its nodes. An uneven layout therefore shows as an uneven load.

use super::dispatcher::{Dispatcher, Span};
use super::key::{Key, words};
use super::layout::{Task, kind};
use super::{Layout, QueryKind, QueryRun, Reply};
use crate::array_partition::cells::Bounds;
use cellsim_core::EffAddr;
use cellsim_core::program::*;

/// Each worker has a line for its reply, and another for the master's notes on it.
const LINE: u32 = 128;
/// Offsets in those notes: the end of the worker's list, and the bytes of the chunks on it.
const LIST_END: i32 = 0;
const LISTED_BYTES: i32 = 4;

/// A layout in main memory, ready for queries.
pub(super) struct Store<'a, P: Ppe> {
    dispatcher: &'a Dispatcher<'a, P>,
    /// A node is its cut, the offset of its axis in a box, and the offset of its first child. A leaf
    /// is its chunk's address and size, the offset of its owner's notes, and zero.
    nodes: Scalar<'a, P>,
    stack: Scalar<'a, P>,
    notes: Scalar<'a, P>,
    replies: u32,
    /// For each worker, its list of chunks and the room for the cells that it finds.
    lists: Vec<u32>,
    matches: Vec<u32>,
}

impl<'a, P: Ppe> Store<'a, P> {
    /// Loads the stored chunks and their tree, which stands for reading them from a file.
    pub fn new(dispatcher: &'a Dispatcher<'a, P>, layout: &Layout) -> Self {
        let (ppe, workers, tree) = (dispatcher.ppe, dispatcher.ppe.workers(), &layout.tree);
        dispatcher.load(layout.members.iter().map(|&cell| cell as usize), |cell| {
            dispatcher.cells.values[cell].to_bits()
        });
        let mut nodes = vec![[0; 4]; tree.nodes.len()];
        for (entry, node) in nodes.iter_mut().zip(&tree.nodes) {
            if let (Some([first, _]), [high, low]) = (node.children(), words(node.cut)) {
                *entry = [high, low, 16 * u32::from(node.axis), 16 * first as u32];
            }
        }
        let (mut owned, mut start, mut dealt) = (vec![0; workers], 0, 0);
        for (leaf, &count) in tree.leaves().zip(&layout.sizes).filter(|(_, count)| **count > 0) {
            let (address, owner) =
                (dispatcher.address(Span { buffer: 0, start, count }), dealt % workers);
            nodes[leaf] = [address, count * dispatcher.record_bytes, owner as u32 * LINE, 0];
            (owned[owner], start, dealt) = (owned[owner] + count, start + count, dealt + 1);
        }
        let room = |name, quads: usize| ppe.alloc::<Slot>(name, quads).start();
        let matches_of = |worker| {
            dispatcher.address(Span { buffer: 1, start: owned[..worker].iter().sum(), count: 0 })
        };
        Store {
            dispatcher,
            nodes: ppe.stage("tree", nodes.as_flattened().iter().copied()).start(),
            stack: room("search stack", usize::from(tree.heights()[0]) + 2),
            notes: room("notes", workers * LINE as usize / 16),
            replies: ppe.reveal(room("replies", workers * LINE as usize / 16)),
            lists: (0..workers)
                .map(|_| ppe.reveal(room("chunk list", dealt / workers + 2)))
                .collect(),
            matches: (0..workers).map(matches_of).collect(),
        }
    }

    /// Puts each chunk that meets the box at `sides` on its owner's list.
    #[inline(never)]
    fn list_chunks(&self, sides: Scalar<'a, P>) {
        let _call = self.dispatcher.ppe.call();
        let (ppe, mut top) = (self.dispatcher.ppe, self.stack + 4);
        self.stack.store_word(0, 0);
        let visits = ppe.hinted_loop();
        while visits.repeat_if(top.gt(self.stack)) {
            top -= 4;
            let node = self.nodes + top.load_word(0);
            let [first, second, offset, children] = [0, 4, 8, 12].map(|word| node.load_word(word));
            if ppe.unlikely(children.is_zero()) {
                let notes = self.notes + offset;
                let end = notes.load_word(LIST_END);
                end.store_word(0, first);
                end.store_word(4, second);
                notes.store_word(LIST_END, end + (second.is_nonzero().mask() & 16));
                notes.store_word(LISTED_BYTES, notes.load_word(LISTED_BYTES) + second);
                continue;
            }
            let (cut, side) = (Key { high: first, low: second }, sides + offset);
            let [low, high] =
                [0, 8].map(|at| Key { high: side.load_word(at), low: side.load_word(at + 4) });
            for (child, is_met) in [(children + 16, !high.below(cut)), (children, low.below(cut))] {
                top.store_word(0, child);
                top += is_met.mask() & 4;
            }
        }
    }

    async fn ask(&self, query: &Bounds, run: &mut QueryRun, keeps_cells: bool) -> Reply {
        let (dispatcher, ppe, mut reply) = (self.dispatcher, self.dispatcher.ppe, Reply::default());
        let sides = ppe.scalar(dispatcher.table(0));
        for (axis, side) in query.iter().enumerate() {
            let Some((low, high)) = dispatcher.keys.range(axis, *side) else { return reply };
            let quad = [words(low), words(high)].into_iter().flatten();
            (0..)
                .zip(quad)
                .for_each(|(word, value)| sides.store_word(16 * axis as i32 + 4 * word, value));
        }
        let notes = |worker: usize| self.notes + worker as u32 * LINE;
        for (worker, &list) in self.lists.iter().enumerate() {
            notes(worker).store_word(LIST_END, list);
            notes(worker).store_word(LISTED_BYTES, 0);
        }
        self.list_chunks(sides);

        let mut tasks = Vec::new();
        for (worker, &list) in self.lists.iter().enumerate() {
            let list_bytes = notes(worker).load_word(LIST_END) - list;
            if ppe.unlikely(list_bytes.is_zero()) {
                continue;
            }
            run.chunks_read += u64::from(ppe.reveal(list_bytes) / 16);
            run.cells_read[worker] += u64::from(
                ppe.reveal(notes(worker).load_word(LISTED_BYTES)) / dispatcher.record_bytes,
            );
            let task = vec![
                (Task::KIND, kind::QUERY),
                (Task::INPUT, list),
                (Task::INPUT_BYTES, ppe.reveal(list_bytes)),
                (Task::TABLE, dispatcher.table(0)),
                (Task::TABLE_BYTES, 16 * query.len() as u32),
                (Task::OUTPUT, self.replies + worker as u32 * LINE),
                (
                    Task::MATCHES,
                    if run.kind == QueryKind::Range { self.matches[worker] } else { 0 },
                ),
            ];
            tasks.push((worker, task));
        }
        dispatcher.perform_on(&tasks).await;

        let mut sum = ppe.splat(0u32).cast::<f64>();
        for (worker, _) in tasks {
            let totals = ppe.scalar(self.replies + worker as u32 * LINE);
            let cells = ppe.reveal(totals.load_word(8));
            sum += totals.load_vector::<f64>(0);
            reply.cells += u64::from(cells);
            if keeps_cells && run.kind == QueryKind::Range {
                reply.matches.extend(self.read_matches(worker, cells));
            }
        }
        let [high, low] =
            [0, 1].map(|lane| u64::from(ppe.reveal(spu_extract(sum.cast::<u32>(), lane))));
        Reply { sum: f64::from_bits(high << 32 | low), ..reply }
    }

    /// The coordinates and the value of each cell that a worker returned.
    fn read_matches(&self, worker: usize, cells: u32) -> Vec<Vec<f64>> {
        let (dispatcher, address) = (self.dispatcher, EffAddr(self.matches[worker].into()));
        let number = |bytes: &[u8]| {
            (0..8).fold(0, |bits, at| bits << 8 | u64::from(bytes.get(at).copied().unwrap_or(0)))
        };
        let decode = |record: &[u8]| {
            let key = |axis: usize| {
                number(
                    &record[dispatcher.key_offset(axis) as usize..]
                        [..dispatcher.keys.bytes() as usize],
                )
            };
            let point = (0..dispatcher.cells.dimensions())
                .map(|axis| dispatcher.keys.coordinate(axis, key(axis)));
            point.chain([f64::from_bits(number(record))]).collect()
        };
        let records =
            dispatcher.ppe.memory().read_bytes(address, (cells * dispatcher.record_bytes) as usize);
        records.chunks(dispatcher.record_bytes as usize).map(decode).collect()
    }

    /// Answers the queries one after another.
    pub async fn run(&self, kind: QueryKind, queries: &[Bounds], keeps_cells: bool) -> QueryRun {
        let ppe = self.dispatcher.ppe;
        ppe.phase(&format!("{} queries", kind.name()));
        let (began, cells_read) = (ppe.clock(), vec![0; ppe.workers()]);
        let mut run = QueryRun { kind, replies: Vec::new(), time: 0, chunks_read: 0, cells_read };
        for query in queries {
            let reply = self.ask(query, &mut run, keeps_cells).await;
            run.replies.push(reply);
        }
        QueryRun { time: ppe.clock() - began, ..run }
    }
}
