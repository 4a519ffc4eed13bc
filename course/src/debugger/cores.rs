//! The SPEs and the PPE's threads, seen alike.

use crate::workspace::Workspace;
use cellsim_core::exec::{Image, View};
use cellsim_core::isa::ppc::Registers;
use cellsim_core::process::{PpeView, ThreadView};
use cellsim_core::{Cycle, Cycles, EffAddr, LsAddr, MainMemory, Session, SpeId, Status, ThreadId};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Where a process's own memory ends, and the SPEs are mapped.
const PROCESS_BYTES: u32 = 0xf000_0000;

/// Something that runs instructions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Core {
    Thread(ThreadId),
    Spe(SpeId),
}

impl Core {
    pub fn is_thread(self) -> bool {
        matches!(self, Core::Thread(_))
    }
}

impl std::fmt::Display for Core {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Core::Thread(thread) => write!(f, "thread {}", thread.0),
            Core::Spe(spe) => spe.fmt(f),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Unit<'a> {
    Spu(&'a View<'a>),
    Ppe(&'a Registers),
}

/// A core just before an instruction, from which expressions are worked out.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub core: Core,
    pub image: &'a Arc<Image>,
    pub pc: LsAddr,
    pub cycle: Cycle,
    pub instructions: u64,
    pub call_depth: u64,
    pub unit: Unit<'a>,
    pub memory: &'a MainMemory,
    /// The size of the memory that its own loads reach, in which a thread's `LsAddr` lies.
    pub own_bytes: u32,
    pub is_64_bit: bool,
}

impl Scope<'_> {
    /// A general register or, on the SPU, its first word.
    pub fn register(&self, number: usize) -> Option<u64> {
        match self.unit {
            Unit::Spu(view) => Some(view.registers.get(number)?.preferred().into()),
            Unit::Ppe(registers) => Some(self.cut(*registers.gpr.get(number)?)),
        }
    }

    /// Whether a pointer may be followed. A null pointer's members are no more there than it is.
    pub fn reaches(&self, address: u32) -> bool {
        let first = if self.core.is_thread() { 1 << 16 } else { 1 };
        (first..self.own_bytes).contains(&address)
    }

    /// The part of a PowerPC register that the program uses.
    pub fn cut(&self, value: u64) -> u64 {
        if self.is_64_bit { value } else { value & u64::from(u32::MAX) }
    }
}

/// Where a core stands.
#[derive(Default)]
pub(super) struct Standing {
    pub pc: LsAddr,
    pub stack: LsAddr,
    pub instructions: u64,
    pub is_between_instructions: bool,
    /// The open calls with the stack pointer at each, outermost first.
    pub calls: Vec<(LsAddr, LsAddr)>,
    pub call_depth: u64,
}

/// The instructions that are to be looked at on each side; all, where there is no list.
pub(super) struct Sought {
    pub on_ppe: Option<Vec<EffAddr>>,
    pub on_spes: Option<Vec<LsAddr>>,
}

/// What does not change in a run, and the ways to look at a session of it.
#[derive(Clone)]
pub(super) struct Setting {
    pub local_store_bytes: u32,
    /// The PPE's program, if it runs machine code.
    pub ppe: Option<Arc<Image>>,
    pub is_64_bit: bool,
    /// A process's files, which have to go back with it.
    pub files: Workspace,
}

pub(super) fn threads(session: &Session) -> Vec<ThreadView> {
    session.process().map(|process| process.threads()).unwrap_or_default()
}

pub(super) fn thread(session: &Session, id: ThreadId) -> Option<ThreadView> {
    threads(session).into_iter().find(|own| own.id == id)
}

/// The threads, and the SPEs that have a program.
pub(super) fn cores(session: &Session) -> Vec<Core> {
    let spes = (0..session.spes() as u8).map(SpeId).filter(|spe| session.image_of(*spe).is_some());
    threads(session).iter().map(|own| Core::Thread(own.id)).chain(spes.map(Core::Spe)).collect()
}

/// How many instructions each core has run.
pub(super) fn counts(session: &Session) -> BTreeMap<Core, u64> {
    let spes = (0..session.spes() as u8).map(SpeId);
    let spes =
        spes.filter_map(|spe| session.inspect(spe, |own| (Core::Spe(spe), own.instructions)));
    threads(session)
        .iter()
        .map(|own| (Core::Thread(own.id), own.instructions))
        .chain(spes)
        .collect()
}

/// Whether an SPE has stopped, or a thread is no more.
pub(super) fn has_ended(session: &Session, core: Core) -> bool {
    match core {
        Core::Thread(id) => thread(session, id).is_none(),
        Core::Spe(spe) => session.spu(spe).is_some_and(|spu| spu.stop.is_some()),
    }
}

