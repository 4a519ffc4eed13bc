//! What executes: SPU machine code, Rust programs behind one adapter, and the PPE that serves
//! mailboxes. Each runs ahead on its own clock until it needs the machine.

pub(crate) mod adapter;
pub(crate) mod code;
pub(crate) mod engine;
pub(crate) mod log;
pub(crate) mod mail;
pub(crate) mod outbox;
pub(crate) mod ppe;
pub(crate) mod scheduler;
pub(crate) mod shared;
pub(crate) mod spu;
pub(crate) mod unwinding;
