//! A cycle-approximate Cell Broadband Engine.
//!
//! Write a [`PpeProgram`](program::PpeProgram) and a [`SpeProgram`](program::SpeProgram) and give
//! them to [`run`]. The library has no global state and does no input or output.

pub mod config;
pub mod dma;
pub mod event;
pub mod exec;
pub mod isa;
pub mod program;

mod backend;
mod breakdown;
mod channel;
mod fault;
mod machine;
mod memory;
mod monitor;
mod ppe;
mod profile;
mod run;
mod spu;
mod stats;
mod units;

pub use backend::audit::Audit;
pub use breakdown::{Activity, Work};
pub use channel::{Channel, event_bit};
pub use config::Machine;
pub use fault::{Fault, FaultKind};
pub use machine::replay::replay;
pub use memory::{LINE_BYTES, MainMemory, register};
pub use monitor::Monitor;
pub use profile::ProfileLine;
pub use run::{Options, Outcome, run};
pub use stats::{Ledger, Phase, Stats};
pub use units::{CoreId, Cycle, Cycles, DmaId, EffAddr, LsAddr, SpeId, Tag};

use fault::Site;
