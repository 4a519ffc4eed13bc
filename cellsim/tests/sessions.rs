//! Pausing, copying and watching a run change nothing in it.

pub mod common;

use cellsim_core::exec::{Execution, SpeState};
use cellsim_core::isa::Quad;
use common::assembly::{assembled, launch, recorded};
use common::relay::Relay;
use common::*;
use fastrand::Rng;

const SEEDS: u64 = 150;

/// A correct relay, a racing one, one that a race ends, or one that the cycle limit cuts short.
fn case(seed: u64) -> (Options, String) {
    let (relay, mut random) = (Relay::new(seed), Rng::with_seed(seed));
    let mut options = spes(relay.spes);
    options.strict = seed % 4 == 2;
    options.max_cycles =
        Some(Cycles(if seed % 4 == 3 { random.u64(100..20_000) } else { 10_000_000 }));
    (options, relay.source((!seed.is_multiple_of(4)).then(|| random.usize(..relay.waits()))))
}

type Results = (Result<(), Fault>, Option<Stats>, Vec<SpeState>, Vec<u8>);

fn results(run: Execution<()>) -> (Results, Vec<Fault>) {
    let memory = run.memory.read_bytes(EffAddr(0x10_8000), 0x1_0000);
    ((run.outcome.result, run.outcome.stats, run.spes, memory), run.outcome.warnings)
}

fn unbroken(options: &Options, source: &str) -> ((Results, Vec<Fault>), Vec<String>) {
    let (options, events) = recorded(options);
    (results(assembled(&options, source)), std::mem::take(&mut events.lock().unwrap().0))
}

fn slice(session: &mut Session, random: &mut Rng) -> Status {
    let reach = [3, 100, 5000][random.usize(..3)];
    let cycles = Cycles(random.u64(..reach));
    match random.usize(..4) {
        0 => session.run_until(cycles, |_| random.usize(..50) == 0),
        1 => session.run_visiting(cycles, Some(&[LsAddr(4 * random.u32(..200))]), |_| {}),
        _ => session.run_for(cycles),
    }
}

fn goes_on(status: Status) -> bool {
    matches!(status, Status::Paused | Status::Reached(_))
}

#[test]
fn a_run_in_random_slices_is_the_unbroken_run() {
    for seed in 0..SEEDS {
        let ((options, source), mut random) = (case(seed), Rng::with_seed(seed));
        let (expected, expected_events) = unbroken(&options, &source);
        let (options, events) = recorded(&options);
        let mut session = Session::new(&options, &launch(&source), &[], &[]).unwrap();
        while goes_on(slice(&mut session, &mut random)) {}
        assert!(results(session.finish()) == expected, "seed {seed}");
        assert!(events.lock().unwrap().0 == expected_events, "seed {seed}");
    }
}

#[test]
fn a_restored_snapshot_goes_on_as_the_unbroken_run_did() {
    for seed in 0..SEEDS {
        let ((options, source), mut random) = (case(seed), Rng::with_seed(seed));
        let (expected, expected_events) = unbroken(&options, &source);
        let (options, events) = recorded(&options);
        let mut session = Session::new(&options, &launch(&source), &[], &[]).unwrap();
        (0..random.usize(..40)).for_each(|_| _ = slice(&mut session, &mut random));
        let (snapshot, heard) = (session.snapshot().unwrap(), events.lock().unwrap().0.len());
        session.run_for(Cycles(random.u64(..50_000)));
        events.lock().unwrap().0.truncate(heard);
        session.restore(&snapshot);
        assert!(results(session.finish()) == expected, "seed {seed}");
        assert!(events.lock().unwrap().0 == expected_events, "seed {seed}");
        let elsewhere = std::thread::spawn(move || results(snapshot.resume().finish()));
        assert!(elsewhere.join().unwrap() == expected, "seed {seed}");
    }
}

#[test]
fn the_checkers_only_listen() {
    for seed in (0..SEEDS).filter(|seed| seed % 4 != 2) {
        let (mut options, source) = case(seed);
        let ((expected, _), expected_events) = unbroken(&options, &source);
        options.checks = false;
        let ((found, warnings), events) = unbroken(&options, &source);
        assert!(
            found == expected && events == expected_events && warnings.is_empty(),
            "seed {seed}"
        );
    }
}

/// Each worker sums blocks that the PPE fills, so that misses, transfers and mail all meet.
struct Sums(u32);

impl SpeProgram for Sums {
    const CODE_BYTES: u32 = 1024;

    async fn run<S: Spe>(&self, spe: &S) {
        let block = spe.alloc::<u32>("block", 1024).start();
        for _ in spe.range(0, 8, 1) {
            spe.mfc_get(block, spe.spu_read_in_mbox().await, 4096, 1).await;
            spe.mfc_wait(2).await;
            let sum = spe
                .range(0, 4096, 4)
                .fold(spe.scalar(0), |sum, at| sum + (block + at).load_word(0));
            spe.spu_write_out_mbox(sum).await;
        }
    }
}

