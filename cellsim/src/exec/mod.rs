//! Running SPU machine code.

mod code;
mod fetch;
mod handlers;
mod host_calls;
mod image;
mod interpreter;
mod listing;
mod printf;
mod probe;
mod supervisor;

pub use host_calls::{Errno, HostFile, HostFiles, OpenMode};
pub use image::{Image, Section, SectionKind, SourceLine, Symbol};
pub use listing::{Issue, static_timing};
pub use probe::{Probe, View};

use crate::backend::ppe::SimulatedPpe;
use crate::event::{Action, Answer, SpeSet};
use crate::isa::Quad;
use crate::ppe::PpeCore;
use crate::program::PpeProgram;
use crate::run::{Program, Shared, Simulation};
use crate::spu::SpuCore;
use crate::{EffAddr, Fault, FaultKind, MainMemory, Options, Outcome, Site, SpeId};
use interpreter::Interpreter;
use parking_lot::Mutex;
use std::sync::Arc;

/// The most outbound words that [`exec`] keeps for one SPE.
const MAX_MAIL: usize = 1 << 22;

/// A program with what it finds when it starts.
#[derive(Clone)]
#[non_exhaustive]
pub struct Launch {
    /// The program.
    pub image: Arc<Image>,
    /// `$4` at entry.
    pub argp: u64,
    /// `$5` at entry.
    pub envp: u64,
    /// The files that it may open. Without them it reaches none.
    pub files: Option<Arc<dyn HostFiles>>,
    /// Warns of a load or store that drops low address bits. Scalar code does so on purpose.
    pub warn_unaligned: bool,
    /// Sees each SPE before every instruction. That slows the run, and changes no cycle count.
    pub probe: Option<Arc<dyn Probe>>,
}

impl Launch {
    /// `image` with zero for both arguments.
    pub fn new(image: Arc<Image>) -> Launch {
        Launch { image, argp: 0, envp: 0, files: None, warn_unaligned: false, probe: None }
    }
}

/// An SPE's state when the run ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpeState {
    /// The code of its `stop`, if it got there.
    pub stop: Option<u32>,
    /// The words that [`exec`] took from its outbound mailboxes.
    pub mailbox: Vec<u32>,
    /// What it printed.
    pub stdout: Vec<u8>,
    /// What it printed to standard error.
    pub stderr: Vec<u8>,
    /// Its 128 registers.
    pub registers: Vec<Quad>,
    /// Its local store.
    pub local_store: Vec<u8>,
}

/// A finished run of machine code.
#[non_exhaustive]
pub struct Execution<T> {
    /// How it went.
    pub outcome: Outcome<T>,
    /// Each SPE, also after a fault.
    pub spes: Vec<SpeState>,
    /// Main memory.
    pub memory: Arc<MainMemory>,
}

/// What each SPE has been given to run.
pub(crate) type Launches = [Mutex<Option<Launch>>];

async fn run_spe(
    id: SpeId,
    spu: SpuCore,
    shared: Shared<'_>,
    waits: bool,
    options: &Options,
    state: &Mutex<SpeState>,
) {
    let Some(slot) = shared.launches.get(id.index()) else { return spu.finish() };
    if waits {
        spu.call(Action::AwaitStart, &Site::Unknown).await;
    }
    let Some(launch) = slot.lock().clone() else { return spu.finish() };
    Interpreter::new(id, &spu, &code::Code::new(&spu.store), launch, options, state).run().await;
}

fn execute<T>(
    options: &Options,
    at_once: Option<&Launch>,
    master: impl AsyncFnOnce(&PpeCore, Shared) -> T,
) -> Execution<T> {
    let checked = options.check().and_then(|()| match options.native || options.spes == 0 {
        true => Err(Fault::new(
            FaultKind::Unsupported,
            "SPU machine code needs at least one simulated SPE",
        )),
        false => Ok(()),
    });
    if let Err(fault) = checked {
        return Execution {
            outcome: Outcome::of_host(Err(fault)),
            spes: Vec::new(),
            memory: Arc::new(MainMemory::new(0)),
        };
    }
    let launches: Vec<_> = (0..options.spes).map(|_| Mutex::new(at_once.cloned())).collect();
    let states: Vec<Mutex<SpeState>> = launches.iter().map(|_| Mutex::default()).collect();
    let simulation = Simulation::new(options, true);
    let shared = Shared { launches: &launches, ..simulation.shared() };
    let worker = |id: SpeId, spu| {
        Box::pin(run_spe(id, spu, shared, at_once.is_none(), options, &states[id.index()]))
            as Program
    };
    let outcome = simulation.run(async |core| master(core, shared).await, &worker);
    Execution {
        outcome,
        spes: states.into_iter().map(Mutex::into_inner).collect(),
        memory: simulation.memory(),
    }
}

/// Runs a Rust PPE program that starts machine code on the SPEs with
/// [`Ppe::start`](crate::program::Ppe::start). An SPE that it never starts stays idle.
pub fn run_with_images<P: PpeProgram>(options: &Options, master: P) -> Execution<P::Output> {
    execute(options, None, async |core, shared| {
        master.run(&SimulatedPpe::new(core, shared, options.spes)).await
    })
}

/// Runs one program on every SPE, after filling parts of main memory. The PPE sends `mail` to
/// each SPE in order, and drains their outbound mailboxes.
pub fn exec(
    options: &Options,
    launch: &Launch,
    memory: &[(EffAddr, Vec<u8>)],
    mail: &[u32],
) -> Execution<()> {
    let mut received = vec![Vec::new(); options.spes.min(32)];
    let mut execution = execute(options, Some(launch), async |core, shared| {
        memory.iter().for_each(|(address, bytes)| shared.memory.write(*address, bytes));
        let (everyone, mut unsent) = (SpeSet::first(options.spes), vec![mail; options.spes]);
        loop {
            let waiting = everyone.iter().filter(|spe| !unsent[spe.index()].is_empty());
            let room = SpeSet(waiting.map(|spe| SpeSet::of(spe).0).sum());
            match core.call(Action::Receive { mail: everyone, room }, Site::Unknown).await {
                Answer::Mail(spe, _) if received[spe.index()].len() == MAX_MAIL => {
                    let message = format!(
                        "{spe} has sent more than {MAX_MAIL} mailbox words; look for an endless loop"
                    );
                    core.fail(Fault::new(FaultKind::Program, message), Site::Unknown);
                }
                Answer::Mail(spe, word) => received[spe.index()].push(word),
                Answer::Room(spe) if let Some(word) = unsent[spe.index()].split_off_first() => {
                    core.call(Action::Send(spe, *word), Site::Unknown).await;
                }
                _ => return,
            }
        }
    });
    execution.spes.iter_mut().zip(received).for_each(|(spe, words)| spe.mailbox = words);
    execution
}
