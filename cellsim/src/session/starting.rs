//! Makes sessions of machine code, of Rust programs, and of both.

use super::cores::{Core, PlainPpe, SpeEngine};
use super::running::Session;
use crate::backend::loading::{Workers, master_engine};
use crate::backend::ppe::{SimulatedPpe, WorkerMailboxes};
use crate::engines::code::engine::CodeState;
use crate::engines::code::helpers::Helpers;
use crate::engines::code::interpreter::Interpreter;
use crate::engines::code::launch::{Launch, LaunchSlot};
use crate::engines::code::lending::Lendable;
use crate::engines::engine::Bounds;
use crate::engines::mail::MailServer;
use crate::engines::outbox::Outbox;
use crate::engines::ppe::port::CatchUp;
use crate::engines::scheduler::{Halt, PpeIs, Scheduler};
use crate::engines::shared::{CancelOnExit, SharedKernel};
use crate::engines::spu::core::SpuCore;
use crate::engines::spu::profile::{self, Lines};
use crate::machine::kernel::{Kernel, Program, Setup};
use crate::os::engine::ProcessEngine;
use crate::os::program::Process;
use crate::os::state::Linux;
use crate::program::{PpeProgram, SpeProgram};
use crate::{Audit, Cycle, Cycles, EffAddr, Fault, FaultKind, MainMemory, Options, SpeId};
use parking_lot::Mutex;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

fn check_for_machine_code(options: &Options) -> Result<(), Fault> {
    options.check()?;
    match options.native || options.spes == 0 {
        true => Err(Fault::new(
            FaultKind::Unsupported,
            "SPU machine code needs at least one simulated SPE",
        )),
        false => Ok(()),
    }
}

fn scheduler<'p>(
    shared: Arc<SharedKernel>,
    spes: impl Iterator<Item = SpeEngine<'p>>,
) -> Rc<Scheduler<SpeEngine<'p>>> {
    Rc::new(Scheduler { shared, spes: RefCell::new(spes.collect()) })
}

/// One thread drives the kernel and gives all the turns. The others only help.
fn scheduler_of_code<'p>(
    kernel: Kernel,
    spes: impl Iterator<Item = CodeState>,
) -> Rc<Scheduler<SpeEngine<'p>>> {
    let helpers = Helpers::new(kernel.setup.threads, kernel.setup.spes).map(Rc::new);
    let engines = spes.map(|state| Core::Plain(Box::new(Lendable::new(state, helpers.clone()))));
    scheduler(SharedKernel::new(kernel, 1), engines)
}

/// How the PPE reaches the kernel, and runs the SPEs, from within a load or a store.
fn catch_up<'p>(scheduler: &Rc<Scheduler<SpeEngine<'p>>>) -> (Arc<SharedKernel>, CatchUp<'p>) {
    let (kernel, scheduler) = (Arc::clone(&scheduler.shared), Rc::clone(scheduler));
    let run = move |outbox: &Outbox| match scheduler.run(PpeIs::Calling(outbox), Bounds::NONE) {
        Halt::Replied(reply) => Some(reply),
        _ => None,
    };
    (kernel, Box::new(run))
}

impl Session<'static> {
    /// Stands before the first cycle of one program on every SPE, with parts of main memory filled.
    /// The PPE sends `mail` to each SPE in order, and drains their outbound mailboxes.
    pub fn new(
        options: &Options,
        launch: &Launch,
        memory: &[(EffAddr, Vec<u8>)],
        mail: &[u32],
    ) -> Result<Self, Fault> {
        check_for_machine_code(options)?;
        let alone = options.spes == 1;
        // This PPE touches no memory, so a single SPE can race only with itself.
        let setup = Setup { checks: options.checks && !alone, ..Setup::new(options, true) };
        memory.iter().for_each(|(address, bytes)| setup.memory.write(*address, bytes));
        let spes = SpeId::first(options.spes).map(|id| {
            let mut cpu = Interpreter::new(SpuCore::new(id, &setup, options, !alone), options);
            cpu.load(launch.clone());
            CodeState::loaded(cpu)
        });
        let ppe = PlainPpe::Mail(Box::new(MailServer::new(options.spes, mail, setup.limit)));
        Ok(Session::of_plain(Kernel::new(setup.clone()), ppe, spes, Cycle(0)))
    }

    /// Stands before the first instruction of a PowerPC program, which may use `options.spes` SPEs.
    pub fn of_process(options: &Options, process: &Process) -> Result<Self, Fault> {
        check_for_machine_code(&Options { spes: options.spes.max(1), ..options.clone() })?;
        let executable = Arc::clone(&process.executable);
        let setup = Setup {
            memory: Arc::new(MainMemory::new(MainMemory::MAX_BYTES)),
            checks: options.checks,
            process: Some(Program { is_64_bit: executable.is_64_bit, symbols: executable }),
            ..Setup::new(options, true)
        };
        let ppe = ProcessEngine::new(Linux::new(&setup, process, options.profile)?);
        let spes = SpeId::first(options.spes).map(|id| {
            let mut cpu = Interpreter::new(SpuCore::new(id, &setup, options, true), options);
            cpu.has_company = true;
            CodeState::vacant(cpu)
        });
        Ok(Session::of_plain(
            Kernel::new(setup.clone()),
            PlainPpe::Process(Box::new(ppe)),
            spes,
            Cycle(0),
        ))
    }

    pub(super) fn of_plain(
        kernel: Kernel,
        ppe: PlainPpe,
        spes: impl Iterator<Item = CodeState>,
        cycle: Cycle,
    ) -> Self {
        Session {
            scheduler: scheduler_of_code(kernel, spes),
            ppe: Core::Plain(Box::new(ppe)),
            cycle,
            output: Rc::new(Cell::new(Some(()))),
            audit: None,
            profile: Lines::new(),
        }
    }
}

