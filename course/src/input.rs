//! What a test gives a program, and the command that gives it the same.

use cellsim_core::{Cycles, EffAddr, Machine};
use cellsim_files::{Result, shell_word, write_file};
use std::collections::BTreeMap;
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
    pub process: Option<ProcessInput>,
}

/// What only a whole program is given.
#[derive(Clone, Debug)]
pub(crate) struct ProcessInput {
    pub arguments: Vec<String>,
    pub stdin: String,
    pub files: BTreeMap<String, String>,
}

fn word_of(path: &Path) -> String {
    shell_word(&path.to_string_lossy()).to_string()
}

/// Every student's failure asks for the same file.
fn keep(path: &Path, bytes: &[u8]) -> Result<()> {
    if std::fs::read(path).is_ok_and(|own| own == bytes) { Ok(()) } else { write_file(path, bytes) }
}

impl Input {
    /// Writes the memory of test `number` into `folder`. Options at their defaults are left out.
    pub fn debug_command(&self, program: &Path, folder: &Path, number: usize) -> Result<String> {
        if let Some(process) = &self.process {
            return self.debug_process(process, program, &folder.join(number.to_string()));
        }
        let mut words = vec![format!("cellsim debug {}", word_of(program))];
        words.extend(
            (self.machine != Machine::default().name)
                .then(|| format!("--machine {}", self.machine)),
        );
        words.extend((self.spes != 1).then(|| format!("--spes {}", self.spes)));
        words.extend((self.argp != USUAL_ARGP).then(|| format!("--argp {:#x}", self.argp)));
        words.extend((self.envp != self.spes as u64).then(|| format!("--envp {}", self.envp)));
        for (address, bytes) in &self.memory {
            let path = folder.join(format!("{number}-{address}.bin"));
            keep(&path, bytes)?;
            words.push(format!("--load {}", shell_word(&format!("{address}={}", path.display()))));
        }
        words.extend(self.mail.iter().map(|word| format!("--mailbox {word}")));
        words.push(format!("--max-cycles {}", self.max_cycles));
        Ok(words.join(" "))
    }

    /// The command starts among the test's files, which go into `folder`, or else beside the program.
    fn debug_process(&self, own: &ProcessInput, program: &Path, folder: &Path) -> Result<String> {
        let (Input { machine, spes, max_cycles, .. }, mut words) = (self, Vec::new());
        let absolute = |path: &Path| word_of(&std::path::absolute(path).unwrap_or(path.into()));
        for (name, text) in &own.files {
            keep(&folder.join(name), text.as_bytes())?;
        }
        let beside = program.parent().filter(|own| **own != *"");
        let start = if own.files.is_empty() { beside } else { Some(folder) };
        words.extend(start.map(|start| format!("cd {} &&", word_of(start))));
        words.push(format!("cellsim debug {}", absolute(program)));
        words.push(format!("--machine {machine} --spes {spes} --max-cycles {max_cycles}"));
        if !own.stdin.is_empty() {
            let path = folder.with_extension("txt");
            keep(&path, own.stdin.as_bytes())?;
            words.push(format!("--stdin {}", absolute(&path)));
        }
        words.extend((!own.arguments.is_empty()).then(|| "--".into()));
        words.extend(own.arguments.iter().map(|word| shell_word(word).to_string()));
        Ok(words.join(" "))
    }
}
