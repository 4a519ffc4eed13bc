//! Stage 1 on an SPE: every transversal, by a search without recursion.

use super::square::{MASK_ROWS, MAX_ORDER};
use super::worker::{Emitter, TAG, Unit};
use cellsim_core::program::*;
use cellsim_inline::inlined;

/// Each row has two quadwords for each cell, and then its place on the search's stack.
const CELL_BYTES: u32 = 32;
const ROW_BYTES: u32 = 512;
const STATE: i32 = 384;
const UNTRIED: i32 = 416;
const CHOSEN: i32 = 432;
/// The columns that the task allows in the row.
const ALLOWED: i32 = 448;
/// The shuffle that picks the row's halfword.
const PICK: i32 = 464;
/// Column 0 is the top bit, so that counting leading zeros gives a column.
const COLUMN_0: u32 = 1 << 31;
pub(super) const SQUARE_BYTES: u32 = (MAX_ORDER * MAX_ORDER) as u32;

/// A square in the local store.
pub(super) struct Board<'a, S: Spe> {
    symbols: Array<'a, S, u8>,
    rows: Scalar<'a, S>,
    /// Each cell's bit in a cell mask.
    masks: Array<'a, S, Quads>,
    /// Two quadwords for each row, column, symbol and diagonal, and for all cells together.
    lines: Scalar<'a, S>,
    serial: Scalar<'a, S>,
    order: Scalar<'a, S>,
    diagonal: Scalar<'a, S>,
}

/// A cell while the tables are built.
struct Cell<'a, S: Spe> {
    row: Scalar<'a, S>,
    column: Scalar<'a, S>,
    symbol: Scalar<'a, S>,
    place: Scalar<'a, S>,
    /// All ones for each diagonal that matters and that the cell is on.
    diagonals: [Scalar<'a, S>; 2],
}

