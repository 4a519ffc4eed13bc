//! Statements, where they came from, and diagnostics about them.

use super::parser::split_string;
use cellsim_core::LsAddr;
use cellsim_core::exec::{SourceLine, SourcePlace};
use cellsim_files::Text;
use codespan_reporting::diagnostic::{self, Label, Severity};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

/// A diagnostic shows at most this much of a line.
const SHOWN_BYTES: usize = 200;
const MAX_REJOINED_BYTES: usize = 1024;

#[derive(Clone, Debug)]
pub(super) struct Place {
    pub written: SourcePlace,
    pub expansion: Option<Rc<Expansion>>,
}

/// The outermost use of a macro.
#[derive(Debug)]
pub(super) struct Expansion {
    pub name: String,
    pub used: SourcePlace,
}

impl Place {
    pub fn start_of(text: &Text) -> Place {
        let lines = text.lines().flat_map(|(_, line)| [line, "\n"]).collect();
        Place { written: SourcePlace::start_of(text.name.clone(), lines), expansion: None }
    }

    pub fn at_line(&self, line: usize) -> Place {
        Place { written: self.written.at_line(line), expansion: None }
    }

    pub fn of_instruction(&self, address: LsAddr) -> SourceLine {
        let mut line = SourceLine::new(address, self.to_string());
        (line.written, line.used) =
            (Some(self.written.clone()), self.expansion.as_ref().map(|own| own.used.clone()));
        line
    }
}

impl fmt::Display for Expansion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in macro `{}`, used at {}", self.name, self.used)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.written.fmt(f)?;
        self.expansion.as_ref().map_or(Ok(()), |expansion| write!(f, " ({expansion})"))
    }
}

/// One statement without its comments. It is part of `line`, in which comments are blanked out.
#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub place: Place,
    pub line: Rc<str>,
    pub span: Range<usize>,
}

/// A whole line, for a diagnostic to show.
pub(super) fn line_of(text: &Text, line: usize) -> Statement {
    let shown = text.lines().nth(line.saturating_sub(1)).map_or("", |(_, line)| line);
    Statement {
        place: Place::start_of(text).at_line(line),
        line: shown.into(),
        span: 0..shown.len(),
    }
}

/// What is wrong with part of a statement's line.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub span: Range<usize>,
    pub message: String,
}

pub(super) type Checked<T> = Result<T, Problem>;

impl Statement {
    pub fn text(&self) -> &str {
        &self.line[self.span.clone()]
    }

    /// Where a slice of this statement's line lies in it.
    pub fn span_of(&self, part: &str) -> Range<usize> {
        let start = (part.as_ptr() as usize).wrapping_sub(self.line.as_ptr() as usize);
        if start <= self.line.len() { start..start + part.len() } else { self.span.clone() }
    }

    pub fn refuse<T>(&self, part: &str, message: impl Into<String>) -> Checked<T> {
        Err(Problem { span: self.span_of(part), message: message.into() })
    }
}

/// The length of the string or character constant that `text` starts with, or 0.
pub(super) fn quoted_length(text: &[u8]) -> usize {
    match text {
        [b'"', ..] => {
            let mut at = 1;
            while text.get(at).is_some_and(|byte| *byte != b'"') {
                at += 1 + usize::from(text[at] == b'\\');
            }
            (at + 1).min(text.len())
        }
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', _, b'\'', ..] | [b'\'', b'\\', _, ..] => 3,
        [b'\'', _, ..] => 2,
        _ => 0,
    }
}

/// Appends the statements of a line, which ends or goes on any comment that is open.
pub(super) fn split_line(
    line: &str,
    place: &Place,
    in_comment: &mut bool,
    into: &mut Vec<Statement>,
) {
    let (mut bytes, mut cuts, mut at) = (line.as_bytes().to_vec(), Vec::new(), 0);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let blank = match rest {
            [b'*', b'/', ..] if std::mem::take(in_comment) => 2,
            _ if *in_comment => 1,
            [b'/', b'*', ..] => {
                *in_comment = true;
                2
            }
            [b'#', ..] | [b'/', b'/', ..] => rest.len(),
            [b'\t', ..] => 1,
            // A no-break space, as pasted from a web page.
            [0xc2, 0xa0, ..] => 2,
            _ => {
                cuts.extend((rest[0] == b';').then_some(at));
                at += quoted_length(rest).max(1);
                continue;
            }
        };
        bytes[at..at + blank].fill(b' ');
        at += blank;
    }
    let (line, mut start) = (Rc::<str>::from(String::from_utf8_lossy(&bytes)), 0);
    for end in cuts.into_iter().chain([line.len()]) {
        let text = line.get(std::mem::replace(&mut start, end + 1)..end).unwrap_or_default().trim();
        if !text.is_empty() {
            let mut statement = Statement { place: place.clone(), line: line.clone(), span: 0..0 };
            statement.span = statement.span_of(text);
            into.push(statement);
        }
    }
}

