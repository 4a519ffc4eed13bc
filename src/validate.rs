//! `cellsim validate`.

use crate::options::MachineOptions;
use crate::{Exit, print, report};
use cellsim_core::Machine;
use cellsim_files::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Validate {
    /// A folder with loops.tsv and measurements.tsv [default: documented figures]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Also write a page with plots into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: MachineOptions,
}

impl Validate {
    pub fn execute(self) -> Result<Exit> {
        let machine = self.machine.load_or(Machine::preset("ps3").unwrap_or_default())?;
        self.out.as_deref().map_or(Ok(()), report::prepare_folder)?;
        let (validation, source) = match &self.folder {
            Some(folder) => (
                cellsim_validation::against_hardware(&machine, folder)?,
                format!("the tables in {}", folder.display()),
            ),
            None => (cellsim_validation::against_documents(&machine), "documented figures".into()),
        };
        if self.json {
            print(format_args!("{:#}\n", serde_json::json!(validation)))?;
        } else {
            let ([rows, families, checks], notes) = (
                validation.tables(),
                validation.notes().map(|note| note + "\n").collect::<String>(),
            );
            print(format_args!(
                "Machine `{}` against {source}\n\n{rows}\n{notes}\n{families}\n{checks}",
                machine.name
            ))?;
        }
        if let Some(folder) = &self.out {
            report::page("cellsim against the hardware", &machine, &source, validation.sections())
                .save(folder)?;
        }
        Ok(if validation.passed { Exit::Done } else { Exit::Failed })
    }
}
