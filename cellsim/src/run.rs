//! Running Rust programs from start to end.

use crate::backend::native;
use crate::program::backend::Surroundings;
use crate::program::{PpeProgram, SpeProgram};
use crate::{MainMemory, Options, Outcome, Session};

/// Runs `master` on the PPE and `worker` on each SPE, or both natively.
///
/// A mistake of either program comes back as a [`Fault`](crate::Fault). A panic in one is passed on.
///
/// ```
/// use cellsim_core::program::*;
/// use cellsim_core::{Machine, Options, run};
///
/// struct Double;
///
/// impl SpeProgram for Double {
///     const CODE_BYTES: u32 = 128;
///
///     async fn run<S: Spe>(&self, spe: &S) {
///         let word = spe.spu_read_in_mbox().await;
///         spe.spu_write_out_mbox(word + word).await;
///     }
/// }
///
/// impl PpeProgram for Double {
///     type Output = u32;
///
///     async fn run<P: Ppe>(self, ppe: &P) -> u32 {
///         ppe.send(0, 21).await;
///         ppe.reveal(ppe.receive(0).await)
///     }
/// }
///
/// for options in [Options::simulated(Machine::default(), 1), Options::native(1)] {
///     assert_eq!(run(&options, Double, &Double).result, Ok(42));
/// }
/// ```
pub fn run<P: PpeProgram, S: SpeProgram>(
    options: &Options,
    master: P,
    worker: &S,
) -> Outcome<P::Output> {
    if let Err(fault) = options.check() {
        return Outcome::of_host(Err(fault));
    }
    if !options.native {
        return Session::run_on_threads(options, master, worker).finish().outcome;
    }
    let memory = &MainMemory::new(MainMemory::MAX_BYTES);
    let surroundings = Surroundings {
        machine: &options.machine,
        memory,
        monitor: &options.monitor,
        launches: &[],
    };
    let workers = options.threads.clamp(1, Options::MAX_NATIVE_WORKERS);
    Outcome::of_host(native::run(surroundings, workers, master, worker))
}
