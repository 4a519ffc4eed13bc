//! DMA, mailboxes, signals, events and atomics.

pub mod common;

use common::*;

const DATA: u32 = 0x10_0000;

/// Simulated on one and two threads, on the PPE alone, and natively.
fn everywhere(workers: usize) -> [Options; 4] {
    let mut threaded = spes(workers);
    threaded.threads = 2;
    [spes(workers), threaded, spes(0), Options::native(workers)]
}

#[test]
fn a_fenced_put_carries_what_the_get_before_it_brought() {
    for options in everywhere(1) {
        let run = cell!(
            &options,
            [] = [],
            |ppe| -> Vec<u32> {
                ppe.memory().write_words(EffAddr(DATA.into()), 0..1024);
                ppe.send(0, 1).await;
                ppe.join().await;
                ppe.memory().read_words(EffAddr((2 * DATA).into()), 1024)
            },
            |spe| {
                let buffer = spe.alloc::<u32>("buffer", 1024).start();
                spe.spu_read_in_mbox().await;
                spe.mfc_get(buffer, DATA, 4096, 3).await;
                spe.mfc_putf(buffer, 2 * DATA, 4096, 3).await;
                spe.mfc_wait(1 << 3).await;
            }
        );
        assert_eq!((run.result, run.warnings), (Ok((0..1024).collect()), vec![]));
    }
}

#[test]
fn a_small_command_overtakes_a_large_one_unless_it_is_ordered() {
    let large_is_done = |barrier: u32| {
        let run = cell!(
            &spes(1),
            [barrier] = [barrier],
            |ppe| -> u32 { ppe.reveal(ppe.receive(0).await) },
            |spe| {
                let buffer = spe.alloc::<u8>("buffer", 20_000).start();
                spe.mfc_get(buffer, DATA, 16_384, 1).await;
                if barrier == 1 {
                    spe.spu_mfcdma32(buffer, 0, 0, 5, opcode::QUEUE_BARRIER).await;
                }
                spe.mfc_get(buffer + 16_384, DATA, 16, 2).await;
                spe.spu_writech(Channel::WRITE_TAG_MASK, 0b110).await;
                spe.spu_writech(Channel::TAG_UPDATE, 1).await;
                spe.spu_write_out_mbox(spe.spu_readch(Channel::TAG_STATUS).await).await;
            }
        );
        run.result.unwrap()
    };
    assert_eq!([large_is_done(0), large_is_done(1)], [0b100, 0b010]);
}

#[test]
fn the_seventeenth_command_waits_for_room() {
    let waited = |commands: u32| {
        let run = cell!(&spes(1), [commands] = [commands], |spe| {
            let buffer = spe.alloc::<u8>("buffer", 4096).start();
            for index in 0..commands {
                spe.mfc_put(buffer, DATA + 4096 * index, 4096, 0).await;
            }
        });
        stats(run).cores[1][Activity::ChannelDma]
    };
    assert!(waited(16) == 0 && waited(17) > 500);
}

#[test]
fn a_stalled_list_can_be_rewritten() {
    for options in everywhere(1) {
        let run = cell!(
            &options,
            [] = [],
            |ppe| -> [u32; 2] {
                ppe.memory().write_words(EffAddr(DATA.into()), [DATA + 0x104, 0, 0, 0]);
                ppe.memory().write_words(EffAddr((DATA + 0x104).into()), [77]);
                ppe.send(0, 1).await;
                [ppe.reveal(ppe.receive(0).await), ppe.reveal(ppe.receive(0).await)]
            },
            |spe| {
                let (buffer, list) = (spe.alloc::<u32>("buffer", 8), spe.alloc::<u32>("list", 4));
                spe.spu_read_in_mbox().await;
                (0..)
                    .zip([16 | dma::STALL_AND_NOTIFY, DATA, 4, 0])
                    .for_each(|(index, word)| list.set(index, spe.scalar(word)));
                spe.mfc_getl(buffer.start(), list.start(), 16, 6).await;
                spe.spu_write_out_mbox(spe.spu_readch(Channel::LIST_STALL_STATUS).await).await;
                list.set(3, buffer.get(0));
                spe.spu_writech(Channel::LIST_STALL_ACK, 6).await;
                spe.mfc_wait(1 << 6).await;
                // A small element keeps the low bits of its effective address.
                spe.spu_write_out_mbox(buffer.get(5)).await;
            }
        );
        assert_eq!((run.result, run.warnings), (Ok([1 << 6, 77]), vec![]));
    }
}

#[test]
fn atomic_increments_are_never_lost() {
    for options in everywhere(8) {
        let run = cell!(
            &options,
            [] = [],
            |ppe| -> u32 {
                ppe.join().await;
                ppe.memory().read_words(EffAddr((DATA + 8).into()), 1)[0] / ppe.workers() as u32
            },
            |spe| {
                let line = spe.alloc::<u8>("line", 128).start();
                for _ in spe.range(0, 50, 1) {
                    spe.atomic_update(line, spe.scalar(DATA + 8), |count| count + 1).await;
                }
            }
        );
        assert_eq!((run.result, run.warnings), (Ok(50), vec![]));
    }
}

