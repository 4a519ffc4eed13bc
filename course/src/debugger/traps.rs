//! Breakpoints and watchpoints, and what a move is looking for.

use super::c::Watched;
use super::cores::{Core, Scope, Setting, Sought, Unit, cores};
use super::expression::{Address, Expression};
use cellsim_core::exec::Image;
use cellsim_core::{Cycle, EffAddr, LsAddr, Session};
use std::sync::Arc;

#[derive(Clone)]
pub(super) enum Trigger {
    /// At the addresses of the trap's sites.
    Break,
    Register(u8),
    Quadword(Address),
    /// As it was typed, and parsed.
    Value(String, Expression),
    Variable(Watched),
}

/// A trap in the terms of one program.
#[derive(Clone)]
pub(super) struct Site {
    pub image: Arc<Image>,
    /// A line of a macro or a repeat has several, which are in order. A watchpoint has none.
    pub addresses: Vec<LsAddr>,
    pub condition: Option<Expression>,
}

#[derive(Clone)]
pub(super) struct Trap {
    pub trigger: Trigger,
    /// Never none.
    pub sites: Vec<Site>,
    /// The one core that it concerns, if not all.
    pub core: Option<Core>,
    /// As it was typed.
    pub condition: Option<String>,
}

/// Where a move ends if no trap comes first.
#[derive(Clone)]
pub(super) enum Target {
    /// Just before a core's instruction of that number, from 0.
    Instruction(Core, u64),
    /// The same, where it is known to have been by that cycle. Till then it need not exist or run.
    Again(Core, u64, Cycle),
    /// A core at any of these addresses, in no more open calls than each gives.
    Places(Core, Vec<(LsAddr, u64)>),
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
}

fn watched(trigger: &Trigger, scope: Scope) -> u128 {
    match (trigger, scope.unit) {
        (Trigger::Register(number), Unit::Spu(view)) => {
            view.registers[usize::from(*number)].to_u128()
        }
        (Trigger::Break | Trigger::Register(_), _) => 0,
        (Trigger::Quadword(address), _) => scope.quad(*address),
        (Trigger::Variable(variable), _) => variable.bits(scope),
        (Trigger::Value(_, expression), _) => expression.value(scope) as u128,
    }
}

impl Site {
    pub fn new(image: &Arc<Image>, addresses: Vec<LsAddr>) -> Site {
        Site { image: Arc::clone(image), addresses, condition: None }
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

    /// How it looks to a core that it concerns. Any can see main memory.
    fn site_for(&self, scope: Scope) -> Option<&Site> {
        let own = self.sites.iter().find(|site| Arc::ptr_eq(&site.image, scope.image));
        let is_plain = self.in_main_memory().is_some() && self.condition.is_none();
        own.or(self.sites.first().filter(|_| is_plain))
            .filter(|_| self.core.is_none_or(|core| core == scope.core))
    }
}

impl<'a> Goal<'a> {
    /// Watchpoints wait for a change from what `session` holds now.
    pub fn new(
        mut target: Target,
        traps: &'a [Trap],
        session: &Session,
        setting: &Setting,
    ) -> Self {
        let value = |trap: &Trap| {
            let now = |scope: Scope| trap.site_for(scope).map(|_| watched(&trap.trigger, scope));
            cores(session).into_iter().find_map(|core| setting.inspect(session, core, now)?)
        };
        if let Target::Places(_, places) = &mut target {
            places.sort();
        }
        Goal { target, traps, values: traps.iter().map(|own| value(own).unwrap_or(0)).collect() }
    }

    /// The only instructions at which [`Goal::test`] needs to be called.
    pub fn sought(&self, setting: &Setting) -> Sought {
        let on_side = |is_ppe: bool| {
            let mut addresses = match &self.target {
                Target::Places(core, places) if core.is_thread() == is_ppe => {
                    places.iter().map(|(address, _)| *address).collect()
                }
                _ => Vec::new(),
            };
            let is_here = |site: &&Site| {
                setting.ppe.as_ref().is_some_and(|own| Arc::ptr_eq(own, &site.image)) == is_ppe
            };
            for trap in self.traps {
                for site in trap.sites.iter().filter(is_here) {
                    matches!(trap.trigger, Trigger::Break).then_some(())?;
                    addresses.extend(&site.addresses);
                }
            }
            Some(addresses)
        };
        let effective = |own: Vec<LsAddr>| own.iter().map(|own| EffAddr(own.0.into())).collect();
        Sought { on_ppe: on_side(true).map(effective), on_spes: on_side(false) }
    }

    fn sprung(&mut self, scope: Scope, concerns: impl Fn(&Trap) -> bool) -> Option<Cause> {
        let mut first = None;
        for (index, (trap, last)) in self.traps.iter().zip(&mut self.values).enumerate() {
            let Some(site) = trap.site_for(scope).filter(|_| concerns(trap)) else { continue };
            let old = *last;
            let fires = match &trap.trigger {
                Trigger::Break => site.addresses.binary_search(&scope.pc).is_ok(),
                Trigger::Variable(variable) if scope.call_depth < variable.depth => {
                    first.get_or_insert(Cause::Trap(index, [old; 2]));
                    false
                }
                trigger => std::mem::replace(last, watched(trigger, scope)) != *last,
            };
            if fires && site.condition.as_ref().is_none_or(|own| own.value(scope) != 0) {
                first.get_or_insert(Cause::Trap(index, [old, *last]));
            }
        }
        first
    }

    /// Whether to stop before this instruction.
    pub fn test(&mut self, scope: Scope) -> Option<Cause> {
        let arrived = match &self.target {
            Target::Instruction(core, count) | Target::Again(core, count, _) => {
                scope.core == *core && scope.instructions >= *count
            }
            Target::Places(core, places) if scope.core == *core => {
                let first = places.partition_point(|(address, _)| *address < scope.pc);
                let mut here = places[first..].iter().take_while(|(own, _)| *own == scope.pc);
                here.any(|(_, depth)| scope.call_depth <= *depth)
            }
            _ => false,
        };
        self.sprung(scope, |_| true).or(arrived.then_some(Cause::Target))
    }

    pub fn watches_main_memory(&self) -> bool {
        self.traps.iter().any(|trap| trap.in_main_memory().is_some())
    }

    /// Main memory may change while no core runs an instruction.
    pub fn test_main_memory(
        &mut self,
        session: &Session,
        setting: &Setting,
        core: Core,
    ) -> Option<Cause> {
        self.watches_main_memory().then_some(())?;
        let test = |scope: Scope| self.sprung(scope, |trap| trap.in_main_memory().is_some());
        setting.inspect(session, core, test)?
    }
}
