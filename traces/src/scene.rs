//! What the viewer draws of a trace. `viewer/scene.js` reads it.
//!
//! A scene is the length of a JSON header, that header, and then rows of variable-length numbers:
//! each core's spans, each SPE's transfers, and the mail. A row holds the cycles since
//! the start of the row before, its length, and its details.

use crate::timeline::{Item, Place, Timeline, Transfer};
use crate::{Analysis, Trace};
use cellsim_core::{Activity, CoreId, Cycle, Cycles, SpeId, Work};
use cellsim_files::{Error, Result};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// The most things in a scene.
const MAX_ITEMS: usize = 4_000_000;

/// What a core does, in the order of the viewer's `DOINGS`.
#[derive(Clone, Copy)]
enum Doing {
    Compute,
    Linux,
    DmaWait,
    MailWait,
    OtherWait,
    MemoryWait,
    Idle,
}

impl Doing {
    fn of_wait(activity: Activity) -> Doing {
        match activity {
            Activity::ChannelDma => Doing::DmaWait,
            Activity::ChannelMailbox => Doing::MailWait,
            Activity::ChannelOther => Doing::OtherWait,
            Activity::CacheMiss => Doing::MemoryWait,
            _ => Doing::Idle,
        }
    }

    /// Cycles for each, of a sum of work and waits.
    fn shares(work: &Work) -> [u64; Doing::Idle as usize + 1] {
        let mut shares = [0; _];
        for (activity, cycles) in work.activities() {
            shares[match activity {
                Activity::System => Doing::Linux,
                Activity::ChannelDma
                | Activity::ChannelMailbox
                | Activity::ChannelOther
                | Activity::CacheMiss
                | Activity::Idle => Doing::of_wait(activity),
                _ => Doing::Compute,
            } as usize] += cycles;
        }
        shares
    }
}

/// A start, an end, and `N` details.
struct Rows<const N: usize>(Vec<(Range<Cycle>, [u64; N])>);

impl<const N: usize> Rows<N> {
    fn each(count: usize) -> Vec<Rows<N>> {
        (0..count).map(|_| Rows(Vec::new())).collect()
    }

    fn pack(mut self, bytes: &mut Vec<u8>) {
        self.0.sort_by_key(|(time, _)| time.start);
        let mut push = |number: u64| _ = postcard::to_io(&number, &mut *bytes);
        push(self.0.len() as u64);
        let mut before = Cycle(0);
        for (time, details) in self.0 {
            push((time.start - std::mem::replace(&mut before, time.start)).0);
            push((time.end - time.start).0);
            details.into_iter().for_each(&mut push);
        }
    }
}

/// Decides what is kept, and numbers the places.
struct Sieve {
    window: Range<Cycle>,
    count: usize,
    places: HashMap<Arc<str>, u64>,
}

impl Sieve {
    fn keeps(&mut self, time: &Range<Cycle>) -> bool {
        let is_shown = time.end >= self.window.start && time.start <= self.window.end;
        self.count += usize::from(is_shown);
        is_shown && self.count <= MAX_ITEMS
    }

    /// From 1; 0 is for no place.
    fn number(&mut self, place: &Place) -> u64 {
        let next = self.places.len() as u64 + 1;
        place.clone().map_or(0, |place| *self.places.entry(place).or_insert(next))
    }
}

struct Builder {
    sieve: Sieve,
    /// Doing, instructions and place.
    spans: Vec<Rows<3>>,
    /// Command, the far core or 0 for memory, bytes, tag and place.
    transfers: Vec<Rows<5>>,
    /// From, to, word and place.
    mail: Rows<4>,
    commands: Vec<(&'static str, bool)>,
    phases: Vec<Value>,
}

impl Builder {
    fn span(&mut self, core: CoreId, time: Range<Cycle>, doing: Doing, count: u64, place: &Place) {
        if !time.is_empty() && self.sieve.keeps(&time) {
            let details = [doing as u64, count, self.sieve.number(place)];
            self.spans[core.index()].0.push((time, details));
        }
    }

