//! Labels, assignments, and what directives say about symbols.

use super::expression::{Budget, Expression, Scope, Unknown, Value};
use super::parser::{self, split_name, split_word, unquoted};
use super::source::{Checked, Statement};
use super::{Assembler, instruction};
use crate::objects::Binding;
use cellsim_files::excerpt;
use std::collections::HashMap;
use std::rc::Rc;

/// Separates a numbered label from its count, and cannot occur in source.
const INSTANCE: char = '\0';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SymbolId(pub usize);

#[derive(Default)]
pub(super) struct Symbol {
    pub name: Rc<str>,
    pub value: Option<Expression>,
    /// Its first value, if it was set again. A use before its definition means that one.
    first_value: Option<Expression>,
    /// Its line, if it is a label or a common symbol.
    pub label_line: Option<usize>,
    /// Set by `.eqv`: its expression is worked out anew at each use.
    is_formula: bool,
    /// What a directive has declared.
    pub binding: Option<Binding>,
    pub is_used: bool,
    /// Whether `.weakref` gave it another name.
    pub has_weak_alias: bool,
    /// The size and alignment of a common symbol.
    pub common: Option<(u32, u32)>,
    /// An `STT_` value.
    pub kind: u8,
    /// An `STV_` value.
    pub visibility: u8,
    pub size: Option<Expression>,
}

impl Symbol {
    pub fn is_defined(&self) -> bool {
        self.value.is_some() || self.common.is_some()
    }

    /// Whether it stays out of symbol tables.
    pub fn is_temporary(&self) -> bool {
        self.binding() == Binding::Local
            && (self.name.starts_with(".L") || self.name.contains(INSTANCE))
    }

    /// Its name in a symbol table, where a numbered label is one more temporary.
    pub fn listed_name(&self) -> String {
        match self.name.split_once(INSTANCE) {
            Some((digits, count)) => format!(".L{digits}#{count}"),
            None => self.name.to_string(),
        }
    }

    /// Whether another object could define it.
    pub fn can_be_imported(&self) -> bool {
        !self.name.contains(INSTANCE) && !self.name.starts_with(".L") && !self.name.starts_with('$')
    }

    pub fn binding(&self) -> Binding {
        self.binding.unwrap_or(match () {
            () if self.value.is_some() => Binding::Local,
            () if self.has_weak_alias && !self.is_used && self.common.is_none() => Binding::Weak,
            () => Binding::Global,
        })
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    pub all: Vec<Symbol>,
    ids: HashMap<Rc<str>, SymbolId>,
    /// How often each numbered label has been defined.
    counts: HashMap<String, u32>,
}

impl Scope for Symbols {
    fn lookup(&self, id: SymbolId) -> Option<&Expression> {
        let symbol = &self.all[id.0];
        symbol.first_value.as_ref().or(symbol.value.as_ref())
    }
}

impl Symbols {
    pub fn id(&mut self, name: &str) -> SymbolId {
        self.ids.get(name).copied().unwrap_or_else(|| {
            let (id, name) = (SymbolId(self.all.len()), Rc::<str>::from(name));
            self.ids.insert(name.clone(), id);
            self.all.push(Symbol { name, ..Symbol::default() });
            id
        })
    }

    /// The symbol of a name, which may be in quotes.
    pub fn named(&mut self, name: &str) -> &mut Symbol {
        let id = self.id(unquoted(name));
        &mut self.all[id.0]
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.ids.get(unquoted(name)).copied()
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.find(name).is_some_and(|id| self.all[id.0].is_defined())
    }

    /// The symbol that a word of an expression means here.
    fn mentioned(&mut self, word: &str) -> SymbolId {
        let id = if word.starts_with(|c: char| c.is_ascii_digit()) {
            let (digits, direction) = word.split_at(word.len() - 1);
            let count = self.counts.get(digits).copied().unwrap_or(0) + u32::from(direction == "f");
            self.id(&format!("{digits}{INSTANCE}{count}"))
        } else {
            self.id(unquoted(word))
        };
        self.all[id.0].is_used = true;
        id
    }

