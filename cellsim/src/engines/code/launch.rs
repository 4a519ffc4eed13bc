//! A program with what it finds when it starts.

use super::files::HostFiles;
use super::image::Image;
use super::probe::Probe;
use parking_lot::Mutex;
use std::sync::Arc;

/// Where a Rust PPE program leaves the machine code that it starts on an SPE.
pub(crate) type LaunchSlot = Mutex<Option<Launch>>;

/// A program with what it finds when it starts.
#[derive(Clone)]
#[non_exhaustive]
pub struct Launch {
    /// The program.
    pub image: Arc<Image>,
    /// `$4` at entry.
    pub argp: u64,
    /// `$5` at entry.
    pub envp: u64,
    /// The files that it may open. Without them it reaches none.
    pub files: Option<Arc<dyn HostFiles>>,
    /// Warns of a load or store that drops low address bits. Scalar code does so on purpose.
    pub warn_unaligned: bool,
    /// Sees each SPE before every instruction. That slows the run, and changes no cycle count.
    pub probe: Option<Arc<dyn Probe>>,
}

impl Launch {
    /// `image` with zero for both arguments.
    pub fn new(image: Arc<Image>) -> Launch {
        Launch { image, argp: 0, envp: 0, files: None, warn_unaligned: false, probe: None }
    }
}
