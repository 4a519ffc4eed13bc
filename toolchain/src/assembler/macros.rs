//! Macros, repeats and conditions.

use super::expression::split_word;
use super::source::{Checked, Expansion, Place, Statement, split_operands};
use super::{Assembler, parts};
use cellsim_files::excerpt;
use std::collections::HashMap;
use std::rc::Rc;

struct Parameter {
    name: String,
    default: String,
    required: bool,
    takes_rest: bool,
}

struct Macro {
    parameters: Vec<Parameter>,
    body: Vec<Statement>,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: HashMap<String, Rc<Macro>>,
    /// The value of `\@`.
    expansions: usize,
    active: usize,
    /// Set by `.exitm` until its macro has been left.
    pub exiting: bool,
    /// Set by `.end`, which leaves everything.
    pub ended: bool,
}

impl Macros {
    pub fn has(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }
}

/// The directive that ends the block that `name` opens.
fn closer_of(name: &str) -> Option<&'static str> {
    match name {
        ".macro" => Some(".endm"),
        ".rept" | ".irp" | ".irpc" => Some(".endr"),
        _ => name.starts_with(".if").then_some(".endif"),
    }
}

pub(super) fn is_control(name: &str) -> bool {
    closer_of(name).is_some()
        || matches!(name, ".endm" | ".endr" | ".endif" | ".else" | ".elseif" | ".exitm" | ".purgem")
}

/// Arguments are separated by commas or, failing any, by spaces.
fn arguments(text: &str) -> Vec<&str> {
    let by_commas = split_operands(text);
    let is_operator = |word: &str| {
        word.ends_with(|c| "+-*/&|^<>=(".contains(c))
            || word.starts_with(['*', '/', '&', '|', '<', '>', '=', '+'])
    };
    let spaced = by_commas.len() == 1
        && !text.contains(['"', '\'', '('])
        && !text.split_whitespace().any(is_operator);
    let split = if spaced { text.split_whitespace().collect() } else { by_commas };
    split.into_iter().map(unquoted).collect()
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(text)
}

/// A label on the line that ends a block belongs to the block, so it becomes a statement of its own.
pub(super) fn part_from_closer(mut statement: Statement) -> impl Iterator<Item = Statement> {
    let (labels, word, _) = parts(&statement);
    let closes = [".endm", ".endr", ".endif", ".else", ".elseif"]
        .iter()
        .any(|name| word.eq_ignore_ascii_case(name));
    let cut = (closes && !labels.is_empty()).then(|| statement.span_of(word).start);
    let labels = cut.map(|cut| {
        let start = std::mem::replace(&mut statement.span.start, cut);
        Statement { span: start..cut, ..statement.clone() }
    });
    labels.into_iter().chain([statement])
}

