//! Matrix Market, in coordinate or array format, with every field and symmetry. A vector is one column.

use cellsim_files::{Grid, Result, Text, excerpt};

/// The banner may lie below a title, within this many lines.
const BANNER_LINES: usize = 20;
/// Room for the largest dense matrix, at an entry to a line.
const MAX_LINES: usize = 70_000_000;
/// Beyond this, an `f64` does not hold every whole number.
pub(crate) const MAX_WHOLE: f64 = ((1u64 << 53) - 1) as f64;

/// The banner's line and its words after `%%MatrixMarket`.
pub(crate) fn banner(text: &Text) -> Option<(usize, Vec<String>)> {
    let lines = text.lines().map(|(number, line)| (number, line.trim()));
    let mut top = lines.take_while(|(number, line)| {
        *number <= BANNER_LINES || line.is_empty() || line.starts_with(['%', '#'])
    });
    top.find_map(|(number, line)| {
        let line = line.trim_start_matches(['%', ' ']);
        let is_banner = line.get(..12)?.eq_ignore_ascii_case("matrixmarket");
        let words = line[12..].split_whitespace().take(4).map(str::to_lowercase);
        is_banner.then(|| (number, words.collect()))
    })
}

struct Header {
    is_vector: bool,
    is_dense: bool,
    /// The numbers in a value.
    parts: usize,
    /// What the real and imaginary parts are multiplied by across the diagonal.
    mirror: Option<[f64; 2]>,
}

fn choose<T: Copy>(
    word: Option<&String>,
    what: &str,
    choices: &[(&str, T)],
) -> std::result::Result<T, String> {
    let word = word.map_or("", String::as_str);
    choices.iter().find(|(name, _)| *name == word).map(|(_, choice)| *choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        format!("the banner's {what} is `{}`; use one of {}", excerpt(word), names.join(", "))
    })
}

const SKEW: Option<[f64; 2]> = Some([-1.0, -1.0]);

impl Header {
    fn parse(words: &[String]) -> std::result::Result<Header, String> {
        let is_vector = choose(words.first(), "object", &[("matrix", false), ("vector", true)])?;
        let formats = [("coordinate", false), ("array", true), ("sparse", false), ("dense", true)];
        let is_dense = choose(words.get(1), "format", &formats)?;
        let fields = [
            ("real", 1),
            ("double", 1),
            ("integer", 1),
            ("unsigned-integer", 1),
            ("complex", 2),
            ("pattern", 0),
        ];
        let parts = choose(words.get(2), "field", &fields[..fields.len() - usize::from(is_dense)])?;
        let symmetries = [
            ("general", None),
            ("symmetric", Some([1.0, 1.0])),
            ("skew-symmetric", SKEW),
            ("hermitian", Some([1.0, -1.0])),
        ];
        let mirror = match words.get(3) {
            None if is_vector => None,
            word => choose(word, "symmetry", &symmetries[..if is_vector { 1 } else { 4 }])?,
        };
        Ok(Header { is_vector, is_dense, parts, mirror })
    }

    /// The rows, the columns and the stored entries.
    fn sizes(&self, grid: &Grid) -> std::result::Result<[u64; 3], String> {
        let size = |field: &&str| whole(grid.notation.parse(field)?);
        let mut sizes: Option<Vec<u64>> = grid.fields().iter().map(size).collect();
        if let Some(sizes) = sizes.as_mut().filter(|sizes| self.is_vector && !sizes.is_empty()) {
            sizes.insert(1, 1);
        }
        match (sizes.as_deref().unwrap_or_default(), self.is_dense) {
            (&[rows, columns, ..], _) if rows != columns && self.mirror.is_some() => {
                Err(format!("a {rows} by {columns} matrix has no symmetry; call it `general`"))
            }
            (&[rows, columns, entries], false) => Ok([rows, columns, entries]),
            (&[rows, columns], true) => {
                let (all, first) = (rows.saturating_mul(columns), self.first_row(1));
                let triangle = if first == 1 {
                    all.saturating_add(rows) / 2
                } else {
                    (all - rows.min(all)) / 2
                };
                Ok([rows, columns, if self.mirror.is_some() { triangle } else { all }])
            }
            (_, is_dense) => Err(format!(
                "`{}` is not the size; write `{}{}` as whole numbers",
                excerpt(&grid.fields().join(" ")),
                if self.is_vector { "length" } else { "rows columns" },
                if is_dense { "" } else { " entries" }
            )),
        }
    }