/// What a search knows after choosing cells in the rows so far.
pub(super) trait State<'a, S: Spe>: Sized {
    fn prepare(board: &Board<'a, S>);
    fn initial(board: &Board<'a, S>) -> Self;
    /// The columns worth trying in a row.
    fn options(&self, row: Scalar<'a, S>) -> Scalar<'a, S>;
    /// The state with one more cell, and whether that may lead anywhere. It also ticks the cell off.
    fn with(
        &self,
        row: Scalar<'a, S>,
        column: Scalar<'a, S>,
        untried: &mut Scalar<'a, S>,
    ) -> (Self, Condition<'a, S>);
    /// Whether a cell in every row makes a transversal of the kind that is wanted.
    fn is_wanted(&self, board: &Board<'a, S>) -> bool;
    fn save(&self, row: Scalar<'a, S>);
    fn restore(row: Scalar<'a, S>) -> Self;
}

/// The paper's: the used columns, symbols and diagonals in one word, tested against cell after cell.
pub(super) struct OneByOne<'a, S: Spe>(Scalar<'a, S>);

const MAIN_USED: u32 = 1;
const ANTI_USED: u32 = 2;

#[inlined]
impl<'a, S: Spe> State<'a, S> for OneByOne<'a, S> {
    fn prepare(board: &Board<'a, S>) {
        let (column_0, symbol_0) = (board.rows.cpu().scalar(COLUMN_0), board.rows.cpu().scalar(4));
        board.each_cell(|cell| {
            let diagonals = cell.diagonals[0] & MAIN_USED | cell.diagonals[1] & ANTI_USED;
            cell.place.store_slot(0, column_0 >> cell.column | symbol_0 << cell.symbol | diagonals);
        });
    }

    fn initial(board: &Board<'a, S>) -> Self {
        OneByOne(board.rows.cpu().scalar(0))
    }

    fn options(&self, row: Scalar<'a, S>) -> Scalar<'a, S> {
        row.load_slot(ALLOWED).and_not(self.0)
    }

    fn with(
        &self,
        row: Scalar<'a, S>,
        column: Scalar<'a, S>,
        untried: &mut Scalar<'a, S>,
    ) -> (Self, Condition<'a, S>) {
        let cell = (row + column * CELL_BYTES).load_slot(0);
        let clash = cell & self.0;
        *untried = untried.and_not(cell);
        (OneByOne(cell | self.0), clash.is_zero())
    }

    fn is_wanted(&self, board: &Board<'a, S>) -> bool {
        self.0.cpu().unlikely((board.diagonal.and_not(self.0) & (MAIN_USED | ANTI_USED)).is_zero())
    }

    fn save(&self, row: Scalar<'a, S>) {
        row.store_slot(STATE, self.0);
    }

    fn restore(row: Scalar<'a, S>) -> Self {
        OneByOne(row.load_slot(STATE))
    }
}

/// The tuned one: the cells that are still possible, a halfword for each row and each diagonal. A
/// choice strikes out all that it excludes at once, and fails as soon as any halfword is empty.
pub(super) struct AllAtOnce<'a, S: Spe>([Vector<'a, S, u16>; 2]);

#[inlined]
impl<'a, S: Spe> AllAtOnce<'a, S> {
    fn load(at: Scalar<'a, S>, offset: i32) -> Self {
        AllAtOnce([at.load_vector(offset), at.load_vector(offset + 16)])
    }

    fn store(&self, at: Scalar<'a, S>, offset: i32) {
        at.store_vector(offset, self.0[0]);
        at.store_vector(offset + 16, self.0[1]);
    }

    fn or(&self, other: &Self) -> Self {
        AllAtOnce([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    fn without(&self, other: &Self) -> Self {
        AllAtOnce([spu_andc(self.0[0], other.0[0]), spu_andc(self.0[1], other.0[1])])
    }
}

/// The entries of `Board::lines` after those of the rows, columns and symbols.
const DIAGONAL_LINES: u32 = 3 * MAX_ORDER as u32;
const SPARE_LINE: u32 = DIAGONAL_LINES + 2;
const EMPTY_LINE: u32 = DIAGONAL_LINES + 3;

#[inlined]
impl<'a, S: Spe> State<'a, S> for AllAtOnce<'a, S> {
    fn prepare(board: &Board<'a, S>) {
        let spe = board.rows.cpu();
        let (nothing, top, order) =
            (AllAtOnce([spe.splat(0u16); 2]), spe.scalar(0x8000), MAX_ORDER as u32);
        spe.range(board.lines, board.lines + (EMPTY_LINE + 1) * CELL_BYTES, CELL_BYTES)
            .for_each(|line| nothing.store(line, 0));
        let lines_of = |cell: &Cell<'a, S>, otherwise: u32| {
            let [main, anti] = [0, 1].each(|which| {
                cell.diagonals[which as usize]
                    .is_nonzero()
                    .select(DIAGONAL_LINES + which, otherwise)
            });
            [cell.row, cell.column + order, cell.symbol + 2 * order, main, anti]
                .each(|line| board.lines + line * CELL_BYTES)
        };
        board.each_cell(|cell| {
            nothing.store(cell.place, 0);
            (cell.place + cell.row * 2).store_half(0, top >> cell.column);
            cell.place.store_word(
                2 * order as i32,
                (cell.diagonals[0] & top >> cell.row) << 16 | cell.diagonals[1] & top >> cell.row,
            );
            let own = Self::load(cell.place, 0);
            lines_of(&cell, SPARE_LINE)
                .into_iter()
                .for_each(|line| own.or(&Self::load(line, 0)).store(line, 0));
        });
        board.each_cell(|cell| {
            let excluded = lines_of(&cell, EMPTY_LINE)
                .into_iter()
                .fold(Self::load(cell.place, 0), |all, line| all.or(&Self::load(line, 0)));
            excluded.without(&Self::load(cell.place, 0)).store(cell.place, 0);
        });
    }

    /// Bits that belong to no cell are set only in halfwords that stand for nothing.
    fn initial(board: &Board<'a, S>) -> Self {
        let spe = board.rows.cpu();
        let columns = !(spe.scalar(0xffff) >> board.order);
        let (scratch, everything) =
            (board.lines + SPARE_LINE * CELL_BYTES, spu_splats::<S, u16>(columns));
        AllAtOnce([everything; 2]).store(scratch, 0);
        scratch.store_word(
            0,
            board.rows.load_slot(ALLOWED) | board.rows.load_slot(ROW_BYTES as i32 + ALLOWED) >> 16,
        );
        Self::load(scratch, 0)
    }

    fn options(&self, row: Scalar<'a, S>) -> Scalar<'a, S> {
        spu_extract(spu_shuffle(self.0[0], self.0[1], row.load_vector(PICK)).cast::<u32>(), 0)
    }

    fn with(
        &self,
        row: Scalar<'a, S>,
        column: Scalar<'a, S>,
        untried: &mut Scalar<'a, S>,
    ) -> (Self, Condition<'a, S>) {
        let (offset, bit) = (column * CELL_BYTES, row.cpu().scalar(COLUMN_0) >> column);
        let left = self.without(&Self::load(row + offset, 0));
        let [upper, lower] = left.0.each(|rows| spu_cmpeq(rows, 0));
        *untried ^= bit;
        (left, spu_extract(spu_gather(upper | lower), 0).is_zero())
    }

    fn is_wanted(&self, _: &Board<'a, S>) -> bool {
        true
    }

    fn save(&self, row: Scalar<'a, S>) {
        self.store(row, STATE);
    }

    fn restore(row: Scalar<'a, S>) -> Self {
        Self::load(row, STATE)
    }
}

impl<'a, S: Spe> Board<'a, S> {
    pub fn new(spe: &'a S) -> Self {
        let rows = spe.alloc::<u8>("rows", MAX_ORDER * ROW_BYTES as usize).start();
        let masks = spe.alloc::<Quads>("cell masks", MAX_ORDER * MAX_ORDER);
        let (mut bit, nothing) = (spe.vector([0u32, 0, 0, 1]), spe.splat(0u32));
        spe.range(0, SQUARE_BYTES, 1).for_each(|cell| masks.set(cell, nothing));
        for cell in spe.range(MAX_ORDER as u32, ((MASK_ROWS + 1) * MAX_ORDER) as u32, 1) {
            masks.set(cell, bit);
            bit = spu_slqw(bit, 1);
        }
        for row in spe.range(0, MAX_ORDER as u32, 1) {
            (rows + row * ROW_BYTES).store_slot(PICK, (row.mul16(0x202) << 16) + 0x0001_8080);
        }
        let (zero, lines) = (
            spe.scalar(0),
            spe.alloc::<u8>("lines", ((EMPTY_LINE + 1) * CELL_BYTES) as usize).start(),
        );
        Board {
            symbols: spe.alloc("square", SQUARE_BYTES as usize),
            rows,
            masks,
            lines,
            serial: zero,
            order: zero,
            diagonal: zero,
        }
    }

    fn each_cell(&self, mut visit: impl FnMut(Cell<'a, S>)) {
        let spe = self.rows.cpu();
        for row in spe.range(0, self.order, 1).unhinted() {
            let (symbols, places, opposite) = (
                self.symbols.address(row.mul16(MAX_ORDER as u32)),
                self.rows + row * ROW_BYTES,
                self.order - row - 1,
            );
            for column in spe.range(0, self.order, 1) {
                let diagonals =
                    [row, opposite].each(|crossing| column.eq(crossing).mask() & self.diagonal);
                visit(Cell {
                    row,
                    column,
                    symbol: (symbols + column).load_byte(0),
                    place: places + column * CELL_BYTES,
                    diagonals,
                });
            }
        }
    }

    /// Does a unit's tasks, each of which fixes the first two elements.
    pub async fn search<T: State<'a, S>>(
        &mut self,
        unit: Record<'a, S, Unit>,
        found: &mut Emitter<'a, S>,
    ) {
        let spe = self.rows.cpu();
        if spe.likely(unit.get(Unit::SERIAL).ne(self.serial)) {
            spe.mfc_get(self.symbols.start(), unit.get(Unit::INPUT), SQUARE_BYTES, TAG).await;
            (self.serial, self.order, self.diagonal) =
                (unit.get(Unit::SERIAL), unit.get(Unit::ORDER), unit.get(Unit::DIAGONAL));
            let columns = !(spe.scalar(u32::MAX) >> self.order);
            spe.range(self.rows, self.rows + self.order * ROW_BYTES, ROW_BYTES)
                .for_each(|row| row.store_slot(ALLOWED, columns));
            spe.mfc_wait(1 << TAG).await;
            T::prepare(self);
        }
        let column_0 = spe.scalar(COLUMN_0);
        for first in spe.range(unit.get(Unit::FROM), unit.get(Unit::TO), 1).unhinted() {
            self.rows.store_slot(ALLOWED, column_0 >> first);
            for second in
                spe.range(unit.get(Unit::SECOND_FROM), unit.get(Unit::SECOND_TO), 1).unhinted()
            {
                self.rows.store_slot(ROW_BYTES as i32 + ALLOWED, column_0 >> second);
                let state = T::initial(self);
                state.save(self.rows);
                self.rows.store_slot(UNTRIED, state.options(self.rows));
                let mut row = self.rows;
                while self.next_transversal::<T>(&mut row) {
                    found.push(self.mask()).await;
                }
            }
            unit.set_indexed(Unit::ENDS, first, found.count);
        }
    }

    /// Goes on from the stack's top, at `top`, until the stack holds a transversal or is empty.
    #[inline(never)]
    fn next_transversal<T: State<'a, S>>(&self, top: &mut Scalar<'a, S>) -> bool {
        let _call = self.rows.cpu().call();
        let (spe, first_row) = (self.rows.cpu(), self.rows);
        let (mut row, last_row) = (top.load(spe), first_row + (self.order - 1) * ROW_BYTES);
        let (mut state, mut untried, row_bytes) =
            (T::restore(row), row.load_slot(UNTRIED), spe.scalar(ROW_BYTES));
        let trying = spe.hinted_loop();
        loop {
            while !trying.repeat_if(untried.is_nonzero()) {
                if spe.unlikely(row.eq(first_row)) {
                    return false;
                }
                row -= row_bytes;
                (state, untried) = (T::restore(row), row.load_slot(UNTRIED));
            }
            let (column, at_last_row) = (untried.leading_zeros(), row.eq(last_row));
            let (deeper, fits) = state.with(row, column, &mut untried);
            if spe.unlikely(fits) {
                row.store_slot(UNTRIED, untried);
                row.store_slot(CHOSEN, column);
                if !spe.unlikely(at_last_row) {
                    row += row_bytes;
                    deeper.save(row);
                    (untried, state) = (deeper.options(row), deeper);
                } else if deeper.is_wanted(self) {
                    *top = row;
                    return true;
                }
            }
        }
    }

    /// The cell mask of the transversal on the stack.
    fn mask(&self) -> Vector<'a, S> {
        let spe = self.rows.cpu();
        let cell = |row: Scalar<'a, S>| {
            row.mul16(MAX_ORDER as u32) + (self.rows + row * ROW_BYTES).load_slot(CHOSEN)
        };
        spe.range(1, self.order, 1)
            .fold(spe.splat(0u32), |mask, row| mask | self.masks.get(cell(row)))
    }
}
