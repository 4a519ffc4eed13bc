//! How a run went.

use crate::{Audit, Fault, Stats};

/// How a run went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// What the PPE program returned, or why it did not.
    pub result: Result<T, Fault>,
    /// Where the cycles went, up to any fault. A native run has none.
    pub stats: Option<Stats>,
    /// Mistakes that did not end the run.
    pub warnings: Vec<Fault>,
    /// What the audit found, if there was one.
    pub audit: Option<Audit>,
    /// With [`Options::profile`](crate::Options::profile), each line of the SPE program, dearest first.
    pub profile: Vec<crate::ProfileLine>,
}

impl<T> Outcome<T> {
    /// The outcome of work that ran on the host alone.
    pub fn of_host(result: Result<T, Fault>) -> Outcome<T> {
        Outcome { result, stats: None, warnings: Vec::new(), audit: None, profile: Vec::new() }
    }

    /// Changes the result and keeps the rest.
    pub fn and_then<U>(self, change: impl FnOnce(T) -> Result<U, Fault>) -> Outcome<U> {
        Outcome {
            result: self.result.and_then(change),
            stats: self.stats,
            warnings: self.warnings,
            audit: self.audit,
            profile: self.profile,
        }
    }

    /// Changes the result and keeps the rest.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        self.and_then(|value| Ok(change(value)))
    }
}

impl<T, E> Outcome<Result<T, E>> {
    /// Brings an error that the PPE program returned to the outside.
    pub fn transpose(self) -> Result<Outcome<T>, E> {
        let Outcome { result, stats, warnings, audit, profile } = self;
        let result = match result {
            Ok(returned) => Ok(returned?),
            Err(fault) => Err(fault),
        };
        Ok(Outcome { result, stats, warnings, audit, profile })
    }
}
