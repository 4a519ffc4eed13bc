//! The host's files, as a simulated program reaches them.

use std::io::{self, ErrorKind, Read};

/// A POSIX error number, as the simulated program sees it. The numbers are Linux's.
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
    /// `EPERM`.
    pub const NOT_PERMITTED: Errno = Errno(1);
    /// `EEXIST`.
    pub const EXISTS: Errno = Errno(17);

    pub(crate) const NO_PROCESS: Errno = Errno(3);
    pub(crate) const INTERRUPTED: Errno = Errno(4);
    pub(crate) const NOT_EXECUTABLE: Errno = Errno(8);
    pub(crate) const AGAIN: Errno = Errno(11);
    pub(crate) const BAD_ADDRESS: Errno = Errno(14);
    pub(crate) const NOT_A_TERMINAL: Errno = Errno(25);
    pub(crate) const TIMED_OUT: Errno = Errno(110);
    pub(crate) const NO_MEMORY: Errno = Errno(12);
    pub(crate) const NO_DEVICE: Errno = Errno(19);
    pub(crate) const NOT_A_FOLDER: Errno = Errno(20);
    pub(crate) const IS_A_FOLDER: Errno = Errno(21);
    pub(crate) const INVALID: Errno = Errno(22);
    pub(crate) const NO_SPACE: Errno = Errno(28);
    pub(crate) const CANNOT_SEEK: Errno = Errno(29);
    pub(crate) const OUT_OF_RANGE: Errno = Errno(34);
    pub(crate) const NAME_TOO_LONG: Errno = Errno(36);
    pub(crate) const NOT_SERVED: Errno = Errno(38);
    pub(crate) const NOT_EMPTY: Errno = Errno(39);
    pub(crate) const LINK_LOOP: Errno = Errno(40);
    pub(crate) const OVERFLOW: Errno = Errno(75);
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        match error.kind() {
            _ if cfg!(target_os = "linux")
                && let Some(number) = error.raw_os_error() =>
            {
                Errno(number as u32)
            }
            ErrorKind::NotFound => Errno::NOT_FOUND,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Errno::DENIED,
            ErrorKind::AlreadyExists => Errno::EXISTS,
            ErrorKind::NotADirectory => Errno::NOT_A_FOLDER,
            ErrorKind::IsADirectory => Errno::IS_A_FOLDER,
            ErrorKind::InvalidInput => Errno::INVALID,
            ErrorKind::StorageFull => Errno::NO_SPACE,
            ErrorKind::NotSeekable => Errno::CANNOT_SEEK,
            ErrorKind::InvalidFilename => Errno::NAME_TOO_LONG,
            ErrorKind::DirectoryNotEmpty => Errno::NOT_EMPTY,
            ErrorKind::Unsupported => Errno::NOT_SERVED,
            _ => Errno::IO,
        }
    }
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
    /// It is made, and must not exist yet.
    pub exclusive: bool,
    /// The permission bits that a new file is denied.
    pub withheld: u32,
}

/// What a name in a folder stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// An ordinary file.
    #[default]
    File,
    /// A folder.
    Folder,
    /// A symbolic link.
    Link,
    /// A pipe or a device.
    Stream,
}

/// What `stat` says of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileStatus {
    /// What it is.
    pub kind: FileKind,
    /// Its length.
    pub bytes: u64,
    /// Its permission bits, such as `0o644`.
    pub permissions: u32,
    /// When it was last written, in seconds since 1970.
    pub modified: u64,
    /// A number that its other names share.
    pub identity: u64,
    /// How many names it has.
    pub links: u64,
}

