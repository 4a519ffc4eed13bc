//! The bus, the memory controllers and the link between chips, as contended resources.
//!
//! Each resource remembers when it is next free. A transfer of one line takes the first time at
//! which everything on its way is free, so contention follows from the traffic alone.

use super::route::{Layout, Line, MEMORY_RAMP, MOST_RAMPS, NO_SEGMENT, Port, Route};
use crate::config::Machine;
use crate::{Cycle, Cycles, LINE_BYTES, SpeId};
use std::hint::select_unpredictable;
use std::sync::Arc;

/// A time or a duration in 256ths of a cycle, since rates do not divide into whole cycles.
type Fine = u64;
const FINE_PER_CYCLE: u64 = 256;

/// The answer to a request.
pub(super) enum Grant {
    At(Cycle),
    /// The memory controller is full. If no other request waits, call `admit` at that time.
    Refused(Option<Cycle>),
}

/// How far a line has got.
pub(super) enum Progress {
    Arrived(Cycle),
    /// It will have crossed the link at that time, and goes on from that port.
    Crossed(Cycle, Port),
}

#[derive(Clone)]
struct Ring {
    start: Fine,
    /// Segment n joins ramps n and n + 1.
    segments: [Fine; MOST_RAMPS],
}

#[derive(Clone)]
struct Chip {
    command_bus: Fine,
    memory: Fine,
    /// Requests that found the memory controller's queue full, oldest first.
    refused: Vec<Line>,
    link: Fine,
    sending: [Fine; MOST_RAMPS],
    receiving: [Fine; MOST_RAMPS],
    local_store: [Fine; MOST_RAMPS],
    /// The clockwise rings, then the others.
    rings: [Vec<Ring>; 2],
}

#[derive(Clone)]
pub(super) struct Fabric {
    chips: Vec<Chip>,
    layout: Layout,
    /// From each ramp to each.
    routes: Arc<[Route]>,
    /// When the last line that was foreseen for the PPE has arrived.
    ppe_receiving: Fine,
    spes_per_chip: u8,
    interleave_bytes: u64,
    line: Fine,
    ramp_gap: Fine,
    ring_start: Fine,
    hop: Fine,
    snoop: Fine,
    coherent_snoop: Fine,
    command: Fine,
    memory_line: Fine,
    memory_queue: Fine,
    retry_order: fastrand::Rng,
    retry_contenders: u32,
    memory_written_line: Fine,
    memory_read: Fine,
    memory_write: Fine,
    local_store_line: Fine,
    link_line: Fine,
    link_latency: Fine,
    /// For each chip.
    memory_busy: [Fine; 2],
    ring_busy: Fine,
}

fn whole(time: Fine) -> Cycle {
    Cycle(time.div_ceil(FINE_PER_CYCLE))
}

/// Takes a resource for `length`, no earlier than `wanted`, and returns the start.
fn occupy(free: &mut Fine, wanted: Fine, length: Fine) -> Fine {
    let start = wanted.max(*free);
    *free = start + length;
    start
}

impl Fabric {
    pub fn new(machine: &Machine) -> Fabric {
        let (bus, memory) = (&machine.bus, &machine.memory);
        let fine = |cycles: f64| (cycles * FINE_PER_CYCLE as f64).round() as Fine;
        let on_bus = |bus_cycles: f64| fine(bus_cycles * bus.clock_cycles);
        let at_rate = |gb_s: f64| fine(f64::from(LINE_BYTES) * machine.clock.core_ghz / gb_s);
        let (layout, idle) = (Layout::new(machine.spe.per_chip), [0; MOST_RAMPS]);
        let rings = vec![Ring { start: 0, segments: idle }; bus.rings_each_way as usize];
        let chip = Chip {
            command_bus: 0,
            memory: 0,
            refused: Vec::new(),
            link: 0,
            sending: idle,
            receiving: idle,
            local_store: idle,
            rings: [rings.clone(), rings],
        };
        let routes_from =
            |from| (0..layout.ramps()).map(move |to| Route::between(layout, from, to));
        Fabric {
            chips: vec![chip; machine.chips.count as usize],
            layout,
            routes: (0..layout.ramps()).flat_map(routes_from).collect(),
            ppe_receiving: 0,
            spes_per_chip: machine.spe.per_chip as u8,
            interleave_bytes: u64::from(memory.interleave_kib) * 1024,
            line: on_bus(f64::from(LINE_BYTES) / f64::from(bus.width_bytes)),
            ramp_gap: on_bus(bus.ramp_gap_bus_cycles),
            ring_start: on_bus(bus.ring_start_bus_cycles),
            hop: on_bus(bus.hop_bus_cycles),
            snoop: on_bus(bus.snoop_bus_cycles),
            coherent_snoop: on_bus(bus.coherent_snoop_bus_cycles),
            command: on_bus(bus.command_bus_cycles),
            memory_line: at_rate(memory.bandwidth_gb_s * memory.read_efficiency),
            memory_queue: at_rate(memory.bandwidth_gb_s * memory.read_efficiency)
                * u64::from(memory.queue_requests),
            retry_order: fastrand::Rng::with_seed(0),
            retry_contenders: memory.retry_contenders,
            memory_written_line: at_rate(memory.bandwidth_gb_s * memory.write_efficiency),
            memory_read: fine(memory.read_cycles.into()),
            memory_write: fine(memory.write_cycles.into()),
            local_store_line: fine(machine.mfc.local_store_line_cycles),
            link_line: at_rate(machine.chips.link_gb_s),
            link_latency: fine(machine.chips.link_cycles.into()),
            memory_busy: [0; 2],
            ring_busy: 0,
        }
    }

