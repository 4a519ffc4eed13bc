//! Runs `make` with the SDK's tools on the path, and with our `make.footer` in place of IBM's.

mod makefiles;
mod tools;

pub(crate) use tools::{scripts, write_scripts};

use crate::clang::on_path;
use crate::{Compiler, folders, ppu};
use cellsim_files::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The variables through which the tools find cellsim, the real `make` and a temporary folder.
const PROGRAM: &str = "CELLSIM_PROGRAM";
const REAL_MAKE: &str = "CELLSIM_MAKE";
const SCRATCH: &str = "CELLSIM_SCRATCH";
const USUAL_NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

fn inherited(name: &str) -> Result<PathBuf> {
    let value = std::env::var_os(name).map(PathBuf::from);
    value.ok_or(Error::input("this tool works only under `cellsim make`; run that"))
}

fn status(command: &mut Command) -> Result<i32> {
    match command.status() {
        Ok(status) => Ok(status.code().unwrap_or(1)),
        Err(error) => {
            Err(Error::host(format!("{} did not start: {error}", command.get_program().display())))
        }
    }
}

/// The value of `-C` or `-f` that starts at `argument`, in any of its spellings.
fn value_of<'a>(
    names: &[&str],
    argument: &'a str,
    rest: &mut impl Iterator<Item = &'a String>,
) -> Option<&'a str> {
    let value = names.iter().find_map(|name| argument.strip_prefix(name))?;
    match value {
        "" => rest.next().map(String::as_str),
        _ => Some(value.strip_prefix('=').unwrap_or(value)),
    }
}

/// `-sC` as `-s` and `-C`.
fn unbundled(argument: &str) -> Vec<String> {
    let after = argument
        .strip_prefix('-')
        .map(|own| own.trim_start_matches(|flag| "BeikLnpqRrSstw".contains(flag)));
    match after.filter(|own| own.starts_with(['C', 'f']) && own.len() + 1 < argument.len()) {
        Some(last) => vec![argument[..argument.len() - last.len()].into(), format!("-{last}")],
        None => vec![argument.into()],
    }
}

/// The real `make`, reading a copy of each makefile that needs [`makefiles::adapted`].
fn real_make(program: &Path, scratch: &Path, arguments: &[String]) -> Result<Command> {
    let (mut command, mut folder, mut files) = (Command::new(program), PathBuf::new(), Vec::new());
    let arguments: Vec<String> = arguments.iter().flat_map(|own| unbundled(own)).collect();
    let mut rest = arguments.iter();
    while let Some(argument) = rest.next() {
        if let Some(value) = value_of(&["-C", "--directory"], argument, &mut rest) {
            folder.push(value);
            command.args(["-C", value]);
        } else if let Some(value) = value_of(&["-f", "--file", "--makefile"], argument, &mut rest) {
            files.push(value);
        } else {
            command.arg(argument);
        }
    }
    if files.is_empty() {
        files.extend(USUAL_NAMES.into_iter().find(|name| folder.join(name).is_file()));
    }
    for file in files {
        let copy = makefiles::adapted(&folder.join(file), scratch)?;
        command.arg("-f").arg(copy.unwrap_or(file.into()));
    }
    // On the command line, this also overrides a makefile's own.
    command.arg(format!("CELL_TOP={}", ppu::sdk()?.display()));
    Ok(command)
}

impl Compiler {
    /// Runs `make`, and gives its exit status. The tools on its path run `program tool NAME --
    /// ARGUMENTS`, which must call [`tool`](Self::tool).
    pub fn make(&self, program: &Path, arguments: &[String]) -> Result<i32> {
        let on_path = || ["gmake", "make"].iter().find_map(|name| on_path(name.as_ref()));
        let make = inherited(REAL_MAKE).ok().or_else(on_path).ok_or(Error::host(
            "make was not found; install GNU make, as with `apt install make`",
        ))?;
        let (sdk, scratch) = (ppu::sdk()?, folders::scratch()?);
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::iter::once(sdk.join("bin")).chain(std::env::split_paths(&path));
        let path = std::env::join_paths(path).map_err(|_| {
            let sdk = sdk.display();
            Error::host(format!(
                "{sdk}: cannot be on the path; name another folder in CELLSIM_HOME"
            ))
        })?;
        let mut command = real_make(&make, scratch.path(), arguments)?;
        command.env("PATH", path).env(PROGRAM, program).env(SCRATCH, scratch.path());
        command.env(REAL_MAKE, make).env("MAKE", "make").env("CELL_TOP", &sdk);
        // The host's compiler, if the user has named one, makes nothing that runs here.
        ["CC", "CXX", "AR", "AS", "LD", "CPP"].iter().for_each(|name| _ = command.env_remove(name));
        status(command.env("MAKE_FOOTER", sdk.join("buildutils/make.footer")))
    }
}

#[test]
fn a_folder_or_a_makefile_is_found_in_a_bundle_of_options() {
    let split = ["-sC", "-ksfown.mk", "-Csub", "-sk", "-Iconf"].map(|own| unbundled(own).join(" "));
    assert_eq!(split, ["-s -C", "-ks -fown.mk", "-Csub", "-sk", "-Iconf"]);
}
