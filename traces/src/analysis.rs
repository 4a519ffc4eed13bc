//! What limits a recorded run, and what changed between two.

use crate::{Ending, Header, Trace};
use cellsim_core::event::{Answer, Event, Observer};
use cellsim_core::{Activity, CoreId, Cycle, Ledger, Options, SpeId, Stats, Work};
use cellsim_files::Result;
use cellsim_reports::{Table, duration, memory_load, percent, thousands};
use serde_json::{Value, json};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A load is called uneven from this imbalance on, if that costs at least this share of the run.
const UNEVEN: f64 = 1.1;
const WORTH_EVENING: f64 = 0.03;

/// A chain of work and waits that leads from the start of the run to some moment on a core.
#[derive(Clone, Copy, Debug)]
struct Path {
    until: Cycle,
    computing: [u64; SpeId::MAX_COUNT + 1],
    dma: u64,
    messages: u64,
}

impl Default for Path {
    fn default() -> Path {
        Path { until: Cycle(0), computing: [0; _], dma: 0, messages: 0 }
    }
}

struct Listener {
    ledger: Ledger,
    paths: Vec<Path>,
    waiting: Vec<Activity>,
    /// The last two cores that did something, the latest first.
    latest: [usize; 2],
    sizes: BTreeMap<u64, (u64, u64)>,
    events: u64,
}

impl Observer for Listener {
    fn record(&mut self, at: Cycle, event: &Event<'_>) {
        self.ledger.record(at, event);
        self.events += 1;
        let index = match *event {
            Event::Acted { core, work, .. } | Event::Interrupted { core, work } => {
                let path = &mut self.paths[core.index()];
                path.dma += work[Activity::ChannelDma];
                path.computing[core.index()] += work.cycles().0 - work[Activity::ChannelDma];
                if let Event::Acted { action, .. } = event {
                    self.waiting[core.index()] = action.waiting_activity();
                }
                core.index()
            }
            Event::Resumed { core, answer } => {
                let (own, for_dma) =
                    (self.paths[core.index()], self.waiting[core.index()] == Activity::ChannelDma);
                let waker = match (answer, core) {
                    (Answer::Mail(spe, _), _) => spe.index() + 1,
                    (_, CoreId::Spe(_))
                        if self.waiting[core.index()] == Activity::ChannelMailbox
                            && self.paths[0].until > own.until =>
                    {
                        0
                    }
                    _ => self.latest[usize::from(self.latest[0] == core.index())],
                };
                // A core that had to wait for another continues that one's path.
                let follows = !for_dma
                    && self.paths[waker].until > own.until
                    && (core != CoreId::Ppe
                        || answer != Answer::Done
                        || self.waiting[0] == Activity::Idle
                        || self.waiting[waker] == Activity::Idle);
                let mut path = if follows { self.paths[waker] } else { own };
                *if for_dma { &mut path.dma } else { &mut path.messages } += (at - path.until).0;
                self.paths[core.index()] = path;
                core.index()
            }
            Event::DmaQueued { command, .. } => {
                let (commands, bytes) =
                    self.sizes.entry(command.bytes().next_power_of_two()).or_default();
                return (*commands, *bytes) = (*commands + 1, *bytes + command.bytes());
            }
            _ => return,
        };
        self.paths[index].until = at;
        if self.latest[0] != index {
            self.latest = [index, self.latest[0]];
        }
    }
}

struct Both<'a>(&'a mut Listener, &'a mut dyn Observer);

impl Observer for Both<'_> {
    fn record(&mut self, at: Cycle, event: &Event<'_>) {
        self.0.record(at, event);
        self.1.record(at, event);
    }
}

/// A trace, summed up.
#[non_exhaustive]
pub struct Analysis {
    /// What was run.
    pub header: Header,
    /// How it ended.
    pub ending: Ending,
    /// The same statistics as the run gave.
    pub stats: Stats,
    /// How many events the trace holds.
    pub events: u64,
    sizes: BTreeMap<u64, (u64, u64)>,
    path: Path,
}

impl Analysis {
    /// Reads the whole trace.
    pub fn of(trace: &Trace) -> Result<Analysis> {
        Analysis::beside(trace, &mut crate::reader::Deaf)
    }