impl<'p, T: 'p> Session<'p, T> {
    /// Stands before the first cycle of `master` on the PPE and `worker` on each SPE. It runs on the
    /// calling thread.
    pub fn of_programs<P, S>(options: &Options, master: P, worker: &'p S) -> Result<Self, Fault>
    where
        P: PpeProgram<Output = T> + 'p,
        S: SpeProgram,
    {
        options.check()?;
        if options.native {
            return Err(Fault::new(
                FaultKind::Unsupported,
                "a native run cannot be paused; simulate it",
            ));
        }
        Ok(Session::on_threads(options, master, worker, 1).0)
    }

    /// The first of `threads` threads' share of a run, and what makes the others' engines.
    fn on_threads<P, S>(
        options: &Options,
        master: P,
        worker: &'p S,
        threads: usize,
    ) -> (Self, Workers<'p, S>)
    where
        P: PpeProgram<Output = T> + 'p,
        S: SpeProgram,
    {
        let (setup, spes) = (Setup::new(options, S::SHARES_LOCAL_STORES), options.spes);
        let audit =
            Arc::new(Mutex::new(Audit { declared_code_bytes: S::CODE_BYTES, ..Audit::default() }));
        let kernel = SharedKernel::new(Kernel::new(setup.clone()), threads);
        let workers = Workers { program: worker, setup, kernel, audit };
        let scheduler = share(&workers, options, 0, threads);
        let output = Rc::new(Cell::new(None));
        let result = Rc::clone(&output);
        let ppe = master_engine(
            &workers.setup,
            Arc::new([]),
            catch_up(&scheduler),
            async move |core, surroundings| {
                let mailboxes = WorkerMailboxes::default();
                let mut ppe = SimulatedPpe::new(core, surroundings, spes);
                if spes == 0 || master.works_too() {
                    ppe = ppe.with_worker(worker, &mailboxes);
                }
                let returned = master.run(&ppe).await;
                ppe.join_worker().await;
                result.set(Some(returned));
            },
        );
        let audit = (options.audit && spes > 0).then(|| Arc::clone(&workers.audit));
        (
            Session {
                scheduler,
                ppe: Core::Rust(ppe),
                cycle: Cycle(0),
                output,
                audit,
                profile: Lines::new(),
            },
            workers,
        )
    }

    /// Runs Rust programs to their end, on as many threads as `options` and the programs allow.
    pub(crate) fn run_on_threads<P, S>(options: &Options, master: P, worker: &'p S) -> Self
    where
        P: PpeProgram<Output = T> + 'p,
        S: SpeProgram,
    {
        let threads =
            if S::SHARES_LOCAL_STORES { 1 } else { options.threads.clamp(1, options.spes.max(1)) };
        let (mut session, workers) = Session::on_threads(options, master, worker, threads);
        let (workers, lines) = (&workers, &Mutex::new(Lines::new()));
        std::thread::scope(|scope| {
            let _guard = CancelOnExit(&workers.kernel);
            for thread in 1..threads {
                scope.spawn(move || {
                    let _guard = CancelOnExit(&workers.kernel);
                    let scheduler = share(workers, options, thread, threads);
                    scheduler.run(PpeIs::OnAnotherThread, Bounds::NONE);
                    let engines = scheduler.spes.borrow();
                    engines
                        .iter()
                        .filter_map(SpeEngine::spu)
                        .for_each(|spu| spu.add_profile_to(&mut lines.lock()));
                });
            }
            session.run_for(Cycles(u64::MAX));
        });
        lines.lock().values().for_each(|line| profile::add(&mut session.profile, line));
        session
    }

    /// A Rust PPE program that starts machine code on the SPEs.
    pub(crate) fn with_images(
        options: &Options,
        master: impl PpeProgram<Output = T> + 'p,
    ) -> Result<Self, Fault> {
        check_for_machine_code(options)?;
        let (setup, spes) = (Setup::new(options, true), options.spes);
        let slots: Arc<[LaunchSlot]> = (0..spes).map(|_| LaunchSlot::default()).collect();
        let engines = SpeId::first(spes).map(|id| {
            let cpu = Interpreter::new(SpuCore::new(id, &setup, options, true), options);
            CodeState::awaiting(cpu, Arc::clone(&slots))
        });
        let scheduler = scheduler_of_code(Kernel::new(setup.clone()), engines);
        let output = Rc::new(Cell::new(None));
        let result = Rc::clone(&output);
        let ppe =
            master_engine(&setup, slots, catch_up(&scheduler), async move |core, surroundings| {
                result.set(Some(master.run(&SimulatedPpe::new(core, surroundings, spes)).await));
            });
        Ok(Session {
            scheduler,
            ppe: Core::Rust(ppe),
            cycle: Cycle(0),
            output,
            audit: None,
            profile: Lines::new(),
        })
    }
}

/// The SPEs of one of `threads` threads.
fn share<'p, S: SpeProgram>(
    workers: &Workers<'p, S>,
    options: &Options,
    thread: usize,
    threads: usize,
) -> Rc<Scheduler<SpeEngine<'p>>> {
    let own = SpeId::first(options.spes).skip(thread).step_by(threads);
    scheduler(Arc::clone(&workers.kernel), own.map(|id| Core::Rust(workers.engine(id, options))))
}
