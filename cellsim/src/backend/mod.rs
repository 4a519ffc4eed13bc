//! The back ends that a Rust program can run on.

pub(crate) mod audit;
mod direct;
pub(crate) mod loading;
pub(crate) mod lone;
pub(crate) mod native;
pub(crate) mod ppe;
pub(crate) mod spe;
