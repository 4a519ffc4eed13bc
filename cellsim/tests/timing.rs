//! Timing against formulas. Differences between two lengths cancel start-up and drain.

pub mod common;

use common::*;

fn each_round(run: impl Fn(u32) -> u64) -> f64 {
    (run(200) - run(100)) as f64 / 100.0
}

#[test]
fn a_dependent_chain_costs_one_latency_a_step() {
    let mut options = spes(1);
    options.machine.pipeline.float_cycles = 11;
    let chain = |kind: u32| {
        each_round(|steps| {
            cycles(cell!(&options, [kind, steps] = [kind, steps], |spe| {
                let mut x = spe.splat(1u32);
                for _ in 0..steps {
                    x = match kind {
                        0 => x + x,
                        1 => x << 1,
                        2 => spu_rlqwbyte(x, 4),
                        3 => (x.cast::<f32>() * x.cast::<f32>()).cast(),
                        _ => (x.cast::<f64>() * x.cast::<f64>()).cast(),
                    };
                }
            }))
        })
    };
    assert_eq!([0, 1, 2, 3, 4].map(chain), [2.0, 4.0, 4.0, 11.0, 13.0]);
}

#[test]
fn only_an_even_then_an_odd_instruction_share_a_cycle() {
    let pairs = |mixed: u32| {
        each_round(|count| {
            cycles(cell!(&spes(1), [mixed, count] = [mixed, count], |spe| {
                let x = spe.splat(1u32);
                for _ in 0..count {
                    let _ = (x + x, if mixed == 1 { spu_rlqwbyte(x, 4) } else { x ^ x });
                }
            }))
        })
    };
    assert_eq!([pairs(1), pairs(0)], [1.0, 2.0]);
}

#[test]
fn a_hint_removes_the_branch_penalty() {
    let round = |hinted: u32| {
        each_round(|count| {
            cycles(cell!(&spes(1), [hinted, count] = [hinted, count], |spe| {
                let mut left = spe.scalar(count);
                let back = if hinted == 1 { spe.hinted_loop() } else { spe.unhinted_loop() };
                left -= 1;
                while back.repeat_if(left.is_nonzero()) {
                    left -= 1;
                }
            }))
        })
    };
    // The add takes 2 cycles, and the branch 1 or 18.
    assert_eq!([round(1), round(0)], [3.0, 20.0]);
}

#[test]
fn a_scalar_multiply_and_store_cost_their_sequences() {
    let instructions = |count: u32| {
        let run = cell!(&spes(1), [count] = [count], |spe| {
            let x = spe.alloc::<u32>("x", 1).start();
            (0..count).for_each(|_| x.store_word(0, x.load_word(0) * x));
        });
        stats(run).cores[1].instructions
    };
    assert_eq!(instructions(1) - instructions(0), 2 + 5 + 4);
}

fn stream(options: &Options, blocks: u32, compute: u32) -> u64 {
    cycles(cell!(options, [blocks, compute] = [blocks, compute], |spe| {
        let mut stream = Stream::new(spe, "blocks", 16_384, Tag(0));
        stream.open(spe.scalar(0x10_0000), blocks * 16_384).await;
        while stream.next().await.is_some() {
            let mut x = spe.scalar(0);
            (0..compute / 2).for_each(|_| x += 1);
        }
    }))
}

#[test]
fn double_buffering_costs_the_larger_of_compute_and_transfer() {
    let block = |compute| each_round(|blocks| stream(&spes(1), blocks, compute));
    let transfer = block(0);
    assert!((3500.0..4500.0).contains(&transfer), "{transfer}");
    assert!((block(3000) / transfer - 1.0).abs() < 0.01);
    assert!((block(20_000) / 20_000.0 - 1.0).abs() < 0.01);
}

fn gb_s(options: &Options) -> f64 {
    options.spes as f64 * 16_384.0 * options.machine.clock.core_ghz
        / each_round(|blocks| stream(options, blocks, 0))
}

#[test]
fn memory_bandwidth_saturates() {
    for bandwidth in [25.6, 12.8] {
        let rate = |count| {
            let mut options = spes(count);
            options.machine.memory.bandwidth_gb_s = bandwidth;
            gb_s(&options)
        };
        let sustained = bandwidth * Machine::default().memory.read_efficiency;
        assert!(rate(1) < 0.99 * sustained);
        assert!([4, 8].iter().all(|count| (rate(*count) / sustained - 1.0).abs() < 0.01));
    }
}

#[test]
fn the_second_chip_sits_behind_its_link() {
    let mut options = Options::simulated(Machine::preset("qs20").unwrap(), 2);
    (options.machine.spe.per_chip, options.machine.chips.link_gb_s) = (1, 2.0);
    // The run lasts as long as the far SPE's stream.
    assert!((gb_s(&options) / 2.0 / 2.0 - 1.0).abs() < 0.05, "{}", gb_s(&options));
}

#[test]
fn the_ppe_pays_for_each_level_of_its_caches() {
    let chase = |kib: u32| {
        let laps = |laps| {
            cycles(cell!(
                &spes(0),
                [lines, laps] = [kib * 8, laps],
                |ppe| -> () {
                    let mut at = ppe.alloc::<u8>("ring", lines as usize * 128).start();
                    let start = ppe.reveal(at);
                    (0..lines).for_each(|line| {
                        ppe.memory().write_words(
                            EffAddr((start + line * 128).into()),
                            [start + (line + 1) % lines * 128],
                        )
                    });
                    (0..lines * laps).for_each(|_| at = at.load_word(0));
                },
                |spe| {}
            ))
        };
        (laps(3) - laps(2)) / u64::from(kib * 8)
    };
    assert_eq!([16, 256, 2048].map(chase), [5, 41, 443]);
}

#[test]
fn the_ppe_learns_a_regular_branch_but_not_a_random_one() {
    let misses = |random: u32| {
        let run = cell!(
            &spes(0),
            [random] = [random],
            |ppe| -> () {
                let mut coin = fastrand::Rng::with_seed(1);
                (0..4000).for_each(|round| {
                    _ = ppe.unlikely(
                        ppe.scalar(if random == 1 { coin.u32(..2) } else { round % 2 })
                            .is_nonzero(),
                    )
                });
            },
            |spe| {}
        );
        stats(run).cores[0][Activity::BranchMiss] / 24
    };
    assert!(misses(0) < 20 && (1800..2200).contains(&misses(1)));
}
