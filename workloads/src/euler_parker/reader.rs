//! Reads squares as people write them.

use super::square::{MAX_ORDER, Square, spell};
use cellsim_files::{Error, Result, Text, excerpt, is_title};

const MAX_SQUARES: usize = 4_000_000;

/// Whether a line names or numbers a square. A lone letter may be a slip in a row.
fn names_square(line: &str) -> bool {
    let is_symbols = |word: &str| {
        let letters = word.chars().filter(|c| c.is_alphabetic());
        let is_beyond = |letter: char| !matches!(letter.to_ascii_uppercase(), 'A'..='L');
        let is_spelt = letters.clone().count() > word.matches(char::is_numeric).count().max(1);
        !(letters.clone().any(is_beyond) && (is_spelt || word.contains([':', '='])))
    };
    // `n = 10` has one word.
    let joined = line.replace(" =", "=").replace("= ", "=");
    let mut words: Vec<_> =
        joined.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty()).collect();
    // A run of symbols counts once, as in `Square 1, 10 x 10`.
    words.dedup_by(|one, other| is_symbols(one) && is_symbols(other));
    is_title(words.into_iter(), is_symbols)
}

/// The rows after a name, as in `Row 1: 0 1 2 3`, `rows = [[0,1,2,3],` or `first: 0123 2301`.
fn named_rows(line: &str) -> Option<&str> {
    let (name, rest) = line.rsplit_once([':', '='])?;
    let rows = rows_of(rest).ok().filter(|rows| rows.first().is_some_and(|row| row.len() > 2))?;
    let is_permutation = |row: &Vec<u8>| {
        let symbols =
            std::collections::BTreeSet::from_iter(row.iter().map(|symbol| usize::from(*symbol)));
        [0, 1, 10].iter().any(|first| symbols.iter().copied().eq(*first..first + row.len()))
    };
    // One permutation under another name may be a seed or a transversal.
    let is_row = name.trim_matches(|c: char| !c.is_alphabetic()).eq_ignore_ascii_case("row");
    let are_rows = rows.len() > 1 || rest.trim_start().starts_with("[[");
    (is_row || are_rows && rows.iter().all(is_permutation)).then_some(rest)
}

const CELL_SEPARATORS: [char; 3] = [',', ';', '\t'];

/// Whether a line names the columns, as pandas and R do; and if so, whether rows start with a label.
fn header_above(line: &str, next: &str) -> Option<bool> {
    let names = || line.split(CELL_SEPARATORS).map(|name| name.trim().trim_matches('"'));
    let has_labels = names().next() == Some("") && !next.trim_start().starts_with(CELL_SEPARATORS);
    let counts = |stem: &str, first: usize| {
        let mut columns = (first..).zip(names().skip(has_labels.into()));
        columns.all(|(column, name)| name == format!("{stem}{column}"))
    };
    let width = next.split(CELL_SEPARATORS).count();
    let is_header = width > 1
        && width == names().count()
        && (counts("V", 1) || counts("X", 1) || has_labels && (counts("", 0) || counts("", 1)));
    is_header.then_some(has_labels)
}

