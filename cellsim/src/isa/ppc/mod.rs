//! The PPE's instruction set: 64-bit PowerPC user code, with AltiVec and the Cell's additions.

mod float;
mod integer;
mod lanes;
mod operand;
mod registers;
mod row;
mod status;
mod table;
mod text;
mod transfer;

pub use registers::Registers;
pub use text::{disassemble, encode, patterns};

pub(crate) use operand::{Dependencies, Word, resource};
pub(crate) use row::{Class, Meaning, Special, Target};
pub(crate) use table::{computation, decode};
pub(crate) use transfer::{Addressing, Data};
