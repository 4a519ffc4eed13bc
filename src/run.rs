//! `cellsim run`.

use crate::dynamic::{Dynamic, Shared};
use crate::options::{SimulationOptions, refuse_in_sweep};
use crate::outcome::Account;
use crate::{Exit, progress, tell};
use cellsim_core::Machine;
use cellsim_files::{Output, OutputPath, Result};
use cellsim_reports::sweep::Checked;
use cellsim_workloads::Answer;
use clap::{Args, Command};
use std::path::PathBuf;
use std::time::Instant;

pub type Run = Dynamic<RunOptions>;

#[derive(Args)]
pub struct RunOptions {
    /// Write the whole result to a file
    #[arg(long, short, value_name = "FILE")]
    output: Option<OutputPath>,
    /// Run on host threads, in place of the simulated machine
    #[arg(long, conflicts_with_all = ["audit", "max_cycles", "trace", "profile"])]
    native: bool,
    /// Check that the SPE program fits an SPU's registers and its declared code size
    #[arg(long)]
    audit: bool,
    #[command(flatten)]
    simulation: SimulationOptions,
}

impl Shared for RunOptions {
    fn commands() -> Vec<Command> {
        crate::workloads::all().iter().map(|entry| (entry.command)()).collect()
    }
}

impl Run {
    /// Every value of one type, with its option.
    fn values<T: Clone + Send + Sync + 'static>(&self) -> impl Iterator<Item = (&str, &T)> {
        self.matches.ids().map(clap::Id::as_str).flat_map(|id| {
            let values = self.matches.try_get_many::<T>(id).ok().flatten();
            values.into_iter().flatten().map(move |value| (id, value))
        })
    }

    /// The files and folders that its arguments name for reading.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let own = self.values::<PathBuf>().map(|(_, path)| path.clone());
        own.chain(self.shared.simulation.machine.file().map(PathBuf::from)).collect()
    }

    /// Checks that every output can be written, and would replace no input and no other output.
    fn check_outputs(&self) -> Result<()> {
        let mut taken = self.inputs();
        for (_, path) in self.values::<OutputPath>() {
            Output::apart_from(path, &taken)?;
            taken.push(path.to_path_buf());
        }
        Ok(())
    }

    /// Finds what is wrong with a sweep's point, without running it.
    pub fn check(self, with_input: bool) -> Result<Checked> {
        refuse_in_sweep(self.values::<OutputPath>().next().map(|(option, _)| option))?;
        let mut checked = Checked::default();
        (checked.machine, checked.native) =
            (self.shared.simulation.load(Machine::spe_count)?.machine, self.shared.native);
        if with_input {
            (crate::workloads::find(&self.name)?.load)(&self.matches)?;
        }
        Ok(checked)
    }

    pub fn execute(self) -> Result<Exit> {
        let RunOptions { ref output, native, audit, ref simulation } = self.shared;
        let mut options = simulation.load(Machine::spe_count)?;
        (options.native, options.audit) = (native, audit);
        let form = simulation.form(self.values::<OutputPath>().map(|(_, path)| &**path))?;
        self.check_outputs()?;
        if native && self.matches.contains_id("spes") {
            tell("note: --spes has no effect with --native; --threads sets the workers");
        }
        if audit && options.spes == 0 {
            tell("note: --audit checks SPEs, and has no effect with --spes 0");
        }
        let output = output.as_deref().map(Output::new).transpose()?;
        let job = (crate::workloads::find(&self.name)?.load)(&self.matches)?;
        let notes: Vec<_> = job.notes().into_iter().chain(simulation.thread_note()).collect();
        notes.iter().for_each(|note| tell(format_args!("note: {note}")));

        let recording = simulation.record(&self.name, job.input(), &mut options)?;
        let began = Instant::now();
        let outcome = progress::show(&options.monitor, || job.run(&options))?;
        let host_time = began.elapsed();
        // One file that cannot be written costs neither the others nor the summary.
        let answer = outcome.result.as_ref().ok();
        let written = [
            answer.zip(output).map(|(answer, output)| output.write(|file| answer.write(file))),
            answer.map(|answer| answer.write_extras()),
            recording.map(|recording| recording.finish(&outcome)),
        ];
        // A native run has the same `result` as a simulated one.
        let not_timed = job.not_timed();
        let describe = |answer: &dyn Answer| {
            let (mut object, mut summary) = (answer.json(), answer.summary());
            if let Some(fields) = object.as_object_mut().filter(|_| !not_timed.is_empty()) {
                fields.insert("not_timed".into(), not_timed.clone().into());
                let line = format!("\nDone by the host, and not timed: {}", not_timed.join("; "));
                summary.extend((!native).then_some(line));
            }
            (object, summary)
        };
        let account = Account {
            workload: &self.name,
            input: job.input(),
            notes,
            options: &options,
            overrides: simulation.machine.overrides(&options.machine),
            host_time,
            result: outcome.result.as_ref().ok().map(|answer| describe(&**answer)),
            outcome: outcome.map(drop),
        };
        let exit = account.print(form);
        let failures = written.into_iter().flatten().filter_map(Result::err);
        let all = failures.reduce(|mut all, next| {
            all.message += &format!("\nerror: {next}");
            all
        });
        all.map_or(exit, Err)
    }
}
