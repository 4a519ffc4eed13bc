//! Unpacks what students hand in, within limits, and never outside its folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// Archives within archives.
pub const MOST_DEPTH: usize = 4;
const MOST_COMPONENTS: usize = 24;

/// What may still be unpacked.
pub struct Allowance {
    bytes: u64,
    files: u64,
    limits: &'static str,
}

impl Allowance {
    pub fn of_student() -> Allowance {
        Allowance { bytes: 128 << 20, files: 2000, limits: "128 MiB or 2,000 files" }
    }

    pub fn of_class() -> Allowance {
        Allowance { bytes: 4 << 30, files: 200_000, limits: "4 GiB or 200,000 files" }
    }

    fn exceeded(&self) -> io::Error {
        io::Error::other(format!("it unpacks to more than the limit of {}", self.limits))
    }

    /// An archive's own word for a size is not trusted.
    fn write(&mut self, name: &str, contents: &mut dyn Read, into: &Path) -> io::Result<()> {
        self.files = self.files.checked_sub(1).ok_or_else(|| self.exceeded())?;
        let path = into.join(inner_path(name)?);
        std::fs::create_dir_all(path.parent().unwrap_or(into))?;
        // Two entries may have one name, or names that this disk takes for one.
        let copies =
            (2..).map(|number| path.with_file_name(format!("{number}-{}", name_of(&path))));
        let path = std::iter::once(path.clone()).chain(copies).find(|own| !own.exists());
        let mut file = File::create_new(path.unwrap_or_default())?;
        let written = io::copy(&mut contents.take(self.bytes + 1), &mut file)?;
        self.bytes = self.bytes.checked_sub(written).ok_or_else(|| self.exceeded())?;
        Ok(())
    }
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// An entry's path, without whatever would lead out of the folder.
fn inner_path(name: &str) -> io::Result<PathBuf> {
    let name = name.replace('\\', "/").replace(':', "_");
    let plain = Path::new(&name).components().filter(|part| matches!(part, Component::Normal(_)));
    let path: PathBuf = plain.collect();
    match path.components().count() {
        1..=MOST_COMPONENTS => Ok(path),
        _ => Err(io::Error::other(format!(
            "a path in it is empty, or over {MOST_COMPONENTS} folders deep"
        ))),
    }
}

pub fn is_archive(path: &Path) -> bool {
    let name = name_of(path).to_lowercase();
    !path.is_symlink()
        && path.is_file()
        && [".zip", ".tar", ".tar.gz", ".tgz"].iter().any(|end| name.ends_with(end))
}

fn untar(source: impl Read, into: &Path, allowance: &mut Allowance) -> io::Result<()> {
    // What is passed over counts too.
    let mut archive = tar::Archive::new(source.take(2 * allowance.bytes + (16 << 20)));
    for entry in archive.entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            allowance.write(&name, &mut entry, into)?;
        }
    }
    Ok(())
}

fn unzip(file: File, into: &Path, allowance: &mut Allowance) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(io::BufReader::new(file))?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        // Many programs write UTF-8 without saying so.
        let name = str::from_utf8(entry.name_raw()).unwrap_or(entry.name()).to_owned();
        if entry.is_file() {
            allowance.write(&name, &mut entry, into)?;
        }
    }
    Ok(())
}

/// Writes its plain files. Links and devices are left out.
pub fn unpack(archive: &Path, into: &Path, allowance: &mut Allowance) -> io::Result<()> {
    let (file, name) = (File::open(archive)?, name_of(archive).to_lowercase());
    std::fs::create_dir_all(into)?;
    match name.rsplit('.').next() {
        Some("zip") => unzip(file, into, allowance),
        Some("tar") => untar(file, into, allowance),
        _ => untar(flate2::read::MultiGzDecoder::new(file), into, allowance),
    }
}
