//! The PPE as a processor of PowerPC code: two hardware threads on one timing model.

mod accesses;
mod branches;
mod context;
mod cpu;
mod decoded;
mod exit;
mod hardware;
mod interpreter;
mod processor;
mod sharing;

pub(crate) use context::Context;
pub(crate) use decoded::Code;
pub(crate) use exit::{Exit, Trap};
pub(crate) use processor::Processor;
