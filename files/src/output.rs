//! Output that appears whole or not at all.

use crate::{Error, Result};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

enum Sink {
    Stdout,
    /// A device or a pipe, which cannot be replaced.
    InPlace(File),
    Replace(PathBuf),
}

/// A file that is known to be writable. Make it before a long run, and write it afterwards.
pub struct Output {
    name: String,
    sink: Sink,
}

fn scratch_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Unlike a temporary file, an output gets the usual permissions.
    tempfile::Builder::new().prefix(".cellsim-").make_in(folder, |path| File::create_new(path))
}

impl Output {
    /// Checks that `path` can be written, and changes nothing there. `-` is standard output.
    pub fn new(path: &Path) -> Result<Output> {
        let name = path.display().to_string();
        let refuse = |error: io::Error| {
            let message =
                format!("{name}: cannot be written: {}; choose another place", error.kind());
            let mistyped = matches!(
                error.kind(),
                io::ErrorKind::NotFound
                    | io::ErrorKind::IsADirectory
                    | io::ErrorKind::NotADirectory
            );
            if mistyped { Error::input(message) } else { Error::host(message) }
        };
        let sink = if path == Path::new("-") {
            Sink::Stdout
        } else if path.exists() && !path.is_file() {
            Sink::InPlace(File::options().write(true).open(path).map_err(refuse)?)
        } else {
            // A symbolic link stays, and its target is replaced.
            let target = path.canonicalize().unwrap_or(path.into());
            scratch_beside(&target).map_err(refuse)?;
            Sink::Replace(target)
        };
        Ok(Output { name, sink })
    }

    /// Like [`Output::new`], but refuses to replace one of the command's own inputs.
    pub fn apart_from(
        path: &Path,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Output> {
        let identity = |path: &Path| path.canonicalize().or(std::path::absolute(path)).ok();
        let own =
            identity(path).filter(|own| path != Path::new("-") && (own.is_file() || !own.exists()));
        if own.is_some() && inputs.into_iter().any(|input| identity(input.as_ref()) == own) {
            return Err(Error::input(format!(
                "{}: is also an input, and would be lost; write somewhere else",
                path.display()
            )));
        }
        Output::new(path)
    }

    /// Writes the whole file. If that fails, an earlier file of the name is untouched.
    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file: &mut dyn Write| {
            let mut buffered = BufWriter::with_capacity(1 << 16, file);
            contents(&mut buffered)?;
            buffered.flush()
        };
        let written = match &self.sink {
            Sink::Stdout => fill(&mut io::stdout().lock()),
            Sink::InPlace(file) => fill(&mut &*file),
            Sink::Replace(path) => scratch_beside(path).and_then(|mut scratch| {
                fill(scratch.as_file_mut())?;
                scratch.as_file().sync_data()?;
                scratch.persist(path).map(drop).map_err(|error| error.error)
            }),
        };
        match written {
            // A reader that has seen enough, such as `head`, is no failure.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::host(format!("{}: could not be written: {error}", self.name)))
            }
            _ => Ok(()),
        }
    }
}

/// Writes a file atomically, making its folder if need be.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|error| {
            Error::host(format!(
                "{}: cannot make the folder: {error}; choose another place",
                folder.display()
            ))
        })?;
    }
    Output::new(path)?.write(|file| file.write_all(contents.as_ref()))
}

/// A CSV field that a spreadsheet will not take for a formula.
pub fn spreadsheet_text(field: &str) -> Cow<'_, str> {
    let risky =
        field.starts_with(['=', '+', '-', '@', '\t', '\r']) && field.parse::<f64>().is_err();
    if risky { format!("'{field}").into() } else { field.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result.txt");
        write_file(&path, "old").unwrap();
        let failed = Output::new(&path).unwrap().write(|file| {
            file.write_all(&[b'x'; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(failed.unwrap_err().kind, crate::ErrorKind::Host);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
