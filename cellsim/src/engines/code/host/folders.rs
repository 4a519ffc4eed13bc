//! The calls that name a file or a folder. The granted folder is the first working folder.

use super::descriptors::{FileCalls, Served, Target};
use crate::engines::code::files::{Errno, FileChange, FileKind, FileStatus, OpenMode};

pub(crate) const MAX_PATH_BYTES: usize = 4095;

// The flags of `open` on PowerPC Linux, to which newlib translates its own.
pub(crate) const WRITE_ONLY: u32 = 1;
pub(crate) const READ_WRITE: u32 = 2;
pub(crate) const CREATE: u32 = 0x40;
pub(crate) const EXCLUSIVE: u32 = 0x80;
pub(crate) const TRUNCATE: u32 = 0x200;
pub(crate) const APPEND: u32 = 0x400;
pub(crate) const FOLDER_ONLY: u32 = 0x4000;
pub(crate) const NO_LINK: u32 = 0x8000;
pub(crate) const FLAGS_OF_CREAT: u32 = WRITE_ONLY | CREATE | TRUNCATE;

#[derive(Clone)]
pub(crate) struct Folders {
    /// The working folder, from the granted one.
    working: Vec<String>,
    pub umask: u32,
}

impl Default for Folders {
    fn default() -> Folders {
        Folders { working: Vec::new(), umask: 0o022 }
    }
}

/// `st_mode`.
pub(crate) fn mode_of(status: &FileStatus) -> u32 {
    let kind = match status.kind {
        FileKind::File => 0o100_000,
        FileKind::Folder => 0o040_000,
        FileKind::Link => 0o120_000,
        FileKind::Stream => 0o010_000,
    };
    kind | status.permissions & 0o7777
}

pub(crate) trait PathCalls: FileCalls {
    fn folders(&self) -> &Folders;

    fn folders_mut(&mut self) -> &mut Folders;

    fn resolved(&self, name: &[u8]) -> Result<String, Errno> {
        let (name, working) = (String::from_utf8_lossy(name), &self.folders().working);
        let path = match working.is_empty() || name.starts_with('/') {
            _ if name.is_empty() => return Err(Errno::NOT_FOUND),
            true => name.into_owned(),
            false => format!("{}/{name}", working.join("/")),
        };
        if path.len() > MAX_PATH_BYTES { Err(Errno::NAME_TOO_LONG) } else { Ok(path) }
    }

    /// The path by which a file was opened.
    fn path_of(&mut self, number: u32) -> Served<String> {
        match &self.open_file(number)?.target {
            Target::Path(path) => Ok(path.clone()),
            _ => Err(Errno::INVALID.into()),
        }
    }

    fn open_with_flags(&mut self, path: String, flags: u32, permissions: u32) -> Served {
        let (has, access) = (|flag: u32| flags & flag != 0, flags & (WRITE_ONLY | READ_WRITE));
        let write = access == WRITE_ONLY || access == READ_WRITE;
        let mode = OpenMode {
            read: !has(WRITE_ONLY),
            write,
            create: has(CREATE),
            truncate: has(TRUNCATE),
            append: has(APPEND) && write,
            exclusive: has(CREATE) && has(EXCLUSIVE),
            withheld: (!permissions | self.folders().umask) & 0o777,
        };
        if has(NO_LINK)
            && self.files()?.status(&path, false).is_ok_and(|own| own.kind == FileKind::Link)
        {
            return Err(Errno::LINK_LOOP.into());
        }
        if has(FOLDER_ONLY) {
            self.check_folder(&path)?;
        }
        self.open(path, mode)
    }

    fn check_folder(&self, path: &str) -> Result<(), Errno> {
        (self.files()?.status(path, true)?.kind == FileKind::Folder)
            .then_some(())
            .ok_or(Errno::NOT_A_FOLDER)
    }

    fn change(&self, path: &str, change: FileChange) -> Served {
        Ok(self.files()?.change(path, change).map(|()| 0)?)
    }

    /// C's `remove`, which takes a file or a folder.
    fn remove(&self, path: &str) -> Served {
        let is_folder =
            self.files()?.status(path, false).is_ok_and(|own| own.kind == FileKind::Folder);
        self.change(path, if is_folder { FileChange::RemoveFolder } else { FileChange::Remove })
    }

    fn truncate(&mut self, path: String, length: u32) -> Served {
        let number = self.open_with_flags(path, WRITE_ONLY, 0)?;
        let done = self.set_length(number, length);
        self.close(number).and(done)
    }

    /// `wanted` has 4 for reading, 2 for writing and 1 for running.
    fn access(&self, path: &str, wanted: u32) -> Served {
        match self.files()?.status(path, true)?.permissions >> 6 {
            _ if wanted > 7 => Err(Errno::INVALID.into()),
            granted if granted & wanted == wanted => Ok(0),
            _ => Err(Errno::DENIED.into()),
        }
    }

    fn change_folder(&mut self, path: &str) -> Served {
        self.check_folder(path)?;
        let mut working = Vec::new();
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." { _ = working.pop() } else { working.push(name.into()) }
        }
        self.folders_mut().working = working;
        Ok(0)
    }

    /// The names in a folder. They are sorted, so that every host gives the same order.
    fn names_in(&self, path: &str) -> Served<Vec<String>> {
        let mut names = self.files()?.list(path)?;
        names.sort();
        Ok([".".into(), "..".into()].into_iter().chain(names).collect())
    }
}
