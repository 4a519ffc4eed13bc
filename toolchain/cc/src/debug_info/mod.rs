//! Writes `.debug_info`: the functions and, with `-g`, the variables and their types.

mod entry;
mod scopes;
mod types;

use crate::allocate::Layout;
use crate::code::{Function, Line};
use crate::ir::metadata::{Node, NodeId};
use crate::ir::{self, Type};
use crate::lower::Declared;
use crate::unit::{self, Unit};
use entry::{Attribute, Entry};
use gimli::constants as dw;
use rustc_hash::FxHashMap;
use scopes::Scopes;
use std::fmt::Write;
use std::rc::Rc;

/// Where a local variable lies: at a distance from the caller's stack pointer, rounded up.
struct Home {
    offset: i32,
    align: u32,
}

/// What the back end has made of a function.
pub struct Placed {
    name: Rc<str>,
    /// Whether it moves the stack pointer, and so keeps the caller's in the back chain.
    has_frame: bool,
    homes: FxHashMap<NodeId, Home>,
    /// The line of each stretch of its code that has a [`row_label`].
    rows: Vec<Line>,
}

impl Placed {
    /// Optimised code does not keep its variables' homes up to date.
    pub fn new(unit: &Unit, function: &Function, frame: &Layout, declared: &[Declared]) -> Placed {
        let home = |local: &Declared| {
            let offset = frame.below_entry(&local.place)? + local.offset;
            Some((local.variable, Home { offset, align: local.align }))
        };
        Placed {
            name: Rc::clone(&function.name),
            has_frame: frame.size != 0,
            homes: declared.iter().filter(|_| !unit.tuning.optimises).filter_map(home).collect(),
            rows: Vec::new(),
        }
    }

    /// Labels the start of a line's code, if the scopes of variables or the names of functions need that.
    pub fn start_row(&mut self, assembly: &mut String, line: Line) {
        let is_named = |line: &Line| line.function.is_some();
        if !self.homes.is_empty() || is_named(&line) || self.rows.last().is_some_and(is_named) {
            let _ = writeln!(assembly, "{}:", row_label(&self.name, self.rows.len()));
            self.rows.push(line);
        }
    }

    fn start_of(&self, row: usize) -> String {
        let name = &self.name;
        if row < self.rows.len() { row_label(name, row) } else { format!(".Lend_{name}") }
    }
}

/// The functions that have code, by their nodes.
pub type Functions = FxHashMap<NodeId, Placed>;

fn row_label(function: &str, row: usize) -> String {
    format!(".Lrow{row}_{function}")
}

struct Writer<'a> {
    unit: &'a Unit<'a>,
    scopes: Scopes,
    /// The variables that have storage of their own, by their nodes.
    globals: FxHashMap<NodeId, &'a ir::Variable>,
    /// The contents of `.debug_ranges`.
    ranges: String,
}

