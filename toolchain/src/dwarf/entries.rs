//! The entries of `.debug_info`, as plain data that can be looked up in any order.

use super::units::Units;
use super::{Budget, Bytes, Location, lines};
use gimli::{AttributeValue, constants as dw};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

type Unit<'a, 'b> = gimli::UnitRef<'a, Bytes<'b>>;

/// An entry's offset in its section.
pub(super) type Offset = usize;

/// How many times an entry may leave its details to another.
const MOST_ORIGINS: usize = 4;

/// The attributes that are of use here.
#[derive(Default)]
pub(super) struct Entry {
    pub tag: u16,
    pub parent: Option<Offset>,
    pub children: Vec<Offset>,
    pub name: Option<String>,
    pub type_of: Option<Offset>,
    /// The declaration that it completes.
    pub origin: Option<Offset>,
    pub file: Option<Arc<str>>,
    /// The file that holds an inlined call.
    pub call_file: Option<Arc<str>>,
    pub code: Vec<Range<u32>>,
    /// A variable's, or a function's frame base.
    pub location: Location,
    numbers: Vec<(gimli::DwAt, i64)>,
}

impl Entry {
    pub fn tag(&self) -> gimli::DwTag {
        gimli::DwTag(self.tag)
    }

    pub fn number(&self, attribute: gimli::DwAt) -> Option<i64> {
        self.numbers.iter().find(|(own, _)| *own == attribute).map(|(_, number)| *number)
    }

    /// A size, a count or an offset.
    pub fn amount(&self, attribute: gimli::DwAt) -> Option<u32> {
        self.number(attribute)?.try_into().ok()
    }
}

#[derive(Default)]
pub(super) struct Entries(pub BTreeMap<Offset, Entry>);

impl Entries {
    pub fn read(dwarf: &gimli::Dwarf<Bytes>, units: &Units, budget: &mut Budget) -> Entries {
        let mut entries = Entries::default();
        for unit in &units.own {
            entries.read_unit(unit.unit_ref(dwarf), budget);
        }
        entries
    }

    fn read_unit(&mut self, unit: Unit, budget: &mut Budget) -> Option<()> {
        let (mut cursor, mut open, mut files) = (unit.entries(), Vec::new(), BTreeMap::new());
        while let Some(raw) = cursor.next_dfs().ok()? {
            budget.spend(size_of::<Entry>() + 16 * raw.attrs().len())?;
            open.truncate(raw.depth().try_into().ok()?);
            let offset = raw.offset().to_debug_info_offset(&unit.header)?.0;
            let mut entry =
                Entry { tag: raw.tag().0, parent: open.last().copied(), ..Entry::default() };
            for attribute in raw.attrs() {
                take_in(&mut entry, unit, attribute, budget);
            }
            [entry.file, entry.call_file] = [dw::DW_AT_decl_file, dw::DW_AT_call_file].map(|own| {
                let AttributeValue::FileIndex(index) = raw.attr_value(own)? else { return None };
                let name = || {
                    let header = unit.line_program.as_ref()?.header();
                    lines::file_name(unit.dwarf, header, index, budget).map(Arc::<str>::from)
                };
                files.entry(index).or_insert_with(name).clone()
            });
            let mut ranges = unit.die_ranges(raw).ok();
            while let Some(Ok(Some(range))) = ranges.as_mut().map(|ranges| ranges.next()) {
                budget.spend(16)?;
                entry.code.push(range.begin as u32..range.end as u32);
            }
            if let Some(parent) = entry.parent.and_then(|parent| self.0.get_mut(&parent)) {
                parent.children.push(offset);
            }
            self.0.insert(offset, entry);
            open.push(offset);
        }
        Some(())
    }

    pub fn children<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        entry.children.iter().filter_map(|child| self.0.get(child))
    }

    pub fn parent(&self, entry: &Entry) -> Option<&Entry> {
        self.0.get(&entry.parent?)
    }

    /// A detail of an entry, or of the declaration that it completes.
    pub fn inherited<'a, T>(
        &'a self,
        entry: &'a Entry,
        detail: impl Fn(&'a Entry) -> Option<T>,
    ) -> Option<T> {
        let origins = std::iter::successors(Some(entry), |own| self.0.get(&own.origin?));
        origins.take(MOST_ORIGINS).find_map(detail)
    }
}

fn take_in<'a>(
    entry: &mut Entry,
    unit: Unit<'_, 'a>,
    attribute: &gimli::Attribute<Bytes<'a>>,
    budget: &mut Budget,
) -> Option<()> {
    let (name, value) = (attribute.name(), attribute.value());
    let reference = || match value {
        AttributeValue::UnitRef(offset) => Some(offset.to_debug_info_offset(&unit.header)?.0),
        AttributeValue::DebugInfoRef(offset) => Some(offset.0),
        _ => None,
    };
    match name {
        dw::DW_AT_name => entry.name = budget.name(&unit.attr_string(value).ok()?),
        dw::DW_AT_type => entry.type_of = reference(),
        dw::DW_AT_abstract_origin | dw::DW_AT_specification => entry.origin = reference(),
        dw::DW_AT_location | dw::DW_AT_frame_base => {
            entry.location = location(unit, attribute, budget)?
        }
        dw::DW_AT_data_member_location if let Some(expression) = attribute.exprloc_value() => {
            // DWARF 2 writes an offset as a sum.
            if let Ok(Some(gimli::Operation::PlusConstant { value })) =
                expression.operations(unit.encoding()).next()
            {
                entry.numbers.push((name, value as i64));
            }
        }
        _ => {
            let number = match attribute.raw_value() {
                AttributeValue::Flag(flag) => flag.into(),
                raw => raw.udata_value().map(|number| number as i64).or(raw.sdata_value())?,
            };
            entry.numbers.push((name, number));
        }
    }
    Some(())
}

/// DWARF 5 keeps a variable's address in a table, and this puts it into the expression.
fn self_contained<'a>(unit: Unit<'_, 'a>, expression: gimli::Expression<Bytes<'a>>) -> Vec<u8> {
    let mut rest = expression.0;
    match gimli::Operation::parse(&mut rest, unit.encoding()) {
        Ok(gimli::Operation::AddressIndex { index }) if let Ok(address) = unit.address(index) => {
            [&[dw::DW_OP_const8u.0], &address.to_be_bytes()[..], rest.slice()].concat()
        }
        _ => expression.0.to_vec(),
    }
}

fn location<'a>(
    unit: Unit<'_, 'a>,
    attribute: &gimli::Attribute<Bytes<'a>>,
    budget: &mut Budget,
) -> Option<Location> {
    if let Some(expression) = attribute.exprloc_value() {
        return Some(Location(vec![(0..u32::MAX, self_contained(unit, expression))]));
    }
    let (mut list, mut parts) = (unit.attr_locations(attribute.value()).ok()??, Vec::new());
    while let Ok(Some(part)) = list.next() {
        budget.spend(64 + part.data.0.len())?;
        parts.push((
            part.range.begin as u32..part.range.end as u32,
            self_contained(unit, part.data),
        ));
    }
    Some(Location(parts))
}
