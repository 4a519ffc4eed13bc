//! Running a program.

use crate::backend::audit::{Audit, Audited};
use crate::backend::native;
use crate::backend::ppe::{Desk, SimulatedPpe};
use crate::backend::spe::{OnSpu, SimulatedSpe};
use crate::config::Machine;
use crate::event::{Action, Observer};
use crate::machine::scheduler::{Hub, Link, Task};
use crate::machine::{Kernel, Setup};
use crate::ppe::PpeCore;
use crate::program::space::Allocator;
use crate::program::{PpeProgram, SpeProgram};
use crate::spu::{AddressSpace, LocalStore, SpuCore, SpuSetup};
use crate::{CoreId, Cycle, Cycles, Fault, FaultKind, MainMemory, Monitor, Site, SpeId, Stats};
use parking_lot::Mutex;
use std::cell::Cell;
use std::pin::Pin;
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
    pub const MAX_NATIVE_WORKERS: usize = native::MAX_WORKERS;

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
                "machine `{name}` has {count} SPEs, not {}; use fewer, or a machine such as `qs20`",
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
    /// With [`Options::profile`], each line of the SPE program, dearest first.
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

/// What every core of a run can see.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) memory: &'a MainMemory,
    pub(crate) monitor: &'a Monitor,
    /// Empty unless the SPEs run machine code.
    pub(crate) launches: &'a crate::exec::Launches,
}

pub(crate) fn foreign_future() -> Fault {
    Fault::new(FaultKind::Unsupported, "a program awaited something other than its own processor")
}

pub(crate) type Program<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

/// One simulation, whatever its cores run.
pub(crate) struct Simulation<'a> {
    options: &'a Options,
    memory: Arc<MainMemory>,
    hub: Arc<Hub>,
    threads: usize,
    lockstep: bool,
    profile: Arc<crate::profile::Lines>,
}

impl<'a> Simulation<'a> {
    pub fn new(options: &'a Options, lockstep: bool) -> Simulation<'a> {
        let memory = Arc::new(MainMemory::new(options.machine.memory_bytes()));
        let kernel = Kernel::new(Setup::new(options, Arc::clone(&memory), lockstep));
        let threads = if lockstep { 1 } else { options.threads.clamp(1, options.spes.max(1)) };
        Simulation {
            options,
            memory,
            hub: Hub::new(kernel, threads),
            threads,
            lockstep,
            profile: Arc::default(),
        }
    }

    pub fn shared(&self) -> Shared<'_> {
        Shared {
            machine: &self.options.machine,
            memory: &self.memory,
            monitor: &self.options.monitor,
            launches: &[],
        }
    }

    pub fn memory(&self) -> Arc<MainMemory> {
        Arc::clone(&self.memory)
    }

    /// Runs `master` on the PPE and the program that `worker` gives on each SPE.
    pub fn run<'p, T>(
        &self,
        master: impl AsyncFnOnce(&PpeCore) -> T,
        worker: &(dyn Fn(SpeId, SpuCore) -> Program<'p> + Sync),
    ) -> Outcome<T> {
        let output = Cell::new(None);
        let link = Link::new(CoreId::Ppe, &self.hub);
        let core = PpeCore::new(&self.options.machine.ppe, link.clone(), self.options.limit());
        let program = Box::pin(async {
            output.set(Some(master(&core).await));
            core.send(Action::Finish, Site::Unknown, true);
        });
        std::thread::scope(|scope| {
            for thread in 1..self.threads {
                scope.spawn(move || self.drive(thread, Vec::new(), worker));
            }
            self.drive(0, vec![Task { link, program }], worker);
        });
        let (stats, warnings, fault) = self.hub.kernel.lock().take_results();
        let result = fault.map_or_else(|| output.take().ok_or_else(foreign_future), Err);
        let mut profile: Vec<_> = std::mem::take(&mut *self.profile.lock()).into_values().collect();
        profile.sort_by_key(|line| std::cmp::Reverse(line.breakdown.cycles()));
        Outcome { result, stats: Some(stats), warnings, audit: None, profile }
    }

