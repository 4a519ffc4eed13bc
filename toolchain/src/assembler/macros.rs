//! Macros and repeats.

use super::arguments::{Substitution, after_separator, split_argument, squeezed};
use super::parser::{split_word, unquoted};
use super::source::{self, Checked, Expansion, Place, Statement};
use super::{Assembler, lower_case, parts, undotted};
use cellsim_files::excerpt;
use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

const MAX_PARAMETERS: usize = 256;

#[derive(Default)]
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
    /// How many names `LOCAL` has made.
    locals: usize,
    /// How many macros and repeats are open.
    active: usize,
    /// Set by `.altmacro`.
    is_alternate: bool,
    /// Set by `.exitm` until the innermost macro or repeat has been left.
    pub exiting: bool,
    /// Set by `.end`, which leaves everything.
    pub ended: bool,
}

impl Macros {
    pub fn has(&self, name: &str) -> bool {
        !self.defined.is_empty() && self.defined.contains_key(name)
    }
}

/// The directive that ends the block that `name` opens.
fn closer_of(name: &str) -> Option<&'static str> {
    match name {
        "macro" => Some("endm"),
        "rept" | "rep" | "irp" | "irep" | "irpc" | "irepc" => Some("endr"),
        _ => None,
    }
}

pub(super) fn is_control(name: &str) -> bool {
    closer_of(name).is_some()
        || matches!(
            name,
            "endm" | "endr" | "exitm" | "mexit" | "purgem" | "altmacro" | "noaltmacro"
        )
}

fn parameters(statement: &Statement, text: &str, is_alternate: bool) -> Checked<Vec<Parameter>> {
    let (text, mut parameters) = (squeezed(text), Vec::<Parameter>::new());
    let mut rest = after_separator(&text);
    while !rest.is_empty() {
        let (name, after) = split_word(rest);
        let (qualifier, after) = after.strip_prefix(':').map_or(("", after), split_word);
        let (default, after) = match after.strip_prefix('=') {
            Some(value) => split_argument(value, is_alternate),
            None => (String::new(), after),
        };
        if name.is_empty()
            || !matches!(qualifier, "" | "req" | "vararg")
            || parameters.iter().any(|earlier| earlier.name == name)
        {
            let message = format!(
                "`{}` is not a new parameter; write `name`, `name=default`, `name:req` or `name:vararg`",
                excerpt(rest)
            );
            return statement.refuse(statement.text(), message);
        }
        if parameters.len() == MAX_PARAMETERS {
            return statement.refuse(
                statement.text(),
                format!("a macro has a limit of {MAX_PARAMETERS} parameters"),
            );
        }
        let (required, takes_rest) = (qualifier == "req", qualifier == "vararg");
        parameters.push(Parameter { name: name.into(), default, required, takes_rest });
        rest = after_separator(after);
    }
    Ok(parameters)
}

