//! Running a whole Cell program: a PowerPC process that starts SPEs through libspe2.

pub use crate::engines::engine::PpeView;
pub use crate::os::program::{Executable, Host, Process, Segment};
pub use crate::os::view::{ProcessEnd, ProcessView, ThreadView};
