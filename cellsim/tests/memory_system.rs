//! The PPE on the bus, the proxy queue, large machines, and what a PS3's MFC is known to do.

pub mod common;

use cellsim_core::exec::{Launch, run_with_images};
use common::assembly::{assembled, launch};
use common::*;

const MIB: u32 = 1 << 20;

/// The PPE reads or writes a word of each line of 4 MiB, while the SPEs get `streamed` bytes each.
fn sweep(options: &Options, writes: bool, streamed: u32) -> (u64, Stats) {
    let outcome = cell!(
        options,
        [writes, streamed] = [writes.into(), streamed],
        |ppe| -> u64 {
            let block = ppe.alloc::<u8>("block", 4 * MIB as usize).start() + 64 * MIB;
            for at in ppe.range(0, 4 * MIB, 128) {
                if writes == 1 {
                    (block + at).store_word(0, at)
                } else {
                    _ = (block + at).load_word(0)
                }
            }
            ppe.clock()
        },
        |spe| {
            let local = spe.alloc::<u8>("block", 16384).start();
            for at in spe.range(0, streamed, 16384) {
                spe.mfc_get(local, at, 16384, 0).await;
                spe.mfc_wait(1).await;
            }
        }
    );
    (outcome.result.clone().unwrap(), stats(outcome))
}

#[test]
fn the_ppe_reads_and_writes_back_at_the_rate_of_the_memory_or_of_the_bus() {
    let mut options = spes(0);
    options.machine.memory.bandwidth_gb_s = 0.5;
    let config::Memory { read_efficiency, write_efficiency, .. } = options.machine.memory;
    let time = |bytes: u32, efficiency: f64| f64::from(bytes) * 3.2 / (0.5 * efficiency);
    let close = |found: u64, expected: f64| {
        assert!((found as f64 / expected - 1.0).abs() < 0.01, "{found}, {expected}")
    };
    close(sweep(&options, false, 0).0, time(4 * MIB, read_efficiency));
    // What is still in the L2 at the end has not been written back.
    close(
        sweep(&options, true, 0).0,
        time(4 * MIB, read_efficiency) + time(4 * MIB - MIB / 2, write_efficiency),
    );

    let mut options = spes(0);
    options.machine.bus.width_bytes = 1;
    close(sweep(&options, false, 0).0, f64::from(4 * MIB / 128) * (128.0 + 0.6) * 2.0);
}

#[test]
fn the_ppe_and_the_spes_slow_each_other_and_share_no_more_than_the_bandwidth() {
    let (alone, (beside_streams, both)) =
        (sweep(&spes(0), false, 0).0, sweep(&spes(8), false, 8 * MIB));
    assert!(beside_streams > 2 * alone, "{beside_streams}, {alone}");
    let least = f64::from(68 * MIB) * 3.2 / (25.6 * 0.92);
    assert!(
        both.cycles.0 as f64 > least && (both.memory_busy.0 as f64 / least - 1.0).abs() < 0.01,
        "{both:?}"
    );
}

/// Brings a block to an SPE and takes it back, through the proxy queue.
struct Proxy {
    program: Launch,
    waits: bool,
    opcode: u32,
}

impl PpeProgram for Proxy {
    type Output = Vec<u32>;

    async fn run<P: Ppe>(self, ppe: &P) -> Vec<u32> {
        let block = ppe.stage("block", 0..12 * 4096);
        ppe.start(0, self.program).await;
        for opcode in [self.opcode, opcode::PUT] {
            // More commands than the queue holds.
            for at in ppe.range(0, 12 * 16384, 16384) {
                ppe.proxy_command(
                    0,
                    [at + 0x8000, block.start() + at, ppe.scalar(16384)],
                    Tag(3),
                    opcode,
                )
                .await;
            }
            if self.waits || opcode == opcode::PUT {
                ppe.proxy_wait(0, 1 << 3).await;
            }
            if opcode != opcode::PUT {
                ppe.send(0, 0).await;
                ppe.receive(0).await;
            }
        }
        ppe.memory().read_words(ppe.locate(block), 12 * 4096)
    }
}

