//! What a course needs: labs, marking, advice and a debugger.

mod advice;
mod debugger;
mod input;
mod labs;
mod marking;
mod nearby;
mod unfinished;
mod workspace;

pub use advice::{Advice, advise};
pub use debugger::{Debugger, Panes};
pub use labs::{LABS, Lab};
pub use marking::{Assignment, Mark, Verdict};
pub use nearby::{folders_below, spu_programs};
