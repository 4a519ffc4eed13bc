//! An expression of C whose names have been looked up.

use super::frames::Call;
use super::value::{Held, Reader, Scalar, Value};
use crate::debugger::cores::Scope;
use crate::debugger::expression::{Address, Expression};
use cellsim_core::LsAddr;
use cellsim_toolchain::dwarf::{DebugInfo, Frame, Kind, Location, Storage, TypeId, Variable};
use std::sync::Arc;

pub enum Term {
    Constant(TypeId, Scalar),
    /// With the frame base of its function.
    Variable(Variable, Location),
    /// A register, a label or the like.
    Machine(Expression),
    Unary(&'static str, Box<Term>),
    Binary(&'static str, Box<[Term; 2]>),
    Member(Box<Term>, String),
    Cast(TypeId, Box<Term>),
}

pub struct Formula {
    pub(super) term: Term,
    pub(super) info: Arc<DebugInfo>,
    /// The outer call whose variables it means; otherwise, whichever is running.
    pub(super) call: Option<Call>,
}

#[derive(Clone, Copy)]
struct Evaluation<'a> {
    reader: Reader<'a>,
    call: Option<Call>,
    /// A register that the function keeps equal to its stack pointer.
    frame_pointer: Option<u16>,
}

impl Frame for Evaluation<'_> {
    fn pc(&self) -> u32 {
        self.call.map_or(self.reader.scope.pc, |call| call.pc).0
    }

    fn register(&self, number: u16) -> Option<u64> {
        match self.call {
            Some(call) => {
                [Some(1), self.frame_pointer].contains(&Some(number)).then_some(call.stack.0.into())
            }
            None => self.reader.scope.register(number.into()),
        }
    }

    fn word(&self, address: u32) -> u32 {
        self.reader.scope.word(Address::Local(LsAddr(address)))
    }

    fn address_bytes(&self) -> u8 {
        if self.reader.scope.is_64_bit { 8 } else { 4 }
    }
}

impl Evaluation<'_> {
    fn scalar(&self, term: &Term) -> Result<Scalar, String> {
        self.reader.scalar(&self.value(term)?)
    }

    fn number(&self, type_id: TypeId, whole: impl Into<i128>) -> Value {
        Value::new(self.reader.types, type_id, Scalar::Whole(whole.into()))
    }

    fn value(&self, term: &Term) -> Result<Value, String> {
        let Reader { types, scope } = self.reader;
        Ok(match term {
            Term::Constant(type_id, number) => Value::new(types, *type_id, *number),
            Term::Variable(variable, base) => self.variable(variable, base)?,
            Term::Machine(own @ Expression::Cycle) => {
                self.number(TypeId::LONG_LONG, own.value(scope))
            }
            Term::Machine(own) if scope.is_64_bit => {
                self.number(TypeId::LONG_LONG, own.value(scope))
            }
            Term::Machine(own) => self.number(TypeId::INT, own.value(scope)),
            Term::Unary(operator, operand) => self.unary(operator, self.value(operand)?)?,
            Term::Binary(operator @ ("&&" | "||"), both) => {
                let first = self.scalar(&both[0])?.is_true();
                let settles = first == (*operator == "||");
                self.number(
                    TypeId::INT,
                    if settles { first } else { self.scalar(&both[1])?.is_true() },
                )
            }
            Term::Binary("[", both) => {
                self.reader.element(&self.value(&both[0])?, self.scalar(&both[1])?.whole())?
            }
            Term::Binary(operator, both) => {
                self.reader.combine(operator, &self.value(&both[0])?, &self.value(&both[1])?)?
            }
            Term::Member(record, name) => self.reader.member(&self.value(record)?, name)?,
            Term::Cast(type_id, operand) => match types.kind(*type_id) {
                Kind::Number(_) | Kind::Pointer(_) | Kind::Enumeration(_) => {
                    Value::new(types, *type_id, self.scalar(operand)?)
                }
                _ => self.value(operand)?.part(*type_id, 0),
            },
        })
    }

    fn variable(&self, variable: &Variable, base: &Location) -> Result<Value, String> {
        let (Reader { types, scope }, Variable { name, type_id, location, .. }) =
            (self.reader, variable);
        let frame_pointer = base.register().filter(|_| scope.core.is_thread());
        let value = match location.find(&Evaluation { frame_pointer, ..*self }, base) {
            Some(Storage::At(at)) if at == u32::MAX || scope.core.is_thread() && at == 0 => {
                return Err(format!("nothing uses `{name}`, so the linker left it out"));
            }
            Some(Storage::At(address)) => Some(Value::at(*type_id, address)),
            Some(Storage::Register(number)) if self.call.is_none() => {
                self.reader.in_registers(*type_id, number.into())
            }
            Some(Storage::Computed(bits)) => Some(Value::of_bits(types, *type_id, bits)),
            _ => None,
        };
        value.ok_or(format!("`{name}` is optimised out; compile with -O0"))
    }

    fn unary(&self, operator: &str, value: Value) -> Result<Value, String> {
        let with = |operator, number: i32| {
            self.reader.combine(operator, &self.number(TypeId::INT, number), &value)
        };
        match (operator, &value.held) {
            ("*", _) => self.reader.element(&value, 0),
            ("&", Held::At(address)) => Ok(self.number(value.type_id.pointer(), *address)),
            ("&", _) => Err("that is not in memory, so it has no address".into()),
            ("-", _) => with("-", 0),
            ("~", _) => with("^", -1),
            ("!", _) => with("==", 0),
            _ => Ok(self.number(TypeId::UNSIGNED, self.reader.types.bytes(value.type_id))),
        }
    }
}

impl Formula {
    pub(super) fn evaluate(&self, scope: Scope) -> Result<Value, String> {
        let reader = Reader { types: &self.info.types, scope };
        Evaluation { reader, call: self.call, frame_pointer: None }.value(&self.term)
    }

    /// As an address or a condition. A fraction counts as true.
    pub fn number(&self, scope: Scope) -> Result<i64, String> {
        let reader = Reader { types: &self.info.types, scope };
        Ok(match reader.scalar(&self.evaluate(scope)?)? {
            Scalar::Whole(whole) => whole as i64,
            Scalar::Real(real) => real.abs().ceil().copysign(real) as i64,
        })
    }
}
