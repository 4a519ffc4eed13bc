//! The two halves of a program.

use super::ppe::Ppe;
use super::spe::Spe;

/// The code that every worker runs, from the start of the run.
///
/// Its fields become constants in the code. Data, and sizes that depend on it, must arrive by
/// mailbox or DMA; the audit catches code that grows with the input.
pub trait SpeProgram: Sync {
    /// The local store that the code takes. The audit checks that it is enough.
    const CODE_BYTES: u32;

    /// Whether SPEs transfer to or from each other's local stores. Such a run uses one host thread,
    /// and cannot be native.
    const SHARES_LOCAL_STORES: bool = false;

    /// The program.
    fn run<S: Spe>(&self, spe: &S) -> impl Future<Output = ()>;
}

/// The master, which prepares main memory, directs the workers and gives the result.
pub trait PpeProgram {
    /// The result.
    type Output;

    /// Whether the simulated PPE is one more worker, the last. It runs before the master waits.
    fn works_too(&self) -> bool {
        false
    }

    /// The program. The run ends when it and every worker have returned.
    fn run<P: Ppe>(self, ppe: &P) -> impl Future<Output = Self::Output>;
}
