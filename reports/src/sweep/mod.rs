//! Sweeps: a grid of runs of the `cellsim` command, on this host or a Slurm cluster.

mod charts;
mod results;
mod slurm;
mod spec;
mod store;

pub use results::Results;
pub use slurm::Slurm;
pub use spec::Spec;

use cellsim_core::{Machine, Monitor};
use cellsim_files::{Error, Result};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use store::{Fingerprints, Task};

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
        let (axes, mut fingerprints) = (spec.axis_names(), Fingerprints::apart_from(folder));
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
            let key = fingerprints.key(&arguments, &inputs)?;
            Ok(Point {
                values,
                machine: checked.machine,
                task: Task {
                    key,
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
        })
    }

    /// How many points there are.
    pub fn size(&self) -> usize {
        self.points.len()
    }

    /// Forgets the points that failed last time, and says how many are left to run.
    pub fn prepare(&self) -> Result<usize> {
        self.points.iter().try_for_each(|point| point.task.forget_failure(&self.folder))?;
        Ok(self.missing().len())
    }

    fn missing(&self) -> Vec<&Task> {
        let mut seen = std::collections::HashSet::new();
        let tasks = self.points.iter().map(|point| &point.task);
        tasks.filter(|task| !task.path(&self.folder).exists() && seen.insert(&task.key)).collect()
    }

    /// Runs the missing points here: `jobs` simulations at a time, then each native point alone.
    pub fn run_locally(&self, jobs: usize, monitor: &Monitor) -> Result<()> {
        let (missing, done) = (self.missing(), AtomicU64::new(0));
        monitor.set_phase("sweep");
        monitor.set_steps(0, missing.len() as u64);
        for (native, jobs) in [(false, jobs), (true, 1)] {
            let (queue, tasks) = crossbeam_channel::unbounded();
            missing
                .iter()
                .filter(|task| task.native == native)
                .for_each(|task| _ = queue.send(*task));
            let work = || {
                tasks.try_iter().try_for_each(|task| {
                    task.run(&self.program, &self.folder)?;
                    monitor.set_steps(done.fetch_add(1, Relaxed) + 1, missing.len() as u64);
                    Ok(())
                })
            };
            std::thread::scope(|scope| {
                let workers: Vec<_> =
                    (0..jobs.clamp(1, missing.len().max(1))).map(|_| scope.spawn(work)).collect();
                workers.into_iter().try_for_each(|worker| {
                    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
            })?;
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
    task.run(program, plan.ancestors().nth(2).unwrap_or(plan))
}
