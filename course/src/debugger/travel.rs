//! Runs the program from its start to some moment.

use super::Debugger;
use cellsim_core::event::{Action, Answer, Event, Observer};
use cellsim_core::exec::{self, Probe, SpeState, View};
use cellsim_core::isa::{Instruction, Op, Quad};
use cellsim_core::{Channel, CoreId, Cycle, DmaId, FaultKind, LsAddr, SpeId, register};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

const REMEMBERED_ISSUES: usize = 16;

#[derive(Clone)]
pub(super) enum Trap {
    /// A line of a macro or a repeat has several addresses, which are in order.
    Break(Vec<LsAddr>),
    Register(u8),
    /// A quadword of the local store.
    Store(LsAddr),
}

#[derive(Clone, Copy)]
pub(super) enum Goal {
    Instruction(u64),
    Cycle(Cycle),
    /// The first trap from one instruction on, or else another instruction.
    Trap {
        from: u64,
        until: u64,
    },
    /// The next instruction that is in no deeper call.
    Return {
        after: u64,
        depth: usize,
    },
}

/// What is under way between an SPE and the rest of the machine.
#[derive(Clone, Default)]
pub(super) struct Traffic {
    spe: SpeId,
    pub transfers: BTreeMap<DmaId, String>,
    pub inbound: Vec<u32>,
    pub outbound: Vec<u32>,
    /// How often each signal register has been sent to since it was read.
    pub signals: [u32; 2],
    last_actions: [Option<Action>; 2],
}

impl Observer for Traffic {
    fn record(&mut self, at: Cycle, event: &Event<'_>) {
        let (own, id) = (CoreId::Spe(self.spe), self.spe);
        let slot = |core| [CoreId::Ppe, own].iter().position(|known| *known == core);
        match *event {
            Event::Acted { core, action, .. } => slot(core)
                .into_iter()
                .for_each(|slot| self.last_actions[slot] = Some(action.clone())),
            Event::Resumed { core, answer } => {
                match (slot(core).and_then(|slot| self.last_actions[slot].take()), answer) {
                    (Some(Action::Send(spe, word)), _) if spe == id => self.inbound.push(word),
                    (Some(Action::Read(Channel::INBOUND_MAILBOX)), _) => {
                        _ = self.inbound.drain(..self.inbound.len().min(1))
                    }
                    (Some(Action::Read(Channel(number @ 3..=4))), _) => {
                        self.signals[usize::from(number) - 3] = 0
                    }
                    (Some(Action::Write(Channel::OUTBOUND_MAILBOX, word)), _) => {
                        self.outbound.push(word)
                    }
                    (_, Answer::Mail(spe, _)) if spe == id => {
                        _ = self.outbound.drain(..self.outbound.len().min(1))
                    }
                    _ => {}
                }
            }
            Event::DmaQueued { id: transfer, spe, command } => {
                let Some(piece) = command.pieces.first() else { return };
                for (count, offset) in
                    self.signals.iter_mut().zip([register::SIGNAL_1, register::SIGNAL_2])
                {
                    *count +=
                        u32::from(piece.remote == id.register(offset) && command.kind.is_put());
                }
                let text = format!(
                    "{} of {} bytes, tag {}, local {}, effective {}, queued at cycle {at}",
                    command.kind.name(),
                    command.bytes(),
                    command.tag,
                    piece.local,
                    piece.remote
                );
                self.transfers.extend((spe == id).then_some((transfer, text)));
            }
            Event::DmaDone { id, .. } => _ = self.transfers.remove(&id),
            _ => {}
        }
    }
}

/// One SPE just before an instruction, or after its last.
#[derive(Clone, Default)]
pub(super) struct Moment {
    pub spe: u8,
    /// How many instructions came before.
    pub instructions: u64,
    pub pc: LsAddr,
    pub cycle: Cycle,
    /// The call instructions that have not returned.
    pub calls: Vec<LsAddr>,
    /// When each register's latest value arrives.
    pub ready: Vec<Cycle>,
    /// The last few instructions, and the cycle in which each had issued.
    pub issued: VecDeque<(Cycle, LsAddr)>,
    /// Which trap holds here, and the last instruction at which any did.
    pub trap: Option<usize>,
    pub last_trap: Option<u64>,
    /// Why the run cannot go on from here.
    pub end: Option<String>,
    pub state: SpeState,
    pub traffic: Traffic,
}

