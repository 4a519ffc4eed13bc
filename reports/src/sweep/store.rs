//! Runs one point, and keeps its result under a key for everything that it depends on.

use super::inputs::{Inputs, build_of, changed_at, digest_of, joined};
use super::spec::options_end;
use crate::run::items;
use cellsim_files::{Error, Result, write_file};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

const FORMAT: u32 = 1;

/// A point's process ends when the one with this number is no longer its parent.
#[doc(hidden)]
pub const PARENT_VARIABLE: &str = "CELLSIM_SWEEP_PROCESS";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Task {
    /// A digest of its arguments and of the contents of its inputs.
    pub key: String,
    /// That of the simulator whose result is wanted. The first release recorded none.
    pub build: String,
    pub arguments: Vec<String>,
    pub native: bool,
    pub repeats: u32,
    pub inputs: Vec<PathBuf>,
    /// The stamp of the inputs when the key was made.
    pub stamp: String,
}

/// A finished point.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stored {
    format: u32,
    build: String,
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
    pub files_read: BTreeMap<String, String>,
    /// A folder that the program was granted has changed, perhaps only by its own writing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_folder: Option<PathBuf>,
}

fn changed(path: &Path) -> String {
    format!("{} changed while the sweep ran; run the sweep again", path.display())
}

impl Task {
    pub fn path(&self, folder: &Path) -> PathBuf {
        let dash = if self.build.is_empty() { "" } else { "-" };
        folder.join("points").join(format!("{}{dash}{}.json", self.key, self.build))
    }

    pub fn load(&self, folder: &Path) -> Option<Stored> {
        serde_json::from_slice(&std::fs::read(self.path(folder)).ok()?)
            .ok()
            .filter(|stored: &Stored| stored.format == FORMAT)
    }

    /// Whether a result is stored that need not be made again.
    pub fn is_done(&self, folder: &Path, digest: &mut impl FnMut(&str) -> String) -> bool {
        self.load(folder).is_some_and(|stored| {
            stored.error.is_none()
                && stored.changed_folder.is_none()
                && stored.host_seconds.len() >= self.repeats as usize
                && stored.files_read.iter().all(|(path, then)| digest(path) == *then)
        })
    }

    /// A job in Slurm's queue may find another binary than the one that planned it.
    pub fn run_later(&self, program: &Path, folder: &Path) -> Result<()> {
        match self.build.is_empty() || build_of(program) == self.build {
            true => self.run(program, folder),
            false => {
                self.store(Stored { error: Some(changed(program)), ..Stored::default() }, folder)
            }
        }
    }

    /// A run that is killed stores nothing, and so counts as lost.
    pub fn run(&self, program: &Path, folder: &Path) -> Result<()> {
        let mut inputs = Inputs::apart_from(folder);
        let stamps =
            |inputs: &Inputs| Vec::from_iter(self.inputs.iter().map(|path| inputs.stamp(path)));
        let (began, before) = (SystemTime::now(), stamps(&inputs));
        let is_as_planned = joined(&before) == self.stamp
            || inputs.key(&self.arguments, &self.inputs).is_ok_and(|(key, _)| key == self.key);
        let is_granted = |path: &&PathBuf| self.arguments[0] == "exec" && path.is_dir();
        let latest = || {
            self.inputs
                .iter()
                .max_by_key(|path| path.metadata().and_then(|own| changed_at(&own)).ok())
        };
        let mut moved: Vec<&PathBuf> = latest().filter(|_| !is_as_planned).into_iter().collect();
        let mut stored = Stored::default();
        if moved.iter().all(is_granted) {
            let Some(ran) = self.repeat(program)? else { return Ok(()) };
            let pairs = self.inputs.iter().zip(before.into_iter().zip(stamps(&inputs)));
            moved.extend(pairs.filter(|(_, (old, new))| old != new).map(|(path, _)| path));
            stored = ran;
        }
        let (folders, mut files): (Vec<&PathBuf>, Vec<&PathBuf>) =
            moved.into_iter().partition(is_granted);
        let read: Vec<PathBuf> = items(&stored.run["host"]["files_read"])
            .filter_map(Value::as_str)
            .map(Into::into)
            .collect();
        stored.files_read =
            read.iter().map(|path| (path.display().to_string(), digest_of(path))).collect();
        let is_newer = |path: &&PathBuf| {
            path.is_file()
                && path
                    .metadata()
                    .and_then(|own| changed_at(&own))
                    .is_ok_and(|at| at > began && at <= SystemTime::now())
        };
        files.extend(read.iter().filter(is_newer));
        stored.changed_folder = folders.first().map(|path| path.to_path_buf());
        if let Some(file) = files.first() {
            stored = Stored { error: Some(changed(file)), ..Stored::default() };
        }
        self.store(stored, folder)
    }

    fn store(&self, stored: Stored, folder: &Path) -> Result<()> {
        let stored = Stored {
            format: FORMAT,
            build: self.build.clone(),
            arguments: self.arguments.clone(),
            host_name: gethostname::gethostname().to_string_lossy().into(),
            host_cores: std::thread::available_parallelism().map_or(1, usize::from) as u64,
            ..stored
        };
        write_file(&self.path(folder), format!("{}\n", serde_json::json!(stored)))
    }

    /// Gives nothing if a run is killed.
    fn repeat(&self, program: &Path) -> Result<Option<Stored>> {
        // Simulations run side by side, so each gets one thread.
        let (own, rest) = self.arguments.split_at(options_end(&self.arguments));
        let has_threads = self.native
            || own[0] == "replay"
            || own.iter().any(|argument| argument.starts_with("--threads"));
        let mut stored = Stored::default();
        while stored.host_seconds.len() < self.repeats as usize && stored.error.is_none() {
            let mut command = Command::new(program);
            command
                .args(own)
                .arg("--json")
                .args((!has_threads).then_some("--threads=1"))
                .args(rest);
            command.env(PARENT_VARIABLE, std::process::id().to_string()).stdin(Stdio::null());
            let output = command.output().map_err(|error| {
                Error::host(format!("{}: cannot be started: {error}", program.display()))
            })?;
            let Some(code) = output.status.code() else { return Ok(None) };
            stored.run = serde_json::from_slice(&output.stdout).unwrap_or_default();
            stored.host_seconds.push(stored.run["host"]["seconds"].as_f64().unwrap_or(0.0));
            let complaint = String::from_utf8_lossy(&output.stderr);
            let reason = stored.run["fault"]["message"].as_str().unwrap_or(complaint.trim());
            stored.error = (code != 0).then(|| {
                format!("exit code {code}: {}", reason.lines().next().unwrap_or_default())
            });
        }
        stored.host_seconds.sort_by(f64::total_cmp);
        Ok(Some(stored))
    }
}
