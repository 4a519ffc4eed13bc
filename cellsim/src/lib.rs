//! A cycle-approximate Cell Broadband Engine.
//!
//! Write a [`PpeProgram`](program::PpeProgram) and a [`SpeProgram`](program::SpeProgram) and give
//! them to [`run`], or give SPU machine code to [`exec::exec`]. A [`Session`] runs either in steps.
//! The library has no global state and does no input or output.

pub mod config;
pub mod dma;
pub mod event;
pub mod exec;
pub mod isa;
pub mod process;
pub mod program;

mod address_map;
mod backend;
mod breakdown;
mod channel;
mod check;
mod engines;
mod fault;
mod local_store;
mod machine;
mod memory;
mod monitor;
mod options;
mod os;
mod outcome;
mod replay;
mod run;
mod session;
mod site;
mod stats;
mod units;

pub use address_map::{LINE_BYTES, register};
#[doc(hidden)]
pub use backend::lone::LoneSpe;
pub use breakdown::{Activity, Work};
pub use channel::{Channel, event_bit};
pub use check::audit::Audit;
pub use config::Machine;
pub use engines::spu::profile::ProfileLine;
pub use fault::{Fault, FaultKind};
pub use machine::view::{QueuedCommand, Queues};
pub use memory::MainMemory;
pub use monitor::Monitor;
pub use options::Options;
pub use outcome::Outcome;
pub use replay::replay;
pub use run::run;
pub use session::Spu;
pub use session::running::{Session, Status};
pub use session::snapshot::Snapshot;
pub use stats::{Ledger, Phase, Stats};
pub use units::{CoreId, Cycle, Cycles, DmaId, EffAddr, LsAddr, SpeId, Tag, ThreadId};

use site::Site;
