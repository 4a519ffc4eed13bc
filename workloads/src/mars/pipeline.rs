//! Running a job.

use super::ppe::{Master, Pass};
use super::settings::Plan;
use super::spe::Worker;
use super::tuned::{HostJob, Tuned};
use super::{Input, MapReduce, Settings};
use cellsim_core::program::SpeProgram;
use cellsim_core::{Options, Outcome};

/// What a run did, apart from its pairs.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of pairs in the result.
    pub pairs: u64,
    /// The time in `io`, `map`, `sort`, `reduce` and `calibrate`, where they occurred: simulated
    /// cycles, or host nanoseconds in a native run.
    pub phases: Vec<(&'static str, u64)>,
    /// The share of the input that co-processing gave the PPE.
    pub ppe_share: Option<f64>,
}

/// A job's surroundings: where it runs, how, and on what.
#[derive(Clone, Copy)]
pub struct Pipeline<'p> {
    options: &'p Options,
    input: &'p Input,
    settings: Settings,
}

impl<'p> Pipeline<'p> {
    /// Simulated or native, as `options` say, with the default [`Settings`].
    pub fn new(options: &'p Options, input: &'p Input) -> Self {
        Pipeline { options, input, settings: Settings::default() }
    }

    /// Uses other settings.
    pub fn with(self, settings: Settings) -> Self {
        Pipeline { settings, ..self }
    }

    /// Runs `job`, and gives `collect` each key and value of the result, in order.
    pub fn run<J: MapReduce>(
        &self,
        job: &J,
        mut collect: impl FnMut(&[u8], &[u8]),
    ) -> Outcome<Summary> {
        self.run_passes::<J, J, 1>(job, job, &mut collect)
    }

    /// Runs two passes. The map of `second` reads the result of `first` with
    /// [`Chunk::next_pair`](super::Chunk::next_pair).
    pub fn run_both<A: MapReduce, B: MapReduce>(
        &self,
        first: &A,
        second: &B,
        mut collect: impl FnMut(&[u8], &[u8]),
    ) -> Outcome<Summary> {
        self.run_passes::<A, B, 2>(first, second, &mut collect)
    }

    fn run_passes<A: MapReduce, B: MapReduce, const PASSES: u32>(
        &self,
        first: &A,
        second: &B,
        collect: &mut dyn FnMut(&[u8], &[u8]),
    ) -> Outcome<Summary> {
        let Pipeline { options, input, ref settings } = *self;
        let code_bytes = Worker::<A, B, PASSES>::CODE_BYTES;
        let plan = Plan::new(settings, &options.machine, code_bytes);
        let mut passes = vec![Pass::of(first, settings)];
        if PASSES == 2 && !settings.no_sort && !settings.no_reduce {
            passes.push(Pass::of(second, settings));
        }
        if settings.tuned {
            let passes: Vec<(Pass, HostJob)> =
                passes.into_iter().zip([first as HostJob, second]).collect();
            let tuned = Tuned { options, settings, plan, code_bytes, input };
            return Outcome::of_host(tuned.run(&passes, collect));
        }
        let master = Master { options, settings, plan, passes, input, collect };
        cellsim_core::run(options, master, &Worker::<A, B, PASSES> { first, second, plan })
    }
}
