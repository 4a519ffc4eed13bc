//! An assembler for GNU syntax, with a linker that lays sections out as GNU ld does.
//!
//! One pass expands macros and fills the sections. Instructions and data words are finished
//! afterwards, when every label has its address.

mod directives;
mod expression;
mod instruction;
mod link;
mod macros;
mod source;

pub use source::Diagnostic;

use cellsim_core::exec::{Image, SectionKind};
use cellsim_files::{Text, excerpt};
use expression::{Expression, Scope, Unknown, Value, split_word};
use link::Fixup;
use source::{Checked, Problem, Statement};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

/// The most statements, counting those that macros, repeats and includes produce.
const MAX_STATEMENTS: usize = 2_000_000;
/// The most text in them.
const MAX_TEXT_BYTES: usize = 64 << 20;
/// How deeply macros, repeats and includes may nest.
const MAX_DEPTH: usize = 100;
const MAX_DIAGNOSTICS: usize = 1000;

/// What `.include` and `.incbin` may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Includes {
    /// Files, found beside the one that names them.
    Files,
    /// Nothing, as suits source from someone else.
    Refused,
}

/// A program, and what is doubtful about its source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assembled {
    /// The program.
    pub image: Image,
    /// In order of line.
    pub warnings: Vec<Diagnostic>,
    /// The files that `.include` and `.incbin` read.
    pub included: Vec<PathBuf>,
}

struct Section {
    name: String,
    /// `None` for one that is not loaded, such as `.comment`.
    kind: Option<SectionKind>,
    alignment: u32,
    bytes: Vec<u8>,
    address: Option<u32>,
}

struct Assembler {
    includes: Includes,
    included: BTreeSet<PathBuf>,
    sections: Vec<Section>,
    current: usize,
    previous: usize,
    bytes_used: usize,
    symbols: HashMap<Rc<str>, Expression>,
    /// The first value of each symbol that was set again. A use before its definition means that one.
    first_values: HashMap<Rc<str>, Expression>,
    /// The symbols that are labels, with the line of each.
    labels: HashMap<Rc<str>, usize>,
    globals: HashSet<String>,
    /// How often each numbered label has been defined.
    local_labels: HashMap<String, u32>,
    macros: macros::Macros,
    fixups: Vec<Fixup>,
    /// Each with the count of statements before it, which gives their order.
    diagnostics: Vec<(usize, Diagnostic)>,
    statements: usize,
    text_bytes: usize,
    /// After a limit, nothing more is read.
    stopped: bool,
}

