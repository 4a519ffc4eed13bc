//! What a test gives a program, and the command that gives it the same.

use cellsim_core::{Cycles, EffAddr, Machine};
use cellsim_files::{Result, shell_word, write_file};
use std::path::Path;

pub(crate) const USUAL_ARGP: u64 = 0x1_0000;

#[derive(Clone, Debug)]
pub(crate) struct Input {
    /// A preset.
    pub machine: String,
    pub spes: usize,
    pub argp: u64,
    pub envp: u64,
    pub memory: Vec<(EffAddr, Vec<u8>)>,
    pub mail: Vec<u32>,
    pub max_cycles: Cycles,
}

impl Input {
    /// Writes the memory of test `number` into `folder`. Options at their defaults are left out.
    pub fn debug_command(&self, program: &Path, folder: &Path, number: usize) -> Result<String> {
        let mut words = vec![format!("cellsim debug {}", shell_word(&program.to_string_lossy()))];
        words.extend(
            (self.machine != Machine::default().name)
                .then(|| format!("--machine {}", self.machine)),
        );
        words.extend((self.spes != 1).then(|| format!("--spes {}", self.spes)));
        words.extend((self.argp != USUAL_ARGP).then(|| format!("--argp {:#x}", self.argp)));
        words.extend((self.envp != self.spes as u64).then(|| format!("--envp {}", self.envp)));
        for (address, bytes) in &self.memory {
            let path = folder.join(format!("{number}-{address}.bin"));
            if std::fs::read(&path).ok().as_ref() != Some(bytes) {
                write_file(&path, bytes)?;
            }
            words.push(format!("--load {}", shell_word(&format!("{address}={}", path.display()))));
        }
        words.extend(self.mail.iter().map(|word| format!("--mailbox {word}")));
        words.push(format!("--max-cycles {}", self.max_cycles));
        Ok(words.join(" "))
    }
}
