//! The interpreter of SPU machine code.

mod branches;
mod cache;
#[cfg_attr(not(target_arch = "x86_64"), path = "compiled/absent.rs")]
mod compiled;
mod decoded;
pub(crate) mod engine;
mod fetch;
pub(crate) mod files;
mod handlers;
pub(crate) mod helpers;
pub(crate) mod host;
pub(crate) mod image;
pub(crate) mod interpreter;
pub(crate) mod launch;
pub(crate) mod lending;
pub(crate) mod listing;
mod mistakes;
mod polling;
pub(crate) mod probe;
mod spin_loops;
mod stepping;
mod supervisor;
pub(crate) mod tenancy;