    /// `other` hears the same pass.
    pub(crate) fn beside(trace: &Trace, other: &mut dyn Observer) -> Result<Analysis> {
        let cores = trace.header.spes + 1;
        let (paths, waiting) = (vec![Path::default(); cores], vec![Activity::Idle; cores]);
        let mut listener = Listener {
            ledger: Ledger::new(cores),
            paths,
            waiting,
            latest: [0; 2],
            sizes: BTreeMap::new(),
            events: 0,
        };
        let ending = trace.play(&mut Both(&mut listener, other))?;
        let mut stats = listener.ledger.into_stats();
        (stats.memory_busy, stats.ring_busy) = (ending.memory_busy, ending.ring_busy);
        stats.controllers_busy = match trace.header.machine.chips.count {
            1 => vec![stats.memory_busy],
            // A trace records only the mean of the two.
            _ => {
                let options = Options::simulated(trace.header.machine.clone(), trace.header.spes);
                let replayed =
                    crate::replay(trace, &options).ok().and_then(|own| own.outcome.stats);
                replayed.map(|own| own.controllers_busy).unwrap_or_default()
            }
        };
        let mut path = listener.paths[listener.latest[0]];
        // Only transfers outlast every core.
        path.dma += stats.cycles.0 - path.until.0;
        Ok(Analysis {
            header: trace.header.clone(),
            ending,
            stats,
            events: listener.events,
            sizes: listener.sizes,
            path,
        })
    }

    fn share(&self, cycles: u64) -> f64 {
        cycles as f64 / self.stats.cycles.0.max(1) as f64
    }

    /// The parts of the critical path, which sum to the run's cycles.
    fn path_parts(&self) -> Vec<(String, u64)> {
        let cores = (0..)
            .zip(self.path.computing)
            .map(|(index, cycles)| (format!("{} computing", CoreId::from_index(index)), cycles));
        cores
            .chain([
                ("waiting for DMA".into(), self.path.dma),
                ("messages under way".into(), self.path.messages),
            ])
            .filter(|(_, cycles)| *cycles > 0)
            .collect()
    }

    /// What limits the run, in a sentence.
    pub fn limit(&self) -> String {
        let (memory, spes) = (
            self.share(self.stats.busiest_controller().0),
            self.stats.cores[1..].iter().copied().sum::<Work>(),
        );
        let is_stall = |activity: &Activity| {
            (Activity::BranchMiss..=Activity::LocalStoreConflict).contains(activity)
        };
        let (stall, lost) = spes
            .activities()
            .filter(|(activity, _)| is_stall(activity))
            .max_by_key(|(_, cycles)| *cycles)
            .unwrap_or((Activity::Dependency, 0));
        let stalls = match lost {
            0 => String::new(),
            _ => format!(
                "; their largest stall is {}, at {} of their work",
                stall.name().replace('_', " "),
                percent(lost as f64 / spes.computing().0.max(1) as f64)
            ),
        };
        let load = memory_load(&self.stats, &self.header.machine);
        let transfers = match memory {
            Stats::SATURATED.. => ("memory bandwidth", format!(", and {load}")),
            _ => ("the latency of DMA", format!("; {load}")),
        };
        let causes = [
            (self.path.computing[1..].iter().sum(), "computation on the SPEs", stalls),
            (self.path.computing[0], "serial work on the PPE", String::new()),
            (self.path.dma, transfers.0, transfers.1),
            (self.path.messages, "the latency of messages", String::new()),
        ];
        let largest = causes.iter().max_by_key(|(cycles, ..)| *cycles).unwrap_or(&causes[0]);
        format!(
            "The run is limited by {}, which is {} of the critical path{}.",
            largest.1,
            percent(self.share(largest.0)),
            largest.2
        )
    }

    /// How long each SPE computed. One that a whole program never started is left out.
    fn loads(&self) -> impl Iterator<Item = (CoreId, u64)> + Clone {
        let spes = self.stats.cores.iter().enumerate().skip(1);
        let used = spes.filter(|(_, work)| work.instructions > 0);
        used.map(|(index, work)| (CoreId::from_index(index), work.computing().0))
    }

    /// The busiest SPE's computing over the mean's: 1 if the load is even.
    fn imbalance(&self) -> f64 {
        let loads = || self.loads().map(|(_, cycles)| cycles);
        match loads().sum::<u64>() {
            0 => 1.0,
            total => loads().max().unwrap_or(0) as f64 * loads().count() as f64 / total as f64,
        }
    }

    /// A sentence on the SPEs' loads, if evening them out could matter.
    pub fn uneven_load(&self) -> Option<String> {
        let (busiest, most) =
            self.loads().max_by_key(|(core, cycles)| (*cycles, Reverse(*core)))?;
        let (idlest, least) = self.loads().min_by_key(|(_, cycles)| *cycles)?;
        let excess = most - (most as f64 / self.imbalance()).round() as u64;
        (self.imbalance() >= UNEVEN && self.share(excess) >= WORTH_EVENING).then(|| {
            format!(
                "The load is uneven: {busiest} computes for {} cycles, {:.2} times the mean, and {idlest} for {}. \
                 An even load could save up to {} of the run.",
                thousands(most),
                self.imbalance(),
                thousands(least),
                percent(self.share(excess))
            )
        })
    }