    fn transfer(&mut self, transfer: &Transfer) {
        let Transfer { spe, kind, tag, bytes, remote, time, place, .. } = transfer;
        let command = (kind.name(), kind.is_get());
        let known = self.commands.iter().position(|own| *own == command).unwrap_or_else(|| {
            self.commands.push(command);
            self.commands.len() - 1
        });
        let peer = (0..self.transfers.len() as u8)
            .rfind(|spe| SpeId(*spe).local_store_window() <= *remote)
            .map_or(0, |spe| u64::from(spe) + 1);
        let details = [known as u64, peer, *bytes, tag.0.into(), self.sieve.number(place)];
        self.transfers[spe.index()].0.push((time.clone(), details));
    }

    fn take(&mut self, item: Item) {
        match item {
            Item::Work(core, time, work) => {
                // Where in the stretch Linux had its share is not recorded, so it is shown first.
                let back = time.end.min(time.start + Cycles(work[Activity::System]));
                self.span(core, time.start..back, Doing::Linux, 0, &None);
                self.span(core, back..time.end, Doing::Compute, work.instructions, &None);
            }
            Item::Wait(core, time, activity, place) => {
                self.span(core, time, Doing::of_wait(activity), 0, place)
            }
            Item::Transfer(transfer) if self.sieve.keeps(&transfer.time) => self.transfer(transfer),
            Item::Mail { from, to, time, word, places: [sent, read] }
                if self.sieve.keeps(&time) =>
            {
                let place = self.sieve.number(if sent.is_some() { sent } else { read });
                self.mail
                    .0
                    .push((time, [from.index() as u64, to.index() as u64, word.into(), place]));
            }
            Item::Phase(name, time) if self.sieve.keeps(&time) => {
                self.phases.push(json!({"name": name, "start": time.start, "end": time.end}))
            }
            _ => {}
        }
    }
}

/// The part of `trace` that lies in `window`, and the analysis of all of it.
pub fn scene(trace: &Trace, window: Range<Cycle>) -> Result<(Vec<u8>, Analysis)> {
    let (header, name) = (&trace.header, &trace.name);
    let mut builder = Builder {
        sieve: Sieve { window: window.clone(), count: 0, places: HashMap::new() },
        spans: Rows::each(header.spes + 1),
        transfers: Rows::each(header.spes),
        mail: Rows(Vec::new()),
        commands: Vec::new(),
        phases: Vec::new(),
    };
    let timeline = &mut Timeline::new(header.spes, |item: Item| builder.take(item));
    let analysis = Analysis::beside(trace, timeline)?;
    let Builder { sieve: Sieve { count, places, .. }, spans, transfers, mail, commands, phases } =
        builder;
    let end = analysis.stats.cycles.0;
    if window.start.0 > end {
        let why = format!("ends at cycle {end}; choose an earlier --window");
        return Err(Error::input(format!("{name}: {why}")));
    }
    if count > MAX_ITEMS {
        return Err(Error::input(format!(
            "{name}: has {count} things to show, and a page holds {MAX_ITEMS}; \
             choose cycles with `cellsim trace view --window FROM:TO`"
        )));
    }
    let mut places: Vec<_> = places.into_iter().collect();
    places.sort_by_key(|(_, number)| *number);
    let waits = analysis.stats.phases.iter().map(|phase| {
        let cores: Vec<_> = phase.cores.iter().map(Doing::shares).collect();
        json!({"name": phase.name, "cycles": phase.cycles, "cores": cores})
    });
    let (machine, partial) = (&header.machine, analysis.ending.partial());
    let about = json!({
        "title": format!("{} on {}", header.workload, header.input),
        "machine": machine.name,
        "limit": partial.is_none().then(|| analysis.limit()),
        "unevenLoad": analysis.uneven_load(),
        "partial": partial,
        "start": window.start,
        "end": window.end.0.min(end),
        "ghz": machine.clock.core_ghz,
        "memoryGbPerSecond": machine.memory.bandwidth_gb_s * f64::from(machine.chips.count),
        "spes": header.spes,
        "perChip": machine.spe.per_chip,
        "phases": phases,
        "waits": waits.collect::<Value>(),
        "commands": commands,
        "places": places.iter().map(|(place, _)| &place[..]).collect::<Vec<_>>(),
    });
    let about = about.to_string();
    let mut bytes = [&(about.len() as u32).to_le_bytes(), about.as_bytes()].concat();
    spans.into_iter().for_each(|rows| rows.pack(&mut bytes));
    transfers.into_iter().for_each(|rows| rows.pack(&mut bytes));
    mail.pack(&mut bytes);
    Ok((bytes, analysis))
}
