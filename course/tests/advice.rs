//! Advice about the PPE, which no assembly program can call for.

use cellsim_core::program::*;
use cellsim_core::{Machine, Options, run};

const ROUNDS: u32 = 20_000;

struct Worker;

impl SpeProgram for Worker {
    const CODE_BYTES: u32 = 1024;

    async fn run<S: Spe>(&self, spe: &S) {
        let step = spe.spu_read_in_mbox().await;
        let mut total = step;
        for _ in 0..2 * ROUNDS {
            total += step;
        }
        spe.spu_write_out_mbox(total).await;
    }
}

struct Master {
    overlaps: bool,
}

impl PpeProgram for Master {
    type Output = ();

    async fn run<P: Ppe>(self, ppe: &P) {
        let compute = || {
            let (mut total, step) = (ppe.scalar(0), ppe.scalar(3));
            (0..ROUNDS).for_each(|_| total += step);
        };
        if !self.overlaps {
            compute();
        }
        ppe.send(0, 1).await;
        if self.overlaps {
            compute();
        }
        ppe.receive_any().await;
    }
}

#[test]
fn overlapping_the_ppes_work_saves_the_cycles_at_stake() {
    let mut options = Options::simulated(Machine::default(), 1);
    options.profile = true;
    let [before, after] = [false, true].map(|overlaps| {
        let outcome = run(&options, Master { overlaps }, &Worker);
        let stats = outcome.stats.unwrap();
        let advice = cellsim_course::advise(&stats, &outcome.profile);
        let about_ppe = advice.iter().find(|advice| advice.kind == "ppe");
        (stats.cycles.0, about_ppe.map(|advice| advice.cycles_at_stake))
    });
    let (saved, at_stake) = (before.0 - after.0, before.1.unwrap());
    assert!(saved.abs_diff(at_stake) < at_stake / 20, "{before:?} {after:?}");
    assert_eq!(after.1, None);
}
