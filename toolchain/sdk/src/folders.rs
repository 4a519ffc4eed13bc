//! The user's folders for what is installed and for what can be made again.

use cellsim_files::{Error, Result};
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(name)?).ok()
}

/// `CELLSIM_HOME`, or else `cellsim` in the folder that the variable names or in the usual one.
fn user_folder(xdg_variable: &str, usual: &str) -> Result<PathBuf> {
    let windows = || variable("LOCALAPPDATA").filter(|_| cfg!(windows));
    let home = || Some(std::env::home_dir()?.join(usual));
    let own = || Some(variable(xdg_variable).or_else(windows).or_else(home)?.join("cellsim"));
    let folder = variable("CELLSIM_HOME").or_else(own);
    folder.ok_or(Error::host("there is no home folder; name a folder in CELLSIM_HOME"))
}

/// The folder for what is installed.
pub fn data() -> Result<PathBuf> {
    user_folder("XDG_DATA_HOME", ".local/share")
}

/// The place in the cache for what `inputs` give.
pub fn cached(name: &str, inputs: impl Hash) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    let folder = user_folder("XDG_CACHE_HOME", ".cache")?;
    Ok(folder.join(format!("{name}-{:016x}", hasher.finish())))
}

pub(crate) fn unwritable(path: &Path, error: std::io::Error) -> Error {
    Error::host(format!(
        "{}: cannot be written: {error}; make room, or name another folder in CELLSIM_HOME",
        path.display()
    ))
}

/// A folder for the files of one command, which goes when this is dropped.
pub(crate) fn scratch() -> Result<tempfile::TempDir> {
    let failed =
        |error| Error::host(format!("cannot make a temporary folder: {error}; set TMPDIR"));
    tempfile::Builder::new().prefix("cellsim").tempdir().map_err(failed)
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, contents).map_err(|error| unwritable(path, error))
}

/// Reads a file that cellsim has made or installed.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| {
        let folder = path.parent().unwrap_or(path).display();
        Error::host(format!("{folder}: is damaged ({error}); remove it, and it is made again"))
    })
}

/// Unless `folder` exists, has `fill` make its contents. It appears whole or not at all, and a
/// second process waits for the first. Says whether this one made it.
pub fn make_once(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<bool> {
    if folder.is_dir() {
        return Ok(false);
    }
    let (parent, failed) = (folder.parent().unwrap_or(folder), |error| unwritable(folder, error));
    let prefix = format!(".{}.", folder.file_name().unwrap_or_default().display());
    std::fs::create_dir_all(parent).map_err(failed)?;
    let lock = File::create(folder.with_added_extension("lock")).map_err(failed)?;
    // Some network file systems have no locks. There both do the work, and the first one's stays.
    if lock.lock().is_ok() {
        let entries = parent.read_dir().map_err(failed)?.flatten();
        let abandoned =
            entries.filter(|own| own.file_name().to_string_lossy().starts_with(&prefix));
        abandoned.for_each(|entry| _ = std::fs::remove_dir_all(entry.path()));
    }
    if folder.is_dir() {
        return Ok(false);
    }
    let scratch = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent).map_err(failed)?;
    // A temporary folder is private, so the one that stays is made inside it.
    let growing = scratch.path().join("new");
    std::fs::create_dir(&growing).map_err(failed)?;
    fill(&growing)?;
    match std::fs::rename(growing, folder) {
        Err(error) if !folder.is_dir() => Err(failed(error)),
        _ => Ok(true),
    }
}
