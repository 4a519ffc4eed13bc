//! Faults explain themselves, and the audit catches cheating.

pub mod common;

use common::*;

#[test]
fn a_bad_dma_names_its_operand_and_the_nearest_valid_value() {
    use FaultKind::{Address, DmaAlignment, DmaSize, DmaTag};
    for (operands, kind, phrases) in [
        ([0, 0x1000, 24, 0], DmaSize, ["24 bytes", "32"]),
        ([0, 0x1000, 20_000, 0], DmaSize, ["20000 bytes", "16384"]),
        ([0, 0x10008, 32, 0], DmaAlignment, ["effective address 0x10008", "0x10000"]),
        ([8, 0x1000, 32, 0], DmaAlignment, ["local-store address", "multiple of 16"]),
        ([4, 0x1008, 4, 0], DmaAlignment, ["0x1008", "low four bits"]),
        ([0, 0x1000, 16, 64], DmaTag, ["tag 64", "mask of tag 6"]),
        ([0, 0xf010_0000, 16, 0], Address, ["0xf0100000", "outside main memory"]),
    ] {
        for (options, place) in
            [(spes(1), "spe0, cycle "), (spes(0), "ppe, cycle "), (Options::native(1), "spe0, ")]
        {
            let run = cell!(&options, [offset, remote, bytes, tag] = operands, |spe| {
                spe.mfc_get(spe.alloc::<u8>("buffer", 128).start() + offset, remote, bytes, tag)
                    .await;
            });
            explains(
                &run.result.unwrap_err(),
                kind,
                &[&phrases[..], &[place, "faults.rs:"]].concat(),
            );
        }
    }
}

#[test]
fn local_store_overflow_comes_with_a_map() {
    let run = cell!(&spes(1), [] = [], |spe| {
        spe.alloc::<u8>("input", 200_000);
        spe.alloc::<u32>("output", 20_000);
    });
    let phrases =
        ["`output` needs 80000 bytes", "4096 bytes  code", "stack", "200064 bytes  input"];
    explains(&run.result.unwrap_err(), FaultKind::LocalStoreOverflow, &phrases);
}

#[test]
fn a_deadlock_says_who_waits_for_what() {
    let both_wait = |options| {
        cell!(
            &options,
            [] = [],
            |ppe| -> () {
                ppe.receive(0).await;
            },
            |spe| {
                spe.spu_read_in_mbox().await;
            }
        )
        .result
        .unwrap_err()
    };
    let phrases =
        ["ppe at ", "waits for outbound mail from spe0", "spe1 at ", "SPU_RdInMbox", "faults.rs:"];
    explains(&both_wait(spes(2)), FaultKind::Deadlock, &phrases);
    explains(&both_wait(spes(0)), FaultKind::Deadlock, &[]);
    explains(&both_wait(Options::native(2)), FaultKind::Deadlock, &[]);
}

#[test]
fn a_race_names_both_accesses_even_when_the_transfer_ended_long_ago() {
    let race = |mask: u32, strict| {
        let mut options = spes(1);
        options.strict = strict;
        cell!(&options, [mask] = [mask], |spe| {
            let buffer = spe.alloc::<u32>("buffer", 32);
            spe.mfc_get(buffer.start(), 0x1000, 128, 2).await;
            spe.range(0, 10_000, 1).for_each(drop);
            spe.mfc_wait(mask).await;
            buffer.get(5);
        })
    };
    let phrases = ["this load", "the get with tag 2 from ", "mask 0x4"];
    explains(&race(2, false).warnings[0], FaultKind::DmaRace, &phrases);
    explains(&race(2, true).result.unwrap_err(), FaultKind::DmaRace, &phrases);
    assert_eq!(race(2, false).stats.unwrap().cycles.0, cycles(race(4, true)));
}

#[test]
fn reusing_a_buffer_or_trusting_a_tag_for_order_is_a_race() {
    let run = cell!(&spes(1), [] = [], |spe| {
        let buffer = spe.alloc::<u32>("buffer", 64);
        spe.mfc_put(buffer.start(), 0x1000, 128, 1).await;
        buffer.set(0, buffer.get(1));
        spe.mfc_get(buffer.address(32), 0x1000, 128, 1).await;
    });
    assert_eq!(run.warnings.len(), 2);
    explains(
        &run.warnings[0],
        FaultKind::DmaRace,
        &["this store", "the put with tag 1", "reading"],
    );
    explains(
        &run.warnings[1],
        FaultKind::DmaRace,
        &["128 bytes at effective address 0x1000", "fence"],
    );
}

#[test]
fn the_fifth_mailbox_word_overwrites_the_fourth() {
    let run = cell!(
        &spes(1),
        [] = [],
        |ppe| -> () {
            for word in 1..=5 {
                ppe.write_register(0, register::INBOUND_MAILBOX, word).await;
            }
        },
        |spe| {}
    );
    explains(&run.warnings[0], FaultKind::MailboxOverwrite, &["0x4 is lost"]);
}

#[test]
fn the_cycle_limit_stops_endless_loops_on_either_processor() {
    for count in [0, 2] {
        let mut options = spes(count);
        (options.max_cycles, options.threads) = (Some(Cycles(1_000_000)), 2);
        let run = cell!(&options, [] = [], |spe| {
            loop {
                spe.jump();
            }
        });
        explains(
            &run.result.unwrap_err(),
            FaultKind::CycleLimit,
            &["1000000 cycles", "faults.rs:"],
        );
        assert!(run.stats.unwrap().cores.iter().all(|core| core.cycles().0 == 1_000_000));
    }
}

#[test]
fn the_audit_catches_host_data_in_the_code_and_too_many_registers() {
    let mut options = spes(1);
    options.audit = true;
    let audit = |leaky: u32, count: u32, kept: u32| {
        let run = cell!(&options, [leaky, count, kept] = [leaky, count, kept], |spe| {
            let values: Vec<_> = (0..kept).map(|value| spe.scalar(value)).collect();
            let mut sum = spe.scalar(0);
            for (host_value, counter) in (0..).zip(spe.range(0, count, 1)) {
                sum = if leaky == 1 { sum + host_value } else { sum + counter };
            }
            values.into_iter().for_each(|value| sum += value);
        });
        run.audit.unwrap()
    };
    assert_eq!(audit(0, 100, 0).code_bytes, audit(0, 1000, 0).code_bytes);
    assert_eq!(audit(0, 1000, 100).objection(), None);
    assert!(audit(1, 1000, 0).objection().unwrap().contains("CODE_BYTES"));
    assert!(audit(0, 10, 130).objection().unwrap().contains("live at once"));
}
