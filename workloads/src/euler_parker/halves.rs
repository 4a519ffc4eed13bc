//! `--algorithm tuned --native`: transversals by meeting in the middle.
//!
//! The partial transversals of the upper rows and of the lower rows are each grown a row at a
//! time, by filtering without branches. Two fit if one uses just the columns, symbols and diagonals
//! that the other leaves. Rows that the previous square shared are not grown again.

use super::result_log::{Findings, MAX_MATES, ResultLog};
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
                after.resize(after.len().max(*count * square.order + 4), 0);
                *length = extend(&before[..*count], &cells[..square.order], after);
            }
        }
        let (partials, length) = &self.levels[rows.len()];
        &partials[..*length]
    }
}

/// `extend`, four partials at a time. `into` has room for four more than it keeps.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
fn extend_by_fours(partials: &[[Partial; 4]], cells: &[Partial], into: &mut [Partial]) -> usize {
    use std::arch::x86_64::*;
    /// For each set of lanes, the permutation of words that brings them to the front.
    const TO_FRONT: [[u32; 8]; 16] = {
        let (mut table, mut case) = ([[0; 8]; 16], 0);
        while case < 64 {
            let (set, lane) = (case / 4, case % 4);
            if set >> lane & 1 == 1 {
                let place = 2 * (set & ((1usize << lane) - 1)).count_ones() as usize;
                (table[set][place], table[set][place + 1]) = (2 * lane as u32, 2 * lane as u32 + 1);
            }
            case += 1;
        }
        table
    };
    let mut length = 0;
    for cell in cells {
        let (key, cell) =
            (_mm256_set1_epi64x((*cell as u32).into()), _mm256_set1_epi64x(*cell as i64));
        for four in partials.iter().map(|four| bytemuck::cast(*four)) {
            let fit = _mm256_cmpeq_epi64(_mm256_and_si256(four, key), _mm256_setzero_si256());
            let fit = _mm256_movemask_pd(_mm256_castsi256_pd(fit)) as usize & 15;
            let kept = _mm256_permutevar8x32_epi32(
                _mm256_or_si256(four, cell),
                bytemuck::cast(TO_FRONT[fit]),
            );
            into[length..length + 4].copy_from_slice(&bytemuck::cast::<_, [Partial; 4]>(kept));
            length += fit.count_ones() as usize;
        }
    }
    length
}

/// Every partial with every cell that fits it.
fn extend(partials: &[Partial], cells: &[Partial], into: &mut [Partial]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if partials.len() >= 4 && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt")
    {
        let (fours, rest) = partials.as_chunks();
        // SAFETY: the processor has both features that the function is compiled for.
        let length = unsafe { extend_by_fours(fours, cells, into) };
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
    let bits = (32 * known.len()).max(8 * probes.len()).max(64).next_power_of_two().ilog2();
    let hash = |key: u32| (key.wrapping_mul(0x9e37_79b1) >> (32 - bits)) as usize;
    filter.clear();
    filter.resize(1 << (bits - 6), 0);
    known
        .iter()
        .map(|partial| hash(*partial as u32))
        .for_each(|at| filter[at / 64] |= 1 << (at % 64));
    kept.clear();
    // Few probes pass, so they are tested 64 at a time before any is stored.
    for run in probes.chunks(64) {
        let passes = |probe: &Partial| {
            let at = hash(*probe as u32 ^ flip);
            filter[at / 64] >> (at % 64) & 1
        };
        let mut passed = run.iter().rev().fold(0, |set: u64, probe| set << 1 | passes(probe));
        while passed != 0 {
            kept.push(run[passed.trailing_zeros() as usize]);
            passed &= passed - 1;
        }
    }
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
    log: &'a mut ResultLog,
    waiting: BTreeMap<u64, Vec<(Square, Findings)>>,
    outcome: Result<()>,
}

pub(super) fn search(
    source: Source,
    log: &mut ResultLog,
    diagonal: bool,
    threads: usize,
    monitor: &Monitor,
) -> Result<()> {
    let (source, results) = (
        Mutex::new(source),
        Mutex::new(InOrder { log, waiting: BTreeMap::new(), outcome: Ok(()) }),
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
            while let Some(batch) = results.waiting.remove(&results.log.tally.squares) {
                results.outcome = batch
                    .iter()
                    .try_for_each(|(square, findings)| results.log.record(square, findings));
            }
        }
    };
    crate::threads::with(threads, || rayon::broadcast(|_| work()))?;
    results.into_inner().outcome
}