/// Makes one statement of a list of operands that a comment of several lines has cut at a comma.
fn rejoin(statements: &mut Vec<Statement>, second: usize) {
    let Some([before, after, ..]) =
        second.checked_sub(1).and_then(|first| statements.get_mut(first..))
    else {
        return;
    };
    if (before.text().ends_with(',') || after.text().starts_with(','))
        && before.span.len() < MAX_REJOINED_BYTES
    {
        before.line = format!("{} {}", before.text(), after.text()).into();
        before.span = 0..before.line.len();
        statements.remove(second);
    }
}

/// The line and file that the C preprocessor gives for the next line, as in `# 12 "main.S"`.
fn line_marker(line: &str) -> Option<(usize, String)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(' ')?;
    Some((number.parse::<u32>().ok()? as usize, String::from_utf8(split_string(rest)?.0).ok()?))
}

/// Splits a file at line ends and semicolons. Also gives the line of a comment that never ends.
pub(super) fn statements(text: &Text, follows_markers: bool) -> (Vec<Statement>, Option<usize>) {
    let (file, mut statements, mut open_comment) = (Place::start_of(text), Vec::new(), None);
    // The file that the last marker named, at the line that it gave, and the marker's own line.
    let mut marked: Option<(Place, usize)> = None;
    for (number, line) in text.lines() {
        if follows_markers && let Some((first, name)) = line_marker(line) {
            let named = Place::start_of(&Text::new(name, "")).at_line(first);
            marked = (first > 0).then_some((named, number));
        }
        let place = match &marked {
            Some((named, marker)) => {
                named.at_line((named.written.line + number - marker).saturating_sub(1))
            }
            None => file.at_line(number),
        };
        let mut in_comment = open_comment.is_some();
        let first = statements.len();
        split_line(line, &place, &mut in_comment, &mut statements);
        if open_comment.is_some() {
            rejoin(&mut statements, first);
        }
        let opened = open_comment.filter(|_| !line.contains("*/")).unwrap_or(number);
        open_comment = in_comment.then_some(opened);
    }
    (statements, open_comment)
}

/// Splits at the commas that are outside brackets and quotes.
pub(super) fn split_operands(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut at) = (Vec::new(), 0, 0, 0);
    while let Some(byte) = text.as_bytes().get(at) {
        match byte {
            b'(' => depth += 1,
            b')' => depth -= 1,
            b',' if depth <= 0 => {
                parts.push(text[std::mem::replace(&mut start, at + 1)..at].trim())
            }
            _ => {}
        }
        at += quoted_length(&text.as_bytes()[at..]).max(1);
    }
    parts.extend((!text.trim().is_empty()).then_some(text[start..].trim()));
    parts
}

/// An error or a warning. It prints with its line and a caret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the assembly.
    pub is_error: bool,
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The cause and the remedy.
    pub message: String,
    text: String,
    span: Range<usize>,
    expansion: Option<String>,
}

impl Diagnostic {
    pub(super) fn new(
        is_error: bool,
        statement: &Statement,
        Problem { span, message }: Problem,
    ) -> Diagnostic {
        let (Place { written, expansion }, whole) = (&statement.place, statement.line.trim_end());
        let start = whole.floor_char_boundary(span.start.saturating_sub(SHOWN_BYTES / 2));
        let text = &whole[start..whole.floor_char_boundary(start + SHOWN_BYTES)];
        let [from, to] =
            [span.start, span.end].map(|at| text.floor_char_boundary(at.saturating_sub(start)));
        let text = text.replace(|c: char| c.is_ascii_control(), "?");
        let expansion = expansion.as_deref().map(Expansion::to_string);
        Diagnostic {
            is_error,
            file: written.file.name.clone(),
            line: written.line,
            message,
            text,
            span: from..to,
            expansion,
        }
    }
}

/// A diagnostic's one line, as a file.
struct Quoted<'d>(&'d Diagnostic);

impl<'d> Files<'d> for Quoted<'d> {
    type FileId = ();
    type Name = &'d str;
    type Source = &'d str;

    fn name(&self, (): ()) -> Result<&'d str, files::Error> {
        Ok(&self.0.file)
    }

    fn source(&self, (): ()) -> Result<&'d str, files::Error> {
        Ok(&self.0.text)
    }

    fn line_index(&self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(0)
    }

    fn line_number(&self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(self.0.line.max(1))
    }

    fn line_range(&self, (): (), index: usize) -> Result<Range<usize>, files::Error> {
        let missing = files::Error::LineTooLarge { given: index, max: 0 };
        (index == 0).then_some(0..self.0.text.len()).ok_or(missing)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // What follows a message's first line, such as a map, goes below the source.
        let (message, rest) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        let notes = self.expansion.iter().cloned().chain((!rest.is_empty()).then(|| rest.into()));
        let diagnostic = diagnostic::Diagnostic::new(if self.is_error {
            Severity::Error
        } else {
            Severity::Warning
        })
        .with_message(message)
        .with_label(Label::primary((), self.span.clone()))
        .with_notes(notes.collect());
        let config = term::Config { chars: term::Chars::ascii(), ..term::Config::default() };
        writeln!(
            f,
            "{}",
            term::emit_into_string(&config, &Quoted(self), &diagnostic)
                .or(Err(fmt::Error))?
                .trim_end()
        )
    }
}
