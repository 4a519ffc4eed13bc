//! The headers, the libraries' sources, the make rules and Clang's flags.

use crate::folders::{self, unwritable};
use cellsim_files::Result;
use std::path::{Path, PathBuf};

/// Paths within a folder, each with its text.
pub(crate) type Files = &'static [(&'static str, &'static str)];

/// Each file of `spu/`.
pub(crate) const FILES: Files = include!(concat!(env!("OUT_DIR"), "/spu.rs"));
/// Each file of `ppu/`.
pub(crate) const PPU_FILES: Files = include!(concat!(env!("OUT_DIR"), "/ppu.rs"));

/// The lines of one file, without its comments.
pub(crate) fn lines(files: Files, file: &str) -> impl Iterator<Item = &'static str> {
    let lines =
        files.iter().filter(move |(name, _)| *name == file).flat_map(|(_, text)| text.lines());
    lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The flags in one of the SPU's files.
pub(crate) fn flags(file: &str) -> impl Iterator<Item = &'static str> {
    lines(FILES, file)
}

pub(crate) fn unpack(files: Files, folder: &Path) -> Result<()> {
    files.iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        let made = std::fs::create_dir_all(path.parent().unwrap_or(folder));
        made.and_then(|()| std::fs::write(path, text)).map_err(|error| unwritable(folder, error))
    })
}

/// A folder that holds the SPU's files, for Clang to read.
pub(crate) fn unpacked() -> Result<PathBuf> {
    let folder = folders::cached("spu/sdk", FILES)?;
    folders::make_once(&folder, |new| unpack(FILES, new))?;
    Ok(folder)
}
