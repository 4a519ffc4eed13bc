//! `cellsim generate`.

use crate::Exit;
use crate::dynamic::{Dynamic, Shared};
use cellsim_files::{Output, Result};
use cellsim_workloads::Generator;
use clap::Command;
use std::path::PathBuf;

pub type Generate = Dynamic<GenerateOptions>;

#[derive(clap::Args)]
pub struct GenerateOptions {
    /// The same seed gives the same file
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Where to write it
    #[arg(long, short, value_name = "FILE", default_value = "-", visible_alias = "out")]
    output: PathBuf,
}

fn generators() -> impl Iterator<Item = &'static Generator> {
    crate::workloads::all().iter().flat_map(|entry| entry.generators)
}

impl Shared for GenerateOptions {
    fn commands() -> Vec<Command> {
        generators()
            .map(|generator| {
                (generator.options)(Command::new(generator.kind)).about(generator.about)
            })
            .collect()
    }
}

impl Generate {
    pub fn execute(self) -> Result<Exit> {
        let extension =
            self.shared.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        for generator in generators().filter(|generator| generator.kind == self.name) {
            Output::new(&self.shared.output)?.write(|file| {
                (generator.write)(&self.matches, self.shared.seed, &extension, file)
            })?;
        }
        Ok(Exit::Done)
    }
}
