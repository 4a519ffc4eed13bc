//! `cellsim completions` and `cellsim man`.

use crate::{Exit, print};
use cellsim_files::{Error, Output, Result, write_file};
use clap::Command;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::command(), "cellsim", &mut script);
        print(String::from_utf8_lossy(&script)).map(|()| Exit::Done)
    }
}

#[derive(clap::Args)]
pub struct Man {
    /// Write a page for every command into this folder, such as ~/.local/share/man/man1
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

fn page(command: &Command) -> clap_mangen::Man {
    clap_mangen::Man::new(command.clone()).source(concat!("cellsim ", env!("CARGO_PKG_VERSION")))
}

fn write_pages(command: &Command, folder: &Path) -> Result<()> {
    let (page, mut text) = (page(command), Vec::new());
    page.render(&mut text).map_err(Error::host)?;
    write_file(&folder.join(page.get_filename()), text)?;
    let mut below = command.get_subcommands().filter(|command| !command.is_hide_set());
    below.try_for_each(|command| write_pages(command, folder))
}

impl Man {
    pub fn execute(self) -> Result<Exit> {
        let mut command = crate::command().disable_help_subcommand(true);
        command.build();
        match self.out {
            Some(folder) => write_pages(&command, &folder)?,
            None => Output::new("-".as_ref())?.write(|out| page(&command).render(out))?,
        }
        Ok(Exit::Done)
    }
}
