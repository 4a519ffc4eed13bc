//! Every diagonal Latin square that begins with given rows, one after another in constant memory.

use super::square::{MAX_ORDER, Square};
use crate::registry::Generate;
use cellsim_files::whole_within;
use cellsim_inline::inlined;
use std::io::{self, Write};

/// Lines that a cell is not on are stood in for by these, which nothing else uses.
const LINES: usize = 2 * MAX_ORDER + 4;

#[derive(Clone, Copy)]
struct Step {
    row: u8,
    column: u8,
    lines: [u8; 4],
    /// Whether the cell is on each diagonal, as a mask over symbols.
    on_diagonals: [u16; 2],
    untried: u16,
    options: u16,
    chosen: u16,
}

pub(super) struct Completions {
    square: Square,
    /// The symbols that each line still lacks.
    lacking: [u16; LINES.next_power_of_two()],
    steps: Vec<Step>,
    depth: usize,
    started: bool,
    finished: bool,
}

#[inlined]
impl Completions {
    /// Cells are filled most constrained first, which prunes far more than row order does.
    pub fn new(square: Square, rows: usize) -> Completions {
        let (mut lacking, mut filled) =
            ([(1u16 << square.order) - 1; LINES.next_power_of_two()], [0; LINES]);
        let (given, mut open): (Vec<_>, Vec<_>) = square.places().partition(|(row, _)| *row < rows);
        let lines = |(row, column): (usize, usize)| square.lines_through(row, column);
        for place in given {
            for line in lines(place).into_iter().flatten() {
                lacking[line] &= !(1 << square.cells[place.0][place.1]);
                filled[line] += 1;
            }
        }
        let mut steps = Vec::new();
        // A line's last cell is forced, and so goes first.
        let tightness = |place, filled: &[usize; LINES]| {
            let counts = || lines(place).into_iter().flatten().map(|line| filled[line]);
            (counts().any(|count| count + 1 == square.order), counts().sum::<usize>())
        };
        while let Some(index) =
            (0..open.len()).rev().max_by_key(|index| tightness(open[*index], &filled))
        {
            let place = open.remove(index);
            let own = lines(place);
            own.into_iter().flatten().for_each(|line| filled[line] += 1);
            let lines = std::array::from_fn(|kind| own[kind].unwrap_or(2 * MAX_ORDER + kind) as u8);
            let on_diagonals =
                [own[2], own[3]].map(|line| if line.is_some() { u16::MAX } else { 0 });
            steps.push(Step {
                row: place.0 as u8,
                column: place.1 as u8,
                lines,
                on_diagonals,
                untried: 0,
                options: 0,
                chosen: 0,
            });
        }
        Completions { square, lacking, steps, depth: 0, started: false, finished: false }
    }

    fn toggle(&mut self, step: Step) {
        let masks = [u16::MAX, u16::MAX, step.on_diagonals[0], step.on_diagonals[1]];
        (0..4).for_each(|kind| {
            self.lacking[usize::from(step.lines[kind] & 31)] ^= step.chosen & masks[kind]
        });
    }

    fn enter(&mut self, depth: usize) {
        let step = &mut self.steps[depth];
        step.options = step
            .lines
            .iter()
            .fold(u16::MAX, |options, line| options & self.lacking[usize::from(line & 31)]);
        (step.untried, step.chosen) = (step.options, 0);
    }

    /// Moves to the next completion. `choose` picks one of a set of symbols, or gives up with 0.
    fn advance_by(&mut self, mut choose: impl FnMut(u16) -> u16) -> bool {
        if self.steps.is_empty() || self.finished {
            return !std::mem::replace(&mut self.finished, true);
        }
        if !std::mem::replace(&mut self.started, true) {
            self.enter(0);
        }
        let mut depth = self.depth;
        loop {
            let mut step = self.steps[depth];
            let chosen = if step.untried == 0 { 0 } else { choose(step.untried) };
            // One toggle takes the old symbol back and places the new.
            step.chosen ^= chosen;
            self.toggle(step);
            (self.steps[depth].chosen, self.steps[depth].untried) = (chosen, step.untried ^ chosen);
            if chosen == 0 {
                self.finished = depth == 0;
                if self.finished {
                    return false;
                }
                depth -= 1;
            } else if depth + 1 == self.steps.len() {
                self.depth = depth;
                return true;
            } else {
                depth += 1;
                self.enter(depth);
            }
        }
    }

    pub fn advance(&mut self) -> bool {
        self.advance_by(|symbols| symbols & symbols.wrapping_neg())
    }

    pub fn current(&self) -> Square {
        let mut square = self.square;
        self.steps.iter().for_each(|step| {
            square.cells[usize::from(step.row)][usize::from(step.column)] =
                step.chosen.trailing_zeros() as u8
        });
        square
    }

    /// The share that is done, if every branch of the search were as large as its siblings.
    pub fn fraction(&self) -> f64 {
        let done = |later: f64, step: &Step| {
            let options = f64::from(step.options.count_ones().max(1));
            (options - 1.0 - f64::from(step.untried.count_ones()) + later) / options
        };
        self.steps.iter().rev().fold(0.0, done)
    }
}

/// A random diagonal Latin square of an order other than 2 and 3, which have none.
pub(super) fn random_square(order: usize, random: &mut fastrand::Rng) -> Square {
    loop {
        // A search that has gone astray is started afresh.
        let (mut search, mut patience) = (Completions::new(Square::empty(order), 0), 0..20_000);
        let any_of = |symbols: u16| {
            let skipped = random.u32(..symbols.count_ones());
            let rest = (0..skipped).fold(symbols, |rest, _| rest & (rest - 1));
            patience.next().map_or(0, |_| rest & rest.wrapping_neg())
        };
        if search.advance_by(any_of) {
            return search.current();
        }
    }
}

#[derive(clap::Args)]
pub(super) struct RandomSquares {
    /// The order, from 4 to 12
    #[arg(long, default_value_t = 10, value_parser = whole_within::<u8>(4..=MAX_ORDER as u64))]
    order: u8,
    /// How many squares
    #[arg(long, default_value_t = 100, value_parser = cellsim_files::whole_within::<u32>(0..=u32::MAX.into()))]
    count: u32,
}

impl Generate for RandomSquares {
    fn write(self, seed: u64, file: &mut dyn Write) -> io::Result<()> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..self.count)
            .try_for_each(|_| writeln!(file, "{}", random_square(self.order.into(), &mut random)))
    }
}
