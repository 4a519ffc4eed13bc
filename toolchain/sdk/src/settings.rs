//! How to compile.

use cellsim_cc::Level;
use cellsim_core::Machine;
use cellsim_toolchain::Includes;

/// The choices that GCC's options make.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// `-O`.
    pub level: Level,
    /// `-g`: describes variables and types. Lines and functions are always kept.
    pub variables: bool,
    /// Further options for Clang, such as `-DN=4`, `-Iinclude` or `-Wall`.
    pub flags: Vec<String>,
    /// The machine that the code is scheduled for, and whose local store it must fit.
    pub machine: Machine,
    /// With [`Includes::Refused`], the source can see no file but cellsim's headers.
    pub includes: Includes,
    /// `-mfixed-range`: registers from 80 up that the code must leave alone.
    pub fixed_registers: Vec<u32>,
}

impl Settings {
    /// As for `cc --spu` with that `-O` and nothing else.
    pub fn new(level: Level) -> Settings {
        Settings {
            level,
            variables: false,
            flags: Vec::new(),
            machine: Machine::default(),
            includes: Includes::Files,
            fixed_registers: Vec::new(),
        }
    }

    pub(crate) fn is_confined(&self) -> bool {
        self.includes != Includes::Files
    }
}
