//! A trace in other tools' formats.

use crate::Trace;
use crate::timeline::{Item, Place, Timeline};
use cellsim_core::event::{Event, Issued, Observer};
use cellsim_core::{CoreId, Cycle, SpeId};
use cellsim_files::{Error, Output, Result, spreadsheet_text};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::mpsc::sync_channel;

/// What [`export`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Chrome's JSON, for Perfetto.
    Perfetto,
    /// Konata's log of one SPE's pipeline.
    Kanata(SpeId),
    /// One SPE's issues and write-backs by cycle, as CSV.
    Issues(SpeId),
    /// A row for each stretch of work, wait, transfer, message and phase.
    Csv,
    /// The text form.
    Text,
    /// The recorded form.
    Binary,
}

/// Hears whether a trace names any line of compiled code.
struct HasPlaces(bool);

impl Observer for HasPlaces {
    fn record(&mut self, _: Cycle, event: &Event<'_>) {
        self.0 |= matches!(event, Event::Located { .. });
    }
}

/// Writes `trace` in another format.
pub fn export(trace: &Trace, format: Format, output: &Output) -> Result<()> {
    // A damaged trace is refused before anything is written.
    let mut has_places = HasPlaces(false);
    trace.play(&mut has_places)?;
    match format {
        Format::Perfetto => output.write(|file| perfetto(trace, file)),
        Format::Csv => output.write(|file| csv(trace, has_places.0, file)),
        Format::Text => output.write(|file| crate::write_text::write(trace, file)),
        Format::Binary => output.write(|file| trace.copy_to(file)),
        Format::Issues(spe) => {
            let instructions = instructions(trace, spe)?;
            output.write(|file| issue_log(&instructions, file))
        }
        Format::Kanata(spe) => {
            let instructions = instructions(trace, spe)?;
            output.write(|file| kanata(&instructions, file))
        }
    }
}

/// Writes the bytes that `spell` gives for each item, as the trace is read.
fn stream(
    trace: &Trace,
    file: &mut dyn Write,
    mut spell: impl FnMut(Item, &mut Vec<u8>) + Send,
) -> io::Result<()> {
    std::thread::scope(|scope| {
        let (sender, pieces) = sync_channel(4);
        let reading = scope.spawn(move || {
            let mut piece = Vec::new();
            let played = trace.play(&mut Timeline::new(trace.header.spes, |item: Item| {
                spell(item, &mut piece);
                if piece.len() > 1 << 16 {
                    let _ = sender.send(std::mem::take(&mut piece));
                }
            }));
            let _ = sender.send(piece);
            played
        });
        pieces.into_iter().try_for_each(|piece| file.write_all(&piece))?;
        reading
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .map(drop)
            .map_err(io::Error::other)
    })
}

const TRACKS: [&str; 3] = ["activity", "mail", "phases"];

/// Every core is a process. Every track has a thread id of its own.
fn track(core: CoreId, track: usize) -> (usize, usize) {
    (core.index() + 1, 100 + TRACKS.len() * core.index() + track)
}

fn slice((pid, tid): (usize, usize), name: &str, time: &Range<Cycle>, args: Value) -> Value {
    json!({"ph": "X", "pid": pid, "tid": tid, "name": name, "ts": time.start, "dur": time.end - time.start, "args": args})
}

fn with_place(mut args: Value, place: &Place) -> Value {
    if let Some(place) = place {
        args["place"] = place[..].into();
    }
    args
}

