//! The statistics of a run, gathered from its events.

use crate::dma::Command;
use crate::event::{Action, Event, Observer};
use crate::{Activity, Cycle, Cycles, Work};

/// Where the cycles of a simulated run went.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The length of the run.
    pub cycles: Cycles,
    /// The PPE, then each SPE. Each sums to `cycles`.
    pub cores: Vec<Work>,
    /// The named phases, in order of first appearance. Their lengths sum to `cycles`.
    pub phases: Vec<Phase>,
    /// DMA commands.
    pub dma_commands: u64,
    /// Bytes that they moved.
    pub dma_bytes: u64,
    /// Commands of a line or more that start off a 128-byte boundary, at either end.
    pub dma_misaligned: u64,
    /// For how long the memory controller was busy, averaged over the chips.
    pub memory_busy: Cycles,
    /// For how long each ring carried a transfer, on average.
    pub ring_busy: Cycles,
    /// For how long each chip's memory controller was busy.
    pub controllers_busy: Vec<Cycles>,
}

impl Stats {
    /// When a controller is busy for this share of a run, its bandwidth is the limit rather than its latency.
    pub const SATURATED: f64 = 0.8;

    /// For how long the busiest memory controller was busy.
    pub fn busiest_controller(&self) -> Cycles {
        self.controllers_busy.iter().copied().max().unwrap_or(self.memory_busy)
    }

    /// Instructions issued by all cores.
    pub fn instructions(&self) -> u64 {
        self.cores.iter().map(|core| core.instructions).sum()
    }

    /// The phase of that name.
    pub fn phase(&self, name: &str) -> Option<&Phase> {
        self.phases.iter().find(|phase| phase.name == name)
    }
}

/// All the stretches of a run that share a name.
///
/// When a core computes across the boundary between two phases, that piece of work is divided in
/// proportion to time.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Phase {
    /// The name that the PPE program gave, or `run` if it gave none. The first phase begins with the run.
    pub name: String,
    /// The length.
    pub cycles: Cycles,
    /// The PPE, then each SPE. Each sums to `cycles`.
    pub cores: Vec<Work>,
    /// Bytes of the DMA commands queued in the phase.
    pub dma_bytes: u64,
}

#[derive(Clone)]
struct Account {
    settled: Cycle,
    waiting: Activity,
}

/// Books every cycle of every core to a phase and an activity.
#[doc(hidden)]
#[derive(Clone)]
pub struct Ledger {
    accounts: Vec<Account>,
    /// When each stretch began, and its index in `stats.phases`.
    stretches: Vec<(Cycle, usize)>,
    stats: Stats,
}

impl Ledger {
    /// For a run with that many cores, the PPE included.
    pub fn new(cores: usize) -> Ledger {
        let account = Account { settled: Cycle(0), waiting: Activity::Idle };
        let mut ledger =
            Ledger { accounts: vec![account; cores], stretches: vec![], stats: Stats::default() };
        ledger.begin_phase(Cycle(0), "run");
        ledger
    }

    fn begin_phase(&mut self, at: Cycle, name: &str) {
        let phases = &mut self.stats.phases;
        let index = phases.iter().position(|phase| phase.name == name).unwrap_or(phases.len());
        if index == phases.len() {
            let cores = vec![Work::default(); self.accounts.len()];
            phases.push(Phase { name: name.into(), cores, ..Phase::default() });
        }
        self.stretches.push((at, index));
    }

    /// Books `work`, which ends at `end`, from the latest phase backwards.
    fn book(&mut self, core: usize, end: Cycle, mut work: Work) {
        let begin = std::mem::replace(&mut self.accounts[core].settled, end);
        let mut until = end;
        for &(start, phase) in self.stretches.iter().rev() {
            if start <= begin {
                return self.stats.phases[phase].cores[core] += work;
            }
            self.stats.phases[phase].cores[core] += work.split_off(until - start);
            until = start;
        }
    }

    fn count(&mut self, command: &Command) {
        self.stats.dma_commands += 1;
        let mut long = command.pieces.iter().filter(|piece| piece.bytes >= 128);
        self.stats.dma_misaligned +=
            u64::from(long.any(|piece| (u64::from(piece.local.0) | piece.remote.0) % 128 != 0));
    }

    fn book_wait(&mut self, core: usize, end: Cycle) {
        let Account { settled, waiting } = self.accounts[core];
        if end > settled {
            self.book(core, end, Work::of(waiting, end - settled));
        }
    }

    /// The statistics, after [`Event::Ended`]. Events do not give the load on memory and the rings.
    pub fn into_stats(mut self) -> Stats {
        let phases = &mut self.stats.phases;
        phases.iter_mut().for_each(|phase| phase.cycles = phase.cores[0].cycles());
        let total = |core: usize| phases.iter().map(|phase| phase.cores[core]).sum();
        self.stats.cores = (0..self.accounts.len()).map(total).collect();
        // The first named phase takes over the stretch before it.
        if let [first, second, ..] = &mut phases[..] {
            second.cycles.0 += first.cycles.0;
            second.dma_bytes += first.dma_bytes;
            second.cores.iter_mut().zip(&first.cores).for_each(|(sum, more)| *sum += *more);
            phases.remove(0);
        }
        self.stats
    }
}

impl Observer for Ledger {
    fn record(&mut self, at: Cycle, event: &Event<'_>) {
        match *event {
            Event::Acted { core, work, action } => {
                self.book(core.index(), at, *work);
                self.accounts[core.index()].waiting = action.waiting_activity();
                match action {
                    Action::Phase(name) => self.begin_phase(at, name),
                    Action::Dma(command) => self.count(command),
                    _ => {}
                }
            }
            Event::Interrupted { core, work } => self.book(core.index(), at, *work),
            Event::Resumed { core, .. } => self.book_wait(core.index(), at),
            Event::DmaQueued { command, .. } => {
                self.stats.dma_bytes += command.bytes();
                if let Some(&(_, phase)) = self.stretches.last() {
                    self.stats.phases[phase].dma_bytes += command.bytes();
                }
            }
            Event::Proxied { command, .. } => self.count(command),
            Event::Located { .. } => {}
            Event::DmaDone { .. } | Event::Issued { .. } => {}
            Event::Ended => {
                self.stats.cycles = Cycles(at.0);
                (0..self.accounts.len()).for_each(|core| self.book_wait(core, at));
            }
        }
    }
}
