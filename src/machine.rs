//! `cellsim machine`.

use crate::options::load_machine;
use crate::{Exit, print};
use cellsim_core::config::PRESETS;
use cellsim_files::Result;

#[derive(clap::Subcommand)]
pub enum MachineCommand {
    /// List the presets
    List,
    /// Print a preset or a file in full, as a file that --machine accepts
    Show {
        /// A preset or a machine file
        name: String,
    },
}

impl MachineCommand {
    pub fn execute(self) -> Result<Exit> {
        print(match self {
            MachineCommand::List => {
                PRESETS.iter().map(|(name, about)| format!("{name:<5} {about}\n")).collect()
            }
            MachineCommand::Show { name } => load_machine(&name)?.to_ron(),
        })?;
        Ok(Exit::Done)
    }
}
