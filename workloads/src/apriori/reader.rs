//! Reads baskets: FIMI and SPMF files, the msnbc file as published, and CSV with named items.

use super::baskets::{Baskets, Label, MAX_BASKETS, MAX_DISTINCT_ITEMS, MAX_ITEMS};
use super::spmf::Dialect;
use super::tables::{self, Layout};
use super::{names, plain};
use cellsim_files::{Error, Result, Text, excerpt, separator_of};
use rustc_hash::{FxHashMap, FxHashSet};

/// Numbers below this find their item through a table, and the rest through a hash map.
const SMALL_NUMBERS: usize = 1 << 20;
/// Only this many leading lines can be a title.
pub(super) const TITLE_LINES: usize = 5;

struct Reader {
    baskets: Baskets,
    small: Vec<u32>,
    items: FxHashMap<Label, u32>,
}

pub(super) fn read(
    files: impl Iterator<Item = Result<Text>>,
    skip_lines: usize,
) -> Result<Baskets> {
    let mut reader = Reader {
        baskets: Baskets::default(),
        small: vec![0; SMALL_NUMBERS],
        items: FxHashMap::default(),
    };
    let mut names = Vec::new();
    for text in files {
        let (text, before) = (text?, reader.baskets.len());
        reader.read(&text, skip_lines)?;
        if reader.baskets.len() == before {
            return Err(Error::input(format!(
                "{}: holds no baskets; give one basket on each line",
                text.name
            )));
        }
        names.push(text.name);
    }
    Ok(reader.baskets.named(names.join(", ")))
}

fn too_large(text: &Text, line: usize) -> Error {
    let limits = format!(
        "{MAX_BASKETS} baskets, {MAX_ITEMS} items in all or {MAX_DISTINCT_ITEMS} different ones"
    );
    text.error(line, format!("goes past the limit of {limits}; split the data, or take a sample"))
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(['#', '%', '@']) || line.starts_with("//")
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '|' | '"' | '\u{feff}')
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_gap).filter(|word| !word.is_empty())
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn is_title(line: &str) -> bool {
    let is_numeric =
        |word: &str| word.contains(char::is_numeric) && !word.contains(char::is_alphabetic);
    cellsim_files::is_title(words(line.split(" # ").next().unwrap_or(line)), is_numeric)
}

/// Whether a field of digits would change as a number: `007`, or a code of more than 19 digits.
fn has_codes(content: &str) -> bool {
    let mut numbers = content.as_bytes().split(|byte| !byte.is_ascii_digit());
    numbers.any(|digits| matches!(digits, [b'0', _, ..]) || digits.len() > 19)
}

impl Reader {
    fn read(&mut self, text: &Text, skip_lines: usize) -> Result<()> {
        text.limit_lines(MAX_BASKETS)?;
        let dialect = Dialect::of(text, skip_lines)?;
        if let Some(dialect) = dialect.filter(|dialect| *dialect != Dialect::Plain) {
            return self.read_dialect(text, skip_lines, dialect);
        }
        let separator = separator_of(text).filter(|_| dialect.is_none());
        let title_end =
            separator.and_then(|separator| tables::title_end(text, separator, skip_lines));
        let took_title =
            |line| text.error(line, "took this and any rows above it for a title").message;
        self.baskets.notes.extend(title_end.map(took_title));
        let skip_lines = title_end.unwrap_or(skip_lines);
        let content = text
            .lines()
            .skip(skip_lines)
            .filter(|(_, line)| !is_comment(line) && words(line).next().is_some());
        let titles =
            content.clone().take(TITLE_LINES).take_while(|(_, line)| is_title(line)).count();
        let mut body = content.clone().skip(titles);
        let all_numbers = |(_, line): (usize, &str)| {
            words(line.split(" # ").next().unwrap_or(line)).all(is_number)
        };
        let layout = separator
            .map_or(Ok(Layout::Rows), |separator| tables::layout(text, separator, skip_lines))?;
        if let (Some(separator), Layout::OneHot | Layout::Pairs { .. } | Layout::Headed(1)) =
            (separator, layout)
        {
            return self.read_names(text, separator, skip_lines, layout);
        }
        if tables::looks_like_flags(body.clone().map(|(_, line)| words(line))) {
            self.baskets.notes.push(format!(
                "{}: the cells were read as items, but look like yes and no, or counts; for a column \
                 to each item, use CSV with a header of names, and only 0 or 1 below it",
                text.name
            ));
        }
        let is_csv = dialect.is_none() && matches!(text.extension().as_str(), "csv" | "tsv");
        let Some((_, first)) = body.clone().next().filter(|line| match (is_csv, separator) {
            // Any field of a CSV file may be a name. Elsewhere, a word among numbers is a mistake.
            (true, Some(_)) => body.all(all_numbers),
            (true, None) | (false, Some(_)) => {
                all_numbers(*line) || separator == Some(b'\t') && !is_title(line.1)
            }
            (false, None) => !is_title(line.1),
        }) else {
            return match (separator.or(is_csv.then_some(b',')), content.clone().next()) {
                (Some(separator), _) => self.read_names(text, separator, skip_lines, layout),
                (None, Some((line, words))) => Err(text.error(line, format!(
                    "`{}` is not a list of item numbers; for named items, put commas between them and name the file .csv",
                    excerpt(words)
                ))),
                (None, None) => Ok(()),
            };
        };
        let start = first.as_ptr().addr() - text.content.as_ptr().addr();
        let line = text.line_at(start);
        if titles > 0 && first.starts_with("\"1\" ") && !first.ends_with('"') {
            return Err(
                text.error(line, "starts with a row name of R's; save it with row.names = FALSE")
            );
        }
        if titles == 0 && is_csv && layout == Layout::Headed(0) {
            let doubt = format!(
                "looks like a data frame's header, but is read as a basket; if it is one, pass --skip-lines {line}"
            );
            self.baskets.notes.push(text.error(line, doubt).message);
        }
        // msnbc lists its categories between two comments.
        let is_msnbc = text.content.starts_with("% Different categories");
        for (line, title) in content.take(titles).filter(|_| !is_msnbc) {
            self.baskets.notes.push(format!(
                "{}:{line}: took `{}` for a title, not a basket",
                text.name,
                excerpt(title)
            ));
        }
        // The fields of a table are text.
        let is_table = is_csv || separator.is_some();
        self.read_numbers(text, start, is_table && has_codes(&text.content[start..]))
    }

