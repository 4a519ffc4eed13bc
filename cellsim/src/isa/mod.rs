//! The SPU instruction set.

mod double;
mod encoding;
mod fpscr;
mod quad;
mod single;
mod table;

pub use encoding::{Field, Instruction, Operand};
pub use quad::Quad;
pub use table::Op;

pub(crate) use encoding::Form;
pub(crate) use fpscr::Fpscr;
pub(crate) use quad::host_is_supported;
#[doc(hidden)]
pub use table::si;
pub(crate) use table::{dispatch, ops};

pub(crate) use sealed::Meaning;

mod sealed {
    use super::{Fpscr, Op, Quad};

    /// What a computing instruction does.
    pub trait Meaning {
        const OP: Op;
        fn apply(a: Quad, b: Quad, c: Quad, immediate: i32, fpscr: &Fpscr) -> Quad;
    }
}

/// Code that is specialised for each computing instruction.
pub(crate) trait Visitor {
    type Output;

    fn visit<M: Meaning>(self) -> Self::Output;
}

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

    /// Whether the class issues to the odd pipe, pipe 1.
    #[inline(always)]
    pub const fn is_odd(self) -> bool {
        self as u8 >= Class::Shuffle as u8
    }
}

struct Info {
    op: Op,
    mnemonic: &'static str,
    form: Form,
    opcode: u16,
    class: Class,
}

impl Op {
    /// Every instruction.
    pub fn all() -> impl Iterator<Item = Op> {
        table::TABLE.iter().map(|info| info.op)
    }

    #[inline(always)]
    const fn info(self) -> &'static Info {
        &table::TABLE[self as usize]
    }

    /// The name in GNU assembly.
    pub const fn mnemonic(self) -> &'static str {
        self.info().mnemonic
    }

    /// The latency class.
    #[inline(always)]
    pub const fn class(self) -> Class {
        self.info().class
    }

    /// Whether only the PowerXCell 8i has the instruction.
    pub const fn needs_double_compares(self) -> bool {
        matches!(self, Op::Dfceq | Op::Dfcgt | Op::Dfcmeq | Op::Dfcmgt | Op::Dftsv)
    }
}
