//! The event kernel.
//!
//! Cores run ahead on their own clocks and submit [`Request`]s. The kernel handles what is due in
//! the order of its `Agenda`, and only up to the time that every running core has passed. Its results
//! therefore do not depend on how the host schedules the cores, or on where it pauses them.

use super::agenda::Agenda;
use super::fabric::Fabric;
use super::job::{Job, Traffic};
use super::mapping::Regions;
use super::mfc::commands::AddressSpace;
use super::mfc::queue::patch;
use super::request::{Parcel, Polled, Reply, Request, RollCall, Stores};
use super::spe_unit::SpeUnit;
use crate::check::order::Ordering;
use crate::check::races::Races;
use crate::config::Machine;
use crate::event::{Action, Event, Observer, Progress, WideSpeSet};
use crate::site::Symbols;
use crate::stats::Ledger;
use crate::{CoreId, Cycle, Fault, FaultKind, MainMemory, Monitor, Options, SpeId, Stats};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// The most warnings that a run reports.
const MAX_WARNINGS: usize = 100;

#[derive(Clone, Default)]
pub(super) struct Core {
    pub requests: VecDeque<Box<Request>>,
    /// While the core runs, the time after which all its further requests lie.
    pub running_past: Option<Cycle>,
    /// The clock of a core that the host has stopped between two requests.
    pub paused_at: Option<Cycle>,
    /// It has told how far it has got, and has yet to say what it did there.
    pub owes_request: bool,
    /// The request that has been taken up and not yet resumed from.
    pub current: Option<Box<Request>>,
    pub blocked: bool,
    pub reply: Option<Reply>,
    pub resumed: Cycle,
    pub finished: bool,
    pub spin: Option<Spin>,
}

/// An SPE that polls by DMA, and keeps coming back to the same state.
#[derive(Clone)]
pub(super) struct Spin {
    pub polled: Polled,
    pub site: crate::Site,
    /// The first time at which it was in that state.
    pub since: Cycle,
    /// The last two times at which it was in that state.
    pub times: [Option<Cycle>; 2],
}

/// What the kernel keeps for the PPE of a whole program.
#[derive(Clone, Default)]
pub(super) struct ProcessState {
    pub regions: Option<Arc<Regions>>,
    pub awaited_lines: Vec<u32>,
    pub roll_call: Option<RollCall>,
    /// The first thing since the PPE last resumed that one of its threads could notice.
    pub noticed: Option<(SpeId, Progress)>,
    /// The last command that wrote to main memory.
    pub last_write: Option<(SpeId, Progress)>,
    pub alarm: Option<Cycle>,
    /// For the PPE's next reply.
    pub parcel: Option<Parcel>,
    /// The sites of the gets that have been warned of reading too far.
    pub overreads: Vec<u64>,
}

/// What messages need to know of a PowerPC program.
#[derive(Clone)]
pub(crate) struct Program {
    pub symbols: Arc<dyn Symbols>,
    pub is_64_bit: bool,
}

/// What a kernel is built from.
#[derive(Clone)]
pub(crate) struct Setup {
    pub machine: Arc<Machine>,
    pub spes: usize,
    /// The host threads that the run may use.
    pub threads: usize,
    pub memory: Arc<MainMemory>,
    pub limit: Cycle,
    /// Whether SPEs may reach each other's local stores. Then no core runs ahead of a tag wait.
    pub lockstep: bool,
    /// Whether commands carry no bytes, as in a replay.
    pub timing_only: bool,
    /// Whether races between cores are looked for.
    pub checks: bool,
    pub strict: bool,
    /// The PowerPC program, if the PPE runs one.
    pub process: Option<Program>,
    pub observer: Option<Arc<Mutex<dyn Observer>>>,
    pub monitor: Arc<Monitor>,
}

impl Setup {
    pub fn new(options: &Options, lockstep: bool) -> Setup {
        Setup {
            machine: Arc::new(options.machine.clone()),
            spes: options.spes,
            threads: options.threads,
            memory: Arc::new(MainMemory::new(options.machine.memory_bytes())),
            limit: options.limit(),
            lockstep,
            timing_only: false,
            checks: options.checks && options.spes > 0,
            strict: options.strict,
            process: None,
            observer: options.observer.clone(),
            monitor: Arc::clone(&options.monitor),
        }
    }