fn perfetto(trace: &Trace, file: &mut dyn Write) -> io::Result<()> {
    let about = json!({"unit": "one microsecond stands for one cycle", "workload": trace.header.workload, "input": trace.header.input});
    write!(file, "{{\"otherData\":{about},\"traceEvents\":[")?;
    for core in (0..=trace.header.spes).map(CoreId::from_index) {
        let name = json!({"ph": "M", "pid": track(core, 0).0, "name": "process_name", "args": {"name": format!("{core} (1 µs = 1 cycle)")}});
        write!(file, "{}\n{name}", if core == CoreId::Ppe { "" } else { "," })?;
        for (index, name) in TRACKS.iter().enumerate() {
            let (pid, tid) = track(core, index);
            write!(
                file,
                ",\n{}",
                json!({"ph": "M", "pid": pid, "tid": tid, "name": "thread_name", "args": {"name": name}})
            )?;
        }
    }
    let mut arrows = 0u64;
    stream(trace, file, |item, out| {
        let mut emit = |event: Value| _ = write!(out, ",\n{event}");
        match item {
            Item::Work(core, time, work) => {
                let mut args: Value = work
                    .activities()
                    .filter(|(_, cycles)| *cycles > 0)
                    .map(|(activity, cycles)| (activity.name(), cycles))
                    .collect();
                args["instructions"] = work.instructions.into();
                emit(slice(track(core, 0), "compute", &time, args));
            }
            Item::Wait(core, time, activity, place) => {
                emit(slice(track(core, 0), activity.name(), &time, with_place(json!({}), place)))
            }
            Item::Phase(name, time) => emit(slice(track(CoreId::Ppe, 2), name, &time, json!({}))),
            // Transfers overlap, so they are asynchronous pairs, each with an id of its own.
            Item::Transfer(transfer) => {
                let (pid, id) = (
                    track(CoreId::Spe(transfer.spe), 0).0,
                    json!({"local": format!("{:#x}", transfer.id.0)}),
                );
                let args = json!({"bytes": transfer.bytes, "tag": transfer.tag, "address": transfer.remote.to_string()});
                let args = with_place(args, &transfer.place);
                emit(
                    json!({"ph": "b", "cat": "dma", "name": transfer.kind.name(), "pid": pid, "id2": id, "ts": transfer.time.start, "args": args}),
                );
                emit(
                    json!({"ph": "e", "cat": "dma", "name": transfer.kind.name(), "pid": pid, "id2": id, "ts": transfer.time.end}),
                );
            }
            Item::Mail { from, to, time, word, places: [sent, read] } => {
                arrows += 1;
                for (core, name, at, flow, place) in [
                    (from, "send", time.start, "flow_out", sent),
                    (to, "receive", time.end, "flow_in", read),
                ] {
                    let mut mark = slice(
                        track(core, 1),
                        name,
                        &(at..Cycle(at.0 + 1)),
                        with_place(json!({"word": word}), place),
                    );
                    (mark["bind_id"], mark[flow]) = (format!("{arrows:#x}").into(), true.into());
                    emit(mark);
                }
            }
            Item::Instruction(..) => {}
        }
    })?;
    writeln!(file, "\n]}}")
}

fn csv(trace: &Trace, has_places: bool, file: &mut dyn Write) -> io::Result<()> {
    writeln!(file, "kind,core,start,end,name,amount{}", if has_places { ",place" } else { "" })?;
    stream(trace, file, |item, out| {
        let place = match &item {
            Item::Wait(.., place) => place.as_deref(),
            Item::Transfer(transfer) => transfer.place.as_deref(),
            Item::Mail { places: [sent, read], .. } => sent.as_deref().or(read.as_deref()),
            Item::Instruction(_, issued) => Some(&issued.place[..]),
            Item::Work(..) | Item::Phase(..) => None,
        };
        let place = has_places.then(|| spreadsheet_text(place.unwrap_or_default()).to_string());
        let (kind, core, time, name, amount) = match item {
            Item::Work(core, time, work) => {
                ("compute", core, time, String::new(), work.instructions)
            }
            Item::Wait(core, time, activity, _) => ("wait", core, time, activity.name().into(), 0),
            Item::Transfer(transfer) => (
                "dma",
                CoreId::Spe(transfer.spe),
                transfer.time.clone(),
                transfer.kind.name().into(),
                transfer.bytes,
            ),
            Item::Mail { from, to, time, word, .. } => {
                ("mail", from, time, to.to_string(), word.into())
            }
            Item::Phase(name, time) => {
                ("phase", CoreId::Ppe, time, spreadsheet_text(name).into(), 0)
            }
            Item::Instruction(core, issued) => (
                "instruction",
                core,
                issued.at..issued.ready.max(issued.at),
                spreadsheet_text(&issued.mnemonic).into(),
                0,
            ),
        };
        let fields = [
            kind.into(),
            core.to_string(),
            time.start.to_string(),
            time.end.to_string(),
            name,
            amount.to_string(),
        ];
        let _ = csv::WriterBuilder::new()
            .buffer_capacity(128)
            .from_writer(out)
            .write_record(fields.into_iter().chain(place));
    })
}