#[test]
fn the_proxy_queue_moves_data_both_ways_with_tags_of_its_own() {
    let source = "wait 3; rdch $10, $SPU_RdInMbox\nlqa $10, 0x37ff0; ai $10, $10, 1; stqa $10, 0x37ff0\nsend $SPU_WrOutMbox, 0; stop 0x2000";
    let case = |waits, opcode| {
        run_with_images(&spes(1), Proxy { program: launch(source), waits, opcode }).outcome
    };
    let outcome = case(true, opcode::GET);
    let expected = (0..12 * 4096).map(|word| word + u32::from(word >= 12 * 4096 - 4));
    assert!(outcome.result.clone().unwrap().into_iter().eq(expected));
    assert_eq!(stats(outcome).dma_commands, 24);
    explains(
        &case(false, opcode::GET).warnings[0],
        FaultKind::DmaRace,
        &["get with tag 3", "test.s:3", "wait for tag 3"],
    );
    let refusal = case(true, opcode::GETLLAR).result.unwrap_err();
    explains(&refusal, FaultKind::DmaCommand, &["ppe", "memory_system.rs", "no lists or atomics"]);
}

#[test]
fn sixty_four_spes_pass_a_signal_round_a_longer_bus() {
    let source = "rotqbyi $10, $3, 4; brz $10, 1f; rdch $11, $SPU_RdSigNotify1; br 2f; 1: il $11, 0
        2: ai $11, $11, 1; wrch $SPU_WrOutMbox, $11; rotqbyi $11, $11, 4; stqa $11, 0x8000
        ai $12, $10, 1; andi $12, $12, 63; shli $12, $12, 20; ilhu $13, SIGNAL@h; iohl $13, SIGNAL@l; a $12, $12, $13
        send $MFC_LSA, 0x800c; wrch $MFC_EAL, $12; send $MFC_Size, 4; send $MFC_Cmd, SNDSIG; wait 0; stop 0x2000";
    let mut options = spes(64);
    for (chips, each) in [(1, 64), (2, 32)] {
        (options.machine.chips.count, options.machine.spe.per_chip) = (chips, each);
        let run = assembled(&options, source);
        assert!(run.spes.iter().zip(1..).all(|(spe, count)| spe.mailbox == [count]));
        assert_eq!(stats(run.outcome).cores.len(), 65);
    }
    options.machine.spe.per_chip = 33;
    explains(&options.check().unwrap_err(), FaultKind::Unsupported, &["66 SPEs", "the most is 64"]);

    // From the SPE half way round, a line passes four ramps on a bus of 12, and 32 on one of 68.
    let farthest = |each: u32| {
        let mut options = spes(each as usize / 2);
        options.machine.spe.per_chip = each;
        let source = format!(
            "unless_spe {}, 1f; dma GET, 0x8000, 0, 128, 0; wait 0; 1: stop 0x2000",
            each / 2 - 1
        );
        stats(assembled(&options, &source).outcome).cores.last().unwrap()[Activity::ChannelDma]
    };
    assert_eq!(farthest(64) - farthest(8), 2 * (32 - 4));
}

#[test]
fn the_decrementer_stands_until_it_is_written() {
    let source = "pause 1000; rdch $10, $SPU_RdDec; wrch $SPU_WrOutMbox, $10
        send $SPU_WrDec, 1000; pause 1000; rdch $10, $SPU_RdDec; wrch $SPU_WrOutMbox, $10; stop 0x2000";
    let [before, after] = assembled(&spes(1), source).spes[0].mailbox[..] else { panic!() };
    // A round of the pause takes 20 or 21 cycles, and a tick 40.
    assert!(before == 0 && (470..=501).contains(&after), "{before}, {after}");
}

#[test]
fn an_atomic_command_ignores_the_low_bits_of_its_addresses_with_one_warning() {
    let source = "il $10, 3; 1: atomic GETLLAR, 0x8010, 0x10044; lqa $11, 0x8000; ai $11, $11, 1; stqa $11, 0x8000
        atomic PUTLLC, 0x8000, 0x10000; ai $10, $10, -1; brnz $10, 1b; stop 0x2000";
    let run = assembled(&spes(1), source);
    assert_eq!(
        (run.outcome.result, run.memory.read_words(EffAddr(0x1_0000), 1)),
        (Ok(()), vec![3])
    );
    let [warning] = &run.outcome.warnings[..] else { panic!("{:?}", run.outcome.warnings) };
    explains(
        warning,
        FaultKind::DmaAlignment,
        &["test.s:2", "0x10000 for 0x10044", "0x8000 for 0x8010"],
    );
}
