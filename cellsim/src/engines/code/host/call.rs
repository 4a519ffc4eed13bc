//! A call of the host that is being served, and its way into the local store.

use super::descriptors::{Handles, Refusal, Served};
use super::printf;
use crate::engines::code::interpreter::Interpreter;
use crate::{FaultKind, LsAddr};

/// A call that is being served.
pub(super) struct Call<'c> {
    pub cpu: &'c mut Interpreter,
    pub handles: &'c mut Handles,
    pub code: u32,
    /// The first 64 bits of each argument's quadword.
    pub arguments: [u64; 6],
}

/// A result of 32 bits, in the place of one of 64.
pub(super) fn in_first_word(value: u32) -> u64 {
    u64::from(value) << 32
}

impl Call<'_> {
    /// The first arguments, as 32 bits each.
    pub fn words<const N: usize>(&self) -> [u32; N] {
        std::array::from_fn(|index| (self.arguments[index] >> 32) as u32)
    }

    pub fn refuse(&self, why: String) -> Refusal {
        self.cpu.fail(FaultKind::HostCall, why);
        Refusal::Fault
    }

    pub fn unknown<T>(&self, operation: u32) -> Served<T> {
        Err(self.refuse(format!(
            "`stop {:#x}` calls the host, which has no operation {operation} for it; the word after \
             the `stop` holds `OPERATION << 24 | ARGUMENTS`, and `stop 0x2000` ends a program",
            self.code
        )))
    }

    /// A race may be a fault.
    pub fn check_buffer(&self, address: u32, length: usize, store: bool) -> Served<()> {
        self.cpu.spu.check_buffer(address, length, "host call", store, &self.cpu.site());
        if self.cpu.spu.outbox.is_waiting() { Err(Refusal::Fault) } else { Ok(()) }
    }

    /// No buffer is longer than the local store.
    pub fn clamped(&self, length: u32) -> usize {
        length.min(self.cpu.spu.store.size()) as usize
    }

    pub fn load(&self, address: u32, length: u32) -> Served<Vec<u8>> {
        let bytes = self.cpu.spu.store.read_bytes(LsAddr(address), self.clamped(length));
        self.check_buffer(address, bytes.len(), false).map(|()| bytes)
    }

    pub fn load_words<const N: usize>(&self, address: u32) -> Served<[u32; N]> {
        let bytes = self.load(address, 4 * N as u32)?;
        Ok(std::array::from_fn(|index| u32::from_be_bytes(bytes.as_chunks().0[index])))
    }

    pub fn string(&self, address: u32) -> Served<Vec<u8>> {
        let text = printf::c_string(&self.cpu.spu.store, address);
        self.check_buffer(address, text.len() + 1, false).map(|()| text)
    }

    pub fn store(&self, address: u32, bytes: &[u8]) -> Served<()> {
        let bytes = &bytes[..self.clamped(bytes.len() as u32)];
        self.check_buffer(address, bytes.len(), true)?;
        self.cpu.spu.store.write(LsAddr(address), bytes);
        Ok(())
    }

    pub fn store_words(&self, address: u32, words: &[u32]) -> Served<()> {
        self.store(address, &words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>())
    }

    pub fn store_string(&self, address: u32, text: &[u8]) -> Served<()> {
        self.store(address, &[text, &[0]].concat())
    }
}
