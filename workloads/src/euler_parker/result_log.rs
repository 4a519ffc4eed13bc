//! What a search has found so far: verified, counted in order, and saved for resuming.

use super::source::Shard;
use super::square::Square;
use cellsim_files::{Error, Output, Result, Text};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The version of the checkpoint format.
const FORMAT: u32 = 1;
const SAVE_EVERY: Duration = Duration::from_secs(2);
/// The most mates of one square. Every pair of them is tested for a triple.
pub(super) const MAX_MATES: usize = 100_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tally {
    pub squares: u64,
    pub transversals: u64,
    pub mates: u64,
    pub squares_with_mates: u64,
    pub triples: u64,
}

/// What a search found for one square.
#[derive(Default)]
pub(super) struct Findings {
    pub transversals: u64,
    /// The transversals of each mate in turn. Beyond `MAX_MATES`, a search may stop.
    pub mates: Vec<u128>,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    format: u32,
    /// Says which search this is.
    search: String,
    tally: Tally,
    /// How much of the file of pairs belongs to `tally`.
    pairs_bytes: u64,
}

pub(super) struct ResultLog {
    pub tally: Tally,
    diagonal: bool,
    shard: Shard,
    search: String,
    checkpoint: Option<Output>,
    /// The pairs go to a file, so that memory stays constant. It is made when the first is found.
    pairs: Option<BufWriter<File>>,
    saved: Instant,
}

pub(super) fn pairs_path(checkpoint: &Path) -> PathBuf {
    checkpoint.with_added_extension("pairs")
}

fn failed(error: io::Error) -> Error {
    Error::host(format!("the pairs that were found could not be stored: {error}"))
}

impl ResultLog {
    /// Starts afresh, or from where `checkpoint` says that this same `search` had got to.
    pub fn open(
        search: String,
        diagonal: bool,
        shard: Shard,
        checkpoint: Option<&Path>,
    ) -> Result<ResultLog> {
        let mut log = ResultLog {
            tally: Tally::default(),
            diagonal,
            shard,
            search,
            checkpoint: None,
            pairs: None,
            saved: Instant::now(),
        };
        let Some(path) = checkpoint else { return Ok(log) };
        log.checkpoint = Some(Output::new(path)?);
        let refuse = |why: &str| {
            Error::input(format!(
                "{}: {why}; name another checkpoint, or delete this one to start again",
                path.display()
            ))
        };
        let mut kept = 0;
        if path.exists() {
            let saved: serde_json::Value =
                serde_json::from_str(&Text::read_settings(path)?.content)
                    .map_err(|_| refuse("is not a checkpoint"))?;
            if saved["format"].as_u64() > Some(FORMAT.into()) {
                return Err(refuse("was written by a later release of cellsim"));
            }
            let saved: Checkpoint =
                serde_json::from_value(saved).map_err(|_| refuse("is not a checkpoint"))?;
            if saved.search != log.search {
                return Err(refuse("belongs to another input, shard or kind of mates"));
            }
            (log.tally, kept) = (saved.tally, saved.pairs_bytes);
        }

        let mut pairs = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(pairs_path(path))
            .map_err(failed)?;
        pairs.try_lock().map_err(|_| {
            let remedy = "wait for that run to end, or name another checkpoint";
            Error::input(format!("{}: is in use by another run; {remedy}", path.display()))
        })?;
        if pairs.metadata().map_err(failed)?.len() < kept {
            return Err(refuse("has lost part of its .pairs file"));
        }
        // What was found after the last save will be found again.
        pairs.set_len(kept).and_then(|()| pairs.seek(SeekFrom::End(0))).map_err(failed)?;
        log.pairs = Some(BufWriter::new(pairs));
        Ok(log)
    }

    /// Takes the next square's findings. Each mate is built and checked here, on the host.
    pub fn record(&mut self, square: &Square, findings: &Findings) -> Result<()> {
        let number = self.shard.number_after(self.tally.squares);
        if findings.mates.len() > MAX_MATES * square.order {
            return Err(Error::input(format!(
                "square {number} has more than the limit of {MAX_MATES} mates; leave it out"
            )));
        }
        let mut mates: Vec<Square> = findings
            .mates
            .chunks(square.order)
            .map(|transversals| square.mate(transversals))
            .collect();
        mates.sort_unstable();
        for (index, mate) in mates.iter().enumerate() {
            if mate.first_repeat(mate.order, self.diagonal).is_some()
                || !mate.is_orthogonal_to(square)
                || index > 0 && mates[index - 1] == *mate
            {
                return Err(Error::host(format!(
                    "a mate of square {number} failed its check, which is a fault of cellsim:\n{square}\n{mate}"
                )));
            }
            self.tally.triples +=
                mates[..index].iter().filter(|other| mate.is_orthogonal_to(other)).count() as u64;
            let file = match &mut self.pairs {
                Some(file) => file,
                None => self.pairs.insert(BufWriter::new(tempfile::tempfile().map_err(failed)?)),
            };
            writeln!(file, "# square {number} and its mate {}\n{square}\n{mate}", index + 1)
                .map_err(failed)?;
        }
        self.tally.squares += 1;
        self.tally.transversals += findings.transversals;
        self.tally.mates += mates.len() as u64;
        self.tally.squares_with_mates += u64::from(!mates.is_empty());
        if self.checkpoint.is_some() && self.saved.elapsed() > SAVE_EVERY {
            self.save()
        } else {
            Ok(())
        }
    }

    /// The pairs reach the disk before the checkpoint that counts them.
    pub fn save(&mut self) -> Result<()> {
        let Some(pairs) = &mut self.pairs else { return Ok(()) };
        let pairs_bytes = pairs.stream_position().map_err(failed)?;
        self.saved = Instant::now();
        let Some(output) = &self.checkpoint else { return Ok(()) };
        pairs.get_ref().sync_data().map_err(failed)?;
        let checkpoint = Checkpoint {
            format: FORMAT,
            search: self.search.clone(),
            tally: self.tally,
            pairs_bytes,
        };
        output.write(|file| writeln!(file, "{:#}", serde_json::json!(checkpoint)))
    }

    /// Copies out every pair, after `save`.
    pub fn write_pairs(&self, into: &mut dyn Write) -> io::Result<()> {
        let Some(mut pairs) = self.pairs.as_ref().map(BufWriter::get_ref) else { return Ok(()) };
        pairs.rewind()?;
        io::copy(&mut pairs, into).map(drop)
    }
}
