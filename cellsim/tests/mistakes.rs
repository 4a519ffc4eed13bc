//! Deadlocks of cores that poll, unwritten registers, and code that a store overwrote.

pub mod common;

use common::assembly::assembled;
use common::*;

const BY_LOAD: &str = "1: lqa $10, 0x8000; brz $10, 1b";
const BY_GET: &str = "1: dma GET, 0x8000, 0x10000, 16, 1; wait 1; pause 20; lqa $10, 0x8000; stqd $10, -16($1); lqd $11, -16($1); brz $11, 1b";
const BY_GETLLAR: &str = "1: atomic GETLLAR, 0x8000, 0x10000; lqa $10, 0x8000; brz $10, 1b";

fn ending(count: usize, source: &str) -> Result<(), Fault> {
    let mut options = spes(count);
    options.max_cycles = Some(Cycles(3_000_000));
    assembled(&options, &format!("{source}\nstop 0x2000")).outcome.result
}

#[test]
fn a_poll_that_no_one_can_answer_is_a_deadlock_that_says_who_polls_what() {
    let polls = [
        (BY_LOAD, "polls local-store address 0x8000"),
        (BY_GET, "polls main memory at 0x10000 with get,"),
        (BY_GETLLAR, "polls main memory at 0x10000 with getllar"),
    ];
    for (poll, phrase) in polls {
        explains(
            &ending(1, poll).unwrap_err(),
            FaultKind::Deadlock,
            &["spe0 at test.s", "test.s:2", phrase, "no one is left to write it"],
        );
    }
    let all = format!(
        "unless_spe 0, 5f; {BY_LOAD}; 5: unless_spe 1, 6f; {BY_GET}; 6: unless_spe 2, 7f; {BY_GETLLAR}; 7: rdch $10, $SPU_RdInMbox"
    );
    let phrases = [polls[0].1, polls[1].1, polls[2].1, "spe3 at test.s:2, since"];
    explains(&ending(4, &all).unwrap_err(), FaultKind::Deadlock, &phrases);
}

#[test]
fn a_poll_that_may_yet_end_is_no_deadlock() {
    let alarm = "send $SPU_WrEventMask, 0x20; send $SPU_WrDec, 50000; rdch $10, $SPU_RdEventStat";
    for (poll, flag) in [(BY_LOAD, "STORES + 0x8000"), (BY_GET, "0x10000"), (BY_GETLLAR, "0x10000")]
    {
        for delay in ["pause 100000", alarm] {
            let setter = format!(
                "{delay}; il $10, 1; stqa $10, 0x9000; dma PUT, 0x9000, {flag}, 16, 1; wait 1"
            );
            assert_eq!(
                ending(2, &format!("unless_spe 0, 5f; {poll}; stop 0x2000; 5: {setter}")),
                Ok(())
            );
        }
    }
    // These give up after a while: by a counter in the local store, and by the clock.
    let counts =
        "lqa $11, 0x9000; ai $11, $11, 1; stqa $11, 0x9000; rotmi $12, $11, -11; il $11, 0";
    let looks = "rdch $11, $SPU_RdDec; rotmi $12, $11, -31; il $11, 0";
    for timeout in [counts, looks] {
        let poll = BY_GETLLAR.replace("brz $10", &format!("{timeout}; or $10, $10, $12; brz $10"));
        assert_eq!(ending(1, &format!("send $SPU_WrDec, 50000; {poll}")), Ok(()));
    }
}

#[test]
fn a_loop_that_polls_nothing_ends_at_the_cycle_limit() {
    let loops = [
        "1: br 1b",
        "il $11, 1; 1: lqa $10, 0x8000; brnz $11, 1b",
        "1: dma GET, 0x8000, 0x10000, 16, 1; wait 1; lqa $10, 0x8000; br 1b",
    ];
    for (source, count) in loops.into_iter().flat_map(|source| [(source, 1), (source, 2)]) {
        assert_eq!(ending(count, source).unwrap_err().kind, FaultKind::CycleLimit, "{source}");
    }
}

fn warnings(source: &str) -> Vec<Fault> {
    assembled(&spes(1), source).outcome.warnings
}

#[test]
fn a_register_that_is_read_before_it_is_written_has_one_warning() {
    let [warning] = &warnings(
        "il $6, 3\n1: a $7, $6, $9\nai $6, $6, -1; brnz $6, 1b; a $7, $9, $9; stop 0x2000",
    )[..] else {
        panic!()
    };
    explains(warning, FaultKind::UnwrittenRegister, &["test.s:3", "`a` reads $9"]);
    let idioms = "stqd $0, 16($1); stqd $80, -16($1); xor $6, $6, $6; cwd $7, 0($1); shufb $8, $3, $8, $7; a $9, $4, $5; stop 0x2000";
    assert_eq!(warnings(idioms), []);
    assert_eq!(
        warnings("br 1f; il $6, 1; 1: ai $6, $6, 1; stop 0x2000").len(),
        1,
        "the write is skipped"
    );
}

#[test]
fn a_store_that_overwrote_code_is_named_whatever_the_new_word_is() {
    let with = |word: u32, sync: &str| {
        let source = format!(
            "ilhu $6, {}; iohl $6, {}\nstqa $6, later; {sync}\n.balign 16; later: il $7, 1; lnop; nop; lnop; stop 0x2000",
            word >> 16,
            word & 0xffff
        );
        assembled(&spes(1), &source).outcome
    };
    let named = ["test.s:4", "the store at test.s:3", "overwrote the code"];
    explains(&with(0x00a0_0000, "").result.unwrap_err(), FaultKind::InvalidInstruction, &named);
    explains(&with(0, "").warnings[0], FaultKind::InvalidInstruction, &named);
    explains(&with(0x4080_0383, "").warnings[0], FaultKind::OverwrittenCode, &named);
    assert_eq!(with(0x4080_0383, "sync").warnings, []);
}

#[test]
fn a_poller_that_has_given_up_is_not_taken_for_stuck() {
    let gives_up =
        BY_GET.replace("brz $11", "rchcnt $12, $SPU_RdEventStat; or $11, $11, $12; brz $11");
    let source = format!(
        "unless_spe 0, 5f; send $SPU_WrEventMask, 0x20; send $SPU_WrDec, 15000; {gives_up}
         pause 60000; il $10, 1; stqa $10, 0x9000; dma PUT, 0x9000, 0x10000, 16, 1; wait 1; stop 0x2000
         5: {BY_GETLLAR}"
    );
    assert_eq!(ending(2, &source), Ok(()));
}

#[test]
fn a_flag_that_an_spe_stores_at_home_ends_the_poll_of_another_whenever_it_comes() {
    // The proofs come every 128 rounds, so one of these stores falls just before one.
    let poll = "1: dma GET, 0x8000, STORES + 0x9000, 16, 1; wait 1; lqa $10, 0x8000; brnz $10, 2f; pause 200; br 1b; 2:";
    for delay in (52_000..80_000).step_by(150) {
        let source = format!(
            "unless_spe 0, 5f; pause {delay}; il $10, 1; stqa $10, 0x9000; stop 0x2000; 5: {poll}"
        );
        assert_eq!(ending(2, &source), Ok(()), "{delay}");
    }
}
