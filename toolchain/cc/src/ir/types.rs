//! Types, and their layout in memory.

use std::rc::Rc;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    /// Of so many bits. A pointer is one of 32.
    Integer(u32),
    Float,
    Double,
    Vector(u32, Rc<Type>),
    Array(u32, Rc<Type>),
    Structure(Rc<Structure>),
    /// One that no value on the SPU can have.
    Other(Rc<str>),
}

#[derive(Debug, PartialEq)]
pub struct Structure {
    /// Each with its offset.
    pub fields: Vec<(u32, Type)>,
    size: u32,
    align: u32,
}

impl Type {
    pub const BIT: Type = Type::Integer(1);
    pub const WORD: Type = Type::Integer(32);

    pub fn structure(fields: Vec<Type>, packed: bool) -> Type {
        let (mut size, mut align) = (0, 1);
        let place = |field: Type| {
            let needed = if packed { 1 } else { field.align() };
            let offset = round_up(size, needed);
            (size, align) = (offset.saturating_add(field.size()), align.max(needed));
            (offset, field)
        };
        let fields = fields.into_iter().map(place).collect();
        Type::Structure(Rc::new(Structure { fields, size: round_up(size, align), align }))
    }

    /// The width of a scalar, or of a whole vector.
    pub fn bits(&self) -> u32 {
        match self {
            Type::Integer(bits) => *bits,
            Type::Float => 32,
            Type::Double => 64,
            Type::Vector(count, lane) => count.saturating_mul(lane.bits()),
            _ => 0,
        }
    }

    pub fn align(&self) -> u32 {
        match self {
            Type::Array(_, element) => element.align(),
            Type::Structure(structure) => structure.align,
            Type::Vector(..) => self.bits().div_ceil(8).next_power_of_two(),
            _ => self.bits().div_ceil(8).next_power_of_two().min(8),
        }
    }

    /// The distance between neighbours in an array. It saturates, far beyond any local store.
    pub fn size(&self) -> u32 {
        match self {
            Type::Array(count, element) => count.saturating_mul(element.size()),
            Type::Structure(structure) => structure.size,
            _ => round_up(self.bits().div_ceil(8), self.align()),
        }
    }

    /// A vector's element, or a scalar itself.
    pub fn lane(&self) -> &Type {
        match self {
            Type::Vector(_, lane) => lane,
            _ => self,
        }
    }

    pub fn is_floating(&self) -> bool {
        matches!(self.lane(), Type::Float | Type::Double)
    }

    /// The same number of lanes, each a `lane`.
    pub fn with_lane(&self, lane: Type) -> Type {
        match self {
            Type::Vector(count, _) => Type::Vector(*count, Rc::new(lane)),
            _ => lane,
        }
    }

    /// The offset and type of a field or element.
    pub fn member(&self, index: u32) -> Option<(u32, &Type)> {
        match self {
            Type::Structure(structure) => {
                structure.fields.get(index as usize).map(|(offset, ty)| (*offset, ty))
            }
            Type::Array(_, element) | Type::Vector(_, element) => {
                Some((index.wrapping_mul(element.size()), element))
            }
            _ => None,
        }
    }

    pub fn members(&self) -> impl Iterator<Item = (u32, &Type)> {
        let count = match self {
            Type::Structure(structure) => structure.fields.len() as u32,
            Type::Array(count, _) | Type::Vector(count, _) => *count,
            _ => 0,
        };
        (0..count).filter_map(|index| self.member(index))
    }
}

fn round_up(size: u32, align: u32) -> u32 {
    size.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}
