//! Reads an expression of C, as it would be understood at one instruction.

use super::formula::Term;
use super::value::Scalar;
use crate::debugger::expression::{Expression, MOST_TOKENS, OPERATORS};
use cellsim_core::exec::Image;
use cellsim_files::excerpt;
use cellsim_toolchain::dwarf::{DebugInfo, Function, Location, TypeId, Variable};

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = {
        text = text.trim_start();
        text.chars().next()
    } {
        let is_number = first.is_ascii_digit();
        let ends_word = |&(at, c): &(usize, char)| {
            let signs_exponent =
                matches!(c, '-' | '+') && text[..at].ends_with('e') && !text.starts_with("0x");
            !(c.is_alphanumeric() || "_$".contains(c) || is_number && (c == '.' || signs_exponent))
        };
        let mut pairs =
            OPERATORS.iter().copied().flatten().chain(&["->"]).filter(|own| own.len() == 2);
        let length = match text.char_indices().find(ends_word).map_or(text.len(), |(at, _)| at) {
            0 if first == '\'' => text[1..].find('\'').map_or(1, |end| end + 2),
            0 if pairs.any(|operator| text.starts_with(operator)) => 2,
            0 => first.len_utf8(),
            word => word,
        };
        tokens.push(&text[..length]);
        text = &text[length..];
    }
    tokens
}

/// The variables of a function that an instruction can see, each after those that it hides.
pub fn visible(function: &Function, pc: u32) -> impl DoubleEndedIterator<Item = &Variable> {
    let holds_pc = move |own: &&Variable| {
        own.scope.is_empty() || own.scope.iter().any(|code| code.contains(&pc))
    };
    function.variables.iter().filter(holds_pc)
}

/// The names that an instruction can see.
pub struct Names<'a> {
    pub info: &'a DebugInfo,
    pub image: &'a Image,
    pub pc: u32,
}

impl Names<'_> {
    fn find(&self, name: &str) -> Option<Term> {
        let function = self.info.function_at(self.pc);
        let local = function.and_then(|function| {
            let variable = visible(function, self.pc).rfind(|own| own.name == name)?;
            Some(Term::Variable(variable.clone(), function.frame_base.clone()))
        });
        // Several files may each have a static variable of one name.
        let nearness = |own: &&Variable| {
            (function.is_some_and(|at| at.file == own.file), !own.location.is_empty())
        };
        let global = self.info.globals.iter().filter(|own| own.name == name).max_by_key(nearness);
        local.or(global.map(|own| Term::Variable(own.clone(), Location::default()))).or_else(|| {
            let (type_id, value) = self.info.types.enumerator(name)?;
            Some(Term::Constant(type_id, Scalar::Whole(value.into())))
        })
    }

    /// Whether the text has a name in it that is not just a label.
    pub fn speak_c(&self, text: &str) -> bool {
        let is_c = |token: &str| self.find(token).is_some() || self.image.symbol(token).is_none();
        tokens(text).into_iter().any(|token| is_name(token) && is_c(token))
    }

    pub fn parse(&self, text: &str) -> Result<Term, String> {
        let tokens = tokens(text);
        if tokens.len() > MOST_TOKENS {
            return Err(format!("an expression may have up to {MOST_TOKENS} parts"));
        }
        let mut parser = Parser { rest: &tokens, names: self };
        let term = parser.binary(0)?;
        match parser.rest.first() {
            Some(&"=") => Err("write `==` to compare, or use `set`".into()),
            Some(&"(") => Err("the debugger calls no function".into()),
            Some(extra) => Err(format!("`{}` does not belong here", excerpt(extra))),
            None => Ok(term),
        }
    }

    /// A type such as `struct point *`.
    pub fn type_named(&self, text: &str) -> Option<TypeId> {
        self.type_of(&tokens(text))
    }

    fn type_of(&self, tokens: &[&str]) -> Option<TypeId> {
        let words = &tokens[..tokens.iter().rposition(|token| *token != "*")? + 1];
        let base =
            self.info.types.named(&words.join(" ")).filter(|_| self.find(words[0]).is_none())?;
        Some(tokens[words.len()..].iter().fold(base, |inner, _| inner.pointer()))
    }
}

struct Parser<'a> {
    rest: &'a [&'a str],
    names: &'a Names<'a>,
}

impl<'a> Parser<'a> {
    fn takes(&mut self, token: &str) -> bool {
        self.rest.first() == Some(&token) && self.rest.split_off_first().is_some()
    }

