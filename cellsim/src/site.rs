//! Where in a program something happened.

use crate::LsAddr;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

/// Added to the address of a call, it stands for all the library code that the call runs.
pub(crate) const WITHIN_CALL: u32 = 1;

/// Turns the address of an instruction into a source line or a symbol.
pub trait Symbols: Send + Sync {
    /// Such as `sum.s:12` or `main+0x8`.
    fn describe(&self, address: LsAddr) -> String;

    /// The object that holds a data address, such as `buffer+0x10`.
    fn name_data(&self, address: LsAddr) -> Option<String>;

    /// The compiled function that an instruction belongs to.
    fn function(&self, _address: LsAddr) -> Option<String> {
        None
    }

    /// Whether the load at an address leads into a loop that stores nothing, as a wait for a flag does.
    fn polls(&self, _address: LsAddr) -> bool {
        false
    }

    /// In a compiled program, the function that holds an instruction which has no line.
    #[doc(hidden)]
    fn library_function(&self, _address: LsAddr) -> Option<String> {
        None
    }
}

/// Where in a program something happened.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Site {
    /// Not recorded.
    #[default]
    Unknown,
    /// A line of a Rust program.
    Source(&'static Location<'static>),
    /// An instruction of a machine-code program. In compiled code, library code has the address of
    /// the user's innermost call, plus 1.
    Code(LsAddr, Arc<dyn Symbols>),
}

impl Site {
    #[track_caller]
    #[inline(always)]
    pub(crate) fn caller() -> Site {
        Site::Source(Location::caller())
    }

    pub(crate) fn known(&self) -> Option<&Site> {
        (!matches!(self, Site::Unknown)).then_some(self)
    }

    /// Its line and function, if it is in compiled code.
    pub(crate) fn compiled_place(&self) -> Option<String> {
        let Site::Code(address, symbols) = self else { return None };
        symbols.function(*address).map(|_| symbols.describe(*address))
    }

    /// The symbol at a local-store address, in brackets, where the program has symbols.
    pub(crate) fn name_data(&self, address: u32) -> String {
        let Site::Code(_, symbols) = self else { return String::new() };
        symbols.name_data(LsAddr(address)).map(|name| format!(" ({name})")).unwrap_or_default()
    }

    /// A number that is equal for equal sites.
    pub(crate) fn key(&self) -> u64 {
        match self {
            Site::Unknown => 0,
            Site::Source(location) => source_key(location).into(),
            Site::Code(address, _) => address.0.into(),
        }
    }
}

/// Stands in for a code address. It leaves out the path, which differs between builds.
#[inline(always)]
pub(crate) fn source_key(location: &Location) -> u32 {
    location.line() << 8 ^ location.column()
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Site::Unknown => f.write_str("an unrecorded line"),
            Site::Source(location) => write!(f, "{}:{}", location.file(), location.line()),
            Site::Code(address, symbols) => f.write_str(&symbols.describe(*address)),
        }
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
