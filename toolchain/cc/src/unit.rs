//! What the functions of one file share.

use crate::code::{self, Line};
use crate::ir::{self, Linkage, Module};
use crate::lines::Lines;
use crate::lower::origins::is_padded;
use crate::options::{Options, Tuning};
use cellsim_files::Error;
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

pub fn is_main(name: &str) -> bool {
    name == "__spu_main" || name.starts_with("_Z10__spu_main")
}

pub fn is_defined(symbol: &ir::Symbol) -> bool {
    !matches!(symbol.linkage, Linkage::External | Linkage::ExternalWeak)
}

/// Without debugging information, only a mangled name tells.
fn is_c_plus_plus(module: &Module) -> bool {
    let unit = module.metadata.nodes.values().find(|node| node.kind == "DICompileUnit");
    match unit.and_then(|unit| unit.text("language")) {
        Some(language) => language.contains("C_plus_plus"),
        None => module.functions.iter().any(|function| function.symbol.name.starts_with("_Z")),
    }
}

pub struct Unit<'a> {
    pub module: &'a Module,
    pub lines: Lines<'a>,
    pub tuning: Tuning,
    pub is_c_plus_plus: bool,
    sources: HashMap<&'a str, Vec<&'a str>>,
    numbers: Cell<u32>,
}

impl<'a> Unit<'a> {
    pub fn new(module: &'a Module, options: &'a Options) -> Unit<'a> {
        Unit {
            module,
            lines: Lines::new(&module.metadata, &options.system_folder),
            tuning: Tuning::of(options),
            is_c_plus_plus: is_c_plus_plus(module),
            sources: options
                .sources
                .iter()
                .map(|(path, text)| (path.as_str(), text.lines().collect()))
                .collect(),
            numbers: Cell::new(0),
        }
    }

    /// A name of the IR, as assembly spells it.
    pub fn name_of(&self, name: &str) -> Rc<str> {
        let name = name.trim_start_matches('\u{1}');
        let spell = |letter: char| match letter {
            '_' | '.' | '0'..='9' | 'a'..='z' | 'A'..='Z' => letter.to_string(),
            _ => format!(".u{:x}.", u32::from(letter)),
        };
        let is_anonymous = name.starts_with(|first: char| first == '.' || first.is_ascii_digit());
        let prefix = if is_anonymous { ".L" } else { "" };
        if is_main(name) {
            "main".into()
        } else {
            (prefix.to_string() + &name.chars().map(spell).collect::<String>()).into()
        }
    }

    pub fn symbol(&self, name: &str) -> code::Symbol {
        let (align, size) = self.module.variable(name).map_or((1, 0), |variable| {
            (
                variable.symbol.align.max(if is_padded(variable) { 16 } else { 1 }),
                variable.ty.size(),
            )
        });
        code::Symbol { name: self.name_of(name), align, size }
    }

    pub fn block_symbol(&self, function: &str, block: &str) -> code::Symbol {
        code::Symbol { name: self.name_of(&format!(".{function}.{block}")), align: 4, size: 0 }
    }

    /// The block's label, if its address is taken.
    pub fn name_of_block(&self, function: &Rc<str>, block: &Rc<str>) -> Option<Rc<str>> {
        let is_addressed =
            self.module.addressed_blocks.contains(&(Rc::clone(function), Rc::clone(block)));
        is_addressed.then(|| self.block_symbol(function, block).name)
    }

    pub fn unique_number(&self) -> u32 {
        self.numbers.replace(self.numbers.get() + 1)
    }

    /// As `FILE:LINE`, or the file alone.
    pub fn place_of(&self, line: Line) -> String {
        self.lines
            .file_of(line)
            .map_or_else(|| self.module.source.clone(), |file| format!("{file}:{}", line.number))
    }

    pub fn text_of(&self, line: Line) -> Option<&str> {
        self.sources.get(self.lines.file_of(line)?)?.get(line.number as usize - 1).copied()
    }

    pub fn unsupported(&self, line: Line, within: &str, what: &str) -> Error {
        let (place, name) = (self.place_of(line), self.name_of(within));
        let quoted = self
            .text_of(line)
            .map(|text| format!("\n{:>5} | {text}", line.number))
            .unwrap_or_default();
        Error::input(format!(
            "{place}: in `{name}`: {what} is not supported on the SPU; write it another way{quoted}"
        ))
    }
}
