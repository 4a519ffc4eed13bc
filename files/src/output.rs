//! Output that appears whole or not at all.

use crate::scratch::{Scratch, copy_permissions};
use crate::{Error, Result};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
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

/// The value of an option that names a file to write. A plain `PathBuf` names one to read.
///
/// The type is how the command line knows to keep outputs apart from inputs and from each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputPath(PathBuf);

impl From<OsString> for OutputPath {
    fn from(path: OsString) -> OutputPath {
        OutputPath(path.into())
    }
}

impl std::ops::Deref for OutputPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

/// Finds a full disk, too: an empty file would fit on one.
fn try_replacing(target: &Path) -> io::Result<()> {
    if target.metadata().is_ok_and(|about| about.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    Scratch::beside(target)?.file().write_all(&[0; 4096])
}

fn open_in_place(path: &Path) -> io::Result<File> {
    let mut file = File::options().append(true).open(path)?;
    file.write(&[]).map(|_| file)
}

/// A name for a file that is open already, and that the shell may be appending to.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start))
}

/// A symbolic link stays, and its target is replaced or made.
fn target_of(path: &Path) -> PathBuf {
    let dangling = |_| path.read_link().map(|target| path.with_file_name("").join(target));
    path.canonicalize().or_else(dangling).unwrap_or(path.into())
}

/// A new file with the permissions of `path`. An earlier partial file may be wanted, so it stays.
fn partial_beside(path: &Path) -> io::Result<(File, PathBuf)> {
    let numbered = (2..).map(|number| format!("partial-{number}"));
    let mut names = std::iter::once("partial".into())
        .chain(numbered)
        .map(|end: String| path.with_added_extension(end));
    let partial = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
    let file = File::create_new(&partial)?;
    copy_permissions(path, &file);
    Ok((file, partial))
}

impl Output {
    /// Checks that `path` can be written, and changes nothing there. `-` is standard output.
    pub fn new(path: &Path) -> Result<Output> {
        let name = path.display().to_string();
        let refuse = |error: io::Error| {
            let refusal = |cause: &str| format!("{name}: cannot be written: {cause}");
            match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => {
                    Error::input(refusal("its folder does not exist; make that first"))
                }
                _ if path.is_dir() => Error::input(refusal("it is a folder; name a file")),
                ErrorKind::Other => Error::host(refusal(&format!("{error}; choose another name"))),
                kind => Error::host(refusal(&format!("{kind}; choose another place"))),
            }
        };
        let sink = if path == Path::new("-") || path == Path::new("/dev/stdout") {
            Sink::Stdout
        } else if is_descriptor(path) || path.exists() && !path.is_file() {
            Sink::InPlace(open_in_place(path).map_err(refuse)?)
        } else if name.is_empty() || name.ends_with(std::path::is_separator) {
            return Err(Error::input(format!("`{name}` is no file's name; give one")));
        } else {
            let target = target_of(path);
            try_replacing(&target).map_err(refuse)?;
            Sink::Replace(target)
        };
        Ok(Output { name, sink })
    }

    /// Like [`Output::new`], but refuses to replace one of `others`, or a file in a folder of them.
    pub fn apart_from(
        path: &Path,
        others: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Output> {
        let identity = |path: &Path| {
            let absolute = std::path::absolute(path).ok()?;
            let in_folder =
                || Some(absolute.parent()?.canonicalize().ok()?.join(path.file_name()?));
            absolute.canonicalize().ok().or_else(in_folder)
        };
        let own =
            identity(path).filter(|own| path != Path::new("-") && (own.is_file() || !own.exists()));
        let clashes = |other: PathBuf| {
            own.as_ref().is_some_and(|own| *own == other || own.is_file() && own.starts_with(other))
        };
        if others.into_iter().filter_map(|other| identity(other.as_ref())).any(clashes) {
            return Err(Error::input(format!(
                "{}: is also an input or another output, and would be lost; write somewhere else",
                path.display()
            )));
        }
        Output::new(path)
    }

    /// Opens it for writing bit by bit, so that a kill leaves what there is. If it would replace a
    /// file, it has `.partial` after its name until [`Growing::finish`].
    #[doc(hidden)]
    pub fn grow(self) -> Result<(File, Growing)> {
        let (file, renaming) = match self.sink {
            Sink::Stdout => return Err(Error::input("this output needs a file, not `-`")),
            Sink::InPlace(file) => (Ok(file), None),
            Sink::Replace(path) if path.metadata().is_ok_and(|about| about.len() > 0) => {
                let (file, partial) =
                    partial_beside(&path).map_err(|error| failed(&self.name, error))?;
                (Ok(file), Some((partial, path)))
            }
            Sink::Replace(path) => (File::create(path), None),
        };
        let file = file.map_err(|error| failed(&self.name, error))?;
        Ok((file, Growing { name: self.name, renaming }))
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
            Sink::Replace(path) => Scratch::beside(path).and_then(|scratch| {
                fill(&mut scratch.file())?;
                scratch.replace(path)
            }),
        };
        match written {
            // A reader that has seen enough, such as `head`, is no failure.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(failed(&self.name, error)),
            _ => Ok(()),
        }
    }
}

fn failed(name: &str, error: io::Error) -> Error {
    let name = if name == "-" { "standard output" } else { name };
    Error::host(format!(
        "{name}: could not be written: {error}; make room, or choose another place"
    ))
}

/// An output from [`Output::grow`].
#[must_use = "an earlier file stays in place until `finish`"]
#[doc(hidden)]
pub struct Growing {
    name: String,
    renaming: Option<(PathBuf, PathBuf)>,
}

impl Growing {
    /// The output is whole, and replaces any earlier file.
    pub fn finish(self) -> Result<()> {
        let renamed = self.renaming.map_or(Ok(()), |(from, to)| std::fs::rename(from, to));
        renamed.map_err(|error| failed(&self.name, error))
    }
}

fn in_made_folder(path: &Path) -> Result<Output> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|error| {
            Error::host(format!(
                "{}: cannot make the folder: {error}; choose another place",
                folder.display()
            ))
        })?;
    }
    Output::new(path)
}

/// Writes a file atomically, making its folder if need be.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    in_made_folder(path)?.write(|file| file.write_all(contents.as_ref()))
}

/// Like [`write_file`], for rows of text that a spreadsheet must not take for formulas.
pub fn write_csv(path: &Path, rows: &[Vec<String>]) -> Result<()> {
    write_rows(path, rows)
}

/// Like [`write_csv`], for rows that are made one at a time.
pub fn write_rows(path: &Path, rows: impl IntoIterator<Item = impl AsRef<[String]>>) -> Result<()> {
    in_made_folder(path)?.write(|file| {
        let mut writer = csv::Writer::from_writer(file);
        for row in rows {
            let fields =
                row.as_ref().iter().map(|field| crate::spreadsheet_text(field).into_owned());
            writer.write_record(fields)?;
        }
        writer.flush()
    })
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
