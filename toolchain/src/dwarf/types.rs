//! The types of C.

use super::entries::{Entries, Entry, Offset};
use gimli::constants as dw;
use std::collections::HashMap;

/// Damaged information could make a type hold itself.
const MOST_NESTING: usize = 32;

/// A type of the program, or a pointer to one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeId {
    index: usize,
    pointers: u8,
}

impl TypeId {
    /// No value, or one of an unknown type.
    pub const VOID: TypeId = TypeId::at(0);
    /// `int`.
    pub const INT: TypeId = TypeId::at(1);
    /// `unsigned int`.
    pub const UNSIGNED: TypeId = TypeId::at(2);
    /// `long long`.
    pub const LONG_LONG: TypeId = TypeId::at(3);
    /// `unsigned long long`.
    pub const UNSIGNED_LONG_LONG: TypeId = TypeId::at(4);
    /// `float`.
    pub const FLOAT: TypeId = TypeId::at(5);
    /// `double`.
    pub const DOUBLE: TypeId = TypeId::at(6);
    /// `char`.
    pub const CHAR: TypeId = TypeId::at(7);

    const fn at(index: usize) -> TypeId {
        TypeId { index, pointers: 0 }
    }

    /// The type of its address.
    pub fn pointer(self) -> TypeId {
        TypeId { pointers: self.pointers.saturating_add(1), ..self }
    }
}

/// The types that every program has, in the order of their constants.
const BUILT_IN: &[(&str, Number, u32)] = &[
    ("int", Number::Signed, 4),
    ("unsigned int", Number::Unsigned, 4),
    ("long long", Number::Signed, 8),
    ("unsigned long long", Number::Unsigned, 8),
    ("float", Number::Real, 4),
    ("double", Number::Real, 8),
    ("char", Number::Unsigned, 1),
    ("unsigned char", Number::Unsigned, 1),
    ("signed char", Number::Signed, 1),
    ("short", Number::Signed, 2),
    ("unsigned short", Number::Unsigned, 2),
    ("long", Number::Signed, 4),
    ("unsigned long", Number::Unsigned, 4),
    ("unsigned", Number::Unsigned, 4),
];

/// How the bits of a number are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// Two's complement.
    Signed,
    /// Plain binary.
    Unsigned,
    /// Floating point.
    Real,
}

/// A part of a structure or a union.
#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for a base class, or an unnamed union or structure.
    pub name: String,
    /// Its type.
    pub type_id: TypeId,
    /// In bits, from the top bit of the first byte.
    pub offset: u64,
    /// The width of a bit-field.
    pub bits: Option<u32>,
}