/// The rows on a line: one, several as words, or a whole square with nothing between its rows.
fn rows_of(line: &str) -> std::result::Result<Vec<Vec<u8>>, String> {
    let words: Vec<&str> = line
        .split(|c: char| c.is_whitespace() || ",;|[](){}\"'&\\".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    // NumPy writes `2.000000000000000000e+00`.
    let as_float = |word: &&str| {
        let value = word.parse::<f64>().ok().filter(|_| word.contains('.'))?;
        (f64::from(value as u8) == value).then_some(value as u8).filter(|symbol| *symbol < 36)
    };
    if let Some(row) =
        words.iter().map(as_float).collect::<Option<Vec<_>>>().filter(|row| row.len() > 1)
    {
        return Ok(vec![row]);
    }
    let symbol = |c: char| {
        c.to_digit(36).map(|value| value as u8).ok_or_else(|| {
            format!(
                "`{}` is not a symbol; use digits, and letters above 9",
                excerpt(&c.to_string())
            )
        })
    };
    let numbers: Option<Vec<u8>> = words
        .iter()
        .map(|word| {
            word.parse()
                .ok()
                .filter(|number| word.len() <= 2 && usize::from(*number) <= words.len())
        })
        .collect();
    let symbols = match numbers.filter(|_| words != ["01"]) {
        Some(numbers) => numbers,
        None if words.len() > 1
            && words.iter().all(|word| word.len() == words[0].len() && word.len() > 1) =>
        {
            return words.iter().map(|word| word.chars().map(symbol).collect()).collect();
        }
        None if words.len() > 1
            && words.iter().all(|word| word.len() <= 2 && word.parse::<u8>().is_ok()) =>
        {
            words.iter().filter_map(|word| word.parse().ok()).collect()
        }
        None => words.concat().chars().map(symbol).collect::<std::result::Result<_, _>>()?,
    };
    let (count, distinct) = (symbols.len(), std::collections::BTreeSet::from_iter(&symbols).len());
    let order = match count.isqrt() {
        _ if distinct == count => count,
        root if root * root == count && (distinct <= root || count > MAX_ORDER) => root,
        _ if count > MAX_ORDER && count % distinct == 0 => distinct,
        _ => count,
    };
    Ok(symbols.chunks(order.max(1)).map(Vec::from).collect())
}

/// The rows of one square, each with its line.
struct Draft<'a> {
    text: &'a Text,
    number: usize,
    rows: Vec<(usize, Vec<u8>)>,
}

impl Draft<'_> {
    fn order(&self) -> usize {
        self.rows.first().map_or(0, |(_, row)| row.len())
    }

    fn refuse(&self, row: usize, message: String) -> Error {
        self.text
            .error(self.rows[row].0, format!("square {}, row {}{message}", self.number, row + 1))
    }

    fn push(&mut self, line: usize, row: Vec<u8>) -> Result<()> {
        let length = row.len();
        self.rows.push((line, row));
        let message = match self.order() {
            order if order > MAX_ORDER => {
                format!(" has {order} symbols, and the greatest order is {MAX_ORDER}")
            }
            order if order != length => format!(
                " has {length} symbols, but row 1 has {order}; give every row as many, and put # before a heading"
            ),
            _ => return Ok(()),
        };
        Err(self.refuse(self.rows.len() - 1, message))
    }

    fn finish(&self, diagonal: bool) -> Result<Square> {
        let (order, all) = (self.order(), || self.rows.iter().flat_map(|(_, row)| row));
        // The start of the range that holds most symbols, so that a stray one is the one reported.
        let within = |first: &u8| {
            all().filter(|symbol| (*first..first + order as u8).contains(symbol)).count()
        };
        let mut square = Square {
            first_symbol: [10, 1, 0].into_iter().max_by_key(within).unwrap_or(0),
            ..Square::empty(order)
        };
        let (first, last) = (square.first_symbol, square.first_symbol + order as u8 - 1);
        let at_fault = |row: usize, column: usize, why: String| {
            self.refuse(
                row,
                format!(
                    ", column {}: symbol {} {why}",
                    column + 1,
                    spell(self.rows[row].1[column])
                ),
            )
        };
        for (row, column) in square.places().take(self.rows.len() * order) {
            let symbol = self.rows[row].1[column];
            if !(first..=last).contains(&symbol) {
                return Err(at_fault(
                    row,
                    column,
                    format!(
                        "is not one of {} to {}, the symbols of a square of order {order}",
                        spell(first),
                        spell(last)
                    ),
                ));
            }
            square.cells[row][column] = symbol - first;
        }
        if let Some((row, column, line)) = square.first_repeat(self.rows.len(), false) {
            return Err(at_fault(
                row,
                column,
                format!("is in this {line} already, so the square is not Latin"),
            ));
        }
        match square.first_repeat(self.rows.len(), diagonal) {
            Some((row, column, line)) => {
                let remedy = if self.rows.len() == order {
                    "; use --mates any for such a square"
                } else {
                    ""
                };
                Err(at_fault(
                    row,
                    column,
                    format!("is on the {line} already, so the square is not diagonal{remedy}"),
                ))
            }
            None => Ok(square),
        }
    }
}