    /// What a symbol stands for at `here`. One that can change gives its present value.
    fn meaning(&self, id: SymbolId, here: Value, budget: &mut Budget) -> Expression {
        let symbol = &self.all[id.0];
        let is_fixed = symbol.label_line.is_some() || symbol.binding == Some(Binding::Weak);
        match &symbol.value {
            None if &*symbol.name == "." => Expression::Known(here),
            Some(formula) if symbol.is_formula => self.work_out(formula, here, budget),
            Some(value) if !is_fixed || symbol.first_value.is_some() => value.clone(),
            _ => Expression::Symbol(id),
        }
    }

    fn work_out(&self, formula: &Expression, here: Value, budget: &mut Budget) -> Expression {
        match formula {
            _ if budget.step().is_err() => formula.clone(),
            Expression::Known(_) => formula.clone(),
            Expression::Symbol(id) => self.meaning(*id, here, budget),
            Expression::Apply(operator, operands) => {
                let [left, right] = operands.each_ref().map(|own| self.work_out(own, here, budget));
                Expression::combine(*operator, left, right)
            }
        }
    }

    fn set(&mut self, name: &str, value: Expression) -> &mut Symbol {
        let symbol = self.named(name);
        let earlier = symbol.value.replace(value);
        symbol.first_value = symbol.first_value.take().or(earlier);
        symbol
    }

    pub fn explain(&self, unknown: &Unknown, when: &str) -> String {
        let name = match unknown {
            Unknown::Invalid(why) => return (*why).into(),
            Unknown::Symbol(id) if self.all[id.0].common.is_none() => &*self.all[id.0].name,
            _ => return "this needs a constant, not an address".into(),
        };
        if let Some((digits, count)) = name.split_once(INSTANCE) {
            let side = if count == "0" { "before" } else { "after" };
            return format!("there is no label `{}:` {side} this line", excerpt(digits));
        }
        if name.starts_with('$') || instruction::numbered_register(name).is_some() {
            return format!(
                "`{}` is a register, but a number or a label belongs here",
                excerpt(name)
            );
        }
        let is_close = |known: &&Symbol| {
            known.name.len().abs_diff(name.len()) < 3
                && name.len() < 64
                && known.is_defined()
                && !known.name.contains(INSTANCE)
        };
        let close = self.all.iter().take(100_000).filter(is_close).take(2000);
        let mut known: Vec<_> = close.map(|known| &*known.name).collect();
        known.sort();
        let hint = cellsim_core::config::nearest(name, known)
            .map_or("define it, or check its spelling".into(), |near| {
                format!("did you mean `{near}`?")
            });
        format!("`{}` is not defined{when}; {hint}", excerpt(name))
    }
}

pub(super) fn check_name(statement: &Statement, name: &str) -> Checked<()> {
    let is_register = name.strip_prefix('$').is_some_and(|rest| {
        !rest.starts_with(|c: char| !c.is_ascii_digit())
            || instruction::special_register(rest).is_some()
    });
    let is_valid = match unquoted(name) {
        "" | "." => false,
        inner if inner.len() < name.len() => {
            split_name(name).1.is_empty() && !inner.contains(INSTANCE)
        }
        _ => split_word(name).1.is_empty() && !name.starts_with(|c: char| c.is_ascii_digit()),
    };
    if is_valid && !is_register {
        return Ok(());
    }
    statement.refuse(
        name,
        format!("`{}` cannot be a symbol's name; start it with a letter", excerpt(name)),
    )
}

impl Assembler {
    pub(super) fn check_new_name(&self, statement: &Statement, name: &str) -> Checked<()> {
        let message = match self.symbols.find(name).map(|id| &self.symbols.all[id.0]) {
            Some(Symbol { label_line: Some(line), .. }) => format!(
                "`{}` is already a label, on line {line}; rename one, or use `1:` and `1b`",
                excerpt(name)
            ),
            Some(symbol) if symbol.is_formula => {
                format!("`{}` has a formula from `.eqv`, which cannot change", excerpt(name))
            }
            _ => return check_name(statement, name),
        };
        statement.refuse(name, message)
    }

