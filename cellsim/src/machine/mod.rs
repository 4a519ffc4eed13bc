//! Everything between the cores: the event kernel, the MFCs, the bus, memory and the mailboxes.
//! It knows no instruction.

mod agenda;
mod channels;
mod contexts;
mod dispatch;
mod fabric;
mod job;
pub(crate) mod kernel;
pub(crate) mod mapping;
pub(crate) mod mfc;
mod misses;
mod ppe_actions;
mod registers;
pub(crate) mod request;
mod route;
mod spe_unit;
pub(crate) mod view;
mod waits;
