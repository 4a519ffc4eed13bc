//! Notices a loop that only waits, and works out what for.

use crate::isa::{Class, Op, Quad};
use crate::local_store::LocalStore;
use crate::machine::request::Polled;
use crate::{Channel, LsAddr};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A longer round is taken for work.
const MOST_TRACED: usize = 1 << 16;
/// A round may have up to this many gets.
const MOST_GETS: u32 = 64;
/// Comparing a whole local store takes as long as dozens of rounds, so it is done this seldom.
const ROUNDS_BETWEEN_PROOFS: u32 = 128;

/// An instruction that ran.
#[derive(Clone, Copy)]
pub(super) struct Traced {
    pub op: Op,
    pub sources: [u8; 3],
    pub target: u8,
    /// The quadword of a load or a store, or the channel.
    pub operand: u32,
}

/// The instructions of one round.
#[derive(Clone, Default)]
pub(super) struct Trace(Vec<Traced>);

impl Trace {
    pub fn add(trace: &mut Option<Trace>, instruction: Traced) {
        trace.take_if(|own| own.0.len() == MOST_TRACED);
        trace.iter_mut().for_each(|own| own.0.push(instruction));
    }

    /// The first thing that `source` names which decides where the loop goes.
    fn tested(&self, source: impl Fn(&Traced) -> Option<Polled>) -> Option<Polled> {
        let (mut registers, mut stored) = ([None; 256], FxHashMap::default());
        // What one round reads, the next may test.
        self.0.iter().chain(&self.0).find_map(|own| {
            let input = own.sources.iter().find_map(|register| registers[usize::from(*register)]);
            registers[usize::from(own.target)] = match own.op.class() {
                Class::Branch => return input,
                Class::Store => stored.insert(own.operand, input).and(None),
                Class::Load => {
                    stored.get(&own.operand).copied().flatten().or(source(own)).or(input)
                }
                _ => source(own).or(input),
            };
            None
        })
    }

    /// For a round that changes nothing.
    pub fn polled_at_home(&self) -> Option<Polled> {
        self.tested(|own| match own.op {
            Op::Rchcnt => Some(Polled::Count(Channel(own.operand as u8))),
            op => (op.class() == Class::Load).then_some(Polled::LocalStore(LsAddr(own.operand))),
        })
    }
}

/// Watches for a loop of gets that comes back to the same state.
#[derive(Clone, Default)]
pub(super) struct Repetition {
    /// The address, the registers and the count of outside effects at one get.
    reference: Option<(u32, Vec<Quad>, u64)>,
    misses: u32,
    rounds: u32,
    pub trace: Option<Trace>,
    /// Where the traced round's gets go, and what they read.
    gets: Vec<(Range<u64>, Polled)>,
    polled: Option<Polled>,
    store: Option<LocalStore>,
}

impl Repetition {
    /// Called before each get. Now and then it says what the loop polls, and whether the SPU's whole
    /// state is the same as when it last said so.
    pub fn observe(
        &mut self,
        state: (u32, &[Quad], u64),
        store: &LocalStore,
        get: (Range<u64>, Polled),
    ) -> Option<(Polled, bool)> {
        if self.trace.is_some() {
            self.gets.push(get);
        }
        if self.reference.as_ref().is_none_or(|own| (own.0, &own.1[..], own.2) != state) {
            self.misses += 1;
            if self.misses > MOST_GETS || self.reference.is_none() {
                *self = Repetition {
                    reference: Some((state.0, state.1.into(), state.2)),
                    ..Repetition::default()
                };
            }
            return None;
        }
        (self.misses, self.rounds) = (0, self.rounds.wrapping_add(1));
        if let Some(trace) = self.trace.take() {
            let (gets, quad) =
                (std::mem::take(&mut self.gets), |own: &Traced| u64::from(own.operand));
            self.polled = trace.tested(|own| {
                let brings = |(bytes, _): &&(Range<u64>, _)| {
                    bytes.start < quad(own) + 16 && quad(own) < bytes.end
                };
                gets.iter()
                    .find(brings)
                    .filter(|_| own.op.class() == Class::Load)
                    .map(|(_, polled)| *polled)
            });
        }
        if self.rounds == ROUNDS_BETWEEN_PROOFS / 2 {
            self.trace = Some(Trace::default());
        }
        let polled = self.polled.filter(|_| self.rounds.is_multiple_of(ROUNDS_BETWEEN_PROOFS))?;
        let repeats = self.store.as_ref().is_some_and(|earlier| earlier.equals(store));
        if !repeats {
            self.store = Some(store.clone());
        }
        Some((polled, repeats))
    }
}

/// The state at one point of what may be a polling loop without DMA.
#[derive(Clone)]
pub(super) struct Lap {
    pub pc: u32,
    pub began: u64,
    pub registers: [Quad; 128],
    pub effects: u64,
    pub changes: u64,
    pub counts: u64,
    pub port_uses: u64,
    pub steps: u32,
    /// Only the second lap is traced. The first may still be waiting for a hint.
    pub trace: Option<Trace>,
}

/// When an SPU next meets the kernel, and what it has done since the last time.
#[derive(Clone, Default)]
pub(super) struct Supervision {
    pub stretch: u64,
    pub next_meeting: u64,
    pub lap: Option<Lap>,
    pub repetition: Repetition,
    /// Channel accesses that change something, or that give a different answer each time.
    pub effects: u64,
    /// Those effects that the kernel does not see: host calls, and reads of the decrementer.
    pub outside_effects: u64,
    /// Reads of a channel's count.
    pub counts: u64,
    /// The cycle, DMA accesses, loads and stores, and changes at the last meeting.
    pub last_meeting: (u64, u64, u64, u64),
    pub owed_conflict: f64,
}

impl Supervision {
    pub fn is_tracing(&self) -> bool {
        self.repetition.trace.is_some() || self.lap.as_ref().is_some_and(|lap| lap.trace.is_some())
    }
}
