//! Paths, folders and files, in the forms that newlib gives them in a local store.

use super::call::Call;
use super::descriptors::{Descriptors, FileCalls, Handles, MAX_OUTPUT_BYTES, Served};
use super::folders::{
    APPEND, CREATE, EXCLUSIVE, Folders, PathCalls, READ_WRITE, TRUNCATE, WRITE_ONLY, mode_of,
};
use super::process::{Listing, USER};
use crate::engines::code::files::{Errno, FileStatus, HostFiles};

const MAX_LISTINGS: u64 = 64;
/// The room for a name in `struct dirent`.
const NAME_BYTES: usize = 256;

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

impl FileCalls for Call<'_> {
    /// The three standard ones, and 64 more.
    const MAX_DESCRIPTORS: u32 = 67;

    fn parts(&mut self) -> (&mut Descriptors, &mut Handles, Option<&dyn HostFiles>) {
        (&mut self.cpu.process.descriptors, self.handles, self.cpu.launch.files.as_deref())
    }

    fn print(&mut self, is_errors: bool, bytes: &[u8]) -> Served<()> {
        if is_errors { &mut self.cpu.stderr } else { &mut self.cpu.stdout }.extend(bytes);
        if self.cpu.stdout.len() + self.cpu.stderr.len() > MAX_OUTPUT_BYTES {
            return Err(self.refuse(format!(
                "the program has printed more than {} MiB; look for an endless loop",
                MAX_OUTPUT_BYTES >> 20
            )));
        }
        Ok(())
    }

    fn files(&self) -> Result<&dyn HostFiles, Errno> {
        self.cpu.launch.files.as_deref().ok_or(Errno::DENIED)
    }
}

impl PathCalls for Call<'_> {
    fn folders(&self) -> &Folders {
        &self.cpu.process.folders
    }

    fn folders_mut(&mut self) -> &mut Folders {
        &mut self.cpu.process.folders
    }
}

impl Call<'_> {
    pub(super) fn read(
        &mut self,
        number: u32,
        place: Option<u64>,
        address: u32,
        length: u32,
    ) -> Served {
        let bytes = self.look_at(number, place, self.clamped(length))?;
        self.store(address, &bytes)?;
        if place.is_none() {
            self.open_file(number)?.position += bytes.len() as u64;
        }
        Ok(bytes.len() as u32)
    }

    /// The path, from the granted folder, of the name at an address.
    pub(super) fn path(&self, address: u32) -> Served<String> {
        Ok(self.resolved(&self.string(address)?)?)
    }

    /// Fills newlib's `struct stat`, which is 13 words.
    pub(super) fn store_status(&self, address: u32, status: FileStatus) -> Served {
        let size = i32::try_from(status.bytes).or(Err(Errno::OVERFLOW))? as u32;
        let (mode, time) = (mode_of(&status), status.modified as u32);
        let names = [1, status.identity as u32, mode, status.links as u32];
        let (owners, sizes) = ([USER, USER, 0], [size, 4096, size.div_ceil(512)]);
        self.store_words(address, &[&names[..], &owners, &sizes, &[time; 3]].concat()).map(|()| 0)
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
            let count = &mut self.cpu.process.listings.names_made;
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

    /// `opendir`.
    pub(super) fn open_listing(&mut self, path: &str) -> Served<u64> {
        let names = self.names_in(path)?.into();
        let listings = &mut self.cpu.process.listings.open;
        let handle = (1..=MAX_LISTINGS)
            .find(|own| !listings.contains_key(own))
            .ok_or(Errno::TOO_MANY_FILES)?;
        listings.insert(handle, Listing { names, position: 0 });
        Ok(handle)
    }

    /// The listing that the first argument names.
    pub(super) fn listing(&mut self) -> Result<&mut Listing, Errno> {
        self.cpu.process.listings.open.get_mut(&self.arguments[0]).ok_or(Errno::BAD_FILE)
    }

    pub(super) fn close_listing(&mut self) -> Served {
        Ok(self
            .cpu
            .process
            .listings
            .open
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
