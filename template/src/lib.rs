//! Sums the squares of an array. `cargo run --release --example run` runs it.

use cellsim_core::program::*;

const WORDS: u32 = 512 * 1024;

/// The program of each SPE.
pub struct Worker;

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

/// The program of the PPE.
pub struct Master;

impl PpeProgram for Master {
    type Output = u32;

    async fn run<P: Ppe>(self, ppe: &P) -> u32 {
        let words = ppe.stage("words", (0..WORDS).map(|index| index % 100));
        // A transfer is quickest on whole lines, of 32 words.
        let start = |worker: usize| (WORDS as usize * worker / ppe.workers()) as u32 / 32 * 32;
        for worker in 0..ppe.workers() {
            ppe.send(worker, words.address(start(worker))).await;
            ppe.send(worker, 4 * (start(worker + 1) - start(worker))).await;
        }
        let mut total = ppe.scalar(0);
        for _ in 0..ppe.workers() {
            total += ppe.receive_any().await.1;
        }
        ppe.reveal(total)
    }
}

#[test]
fn the_sum_is_right_simulated_and_natively() {
    use cellsim_core::{Machine, Options, run};
    let expected: u32 = (0..WORDS).map(|index| (index % 100).pow(2)).sum();
    for options in [Options::simulated(Machine::default(), 3), Options::native(2)] {
        assert_eq!(run(&options, Master, &Worker).result.unwrap(), expected);
    }
}
