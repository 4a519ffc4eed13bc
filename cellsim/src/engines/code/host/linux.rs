//! `stop 0x2104`: a Linux system call. Its block is seven numbers of 64 bits: the call, which the
//! result replaces, and its arguments.

use super::call::{Call, in_first_word};
use super::descriptors::{Refusal, Served};
use super::posix::*;
use super::process::USER;
use super::stdio;
use crate::engines::code::files::Errno;

const PROCESS: u32 = 1000;

// PowerPC's numbers for the calls that POSIX's list lacks.
operations! {
    GETPID = 20, GETUID = 24, RENAME = 38, GETGID = 47, GETEUID = 49, GETEGID = 50, GETPPID = 64, GETTID = 207,
}

/// Those that are served as POSIX's are, with `p` for each argument that is a pointer.
const AS_POSIX: [(u32, u32, &str); 27] = [
    (3, READ, "-p"),
    (4, WRITE, "-p"),
    (5, OPEN, "p"),
    (6, CLOSE, ""),
    (8, CREAT, "p"),
    (9, LINK, "pp"),
    (10, UNLINK, "p"),
    (12, CHDIR, "p"),
    (15, CHMOD, "p"),
    (19, LSEEK, ""),
    (33, ACCESS, "p"),
    (36, SYNC, ""),
    (39, MKDIR, "p"),
    (40, RMDIR, "p"),
    (41, DUP, ""),
    (60, UMASK, ""),
    (63, DUP2, ""),
    (83, SYMLINK, "pp"),
    (85, READLINK, "pp"),
    (92, TRUNCATE, "p"),
    (93, FTRUNCATE, ""),
    (94, FCHMOD, ""),
    (118, FSYNC, ""),
    (148, FDATASYNC, ""),
    (158, SCHED_YIELD, ""),
    (179, PREAD, "-p"),
    (180, PWRITE, "-p"),
];
/// `time`, which is served without its pointer.
const LINUX_TIME: u32 = 13;

impl Call<'_> {
    pub(super) fn linux(&mut self, block: u32) {
        let [number, arguments @ ..] = [0, 8, 16, 24, 32, 40, 48]
            .map(|at| u64::from_be_bytes(self.cpu.spu.store.load(block + at)));
        let result = match self.system_call(u32::try_from(number).unwrap_or(0), arguments) {
            Ok(value) => i64::from(value),
            Err(Refusal::Errno(Errno(errno))) => -i64::from(errno),
            Err(Refusal::Fault) => return,
        };
        self.cpu.spu.store.store(block, result.to_be_bytes());
    }

    /// Pointers are effective addresses, and only those into the SPE's own local store are followed.
    fn take_arguments(&mut self, arguments: [u64; 6], kinds: &str) -> Result<(), Errno> {
        let window = self.cpu.spu.id.local_store_window().0;
        for (index, argument) in arguments.into_iter().enumerate() {
            let own = argument
                .checked_sub(window)
                .filter(|offset| *offset < self.cpu.spu.store.size().into());
            let is_pointer = kinds.as_bytes().get(index) == Some(&b'p');
            let word = if is_pointer { own.ok_or(Errno::NOT_SERVED)? } else { argument };
            self.arguments[index] = in_first_word(word as u32);
        }
        Ok(())
    }

    fn system_call(&mut self, number: u32, arguments: [u64; 6]) -> Served {
        if let Some((_, operation, kinds)) = AS_POSIX.iter().find(|(own, ..)| *own == number) {
            self.take_arguments(arguments, kinds)?;
            return self.posix_word(*operation);
        }
        match number {
            GETPID => Ok(PROCESS),
            GETPPID => Ok(1),
            GETTID => Ok(PROCESS + 1 + self.cpu.spu.id.index() as u32),
            GETUID | GETGID | GETEUID | GETEGID => Ok(USER),
            RENAME => {
                self.take_arguments(arguments, "pp")?;
                self.stdio(stdio::RENAME)
            }
            LINUX_TIME if arguments[0] == 0 => {
                self.arguments[0] = 0;
                self.posix_word(TIME)
            }
            _ => Err(Errno::NOT_SERVED.into()),
        }
    }
}