    fn read_dialect(&mut self, text: &Text, skip_lines: usize, dialect: Dialect) -> Result<()> {
        self.baskets.notes.extend(dialect.note().map(|note| format!("{}: {note}", text.name)));
        let lines = text.lines().skip(skip_lines);
        let mut lines =
            lines.filter(|(_, line)| !is_comment(line) && !line.trim().is_empty()).peekable();
        while let Some((number, title)) = lines.next_if(|(_, line)| is_title(line)) {
            let note = format!("took `{}` for a title, not a basket", excerpt(title));
            self.baskets.notes.push(text.error(number, note).message);
        }
        for (number, line) in lines {
            for item in dialect.items(line).map_err(|why| text.error(number, why))? {
                let item = self.item(Label::Number(item));
                self.baskets.add(item);
            }
            self.baskets.close();
            if self.baskets.is_too_large() {
                return Err(too_large(text, number));
            }
        }
        Ok(())
    }

    fn item(&mut self, label: Label) -> u32 {
        if let Label::Number(number) = label
            && let Some(item) = self.small.get_mut(number as usize)
        {
            if *item == 0 {
                *item = self.baskets.new_item(label);
            }
            return *item;
        }
        *self.items.entry(label).or_insert_with_key(|label| self.baskets.new_item(label.clone()))
    }

    /// With `as_codes`, digits that would change as a number are a name.
    fn read_numbers(&mut self, text: &Text, mut at: usize, as_codes: bool) -> Result<()> {
        let bytes = text.content.as_bytes();
        loop {
            if !as_codes {
                at = plain::read(bytes, at, &self.small, &mut self.baskets);
            }
            match bytes.get(at) {
                _ if self.baskets.is_too_large() => return Err(too_large(text, text.line_at(at))),
                None => break,
                Some(b'\n' | b'\r') => {
                    self.baskets.close();
                    at += 1;
                }
                Some(_) => at = self.read_word(text, at, as_codes)?,
            }
        }
        self.baskets.close();
        Ok(())
    }

    /// Reads a gap, a comment or a number at `at`, and returns where it ends.
    fn read_word(&mut self, text: &Text, at: usize, as_codes: bool) -> Result<usize> {
        let rest = &text.content[at..];
        if let Some(gap) = rest.chars().next().filter(|c| is_gap(*c)) {
            return Ok(at + gap.len_utf8());
        }
        let begins_line = || {
            text.content[..at]
                .rsplit(['\n', '\r'])
                .next()
                .is_none_or(|before| before.trim().is_empty())
        };
        if rest.starts_with('#') || is_comment(rest) && begins_line() {
            return Ok(at + rest.find(['\n', '\r']).unwrap_or(rest.len()));
        }
        let word = &rest[..rest.find(is_gap).unwrap_or(rest.len())];
        let label =
            if as_codes { Some(Label::of(word)) } else { word.parse().ok().map(Label::Number) };
        let Some(label) = label.filter(|_| is_number(word)) else {
            let cause = if is_number(word) {
                "is too large for an item number"
            } else {
                "is not an item number"
            };
            let remedy =
                "items here are whole numbers from 0 to 2^64 - 1, and named items need a .csv file";
            return Err(
                text.error(text.line_at(at), format!("`{}` {cause}; {remedy}", excerpt(word)))
            );
        };
        let item = self.item(label);
        self.baskets.add(item);
        Ok(at + word.len())
    }

