//! What a test gives a program, and the command that gives it the same.

use crate::assignment::folder::Files;
use cellsim_core::{Cycles, EffAddr, Machine, Options};
use cellsim_files::{Result, shell_word, write_file};
use std::path::Path;

/// A machine, and what a program finds on it.
#[derive(Clone, Debug)]
pub struct Input {
    /// In a test, a preset.
    pub machine: Machine,
    /// How many to use.
    pub spes: usize,
    /// `$4` at entry.
    pub argp: u64,
    /// `$5` at entry, if that is not the number of SPEs.
    pub envp: Option<u64>,
    /// Parts of main memory.
    pub memory: Vec<(EffAddr, Vec<u8>)>,
    /// The words that each SPE is sent.
    pub mail: Vec<u32>,
    /// When to give up.
    pub max_cycles: Option<Cycles>,
    /// What it can open.
    pub files: Files,
    /// What only a whole program is given.
    pub process: ProcessInput,
}

/// What only a whole program is given.
#[derive(Clone, Debug)]
pub struct ProcessInput {
    /// Its first argument.
    pub name: String,
    /// The others.
    pub arguments: Vec<String>,
    /// Its standard input.
    pub stdin: String,
}

fn word_of(path: &Path) -> String {
    shell_word(&path.to_string_lossy()).to_string()
}

/// Every student's failure asks for the same file.
fn keep(path: &Path, bytes: &[u8]) -> Result<()> {
    if std::fs::read(path).is_ok_and(|own| own == bytes) { Ok(()) } else { write_file(path, bytes) }
}

impl Input {
    /// `$4` at entry, unless the user says otherwise.
    pub const USUAL_ARGP: u64 = 0x1_0000;

    /// For running it.
    pub fn options(&self) -> Options {
        let mut options = Options::simulated(self.machine.clone(), self.spes);
        options.max_cycles = self.max_cycles;
        options
    }

    /// Writes the memory of test `number` into `folder`. Options at their defaults are left out.
    pub(crate) fn debug_command(
        &self,
        program: &Path,
        is_whole: bool,
        folder: &Path,
        number: usize,
    ) -> Result<String> {
        if is_whole {
            return self.debug_process(program, &folder.join(number.to_string()));
        }
        let (mut words, machine) =
            (vec![format!("cellsim debug {}", word_of(program))], &self.machine.name);
        words.extend((*machine != Machine::default().name).then(|| format!("--machine {machine}")));
        words.extend((self.spes != 1).then(|| format!("--spes {}", self.spes)));
        words.extend((self.argp != Input::USUAL_ARGP).then(|| format!("--argp {:#x}", self.argp)));
        words.extend(self.envp.map(|envp| format!("--envp {envp}")));
        for (address, bytes) in &self.memory {
            let path = folder.join(format!("{number}-{address}.bin"));
            keep(&path, bytes)?;
            words.push(format!("--load {}", shell_word(&format!("{address}={}", path.display()))));
        }
        words.extend(self.mail.iter().map(|word| format!("--mailbox {word}")));
        words.extend(self.max_cycles.map(|most| format!("--max-cycles {most}")));
        Ok(words.join(" "))
    }

    /// The command starts among the test's files, which go into `folder`, or else beside the program.
    fn debug_process(&self, program: &Path, folder: &Path) -> Result<String> {
        let (Input { machine, spes, max_cycles, files, process: own, .. }, mut words) =
            (self, Vec::new());
        let absolute = |path: &Path| word_of(&std::path::absolute(path).unwrap_or(path.into()));
        for (name, bytes) in files {
            keep(&folder.join(name), bytes)?;
        }
        let beside = program.parent().filter(|own| **own != *"");
        let start = if files.is_empty() { beside } else { Some(folder) };
        words.extend(start.map(|start| format!("cd {} &&", word_of(start))));
        words.push(format!("cellsim debug {}", absolute(program)));
        words.push(format!("--machine {} --spes {spes}", machine.name));
        words.extend(max_cycles.map(|most| format!("--max-cycles {most}")));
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
