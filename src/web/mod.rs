//! `cellsim web`.

mod parts;
mod server;
mod site;
mod tools;

use crate::course::building::build;
use crate::{Exit, print, tell};
use cellsim_course::parts::{Files, Folder};
use cellsim_files::{Error, Result, excerpt};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Web {
    /// Write the site into this folder, for any static host, and serve nothing
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Add a lecturer's assignment to the site, without its solution and hidden tests; repeatable
    #[arg(long, value_name = "FOLDER")]
    assignment: Vec<PathBuf>,
    /// The port to serve on. A browser keeps work apart for each port [default: 8641, or the next that is free]
    #[arg(long, value_name = "N", conflicts_with = "out")]
    port: Option<u16>,
    /// Serve, but open no browser
    #[arg(long, conflicts_with = "out")]
    no_open: bool,
}

impl Web {
    /// Each as it is exported, under its folder's name.
    fn assignments(&self) -> Result<Vec<(String, Folder, Files)>> {
        let mut all = Vec::<(String, Folder, Files)>::new();
        for path in &self.assignment {
            let folder = Folder::read(path)?;
            let name = path
                .canonicalize()
                .unwrap_or_default()
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            if all.iter().any(|(known, ..)| *known == name) {
                return Err(Error::input(format!(
                    "two assignments are called `{}`; rename one",
                    excerpt(&name)
                )));
            }
            let files = folder.exported(&build)?;
            all.push((name, folder, files));
        }
        Ok(all)
    }

    pub fn execute(self) -> Result<Exit> {
        let assignments = self.assignments()?;
        self.out.as_deref().map(crate::report::prepare_folder).transpose()?;
        let files = site::files(assignments)?;
        let Some(out) = &self.out else {
            let server = server::Server::on(self.port)?;
            print(format_args!(
                "The workbench is at {}\nPress Ctrl-C to stop serving it.\n",
                server.address()
            ))?;
            if !self.no_open && open::that_detached(server.address()).is_err() {
                tell("note: no browser could be started; open that address yourself");
            }
            server.serve(&files);
            return Ok(Exit::Done);
        };
        site::write(out, &files)?;
        print(format_args!(
            "Wrote {}. Put the folder on any static host.\n",
            out.join("index.html").display()
        ))?;
        Ok(Exit::Done)
    }
}
