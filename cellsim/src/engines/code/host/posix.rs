//! `stop 0x2101`: the POSIX calls, by the numbers of the Cell's Linux ABI.

use super::call::{Call, in_first_word};
use super::descriptors::{FileCalls, Served};
use super::folders::FLAGS_OF_CREAT;
use super::folders::PathCalls;
use crate::engines::code::files::{Errno, FileChange};
use crate::{Activity, Cycles};

pub(super) const PAGE_BYTES: u32 = 4096;
const MAX_VECTORS: u32 = 1024;
/// No sleep ends later than this cycle, which is some months in.
const LAST_WAKING: f64 = (1u64 << 54) as f64;

/// Names each call's number.
macro_rules! operations {
    ($($name:ident = $number:literal),* $(,)?) => { $(pub(super) const $name: u32 = $number;)* };
}
pub(super) use operations;

operations! {
    ADJTIMEX = 1, CLOSE = 2, CREAT = 3, FSTAT = 4, FTOK = 5, GETPAGESIZE = 6, GETTIMEOFDAY = 7,
    KILL = 8, LSEEK = 9, LSTAT = 10, MMAP = 11, MREMAP = 12, MSYNC = 13, MUNMAP = 14, OPEN = 15,
    READ = 16, SHMAT = 17, SHM_UNLINK = 22, STAT = 23, UNLINK = 24, WAIT = 25, WAITPID = 26,
    WRITE = 27, FTRUNCATE = 28, ACCESS = 29, DUP = 30, TIME = 31, NANOSLEEP = 32, CHDIR = 33,
    FCHDIR = 34, MKDIR = 35, MKNOD = 36, RMDIR = 37, CHMOD = 38, FCHMOD = 39, CHOWN = 40,
    FCHOWN = 41, LCHOWN = 42, GETCWD = 43, LINK = 44, SYMLINK = 45, READLINK = 46, SYNC = 47,
    FSYNC = 48, FDATASYNC = 49, DUP2 = 50, LOCKF = 51, TRUNCATE = 52, MKSTEMP = 53, MKTEMP = 54,
    OPENDIR = 55, CLOSEDIR = 56, READDIR = 57, REWINDDIR = 58, SEEKDIR = 59, TELLDIR = 60,
    SCHED_YIELD = 61, UMASK = 62, UTIME = 63, UTIMES = 64, PREAD = 65, PWRITE = 66, READV = 67,
    WRITEV = 68,
}

/// What a call gives when it fails.
pub(super) fn failure(operation: u32) -> u64 {
    match operation {
        GETCWD | MKTEMP | OPENDIR | READDIR => 0,
        MMAP | MREMAP | SHMAT => u64::MAX,
        _ => in_first_word(u32::MAX),
    }
}

fn place(offset: u32) -> Result<Option<u64>, Errno> {
    u64::try_from(offset as i32).map(Some).or(Err(Errno::INVALID))
}

