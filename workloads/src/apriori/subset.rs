//! The subset tests: the paper's vector kernel, and the same test one item at a time.
//!
//! Both keep a group of candidates in registers while a block of baskets streams past, and neither
//! branches on the data. What a basket has matched so far is carried from block to block, so a
//! basket may be any length.

use super::Kernel;
use super::layout::FLAG;
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// The most candidates in a group. A short last group is filled with whatever follows it.
pub(super) const LARGEST_GROUP: u32 = 8;

/// Candidates in the local store.
pub(super) struct Batch<'a, S: Spe> {
    pub rows: Scalar<'a, S>,
    /// For each row, the items that the open basket has yet to match, or their number.
    pub carried: Scalar<'a, S>,
    pub counts: Scalar<'a, S>,
    pub count: Scalar<'a, S>,
    pub length: Scalar<'a, S>,
}

#[inlined]
impl<'a, S: Spe> Batch<'a, S> {
    fn load(&self, spe: &'a S) -> Self {
        let Batch { rows, carried, counts, count, length } = *self;
        Batch {
            rows: rows.load(spe),
            carried: carried.load(spe),
            counts: counts.load(spe),
            count,
            length,
        }
    }

    pub fn begin(&self, kernel: Kernel, row_bytes: Scalar<'a, S>) {
        for offset in self.rows.cpu().range(0, self.count * row_bytes, 16) {
            match kernel {
                Kernel::Vector => {
                    self.carried.store_indexed(offset, self.rows.load_indexed::<u32>(offset))
                }
                Kernel::Scalar => (self.carried + offset).store_slot(0, self.length),
            }
        }
    }

    /// Picks the code for the candidates' length. Groups are as large as it takes to hide latency.
    pub fn count_block(&self, kernel: Kernel, block: &Block<'a, S>) {
        let up_to = |length: u32| self.length.cpu().unlikely(self.length.le(length));
        match kernel {
            Kernel::Vector if up_to(4) => {
                self.in_groups(16, 8, block, vector::<S, 8, 1>, Some(vector::<S, 4, 1>))
            }
            Kernel::Vector if up_to(8) => self.in_groups(32, 4, block, vector::<S, 8, 2>, None),
            Kernel::Vector if up_to(12) => self.in_groups(48, 2, block, vector::<S, 6, 3>, None),
            Kernel::Vector if up_to(16) => self.in_groups(64, 2, block, vector::<S, 8, 4>, None),
            Kernel::Vector => self.in_groups(128, 1, block, vector::<S, 8, 8>, None),
            Kernel::Scalar if up_to(2) => {
                self.in_groups(16, 8, block, scalar::<S, 8, 2>, Some(scalar::<S, 4, 2>))
            }
            Kernel::Scalar if up_to(3) => {
                self.in_groups(16, 8, block, scalar::<S, 8, 3>, Some(scalar::<S, 4, 3>))
            }
            Kernel::Scalar if up_to(4) => self.in_groups(16, 4, block, scalar::<S, 4, 4>, None),
            Kernel::Scalar if up_to(6) => self.in_groups(32, 4, block, scalar::<S, 4, 6>, None),
            Kernel::Scalar if up_to(8) => self.in_groups(32, 4, block, scalar::<S, 4, 8>, None),
            Kernel::Scalar if up_to(12) => self.in_groups(48, 2, block, scalar::<S, 2, 12>, None),
            Kernel::Scalar if up_to(16) => self.in_groups(64, 2, block, scalar::<S, 2, 16>, None),
            Kernel::Scalar => self.in_groups(128, 2, block, scalar::<S, 2, 24>, None),
        }
    }

    /// `half` takes a last group that is at most half full.
    fn in_groups(
        &self,
        row_bytes: u32,
        size: u32,
        block: &Block<'a, S>,
        full: Test<'a, S>,
        half: Option<Test<'a, S>>,
    ) {
        let (spe, mut group) = (self.rows.cpu(), Batch { ..*self });
        for done in spe.range(0, self.count, size).unhinted() {
            match half {
                Some(half) if spe.unlikely((self.count - done).le(size / 2)) => half(&group, block),
                _ => full(&group, block),
            }
            group.rows += size * row_bytes;
            group.carried += size * row_bytes;
            group.counts += size * 16;
        }
    }
}

type Test<'a, S> = fn(&Batch<'a, S>, &Block<'a, S>);

