//! Runs a sweep's points as Slurm job arrays.

use super::Sweep;
use super::store::Task;
use cellsim_core::Monitor;
use cellsim_files::{Error, Result, shell_word, write_file};
use std::process::{Command, Stdio};
use std::time::Duration;

/// A point that is lost is submitted this many times in all.
const ATTEMPTS: usize = 3;
/// Slurm's own default, for a cluster that does not say.
const USUAL_ARRAY_SIZE: usize = 1001;
/// `squeue` may fail this often in a row, as it does while a controller restarts.
const PATIENCE: u32 = 10;

/// What `sbatch` is told.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Slurm {
    /// `--partition`.
    pub partition: Option<String>,
    /// `--account`.
    pub account: Option<String>,
    /// `--time`, for each point.
    pub time: Option<String>,
}

fn ask(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        Error::host(format!("`{name}` cannot be run: {error}; --slurm needs a Slurm login node"))
    })?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(Error::host(format!(
            "`{name}` failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    }
}

/// The most tasks in one array, on any cluster that `sbatch` may choose.
fn array_limit() -> usize {
    let limit_on = |cluster: &str| {
        let mut scontrol = Command::new("scontrol");
        scontrol.args((!cluster.is_empty()).then(|| format!("--clusters={cluster}")));
        let config = ask(scontrol.args(["show", "config"])).unwrap_or_default().to_lowercase();
        let value = |name: &str| -> Option<usize> {
            let rest = config.split_once(name)?.1.trim_start_matches([' ', '=']);
            rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
        };
        let size = value("maxarraysize").unwrap_or(USUAL_ARRAY_SIZE);
        size.min(value("max_array_tasks").unwrap_or(size)).max(1)
    };
    let named =
        ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"].into_iter().find_map(|name| std::env::var(name).ok());
    named.unwrap_or_default().split(',').map(limit_on).min().unwrap_or(USUAL_ARRAY_SIZE)
}

impl Slurm {
    /// Submits the missing points, waits for them, and submits again any that were lost. The
    /// binary, the inputs and the folder must be on a file system that the nodes share.
    pub fn run(&self, sweep: &Sweep, monitor: &Monitor) -> Result<()> {
        let (limit, total) = (array_limit(), sweep.missing().len());
        monitor.set_phase("sweep on Slurm");
        let report =
            || monitor.set_steps(total.saturating_sub(sweep.missing().len()) as u64, total as u64);
        // An array outlives a killed sweep, whose successor must not submit its points again.
        let running = sweep.folder.join("slurm").join("running.job");
        if let Ok(job) = std::fs::read_to_string(&running) {
            wait(job.trim(), report)?;
        }
        for _ in 0..ATTEMPTS {
            let (native, simulated): (Vec<&Task>, Vec<&Task>) =
                sweep.missing().into_iter().partition(|task| task.native);
            // One array at a time also keeps within a cluster's limit on queued jobs.
            for tasks in simulated.chunks(limit).chain(native.chunks(limit)) {
                let job = self.submit(sweep, tasks)?;
                write_file(&running, &job)?;
                wait(&job, report)?;
            }
        }
        let _ = std::fs::remove_file(running);
        Ok(())
    }

    /// The user's arguments travel in a JSON plan, and never pass through the shell.
    fn submit(&self, sweep: &Sweep, tasks: &[&Task]) -> Result<String> {
        let stem =
            sweep.folder.join("slurm").join(format!("{}-{}", tasks[0].key, std::process::id()));
        let [plan, script, log] =
            ["json", "sh", "log"].map(|extension| stem.with_extension(extension));
        write_file(&plan, serde_json::json!(tasks).to_string())?;
        let [program, plan, log] =
            [&sweep.program, &plan, &log].map(|path| shell_word(&path.to_string_lossy()));
        write_file(
            &script,
            format!(
                "#!/bin/sh\nexec {program} sweep-point {plan} \"$SLURM_ARRAY_TASK_ID\" >>{log} 2>&1\n"
            ),
        )?;

        let mut sbatch = Command::new("sbatch");
        sbatch.args([
            "--parsable",
            "--job-name=cellsim",
            "--output=/dev/null",
            &format!("--array=0-{}", tasks.len() - 1),
        ]);
        sbatch.args(tasks[0].native.then_some("--exclusive"));
        for (option, value) in
            [("partition", &self.partition), ("account", &self.account), ("time", &self.time)]
        {
            sbatch.args(value.as_ref().map(|value| format!("--{option}={value}")));
        }
        // A site's plug-ins may print lines of their own.
        let printed = ask(sbatch.arg(script))?;
        let is_job =
            |line: &&str| line.split(';').next().is_some_and(|id| id.parse::<u64>().is_ok());
        printed.lines().map(str::trim).rfind(is_job).map(String::from).ok_or_else(|| {
            Error::host(format!("`sbatch --parsable` printed no job id, but: {}", printed.trim()))
        })
    }
}

/// `job` is `ID` or `ID;CLUSTER`, as `sbatch --parsable` prints it.
fn wait(job: &str, report: impl Fn()) -> Result<()> {
    let (id, cluster) = job.split_once(';').map_or((job, None), |(id, own)| (id, Some(own)));
    let mut squeue = Command::new("squeue");
    squeue.args(["--noheader", "--format=%i", "--jobs", id]);
    squeue.args(cluster.map(|cluster| format!("--clusters={cluster}")));
    // These would hide a waiting job, or go on listing one that has ended.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_"))
    {
        squeue.env_remove(name);
    }
    let (mut pause, mut failures) = (Duration::from_millis(500), 0);
    loop {
        std::thread::sleep(pause);
        pause = pause.mul_f64(1.1).min(Duration::from_secs(30));
        report();
        match ask(&mut squeue) {
            Ok(listing) if !listing.lines().any(|line| line.trim().starts_with(id)) => {
                return Ok(());
            }
            Ok(_) => failures = 0,
            // The controller forgets a job some time after its end.
            Err(error) if error.message.contains("Invalid job id") => return Ok(()),
            Err(error) if failures == PATIENCE => return Err(error),
            Err(_) => failures += 1,
        }
    }
}
