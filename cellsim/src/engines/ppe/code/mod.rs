//! The PPE as a processor of PowerPC code: two hardware threads on one timing model.

mod accesses;
mod branches;
mod context;
mod cpu;
mod decoded;
mod exit;
mod handlers;
mod hardware;
mod interpreter;
mod lines;
mod processor;
mod rare;
mod sharing;

pub(crate) use context::Context;
pub(crate) use exit::{Exit, Trap};
pub(crate) use lines::Code;
pub(crate) use processor::Processor;
