//! Dense matrices, and the files that hold them.

use crate::matrix_market::MatrixFile;
use cellsim_files::{Error, Grid, Result, Text};
use std::io::{self, Write};

/// The most rows or columns: three rows must fit the local store.
pub(super) const MAX_SIDE: usize = 8192;
/// Sums of products of larger entries could overflow single precision.
const MAX_ENTRY: f32 = 1e15;

/// Row by row, with at least one row and one column.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub entries: Vec<f32>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Matrix {
        Matrix { rows, columns, entries: vec![0.0; rows * columns] }
    }

    /// Entries from 0 to 1.
    pub fn seeded(rows: usize, columns: usize, seed: u64) -> Matrix {
        let mut random = fastrand::Rng::with_seed(seed);
        let entry = |_| random.u32(..1 << 24) as f32 / (1 << 24) as f32;
        Matrix { rows, columns, entries: (0..rows * columns).map(entry).collect() }
    }

    pub fn each_row(&self) -> std::slice::ChunksExact<'_, f32> {
        self.entries.chunks_exact(self.columns)
    }

    /// Each row divided by its length. A row of zeros stays one.
    pub fn with_unit_rows(&self) -> Matrix {
        let mut units = self.clone();
        for row in units.entries.chunks_mut(self.columns) {
            let length = row.iter().map(|entry| entry * entry).sum::<f32>().sqrt();
            row.iter_mut()
                .for_each(|entry| *entry = if length > 0.0 { *entry / length } else { 0.0 });
        }
        units
    }

    pub fn transposed(&self) -> Matrix {
        let column = |column| self.each_row().map(move |row| row[column]);
        let entries = (0..self.columns).flat_map(column).collect();
        Matrix { rows: self.columns, columns: self.rows, entries }
    }

    pub fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        for row in self.each_row() {
            let entries: Vec<_> = row.iter().map(f32::to_string).collect();
            writeln!(file, "{}", entries.join(" "))?;
        }
        Ok(())
    }

    fn ends_with_totals(&self) -> bool {
        let is_total = |(column, total): (usize, &f32)| {
            let above = self.each_row().take(self.rows - 1);
            let sum: f64 = above.map(|row| f64::from(row[column])).sum();
            (sum as f32 - total).abs() <= 1e-6 * total.abs()
        };
        let last = &self.entries[self.entries.len() - self.columns..];
        self.rows > 2
            && last.iter().any(|total| *total != 0.0)
            && last.iter().enumerate().all(is_total)
    }

    /// Refuses a row whose length would vanish when its entries are squared.
    pub fn check_lengths(&self, name: &str) -> Result<()> {
        let largest = |row: &[f32]| row.iter().fold(0f32, |most, entry| most.max(entry.abs()));
        let mut rows = self.entries.chunks(self.columns).map(largest);
        match rows.position(|most| most > 0.0 && most < 1.0 / MAX_ENTRY) {
            Some(row) => Err(Error::input(format!(
                "{name}: row {} has no entry of {:e} or more, so its length vanishes in single precision; scale it up, which changes no similarity",
                row + 1,
                1.0 / MAX_ENTRY
            ))),
            None => Ok(()),
        }
    }

    /// Reads Matrix Market, or a row to a line with spaces or a spreadsheet's separators.
    pub fn read(text: &Text, notes: &mut Vec<String>) -> Result<Matrix> {
        match MatrixFile::open(text, notes)? {
            Some(market) => read_market(text, market, notes),
            None => read_rows(text, notes),
        }
    }
}

fn entry(text: &Text, line: usize, value: f64) -> Result<f32> {
    Some(value as f32).filter(|entry| entry.abs() <= MAX_ENTRY).ok_or_else(|| {
        text.error(line, format!("{value:e} is not within ±{MAX_ENTRY:e}; scale the matrix down"))
    })
}

fn check_sides(text: &Text, line: usize, sides: [u64; 2]) -> Result<()> {
    if sides.iter().all(|side| (1..=MAX_SIDE as u64).contains(side)) {
        return Ok(());
    }
    Err(text.error(line, format!("a matrix has 1 to {MAX_SIDE} rows and columns; split it")))
}

