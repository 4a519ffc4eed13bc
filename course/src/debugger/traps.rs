//! Breakpoints and watchpoints, and what a move is looking for.

use super::c::Watched;
use super::expression::{Address, Expression, Scope};
use cellsim_core::exec::View;
use cellsim_core::{EffAddr, LsAddr, MainMemory, Session, SpeId};
use std::sync::Arc;

#[derive(Clone)]
pub(super) enum Trigger {
    /// A line of a macro or a repeat has several addresses, which are in order.
    Break(Vec<LsAddr>),
    Register(u8),
    Quadword(Address),
    /// As it was typed, and parsed.
    Value(String, Expression),
    Variable(Watched),
}

#[derive(Clone)]
pub(super) struct Trap {
    pub trigger: Trigger,
    /// The one SPE that it concerns, if not all.
    pub spe: Option<SpeId>,
    /// As it was typed, and parsed.
    pub condition: Option<(String, Expression)>,
}

/// Where a move ends if no trap comes first.
#[derive(Clone)]
pub(super) enum Target {
    /// Just before an SPE's instruction of that number, from 0.
    Instruction(SpeId, u64),
    /// An SPE at any of these addresses, in no more open calls than each gives.
    Places(SpeId, Vec<(LsAddr, u64)>),
    End,
}

#[derive(Clone, Copy)]
pub(super) enum Cause {
    Target,
    /// With what a watchpoint saw before, and sees now.
    Trap(usize, [u128; 2]),
    Interrupted,
}

/// A target and traps, with the last value of each watchpoint.
#[derive(Clone)]
pub(super) struct Goal<'a> {
    pub target: Target,
    traps: &'a [Trap],
    values: Vec<u128>,
    memory: Arc<MainMemory>,
    local_store_bytes: u32,
}

fn watched(trigger: &Trigger, scope: Scope) -> u128 {
    match *trigger {
        Trigger::Break(_) => 0,
        Trigger::Register(number) => scope.view.registers[usize::from(number)].to_u128(),
        Trigger::Quadword(address) => scope.quad(address),
        Trigger::Variable(ref variable) => variable.bits(scope),
        Trigger::Value(_, ref expression) => expression.value(scope) as u128,
    }
}

impl Trap {
    /// The quadword of main memory that it watches, if any.
    pub fn in_main_memory(&self) -> Option<EffAddr> {
        if let Trigger::Quadword(Address::Main(address)) = self.trigger {
            Some(EffAddr(address.0 & !15))
        } else {
            None
        }
    }
}

impl<'a> Goal<'a> {
    /// Watchpoints wait for a change from what `session` holds now.
    pub fn new(
        target: Target,
        traps: &'a [Trap],
        session: &Session,
        local_store_bytes: u32,
    ) -> Self {
        let memory = session.memory();
        let value = |trap: &Trap| {
            let now = |view: &View| {
                watched(&trap.trigger, Scope { view, memory: &memory, local_store_bytes })
            };
            session.inspect(trap.spe.unwrap_or_default(), now).unwrap_or(0)
        };
        Goal { target, traps, values: traps.iter().map(value).collect(), memory, local_store_bytes }
    }

    /// The only instructions at which [`Goal::test`] needs to be called, unless it is all of them.
    pub fn addresses(&self) -> Option<Vec<LsAddr>> {
        let mut addresses = match &self.target {
            Target::Places(_, places) => places.iter().map(|(address, _)| *address).collect(),
            _ => Vec::new(),
        };
        for trap in self.traps {
            let Trigger::Break(own) = &trap.trigger else { return None };
            addresses.extend(own);
        }
        Some(addresses)
    }

    fn sprung(&mut self, view: &View, concerns: impl Fn(&Trap) -> bool) -> Option<Cause> {
        let (scope, mut first) =
            (Scope { view, memory: &self.memory, local_store_bytes: self.local_store_bytes }, None);
        for (index, (trap, last)) in self.traps.iter().zip(&mut self.values).enumerate() {
            let old = *last;
            let fires = match &trap.trigger {
                _ if trap.spe.is_some_and(|spe| spe != view.spe) || !concerns(trap) => false,
                Trigger::Break(addresses) => addresses.binary_search(&view.pc).is_ok(),
                Trigger::Variable(variable) if view.call_depth < variable.depth => {
                    first.get_or_insert(Cause::Trap(index, [old; 2]));
                    false
                }
                trigger => std::mem::replace(last, watched(trigger, scope)) != *last,
            };
            if fires
                && trap.condition.as_ref().is_none_or(|(_, condition)| condition.value(scope) != 0)
            {
                first.get_or_insert(Cause::Trap(index, [old, *last]));
            }
        }
        first
    }

    /// Whether to stop before this instruction.
    pub fn test(&mut self, view: &View) -> Option<Cause> {
        let arrived = match &self.target {
            Target::Instruction(spe, count) => view.spe == *spe && view.instructions >= *count,
            Target::Places(spe, places) => {
                view.spe == *spe
                    && places
                        .iter()
                        .any(|(address, depth)| view.pc == *address && view.call_depth <= *depth)
            }
            Target::End => false,
        };
        self.sprung(view, |_| true).or(arrived.then_some(Cause::Target))
    }

    pub fn watches_main_memory(&self) -> bool {
        self.traps.iter().any(|trap| trap.in_main_memory().is_some())
    }

    /// Main memory may change while no SPE runs an instruction.
    pub fn test_main_memory(&mut self, session: &Session, spe: SpeId) -> Option<Cause> {
        session
            .inspect(spe, |view| self.sprung(view, |trap| trap.in_main_memory().is_some()))
            .flatten()
    }
}
