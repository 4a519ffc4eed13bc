//! Mars: MapReduce on SPEs, after He, Fang, Luo, Govindaraju and Wang (2008).
//!
//! Implement [`MapReduce`] and give it to a [`Pipeline`]. `docs/mars.md` walks through an example.

mod answer;
mod apps;
mod baseline;
mod command;
mod corpus;
mod input;
mod job;
mod matrix;
mod pipeline;
mod ppe;
mod problem;
mod report;
mod settings;
mod spe;
mod synthetic;
mod task;
mod tuned;

pub(crate) use command::Mars;
pub use input::{Input, number};
pub use job::{Cut, MapReduce, Sort};
pub use pipeline::{Pipeline, Summary};
pub use settings::{Division, Kernel, Settings, Transfers};
pub use spe::{Buffer, Bytes, Chunk, Counter, Emitter, Str, Values};
