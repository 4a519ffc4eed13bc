//! The one folder that a simulated program may use.

use cap_std::fs::{Dir, File, Metadata, OpenOptions};
use cellsim_core::exec::{
    Errno, FileChange, FileKind, FileStatus, HostFile, HostFiles, OpenMode, SeekableFile,
};
use cellsim_files::{Error, Result};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

type Served<T> = std::result::Result<T, Errno>;

/// No path leads out of it, whether by `..`, an absolute name or a symbolic link.
pub struct GrantedFolder(Dir);

struct GrantedFile {
    file: File,
    appends: bool,
    /// Where the host's own position is. A pipe cannot seek, and need not if it is read in order.
    position: u64,
}

fn status_of(about: &Metadata) -> FileStatus {
    let mut status = FileStatus::default();
    status.kind = match () {
        () if about.is_dir() => FileKind::Folder,
        () if about.is_symlink() => FileKind::Link,
        () if about.is_file() => FileKind::File,
        () => FileKind::Stream,
    };
    status.bytes = about.len();
    let age =
        about.modified().ok().and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok());
    status.modified = age.map_or(0, |age| age.as_secs());
    (status.permissions, status.links) =
        (if about.permissions().readonly() { 0o555 } else { 0o755 }, 1);
    #[cfg(unix)]
    {
        use cap_std::fs::MetadataExt;
        (status.permissions, status.identity, status.links) =
            (about.mode() & 0o777, about.ino(), about.nlink());
    }
    status
}

impl GrantedFolder {
    pub fn new(path: &Path) -> Result<GrantedFolder> {
        let folder = Dir::open_ambient_dir(path, cap_std::ambient_authority());
        folder.map(GrantedFolder).map_err(|error| {
            Error::input(format!("{}: cannot be granted: {error}; name a folder", path.display()))
        })
    }

    /// Rust refuses some mixtures of flags that POSIX takes, so those take two steps.
    fn open_file(&self, path: &str, mode: OpenMode) -> io::Result<File> {
        let mut writing = OpenOptions::new();
        writing.write(true).create(mode.create).create_new(mode.exclusive);
        // Its owner can always use a new file, even if the program forgot to give a mode.
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut writing, 0o666 & !mode.withheld | 0o600);
        if mode.write {
            writing.read(mode.read).append(mode.append).truncate(mode.truncate && !mode.append);
            if mode.truncate && mode.append {
                self.0.open_with(path, writing.clone().append(false).truncate(true))?;
                writing.create_new(false);
            }
            return self.0.open_with(path, &writing);
        }
        if mode.truncate || mode.exclusive || mode.create && !self.0.is_file(path) {
            self.0.open_with(path, writing.truncate(mode.truncate))?;
        }
        self.0.open(path)
    }

    fn set_permissions(&self, path: &str, bits: u32) -> io::Result<()> {
        let mut permissions = self.0.metadata(path)?.permissions();
        permissions.set_readonly(bits & 0o200 == 0);
        #[cfg(unix)]
        cap_std::fs::PermissionsExt::set_mode(&mut permissions, bits & 0o777);
        self.0.set_permissions(path, permissions)
    }
}

impl HostFiles for GrantedFolder {
    fn open(&self, path: &str, mode: OpenMode) -> Served<Box<dyn HostFile>> {
        Ok(Box::new(self.open_file(path, mode)?))
    }

    fn open_seekable(&self, path: &str, mode: OpenMode) -> Served<Box<dyn SeekableFile>> {
        Ok(Box::new(GrantedFile {
            file: self.open_file(path, mode)?,
            appends: mode.append,
            position: 0,
        }))
    }

    fn status(&self, path: &str, follows_link: bool) -> Served<FileStatus> {
        Ok(status_of(&if follows_link {
            self.0.metadata(path)
        } else {
            self.0.symlink_metadata(path)
        }?))
    }

