//! Sweeps: a grid of runs of the `cellsim` command, on this host or a Slurm cluster.

mod charts;
mod inputs;
mod results;
mod row;
mod slurm;
mod spec;
mod store;
mod summary;
mod tables;

#[doc(hidden)]
pub use inputs::build_of;
pub use results::Results;
pub use slurm::Slurm;
pub use spec::Spec;
#[doc(hidden)]
pub use store::PARENT_VARIABLE;

use cellsim_core::{Machine, Monitor};
use cellsim_files::{Error, Result};
use inputs::{Inputs, digest_of};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use store::Task;

/// What a sweep asks the command line about a point's arguments.
#[doc(hidden)]
pub trait CommandLine {
    /// The files and folders that they name for reading, whether or not those exist.
    fn inputs(&self, arguments: &[String]) -> Vec<PathBuf>;

    /// Finds what is wrong with them, without running anything.
    fn check(&mut self, arguments: &[String]) -> Result<Checked>;
}

/// What the command line makes of one point's arguments.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checked {
    /// Its machine.
    pub machine: Machine,
    /// Whether it runs natively.
    pub native: bool,
    /// The files that its inputs include.
    pub included: Vec<PathBuf>,
}

struct Point {
    /// Its value on each axis.
    values: Vec<String>,
    machine: Machine,
    task: Task,
}

/// A checked sweep, and the folder of its results.
pub struct Sweep {
    axes: Vec<String>,
    points: Vec<Point>,
    folder: PathBuf,
    program: PathBuf,
    build: String,
    /// The axes, and `time`, that the sweep file wants on a logarithmic scale.
    logarithmic: Vec<String>,
}

/// Gives the digest of a file, and reads each only once.
fn digests() -> impl FnMut(&str) -> String {
    let mut known = HashMap::new();
    move |path| known.entry(path.to_owned()).or_insert_with(|| digest_of(path.as_ref())).clone()
}

impl Sweep {
    /// Checks every point before any runs. `program` is the `cellsim` binary.
    #[doc(hidden)]
    pub fn plan(
        spec: &Spec,
        program: &Path,
        folder: &Path,
        command_line: &mut impl CommandLine,
    ) -> Result<Sweep> {
        let (axes, mut seen, build) =
            (spec.axis_names(), Inputs::apart_from(folder), build_of(program));
        let point = |(values, mut arguments): (Vec<String>, Vec<String>)| {
            let place = || {
                axes.iter()
                    .zip(&values)
                    .map(|(axis, value)| format!(", {axis} = {value}"))
                    .collect::<String>()
            };
            let mut inputs = spec.locate_inputs(&mut arguments, command_line);
            let checked = command_line
                .check(&arguments)
                .map_err(|error| Error::input(format!("{}{}: {error}", spec.name, place())))?;
            inputs.extend(checked.included);
            let (key, stamp) = seen.key(&arguments, &inputs)?;
            Ok(Point {
                values,
                machine: checked.machine,
                task: Task {
                    key,
                    build: build.clone(),
                    inputs,
                    stamp,
                    arguments,
                    native: checked.native,
                    repeats: if checked.native { spec.repeats } else { 1 },
                },
            })
        };
        let points = spec.points().map(point).collect::<Result<_>>()?;
        Ok(Sweep {
            axes,
            points,
            folder: std::path::absolute(folder).map_err(Error::host)?,
            program: program.into(),
            build,
            logarithmic: spec.logarithmic.clone(),
        })
    }

    /// How many points there are.
    pub fn size(&self) -> usize {
        self.points.len()
    }

