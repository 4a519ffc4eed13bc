//! Expressions over numbers and addresses, and their values.

use super::symbols::SymbolId;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Or,
    OrNot,
    And,
    Xor,
    Equal,
    Unequal,
    Less,
    Greater,
    AtMost,
    AtLeast,
    Both,
    Either,
    /// `@h` and `@l` of the left operand.
    High,
    Low,
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Known(Value),
    /// A label, or a symbol that had no value yet where it was used.
    Symbol(SymbolId),
    Apply(Operator, Rc<[Expression; 2]>),
}

/// Why an expression has no value.
pub(super) enum Unknown {
    Symbol(SymbolId),
    /// It depends on where sections are placed.
    Layout,
    Invalid(&'static str),
}

/// Gives the symbols of an expression their values.
pub(super) trait Scope {
    fn lookup(&self, symbol: SymbolId) -> Option<&Expression>;

    /// The address of a place in a section, once that is known.
    fn place(&self, _section: usize, _offset: i64) -> Option<i64> {
        None
    }

    fn address(&self, value: Value) -> Result<i64, Unknown> {
        let placed = |section| self.place(section, value.number);
        value.section.map_or(Some(value.number), placed).ok_or(Unknown::Layout)
    }
}

/// Where no symbol has a value.
struct Numbers;

impl Scope for Numbers {
    fn lookup(&self, _: SymbolId) -> Option<&Expression> {
        None
    }
}

/// Bounds the steps taken through symbols that are defined by others.
pub(super) struct Budget(usize);

impl Budget {
    pub fn new() -> Budget {
        Budget(4 * MAX_TERMS)
    }

    pub fn step(&mut self) -> Result<(), Unknown> {
        let spent = Unknown::Invalid("a symbol here is defined through itself, or too deeply");
        self.0.checked_sub(1).map(|left| self.0 = left).ok_or(spent)
    }
}

impl Expression {
    pub fn number(number: i64) -> Expression {
        Expression::Known(Value::constant(number))
    }

    /// An operation, which is worked out at once where that needs no symbol.
    pub fn combine(operator: Operator, left: Expression, right: Expression) -> Expression {
        if let (Expression::Known(a), Expression::Known(b)) = (&left, &right)
            && let Ok(value) = apply(operator, *a, *b, &Numbers)
        {
            return Expression::Known(value);
        }
        Expression::Apply(operator, Rc::new([left, right]))
    }

    pub fn evaluate(&self, scope: &impl Scope) -> Result<Value, Unknown> {
        self.evaluate_within(scope, &mut Budget::new())
    }

    pub fn evaluate_within(
        &self,
        scope: &impl Scope,
        budget: &mut Budget,
    ) -> Result<Value, Unknown> {
        budget.step()?;
        match self {
            Expression::Known(value) => Ok(*value),
            Expression::Symbol(id) => {
                scope.lookup(*id).ok_or(Unknown::Symbol(*id))?.evaluate_within(scope, budget)
            }
            Expression::Apply(operator, operands) => apply(
                *operator,
                operands[0].evaluate_within(scope, budget)?,
                operands[1].evaluate_within(scope, budget)?,
                scope,
            ),
        }
    }

    /// Whether it was a number where it was written. A branch takes that as a distance, and as in
    /// GNU as, it takes a number that was not known until later as an address.
    pub fn is_number(&self) -> bool {
        matches!(self, Expression::Known(Value { section: None, .. }))
    }

    /// About how much memory it holds.
    pub fn weight(&self) -> usize {
        size_of::<Expression>() * self.size(MAX_TERMS)
    }

    /// The number of terms, counting no further than the limit.
    pub fn size(&self, most: usize) -> usize {
        let Expression::Apply(_, operands) = self else { return 1 };
        operands.iter().fold(
            1,
            |size, operand| if size > most { size } else { size + operand.size(most - size) },
        )
    }
}

fn apply(
    operator: Operator,
    left: Value,
    right: Value,
    scope: &impl Scope,
) -> Result<Value, Unknown> {
    use Operator::*;
    let (a, b) = match (operator, left.section, right.section) {
        (Add, section, None) | (Add, None, section) => {
            return Ok(Value { number: left.number.wrapping_add(right.number), section });
        }
        (Subtract, section, None) => {
            return Ok(Value { number: left.number.wrapping_sub(right.number), section });
        }
        (Subtract | Equal | Unequal | Less | Greater | AtMost | AtLeast, one, other)
            if one == other =>
        {
            (left.number, right.number)
        }
        _ => (scope.address(left)?, scope.address(right)?),
    };
    let (truth, shift) = (|holds: bool| -i64::from(holds), u32::try_from(b).unwrap_or(u32::MAX));
    Ok(Value::constant(match operator {
        Divide | Remainder if b == 0 => return Err(Unknown::Invalid("this divides by zero")),
        Add => a.wrapping_add(b),
        Subtract => a.wrapping_sub(b),
        Multiply => a.wrapping_mul(b),
        Divide => a.wrapping_div(b),
        Remainder => a.wrapping_rem(b),
        ShiftLeft => a.unbounded_shl(shift),
        ShiftRight => (a as u64).unbounded_shr(shift) as i64,
        Or => a | b,
        OrNot => a | !b,
        And => a & b,
        Xor => a ^ b,
        Equal => truth(a == b),
        Unequal => truth(a != b),
        Less => truth(a < b),
        Greater => truth(a > b),
        AtMost => truth(a <= b),
        AtLeast => truth(a >= b),
        Both => (a != 0 && b != 0).into(),
        Either => (a != 0 || b != 0).into(),
        High => a >> 16 & 0xffff,
        Low => a & 0xffff,
    }))
}
