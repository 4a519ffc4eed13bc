//! Debugging in terms of C: its lines, calls, variables and expressions.

mod formula;
mod frames;
mod lines;
mod parse;
mod show;
mod value;
mod variables;

pub(super) use formula::Formula;
pub(super) use lines::Stride;
pub(super) use variables::Watched;
