//! The page's controls, made into a machine and an input.

use cellsim_core::{Cycles, EffAddr, Machine};
use cellsim_course::parts::{Files, Input, ProcessInput};
use cellsim_files::{Error, Result, excerpt, mailbox_word, whole_number};
use serde::Deserialize;
use std::collections::BTreeMap;

/// In a whole program's arguments, this stands for the number of SPEs.
const SPES: &str = "{spes}";

/// Numbers are as the user typed them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    machine: String,
    overrides: BTreeMap<String, String>,
    spes: usize,
    mailbox: String,
    argp: String,
    envp: String,
    arguments: String,
    stdin: String,
    /// The address at which each of the files is loaded, if it is.
    loads: BTreeMap<String, String>,
    /// The assignment's test that gives the input, in place of all but the machine.
    pub test: Option<usize>,
    #[serde(default)]
    max_cycles: Option<u64>,
}

fn number(what: &str, text: &str) -> Result<Option<u64>> {
    let given = Some(text.trim()).filter(|text| !text.is_empty());
    given.map(whole_number).transpose().map_err(|why| Error::input(format!("{what}: {why}")))
}

impl Settings {
    pub fn machine(&self) -> Result<Machine> {
        let unknown = || Error::input(format!("there is no machine `{}`", excerpt(&self.machine)));
        let mut machine = Machine::preset(&self.machine).ok_or_else(unknown)?;
        for (path, value) in &self.overrides {
            machine.set(path, value).map_err(Error::input)?;
        }
        machine.check().map(|()| machine).map_err(Error::input)
    }

    pub fn input(&self, name: &str, files: &Files, of_test: Option<Input>) -> Result<Input> {
        let (machine, max_cycles) = (self.machine()?, self.max_cycles.map(Cycles));
        if let Some(input) = of_test {
            return Ok(Input { machine, spes: self.spes, max_cycles, ..input });
        }
        let mut memory = Vec::new();
        for (file, address) in &self.loads {
            let (Some(address), Some(bytes)) = (number(file, address)?, files.get(file)) else {
                continue;
            };
            if address.saturating_add(bytes.len() as u64) > machine.memory_bytes() {
                let end = machine.memory_bytes();
                return Err(Error::input(format!(
                    "{file}: would lie outside main memory, which ends at {end:#x}; move it"
                )));
            }
            memory.push((EffAddr(address), bytes.clone()));
        }
        let words = self.mailbox.split([' ', ',', '\t']).filter(|word| !word.is_empty());
        let mail = words.map(mailbox_word).collect::<std::result::Result<_, _>>();
        let arguments = shlex::split(&self.arguments.replace(SPES, &self.spes.to_string()));
        Ok(Input {
            machine,
            spes: self.spes,
            argp: number("argp", &self.argp)?.unwrap_or(Input::USUAL_ARGP),
            envp: number("envp", &self.envp)?,
            memory,
            mail: mail.map_err(|why| Error::input(format!("mail: {why}")))?,
            max_cycles,
            files: files.clone(),
            process: ProcessInput {
                name: format!("./{name}"),
                arguments: arguments.ok_or(Error::input("the arguments have an unclosed quote"))?,
                stdin: self.stdin.clone(),
            },
        })
    }
}