/// What a type is, whatever its name.
#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    /// `void`, or something that has no value to show.
    Void,
    /// An integer or a floating-point number.
    Number(Number),
    /// An integer, with names for some values.
    Enumeration(&'a [(String, i64)]),
    /// The address of a value of that type.
    Pointer(TypeId),
    /// So many values of that type.
    Array(TypeId, u32),
    /// An array that is a value of its own.
    Vector(TypeId, u32),
    /// A structure, a union or a class.
    Record(&'a [Member]),
}

#[derive(Debug)]
enum Shape {
    Void,
    Number(Number),
    Enumeration(Vec<(String, i64)>),
    /// A typedef, a pointer, or a qualifier such as `const`.
    Alias(TypeId, &'static str),
    Array(TypeId, u32),
    Vector(TypeId, u32),
    Record(Vec<Member>),
}

#[derive(Debug)]
struct Type {
    name: String,
    bytes: u32,
    shape: Shape,
}

/// All the types of a program.
#[derive(Debug)]
pub struct Types {
    all: Vec<Type>,
    indices: HashMap<Offset, usize>,
    pointer_bytes: u8,
}

fn is_type(entry: &Entry) -> bool {
    let name = entry.tag().static_string().unwrap_or_default();
    entry.tag() == dw::DW_TAG_typedef
        || name.ends_with("_type") && entry.tag() != dw::DW_TAG_subrange_type
}

impl Types {
    pub(super) fn read(entries: &Entries, pointer_bytes: u8) -> Types {
        let void = || Type { name: "void".into(), bytes: 0, shape: Shape::Void };
        let built_in = BUILT_IN.iter().map(|&(name, number, bytes)| Type {
            name: name.into(),
            bytes: if matches!(name, "long" | "unsigned long") {
                pointer_bytes.into()
            } else {
                bytes
            },
            shape: Shape::Number(number),
        });
        let mut all: Vec<Type> = std::iter::once(void()).chain(built_in).collect();
        let own: Vec<_> = entries.0.iter().filter(|(_, entry)| is_type(entry)).collect();
        let indices = own.iter().map(|(offset, _)| **offset).zip(all.len()..).collect();
        let first = all.len();
        all.resize_with(first + own.len(), void);
        let mut types = Types { all, indices, pointer_bytes };
        for (index, (_, entry)) in (first..).zip(own) {
            types.all[index] = types.convert(entry, entries);
        }
        types
    }

    pub(super) fn id_of(&self, offset: Option<Offset>) -> TypeId {
        offset.and_then(|own| self.indices.get(&own)).map_or(TypeId::VOID, |own| TypeId::at(*own))
    }

    fn convert(&mut self, entry: &Entry, entries: &Entries) -> Type {
        let (inner, plain) = (self.id_of(entry.type_of), entry.name.clone().unwrap_or_default());
        let tagged = |word: &str| format!("{word} {}", entry.name.as_deref().unwrap_or("{...}"));
        let record = |types: &Types| {
            Shape::Record(entries.children(entry).filter_map(|own| types.member(own)).collect())
        };
        let (name, shape) = match entry.tag() {
            dw::DW_TAG_base_type => {
                let shape =
                    match entry.amount(dw::DW_AT_encoding).map(|own| gimli::DwAte(own as u8)) {
                        Some(dw::DW_ATE_float) => Shape::Number(Number::Real),
                        Some(dw::DW_ATE_signed | dw::DW_ATE_signed_char) => {
                            Shape::Number(Number::Signed)
                        }
                        Some(dw::DW_ATE_complex_float) => match entry.amount(dw::DW_AT_byte_size) {
                            Some(8) => Shape::Vector(TypeId::FLOAT, 2),
                            _ => Shape::Vector(TypeId::DOUBLE, 2),
                        },
                        _ => Shape::Number(Number::Unsigned),
                    };
                (plain, shape)
            }
            dw::DW_TAG_pointer_type
            | dw::DW_TAG_reference_type
            | dw::DW_TAG_rvalue_reference_type => {
                (String::new(), Shape::Alias(inner.pointer(), ""))
            }
            dw::DW_TAG_const_type => (String::new(), Shape::Alias(inner, "const")),
            dw::DW_TAG_volatile_type => (String::new(), Shape::Alias(inner, "volatile")),
            dw::DW_TAG_typedef | dw::DW_TAG_restrict_type | dw::DW_TAG_atomic_type => {
                (plain, Shape::Alias(inner, ""))
            }
            dw::DW_TAG_structure_type => (tagged("struct"), record(self)),
            dw::DW_TAG_class_type => (tagged("class"), record(self)),
            dw::DW_TAG_union_type => (tagged("union"), record(self)),
            dw::DW_TAG_enumeration_type => {
                let value =
                    |own: &Entry| Some((own.name.clone()?, own.number(dw::DW_AT_const_value)?));
                (
                    tagged("enum"),
                    Shape::Enumeration(entries.children(entry).filter_map(value).collect()),
                )
            }
            dw::DW_TAG_array_type => (String::new(), self.array(inner, entry, entries)),
            dw::DW_TAG_subroutine_type => ("function".into(), Shape::Void),
            _ => (plain, Shape::Void),
        };
        Type { name, bytes: entry.amount(dw::DW_AT_byte_size).unwrap_or(0), shape }
    }

    /// One entry has all the dimensions, so the rows get types of their own here.
    fn array(&mut self, mut element: TypeId, entry: &Entry, entries: &Entries) -> Shape {
        let count = |range: &Entry| {
            let last = || range.amount(dw::DW_AT_upper_bound)?.checked_add(1);
            range.amount(dw::DW_AT_count).or_else(last).unwrap_or(0)
        };
        let counts: Vec<u32> = entries.children(entry).map(count).collect();
        for count in counts.iter().skip(1).rev() {
            let shape = Shape::Array(element, *count);
            element = TypeId::at(self.all.len());
            self.all.push(Type { name: String::new(), bytes: 0, shape });
        }
        let count = counts.first().copied().unwrap_or(0);
        match entry.number(dw::DW_AT_GNU_vector) {
            Some(1) => Shape::Vector(element, count),
            _ => Shape::Array(element, count),
        }
    }

    fn member(&self, entry: &Entry) -> Option<Member> {
        let is_part = matches!(entry.tag(), dw::DW_TAG_member | dw::DW_TAG_inheritance);
        (is_part && entry.number(dw::DW_AT_declaration).is_none()).then_some(())?;
        let amount = |attribute| u64::from(entry.amount(attribute).unwrap_or(0));
        Some(Member {
            name: entry.name.clone().unwrap_or_default(),
            type_id: self.id_of(entry.type_of),
            offset: 8 * amount(dw::DW_AT_data_member_location)
                + amount(dw::DW_AT_bit_offset)
                + amount(dw::DW_AT_data_bit_offset),
            bits: entry.amount(dw::DW_AT_bit_size),
        })
    }

    /// Looks through typedefs and qualifiers.
    fn plain(&self, mut id: TypeId) -> TypeId {
        for _ in 0..MOST_NESTING {
            match self.all[id.index].shape {
                Shape::Alias(inner, _) if id.pointers == 0 => id = inner,
                _ => return id,
            }
        }
        TypeId::VOID
    }

    /// What a type is.
    pub fn kind(&self, id: TypeId) -> Kind<'_> {
        let id = self.plain(id);
        match &self.all[id.index].shape {
            _ if id.pointers > 0 => Kind::Pointer(TypeId { pointers: id.pointers - 1, ..id }),
            Shape::Void | Shape::Alias(..) => Kind::Void,
            Shape::Number(number) => Kind::Number(*number),
            Shape::Enumeration(values) => Kind::Enumeration(values),
            Shape::Array(element, count) => Kind::Array(*element, *count),
            Shape::Vector(element, count) => Kind::Vector(*element, *count),
            Shape::Record(members) => Kind::Record(members),
        }
    }

    /// Its `sizeof`.
    pub fn bytes(&self, mut id: TypeId) -> u32 {
        let mut elements = 1u32;
        for _ in 0..MOST_NESTING {
            match self.kind(id) {
                Kind::Array(element, count) | Kind::Vector(element, count) => {
                    (id, elements) = (element, elements.saturating_mul(count))
                }
                Kind::Pointer(_) => return elements.saturating_mul(self.pointer_bytes.into()),
                _ => return elements.saturating_mul(self.all[self.plain(id).index].bytes),
            }
        }
        0
    }

    /// Whether it is plain `char`, of which strings are made.
    pub fn is_character(&self, id: TypeId) -> bool {
        let id = self.plain(id);
        id.pointers == 0 && self.all[id.index].name == "char"
    }

    /// As C writes it.
    pub fn name(&self, mut id: TypeId) -> String {
        let (mut before, mut after) = (String::new(), String::new());
        for _ in 0..MOST_NESTING {
            after.insert_str(0, &"*".repeat(id.pointers.into()));
            let Type { name, shape, .. } = &self.all[id.index];
            id = match *shape {
                _ if !name.is_empty() => return format!("{before}{name} {after}").trim().into(),
                Shape::Array(element, count) => {
                    after = if after.starts_with('*') { format!("({after})") } else { after };
                    after += &format!("[{count}]");
                    element
                }
                Shape::Vector(element, _) => {
                    before += "vector ";
                    element
                }
                Shape::Alias(inner, "") => inner,
                Shape::Alias(inner, word) => {
                    let own = &self.all[inner.index];
                    match own.shape {
                        Shape::Alias(_, "") if own.name.is_empty() => {
                            after.insert_str(0, &format!(" {word} "))
                        }
                        _ => before += &format!("{word} "),
                    }
                    inner
                }
                _ => break,
            };
        }
        "?".into()
    }

    /// The type that C writes so, such as `unsigned int` or `struct point`.
    pub fn named(&self, name: &str) -> Option<TypeId> {
        let matching = || self.all.iter().enumerate().filter(|(_, own)| own.name == name);
        // A file that only declares a structure does not know its members.
        let whole = matching().find(|(_, own)| own.bytes > 0);
        whole.or(matching().next()).map(|(index, _)| TypeId::at(index))
    }

    /// The type and the value of an enumeration's constant.
    pub fn enumerator(&self, name: &str) -> Option<(TypeId, i64)> {
        self.all.iter().enumerate().find_map(|(index, own)| {
            let Shape::Enumeration(values) = &own.shape else { return None };
            Some((TypeId::at(index), values.iter().find(|(own, _)| own == name)?.1))
        })
    }
}