/// A change to what a path names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileChange<'a> {
    /// Removes a file or a link.
    Remove,
    /// Makes a folder.
    MakeFolder,
    /// Removes an empty folder.
    RemoveFolder,
    /// Moves it to another path.
    RenameTo(&'a str),
    /// Makes it another name of the file at that path.
    LinkTo(&'a str),
    /// Makes it a symbolic link that holds this text.
    PointTo(&'a str),
    /// Sets its permission bits.
    Permissions(u32),
    /// Sets when it was last read and written, in seconds since 1970.
    Times(u64, u64),
}

/// A file that a program has opened.
pub trait HostFile: std::io::Read + std::io::Write {}

impl<F: std::io::Read + std::io::Write> HostFile for F {}

/// An open file that can be read and written at any place.
pub trait SeekableFile {
    /// Reads from `position`, and gives how many bytes it got: fewer than fit only at the end.
    fn read_at(&mut self, position: u64, into: &mut [u8]) -> io::Result<usize>;

    /// Writes at `position` or, if it was opened to append, at its end. Gives the place after that.
    fn write_at(&mut self, position: u64, bytes: &[u8]) -> io::Result<u64>;

    /// Cuts it short, or adds zeros.
    fn set_length(&mut self, _bytes: u64) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    /// What `fstat` says of it.
    fn status(&self) -> io::Result<FileStatus> {
        Err(ErrorKind::Unsupported.into())
    }
}

/// The files that a simulated program may reach. The simulator itself opens none.
///
/// With `open` alone a program can read and write files from their start. Its other calls on
/// files then fail with `ENOSYS`.
pub trait HostFiles: Send + Sync {
    /// Opens a file by the name that the program gave.
    fn open(&self, path: &str, mode: OpenMode) -> Result<Box<dyn HostFile>, Errno>;

    /// The same, for a program that may seek. This is the one that the simulator calls.
    fn open_seekable(&self, path: &str, mode: OpenMode) -> Result<Box<dyn SeekableFile>, Errno> {
        if mode.exclusive && self.open(path, OpenMode { read: true, ..OpenMode::default() }).is_ok()
        {
            return Err(Errno::EXISTS);
        }
        let file = self.open(path, mode)?;
        Ok(Box::new(Sequential { file, appends: mode.append, passed: 0, ahead: Vec::new() }))
    }

    /// What `stat` says of a path or, if it does not follow a link, `lstat`.
    fn status(&self, _path: &str, _follows_link: bool) -> Result<FileStatus, Errno> {
        Err(Errno::NOT_SERVED)
    }

    /// The names in a folder, in any order, without `.` and `..`.
    fn list(&self, _path: &str) -> Result<Vec<String>, Errno> {
        Err(Errno::NOT_SERVED)
    }

    /// The text of a symbolic link.
    fn read_link(&self, _path: &str) -> Result<String, Errno> {
        Err(Errno::NOT_SERVED)
    }

    /// Changes a file or a folder.
    fn change(&self, _path: &str, _change: FileChange) -> Result<(), Errno> {
        Err(Errno::NOT_SERVED)
    }
}

/// A file that only goes forwards. It keeps its last read, of which `fgets` may use only a part.
struct Sequential {
    file: Box<dyn HostFile>,
    appends: bool,
    /// The place of the first byte of `ahead`.
    passed: u64,
    ahead: Vec<u8>,
}

impl Sequential {
    fn advance_to(&mut self, position: u64) -> io::Result<()> {
        let gap = position.checked_sub(self.passed).ok_or(ErrorKind::NotSeekable)?;
        let kept = self.ahead.drain(..gap.min(self.ahead.len() as u64) as usize).len() as u64;
        io::copy(&mut (&mut self.file).take(gap - kept), &mut io::sink())?;
        self.passed = position;
        Ok(())
    }
}

impl SeekableFile for Sequential {
    fn read_at(&mut self, position: u64, into: &mut [u8]) -> io::Result<usize> {
        self.advance_to(position)?;
        let missing = into.len().saturating_sub(self.ahead.len());
        (&mut self.file).take(missing as u64).read_to_end(&mut self.ahead)?;
        self.ahead.as_slice().read(into)
    }

    fn write_at(&mut self, position: u64, bytes: &[u8]) -> io::Result<u64> {
        self.advance_to(position)?;
        if !self.ahead.is_empty() && !self.appends {
            return Err(ErrorKind::NotSeekable.into());
        }
        self.file.write_all(bytes)?;
        self.passed += bytes.len() as u64;
        Ok(self.passed)
    }
}
