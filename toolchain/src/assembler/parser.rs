//! Names, numbers, strings and expressions, with GNU's operators and precedence.

use super::expression::{Expression, MAX_TERMS, Operator};
use super::source::{Checked, Statement, quoted_length};
use cellsim_files::excerpt;

/// Longer spellings first, each with how tightly it binds.
const OPERATORS: [(&str, Operator, u8); 21] = [
    ("||", Operator::Either, 1),
    ("&&", Operator::Both, 2),
    ("==", Operator::Equal, 3),
    ("!=", Operator::Unequal, 3),
    ("<>", Operator::Unequal, 3),
    ("<=", Operator::AtMost, 3),
    (">=", Operator::AtLeast, 3),
    ("<<", Operator::ShiftLeft, 6),
    (">>", Operator::ShiftRight, 6),
    ("!!", Operator::Xor, 5),
    ("<", Operator::Less, 3),
    (">", Operator::Greater, 3),
    ("+", Operator::Add, 4),
    ("-", Operator::Subtract, 4),
    ("|", Operator::Or, 5),
    ("!", Operator::OrNot, 5),
    ("&", Operator::And, 5),
    ("^", Operator::Xor, 5),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("%", Operator::Remainder, 6),
];

pub(super) fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
}

/// The word that `text` starts with, and the rest.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_name_character(c)).unwrap_or(text.len()))
}

/// Like [`split_word`], but a name may be any text in double quotes, which it keeps.
pub(super) fn split_name(text: &str) -> (&str, &str) {
    if text.starts_with('"') {
        text.split_at(quoted_length(text.as_bytes()))
    } else {
        split_word(text)
    }
}

pub(super) fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(text)
}

fn escaped(letter: u8) -> u8 {
    match letter {
        b'n' => b'\n',
        b't' => b'\t',
        b'r' => b'\r',
        b'b' => 8,
        b'f' => 12,
        other => other,
    }
}

/// The byte that an escape stands for, taken from the text after its backslash.
fn unescape(rest: &mut &[u8]) -> u8 {
    // As in GNU as, every hexadecimal digit counts, and 8 and 9 pass for octal digits.
    let (radix, digits, most) = match rest.first() {
        Some(b'0'..=b'9') => (8, 10, 3),
        _ => match rest.split_off_first() {
            Some(b'x' | b'X') => (16, 16, usize::MAX),
            Some(b'v') => return 11,
            other => return other.map_or(b'\\', |letter| escaped(*letter)),
        },
    };
    let digits = rest.iter().take(most).map_while(|byte| char::from(*byte).to_digit(digits));
    let (count, value) = digits.fold((0, 0u8), |(count, value), digit| {
        (count + 1, value.wrapping_mul(radix).wrapping_add(digit as u8))
    });
    *rest = &rest[count..];
    value
}

/// The bytes of the string that `text` starts with, and what follows it.
pub(super) fn split_string(text: &str) -> Option<(Vec<u8>, &str)> {
    let (mut rest, mut bytes) = (text.strip_prefix('"')?.as_bytes(), Vec::new());
    loop {
        match *rest.split_off_first()? {
            b'"' => return Some((bytes, text[text.len() - rest.len()..].trim_start())),
            b'\\' => bytes.push(unescape(&mut rest)),
            byte => bytes.push(byte),
        }
    }
}

pub(super) const NEEDS_STRING: &str = "this needs one string, between straight double quotes";

pub(super) fn string(statement: &Statement, text: &str) -> Checked<String> {
    match split_string(text) {
        Some((bytes, "")) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        _ => statement.refuse(if text.is_empty() { statement.text() } else { text }, NEEDS_STRING),
    }
}

/// The value of the character constant that `text` starts with, and what follows it.
pub(super) fn split_character(text: &str) -> Option<(u8, &str)> {
    let (value, mut rest) = match text.as_bytes() {
        [b'\'', b'\\', letter @ ..0x80, rest @ ..] => (escaped(*letter), rest),
        [b'\'', first @ ..0x80, rest @ ..] => (*first, rest),
        _ => return None,
    };
    // GNU as has no numbered escapes here, but C's, as in '\x41', can mean nothing else.
    if let [b'\'', b'\\', escape @ ..] = text.as_bytes()
        && rest.first().is_some_and(u8::is_ascii_hexdigit)
    {
        let mut after = escape;
        let numbered = unescape(&mut after);
        if let Some(after) = after.strip_prefix(b"'") {
            return Some((numbered, &text[text.len() - after.len()..]));
        }
    }
    rest = rest.strip_prefix(b"'").unwrap_or(rest);
    Some((value, &text[text.len() - rest.len()..]))
}

