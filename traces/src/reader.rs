//! Opens a trace, and goes through it in constant memory.

use crate::format::{Ending, Header, MAGIC, MAX_BLOCK_BYTES, Record, VERSION};
use cellsim_core::event::{Action, Answer, Event, Observer};
use cellsim_core::{CoreId, Cycle, Cycles, DmaId, Options, SpeId};
use cellsim_files::{Error, Result, Text, excerpt};
use flate2::{Crc, read::DeflateDecoder};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

const START: u64 = MAGIC.len() as u64 + 4;

/// A file, or bytes in memory.
trait Stored: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stored for T {}

/// A recorded run.
pub struct Trace {
    pub(crate) name: String,
    pub(crate) header: Header,
    /// Its one offset is shared by every cursor, on any thread.
    file: Mutex<Box<dyn Stored>>,
}

/// A place in a trace. Several may be in use at once.
pub(crate) struct Cursor<'a> {
    trace: &'a Trace,
    offset: u64,
    block: Vec<u8>,
    used: usize,
    pub now: Cycle,
}

/// Tells a damaged length from a file that was cut off: a DEFLATE stream marks its own end.
fn starts_with_whole_block(rest: &[u8], checksum: u32) -> bool {
    let mut unpacker = flate2::bufread::DeflateDecoder::new(rest);
    let unpacked = std::io::copy(&mut (&mut unpacker).take(MAX_BLOCK_BYTES), &mut std::io::sink());
    let mut sum = Crc::new();
    sum.update(&rest[..unpacker.total_in() as usize]);
    unpacked.is_ok() && sum.sum() == checksum
}

impl Cursor<'_> {
    pub fn damaged(&self, what: &str) -> Error {
        Error::input(format!(
            "{}: is damaged before byte {} ({what}); copy or record it again",
            self.trace.name, self.offset
        ))
    }

    /// Returns false at the end of the last whole block.
    fn next_block(&mut self) -> Result<bool> {
        let mut held = self.trace.file();
        let (file, mut frame, mut packed) = (&mut *held, [[0; 4]; 2], Vec::new());
        if file
            .seek(SeekFrom::Start(self.offset))
            .and_then(|_| file.read_exact(frame.as_flattened_mut()))
            .is_err()
        {
            return Ok(false);
        }
        let [length, checksum] = frame.map(u32::from_le_bytes);
        self.offset += 8 + u64::from(length).min(MAX_BLOCK_BYTES);
        if u64::from(length) > MAX_BLOCK_BYTES {
            return Err(self.damaged("a block is too long"));
        }
        if file.take(length.into()).read_to_end(&mut packed).ok() != Some(length as usize) {
            return match starts_with_whole_block(&packed, checksum) {
                true => Err(self.damaged("a block's length is wrong")),
                false => Ok(false),
            };
        }
        let mut sum = Crc::new();
        sum.update(&packed);
        self.block.clear();
        self.used = 0;
        if sum.sum() != checksum
            || DeflateDecoder::new(&packed[..])
                .take(MAX_BLOCK_BYTES)
                .read_to_end(&mut self.block)
                .is_err()
        {
            return Err(self.damaged("a block fails its checksum"));
        }
        Ok(true)
    }

    pub fn next(&mut self) -> Result<Option<Record>> {
        while self.used == self.block.len() {
            if !self.next_block()? {
                return Ok(None);
            }
        }
        let decoded = postcard::take_from_bytes::<(u64, Record)>(&self.block[self.used..]);
        let ((since, record), rest) = decoded.map_err(|_| self.damaged("a record is unknown"))?;
        self.used = self.block.len() - rest.len();
        self.now = Cycle(self.now.0.saturating_add(since).min(1 << 55));
        Ok(Some(record))
    }
}

impl Trace {
    /// Opens a recorded trace, or runs one in the text form. `-` is standard input.
    pub fn open(path: &Path) -> Result<Trace> {
        let mut magic = [0; MAGIC.len()];
        if path.is_file()
            && let Ok(mut file) = File::open(path)
            && file.read_exact(&mut magic).is_ok_and(|()| magic == *MAGIC)
        {
            return Trace::from_file(path.display().to_string(), file);
        }
        let (name, bytes) = cellsim_files::read_bytes(path)?;
        Trace::from_bytes(name, bytes)
    }

    /// The same for the contents of a file. `name` is for messages.
    pub fn from_bytes(name: String, bytes: Vec<u8>) -> Result<Trace> {
        if bytes.starts_with(MAGIC) {
            return Trace::from_file(name, std::io::Cursor::new(bytes));
        }
        let text = Text::decode(name.clone(), bytes).map_err(|_| {
            Error::input(format!("{name}: is not a trace; record one with --trace"))
        })?;
        crate::text::record(&text)
    }