    fn read_names(
        &mut self,
        text: &Text,
        separator: u8,
        skip_lines: usize,
        layout: Layout,
    ) -> Result<()> {
        let (first_basket, mut two_columns) = (self.baskets.len(), true);
        let assumed = names::read(text, separator, skip_lines, layout, |line, names| {
            two_columns &= names.len() == 2;
            for name in names {
                let item = self.item(Label::of(name));
                self.baskets.add(item);
            }
            self.baskets.close();
            if self.baskets.is_too_large() { Err(too_large(text, line)) } else { Ok(()) }
        })?;
        let line =
            tables::rows(text, separator, skip_lines).next().transpose()?.map_or(1, |row| row.line);
        let note = |what: &str| vec![format!("{}:{line}: took this row for {what}", text.name)];
        let notes = match layout {
            Layout::Rows => self.doubts(text, first_basket, line, two_columns),
            Layout::Headed(_) => {
                [note("a header, not a basket"), self.doubt_of_single_items(text, first_basket)]
                    .concat()
            }
            Layout::OneHot => note("the names of the items, with a yes or no below each"),
            Layout::Pairs { .. } => note("a header, and joined the rows of each order"),
        };
        let twins = self.doubts_of_spelling(text);
        self.baskets.notes.extend(notes.into_iter().chain(twins));
        let assumptions = [
            (assumed.missing, "cells such as NA and NaN count as empty"),
            (assumed.same_order, "a row with no order belongs to the order above"),
            (assumed.commas_separate == Some(true), "commas within a cell separate items"),
            (
                assumed.commas_separate == Some(false),
                "commas within a cell are part of the item's name; for lists, call the column `items`",
            ),
        ];
        for (_, what) in assumptions.iter().filter(|(is_made, _)| *is_made) {
            self.baskets.notes.push(format!("{}: {what}", text.name));
        }
        Ok(())
    }

    /// Names that look alike, and count apart.
    fn doubts_of_spelling(&self, text: &Text) -> Vec<String> {
        let twins = |what: &str, plain: fn(&str) -> String| {
            let mut spellings = FxHashMap::default();
            let mut labels = (1..=self.baskets.item_count() as u32)
                .map(|item| self.baskets.label(item).to_string());
            let (one, other) = labels
                .find_map(|label| Some((spellings.insert(plain(&label), label.clone())?, label)))?;
            let [one, other] = [one, other].map(|name| excerpt(&name));
            Some(format!(
                "{}: `{one}` and `{other}` differ only in {what}, and count as two items",
                text.name
            ))
        };
        let spaced = |name: &str| {
            let visible = name.replace(['\u{200b}', '\u{2060}', '\u{feff}'], "");
            visible.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        [
            twins("letter case", str::to_lowercase),
            twins("a no-break space or other spacing", spaced),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn doubt_of_single_items(&self, text: &Text, first_basket: usize) -> Vec<String> {
        let doubt =
            format!("{}: each row was read as one item; put commas between items", text.name);
        let mut rows = self.baskets.iter().skip(first_basket);
        rows.all(|row| row.len() == 1).then_some(doubt).into_iter().collect()
    }

    /// A table of names can be misread in ways that only its owner can judge.
    fn doubts(
        &self,
        text: &Text,
        first_basket: usize,
        first_line: usize,
        two_columns: bool,
    ) -> Vec<String> {
        let (name, baskets) = (&text.name, &self.baskets);
        let mut rows = baskets.iter().skip(first_basket);
        let (top, mut notes) = (rows.next().unwrap_or_default(), Vec::new());
        let used: FxHashSet<u32> = rows.clone().flatten().copied().collect();
        if rows.clone().count() > used.len().min(20) && !top.iter().any(|item| used.contains(item))
        {
            notes.push(format!(
                "{name}:{first_line}: counted as a basket, but its items occur nowhere else; if it is a \
                 title or a header, pass --skip-lines {first_line}"
            ));
        }
        notes.extend(self.doubt_of_single_items(text, first_basket));
        let firsts: FxHashSet<u32> = rows.clone().map(|row| row[0]).collect();
        if two_columns
            && firsts.len() > 2
            && !rows.any(|row| row[1..].iter().any(|item| firsts.contains(item)))
        {
            notes.push(format!(
                "{name}: each row was read as a basket of two items; if the rows are (order, item) \
                 pairs, put the header `order,item` above them"
            ));
        }
        notes
    }
}
