//! The PPE's rows, as Rust programs on the simulated PPE.

use crate::Modelled;
use crate::bench::Bench;
use cellsim_core::EffAddr;
use cellsim_core::program::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Add,
    Multiply,
    FloatAdd,
    VectorFloat,
    VectorSimple,
    CompareAndBranch,
    StoreThenLoad,
    /// A load that gives the next address, in a ring of so many KB.
    Chase(u32),
}

/// A loop of `steps` operations that form `chains` independent chains.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Kernel {
    pub step: Step,
    pub steps: u32,
    pub chains: usize,
}

/// What a row reports of a kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Figure {
    /// Cycles.
    EachRound,
    EachStep,
    /// Billions of operations a second, where a round counts as so many.
    Rate {
        operations: u32,
    },
}

struct Idle;

impl SpeProgram for Idle {
    const CODE_BYTES: u32 = 0;

    async fn run<S: Spe>(&self, _: &S) {}
}

impl PpeProgram for Kernel {
    /// Cycles for each round.
    type Output = f64;

    async fn run<P: Ppe>(self, ppe: &P) -> f64 {
        let lines = if let Step::Chase(kib) = self.step { 8 * kib } else { 1 };
        let ring = ppe.alloc::<u8>("ring", lines as usize * 128).start();
        let start = ppe.reveal(ring);
        (0..lines).for_each(|line| {
            ppe.memory().write_words(
                EffAddr((start + 128 * line).into()),
                [start + 128 * ((line + 1) % lines)],
            )
        });
        let (mut scalars, mut vectors) =
            (vec![ring; self.chains], vec![ppe.splat(0u32); self.chains]);
        let (rounds, back) = (lines.max(200), ppe.unhinted_loop());
        let mut lap = || {
            let began = ppe.clock();
            for _ in 0..rounds {
                for chain in (0..self.chains).cycle().take(self.steps as usize) {
                    let (x, v) = (&mut scalars[chain], &mut vectors[chain]);
                    match self.step {
                        Step::Add => *x += ring,
                        Step::Multiply => *x *= ring,
                        Step::FloatAdd => *v = (v.cast::<f64>() + v.cast::<f64>()).cast(),
                        Step::VectorFloat => {
                            *v = spu_madd(v.cast::<f32>(), v.cast(), v.cast()).cast()
                        }
                        Step::VectorSimple => *v += *v,
                        Step::CompareAndBranch => _ = ppe.unlikely(x.eq(0)),
                        Step::Chase(_) => *x = x.load_word(0),
                        Step::StoreThenLoad => {
                            ring.store_word(0, *x);
                            *x = ring.load_word(0);
                        }
                    }
                }
                // `bdnz` counts and branches in one instruction.
                back.repeat();
            }
            (ppe.clock() - began) as f64 / f64::from(rounds)
        };
        // The first lap warms the caches and the predictor.
        lap();
        lap()
    }
}

impl Kernel {
    fn time(self, bench: &Bench) -> Modelled {
        let mut options = bench.options(0);
        options.max_cycles = None;
        cellsim_core::run(&options, self, &Idle).result.map_err(|fault| fault.message)
    }

    pub fn measure(self, bench: &Bench, figure: Figure) -> Modelled {
        let round = self.time(bench)?;
        Ok(match figure {
            Figure::EachRound => round,
            Figure::EachStep => round / f64::from(self.steps),
            Figure::Rate { operations } => {
                f64::from(operations) * bench.machine.clock.core_ghz / round
            }
        })
    }
}
