//! A run is the same on any number of host threads.

pub mod common;

use cellsim_core::exec::Execution;
use common::assembly::{launch, recorded};
use common::relay::Relay;
use common::*;
use fastrand::Rng;

/// Counts in the local store, so that a stretch which is run twice, or too far, would show.
fn counting(rounds: u32) -> String {
    format!(
        "ila $22, {rounds}; 9: lqa $24, 0x7000; ai $24, $24, 1; stqa $24, 0x7000; ai $22, $22, -1; brnz $22, 9b;"
    )
}

/// Runs on one thread and on several, perhaps in slices. Gives how often the helpers took part.
fn agree(options: &Options, source: &str, random: &mut Rng) -> u64 {
    let is_sliced = random.bool();
    let [(alone, expected), (helped, seen)] = [1, random.usize(2..=4)].map(|threads| {
        let (mut options, events) = recorded(options);
        options.threads = threads;
        let mut session = Session::new(&options, &launch(source), &[], &[]).unwrap();
        while threads > 1
            && is_sliced
            && session.run_for(Cycles(random.u64(..500_000))) == Status::Paused
        {
            match random.u8(..4) {
                0 => assert!(session.spu(SpeId(1)).unwrap().cycle.0 <= session.cycle().0 + 1000),
                1 => session.restore(&session.snapshot().unwrap()),
                _ => {}
            }
        }
        (session.finish(), events)
    });
    let account = |run: &Execution<()>| {
        let Outcome { result, warnings, stats, profile, .. } = &run.outcome;
        format!("{result:?}\n{warnings:?}\n{stats:?}\n{profile:?}")
    };
    assert_eq!(account(&helped), account(&alone), "{source}");
    assert!(
        helped.spes == alone.spes && seen.lock().unwrap().0 == expected.lock().unwrap().0,
        "{source}"
    );
    assert_eq!(alone.meetings_on_other_threads, 0);
    helped.meetings_on_other_threads
}

#[test]
fn data_and_messages_reach_an_spe_in_the_middle_of_a_long_computation() {
    let mut helped = 0;
    for seed in 0..60 {
        let (relay, random) = (Relay::new(seed), &mut Rng::with_seed(seed));
        let mut options = spes(relay.spes);
        (options.strict, options.profile, options.jit) =
            (seed % 4 == 2, seed % 5 == 0, seed % 3 != 0);
        options.max_cycles =
            Some(Cycles(if seed % 4 == 3 { random.u64(100_000..900_000) } else { 5_000_000 }));
        let source = relay.source((seed % 4 != 0).then(|| random.usize(..relay.waits())));
        let lengthened =
            source.split_inclusive("il $12, 0;").map(|part| match part.ends_with(';') {
                true => format!("{part} {}", counting(random.u32(1..12_000))),
                false => part.into(),
            });
        helped += agree(&options, &lengthened.collect::<String>(), random);
    }
    assert!(helped > 0);
}

#[test]
fn a_transfer_finds_a_running_spes_store_as_it_would_on_one_thread() {
    let mut helped = 0;
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let visit = |number: u32| {
            let (rounds, command) =
                (random.u32(1..20_000), ["GET", "GET", "PUT"][random.usize(..3)]);
            let other = format!("STORES + {} * NEXT_SPE + 0x7000", random.u32(1..3));
            format!(
                "pause {rounds}; dma {command}, {}, {other}, 16, 1; wait 1\n",
                0x8000 + 16 * number
            )
        };
        let visits: String = (0..6).map(visit).collect();
        let ending = ["stop 0x2000", "wrch $SPU_RdInMbox, $3"][seed as usize % 2];
        let source =
            format!("unless_spe 0, 8f\n{visits}{ending}\n8: {} stop 0x2000", counting(100_000));
        helped += agree(&spes(3), &source, random);
    }
    assert!(helped > 0);
}

/// A fault takes no cycle, so it can fall in the very cycle in which its SPE tells the kernel its clock.
#[test]
fn of_faults_in_one_cycle_the_first_spes_is_reported() {
    let fault = |rounds: u32, threads: usize| {
        let mut options = spes(2);
        options.threads = threads;
        let outcome = cell!(&options, [rounds] = [rounds], |spe| {
            spe.mfc_wait(1).await;
            spe.range(0, rounds, 1).for_each(drop);
            if spe.unlikely(spe.id().lt(2)) {
                spe.fail("on purpose");
            }
        });
        (outcome.result.unwrap_err(), outcome.stats.unwrap().cycles.0)
    };
    let lengths = Vec::from_iter(0..1 << 16);
    let first = lengths.partition_point(|rounds| fault(*rounds, 1).1 < (1 << 16) - 40) as u32;
    for rounds in first..first + 50 {
        (0..4).for_each(|_| assert_eq!(fault(rounds, 2), fault(rounds, 1)));
    }
}

/// The other SPEs have then told the kernel their clocks, but not yet what they have done.
#[test]
fn a_fault_or_the_limit_finds_rust_programs_at_the_same_point() {
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let (rounds, failing) = (random.u32(2000..30_000), random.u32(..6));
        let limit = random.bool().then(|| Cycles(random.u64(20_000..400_000)));
        let [alone, shared] = [1, random.usize(2..=4)].map(|threads| {
            let (mut options, events) = recorded(&spes(4));
            (options.threads, options.max_cycles) = (threads, limit);
            let outcome = cell!(&options, [rounds, failing] = [rounds, failing], |spe| {
                let buffer = spe.alloc::<u8>("buffer", 4096).start();
                for block in spe.range(0, 4, 1) {
                    spe.mfc_get(buffer, 0x10_0000, 4096, 1).await;
                    spe.range(0, spe.id() * 1500 + rounds, 1).for_each(drop);
                    if spe.unlikely(block.eq(2) & spe.id().eq(failing)) {
                        spe.fail("on purpose");
                    }
                    spe.mfc_wait(2).await;
                }
            });
            (outcome.result, outcome.stats, std::mem::take(&mut events.lock().unwrap().0))
        });
        assert!(alone == shared, "seed {seed}");
    }
}