/// Calls `visit` with each square and the number of its rows. Only the last may be short.
fn read(
    text: &Text,
    diagonal: bool,
    mut visit: impl FnMut(Square, &Draft) -> Result<()>,
) -> Result<()> {
    text.limit_lines(MAX_SQUARES * (MAX_ORDER + 2))?;
    let mut draft = Draft { text, number: 1, rows: Vec::new() };
    let lines = text
        .lines()
        .map(|(number, line)| (number, line.split(['#', '%']).next().unwrap_or_default()));
    // Among longer rows, a lone symbol is a square's number or its order, and no square of order 1.
    let is_lone = |line: &str| line.matches(char::is_alphanumeric).count() < 2;
    let has_rows = lines.clone().any(|(_, line)| !is_lone(line) && !names_square(line));
    let (mut lines, mut has_labels) =
        (lines.filter(|(_, line)| !line.is_empty()).peekable(), false);
    while let Some((number, mut line)) = lines.next() {
        let next = lines.peek().filter(|_| draft.rows.is_empty());
        if let Some(labels) = next.and_then(|(_, next)| header_above(line, next)) {
            has_labels = labels;
            continue;
        }
        if has_labels {
            line = line.split_once(CELL_SEPARATORS).map_or(line, |(_, cells)| cells);
        }
        if !line.trim_start().starts_with("//") {
            line = named_rows(line).unwrap_or(line);
        }
        let is_rule = line.chars().all(|c| c.is_whitespace() || "-=_+*|".contains(c));
        if is_rule
            || line.trim_start().starts_with("//")
            || draft.rows.is_empty() && (names_square(line) || has_rows && is_lone(line))
        {
            continue;
        }
        for row in rows_of(line)
            .map_err(|why| text.error(number, format!("square {}: {why}", draft.number)))?
        {
            draft.push(number, row)?;
            if draft.rows.len() == draft.order() {
                visit(draft.finish(diagonal)?, &draft)?;
                draft = Draft { number: draft.number + 1, rows: Vec::new(), text };
            }
        }
    }
    match (draft.rows.is_empty(), draft.number) {
        (true, 1) => Err(Error::input(format!(
            "{}: holds no square; give a row of symbols on each line",
            text.name
        ))),
        (true, _) => Ok(()),
        (false, _) => visit(draft.finish(diagonal)?, &draft),
    }
}

pub(super) fn squares(text: &Text, diagonal: bool, into: &mut Vec<Square>) -> Result<()> {
    read(text, diagonal, |square, draft| {
        if into.len() == MAX_SQUARES {
            return Err(draft.refuse(
                0,
                format!(" is past the limit of {MAX_SQUARES} squares; split the input"),
            ));
        }
        into.push(square);
        match draft.rows.len() {
            rows if rows < square.order => Err(draft.refuse(
                rows - 1,
                format!(
                    " is its last, but it needs {}; add the rest, or pass --complete",
                    square.order
                ),
            )),
            _ => Ok(()),
        }
    })
}

/// The first rows of one square, and how many they are.
pub(super) fn first_rows(text: &Text) -> Result<(Square, usize)> {
    let mut found = None;
    read(text, true, |square, draft| match found.replace((square, draft.rows.len())) {
        Some(_) => Err(draft
            .refuse(0, " is one too many: --complete takes the first rows of one square".into())),
        None => Ok(()),
    })?;
    found.ok_or_else(|| text.error(1, "holds no rows"))
}
