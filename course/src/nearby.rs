//! The SPU programs that belong to a whole program.

use cellsim_core::exec::Image;
use cellsim_core::process::{Executable, Host};
use cellsim_toolchain::{MAX_FILE_BYTES, embedded_programs};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A search looks at this many names in a folder, and finds this many folders or programs.
const MOST_ENTRIES: usize = 1000;
const MOST_FOUND: usize = 64;

/// What a folder holds of one kind, in order. Links and hidden names are left out.
fn entries(folder: &Path, is_wanted: fn(&std::fs::FileType) -> bool) -> Vec<PathBuf> {
    let all = folder.read_dir().into_iter().flatten().flatten().take(MOST_ENTRIES);
    let mut paths: Vec<_> = all
        .filter(|own| own.file_type().is_ok_and(|kind| is_wanted(&kind)))
        .filter(|own| !own.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|own| own.path())
        .collect();
    paths.sort();
    paths
}

/// A folder, and those up to two levels below it.
#[doc(hidden)]
pub fn folders_below(top: &Path) -> Vec<PathBuf> {
    let children = entries(top, std::fs::FileType::is_dir);
    let deeper = children.iter().flat_map(|child| entries(child, std::fs::FileType::is_dir));
    std::iter::once(top.into()).chain(children.clone()).chain(deeper).take(MOST_FOUND).collect()
}

/// The SPU executables in and below the folder of a program, by their paths from there.
pub(crate) fn spu_files(program: &Path) -> Vec<(String, Vec<u8>)> {
    let top = program.parent().filter(|own| **own != *"").unwrap_or(Path::new("."));
    let read = |path: PathBuf| {
        let (mut file, mut bytes) = (std::fs::File::open(&path).ok()?, vec![0; 20]);
        file.read_exact(&mut bytes).ok()?;
        (bytes.starts_with(b"\x7fELF") && bytes.ends_with(&[0, 2, 0, 23])).then_some(())?;
        file.take(MAX_FILE_BYTES / 16).read_to_end(&mut bytes).ok()?;
        Some((path.strip_prefix(top).ok()?.to_str()?.replace('\\', "/"), bytes))
    };
    let files = folders_below(top).into_iter().flat_map(|own| entries(&own, |kind| kind.is_file()));
    files.filter_map(read).take(MOST_FOUND).collect()
}

/// The SPU programs that the executable at `path` is likely to load: those that it embeds and, if it
/// can open one, those in its folder.
#[doc(hidden)]
pub fn spu_programs(executable: &Executable, path: &Path, host: &dyn Host) -> Vec<Arc<Image>> {
    let opens_files = executable.image.symbol("spe_image_open").is_some();
    let files = if opens_files { spu_files(path) } else { Vec::new() };
    let embedded = embedded_programs(executable).take(MOST_FOUND);
    let all = embedded.chain(files.iter().map(|(_, bytes)| &bytes[..]));
    all.filter_map(|elf| host.read_spu_program(elf).ok()).collect()
}
