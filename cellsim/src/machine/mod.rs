//! The event kernel: everything between the cores.
//!
//! Cores run ahead on their own clocks and submit [`Request`]s. The kernel handles what is due in
//! the order of its `Agenda`, and only up to the time that every running core has passed. Its results
//! therefore do not depend on how the host schedules the cores.

mod actions;
mod agenda;
mod atomics;
mod fabric;
mod queue;
pub(crate) mod replay;
mod route;
pub(crate) mod scheduler;
mod spe_unit;
mod transfers;
mod waits;

pub(crate) use queue::Delivery;

use crate::config::Machine;
use crate::event::{Action, Answer, Event, Observer};
use crate::spu::LocalStore;
use crate::stats::Ledger;
use crate::{CoreId, Cycle, DmaId, Fault, MainMemory, Monitor, Site, SpeId, Stats, Work};
use agenda::{Agenda, Stage};
use fabric::Fabric;
use route::{Line, Port};
use spe_unit::SpeUnit;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// The most warnings that a run reports.
const MAX_WARNINGS: usize = 100;

/// An action, as a core submits it.
pub(crate) struct Request {
    /// Always later than the core's previous resumption.
    pub at: Cycle,
    /// What the core did since then.
    pub work: Work,
    pub action: Action,
    /// The bytes of a put.
    pub data: Vec<u8>,
    pub site: Site,
    /// Mistakes that the core has noticed since its last request.
    pub warnings: Vec<Fault>,
    pub issued: Vec<crate::event::Issued>,
    /// Whether the core waits for a [`Reply`]. It goes on only if the action cannot block.
    pub waits: bool,
}

/// What a waiting core learns when it may go on.
#[derive(Default)]
pub(crate) struct Reply {
    pub at: Cycle,
    pub answer: Answer,
    pub deliveries: Vec<Delivery>,
    /// For the PPE, main memory that DMA has written.
    pub overwritten: Vec<Range<u32>>,
    /// The rest is for an SPE, and is not filled in after a tag wait.
    pub event_ready: bool,
    pub dma_outstanding: bool,
    pub store_accesses: u64,
    pub changes: u64,
}

#[derive(Clone, Copy)]
enum Job {
    /// A core's oldest request.
    Act(CoreId),
    Resume(CoreId, Answer),
    /// An MFC may send more requests.
    Pump(SpeId),
    AtomicLookup(SpeId),
    /// A memory controller has room for a request that it refused.
    Admit(Port),
    /// A line of a command may set off.
    Move(Line),
    /// The last line of a command has arrived.
    Landed {
        spe: SpeId,
        id: DmaId,
    },
    FreeSlot(SpeId),
    AtomicDone(SpeId),
    TagStatus(SpeId, u32),
    WriteRegister(SpeId, u32, u32),
    Decrementer(SpeId),
}

#[derive(Default)]
struct Core {
    requests: VecDeque<Request>,
    /// While the core runs, the time after which all its further requests lie.
    running_past: Option<Cycle>,
    /// The request that has been taken up and not yet resumed from.
    current: Option<Request>,
    blocked: bool,
    reply: Option<Reply>,
    resumed: Cycle,
    finished: bool,
}

/// What a kernel is built from.
pub(crate) struct Setup {
    pub machine: Machine,
    pub spes: usize,
    pub memory: Arc<MainMemory>,
    pub limit: Cycle,
    /// Whether SPEs may reach each other's local stores. Then no core runs ahead of a tag wait.
    pub lockstep: bool,
    /// Whether commands carry no bytes, as in a replay.
    pub timing_only: bool,
    pub observer: Option<Arc<Mutex<dyn Observer>>>,
    pub monitor: Arc<Monitor>,
}

impl Setup {
    pub fn new(options: &crate::Options, memory: Arc<MainMemory>, lockstep: bool) -> Setup {
        Setup {
            machine: options.machine.clone(),
            spes: options.spes,
            memory,
            limit: options.limit(),
            lockstep,
            timing_only: false,
            observer: options.observer.clone(),
            monitor: Arc::clone(&options.monitor),
        }
    }
}

/// The local stores, when all SPEs are on the calling thread and may be read.
pub(crate) type Stores<'a> = &'a [LocalStore];

pub(crate) struct Kernel {
    setup: Setup,
    now: Cycle,
    agenda: Agenda<Job>,
    commands_created: u64,
    cores: Vec<Core>,
    spes: Vec<SpeUnit>,
    fabric: Fabric,
    overwritten: Vec<Range<u32>>,
    ledger: Ledger,
    warnings: Vec<Fault>,
    fault: Option<Fault>,
    ended: bool,
}

