//! Sweeps, charts and self-contained HTML pages.

mod chart;
#[doc(hidden)]
pub mod compare;
mod draw;
mod finding;
mod format;
mod html;
mod laws;
mod memory;
mod page;
mod run;
mod scaling;
pub mod sweep;
mod table;

pub use chart::{Chart, Series, Style};
pub use finding::{Finding, Verdict};
pub use format::{duration, percent, significant, thousands};
#[doc(hidden)]
pub use memory::memory_load;
pub use page::{Page, Section};
pub use scaling::{Scaling, breakdown_chart};
pub use table::Table;
