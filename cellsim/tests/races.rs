//! Races between cores are found whatever the timing, and correct programs raise none.

pub mod common;

use common::assembly::assembled;
use common::relay::Relay;
use common::*;

fn races<T>(outcome: &Outcome<T>) -> Vec<&Fault> {
    outcome.warnings.iter().filter(|warning| warning.kind == FaultKind::DmaRace).collect()
}

#[track_caller]
fn only_race<T>(outcome: Outcome<T>, phrases: &[&str]) {
    let [race] = races(&outcome)[..] else { panic!("{:#?}", outcome.warnings) };
    explains(race, FaultKind::DmaRace, phrases);
}

#[test]
fn a_seeded_relay_has_no_race_until_any_one_wait_is_taken_out() {
    for seed in 0..120 {
        let relay = Relay::new(seed);
        let run = assembled(&spes(relay.spes), &relay.source(None));
        assert_eq!(
            (&run.outcome.result, &run.outcome.warnings),
            (&Ok(()), &Vec::new()),
            "seed {seed}"
        );
        assert_eq!(
            run.spes.iter().flat_map(|spe| &spe.mailbox).collect::<Vec<_>>(),
            [&(relay.legs as u32)]
        );
        for wait in 0..relay.waits() {
            let outcome = assembled(&spes(relay.spes), &relay.source(Some(wait))).outcome;
            assert!(
                !races(&outcome).is_empty(),
                "seed {seed}, wait {wait}:\n{}",
                relay.source(Some(wait))
            );
        }
    }
}

/// Each SPE adds 1 to a counter of `bytes` five times, long after the SPE before it.
fn counting(bytes: u32, lock: &str, unlock: &str) -> String {
    format!(
        "rotqbyi $10, $3, 4; shli $10, $10, 9; ai $10, $10, 1; 7: ai $10, $10, -1; brnz $10, 7b; il $10, 5
         again: {lock}
         dma GET, 0x9000, 0x20000, {bytes}, 1; wait 1; lqa $11, 0x9000; ai $11, $11, 1; stqa $11, 0x9000
         dma PUT, 0x9000, 0x20000, {bytes}, 1
         {unlock}
         pause 3000; ai $10, $10, -1; brnz $10, again; stop 0x2000"
    )
}

#[test]
fn a_counter_needs_its_lock_and_the_wait_before_the_unlock() {
    let lock = "1: atomic GETLLAR, 0x8000, 0x10000; lqa $11, 0x8000; brnz $11, 1b; il $11, 1; stqa $11, 0x8000; \
                atomic PUTLLC, 0x8000, 0x10000; brnz $21, 1b";
    let releases = [
        "atomic 0xb0, 0x8000, 0x10000",
        "dma PUT, 0x8000, 0x10000, 4, 2; wait 2",
        "dma 0xb8, 0x8000, 0x10000, 128, 2; wait 2",
    ];
    for bytes in [16, 128, 512] {
        for release in releases.map(|release| format!("il $11, 0; stqa $11, 0x8000; {release}")) {
            let run = assembled(&spes(4), &counting(bytes, lock, &format!("wait 1; {release}")));
            assert_eq!(
                (run.memory.read_words(EffAddr(0x2_0000), 1), run.outcome.warnings),
                (vec![20], vec![])
            );
            let early =
                assembled(&spes(4), &counting(bytes, lock, &format!("{release}; wait 1"))).outcome;
            explains(races(&early)[0], FaultKind::DmaRace, &["0x20000", "wait for tag 1"]);
        }
        let unlocked = assembled(&spes(4), &counting(bytes, "", "wait 1"));
        assert_eq!(unlocked.memory.read_words(EffAddr(0x2_0000), 1), [20], "the timing hides it");
        explains(races(&unlocked.outcome)[0], FaultKind::DmaRace, &["0x20000", "hold a lock"]);
    }
}

#[test]
fn a_put_into_a_local_store_races_with_a_load_that_came_long_before() {
    let source = "unless_spe 0, reader; pause 5000
        dma PUT, box, STORES + NEXT_SPE + box, 256, 3; wait 3; stop 0x2000
        reader: lqa $10, box + 32; stop 0x2000
        .data; .balign 128; box: .space 256";
    let phrases = [
        "spe0",
        "test.s:3",
        "load by spe1 from test.s:4",
        "16 bytes",
        "(box+0x20) of the local store of spe1",
    ];
    only_race(assembled(&spes(2), source).outcome, &phrases);
}

