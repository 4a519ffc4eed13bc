//! `.if` and its kin.

use super::arguments::squeezed;
use super::parser::string;
use super::source::{Checked, Statement, split_operands};
use super::{Assembler, parts, undotted};
use cellsim_files::excerpt;

const OPENERS: [&str; 16] = [
    "if", "ifne", "ifeq", "ifgt", "ifge", "iflt", "ifle", "ifdef", "ifndef", "ifnotdef", "ifb",
    "ifnb", "ifc", "ifnc", "ifeqs", "ifnes",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Taking,
    /// No branch has been taken yet.
    Waiting,
    Finished,
}

struct Condition {
    opener: Statement,
    state: State,
    has_else: bool,
}

/// Those that are open, from the outermost.
#[derive(Default)]
pub(super) struct Conditions(Vec<Condition>);

impl Conditions {
    pub fn is_skipping(&self) -> bool {
        self.0.last().is_some_and(|condition| condition.state != State::Taking)
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }
}

pub(super) fn is_conditional(name: &str) -> bool {
    name.starts_with("if") && OPENERS.contains(&name)
        || matches!(name, "else" | "elsec" | "elseif" | "endif" | "endc")
}

impl Assembler {
    /// Looks at a statement in a branch that is not taken.
    pub(super) fn skip(&mut self, statement: &Statement, spelt: &str, text: &str) -> Checked<()> {
        match is_conditional(undotted(spelt)) && !self.macros.has(spelt) && !text.starts_with('=') {
            true => self.conditional(statement, undotted(spelt), text),
            false => Ok(()),
        }
    }

    pub(super) fn conditional(
        &mut self,
        statement: &Statement,
        name: &str,
        text: &str,
    ) -> Checked<()> {
        if name.starts_with("if") {
            let state =
                if self.conditions.is_skipping() { State::Finished } else { State::Waiting };
            self.text_bytes += size_of::<Condition>();
            self.conditions.0.push(Condition { opener: statement.clone(), state, has_else: false });
        }
        let (word, is_end) = (parts(statement).1, name.starts_with("end"));
        let Some(mut condition) = self.conditions.0.pop() else {
            return statement.refuse(
                word,
                format!("`.{name}` has no block to belong to; remove it, or open one"),
            );
        };
        if is_end {
            return Ok(());
        }
        let holds = match condition.state {
            _ if condition.has_else => {
                statement.refuse(word, "this follows an `.else`; put `.endif` before it")
            }
            State::Waiting => self.holds(statement, name, text).map(Some),
            _ => Ok(None),
        };
        condition.has_else |= matches!(name, "else" | "elsec");
        condition.state = match holds {
            Ok(Some(true)) => State::Taking,
            Ok(Some(false)) => State::Waiting,
            _ => State::Finished,
        };
        self.conditions.0.push(condition);
        holds.map(drop)
    }

    fn holds(&mut self, statement: &Statement, name: &str, text: &str) -> Checked<bool> {
        let unpaired =
            || statement.refuse(text, format!("write `.{} FIRST, SECOND`", excerpt(name)));
        Ok(match name {
            "else" | "elsec" => true,
            "ifeq" => self.constant(statement, text)? == 0,
            "ifgt" => self.constant(statement, text)? > 0,
            "ifge" => self.constant(statement, text)? >= 0,
            "iflt" => self.constant(statement, text)? < 0,
            "ifle" => self.constant(statement, text)? <= 0,
            "ifdef" | "ifndef" | "ifnotdef" => self.symbols.is_defined(text) == (name == "ifdef"),
            "ifb" | "ifnb" => text.is_empty() == (name == "ifb"),
            "ifc" | "ifnc" => match &split_operands(&squeezed(text))[..] {
                [first, others @ ..] if !others.is_empty() => {
                    (*first == others.join(",")) == (name == "ifc")
                }
                _ => return unpaired(),
            },
            "ifeqs" | "ifnes" => match split_operands(text)[..] {
                [first, second] => {
                    (string(statement, first)? == string(statement, second)?) == (name == "ifeqs")
                }
                _ => return unpaired(),
            },
            _ => self.constant(statement, text)? != 0,
        })
    }

    /// Ends the conditions that were opened in a macro, a repeat or the whole source.
    pub(super) fn close_conditions(&mut self, depth: usize) {
        let open = self.conditions.0.split_off(depth.min(self.conditions.depth()));
        if let Some(Condition { opener, .. }) = open.first().filter(|_| !self.is_leaving()) {
            self.complain(
                opener,
                opener.refuse(parts(opener).1, "this block is never closed; end it with `.endif`"),
            );
        }
    }
}
