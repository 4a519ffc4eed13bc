//! Files in memory, for a whole program that is marked or debugged. The host's disk is never changed.

use cellsim_core::exec::{
    Errno, FileChange, FileKind, FileStatus, HostFile, HostFiles, OpenMode, SeekableFile,
};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How much the files may hold in all, and how many may be made.
const MOST_BYTES: u64 = 256 << 20;
const MOST_FILES: usize = 10_000;
const PAGE_BYTES: usize = 1 << 14;
const IS_A_FOLDER: Errno = Errno(21);
const NO_SPACE: Errno = Errno(28);

type Served<T> = Result<T, Errno>;

/// A page is shared with the saved copies until it is written.
#[derive(Clone, Default)]
struct Contents {
    pages: Vec<Arc<[u8; PAGE_BYTES]>>,
    length: u64,
}

#[derive(Clone, Copy)]
enum Entry {
    File(usize),
    Folder,
    Removed,
}

/// All that has been written, at one moment.
#[derive(Clone, Default)]
pub struct Written {
    names: BTreeMap<String, Entry>,
    files: Vec<Contents>,
}

/// What a program has written, in front of the files that it can only read.
#[derive(Clone, Default)]
pub struct Workspace {
    written: Arc<Mutex<Written>>,
    behind: Option<Arc<dyn HostFiles>>,
}

struct OpenFile {
    workspace: Workspace,
    index: usize,
    appends: bool,
}

/// A path without `.` and doubled slashes.
fn tidy(path: &str) -> String {
    let parts: Vec<_> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// The same, unless it leads out of the folder.
pub(crate) fn plain_path(path: &str) -> Option<String> {
    let leads_out = path.starts_with('/') || path.split('/').any(|part| part == "..");
    (!leads_out && !path.contains(['\\', ':'])).then(|| tidy(path))
}

fn status_of(kind: FileKind, bytes: u64) -> FileStatus {
    let mut status = FileStatus::default();
    (status.kind, status.bytes, status.permissions, status.links) = (kind, bytes, 0o755, 1);
    status
}

/// The pieces of `length` bytes from `start` on: each one's page, its place there, and in the whole.
fn pieces(
    start: u64,
    length: usize,
) -> impl Iterator<Item = (usize, usize, std::ops::Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = start as usize + done;
        let within = done..length.min(done + PAGE_BYTES - at % PAGE_BYTES);
        done = within.end;
        (!within.is_empty()).then_some((at / PAGE_BYTES, at % PAGE_BYTES, within))
    })
}