/// A literal in any of GNU's bases.
pub(super) fn literal(word: &str) -> Option<u128> {
    let word = word.trim_end_matches(['l', 'L']);
    let word = word.strip_suffix(['u', 'U']).unwrap_or(word);
    let digits = |text: &str, radix| {
        u128::from_str_radix(text, radix).ok().filter(|_| !text.starts_with('+'))
    };
    match word.as_bytes() {
        // Four words of a quadword, as in 0x1_2_3_4.
        [b'0', b'x' | b'X', ..] if word.matches('_').count() == 3 => {
            let mut words =
                word[2..].split('_').map(|own| digits(own, 16).filter(|own| own >> 32 == 0));
            words.try_fold(0, |value, word| Some(value << 32 | word?))
        }
        [b'0', b'x' | b'X', ..] => digits(&word[2..], 16),
        [b'0', b'b' | b'B', _, ..] => digits(&word[2..], 2),
        [b'0', ..] => digits(word, 8),
        _ => digits(word, 10),
    }
}

struct Parser<'a> {
    statement: &'a Statement,
    rest: &'a str,
    name: &'a mut dyn FnMut(&str) -> Expression,
    terms: usize,
}

/// Parses part of a statement. `name` gives what a symbol, `.` or a local label stands for now.
pub(super) fn parse(
    statement: &Statement,
    text: &str,
    name: &mut dyn FnMut(&str) -> Expression,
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

fn half(operator: Operator, whole: Expression) -> Expression {
    Expression::combine(operator, whole, Expression::number(0))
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

    /// `symbol@h + 4` means `(symbol + 4)@h`, and the older `%hi(symbol) + 4` does too.
    fn with_suffix(&mut self) -> Checked<Expression> {
        if self.rest.trim_start().starts_with('%') {
            for (prefix, operator) in [("%hi", Operator::High), ("%lo", Operator::Low)] {
                if self.eat(prefix) {
                    return Ok(half(operator, self.binary(0)?));
                }
            }
            self.eat("%pic");
        }
        let mut expression = self.binary(0)?;
        let operator = match () {
            () if self.rest.is_empty() => return Ok(expression),
            () if self.eat("@h") => Operator::High,
            () if self.eat("@l") => Operator::Low,
            () => return Ok(expression),
        };
        if self.rest.trim_start().starts_with(['+', '-']) {
            expression = Expression::combine(Operator::Add, expression, self.binary(0)?);
        }
        Ok(half(operator, expression))
    }

    fn binary(&mut self, looser_than: u8) -> Checked<Expression> {
        let mut left = self.unary()?;
        loop {
            self.rest = self.rest.trim_start();
            let mut operators = OPERATORS.iter().take_while(|_| !self.rest.is_empty());
            match operators.find(|(spelling, ..)| self.rest.starts_with(spelling)) {
                Some((spelling, operator, tightness)) if *tightness > looser_than => {
                    self.rest = &self.rest[spelling.len()..];
                    left = Expression::combine(*operator, left, self.binary(*tightness)?);
                }
                _ => return Ok(left),
            }
        }
    }

    fn unary(&mut self) -> Checked<Expression> {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return self.too_long();
        }
        self.rest = self.rest.trim_start();
        let Some(sign @ (b'-' | b'+' | b'~' | b'!' | b'(' | b'[')) = self.rest.bytes().next()
        else {
            return self.operand();
        };
        self.rest = &self.rest[1..];
        let after = |operator, number, right| {
            Expression::combine(operator, Expression::number(number), right)
        };
        Ok(match sign {
            b'+' => self.unary()?,
            b'-' => after(Operator::Subtract, 0, self.unary()?),
            b'~' => after(Operator::Xor, -1, self.unary()?),
            b'!' => after(Operator::Subtract, 0, after(Operator::Equal, 0, self.unary()?)),
            _ => {
                let (inner, closer) = (self.with_suffix()?, if sign == b'(' { ")" } else { "]" });
                if !self.eat(closer) {
                    return self
                        .statement
                        .refuse(self.rest, format!("a `{closer}` is missing here"));
                }
                inner
            }
        })
    }

    fn operand(&mut self) -> Checked<Expression> {
        if let Some((value, rest)) = split_character(self.rest) {
            self.rest = rest;
            return Ok(Expression::number(value.into()));
        }
        let (word, rest) = split_name(self.rest);
        self.rest = rest;
        let is_local_label = word
            .strip_suffix(['b', 'f'])
            .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        match word.chars().next() {
            None => self.statement.refuse(rest, "a number or a symbol is missing here"),
            Some('0'..='9') if !is_local_label => {
                match literal(word).and_then(|value| u64::try_from(value).ok()) {
                    Some(value) => Ok(Expression::number(value as i64)),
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