impl Call<'_> {
    pub(super) fn posix(&mut self, operation: u32) -> Served<u64> {
        match operation {
            MMAP | MREMAP | MSYNC | MUNMAP => self.mapping(operation),
            OPENDIR => self.open_listing(&self.path(self.words::<1>()[0])?),
            _ => self.posix_word(operation).map(in_first_word),
        }
    }

    /// The calls whose result is a word.
    pub(super) fn posix_word(&mut self, operation: u32) -> Served {
        let [a, b, c, d] = self.words();
        match operation {
            OPEN => self.open_with_flags(self.path(a)?, b, c),
            CREAT => self.open_with_flags(self.path(a)?, FLAGS_OF_CREAT, b),
            MKSTEMP => self.open_template(a),
            CLOSE => self.close(a),
            DUP => self.duplicate(a, None),
            DUP2 => self.duplicate(a, Some(b)),
            READ => self.read(a, None, b, c),
            PREAD => self.read(a, place(d)?, b, c),
            WRITE => self.write(a, None, &self.load(b, c)?),
            PWRITE => self.write(a, place(d)?, &self.load(b, c)?),
            READV | WRITEV => self.vectors(operation, a, b, c),
            LSEEK => self.seek(a, (b as i32).into(), c),
            FTRUNCATE => self.set_length(a, b),
            FSTAT => self.status(a).and_then(|status| self.store_status(b, status)),
            // Nothing is held back, and no other process takes locks.
            FSYNC | FDATASYNC | LOCKF => Ok(self.descriptor(a).map(|_| 0)?),
            SYNC | SCHED_YIELD => Ok(0),
            GETPAGESIZE => Ok(PAGE_BYTES),
            GETTIMEOFDAY | TIME | NANOSLEEP | ADJTIMEX => self.clock(operation, a, b),
            // These would reach other processes.
            FTOK | KILL | SHMAT..=SHM_UNLINK | WAIT | WAITPID => Err(Errno::NOT_SERVED.into()),
            CHOWN | FCHOWN | LCHOWN | MKNOD => Err(Errno::NOT_PERMITTED.into()),
            _ => self.posix_path(operation),
        }
    }

    fn posix_path(&mut self, operation: u32) -> Served {
        let [a, b, c] = self.words();
        match operation {
            STAT | LSTAT => {
                self.store_status(b, self.files()?.status(&self.path(a)?, operation == STAT)?)
            }
            ACCESS => self.access(&self.path(a)?, b),
            UNLINK => self.change(&self.path(a)?, FileChange::Remove),
            MKDIR => self.change(&self.path(a)?, FileChange::MakeFolder),
            RMDIR => self.change(&self.path(a)?, FileChange::RemoveFolder),
            CHMOD => self.change(&self.path(a)?, FileChange::Permissions(b & 0o777)),
            FCHMOD => self
                .path_of(a)
                .and_then(|path| self.change(&path, FileChange::Permissions(b & 0o777))),
            LINK => self.change(&self.path(b)?, FileChange::LinkTo(&self.path(a)?)),
            SYMLINK => self.change(
                &self.path(b)?,
                FileChange::PointTo(&String::from_utf8_lossy(&self.string(a)?)),
            ),
            READLINK => {
                let text = self.files()?.read_link(&self.path(a)?)?;
                let length = text.len().min(c as usize);
                self.store(b, &text.as_bytes()[..length]).map(|()| length as u32)
            }
            UTIME | UTIMES => {
                let [read, written] = match (b, operation) {
                    (0, _) => [self.time_of_day()[0]; 2],
                    (_, UTIME) => self.load_words(b)?,
                    _ => self.load_words(b).map(|[read, _, written, _]| [read, written])?,
                };
                self.change(&self.path(a)?, FileChange::Times(read.into(), written.into()))
            }
            TRUNCATE => self.truncate(self.path(a)?, b),
            MKTEMP => self.fill_template(a),
            UMASK => Ok(std::mem::replace(&mut self.cpu.process.folders.umask, a & 0o777)),
            CHDIR => self.change_folder(&self.path(a)?),
            FCHDIR => self.path_of(a).and_then(|path| self.change_folder(&path)),
            GETCWD => self.working_folder(a, b),
            CLOSEDIR => self.close_listing(),
            READDIR => self.read_listing(b),
            TELLDIR => Ok(self.listing()?.position),
            REWINDDIR | SEEKDIR => {
                self.listing()?.position = if operation == SEEKDIR { b } else { 0 };
                Ok(0)
            }
            _ => self.unknown(operation),
        }
    }

    /// `readv` and `writev`, which move no more than the size of the local store.
    fn vectors(&mut self, operation: u32, number: u32, list: u32, count: u32) -> Served {
        self.descriptor(number)?;
        if count > MAX_VECTORS {
            return Err(Errno::INVALID.into());
        }
        let mut total = 0;
        for index in 0..count {
            let [address, wanted] = self.load_words(list.wrapping_add(8 * index))?;
            let length = wanted.min(self.cpu.spu.store.size() - total);
            let moved = match operation {
                READV => self.read(number, None, address, length)?,
                _ => self.write(number, None, &self.load(address, length)?)?,
            };
            total += moved;
            if moved < wanted {
                break;
            }
        }
        Ok(total)
    }

    /// The seconds and microseconds since the simulated machine started.
    fn time_of_day(&self) -> [u32; 2] {
        let microseconds =
            (self.cpu.spu.machine.seconds(Cycles(self.cpu.spu.now().0)) * 1e6) as u64;
        [(microseconds / 1_000_000) as u32, (microseconds % 1_000_000) as u32]
    }

    fn clock(&mut self, operation: u32, a: u32, b: u32) -> Served {
        let now = self.time_of_day();
        let store_unless_null = |address, words: &[u32]| {
            if address == 0 { Ok(()) } else { self.store_words(address, words) }
        };
        match operation {
            TIME => store_unless_null(a, &now[..1]).map(|()| now[0]),
            GETTIMEOFDAY => {
                store_unless_null(a, &now).and_then(|()| store_unless_null(b, &[0, 0])).map(|()| 0)
            }
            // `struct timex` starts with what to set, and has the time after eight more words.
            ADJTIMEX if self.load_words(a)? != [0] => Err(Errno::NOT_PERMITTED.into()),
            ADJTIMEX => self.store_words(a, &[&[0; 9][..], &now].concat()).map(|()| 0),
            _ => {
                let [seconds, nanoseconds] = self.load_words(a)?;
                let length = f64::from(seconds) + f64::from(nanoseconds) * 1e-9;
                let cycles = (length / self.cpu.spu.machine.seconds(Cycles(1))).round();
                if (seconds as i32) < 0
                    || nanoseconds >= 1_000_000_000
                    || self.cpu.spu.now().0 as f64 + cycles > LAST_WAKING
                {
                    return Err(Errno::INVALID.into());
                }
                self.cpu.spu.pipeline.stall(Activity::ChannelOther, cycles as u64);
                Ok(0)
            }
        }
    }
}
