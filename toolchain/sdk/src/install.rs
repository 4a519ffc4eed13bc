//! Installs the Python package that holds the pinned Clang.

use crate::clang::{Clang, VARIABLE};
use crate::folders;
use cellsim_files::{Error, Result};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const VERSION: &str = "0.17.1";
const PIPS: &[&[&str]] = &[
    &["python3", "-m", "pip"],
    &["python", "-m", "pip"],
    &["py", "-m", "pip"],
    &["pip3"],
    &["pip"],
];

pub(crate) fn folder() -> Result<PathBuf> {
    Ok(folders::data()?.join(format!("ziglang-{VERSION}")))
}

pub(crate) fn program_in(folder: &Path) -> PathBuf {
    folder.join("ziglang").join("zig").with_extension(std::env::consts::EXE_EXTENSION)
}

/// A command that runs pip.
pub fn pip() -> Result<Command> {
    let command = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).stdin(Stdio::null());
        command
    };
    let answers = |words: &&&[&str]| {
        command(words).arg("--version").output().is_ok_and(|own| own.status.success())
    };
    PIPS.iter().find(answers).map(|words| command(words)).ok_or(Error::host(format!(
        "pip was not found; install Python with pip, or install Clang and put it on the path or name it in {VARIABLE}"
    )))
}

/// Does nothing if the package is there and runs. Otherwise it tells the user first.
pub(crate) fn install(tell: impl Fn(&str)) -> Result<()> {
    let folder = folder()?;
    let is_sound = |folder: &Path| Clang::at(&program_in(folder)).is_some();
    if folder.is_dir() && !is_sound(&folder) {
        std::fs::remove_dir_all(&folder).map_err(|error| folders::unwritable(&folder, error))?;
    }
    let download = |new: &Path| {
        let mut pip = pip()?;
        tell(&format!(
            "Installing ziglang {VERSION} into {}: 100 MB to fetch, 400 MB on disk",
            folder.display()
        ));
        pip.args(["install", "--no-deps", "--no-user", "--no-compile", "--only-binary=:all:"]);
        pip.args(["--disable-pip-version-check", "--target"])
            .arg(new)
            .arg(format!("ziglang=={VERSION}"));
        // On a terminal, pip shows its own progress.
        if std::io::stderr().is_terminal() {
            pip.stdout(std::io::stderr()).stderr(Stdio::inherit());
        }
        let output =
            pip.output().map_err(|error| Error::host(format!("pip did not start: {error}")))?;
        if output.status.success() && is_sound(new) {
            return Ok(());
        }
        Err(Error::host(format!(
            "pip did not install a ziglang {VERSION} that runs; check the network and `pip config list`, or install Clang\n{}",
            String::from_utf8_lossy(&output.stderr)
        ).trim_end()))
    };
    folders::make_once(&folder, download).map(drop)
}
