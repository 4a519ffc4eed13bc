//! The state of the timing model: what the hardware threads share, and what each has to itself.

use crate::engines::ppe::cache::Caches;
use crate::engines::ppe::issue::{Issue, Unit};
use crate::engines::ppe::predictor::Predictor;
use crate::engines::ppe::stores::RecentStores;
use crate::isa::ppc::{Class, Dependencies};
use crate::{Activity, Machine, config};

// What the version register holds.
const CELL: u32 = 0x0070_0501;
const POWERXCELL: u32 = 0x0070_3000;

#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub latency: u32,
    pub unit: Unit,
    /// Whether it holds up what follows, rather than only what needs its result.
    pub blocks: bool,
}

impl Cost {
    pub fn of(class: Class, config: &config::Ppe) -> Cost {
        let (unit, latency, blocks) = match class {
            Class::Integer => (Unit::Integer, config.integer_cycles, false),
            Class::Condition | Class::Branch => (Unit::Branch, config.integer_cycles, false),
            Class::Multiply => (Unit::Integer, config.multiply_cycles, true),
            Class::LongMultiply => (Unit::Integer, config.long_multiply_cycles, true),
            Class::Divide => (Unit::Integer, config.most_divide_cycles, true),
            Class::LongDivide => (Unit::Integer, config.most_long_divide_cycles, true),
            Class::Microcode => (Unit::Integer, config.microcode_cycles, true),
            Class::Float => (Unit::Arithmetic, config.float_cycles, false),
            Class::FloatDivide => (Unit::Arithmetic, config.float_divide_cycles, false),
            Class::FloatRoot => (Unit::Arithmetic, config.float_root_cycles, false),
            Class::Status => (Unit::Arithmetic, config.status_move_cycles, true),
            Class::Vector => (Unit::Arithmetic, config.vector_cycles, false),
            Class::Permute => (Unit::Permute, config.vector_cycles, false),
            Class::VectorMultiply => (Unit::Arithmetic, config.vector_multiply_cycles, false),
            Class::VectorFloat => (Unit::Arithmetic, config.vector_float_cycles, false),
            Class::Estimate => (Unit::Arithmetic, config.vector_estimate_cycles, false),
            Class::Memory => (Unit::Memory, config.integer_cycles, false),
            Class::TimeBase => (Unit::Integer, config.timebase_read_cycles, true),
            Class::Barrier => (Unit::Memory, config.barrier_cycles, true),
        };
        Cost { latency, unit, blocks }
    }
}

/// Which hardware thread goes next, while both run.
#[derive(Clone, Copy, Default)]
pub(super) struct Turn {
    /// The slot that went last.
    pub latest: usize,
    /// Whether it goes on. If not, it does so only if the other would have to wait for longer.
    pub is_kept: bool,
}

#[derive(Clone)]
pub(super) struct Core {
    pub clock: Issue,
    pub caches: Caches,
    pub stores: RecentStores,
    pub config: config::Ppe,
    pub timebase_cycles: f64,
    pub version: u32,
    pub is_64_bit: bool,
    pub turn: Turn,
}

impl Core {
    pub fn new(machine: &Machine, is_64_bit: bool) -> Core {
        let config = &machine.ppe;
        Core {
            clock: Issue::default(),
            caches: Caches::new(config),
            stores: RecentStores::new(config),
            config: config.clone(),
            timebase_cycles: machine.clock.timebase_cycles,
            version: if machine.spe.double_compares == 0 { CELL } else { POWERXCELL },
            is_64_bit,
            turn: Turn::default(),
        }
    }

    /// Whether the thread that went last goes again, given when it and the other could.
    #[inline(always)]
    pub fn stays_with(&self, latest: &HardwareThread, other: &HardwareThread) -> bool {
        self.turn.is_kept || latest.wants.max(self.clock.now() + 1) < other.wants
    }

    /// The instructions of one cycle are of one thread.
    #[inline(always)]
    pub fn turn_to(&mut self, slot: usize) {
        if std::mem::replace(&mut self.turn.latest, slot) != slot {
            self.clock.close();
        }
    }
}

#[derive(Clone)]
pub(super) struct HardwareThread {
    /// When each resource has its value. Any byte is an index.
    ready: [u64; 256],
    pub predictor: Predictor,
    /// The latest return addresses, the newest last.
    pub links: std::collections::VecDeque<u32>,
    /// The number of the line that instructions come from.
    pub fetched_line: u32,
    /// The last cycle for which it stands aside, and why.
    pub paused: (u64, Activity),
    /// The first cycle in which its next instruction could issue. Kept only while both threads run.
    pub wants: u64,
}

impl HardwareThread {
    pub fn new(config: &config::Ppe) -> HardwareThread {
        HardwareThread {
            ready: [0; 256],
            predictor: Predictor::new(config),
            links: Default::default(),
            fetched_line: u32::MAX,
            paused: (0, Activity::Idle),
            wants: 0,
        }
    }

    pub fn pause(&mut self, cause: Activity, through: u64) {
        if through > self.paused.0 {
            self.paused = (through, cause);
            self.wants = self.wants.max(through + 1);
        }
    }

    /// The last two sources, which may be an address, are needed `lead` cycles sooner.
    #[inline(always)]
    pub fn sources_ready(&self, needs: &Dependencies, lead: u32) -> u64 {
        let [a, b, c, d] = needs.sources;
        self.two_ready([a, b]).max(self.two_ready([c, d]) + u64::from(lead))
    }

    #[inline(always)]
    pub fn two_ready(&self, [first, second]: [u8; 2]) -> u64 {
        self.ready[usize::from(first)].max(self.ready[usize::from(second)])
    }

    #[inline(always)]
    pub fn set_ready(&mut self, resource: u8, cycle: u64) {
        self.ready[usize::from(resource)] = cycle;
    }

    #[inline(always)]
    pub fn set_targets_ready(&mut self, needs: &Dependencies, cycle: u64) {
        self.set_ready(needs.targets[0], cycle);
        self.set_ready(needs.targets[1], cycle);
    }
}
