//! Compiles C and C++ for the SPU. Clang is the front end, `cellsim-cc` the back end and
//! `cellsim-toolchain` the assembler and linker. The headers and the C library are embedded here.
//! For the PPE, [`Compiler::command`] with `--ppu` drives Zig's Clang and linker, and
//! [`Compiler::make`] builds a whole program.
//!
//! ```
//! use cellsim_core::exec::{Launch, exec};
//! use cellsim_core::{Machine, Options};
//! use cellsim_sdk::{Compiler, Level, Settings, Source};
//!
//! let compiler = Compiler::new(|_| {});
//! compiler.set_up()?;
//! let source = Source::text("answer.c", "int main(void) { return 6 * 7; }");
//! let program = compiler.program(&source, &Settings::new(Level::O2))?;
//! let image = cellsim_toolchain::read_elf("answer.c", &program.elf)?;
//! let run = exec(&Options::simulated(Machine::default(), 1), &Launch::new(image.into()), &[], &[]);
//! assert_eq!(run.spes[0].stop, Some(0x2000 + 42));
//! # Ok::<(), cellsim_files::Error>(())
//! ```

mod arguments;
mod clang;
mod command;
mod compiler;
mod embedded;
mod folders;
mod front_end;
#[doc(hidden)]
pub mod hosted;
mod install;
mod library;
mod make;
mod messages;
mod ppu;
#[doc(hidden)]
pub mod process;
mod settings;
mod source;

pub use cellsim_cc::Level;
pub use compiler::{Compiler, News, Program};
pub use settings::Settings;
pub use source::Source;

/// How cellsim finds, installs and keeps its tools.
#[doc(hidden)]
pub mod tools {
    pub use crate::clang::on_path;
    pub use crate::folders::{cached, data, make_once};
    pub use crate::install::pip;
}
