//! Similarity score, and matrix multiplication in the paper's form: a pair for each element.

use super::{matrix_input, staged_matrices};
use crate::mars::matrix::Matrix;
use crate::mars::{Chunk, Counter, Emitter, Input, MapReduce, Sort};
use cellsim_core::program::*;

/// Floats in one round of the vector loop.
const ROUND: usize = 16;
const BLOCK_BYTES: u32 = 16 * 1024;
const TAG: u32 = 8;

type Floats<'a, S> = Vector<'a, S, f32>;

/// Takes each row of one matrix with each row of another. The key is the element's index in the
/// result, and the value the dot product or the cosine.
pub(in crate::mars) struct Dots {
    pub cosine: bool,
}

impl Dots {
    pub fn input(left: &Matrix, right: &Matrix) -> Input {
        matrix_input(left.rows, [left, right], (1, ROUND))
    }

    /// The element for the rows at `a` and `b`, in word 0.
    #[inline(never)]
    fn element<'a, S: Spe>(
        &self,
        [a, b]: [Scalar<'a, S>; 2],
        bytes: Scalar<'a, S>,
        simd: bool,
    ) -> Floats<'a, S> {
        let _call = a.cpu().call();
        if !self.cosine {
            return sums(a, b, bytes, simd, [(0, 1)])[0];
        }
        let [product, a_squared, b_squared] = sums(a, b, bytes, simd, [(0, 1), (0, 0), (1, 1)]);
        product * inverse_root(a_squared) * inverse_root(b_squared)
    }
}

/// For each of `products`, which picks two of the rows `a` and `b`, their dot product in word 0.
fn sums<'a, S: Spe, const N: usize>(
    a: Scalar<'a, S>,
    b: Scalar<'a, S>,
    bytes: Scalar<'a, S>,
    simd: bool,
    products: [(usize, usize); N],
) -> [Floats<'a, S>; N] {
    let spe = a.cpu();
    let mut partial = [[spe.splat(0f32); 4]; N];
    // Both loops keep four sums going, so that they differ only in the width of an operation.
    let mut accumulate = |loaded: [[Floats<'a, S>; 2]; 4]| {
        for (sums, (left, right)) in partial.iter_mut().zip(products) {
            for (sum, rows) in sums.iter_mut().zip(&loaded) {
                *sum = spu_madd(rows[left], rows[right], *sum);
            }
        }
    };
    if simd {
        for done in spe.range(0, bytes, 4 * ROUND as u32) {
            let (a, b) = (a + done, b + done);
            accumulate([0, 16, 32, 48].each(|at| [a.load_vector(at), b.load_vector(at)]));
        }
    } else {
        for done in spe.range(0, bytes, 16) {
            // A scalar float is rotated into the preferred slot.
            let quads = [a.load_indexed(done), b.load_indexed(done)];
            let placed = |at: u32| [spu_rlqwbyte(quads[0], at), spu_rlqwbyte(quads[1], at)];
            accumulate([quads, placed(4), placed(8), placed(12)]);
        }
    }
    let mut totals = partial.each(|[w, x, y, z]| (w + x) + (y + z));
    if simd {
        totals = totals.each(|total| total + spu_rlqwbyte(total, 8));
        totals = totals.each(|total| total + spu_rlqwbyte(total, 4));
    }
    totals
}

/// The estimate with one Newton step; 0 for 0, so that an empty document resembles nothing.
fn inverse_root<S: Spe>(square: Floats<'_, S>) -> Floats<'_, S> {
    let spe = square.cpu();
    let zero = spe.splat(0f32);
    let estimate = spu_sel(zero, spu_rsqrte(square), spu_cmpgt(square, zero));
    let error = spu_nmsub(square * estimate, estimate, spe.splat(1f32));
    spu_madd(error, estimate * spe.splat(0.5f32), estimate)
}

impl MapReduce for Dots {
    const SORT: Sort = Sort::None;

    async fn map_count<'a, S: Spe>(
        &self,
        chunk: &mut Chunk<'a, S>,
        sizes: &mut Counter<'_, 'a, S>,
    ) {
        let ([_, right], rows) = (staged_matrices(chunk).await, chunk.items());
        for _ in chunk.spe().range(0, (rows.end - rows.start) * right.rows, 1) {
            sizes.add(4, 4);
        }
    }

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let (spe, [left, right]) = (chunk.spe(), staged_matrices(chunk).await);
        let (row_bytes, pair) = (left.row_bytes, spe.alloc::<Slot>("element", 4).start() + 16);
        let room = (spe.free_bytes() / 3) & !127;
        if spe.unlikely(row_bytes.gt(room)) {
            let message = "a row of {} bytes does not fit the {} that the local store has for it; \
                           enlarge it with --set spe.local_store_kib=N";
            spe.fail_with(message, &[row_bytes, spe.scalar(room)]);
        }
        let [own, mut arriving, mut spare] =
            [(); 3].each(|()| spe.alloc::<u8>("rows", room as usize).start());
        let mut block_bytes = row_bytes;
        while chunk.is_coalesced() && spe.unlikely((block_bytes * 2).le(room.min(BLOCK_BYTES))) {
            block_bytes *= 2;
        }
        let (key, value) = (chunk.bytes_at(pair, 4), chunk.bytes_at(pair + 16, 4));
        let (rows, right_bytes) = (chunk.items(), right.rows * row_bytes);
        let size_at = |done: Scalar<'a, S>| (right_bytes - done.min(right_bytes)).min(block_bytes);
        let mut index = rows.start * right.rows;
        for row in spe.range(rows.start, rows.end, 1).unhinted() {
            spe.mfc_large(own, left.start + row * row_bytes, row_bytes, TAG, opcode::GET).await;
            spe.mfc_large(arriving, right.start, size_at(spe.scalar(0)), TAG, opcode::GET).await;
            for done in spe.range(0, right_bytes, block_bytes).unhinted() {
                spe.mfc_wait(1 << TAG).await;
                let (block, next) = (arriving, done + block_bytes);
                (arriving, spare) = (spare, arriving);
                spe.mfc_large(arriving, right.start + next, size_at(next), TAG, opcode::GET).await;
                for other in spe.range(block, block + size_at(done), row_bytes).unhinted() {
                    pair.store_slot(0, index);
                    pair.store_vector(16, self.element([own, other], row_bytes, chunk.is_simd()));
                    out.emit(key, value).await;
                    index += 1;
                }
            }
        }
    }
}