impl Writer<'_> {
    /// An entry with a node's name and place, unless the node is from one of our headers.
    fn declaration(&self, tag: gimli::DwTag, node: &Node) -> Option<Entry> {
        let line = self.unit.lines.line(node, node.number("line")?)?;
        let name = node.text("name")?;
        let mut entry = Entry::new(tag);
        entry.set(
            dw::DW_AT_name,
            Attribute::Text(if unit::is_main(name) { "main" } else { name }.into()),
        );
        entry.set(dw::DW_AT_decl_file, Attribute::Unsigned(line.file.into()));
        entry.set(dw::DW_AT_decl_line, Attribute::Unsigned(line.number.into()));
        Some(entry)
    }

    /// The optimiser may split a variable, or shrink it to a flag. Then it is not shown.
    fn global_location(&self, id: NodeId, node: &Node) -> Option<String> {
        let (variable, metadata) = (self.globals.get(&id)?, &self.unit.module.metadata);
        let bytes = types::bytes(metadata, node.link("type")?)?;
        let is_whole = u64::from(variable.ty.size()) >= bytes && variable.ty != Type::BIT;
        is_whole.then(|| {
            format!(
                ".byte {}; .long {}",
                dw::DW_OP_addr.0,
                self.unit.name_of(&variable.symbol.name)
            )
        })
    }

    fn variable(&self, id: NodeId, node: &Node, function: Option<&Placed>) -> Option<Entry> {
        let is_parameter = node.number("arg").is_some();
        let mut entry = match node.text("name") {
            Some("this") if is_parameter => {
                let mut entry = Entry::new(dw::DW_TAG_formal_parameter);
                entry.set(dw::DW_AT_name, types::name(node));
                entry
            }
            _ if is_parameter => self.declaration(dw::DW_TAG_formal_parameter, node)?,
            _ => self.declaration(dw::DW_TAG_variable, node)?,
        };
        let in_frame = |Home { offset, align }: &Home| {
            let start = format!(
                ".byte {}; .sleb128 {}",
                dw::DW_OP_fbreg.0,
                offset + (align.max(&16) - 16) as i32
            );
            let rounding = format!(
                "; .byte {}; .sleb128 -{align}; .byte {}",
                dw::DW_OP_consts.0,
                dw::DW_OP_and.0
            );
            start + if *align > 16 { &rounding } else { "" }
        };
        let location = function
            .and_then(|own| own.homes.get(&id))
            .map(in_frame)
            .or_else(|| self.global_location(id, node));
        entry.set(dw::DW_AT_type, node.link("type").map(Attribute::Link));
        entry.set(dw::DW_AT_location, location.map(Attribute::Expression));
        Some(entry)
    }

    /// The code whose lines lie within a block. Unoptimised code keeps each line apart.
    fn code_of(&mut self, block: NodeId, function: &Placed) -> Option<Attribute> {
        let lines = self.scopes.lines(block).filter(|_| !function.homes.is_empty())?;
        let label = format!(".Ldwarf_ranges_{}", block.0);
        let _ = writeln!(self.ranges, "{label}:");
        let mut row = 0;
        for run in function.rows.chunk_by(|a, b| lines.contains(a) == lines.contains(b)) {
            if lines.contains(&run[0]) {
                let _ = writeln!(
                    self.ranges,
                    "\t.long {}, {}",
                    function.start_of(row),
                    function.start_of(row + run.len())
                );
            }
            row += run.len();
        }
        self.ranges += "\t.long 0, 0\n";
        Some(Attribute::Offset(label))
    }

    /// The variables and the blocks within a function or a block.
    fn contents(&mut self, scope: NodeId, function: Option<&Placed>) -> Vec<Entry> {
        let mut entries = Vec::new();
        for id in self.scopes.take_contents(scope) {
            let Some(node) = self.unit.module.metadata.node(id) else { continue };
            if node.kind.ends_with("Variable") {
                entries.extend(self.variable(id, node, function));
                continue;
            }
            let mut block = Entry::new(dw::DW_TAG_lexical_block);
            block.children = self.contents(id, function);
            if !block.children.is_empty() {
                block.set(dw::DW_AT_ranges, function.and_then(|own| self.code_of(id, own)));
                entries.push(block);
            }
        }
        entries
    }

    /// A block with a function's name, for a row whose line alone does not tell that.
    fn named_block(&self, function: &Placed, row: usize) -> Option<Entry> {
        let node = self.unit.module.metadata.node(function.rows[row].function?)?;
        let mut block = self.declaration(dw::DW_TAG_lexical_block, node)?;
        let [start, end] = [row, row + 1].map(|row| function.start_of(row));
        block.set(dw::DW_AT_low_pc, Attribute::Address(start.clone()));
        block.set(dw::DW_AT_high_pc, Attribute::Length(start, end));
        Some(block)
    }

    fn function(&mut self, id: NodeId, node: &Node, placed: Option<&Placed>) -> Option<Entry> {
        let metadata = &self.unit.module.metadata;
        let mut entry = self.declaration(dw::DW_TAG_subprogram, node)?;
        let result = metadata
            .follow(node, "type")
            .and_then(|own| types::list(metadata, own, "types").next()?);
        entry.set(dw::DW_AT_type, result.map(Attribute::Link));
        if let Some(Placed { name, has_frame, .. }) = placed {
            entry.set(dw::DW_AT_low_pc, Attribute::Address(format!(".Lstart_{name}")));
            entry.set(
                dw::DW_AT_high_pc,
                Attribute::Length(format!(".Lstart_{name}"), format!(".Lend_{name}")),
            );
            let chain = if *has_frame { format!(", {}", dw::DW_OP_deref.0) } else { String::new() };
            let base = format!(".byte {}, 0{chain}", dw::DW_OP_breg1.0);
            entry.set(
                dw::DW_AT_frame_base,
                (!self.unit.tuning.optimises).then_some(Attribute::Expression(base)),
            );
        }
        entry.children = self.contents(id, placed);
        if let Some(placed) = placed {
            entry
                .children
                .extend((0..placed.rows.len()).filter_map(|row| self.named_block(placed, row)));
        }
        Some(entry)
    }
}

/// The sections of DWARF for a file, but for the line table, which the assembler makes.
pub fn sections(unit: &Unit, functions: &Functions) -> String {
    let metadata = &unit.module.metadata;
    let mut nodes: Vec<(NodeId, &Node)> =
        metadata.nodes.iter().map(|(id, node)| (*id, node)).collect();
    nodes.sort_by_key(|(id, node)| {
        (node.number("arg").unwrap_or(i128::MAX), node.number("line"), *id)
    });
    let described =
        |variable: &ir::Variable| metadata.node(variable.symbol.description?)?.link("var");
    let defined = unit.module.variables.iter().filter(|own| unit::is_defined(&own.symbol));
    let globals = defined.filter_map(|own| Some((described(own)?, own))).collect();
    let mut writer =
        Writer { unit, scopes: Scopes::of(unit, &nodes), globals, ranges: String::new() };

    let mut root = Entry::new(dw::DW_TAG_compile_unit);
    for &(id, node) in &nodes {
        root.children.extend(match &node.kind[..] {
            "DIGlobalVariable" if !writer.scopes.is_local(id) => writer.variable(id, node, None),
            "DISubprogram" if node.link("unit").is_some() => {
                writer.function(id, node, functions.get(&id))
            }
            _ => None,
        });
    }
    if root.children.is_empty() {
        return String::new();
    }
    // A program may use an enumeration's constants, and no variable of its type.
    let enumerations =
        nodes.iter().filter(|(_, node)| node.text("tag") == Some("DW_TAG_enumeration_type"));
    types::add_to(&mut root, metadata, enumerations.map(|(id, _)| *id).collect());
    root.set(
        dw::DW_AT_producer,
        Attribute::Text(concat!("cellsim ", env!("CARGO_PKG_VERSION")).into()),
    );
    root.set(dw::DW_AT_name, Attribute::Text(unit.module.source.clone()));
    root.set(dw::DW_AT_low_pc, Attribute::Address("0".into()));
    root.set(dw::DW_AT_stmt_list, Attribute::Offset(".Ldwarf_lines".into()));
    format!(
        "\n\t.section .debug_line\n.Ldwarf_lines:\n\t.section .debug_ranges\n{}{}",
        writer.ranges,
        root.as_unit()
    )
}
