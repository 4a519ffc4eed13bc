//! Wraps an SPU program in an object for the PPE.

use super::{Ppu, Width};
use crate::folders::{self, write};
use crate::source::Language;
use crate::{Level, Settings, Source};
use cellsim_files::{Error, Result, excerpt};
use object::elf::{EM_SPU, ET_EXEC};
use object::{Object, ObjectSymbol};
use std::path::Path;

/// An SPU's variable of this prefix is to hold the address of the PPE's variable of the rest.
const ADDRESS_REFERENCE: &str = "_EAR_";

pub(super) fn is_spu_program(elf: &[u8]) -> bool {
    let kind = [ET_EXEC.to_be_bytes(), EM_SPU.to_be_bytes()];
    elf.starts_with(b"\x7fELF") && elf.get(16..20) == Some(kind.as_flattened())
}

fn is_in_names(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The handle of a program that was given to the linker as it is.
pub(super) fn symbol_after(file: &str) -> String {
    let name = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
    name.replace(|c| !is_in_names(c), "_")
}

/// The PPE's symbol for each reference, with its offset in the file.
fn references(elf: &[u8]) -> Option<Vec<(u64, &str)>> {
    use object::ObjectSection;
    let file = object::File::parse(elf).ok()?;
    let found = file.symbols().filter_map(|symbol| {
        let name = symbol.name().ok()?.strip_prefix(ADDRESS_REFERENCE)?;
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let within = symbol.address().checked_sub(section.address())?;
        let (start, bytes) = section.file_range()?;
        let fits = within + 8 <= bytes && start + bytes <= elf.len() as u64;
        (fits && name.chars().all(is_in_names)).then_some((start + within, name))
    });
    let mut found: Vec<_> = found.collect();
    found.sort();
    Some(found)
}

impl Ppu<'_> {
    /// An object that defines `symbol` as a `spe_program_handle_t`. It holds the whole file, whose
    /// symbols and lines the reports need.
    pub fn embed(&self, symbol: &str, name: &str, elf: &[u8]) -> Result<Vec<u8>> {
        let Some(references) = references(elf).filter(|_| is_spu_program(elf)) else {
            return Err(Error::input(format!(
                "{name}: is no SPU executable; link it with spu-gcc, without -c, before embedding it"
            )));
        };
        if symbol.is_empty() || symbol.contains(|c: char| c == '"' || c == '\\' || c.is_control()) {
            return Err(Error::input(format!(
                "`{}` cannot name a symbol; use a name of C",
                excerpt(symbol)
            )));
        }
        let scratch = folders::scratch()?;
        write(&scratch.path().join("image"), elf)?;
        let (pointer, pad, bytes) = match self.width {
            Width::Bits32 => (".long", ".long 0\n", 12),
            Width::Bits64 => (".quad", "", 24),
        };
        let mut text = String::from(".section .data.speelf,\"aw\"\n.p2align 7\n.Limage:\n");
        let mut done = 0;
        for (offset, name) in references {
            let Some(before) = offset.checked_sub(done) else { continue };
            let name = if name.is_empty() { ".Limage" } else { name };
            text += &format!(".incbin \"image\", {done}, {before}\n{pad}{pointer} {name}\n");
            done = offset + 8;
        }
        let aligned = if self.width == Width::Bits64 { 3 } else { 2 };
        text += &format!(
            ".incbin \"image\", {done}\n.data\n.p2align 3\n.globl \"{symbol}\"\n\
             .type \"{symbol}\", @object\n.size \"{symbol}\", {bytes}\n\"{symbol}\":\n\
             .long {bytes}\n.p2align {aligned}\n{pointer} .Limage, 0\n"
        );
        let settings = Settings::new(Level::O0);
        let mut clang = self.clang_for(Language::Assembly, &settings);
        clang.arg("-c").arg("-I").arg(scratch.path()).current_dir(scratch.path());
        let source = Source::text(&format!("<wrapper of {name}>"), &text);
        self.compiler.run_clang_on(&mut clang, &source, &settings)
    }
}
