//! DWARF entries, and the assembly that holds them.

use crate::ir::metadata::NodeId;
use gimli::{DwAt, DwForm, DwTag, constants as dw};
use std::fmt::Write;

pub enum Attribute {
    Text(String),
    Unsigned(u64),
    Signed(i64),
    Flag,
    /// The entry that was made from that node.
    Link(NodeId),
    /// A label in code.
    Address(String),
    /// From one label to another.
    Length(String, String),
    /// A label in another section of DWARF.
    Offset(String),
    /// The statements that make a DWARF expression.
    Expression(String),
}

impl Attribute {
    fn spelt(&self) -> (DwForm, String) {
        match self {
            Attribute::Text(text) => {
                let escaped = |byte: u8| match byte {
                    b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
                    _ => format!("\\{byte:03o}"),
                };
                (
                    dw::DW_FORM_string,
                    format!(".string \"{}\"", text.bytes().map(escaped).collect::<String>()),
                )
            }
            Attribute::Unsigned(number) => (dw::DW_FORM_udata, format!(".uleb128 {number}")),
            Attribute::Signed(number) => (dw::DW_FORM_sdata, format!(".sleb128 {number}")),
            Attribute::Flag => (dw::DW_FORM_flag, ".byte 1".into()),
            Attribute::Link(node) => {
                (dw::DW_FORM_ref4, format!(".long .Ldwarf_{} - .Ldwarf_info", node.0))
            }
            Attribute::Address(label) => (dw::DW_FORM_addr, format!(".long {label}")),
            Attribute::Length(start, end) => (dw::DW_FORM_data4, format!(".long {end} - {start}")),
            Attribute::Offset(label) => (dw::DW_FORM_sec_offset, format!(".long {label}")),
            Attribute::Expression(code) => {
                (dw::DW_FORM_block1, format!(".byte 2f - 1f\n1:\t{code}\n2:"))
            }
        }
    }
}

pub struct Entry {
    tag: DwTag,
    /// The node by which links name it.
    pub node: Option<NodeId>,
    attributes: Vec<(DwAt, Attribute)>,
    pub children: Vec<Entry>,
}

/// An entry's tag, whether it has children, and its attributes' names and forms.
type Abbreviation = (DwTag, bool, Vec<(DwAt, DwForm)>);

impl Entry {
    pub fn new(tag: DwTag) -> Entry {
        Entry { tag, node: None, attributes: Vec::new(), children: Vec::new() }
    }

    pub fn set(&mut self, name: DwAt, value: impl Into<Option<Attribute>>) {
        self.attributes.extend(value.into().map(|value| (name, value)));
    }

    /// Adds the nodes that it and its children link to.
    pub fn add_links_to(&self, nodes: &mut Vec<NodeId>) {
        for (_, attribute) in &self.attributes {
            if let Attribute::Link(node) = attribute {
                nodes.push(*node);
            }
        }
        self.children.iter().for_each(|child| child.add_links_to(nodes));
    }

    fn write(&self, text: &mut String, abbreviations: &mut Vec<Abbreviation>) {
        let spelt = |(name, value): &(DwAt, Attribute)| {
            let (form, statement) = value.spelt();
            ((*name, form), statement)
        };
        let (forms, statements): (Vec<_>, Vec<_>) = self.attributes.iter().map(spelt).unzip();
        let own = (self.tag, !self.children.is_empty(), forms);
        let index = abbreviations.iter().position(|known| *known == own).unwrap_or_else(|| {
            abbreviations.push(own);
            abbreviations.len() - 1
        });
        self.node.iter().for_each(|node| _ = writeln!(text, ".Ldwarf_{}:", node.0));
        let _ = writeln!(text, "\t.uleb128 {}\t# {}", index + 1, self.tag);
        statements.iter().for_each(|statement| _ = writeln!(text, "\t{statement}"));
        self.children.iter().for_each(|child| child.write(text, abbreviations));
        if !self.children.is_empty() {
            *text += "\t.byte 0\n";
        }
    }

    /// `.debug_info` and `.debug_abbrev`, for a unit with this entry as its root.
    pub fn as_unit(&self) -> String {
        let mut text = String::from(
            "\n\t.section .debug_info\n.Ldwarf_info:\n\t.long .Ldwarf_end - .Ldwarf_info - 4\n\
             \t.short 4\t# version\n\t.long .Ldwarf_abbreviations\n\t.byte 4\t# bytes in an address\n",
        );
        let mut abbreviations = Vec::new();
        self.write(&mut text, &mut abbreviations);
        text += ".Ldwarf_end:\n\n\t.section .debug_abbrev\n.Ldwarf_abbreviations:\n";
        for (number, (tag, has_children, forms)) in (1..).zip(abbreviations) {
            let forms: String =
                forms.iter().map(|(name, form)| format!("{}, {}, ", name.0, form.0)).collect();
            let _ = writeln!(
                text,
                "\t.uleb128 {number}, {}, {}, {forms}0, 0",
                tag.0,
                u8::from(has_children)
            );
        }
        text + "\t.byte 0\n"
    }
}