#[test]
fn the_ppes_store_ends_a_reservation_and_raises_an_event() {
    let run = cell!(
        &spes(1),
        [] = [],
        |ppe| -> u32 {
            ppe.receive(0).await;
            ppe.scalar(DATA).store_word(64, 1);
            ppe.reveal(ppe.receive(0).await)
        },
        |spe| {
            let line = spe.alloc::<u8>("line", 128).start();
            spe.spu_writech(Channel::WRITE_EVENT_MASK, event_bit::RESERVATION_LOST).await;
            spe.mfc_getllar(line, spe.scalar(DATA)).await;
            spe.spu_write_out_mbox(0).await;
            let events = spe.spu_readch(Channel::EVENT_STATUS).await;
            spe.spu_write_out_mbox(spe.mfc_putllc(line, spe.scalar(DATA)).await.select(0, events))
                .await;
        }
    );
    assert_eq!(run.result, Ok(event_bit::RESERVATION_LOST));
}

#[test]
fn a_token_goes_round_the_local_stores() {
    let run = cell!(&spes(4), @shared true, [] = [], |ppe| -> u32 { ppe.reveal(ppe.receive(3).await) }, |spe| {
        let (inbox, outbox) = (spe.alloc::<Slot>("inbox", 1).start(), spe.alloc::<Slot>("outbox", 1).start());
        while spe.likely(spe.id().ne(0) & inbox.load_slot(0).is_zero()) {
            spe.poll().await;
        }
        outbox.store_slot(0, inbox.load_slot(0) * 10 + spe.id() + 1);
        if spe.unlikely(spe.id().eq(3)) {
            return spe.spu_write_out_mbox(outbox.load_slot(0)).await;
        }
        spe.mfc_put(outbox, ((spe.id() + 1) << 20) + inbox + SpeId(0).local_store_window().0 as u32, 16, 0).await;
    });
    assert_eq!(run.result, Ok(1234));
}

#[test]
fn signals_overwrite_or_accumulate() {
    for (or_mask, expected) in [(0, 4), (2, 5)] {
        let mut options = spes(2);
        options.machine.spe.signal_or_mask = or_mask;
        let run = cell!(
            &options,
            [] = [],
            |ppe| -> u32 {
                ppe.write_register(0, register::SIGNAL_2, 1).await;
                ppe.send(1, 4).await;
                ppe.receive(1).await;
                ppe.send(0, 0).await;
                ppe.reveal(ppe.receive(0).await)
            },
            |spe| {
                let (word, slot) =
                    (spe.spu_read_in_mbox().await, spe.alloc::<Slot>("signal", 1).start());
                if spe.likely(word.is_zero()) {
                    return spe.spu_write_out_mbox(spe.spu_readch(Channel::SIGNAL_2).await).await;
                }
                slot.store_word(12, word);
                spe.spu_mfcdma32(
                    slot + 12,
                    SpeId(0).register(register::SIGNAL_2).0 as u32,
                    4,
                    0,
                    opcode::SNDSIG,
                )
                .await;
                spe.mfc_wait(1).await;
                spe.spu_write_out_mbox(0).await;
            }
        );
        assert_eq!(run.result, Ok(expected));
    }
}

#[test]
fn the_decrementer_counts_ticks_and_wakes_its_spe() {
    let run = cell!(&spes(1), [] = [], |ppe| -> u32 { ppe.reveal(ppe.receive(0).await) }, |spe| {
        spe.spu_writech(Channel::WRITE_EVENT_MASK, event_bit::DECREMENTER).await;
        spe.spu_writech(Channel::WRITE_DECREMENTER, 999_999).await;
        spe.spu_readch(Channel::EVENT_STATUS).await;
        spe.spu_write_out_mbox(spe.spu_readch(Channel::READ_DECREMENTER).await).await;
    });
    assert_eq!(run.result, Ok(u32::MAX));
    assert!((40_000_000..40_001_000).contains(&cycles(run)));
}

