//! The values of C, and arithmetic on them.

use crate::debugger::cores::{Scope, Unit};
use crate::debugger::expression::{Address, apply};
use cellsim_core::LsAddr;
use cellsim_toolchain::dwarf::{Kind, Member, Number, TypeId, Types};

/// Unnamed unions and base classes are searched to this depth.
const MOST_NESTING: usize = 4;

/// DWARF's numbers for the first of the PPE's floating-point registers, and of its vectors.
const FIRST_FLOAT: usize = 32;
const FIRST_VECTOR: usize = 77;

#[derive(Clone)]
pub enum Held {
    /// In the core's own memory.
    At(u32),
    /// Apart from it, as a sum or the contents of a register are.
    Copy(Vec<u8>),
}

#[derive(Clone)]
pub struct Value {
    pub type_id: TypeId,
    pub held: Held,
    /// For a bit-field, the bits before it and its width.
    pub field: Option<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub enum Scalar {
    Whole(i128),
    Real(f64),
}

impl Scalar {
    pub fn whole(self) -> i128 {
        match self {
            Scalar::Whole(whole) => whole,
            Scalar::Real(real) => real as i128,
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Scalar::Whole(whole) => whole as f64,
            Scalar::Real(real) => real,
        }
    }

    pub fn is_true(self) -> bool {
        self.real() != 0.0
    }
}

impl Value {
    pub fn at(type_id: TypeId, address: u32) -> Value {
        Value { type_id, held: Held::At(address), field: None }
    }

    pub fn copy(type_id: TypeId, bytes: Vec<u8>) -> Value {
        Value { type_id, held: Held::Copy(bytes), field: None }
    }

    /// A number, converted to a type.
    pub fn new(types: &Types, type_id: TypeId, number: Scalar) -> Value {
        let length = types.bytes(type_id).min(16) as usize;
        let bits = match types.kind(type_id) {
            Kind::Number(Number::Real) if length == 4 => (number.real() as f32).to_bits().into(),
            Kind::Number(Number::Real) => number.real().to_bits().into(),
            _ => number.whole(),
        };
        Value::copy(type_id, bits.to_be_bytes()[16 - length..].into())
    }

    /// The value whose last bits these are.
    pub fn of_bits(types: &Types, type_id: TypeId, bits: u64) -> Value {
        let length = types.bytes(type_id).min(8) as usize;
        Value::copy(type_id, bits.to_be_bytes()[8 - length..].into())
    }

    /// The part that starts `offset` bytes in.
    pub fn part(&self, type_id: TypeId, offset: u32) -> Value {
        match &self.held {
            Held::At(address) => Value::at(type_id, address.wrapping_add(offset)),
            Held::Copy(bytes) => {
                Value::copy(type_id, bytes.get(offset as usize..).unwrap_or_default().into())
            }
        }
    }

    pub fn member(&self, member: &Member) -> Value {
        let field = member.bits.map(|width| ((member.offset % 8) as u32, width.clamp(1, 64)));
        Value { field, ..self.part(member.type_id, (member.offset / 8) as u32) }
    }
}

/// Reads values as one core has them now.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub types: &'a Types,
    pub scope: Scope<'a>,
}