impl PpeProgram for Sums {
    type Output = Vec<u32>;

    async fn run<P: Ppe>(self, ppe: &P) -> Vec<u32> {
        let (mut random, mut sums) = (Rng::with_seed(self.0.into()), Vec::new());
        for _ in 0..8 {
            for worker in 0..ppe.workers() {
                let block = ppe.alloc::<u32>("block", 1024).start();
                ppe.range(0, 4096, 4 << random.u32(..8))
                    .for_each(|at| (block + at).store_word(0, at));
                ppe.send(worker, block).await;
            }
            for _ in 0..ppe.workers() {
                sums.push(ppe.reveal(ppe.receive_any().await.1));
            }
        }
        sums
    }
}

#[test]
fn rust_programs_give_the_same_in_slices_without_checks_and_on_any_threads() {
    for seed in 0..12 {
        let (mut random, worker) = (Rng::with_seed(seed.into()), Sums(0));
        let mut options = spes(random.usize(1..=8));
        options.machine.memory.bandwidth_gb_s = [0.5, 25.6][random.usize(..2)];
        let observed = |options: &Options, in_slices: Option<&mut Rng>| {
            let (options, events) = recorded(options);
            let outcome = match in_slices {
                None => run(&options, Sums(seed), &worker),
                Some(random) => {
                    let mut session = Session::of_programs(&options, Sums(seed), &worker).unwrap();
                    assert!(session.snapshot().is_none());
                    while session.run_for(Cycles(random.u64(..3000))) == Status::Paused {}
                    session.finish().outcome
                }
            };
            (outcome.result.clone(), stats(outcome), std::mem::take(&mut events.lock().unwrap().0))
        };
        let expected = observed(&options, None);
        assert!(observed(&options, Some(&mut random)) == expected, "seed {seed}");
        for threads in 1..=4 {
            (options.threads, options.checks) = (threads, random.bool());
            assert!(observed(&options, None) == expected, "seed {seed}, {threads} threads");
        }
    }
}

#[test]
fn a_pause_finds_every_spe_at_that_cycle_and_shows_its_queues() {
    let source = "dma GET, 0x8000, 0x10000, 16384, 5; il $10, 0; 1: ai $10, $10, 1; br 1b";
    let memory = [(EffAddr(0x1_0000), vec![7; 16])];
    let mut session = Session::new(&spes(3), &launch(source), &memory, &[11, 12]).unwrap();
    assert_eq!((session.run_for(Cycles(4000)), session.cycle()), (Status::Paused, Cycle(4000)));
    for spe in (0..3).map(SpeId) {
        let (spu, queues) = (session.spu(spe).unwrap(), session.queues(spe).unwrap());
        // The instruction that crosses the cycle is a branch at worst.
        assert!(
            (4000..4020).contains(&spu.cycle.0) && spu.registers[10].preferred() > 150,
            "{spu:?}"
        );
        assert_eq!((queues.dma[0].command.tag, queues.dma[0].command.bytes()), (Tag(5), 16384));
        assert_eq!(
            (queues.inbound, session.local_store(spe, LsAddr(0x8000), 1)),
            (vec![11, 12], Some(vec![0]))
        );
    }
    session.run_for(Cycles(10_000));
    assert_eq!(
        session.local_store(SpeId(2), LsAddr(0x8000), 17).unwrap(),
        [&[7; 16][..], &[0]].concat()
    );
    assert_eq!(session.queues(SpeId(2)).unwrap().dma, []);
}

#[test]
fn a_condition_stops_at_the_earliest_spe_and_a_fault_is_a_value() {
    let source = "rotqbyi $10, $3, 4; sfi $10, $10, 4; shli $10, $10, 8\n1: ai $10, $10, -1; brnz $10, 1b\nthere: heqi $10, 0";
    let program = launch(source);
    let there = program.image.symbol("there").unwrap();
    let mut session = Session::new(&spes(4), &program, &[], &[]).unwrap();
    assert_eq!(
        session.run_until(Cycles(1 << 20), |view| view.pc == there),
        Status::Reached(SpeId(3))
    );
    assert!(session.spu(SpeId(0)).unwrap().cycle.0.abs_diff(session.cycle().0) < 20);
    let before = session.snapshot().unwrap();
    let Status::Faulted(fault) = session.run_for(Cycles(100)) else { panic!("no fault") };
    explains(&fault, FaultKind::Halt, &["spe3", "test.s:4"]);

    session.restore(&before);
    session.set_register(SpeId(3), 10, Quad::from_preferred(1)).unwrap();
    let Status::Faulted(fault) = session.run_for(Cycles(1 << 20)) else { panic!("no fault") };
    assert_eq!(fault.core, Some(CoreId::Spe(SpeId(2))));
}
