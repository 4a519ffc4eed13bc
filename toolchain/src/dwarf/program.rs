//! A program's functions and variables.

use super::entries::{Entries, Entry};
use super::units::Units;
use super::{Budget, Location, MOST_WORK, TypeId, Types, lines, sections_of};
use cellsim_core::exec::Image;
use gimli::constants as dw;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

/// Blocks that nest more deeply are left out.
const MOST_BLOCKS: usize = 64;

/// A variable or a parameter.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its type.
    pub type_id: TypeId,
    /// Where it is kept.
    pub location: Location,
    /// Whether it is a parameter.
    pub is_parameter: bool,
    /// The file that defines it.
    pub file: Arc<str>,
    /// The code of its block; none if it can be seen in all of its function.
    pub scope: Arc<[Range<u32>]>,
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name, without any class or parameters.
    pub name: String,
    /// The file that defines it.
    pub file: Arc<str>,
    /// The line on which its definition starts.
    pub line: usize,
    /// Its instructions; none if it has only been inlined.
    pub code: Range<u32>,
    /// Where its parameters have been stored, if the compiler says.
    pub prologue_end: Option<u32>,
    /// The type of its result.
    pub returns: TypeId,
    /// What its variables' locations count from.
    pub frame_base: Location,
    /// Each after those that it hides.
    pub variables: Vec<Variable>,
}

/// What the compiler has said of a program.
#[derive(Debug)]
pub struct DebugInfo {
    /// The functions that it defines.
    pub functions: Vec<Function>,
    /// The variables outside them.
    pub globals: Vec<Variable>,
    /// Their types.
    pub types: Types,
    /// By their starts, the ends and names of blocks that say which function their code is from.
    pub(super) named_blocks: BTreeMap<u32, (u32, String)>,
}

impl DebugInfo {
    /// Reads an image's DWARF sections. Without them, it is empty.
    pub fn of(image: &Image) -> DebugInfo {
        let (dwarf, budget) = (sections_of(image), &mut Budget(MOST_WORK));
        let units = Units::read(&dwarf, budget);
        let entries = Entries::read(&dwarf, &units, budget);
        let rows = lines::sequences(&dwarf, &units, budget).into_iter().flatten();
        let prologue_ends: BTreeSet<u32> =
            rows.filter(|row| row.ends_prologue).map(|row| row.address).collect();
        let mut info = DebugInfo {
            functions: Vec::new(),
            globals: Vec::new(),
            named_blocks: BTreeMap::new(),
            types: Types::read(&entries, units.address_bytes),
        };
        for entry in entries.0.values().filter(|own| own.number(dw::DW_AT_declaration).is_none()) {
            let is_outermost = entries.parent(entry).is_some_and(|parent| {
                matches!(parent.tag(), dw::DW_TAG_compile_unit | dw::DW_TAG_namespace)
            });
            match entry.tag() {
                dw::DW_TAG_variable if is_outermost => {
                    info.globals.extend(info.variable(entry, &entries, Arc::default()))
                }
                dw::DW_TAG_subprogram => {
                    info.functions.extend(info.function(entry, &entries, &prologue_ends))
                }
                dw::DW_TAG_lexical_block
                    if let (Some(name), [code]) = (&entry.name, &entry.code[..]) =>
                {
                    info.named_blocks.insert(code.start, (code.end, name.clone()));
                }
                _ => {}
            }
        }
        info
    }

    /// The function whose code holds an address.
    pub fn function_at(&self, address: u32) -> Option<&Function> {
        self.functions.iter().find(|function| function.code.contains(&address))
    }

    fn variable(
        &self,
        entry: &Entry,
        entries: &Entries,
        scope: Arc<[Range<u32>]>,
    ) -> Option<Variable> {
        Some(Variable {
            name: entries.inherited(entry, |own| own.name.clone())?,
            type_id: self.types.id_of(entries.inherited(entry, |own| own.type_of)),
            location: entry.location.clone(),
            is_parameter: entry.tag() == dw::DW_TAG_formal_parameter,
            file: entries.inherited(entry, |own| own.file.clone()).unwrap_or_default(),
            scope,
        })
    }

    fn function(
        &self,
        entry: &Entry,
        entries: &Entries,
        prologue_ends: &BTreeSet<u32>,
    ) -> Option<Function> {
        let code = entry.code.first().filter(|code| !code.is_empty()).cloned().unwrap_or_default();
        // spu-gcc gives the line of the opening brace.
        let parameters =
            entries.children(entry).filter(|own| own.tag() == dw::DW_TAG_formal_parameter);
        let line_of = |own| entries.inherited(own, |own| own.amount(dw::DW_AT_decl_line));
        let mut variables = Vec::new();
        self.add_variables(&mut variables, entry, entries, Arc::default(), 0);
        Some(Function {
            name: entries.inherited(entry, |own| own.name.clone())?,
            file: entries.inherited(entry, |own| own.file.clone()).unwrap_or_default(),
            line: parameters.chain([entry]).filter_map(line_of).min().unwrap_or(0) as usize,
            prologue_end: prologue_ends.range(code.clone()).next().copied(),
            code,
            returns: self.types.id_of(entries.inherited(entry, |own| own.type_of)),
            frame_base: entry.location.clone(),
            variables,
        })
    }

    fn add_variables(
        &self,
        variables: &mut Vec<Variable>,
        block: &Entry,
        entries: &Entries,
        scope: Arc<[Range<u32>]>,
        depth: usize,
    ) {
        let is_variable = |own: &&Entry| {
            matches!(own.tag(), dw::DW_TAG_variable | dw::DW_TAG_formal_parameter)
                && own.number(dw::DW_AT_declaration).is_none()
        };
        let own = entries.children(block).filter(is_variable);
        variables.extend(own.filter_map(|own| self.variable(own, entries, Arc::clone(&scope))));
        for inner in entries.children(block).filter(|_| depth < MOST_BLOCKS) {
            if matches!(inner.tag(), dw::DW_TAG_lexical_block | dw::DW_TAG_inlined_subroutine) {
                let scope =
                    if inner.code.is_empty() { Arc::clone(&scope) } else { inner.code[..].into() };
                self.add_variables(variables, inner, entries, scope, depth + 1);
            }
        }
    }
}