impl Moment {
    pub fn register(&self, number: u8) -> Quad {
        self.state.registers.get(usize::from(number)).copied().unwrap_or_default()
    }
}

struct Walk {
    goal: Goal,
    traps: Vec<(Trap, Option<u128>)>,
    moment: Moment,
    arrived: bool,
}

struct Walker(Mutex<Walk>);

impl Probe for Walker {
    fn before(&self, view: &View) -> bool {
        let Walk { goal, traps, moment, arrived } =
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if view.spe.0 != moment.spe {
            return true;
        }
        let last = Instruction::decode(view.word(moment.pc)).filter(|_| view.instructions > 0);
        match last.map(|last| last.op) {
            // A call of the next instruction only finds its own address.
            Some(Op::Brsl | Op::Brasl | Op::Bisl | Op::Bisled) if view.pc.0 != moment.pc.0 + 4 => {
                moment.calls.push(moment.pc)
            }
            Some(Op::Bi | Op::Biz | Op::Binz | Op::Bihz | Op::Bihnz) => {
                moment.calls.pop_if(|call| call.0 + 4 == view.pc.0);
            }
            _ => {}
        }
        if view.instructions > 0 {
            moment.issued.drain(..moment.issued.len().saturating_sub(REMEMBERED_ISSUES));
            moment.issued.push_back((view.cycle, moment.pc));
        }
        (moment.instructions, moment.pc, moment.cycle, moment.trap) =
            (view.instructions, view.pc, view.cycle, None);
        for (index, (trap, last)) in traps.iter_mut().enumerate() {
            let mut changes_to = |value: u128| last.replace(value).is_some_and(|old| old != value);
            let holds = match *trap {
                Trap::Break(ref addresses) => addresses.binary_search(&view.pc).is_ok(),
                Trap::Register(number) => changes_to(view.registers[usize::from(number)].to_u128()),
                Trap::Store(address) => changes_to((0..4).fold(0, |quad, word| {
                    quad << 32 | u128::from(view.word(LsAddr((address.0 & !15) + 4 * word)))
                })),
            };
            moment.trap = moment.trap.or(holds.then_some(index));
        }
        *arrived = match *goal {
            Goal::Instruction(count) => view.instructions >= count,
            Goal::Cycle(cycle) => view.cycle >= cycle,
            Goal::Trap { from, until } => {
                view.instructions >= until || view.instructions >= from && moment.trap.is_some()
            }
            Goal::Return { after, depth } => {
                view.instructions > after && (moment.calls.len() <= depth || moment.trap.is_some())
            }
        };
        if *arrived {
            moment.ready = (0..128).map(|number| view.ready_at(number)).collect();
        } else if moment.trap.is_some() {
            moment.last_trap = Some(view.instructions);
        }
        !*arrived
    }
}

impl Debugger {
    pub(super) fn travel(&self, spe: u8, goal: Goal) -> Moment {
        let traps = self.traps.iter().map(|trap| (trap.clone(), None)).collect();
        let walker = Arc::new(Walker(Mutex::new(Walk {
            goal,
            traps,
            moment: Moment { spe, ..Moment::default() },
            arrived: false,
        })));
        let traffic = Arc::new(Mutex::new(Traffic { spe: SpeId(spe), ..Traffic::default() }));
        let (mut options, mut launch) = (self.options.clone(), self.launch.clone());
        options.observer = Some(traffic.clone());
        launch.probe = Some(walker.clone());
        let mut run = exec::exec(&options, &launch, &self.memory, &self.mail);

        let walk = walker.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (state, traffic) = (
            run.spes.swap_remove(spe.into()),
            traffic.lock().unwrap_or_else(PoisonError::into_inner).clone(),
        );
        let mut moment = Moment { state, traffic, ..walk.moment.clone() };
        match (run.outcome.result, moment.state.stop) {
            (Err(fault), _) if fault.kind == FaultKind::Paused => {}
            (Err(fault), _) => {
                // Show the SPE that is guilty.
                if let Some(CoreId::Spe(guilty)) =
                    fault.core.filter(|core| *core != CoreId::Spe(SpeId(spe)) && !walk.arrived)
                {
                    return self.travel(guilty.0, Goal::Instruction(u64::MAX));
                }
                moment.end = Some(format!("fault: {fault}"));
            }
            (Ok(()), stop) => {
                (moment.end, moment.instructions) = (
                    Some(format!("The program ended with stop {:#x}.", stop.unwrap_or(0))),
                    moment.instructions + 1,
                )
            }
        }
        moment
    }
}
