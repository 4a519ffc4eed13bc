//! `cellsim asm`, `disasm` and `timing`.

use crate::c::{COptions, compiler};
use crate::options::MachineOptions;
use crate::{Exit, print, tell};
use cellsim_core::Machine;
use cellsim_core::exec::Image;
use cellsim_files::{Output, Result};
use cellsim_sdk::Source;
use cellsim_toolchain::{Assembled, Includes, MAX_IMAGE_BYTES};
use std::path::{Path, PathBuf};

/// Reads an ELF file, or compiles or assembles source, showing any warnings.
pub fn load(path: &Path, machine: &Machine, c: &COptions) -> Result<Assembled> {
    c.refuse_unless_c(path)?;
    if Source::is_c(path) {
        return c.compile(path, machine);
    }
    let assembled = cellsim_toolchain::load(
        path,
        Includes::Files,
        machine.local_store_bytes().min(MAX_IMAGE_BYTES),
    )?;
    assembled.warnings.iter().for_each(tell);
    Ok(assembled)
}

#[derive(clap::Args)]
pub struct Program {
    /// C, C++, SPU assembly or an ELF file
    #[arg(value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    c: COptions,
}

impl Program {
    pub fn disassemble(self) -> Result<Exit> {
        let mut image = load(&self.file, &self.machine.load()?, &self.c)?.image;
        crate::sources::attach(&mut image, &self.file);
        print(cellsim_toolchain::disassemble(&image))?;
        Ok(Exit::Done)
    }

    pub fn time(self) -> Result<Exit> {
        let machine = self.machine.load()?;
        print(match Source::is_c(&self.file) {
            true => self.inner_loops(machine)?,
            false => cellsim_toolchain::timing_listing(
                &load(&self.file, &machine, &self.c)?.image,
                &machine,
            ),
        })?;
        Ok(Exit::Done)
    }

    fn inner_loops(&self, machine: Machine) -> Result<String> {
        let mut settings = self.c.settings();
        settings.machine = machine;
        let loops = compiler().loops(&Source::read(&self.file)?, &settings)?;
        Ok(match loops.is_empty() {
            true => {
                format!("{}: no inner loop is left in the compiled code\n", self.file.display())
            }
            false => loops.iter().map(|inner| format!("{inner}\n")).collect(),
        })
    }
}

#[derive(clap::Args)]
pub struct Assemble {
    /// The ELF file to write
    #[arg(long, short, value_name = "FILE.elf")]
    output: PathBuf,
    /// Write hexadecimal words instead, for Verilog's $readmemh
    #[arg(long)]
    hex: bool,
    #[command(flatten)]
    source: Program,
}

/// The local store from address 0 to the last byte that the program sets, a word on each line.
fn hex_words(image: &Image) -> String {
    let mut store = Vec::new();
    for section in image.sections.iter().filter(|section| !section.bytes.is_empty()) {
        let range = section.address.0 as usize..section.address.0 as usize + section.bytes.len();
        store.resize(store.len().max(range.end.next_multiple_of(4)), 0);
        store[range].copy_from_slice(&section.bytes);
    }
    let words =
        store.as_chunks().0.iter().map(|word| format!("{:08x}\n", u32::from_be_bytes(*word)));
    std::iter::once("@0\n".into()).chain(words).collect()
}

impl Assemble {
    pub fn execute(self) -> Result<Exit> {
        let Program { file, machine, c } = &self.source;
        let Assembled { image, included, .. } = load(file, &machine.load()?, c)?;
        let inputs = included.iter().chain([file]).map(PathBuf::as_path).chain(machine.file());
        let output = Output::apart_from(&self.output, inputs)?;
        let bytes = if self.hex {
            hex_words(&image).into_bytes()
        } else {
            cellsim_toolchain::write_elf(&image)?
        };
        output.write(|file| file.write_all(&bytes))?;
        Ok(Exit::Done)
    }
}
