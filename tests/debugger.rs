//! The debugger, by script and in a real terminal.

pub mod common;

use common::terminal::Terminal;
use common::{Scratch, cellsim, cellsim_with_input, in_shell, says_in_turn};

/// Counts in a register and, by a call, in the local store. SPE n starts 100 n cycles late.
const COUNTING: &str = "\
_start: rotqbyi $11, $3, 4; mpyi $11, $11, 5; il $10, 0
1:      ai $11, $11, -1; cgti $12, $11, 0; brnz $12, 1b
top:    ai $10, $10, 1
        brsl $0, bump
        ceq $12, $10, $13
        brz $12, top
done:   stop 0x2000
bump:   lqa $12, cell; ai $12, $12, 2; stqa $12, cell
        ila $13, 100000
        bi $0
        .data; .balign 16; cell: .space 16
";

fn debug(arguments: &[&str], script: &str) -> String {
    let session = cellsim_with_input(&[&["debug"], arguments].concat(), script.as_bytes());
    session.says(0, &[]);
    session.stdout + &session.stderr
}

#[test]
fn a_conditional_breakpoint_stops_the_whole_machine_on_any_spe() {
    let folder = Scratch::default();
    let script = "break top if $10 == 50000 && $spe > 0\nrun\np/d $cycle\nspe 0\np/d $cycle\np/d $10[0]\nc\nrc\n\
                  delete\nbreak bump spe 2 if *cell == 14\nrc\np/d $10[0]\n";
    let said = debug(&[&folder.write("p.s", COUNTING), "--spes", "3"], script);
    says_in_turn(
        &said,
        &[
            "spe1, cycle",
            "$10[0] = 5000",
            "spe2, cycle",
            "spe1, cycle",
            "spe2, cycle",
            "$10[0] = 8\n",
        ],
    );
    let cycles: Vec<u64> =
        said.lines().filter_map(|line| line.strip_prefix("$cycle = ")?.parse().ok()).collect();
    assert!(cycles[0] > 1_000_000 && cycles[0].abs_diff(cycles[1]) < 20, "{said}");
}

#[test]
fn going_back_from_far_into_a_run_undoes_exactly_what_was_stepped() {
    let folder = Scratch::default();
    let program = folder.write("p.s", COUNTING);
    let state_after = |moves: &str| {
        let said = debug(
            &[&program, "--spes", "2"],
            &format!("{moves}\nlist 1\ninfo registers\nx cell\nbt\ninfo spes\n"),
        );
        said.rsplit_once("_start: ").unwrap().1.to_owned()
    };
    let expected = state_after("step 700001");
    assert_eq!(state_after("step 700002\nreverse-step"), expected);
    assert_eq!(state_after("step 850000\nreverse-step 849000\nstep 699001"), expected);
}

#[test]
fn list_display_finish_until_and_set_work_as_in_gdb() {
    let folder = Scratch::default();
    let script = "break bump\nrun\nlist\ndelete\ndisplay/d $10[0]\nfinish\nset $10 = 99990\nstep\nuntil\nx/1d cell\n\
                  reverse-continue\nundisplay\nuntil 5\nset *cell = {1, -1.5}\nx/2 cell\nset $pc = done\nc\nset $3 = 1\n";
    let said = debug(&[&folder.write("p.s", COUNTING)], script);
    let phrases = [
        "=> 8     bump:   lqa",
        "p.s:5: ceq",
        "1: $10[0] = 1\n",
        "p.s:6: brz",
        "p.s:7: stop",
        "1: $10[0] = 100000\n",
        "<cell>: 22\n",
        "1: $10[0] = 0\n",
        "p.s:5: ceq",
        "00000001 bfc00000",
        "ended with stop 0x2000",
        "the run is over",
    ];
    says_in_turn(&said, &phrases);
}