pub(super) fn standing(session: &Session, core: Core) -> Option<Standing> {
    match core {
        Core::Thread(id) => thread(session, id).map(|own| Standing {
            pc: LsAddr(own.registers.pc),
            stack: LsAddr(own.registers.gpr[1] as u32),
            instructions: own.instructions,
            is_between_instructions: true,
            calls: own
                .calls
                .iter()
                .map(|(pc, stack)| (LsAddr(pc.0 as u32), LsAddr(stack.0 as u32)))
                .collect(),
            call_depth: own.call_depth,
        }),
        Core::Spe(spe) => session.spu(spe).map(|spu| Standing {
            pc: spu.pc,
            stack: LsAddr(spu.registers[1].preferred()),
            instructions: spu.instructions,
            is_between_instructions: spu.is_between_instructions,
            calls: spu.calls.into_iter().zip(spu.call_stacks).collect(),
            call_depth: spu.call_depth,
        }),
    }
}

impl Setting {
    fn of_spu<'a>(&self, view: &'a View<'a>, memory: &'a MainMemory) -> Scope<'a> {
        Scope {
            core: Core::Spe(view.spe),
            image: view.image,
            pc: view.pc,
            cycle: view.cycle,
            instructions: view.instructions,
            call_depth: view.call_depth,
            unit: Unit::Spu(view),
            memory,
            own_bytes: self.local_store_bytes,
            is_64_bit: false,
        }
    }

    /// `counts` are its instructions and its open calls.
    fn of_thread<'a>(
        &'a self,
        (thread, cycle): (ThreadId, Cycle),
        registers: &'a Registers,
        [instructions, call_depth]: [u64; 2],
        memory: &'a MainMemory,
    ) -> Option<Scope<'a>> {
        Some(Scope {
            core: Core::Thread(thread),
            image: self.ppe.as_ref()?,
            pc: LsAddr(registers.pc),
            cycle,
            instructions,
            call_depth,
            unit: Unit::Ppe(registers),
            memory,
            own_bytes: PROCESS_BYTES,
            is_64_bit: self.is_64_bit,
        })
    }

    fn of_ppe<'a>(&'a self, view: &'a PpeView, memory: &'a MainMemory) -> Option<Scope<'a>> {
        let counts = [view.instructions, view.call_depth];
        self.of_thread((view.thread, view.cycle), view.registers, counts, memory)
    }

    pub fn inspect<R>(
        &self,
        session: &Session,
        core: Core,
        look: impl FnOnce(Scope) -> R,
    ) -> Option<R> {
        let memory = &session.memory();
        match core {
            Core::Spe(spe) => session.inspect(spe, |view| look(self.of_spu(view, memory))),
            Core::Thread(id) => {
                let own = thread(session, id)?;
                let counts = [own.instructions, own.call_depth];
                self.of_thread((id, session.cycle()), &own.registers, counts, memory).map(look)
            }
        }
    }

    /// Runs by the cycle, and gives the core at whose instruction `stops` has held.
    pub fn run_until(
        &self,
        session: &mut Session,
        cycles: Cycles,
        stops: impl FnMut(Scope) -> bool,
    ) -> Option<Core> {
        let (memory, stops) = (&session.memory(), RefCell::new(stops));
        let on_spe = |view: &View| stops.borrow_mut()(self.of_spu(view, memory));
        let on_ppe =
            |view: &PpeView| self.of_ppe(view, memory).is_some_and(&mut *stops.borrow_mut());
        match session.run_watching(cycles, on_ppe, on_spe) {
            Status::Reached(spe) => Some(Core::Spe(spe)),
            Status::ReachedOnPpe(thread) => Some(Core::Thread(thread)),
            _ => None,
        }
    }

    /// Runs at full speed but for the instructions that are sought, which `visit` sees.
    pub fn run_visiting(
        &self,
        session: &mut Session,
        cycles: Cycles,
        sought: &Sought,
        visit: impl FnMut(Scope),
    ) {
        let (memory, visit) = (&session.memory(), RefCell::new(visit));
        let on_spe = |view: &View| visit.borrow_mut()(self.of_spu(view, memory));
        let on_ppe = |view: &PpeView| {
            self.of_ppe(view, memory).into_iter().for_each(&mut *visit.borrow_mut())
        };
        session.run_visiting_both(
            cycles,
            (sought.on_ppe.as_deref(), on_ppe),
            (sought.on_spes.as_deref(), on_spe),
        );
    }
}