    fn from_file(name: String, mut file: impl Stored + 'static) -> Result<Trace> {
        let mut version = [0; 4];
        let read = file
            .seek(SeekFrom::Start(MAGIC.len() as u64))
            .and_then(|_| file.read_exact(&mut version));
        if let (Ok(()), version) = (read, u32::from_le_bytes(version))
            && version > VERSION
        {
            return Err(Error::input(format!(
                "{name}: has trace format {version}, and this release reads format {VERSION}; use a newer cellsim"
            )));
        }
        let mut trace = Trace { name, header: Header::default(), file: Mutex::new(Box::new(file)) };
        let mut cursor = trace.cursor();
        let Some(Record::Header(json)) = cursor.next()? else {
            return Err(cursor.damaged("it has no header"));
        };
        let header = serde_json::from_str::<Header>(&json).ok();
        let usable = header.filter(|header| {
            Options::simulated(header.machine.clone(), header.spes).check().is_ok()
        });
        // The block's checksum was right, so the file is as it was written.
        trace.header = usable.ok_or_else(|| {
            let loose: serde_json::Value = serde_json::from_str(&json).unwrap_or_default();
            let version = excerpt(loose["version"].as_str().unwrap_or("?"));
            Error::input(format!("{}: has a machine that this release does not know; use cellsim {version}, which recorded it", trace.name))
        })?;
        Ok(trace)
    }

    /// What was run.
    pub fn header(&self) -> &Header {
        &self.header
    }

    fn file(&self) -> MutexGuard<'_, Box<dyn Stored>> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn cursor(&self) -> Cursor<'_> {
        Cursor { trace: self, offset: START, block: Vec::new(), used: 0, now: Cycle(0) }
    }

    /// Copies the trace in its binary form.
    pub(crate) fn copy_to(&self, into: &mut dyn std::io::Write) -> std::io::Result<()> {
        let mut file = self.file();
        file.rewind()?;
        std::io::copy(&mut *file, into).map(drop)
    }

    /// Gives an observer the events that it would have heard during the run.
    pub fn play(&self, observer: &mut dyn Observer) -> Result<Ending> {
        let (mut cursor, cores) = (self.cursor(), self.header.spes + 1);
        // Each core's last action, while it waits for that, and when it last resumed.
        let (mut states, mut next_id) = (vec![(None, Cycle(0)); cores], 1u64);
        let mut proxied = None;
        let ending = loop {
            let Some(record) = cursor.next()? else {
                break Ending { cycles: Cycles(cursor.now.0), cut_off: true, ..Ending::default() };
            };
            let (now, wrong) = (cursor.now, || cursor.damaged("its events do not add up"));
            let core = |index: u8| {
                Some(usize::from(index))
                    .filter(|index| *index < cores)
                    .map(CoreId::from_index)
                    .ok_or_else(wrong)
            };
            let work_of = |index: u8,
                           stored: &crate::format::StoredWork,
                           states: &[(Option<Action>, Cycle)]| {
                let (waiting, since) = &states[core(index)?.index()];
                stored
                    .unpack()
                    .filter(|work| waiting.is_none() && *since + work.cycles() == now)
                    .ok_or_else(wrong)
            };
            match record {
                Record::Header(_) => {}
                Record::Acted(index, stored, action) => {
                    observer.record(
                        now,
                        &Event::Acted {
                            core: core(index)?,
                            work: &work_of(index, &stored, &states)?,
                            action: &action,
                        },
                    );
                    states[usize::from(index)].0 = Some(action);
                }
                Record::Interrupted(index, stored) => {
                    observer.record(
                        now,
                        &Event::Interrupted {
                            core: core(index)?,
                            work: &work_of(index, &stored, &states)?,
                        },
                    );
                    states[usize::from(index)].1 = now;
                }
                Record::Resumed(index, answer) => {
                    if let Answer::Mail(spe, _) | Answer::Room(spe) = answer {
                        core(spe.0.saturating_add(1))?;
                    }
                    observer.record(now, &Event::Resumed { core: core(index)?, answer });
                    states[usize::from(index)] = (None, now);
                }
                Record::Proxied(spe, command) => {
                    core(spe.saturating_add(1))?;
                    observer.record(now, &Event::Proxied { spe: SpeId(spe), command: &command });
                    proxied = Some(command);
                }
                Record::DmaQueued(spe, back) => {
                    let by_proxy = proxied.take();
                    let ((Some(command), _)
                    | (_, Some(Action::Dma(command) | Action::ResumeList(command)))) =
                        (&by_proxy, &states[core(spe.saturating_add(1))?.index()].0)
                    else {
                        return Err(wrong());
                    };
                    observer.record(
                        now,
                        &Event::DmaQueued {
                            id: DmaId(next_id.wrapping_sub(back)),
                            spe: SpeId(spe),
                            command,
                        },
                    );
                    next_id += u64::from(back == 0);
                }
                Record::DmaDone(spe, back) => observer.record(
                    now,
                    &Event::DmaDone { id: DmaId(next_id.wrapping_sub(back)), spe: SpeId(spe) },
                ),
                Record::Issued(index, instruction) => observer
                    .record(now, &Event::Issued { core: core(index)?, instruction: &instruction }),
                Record::Located(index, place) => {
                    observer.record(now, &Event::Located { core: core(index)?, place: &place })
                }
                Record::End(json) => {
                    break serde_json::from_str(&json)
                        .ok()
                        .filter(|ending: &Ending| ending.cycles.0 == now.0)
                        .ok_or_else(wrong)?;
                }
            }
        };
        observer.record(cursor.now, &Event::Ended);
        Ok(ending)
    }
}

/// Hears nothing.
pub(crate) struct Deaf;

impl Observer for Deaf {
    fn record(&mut self, _: Cycle, _: &Event<'_>) {}
}
