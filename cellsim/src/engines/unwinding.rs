//! How a Rust program leaves its own loops once its run is over. Machine code never unwinds.

use crate::{Fault, FaultKind};

/// The payload that unwinds a core's program out of its synchronous loops after a fault.
struct Abandoned;

/// Leaves the running program. The fault has been reported already.
pub(crate) fn abandon() -> ! {
    std::panic::resume_unwind(Box::new(Abandoned))
}

/// Runs part of a program, giving `None` if it was abandoned. A real panic goes on.
pub(crate) fn unless_abandoned<T>(part: impl FnOnce() -> T) -> Option<T> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(part)) {
        Ok(value) => Some(value),
        Err(payload) if payload.is::<Abandoned>() => None,
        Err(payload) => std::panic::resume_unwind(payload),
    }
}

pub(crate) fn foreign_future() -> Fault {
    Fault::new(FaultKind::Unsupported, "a program awaited something other than its own processor")
}