    pub(super) fn define_label(
        &mut self,
        statement: &Statement,
        label: &str,
        value: Value,
    ) -> Checked<()> {
        let symbol = if label.bytes().all(|byte| byte.is_ascii_digit()) {
            let count = self.symbols.counts.entry(label.into()).or_default();
            *count += 1;
            let name = format!("{label}{INSTANCE}{count}");
            self.symbols.set(&name, Expression::Known(value))
        } else {
            self.check_new_name(statement, label)?;
            self.symbols.set(label, Expression::Known(value))
        };
        symbol.label_line = Some(statement.place.written.line);
        Ok(())
    }

    pub(super) fn assign(&mut self, statement: &Statement, name: &str, value: &str) -> Checked<()> {
        if name == "." {
            return self.advance_to(statement, value, 0);
        }
        self.check_new_name(statement, name)?;
        let value = if value.starts_with('$') && !self.symbols.is_defined(split_word(value).0) {
            Expression::number(self.register(statement, value)?.into())
        } else {
            let expression = self.expression(statement, value)?;
            match (expression.evaluate(&self.symbols), &expression) {
                // Another name for a label follows it, should the linker choose another definition.
                (Ok(Value { section: Some(_), .. }), Expression::Symbol(_)) | (Err(_), _) => {
                    expression
                }
                (Ok(value), _) => Expression::Known(value),
            }
        };
        self.text_bytes += value.weight();
        self.symbols.set(name, value);
        Ok(())
    }

    /// `.eqv`, which keeps an expression and not its value.
    pub(super) fn equate(&mut self, statement: &Statement, name: &str, value: &str) -> Checked<()> {
        self.check_unset(statement, name)?;
        let mut symbol = |word: &str| Expression::Symbol(self.symbols.mentioned(word));
        let formula = parser::parse(statement, value, &mut symbol)?;
        self.text_bytes += formula.weight();
        let first_value = self.symbols.work_out(&formula, self.sections.here(), &mut Budget::new());
        self.text_bytes += first_value.weight();
        let symbol = self.symbols.set(name, formula);
        (symbol.is_formula, symbol.first_value) = (true, Some(first_value));
        Ok(())
    }

    pub(super) fn check_unset(&self, statement: &Statement, name: &str) -> Checked<()> {
        match self.symbols.is_defined(name) {
            true => statement.refuse(name, "this symbol has a value already; `.set` can change it"),
            false => check_name(statement, name),
        }
    }

    /// `.weakref`: a name for a symbol that need not be linked.
    pub(super) fn weak_alias(
        &mut self,
        statement: &Statement,
        alias: &str,
        target: &str,
    ) -> Checked<()> {
        self.check_unset(statement, alias).and(check_name(statement, target))?;
        let id = self.symbols.id(unquoted(target));
        self.symbols.all[id.0].has_weak_alias = true;
        self.symbols.set(alias, Expression::Symbol(id));
        Ok(())
    }

    pub(super) fn expression(&mut self, statement: &Statement, text: &str) -> Checked<Expression> {
        let here = self.sections.here();
        parser::parse(statement, text, &mut |word| {
            let id = self.symbols.mentioned(word);
            self.symbols.meaning(id, here, &mut Budget::new())
        })
    }

    /// A number that must be known where it stands.
    pub(super) fn constant(&mut self, statement: &Statement, text: &str) -> Checked<i64> {
        let value = self.expression(statement, text)?.evaluate(&self.symbols);
        value.and_then(|value| self.symbols.address(value)).or_else(|unknown| {
            statement.refuse(text, self.symbols.explain(&unknown, " before this line"))
        })
    }
}