    /// A process may map any effective address, and only what it touches counts against the memory.
    pub fn memory_bytes(&self) -> u64 {
        if self.process.is_some() { MainMemory::MAX_BYTES } else { self.machine.memory_bytes() }
    }

    pub fn space(&self) -> AddressSpace {
        AddressSpace {
            is_of_process: self.process.is_some(),
            memory_bytes: self.memory_bytes(),
            local_store_bytes: self.machine.local_store_bytes(),
            spes: self.spes,
            local_stores_shared: self.lockstep,
        }
    }
}

#[derive(Clone)]
pub(super) enum Ending {
    Done,
    Fault(Fault),
    /// Its message says where each core is, which a paused core cannot tell yet.
    OutOfCycles,
}

#[derive(Clone)]
pub(crate) struct Kernel {
    pub setup: Setup,
    pub(super) now: Cycle,
    pub(super) agenda: Agenda,
    pub(super) commands_created: u64,
    pub(super) cores: Vec<Core>,
    pub(super) spes: Vec<SpeUnit>,
    pub(super) fabric: Fabric,
    /// When each of the PPE's last few misses ends, oldest first.
    pub(super) misses: VecDeque<Cycle>,
    /// When the PPE last resumed from a miss, the SPEs were asleep.
    pub(super) ppe_is_alone: bool,
    pub(super) overwritten: Vec<Range<u32>>,
    /// When commands land that reach into the local stores of other SPEs, and which those are.
    pub(super) visits_due: Vec<(Cycle, WideSpeSet)>,
    /// The last time that anything changed which a polling core could see.
    pub(super) last_change: Cycle,
    pub(super) races: Option<Races>,
    pub(super) process: ProcessState,
    ledger: Ledger,
    warnings: Vec<Fault>,
    ending: Option<Ending>,
    /// A core has been released, or the run has ended, since another thread was told.
    pub(super) has_changed: bool,
    concluded: bool,
}

impl Kernel {
    pub fn new(setup: Setup) -> Kernel {
        let starting =
            Core { running_past: Some(Cycle(0)), reply: Some(Reply::default()), ..Core::default() };
        Kernel {
            now: Cycle(0),
            agenda: Agenda::new(),
            commands_created: 0,
            cores: vec![starting; setup.spes + 1],
            spes: vec![SpeUnit::default(); setup.spes],
            fabric: Fabric::new(&setup.machine),
            misses: vec![Cycle(0); setup.machine.ppe.outstanding_misses as usize].into(),
            ppe_is_alone: false,
            overwritten: Vec::new(),
            visits_due: Vec::new(),
            last_change: Cycle(0),
            races: setup.checks.then(|| {
                let symbols = setup.process.as_ref().map(|own| Arc::clone(&own.symbols));
                Races::new(setup.spes, setup.lockstep, symbols)
            }),
            process: ProcessState::default(),
            ledger: Ledger::new(setup.spes + 1),
            warnings: Vec::new(),
            ending: None,
            has_changed: false,
            concluded: false,
            setup,
        }
    }

    pub fn now(&self) -> Cycle {
        self.now
    }

    /// Whether nothing more will happen. Cores that are paused or owe a request must then run on to
    /// their next waits, as they would have anyway, before the run [concludes](Kernel::has_concluded).
    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    pub fn has_concluded(&self) -> bool {
        self.concluded
    }