impl Assembler {
    /// Takes the body of a block from `rest`. A label on the line that ends it belongs to it.
    fn block<'s>(
        &mut self,
        opener: &'s Statement,
        closer: &str,
        rest: &mut &'s [Statement],
    ) -> Checked<Cow<'s, [Statement]>> {
        let mut nesting = 0;
        for (index, statement) in rest.iter().enumerate() {
            self.text_bytes += statement.span.len();
            let (labels, word, operands) = parts(statement);
            let name = lower_case(word);
            let name = if operands.starts_with('=') || self.macros.has(&name) {
                ""
            } else {
                undotted(&name)
            };
            if nesting == 0 && name == closer {
                let mut body = Cow::Borrowed(&rest[..index]);
                if !labels.is_empty() {
                    let span = statement.span.start..statement.span_of(word).start;
                    body.to_mut().push(Statement { span, ..statement.clone() });
                }
                *rest = &rest[index + 1..];
                return Ok(body);
            }
            nesting += i32::from(closer_of(name) == Some(closer)) - i32::from(name == closer);
        }
        *rest = &[];
        opener
            .refuse(parts(opener).1, format!("this block is never closed; end it with `.{closer}`"))
    }

    pub(super) fn control<'s>(
        &mut self,
        statement: &'s Statement,
        name: &str,
        text: &str,
        rest: &mut &'s [Statement],
    ) -> Checked<()> {
        let Some(closer) = closer_of(name) else {
            match name {
                "exitm" | "mexit" if self.macros.active > 0 => self.macros.exiting = true,
                "altmacro" | "noaltmacro" => self.macros.is_alternate = name == "altmacro",
                "purgem" => text
                    .split(',')
                    .for_each(|own| _ = self.macros.defined.remove(&*lower_case(own.trim()))),
                _ => {
                    let message =
                        format!("`.{name}` has no block to belong to; remove it, or open one");
                    return statement.refuse(parts(statement).1, message);
                }
            }
            return Ok(());
        };
        let body = self.block(statement, closer, rest)?;
        match name {
            "macro" => self.define_macro(statement, text, body.into_owned()),
            "rept" | "rep" => {
                let mut turns = 0..self.constant(statement, text)?;
                self.nested(|assembler| {
                    while !assembler.is_leaving() && turns.next().is_some() {
                        assembler.spend(statement, 0)?;
                        assembler.run(&body);
                    }
                    Ok(())
                })
            }
            _ => self.repeat_for_each(statement, text, name.ends_with('c'), &body),
        }
    }

    /// Runs the body of a macro or a repeat.
    fn nested(&mut self, body: impl FnOnce(&mut Assembler) -> Checked<()>) -> Checked<()> {
        let conditions = self.conditions.depth();
        (self.depth, self.macros.active) = (self.depth + 1, self.macros.active + 1);
        let done = body(self);
        (self.depth, self.macros.active) = (self.depth - 1, self.macros.active - 1);
        self.close_conditions(conditions);
        self.macros.exiting = false;
        done
    }

    /// `.irp`, or `.irpc` if it goes by characters.
    fn repeat_for_each(
        &mut self,
        statement: &Statement,
        text: &str,
        by_character: bool,
        body: &[Statement],
    ) -> Checked<()> {
        let text = squeezed(text);
        let (name, list) = split_word(&text);
        let (mut list, mut values) = (after_separator(list), Vec::new());
        if name.is_empty() {
            return statement
                .refuse(statement.text(), "a name is missing; write `.irp NAME, VALUE, VALUE`");
        }
        if list.is_empty() {
            values.push(String::new());
        } else if by_character {
            let characters = unquoted(list).chars().filter(|c| *c != ' ' || list.starts_with('"'));
            values.extend(characters.map(String::from));
        } else {
            while !list.is_empty() {
                values.push(self.argument(statement, &mut list)?);
            }
        }
        let mut expanded = Vec::new();
        for value in values.into_iter().take_while(|_| !body.is_empty()) {
            expanded.extend(self.substitute(statement, body, vec![(name, value)], None)?);
        }
        self.nested(|assembler| assembler.spend(statement, 0).map(|()| assembler.run(&expanded)))
    }

    fn define_macro(
        &mut self,
        statement: &Statement,
        text: &str,
        body: Vec<Statement>,
    ) -> Checked<()> {
        let (name, text) = split_word(text);
        if name.is_empty() || self.macros.has(&lower_case(name)) {
            return statement.refuse(name, "a macro needs a name that no other has");
        }
        let parameters = parameters(statement, text, self.macros.is_alternate)?;
        self.macros.defined.insert(lower_case(name).into(), Rc::new(Macro { parameters, body }));
        Ok(())
    }

    /// Takes an argument from squeezed text. After `.altmacro`, `%n + 1` passes its value.
    fn argument(&mut self, statement: &Statement, text: &mut &str) -> Checked<String> {
        let is_worked_out = self.macros.is_alternate && text.starts_with('%');
        let (argument, rest) = split_argument(text, self.macros.is_alternate);
        *text = after_separator(rest);
        if is_worked_out {
            Ok(self.constant(statement, &argument[1..])?.to_string())
        } else {
            Ok(argument)
        }
    }

    /// The value of each parameter in a use of a macro.
    fn bind<'m>(
        &mut self,
        statement: &Statement,
        name: &str,
        called: &'m Macro,
        operands: &str,
    ) -> Checked<Vec<(&'m str, String)>> {
        let (parameters, text) = (&called.parameters, squeezed(operands));
        let mut values: Vec<_> =
            parameters.iter().map(|own| (&*own.name, own.default.clone())).collect();
        self.text_bytes += values.iter().map(|(_, value)| 1 + value.len()).sum::<usize>();
        let (mut rest, mut positions) = (&*text, 0..parameters.len());
        while !rest.is_empty() {
            let (key, after) = split_word(rest);
            let value = after.strip_prefix('=').filter(|value| !value.starts_with('='));
            let named =
                value.and_then(|value| Some((values.iter().position(|own| own.0 == key)?, value)));
            let Some((index, value)) = named.or_else(|| Some((positions.next()?, rest))) else {
                let message = format!(
                    "macro `{}` takes {} argument(s), so `{}` is too much",
                    excerpt(name),
                    values.len(),
                    excerpt(rest)
                );
                return statement.refuse(operands, message);
            };
            rest = value;
            let value = match parameters[index].takes_rest && named.is_none() {
                true => std::mem::take(&mut rest).into(),
                false => self.argument(statement, &mut rest)?,
            };
            if !value.is_empty() {
                values[index].1 = value;
            }
        }
        match parameters
            .iter()
            .zip(&values)
            .find(|(own, (_, value))| own.required && value.is_empty())
        {
            Some((missing, _)) => {
                let message = format!(
                    "macro `{}` needs a value for `{}`",
                    excerpt(name),
                    excerpt(&missing.name)
                );
                statement.refuse(statement.text(), message)
            }
            None => Ok(values),
        }
    }

    pub(super) fn expand(
        &mut self,
        statement: &Statement,
        name: &str,
        operands: &str,
    ) -> Checked<()> {
        let Some(called) = self.macros.defined.get(name).cloned() else { return Ok(()) };
        let values = self.bind(statement, name, &called, operands)?;
        let Place { written, expansion } = &statement.place;
        let outermost = || Rc::new(Expansion { name: name.into(), used: written.clone() });
        let expansion = expansion.clone().unwrap_or_else(outermost);
        let expanded = self.substitute(statement, &called.body, values, Some(expansion))?;
        self.macros.expansions += 1;
        self.nested(|assembler| assembler.spend(statement, 0).map(|()| assembler.run(&expanded)))
    }

    /// A copy of `body` with each `\name` replaced.
    fn substitute<'b>(
        &mut self,
        user: &Statement,
        body: &'b [Statement],
        values: Vec<(&'b str, String)>,
        expansion: Option<Rc<Expansion>>,
    ) -> Checked<Vec<Statement>> {
        let (count, is_alternate) = (self.macros.expansions.to_string(), self.macros.is_alternate);
        let (mut substitution, mut copies) =
            (Substitution { values, count, is_alternate }, Vec::new());
        for original in body {
            let (word, names) = split_word(original.text());
            if is_alternate && expansion.is_some() && word.eq_ignore_ascii_case("local") {
                for name in
                    names.split([',', ' ']).filter(|name| !name.is_empty()).take(MAX_PARAMETERS)
                {
                    self.macros.locals += 1;
                    substitution.values.push((name, format!(".LL{:04x}", self.macros.locals)));
                }
                self.spend(user, original.span.len())?;
                continue;
            }
            let (mut rest, mut text, mut is_in_string) = (original.text(), String::new(), false);
            while !rest.is_empty() {
                let may_search = is_alternate || rest.starts_with(['\\', '&']);
                is_in_string ^= rest.starts_with('"');
                let (piece, after) = substitution.step(rest, is_in_string);
                if may_search {
                    self.spend(user, piece.len() + substitution.values.len())?;
                }
                text += piece;
                rest = after;
            }
            self.spend(user, original.span.len())?;
            let expansion = expansion.clone().or(original.place.expansion.clone());
            let place = Place { written: original.place.written.clone(), expansion };
            source::split_line(&text, &place, &mut false, &mut copies);
        }
        Ok(copies)
    }
}
