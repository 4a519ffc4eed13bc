//! The memory flow controller, whichever engine or processor gives it a command.

mod atomics;
pub(crate) mod commands;
mod copying;
mod proxy;
pub(super) mod queue;
mod transfers;