    pub fn take_has_changed(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// The clock of a core that can go on.
    pub fn ready_at(&self, core: CoreId) -> Option<Cycle> {
        let state = &self.cores[core.index()];
        state.reply.as_ref().filter(|_| !self.has_ended()).map(|reply| reply.at).or(state.paused_at)
    }

    pub fn next_job_at(&self) -> Option<Cycle> {
        self.agenda.first()
    }

    /// Sets a core running. One that was only paused gets no reply.
    pub fn take_turn(&mut self, core: CoreId) -> Option<Reply> {
        let state = &mut self.cores[core.index()];
        state.paused_at = None;
        state.reply.take()
    }

    /// The host has stopped `core` at `clock`, and its further requests lie after `past`.
    pub fn pause(&mut self, core: CoreId, clock: Cycle, past: Cycle) {
        let state = &mut self.cores[core.index()];
        (state.paused_at, state.running_past) = (Some(clock), state.running_past.max(Some(past)));
    }

    /// A core that runs on says that its further requests lie after `past`.
    pub fn promise(&mut self, core: CoreId, past: Cycle) {
        let state = &mut self.cores[core.index()];
        (state.owes_request, state.running_past) = (true, state.running_past.max(Some(past)));
    }

    pub fn submit(&mut self, core: CoreId, mut request: Box<Request>) {
        match (core, &request.action) {
            (CoreId::Spe(spe), Action::Dma(command) | Action::ResumeList(command)) => {
                for delivery in &self.spes[spe.index()].deliveries {
                    patch(&command.pieces, &mut request.data, delivery);
                }
            }
            // The PPE used main memory as it is now, and not as it will be at the request.
            (CoreId::Ppe, _) => {
                self.ppe_is_alone = false;
                self.note_accesses(core, &mut request);
                if let Some(regions) =
                    request.notes.process.as_mut().and_then(|own| own.regions.take())
                {
                    self.process.regions = Some(regions);
                }
            }
            _ => {}
        }
        self.schedule(request.at, Job::Act(core));
        let state = &mut self.cores[core.index()];
        (state.owes_request, state.running_past) = (false, (!request.waits).then_some(request.at));
        state.requests.push_back(request);
        self.run_ahead(core);
    }

    /// Handles everything up to `until` that no running core can still affect.
    pub fn advance(&mut self, until: Cycle, stores: &dyn Stores) {
        let limit = self.setup.limit;
        let until = if until < limit { until } else { Cycle(u64::MAX) };
        let mut horizon = self.horizon();
        while !self.has_ended() {
            // Once every running core has reached the limit, any later job ends the run.
            let latest = horizon
                .filter(|horizon| *horizon < limit)
                .map_or(until, |horizon| horizon.min(until));
            if self.move_lines(latest.min(limit), stores) {
                horizon = self.horizon();
                continue;
            }
            let Some((at, job)) = self.agenda.take(latest) else {
                if horizon.is_none() && self.agenda.first().is_none() {
                    self.end(self.deadlock().map_or(Ending::Done, Ending::Fault));
                }
                break;
            };
            // A cancelled alarm must not move the clock, or it would hide a deadlock until then.
            match job {
                Job::Decrementer(spe) if !self.spes[spe.index()].awaits_decrementer(at) => continue,
                Job::Alarm if self.process.alarm != Some(at) => continue,
                _ => {}
            }
            self.now = at.min(limit);
            if at > limit {
                self.end(Ending::OutOfCycles);
            } else if self.perform(job, stores) {
                horizon = self.horizon();
            }
        }
        if self.has_ended()
            && self.cores.iter().all(|core| core.paused_at.is_none() && !core.owes_request)
        {
            self.conclude();
        }
        self.setup.monitor.set_cycle(self.now);
    }

    /// The steps of lines, in a loop of their own. Returns early, and true, if the horizon may have moved.
    #[inline(never)]
    fn move_lines(&mut self, latest: Cycle, stores: &dyn Stores) -> bool {
        while let Some((at, step)) = self.agenda.take_step(latest) {
            self.now = at;
            if self.step_line(step, stores) {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn step_line(&mut self, step: Traffic, stores: &dyn Stores) -> bool {
        match step {
            Traffic::Move(line) => self.move_line(line),
            Traffic::Admit(memory) => {
                self.admit(memory);
                false
            }
            Traffic::FreeSlot(spe) => {
                self.spes[spe.index()].requests_in_flight -= 1;
                self.pump(spe, stores)
            }
        }
    }

    /// Without a pause, a transfer finds another SPE's local store as it is at that SPE's next wait.
    /// So it must not land while that SPE is paused.
    fn horizon(&self) -> Option<Cycle> {
        let is_paused = |spe: SpeId| self.cores[CoreId::Spe(spe).index()].paused_at.is_some();
        let held = self.visits_due.iter().filter(|(_, spes)| spes.iter().any(is_paused));
        let running = self.cores.iter().filter_map(|core| core.running_past);
        running.chain(held.map(|(at, _)| Cycle(at.0 - 1))).min()
    }

    /// Returns whether the horizon may have moved.
    #[inline(always)]
    fn perform(&mut self, job: Job, stores: &dyn Stores) -> bool {
        match job {
            Job::Act(core) => self.act(core),
            Job::Resume(core, answer) => self.resume(core, answer),
            Job::Pump(spe) => {
                self.spes[spe.index()].pump_due.take_if(|due| *due <= self.now);
                return self.pump(spe, stores);
            }
            Job::Traffic(step) => return self.step_line(step, stores),
            Job::AtomicLookup(spe) => self.look_up_atomic(spe, stores),
            Job::Landed { spe, id } => self.land(spe, id, stores),
            Job::AtomicDone(spe) => self.finish_atomic(spe, stores),
            Job::TagStatus(spe, status) => self.report_tags(spe, status),
            Job::WriteRegister(spe, offset, word) => self.ppe_writes_register(spe, offset, word),
            Job::Decrementer(spe) => self.wake(spe),
            Job::MissEnded | Job::Alarm => self.retry(CoreId::Ppe),
            Job::Access => self.access_store(stores),
        }
        true
    }

    #[inline(always)]
    pub(super) fn schedule(&mut self, at: Cycle, job: Job) {
        self.agenda.add(at, job);
    }

    pub(super) fn emit(&mut self, event: Event<'_>) {
        self.ledger.record(self.now, &event);
        if let Some(observer) = &self.setup.observer {
            observer.lock().unwrap_or_else(PoisonError::into_inner).record(self.now, &event);
        }
    }

    /// Tells the race checker, if there is one, of something that orders the cores.
    pub(super) fn order(&mut self, tell: impl FnOnce(&mut Ordering)) {
        if let Some(races) = &mut self.races {
            tell(&mut races.order);
        }
    }

    /// Shows the race checker what a core has read and written. Races go among the request's warnings.
    pub(super) fn note_accesses(&mut self, core: CoreId, request: &mut Request) {
        if let Some(races) = &mut self.races {
            races.acted(
                core,
                request.count,
                request.at,
                &std::mem::take(&mut request.notes.footprint),
            );
            request.notes.warnings.extend(races.take_found());
        }
    }

    pub(super) fn warn(&mut self, warning: Fault) {
        let is_race = matches!(warning.kind, FaultKind::DmaRace | FaultKind::DataRace);
        if self.setup.strict && is_race && !self.has_ended() {
            self.end(Ending::Fault(warning));
        } else if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        }
    }

    pub(super) fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
        self.has_changed = true;
    }

    fn conclude(&mut self) {
        if std::mem::replace(&mut self.concluded, true) {
            return;
        }
        self.has_changed = true;
        for race in self.races.as_mut().map(Races::conclude).unwrap_or_default() {
            self.ending.take_if(|ending| self.setup.strict && matches!(ending, Ending::Done));
            self.warn(race);
        }
        if let Some(Ending::OutOfCycles) = self.ending {
            self.ending = Some(Ending::Fault(self.out_of_cycles()));
        }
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
        self.end(Ending::Done);
        self.concluded = true;
    }

    pub fn warnings(&self) -> &[Fault] {
        &self.warnings
    }

    pub fn fault(&self) -> Option<&Fault> {
        if let Some(Ending::Fault(fault)) = &self.ending { Some(fault) } else { None }
    }

    /// The statistics of a run that has concluded.
    pub fn stats(&self) -> Stats {
        let mut stats = self.ledger.clone().into_stats();
        (stats.memory_busy, stats.ring_busy) = self.fabric.busy();
        stats.controllers_busy = self.fabric.controllers_busy();
        stats
    }
}
