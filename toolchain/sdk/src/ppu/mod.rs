//! Compiles and links for the PPE, with the Clang, the linker, musl and libc++ that Zig holds.

mod batches;
mod compile;
mod embed;
mod libraries;
mod link;
mod options;

use crate::clang::Clang;
use crate::embedded::{self, PPU_FILES};
use crate::{Compiler, folders, install, make};
use cellsim_files::{Error, Result};
use std::path::PathBuf;
use std::process::Command;

/// The size of a pointer.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Width {
    Bits32,
    Bits64,
}

impl Width {
    /// What `-m32` or `-m64` asks for.
    pub fn of_option(option: &str) -> Option<Width> {
        match option {
            "-m32" | "-a32" => Some(Width::Bits32),
            "-m64" | "-a64" => Some(Width::Bits64),
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        if self == Width::Bits64 { 64 } else { 32 }
    }

    /// As Clang and musl name it.
    fn architecture(self) -> &'static str {
        if self == Width::Bits64 { "powerpc64" } else { "powerpc" }
    }
}

/// The pinned Zig. Another Clang will not do, as it comes without a C library.
pub(crate) struct Zig {
    clang: Clang,
    /// Its headers and the sources of its libraries.
    library: PathBuf,
}

impl Zig {
    pub fn find() -> Result<Zig> {
        let program = install::program_in(&install::folder()?);
        let library = program.with_file_name("lib");
        let clang = library.join("libc/musl").is_dir().then(|| Clang::at(&program)).flatten();
        clang.map(|clang| Zig { clang, library }).ok_or(Error::input(
            "compiling for the PPE needs the front end that `cellsim setup` installs; run that, with CELLSIM_CLANG unset",
        ))
    }

    /// One of the programs inside it, such as `ar` or `ld.lld`.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(&self.clang.program);
        command.arg(name).env_remove("ZIG_LIB_DIR");
        command
    }
}

/// The folder that `CELL_TOP` names. It holds `ppu/`'s files, and the tools in `bin`.
pub(crate) fn sdk() -> Result<PathBuf> {
    let folder = folders::cached("ppu/sdk", (PPU_FILES, make::scripts()))?;
    folders::make_once(&folder, |new| {
        embedded::unpack(PPU_FILES, new)?;
        make::write_scripts(&new.join("bin"))
    })?;
    Ok(folder)
}

/// The tools for programs of one width.
pub(crate) struct Ppu<'a> {
    compiler: &'a Compiler,
    zig: &'a Zig,
    sdk: PathBuf,
    width: Width,
}

impl Ppu<'_> {
    pub fn new(compiler: &Compiler, width: Width) -> Result<Ppu<'_>> {
        Ok(Ppu { compiler, zig: compiler.zig()?, sdk: sdk()?, width })
    }
}

impl Compiler {
    /// Builds the PPE's libraries of both widths, which the first link would otherwise do. Does
    /// nothing without the front end that [`set_up`](Self::set_up) installs.
    pub fn prepare_ppu(&self) -> Result<()> {
        for width in [Width::Bits32, Width::Bits64].into_iter().filter(|_| self.zig().is_ok()) {
            let ppu = Ppu::new(self, width)?;
            ppu.start()?;
            ppu.c_library()?;
            ppu.cell_library()?;
            ppu.cxx_library()?;
        }
        Ok(())
    }
}