    /// Keeps other sweeps out of the folder, for as long as the result lives.
    #[doc(hidden)]
    pub fn lock(&self) -> Result<File> {
        let folder = self.folder.display();
        let file = File::create(self.folder.join(".lock")).map_err(|error| {
            Error::host(format!("{folder}: cannot be written: {error}; choose another --out"))
        })?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(Error::input(format!(
                "{folder}: another sweep is writing there; wait for it, or choose another --out"
            ))),
            // Some network file systems have no locks.
            _ => Ok(file),
        }
    }

    /// Finds the points that only another build has stored, and says how many there are. If it
    /// `keeps` them, they are not run again.
    #[doc(hidden)]
    pub fn find_older(&mut self, keeps: bool) -> usize {
        let mut files: Vec<_> =
            self.folder.join("points").read_dir().into_iter().flatten().flatten().collect();
        files.sort_by_cached_key(|file| file.metadata().and_then(|about| about.modified()).ok());
        let mut builds = HashMap::<String, Vec<String>>::new();
        for name in files.iter().filter_map(|file| file.file_name().into_string().ok()) {
            let stem = name.trim_end_matches(".json");
            let (key, build) = stem.split_once('-').unwrap_or((stem, ""));
            builds.entry(key.into()).or_default().push(build.into());
        }
        let (mut digest, mut count) = (digests(), 0);
        for Point { task, .. } in &mut self.points {
            let Some(builds) = builds.get(&task.key).filter(|own| !own.contains(&self.build))
            else {
                continue;
            };
            let mut older =
                builds.iter().rev().map(|build| Task { build: build.clone(), ..task.clone() });
            if let Some(older) = older.find(|own| own.is_done(&self.folder, &mut digest)) {
                count += 1;
                *task = if keeps { older } else { continue };
            }
        }
        count
    }

    /// Forgets the points that failed last time, and says how many are left to run.
    pub fn prepare(&self) -> Result<usize> {
        let mut digest = digests();
        self.forget(|task| !task.is_done(&self.folder, &mut digest))
    }

    /// Forgets every point that this build has stored, and says how many there are to run.
    pub fn prepare_afresh(&self) -> Result<usize> {
        self.forget(|_| true)
    }

    fn forget(&self, mut is_unwanted: impl FnMut(&Task) -> bool) -> Result<usize> {
        for Point { task, .. } in &self.points {
            if task.path(&self.folder).exists() && is_unwanted(task) {
                std::fs::remove_file(task.path(&self.folder)).map_err(Error::host)?;
            }
        }
        Ok(self.missing().len())
    }

    fn missing(&self) -> Vec<&Task> {
        let mut seen = HashSet::new();
        let tasks = self.points.iter().map(|point| &point.task);
        tasks.filter(|task| !task.path(&self.folder).exists() && seen.insert(&task.key)).collect()
    }

    /// Runs the missing points here: `jobs` simulations at a time, then each native point alone.
    pub fn run_locally(&self, jobs: usize, monitor: &Monitor) -> Result<()> {
        let (missing, done) = (self.missing(), AtomicU64::new(0));
        monitor.set_phase("sweep");
        monitor.set_steps(0, missing.len() as u64);
        let (inputs, build) = (Inputs::apart_from(&self.folder), build_of(&self.program));
        let stamp = inputs.stamp(&self.program);
        let run = |task: &&Task| {
            if build != self.build || inputs.stamp(&self.program) != stamp {
                let program = self.program.display();
                return Err(Error::host(format!(
                    "{program}: was replaced during the sweep; run the sweep again"
                )));
            }
            task.run(&self.program, &self.folder)?;
            monitor.set_steps(done.fetch_add(1, Relaxed) + 1, missing.len() as u64);
            Ok(())
        };
        for (native, jobs) in [(false, jobs), (true, 1)] {
            let pool =
                rayon::ThreadPoolBuilder::new().num_threads(jobs.clamp(1, missing.len().max(1)));
            let tasks = missing.iter().filter(|task| task.native == native);
            pool.build().map_err(Error::host)?.install(|| tasks.par_bridge().try_for_each(run))?;
        }
        Ok(())
    }
}

/// Runs one task of a plan that [`Slurm::run`] wrote. A job of the array does this.
#[doc(hidden)]
pub fn run_planned(program: &Path, plan: &Path, index: usize) -> Result<()> {
    let tasks: Vec<Task> =
        serde_json::from_slice(&cellsim_files::read_bytes(plan)?.1).map_err(Error::input)?;
    let task = tasks
        .get(index)
        .ok_or_else(|| Error::input(format!("{}: has no task {index}", plan.display())))?;
    task.run_later(program, plan.ancestors().nth(2).unwrap_or(plan))
}
