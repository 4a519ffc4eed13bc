//! Sustained rates, and a loop beside a stream.

use crate::Modelled;
use crate::bench::Bench;
use crate::loops::with_repeats;
use crate::tables::Experiment;
use cellsim_core::SpeId;

/// Each stream is timed over this much.
const STREAM_BYTES: u32 = 1 << 20;
/// Where a stream's buffers start in the local store.
const BUFFERS: u32 = 0x10000;

/// SPEs that each keep `depth` commands of `bytes` going, each command with a tag of its own.
pub(crate) struct Streams {
    /// For each SPE: whether it puts, and the address of its window; or `None` if it is idle.
    pub flows: Vec<Option<(bool, u64)>>,
    pub bytes: u32,
    pub depth: u32,
    pub window: u32,
}

impl Streams {
    pub fn to_memory(spes: u32, put: impl Fn(u32) -> bool, bytes: u32, depth: u32) -> Streams {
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

pub(crate) fn memory(bench: &Bench, experiment: Experiment) -> Modelled {
    let (spes, depth) =
        (experiment.number(r"^(\w+) SPE")?, experiment.number(r"(\d+) commands? outstanding")?);
    let put = |spe: u32| experiment.says("puts") && (!experiment.says("gets") || spe % 2 == 1);
    Streams::to_memory(spes, put, experiment.bytes()?, depth).rate(bench)
}

pub(crate) fn between_stores(bench: &Bench, experiment: Experiment) -> Modelled {
    if experiment.says("ordered pairs") {
        let spes = experiment.number(r"pairs of (\w+) SPEs")?;
        let pairs = (0..spes).flat_map(|reader| {
            (0..spes).filter(move |other| *other != reader).map(move |other| (reader, other))
        });
        let rates = pairs.map(|(reader, other)| {
            Streams::between(spes, |spe| (spe == reader).then_some(other)).rate(bench)
        });
        let rates = rates.collect::<Result<Vec<_>, _>>()?;
        return Ok(match experiment.id.rsplit('_').next() {
            Some("min" | "worst") => rates.into_iter().fold(f64::INFINITY, f64::min),
            Some("max" | "best") => rates.into_iter().fold(0.0, f64::max),
            _ => rates.iter().sum::<f64>() / rates.len() as f64,
        });
    }
    let spes = experiment.number(r"^(\w+) SPE")?;
    match () {
        () if experiment.says("local store of SPE 0") => {
            Streams::between(spes + 1, |spe| (spe > 0).then_some(0))
        }
        () if experiment.says("partner") => Streams::between(spes, |spe| Some(spe ^ 1)),
        () if experiment.says(" ring") || experiment.says(" next") => {
            Streams::between(spes, |spe| Some((spe + 1) % spes))
        }
        () => return Err("its pattern of readers is unknown".into()),
    }
    .rate(bench)
}

pub(crate) fn port(bench: &Bench, experiment: Experiment) -> Modelled {
    let (commands, bytes) = (experiment.number(r"enqueues (\w+)")?, experiment.bytes()?);
    let (rounds, body) = match experiment.find(r"(\d+\*\(\w+\))") {
        Ok(body) => {
            (experiment.number(r"(\d+) iterations")?, body.replace("qa)", "qa $30, 0x9000)"))
        }
        Err(_) => {
            // The compiled loop is not recorded, so its accesses are spread evenly over its known length.
            let (rounds, accesses) =
                (experiment.number(r"(\d+) rounds")?, experiment.number(r"rounds of (\d+)")?);
            let spare = (experiment.number(r"takes (\d+) cycles")? / rounds.max(1))
                .saturating_sub(accesses + 3);
            let access = if experiment.says("stores") { "stqa" } else { "lqa" };
            let with_gap = |index| {
                format!(
                    "{access} $30, 0x9000; {}*(lnop); ",
                    (index + 1) * spare / accesses - index * spare / accesses
                )
            };
            (rounds, (0..accesses).map(with_gap).collect())
        }
    };
    let (body, drains) = (with_repeats(&body), experiment.says("end of the tag wait"));
    let timed = |commands: u32| {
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
    };
    Ok(match () {
        () if experiment.says("Extra time") => timed(commands)? - timed(0)?,
        () if drains => timed(commands)?,
        () => timed(commands)? / f64::from(rounds),
    })
}