/// Counts `R / W` candidates of `W` vectors each.
///
/// For each pair of vectors, four times: compare, clear the matched lanes, and rotate the candidate.
/// The rows are interleaved so that every rotation shares a cycle with a compare and nothing waits.
#[inline(never)]
#[inlined]
fn vector<'a, S: Spe, const R: usize, const W: usize>(group: &Batch<'a, S>, block: &Block<'a, S>) {
    let _call = group.rows.cpu().call();
    let spe = group.rows.cpu();
    let group = group.load(spe);
    let rotate = spe.vector([4u8, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3]);
    let (first_word, id_bits) = (spe.splat(0x0001_0203u32).cast(), spe.splat(!FLAG));
    let whole: [Vector<S>; R] = unrolled(|row| group.rows.load_vector(16 * row as i32));
    let mut left: [Vector<S>; R] = unrolled(|row| group.carried.load_vector(16 * row as i32));
    let mut counts = [id_bits; R];
    unroll::<R>(|index| {
        if index < R / W {
            counts[index] = group.counts.load_vector(16 * index as i32)
        }
    });

    let mut next: Vector<S> = block.start.load(spe).load_vector(0);
    for at in spe.range(block.start, block.end, 16) {
        let (items, flags) = (next & id_bits, spu_shuffle(next, next, first_word));
        let last = next >> 31;
        next = at.load_vector(16);
        let (mut matches, mut missing) = ([id_bits; R], [id_bits; R]);
        // Step `n` works on row `n % R` in round `n / R`.
        unroll::<40>(|n| {
            if n < 4 * R {
                matches[n % R] = spu_cmpeq(left[n % R], items);
            }
            if (3..3 * R + 3).contains(&n) {
                left[(n - 3) % R] = spu_shuffle(left[(n - 3) % R], left[(n - 3) % R], rotate);
            } else if (3 * R + 3..=4 * R).contains(&n) {
                missing[(n - 3) % R] = spu_orx(left[(n - 3) % R]);
            }
            if (1..=4 * R).contains(&n) {
                left[(n - 1) % R] = spu_andc(left[(n - 1) % R], matches[(n - 1) % R]);
            }
        });
        let ended = spu_cmpgt(flags, id_bits);
        unroll::<R>(|row| {
            if row < 2 {
                missing[R - 2 + row] = spu_orx(left[R - 2 + row]);
            }
            left[row] = spu_sel(left[row], whole[row], ended);
        });
        // `last` is 1 at the end of a basket, and exceeds only a candidate with nothing missing.
        unroll::<R>(|row| {
            if row % W > 0 {
                missing[row] |= missing[row - 1];
            }
            if row % W == W - 1 {
                matches[row / W] = spu_cmpgt(last, missing[row]);
            }
        });
        unroll::<R>(|index| {
            if index < R / W {
                counts[index] -= matches[index]
            }
        });
    }
    unroll::<R>(|row| {
        group.carried.store_vector(16 * row as i32, left[row]);
        if row < R / W {
            group.counts.store_vector(16 * row as i32, counts[row]);
        }
    });
}

/// Counts `G` candidates of up to `K` items each, by comparing every item of each with every item
/// of the basket. The candidates are interleaved so that nothing waits.
#[inline(never)]
#[inlined]
fn scalar<'a, S: Spe, const G: usize, const K: usize>(group: &Batch<'a, S>, block: &Block<'a, S>) {
    let _call = group.rows.cpu().call();
    let (spe, row_bytes) = (group.rows.cpu(), super::layout::row_bytes(K) as usize);
    let (group, id_bits) = (group.load(spe), spe.scalar(!FLAG));
    let wanted: [[Scalar<S>; K]; G] = unrolled(|row| {
        unrolled(|index| group.rows.load_word((row * row_bytes + 4 * index) as i32))
    });
    let mut missing: [Scalar<S>; G] =
        unrolled(|row| group.carried.load_slot((row * row_bytes) as i32));
    let mut counts: [Scalar<S>; G] = unrolled(|row| group.counts.load_slot(16 * row as i32));

    let mut next = block.start.load(spe).load_word(0);
    for at in spe.range(block.start + 4, block.end + 4, 4) {
        let (item, last, ended) = (next & id_bits, next >> 31, next.gt(id_bits));
        let arriving = at.start_loading_word();
        let mut matches = [item; G];
        unroll::<K>(|index| {
            unroll::<G>(|row| matches[row] = item.eq(wanted[row][index]).mask());
            unroll::<G>(|row| missing[row] += matches[row]);
        });
        next = arriving.finish();
        unroll::<G>(|row| matches[row] = last.gt(missing[row]).mask());
        unroll::<G>(|row| missing[row] = ended.select(group.length, missing[row]));
        unroll::<G>(|row| counts[row] -= matches[row]);
    }
    unroll::<G>(|row| {
        group.carried.store_slot((row * row_bytes) as i32, missing[row]);
        group.counts.store_slot(16 * row as i32, counts[row]);
    });
}
