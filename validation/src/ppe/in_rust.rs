//! The same loops as Rust programs, which must take the same time.

use super::{Figure, Kernel, Step};
use crate::bench::Bench;
use cellsim_core::program::*;
use cellsim_core::{EffAddr, Machine};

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
        let chains = self.chains as usize;
        let (mut scalars, mut vectors) = (vec![ring; chains], vec![ppe.splat(0u32); chains]);
        let (rounds, back) = (lines.max(200), ppe.unhinted_loop());
        let mut lap = || {
            let began = ppe.clock();
            for _ in 0..rounds {
                for chain in (0..chains).cycle().take(self.steps as usize) {
                    let (x, v) = (&mut scalars[chain], &mut vectors[chain]);
                    match self.step {
                        Step::Instruction(ref mnemonic, _) => match &mnemonic[..] {
                            "add" => *x += ring,
                            "mullw" => *x *= ring,
                            "fadd" => *v = (v.cast::<f64>() + v.cast::<f64>()).cast(),
                            "vmaddfp" => *v = spu_madd(v.cast::<f32>(), v.cast(), v.cast()).cast(),
                            _ => *v += *v,
                        },
                        Step::MoveWords(_) | Step::Sum(_) => unreachable!(),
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

#[test]
fn rust_programs_and_machine_code_are_timed_alike() {
    let bench = Bench::new(&Machine::default());
    let chains =
        [("add", 1), ("add", 8), ("mullw", 1), ("fadd", 1), ("vmaddfp", 6), ("vadduwm", 1)]
            .map(|(mnemonic, chains)| (Step::of(mnemonic, 1).unwrap(), chains));
    let others = [
        Step::CompareAndBranch,
        Step::StoreThenLoad,
        Step::Chase(1),
        Step::Chase(256),
        Step::Chase(1024),
    ];
    for (step, chains) in chains.into_iter().chain(others.map(|step| (step, 1))) {
        let steps = if matches!(step, Step::Chase(2..)) { 1 } else { 24 };
        let kernel = Kernel::alone(step, steps, chains);
        let code = kernel.measure(&bench, Figure::EachRound).unwrap();
        let rust = cellsim_core::run(&bench.options(0), kernel.clone(), &Idle).result.unwrap();
        assert!((rust / code - 1.0).abs() < 0.01, "{kernel:?}: {rust} in Rust, and {code}");
    }
}
