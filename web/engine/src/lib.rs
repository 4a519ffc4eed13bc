//! What the workbench's workers call. `web/site/src/engine/protocol.ts` has the other side's types.

pub mod bridge;
pub mod compiler;
pub mod simulator;

mod building;
mod course;
mod history;
mod look;
mod moves;
mod pipeline;
mod run;
mod settings;
mod summary;
