//! Damages a sample of every format in seeded ways. Nothing may panic, and what is accepted must run.
//!
//! `CELLSIM_FUZZ_SCALE=1000 CELLSIM_FUZZ_SEED=7 cargo test --test fuzz` goes on a thousand times as
//! long, with other damage, and in that profile checks arithmetic for overflow.

mod mutate;
mod samples;
mod targets;

use fastrand::Rng;
use std::path::Path;

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |value| value.parse().expect("a whole number"))
}

fn fuzz(name: &str, rounds: u64, samples: &[Vec<u8>], target: targets::Target) {
    // The file outlives a failure, or a hang that has to be killed.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz").join(name);
    std::fs::create_dir_all(&folder).unwrap();
    let run = |bytes: &[u8]| {
        std::fs::write(folder.join("input"), bytes).unwrap();
        std::panic::catch_unwind(|| target(&folder, bytes))
            .unwrap_or_else(|_| panic!("the input is in {}", folder.display()))
    };
    samples.iter().for_each(|sample| run(sample).unwrap());
    let (mut random, mut pool) = (Rng::with_seed(setting("CELLSIM_FUZZ_SEED")), samples.to_vec());
    let (rounds, mut accepted) = (rounds * setting("CELLSIM_FUZZ_SCALE"), 0);
    for _ in 0..rounds {
        let damaged = mutate::damage(&pool, &mut random);
        match run(&damaged) {
            Ok(()) => {
                // Building on what was accepted reaches further than starting afresh.
                accepted += 1;
                pool.truncate(samples.len() + random.usize(..200));
                pool.push(damaged);
            }
            Err(refusal) => assert!(!refusal.message.is_empty()),
        }
    }
    println!("{name}: {accepted} of {rounds} accepted");
    assert!(0 < accepted && accepted < rounds, "the damage is too heavy or too light to tell");
}

macro_rules! formats {
    ($($name:ident: $rounds:literal,)*) => {$(
        #[test]
        fn $name() {
            fuzz(stringify!($name), $rounds, &samples::$name(), targets::$name);
        }
    )*};
}

formats! {
    baskets: 2000,
    squares: 2000,
    checkpoint: 300,
    matrix: 2000,
    web_text: 300,
    task_graph: 1000,
    partition_model: 100,
    sparse_array: 1000,
    options: 500,
    machine: 1000,
    assembly: 2000,
    elf: 2000,
    trace: 500,
    trace_records: 1000,
    text_trace: 500,
    sweep: 1000,
    sweep_point: 100,
    assignment: 500,
    hardware_table: 100,
    debugger: 200,
}