#[test]
fn main_memory_can_be_watched_and_examined() {
    let folder = Scratch::default();
    let words = folder.write("words", [0, 0, 0, 21].repeat(128));
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/scale.s");
    let script = "x/2d ea:0x10100\nwatch ea:0x10100\nc\nx/2d ea:0x10000+0x100\nreverse-continue\nx/2d ea:0x10100\nx ea:0x7fffffff\n";
    let said = debug(&[program, "--spes", "2", "--load", &format!("0x10000={words}")], script);
    says_in_turn(
        &said,
        &[
            "ea:0x10100: 21 21",
            "Watchpoint 1",
            "Watchpoint 1",
            "ea:0x10100: 42 42",
            "21 21",
            "outside main memory",
        ],
    );
}

#[test]
fn each_change_of_main_memory_is_found_in_both_directions_with_its_writer() {
    let folder = Scratch::default();
    // Each SPE puts its own number to one place and signals the next, and then they all compute.
    let source = "rotqbyi $10, $3, 4; brz $10, 1f; rdch $11, $SPU_RdSigNotify1
        1: ai $10, $10, 1; ila $15, 0x8000; stqd $10, 0($15); ila $12, 0x20000; il $13, 4; il $14, 0x20
        wrch $MFC_LSA, $15; wrch $MFC_EAL, $12; wrch $MFC_Size, $13; wrch $MFC_Cmd, $14
        andi $10, $10, 3; shli $10, $10, 20; ilhu $12, 0xf005; iohl $12, 0x400c; a $12, $12, $10; ai $15, $15, 12
        il $14, 0xa2; wrch $MFC_LSA, $15; wrch $MFC_EAL, $12; wrch $MFC_Cmd, $14
        il $11, 2000; 1: ai $11, $11, -1; brnz $11, 1b; stop 0x2000";
    let script = format!("watch ea:0x20000\n{}{}", "c\n".repeat(4), "rc\n".repeat(4));
    let said = debug(&[&folder.write("p.s", source), "--spes", "4"], &script);
    let changes: Vec<_> =
        said.lines().filter_map(|line| line.strip_prefix("  to   0000000")).collect();
    assert_eq!(changes.iter().map(|line| &line[..1]).collect::<String>(), "1234321", "{said}");
    assert!(
        changes[2].contains("by the put that spe2 gave") && said.contains("the start of the run"),
        "{said}"
    );
}

#[test]
fn a_watchpoint_takes_a_value_and_delete_takes_several_numbers() {
    let folder = Scratch::default();
    let script = "break done\nwatch $10 > 2\nwatch *cell\nbreak top\ndelete 3 4\nc\np/d $10[0]\ndelete\nwatch *cell\nc\n";
    let said = debug(&[&folder.write("p.s", COUNTING)], script);
    assert_eq!(debug(&[&folder.path("p.s")], &script.replace('\n', "\r")), said);
    says_in_turn(
        &said,
        &["<cell>", "from 0\n  to   1\n", "$10[0] = 3\n", "<cell>", "to   00000006"],
    );
}

#[test]
fn an_open_file_is_read_on_from_its_place_after_going_back() {
    let folder = Scratch::default();
    folder.write("granted/data", "abcdefgh");
    let source = r#"stop 0x2101; .long open + (15 << 24); lqr $9, open
        again: stqr $9, read; stop 0x2101; .long read + (16 << 24); br again
        .data; .balign 16; open: .long name,0,0,0, 0,0,0,0; read: .long 0,0,0,0, byte,0,0,0, 1,0,0,0
        byte: .space 16; name: .asciz "data""#;
    let arguments = [&folder.write("p.s", source), "--allow-dir", &folder.path("granted")];
    let said =
        debug(&arguments, "watch byte\nc\nc\nc\nx/1b byte\nrc\nx/1b byte\nc\nc\nx/1b byte\n");
    says_in_turn(&said, &[": 63\n", ": 62\n", ": 64\n"]);
}

