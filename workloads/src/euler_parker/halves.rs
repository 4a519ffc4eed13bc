//! `--algorithm tuned --native`: transversals by meeting in the middle.
//!
//! The partial transversals of the upper rows and of the lower rows are each grown a row at a
//! time, by filtering without branches. Two fit if one uses just the columns, symbols and diagonals
//! that the other leaves. Rows that the previous square shared are not grown again.

use super::ledger::{Findings, Ledger, MAX_MATES};
use super::source::Source;
use super::square::{MAX_ORDER, Square, cell_bit};
use cellsim_core::Monitor;
use cellsim_files::Result;
use parking_lot::Mutex;
use std::collections::BTreeMap;

/// The low half holds the columns, symbols and diagonals used, and the high half each row's column.
type Partial = u64;
const SYMBOLS: usize = MAX_ORDER;
const DIAGONALS: usize = 2 * MAX_ORDER;
const BATCH: usize = 64;

/// The partial transversals after each row of one half.
#[derive(Default)]
struct Half {
    cells: Vec<[Partial; MAX_ORDER]>,
    /// Each with its length. The vectors only grow.
    levels: Vec<(Vec<Partial>, usize)>,
}

impl Half {
    fn grow(
        &mut self,
        square: &Square,
        rows: std::ops::Range<usize>,
        diagonal: bool,
    ) -> &[Partial] {
        self.levels.resize(MAX_ORDER, (vec![0], 1));
        for (depth, row) in rows.clone().enumerate() {
            let mut cells = [0; MAX_ORDER];
            for (column, cell) in cells.iter_mut().enumerate().take(square.order) {
                let [.., main, anti] = square
                    .lines_through(row, column)
                    .map(|line| u64::from(diagonal && line.is_some()));
                *cell = 1 << column
                    | 1 << (SYMBOLS + usize::from(square.cells[row][column]))
                    | (main | anti << 1) << DIAGONALS;
                *cell |= (column as u64) << (32 + 4 * depth);
            }
            if self.cells.get(depth) != Some(&cells) {
                self.cells.truncate(depth);
                self.cells.push(cells);
                let [(before, count), (after, length)] = &mut self.levels[depth..depth + 2] else {
                    continue;
                };
                after.resize(after.len().max(*count * square.order + 8), 0);
                *length = extend(&before[..*count], &cells[..square.order], after);
            }
        }
        let (partials, length) = &self.levels[rows.len()];
        &partials[..*length]
    }
}

/// `extend`, eight partials at a time. `into` has room for eight more than it keeps.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,popcnt")]
fn extend_by_eights(partials: &[[Partial; 8]], cells: &[Partial], into: &mut [Partial]) -> usize {
    use std::arch::x86_64::*;
    let mut length = 0;
    for cell in cells {
        let (key, cell) =
            (_mm512_set1_epi64((*cell as u32).into()), _mm512_set1_epi64(*cell as i64));
        for eight in partials.iter().map(|eight| bytemuck::cast(*eight)) {
            let fit = _mm512_testn_epi64_mask(eight, key);
            let kept: [Partial; 8] =
                bytemuck::cast(_mm512_maskz_compress_epi64(fit, _mm512_or_si512(eight, cell)));
            into[length..length + 8].copy_from_slice(&kept);
            length += fit.count_ones() as usize;
        }
    }
    length
}

/// Every partial with every cell that fits it.
fn extend(partials: &[Partial], cells: &[Partial], into: &mut [Partial]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if partials.len() >= 8
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("popcnt")
    {
        let (eights, rest) = partials.as_chunks();
        // SAFETY: the processor has both features that the function is compiled for.
        let length = unsafe { extend_by_eights(eights, cells, into) };
        return length + extend(rest, cells, &mut into[length..]);
    }
    let mut length = 0;
    for cell in cells {
        for partial in partials {
            into[length] = partial | cell;
            length += usize::from((partial & cell) as u32 == 0);
        }
    }
    length
}

#[derive(Default)]
struct Searcher {
    upper: Half,
    lower: Half,
    /// A bit for each hash of an upper half's key.
    filter: Vec<u64>,
    kept: [Vec<Partial>; 2],
    groups: [Vec<u128>; MAX_ORDER],
}

/// Keeps those of `probes` whose key, changed by `flip`, hashes like that of one of `known`.
#[multiversion::multiversion(targets("x86_64+bmi2"))]
fn sift(
    known: &[Partial],
    probes: &[Partial],
    flip: u32,
    filter: &mut Vec<u64>,
    kept: &mut Vec<Partial>,
) {
    let bits = (16 * known.len()).next_power_of_two().max(64).ilog2();
    let hash = |key: u32| (key.wrapping_mul(0x9e37_79b1) >> (32 - bits)) as usize;
    filter.clear();
    filter.resize(1 << (bits - 6), 0);
    known
        .iter()
        .map(|partial| hash(*partial as u32))
        .for_each(|at| filter[at / 64] |= 1 << (at % 64));
    kept.resize(probes.len() + 1, 0);
    let mut length = 0;
    for probe in probes {
        let at = hash(*probe as u32 ^ flip);
        kept[length] = *probe;
        length += (filter[at / 64] >> (at % 64) & 1) as usize;
    }
    kept.truncate(length);
}

