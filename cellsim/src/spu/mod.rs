//! One SPU, as both front ends see it: Rust programs and machine code.

mod commands;
mod core;
mod local_store;
mod pipeline;
mod races;

pub(crate) use self::core::{SpuCore, SpuSetup};
pub(crate) use commands::{AddressSpace, Commands, EVERY_LIST};
pub(crate) use local_store::LocalStore;
pub(crate) use pipeline::{Clock, Pipeline};
