//! The hidden file in which an output grows, until it takes the output's name.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::NamedTempFile;

/// The process's, because a signal ends the process.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end: removes the hidden files of the outputs that are being
/// written. No other output can be begun or finished afterwards.
#[doc(hidden)]
pub fn discard_unfinished_outputs() {
    // The caller may be a failed allocation within `Scratch::beside`, which holds the lock.
    let held = (0..100).find_map(|_| {
        let pause = |_: &_| std::thread::sleep(std::time::Duration::from_millis(1));
        UNFINISHED.try_lock().inspect_err(pause).ok()
    });
    held.iter().flat_map(|paths| paths.iter()).for_each(|path| _ = std::fs::remove_file(path));
    std::mem::forget(held);
}

/// Gives `file` the permissions of any file at `earlier`, if the file system has them.
pub(crate) fn copy_permissions(earlier: &Path, file: &File) {
    let _ = earlier.metadata().and_then(|about| file.set_permissions(about.permissions()));
}

pub(crate) struct Scratch {
    // Fields are dropped in order, so the file is listed for as long as it exists.
    file: NamedTempFile,
    _listed: Listed,
}

struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

impl Scratch {
    pub fn beside(path: &Path) -> io::Result<Scratch> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let mut listed = unfinished();
        // Unlike a temporary file, an output gets the usual permissions.
        let file = tempfile::Builder::new()
            .prefix(".cellsim-")
            .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path))?;
        copy_permissions(path, file.as_file());
        listed.push(file.path().into());
        Ok(Scratch { _listed: Listed(file.path().into()), file })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Takes the name.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        self.file().sync_data()?;
        let _no_signal_meanwhile = unfinished();
        self.file.persist(path).map(drop).map_err(|error| error.error)
    }
}
