//! Latency classes.

/// Instructions that share a pipe and a latency. The machine file gives the latency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Class {
    /// Adds, logic and compares.
    Fixed,
    /// Word and halfword shifts.
    Shift,
    /// Byte arithmetic.
    Byte,
    /// Single-precision arithmetic.
    Float,
    /// Integer multiplies and conversions.
    Multiply,
    /// Double-precision arithmetic.
    Double,
    /// `nop` and the halts.
    EvenControl,
    /// Shuffles and quadword shifts.
    Shuffle,
    /// Loads.
    Load,
    /// Stores.
    Store,
    /// Branch hints.
    Hint,
    /// Branches.
    Branch,
    /// Channel and special-register accesses.
    Channel,
    /// `lnop`, the stops and the syncs.
    OddControl,
}

impl Class {
    pub(crate) const COUNT: usize = Class::OddControl as usize + 1;

    /// In order of declaration.
    pub(crate) const ALL: [Class; Class::COUNT] = {
        use Class::*;
        [
            Fixed,
            Shift,
            Byte,
            Float,
            Multiply,
            Double,
            EvenControl,
            Shuffle,
            Load,
            Store,
            Hint,
            Branch,
            Channel,
            OddControl,
        ]
    };

    /// Whether the class issues to the odd pipe, pipe 1.
    #[inline(always)]
    pub const fn is_odd(self) -> bool {
        self as u8 >= Class::Shuffle as u8
    }
}
