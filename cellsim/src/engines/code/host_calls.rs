//! newlib's calls to the host: `stop 0x2100` for C99 and `stop 0x2101` for POSIX.

use super::files::{Errno, Handles, HostFile, OpenFile, OpenMode};
use super::interpreter::Interpreter;
use super::printf;
use crate::{FaultKind, LsAddr};

/// The most that one SPE may print.
const MAX_OUTPUT_BYTES: usize = 64 << 20;
const MAX_OPEN_FILES: usize = 64;
const FIRST_FILE: u32 = 3;

/// Why a call has no result.
enum Refusal {
    Errno(Errno),
    /// The SPU has failed.
    Fault,
}

impl From<Errno> for Refusal {
    fn from(errno: Errno) -> Refusal {
        Refusal::Errno(errno)
    }
}

type Served<T = u32> = Result<T, Refusal>;

impl Interpreter {
    /// Serves the call whose descriptor follows the `stop` at `pc`.
    pub(super) fn host_call(&mut self, code: u32, handles: &mut Handles) {
        let descriptor = u32::from_be_bytes(self.spu.store.load(self.pc + 4));
        let (operation, block) = (descriptor >> 24, descriptor & 0xff_ffff);
        let arguments = [0, 16, 32, 48, 64]
            .map(|offset| u32::from_be_bytes(self.spu.store.load(block + offset)));
        let (value, Errno(errno)) = match self.serve((code, operation), arguments, handles) {
            Ok(value) => (value, Errno(0)),
            Err(Refusal::Errno(errno)) => (u32::MAX, errno),
            Err(Refusal::Fault) => return,
        };
        self.spu
            .store
            .store::<16>(block, bytemuck::cast([value, 0, 0, errno].map(u32::to_be_bytes)));
    }

    fn serve(
        &mut self,
        call: (u32, u32),
        [a, b, c, d, e]: [u32; 5],
        handles: &mut Handles,
    ) -> Served {
        // C's streams count from 1, and POSIX's descriptors from 0.
        let file_of = |stream: u32| stream.wrapping_sub(1);
        match call {
            (0x2100, 5) => Ok(0),
            (0x2100, 11) => self.write(file_of(b), &[a as u8], handles).map(|_| a & 0xff),
            (0x2100, 12) => self.write(file_of(b), &self.string(a)?, handles),
            (0x2100, 18) => self.write(file_of(d), &self.bytes(a, b.saturating_mul(c))?, handles).map(|written| written / b.max(1)),
            (0x2100, 24) => self.write(1, &[a as u8], handles).map(|_| a & 0xff),
            (0x2100, 25) => self.write(1, &[self.string(a)?, b"\n".into()].concat(), handles),
            (0x2100, 35) => self.write(file_of(a), &self.format(b, c, d)?, handles),
            (0x2100, 37) => self.write(1, &self.format(a, b, c)?, handles),
            (0x2100, 39) => self.store_string(a, b, &self.format(c, d, e)?),
            (0x2100, 40) => self.store_string(a, u32::MAX, &self.format(b, c, d)?),
            (0x2101, 2) if a < FIRST_FILE => Ok(0),
            (0x2101, 2) => {
                handles.0.remove(&a);
                Ok(self.files.remove(&a).map(|_| 0).ok_or(Errno::BAD_FILE)?)
            }
            (0x2101, 15) => self.open(a, b, handles),
            (0x2101, 16) => self.read(a, b, c, handles),
            (0x2101, 27) => self.write(a, &self.bytes(b, c)?, handles),
            (code, operation) => Err(self.refuse(format!(
                "host call {operation} of `stop {code:#x}` is not served; the calls are the printf family, puts, \
                 putchar, fputc, fputs, fwrite, fflush, open, read, write and close"
            ))),
        }
    }

    fn refuse(&self, why: String) -> Refusal {
        self.fail(FaultKind::HostCall, why);
        Refusal::Fault
    }

    /// A race may be a fault.
    fn check_buffer(&self, address: u32, length: usize, store: bool) -> Served<()> {
        self.spu.check_buffer(address, length, "host call", store, &self.site());
        if self.spu.outbox.is_waiting() { Err(Refusal::Fault) } else { Ok(()) }
    }

