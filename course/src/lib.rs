//! What a course needs: labs, marking, advice, a reference and a debugger.

mod advice;
mod assignment;
mod debugger;
mod input;
mod labs;
mod marking;
mod nearby;
mod program;
mod reference;
mod workspace;

pub use advice::{Advice, advise};
pub use assignment::Assignment;
pub use debugger::{Debugger, Panes};
pub use labs::{LABS, Lab};
pub use marking::answers::Lanes;
pub use marking::mark::{Mark, Verdict};
pub use nearby::{folders_below, spu_programs};

/// What cellsim's own command line and workbench share. It may change in any release.
#[doc(hidden)]
pub mod parts {
    pub use crate::assignment::folder::{Build, Files, Folder, Language};
    pub use crate::input::{Input, ProcessInput};
    pub use crate::program::Program;
    pub use crate::reference::{Entry, reference};
    pub use crate::workspace::{Workspace, Written};
}
