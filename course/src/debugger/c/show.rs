//! Values as text, in GDB's style.

use super::value::{Held, Reader, Scalar, Value};
use cellsim_core::LsAddr;
use cellsim_core::exec::Image;
use cellsim_toolchain::dwarf::{Kind, Member, TypeId};

/// After this many parts of one value, the rest is left out.
const MOST_PARTS: usize = 200;
/// No more of an array is looked at.
const MOST_BYTES: u32 = 1 << 24;
/// A run of this many equal elements is given as a count.
const LEAST_REPEATS: u32 = 10;

pub struct Printer<'a> {
    reader: Reader<'a>,
    image: &'a Image,
    /// A letter, as after `print/`.
    format: Option<char>,
    parts_left: usize,
}

impl<'a> Printer<'a> {
    pub fn new(reader: Reader<'a>, image: &'a Image, format: Option<char>) -> Self {
        Printer { reader, image, format, parts_left: MOST_PARTS }
    }

    pub fn show(&mut self, value: &Value) -> String {
        if self.parts_left == 0 {
            return "...".into();
        }
        self.parts_left -= 1;
        let types = self.reader.types;
        match types.kind(value.type_id) {
            Kind::Void => format!("<{}>", types.name(value.type_id)),
            Kind::Array(element, count) if self.is_text(element) && count > 0 => {
                self.text(value, count)
            }
            Kind::Array(element, count) | Kind::Vector(element, count) => {
                self.elements(&value.part(element, 0), count)
            }
            Kind::Record(members) => self.record(value, members),
            kind => self.number(value, kind),
        }
    }

    fn is_text(&self, element: TypeId) -> bool {
        self.format.is_none() && self.reader.types.is_character(element)
    }

    fn text(&self, start: &Value, length: u32) -> String {
        let mut bytes: Vec<u8> =
            (0..length.min(MOST_PARTS as u32)).map(|at| self.reader.byte(start, at)).collect();
        let is_cut = length as usize > bytes.len() && bytes.last() != Some(&0);
        bytes.truncate(bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1));
        format!("\"{}\"{}", bytes.escape_ascii(), if is_cut { "..." } else { "" })
    }

    fn record(&mut self, value: &Value, members: &[Member]) -> String {
        let mut parts = Vec::new();
        for member in members {
            let (is_last, shown) = (self.parts_left == 0, self.show(&value.member(member)));
            let is_bare = is_last || member.name.is_empty();
            parts.push(if is_bare { shown } else { format!("{} = {shown}", member.name) });
            if is_last {
                break;
            }
        }
        format!("{{{}}}", parts.join(", "))
    }

    /// `first`, and those that follow it in memory.
    pub fn elements(&mut self, first: &Value, count: u32) -> String {
        let reader = self.reader;
        let size = reader.types.bytes(first.type_id).max(1);
        let count = count.min(reader.scope.own_bytes.min(MOST_BYTES) / size);
        let are_equal = |a: u32, b: u32| {
            (0..size)
                .all(|at| reader.byte(first, a * size + at) == reader.byte(first, b * size + at))
        };
        let (mut parts, mut index) = (Vec::new(), 0);
        while index < count && self.parts_left > 0 {
            let run = (index..count).take_while(|other| are_equal(index, *other)).count() as u32;
            let shown = self.show(&first.part(first.type_id, index * size));
            let repeats = run >= LEAST_REPEATS;
            parts.push(if repeats { format!("{shown} <repeats {run} times>") } else { shown });
            index += if repeats { run } else { 1 };
        }
        parts.extend((index < count).then(|| "...".into()));
        format!("{{{}}}", parts.join(", "))
    }

    fn number(&self, value: &Value, kind: Kind) -> String {
        let (reader, bits) = (self.reader, self.reader.bits(value));
        let spare = 128 - reader.extent(value).1;
        let number = reader.scalar(value).unwrap_or(Scalar::Whole(0));
        let character = || format!("{} '{}'", number.whole(), (bits as u8).escape_ascii());
        match (self.format, number, kind) {
            (Some('x'), ..) => format!("{bits:#x}"),
            (Some('t'), ..) => format!("{bits:b}"),
            (Some('c'), ..) => character(),
            (Some('d' | 'u'), Scalar::Real(_), _) => number.whole().to_string(),
            (Some('u'), ..) => bits.to_string(),
            (Some('d'), ..) => ((bits << spare) as i128 >> spare).to_string(),
            (_, Scalar::Real(real), _) if spare == 96 => shortest(format!("{:?}", real as f32)),
            (_, Scalar::Real(real), _) => shortest(format!("{real:?}")),
            (.., Kind::Pointer(target)) => self.pointer(target, bits),
            (_, Scalar::Whole(whole), Kind::Enumeration(names)) => {
                let named = names.iter().find(|(_, own)| i128::from(*own) == whole);
                named.map_or(whole.to_string(), |(name, _)| name.clone())
            }
            _ if self.is_text(value.type_id) => character(),
            _ => number.whole().to_string(),
        }
    }

    fn pointer(&self, target: TypeId, bits: u128) -> String {
        let Some(address) = u32::try_from(bits).ok().filter(|own| self.reader.scope.reaches(*own))
        else {
            return format!("{bits:#x}");
        };
        if self.is_text(target) {
            let start = Value { type_id: target, held: Held::At(address), field: None };
            let length =
                (0..=MOST_PARTS as u32).take_while(|at| self.reader.byte(&start, *at) != 0);
            return format!("{address:#x} {}", self.text(&start, length.count() as u32));
        }
        let name = self.image.name_of(LsAddr(address));
        format!("{address:#x}{}", name.map(|name| format!(" <{name}>")).unwrap_or_default())
    }
}

fn shortest(real: String) -> String {
    real.trim_end_matches(".0").into()
}
