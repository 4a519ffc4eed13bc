//! The numbers, addresses and conditions that commands take.

use super::c::Formula;
use super::cores::{Core, Scope, Unit};
use cellsim_core::exec::Image;
use cellsim_core::{EffAddr, LsAddr};
use cellsim_files::{excerpt, whole_number};
use std::sync::Arc;

/// Deeper nesting is refused, so that no input can fill the host's stack.
pub(super) const MOST_TOKENS: usize = 200;
/// From the loosest to the tightest, as in C.
pub(super) const OPERATORS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone)]
pub(super) enum Expression {
    Number(i64),
    /// One of a register's four words.
    Word(u8, usize),
    Pc,
    Link,
    Spe,
    Cycle,
    /// `ea:` makes an address one of main memory.
    Effective(Box<Expression>),
    /// The word at an address.
    Contents(Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    /// One that names variables. Where it has no value, it counts as 0.
    C(Arc<Formula>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Address {
    /// In a core's own memory, which for a thread is main memory too.
    Local(LsAddr),
    Main(EffAddr),
}

impl Address {
    pub fn number(self) -> u32 {
        match self {
            Address::Local(address) => address.0,
            Address::Main(address) => address.0 as u32,
        }
    }

    /// Another address of the same memory.
    pub fn with(self, number: u32) -> Address {
        match self {
            Address::Local(_) => Address::Local(LsAddr(number)),
            Address::Main(_) => Address::Main(EffAddr(number.into())),
        }
    }
}

impl Scope<'_> {
    /// The word that holds `address`.
    pub fn word(&self, address: Address) -> u32 {
        let mut bytes = [0; 4];
        match (address, self.unit) {
            (Address::Local(address), Unit::Spu(view)) => return view.word(address),
            _ if u64::from(address.number()) >= self.memory.bytes() => {}
            _ => self.memory.read(EffAddr((address.number() & !3).into()), &mut bytes),
        }
        u32::from_be_bytes(bytes)
    }

    /// The quadword that holds `address`.
    pub fn quad(&self, address: Address) -> u128 {
        let word = |index: u32| self.word(address.with((address.number() & !15) + 4 * index));
        (0..4).fold(0, |quad, index| quad << 32 | u128::from(word(index)))
    }
}

pub(super) fn register(text: &str) -> Result<u8, String> {
    let number = match text.trim_start_matches(['$', 'r']) {
        "lr" => Some(0),
        "sp" => Some(1),
        digits => digits.parse().ok().filter(|number| *number < 128),
    };
    number.ok_or_else(|| format!("`{}` is not a register; write one such as $3", excerpt(text)))
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = {
        text = text.trim_start();
        text.chars().next()
    } {
        let is_word = |c: char| c.is_alphanumeric() || "_.$".contains(c);
        let mut pairs = OPERATORS.iter().copied().flatten().filter(|operator| operator.len() == 2);
        let length = match text.find(|c| !is_word(c)).unwrap_or(text.len()) {
            0 if pairs.any(|operator| text.starts_with(operator)) => 2,
            0 => first.len_utf8(),
            word => word + usize::from(text[word..].starts_with(':')),
        };
        tokens.push(&text[..length]);
        text = &text[length..];
    }
    tokens
}

struct Parser<'a> {
    rest: &'a [&'a str],
    image: &'a Image,
}

