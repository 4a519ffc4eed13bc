//! Sums the squares of an array: on eight simulated SPEs, on the PPE alone, and natively.
//!
//!     cargo run --release

use cellsim_core::program::*;
use cellsim_core::{Fault, Machine, Options, run};

const WORDS_EACH: u32 = 64 * 1024;

struct Worker;

impl SpeProgram for Worker {
    const CODE_BYTES: u32 = 1024;

    async fn run<S: Spe>(&self, spe: &S) {
        let mut input = Stream::new(spe, "input", 16 * 1024, Tag(0));
        let (address, bytes) = (spe.spu_read_in_mbox().await, spe.spu_read_in_mbox().await);
        let mut sums = spe.splat(0u32);
        input.open(address, bytes).await;
        while let Some(block) = input.next().await {
            for at in spe.range(block.start, block.end, 16) {
                let words = at.load_vector::<u16>(0);
                sums += spu_mulo(words, words);
            }
        }
        sums += spu_rlqwbyte(sums, 8);
        sums += spu_rlqwbyte(sums, 4);
        spe.spu_write_out_mbox(spu_extract(sums, 0)).await;
    }
}

struct Master;

impl PpeProgram for Master {
    type Output = u32;

    async fn run<P: Ppe>(self, ppe: &P) -> u32 {
        let words = ppe.stage("words", (0..8 * WORDS_EACH).map(|index| index % 100));
        let share = 8 * WORDS_EACH / ppe.workers() as u32;
        for worker in 0..ppe.workers() {
            ppe.send(worker, words.address(worker as u32 * share)).await;
            ppe.send(worker, 4 * share).await;
        }
        let mut total = ppe.scalar(0);
        for _ in 0..ppe.workers() {
            total += ppe.receive_any().await.1;
        }
        ppe.reveal(total)
    }
}

fn main() -> Result<(), Fault> {
    let simulated = |spes| Options::simulated(Machine::default(), spes);
    for (name, options) in
        [("8 SPEs", simulated(8)), ("PPE alone", simulated(0)), ("native", Options::native(2))]
    {
        let outcome = run(&options, Master, &Worker);
        let time = outcome.stats.map(|stats| format!(" in {} cycles", stats.cycles));
        println!("{name}: {}{}", outcome.result?, time.unwrap_or_default());
    }
    Ok(())
}

#[test]
fn the_sum_is_right_simulated_and_natively() {
    let expected: u32 = (0..8 * WORDS_EACH).map(|index| (index % 100).pow(2)).sum();
    for options in [Options::simulated(Machine::default(), 8), Options::native(2)] {
        assert_eq!(run(&options, Master, &Worker).result.unwrap(), expected);
    }
}