    pub fn spe_port(&self, spe: SpeId) -> Port {
        let chip = u8::from(spe.0 >= self.spes_per_chip);
        Port::new(chip, self.layout.spe(spe.0 - chip * self.spes_per_chip))
    }

    pub fn ppe_port(&self) -> Port {
        Port::new(0, self.layout.ppe())
    }

    /// When a line that the PPE asks for now will arrive, behind all that is queued on its way.
    pub fn foresee(&mut self, now: Cycle, line: Line) -> Cycle {
        let (ppe, memory) = (line.to(), line.from());
        let (near, far) = (&self.chips[ppe.chip()], &self.chips[memory.chip()]);
        let crossing = if ppe.chip() == memory.chip() { 0 } else { self.link_latency };
        let answered = (now.0 * FINE_PER_CYCLE).max(near.command_bus) + self.command + crossing;
        let ahead: Fine = far.refused.iter().map(|line| self.memory_time(*line)).sum();
        let read = answered.max(far.memory + ahead) + self.memory_read;
        let mut leaves = read.max(far.sending[usize::from(MEMORY_RAMP)]);
        let mut last_leg = MEMORY_RAMP;
        if ppe.chip() != memory.chip() {
            last_leg = self.layout.link();
            let at_link = leaves + self.line + u64::from(last_leg) * self.hop;
            leaves = at_link.max(far.link) + self.link_latency;
        }
        let hops =
            self.routes[usize::from(last_leg) * self.layout.ramps() + usize::from(ppe.ramp())].hops;
        let pace = (self.line + self.ramp_gap).max(if crossing == 0 { 0 } else { self.link_line });
        whole(occupy(&mut self.ppe_receiving, leaves, pace) + self.line + hops * self.hop)
    }

    pub fn memory_port(&self, address: u32) -> Port {
        let chip = match self.chips.len() as u64 {
            1 => 0,
            chips => u64::from(address) / self.interleave_bytes % chips,
        };
        Port::new(chip as u8, MEMORY_RAMP)
    }

    /// Puts a request on the command bus, and returns when every unit has answered it.
    #[inline(always)]
    fn snoop(&mut self, now: Cycle, asker: Port, other: Port) -> Fine {
        let length = if other.ramp() == MEMORY_RAMP { self.coherent_snoop } else { self.snoop };
        let bus = &mut self.chips[asker.chip()].command_bus;
        let crossing = if asker.chip() == other.chip() { 0 } else { self.link_latency };
        occupy(bus, now.0 * FINE_PER_CYCLE, length) + self.command + crossing
    }

    /// A request that moves no data, such as taking a line away from another cache.
    pub fn invalidate(&mut self, now: Cycle, asker: Port, holder: Port) -> Cycle {
        whole(self.snoop(now, asker, holder))
    }

    /// Makes a request, and returns when its data may set off.
    #[inline(always)]
    pub fn request(&mut self, now: Cycle, line: Line) -> Grant {
        let answered = self.snoop(now, line.asker(), line.other());
        if line.other().ramp() != MEMORY_RAMP {
            return Grant::At(whole(answered));
        }
        let (chip, room) = (line.other().chip(), self.room_in_queue(line.other()));
        let refused = &mut self.chips[chip].refused;
        if refused.is_empty() && room <= now {
            return Grant::At(self.access_memory(answered, line));
        }
        refused.push(line);
        Grant::Refused((refused.len() == 1).then_some(room))
    }

    /// The time of the first request for which a memory controller's queue will have room.
    #[inline(always)]
    fn room_in_queue(&self, memory: Port) -> Cycle {
        whole(self.chips[memory.chip()].memory.saturating_sub(self.memory_queue + self.command))
    }

