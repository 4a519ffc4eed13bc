//! Finds a Clang: the one that the user names, the pinned one, or one that is installed.

use crate::install;
use cellsim_files::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) const VARIABLE: &str = "CELLSIM_CLANG";
const OLDEST: u32 = 14;
/// Distributions add the version to the name. Those up to this one are looked for.
const NEWEST_NAMED: u32 = 40;
/// These name the host's headers, or change Clang's flags.
const HOST_VARIABLES: &[&str] =
    &["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS"];

pub(crate) struct Clang {
    pub program: PathBuf,
    /// Such as `22.1.8`.
    pub version: String,
}

/// What the user has put in [`VARIABLE`].
pub(crate) fn named() -> Option<PathBuf> {
    std::env::var_os(VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from)
}

/// The program of that name on the path.
pub fn on_path(name: &Path) -> Option<PathBuf> {
    let name = name.with_added_extension(std::env::consts::EXE_EXTENSION);
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

impl Clang {
    pub fn find() -> Result<Clang> {
        if let Some(name) = named() {
            let program = on_path(&name).filter(|_| name.components().count() == 1);
            return Clang::at(program.as_ref().unwrap_or(&name)).ok_or(Error::input(format!(
                "{VARIABLE} names {}, which is no Clang from version {OLDEST} on; correct it, or unset it and run `cellsim setup`",
                name.display()
            )));
        }
        let numbered = (OLDEST..=NEWEST_NAMED).rev().map(|version| format!("clang-{version}"));
        let installed = std::iter::once("clang".into()).chain(numbered);
        let pinned = install::folder().ok().map(|folder| install::program_in(&folder));
        let mut all = pinned.into_iter().chain(installed.filter_map(|name| on_path(name.as_ref())));
        all.find_map(|program| Clang::at(&program)).ok_or(Error::input(format!(
            "compiling C needs Clang, and none from version {OLDEST} on was found; run `cellsim setup` to install one, or name one in {VARIABLE}"
        )))
    }

    /// Asks a program whether it is a Clang that is new enough.
    pub fn at(program: &Path) -> Option<Clang> {
        let mut clang =
            Clang { program: std::path::absolute(program).ok()?, version: String::new() };
        let answer = clang.command().arg("--version").stdin(Stdio::null()).output().ok()?.stdout;
        let answer = String::from_utf8_lossy(&answer);
        clang.version = answer.split_once("clang version ")?.1.split_whitespace().next()?.into();
        (clang.major() >= OLDEST).then_some(clang)
    }

    pub fn major(&self) -> u32 {
        self.version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // Zig has a Clang inside it.
        command.args(self.program.file_stem().filter(|name| *name == "zig").map(|_| "clang"));
        HOST_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        command
    }
}
