//! Expressions: GNU's operators and precedence, over numbers and addresses.

use super::source::{Checked, Statement};
use cellsim_files::excerpt;
use std::rc::Rc;

/// The most operators and operands in an expression, with those of the symbols that it names.
pub(super) const MAX_TERMS: usize = 256;

/// A number, or an offset into a section whose address is not known until the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub number: i64,
    pub section: Option<usize>,
}

impl Value {
    pub fn constant(number: i64) -> Value {
        Value { number, section: None }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Known(Value),
    /// A symbol that had no value yet where it was used.
    Later(Rc<str>),
    Apply(&'static str, Rc<[Expression; 2]>),
}

/// Why an expression has no value.
pub(super) enum Unknown {
    Symbol(Rc<str>),
    /// It depends on where sections are placed.
    Layout,
    Invalid(&'static str),
}

/// Gives the symbols of an expression their values.
pub(super) trait Scope {
    fn lookup(&self, name: &str) -> Option<Expression>;

    /// Where a section starts, once that is known.
    fn section_address(&self, section: usize) -> Option<i64>;

    fn address(&self, value: Value) -> Result<i64, Unknown> {
        let base = value.section.map_or(Some(0), |section| self.section_address(section));
        base.map(|base| base.wrapping_add(value.number)).ok_or(Unknown::Layout)
    }
}

impl Expression {
    pub fn evaluate(&self, scope: &impl Scope) -> Result<Value, Unknown> {
        self.evaluate_within(scope, &mut (4 * MAX_TERMS))
    }

    fn evaluate_within(&self, scope: &impl Scope, budget: &mut usize) -> Result<Value, Unknown> {
        *budget = budget
            .checked_sub(1)
            .ok_or(Unknown::Invalid("a symbol here is defined through itself, or too deeply"))?;
        match self {
            Expression::Known(value) => Ok(*value),
            Expression::Later(name) => scope
                .lookup(name)
                .ok_or(Unknown::Symbol(name.clone()))?
                .evaluate_within(scope, budget),
            Expression::Apply(operator, operands) => apply(
                operator,
                operands[0].evaluate_within(scope, budget)?,
                operands[1].evaluate_within(scope, budget)?,
                scope,
            ),
        }
    }

    /// About how much memory it holds.
    pub fn weight(&self) -> usize {
        size_of::<Expression>() * self.size(MAX_TERMS)
    }

    /// The number of terms, counting no further than the limit.
    fn size(&self, most: usize) -> usize {
        let Expression::Apply(_, operands) = self else { return 1 };
        operands.iter().fold(
            1,
            |size, operand| if size > most { size } else { size + operand.size(most - size) },
        )
    }
}

fn apply(operator: &str, left: Value, right: Value, scope: &impl Scope) -> Result<Value, Unknown> {
    let (a, b) = match (operator, left.section, right.section) {
        ("+", section, None) | ("+", None, section) => {
            return Ok(Value { number: left.number.wrapping_add(right.number), section });
        }
        ("-", section, None) => {
            return Ok(Value { number: left.number.wrapping_sub(right.number), section });
        }
        ("-" | "==" | "!=" | "<>" | "<" | ">" | "<=" | ">=", one, other) if one == other => {
            (left.number, right.number)
        }
        _ => (scope.address(left)?, scope.address(right)?),
    };
    let (truth, shift) = (|holds: bool| -i64::from(holds), u32::try_from(b).unwrap_or(u32::MAX));
    Ok(Value::constant(match operator {
        "/" | "%" if b == 0 => return Err(Unknown::Invalid("this divides by zero")),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        "<<" => a.unbounded_shl(shift),
        ">>" | "@h" => {
            (a as u64).unbounded_shr(shift) as i64 & if operator == "@h" { 0xffff } else { -1 }
        }
        "|" => a | b,
        "&" => a & b,
        "^" => a ^ b,
        "==" => truth(a == b),
        "!=" | "<>" => truth(a != b),
        "<" => truth(a < b),
        ">" => truth(a > b),
        "<=" => truth(a <= b),
        ">=" => truth(a >= b),
        "&&" => (a != 0 && b != 0).into(),
        _ => (a != 0 || b != 0).into(),
    }))
}

/// Longer spellings first, each with how tightly it binds.
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1),
    ("&&", 2),
    ("==", 3),
    ("!=", 3),
    ("<>", 3),
    ("<=", 3),
    (">=", 3),
    ("<<", 6),
    (">>", 6),
    ("<", 3),
    (">", 3),
    ("+", 4),
    ("-", 4),
    ("|", 5),
    ("&", 5),
    ("^", 5),
    ("*", 6),
    ("/", 6),
    ("%", 6),
];

pub(super) fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
}

/// The word that `text` starts with, and the rest.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_name_character(c)).unwrap_or(text.len()))
}

/// The byte that an escape stands for, taken from the text after its backslash.
pub(super) fn unescape(rest: &mut &[u8]) -> u8 {
    let (skip, radix, most) = if rest.first() == Some(&b'x') { (1, 16, 2) } else { (0, 8, 3) };
    let digits: Vec<u32> = rest
        .iter()
        .skip(skip)
        .take(most)
        .map_while(|byte| char::from(*byte).to_digit(radix))
        .collect();
    if !digits.is_empty() {
        *rest = &rest[skip + digits.len()..];
        return digits.iter().fold(0, |value, digit| value * radix + digit) as u8;
    }
    match rest.split_off_first() {
        Some(b'n') => b'\n',
        Some(b't') => b'\t',
        Some(b'r') => b'\r',
        Some(b'b') => 8,
        Some(b'f') => 12,
        other => other.copied().unwrap_or(b'\\'),
    }
}

