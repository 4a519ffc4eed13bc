//! Sweeps, charts and self-contained HTML pages.

mod chart;
mod draw;
mod format;
mod page;
mod scaling;
pub mod sweep;

pub use chart::{Chart, Series, Style};
pub use format::{duration, percent, significant, thousands};
pub use page::{Finding, Page, Section, Table, Verdict};
pub use scaling::{Scaling, breakdown_chart};
