//! Writes assembly for GNU as, and for ours.

mod data;
mod instruction;

pub use data::data;

use crate::code::flow::Flow;
use crate::code::{Function, Kind, Line};
use crate::debug_info::Placed;
use crate::ir::{Linkage, Symbol};
use crate::schedule::Listing;
use crate::unit::Unit;
use std::fmt::Write;

fn quoted(bytes: &[u8]) -> String {
    let spell = |byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(*byte)),
        b' '..=b'~' => char::from(*byte).into(),
        b'\n' => "\\n".into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(spell).collect::<String>())
}

pub fn heading(unit: &Unit) -> String {
    let mut text = String::new();
    for (number, file) in (1..).zip(&unit.lines.files) {
        let _ = writeln!(text, "\t.file   {number} {}", quoted(file.as_bytes()));
    }
    if !unit.module.assembly.is_empty() {
        let _ = writeln!(text, "\t.text\n{}", unit.module.assembly.join("\n"));
    }
    text
}

/// The directive that makes a symbol visible to other files, if it is.
fn binding(name: &str, linkage: Linkage) -> String {
    match linkage {
        Linkage::Global => format!("\t.globl  {name}\n"),
        Linkage::Weak | Linkage::ExternalWeak => format!("\t.weak   {name}\n"),
        _ => String::new(),
    }
}

/// Each symbol has a section of its own, so that the linker can leave it out.
fn opening(name: &str, symbol: &Symbol, (family, flags): (&str, &str), align: u32) -> String {
    let section = symbol.section.clone().unwrap_or(format!("{family}.{name}"));
    let kind = if family == ".text" { "function" } else { "object" };
    let binding = binding(name, symbol.linkage);
    format!(
        "\n\t.section {section},{flags}\n\t.balign {align}\n{binding}\t.type   {name}, @{kind}\n{name}:\n"
    )
}

fn tables(function: &Function) -> String {
    let mut text = String::new();
    if !function.constants.is_empty() || !function.tables.is_empty() {
        let _ =
            writeln!(text, "\t.section .rodata.{},\"a\",@progbits\n\t.balign 16", function.name);
    }
    if !function.constants.is_empty() {
        let _ = writeln!(text, "{}:", function.label("constants"));
        function.constants.iter().for_each(|quad| _ = writeln!(text, "\t.octa   {quad:#034x}"));
    }
    for (name, entries) in &function.tables {
        let _ = writeln!(text, "\t.balign 16\n{name}:");
        entries.iter().for_each(|entry| _ = writeln!(text, "\t.long   {entry}"));
    }
    text
}

/// Writes a `.loc` whenever the line changes, and the line's text the first time in a block.
struct Marker<'a> {
    unit: &'a Unit<'a>,
    placed: &'a mut Placed,
    current: Line,
    shown: Vec<Line>,
    is_in_prologue: bool,
}

impl Marker<'_> {
    fn mark(&mut self, text: &mut String, line: Line) {
        if line.number == 0 || line == self.current && !self.is_in_prologue {
            return;
        }
        if let Some(source) = self.unit.text_of(line).filter(|_| !self.shown.contains(&line)) {
            let _ = writeln!(
                text,
                "#{:>4}: {}",
                line.number,
                source.trim().replace(char::is_control, " ")
            );
            self.shown.push(line);
        }
        let flag = if std::mem::take(&mut self.is_in_prologue) { " 0 prologue_end" } else { "" };
        let _ = writeln!(text, "\t.loc    {} {}{flag}", line.file, line.number);
        self.placed.start_row(text, line);
        self.current = line;
    }
}

pub fn function(
    unit: &Unit,
    symbol: &Symbol,
    function: &Function,
    listing: &Listing,
    placed: &mut Placed,
) -> String {
    let name = &function.name;
    let mut text = opening(name, symbol, (".text", "\"ax\",@progbits"), symbol.align.max(8));
    let _ = writeln!(text, ".Lstart_{name}:");
    let mut marker =
        Marker { unit, placed, current: Line::default(), shown: Vec::new(), is_in_prologue: false };
    marker.mark(&mut text, function.line);
    marker.is_in_prologue = !unit.tuning.optimises;
    let insts =
        listing.blocks.iter().flat_map(|(_, bundles)| bundles).flat_map(|bundle| bundle.insts());
    let mut is_target = vec![false; function.blocks.len()];
    for inst in insts {
        if let Kind::Branch(_, Some(target)) = inst.kind {
            is_target[target.index()] = true;
        }
    }
    for (id, bundles) in &listing.blocks {
        let own = is_target[id.index()].then(|| function.label(id.0));
        function[*id].names.iter().chain(&own).for_each(|name| _ = writeln!(text, "{name}:"));
        marker.shown.clear();
        for bundle in bundles {
            for inst in bundle.insts() {
                marker.mark(&mut text, inst.line);
                if let Some(number) = bundle.hinted.filter(|_| inst.class().is_odd()) {
                    let _ = writeln!(text, "{}:", instruction::hinted_label(function, number));
                }
                let _ = writeln!(text, "\t{}", instruction::text(function, inst));
            }
        }
    }
    // Data may name a block that nothing leads to.
    let flow = Flow::of(function);
    let unreached =
        function.ids().filter(|id| !flow.reaches(*id)).flat_map(|id| &function[id].names);
    unreached.for_each(|name| _ = writeln!(text, "{name}:"));
    format!("{text}.Lend_{name}:\n\t.size   {name}, .Lend_{name} - {name}\n{}", tables(function))
}
