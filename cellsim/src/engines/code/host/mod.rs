//! newlib's calls to the host. The word after the `stop` has the operation and the address of its
//! arguments, one in each quadword. The result replaces the first, with errno in its last word.

mod call;
pub(crate) mod descriptors;
pub(crate) mod folders;
mod heap;
mod linux;
mod paths;
mod posix;
mod printf;
pub(super) mod process;
mod scanf;
mod stdio;

use call::{Call, in_first_word};
pub(super) use descriptors::Handles;
use descriptors::Refusal;

use super::files::Errno;
use super::interpreter::Interpreter;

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