    fn list(&self, path: &str) -> Served<Vec<String>> {
        self.0
            .read_dir(path)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    fn read_link(&self, path: &str) -> Served<String> {
        Ok(self.0.read_link(path)?.to_string_lossy().into_owned())
    }

    fn change(&self, path: &str, change: FileChange) -> Served<()> {
        let leads_down = |text: &str| {
            Path::new(text)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        Ok(match change {
            FileChange::Remove => self.0.remove_file(path),
            FileChange::MakeFolder => self.0.create_dir(path),
            FileChange::RemoveFolder => self.0.remove_dir(path),
            FileChange::RenameTo(new) => self.0.rename(path, &self.0, new),
            FileChange::LinkTo(old) => self.0.hard_link(old, &self.0, path),
            // Other programs would follow a link out of the folder, wherever it was moved.
            #[cfg(unix)]
            FileChange::PointTo(text) if leads_down(text) => self.0.symlink(text, path),
            FileChange::Permissions(bits) => self.set_permissions(path, bits),
            FileChange::Times(read, written) => {
                let [read, written] =
                    [read, written].map(|time| UNIX_EPOCH + Duration::from_secs(time));
                let times = std::fs::FileTimes::new().set_accessed(read).set_modified(written);
                self.0.open(path)?.into_std().set_times(times)
            }
            _ => return Err(Errno::NOT_PERMITTED),
        }?)
    }
}

impl GrantedFile {
    fn go_to(&mut self, position: u64) -> io::Result<()> {
        if position != self.position {
            self.position = self.file.seek(SeekFrom::Start(position))?;
        }
        Ok(())
    }
}

impl SeekableFile for GrantedFile {
    fn read_at(&mut self, position: u64, into: &mut [u8]) -> io::Result<usize> {
        self.go_to(position)?;
        let mut bytes = Vec::with_capacity(into.len());
        let read = (&self.file).take(into.len() as u64).read_to_end(&mut bytes);
        self.position += bytes.len() as u64;
        read.and(bytes.as_slice().read(into))
    }

    fn write_at(&mut self, position: u64, bytes: &[u8]) -> io::Result<u64> {
        self.go_to(position)?;
        // After a failure the position is not known.
        self.position = u64::MAX;
        self.file.write_all(bytes)?;
        let end = self.appends.then(|| self.file.stream_position().ok()).flatten();
        self.position = end.unwrap_or(position + bytes.len() as u64);
        Ok(self.position)
    }

    fn set_length(&mut self, bytes: u64) -> io::Result<()> {
        self.file.set_len(bytes)
    }

    fn status(&self) -> io::Result<FileStatus> {
        Ok(status_of(&self.file.metadata()?))
    }
}

/// Files that no change reaches, for a run that may go back and repeat itself.
pub struct Unchanged(pub Arc<dyn HostFiles>);

/// Holds nothing if the file is new or was emptied.
struct UnchangedFile(Option<Box<dyn SeekableFile>>);

fn for_reading() -> OpenMode {
    let mut reading = OpenMode::default();
    reading.read = true;
    reading
}

impl HostFiles for Unchanged {
    fn open(&self, path: &str, _: OpenMode) -> Served<Box<dyn HostFile>> {
        self.0.open(path, for_reading())
    }

    fn open_seekable(&self, path: &str, mode: OpenMode) -> Served<Box<dyn SeekableFile>> {
        match self.0.open_seekable(path, for_reading()) {
            Ok(_) if mode.exclusive => Err(Errno::EXISTS),
            Ok(file) => Ok(Box::new(UnchangedFile(Some(file).filter(|_| !mode.truncate)))),
            Err(Errno::NOT_FOUND) if mode.create => Ok(Box::new(UnchangedFile(None))),
            Err(error) => Err(error),
        }
    }

    fn status(&self, path: &str, follows_link: bool) -> Served<FileStatus> {
        self.0.status(path, follows_link)
    }

    fn list(&self, path: &str) -> Served<Vec<String>> {
        self.0.list(path)
    }

    fn read_link(&self, path: &str) -> Served<String> {
        self.0.read_link(path)
    }

    fn change(&self, _: &str, _: FileChange) -> Served<()> {
        Ok(())
    }
}

impl SeekableFile for UnchangedFile {
    fn read_at(&mut self, position: u64, into: &mut [u8]) -> io::Result<usize> {
        self.0.as_mut().map_or(Ok(0), |file| file.read_at(position, into))
    }

    fn write_at(&mut self, position: u64, bytes: &[u8]) -> io::Result<u64> {
        Ok(position + bytes.len() as u64)
    }

    fn set_length(&mut self, _: u64) -> io::Result<()> {
        Ok(())
    }

    fn status(&self) -> io::Result<FileStatus> {
        self.0.as_ref().map_or(Ok(FileStatus::default()), |file| file.status())
    }
}
