//! A PowerPC program's standard streams.

use cellsim_core::exec::Image;
use cellsim_core::process::Host;
use cellsim_toolchain::SpuPrograms;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// This much of what has been read can be read again.
const KEPT_INPUT_BYTES: usize = 64 << 20;
const BLOCK_BYTES: usize = 1 << 16;

/// What has come from the source: `kept`, and before that `dropped` bytes.
struct Input {
    source: Box<dyn Read + Send>,
    kept: Vec<u8>,
    dropped: u64,
}

pub struct Console {
    programs: SpuPrograms,
    input: Mutex<Input>,
    /// Whether the input comes as it is typed. Otherwise a read is filled, however the bytes
    /// arrive, so that the cycles are the same on every run.
    is_typed: bool,
    /// Whether what the program prints is passed on.
    shows_output: bool,
    /// Why standard output takes no more.
    failure: OnceLock<io::Error>,
    /// Whether the last line that was shown has no end yet.
    is_mid_line: AtomicBool,
}

impl Console {
    pub fn new(
        programs: SpuPrograms,
        source: Box<dyn Read + Send>,
        is_typed: bool,
        shows_output: bool,
    ) -> Console {
        Console {
            programs,
            input: Mutex::new(Input { source, kept: Vec::new(), dropped: 0 }),
            is_typed,
            shows_output,
            failure: OnceLock::new(),
            is_mid_line: AtomicBool::new(false),
        }
    }

    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    pub fn is_mid_line(&self) -> bool {
        self.is_mid_line.load(Relaxed)
    }
}

impl Input {
    /// Takes in more, and says whether there was any.
    fn extend(&mut self) -> bool {
        let mut block = [0; BLOCK_BYTES];
        loop {
            match self.source.read(&mut block) {
                Ok(length) => {
                    self.kept.extend(&block[..length]);
                    return length > 0;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(_) => return false,
            }
        }
    }
}

impl Host for Console {
    fn read_spu_program(&self, elf: &[u8]) -> Result<Arc<Image>, String> {
        self.programs.read_spu_program(elf)
    }

    fn read_input(&self, position: u64, into: &mut [u8]) -> usize {
        let mut input = self.input.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(start) = position.checked_sub(input.dropped) else { return 0 };
        let (start, wanted) = (start as usize, if self.is_typed { 1 } else { into.len() });
        while input.kept.len() < start + wanted.min(into.len()) && input.extend() {}
        let length = input.kept.get(start..).unwrap_or_default().read(into).unwrap_or(0);
        if (2 * KEPT_INPUT_BYTES..=input.kept.len()).contains(&start) {
            input.kept.drain(..KEPT_INPUT_BYTES);
            input.dropped += KEPT_INPUT_BYTES as u64;
        }
        length
    }

    fn printed(&self, stream: u8, bytes: &[u8]) {
        let Some(last) = bytes.last().filter(|_| self.shows_output) else { return };
        self.is_mid_line.store(*last != b'\n', Relaxed);
        if stream != 1 {
            _ = io::stderr().write_all(bytes);
        } else if let Err(error) = io::stdout().write_all(bytes).and(io::stdout().flush()) {
            _ = self.failure.set(error);
        }
    }
}
