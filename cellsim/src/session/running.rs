//! A session, and the ways to move it on.

use super::cores::{PpeEngine, SpeEngine};
use crate::engines::code::lending::Lendable;
use crate::engines::code::probe::View;
use crate::engines::engine::{Bounds, PpeView, PpeWatch, Watch};
use crate::engines::scheduler::{Halt, PpeIs, Scheduler};
use crate::engines::spu::profile::Lines;
use crate::engines::unwinding::foreign_future;
use crate::isa::Quad;
use crate::os::view::{ProcessEnd, ProcessView};
use crate::{
    Audit, CoreId, Cycle, Cycles, EffAddr, Fault, LsAddr, MainMemory, Outcome, SpeId, ThreadId,
};
use parking_lot::Mutex;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// Where a [`Session`] stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It can go on.
    Paused,
    /// It can go on, and this SPE is just before the instruction at which the condition held.
    Reached(SpeId),
    /// Every program has ended.
    Finished,
    /// A fault, a deadlock or the cycle limit has ended it.
    Faulted(Fault),
    /// It can go on, and this thread is just before the instruction at which the condition held.
    ReachedOnPpe(ThreadId),
}

/// An SPE's state when the run ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpeState {
    /// The code of its `stop`, if it got there.
    pub stop: Option<u32>,
    /// The words that [`exec`](crate::exec::exec) took from its outbound mailboxes.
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
    /// Each SPE that ran machine code, also after a fault.
    pub spes: Vec<SpeState>,
    /// Main memory.
    pub memory: Arc<MainMemory>,
    /// The PowerPC program, if there was one.
    pub process: Option<ProcessEnd>,
    /// How many of the SPEs' instructions ran as host code. This depends on the host.
    pub compiled_instructions: u64,
    /// How often a second host thread took an SPE past a meeting with the rest of the machine. This too
    /// depends on the host.
    pub meetings_on_other_threads: u64,
}

/// A simulated run that stops when it is told to, shows the whole machine, and goes on.
///
/// Where it is stopped changes no cycle, result or event. Machine code stops between any two
/// instructions, and can be copied by [`Session::snapshot`]. A Rust program stops only when it next
/// waits, so its core may be ahead of the rest.
///
/// ```
/// use cellsim_core::exec::{Image, Launch, Section, SectionKind};
/// use cellsim_core::{Cycles, LsAddr, Machine, Options, Session, SpeId, Status};
///
/// // il $3, 7;  ai $3, $3, 1;  stop 0x2000
/// let code = [0x4080_0383u32, 0x1c00_4183, 0x2000].map(u32::to_be_bytes).concat();
/// let mut image = Image::default();
/// image.sections.push(Section::new(SectionKind::Code, LsAddr(0), code));
/// let options = Options::simulated(Machine::default(), 1);
/// let mut session = Session::new(&options, &Launch::new(image.into()), &[], &[])?;
///
/// let status = session.run_until(Cycles(1000), |spe| spe.pc == LsAddr(4));
/// assert_eq!(status, Status::Reached(SpeId(0)));
/// let before = session.snapshot().expect("machine code");
///
/// let third = |session: &Session| session.spu(SpeId(0)).map(|spu| spu.registers[3].preferred());
/// assert_eq!(session.run_for(Cycles(1000)), Status::Finished);
/// assert_eq!(third(&session), Some(8));
/// session.restore(&before);
/// assert_eq!(third(&session), Some(7));
/// # Ok::<(), cellsim_core::Fault>(())
/// ```
pub struct Session<'p, T = ()> {
    pub(super) scheduler: Rc<Scheduler<SpeEngine<'p>>>,
    pub(super) ppe: PpeEngine<'p>,
    pub(super) cycle: Cycle,
    /// What the PPE program returned.
    pub(super) output: Rc<Cell<Option<T>>>,
    pub(super) audit: Option<Arc<Mutex<Audit>>>,
    /// The profile of SPEs that ran on other threads.
    pub(super) profile: Lines,
}

