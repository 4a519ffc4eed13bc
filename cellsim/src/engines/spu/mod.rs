//! One SPU, as both Rust programs and machine code use it.

mod channels;
pub(crate) mod core;
pub(crate) mod pipeline;
pub(crate) mod profile;
mod tally;
mod unseen;
mod watching;
