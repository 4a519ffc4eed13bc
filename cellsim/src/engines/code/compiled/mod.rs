//! Hot code, compiled for the host.
//!
//! A block's host code does what its instructions do, and nothing about their timing. Timing is
//! remembered: a node is a block with the state of the pipeline before it, and an edge says what
//! running the block cost and which node came next. The interpreter's own handlers work each edge
//! out, the first time that it is taken. So both ways give the same cycles.

#![allow(
    clippy::useless_conversion,
    reason = "the assembler's macro converts each register's number"
)]

mod block;
mod emitter;
mod floats;
mod graph;
mod meanings;
mod running;
mod runtime;
mod timing;
mod vectors;

pub(super) use running::Compiled;