    /// Where the array format starts a column.
    fn first_row(&self, column: u64) -> u64 {
        match self.mirror {
            None => 1,
            mirror => column + u64::from(mirror == SKEW),
        }
    }
}

fn whole(value: f64) -> Option<u64> {
    (value.fract() == 0.0 && (0.0..=MAX_WHOLE).contains(&value)).then_some(value as u64)
}

/// A file whose header has been read. Nothing is allocated on its word.
pub(crate) struct MatrixFile<'t> {
    pub rows: u64,
    pub columns: u64,
    /// As stored, before any are mirrored.
    pub entries: u64,
    pub size_line: usize,
    header: Header,
    text: &'t Text,
    grid: Grid<'t>,
}

impl<'t> MatrixFile<'t> {
    /// `None` is for a file with no banner.
    pub fn open(text: &'t Text, notes: &mut Vec<String>) -> Result<Option<MatrixFile<'t>>> {
        let Some((banner_line, words)) = banner(text) else { return Ok(None) };
        let header = Header::parse(&words).map_err(|message| text.error(banner_line, message))?;
        let mut grid = Grid::of(text, MAX_LINES, notes)?;
        let size_line = grid.next_row()?.unwrap_or(banner_line);
        let [rows, columns, entries] =
            header.sizes(&grid).map_err(|message| text.error(size_line, message))?;
        Ok(Some(MatrixFile { rows, columns, entries, size_line, header, text, grid }))
    }

    pub fn is_complex(&self) -> bool {
        self.header.parts == 2
    }

    fn index(&self, line: usize, field: &str, what: &str, size: u64) -> Result<u64> {
        let index = whole(self.grid.number(line, field, what)?);
        index.filter(|index| (1..=size).contains(index)).ok_or_else(|| {
            let field = excerpt(field);
            self.text.error(line, format!("{what} is {field}; use a whole number from 1 to {size}"))
        })
    }

    /// Fortran writes the exponent of a double with a `D`.
    fn value(&self, line: usize, field: &str) -> Result<f64> {
        self.grid
            .number(line, field, "the value")
            .or_else(|error| self.grid.notation.parse(&field.replace(['d', 'D'], "e")).ok_or(error))
    }

    /// Calls `visit` with each entry's line, its row and column from 1, and its real and imaginary
    /// parts. A mirrored entry comes twice.
    pub fn each_entry(
        mut self,
        notes: &mut Vec<String>,
        mut visit: impl FnMut(usize, [u64; 2], [f64; 2]) -> Result<()>,
    ) -> Result<()> {
        let MatrixFile { rows, columns, entries, size_line, text, .. } = self;
        let (mut next, mut found, mut sides) = ([self.header.first_row(1), 1], 0, [false; 2]);
        let indices = if self.header.is_dense { 0 } else { 2 - usize::from(self.header.is_vector) };
        while let Some(line) = self.grid.next_row()? {
            let (fields, wanted) = (self.grid.fields(), indices + self.header.parts);
            found += 1;
            if found > entries {
                let cause = format!("line {size_line} calls for only {entries} entries");
                return Err(text.error(line, format!("{cause}; correct it")));
            }
            if fields.len() != wanted {
                let cause =
                    format!("has {} field(s), but the banner calls for {wanted}", fields.len());
                return Err(text.error(line, format!("{cause}; make them agree")));
            }
            let [row, column] = match indices {
                0 => next,
                1 => [self.index(line, fields[0], "the index", rows)?, 1],
                _ => [
                    self.index(line, fields[0], "the row", rows)?,
                    self.index(line, fields[1], "the column", columns)?,
                ],
            };
            next = match next {
                [row, column] if row < rows => [row + 1, column],
                [_, column] => [self.header.first_row(column + 1), column + 1],
            };
            let mut value = [1.0, 0.0];
            for (part, field) in value.iter_mut().zip(&fields[indices..]) {
                *part = self.value(line, field)?;
            }
            visit(line, [row, column], value)?;
            if let Some(factors) = self.header.mirror.filter(|_| row != column) {
                visit(line, [column, row], [value[0] * factors[0], value[1] * factors[1]])?;
                sides[usize::from(row < column)] = true;
            }
        }
        if found < entries {
            let cause = format!("calls for {entries} entries, but the file holds {found}");
            return Err(text.error(size_line, format!("{cause}; it may be cut short")));
        }
        if sides == [true; 2] {
            let doubt = "has entries on both sides of the diagonal, and all are mirrored";
            notes.push(format!("{}: {doubt}; if it is whole, call it `general`", text.name));
        }
        Ok(())
    }
}
