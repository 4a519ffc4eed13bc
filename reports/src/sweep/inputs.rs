//! What a point reads: its contents, for the point's key, and whether it has changed since.

use cellsim_files::{Error, Result};
use sha2::{Digest, Sha256};
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

/// The first release began each key with its version. Keeping that finds its points.
const KEY_PREFIX: &str = "0.1.0";

/// The digest of a file, or of the names in a folder that ends in a slash. Anything else has none.
pub(super) fn digest_of(path: &Path) -> String {
    let mut digest = Sha256::new();
    if path.to_string_lossy().ends_with('/') {
        let entries = path.read_dir().into_iter().flatten().flatten();
        digest.update(format!("{:?}", BTreeSet::from_iter(entries.map(|own| own.file_name()))));
        return format!("{:.32x}", digest.finalize());
    }
    let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
    let copied = file.and_then(|mut file| io::copy(&mut file, &mut digest).ok());
    copied.map(|_| format!("{:.32x}", digest.finalize())).unwrap_or_default()
}

/// Names a build of the simulator, by the contents of its executable.
#[doc(hidden)]
pub fn build_of(program: &Path) -> String {
    digest_of(program).chars().take(12).collect()
}

/// When a file was last changed. Unlike the time of modification, Unix's cannot be set back.
pub(super) fn changed_at(about: &std::fs::Metadata) -> io::Result<std::time::SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        Ok(std::time::UNIX_EPOCH
            + std::time::Duration::new(about.ctime() as u64, about.ctime_nsec() as u32))
    }
    #[cfg(not(unix))]
    about.modified()
}

/// Looks at inputs, and remembers what it has seen.
pub(super) struct Inputs {
    /// The digest of each input's stamp, and of its contents.
    known: HashMap<PathBuf, [Vec<u8>; 2]>,
    /// The sweep's own folder, which may lie in one that a program is granted.
    results: PathBuf,
}

impl Inputs {
    pub fn apart_from(results: &Path) -> Inputs {
        Inputs { known: HashMap::new(), results: results.canonicalize().unwrap_or_default() }
    }

    /// A folder counts by its files, so that an empty one changes nothing.
    fn visit(&self, path: &Path, file: &mut dyn FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
        if path.is_file() {
            file(path)?;
        } else if path.is_dir() && path.canonicalize()? != self.results {
            let entries = path.read_dir()?.map(|entry| Ok(entry?.path()));
            let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
            paths.retain(|path| !(path.is_symlink() && path.is_dir()));
            paths.sort();
            paths.iter().try_for_each(|path| self.visit(path, file))?;
        }
        Ok(())
    }

    /// Quick to take, and different after any write to an input, even one that was undone.
    pub fn stamp(&self, path: &Path) -> Vec<u8> {
        let mut stamp = Sha256::new();
        let visited = self.visit(path, &mut |path| {
            let about = path.metadata()?;
            stamp.update(format!("{path:?} {} {:?}", about.len(), changed_at(&about)?));
            Ok(())
        });
        visited.map(|()| stamp.finalize().to_vec()).unwrap_or_default()
    }

    fn contents(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut digest = Sha256::new();
        self.visit(path, &mut |path| {
            digest.update(path.as_os_str().as_encoded_bytes());
            let length = io::copy(&mut std::fs::File::open(path)?, &mut digest)?;
            digest.update(length.to_le_bytes());
            Ok(())
        })?;
        Ok(digest.finalize().to_vec())
    }

    /// A point's key, and one stamp for all its inputs as they were then.
    pub fn key(&mut self, arguments: &[String], inputs: &[PathBuf]) -> Result<(String, String)> {
        let mut key = Sha256::new_with_prefix(KEY_PREFIX);
        for argument in arguments {
            key.update(argument);
            key.update([0]);
        }
        for path in inputs {
            if !self.known.contains_key(path) {
                let stamp = self.stamp(path);
                let contents = self.contents(path).map_err(|error| {
                    Error::input(format!("{}: cannot be read: {error}", path.display()))
                })?;
                self.known.insert(path.clone(), [stamp, contents]);
            }
            key.update(&self.known[path][1]);
        }
        Ok((
            format!("{:.32x}", key.finalize()),
            joined(inputs.iter().map(|path| &self.known[path][0])),
        ))
    }
}

pub(super) fn joined<'a>(stamps: impl IntoIterator<Item = &'a Vec<u8>>) -> String {
    format!("{:.16x}", stamps.into_iter().fold(Sha256::new(), Sha256::chain_update).finalize())
}