#[test]
fn a_failed_check_prints_a_command_that_loads_its_input() {
    let folder = Scratch::default();
    let lab = folder.path("a student's lab");
    cellsim(&["lab", "start", "simd", "--out", &lab]).says(0, &[]);
    std::fs::write(format!("{lab}/program.s"), "stop 0x2000").unwrap();
    let said = cellsim(&["lab", "check", &lab]).stdout;
    let command = said.lines().find_map(|line| line.strip_prefix("  cellsim debug ")).expect(&said);
    let shown = in_shell(&format!("echo x/1 ea:0x10000 | \"$CELLSIM\" debug {command}"));
    let input = std::fs::read(format!("{lab}/inputs/1-0x10000.bin")).unwrap();
    let first = u32::from_be_bytes(*input.first_chunk().unwrap());
    assert!(
        first != 0 && shown.stdout == format!("ea:0x10000: {first:08x}\n"),
        "{}{}",
        shown.stdout,
        shown.stderr
    );
}

#[test]
fn the_debugger_goes_forwards_and_backwards() {
    let folder = Scratch::default();
    let source = "_start: il $4, 0\nil $5, 3\ntop: ai $4, $4, 10\nagain: ai $5, $5, -1\nbrnz $5, top\nstop 0x2000\n";
    let script = "break top\nbreak again\ndelete 1\nrun\np/d $4\nc\nc\np/d $4\nreverse-continue\np/d $4\nreverse-step\np/d $4\nstep\nprint/d $4\n";
    let session =
        cellsim_with_input(&["debug", &folder.write("count.s", source)], script.as_bytes());
    let printed = session.stdout.lines().filter_map(|line| line.strip_prefix("$4 = "));
    let first_lanes: Vec<&str> = printed
        .filter_map(|lanes| {
            lanes.split(|c: char| !c.is_ascii_digit()).find(|word| !word.is_empty())
        })
        .collect();
    assert_eq!(first_lanes, ["10", "30", "20", "10", "20"], "{}{}", session.stdout, session.stderr);
}

#[test]
fn the_debugger_watches_steps_over_calls_and_stops_at_a_fault() {
    let folder = Scratch::default();
    let source = "_start: brsl $0, seven\nbrsl $0, seven\nstqa $6, cell\nheqi $6, $6, 14\nstop 0x2000\nseven: ai $6, $6, 7\nbi $0\n.data\n.balign 16\ncell: .space 16\n";
    let script =
        "next\np/d $6\nwatch $6\nc\nbt\nspe 1\nspe 0\ndisassemble\ndelete\nc\nx/1 cell\ninfo dma\n";
    let said = cellsim_with_input(
        &["debug", &folder.write("p.s", source), "--spes", "2"],
        script.as_bytes(),
    )
    .stdout;
    let mut rest = &said[..];
    for shown in [
        "p.s:2: brsl",
        "$6 = 7 ",
        "p.s:7: bi",
        "#1 0x4",
        "spe1,",
        "spe0,",
        "=> 0x18",
        "p.s:4",
        "0000000e",
        "is empty",
    ] {
        rest =
            rest.split_once(shown).unwrap_or_else(|| panic!("{shown} is missing from:\n{said}")).1;
    }
}

#[test]
fn the_debugger_changes_no_file_of_a_granted_folder() {
    let folder = Scratch::default();
    let file = folder.write("granted/data", "old");
    let source = r#"stop 0x2101; .long open + (15 << 24); lqr $3, open; stqr $3, write
        stop 0x2101; .long write + (27 << 24); stop 0x2000
        .balign 16; open: .long name,0,0,0, 0x241,0,0,0; write: .long 0,0,0,0, name,0,0,0, 4,0,0,0
        name: .asciz "data""#;
    let (program, granted) = (folder.write("p.s", source), folder.path("granted"));
    debug(&[&program, "--allow-dir", &granted], "run\n");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "old");
    cellsim(&["exec", &program, "--allow-dir", &granted]).says(0, &[]);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "data");
}