impl Searcher {
    fn search(&mut self, square: &Square, diagonal: bool) -> Findings {
        let (order, middle) = (square.order, square.order.div_ceil(2));
        let (upper, lower) = (
            self.upper.grow(square, 0..middle, diagonal),
            self.lower.grow(square, middle..order, diagonal),
        );
        let all = (1u32 << order) - 1;
        let everything = all | all << SYMBOLS | if diagonal { 3 << DIAGONALS } else { 0 };
        let [lowers, uppers] = &mut self.kept;
        sift(upper, lower, everything, &mut self.filter, lowers);
        sift(lowers, upper, everything, &mut self.filter, uppers);
        uppers.sort_unstable_by_key(|partial| *partial as u32);

        self.groups.iter_mut().for_each(Vec::clear);
        let column = |partial: Partial, depth: usize| (partial >> (32 + 4 * depth)) as usize & 15;
        let mask = |partial, rows: std::ops::Range<usize>| {
            rows.enumerate()
                .fold(0, |mask, (depth, row)| mask | cell_bit(row, column(partial, depth)))
        };
        for &below in lowers.iter() {
            let wanted = below as u32 ^ everything;
            let from = uppers.partition_point(|above| (*above as u32) < wanted);
            for &above in uppers[from..].iter().take_while(|above| **above as u32 == wanted) {
                self.groups[column(above, 0)]
                    .push(mask(above, 0..middle) | mask(below, middle..order));
            }
        }
        let mut findings = Findings {
            transversals: self.groups.iter().map(|group| group.len() as u64).sum(),
            mates: Vec::new(),
        };
        let (mut stack, mut ranges) = (Vec::new(), Vec::new());
        for (first, group) in self.groups[..order].iter().enumerate() {
            ranges.push((first, stack.len(), stack.len() + group.len()));
            stack.extend(group);
        }
        cover(&mut stack, &ranges, &mut [0; MAX_ORDER][..order], &mut findings.mates);
        findings
    }
}

/// Picks a transversal from the smallest group, keeps those of the others that avoid it, and goes on.
fn cover(
    stack: &mut Vec<u128>,
    groups: &[(usize, usize, usize)],
    chosen: &mut [u128],
    mates: &mut Vec<u128>,
) {
    let Some(&(first, start, end)) = groups.iter().min_by_key(|(_, start, end)| end - start) else {
        return mates.extend_from_slice(chosen);
    };
    let (height, mut left) = (stack.len(), [(0, 0, 0); MAX_ORDER]);
    for index in start..end {
        chosen[first] = stack[index];
        let others = groups.iter().filter(|group| group.0 != first);
        let all_survive = others.zip(&mut left).all(|(&(group, start, end), left)| {
            let from = stack.len();
            for other in start..end {
                if stack[other] & chosen[first] == 0 {
                    stack.push(stack[other]);
                }
            }
            *left = (group, from, stack.len());
            stack.len() > from
        });
        if all_survive && mates.len() <= MAX_MATES * chosen.len() {
            cover(stack, &left[..groups.len() - 1], chosen, mates);
        }
        stack.truncate(height);
    }
}

/// Batches that are done, waiting for those before them.
struct InOrder<'a> {
    ledger: &'a mut Ledger,
    waiting: BTreeMap<u64, Vec<(Square, Findings)>>,
    outcome: Result<()>,
}

pub(super) fn search(
    source: Source,
    ledger: &mut Ledger,
    diagonal: bool,
    threads: usize,
    monitor: &Monitor,
) -> Result<()> {
    let (source, results) = (
        Mutex::new(source),
        Mutex::new(InOrder { ledger, waiting: BTreeMap::new(), outcome: Ok(()) }),
    );
    let work = || {
        let mut searcher = Searcher::default();
        loop {
            let (position, squares) = {
                let mut source = source.lock();
                super::report_progress(monitor, &source);
                (source.taken, source.take(BATCH))
            };
            let found: Vec<_> = squares
                .into_iter()
                .map(|square| (square, searcher.search(&square, diagonal)))
                .collect();
            let results = &mut *results.lock();
            if found.is_empty() || results.outcome.is_err() {
                return;
            }
            results.waiting.insert(position, found);
            while let Some(batch) = results.waiting.remove(&results.ledger.tally.squares) {
                results.outcome = batch
                    .iter()
                    .try_for_each(|(square, findings)| results.ledger.record(square, findings));
            }
        }
    };
    std::thread::scope(|scope| {
        (1..threads).for_each(|_| _ = scope.spawn(work));
        work();
    });
    results.into_inner().outcome
}
