//! Traces: record a run, replay it on another machine, and see it.
//!
//! ```
//! use cellsim_core::Options;
//! use cellsim_traces::{Trace, replay};
//!
//! let file = tempfile::NamedTempFile::new()?;
//! std::fs::write(&file, "spe0: get 16384\nspe0: wait\n")?;
//! let trace = Trace::open(file.path())?;
//!
//! let mut options = Options::simulated(trace.header().machine.clone(), 1);
//! options.machine.memory.bandwidth_gb_s = 1.0;
//! let slower = replay(&trace, &options)?;
//! // At 3.2 GHz and 1 GB/s, a byte takes 3.2 cycles.
//! assert!(slower.is_estimate && slower.outcome.stats.unwrap().cycles.0 > 16384 * 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod export;
mod format;
mod reader;
mod recorder;
mod replay;
mod scene;
mod text;
mod timeline;
mod view;
mod write_text;

pub use analysis::{Analysis, difference};
pub use export::{Format, export};
pub use format::{Ending, Header};
pub use reader::Trace;
pub use recorder::Recording;
pub use replay::{Replay, replay};
#[doc(hidden)]
pub use scene::scene;
pub use view::write_page;
