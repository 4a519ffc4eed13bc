//! newlib's calls to the host: `stop 0x2100` for C99 and `stop 0x2101` for POSIX.

use super::interpreter::Interpreter;
use super::printf;
use crate::{FaultKind, LsAddr};

/// The most that one SPE may print.
const MAX_OUTPUT_BYTES: usize = 64 << 20;
const MAX_OPEN_FILES: usize = 64;
const FIRST_FILE: u32 = 3;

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

pub(super) type OpenFiles = Vec<Option<Box<dyn HostFile>>>;

impl Interpreter<'_> {
    /// Serves the call whose descriptor follows the `stop` at `pc`.
    pub fn host_call(&mut self, code: u32) {
        let store = &self.spu.store;
        let descriptor = u32::from_be_bytes(store.load(self.pc + 4));
        let (operation, block) = (descriptor >> 24, descriptor & 0xff_ffff);
        let [a, b, c, d, e] =
            [0, 16, 32, 48, 64].map(|offset| u32::from_be_bytes(store.load(block + offset)));
        // C's streams count from 1, and POSIX's descriptors from 0.
        let file_of = |stream: u32| stream.wrapping_sub(1);
        let result = match (code, operation) {
            (0x2100, 5) => Ok(0),
            (0x2100, 11) => self.write(file_of(b), &[a as u8]).map(|_| a & 0xff),
            (0x2100, 12) => self.write(file_of(b), &self.string(a)),
            (0x2100, 18) => self.write(file_of(d), &self.bytes(a, b.saturating_mul(c))).map(|written| written / b.max(1)),
            (0x2100, 24) => self.write(1, &[a as u8]).map(|_| a & 0xff),
            (0x2100, 25) => self.write(1, &[self.string(a), b"\n".into()].concat()),
            (0x2100, 35) => self.write(file_of(a), &self.format(b, c, d)),
            (0x2100, 37) => self.write(1, &self.format(a, b, c)),
            (0x2100, 39) => Ok(self.store_string(a, b, &self.format(c, d, e))),
            (0x2100, 40) => Ok(self.store_string(a, u32::MAX, &self.format(b, c, d))),
            (0x2101, 2) if a < FIRST_FILE => Ok(0),
            (0x2101, 2) => self.slot(a).and_then(Option::take).map(|_| 0).ok_or(Errno::BAD_FILE),
            (0x2101, 15) => self.open(a, b),
            (0x2101, 16) => self.read(a, b, c),
            (0x2101, 27) => self.write(a, &self.bytes(b, c)),
            _ => self.fail(
                FaultKind::HostCall,
                format!(
                    "host call {operation} of `stop {code:#x}` is not served; the calls are the printf family, puts, \
                     putchar, fputc, fputs, fwrite, fflush, open, read, write and close"
                ),
            ),
        };
        let (value, Errno(errno)) =
            result.map_or_else(|errno| (u32::MAX, errno), |value| (value, Errno(0)));
        self.spu
            .store
            .store::<16>(block, bytemuck::cast([value, 0, 0, errno].map(u32::to_be_bytes)));
    }

    fn bytes(&self, address: u32, length: u32) -> Vec<u8> {
        let mut bytes = vec![0; length.min(self.spu.store.size()) as usize];
        self.spu.store.read(LsAddr(address), &mut bytes);
        self.spu.watch_host(address, bytes.len(), false, &self.site());
        bytes
    }

    fn string(&self, address: u32) -> Vec<u8> {
        let text = printf::c_string(&self.spu.store, address);
        self.spu.watch_host(address, text.len() + 1, false, &self.site());
        text
    }

    fn format(&self, format: u32, next_argument: u32, caller_stack: u32) -> Vec<u8> {
        printf::format(&self.spu.store, self.string(format), next_argument, caller_stack)
            .unwrap_or_else(|why| self.fail(FaultKind::HostCall, why))
    }

    fn store_string(&self, address: u32, room: u32, text: &[u8]) -> u32 {
        if let Some(most) = room.checked_sub(1) {
            let bytes = [&text[..text.len().min(most as usize)], &[0]].concat();
            self.spu.watch_host(address, bytes.len(), true, &self.site());
            self.spu.store.write(LsAddr(address), &bytes);
        }
        text.len() as u32
    }

    fn slot(&mut self, file: u32) -> Option<&mut Option<Box<dyn HostFile>>> {
        self.supervision.files.get_mut(file.checked_sub(FIRST_FILE)? as usize)
    }

    fn file(&mut self, file: u32) -> Result<&mut Box<dyn HostFile>, Errno> {
        self.slot(file).and_then(Option::as_mut).ok_or(Errno::BAD_FILE)
    }

    /// The flags are Linux's, to which newlib translates its own.
    fn open(&mut self, path: u32, flags: u32) -> Result<u32, Errno> {
        let has = |flag: u32| flags & flag != 0;
        let mode = OpenMode {
            read: !has(1),
            write: has(3),
            create: has(0x40),
            truncate: has(0x200),
            append: has(0x400),
        };
        let path = String::from_utf8_lossy(&self.string(path)).into_owned();
        let files = &mut self.supervision.files;
        files.resize_with(MAX_OPEN_FILES, || None);
        let free = files.iter().position(Option::is_none).ok_or(Errno::TOO_MANY_FILES)?;
        files[free] = Some(self.launch.files.as_ref().ok_or(Errno::DENIED)?.open(&path, mode)?);
        Ok(FIRST_FILE + free as u32)
    }

    /// Standard input is empty.
    fn read(&mut self, file: u32, address: u32, length: u32) -> Result<u32, Errno> {
        let mut bytes = self.bytes(address, length);
        let count =
            if file == 0 { 0 } else { self.file(file)?.read(&mut bytes).or(Err(Errno::IO))? };
        self.spu.watch_host(address, count, true, &self.site());
        self.spu.store.write(LsAddr(address), &bytes[..count]);
        Ok(count as u32)
    }

    fn write(&mut self, file: u32, bytes: &[u8]) -> Result<u32, Errno> {
        if let 1 | 2 = file {
            let mut state = self.state.lock();
            let printed = state.stdout.len() + state.stderr.len() + bytes.len();
            if file == 1 { &mut state.stdout } else { &mut state.stderr }.extend(bytes);
            drop(state);
            if printed > MAX_OUTPUT_BYTES {
                self.fail(
                    FaultKind::HostCall,
                    format!(
                        "the program has printed more than {} MiB; look for an endless loop",
                        MAX_OUTPUT_BYTES >> 20
                    ),
                );
            }
        } else {
            self.file(file)?.write_all(bytes).or(Err(Errno::IO))?;
        }
        Ok(bytes.len() as u32)
    }
}
