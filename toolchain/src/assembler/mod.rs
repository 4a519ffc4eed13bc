//! An assembler for GNU syntax.
//!
//! One pass expands macros and fills the sections. What needs a later symbol is finished
//! afterwards: by `object` as a relocation, or by `program` once the linker has placed the
//! sections. If a size depends on a later symbol, `guesses` has the pass run again.

mod arguments;
mod conditions;
mod data;
mod directives;
mod expression;
mod fixups;
mod guesses;
mod hints;
mod includes;
mod instruction;
mod line_table;
mod macros;
mod object;
mod parser;
mod program;
mod sections;
mod source;
mod symbols;

pub use source::Diagnostic;

use cellsim_core::exec::Image;
use cellsim_files::{Error, Text};
use parser::{split_name, split_word};
use source::{Checked, Problem, Statement, line_of};
use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

/// The most statements, counting those that macros, repeats and includes produce.
const MAX_STATEMENTS: usize = 2_000_000;
/// The most text in them.
const MAX_TEXT_BYTES: usize = 64 << 20;
/// How deeply macros, repeats and includes may nest.
const MAX_DEPTH: usize = 101;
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

/// How to assemble an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AssemblerOptions {
    /// What the source may read.
    pub includes: Includes,
    /// Further folders in which to look for those files.
    pub folders: Vec<PathBuf>,
    /// Gives a source without `.loc` a line table of its own lines, as `as -g` does.
    pub own_lines: bool,
}

impl AssemblerOptions {
    /// No further folders, and no line table but that of `.loc`.
    pub fn new(includes: Includes) -> AssemblerOptions {
        AssemblerOptions { includes, folders: Vec::new(), own_lines: false }
    }
}

impl From<Includes> for AssemblerOptions {
    fn from(includes: Includes) -> AssemblerOptions {
        AssemblerOptions::new(includes)
    }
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

/// A relocatable object, and what is doubtful about its source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AssembledObject {
    /// The ELF file, which [`link`](crate::link) takes.
    pub bytes: Vec<u8>,
    /// In order of line.
    pub warnings: Vec<Diagnostic>,
    /// The files that `.include` and `.incbin` read.
    pub included: Vec<PathBuf>,
}

/// What is being made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Object,
    Program,
}

struct Assembler {
    options: AssemblerOptions,
    goal: Goal,
    included: BTreeSet<PathBuf>,
    sections: sections::Sections,
    symbols: symbols::Symbols,
    macros: macros::Macros,
    conditions: conditions::Conditions,
    fixups: Vec<fixups::Fixup>,
    guesses: guesses::Guesses,
    lines: line_table::Lines,
    /// Each with the count of statements before it, which gives their order.
    diagnostics: Vec<(usize, Diagnostic)>,
    errors: usize,
    statements: usize,
    text_bytes: usize,
    /// How many macros, repeats and includes are open.
    depth: usize,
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
    let mut assembler = Assembler::settled(text, &includes.into(), Goal::Program);
    let mut image = assembler.program(text, local_store_bytes);
    image.name.clone_from(&text.name);
    let (warnings, included) = assembler.verdict()?;
    Ok(Assembled { image, warnings, included })
}

/// Assembles `text` to a relocatable object, or fails with every error in it.
pub fn assemble_object(
    text: &Text,
    options: impl Into<AssemblerOptions>,
) -> cellsim_files::Result<AssembledObject> {
    let mut assembler = Assembler::settled(text, &options.into(), Goal::Object);
    let object = assembler.object(text);
    let (warnings, included) = assembler.verdict().map_err(refusal)?;
    Ok(AssembledObject { bytes: object.write()?, warnings, included })
}

/// Every error, as one.
pub(crate) fn refusal(errors: Vec<Diagnostic>) -> Error {
    let rendered: Vec<_> = errors.iter().map(ToString::to_string).collect();
    // Whoever prints an error says "error:" first.
    Error::input(rendered.join("\n").trim_start_matches("error: ").trim_end())
}

impl Assembler {
    fn new(options: &AssemblerOptions, goal: Goal, guesses: guesses::Guesses) -> Assembler {
        Assembler {
            options: options.clone(),
            goal,
            included: BTreeSet::new(),
            sections: sections::Sections::new(&guesses),
            symbols: symbols::Symbols::default(),
            macros: macros::Macros::default(),
            conditions: conditions::Conditions::default(),
            fixups: Vec::new(),
            guesses,
            lines: line_table::Lines::default(),
            diagnostics: Vec::new(),
            errors: 0,
            statements: 0,
            text_bytes: 0,
            depth: 0,
            stopped: false,
        }
    }

