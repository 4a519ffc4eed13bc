//! Traces: record a run, replay it on another machine, and see it.

mod analysis;
mod export;
mod format;
mod reader;
mod recorder;
mod replay;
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
pub use view::write_page;