    fn bytes(&self, address: u32, length: u32) -> Served<Vec<u8>> {
        let bytes =
            self.spu.store.read_bytes(LsAddr(address), length.min(self.spu.store.size()) as usize);
        self.check_buffer(address, bytes.len(), false).map(|()| bytes)
    }

    fn string(&self, address: u32) -> Served<Vec<u8>> {
        let text = printf::c_string(&self.spu.store, address);
        self.check_buffer(address, text.len() + 1, false).map(|()| text)
    }

    fn format(&self, format: u32, next_argument: u32, caller_stack: u32) -> Served<Vec<u8>> {
        printf::format(&self.spu.store, self.string(format)?, next_argument, caller_stack)
            .map_err(|why| self.refuse(why))
    }

    fn store_string(&self, address: u32, room: u32, text: &[u8]) -> Served {
        if let Some(most) = room.checked_sub(1) {
            let bytes = [&text[..text.len().min(most as usize)], &[0]].concat();
            self.check_buffer(address, bytes.len(), true)?;
            self.spu.store.write(LsAddr(address), &bytes);
        }
        Ok(text.len() as u32)
    }

    /// Moves bytes to or from an open file, and returns how many.
    fn transfer(
        &mut self,
        number: u32,
        handles: &mut Handles,
        is_allowed: impl FnOnce(OpenMode) -> bool,
        moving: impl FnOnce(&mut dyn HostFile) -> std::io::Result<usize>,
    ) -> Result<usize, Errno> {
        let (file, files) =
            self.files.get_mut(&number).zip(self.launch.files.as_deref()).ok_or(Errno::BAD_FILE)?;
        is_allowed(file.mode).then_some(()).ok_or(Errno::BAD_FILE)?;
        let count = moving(&mut **handles.of(number, file, files)?).or(Err(Errno::IO))?;
        file.position += count as u64;
        Ok(count)
    }

    /// The flags are Linux's, to which newlib translates its own.
    fn open(&mut self, path: u32, flags: u32, handles: &mut Handles) -> Served {
        let has = |flag: u32| flags & flag != 0;
        let mode = OpenMode {
            read: !has(1),
            write: has(3),
            create: has(0x40),
            truncate: has(0x200),
            append: has(0x400),
        };
        let path = String::from_utf8_lossy(&self.string(path)?).into_owned();
        let mut numbers = (FIRST_FILE..).take(MAX_OPEN_FILES);
        let free =
            numbers.find(|number| !self.files.contains_key(number)).ok_or(Errno::TOO_MANY_FILES)?;
        handles.0.insert(free, self.launch.files.as_ref().ok_or(Errno::DENIED)?.open(&path, mode)?);
        self.files.insert(free, OpenFile { path, mode, position: 0 });
        Ok(free)
    }

    /// Standard input is empty.
    fn read(&mut self, file: u32, address: u32, length: u32, handles: &mut Handles) -> Served {
        let mut bytes = self.bytes(address, length)?;
        let count = match file {
            0 => 0,
            _ => {
                self.transfer(file, handles, |mode| mode.read, |handle| handle.read(&mut bytes))?
            }
        };
        self.check_buffer(address, count, true)?;
        self.spu.store.write(LsAddr(address), &bytes[..count]);
        Ok(count as u32)
    }

    fn write(&mut self, file: u32, bytes: &[u8], handles: &mut Handles) -> Served {
        match file {
            1 => self.stdout.extend(bytes),
            2 => self.stderr.extend(bytes),
            _ => {
                _ = self.transfer(
                    file,
                    handles,
                    |mode| mode.write,
                    |handle| handle.write_all(bytes).map(|()| bytes.len()),
                )?
            }
        }
        if self.stdout.len() + self.stderr.len() > MAX_OUTPUT_BYTES {
            return Err(self.refuse(format!(
                "the program has printed more than {} MiB; look for an endless loop",
                MAX_OUTPUT_BYTES >> 20
            )));
        }
        Ok(bytes.len() as u32)
    }
}