    fn next(&mut self) -> Result<&'a str, String> {
        self.rest.split_off_first().copied().ok_or("the expression ends too soon".into())
    }

    fn closed_by(&mut self, bracket: &str) -> Result<Term, String> {
        let inner = self.binary(0)?;
        self.takes(bracket).then_some(inner).ok_or(format!("a `{bracket}` is missing"))
    }

    fn binary(&mut self, level: usize) -> Result<Term, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.takes(operator)) {
            left = Term::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    fn type_in_brackets(&mut self) -> Option<TypeId> {
        let inside = self.rest.strip_prefix(&["("])?;
        let end = inside.iter().position(|token| *token == ")")?;
        let type_id = self.names.type_of(&inside[..end])?;
        self.rest = &inside[end + 1..];
        Some(type_id)
    }

    fn unary(&mut self) -> Result<Term, String> {
        if let Some(type_id) = self.type_in_brackets() {
            return Ok(Term::Cast(type_id, Box::new(self.unary()?)));
        }
        match ["-", "!", "~", "*", "&", "sizeof"].into_iter().find(|own| self.takes(own)) {
            Some("sizeof") if let Some(type_id) = self.type_in_brackets() => {
                let bytes = self.names.info.types.bytes(type_id);
                Ok(Term::Constant(TypeId::UNSIGNED, Scalar::Whole(bytes.into())))
            }
            Some(operator) => Ok(Term::Unary(operator, Box::new(self.unary()?))),
            None => self.postfix(),
        }
    }

    fn postfix(&mut self) -> Result<Term, String> {
        let mut term = self.primary()?;
        loop {
            term = if self.takes("[") {
                Term::Binary("[", Box::new([term, self.closed_by("]")?]))
            } else if self.takes(".") || self.takes("->") {
                Term::Member(Box::new(term), self.next()?.into())
            } else {
                return Ok(term);
            };
        }
    }

    fn primary(&mut self) -> Result<Term, String> {
        let (token, image) = (self.next()?, self.names.image);
        match token {
            "(" => self.closed_by(")"),
            _ if let Some(term) = self.names.find(token).or_else(|| constant(token)) => Ok(term),
            _ if token.starts_with('$') || image.symbol(token).is_some() => {
                let lane =
                    self.rest.split_off(..3 * usize::from(matches!(self.rest, ["[", _, "]", ..])));
                Expression::parse(&format!("{token}{}", lane.unwrap_or_default().concat()), image)
                    .map(Term::Machine)
            }
            _ => {
                let shows_locals =
                    self.names.info.functions.iter().any(|own| !own.frame_base.is_empty());
                let remedy =
                    if shows_locals { "`info locals` lists some" } else { "compile with -g -O0" };
                Err(format!("there is no variable `{}` here; {remedy}", excerpt(token)))
            }
        }
    }
}

fn constant(token: &str) -> Option<Term> {
    let whole = |type_id, number: u64| Some(Term::Constant(type_id, Scalar::Whole(number.into())));
    match token.as_bytes() {
        [b'\'', own, b'\''] => return whole(TypeId::CHAR, (*own).into()),
        br"'\n'" => return whole(TypeId::CHAR, 10),
        br"'\0'" | b"NULL" => return whole(TypeId::INT, 0),
        [b'0'..=b'9', ..] => {}
        _ => return None,
    }
    let token = token.to_ascii_lowercase();
    let digits = token.trim_end_matches(['u', 'l']);
    let (hex, is_unsigned) = (digits.strip_prefix("0x"), token.contains('u'));
    let Ok(number) = hex.map_or(digits.parse(), |hex| u64::from_str_radix(hex, 16)) else {
        let type_id = if token.ends_with('f') { TypeId::FLOAT } else { TypeId::DOUBLE };
        return Some(Term::Constant(
            type_id,
            Scalar::Real(token.trim_end_matches('f').parse().ok()?),
        ));
    };
    let is_short = !token.contains("ll");
    let type_id = match number {
        ..=0x7fff_ffff if is_short && !is_unsigned => TypeId::INT,
        ..=0xffff_ffff if is_short && (is_unsigned || hex.is_some()) => TypeId::UNSIGNED,
        ..=0x7fff_ffff_ffff_ffff if !is_unsigned => TypeId::LONG_LONG,
        _ => TypeId::UNSIGNED_LONG_LONG,
    };
    whole(type_id, number)
}
