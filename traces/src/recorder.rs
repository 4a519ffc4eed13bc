//! Writes a run's events to a file as they happen.

use crate::format::{BLOCK_BYTES, Ending, Header, MAGIC, Record, VERSION};
use cellsim_core::event::{Event, Observer};
use cellsim_core::{CoreId, Cycle, Options, Outcome};
use cellsim_files::{Error, Result};
use flate2::{Compression, Crc, write::DeflateEncoder};
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A slow run writes a block this often, so that a kill loses little.
const BLOCK_EVERY: Duration = Duration::from_secs(1);

enum Sink {
    /// With the time of its last block.
    File(File, Instant),
    /// A browser has neither files nor that clock.
    Memory(Vec<u8>),
}

impl Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Sink::File(file, written) => {
                *written = Instant::now();
                file.write_all(bytes)
            }
            Sink::Memory(kept) => kept.write_all(bytes),
        }
    }

    fn is_overdue(&self) -> bool {
        matches!(self, Sink::File(_, written) if written.elapsed() > BLOCK_EVERY)
    }
}

struct Recorder {
    sink: Sink,
    events: u64,
    block: Vec<u8>,
    now: Cycle,
    next_id: u64,
    failure: Option<io::Error>,
}

impl Recorder {
    fn push(&mut self, at: Cycle, record: Record) {
        let since = at.0.saturating_sub(std::mem::replace(&mut self.now, at).0);
        self.block = postcard::to_extend(&(since, record), std::mem::take(&mut self.block))
            .unwrap_or_default();
    }

    fn write_block(&mut self) -> io::Result<()> {
        let mut packer = DeflateEncoder::new(vec![0; 8], Compression::new(2));
        packer.write_all(&self.block)?;
        let (mut framed, mut checksum) = (packer.finish()?, Crc::new());
        checksum.update(&framed[8..]);
        let length = framed.len() as u32 - 8;
        framed[..8].copy_from_slice([length, checksum.sum()].map(u32::to_le_bytes).as_flattened());
        self.block.clear();
        self.sink.write(&framed)
    }
}

impl Observer for Recorder {
    fn record(&mut self, at: Cycle, event: &Event<'_>) {
        let index = |core: CoreId| core.index() as u8;
        let record = match *event {
            _ if self.failure.is_some() => return,
            Event::Acted { core, work, action } => {
                Record::Acted(index(core), work.into(), action.clone())
            }
            Event::Resumed { core, answer } => Record::Resumed(index(core), answer),
            Event::Interrupted { core, work } => Record::Interrupted(index(core), work.into()),
            Event::Issued { core, instruction } => Record::Issued(index(core), instruction.clone()),
            Event::DmaQueued { id, spe, .. } => {
                let back = self.next_id - id.0;
                self.next_id += u64::from(back == 0);
                Record::DmaQueued(spe.0, back)
            }
            Event::Proxied { spe, command } => Record::Proxied(spe.0, command.clone()),
            Event::Located { core, place } => Record::Located(index(core), place.into()),
            Event::DmaDone { id, spe } => Record::DmaDone(spe.0, self.next_id - id.0),
            _ => return,
        };
        self.push(at, record);
        self.events += 1;
        if self.block.len() >= BLOCK_BYTES || self.sink.is_overdue() {
            self.failure = self.write_block().err();
        }
    }
}

/// A trace that is being written. Its file is readable, as a partial trace, at any moment.
pub struct Recording {
    name: String,
    recorder: Arc<Mutex<Recorder>>,
}

fn failed(name: &str, error: impl std::fmt::Display) -> Error {
    Error::host(format!("{name}: the trace could not be written: {error}"))
}

impl Recording {
    /// Makes the run that uses `options` record into `file`. The header takes its machine from them.
    pub fn start(
        name: &str,
        file: File,
        header: Header,
        options: &mut Options,
    ) -> Result<Recording> {
        Recording::into_sink(name, Sink::File(file, Instant::now()), header, options)
    }

    /// The same without a file. [`Recording::bytes`] gives the trace.
    #[doc(hidden)]
    pub fn in_memory(header: Header, options: &mut Options) -> Result<Recording> {
        Recording::into_sink("the run", Sink::Memory(Vec::new()), header, options)
    }

    fn into_sink(name: &str, sink: Sink, header: Header, options: &mut Options) -> Result<Self> {
        if options.observer.is_some() {
            return Err(Error::input(
                "a run has one observer; play the trace to the other afterwards",
            ));
        }
        let detail = options.detail.as_ref().map(|window| (window.start.0, window.end.0));
        let header = Header {
            version: env!("CARGO_PKG_VERSION").into(),
            machine: options.machine.clone(),
            spes: options.spes,
            detail,
            ..header
        };
        let mut recorder = Recorder {
            sink,
            events: 0,
            block: Vec::new(),
            now: Cycle(0),
            next_id: 1,
            failure: None,
        };
        recorder.push(Cycle(0), Record::Header(serde_json::json!(header).to_string()));
        let begun = recorder.sink.write(&[&MAGIC[..], &VERSION.to_le_bytes()].concat());
        begun.and_then(|()| recorder.write_block()).map_err(|error| failed(name, error))?;
        let recorder = Arc::new(Mutex::new(recorder));
        options.observer = Some(recorder.clone());
        Ok(Recording { name: name.into(), recorder })
    }

    fn recorder(&self) -> MutexGuard<'_, Recorder> {
        self.recorder.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many events it holds.
    #[doc(hidden)]
    pub fn events(&self) -> u64 {
        self.recorder().events
    }

    /// All of a recording in memory, so far.
    #[doc(hidden)]
    pub fn bytes(&self) -> Vec<u8> {
        let recorder = &mut *self.recorder();
        let written = recorder.write_block();
        match (&recorder.sink, written) {
            (Sink::Memory(bytes), Ok(())) => bytes.clone(),
            _ => Vec::new(),
        }
    }

    /// Ends the trace with how the run ended.
    pub fn finish<T>(self, outcome: &Outcome<T>) -> Result<()> {
        self.end(outcome)
    }

    /// The same, and keeps the recording.
    #[doc(hidden)]
    pub fn end<T>(&self, outcome: &Outcome<T>) -> Result<()> {
        let (recorder, stats) = (&mut *self.recorder(), outcome.stats.clone().unwrap_or_default());
        let fault = outcome.result.as_ref().err().cloned();
        let ending = Ending {
            cycles: stats.cycles,
            memory_busy: stats.memory_busy,
            ring_busy: stats.ring_busy,
            fault,
            cut_off: false,
        };
        recorder.push(Cycle(stats.cycles.0), Record::End(serde_json::json!(ending).to_string()));
        recorder
            .failure
            .take()
            .map_or_else(|| recorder.write_block(), Err)
            .map_err(|error| failed(&self.name, error))
    }
}