impl Workspace {
    pub(crate) fn in_front_of(behind: Option<Arc<dyn HostFiles>>) -> Workspace {
        Workspace { behind, ..Workspace::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Written> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A copy, which costs little.
    pub fn save(&self) -> Written {
        self.lock().clone()
    }

    /// Goes back to a copy.
    pub fn restore(&self, saved: &Written) {
        self.lock().clone_from(saved);
    }

    /// Adds a file, with the folders that hold it.
    pub fn add(&self, path: &str, bytes: &[u8]) -> Served<()> {
        let path = tidy(path);
        let folders = path.match_indices('/').map(|(end, _)| (path[..end].into(), Entry::Folder));
        self.lock().names.extend(folders);
        Ok(self.create(path)?.write_at(0, bytes).map(drop)?)
    }

    /// The paths of the files that it holds itself.
    pub fn paths(&self) -> Vec<String> {
        let files = |(path, entry): (&String, &Entry)| {
            matches!(entry, Entry::File(_)).then(|| path.clone())
        };
        self.lock().names.iter().filter_map(files).collect()
    }

    /// All of one of them.
    pub fn contents(&self, path: &str) -> Option<Vec<u8>> {
        let Entry::File(index) = self.entry(path)? else { return None };
        let mut bytes = vec![0; self.lock().files[index].length as usize];
        self.handle(index, false).read_at(0, &mut bytes).ok().map(|_| bytes)
    }

    fn entry(&self, path: &str) -> Option<Entry> {
        self.lock().names.get(&tidy(path)).copied()
    }

    fn behind(&self, path: &str) -> Served<&dyn HostFiles> {
        let missing = if plain_path(path).is_some() { Errno::NOT_FOUND } else { Errno::DENIED };
        self.behind.as_deref().ok_or(missing)
    }

    fn handle(&self, index: usize, appends: bool) -> OpenFile {
        OpenFile { workspace: self.clone(), index, appends }
    }

    fn create(&self, path: String) -> Served<OpenFile> {
        let mut written = self.lock();
        let index = written.files.len();
        if index.max(written.names.len()) >= MOST_FILES {
            return Err(NO_SPACE);
        }
        written.files.push(Contents::default());
        written.names.insert(path, Entry::File(index));
        Ok(self.handle(index, false))
    }

    fn read_behind(&self, path: &str) -> Served<Box<dyn SeekableFile>> {
        let mut reading = OpenMode::default();
        reading.read = true;
        self.behind(path)?.open_seekable(path, reading)
    }

    /// A file that exists, as one that can be changed.
    fn take_over(&self, path: &str, keeps_contents: bool) -> Served<usize> {
        if let Some(Entry::File(index)) = self.entry(path) {
            return Ok(index);
        }
        let (mut old, mut new) = (self.read_behind(path)?, self.create(tidy(path))?);
        let (mut page, mut at) = ([0; PAGE_BYTES], 0);
        while keeps_contents && let length @ 1.. = old.read_at(at, &mut page)? {
            at = new.write_at(at, &page[..length])?;
        }
        Ok(new.index)
    }

    /// Refuses a new name whose folder is missing.
    fn check_folder_of(&self, path: &str) -> Served<()> {
        let folder = path.trim_end_matches('/').rsplit_once('/').map(|(folder, _)| folder);
        folder.map_or(Ok(()), |folder| self.status(&format!("{folder}/"), true).map(drop))
    }
}

impl HostFiles for Workspace {
    fn open(&self, _: &str, _: OpenMode) -> Served<Box<dyn HostFile>> {
        Err(Errno::NOT_PERMITTED)
    }

    fn open_seekable(&self, path: &str, mode: OpenMode) -> Served<Box<dyn SeekableFile>> {
        let changes = mode.write || mode.truncate;
        let index = match self.status(path, true) {
            Ok(_) if mode.exclusive => return Err(Errno::EXISTS),
            Ok(_) if !changes && self.entry(path).is_none() => return self.read_behind(path),
            Ok(status) if status.kind == FileKind::Folder => return Err(IS_A_FOLDER),
            Ok(_) => self.take_over(path, !mode.truncate)?,
            Err(Errno::NOT_FOUND) if mode.create => {
                self.check_folder_of(path)?;
                self.create(tidy(path))?.index
            }
            Err(error) => return Err(error),
        };
        let mut file = self.handle(index, mode.append);
        if mode.truncate {
            file.set_length(0)?;
        }
        Ok(Box::new(file))
    }

    fn status(&self, path: &str, follows_link: bool) -> Served<FileStatus> {
        match self.entry(path) {
            Some(Entry::File(index)) => Ok(self.handle(index, false).status()?),
            Some(Entry::Removed) => Err(Errno::NOT_FOUND),
            None if self.behind.is_some() || !tidy(path).is_empty() => {
                self.behind(path)?.status(path, follows_link)
            }
            _ => Ok(status_of(FileKind::Folder, 0)),
        }
    }

    fn list(&self, path: &str) -> Served<Vec<String>> {
        self.status(path, true)?;
        let old = self.behind(path).and_then(|behind| behind.list(path));
        let (mut names, folder) = (BTreeSet::from_iter(old.unwrap_or_default()), tidy(path));
        for (path, entry) in &self.lock().names {
            match (path.rsplit_once('/').unwrap_or(("", path)), entry) {
                ((own, _), _) if own != folder => {}
                ((_, name), Entry::Removed) => _ = names.remove(name),
                ((_, name), _) => _ = names.insert(name.into()),
            }
        }
        Ok(names.into_iter().collect())
    }

    fn read_link(&self, path: &str) -> Served<String> {
        self.behind(path)?.read_link(path)
    }

    fn change(&self, path: &str, change: FileChange) -> Served<()> {
        let entry = match (change, self.status(path, false)) {
            (FileChange::MakeFolder, Ok(_)) => return Err(Errno::EXISTS),
            _ if self.lock().names.len() >= MOST_FILES => return Err(NO_SPACE),
            (FileChange::MakeFolder, Err(Errno::NOT_FOUND)) => Entry::Folder,
            (FileChange::Permissions(_) | FileChange::Times(..), Ok(_)) => return Ok(()),
            (FileChange::Remove | FileChange::RemoveFolder, Ok(_)) => Entry::Removed,
            (FileChange::RenameTo(new), Ok(status)) if status.kind == FileKind::File => {
                self.check_folder_of(new)?;
                let index = self.take_over(path, true)?;
                let moved = [(tidy(path), Entry::Removed), (tidy(new), Entry::File(index))];
                self.lock().names.extend(moved);
                return Ok(());
            }
            (_, status) => return Err(status.err().unwrap_or(Errno::NOT_PERMITTED)),
        };
        self.lock().names.insert(tidy(path), entry);
        Ok(())
    }
}

impl OpenFile {
    fn with_contents<T>(&self, work: impl FnOnce(&mut Contents) -> T) -> io::Result<T> {
        Ok(work(self.workspace.lock().files.get_mut(self.index).ok_or(ErrorKind::NotFound)?))
    }
}

impl SeekableFile for OpenFile {
    fn read_at(&mut self, position: u64, into: &mut [u8]) -> io::Result<usize> {
        self.with_contents(|own| {
            let length = own.length.saturating_sub(position).min(into.len() as u64) as usize;
            for (page, at, within) in pieces(position.min(own.length), length) {
                into[within.clone()].copy_from_slice(&own.pages[page][at..][..within.len()]);
            }
            length
        })
    }

    fn write_at(&mut self, position: u64, bytes: &[u8]) -> io::Result<u64> {
        let length = self.with_contents(|own| own.length)?;
        let start = if self.appends { length } else { position };
        let end = start.saturating_add(bytes.len() as u64);
        if end > length {
            self.set_length(end)?;
        }
        self.with_contents(|own| {
            for (page, at, within) in pieces(start, bytes.len()) {
                let page = Arc::make_mut(&mut own.pages[page]);
                page[at..][..within.len()].copy_from_slice(&bytes[within]);
            }
            end
        })
    }

    fn set_length(&mut self, bytes: u64) -> io::Result<()> {
        let held: u64 = self.workspace.lock().files.iter().map(|own| own.length).sum();
        self.with_contents(|own| {
            if (held - own.length).saturating_add(bytes) > MOST_BYTES {
                return Err(ErrorKind::StorageFull.into());
            }
            // What lies past the end is always zeros.
            if let Some(last) = own.pages.get_mut(bytes as usize / PAGE_BYTES)
                && bytes < own.length
            {
                Arc::make_mut(last)[bytes as usize % PAGE_BYTES..].fill(0);
            }
            own.pages.resize_with((bytes as usize).div_ceil(PAGE_BYTES), || [0; PAGE_BYTES].into());
            own.length = bytes;
            Ok(())
        })?
    }

    fn status(&self) -> io::Result<FileStatus> {
        self.with_contents(|own| status_of(FileKind::File, own.length))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_acts_as_a_vector_and_a_saved_one_stays() -> Result<(), Errno> {
        let (workspace, mut random) = (Workspace::default(), fastrand::Rng::with_seed(1));
        let (mut file, mut model) = (workspace.create("a".into())?, Vec::new());
        let mut saved = (workspace.save(), model.clone());
        for _ in 0..300 {
            let at = random.usize(..3 * PAGE_BYTES);
            match random.u8(..6) {
                0 => saved = (workspace.save(), model.clone()),
                1 => {
                    workspace.restore(&saved.0);
                    model.clone_from(&saved.1);
                }
                2 => {
                    file.set_length(at as u64)?;
                    model.resize(at, 0);
                }
                _ => {
                    let bytes = vec![random.u8(1..); random.usize(1..2 * PAGE_BYTES)];
                    file.write_at(at as u64, &bytes)?;
                    model.resize(model.len().max(at + bytes.len()), 0);
                    model[at..][..bytes.len()].copy_from_slice(&bytes);
                }
            }
            assert!(workspace.contents("./a").is_some_and(|own| own == model));
        }
        assert!(file.write_at(MOST_BYTES, b"x").is_err());
        Ok(())
    }
}
