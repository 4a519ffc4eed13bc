//! The calls that name a file or a folder. The granted folder is the first working folder.

use super::descriptors::Target;
use super::{Call, Served};
use crate::engines::code::files::{Errno, FileChange, FileKind, FileStatus, HostFiles, OpenMode};
use std::collections::BTreeMap;
use std::sync::Arc;

const MAX_PATH_BYTES: usize = 4095;
const MAX_LISTINGS: u64 = 64;
/// The room for a name in `struct dirent`.
const NAME_BYTES: usize = 256;

// The flags of `open` on PowerPC Linux, to which newlib translates its own.
const WRITE_ONLY: u32 = 1;
const READ_WRITE: u32 = 2;
const CREATE: u32 = 0x40;
const EXCLUSIVE: u32 = 0x80;
const TRUNCATE: u32 = 0x200;
const APPEND: u32 = 0x400;
const FOLDER_ONLY: u32 = 0x4000;
const NO_LINK: u32 = 0x8000;
pub(super) const FLAGS_OF_CREAT: u32 = WRITE_ONLY | CREATE | TRUNCATE;

/// A folder that `opendir` has read.
#[derive(Clone)]
pub(super) struct Listing {
    names: Arc<[String]>,
    pub position: u32,
}

#[derive(Clone)]
pub(super) struct Folders {
    /// The working folder, from the granted one.
    working: Vec<String>,
    pub umask: u32,
    listings: BTreeMap<u64, Listing>,
    /// How many temporary names have been made.
    names_made: u32,
}

impl Default for Folders {
    fn default() -> Folders {
        Folders { working: Vec::new(), umask: 0o022, listings: BTreeMap::new(), names_made: 0 }
    }
}

/// The flags of `open` for a mode of `fopen`, such as `"r+b"`.
pub(super) fn flags_of_mode(mode: &[u8]) -> Result<u32, Errno> {
    let (access, more) = match mode.first() {
        Some(b'r') => (0, 0),
        Some(b'w') => (WRITE_ONLY, CREATE | TRUNCATE),
        Some(b'a') => (WRITE_ONLY, CREATE | APPEND),
        _ => return Err(Errno::INVALID),
    };
    let access = if mode.contains(&b'+') { READ_WRITE } else { access };
    Ok(access | more | if mode.contains(&b'x') { EXCLUSIVE } else { 0 })
}

