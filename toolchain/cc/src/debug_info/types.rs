//! The entries for types.

use super::entry::{Attribute, Entry};
use crate::ir::metadata::{Field, Metadata, Node, NodeId};
use gimli::{DwAte, DwTag, constants as dw};
use rustc_hash::FxHashSet;

pub fn amount(node: &Node, field: &str) -> Option<u64> {
    node.number(field)?.try_into().ok()
}

pub fn name(node: &Node) -> Option<Attribute> {
    node.text("name").map(|name| Attribute::Text(name.into()))
}

/// The fields of the list that a field of `node` names.
pub fn list<'a>(
    metadata: &'a Metadata,
    node: &Node,
    field: &str,
) -> impl Iterator<Item = Option<NodeId>> + use<'a> {
    let fields = metadata.follow(node, field).into_iter().flat_map(|list| &list.fields);
    fields.map(|(_, field)| if let Field::Node(id) = field { Some(*id) } else { None })
}

fn has_flag(node: &Node, flag: &str) -> bool {
    node.text("flags").is_some_and(|flags| flags.contains(flag))
}

fn tag(node: &Node) -> DwTag {
    let spelt = node.text("tag");
    match &node.kind[..] {
        "DIBasicType" if spelt.is_none() => dw::DW_TAG_base_type,
        "DISubroutineType" => dw::DW_TAG_subroutine_type,
        _ => (1..0x50)
            .map(DwTag)
            .find(|tag| spelt.is_some() && tag.static_string() == spelt)
            .unwrap_or(dw::DW_TAG_unspecified_type),
    }
}

/// The size of a type, through its typedefs and qualifiers.
pub fn bytes(metadata: &Metadata, id: NodeId) -> Option<u64> {
    let chain = std::iter::successors(metadata.node(id), |node| metadata.follow(node, "baseType"));
    chain.take(100).find_map(|node| amount(node, "size")).map(|bits| bits / 8)
}

/// A member, a dimension or an enumerator.
fn part(node: &Node) -> Option<Entry> {
    let mut entry = Entry::new(match (&node.kind[..], tag(node)) {
        ("DISubrange", _) => dw::DW_TAG_subrange_type,
        ("DIEnumerator", _) => dw::DW_TAG_enumerator,
        _ if has_flag(node, "DIFlagStaticMember") || has_flag(node, "DIFlagVirtual") => {
            return None;
        }
        (_, own @ (dw::DW_TAG_member | dw::DW_TAG_inheritance)) => own,
        _ => return None,
    });
    entry.set(dw::DW_AT_name, name(node));
    entry.set(dw::DW_AT_count, amount(node, "count").map(Attribute::Unsigned));
    entry.set(
        dw::DW_AT_const_value,
        node.number("value").map(|value| Attribute::Signed(value as i64)),
    );
    entry.set(dw::DW_AT_type, node.link("baseType").map(Attribute::Link));
    let offset = amount(node, "offset").unwrap_or(0);
    if has_flag(node, "DIFlagBitField") {
        entry.set(dw::DW_AT_bit_size, amount(node, "size").map(Attribute::Unsigned));
        entry.set(dw::DW_AT_data_bit_offset, Attribute::Unsigned(offset));
    } else if node.kind == "DIDerivedType" {
        entry.set(dw::DW_AT_data_member_location, Attribute::Unsigned(offset / 8));
    }
    Some(entry)
}

fn whole(metadata: &Metadata, node: &Node) -> Entry {
    let mut entry = Entry::new(tag(node));
    let encoding = |spelt| (1..0x20).map(DwAte).find(|own| own.static_string() == Some(spelt));
    entry.set(dw::DW_AT_name, name(node));
    entry.set(
        dw::DW_AT_byte_size,
        amount(node, "size").map(|bits| Attribute::Unsigned(bits.div_ceil(8))),
    );
    entry.set(
        dw::DW_AT_encoding,
        node.text("encoding").and_then(encoding).map(|own| Attribute::Unsigned(own.0.into())),
    );
    entry.set(dw::DW_AT_type, node.link("baseType").map(Attribute::Link));
    entry.set(dw::DW_AT_GNU_vector, has_flag(node, "DIFlagVector").then_some(Attribute::Flag));
    entry.set(dw::DW_AT_declaration, has_flag(node, "DIFlagFwdDecl").then_some(Attribute::Flag));
    entry
        .children
        .extend(list(metadata, node, "elements").filter_map(|id| part(metadata.node(id?)?)));
    entry
}

/// Gives a unit the `wanted` types, and every one that its entries need.
pub fn add_to(unit: &mut Entry, metadata: &Metadata, mut wanted: Vec<NodeId>) {
    let mut done = FxHashSet::default();
    unit.add_links_to(&mut wanted);
    while let Some(id) = wanted.pop() {
        if done.insert(id) {
            let mut entry = whole(metadata, metadata.node(id).unwrap_or(&Node::default()));
            entry.node = Some(id);
            entry.add_links_to(&mut wanted);
            unit.children.push(entry);
        }
    }
}
