//! The PPE's rows, as Rust programs on the simulated PPE.

use crate::Modelled;
use crate::bench::Bench;
use crate::tables::Experiment;
use cellsim_core::EffAddr;
use cellsim_core::program::*;

#[derive(Clone, Copy, PartialEq)]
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
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub step: Step,
    pub steps: u32,
    pub chains: usize,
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
    pub fn time(self, bench: &Bench) -> Modelled {
        let mut options = bench.options(0);
        options.max_cycles = None;
        cellsim_core::run(&options, self, &Idle).result.map_err(|fault| fault.message)
    }
}

pub(crate) fn time(bench: &Bench, experiment: Experiment) -> Modelled {
    if experiment.id.starts_with("ppe_smt") {
        return Err("the model runs one of the PPE's two hardware threads".into());
    }
    let operation = experiment.find(r"chains of (?:64-bit |double-precision )?(\w+)");
    let step = match operation
        .or(experiment.find(r"dependent (?:64-bit |double-precision )?(\w+)"))
        .unwrap_or_default()
    {
        _ if experiment.says("Pointer chase") => Step::Chase(
            experiment.number(r"(\d+) [KM]B")?.min(1 << 12)
                * if experiment.says(" MB") { 1024 } else { 1 },
        ),
        _ if experiment.says("each followed by a bne that falls through") => Step::CompareAndBranch,
        _ if experiment.says("std and ld pairs") => Step::StoreThenLoad,
        _ if experiment.says("bdnz alone") => {
            return Kernel { step: Step::Add, steps: 0, chains: 1 }.time(bench);
        }
        "loads" if experiment.says("hit the L1") => Step::Chase(1),
        "add" | "addi" | "and" | "or" | "xor" | "subf" | "rlwinm" => Step::Add,
        "mullw" => Step::Multiply,
        "fadd" | "fmul" | "fmadd" if !experiment.says("independent") => Step::FloatAdd,
        "vaddfp" | "vmaddfp" => Step::VectorFloat,
        "vadduwm" | "vand" | "vperm" => Step::VectorSimple,
        _ => {
            return Err(
                "Rust programs have no operation for its instructions, or its code is not recorded"
                    .into(),
            );
        }
    };
    let steps = experiment
        .number(r"(\d+) per loop")
        .or(experiment.number(r"A loop of (\w+)"))
        .unwrap_or(32)
        .min(1024);
    let chains = experiment.number(r"(\w+) independent").unwrap_or(1).clamp(1, 32) as usize;
    let round = Kernel { step, steps: if let Step::Chase(2..) = step { 1 } else { steps }, chains }
        .time(bench)?;
    Ok(match step {
        _ if experiment.id.starts_with("ppe_rate") => {
            let operations = if experiment.says("eight operations") { 8.0 } else { 1.0 };
            operations * f64::from(steps) * bench.machine.clock.core_ghz / round
        }
        Step::Chase(2..) => round,
        _ if experiment.says("time per iteration") => round,
        _ => round / f64::from(steps),
    })
}
