//! The one folder that a simulated program may use.

use cap_std::fs::{Dir, OpenOptions};
use cellsim_core::exec::{Errno, HostFile, HostFiles, OpenMode};
use cellsim_files::{Error, Result};
use std::io::ErrorKind;
use std::path::Path;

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