    /// The figures that a run's own JSON lacks.
    pub fn json(&self) -> Value {
        let sizes = self.sizes.iter().map(|(most, (commands, bytes))| json!({"up_to_bytes": most, "commands": commands, "bytes": bytes}));
        json!({
            "events": self.events,
            "partial": self.ending.partial().is_some(),
            "memory_load": self.share(self.stats.memory_busy.0),
            "bus_load": self.share(self.stats.ring_busy.0),
            "dma_sizes": sizes.collect::<Value>(),
            "critical_path": self.path_parts().into_iter().collect::<Value>(),
            "limit": self.limit(),
            "imbalance": self.imbalance(),
        })
    }

    /// The same for the terminal.
    pub fn text(&self) -> String {
        let mut usage = Table::new(["Core", "computing", "instructions"]);
        for (index, work) in self.stats.cores.iter().enumerate() {
            usage.push([
                CoreId::from_index(index).to_string(),
                percent(self.share(work.computing().0)),
                thousands(work.instructions),
            ]);
        }
        let mut sizes = Table::new(["DMA of up to (bytes)", "commands", "bytes"]);
        self.sizes.iter().for_each(|(most, (commands, bytes))| {
            sizes.push([*most, *commands, *bytes].map(thousands))
        });
        let mut path = Table::new(["Critical path", "cycles", "share"]);
        self.path_parts().into_iter().for_each(|(name, cycles)| {
            path.push([name, thousands(cycles), percent(self.share(cycles))])
        });
        let load = match self.ending.cut_off {
            true => "The load on memory and the bus is recorded only at the end of a run.".into(),
            false => format!(
                "The rings were busy {} of the time, and {}.",
                percent(self.share(self.stats.ring_busy.0)),
                memory_load(&self.stats, &self.header.machine)
            ),
        };
        let uneven = self.uneven_load().map(|own| own + "\n").unwrap_or_default();
        format!("{usage}{uneven}\n{sizes}{load}\n\n{path}\n{}\n", self.limit())
    }
}

/// What changed from one run to another, by phase and by cause: as text, and as JSON.
#[doc(hidden)]
pub fn difference(before: &Analysis, after: &Analysis) -> (String, Value) {
    let both = [before, after];
    let mut names: Vec<&str> = Vec::new();
    for phase in both.iter().flat_map(|run| &run.stats.phases) {
        names.extend((!names.contains(&&phase.name[..])).then_some(&phase.name[..]));
    }
    // The SPEs' cycles are averaged, so that runs on different numbers of them compare.
    let mean = |cores: &[Work], activity| {
        let workers = if cores.len() > 1 { &cores[1..] } else { cores };
        workers.iter().map(|work| work[activity]).sum::<u64>() / workers.len().max(1) as u64
    };
    let (mut table, mut phases) =
        (Table::new(["Phase, and cause on the mean SPE", "before", "after", "change"]), Vec::new());
    let mut row = |name: String, [old, new]: [u64; 2]| {
        table.push([
            name,
            thousands(old),
            thousands(new),
            format!("{}{}", if new < old { "-" } else { "+" }, thousands(old.abs_diff(new))),
        ]);
    };
    for name in names {
        let found = both.map(|run| run.stats.phase(name));
        let cycles = found.map(|phase| phase.map_or(0, |phase| phase.cycles.0));
        let causes = Activity::ALL.iter().map(|activity| {
            (
                activity.name(),
                found.map(|phase| phase.map_or(0, |phase| mean(&phase.cores, *activity))),
            )
        });
        let causes: Vec<_> = causes.filter(|(_, [old, new])| old != new).collect();
        row(name.into(), cycles);
        causes
            .iter()
            .for_each(|(cause, cycles)| row(format!("  {}", cause.replace('_', " ")), *cycles));
        phases.push(json!({"name": name, "cycles": cycles, "causes": causes.into_iter().map(|(cause, cycles)| (cause, json!(cycles))).collect::<Value>()}));
    }
    let cycles = both.map(|run| run.stats.cycles.0);
    row("whole run".into(), cycles);
    let seconds = both.map(|run| run.header.machine.seconds(run.stats.cycles));
    let changes: Vec<_> = after
        .header
        .machine
        .changes_from(&before.header.machine)
        .map(|(path, value)| format!("{path} = {value}"))
        .collect();
    let settings = if changes.is_empty() {
        String::new()
    } else {
        format!("The second machine has {}.\n", changes.join(", "))
    };
    let text = format!(
        "{settings}{} SPEs took {}, then {} SPEs took {} ({:+.1}%).\n\n{table}\nBefore: {}\nAfter: {}\n",
        before.header.spes,
        duration(seconds[0]),
        after.header.spes,
        duration(seconds[1]),
        100.0 * (seconds[1] / seconds[0].max(f64::MIN_POSITIVE) - 1.0),
        before.limit(),
        after.limit()
    );
    (
        text,
        json!({"format": 1, "cycles": cycles, "seconds": seconds, "machine_changes": changes, "phases": phases}),
    )
}