impl Call<'_> {
    pub(super) fn files(&self) -> Result<&dyn HostFiles, Errno> {
        self.cpu.launch.files.as_deref().ok_or(Errno::DENIED)
    }

    fn resolved(&self, name: &[u8]) -> Result<String, Errno> {
        let (name, working) = (String::from_utf8_lossy(name), &self.cpu.process.folders.working);
        let path = match working.is_empty() || name.starts_with('/') {
            _ if name.is_empty() => return Err(Errno::NOT_FOUND),
            true => name.into_owned(),
            false => format!("{}/{name}", working.join("/")),
        };
        if path.len() > MAX_PATH_BYTES { Err(Errno::NAME_TOO_LONG) } else { Ok(path) }
    }

    /// The path, from the granted folder, of the name at an address.
    pub(super) fn path(&self, address: u32) -> Served<String> {
        Ok(self.resolved(&self.string(address)?)?)
    }

    /// The path by which a file was opened.
    pub(super) fn path_of(&mut self, number: u32) -> Served<String> {
        match &self.open_file(number)?.target {
            Target::Path(path) => Ok(path.clone()),
            _ => Err(Errno::INVALID.into()),
        }
    }

    pub(super) fn open_with_flags(&mut self, path: String, flags: u32, permissions: u32) -> Served {
        let (has, access) = (|flag: u32| flags & flag != 0, flags & (WRITE_ONLY | READ_WRITE));
        let write = access == WRITE_ONLY || access == READ_WRITE;
        let mode = OpenMode {
            read: !has(WRITE_ONLY),
            write,
            create: has(CREATE),
            truncate: has(TRUNCATE),
            append: has(APPEND) && write,
            exclusive: has(CREATE) && has(EXCLUSIVE),
            withheld: (!permissions | self.cpu.process.folders.umask) & 0o777,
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

    pub(super) fn change(&self, path: &str, change: FileChange) -> Served {
        Ok(self.files()?.change(path, change).map(|()| 0)?)
    }

    /// C's `remove`, which takes a file or a folder.
    pub(super) fn remove(&self, path: &str) -> Served {
        let is_folder =
            self.files()?.status(path, false).is_ok_and(|own| own.kind == FileKind::Folder);
        self.change(path, if is_folder { FileChange::RemoveFolder } else { FileChange::Remove })
    }

    pub(super) fn truncate(&mut self, path: String, length: u32) -> Served {
        let number = self.open_with_flags(path, WRITE_ONLY, 0)?;
        let done = self.set_length(number, length);
        self.close(number).and(done)
    }

    /// `wanted` has 4 for reading, 2 for writing and 1 for running.
    pub(super) fn access(&self, path: &str, wanted: u32) -> Served {
        match self.files()?.status(path, true)?.permissions >> 6 {
            _ if wanted > 7 => Err(Errno::INVALID.into()),
            granted if granted & wanted == wanted => Ok(0),
            _ => Err(Errno::DENIED.into()),
        }
    }

    /// Fills newlib's `struct stat`, which is 13 words.
    pub(super) fn store_status(&self, address: u32, status: FileStatus) -> Served {
        let kind = match status.kind {
            FileKind::File => 0o100_000,
            FileKind::Folder => 0o040_000,
            FileKind::Link => 0o120_000,
            FileKind::Stream => 0o010_000,
        };
        let size = i32::try_from(status.bytes).or(Err(Errno::OVERFLOW))? as u32;
        let (mode, time) = (kind | status.permissions & 0o7777, status.modified as u32);
        let names = [1, status.identity as u32, mode, status.links as u32];
        let (owners, sizes) =
            ([super::linux::USER, super::linux::USER, 0], [size, 4096, size.div_ceil(512)]);
        self.store_words(address, &[&names[..], &owners, &sizes, &[time; 3]].concat()).map(|()| 0)
    }

    pub(super) fn change_folder(&mut self, path: &str) -> Served {
        self.check_folder(path)?;
        let mut working = Vec::new();
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." { _ = working.pop() } else { working.push(name.into()) }
        }
        self.cpu.process.folders.working = working;
        Ok(0)
    }

    /// `getcwd`. No path of the host is shown, and a name that is added to this one opens.
    pub(super) fn working_folder(&self, address: u32, room: u32) -> Served {
        match room {
            0 => Err(Errno::INVALID.into()),
            1 => Err(Errno::OUT_OF_RANGE.into()),
            _ => self.store_string(address, b".").map(|()| address),
        }
    }

    /// `stem` and six characters that make it the name of no file yet.
    pub(super) fn unused_name(&mut self, stem: &[u8]) -> Served<Vec<u8>> {
        for _ in 0..10_000 {
            let count = &mut self.cpu.process.folders.names_made;
            *count = (*count + 1) & 0xffff;
            let ending = format!("{:02x}{count:04x}", self.cpu.spu.id.index());
            let name = [stem, ending.as_bytes()].concat();
            match self.files()?.status(&self.resolved(&name)?, false) {
                Ok(_) => {}
                Err(Errno::NOT_FOUND) => return Ok(name),
                Err(errno) => return Err(errno.into()),
            }
        }
        Err(Errno::EXISTS.into())
    }

    /// `mktemp`: replaces the `XXXXXX` that ends a name.
    pub(super) fn fill_template(&mut self, address: u32) -> Served {
        let template = self.string(address)?;
        let name = self.unused_name(template.strip_suffix(b"XXXXXX").ok_or(Errno::INVALID)?)?;
        self.store_string(address, &name).map(|()| address)
    }

    /// `mkstemp`.
    pub(super) fn open_template(&mut self, address: u32) -> Served {
        self.fill_template(address)?;
        self.open_with_flags(self.path(address)?, READ_WRITE | CREATE | EXCLUSIVE, 0o600)
    }

    /// `opendir`. The names are sorted, so that every host gives the same order.
    pub(super) fn open_listing(&mut self, path: &str) -> Served<u64> {
        let mut names = self.files()?.list(path)?;
        names.sort();
        let names = [".".into(), "..".into()].into_iter().chain(names).collect();
        let listings = &mut self.cpu.process.folders.listings;
        let handle = (1..=MAX_LISTINGS)
            .find(|own| !listings.contains_key(own))
            .ok_or(Errno::TOO_MANY_FILES)?;
        listings.insert(handle, Listing { names, position: 0 });
        Ok(handle)
    }

    /// The listing that the first argument names.
    pub(super) fn listing(&mut self) -> Result<&mut Listing, Errno> {
        self.cpu.process.folders.listings.get_mut(&self.arguments[0]).ok_or(Errno::BAD_FILE)
    }

    pub(super) fn close_listing(&mut self) -> Served {
        Ok(self
            .cpu
            .process
            .folders
            .listings
            .remove(&self.arguments[0])
            .map(|_| 0)
            .ok_or(Errno::BAD_FILE)?)
    }

    /// `readdir`, which gives 0 at the end.
    pub(super) fn read_listing(&mut self, address: u32) -> Served {
        let listing = self.listing()?;
        let Some(name) = listing.names.get(listing.position as usize) else { return Ok(0) };
        listing.position += 1;
        let name = &name.as_bytes()[..name.len().min(NAME_BYTES - 1)];
        let entry = [&listing.position.to_be_bytes(), name].concat();
        self.store_string(address, &entry).map(|()| address)
    }
}