impl Reader<'_> {
    pub fn byte(&self, value: &Value, offset: u32) -> u8 {
        match &value.held {
            Held::At(start) => {
                let address = start.wrapping_add(offset);
                self.scope.word(Address::Local(LsAddr(address))).to_be_bytes()[address as usize % 4]
            }
            Held::Copy(bytes) => bytes.get(offset as usize).copied().unwrap_or(0),
        }
    }

    /// The bits before a value of up to 16 bytes, and its width.
    pub fn extent(&self, value: &Value) -> (u32, u32) {
        value.field.unwrap_or((0, 8 * self.types.bytes(value.type_id).clamp(1, 16)))
    }

    /// The 16 bytes from a value's first.
    pub fn window(&self, value: &Value) -> u128 {
        u128::from_be_bytes(std::array::from_fn(|offset| self.byte(value, offset as u32)))
    }

    pub fn bits(&self, value: &Value) -> u128 {
        let (before, width) = self.extent(value);
        self.window(value) << before >> (128 - width)
    }

    /// A value as it is passed in the registers from `first` on, which is a number of DWARF's.
    pub fn in_registers(&self, type_id: TypeId, first: usize) -> Option<Value> {
        let (kind, length) = (self.types.kind(type_id), self.types.bytes(type_id));
        let is_whole = matches!(kind, Kind::Record(_) | Kind::Array(..));
        let number = |number| Some(Value::new(self.types, type_id, number));
        match self.scope.unit {
            Unit::Spu(view) => {
                let bytes =
                    view.registers.iter().skip(first).flat_map(|own| own.to_u128().to_be_bytes());
                let before = if is_whole { 0 } else { 4u32.saturating_sub(length) };
                Some(Value::copy(type_id, bytes.skip(before as usize).collect()))
            }
            Unit::Ppe(_) if is_whole => None,
            Unit::Ppe(registers) if first >= FIRST_VECTOR => {
                let vector = registers.vr.get(first - FIRST_VECTOR)?;
                Some(Value::copy(type_id, vector.to_u128().to_be_bytes().into()))
            }
            Unit::Ppe(registers) if first >= FIRST_FLOAT => {
                number(Scalar::Real(f64::from_bits(*registers.fpr.get(first - FIRST_FLOAT)?)))
            }
            Unit::Ppe(_) if length > 4 && !self.scope.is_64_bit => {
                let pair = self.scope.register(first)? << 32 | self.scope.register(first + 1)?;
                Some(Value::of_bits(self.types, type_id, pair))
            }
            Unit::Ppe(_) => Some(Value::of_bits(self.types, type_id, self.scope.register(first)?)),
        }
    }

    /// What a function has just returned.
    pub fn returned(&self, type_id: TypeId) -> Option<Value> {
        let register = match (self.scope.unit, self.types.kind(type_id)) {
            (Unit::Ppe(_), Kind::Number(Number::Real)) => FIRST_FLOAT + 1,
            (Unit::Ppe(_), Kind::Vector(..)) => FIRST_VECTOR + 2,
            _ => 3,
        };
        self.in_registers(type_id, register)
    }

    /// A number, or an address. An array stands for its own.
    pub fn scalar(&self, value: &Value) -> Result<Scalar, String> {
        let (bits, spare) = (self.bits(value), 128 - self.extent(value).1);
        let signed = (bits << spare) as i128 >> spare;
        Ok(match (self.types.kind(value.type_id), &value.held) {
            (Kind::Number(Number::Real), _) if spare == 96 => {
                Scalar::Real(f32::from_bits(bits as u32).into())
            }
            (Kind::Number(Number::Real), _) => Scalar::Real(f64::from_bits(bits as u64)),
            (Kind::Enumeration(names), _) if names.iter().any(|(_, own)| *own < 0) => {
                Scalar::Whole(signed)
            }
            (Kind::Number(Number::Signed), _) => Scalar::Whole(signed),
            (Kind::Number(_) | Kind::Pointer(_) | Kind::Enumeration(_), _) => {
                Scalar::Whole(bits as i128)
            }
            (Kind::Array(..), Held::At(address)) => Scalar::Whole((*address).into()),
            _ => {
                let name = self.types.name(value.type_id);
                return Err(format!(
                    "a `{name}` is not a number; take a part of it, or its address"
                ));
            }
        })
    }

    fn pointee(&self, value: &Value) -> Option<TypeId> {
        match self.types.kind(value.type_id) {
            Kind::Pointer(target) | Kind::Array(target, _) => Some(target),
            _ => None,
        }
    }

    /// `value[index]`.
    pub fn element(&self, value: &Value, index: i128) -> Result<Value, String> {
        let offset = |element| (index as u32).wrapping_mul(self.types.bytes(element));
        let name = || self.types.name(value.type_id);
        let element = match self.types.kind(value.type_id) {
            Kind::Vector(_, lanes) if !(0..lanes.into()).contains(&index) => {
                return Err(format!("a `{}` has {lanes} elements", name()));
            }
            Kind::Array(element, _) | Kind::Vector(element, _) => {
                value.part(element, offset(element))
            }
            Kind::Pointer(element) if !matches!(self.types.kind(element), Kind::Void) => {
                Value::at(element, (self.bits(value) as u32).wrapping_add(offset(element)))
            }
            Kind::Pointer(_) => {
                return Err(format!("cast the `{}` first, as in *(int *)p", name()));
            }
            _ => return Err(format!("a `{}` is no pointer or array", name())),
        };
        match element.held {
            Held::At(address) if self.scope.core.is_thread() && !self.scope.reaches(address) => {
                Err(format!("there is no memory of the process at {address:#x}"))
            }
            Held::At(address) if address >= self.scope.own_bytes => Err(format!(
                "{address:#x} lies outside the local store; `x ea:{address:#x}` shows main memory"
            )),
            _ => Ok(element),
        }
    }

    /// `value.name`. As in GDB, it also follows a pointer.
    pub fn member(&self, value: &Value, name: &str) -> Result<Value, String> {
        let record = self.pointee(value).map_or(Ok(value.clone()), |_| self.element(value, 0))?;
        self.find_member(&record, name, MOST_NESTING).ok_or_else(|| {
            format!("a `{}` has no member `{name}`", self.types.name(record.type_id))
        })
    }

    fn find_member(&self, record: &Value, name: &str, depth: usize) -> Option<Value> {
        let Kind::Record(members) = self.types.kind(record.type_id) else { return None };
        members.iter().find_map(|member| match member.name.as_str() {
            "" => self.find_member(&record.member(member), name, depth.checked_sub(1)?),
            own => (own == name).then(|| record.member(member)),
        })
    }

    /// The type in which C does arithmetic on two values.
    fn common_type(&self, values: [&Value; 2]) -> TypeId {
        let promoted = |value: &Value| {
            let width = self.extent(value).1;
            match self.types.kind(value.type_id) {
                Kind::Number(Number::Real) if width == 32 => (4, TypeId::FLOAT),
                Kind::Number(Number::Real) => (5, TypeId::DOUBLE),
                Kind::Number(Number::Signed) if width > 32 => (2, TypeId::LONG_LONG),
                Kind::Number(Number::Unsigned) | Kind::Pointer(_) if width > 32 => {
                    (3, TypeId::UNSIGNED_LONG_LONG)
                }
                Kind::Number(Number::Unsigned) | Kind::Pointer(_) if width == 32 => {
                    (1, TypeId::UNSIGNED)
                }
                _ => (0, TypeId::INT),
            }
        };
        let [a, b] = values.map(promoted);
        if a.0 >= b.0 { a.1 } else { b.1 }
    }

    /// `a operator b`, for any of C's but `&&` and `||`.
    pub fn combine(&self, operator: &str, a: &Value, b: &Value) -> Result<Value, String> {
        let whole = |type_id, number| Ok(Value::new(self.types, type_id, Scalar::Whole(number)));
        let size = |element| i128::from(self.types.bytes(element).max(1));
        let (x, y) = (self.scalar(a)?.whole(), self.scalar(b)?.whole());
        match (operator, self.pointee(a), self.pointee(b)) {
            ("-", Some(element), Some(_)) => return whole(TypeId::INT, (x - y) / size(element)),
            ("+" | "-", Some(element), None) => {
                let steps = if operator == "+" { y } else { y.wrapping_neg() };
                return whole(element.pointer(), x.wrapping_add(steps.wrapping_mul(size(element))));
            }
            ("+", None, Some(_)) => return self.combine(operator, b, a),
            _ => {}
        }
        let common = self.common_type([a, if matches!(operator, "<<" | ">>") { a } else { b }]);
        let converted = |value| self.scalar(&Value::new(self.types, common, self.scalar(value)?));
        let (order, result) = match (converted(a)?, converted(b)?) {
            (Scalar::Real(x), Scalar::Real(y)) => {
                let results = [("+", x + y), ("-", x - y), ("*", x * y), ("/", x / y)];
                let result = results.into_iter().find(|(own, _)| *own == operator);
                (x.partial_cmp(&y), result.map(|(_, real)| Scalar::Real(real)))
            }
            (x, y) => {
                let (x, y) = (x.whole(), y.whole());
                let result = match operator {
                    "/" => x.checked_div(y).unwrap_or(0),
                    "%" => x.checked_rem(y).unwrap_or(0),
                    ">>" => x.unbounded_shr(y as u32),
                    _ => apply(operator, x as i64, y as i64).into(),
                };
                (Some(x.cmp(&y)), Some(Scalar::Whole(result)))
            }
        };
        if matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=") {
            let holds =
                order.map_or((operator == "!=").into(), |own| apply(operator, own as i64, 0));
            return whole(TypeId::INT, holds.into());
        }
        let result = result.ok_or(format!("`{operator}` takes whole numbers"))?;
        Ok(Value::new(self.types, common, result))
    }
}
