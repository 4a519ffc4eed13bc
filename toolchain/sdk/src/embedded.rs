//! The headers, the library's sources and Clang's flags.

use crate::folders::{self, unwritable};
use cellsim_files::Result;
use std::path::PathBuf;

/// Each file of `spu/`, by its path within that.
pub(crate) const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The flags in one of those files.
pub(crate) fn flags(file: &str) -> impl Iterator<Item = &'static str> {
    let lines =
        FILES.iter().filter(move |(name, _)| *name == file).flat_map(|(_, text)| text.lines());
    lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// A folder that holds them all, for Clang to read.
pub(crate) fn unpacked() -> Result<PathBuf> {
    let folder = folders::cached("sdk", FILES)?;
    folders::make_once(&folder, |new| {
        FILES.iter().try_for_each(|(name, text)| {
            let path = new.join(name);
            let made = std::fs::create_dir_all(path.parent().unwrap_or(new));
            made.and_then(|()| std::fs::write(path, text))
                .map_err(|error| unwritable(&folder, error))
        })
    })?;
    Ok(folder)
}
