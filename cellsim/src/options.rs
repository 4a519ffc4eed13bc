//! Where and how to run.

use crate::config::Machine;
use crate::event::Observer;
use crate::{Cycle, Cycles, Fault, FaultKind, Monitor};
use std::sync::Arc;

/// Where and how to run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The machine. A native run takes only the local store's size from it.
    pub machine: Machine,
    /// SPEs to use. With 0, the PPE does the workers' job.
    pub spes: usize,
    /// Host threads in place of the simulated machine.
    pub native: bool,
    /// The native workers, or the threads that drive the simulation. No simulated figure depends on it.
    pub threads: usize,
    /// Stops a simulation that goes on for longer.
    pub max_cycles: Option<Cycles>,
    /// Makes a DMA race a fault.
    pub strict: bool,
    /// Looks for races, unwritten registers and overwritten code. It changes no cycle or result.
    pub checks: bool,
    /// Compiles hot SPU machine code for the host, if that is x86-64 with AVX2. It changes no cycle or result.
    pub jit: bool,
    /// Audits the SPE program.
    pub audit: bool,
    /// Attributes the SPEs' cycles to source lines. That slows the run.
    pub profile: bool,
    /// Also tells the observer of every SPE instruction in this window. That slows the whole run.
    pub detail: Option<std::ops::Range<Cycle>>,
    /// Hears every event of a simulated run.
    pub observer: Option<Arc<std::sync::Mutex<dyn Observer>>>,
    /// Shows the run's progress.
    pub monitor: Arc<Monitor>,
}

impl Options {
    /// The most workers in a native run.
    pub const MAX_NATIVE_WORKERS: usize = 32;

    /// Simulates `spes` SPEs of `machine`, on one host thread.
    pub fn simulated(machine: Machine, spes: usize) -> Options {
        let monitor = Arc::default();
        Options {
            machine,
            spes,
            native: false,
            threads: 1,
            max_cycles: None,
            strict: false,
            checks: true,
            jit: true,
            audit: false,
            profile: false,
            detail: None,
            observer: None,
            monitor,
        }
    }

    /// Runs natively with `threads` workers.
    pub fn native(threads: usize) -> Options {
        Options { native: true, threads, ..Options::simulated(Machine::default(), 0) }
    }

    /// Refuses options that cannot run.
    pub fn check(&self) -> Result<(), Fault> {
        let refuse = |message: String| Err(Fault::new(FaultKind::Unsupported, message));
        if !crate::isa::host_is_supported() {
            return refuse("this processor lacks SSSE3, which cellsim needs on x86-64".into());
        }
        if let Err(error) = self.machine.check() {
            return refuse(error.message);
        }
        let (name, count) = (&self.machine.name, self.machine.spe_count());
        if !self.native && self.spes > count {
            return refuse(format!(
                "machine `{name}` has {count} SPEs, not {}; use fewer, a machine such as `qs20`, or --set spe.per_chip=N",
                self.spes
            ));
        }
        Ok(())
    }

    pub(crate) fn sees_every_instruction(&self) -> bool {
        self.profile || self.detail.is_some()
    }

    pub(crate) fn limit(&self) -> Cycle {
        // Far beyond any run, and low enough for fractions of a cycle to fit 64 bits.
        const FOREVER: u64 = 1 << 54;
        Cycle(self.max_cycles.map_or(FOREVER, |cycles| cycles.0.min(FOREVER)))
    }
}