impl<T> Session<'_, T> {
    /// The cycle that the machine has reached.
    pub fn cycle(&self) -> Cycle {
        self.cycle
    }

    /// Whether it can go on, and why not.
    pub fn status(&self) -> Status {
        let kernel = self.scheduler.shared.kernel.lock();
        match kernel.has_concluded() {
            true => kernel.fault().cloned().map_or(Status::Finished, Status::Faulted),
            false => Status::Paused,
        }
    }

    /// Runs until `cycles` have passed, or the run ends.
    pub fn run_for(&mut self, cycles: Cycles) -> Status {
        self.advance(cycles, None, None)
    }

    /// Like [`Session::run_for`], but stops the whole machine before the first instruction of machine
    /// code, on any SPE, for which `condition` holds. It does not stop there again when it goes on.
    /// The SPEs take turns by the cycle, which is some twenty times slower.
    pub fn run_until(
        &mut self,
        cycles: Cycles,
        mut condition: impl FnMut(&View) -> bool,
    ) -> Status {
        self.advance(
            cycles,
            Some(Watch { addresses: None, stops: &mut condition, in_order: true }),
            None,
        )
    }

    /// Like [`Session::run_for`], and shows `visit` the instructions at `addresses`, or all if there
    /// is no list. The rest run at full speed. Each SPE's come in order, but one SPE may be thousands
    /// of cycles ahead of another, and of main memory.
    pub fn run_visiting(
        &mut self,
        cycles: Cycles,
        addresses: Option<&[LsAddr]>,
        mut visit: impl FnMut(&View),
    ) -> Status {
        let stops = &mut |view: &View| {
            visit(view);
            false
        };
        self.advance(cycles, Some(Watch { addresses, stops, in_order: false }), None)
    }

    /// Like [`Session::run_until`], with a condition for PowerPC code too.
    pub fn run_watching(
        &mut self,
        cycles: Cycles,
        mut ppe: impl FnMut(&PpeView) -> bool,
        mut spu: impl FnMut(&View) -> bool,
    ) -> Status {
        let watch = Watch { addresses: None, stops: &mut spu, in_order: true };
        self.advance(cycles, Some(watch), Some(PpeWatch { addresses: None, stops: &mut ppe }))
    }

    /// Like [`Session::run_visiting`], with addresses and a visitor for PowerPC code too. That runs
    /// at full speed only if its list is empty.
    pub fn run_visiting_both(
        &mut self,
        cycles: Cycles,
        (on_ppe, mut ppe): (Option<&[EffAddr]>, impl FnMut(&PpeView)),
        (addresses, mut spu): (Option<&[LsAddr]>, impl FnMut(&View)),
    ) -> Status {
        let stops = &mut |view: &PpeView| {
            ppe(view);
            false
        };
        let ppe = PpeWatch { addresses: on_ppe, stops };
        let stops = &mut |view: &View| {
            spu(view);
            false
        };
        self.advance(cycles, Some(Watch { addresses, stops, in_order: false }), Some(ppe))
    }

    pub(super) fn advance<'a>(
        &mut self,
        cycles: Cycles,
        watch: Option<Watch<'a>>,
        ppe: Option<PpeWatch<'a>>,
    ) -> Status {
        let until = Cycle(self.cycle.0.saturating_add(cycles.0));
        match self.scheduler.run(PpeIs::Here(&mut self.ppe), Bounds { until, watch, ppe }) {
            Halt::Watched(core, at) => {
                self.cycle = self.cycle.max(at);
                let thread = self.ppe.linux().and_then(|linux| linux.stopped_before);
                return match core {
                    CoreId::Spe(spe) => Status::Reached(spe),
                    CoreId::Ppe => Status::ReachedOnPpe(thread.unwrap_or_default().0),
                };
            }
            Halt::AtBound => self.cycle = until.max(self.scheduler.shared.kernel.lock().now()),
            _ => self.cycle = self.scheduler.shared.kernel.lock().now(),
        }
        self.status()
    }

    /// Runs to the end, and gives the results.
    pub fn finish(mut self) -> Execution<T> {
        self.run_for(Cycles(u64::MAX));
        let (kernel, engines) = (self.scheduler.shared.kernel.lock(), self.scheduler.spes.borrow());
        let result = kernel
            .fault()
            .cloned()
            .map_or_else(|| self.output.take().ok_or_else(foreign_future), Err);
        engines
            .iter()
            .filter_map(SpeEngine::spu)
            .for_each(|spu| spu.add_profile_to(&mut self.profile));
        let of_ppe = self.ppe.linux().and_then(|linux| linux.profile.as_ref());
        of_ppe.into_iter().for_each(|own| own.add_to(&mut self.profile));
        let mut profile: Vec<_> = self.profile.into_values().collect();
        profile.sort_by_key(|line| std::cmp::Reverse(line.breakdown.cycles()));
        let audit = self.audit.map(|audit| std::mem::take(&mut *audit.lock()));
        let state = |engine: &Lendable| match &engine.recall().cpu {
            cpu if cpu.is_loaded => SpeState {
                stop: cpu.stop,
                mailbox: self
                    .ppe
                    .mail()
                    .map(|ppe| ppe.received[cpu.spu.id.index()].since(0))
                    .unwrap_or_default(),
                stdout: cpu.stdout.since(0),
                stderr: cpu.stderr.since(0),
                registers: cpu.registers[..128].into(),
                local_store: cpu.spu.store.read_bytes(LsAddr(0), cpu.spu.store.size() as usize),
            },
            _ => SpeState::default(),
        };
        let cpus =
            || engines.iter().filter_map(SpeEngine::plain).map(|engine| &engine.recall().cpu);
        Execution {
            compiled_instructions: cpus().map(|cpu| cpu.compiled_instructions).sum(),
            meetings_on_other_threads: cpus().map(|cpu| cpu.lent_meetings).sum(),
            outcome: Outcome {
                result,
                stats: Some(kernel.stats()),
                warnings: kernel.warnings().into(),
                audit,
                profile,
            },
            spes: engines.iter().filter_map(SpeEngine::plain).map(state).collect(),
            memory: Arc::clone(&kernel.setup.memory),
            process: self.ppe.linux().map(|linux| ProcessView(linux).end()),
        }
    }
}
