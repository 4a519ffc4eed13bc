//! Sustained rates, and a loop beside a stream.

use crate::Modelled;
use crate::bench::Bench;
use crate::loops::with_repeats;
use cellsim_core::SpeId;

/// Each stream is timed over this much.
const STREAM_BYTES: u32 = 1 << 20;
/// Where a stream's buffers start in the local store.
const BUFFERS: u32 = 0x10000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Direction {
    Get,
    Put,
    /// Even SPEs get and odd ones put.
    Both,
}

/// SPEs that each keep `depth` commands of `bytes` going, each command with a tag of its own.
pub(crate) struct Streams {
    /// For each SPE: whether it puts, and the address of its window; or `None` if it is idle.
    pub flows: Vec<Option<(bool, u64)>>,
    pub bytes: u32,
    pub depth: u32,
    pub window: u32,
}

impl Streams {
    pub fn to_memory(spes: u32, direction: Direction, bytes: u32, depth: u32) -> Streams {
        let put = |spe: u32| match direction {
            Direction::Get => false,
            Direction::Put => true,
            Direction::Both => spe % 2 == 1,
        };
        Streams {
            flows: (0..spes).map(|spe| Some((put(spe), u64::from(spe + 1) << 20))).collect(),
            bytes,
            depth,
            window: 1 << 20,
        }
    }

    /// `source` gives the SPE whose local store each one reads.
    pub fn between(spes: u32, source: impl Fn(u32) -> Option<u32>) -> Streams {
        let flow =
            |spe| source(spe).map(|other| (false, SpeId(other as u8).local_store_window().0));
        Streams {
            flows: (0..spes).map(flow).collect(),
            bytes: 16 * 1024,
            depth: 8,
            window: 1 << 16,
        }
    }

    /// The rate of all together, in GB/s.
    pub fn rate(&self, bench: &Bench) -> Modelled {
        let Streams { bytes, depth, window, .. } = *self;
        if BUFFERS + bytes.saturating_mul(depth).min(1 << 30)
            > 1024 * bench.machine.spe.local_store_kib
        {
            return Err("its buffers do not fit the local store".into());
        }
        let entry = |flow: &Option<(bool, u64)>| {
            let (put, address) = flow.unwrap_or_default();
            format!(".long {address}, {}, 0, 0\n", if put { "PUT" } else { "GET" })
        };
        let table: String = self.flows.iter().map(entry).collect();
        let cycles = bench.each_round((STREAM_BYTES / bytes.max(1)).min(4096), self.flows.len(), |commands| {
            format!(
                "rotqbyi $3, $3, 4; shli $3, $3, 4; ila $20, table; lqx $16, $20, $3; rotqbyi $12, $16, 4
                 brz $16, done
                 li $10, {commands}; il $13, {bytes}; il $11, 1; ila $17, {BUFFERS}; li $19, {window} - 1
                 1: shl $20, $11, $14; wait $20
                 mpyu $22, $14, $13; a $22, $22, $17; a $21, $16, $15
                 dma $12, $22, $21, $13, $14
                 a $15, $15, $13; and $15, $15, $19
                 ai $14, $14, 1; ceqi $20, $14, {depth}; andc $14, $14, $20
                 ai $10, $10, -1; brnz $10, 1b
                 il $20, -1; wait $20
                 done: stop 0x2000
                 .balign 16
                 table: {table}"
            )
        })?;
        Ok(self.flows.iter().flatten().count() as f64
            * f64::from(bytes)
            * bench.machine.clock.core_ghz
            / cycles)
    }
}