    fn drive<'t, 'p: 't>(
        &self,
        thread: usize,
        mut tasks: Vec<Task<'t>>,
        worker: &dyn Fn(SpeId, SpuCore) -> Program<'p>,
    ) {
        let Options { machine, spes, strict, .. } = self.options;
        let space = AddressSpace {
            memory_bytes: self.memory.bytes(),
            spes: *spes,
            local_stores_shared: self.lockstep,
        };
        let setup = SpuSetup {
            machine,
            space,
            strict: *strict,
            limit: self.options.limit(),
            detail: self.options.detail.as_ref(),
            profile: self.options.profile.then_some(&self.profile),
        };
        let mut stores = Vec::new();
        for id in (thread..*spes).step_by(self.threads).map(|index| SpeId(index as u8)) {
            let (link, store) = (
                Link::new(CoreId::Spe(id), &self.hub),
                LocalStore::new(machine.local_store_bytes()),
            );
            stores.push(store.clone());
            tasks
                .push(Task { program: worker(id, SpuCore::new(setup, link.clone(), store)), link });
        }
        self.hub.drive(&mut tasks, if self.lockstep { &stores } else { &[] });
    }
}

async fn run_on_spe<T: OnSpu, S: SpeProgram>(
    timing: T,
    id: SpeId,
    machine: &Machine,
    program: &S,
) -> T {
    let allocator = Allocator::local_store(machine, S::CODE_BYTES);
    let spe = SimulatedSpe {
        timing,
        index: id.0.into(),
        allocator,
        fpscr: Default::default(),
        polled: Cell::new(0),
    };
    if let Err(fault) = spe.allocator.take("code and stack", 0) {
        spe.timing.spu().fail(fault, &Site::Unknown);
    }
    spe.timing.spu().start();
    program.run(&spe).await;
    spe.timing.vector(crate::isa::Op::Stop, 0, []);
    spe.timing.spu().finish();
    spe.timing
}

/// Runs `master` on the PPE and `worker` on each SPE, or both natively.
///
/// A mistake of either program comes back as a [`Fault`]. A panic in one is passed on.
pub fn run<P: PpeProgram, S: SpeProgram>(
    options: &Options,
    master: P,
    worker: &S,
) -> Outcome<P::Output> {
    if let Err(fault) = options.check() {
        return Outcome::of_host(Err(fault));
    }
    let machine = &options.machine;
    if options.native {
        let shared = Shared {
            machine,
            memory: &MainMemory::new(MainMemory::MAX_BYTES),
            monitor: &options.monitor,
            launches: &[],
        };
        return Outcome::of_host(native::run(
            shared,
            options.threads.clamp(1, native::MAX_WORKERS),
            master,
            worker,
        ));
    }
    let simulation = Simulation::new(options, S::SHARES_LOCAL_STORES);
    let audit = &Mutex::new(Audit::default());
    let outcome = simulation.run(
        async |core| {
            let desk = Desk::default();
            let mut ppe = SimulatedPpe::new(core, simulation.shared(), options.spes);
            if options.spes == 0 || master.works_too() {
                ppe = ppe.with_worker(worker, &desk);
            }
            let output = master.run(&ppe).await;
            ppe.join_worker().await;
            output
        },
        &|id, spu| match options.audit || options.sees_every_instruction() {
            true => Box::pin(async move {
                run_on_spe(Audited::new(spu, options.audit), id, machine, worker)
                    .await
                    .report(&mut audit.lock())
            }),
            false => Box::pin(async move { _ = run_on_spe(spu, id, machine, worker).await }),
        },
    );
    let mut audit = std::mem::take(&mut *audit.lock());
    audit.declared_code_bytes = S::CODE_BYTES;
    Outcome { audit: (options.audit && options.spes > 0).then_some(audit), ..outcome }
}
