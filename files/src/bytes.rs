//! A file's bytes: from a path or standard input, and unpacked.

use crate::{Error, Result};
use std::io::{self, BufRead, Read};
use std::path::Path;

/// The largest input, after decompression.
pub const MAX_INPUT_BYTES: u64 = 1 << 30;

/// A file's bytes, with its name for messages. `-` is standard input, and gzip is unpacked.
pub fn read_bytes(path: &Path) -> Result<(String, Vec<u8>)> {
    read_bytes_up_to(path, MAX_INPUT_BYTES)
}

/// Like [`read_bytes`], with a lower limit. It is a whole number of MiB.
pub fn read_bytes_up_to(path: &Path, limit: u64) -> Result<(String, Vec<u8>)> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
    let refuse = |why: String| Error::input(format!("{name}: {why}"));
    let read = if is_stdin {
        unpack(io::stdin().lock(), 0, limit)
    } else if path.is_dir() {
        return Err(refuse("is a folder; name a file in it".into()));
    } else {
        let file = std::fs::File::open(path)
            .map_err(|error| refuse(format!("cannot be opened: {error}; check the path")))?;
        unpack(&file, file.metadata().map_or(0, |about| about.len()), limit)
    };
    match read {
        Ok(Some(bytes)) => Ok((name, bytes)),
        Ok(None) => Err(refuse(format!("larger than the limit of {} MiB; split it", limit >> 20))),
        Err(error) => Err(refuse(format!("cannot be read: {error}; copy or unpack it again"))),
    }
}

/// `None` is for more bytes than `limit`.
fn unpack(mut source: impl Read, size: u64, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut start = Vec::new();
    source.by_ref().take(2).read_to_end(&mut start)?;
    let source = (&start[..]).chain(source);
    match start[..] {
        _ if size > limit => Ok(None),
        [0x1f, 0x8b] => read_all(flate2::read::MultiGzDecoder::new(source), 0, limit),
        _ => read_all(source, size, limit),
    }
}

/// Doubles its buffer only up to the limit, which `read_to_end` alone would overshoot.
fn read_all(source: impl Read, size: u64, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let (mut source, mut bytes) = (io::BufReader::new(source), Vec::new());
    while !source.fill_buf()?.is_empty() {
        let held = bytes.len() as u64;
        let more = size.max(2 * held).max(4096).min(limit) - held;
        if more == 0 {
            return Ok(None);
        }
        bytes.reserve_exact(more as usize);
        source.by_ref().take(more).read_to_end(&mut bytes)?;
    }
    Ok(Some(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn the_limit_is_exact_with_and_without_gzip() {
        const LIMIT: usize = 10_000;
        for (length, fits) in [(0, true), (1, true), (LIMIT, true), (LIMIT + 1, false)] {
            let plain = vec![b'x'; length];
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            packer.write_all(&plain).unwrap();
            for saved in [packer.finish().unwrap(), plain.clone()] {
                let read = unpack(&saved[..], 0, LIMIT as u64).unwrap();
                assert_eq!(read.as_ref(), fits.then_some(&plain));
            }
        }
    }
}