#[test]
fn the_ppe_must_wait_for_a_put_and_must_fill_a_buffer_before_it_says_so() {
    let case = |mistake: u32, options: &Options| {
        cell!(
            options,
            [mistake] = [mistake],
            |ppe| -> u32 {
                let block = ppe.alloc::<u32>("block", 256).start();
                let fill = || ppe.range(0, 1024, 4).for_each(|at| (block + at).store_word(0, at));
                (mistake != 1).then(fill);
                ppe.send(0, block).await;
                (mistake == 1).then(fill);
                ppe.receive(0).await;
                ppe.range(0, 20_000, 1).for_each(drop);
                match mistake {
                    3 => ppe.memory().read_words(EffAddr(ppe.reveal(block).into()), 256)[2],
                    _ => ppe.reveal(block.load_word(8)),
                }
            },
            |spe| {
                let (local, block) =
                    (spe.alloc::<u32>("block", 256).start(), spe.spu_read_in_mbox().await);
                spe.range(0, 20_000, 1).for_each(drop);
                spe.mfc_get(local, block, 1024, 4).await;
                spe.mfc_putf(local, block, 1024, 4).await;
                if mistake < 2 {
                    spe.mfc_wait(1 << 4).await;
                }
                spe.spu_write_out_mbox(0).await;
            }
        )
    };
    let mut options = spes(1);
    assert_eq!(case(0, &options).result, Ok(8));
    stats(case(0, &options));
    explains(
        races(&case(1, &options))[0],
        FaultKind::DmaRace,
        &["this get with tag 4", "the store by ppe from", "races.rs:"],
    );
    only_race(
        case(2, &options),
        &["ppe", "spe0", "this put with tag 4 and the load by ppe", "4 bytes", "wait for tag 4"],
    );
    only_race(case(3, &options), &["ppe", "this put with tag 4 and the read by ppe", "1024 bytes"]);
    options.strict = true;
    assert_eq!(case(2, &options).result.map_err(|fault| fault.kind), Err(FaultKind::DmaRace));
}

#[test]
fn flags_between_the_ppe_and_an_spe_order_the_data_in_both_directions() {
    let case = |fence: u32, delay: u32| {
        cell!(
            &spes(1),
            [fence, delay] = [fence, delay],
            |ppe| -> u32 {
                let data = ppe.alloc::<u32>("data and two flags", 512).start();
                ppe.send(0, data).await;
                ppe.range(0, delay, 1).for_each(drop);
                ppe.range(0, 1024, 4).for_each(|at| (data + at).store_word(0, at));
                data.store_word(1024, ppe.scalar(1));
                while ppe.unlikely(data.load_word(1152).is_zero()) {
                    ppe.poll().await;
                }
                ppe.reveal(data.load_word(1020))
            },
            |spe| {
                let (local, data) =
                    (spe.alloc::<u32>("copy", 512).start(), spe.spu_read_in_mbox().await);
                spe.range(0, 2000, 1).for_each(drop);
                while spe.unlikely(local.load_word(1024).is_zero()) {
                    spe.mfc_get(local + 1024, data + 1024, 16, 0).await;
                    spe.mfc_wait(1).await;
                }
                spe.mfc_get(local, data, 1024, 0).await;
                spe.mfc_wait(1).await;
                spe.mfc_put(local, data, 1024, 1).await;
                spe.spu_mfcdma32(local + 1024, data + 1152, 16, 1, opcode::PUT + fence).await;
                spe.mfc_wait(2).await;
            }
        )
    };
    for delay in [1, 10_000] {
        let outcome = case(opcode::FENCE, delay);
        assert_eq!((outcome.result, outcome.warnings), (Ok(1020), vec![]));
        only_race(case(0, delay), &["put with tag 1", "load", "with a fence"]);
    }
}

fn on_two(first: &str, second: &str) -> Outcome<()> {
    let data = ".data; .balign 16; list: .long 0x80000100, 0x20000, 0x100, 0x20100";
    let source =
        format!("unless_spe 0, 5f\n{first}; stop 0x2000\n5: {second}; stop 0x2000\n{data}");
    assembled(&spes(2), &source).outcome
}

