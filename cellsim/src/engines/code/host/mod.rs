//! newlib's calls to the host. The word after the `stop` has the operation and the address of its
//! arguments, one in each quadword. The result replaces the first, with errno in its last word.

pub(crate) mod descriptors;
pub(crate) mod folders;
mod heap;
mod linux;
mod paths;
mod posix;
mod printf;
mod scanf;
mod stdio;

pub(super) use descriptors::Handles;
use descriptors::{Refusal, Served};

use super::files::Errno;
use super::interpreter::Interpreter;
use crate::{FaultKind, LsAddr};

const C99: u32 = 0x2100;
const POSIX: u32 = 0x2101;
const LINUX: u32 = 0x2104;
const MAIN_MEMORY: u32 = 0x2105;

/// Whether a stop code asks the host for something, and is no end of the program.
pub(super) fn is_host_call(code: u32) -> bool {
    code >> 8 == C99 >> 8
}

/// Whether the simulator serves a stop code of a context, where libspe2 serves the rest.
pub(super) fn is_newlib_call(code: u32) -> bool {
    matches!(code, C99 | POSIX | LINUX)
}

/// What the host keeps for one SPE's program. It is plain data, which a snapshot can hold.
#[derive(Clone, Default)]
pub(super) struct Process {
    descriptors: descriptors::Descriptors,
    folders: folders::Folders,
    listings: paths::Listings,
    heap: heap::Heap,
}

/// A call that is being served.
struct Call<'c> {
    cpu: &'c mut Interpreter,
    handles: &'c mut Handles,
    code: u32,
    /// The first 64 bits of each argument's quadword.
    arguments: [u64; 6],
}

/// A result of 32 bits, in the place of one of 64.
fn in_first_word(value: u32) -> u64 {
    u64::from(value) << 32
}

impl Interpreter {
    /// Serves the call whose descriptor follows the `stop` at `pc`.
    pub(super) fn host_call(&mut self, code: u32, handles: &mut Handles) {
        let descriptor = u32::from_be_bytes(self.spu.store.load(self.pc + 4));
        let (operation, block) = (descriptor >> 24, descriptor & 0xff_ffff);
        let arguments =
            [0, 16, 32, 48, 64, 80].map(|at| u64::from_be_bytes(self.spu.store.load(block + at)));
        let mut call = Call { cpu: self, handles, code, arguments };
        let (served, failed) = match code {
            C99 => (call.stdio(operation).map(in_first_word), stdio::failure(operation)),
            POSIX => (call.posix(operation), posix::failure(operation)),
            LINUX => return call.linux(block),
            MAIN_MEMORY => (call.allocation(operation), 0),
            _ => (call.unknown(operation), 0),
        };
        let (value, Errno(errno)) = match served {
            Ok(value) => (value, Errno(0)),
            Err(Refusal::Errno(errno)) => (failed, errno),
            Err(Refusal::Fault) => return,
        };
        self.spu.store.store(block, (u128::from(value) << 64 | u128::from(errno)).to_be_bytes());
    }
}

impl Call<'_> {
    /// The first arguments, as 32 bits each.
    fn words<const N: usize>(&self) -> [u32; N] {
        std::array::from_fn(|index| (self.arguments[index] >> 32) as u32)
    }

    fn refuse(&self, why: String) -> Refusal {
        self.cpu.fail(FaultKind::HostCall, why);
        Refusal::Fault
    }

    fn unknown<T>(&self, operation: u32) -> Served<T> {
        Err(self.refuse(format!(
            "`stop {:#x}` calls the host, which has no operation {operation} for it; the word after \
             the `stop` holds `OPERATION << 24 | ARGUMENTS`, and `stop 0x2000` ends a program",
            self.code
        )))
    }

    /// A race may be a fault.
    fn check_buffer(&self, address: u32, length: usize, store: bool) -> Served<()> {
        self.cpu.spu.check_buffer(address, length, "host call", store, &self.cpu.site());
        if self.cpu.spu.outbox.is_waiting() { Err(Refusal::Fault) } else { Ok(()) }
    }

    /// No buffer is longer than the local store.
    fn clamped(&self, length: u32) -> usize {
        length.min(self.cpu.spu.store.size()) as usize
    }

    fn load(&self, address: u32, length: u32) -> Served<Vec<u8>> {
        let bytes = self.cpu.spu.store.read_bytes(LsAddr(address), self.clamped(length));
        self.check_buffer(address, bytes.len(), false).map(|()| bytes)
    }

    fn load_words<const N: usize>(&self, address: u32) -> Served<[u32; N]> {
        let bytes = self.load(address, 4 * N as u32)?;
        Ok(std::array::from_fn(|index| u32::from_be_bytes(bytes.as_chunks().0[index])))
    }

    fn string(&self, address: u32) -> Served<Vec<u8>> {
        let text = printf::c_string(&self.cpu.spu.store, address);
        self.check_buffer(address, text.len() + 1, false).map(|()| text)
    }

    fn store(&self, address: u32, bytes: &[u8]) -> Served<()> {
        let bytes = &bytes[..self.clamped(bytes.len() as u32)];
        self.check_buffer(address, bytes.len(), true)?;
        self.cpu.spu.store.write(LsAddr(address), bytes);
        Ok(())
    }

    fn store_words(&self, address: u32, words: &[u32]) -> Served<()> {
        self.store(address, &words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>())
    }

    fn store_string(&self, address: u32, text: &[u8]) -> Served<()> {
        self.store(address, &[text, &[0]].concat())
    }
}