    /// The warnings and the included files, or else the errors.
    fn verdict(mut self) -> Result<(Vec<Diagnostic>, Vec<PathBuf>), Vec<Diagnostic>> {
        self.diagnostics.sort_by_key(|(order, _)| *order);
        let mut seen = HashSet::new();
        let diagnostics = self.diagnostics.into_iter().map(|(_, diagnostic)| diagnostic);
        // A line that is repeated is at fault only once.
        let distinct = diagnostics.filter(|diagnostic| {
            seen.insert((diagnostic.file.clone(), diagnostic.line, diagnostic.message.clone()))
        });
        let (errors, warnings): (Vec<_>, Vec<_>) = distinct.partition(|own| own.is_error);
        if errors.is_empty() {
            Ok((warnings, self.included.into_iter().collect()))
        } else {
            Err(errors)
        }
    }

    fn report(&mut self, is_error: bool, order: usize, statement: &Statement, problem: Problem) {
        let earlier = if is_error { self.errors } else { self.diagnostics.len() };
        if earlier < MAX_DIAGNOSTICS {
            self.errors += usize::from(is_error);
            self.diagnostics.push((order, Diagnostic::new(is_error, statement, problem)));
        } else if is_error {
            self.stopped = true;
        }
    }

    /// Reports an error in the current statement, which then goes on.
    fn complain(&mut self, statement: &Statement, checked: Checked<()>) {
        if let Err(problem) = checked {
            self.report(true, self.statements, statement, problem);
        }
    }

    fn warn(&mut self, statement: &Statement, part: &str, message: String) {
        let problem = Problem { span: statement.span_of(part), message };
        self.report(false, self.statements, statement, problem);
    }

    /// Refuses a statement, and everything after it.
    fn give_up<T>(&mut self, statement: &Statement, message: String) -> Checked<T> {
        self.stopped = true;
        statement.refuse(statement.text(), message)
    }

    fn read_file(&mut self, text: &Text) {
        let (statements, open_comment) = source::statements(text, self.goal == Goal::Object);
        self.run(&statements);
        if let Some(line) = open_comment {
            self.report_line(text, line, "this comment is never closed; end it with `*/`");
        }
    }

    fn report_line(&mut self, text: &Text, line: usize, message: &str) {
        let statement = line_of(text, line);
        self.complain(&statement, statement.refuse(statement.text(), message));
    }

    /// Counts work towards the limits that stop runaway macros.
    fn spend(&mut self, statement: &Statement, bytes: usize) -> Checked<()> {
        self.statements += 1;
        self.text_bytes += bytes;
        let exceeded = match () {
            () if self.depth > MAX_DEPTH => {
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

    /// Whether the rest of the current macro, repeat or file is to be passed over.
    fn is_leaving(&self) -> bool {
        self.stopped || self.macros.exiting || self.macros.ended
    }

    fn run(&mut self, mut rest: &[Statement]) {
        while let Some(statement) = rest.split_off_first().filter(|_| !self.is_leaving()) {
            let done = self
                .spend(statement, statement.span.len())
                .and_then(|()| self.statement(statement, &mut rest));
            self.complain(statement, done);
        }
    }

    /// `rest` holds the following statements, of which a block takes its body.
    fn statement<'s>(
        &mut self,
        statement: &'s Statement,
        rest: &mut &'s [Statement],
    ) -> Checked<()> {
        let (labels, word, operands) = parts(statement);
        let name = lower_case(word);
        if self.conditions.is_skipping() {
            return self.skip(statement, &name, operands);
        }
        for label in labels {
            let defined = self.define_label(statement, label, self.sections.here());
            self.complain(statement, defined);
            if self.stopped {
                return Ok(());
            }
        }
        match operands.strip_prefix('=') {
            _ if word.is_empty() && operands.is_empty() => Ok(()),
            _ if word.is_empty() => statement.refuse(operands, "a statement starts with a label, an instruction or a directive; comments start with # or //"),
            Some(value) if let Some(value) = value.strip_prefix('=') => self.equate(statement, word, value.trim()),
            Some(value) => self.assign(statement, word, value.trim()),
            None if self.macros.has(&name) => self.expand(statement, &name, operands),
            None if let Some(spelling) = instruction::find(&name) => {
                self.instruction(statement, word, spelling, operands)
            }
            None => self.directive(statement, word, &name, operands, rest),
        }
    }
}

fn lower_case(word: &str) -> Cow<'_, str> {
    match word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        true => word.to_ascii_lowercase().into(),
        false => word.into(),
    }
}

/// A directive's name without its dot, which GNU as for the SPU does not insist on.
fn undotted(name: &str) -> &str {
    name.strip_prefix('.').unwrap_or(name)
}

/// A statement's labels, its first word, and what follows that.
fn parts(statement: &Statement) -> (Vec<&str>, &str, &str) {
    let (mut labels, mut text) = (Vec::new(), statement.text());
    loop {
        let (word, rest) = split_name(text);
        let rest = rest.trim();
        match rest.strip_prefix(':').filter(|_| !word.is_empty()) {
            Some(rest) => text = rest.trim_start(),
            None => return (labels, word, rest),
        }
        labels.push(word);
    }
}
