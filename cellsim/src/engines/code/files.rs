//! The host's files, as a simulated program reaches them.

use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::io::Read;

/// A POSIX error number, as the simulated program sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub u32);

impl Errno {
    /// `ENOENT`.
    pub const NOT_FOUND: Errno = Errno(2);
    /// `EIO`.
    pub const IO: Errno = Errno(5);
    /// `EBADF`.
    pub const BAD_FILE: Errno = Errno(9);
    /// `EACCES`.
    pub const DENIED: Errno = Errno(13);
    /// `EMFILE`.
    pub const TOO_MANY_FILES: Errno = Errno(24);
}

/// How a program opens a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenMode {
    /// It may be read.
    pub read: bool,
    /// It may be written.
    pub write: bool,
    /// It is made if it is missing.
    pub create: bool,
    /// It is emptied.
    pub truncate: bool,
    /// Writes go to its end.
    pub append: bool,
}

/// A file that a program has opened.
pub trait HostFile: std::io::Read + std::io::Write {}

impl<F: std::io::Read + std::io::Write> HostFile for F {}

/// The files that a simulated program may reach. The simulator itself opens none.
pub trait HostFiles: Send + Sync {
    /// Opens a file by the name that the program gave.
    fn open(&self, path: &str, mode: OpenMode) -> Result<Box<dyn HostFile>, Errno>;
}

/// An open file as plain data, which a snapshot can hold.
#[derive(Clone)]
pub(super) struct OpenFile {
    pub path: String,
    pub mode: OpenMode,
    /// The bytes that have been read or written.
    pub position: u64,
}

/// The host's side of the open files, by descriptor.
#[derive(Default)]
pub(super) struct Handles(pub FxHashMap<u32, Box<dyn HostFile>>);

impl Handles {
    /// After a restore, a file is opened again and read up to its position.
    pub fn of(
        &mut self,
        number: u32,
        file: &OpenFile,
        files: &dyn HostFiles,
    ) -> Result<&mut Box<dyn HostFile>, Errno> {
        let place = match self.0.entry(number) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(place) => place,
        };
        let mut handle =
            files.open(&file.path, OpenMode { read: true, truncate: false, ..file.mode })?;
        std::io::copy(&mut (&mut handle).take(file.position), &mut std::io::sink())
            .or(Err(Errno::IO))?;
        Ok(place.insert(handle))
    }
}
