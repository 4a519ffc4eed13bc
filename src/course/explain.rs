//! `cellsim explain`.

use crate::options::MachineOptions;
use crate::{Exit, print};
use cellsim_core::Channel;
use cellsim_course::parts::reference;
use cellsim_files::{Error, Result, excerpt};

#[derive(clap::Args)]
pub struct Explain {
    /// An SPU instruction, an intrinsic or a channel; without one, all are listed
    name: Option<String>,
    #[command(flatten)]
    machine: MachineOptions,
}

impl Explain {
    pub fn execute(self) -> Result<Exit> {
        let entries = reference(&self.machine.load()?);
        let Some(name) = &self.name else {
            let line =
                |own: &cellsim_course::parts::Entry| format!("{:<24} {}\n", own.name, own.meaning);
            return print(entries.iter().map(line).collect::<String>()).map(|()| Exit::Done);
        };
        let name = name.trim().trim_start_matches('$').trim_end_matches("()");
        let number = name.strip_prefix("ch").and_then(|number| number.parse().ok());
        let name = number.map_or(name.into(), |number| Channel(number).to_string());
        let entry = entries.iter().find(|entry| entry.name.eq_ignore_ascii_case(&name)).ok_or_else(|| {
            let near = cellsim_core::config::nearest(&name, entries.iter().map(|own| own.name.to_lowercase()));
            Error::input(format!(
                "`{}` is no instruction, intrinsic or channel; did you mean `{}`? `cellsim explain` lists them all",
                excerpt(&name),
                near.unwrap_or_default()
            ))
        })?;
        print(entry).map(|()| Exit::Done)
    }
}
