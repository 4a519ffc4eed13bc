//! The one folder that a simulated program may use.

use cap_std::fs::{Dir, OpenOptions};
use cellsim_core::exec::{Errno, HostFile, HostFiles, OpenMode};
use cellsim_files::{Error, Result};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::Arc;

/// No path leads out of it, whether by `..`, an absolute name or a symbolic link.
pub struct GrantedFolder(Dir);

impl GrantedFolder {
    pub fn new(path: &Path) -> Result<GrantedFolder> {
        let folder = Dir::open_ambient_dir(path, cap_std::ambient_authority());
        folder.map(GrantedFolder).map_err(|error| {
            Error::input(format!("{}: cannot be granted: {error}; name a folder", path.display()))
        })
    }
}

impl HostFiles for GrantedFolder {
    fn open(&self, path: &str, mode: OpenMode) -> std::result::Result<Box<dyn HostFile>, Errno> {
        let mut options = OpenOptions::new();
        options
            .read(mode.read)
            .write(mode.write)
            .create(mode.create)
            .truncate(mode.truncate)
            .append(mode.append);
        match self.0.open_with(path, &options) {
            Ok(file) => Ok(Box::new(file)),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Errno::NOT_FOUND),
            Err(_) => Err(Errno::DENIED),
        }
    }
}

/// Files that no write reaches, for a run that may go back and repeat itself.
pub struct Unchanged(pub Arc<dyn HostFiles>);

/// Holds nothing if the file is new or was emptied.
struct UnchangedFile(Option<Box<dyn HostFile>>);

impl HostFiles for Unchanged {
    fn open(&self, path: &str, mode: OpenMode) -> std::result::Result<Box<dyn HostFile>, Errno> {
        let mut reading = OpenMode::default();
        reading.read = true;
        match self.0.open(path, reading) {
            found if !mode.write => found,
            Ok(file) => Ok(Box::new(UnchangedFile(Some(file).filter(|_| !mode.truncate)))),
            Err(Errno::NOT_FOUND) if mode.create => Ok(Box::new(UnchangedFile(None))),
            Err(error) => Err(error),
        }
    }
}

impl Read for UnchangedFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.as_mut().map_or(Ok(0), |file| file.read(into))
    }
}

impl Write for UnchangedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