impl Assembler {
    /// Takes a block from `rest`, cut at its `.else` and `.elseif` lines, each part with its opener.
    fn block<'s>(
        &mut self,
        opener: &'s Statement,
        closer: &str,
        rest: &mut &'s [Statement],
    ) -> Checked<Vec<(&'s Statement, &'s [Statement])>> {
        let (mut nesting, mut branches, mut start) = (0, Vec::new(), (opener, 0));
        for (index, statement) in rest.iter().enumerate() {
            self.text_bytes += statement.span.len();
            let name = parts(statement).1.to_lowercase();
            if nesting == 0 && (name == closer || closer == ".endif" && name.starts_with(".else")) {
                branches.push((start.0, &rest[start.1..index]));
                start = (statement, index + 1);
                if name == closer {
                    *rest = &rest[index + 1..];
                    return Ok(branches);
                }
            }
            nesting += i32::from(closer_of(&name) == Some(closer)) - i32::from(name == closer);
        }
        *rest = &[];
        opener
            .refuse(parts(opener).1, format!("this block is never closed; end it with `{closer}`"))
    }

    pub(super) fn control<'s>(
        &mut self,
        statement: &'s Statement,
        name: &str,
        operands: &str,
        rest: &mut &'s [Statement],
        depth: usize,
    ) -> Checked<()> {
        let Some(closer) = closer_of(name) else {
            match name {
                ".exitm" if self.macros.active > 0 => self.macros.exiting = true,
                ".purgem" => _ = self.macros.defined.remove(&operands.to_lowercase()),
                _ => {
                    return statement.refuse(
                        parts(statement).1,
                        format!("`{name}` has no block to belong to; remove it, or open one"),
                    );
                }
            }
            return Ok(());
        };
        let branches = self.block(statement, closer, rest)?;
        let body = branches[0].1;
        let (first_word, others) = split_word(operands);
        let others = others.trim_start().trim_start_matches(',').trim_start();
        match name {
            ".macro" => self.define_macro(statement, first_word, others, body)?,
            ".rept" => {
                for _ in 0..self.constant(statement, operands)? {
                    self.spend(statement, 0, depth)?;
                    self.run(body, depth + 1);
                    if self.stopped || self.macros.exiting {
                        break;
                    }
                }
            }
            ".irp" | ".irpc" => {
                let values = if name == ".irp" {
                    arguments(others)
                } else {
                    unquoted(others).split_inclusive(|_| true).collect()
                };
                for value in values.into_iter().take_while(|_| !body.is_empty()) {
                    let expanded =
                        self.substitute(statement, body, &[(first_word, value)], None, depth)?;
                    self.run(&expanded, depth + 1);
                    if self.stopped || self.macros.exiting {
                        break;
                    }
                }
            }
            _ => {
                for (opener, body) in branches {
                    match self.condition(opener) {
                        Ok(false) => continue,
                        Ok(true) => self.run(body, depth + 1),
                        Err(problem) => self.report(true, self.statements, opener, problem),
                    }
                    break;
                }
            }
        }
        Ok(())
    }

    fn condition(&self, statement: &Statement) -> Checked<bool> {
        let (_, word, operand) = parts(statement);
        let (value, same) = (
            || self.constant(statement, operand),
            || arguments(operand).windows(2).all(|pair| pair[0] == pair[1]),
        );
        Ok(match word.to_lowercase().as_str() {
            ".else" => true,
            ".if" | ".elseif" | ".ifne" => value()? != 0,
            ".ifeq" => value()? == 0,
            ".ifgt" => value()? > 0,
            ".ifge" => value()? >= 0,
            ".iflt" => value()? < 0,
            ".ifle" => value()? <= 0,
            ".ifdef" => self.symbols.contains_key(operand),
            ".ifndef" | ".ifnotdef" => !self.symbols.contains_key(operand),
            ".ifb" => operand.is_empty(),
            ".ifnb" => !operand.is_empty(),
            ".ifc" | ".ifeqs" => same(),
            ".ifnc" | ".ifnes" => !same(),
            _ => {
                return statement.refuse(
                    word,
                    format!(
                        "`{}` is not a condition; use `.if`, `.ifdef` or `.ifndef`",
                        excerpt(word)
                    ),
                );
            }
        })
    }

    fn define_macro(
        &mut self,
        statement: &Statement,
        name: &str,
        parameters: &str,
        body: &[Statement],
    ) -> Checked<()> {
        if name.is_empty() || self.macros.has(&name.to_lowercase()) {
            return statement.refuse(name, "a macro needs a name that no other has");
        }
        let parameter = |text: &str| {
            let (head, default) = text.split_once('=').unwrap_or((text, ""));
            let (name, qualifier) = head.trim().split_once(':').unwrap_or((head.trim(), ""));
            Parameter {
                name: name.into(),
                default: default.trim().into(),
                required: qualifier == "req",
                takes_rest: qualifier == "vararg",
            }
        };
        let parameters =
            split_operands(parameters).into_iter().flat_map(arguments).map(parameter).collect();
        self.macros
            .defined
            .insert(name.to_lowercase(), Rc::new(Macro { parameters, body: body.to_vec() }));
        Ok(())
    }

    pub(super) fn expand(
        &mut self,
        statement: &Statement,
        name: &str,
        operands: &str,
        depth: usize,
    ) -> Checked<()> {
        let Some(called) = self.macros.defined.get(name).cloned() else { return Ok(()) };
        let mut values: Vec<(&str, &str)> = called
            .parameters
            .iter()
            .map(|parameter| (&parameter.name[..], &parameter.default[..]))
            .collect();
        for (position, argument) in arguments(operands).into_iter().enumerate() {
            let named = argument.split_once('=').and_then(|(key, value)| {
                Some((values.iter().position(|(name, _)| *name == key.trim())?, value))
            });
            match (named, called.parameters.get(position)) {
                (Some((index, value)), _) if !value.starts_with('=') => {
                    values[index].1 = value.trim()
                }
                (_, None) => {
                    return statement.refuse(
                        argument,
                        format!("macro `{name}` takes {} argument(s)", values.len()),
                    );
                }
                (_, Some(parameter)) if parameter.takes_rest => {
                    values[position].1 =
                        &statement.line[statement.span_of(argument).start..statement.span.end];
                    break;
                }
                _ if argument.is_empty() => {}
                _ => values[position].1 = argument,
            }
        }
        if let Some((parameter, _)) = called
            .parameters
            .iter()
            .zip(&values)
            .find(|(parameter, (_, value))| parameter.required && value.is_empty())
        {
            return statement.refuse(
                statement.text(),
                format!("macro `{name}` needs a value for `{}`", parameter.name),
            );
        }
        let Place { written, expansion } = &statement.place;
        let outermost = || Rc::new(Expansion { name: name.into(), used: written.clone() });
        let expansion = expansion.clone().unwrap_or_else(outermost);
        let expanded = self.substitute(statement, &called.body, &values, Some(expansion), depth)?;
        self.macros.expansions += 1;
        self.macros.active += 1;
        self.run(&expanded, depth + 1);
        self.macros.active -= 1;
        self.macros.exiting = self.macros.ended;
        Ok(())
    }

    /// A copy of `body` with each `\name` replaced.
    fn substitute(
        &mut self,
        user: &Statement,
        body: &[Statement],
        values: &[(&str, &str)],
        expansion: Option<Rc<Expansion>>,
        depth: usize,
    ) -> Checked<Vec<Statement>> {
        let (count, mut copies) = (self.macros.expansions.to_string(), Vec::new());
        for original in body {
            let mut pieces = original.text().split('\\');
            let mut text = String::from(pieces.next().unwrap_or_default());
            for piece in pieces {
                let (word, after) = split_word(piece);
                let (value, after) = match values
                    .iter()
                    .find(|(name, _)| *name == word && !word.is_empty())
                {
                    Some((_, value)) => (*value, after),
                    None if let Some(after) = piece.strip_prefix("()") => ("", after),
                    None if let Some(after) = piece.strip_prefix('@') => (count.as_str(), after),
                    None => ("\\", piece),
                };
                self.spend(user, value.len() + values.len(), depth)?;
                text.extend([value, after]);
            }
            self.spend(user, text.len(), depth)?;
            let place = Place {
                expansion: expansion.clone().or(original.place.expansion.clone()),
                ..original.place.clone()
            };
            copies.push(Statement { place, span: 0..text.trim().len(), line: text.trim().into() });
        }
        Ok(copies)
    }
}