const SIGNAL: &str = "dma SNDSIG, 0x900c, SIGNAL + NEXT_SPE, 4, 9";
const SIGNALLED: &str = "rdch $10, $SPU_RdSigNotify1; pause 1000";

#[test]
fn a_stall_vouches_for_the_part_of_a_list_before_it_and_no_more() {
    let writer = format!(
        "dma 0x24, 0x8000, list, 16, 1; rdch $10, $MFC_RdListStallStat; send $MFC_WrListStallAck, 1; {SIGNAL}"
    );
    let reading = |address: &str| {
        on_two(&writer, &format!("{SIGNALLED}; dma GET, 0x8000, {address}, 256, 2; wait 2"))
    };
    assert_eq!(reading("0x20000").warnings, []);
    only_race(reading("0x20100"), &["0x20100", "wait for tag 1"]);
}

#[test]
fn a_wait_for_one_of_two_reads_does_not_free_their_bytes() {
    let reader = format!(
        "dma GET, 0x8000, 0x20000, 256, 1; dma GET, 0x8400, 0x20000, 256, 2; wait 2; {SIGNAL}"
    );
    only_race(
        on_two(&reader, &format!("{SIGNALLED}; dma PUT, 0x8000, 0x20000, 256, 3; wait 3")),
        &["get with tag 1"],
    );
}

#[test]
fn a_fence_that_orders_nothing_makes_no_flag_of_a_counter() {
    let synced =
        counting(16, "dma GET, 0xa000, 0x30000, 16, 4; dma 0xcc, 0, 0, 0, 4; wait 4", "wait 1");
    for source in [synced, counting(16, "", "wait 1").replace("dma PUT,", "dma PUTF,")] {
        explains(races(&assembled(&spes(2), &source).outcome)[0], FaultKind::DmaRace, &["0x20000"]);
    }
}

#[test]
fn a_loop_that_finds_its_flag_at_once_has_no_race_but_a_lone_read_has() {
    let set = |remote: &str, bytes: u32| {
        format!("il $10, 1; stqa $10, 0x8000; dma PUT, 0x8000, {remote}, {bytes}, 1; wait 1")
    };
    for bytes in [16, 128] {
        let by_get = format!("dma GET, 0x8000, 0x20000, {bytes}, 1; wait 1");
        for (remote, fetch) in [("0x20000", &by_get[..]), ("STORES + NEXT_SPE + 0x8000", "nop")] {
            let reading = |test| {
                on_two(
                    &set(remote, bytes),
                    &format!("pause 1000; 1: {fetch}; lqa $10, 0x8000; {test}"),
                )
            };
            assert_eq!(reading("ceqi $11, $10, 0; brnz $11, 1b").warnings, []);
            assert_eq!(reading("brnz $10, 2f; pause 5; br 1b; 2: nop").warnings.len(), 0);
            only_race(reading("wrch $SPU_WrOutMbox, $10"), &["spe0", "spe1"]);
        }
    }
}

#[test]
fn a_small_race_is_reported_beside_the_deadlock_that_it_caused() {
    let reader = "dma GET, 0x8000, 0x20000, 128, 1; wait 1; lqa $10, 0x8000; brnz $10, 1f; rdch $10, $SPU_RdInMbox; 1: nop";
    let outcome = on_two("pause 100; dma PUT, 0x8000, 0x20000, 128, 1; wait 1", reader);
    assert_eq!(outcome.result.clone().map_err(|fault| fault.kind), Err(FaultKind::Deadlock));
    only_race(outcome, &["128 bytes"]);
}

#[test]
fn a_flag_does_not_excuse_the_data_beside_it_in_its_line() {
    let writer = "il $10, 1; stqa $10, 0x8000; dma PUT, 0x8000, 0x20000, 16, 1; wait 1; dma PUT, 0x8010, 0x20010, 64, 1; wait 1";
    let reader = "1: dma GET, 0x8000, 0x20000, 16, 1; wait 1; lqa $10, 0x8000; brz $10, 1b; pause 500; dma GET, 0x8010, 0x20010, 64, 1; wait 1";
    only_race(on_two(writer, reader), &["64 bytes", "0x20010"]);
}
