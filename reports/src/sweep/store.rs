//! Runs one point, and keeps its result under a key for everything that it depends on.

use super::spec::options_end;
use cellsim_files::{Error, Result, write_file};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const FORMAT: u32 = 1;

/// The digests of the files that points read.
pub(super) struct Fingerprints {
    known: HashMap<PathBuf, Vec<u8>>,
    /// The sweep's own folder, which may lie in one that a program is granted.
    results: PathBuf,
}

impl Fingerprints {
    pub fn apart_from(results: &Path) -> Fingerprints {
        Fingerprints { known: HashMap::new(), results: results.canonicalize().unwrap_or_default() }
    }

    /// A folder counts by its files, so that an empty one changes nothing.
    fn digest_tree(&self, path: &Path, digest: &mut Sha256) -> io::Result<()> {
        if path.is_file() {
            digest.update(path.as_os_str().as_encoded_bytes());
            let length = io::copy(&mut std::fs::File::open(path)?, digest)?;
            digest.update(length.to_le_bytes());
        } else if path.is_dir() && path.canonicalize()? != self.results {
            let entries = path.read_dir()?.map(|entry| Ok(entry?.path()));
            let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
            paths.retain(|path| !(path.is_symlink() && path.is_dir()));
            paths.sort();
            paths.iter().try_for_each(|path| self.digest_tree(path, digest))?;
        }
        Ok(())
    }

    pub fn key(&mut self, arguments: &[String], inputs: &[PathBuf]) -> Result<String> {
        let mut key = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION"));
        for argument in arguments {
            key.update(argument);
            key.update([0]);
        }
        for path in inputs {
            if !self.known.contains_key(path) {
                let mut digest = Sha256::new();
                self.digest_tree(path, &mut digest).map_err(|error| {
                    Error::input(format!("{}: cannot be read: {error}", path.display()))
                })?;
                self.known.insert(path.clone(), digest.finalize().to_vec());
            }
            key.update(&self.known[path]);
        }
        Ok(format!("{:.32x}", key.finalize()))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Task {
    pub key: String,
    pub arguments: Vec<String>,
    pub native: bool,
    pub repeats: u32,
}

/// A finished point.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stored {
    format: u32,
    arguments: Vec<String>,
    /// The JSON of its last run.
    pub run: Value,
    /// The host time of each repeat, least first.
    pub host_seconds: Vec<f64>,
    pub host_name: String,
    pub host_cores: u64,
    /// Why it failed, if it did.
    pub error: Option<String>,
    /// The digest of each file that a whole program read. No key can know of those beforehand.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    files_read: BTreeMap<String, String>,
}

/// It is empty for what is no file.
fn digest_of(path: &str) -> String {
    let mut digest = Sha256::new();
    let file = Path::new(path).is_file().then(|| std::fs::File::open(path).ok()).flatten();
    let copied = file.and_then(|mut file| io::copy(&mut file, &mut digest).ok());
    copied.map(|_| format!("{:.32x}", digest.finalize())).unwrap_or_default()
}

impl Task {
    pub fn path(&self, folder: &Path) -> PathBuf {
        folder.join("points").join(format!("{}.json", self.key))
    }

    pub fn load(&self, folder: &Path) -> Option<Stored> {
        serde_json::from_slice(&std::fs::read(self.path(folder)).ok()?)
            .ok()
            .filter(|stored: &Stored| stored.format == FORMAT)
    }

    pub fn forget_failure(&self, folder: &Path) -> Result<()> {
        let usable = |stored: Stored| {
            stored.error.is_none()
                && stored.host_seconds.len() >= self.repeats as usize
                && stored.files_read.iter().all(|(path, digest)| digest_of(path) == *digest)
        };
        if self.path(folder).exists() && !self.load(folder).is_some_and(usable) {
            std::fs::remove_file(self.path(folder)).map_err(Error::host)?;
        }
        Ok(())
    }

    /// A run that is killed stores nothing, and so counts as lost.
    pub fn run(&self, program: &Path, folder: &Path) -> Result<()> {
        let mut stored = Stored {
            format: FORMAT,
            arguments: self.arguments.clone(),
            host_name: gethostname::gethostname().to_string_lossy().into(),
            host_cores: std::thread::available_parallelism().map_or(1, usize::from) as u64,
            ..Stored::default()
        };
        // Simulations run side by side, so each gets one thread.
        let (own, rest) = self.arguments.split_at(options_end(&self.arguments));
        let has_threads =
            self.native || own.iter().any(|argument| argument.starts_with("--threads"));
        while stored.host_seconds.len() < self.repeats as usize && stored.error.is_none() {
            let mut command = Command::new(program);
            command
                .args(own)
                .arg("--json")
                .args((!has_threads).then_some("--threads=1"))
                .args(rest)
                .stdin(Stdio::null());
            let output = command.output().map_err(|error| {
                Error::host(format!("{}: cannot be started: {error}", program.display()))
            })?;
            let Some(code) = output.status.code() else { return Ok(()) };
            stored.run = serde_json::from_slice(&output.stdout).unwrap_or_default();
            stored.host_seconds.push(stored.run["host"]["seconds"].as_f64().unwrap_or(0.0));
            let complaint = String::from_utf8_lossy(&output.stderr);
            let reason = stored.run["fault"]["message"].as_str().unwrap_or(complaint.trim());
            stored.error = (code != 0).then(|| {
                format!("exit code {code}: {}", reason.lines().next().unwrap_or_default())
            });
        }
        let read = stored.run["host"]["files_read"].as_array().into_iter().flatten();
        stored.files_read =
            read.filter_map(Value::as_str).map(|path| (path.into(), digest_of(path))).collect();
        stored.host_seconds.sort_by(f64::total_cmp);
        write_file(&self.path(folder), format!("{:#}\n", serde_json::json!(stored)))
    }
}
