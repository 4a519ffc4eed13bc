//! The files that a PowerPC program reaches: the current folder, and those that are granted.

use crate::granted::GrantedFolder;
use cellsim_core::exec::{
    Errno, FileChange, FileStatus, HostFile, HostFiles, OpenMode, SeekableFile,
};
use cellsim_files::{Error, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

type Served<T> = std::result::Result<T, Errno>;

/// `EXDEV`: each folder is a file system of its own.
const OTHER_DEVICE: Errno = Errno(18);
const MOST_NOTED: usize = 10_000;

/// A path may take any way, by `..`, an absolute name or a symbolic link, that ends in a folder.
pub struct Reachable {
    current: PathBuf,
    /// By their real paths, each before those that lie in it.
    folders: Vec<(PathBuf, GrantedFolder)>,
    /// Each file that the program has used, by its name for it, and whether it is an input.
    opened: Mutex<BTreeMap<String, bool>>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Reachable {
    pub fn new(granted: &[PathBuf]) -> Result<Reachable> {
        let open = |path: &Path| {
            let folder = GrantedFolder::new(path)?;
            Ok((path.canonicalize().map_err(Error::host)?, folder))
        };
        let paths = std::iter::once(Path::new(".")).chain(granted.iter().map(PathBuf::as_path));
        let mut folders = paths.map(open).collect::<Result<Vec<_>>>()?;
        let current = folders[0].0.clone();
        folders.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(Reachable { current, folders, opened: Mutex::default() })
    }

    /// The files that the program has read, or looked for, and not made. A folder that it has
    /// listed ends in a slash.
    pub fn inputs(&self) -> Vec<PathBuf> {
        lock(&self.opened)
            .iter()
            .filter(|(_, is_input)| **is_input)
            .map(|own| own.0.into())
            .collect()
    }

    /// The folder that a path ends in, and the rest of the way. That folder checks the rest again
    /// as it goes, so a link that changes meanwhile leads nowhere.
    fn find(&self, path: &str, follows_link: bool) -> Served<(&GrantedFolder, String)> {
        let whole = self.current.join(path);
        let keeps_last = !follows_link && whole.file_name().is_some();
        let real = whole.ancestors().skip(keeps_last.into()).find_map(|known| {
            let mut real = known.canonicalize().ok()?;
            real.extend(whole.strip_prefix(known).ok()?);
            Some(real)
        });
        let found = self.folders.iter().find_map(|(root, folder)| {
            let rest = Path::new(".").join(real.as_ref()?.strip_prefix(root).ok()?);
            let slash = if path.ends_with('/') { "/" } else { "" };
            Some((folder, format!("{}{slash}", rest.to_str()?)))
        });
        found.ok_or(Errno::DENIED)
    }

    fn note(&self, path: &str, is_input: bool) {
        let (mut opened, name) = (lock(&self.opened), path.trim_start_matches("./"));
        if opened.len() < MOST_NOTED || opened.contains_key(name) {
            *opened.entry(if name.is_empty() { "./" } else { name }.into()).or_insert(true) &=
                is_input;
        }
    }

    fn find_to_open(&self, path: &str, mode: OpenMode) -> Served<(&GrantedFolder, String)> {
        let found = self.find(path, !mode.exclusive)?;
        self.note(path, !mode.write || mode.read && !mode.create && !mode.truncate);
        Ok(found)
    }
}

impl HostFiles for Reachable {
    fn open(&self, path: &str, mode: OpenMode) -> Served<Box<dyn HostFile>> {
        self.find_to_open(path, mode).and_then(|(folder, rest)| folder.open(&rest, mode))
    }

    fn open_seekable(&self, path: &str, mode: OpenMode) -> Served<Box<dyn SeekableFile>> {
        self.find_to_open(path, mode).and_then(|(folder, rest)| folder.open_seekable(&rest, mode))
    }

    fn status(&self, path: &str, follows_link: bool) -> Served<FileStatus> {
        let (folder, rest) = self.find(path, follows_link)?;
        self.note(path.trim_end_matches('/'), true);
        folder.status(&rest, follows_link)
    }

    fn list(&self, path: &str) -> Served<Vec<String>> {
        let (folder, rest) = self.find(path, true)?;
        self.note(&format!("{}/", path.trim_end_matches('/')), true);
        folder.list(&rest)
    }

    fn read_link(&self, path: &str) -> Served<String> {
        self.find(path, false).and_then(|(folder, rest)| folder.read_link(&rest))
    }

    fn change(&self, path: &str, change: FileChange) -> Served<()> {
        let follows_link = matches!(change, FileChange::Permissions(_) | FileChange::Times(..));
        let (folder, rest) = self.find(path, follows_link)?;
        self.note(path, false);
        if let FileChange::RenameTo(new) = change {
            self.note(new, false);
        }
        let beside = |other: &str| {
            let (own, rest) = self.find(other, false)?;
            std::ptr::eq(own, folder).then_some(rest).ok_or(OTHER_DEVICE)
        };
        match change {
            FileChange::RenameTo(new) => folder.change(&rest, FileChange::RenameTo(&beside(new)?)),
            FileChange::LinkTo(old) => folder.change(&rest, FileChange::LinkTo(&beside(old)?)),
            _ => folder.change(&rest, change),
        }
    }
}