#[test]
fn racy_programs_give_the_same_result_on_any_number_of_threads() {
    for seed in 0..20 {
        let runs = [1, 2, 3].map(|threads| {
            let mut options = spes(5);
            (options.threads, options.max_cycles) =
                (threads, (seed % 4 == 0).then_some(Cycles(400_000)));
            let run = cell!(
                &options,
                [seed] = [seed],
                |ppe| -> Vec<u32> {
                    let mut seen = Vec::new();
                    for _ in 0..5 * 20 {
                        let (worker, word) = ppe.receive_any().await;
                        seen.extend([
                            worker as u32,
                            ppe.reveal(word),
                            ppe.reveal(ppe.scalar(DATA).load_word(0)),
                        ]);
                    }
                    seen
                },
                |spe| {
                    let (buffer, mut state) =
                        (spe.alloc::<u8>("buffer", 8192).start(), spe.id() + seed * 977);
                    for _ in spe.range(0, 20, 1) {
                        state = state * 1_664_525 + 1_013_904_223;
                        spe.mfc_get(buffer, DATA, (state >> 8) & 0xff0, state & 1).await;
                        spe.mfc_put(
                            buffer + (state & 0x1000),
                            DATA,
                            (state >> 12) & 0xff0,
                            (state >> 1) & 1,
                        )
                        .await;
                        spe.range(0, state >> 17, 1).for_each(drop);
                        spe.mfc_wait(1).await;
                        buffer.store_word(0, buffer.load_word(0) + state);
                        spe.spu_write_out_mbox(buffer.load_word(0)).await;
                    }
                }
            );
            (run.result, run.stats, run.warnings)
        });
        assert!(runs[0] == runs[1] && runs[0] == runs[2], "seed {seed}");
    }
}

#[test]
fn a_polling_loop_misses_nothing_that_arrives_between_its_tests() {
    for delay in 0..40 {
        let run = cell!(
            &spes(1),
            [delay] = [delay],
            |ppe| -> () {
                (0..10 * delay).for_each(|_| _ = ppe.scalar(0));
                ppe.send(0, 1).await;
            },
            |spe| {
                while spe.likely(spe.spu_readchcnt(Channel::INBOUND_MAILBOX).await.is_zero()) {
                    spe.range(0, 200, 1).for_each(drop);
                    spe.spu_readchcnt(Channel::SIGNAL_1).await;
                    spe.poll().await;
                }
            }
        );
        assert_eq!(run.result, Ok(()));
    }
}

#[test]
fn the_ppe_can_poll_for_a_flag_that_a_fenced_list_fetched() {
    for options in everywhere(1) {
        let run = cell!(
            &options,
            [] = [],
            |ppe| -> u32 {
                ppe.memory().write_words(EffAddr(DATA.into()), [16, DATA + 16, 0, 0, 77]);
                ppe.send(0, 1).await;
                while ppe.likely(ppe.scalar(2 * DATA).load_word(0).is_zero()) {
                    ppe.poll().await;
                }
                ppe.reveal(ppe.scalar(2 * DATA).load_word(0))
            },
            |spe| {
                let (list, buffer) =
                    (spe.alloc::<u8>("list", 16).start(), spe.alloc::<u8>("buffer", 16).start());
                spe.spu_read_in_mbox().await;
                spe.mfc_get(list, DATA, 16, 1).await;
                spe.spu_mfcdma32(buffer, list, 8, 1, opcode::GET + opcode::LIST + opcode::FENCE)
                    .await;
                spe.mfc_putf(buffer, 2 * DATA, 16, 1).await;
            }
        );
        assert_eq!((run.result, run.warnings), (Ok(77), vec![]));
    }
}

#[test]
fn a_conditional_put_erases_no_store_of_a_busy_ppe() {
    let run = cell!(
        &spes(1),
        [] = [],
        |ppe| -> Vec<u32> {
            ppe.receive(0).await;
            ppe.scalar(DATA).store_word(64, 7);
            ppe.range(0, 50_000, 1).for_each(drop);
            ppe.join().await;
            ppe.memory().read_words(EffAddr((DATA + 64).into()), 1)
        },
        |spe| {
            let line = spe.alloc::<u8>("line", 128).start();
            spe.mfc_getllar(line, spe.scalar(DATA)).await;
            spe.spu_write_out_mbox(0).await;
            spe.range(0, 5_000, 1).for_each(drop);
            spe.mfc_putllc(line, spe.scalar(DATA)).await;
        }
    );
    assert_eq!(run.result, Ok(vec![7]));
}

#[test]
fn a_worker_may_watch_its_mailboxs_count_while_it_waits_or_works() {
    for options in everywhere(1) {
        let run = cell!(
            &options,
            [] = [],
            |ppe| -> u32 {
                let first = ppe.receive(0).await;
                ppe.send(0, first + 1).await;
                ppe.reveal(ppe.receive(0).await)
            },
            |spe| {
                let mut sum = spe.spu_readchcnt(Channel::COMMAND).await;
                for _ in spe.range(0, 9, 1) {
                    sum += spe.spu_readchcnt(Channel::INBOUND_MAILBOX).await + 1;
                }
                spe.spu_write_out_mbox(sum).await;
                while spe.unlikely(spe.spu_readchcnt(Channel::INBOUND_MAILBOX).await.is_zero()) {}
                spe.spu_write_out_mbox(spe.spu_read_in_mbox().await).await;
            }
        );
        assert_eq!(run.result, Ok(16 + 9 + 1));
    }
}

#[test]
#[should_panic]
fn a_native_workers_panic_ends_a_polling_master() {
    cell!(
        &Options::native(1),
        [] = [],
        |ppe| -> () {
            loop {
                ppe.poll().await;
            }
        },
        |spe| { panic!("on purpose") }
    );
}
