//! The SPU instruction set, and in [`ppc`] the PPE's.

pub mod ppc;

mod class;
mod double;
mod encoding;
mod form;
mod fpscr;
mod quad;
mod single;
mod table;

pub use class::Class;
pub use encoding::Instruction;
pub use form::{Field, Operand};
pub use quad::Quad;
pub use table::Op;

/// A released path. The intrinsics belong to [`program`](crate::program).
#[doc(hidden)]
pub use crate::program::si;

pub(crate) use fpscr::Fpscr;
pub(crate) use quad::host_is_supported;
pub(crate) use table::{Meaning, Visitor, dispatch, for_each_computing, ops};
