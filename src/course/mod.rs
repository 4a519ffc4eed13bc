//! The commands for a course: `lab`, `grade` and `explain`.

mod archives;
pub mod building;
pub mod explain;
pub mod grade;
mod handing_in;
pub mod lab;
mod programs;
mod sheets;

use cellsim_course::Lab;
use cellsim_course::parts::{Files, Folder};
use cellsim_files::{Error, Result, excerpt, write_file};
use std::path::Path;

fn built_in(name: &str) -> Result<&'static Lab> {
    Lab::all().find(|lab| lab.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let names: Vec<_> = Lab::all().map(|lab| lab.name).collect();
        Error::input(format!(
            "there is no lab `{}`; choose from {}, or name an assignment's folder or file",
            excerpt(name),
            names.join(", ")
        ))
    })
}

/// A lecturer's folder or file if there is one of that name, and otherwise a built-in lab.
fn assignment_named(name: &Path) -> Result<(Folder, Option<&'static Lab>)> {
    let lab = built_in(&name.to_string_lossy());
    let is_own = name.is_file() || name.join(Folder::TESTS).is_file();
    match lab {
        Ok(lab) if !is_own => Ok((lab.folder(), Some(lab))),
        Err(unknown)
            if !name.exists() && name.components().count() == 1 && name.extension().is_none() =>
        {
            Err(unknown)
        }
        _ => Ok((Folder::read(name)?, None)),
    }
}

pub fn write_files(folder: &Path, files: &Files) -> Result<()> {
    files.iter().try_for_each(|(path, bytes)| write_file(&folder.join(path), bytes))
}

/// The same, unless one of them is there.
fn write_new_files(folder: &Path, files: &Files) -> Result<()> {
    match files.keys().map(|path| folder.join(path)).find(|path| path.exists()) {
        Some(own) => Err(Error::input(format!(
            "{}: exists, and would be lost; choose another folder",
            own.display()
        ))),
        None => write_files(folder, files),
    }
}

/// Empties a folder that only cellsim writes to, or makes it. One that holds a user's files is refused.
pub fn renew_folder(folder: &Path) -> Result<()> {
    let marker = folder.join(".cellsim");
    if marker.is_file() {
        let failed =
            |error| Error::host(format!("{}: cannot be emptied: {error}", folder.display()));
        std::fs::remove_dir_all(folder).map_err(failed)?;
    } else if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        let why = "holds files that cellsim did not write; move them, or choose another --out";
        return Err(Error::input(format!("{}: {why}", folder.display())));
    }
    write_file(&marker, "cellsim replaces all of this folder when it writes here again.\n")
}