    /// Gives a free place in the queue to one refused request. The oldest of a few that happen to
    /// retry then wins, so some wait far longer than others. Also returns when to admit the next.
    #[inline(always)]
    pub fn admit(&mut self, now: Cycle, memory: Port) -> (Line, Cycle, Option<Cycle>) {
        let refused = &mut self.chips[memory.chip()].refused;
        let retrying =
            (0..self.retry_contenders).map(|_| self.retry_order.u32(..refused.len() as u32));
        let (line, more) =
            (refused.remove(retrying.min().unwrap_or(0) as usize), !refused.is_empty());
        let ready = self.access_memory(now.0 * FINE_PER_CYCLE + self.command, line);
        (line, ready, more.then(|| self.room_in_queue(memory).max(now)))
    }

    #[inline(always)]
    fn memory_time(&self, line: Line) -> Fine {
        // Writing part of a line is a read and a write.
        let reads = !line.is_write() || line.is_partial();
        Fine::from(reads) * self.memory_line
            + Fine::from(line.is_write()) * self.memory_written_line
    }

    #[inline(always)]
    fn access_memory(&mut self, arrival: Fine, line: Line) -> Cycle {
        let length = self.memory_time(line);
        self.memory_busy[line.other().chip()] += length;
        let start = occupy(&mut self.chips[line.other().chip()].memory, arrival, length);
        whole(start + if line.is_write() { self.memory_write } else { self.memory_read })
    }

    /// Moves a line as far as it can go on one chip.
    #[inline(always)]
    pub fn transfer(&mut self, now: Cycle, from: Port, to: Port) -> Progress {
        let exit = if from.chip() == to.chip() { to.ramp() } else { self.layout.link() };
        let arrival = self.over_rings(now, from.chip(), from.ramp().into(), exit.into());
        if from.chip() == to.chip() {
            return Progress::Arrived(whole(arrival));
        }
        let start = occupy(&mut self.chips[from.chip()].link, arrival, self.link_line);
        Progress::Crossed(
            whole(start + self.link_latency),
            Port::new(to.chip() as u8, self.layout.link()),
        )
    }

    #[inline(always)]
    fn over_rings(&mut self, now: Cycle, chip: usize, from: usize, to: usize) -> Fine {
        let chip = &mut self.chips[chip];
        let (now, route) = (now.0 * FINE_PER_CYCLE, &self.routes[from * self.layout.ramps() + to]);
        let mut earliest = now.max(chip.sending[from]).max(chip.receiving[to]);
        for (ramp, has_store) in [from, to].into_iter().zip(route.stores) {
            if has_store {
                let access = occupy(&mut chip.local_store[ramp], now, self.local_store_line);
                earliest = earliest.max(access);
            }
        }
        let (rings, path) =
            (&mut chip.rings[route.way], route.segments.map(|s| s as usize % MOST_RAMPS));
        let further = || route.further.iter().map(|segment| usize::from(*segment) % MOST_RAMPS);
        let (mut start, mut chosen) = (Fine::MAX, 0);
        for (index, ring) in rings.iter().enumerate() {
            let free =
                path.iter().fold(ring.start.max(earliest), |at, s| at.max(ring.segments[*s]));
            let free = further().fold(free, |at, s| at.max(ring.segments[s]));
            (start, chosen) = (free.min(start), select_unpredictable(free < start, index, chosen));
        }
        let ring = &mut rings[chosen];
        ring.start = start + self.ring_start;
        path.iter().for_each(|segment| ring.segments[*segment] = start + self.line);
        further().for_each(|segment| ring.segments[segment] = start + self.line);
        ring.segments[usize::from(NO_SEGMENT)] = 0;
        chip.sending[from] = start + self.line + self.ramp_gap;
        chip.receiving[to] = chip.sending[from];
        self.ring_busy += self.line;
        start + self.line + route.hops * self.hop
    }

    /// The busy time of an average memory controller, and of an average ring.
    pub fn busy(&self) -> (Cycles, Cycles) {
        let chips = self.chips.len() as u64;
        let rings = chips * 2 * self.chips[0].rings[0].len() as u64;
        let cycles = |time: Fine| Cycles(time / FINE_PER_CYCLE);
        (cycles(self.memory_busy.iter().sum::<Fine>() / chips), cycles(self.ring_busy / rings))
    }

    pub fn controllers_busy(&self) -> Vec<Cycles> {
        self.memory_busy[..self.chips.len()]
            .iter()
            .map(|time| Cycles(time / FINE_PER_CYCLE))
            .collect()
    }
}
