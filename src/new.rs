//! `cellsim new`.

use crate::{Exit, print};
use cellsim_files::{Error, Result, shell_word, write_file};
use std::path::PathBuf;

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../examples/first/", $name)))),*] };
}

const FILES: &[(&str, &str)] =
    files!["Makefile", "job.h", "main.c", "spu/Makefile", "spu/worker.c"];
/// What the Makefile calls the program.
const NAMING: &str = "PROGRAM_ppu := first";
/// The program would take the place of one of these, or be one of make's targets.
const TAKEN: &[&str] = &["spu", "ppu", "makefile", "all", "clean", "install", "dirs"];

#[derive(clap::Args)]
pub struct New {
    /// The new folder, whose name the program takes
    #[arg(value_name = "NAME")]
    folder: PathBuf,
}

impl New {
    pub fn execute(self) -> Result<Exit> {
        let refuse = |why: &str| Err(Error::input(format!("{}: {why}", self.folder.display())));
        let name = self.folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if !is_plain || TAKEN.contains(&name.to_lowercase().as_str()) {
            return refuse(
                "is no name for a program in a Makefile; use letters, digits, - and _, as in `cellsim new first`",
            );
        }
        let is_empty = self.folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if self.folder.symlink_metadata().is_ok() && !is_empty {
            return refuse("exists, and is no empty folder; choose another name");
        }
        for (file, text) in FILES {
            let text = text.replace(NAMING, &format!("PROGRAM_ppu := {name}"));
            write_file(&self.folder.join(file), text)?;
        }
        print(format_args!(
            "Wrote a program for the PPE, main.c, and one for the SPEs, spu/worker.c. To run them:\n  cd {}\n  cellsim make\n  cellsim exec ./{name}\n",
            shell_word(&self.folder.to_string_lossy())
        ))?;
        Ok(Exit::Done)
    }
}