#[test]
fn a_breakpoint_keeps_to_its_file_and_stops_at_every_copy_of_its_line() {
    let folder = Scratch::default();
    folder.write("lib.s", ".macro bump\nai $3, $3, 1\n.endm\nai $4, $4, 1\n");
    let program = folder.write("p.s", ".include \"lib.s\"\nbump\nbump\nstop 0x2000\n");
    let said = debug(&[&program], "break lib.s:2\nbreak 4\nbreak other.s:4\nrun\nc\nc\n");
    assert_eq!(said.matches("lib.s:2 (in macro").count(), 5, "{said}");
    assert!(said.contains("p.s:4: stop") && said.contains("line 4 of other.s has no"), "{said}");
}

#[test]
fn next_is_not_misled_by_a_branch_to_the_return_address() {
    let folder = Scratch::default();
    let source = "_start: il $3, 2\nbrsl $0, down\nstop 0x2000\n\
                  down: ai $1, $1, -16\nstqd $0, 0($1)\nbrz $3, out\nai $3, $3, -1\nbrsl $0, down\n\
                  out: lqd $0, 0($1)\nai $1, $1, 16\nbi $0\n";
    let said = debug(&[&folder.write("p.s", source)], "break out\nrun\nbt\n");
    assert!(said.contains("#3 ") && !said.contains("#4 "), "{said}");
}

#[test]
fn the_debugger_shows_memory_in_the_size_that_was_asked_for() {
    let folder = Scratch::default();
    let program = folder.write("p.s", "stop\n.data\nv: .byte 1, 2, 3, -4, 5, 6, 7, 8\n");
    let said = debug(&[&program], "x/3db v+1\nx/2h v\nx/1g v\nprint *v\nx/1s v\n");
    for shown in
        [": 2 3 -4\n", ": 0102 03fc\n", ": 010203fc05060708\n", ": 010203fc\n", "the format is"]
    {
        assert!(said.contains(shown), "{shown} is missing from {said}");
    }
    cellsim(&["debug", &program, "--json"]).says(2, &["cellsim exec"]);
    cellsim_with_input(&["debug", &program], b"print caf\xe9\n").says(2, &["UTF-8"]);
}

#[test]
fn the_full_screen_mode_follows_the_program_in_a_real_terminal() {
    let folder = Scratch::default();
    cellsim(&["lab", "start", "simd", "--solution", "--out", &folder.path("lab")]).says(0, &[]);
    let program = folder.path("lab/program.s");
    cellsim(&["debug", &program, "--tui"]).says(2, &["needs a terminal"]);
    let Some(terminal) = Terminal::open("100", &[&program, "--tui"]) else { return };
    terminal.tmux(&["send-keys", "step 14", "Enter"]);
    terminal.shows(&[
        "after 14 instructions",
        "=> program.s:",
        "$11 00010000",
        "Odd pipe",
        "wrch",
        "get of 1024 bytes",
    ]);
}

#[test]
fn a_narrow_screen_shows_the_source_as_written_and_every_operand() {
    let folder = Scratch::default();
    let source =
        ".macro mix; shufb $100, $101, $102, $127; .endm\nmix # blends the two\nstop 0x2000\n";
    let Some(terminal) =
        Terminal::open("70", &[&folder.write("a-long-name-for-a-file.s", source), "--tui"])
    else {
        return;
    };
    terminal.shows(&["mix # blends the two", "shufb", "$127"]);
}

#[test]
fn ctrl_c_stops_a_run_and_keeps_the_prompt() {
    let folder = Scratch::default();
    let program = folder.write("p.s", "il $9, 0; 1: ai $9, $9, 1; br 1b");
    let Some(terminal) = Terminal::open("100", &[&program, "--max-cycles", "1e15"]) else { return };
    terminal.tmux(&["send-keys", "continue", "Enter"]);
    terminal.shows(&["continue\n"]);
    terminal.shows_after(&["C-c"], &["Interrupted."]);
    terminal.tmux(&["send-keys", "p/d $9 > 0", "Enter"]);
    terminal.shows(&["$9 > 0 = 1"]);
}
