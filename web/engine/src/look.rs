//! The machine at the cursor.

use crate::building::lines_of;
use crate::run::Run;
use cellsim_core::exec::{Image, SectionKind};
use cellsim_core::{EffAddr, LsAddr, QueuedCommand, Session, SpeId};
use serde::Deserialize;
use serde_json::{Value, json};

/// The bytes of each memory that are shown at once.
const WINDOW_BYTES: u32 = 512;
/// Of a long output only the end is shown, and so for mail.
const MOST_PRINTED_BYTES: usize = 1 << 16;
const MOST_MAIL: usize = 64;
const MOST_SYMBOLS: usize = 300;

/// What the user has chosen to see.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Focus {
    spe: u8,
    local_address: u32,
    main_address: u32,
    with_pipeline: bool,
}

fn end_of(printed: &[u8]) -> Value {
    String::from_utf8_lossy(&printed[printed.len().saturating_sub(MOST_PRINTED_BYTES)..]).into()
}

/// The user's innermost line, which in a library is that of a call.
fn whereabouts(image: &Image, pc: LsAddr, calls: impl DoubleEndedIterator<Item = LsAddr>) -> Value {
    let line = std::iter::once(pc).chain(calls.rev()).find_map(|own| image.line_at(own));
    json!({
        "pc": pc,
        "lines": line.into_iter().flat_map(lines_of).collect::<Vec<_>>(),
        "symbol": image.name_of(pc),
    })
}

fn command(queued: &QueuedCommand) -> Value {
    let (own, first) = (&queued.command, queued.command.pieces.first());
    json!({
        "id": queued.id,
        "name": format!("{}{}", own.kind.name(), if own.list { " list" } else { "" }),
        "order": own.order,
        "tag": own.tag,
        "bytes": own.bytes(),
        "local": first.map(|piece| piece.local),
        "remote": first.map(|piece| piece.remote),
        "queued": queued.queued,
        "isStalled": queued.stalled,
    })
}

fn spe(session: &Session, id: SpeId) -> Option<Value> {
    let (spu, queues, mail) = (session.spu(id)?, session.queues(id)?, session.mail_from(id));
    Some(json!({
        "where": session.image_of(id).map(|image| whereabouts(&image, spu.pc, spu.calls.iter().copied())),
        "instructions": spu.instructions,
        "isBetweenInstructions": spu.is_between_instructions,
        "stop": spu.stop,
        "waitsFor": queues.waits_for,
        "dma": queues.dma.iter().map(command).collect::<Value>(),
        "inbound": queues.inbound,
        "outbound": queues.outbound,
        "interrupting": queues.interrupting,
        "signals": queues.signals,
        "reservation": queues.reservation,
        "sent": mail[mail.len().saturating_sub(MOST_MAIL)..],
        "sentCount": mail.len(),
        "printed": end_of(&session.printed(id, spu.printed_bytes.saturating_sub(MOST_PRINTED_BYTES))),
    }))
}

fn data_symbols(image: &Image) -> Value {
    let is_data = |at| image.section_at(at).is_some_and(|own| own.kind != SectionKind::Code);
    let own = image
        .symbols
        .iter()
        .filter(|own| !own.name.starts_with(['_', '.']) && is_data(own.address));
    own.take(MOST_SYMBOLS).map(|own| json!([own.name, own.address])).collect()
}

/// The bytes are the SPE's registers, and then the two windows.
pub fn look(run: &mut Run, focus: &Focus) -> (Value, Vec<u8>) {
    let chosen = SpeId(focus.spe);
    let pipeline = focus.with_pipeline.then(|| crate::pipeline::rows(run, chosen));
    let session = &run.cursor.session;
    let process = session.process().map(|process| {
        let threads = process.threads().into_iter().map(|thread| {
            let calls = thread.calls.iter().map(|(call, _)| LsAddr(call.0 as u32));
            json!({
                "name": thread.id.to_string(),
                "doing": thread.doing,
                "where": whereabouts(&run.images.ppe, LsAddr(thread.registers.pc), calls),
                "registers": thread.registers.gpr.map(|own| format!("{own:x}")),
            })
        });
        json!({
            "threads": threads.collect::<Value>(),
            "printed": end_of(&[process.stdout_since(0), process.stderr_since(0)].concat()),
            "exit": process.exit(),
        })
    });
    let registers = session.spu(chosen).map(|spu| spu.registers).unwrap_or_default();
    let mut bytes: Vec<u8> = registers.iter().flat_map(|own| own.to_u128().to_be_bytes()).collect();
    bytes.resize(128 * 16, 0);
    bytes.extend(
        session.memory().read_bytes(EffAddr(focus.main_address.into()), WINDOW_BYTES as usize),
    );
    bytes.extend(
        session.local_store(chosen, LsAddr(focus.local_address), WINDOW_BYTES).unwrap_or_default(),
    );
    let warnings =
        session.warnings().into_iter().map(|own| json!({"kind": own.kind, "message": own.message}));
    let about = json!({
        "status": run.status(),
        "spes": (0..session.spes() as u8).map(|id| spe(session, SpeId(id))).collect::<Value>(),
        "process": process,
        "pipeline": pipeline,
        "localSymbols": session.image_of(chosen).map_or(json!([]), |image| data_symbols(&image)),
        "mainSymbols": data_symbols(&run.images.ppe),
        "warnings": warnings.collect::<Value>(),
        "files": run.cursor.files().paths(),
    });
    (about, bytes)
}