impl Parser<'_> {
    fn takes(&mut self, token: &str) -> bool {
        self.rest.first() == Some(&token) && self.rest.split_off_first().is_some()
    }

    fn close(&mut self, bracket: &str) -> Result<(), String> {
        self.takes(bracket).then_some(()).ok_or(format!("a `{bracket}` is missing"))
    }

    fn binary(&mut self, level: usize) -> Result<Expression, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.takes(operator)) {
            left = Expression::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression, String> {
        let token = *self
            .rest
            .split_off_first()
            .ok_or("a value is missing; write a number, a label or a register")?;
        let with_zero = |operator, operand| {
            Expression::Binary(operator, Box::new([Expression::Number(0), operand]))
        };
        Ok(match token {
            "-" => with_zero("-", self.unary()?),
            "!" => with_zero("==", self.unary()?),
            "&" => self.unary()?,
            "*" => Expression::Contents(Box::new(self.unary()?)),
            "ea:" => Expression::Effective(Box::new(self.unary()?)),
            "(" => self.binary(0).and_then(|inner| self.close(")").map(|()| inner))?,
            _ if let Some(address) = self.image.symbol(token) => {
                Expression::Number(address.0.into())
            }
            "$pc" => Expression::Pc,
            "$lr" if self.rest.first() != Some(&"[") => Expression::Link,
            "$spe" => Expression::Spe,
            "$cycle" => Expression::Cycle,
            _ if token.starts_with('$') => Expression::Word(register(token)?, self.lane()?),
            _ if let Some(float) = token.parse::<f32>().ok().filter(|_| token.contains('.')) => {
                Expression::Number((float.to_bits() as i32).into())
            }
            _ => {
                let number = whole_number(token)
                    .map_err(|_| format!("`{}` is no label or address", excerpt(token)))?;
                // Words are signed, so that 0xffffffff and -1 both match one of all ones.
                let word = u32::try_from(number).ok().filter(|_| token.starts_with("0x"));
                Expression::Number(word.map_or(number as i64, |word| (word as i32).into()))
            }
        })
    }

    fn lane(&mut self) -> Result<usize, String> {
        if !self.takes("[") {
            return Ok(0);
        }
        let lane = self
            .rest
            .split_off_first()
            .and_then(|digit| digit.parse().ok())
            .filter(|lane| *lane < 4);
        self.close("]")?;
        lane.ok_or("a register's words are [0] to [3]".into())
    }
}

impl Expression {
    pub fn parse(text: &str, image: &Image) -> Result<Expression, String> {
        let tokens = tokens(text);
        if tokens.len() > MOST_TOKENS {
            return Err(format!("an expression may have up to {MOST_TOKENS} parts"));
        }
        let mut parser = Parser { rest: &tokens, image };
        let expression = parser.binary(0)?;
        match parser.rest.first() {
            Some(&"=") => Err("write `==` to compare".into()),
            Some(extra) => Err(format!(
                "`{}` does not belong here; join values with an operator",
                excerpt(extra)
            )),
            None => Ok(expression),
        }
    }

    pub fn value(&self, scope: Scope) -> i64 {
        let signed = |word: u32| i64::from(word as i32);
        match self {
            Expression::Number(number) => *number,
            Expression::Word(register, lane) => match scope.unit {
                Unit::Spu(view) => signed(view.registers[usize::from(*register)].words()[*lane]),
                Unit::Ppe(_) => match scope.register((*register).into()).unwrap_or(0) {
                    whole if scope.is_64_bit => whole as i64,
                    word => signed(word as u32),
                },
            },
            Expression::Link => match scope.unit {
                Unit::Spu(_) => Expression::Word(0, 0).value(scope),
                Unit::Ppe(registers) => scope.cut(registers.lr) as i64,
            },
            Expression::C(formula) => formula.number(scope).unwrap_or(0),
            Expression::Pc => scope.pc.0.into(),
            Expression::Spe => match scope.core {
                Core::Spe(spe) => spe.0.into(),
                Core::Thread(_) => -1,
            },
            Expression::Cycle => scope.cycle.0 as i64,
            Expression::Effective(address) => address.value(scope),
            Expression::Contents(address) => signed(scope.word(address.address(scope))),
            Expression::Binary(operator, operands) => {
                apply(operator, operands[0].value(scope), operands[1].value(scope))
            }
        }
    }

    /// Whether it names one place, whatever the program does.
    pub fn is_fixed_address(&self) -> bool {
        match self {
            Expression::Binary(_, operands) => {
                self.is_effective() || operands.iter().all(Expression::is_fixed_address)
            }
            _ => matches!(self, Expression::Number(_) | Expression::Effective(_)),
        }
    }

    fn is_effective(&self) -> bool {
        match self {
            Expression::Binary(_, operands) => operands.iter().any(Expression::is_effective),
            _ => matches!(self, Expression::Effective(_)),
        }
    }

    /// An address past the local store is one of main memory too.
    pub fn address(&self, scope: Scope) -> Address {
        match self.value(scope) as u32 {
            local if local < scope.own_bytes && !self.is_effective() => {
                Address::Local(LsAddr(local))
            }
            effective => Address::Main(EffAddr(effective.into())),
        }
    }
}

/// Dividing by zero gives zero.
pub(super) fn apply(operator: &str, a: i64, b: i64) -> i64 {
    match operator {
        "||" => (a != 0 || b != 0).into(),
        "&&" => (a != 0 && b != 0).into(),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<<" => a.unbounded_shl(b as u32),
        ">>" => a.unbounded_shr(b as u32),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    }
}
