//! A run that can be paused, looked at, copied and restored.

mod cores;
mod inspecting;
pub(crate) mod running;
pub(crate) mod snapshot;
mod starting;

pub use inspecting::Spu;
