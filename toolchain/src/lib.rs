//! The SPU toolchain: source text and ELF files in, [`Image`]s and listings out.
//!
//! ```
//! use cellsim_core::exec::{Launch, exec};
//! use cellsim_core::{Machine, Options};
//! use cellsim_toolchain::{Includes, assemble_text};
//!
//! let source = cellsim_files::Text::new("sum.s", "il $3, 40\nai $3, $3, 2\nstop 0x2000\n");
//! let machine = Machine::default();
//! let image = assemble_text(&source, Includes::Refused, machine.local_store_bytes())?.image;
//! let run = exec(&Options::simulated(machine, 1), &Launch::new(image.into()), &[], &[]);
//! assert_eq!(run.spes[0].registers[3].preferred(), 42);
//! # Ok::<(), cellsim_files::Error>(())
//! ```

mod assembler;
mod disassembler;
#[doc(hidden)]
pub mod dwarf;
mod elf;
mod linker;
mod objects;
mod powerpc;
mod spu_programs;
mod timing;

pub use assembler::{Assembled, AssembledObject, AssemblerOptions, Diagnostic, Includes};
pub use assembler::{assemble, assemble_object};
pub use disassembler::{disassemble, instruction_text};
pub use elf::read_elf;
pub use linker::{LinkOptions, link};
pub use objects::{LinkInput, read_archive, write_archive, write_elf};
pub use powerpc::{embedded_programs, is_powerpc, read_powerpc};
pub use spu_programs::SpuPrograms;
pub use timing::timing_listing;

use cellsim_core::exec::Image;
use cellsim_files::{Error, Result, Text, read_bytes_up_to};
use std::path::Path;

/// The largest program, and the largest local store.
pub const MAX_IMAGE_BYTES: u32 = 16 << 20;

/// The largest file of a program.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_SOURCE_BYTES: usize = 8 << 20;

/// Assembles text, or fails with every error in it.
pub fn assemble_text(text: &Text, includes: Includes, local_store_bytes: u32) -> Result<Assembled> {
    assemble(text, includes, local_store_bytes).map_err(assembler::refusal)
}

/// Reads an ELF file, or assembles anything else.
pub fn load(path: &Path, includes: Includes, local_store_bytes: u32) -> Result<Assembled> {
    let (name, bytes) = read_bytes_up_to(path, MAX_FILE_BYTES)?;
    if bytes.starts_with(b"\x7fELF") {
        return read_elf(&name, &bytes).map(Assembled::from);
    }
    if bytes.len() > MAX_SOURCE_BYTES {
        let cause = format!("larger than the limit of {} MiB for source", MAX_SOURCE_BYTES >> 20);
        return Err(Error::input(format!("{name}: {cause}; bring data in with .incbin or --load")));
    }
    assemble_text(&Text::decode(name, bytes)?, includes, local_store_bytes)
}

impl From<Image> for Assembled {
    fn from(image: Image) -> Assembled {
        Assembled { image, warnings: Vec::new(), included: Vec::new() }
    }
}
