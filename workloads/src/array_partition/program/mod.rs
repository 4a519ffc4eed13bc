//! The Cell program: it builds a method's tree, sends the cells down it, and answers queries.

mod buckets;
mod dispatcher;
mod key;
mod layout;
mod medians;
mod routing;
mod scan;
mod store;
mod subtree;
mod worker;

use super::cells::Bounds;
use super::tree::Tree;
use super::{Chunking, Method, grids};
use crate::offload;
use cellsim_core::program::*;
use cellsim_core::{Options, Outcome};
use dispatcher::Dispatcher;
use medians::Goal;
use store::Store;

pub(super) struct Layout {
    pub tree: Tree,
    /// The cells in each leaf, from first to last.
    pub sizes: Vec<u32>,
    /// The numbers of the cells, chunk by chunk.
    pub members: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum QueryKind {
    /// Returns the cells in a box.
    Range,
    /// Returns their number and the sum of their values.
    Aggregate,
}

impl QueryKind {
    pub fn name(self) -> &'static str {
        if self == QueryKind::Range { "range" } else { "aggregate" }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reply {
    pub cells: u64,
    pub sum: f64,
    /// The coordinates and value of each cell, if they were asked for.
    pub matches: Vec<Vec<f64>>,
}

/// All the queries, asked in one way.
pub(super) struct QueryRun {
    pub kind: QueryKind,
    pub replies: Vec<Reply>,
    /// On the PPE's clock.
    pub time: u64,
    pub chunks_read: u64,
    /// By each worker.
    pub cells_read: Vec<u64>,
}

/// With a layout, it only answers the queries.
struct Master<'a>(&'a Chunking, Option<Layout>);

impl Master<'_> {
    async fn tree<P: Ppe>(&self, dispatcher: &Dispatcher<'_, P>) -> Tree {
        let Chunking { cells, keys, chunk_size, method, expected, .. } = self.0;
        let (dimensions, chunks) = (cells.dimensions(), cells.len().div_ceil(*chunk_size as usize));
        let equal = |shape: Vec<f64>| Tree::grid(&grids::equal_cuts(keys, &shape, chunks));
        let first_only = |axis: usize| if axis == 0 { 1.0 } else { f64::INFINITY };
        match method {
            Method::Kd => {
                dispatcher.build_tree(&Goal { axes: 0..dimensions, chunk_size: *chunk_size }).await
            }
            Method::Regular => equal(vec![1.0; dimensions]),
            Method::Sliced => equal((0..dimensions).map(first_only).collect()),
            Method::Workload => equal(grids::query_shape(keys, expected)),
            Method::Directional => {
                let mut cuts = Vec::new();
                for (axis, levels) in grids::halvings(keys, chunks).into_iter().enumerate() {
                    let chunk_size = cells.len().div_ceil(1 << levels) as u32;
                    cuts.push(
                        dispatcher
                            .build_tree(&Goal { axes: axis..axis + 1, chunk_size })
                            .await
                            .top_cuts(levels),
                    );
                }
                Tree::grid(&cuts)
            }
        }
    }
}

impl PpeProgram for Master<'_> {
    type Output = (Layout, Vec<QueryRun>);

    async fn run<P: Ppe>(self, ppe: &P) -> Self::Output {
        let dispatcher = Dispatcher::new(ppe, &self.0.cells, &self.0.keys);
        let layout = match self.1 {
            Some(layout) => layout,
            None => {
                let tree = self.tree(&dispatcher).await;
                let (members, counts) = dispatcher.distribute(&tree).await;
                Layout { sizes: tree.leaves().map(|leaf| counts[leaf]).collect(), tree, members }
            }
        };
        let (queries, mut runs): (&[Bounds], _) = (&self.0.queries, Vec::new());
        if !queries.is_empty() {
            let store = Store::new(&dispatcher, &layout);
            for kind in [QueryKind::Range, QueryKind::Aggregate] {
                runs.push(store.run(kind, queries, self.0.matches.is_some()).await);
            }
        }
        offload::dismiss(ppe).await;
        (layout, runs)
    }
}

pub(super) fn run(
    chunking: &Chunking,
    layout: Option<Layout>,
    options: &Options,
) -> Outcome<(Layout, Vec<QueryRun>)> {
    cellsim_core::run(options, Master(chunking, layout), &worker::Worker)
}
