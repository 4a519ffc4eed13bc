//! Latin squares, and the checks on them that share nothing with the search.

use std::fmt;

pub(super) const MAX_ORDER: usize = 12;
/// A cell mask has this many rows, from row 1. A transversal's cell in row 0 is its group, and
/// when n transversals cover all rows but one, they cover that one too.
pub(super) const MASK_ROWS: usize = 10;

/// The bit of a cell in a cell mask.
pub(super) fn cell_bit(row: usize, column: usize) -> u128 {
    if (1..=MASK_ROWS).contains(&row) { 1 << ((row - 1) * MAX_ORDER + column) } else { 0 }
}

/// A square, or its first rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Square {
    pub order: usize,
    /// What the file called symbol 0.
    pub first_symbol: u8,
    pub cells: [[u8; MAX_ORDER]; MAX_ORDER],
}

impl Square {
    pub fn empty(order: usize) -> Square {
        Square { order, first_symbol: 0, cells: Default::default() }
    }

    /// The row, the column and the two diagonals, as far as the cell lies on them.
    pub fn lines_through(&self, row: usize, column: usize) -> [Option<usize>; 4] {
        let (main, anti) = (row == column, row + column + 1 == self.order);
        [
            Some(row),
            Some(MAX_ORDER + column),
            main.then_some(2 * MAX_ORDER),
            anti.then_some(2 * MAX_ORDER + 1),
        ]
    }

    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let order = self.order;
        (0..order).flat_map(move |row| (0..order).map(move |column| (row, column)))
    }

    /// The first cell, within `rows`, whose symbol is on one of its lines already; and that line.
    pub fn first_repeat(
        &self,
        rows: usize,
        diagonal: bool,
    ) -> Option<(usize, usize, &'static str)> {
        let mut seen = [0u16; 2 * MAX_ORDER + 2];
        self.places().take(rows * self.order).find_map(|(row, column)| {
            let lines = self.lines_through(row, column).into_iter().zip([
                "row",
                "column",
                "main diagonal",
                "antidiagonal",
            ]);
            lines.take(if diagonal { 4 } else { 2 }).find_map(|(line, name)| {
                let (seen, bit) = (&mut seen[line?], 1 << self.cells[row][column]);
                (std::mem::replace(seen, *seen | bit) & bit != 0).then_some((row, column, name))
            })
        })
    }

    /// Whether all pairs of superimposed symbols differ.
    pub fn is_orthogonal_to(&self, other: &Square) -> bool {
        let mut seen = [0u16; MAX_ORDER];
        (0..self.order).all(|row| {
            (0..self.order).all(|column| {
                let (seen, bit) = (
                    &mut seen[usize::from(self.cells[row][column])],
                    1 << other.cells[row][column],
                );
                std::mem::replace(seen, *seen | bit) & bit == 0
            })
        })
    }

    /// The square that has symbol k along the k-th transversal, which starts in column k.
    pub fn mate(&self, transversals: &[u128]) -> Square {
        let mut mate = Square { cells: Default::default(), ..*self };
        for (symbol, mask) in transversals.iter().enumerate() {
            let mut free = (1u32 << self.order) - 1;
            for row in 0..self.order {
                let marked = (0..self.order).find(|column| mask & cell_bit(row, *column) != 0);
                let column = if row == 0 {
                    symbol
                } else {
                    marked.unwrap_or(free.trailing_zeros() as usize % MAX_ORDER)
                };
                mate.cells[row][column] = symbol as u8;
                free &= !(1 << column);
            }
        }
        mate
    }
}

/// A row on each line, in the file's own symbols.
impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in &self.cells[..self.order] {
            let symbols: Vec<_> =
                row[..self.order].iter().map(|symbol| spell(symbol + self.first_symbol)).collect();
            writeln!(f, "{}", symbols.join(" "))?;
        }
        Ok(())
    }
}

pub(super) fn spell(symbol: u8) -> String {
    char::from_digit(symbol.into(), 36)
        .map_or(symbol.to_string(), |digit| digit.to_ascii_uppercase().into())
}
