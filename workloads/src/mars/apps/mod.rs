//! The paper's applications. They use nothing but the framework's public API.

mod dots;
mod links;
mod logs;
mod matches;
mod references;
mod tiles;
mod words;

pub(super) use dots::Dots;
pub(super) use links::{FOREIGN_ELEMENTS, HTML_ONLY_ELEMENTS, InvertedIndex, TEXT_ELEMENTS};
pub(super) use logs::{Ranking, Requests, ViewsOfUrl};
pub(super) use matches::{LONGEST_PATTERN, StringMatch};
pub(super) use tiles::{TILE, Tiles};
pub(super) use words::{WordCount, folded_letter, is_mark};

use super::matrix::Matrix;
use super::{Chunk, Input};
use cellsim_core::program::*;

/// The matrices follow a header of one line.
const MATRIX_HEADER_BYTES: u32 = 128;

/// Two matrices as a table. Each is padded with zeros to a multiple of `grain`, in rows and columns.
/// The header has the left one's rows and row bytes, and the same of the right one.
fn matrix_input(items: usize, matrices: [&Matrix; 2], grain: (usize, usize)) -> Input {
    let shapes = matrices.map(|matrix| {
        [matrix.rows.next_multiple_of(grain.0), 4 * matrix.columns.next_multiple_of(grain.1)]
    });
    let mut table: Vec<u8> =
        shapes.as_flattened().iter().flat_map(|size| (*size as u32).to_be_bytes()).collect();
    table.resize(MATRIX_HEADER_BYTES as usize, 0);
    table.reserve_exact(shapes.iter().map(|[rows, row_bytes]| rows * row_bytes).sum());
    for (matrix, [rows, row_bytes]) in matrices.into_iter().zip(shapes) {
        let start = table.len();
        for (index, row) in matrix.each_row().enumerate() {
            table.extend(row.iter().flat_map(|entry| entry.to_be_bytes()));
            table.resize(start + (index + 1) * row_bytes, 0);
        }
        table.resize(start + rows * row_bytes, 0);
    }
    Input::items(items as u32).with_table(table)
}

/// A matrix in main memory.
struct Staged<'a, S: Spe> {
    start: Scalar<'a, S>,
    rows: Scalar<'a, S>,
    row_bytes: Scalar<'a, S>,
}

/// The two matrices of [`matrix_input`].
async fn staged_matrices<'a, S: Spe>(chunk: &Chunk<'a, S>) -> [Staged<'a, S>; 2] {
    let header = chunk.table(16).await.address();
    let staged = |start, offset| Staged {
        start,
        rows: header.load_word(offset),
        row_bytes: header.load_word(offset + 4),
    };
    let left = staged(chunk.table_address() + MATRIX_HEADER_BYTES, 0);
    let right = staged(left.start + left.rows * left.row_bytes, 8);
    [left, right]
}
