//! Sweeps, charts and self-contained HTML pages.

mod format;
mod memory;
mod table;

pub use format::{duration, percent, significant, thousands};
#[doc(hidden)]
pub use memory::memory_load;
pub use table::Table;

#[cfg(feature = "pages")]
pub use chart::{Chart, Series, Style};
#[cfg(feature = "pages")]
pub use finding::{Finding, Verdict};
#[cfg(feature = "pages")]
pub use page::{Page, Section};
#[cfg(feature = "pages")]
pub use scaling::{Scaling, breakdown_chart};

#[cfg(feature = "pages")]
mod chart;
#[cfg(feature = "pages")]
#[doc(hidden)]
pub mod compare;
#[cfg(feature = "pages")]
mod draw;
#[cfg(feature = "pages")]
mod finding;
#[cfg(feature = "pages")]
mod html;
#[cfg(feature = "pages")]
mod laws;
#[cfg(feature = "pages")]
mod page;
#[cfg(feature = "pages")]
mod run;
#[cfg(feature = "pages")]
mod scaling;
#[cfg(feature = "pages")]
pub mod sweep;
