//! The measurements behind a report.

use crate::Job;
use cellsim_core::{Machine, Monitor, Options, Stats};
use cellsim_files::{Error, Result};
use cellsim_reports::{Scaling, Section};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

/// A native time is the median of this many runs.
const NATIVE_REPEATS: usize = 3;

/// One run of a job.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    /// Simulated time or, for a native run, the median host time.
    pub seconds: f64,
    /// The least and the greatest of those times.
    pub spread: (f64, f64),
    /// Where the cycles went; empty for a native run.
    pub stats: Stats,
    /// The `result` object.
    pub result: serde_json::Value,
}

/// The settings of a report, and the means to run its experiments.
#[derive(Clone)]
#[non_exhaustive]
pub struct Study {
    /// The simulated machine.
    pub machine: Machine,
    /// The folder of real data. Without it, inputs are synthetic.
    pub data: Option<PathBuf>,
    /// Whether to use the papers' sizes.
    pub full: bool,
    /// DDCapriori's minimum support, as it would be typed.
    pub min_support: Option<String>,
    /// The host's threads.
    pub threads: usize,
    /// Shows the current run.
    pub monitor: Arc<Monitor>,
}

impl Study {
    /// Small synthetic inputs on `machine`.
    pub fn new(machine: Machine) -> Study {
        let threads = crate::threads::available();
        Study {
            machine,
            data: None,
            full: false,
            min_support: None,
            threads,
            monitor: Arc::default(),
        }
    }

    /// The path of a real file within the data folder, if the report uses real data.
    pub fn data_file(&self, relative: &str) -> Option<String> {
        self.data.as_ref().map(|folder| folder.join(relative).display().to_string())
    }

    /// Loads a job from arguments as they would follow `cellsim run WORKLOAD`.
    pub fn load(&self, workload: &str, arguments: &[&str]) -> Result<Box<dyn Job>> {
        crate::find(workload)?.job(arguments)
    }

    /// The SPE counts of a scaling curve.
    pub fn spe_counts(&self) -> Vec<usize> {
        (1..=self.machine.spe_count()).filter(|count| *count <= 8 || count % 4 == 0).collect()
    }

    /// Simulates `job` on `spes` SPEs, or on the PPE alone for 0.
    pub fn simulate(&self, job: &dyn Job, spes: usize) -> Result<Measurement> {
        let mut options = Options::simulated(self.machine.clone(), spes);
        options.threads = self.threads;
        let (_, mut measured) = self.measure(job, options)?;
        measured.seconds = self.machine.seconds(measured.stats.cycles);
        Ok(Measurement { spread: (measured.seconds, measured.seconds), ..measured })
    }

    /// Times `job` on host threads.
    pub fn time_natively(&self, job: &dyn Job, threads: usize) -> Result<Measurement> {
        let runs = (0..NATIVE_REPEATS).map(|_| self.measure(job, Options::native(threads)));
        let mut runs = runs.collect::<Result<Vec<_>>>()?;
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let spread = (runs[0].0, runs[NATIVE_REPEATS - 1].0);
        let (seconds, median) = runs.swap_remove(NATIVE_REPEATS / 2);
        Ok(Measurement { seconds, spread, ..median })
    }

    fn measure(&self, job: &dyn Job, mut options: Options) -> Result<(f64, Measurement)> {
        options.monitor = Arc::clone(&self.monitor);
        let began = Instant::now();
        let outcome = job.run(&options)?;
        let host_seconds = began.elapsed().as_secs_f64();
        let result = outcome.result.map_err(Error::input)?.json();
        Ok((
            host_seconds,
            Measurement {
                seconds: 0.0,
                spread: (0.0, 0.0),
                stats: outcome.stats.unwrap_or_default(),
                result,
            },
        ))
    }

    /// Simulates each job on its number of SPEs. Runs side by side use the host better than one
    /// run on many threads, but large ones would not fit its memory.
    pub fn simulate_all(&self, runs: &[(&dyn Job, usize)]) -> Result<Vec<Measurement>> {
        if self.full {
            return runs.iter().map(|(job, spes)| self.simulate(*job, *spes)).collect();
        }
        let single = Study { threads: 1, ..self.clone() };
        crate::threads::map(runs, self.threads, |(job, spes)| single.simulate(*job, *spes))
    }

    /// The statistics of `job` at each SPE count.
    pub fn over_spes(&self, job: &dyn Job) -> Result<Vec<Stats>> {
        let runs: Vec<_> = self.spe_counts().into_iter().map(|spes| (job, spes)).collect();
        Ok(self.simulate_all(&runs)?.into_iter().map(|run| run.stats).collect())
    }

    /// `job` on the PPE alone and at each SPE count.
    pub fn curve(&self, job: &dyn Job) -> Result<Scaling> {
        let runs: Vec<_> =
            [0].into_iter().chain(self.spe_counts()).map(|spes| (job, spes)).collect();
        let mut runs = self.simulate_all(&runs)?.into_iter().map(|run| run.stats);
        let curve = Scaling::new(&self.machine, job.input(), runs.next(), runs.collect());
        Ok(curve.measured_with(job.options(), job.not_timed().join("; ")))
    }

    /// The sections of a scaling report on `job`.
    pub fn scaling(&self, job: &dyn Job) -> Result<Vec<Section>> {
        Ok(self.curve(job)?.sections())
    }
}
