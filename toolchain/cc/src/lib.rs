//! The back end of cellsim's C compiler: Clang's LLVM IR in, SPU assembly out.
//!
//! ```
//! use cellsim_cc::{Level, Options, compile};
//!
//! let ir = "define i32 @next(i32 %n) {\n  %sum = add i32 %n, 1\n  ret i32 %sum\n}\n";
//! let assembly = compile(ir, &Options::new(Level::O2))?.assembly;
//! assert!(assembly.contains("ai      $3, $3, 1"));
//! # Ok::<(), cellsim_files::Error>(())
//! ```

mod allocate;
mod called_data;
mod code;
mod debug_info;
mod emit;
mod ir;
mod lines;
mod lower;
mod optimise;
mod options;
mod prepare;
mod quadwords;
mod report;
mod schedule;
mod unit;

pub use options::{Level, Options};
pub use prepare::prepare;
pub use report::{Bound, InnerLoop};

use cellsim_files::{Error, Result};
use debug_info::Placed;
use unit::Unit;

/// In one function. A branch reaches no further.
const MAX_INSTRUCTIONS: usize = 1 << 16;

/// One file of C, compiled.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compiled {
    /// Source for the assembler.
    pub assembly: String,
    /// How fast each loop with no loop inside it will run.
    pub loops: Vec<InnerLoop>,
}

/// The paths of the files that the line tables of `ir` name.
pub fn source_files(ir: &str) -> Vec<String> {
    let files: String = ir
        .split_inclusive('\n')
        .filter(|line| line.starts_with('!') && line.contains("!DIFile("))
        .collect();
    ir::parse(&files).map(|module| lines::file_names(&module.metadata)).unwrap_or_default()
}

/// Compiles the text that `clang -S -emit-llvm` writes for 32-bit PowerPC.
pub fn compile(ir: &str, options: &Options) -> Result<Compiled> {
    let module = ir::parse(ir)?;
    let unit = Unit::new(&module, options);
    let mut compiled = Compiled { assembly: emit::heading(&unit), loops: Vec::new() };
    let mut placed = debug_info::Functions::default();
    for source in module.functions.iter().filter(|function| unit::is_defined(&function.symbol)) {
        let (mut function, declared) = lower::lower(&unit, source)?;
        optimise::optimise(&mut function, &unit.tuning);
        schedule::before_allocation(&mut function, &unit.tuning);
        let frame = allocate::allocate(&mut function, &options.fixed_registers)
            .map_err(|what| unit.unsupported(function.line, &source.symbol.name, what))?;
        if function.blocks.iter().map(|block| block.insts.len()).sum::<usize>() > MAX_INSTRUCTIONS {
            let (place, name) = (unit.place_of(function.line), &function.name);
            return Err(Error::input(format!(
                "{place}: the code of `{name}` alone overfills the local store; try -Os, or make it smaller"
            )));
        }
        let listing = schedule::after_allocation(&mut function, &unit.tuning);
        compiled.loops.extend(report::inner_loops(&unit, &function, &listing));
        let mut own = Placed::new(&unit, &function, &frame, &declared);
        compiled.assembly += &emit::function(&unit, &source.symbol, &function, &listing, &mut own);
        placed.extend(source.symbol.description.zip(Some(own)));
    }
    compiled.assembly += &emit::data(&unit)?;
    compiled.assembly += &debug_info::sections(&unit, &placed);
    Ok(compiled)
}
