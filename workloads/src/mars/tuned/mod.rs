//! The tuned path: a job's own functions on host threads, inside a framework that is made for a host.
//!
//! Nothing is counted beforehand, values are combined in hash tables as they are emitted, and the host
//! sorts. The pairs of the result are those of the pipeline, in the same order.

mod grouping;
mod split;

use super::job::Functions;
use super::ppe::Pass;
use super::settings::Plan;
use super::spe::{Emitter, Sink, TaskRunner, padded};
use super::task::{NO_FILE, Task, each_pair};
use super::{Input, Settings, Summary};
use crate::threads::each;
use cellsim_core::program::*;
use cellsim_core::{Fault, FaultKind, LoneSpe, Options, SpeId};
use grouping::{Digested, Keys};
use split::Part;
use std::time::Instant;

pub(super) type HostJob<'j> = &'j dyn for<'m> Functions<LoneSpe<'m>>;

/// Pairs as they lie in main memory, a list for each task.
type Lists = Vec<Vec<u8>>;

pub(super) struct Tuned<'t> {
    pub options: &'t Options,
    pub settings: &'t Settings,
    pub plan: Plan,
    pub code_bytes: u32,
    pub input: &'t Input,
}

impl Tuned<'_> {
    pub fn run(
        &self,
        passes: &[(Pass, HostJob)],
        collect: &mut dyn FnMut(&[u8], &[u8]),
    ) -> Result<Summary, Fault> {
        self.options.check()?;
        if !self.options.native {
            return Err(Fault::new(
                FaultKind::Unsupported,
                "the tuned path runs only on the host; run it natively",
            ));
        }
        let mut summary = Summary::default();
        let pooled = crate::threads::with(self.threads(), || {
            let mut lists: Option<Lists> = None;
            for (pass, job) in passes {
                let tasks = self.settings.map.among(self.threads()).1;
                let parts = match &lists {
                    Some(lists) => lists
                        .iter()
                        .filter(|list| !list.is_empty())
                        .map(|list| vec![Part::pairs(list)])
                        .collect(),
                    None => split::divide(self.input, pass.cut, tasks),
                };
                lists = Some(self.run_pass(&parts, *pass, *job, &mut summary)?);
            }
            Ok(lists.unwrap_or_default())
        });
        let lists: Result<Lists, Fault> =
            pooled.map_err(|error| Fault::new(FaultKind::Unsupported, error.to_string()))?;
        let began = Instant::now();
        for list in lists? {
            for (key, value) in each_pair(&list) {
                collect(key, value);
                summary.pairs += 1;
            }
        }
        summary.add_phase("io", began);
        Ok(summary)
    }

    fn threads(&self) -> usize {
        self.options.threads.clamp(1, Options::MAX_NATIVE_WORKERS)
    }

    fn run_pass(
        &self,
        parts: &[Vec<Part>],
        pass: Pass,
        job: HostJob,
        summary: &mut Summary,
    ) -> Result<Lists, Fault> {
        let mut combines = pass.reduces && job.combines();
        let groups = loop {
            let began = Instant::now();
            let mapped = each(parts, |parts| self.map(parts, job, combines))?;
            summary.add_phase("map", began);
            if !pass.sorts {
                return Ok(mapped);
            }
            let began = Instant::now();
            let (groups, joined_other_bytes) = self.sort(&mapped, job)?;
            summary.add_phase("sort", began);
            // The tables tell keys apart by their bytes. Under a looser `compare`, they have folded a
            // key's values out of order.
            if !std::mem::take(&mut combines) || !joined_other_bytes {
                break groups;
            }
        };
        if !pass.reduces {
            return Ok(groups);
        }
        let began = Instant::now();
        let reduced = each(&groups, |list| self.reduce(list, job));
        summary.add_phase("reduce", began);
        reduced
    }

    fn worker<'m>(&'m self) -> LoneSpe<'m> {
        let id = SpeId(rayon::current_thread_index().unwrap_or(0) as u8);
        LoneSpe::new(id, &self.options.machine, self.code_bytes, &self.input.table)
    }

    fn runner<'a, 'm>(
        &self,
        spe: &'a LoneSpe<'m>,
        job: HostJob<'a>,
    ) -> TaskRunner<'a, LoneSpe<'m>> {
        let task = Task::at(padded(spe, "task", Task::BYTES));
        task.fill([
            (Task::TABLE, LoneSpe::TABLE),
            (Task::TABLE_BYTES, self.input.table.len() as u32),
        ]);
        TaskRunner { spe, plan: self.plan, job, task }
    }

    fn map(&self, parts: &[Part], job: HostJob, combines: bool) -> Result<Vec<u8>, Fault> {
        let spe = &self.worker();
        spe.run(async {
            let runner = self.runner(spe, job);
            let mut out =
                Emitter::for_host(&runner, Sink::new(combines.then_some((runner.job, spe))));
            for part in parts {
                let entry = match *part {
                    Part::Items(start, end) => [start, end, NO_FILE, 0],
                    Part::Bytes { file, offset, bytes } => {
                        let place = spe.show(bytes);
                        [place.start, place.end, file, place.start.wrapping_sub(offset)]
                    }
                };
                runner.map_chunk(|| spe.vector(entry), &mut out, true).await;
            }
            out.into_list()
        })
    }

    /// Gives lists of rising digests with their groups marked, and whether any group has unlike keys.
    fn sort(&self, mapped: &Lists, job: HostJob) -> Result<(Lists, bool), Fault> {
        let ranges = self.settings.reduce.among(self.threads()).1;
        let mapped: Vec<&[u8]> = mapped.iter().map(Vec::as_slice).collect();
        let digested: Vec<Vec<Digested>> = each(&mapped, |list| {
            let spe = &self.worker();
            spe.run(async { Keys::new(spe, self.plan, job).sort_by_digest(list) })
        })?;
        let grouped = each(&Vec::from_iter(0..ranges), |range| {
            let spe = &self.worker();
            let pairs = grouping::within(&digested, *range, ranges);
            spe.run(async { Keys::new(spe, self.plan, job).group(pairs) })
        })?;
        let joined_other_bytes = grouped.iter().any(|(_, joined)| *joined);
        Ok((grouped.into_iter().map(|(list, _)| list).collect(), joined_other_bytes))
    }

    fn reduce(&self, groups: &[u8], job: HostJob) -> Result<Vec<u8>, Fault> {
        let spe = &self.worker();
        spe.run(async {
            let (runner, place) = (self.runner(spe, job), spe.show(groups));
            runner.task.fill([(Task::INPUT, place.start), (Task::INPUT_END, place.end)]);
            let mut out = Emitter::for_host(&runner, Sink::new(None));
            runner.reduce_groups(&mut out, true).await;
            out.into_list()
        })
    }
}

impl Summary {
    fn add_phase(&mut self, name: &'static str, began: Instant) {
        let time = began.elapsed().as_nanos() as u64;
        match self.phases.iter_mut().find(|(own, _)| *own == name) {
            Some((_, total)) => *total += time,
            None => self.phases.push((name, time)),
        }
    }
}