impl Kernel {
    pub fn new(setup: Setup) -> Kernel {
        let starting = || Core {
            running_past: Some(Cycle(0)),
            reply: Some(Reply::default()),
            ..Core::default()
        };
        Kernel {
            now: Cycle(0),
            agenda: Agenda::new(),
            commands_created: 0,
            cores: (0..=setup.spes).map(|_| starting()).collect(),
            spes: (0..setup.spes).map(|_| SpeUnit::default()).collect(),
            fabric: Fabric::new(&setup.machine),
            overwritten: Vec::new(),
            ledger: Ledger::new(setup.spes + 1),
            warnings: Vec::new(),
            fault: None,
            ended: false,
            setup,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// When a core that has a reply waiting may go on.
    pub fn ready_at(&self, core: CoreId) -> Option<Cycle> {
        self.cores[core.index()].reply.as_ref().map(|reply| reply.at)
    }

    pub fn take_reply(&mut self, core: CoreId) -> Option<Reply> {
        self.cores[core.index()].reply.take()
    }

    pub fn submit(&mut self, core: CoreId, mut request: Request) {
        if let (CoreId::Spe(spe), Action::Dma(command) | Action::ResumeList(command)) =
            (core, &request.action)
        {
            for delivery in &self.spes[spe.index()].deliveries {
                queue::patch(&command.pieces, &mut request.data, delivery);
            }
        }
        self.schedule(request.at, Job::Act(core));
        let state = &mut self.cores[core.index()];
        state.running_past = (!request.waits).then_some(request.at);
        state.requests.push_back(request);
        self.run_ahead(core);
    }

    /// Handles everything that no running core can still affect.
    pub fn advance(&mut self, stores: Stores) {
        let (mut horizon, limit) = (self.horizon(), self.setup.limit);
        while !self.ended {
            // Once every running core has reached the limit, any later job ends the run.
            let latest = horizon.filter(|horizon| *horizon < limit).unwrap_or(Cycle(u64::MAX));
            let Some((at, job)) = self.agenda.take(latest) else {
                if horizon.is_none() {
                    let deadlock = self.deadlock();
                    self.end(deadlock);
                }
                break;
            };
            // A cancelled alarm must not move the clock, or it would hide a deadlock until then.
            if matches!(job, Job::Decrementer(spe) if !self.spes[spe.index()].awaits_decrementer(at))
            {
                continue;
            }
            self.now = at.min(limit);
            if at > limit {
                self.end(Some(self.out_of_cycles()));
            } else if self.perform(job, stores) {
                horizon = self.horizon();
            }
        }
        self.setup.monitor.set_cycle(self.now);
    }

    fn horizon(&self) -> Option<Cycle> {
        self.cores.iter().filter_map(|core| core.running_past).min()
    }

    /// Returns whether a core may have been set running.
    #[inline(always)]
    fn perform(&mut self, job: Job, stores: Stores) -> bool {
        match job {
            Job::Act(core) => self.act(core),
            Job::Resume(core, answer) => self.resume(core, answer),
            Job::Pump(spe) => {
                self.spes[spe.index()].pump_due.take_if(|due| *due <= self.now);
                return self.pump(spe, stores);
            }
            Job::Move(line) => {
                self.move_line(line);
                return false;
            }
            Job::AtomicLookup(spe) => self.look_up_atomic(spe),
            Job::Admit(memory) => {
                self.admit(memory);
                return false;
            }
            Job::Landed { spe, id } => self.finish_part(spe, id, stores),
            Job::FreeSlot(spe) => {
                self.spes[spe.index()].requests_in_flight -= 1;
                return self.pump(spe, stores);
            }
            Job::AtomicDone(spe) => self.finish_atomic(spe),
            Job::TagStatus(spe, status) => self.report_tags(spe, status),
            Job::WriteRegister(spe, offset, word) => {
                self.write_register(CoreId::Ppe, spe, offset, word)
            }
            Job::Decrementer(spe) => self.wake(spe),
        }
        true
    }

    #[inline(always)]
    fn schedule(&mut self, at: Cycle, job: Job) {
        let stage = match job {
            Job::Act(core) => Stage::Act(core),
            Job::Resume(core, _) => Stage::Resume(core),
            _ => Stage::Move,
        };
        self.agenda.add(at, stage, job);
    }

    fn emit(&mut self, event: Event<'_>) {
        self.ledger.record(self.now, &event);
        if let Some(observer) = &self.setup.observer {
            observer.lock().unwrap_or_else(PoisonError::into_inner).record(self.now, &event);
        }
    }

    fn warn(&mut self, warning: Fault) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        }
    }

    fn end(&mut self, fault: Option<Fault>) {
        if std::mem::replace(&mut self.ended, true) {
            return;
        }
        self.fault = fault;
        for index in 0..self.cores.len() {
            let core = &mut self.cores[index];
            if let (None, Some(next)) = (&core.current, core.requests.front_mut()) {
                let work = next.work.split_off(self.now - core.resumed);
                self.emit(Event::Interrupted { core: CoreId::from_index(index), work: &work });
            }
        }
        self.emit(Event::Ended);
    }

    /// Stops a run whose results nobody will read.
    pub fn cancel(&mut self) {
        self.ended = true;
    }

    /// The statistics, the warnings and the fault, once the run has ended.
    pub fn take_results(&mut self) -> (Stats, Vec<Fault>, Option<Fault>) {
        let mut stats = std::mem::replace(&mut self.ledger, Ledger::new(0)).into_stats();
        (stats.memory_busy, stats.ring_busy) = self.fabric.busy();
        (stats, std::mem::take(&mut self.warnings), self.fault.take())
    }
}
