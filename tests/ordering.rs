//! What lists, barriers and the decrementer promise a program in machine code.

pub mod common;

use common::{Ran, Scratch, cellsim};
use serde_json::json;

const MACROS: &str = r"
.macro set channel, value
    ilhu $70, (\value)@h; iohl $70, (\value)@l; wrch $\channel, $70
.endm
.macro dma command, local, remote, bytes, tag
    set MFC_LSA, \local; set MFC_EAL, \remote; set MFC_Size, \bytes; set MFC_TagID, \tag
    set MFC_Cmd, \command
.endm
.macro wait mask
    set MFC_WrTagMask, \mask; set MFC_WrTagUpdate, 2; rdch $71, $MFC_RdTagStat
.endm
.macro resume tag
    rdch $71, $MFC_RdListStallStat; set MFC_WrListStallAck, \tag
.endm
.macro mail address
    lqa $72, \address; wrch $SPU_WrOutMbox, $72
.endm
";

/// Each word of the 4 KiB from 0x10000 holds its own address.
fn run(code: &str, data: &str, options: &[&str]) -> Ran {
    let folder = Scratch::default();
    let words: Vec<u8> = (0x10000..0x11000u32).step_by(4).flat_map(u32::to_be_bytes).collect();
    let load = format!("--load=0x10000={}", folder.write("words", words));
    let source = format!("{MACROS}{code}\nstop 0x2000\n.data\n.balign 16\n{data}");
    let program = folder.write("test.s", source);
    cellsim(&[&["exec", &program, &load, "--strict", "--json"], options].concat())
}

#[track_caller]
fn assert_mails(code: &str, data: &str, words: &[u32]) {
    assert_eq!(run(code, data, &[]).json_after(0)["result"]["spes"][0]["mailbox"], json!(words));
}

#[test]
fn stalling_lists_of_one_tag_keep_their_own_elements() {
    assert_mails(
        "dma 0x44, 0x3000, gets, 24, 1; dma 0x26, words, puts, 16, 1
         resume 1; resume 1; resume 1; wait 2
         dma 0x40, 0x5000, 0x20000, 32, 1; wait 2
         mail 0x3020; mail words+16; mail 0x5000; mail 0x5010",
        "gets: .long 0x80000010, 0x10100, 0x80000010, 0x10200, 16, 0x10280, 0, 0
         puts: .long 0x80000010, 0x20000, 16, 0x20010
         words: .long 7, 0, 0, 0, 8, 0, 0, 0",
        &[0x10280, 8, 7, 8],
    );
}

#[test]
fn a_list_is_read_on_only_after_its_own_stall() {
    assert_mails(
        "dma 0x44, 0x3000, first, 16, 1; dma 0x46, 0x4000, second, 16, 1; resume 1
         rdch $5, $MFC_RdListStallStat; lqa $6, changed; stqa $6, second; dsync
         set MFC_WrListStallAck, 1; wait 2; mail 0x4010",
        "first: .long 0x80000010, 0x10100, 16, 0x10200
         second: .long 0x80000010, 0x10300, 16, 0x10400
         changed: .long 0x80000010, 0x10300, 16, 0x10500",
        &[0x10500],
    );
}

#[test]
fn a_list_waits_for_the_get_that_is_ordered_before_it() {
    for ordered in [
        "dma 0x46, 0x3000, 0x2000, 16, 1",
        "dma 0xcc, 0, 0, 0, 1; dma 0x44, 0x3000, 0x2000, 16, 1",
        "dma 0xc0, 0, 0, 0, 2; dma 0x44, 0x3000, 0x2000, 16, 3",
    ] {
        let code = format!(
            "dma 0x20, list, 0x20000, 16, 1; wait 2; dma 0x40, 0x2000, 0x20000, 16, 1
             {ordered}; wait 14; mail 0x3000; mail 0x3010"
        );
        assert_mails(&code, "list: .long 16, 0x10100, 16, 0x10200", &[0x10100, 0x10200]);
    }
}

#[test]
fn a_transfer_that_must_have_ended_is_no_race() {
    assert_mails(
        "dma 0x44, 0x3000, list, 16, 1; set MFC_WrTagMask, 2; set MFC_WrTagUpdate, 2
         resume 1; rdch $5, $MFC_RdTagStat; mail 0x3010",
        "list: .long 0x80000010, 0x10100, 16, 0x10200",
        &[0x10200],
    );
    assert_mails(
        "dma 0x44, 0x3000, list, 16, 1; dma 0xc0, 0, 0, 0, 2; dma 0x20, 0x3000, 0x30000, 32, 3
         resume 1; wait 14; mail 0x3010",
        "list: .long 0x80000010, 0x10100, 16, 0x10200",
        &[0x10200],
    );
    let (get, barrier) = ("dma 0x40, 0x2000, 0x10000, 16, 1", "dma 0xc0, 0, 0, 0, 2");
    assert_mails(&format!("{get}; {barrier}; wait 4; mail 0x2000"), "", &[0x10000]);
    run(&format!("{barrier}; {get}; wait 4; mail 0x2000"), "", &[]).says(3, &["DMA race"]);
}

#[test]
fn a_host_call_can_race() {
    let code = "dma 0x40, 0x2000, 0x10000, 16, 1; stop 0x2101; .long write + (27 << 24)";
    run(code, "write: .long 1,0,0,0, 0x2000,0,0,0, 4,0,0,0", &[]).says(3, &["host call touches"]);
}

#[test]
fn a_blocked_spe_gets_the_last_of_many_puts() {
    let code = "rotqbyi $3, $3, 4; brnz $3, receiver; il $9, 500
        1: stqa $9, 0x4000; dma 0x20, 0x4000, 0xf0104000, 16, 1; wait 2; ai $9, $9, -1; brnz $9, 1b
        dma 0xa0, 0x400c, 0xf015400c, 4, 1; wait 2; stop 0x2000
        receiver: rdch $5, $SPU_RdSigNotify1; mail 0x4000";
    let ended = run(code, "", &["--spes=2"]).json_after(0);
    assert_eq!(ended["result"]["spes"][1]["mailbox"], json!([1]));
}

#[test]
fn a_signal_to_no_register_is_a_fault() {
    run("dma 0xa0, 0x200c, 0xf005401c, 4, 1; wait 2", "", &[]).says(3, &["none of its mailboxes"]);
}

#[test]
fn a_masked_decrementer_hides_no_deadlock() {
    let code = "set SPU_WrEventMask, 0x20; set SPU_WrDec, 0x7fffffff; set SPU_WrEventMask, 0
                rdch $5, $SPU_RdInMbox";
    run(code, "", &["--max-cycles=1e6"]).says(4, &[]);
}

#[test]
fn a_tag_wait_past_the_cycle_limit_ends_the_run_on_any_number_of_threads() {
    let late = "run euler-parker --set mfc.tag_status_cycles=100000 --spes 3 --max-cycles 50000";
    for threads in ["--threads=1", "--threads=2"] {
        cellsim(&late.split(' ').chain([threads]).collect::<Vec<_>>()).says(5, &[]);
    }
}