fn instructions(trace: &Trace, spe: SpeId) -> Result<Vec<Issued>> {
    let mut found = Vec::new();
    trace.play(&mut Timeline::new(trace.header.spes, |item: Item| match item {
        Item::Instruction(core, issued) if core == CoreId::Spe(spe) => found.push(issued.clone()),
        _ => {}
    }))?;
    let why = match trace.header.detail {
        _ if !found.is_empty() => return Ok(found),
        Some((from, to)) => format!(
            "{spe} issued nothing from cycle {from} to {to}; choose another with --spe, or record another window"
        ),
        None => "this log needs every instruction; record the run".into(),
    };
    Err(Error::input(format!("{}: {why} with --trace-detail FROM:TO", trace.name)))
}

fn issue_log(instructions: &[Issued], file: &mut dyn Write) -> io::Result<()> {
    let results = instructions.iter().filter(|issued| issued.ready > issued.at);
    let mut events: Vec<_> = results.map(|issued| (issued.ready, "write-back", issued)).collect();
    events.extend(instructions.iter().map(|issued| (issued.at, "issue", issued)));
    events.sort_by_key(|(cycle, ..)| *cycle);
    let mut log = csv::Writer::from_writer(file);
    log.write_record(["cycle", "event", "pipe", "instruction", "place"])?;
    for (cycle, event, issued) in events {
        let [mnemonic, place] =
            [&issued.mnemonic, &issued.place].map(|text| cellsim_files::spreadsheet_text(text));
        log.write_record([
            &cycle.to_string()[..],
            event,
            if issued.odd { "odd" } else { "even" },
            &mnemonic,
            &place,
        ])?;
    }
    log.flush()
}

/// An instruction waits (`W`) from the issue before it, and then executes in pipe 0 or 1 (`X0`, `X1`).
fn kanata(instructions: &[Issued], file: &mut dyn Write) -> io::Result<()> {
    let (mut lines, mut producers) =
        (Vec::<(u64, String)>::new(), HashMap::<_, Option<usize>>::new());
    let (mut previous, mut retired) = (instructions[0].at.0, 0);
    for (id, issued) in instructions.iter().enumerate() {
        let (at, label) = (
            issued.at.0.max(previous),
            format!("{} {}", issued.mnemonic, issued.place).replace(char::is_control, " "),
        );
        let opened = at.min(previous + 1);
        lines.push((opened, format!("I\t{id}\t{id}\t0\nL\t{id}\t0\t{label}")));
        lines.extend((opened < at).then(|| (opened, format!("S\t{id}\t0\tW"))));
        lines.push((at, format!("S\t{id}\t0\tX{}", u8::from(issued.odd))));
        lines.extend(
            issued
                .needs
                .iter()
                .filter_map(|ready| *producers.get(ready)?)
                .map(|producer| (at, format!("W\t{id}\t{producer}\t0"))),
        );
        if issued.ready > issued.at {
            // Two results of one cycle cannot be told apart, and no arrow is better than a wrong one.
            producers.entry(issued.ready).and_modify(|only| *only = None).or_insert(Some(id));
        }
        lines.push((issued.ready.0.max(at + 1), format!("R\t{id}")));
        previous = at;
    }
    // Time only moves forward.
    lines.sort_by_key(|(cycle, _)| *cycle);
    let mut now = lines[0].0;
    writeln!(file, "Kanata\t0004\nC=\t{now}")?;
    for (cycle, mut line) in lines {
        if cycle > now {
            writeln!(file, "C\t{}", cycle - std::mem::replace(&mut now, cycle))?;
        }
        if line.starts_with('R') {
            line += &format!("\t{retired}\t0");
            retired += 1;
        }
        writeln!(file, "{line}")?;
    }
    Ok(())
}
