//! A PowerPC program, and what it finds when it starts.

use crate::engines::code::files::HostFiles;
use crate::engines::code::image::Image;
use crate::isa::ppc::disassemble;
use crate::site::{Symbols, WITHIN_CALL};
use crate::{EffAddr, LsAddr};
use std::sync::Arc;

/// A part of a program that is loaded as one piece.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    /// Where it starts.
    pub address: EffAddr,
    /// Its first bytes. The rest are zeros.
    pub bytes: Vec<u8>,
    /// Its whole length.
    pub size: u64,
    /// Whether the program may store to it.
    pub is_writable: bool,
    /// Whether it may be run.
    pub is_code: bool,
}

impl Segment {
    /// Code that may also be written.
    pub fn new(address: EffAddr, bytes: Vec<u8>) -> Segment {
        Segment { address, size: bytes.len() as u64, bytes, is_writable: true, is_code: true }
    }
}

/// A statically linked program for PowerPC Linux.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Executable {
    /// Its name, entry, symbols and lines. The addresses in it are effective ones.
    pub image: Arc<Image>,
    /// Whether it is a 64-bit program, of the second ELF ABI.
    pub is_64_bit: bool,
    /// What is loaded.
    pub segments: Vec<Segment>,
    /// Where its ELF program headers are, once it is loaded.
    pub headers: EffAddr,
    /// How many there are.
    pub header_count: u32,
}

impl Executable {
    /// With no segment yet.
    pub fn new(image: Arc<Image>, is_64_bit: bool) -> Executable {
        Executable { image, is_64_bit, segments: Vec::new(), headers: EffAddr(0), header_count: 0 }
    }

    fn word_at(&self, address: u32) -> Option<u32> {
        self.segments.iter().find_map(|segment| {
            let offset = u64::from(address).checked_sub(segment.address.0)?;
            segment.bytes.get(offset as usize..)?.first_chunk().copied().map(u32::from_be_bytes)
        })
    }

    /// Whether some way from `address` comes back to `way`, or to itself, before any store.
    fn loops_without_storing(&self, address: u32, way: &mut Vec<u32>, steps: &mut u32) -> bool {
        let Some(word) = self.word_at(address).filter(|_| *steps > 0) else { return false };
        *steps -= 1;
        let (next, calls) = (address.wrapping_add(4), word & 1 == 1);
        let to = |bits: u32| {
            address.wrapping_add_signed((word << (32 - bits)) as i32 >> (32 - bits) & !3)
        };
        let onwards = match word >> 26 {
            _ if way.contains(&address) => return true,
            _ if disassemble(word, address).starts_with("st") => return false,
            16 if !calls => vec![to(16), next],
            18 if !calls => vec![to(26)],
            // `blr` and `bctr`
            19 if word & 0x0280_03ff == 0x0280_0020 => return false,
            _ => vec![next],
        };
        way.push(address);
        let loops = onwards.into_iter().any(|own| self.loops_without_storing(own, way, steps));
        way.pop();
        loops
    }

    /// The name of the function that a `bl` calls.
    fn callee(&self, call: u32) -> Option<String> {
        let word = self.word_at(call).filter(|word| word & 0xfc00_0003 == 0x4800_0001)?;
        let distance = (word << 6) as i32 >> 6;
        // In a 64-bit program, a call enters its function after the first instructions.
        let name = self.image.name_of(LsAddr(call.wrapping_add_signed(distance & !3)))?;
        Some(name.split('+').next()?.trim_start_matches('_').into())
    }

    fn library_function(&self, site: LsAddr) -> Option<String> {
        self.callee(Some(site.0).filter(|site| site & WITHIN_CALL != 0)? & !WITHIN_CALL)
    }
}

impl Symbols for Executable {
    fn describe(&self, address: LsAddr) -> String {
        let place = self.image.place_of(LsAddr(address.0 & !WITHIN_CALL));
        match self.library_function(address) {
            Some(callee) => format!("{place}, inside {callee}"),
            None => place,
        }
    }

    fn function(&self, address: LsAddr) -> Option<String> {
        let own = || self.image.function(LsAddr(address.0 & !WITHIN_CALL));
        self.library_function(address).or_else(own)
    }

    fn polls(&self, address: LsAddr) -> bool {
        self.loops_without_storing(address.0 & !WITHIN_CALL, &mut Vec::new(), &mut 48)
    }

    fn name_data(&self, address: LsAddr) -> Option<String> {
        self.image.name_of(address)
    }
}

/// What a process needs from outside the simulator, besides files.
pub trait Host: Send + Sync {
    /// Reads the ELF file of an SPU program, or says why it is none.
    fn read_spu_program(&self, elf: &[u8]) -> Result<Arc<Image>, String>;

    /// Reads standard input from `position` on, and gives how many bytes it got: 0 at the end. It may
    /// block. After a snapshot is restored, it is asked for the same place again.
    fn read_input(&self, _position: u64, _into: &mut [u8]) -> usize {
        0
    }

    /// Hears each write to standard output, which is stream 1, and to standard error, which is 2.
    fn printed(&self, _stream: u8, _bytes: &[u8]) {}
}

/// A PowerPC program with what it finds when it starts.
#[derive(Clone)]
#[non_exhaustive]
pub struct Process {
    /// The program.
    pub executable: Arc<Executable>,
    /// Its name, and then its arguments.
    pub arguments: Vec<Vec<u8>>,
    /// Entries such as `NAME=value`.
    pub environment: Vec<Vec<u8>>,
    /// The files that it and its SPU programs may open. Without them it reaches none.
    pub files: Option<Arc<dyn HostFiles>>,
    /// Without one it can load no SPU program, and its standard input is empty.
    pub host: Option<Arc<dyn Host>>,
    /// As [`Launch::warn_unaligned`](crate::exec::Launch::warn_unaligned).
    pub warn_unaligned: bool,
}

impl Process {
    /// With its name as its only argument.
    pub fn new(executable: Arc<Executable>) -> Process {
        let (arguments, environment) = (vec![executable.image.name.clone().into()], Vec::new());
        Process {
            executable,
            arguments,
            environment,
            files: None,
            host: None,
            warn_unaligned: false,
        }
    }
}