/// A literal in any of GNU's bases.
pub(super) fn literal(word: &str) -> Option<u128> {
    match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => u128::from_str_radix(&word[2..], 16),
        [b'0', b'b' | b'B', _, ..] => u128::from_str_radix(&word[2..], 2),
        [b'0', ..] => u128::from_str_radix(word, 8),
        _ => word.parse(),
    }
    .ok()
}

struct Parser<'a> {
    statement: &'a Statement,
    rest: &'a str,
    name: &'a dyn Fn(&str) -> Expression,
    terms: usize,
}

/// Parses part of a statement. `name` gives what a symbol, `.` or a local label stands for now.
pub(super) fn parse(
    statement: &Statement,
    text: &str,
    name: &dyn Fn(&str) -> Expression,
) -> Checked<Expression> {
    let mut parser = Parser { statement, rest: text, name, terms: 0 };
    let expression = parser.with_suffix()?;
    if !parser.rest.trim().is_empty() {
        return statement.refuse(
            parser.rest.trim(),
            format!("`{}` is unexpected here; is a comma missing?", excerpt(parser.rest.trim())),
        );
    }
    if expression.size(MAX_TERMS) > MAX_TERMS {
        return parser.too_long();
    }
    Ok(expression)
}

fn combine(operator: &'static str, left: Expression, right: Expression) -> Expression {
    Expression::Apply(operator, Rc::new([left, right]))
}

fn number(value: i64) -> Expression {
    Expression::Known(Value::constant(value))
}

impl Parser<'_> {
    fn too_long<T>(&self) -> Checked<T> {
        self.statement.refuse(
            self.statement.text(),
            format!("this expression has more than the limit of {MAX_TERMS} terms; simplify it"),
        )
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start();
        let found = rest.get(..token.len()).is_some_and(|start| start.eq_ignore_ascii_case(token));
        self.rest = if found { &rest[token.len()..] } else { rest };
        found
    }

    /// As in GNU as, `symbol@h + 4` means `(symbol + 4)@h`.
    fn with_suffix(&mut self) -> Checked<Expression> {
        let mut expression = self.binary(0)?;
        let Some((operator, operand)) = [("@h", "@h", 16), ("@l", "&", 0xffff)]
            .into_iter()
            .find(|(suffix, ..)| self.eat(suffix))
            .map(|(_, operator, operand)| (operator, operand))
        else {
            return Ok(expression);
        };
        if self.rest.trim_start().starts_with(['+', '-']) {
            expression = combine("+", expression, self.binary(0)?);
        }
        Ok(combine(operator, expression, number(operand)))
    }

    fn binary(&mut self, looser_than: u8) -> Checked<Expression> {
        let mut left = self.unary()?;
        loop {
            let next = OPERATORS
                .into_iter()
                .find(|(operator, _)| self.rest.trim_start().starts_with(operator));
            let Some((operator, tightness)) =
                next.filter(|(_, tightness)| *tightness > looser_than)
            else {
                return Ok(left);
            };
            self.eat(operator);
            left = combine(operator, left, self.binary(tightness)?);
        }
    }

    fn unary(&mut self) -> Checked<Expression> {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return self.too_long();
        }
        for (sign, operator, other) in [("-", "-", 0), ("+", "+", 0), ("~", "^", -1)] {
            if self.eat(sign) {
                return Ok(combine(operator, number(other), self.unary()?));
            }
        }
        if self.eat("!") {
            return Ok(combine("-", number(0), combine("==", number(0), self.unary()?)));
        }
        if self.eat("(") {
            let inner = self.with_suffix()?;
            return if self.eat(")") {
                Ok(inner)
            } else {
                self.statement.refuse(self.rest, "a `)` is missing here")
            };
        }
        if let [b'\'', first @ ..0x80, after @ ..] = self.rest.as_bytes() {
            let mut after = after;
            let value = if *first == b'\\' && after.first().is_some_and(u8::is_ascii) {
                unescape(&mut after)
            } else {
                *first
            };
            self.rest = &self.rest[self.rest.len() - after.len()..];
            self.eat("'");
            return Ok(number(value.into()));
        }
        let (word, rest) = split_word(self.rest);
        self.rest = rest;
        let is_local_label = word
            .strip_suffix(['b', 'f'])
            .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        match word.chars().next() {
            None => self.statement.refuse(rest, "a number or a symbol is missing here"),
            Some('$') => self.statement.refuse(
                word,
                format!("`{}` is a register, but a number or a label belongs here", excerpt(word)),
            ),
            Some('0'..='9') if !is_local_label => {
                match literal(word).and_then(|value| u64::try_from(value).ok()) {
                    Some(value) => Ok(number(value as i64)),
                    None => self.statement.refuse(
                        word,
                        format!(
                            "`{}` is not a whole number of up to 64 bits (a leading 0 means octal)",
                            excerpt(word)
                        ),
                    ),
                }
            }
            Some(_) => Ok((self.name)(word)),
        }
    }
}