fn read_rows(text: &Text, notes: &mut Vec<String>) -> Result<Matrix> {
    let earlier_notes = notes.len();
    let (mut grid, mut matrix) = (Grid::of(text, 10 * MAX_SIDE, notes)?, Matrix::zeros(0, 0));
    let may_have_header = notes.len() > earlier_notes;
    while let Some(line) = grid.next_row()? {
        let fields = grid.fields();
        check_sides(text, line, [matrix.rows as u64 + 1, fields.len() as u64])?;
        if matrix.rows > 0 && fields.len() != matrix.columns {
            let cause =
                format!("has {} entries, but the rows above have {}", fields.len(), matrix.columns);
            return Err(text.error(line, format!("{cause}; give every row the same number")));
        }
        for field in fields {
            matrix.entries.push(entry(text, line, grid.number(line, field, "an entry")?)?);
        }
        if matrix.rows == 0
            && (fields.len() > 2 || text.content.starts_with("0,1"))
            && grid.counts_columns()
        {
            let doubt =
                "looks like a data frame's header, but is read as a row; remove it if it is one";
            notes.push(text.error(line, doubt).message);
        }
        (matrix.rows, matrix.columns) = (matrix.rows + 1, fields.len());
    }
    let counts_from = |first: u16| {
        (first..).zip(matrix.each_row()).all(|(count, row)| row[0] == f32::from(count))
    };
    if may_have_header && matrix.rows > 2 && (counts_from(0) || counts_from(1)) {
        let doubt = "the first column counts the rows, but is read as entries; if it holds labels, put them under a header whose first cell is empty";
        notes.push(format!("{}: {doubt}", text.name));
    }
    if matrix.ends_with_totals() {
        let doubt = "the last row is the sum of the others, but is read as a row; remove it if it holds totals";
        notes.push(format!("{}: {doubt}", text.name));
    }
    match matrix.rows {
        0 => Err(Error::input(format!("{}: has no numbers; give a row to a line", text.name))),
        _ => Ok(matrix),
    }
}

fn read_market(text: &Text, market: MatrixFile, notes: &mut Vec<String>) -> Result<Matrix> {
    check_sides(text, market.size_line, [market.rows, market.columns])?;
    let mut matrix = Matrix::zeros(market.rows as usize, market.columns as usize);
    market.each_entry(notes, |line, [row, column], [value, imaginary]| {
        if imaginary != 0.0 {
            return Err(text
                .error(line, "this entry is complex, and the jobs are real; give a real matrix"));
        }
        let sum = &mut matrix.entries[(row - 1) as usize * matrix.columns + (column - 1) as usize];
        *sum = entry(text, line, f64::from(*sum) + value)?;
        Ok(())
    })?;
    Ok(matrix)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &str) -> Result<Matrix> {
        Matrix::read(&Text::new("m", content), &mut Vec::new())
    }

    #[test]
    fn every_way_of_saving_a_matrix_gives_the_same_one() {
        for content in [
            "0 -1.5\n1.5 0",
            "# comment, with a comma\r\n 0\t-1.5 \r\n\r\n15e-1\t+0\r\n",
            "x,y\n0,-1.5,\n\"1.5\", 0,\n",
            "%%MatrixMarket matrix coordinate complex skew-symmetric\n2 2 1\n2 1 0.15D+01 0\n",
            "sep=;\n0;-1,5\n1,5;0\n",
            "%%MatrixMarket matrix array real general\n2 2\n0\n1.5\n-1.5\n0\n",
            "%%MatrixMarket matrix coordinate real skew-symmetric\n% a, b\n2 2 2\n2 1 1\n2 1 0.5\n",
        ] {
            assert_eq!(
                read(content),
                Ok(Matrix { rows: 2, columns: 2, entries: vec![0.0, -1.5, 1.5, 0.0] }),
                "{content}"
            );
        }
    }

    #[test]
    fn a_vector_is_one_column() {
        for rest in ["array unsigned-integer general\n3\n0\n7\n0", "coordinate real\n3 1\n2 7"] {
            let column = Matrix { rows: 3, columns: 1, entries: vec![0.0, 7.0, 0.0] };
            assert_eq!(read(&format!("%%MatrixMarket vector {rest}")), Ok(column));
        }
    }

    #[test]
    fn a_bad_matrix_is_refused_with_its_line() {
        let market = |rest: &str| format!("%%MatrixMarket matrix coordinate real general\n{rest}");
        for (content, expected) in [
            ("".into(), "m: has no numbers"),
            ("1 2\n3\n".into(), "m:2: has 1 entries"),
            ("1 2\n\n3 nan\n".into(), "m:3: an entry is `nan`"),
            ("1,2\n3,1e30\n".into(), "m:2: 1e30 is not within"),
            ("1,2\n#DIV/0!,3\n".into(), "m:2: an entry is `#DIV/0!`"),
            ("1,5;2\n3;1.09\n".into(), "m:1: has a decimal comma, but line 2"),
            ("0 ".repeat(9000), "m:1: a matrix has 1 to 8192"),
            (market("2 2 1\n3 1 1\n"), "m:3: the row is 3"),
            (market("2 2 2\n1 1 1\n"), "m:2: calls for 2 entries"),
            (market("99999999999 2 0\n"), "m:2: a matrix has 1 to 8192"),
        ] {
            let refusal = read(&content).unwrap_err();
            assert!(refusal.message.starts_with(expected), "{refusal}");
        }
    }
}
