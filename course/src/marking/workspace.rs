//! What a whole program finds around it while it is marked. Nothing of it is on the host's disk.

use cellsim_core::exec::{
    Errno, FileChange, FileKind, FileStatus, HostFile, HostFiles, Image, OpenMode, SeekableFile,
};
use cellsim_core::process::Host;
use cellsim_toolchain::SpuPrograms;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How much a program may add to its files in all, and how many there may be.
const MOST_GROWTH: u64 = 256 << 20;
const MOST_FILES: usize = 1024;
const NO_SPACE: Errno = Errno(28);

type Contents = Arc<Mutex<Vec<u8>>>;

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Files by their paths, and standard input. Any folder exists.
#[derive(Default)]
pub(crate) struct Workspace {
    files: Mutex<BTreeMap<String, Contents>>,
    growth: Arc<AtomicU64>,
    input: Vec<u8>,
    programs: SpuPrograms,
}

struct OpenFile {
    contents: Contents,
    appends: bool,
    growth: Arc<AtomicU64>,
}

/// A path without `.`, unless it leads out of the folder.
pub(crate) fn plain_path(path: &str) -> Option<String> {
    let parts: Vec<_> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
    (!path.starts_with('/') && !path.contains(['\\', ':']) && !parts.contains(&".."))
        .then(|| parts.join("/"))
}

fn status_of(contents: Option<&Contents>) -> FileStatus {
    let mut status = FileStatus::default();
    status.kind = if contents.is_some() { FileKind::File } else { FileKind::Folder };
    status.bytes = contents.map_or(0, |own| lock(own).len() as u64);
    (status.permissions, status.links) = (0o755, 1);
    status
}

impl Workspace {
    pub fn new(files: impl Iterator<Item = (String, Vec<u8>)>, input: &str) -> Workspace {
        let entry =
            |(path, bytes): (String, _)| Some((plain_path(&path)?, Arc::new(Mutex::new(bytes))));
        let files = Mutex::new(files.filter_map(entry).collect());
        Workspace { files, input: input.into(), ..Workspace::default() }
    }

    pub fn contents(&self, path: &str) -> Option<Vec<u8>> {
        Some(lock(lock(&self.files).get(&plain_path(path)?)?).clone())
    }
}

impl Host for Workspace {
    fn read_spu_program(&self, elf: &[u8]) -> Result<Arc<Image>, String> {
        self.programs.read_spu_program(elf)
    }

    fn read_input(&self, position: u64, into: &mut [u8]) -> usize {
        self.input.get(position as usize..).unwrap_or_default().read(into).unwrap_or(0)
    }
}

impl HostFiles for Workspace {
    fn open(&self, _: &str, _: OpenMode) -> Result<Box<dyn HostFile>, Errno> {
        Err(Errno::NOT_PERMITTED)
    }

    fn open_seekable(&self, path: &str, mode: OpenMode) -> Result<Box<dyn SeekableFile>, Errno> {
        let (path, mut files) = (plain_path(path).ok_or(Errno::DENIED)?, lock(&self.files));
        match files.contains_key(&path) {
            true if mode.exclusive => return Err(Errno::EXISTS),
            false if !mode.create => return Err(Errno::NOT_FOUND),
            false if files.len() >= MOST_FILES => return Err(NO_SPACE),
            _ => {}
        }
        let contents = Arc::clone(files.entry(path).or_default());
        if mode.truncate {
            lock(&contents).clear();
        }
        Ok(Box::new(OpenFile { contents, appends: mode.append, growth: Arc::clone(&self.growth) }))
    }

    fn status(&self, path: &str, _: bool) -> Result<FileStatus, Errno> {
        let (path, files) = (plain_path(path).ok_or(Errno::DENIED)?, lock(&self.files));
        let holds =
            |own: &String| own.strip_prefix(&path).is_some_and(|rest| rest.starts_with('/'));
        let exists = path.is_empty() || files.contains_key(&path) || files.keys().any(holds);
        exists.then(|| status_of(files.get(&path))).ok_or(Errno::NOT_FOUND)
    }

    fn change(&self, path: &str, change: FileChange) -> Result<(), Errno> {
        let (path, mut files) = (plain_path(path).ok_or(Errno::DENIED)?, lock(&self.files));
        match change {
            FileChange::Remove => files.remove(&path).map(drop).ok_or(Errno::NOT_FOUND),
            FileChange::RenameTo(new) => {
                let new = plain_path(new).ok_or(Errno::DENIED)?;
                let contents = files.remove(&path).ok_or(Errno::NOT_FOUND)?;
                files.insert(new, contents);
                Ok(())
            }
            FileChange::MakeFolder | FileChange::Permissions(_) | FileChange::Times(..) => Ok(()),
            _ => Err(Errno::NOT_PERMITTED),
        }
    }
}

impl SeekableFile for OpenFile {
    fn read_at(&mut self, position: u64, into: &mut [u8]) -> io::Result<usize> {
        lock(&self.contents).get(position as usize..).unwrap_or_default().read(into)
    }

    fn write_at(&mut self, position: u64, bytes: &[u8]) -> io::Result<u64> {
        let length = lock(&self.contents).len() as u64;
        let start = if self.appends { length } else { position };
        let end = start.saturating_add(bytes.len() as u64);
        self.set_length(end.max(length))?;
        lock(&self.contents)[start as usize..end as usize].copy_from_slice(bytes);
        Ok(end)
    }

    fn set_length(&mut self, bytes: u64) -> io::Result<()> {
        let mut contents = lock(&self.contents);
        let more = bytes.saturating_sub(contents.len() as u64);
        let growth = self.growth.load(Relaxed).saturating_add(more);
        if growth > MOST_GROWTH {
            return Err(ErrorKind::StorageFull.into());
        }
        self.growth.store(growth, Relaxed);
        contents.resize(bytes as usize, 0);
        Ok(())
    }

    fn status(&self) -> io::Result<FileStatus> {
        Ok(status_of(Some(&self.contents)))
    }
}