/// Whether a name can be written as a label, and read back as the same one.
pub(crate) fn is_plain_name(name: &str) -> bool {
    split_word(name).1.is_empty() && name.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// Assembles and links `text` for a local store of that size, or gives every error in it.
pub fn assemble(
    text: &Text,
    includes: Includes,
    local_store_bytes: u32,
) -> Result<Assembled, Vec<Diagnostic>> {
    let mut assembler = Assembler {
        includes,
        included: BTreeSet::new(),
        first_values: HashMap::new(),
        sections: Vec::new(),
        current: 0,
        previous: 0,
        bytes_used: 0,
        symbols: HashMap::new(),
        labels: HashMap::new(),
        globals: HashSet::new(),
        local_labels: HashMap::new(),
        macros: macros::Macros::default(),
        fixups: Vec::new(),
        diagnostics: Vec::new(),
        statements: 0,
        text_bytes: 0,
        stopped: false,
    };
    assembler.switch_to(".text", "");
    assembler.read_file(text, 0);
    let mut image = assembler.link(text, local_store_bytes);
    image.name.clone_from(&text.name);
    assembler.diagnostics.sort_by_key(|(order, _)| *order);
    let mut seen = HashSet::new();
    let diagnostics = assembler.diagnostics.into_iter().map(|(_, diagnostic)| diagnostic);
    // A line that is repeated is at fault only once.
    let distinct = diagnostics.filter(|diagnostic| {
        seen.insert((diagnostic.file.clone(), diagnostic.line, diagnostic.message.clone()))
    });
    let (errors, warnings): (Vec<_>, Vec<_>) = distinct.partition(|diagnostic| diagnostic.is_error);
    let included = assembler.included.into_iter().collect();
    if errors.is_empty() { Ok(Assembled { image, warnings, included }) } else { Err(errors) }
}

impl Scope for Assembler {
    fn lookup(&self, name: &str) -> Option<Expression> {
        self.first_values.get(name).or(self.symbols.get(name)).cloned()
    }

    fn section_address(&self, section: usize) -> Option<i64> {
        self.sections[section].address.map(i64::from)
    }
}

/// Separates a numbered label from its count, and cannot occur in source.
const INSTANCE: char = '#';

impl Assembler {
    fn report(&mut self, is_error: bool, order: usize, statement: &Statement, problem: Problem) {
        let same_kind = self.diagnostics.iter().filter(|(_, earlier)| earlier.is_error == is_error);
        if self.diagnostics.len() < MAX_DIAGNOSTICS
            || is_error && same_kind.count() < MAX_DIAGNOSTICS
        {
            self.diagnostics.push((order, Diagnostic::new(is_error, statement, problem)));
        } else if is_error {
            self.stopped = true;
        }
    }

    /// Refuses a statement, and everything after it.
    fn give_up<T>(&mut self, statement: &Statement, message: String) -> Checked<T> {
        self.stopped = true;
        statement.refuse(statement.text(), message)
    }

    fn read_file(&mut self, text: &Text, depth: usize) {
        let (statements, open_comment) = source::statements(text);
        let statements: Vec<_> =
            statements.into_iter().flat_map(macros::part_from_closer).collect();
        self.run(&statements, depth);
        if let Some(line) = open_comment {
            self.report_line(text, line, "this comment is never closed; end it with `*/`");
        }
    }

    fn report_line(&mut self, text: &Text, line: usize, message: &str) {
        let shown = text.lines().nth(line - 1).map_or("", |(_, line)| line);
        let place = source::Place::start_of(text).at_line(line);
        let statement = Statement { place, line: shown.into(), span: 0..shown.len() };
        self.report(
            true,
            self.statements,
            &statement,
            Problem { span: 0..shown.len(), message: message.into() },
        );
    }

    /// Counts work towards the limits that stop runaway macros.
    fn spend(&mut self, statement: &Statement, bytes: usize, depth: usize) -> Checked<()> {
        self.statements += 1;
        self.text_bytes += bytes;
        let exceeded = match () {
            () if depth > MAX_DEPTH => {
                format!("macros, repeats and includes nest deeper than the limit of {MAX_DEPTH}")
            }
            () if self.statements > MAX_STATEMENTS => {
                format!("the source expands to more than the limit of {MAX_STATEMENTS} statements")
            }
            () if self.text_bytes > MAX_TEXT_BYTES => {
                format!("the source expands to more than the limit of {} MiB", MAX_TEXT_BYTES >> 20)
            }
            () => return Ok(()),
        };
        self.give_up(
            statement,
            exceeded + "; look for a macro or file that uses itself, or a wrong count",
        )
    }

    fn run(&mut self, mut rest: &[Statement], depth: usize) {
        while let Some(statement) =
            rest.split_off_first().filter(|_| !self.stopped && !self.macros.exiting)
        {
            let done = self
                .spend(statement, statement.span.len(), depth)
                .and_then(|()| self.statement(statement, &mut rest, depth));
            if let Err(problem) = done {
                self.report(true, self.statements, statement, problem);
            }
        }
    }

    /// `rest` holds the following statements, of which a block takes its body.
    fn statement<'s>(
        &mut self,
        statement: &'s Statement,
        rest: &mut &'s [Statement],
        depth: usize,
    ) -> Checked<()> {
        let (labels, word, operands) = parts(statement);
        for label in labels {
            if let Err(problem) = self.define_label(statement, label, self.here()) {
                self.report(true, self.statements, statement, problem);
            }
            if self.stopped {
                return Ok(());
            }
        }
        let name = word.to_lowercase();
        match operands.strip_prefix('=') {
            _ if word.is_empty() && operands.is_empty() => Ok(()),
            _ if word.is_empty() => statement.refuse(operands, "a statement starts with a label, an instruction or a directive; comments start with # or //"),
            Some(value) => self.assign(statement, word, value.trim()),
            None if self.macros.has(&name) => self.expand(statement, &name, operands, depth),
            None if macros::is_control(&name) => self.control(statement, &name, operands, rest, depth),
            None if name.starts_with('.') => self.directive(statement, word, &name, operands, depth),
            None => self.instruction(statement, word, &name, operands),
        }
    }

    fn here(&self) -> Value {
        Value {
            number: self.sections[self.current].bytes.len() as i64,
            section: Some(self.current),
        }
    }

    fn check_new_name(&self, statement: &Statement, name: &str) -> Checked<()> {
        match self.labels.get(name) {
            Some(line) => statement.refuse(
                name,
                format!(
                    "`{}` is already a label, on line {line}; rename one, or use `1:` and `1b`",
                    excerpt(name)
                ),
            ),
            None if name.is_empty()
                || name == "."
                || !split_word(name).1.is_empty()
                || name.starts_with(|c: char| c.is_ascii_digit() || c == '$') =>
            {
                statement.refuse(
                    name,
                    format!(
                        "`{}` cannot be a symbol's name; start it with a letter",
                        excerpt(name)
                    ),
                )
            }
            None => Ok(()),
        }
    }

    fn define_label(&mut self, statement: &Statement, label: &str, value: Value) -> Checked<()> {
        let name: Rc<str> = if label.bytes().all(|byte| byte.is_ascii_digit()) {
            let count = self.local_labels.entry(label.into()).or_default();
            *count += 1;
            format!("{label}{INSTANCE}{count}").into()
        } else {
            self.check_new_name(statement, label)?;
            self.labels.insert(label.into(), statement.place.written.line);
            label.into()
        };
        self.symbols.insert(name, Expression::Known(value));
        Ok(())
    }

    fn assign(&mut self, statement: &Statement, name: &str, value: &str) -> Checked<()> {
        if name == "." {
            return self.advance_to(statement, value, 0);
        }
        self.check_new_name(statement, name)?;
        let expression = match value.starts_with('$') {
            true => Expression::Known(Value::constant(self.register(statement, value)?.into())),
            false => self.expression(statement, value)?,
        };
        let value = expression.evaluate(self).map_or(expression, Expression::Known);
        self.text_bytes += value.weight();
        if let Some(earlier) = self.symbols.insert(name.into(), value) {
            self.first_values.entry(name.into()).or_insert(earlier);
        }
        Ok(())
    }

    fn expression(&self, statement: &Statement, text: &str) -> Checked<Expression> {
        expression::parse(statement, text, &|name| match name
            .split_at(name.floor_char_boundary(name.len() - 1))
        {
            _ if name == "." => Expression::Known(self.here()),
            (digits, direction) if name.starts_with(|c: char| c.is_ascii_digit()) => {
                let count = self.local_labels.get(digits).copied().unwrap_or(0)
                    + u32::from(direction == "f");
                Expression::Later(format!("{digits}{INSTANCE}{count}").into())
            }
            _ => self.symbols.get(name).cloned().unwrap_or(Expression::Later(name.into())),
        })
    }

    /// A number that must be known where it stands.
    fn constant(&self, statement: &Statement, text: &str) -> Checked<i64> {
        let value =
            self.expression(statement, text)?.evaluate(self).and_then(|value| self.address(value));
        value.or_else(|unknown| statement.refuse(text, self.explain(&unknown, " before this line")))
    }

    fn explain(&self, unknown: &Unknown, when: &str) -> String {
        match unknown {
            Unknown::Invalid(why) => (*why).into(),
            Unknown::Layout => "this needs a constant, not an address".into(),
            Unknown::Symbol(name) => match name.split_once(INSTANCE) {
                Some((digits, count)) => format!(
                    "there is no label `{digits}:` {} this line",
                    if count == "0" { "before" } else { "after" }
                ),
                None if instruction::numbered_register(name).is_some() => {
                    format!("`{name}` is a register, but a number or a label belongs here")
                }
                None => {
                    let mut known: Vec<_> = self
                        .symbols
                        .keys()
                        .filter(|known| {
                            known.len().abs_diff(name.len()) < 3
                                && name.len() < 64
                                && !known.contains(INSTANCE)
                        })
                        .take(2000)
                        .collect();
                    known.sort();
                    let hint = cellsim_core::config::nearest(name, known)
                        .map_or("define it, or check its spelling".into(), |near| {
                            format!("did you mean `{near}`?")
                        });
                    format!("`{}` is not defined{when}; {hint}", excerpt(name))
                }
            },
        }
    }
}

/// A statement's labels, its first word, and what follows that.
fn parts(statement: &Statement) -> (Vec<&str>, &str, &str) {
    let (mut labels, mut text) = (Vec::new(), statement.text());
    loop {
        let (word, rest) = split_word(text);
        match rest.trim_start().strip_prefix(':').filter(|_| !word.is_empty()) {
            Some(rest) => text = rest.trim_start(),
            None => return (labels, word, rest.trim()),
        }
        labels.push(word);
    }
}
