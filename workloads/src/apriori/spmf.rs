//! The dialects of the SPMF library, in which a line holds more than its items.

use super::reader::{TITLE_LINES, is_title};
use cellsim_files::{Result, Text, excerpt};

/// Headers of files that hold no baskets, each with what it marks.
const OTHER_KINDS: [(&str, &str); 4] = [
    ("@relation", "an ARFF table"),
    ("@attribute", "a table of SPMF's or ARFF's instances"),
    ("@data", "an ARFF table"),
    ("@name=", "SPMF's time series or instances"),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// `1 2 3`, below lines such as `@ITEM=1=tea`.
    Plain,
    /// `<0> 1 2 -1 <1> 3 -1 -2`, with or without the times.
    Sequences,
    /// `1 2 3:9:2 3 4`.
    Utilities,
    /// `1 2 3|15`.
    Timestamps,
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

impl Dialect {
    /// Goes by the first lines. `None` is for a file that is not SPMF's.
    pub fn of(text: &Text, skip_lines: usize) -> Result<Option<Dialect>> {
        let lines = text.lines().skip(skip_lines).map(|(number, line)| (number, line.trim()));
        let mut lines =
            lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', '%'])).peekable();
        let mut has_header = false;
        while let Some((number, line)) = lines.next_if(|(_, line)| line.starts_with('@')) {
            let line = line.to_lowercase();
            if let Some((_, kind)) = OTHER_KINDS.iter().find(|(start, _)| line.starts_with(start)) {
                let remedy =
                    "give a basket on each line, or CSV with a column of 0 and 1 for each item";
                return Err(text.error(number, format!("this is {kind}; {remedy}")));
            }
            has_header |= line.starts_with("@item=") || line.starts_with("@converted");
        }
        for _ in 0..TITLE_LINES {
            lines.next_if(|(_, line)| is_title(line));
        }
        let rows = lines.map(|(_, line)| line).take(1000);
        let Some(first) = rows.clone().next() else { return Ok(None) };
        let is_timed = |line: &str| {
            line.split_once('|').is_some_and(|(items, time)| {
                items.split_whitespace().all(is_number) && is_number(time.trim())
            })
        };
        let is_table = matches!(text.extension().as_str(), "csv" | "tsv") || first.contains(", ");
        let may_be_spmf = first.starts_with(|c: char| c.is_ascii_digit() || c == '<')
            && (has_header || !is_table);
        let has_several =
            |line: &str| line.split('|').next().is_some_and(|items| items.trim().contains(' '));
        Ok(match first.split_whitespace().next_back() {
            _ if !may_be_spmf => None,
            Some("-1") => Some(Dialect::Sequences),
            _ if first.contains(" -1 ") && first.contains(" -2") => Some(Dialect::Sequences),
            _ if first.contains(':')
                && rows.clone().any(|line| line.contains(' '))
                && !first
                    .contains(|c: char| c.is_alphabetic() && c != 'E' || "#/;".contains(c)) =>
            {
                Some(Dialect::Utilities)
            }
            _ if is_timed(first) && (has_header || rows.clone().any(has_several)) => {
                Some(Dialect::Timestamps)
            }
            _ => has_header.then_some(Dialect::Plain),
        })
    }

    /// What the reader leaves out.
    pub fn note(self) -> Option<&'static str> {
        Some(match self {
            Dialect::Plain => return None,
            Dialect::Sequences => {
                "holds SPMF's sequences; each is read as one basket, without its order and times"
            }
            Dialect::Utilities => {
                "holds SPMF's utilities; only the items before the first colon are read"
            }
            Dialect::Timestamps => {
                "holds SPMF's timestamps; only the items before the bar are read"
            }
        })
    }

    /// The items of a line.
    pub fn items(self, line: &str) -> std::result::Result<Vec<u64>, String> {
        let before = |mark: char| {
            line.split_once(mark).map(|(items, _)| items).ok_or_else(|| format!("has no `{mark}`"))
        };
        let (items, form) = match self {
            Dialect::Plain => (Ok(line), "baskets, `1 2 3`"),
            Dialect::Sequences => (Ok(line), "sequences, `1 2 -1 3 -1 -2`"),
            Dialect::Utilities => (before(':'), "utilities, `1 2:7:3 4`"),
            Dialect::Timestamps => (before('|'), "timestamps, `1 2|15`"),
        };
        let refuse = |cause: String| {
            format!("{cause}, so it is not one of SPMF's {form}; keep just the items")
        };
        let is_mark = |word: &&str| {
            let is_time = word
                .strip_prefix('<')
                .and_then(|word| word.strip_suffix('>'))
                .is_some_and(is_number);
            self == Dialect::Sequences
                && (is_time || ["-1", "-2"].contains(word) || word.starts_with("SUtility:"))
        };
        let item = |word: &str| {
            // A sequence may give each item a utility or a value.
            let number = word
                .split(['[', '('])
                .next()
                .filter(|_| self == Dialect::Sequences)
                .unwrap_or(word);
            number
                .parse()
                .ok()
                .filter(|_| is_number(number))
                .ok_or_else(|| refuse(format!("has `{}`", excerpt(word))))
        };
        items.map_err(refuse)?.split_whitespace().filter(|word| !is_mark(word)).map(item).collect()
    }
}
