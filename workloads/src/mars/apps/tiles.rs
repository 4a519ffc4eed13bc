//! Blocked matrix multiplication: a pair for each tile of the product.

use super::{Staged, matrix_input, staged_matrices};
use crate::mars::matrix::Matrix;
use crate::mars::{Chunk, Counter, Emitter, Input, MapReduce, Sort};
use cellsim_core::program::*;

/// A tile has this many rows and columns.
pub(in crate::mars) const TILE: usize = 64;
const ROW_BYTES: u32 = 4 * TILE as u32;
const TILE_BYTES: u32 = ROW_BYTES * TILE as u32;
const LIST_BYTES: u32 = 8 * TILE as u32;
/// The kernel loads one row past a tile.
const SPACING: u32 = TILE_BYTES + ROW_BYTES;
/// Two tiles and their DMA lists.
const STAGE_BYTES: u32 = 2 * (SPACING + LIST_BYTES);
/// The part of the product that stays in registers: rows, and quadwords in each.
const ROWS: usize = 8;
const QUADS: usize = 4;
const TAG: u32 = 8;

/// The key is the row and the column of the tile's corner, and the value its floats.
pub(in crate::mars) struct Tiles;

impl Tiles {
    pub fn input(left: &Matrix, right: &Matrix) -> Input {
        let tiles = left.rows.div_ceil(TILE) * right.columns.div_ceil(TILE);
        matrix_input(tiles, [left, right], (TILE, TILE))
    }
}

impl MapReduce for Tiles {
    const SORT: Sort = Sort::None;

    async fn map_count<'a, S: Spe>(
        &self,
        chunk: &mut Chunk<'a, S>,
        sizes: &mut Counter<'_, 'a, S>,
    ) {
        let tiles = chunk.items();
        chunk.spe().range(tiles.start, tiles.end, 1).for_each(|_| sizes.add(8, TILE_BYTES));
    }

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let (spe, matrices) = (chunk.spe(), staged_matrices(chunk).await);
        let (depth, width) = (matrices[1].rows, matrices[1].row_bytes >> 2);
        let (product, mut key) =
            (spe.alloc::<u8>("product", SPACING as usize), out.small_buffer(8));
        let [mut arriving, mut spare] =
            [(); 2].each(|()| spe.alloc::<u8>("factors", STAGE_BYTES as usize).start());
        let (product, tiles) = (product.start(), chunk.items());
        let (mut row, mut column) = (spe.scalar(0), tiles.start * TILE as u32);
        for _ in spe.range(tiles.start, tiles.end, 1).unhinted() {
            while spe.unlikely(column.ge(width)) {
                (row, column) = (row + TILE as u32, column - width);
            }
            fetch(arriving, &matrices, [row, spe.scalar(0), column]).await;
            let zero = spe.splat(0f32);
            for at in spe.range(product, product + TILE_BYTES, 128) {
                (0..8).for_each(|quad| at.store_vector(16 * quad, zero));
            }
            for inner in spe.range(0, depth, TILE as u32).unhinted() {
                spe.mfc_wait(1 << TAG).await;
                let (factors, next) = (arriving, inner + TILE as u32);
                (arriving, spare) = (spare, arriving);
                if spe.likely(next.lt(depth)) {
                    fetch(arriving, &matrices, [row, next, column]).await;
                }
                multiply_add(factors, factors + SPACING, product);
            }
            key.clear().push_word(row).push_word(column);
            out.emit(key.text(), chunk.bytes_at(product, TILE_BYTES)).await;
            column += TILE as u32;
        }
    }
}

/// Starts to gather the left tile at (`row`, `inner`) and the right one at (`inner`, `column`).
async fn fetch<'a, S: Spe>(
    stage: Scalar<'a, S>,
    [left, right]: &[Staged<'a, S>; 2],
    [row, inner, column]: [Scalar<'a, S>; 3],
) {
    let spe = stage.cpu();
    for (side, matrix, row, column) in [(0, left, row, inner), (1, right, inner, column)] {
        let (corner, list) = (
            matrix.start + row * matrix.row_bytes + column * 4,
            stage + (2 * SPACING + side * LIST_BYTES),
        );
        let first = spu_insert(corner, spe.splat(ROW_BYTES), 1);
        let mut elements = spu_insert(corner + matrix.row_bytes, first, 3);
        let step = spu_splats::<S, u32>(matrix.row_bytes * 2) & spe.vector([0, !0, 0, !0u32]);
        for at in spe.range(list, list + LIST_BYTES, 16) {
            at.store_vector(0, elements);
            elements += step;
        }
        spe.mfc_getl(stage + side * SPACING, list, LIST_BYTES, TAG).await;
    }
}

/// `product += left × right`, for tiles.
#[inline(never)]
fn multiply_add<'a, S: Spe>(left: Scalar<'a, S>, right: Scalar<'a, S>, product: Scalar<'a, S>) {
    let _call = left.cpu().call();
    let spe = left.cpu();
    let splats = [0, 1, 2, 3].each(|lane| spe.splat(0x0001_0203u32 + lane * 0x0404_0404).cast());
    for rows in spe.range(0, TILE_BYTES, ROWS as u32 * ROW_BYTES).unhinted() {
        for columns in spe.range(0, ROW_BYTES, 16 * QUADS as u32).unhinted() {
            multiply_block(left + rows, right + columns, product + rows + columns, &splats);
        }
    }
}

/// Each multiply-add in the even pipe has beside it, in the odd pipe, a load or a shuffle for the
/// next step. The host's loops over constants are unrolled code.
fn multiply_block<'a, S: Spe>(
    left: Scalar<'a, S>,
    mut right: Scalar<'a, S>,
    product: Scalar<'a, S>,
    splats: &[Vector<'a, S, u8>; 4],
) {
    use std::array::from_fn;
    let offset = |row: usize, quad: usize| (row * ROW_BYTES as usize + 16 * quad) as i32;
    let mut lefts: [Vector<S, f32>; ROWS] = from_fn(|row| left.load_vector(offset(row, 0)));
    let mut rights: [_; QUADS] = from_fn(|quad| right.load_vector(offset(0, quad)));
    let mut factors = lefts.each(|quad| spu_shuffle(quad, quad, splats[0]));
    let mut sums: [[Vector<S, f32>; QUADS]; ROWS] =
        from_fn(|row| from_fn(|quad| product.load_vector(offset(row, quad))));
    for at in left.cpu().range(left, left + ROW_BYTES, 16) {
        for lane in 0..4 {
            let current = rights;
            for row in 0..ROWS {
                let factor = factors[row];
                for quad in 0..QUADS {
                    sums[row][quad] = spu_madd(factor, current[quad], sums[row][quad]);
                    match quad {
                        0 => {
                            factors[row] =
                                spu_shuffle(lefts[row], lefts[row], splats[(lane + 1) % 4])
                        }
                        1 if row < QUADS => rights[row] = right.load_vector(offset(lane + 1, row)),
                        2 if lane == 2 => lefts[row] = at.load_vector(offset(row, 1)),
                        _ => {}
                    }
                }
            }
        }
        right += 4 * ROW_BYTES;
    }
    for (row, sums) in sums.iter().enumerate() {
        sums.iter()
            .enumerate()
            .for_each(|(quad, sum)| product.store_vector(offset(row, quad), *sum));
    }
}