/// Which SPEs read which local stores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Readers {
    /// One SPE reads another, for each ordered pair in turn.
    EachPair { spes: u32, statistic: Statistic },
    /// All read one more SPE, which is idle.
    Hotspot { readers: u32 },
    /// Neighbours read each other.
    Partners { spes: u32 },
    /// Each reads the next.
    Ring { spes: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Statistic {
    Least,
    Mean,
    Greatest,
}

impl Statistic {
    fn of(self, rates: Vec<f64>) -> f64 {
        match self {
            Statistic::Least => rates.into_iter().fold(f64::INFINITY, f64::min),
            Statistic::Mean => rates.iter().sum::<f64>() / rates.len() as f64,
            Statistic::Greatest => rates.into_iter().fold(0.0, f64::max),
        }
    }
}

impl Readers {
    /// In GB/s.
    pub fn rate(self, bench: &Bench) -> Modelled {
        match self {
            Readers::EachPair { spes, statistic } => {
                let pairs = (0..spes).flat_map(|reader| {
                    (0..spes)
                        .filter(move |other| *other != reader)
                        .map(move |other| (reader, other))
                });
                let rates = pairs.map(|(reader, other)| {
                    Streams::between(spes, |spe| (spe == reader).then_some(other)).rate(bench)
                });
                Ok(statistic.of(rates.collect::<Result<_, _>>()?))
            }
            Readers::Hotspot { readers } => {
                Streams::between(readers + 1, |spe| (spe > 0).then_some(0)).rate(bench)
            }
            Readers::Partners { spes } => Streams::between(spes, |spe| Some(spe ^ 1)).rate(bench),
            Readers::Ring { spes } => {
                Streams::between(spes, |spe| Some((spe + 1) % spes)).rate(bench)
            }
        }
    }
}

/// A loop that shares the local store's port with `gets` of `bytes` each.
#[derive(Debug, PartialEq)]
pub(crate) struct BusyLoop {
    pub gets: u32,
    pub bytes: u32,
    pub rounds: u32,
    pub body: Body,
    pub timed: Timed,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Body {
    Assembly(String),
    /// Code that is not recorded: its loads or stores in a round, and all its rounds' time alone.
    Compiled {
        stores: bool,
        accesses: u32,
        total_cycles: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Timed {
    Round,
    /// From the loop's start to the end of the gets.
    UntilDrained,
    /// What the gets add to the loop, or to the loop and the wait for them.
    Delay {
        drains: bool,
    },
}

impl BusyLoop {
    pub fn time(&self, bench: &Bench) -> Modelled {
        match self.timed {
            Timed::Round => Ok(self.run(bench, self.gets, false)? / f64::from(self.rounds)),
            Timed::UntilDrained => self.run(bench, self.gets, true),
            Timed::Delay { drains } => {
                Ok(self.run(bench, self.gets, drains)? - self.run(bench, 0, drains)?)
            }
        }
    }

    fn assembly(&self) -> String {
        match self.body {
            Body::Assembly(ref code) => code.clone(),
            // The accesses are spread evenly over the known length.
            Body::Compiled { stores, accesses, total_cycles } => {
                let spare = (total_cycles / self.rounds.max(1)).saturating_sub(accesses + 3);
                let access = if stores { "stqa" } else { "lqa" };
                let with_gap = |index| {
                    let gap = (index + 1) * spare / accesses - index * spare / accesses;
                    format!("{access} $30, 0x9000; {gap}*(lnop); ")
                };
                (0..accesses).map(with_gap).collect()
            }
        }
    }

    fn run(&self, bench: &Bench, commands: u32, drains: bool) -> Modelled {
        let (BusyLoop { bytes, rounds, .. }, body) = (self, with_repeats(&self.assembly()));
        let source = format!(
            "il $12, GET; ila $22, 0x10000; li $21, 0x100000; il $13, {bytes}; il $11, 1; li $10, {rounds}
             .rept {commands}; dma $12, $22, $21, $13, $0; .endr
             start; hbrr back, top; br top
             .balign 128
             top: {body}
             ai $10, $10, -1
             back: brnz $10, top
             {}
             stop 0x2000",
            if drains { "wait $11; lap" } else { "lap; wait $11" }
        );
        bench.run(&source, 1).map(|reading| reading.timed)
    }
}
