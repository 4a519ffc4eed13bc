//! The assembler's dialect, objects, archives and the linker.

mod dialect;
mod linking;

use cellsim_core::exec::Image;
use cellsim_files::{Result, Text};
use cellsim_toolchain::{
    AssemblerOptions, Includes, LinkInput, LinkOptions, assemble_object, link, read_elf,
};

const LOCAL_STORE_BYTES: u32 = 1 << 18;

/// An object with a table of its own lines.
fn object(name: &str, source: &str) -> Vec<u8> {
    let mut options = AssemblerOptions::new(Includes::Refused);
    options.own_lines = true;
    assemble_object(&Text::new(name, source), options)
        .unwrap_or_else(|error| panic!("{error}"))
        .bytes
}

/// Links files, which messages call `0.o`, `1.o` and so on.
fn link_files(files: &[Vec<u8>], drop_unreferenced: bool) -> Result<Image> {
    let named =
        files.iter().enumerate().map(|(at, bytes)| LinkInput::new(format!("{at}.o"), bytes));
    let mut options = LinkOptions::new(LOCAL_STORE_BYTES);
    options.drop_unreferenced = drop_unreferenced;
    read_elf("program", &link(&named.collect::<Vec<_>>(), &options)?)
}

/// The words of a loaded program that are not zero, with their addresses.
fn words(image: &Image) -> Vec<(u32, u32)> {
    let mut store = vec![0; image.end().0.next_multiple_of(4) as usize];
    for section in &image.sections {
        store[section.address.0 as usize..][..section.bytes.len()].copy_from_slice(&section.bytes);
    }
    let words = store.as_chunks().0.iter().map(|word| u32::from_be_bytes(*word));
    (0..).step_by(4).zip(words).filter(|(_, word)| *word != 0).collect()
}
