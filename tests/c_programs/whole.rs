//! Whole programs at the command line: `new`, `exec`, the debugger, sweeps and marking.

use crate::common::{Scratch, column, says_in_turn};
use crate::{place, project, within};
use cellsim_toolchain::read_powerpc;
use std::sync::LazyLock;

const MAIN: &str = include_str!("../../examples/first/main.c");
const WORKER: &str = include_str!("../../examples/first/spu/worker.c");

/// Prints the first word of each file, or adds to one whose name follows `+`. Then it adds up its input.
const READER: &str = r#"#include <stdio.h>
#include <stdlib.h>
struct tally { long sum; struct tally *self; double mean; } tally = {0, &tally, 0.5};
static double scaled(double by) { return by * tally.sum; }
int main(int count, char **names) {
    char word[64];
    for (int i = 1; i < count; i++) {
        FILE *file = names[i][0] == '+' ? fopen(names[i] + 1, "a") : fopen(names[i], "r");
        puts(!file ? "refused" : names[i][0] == '+' ? (fputs("new", file), "written") : fgets(word, 64, file));
        if (file)
            fclose(file);
    }
    for (long number; scanf("%ld", &number) == 1;)
        tally.sum += number;
    fputs("aside\n", stderr);
    printf("%ld %s\n", tally.sum, getenv("WHO") ? getenv("WHO") : "nobody");
    if (scaled(1.5) < 0)
        *(volatile int *)0 = 1; /* the fault */
    return tally.sum;
}
"#;

static READER_ELF: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = project(&[("reader.c", READER)]);
    within(&folder, "cellsim cc --ppu -m64 -O0 -g reader.c -o reader").says(0, &[]);
    std::fs::read(folder.path("reader")).expect("an executable")
});

/// A folder in which that program is `work/reader`.
fn with_reader(files: &[(&str, &str)]) -> Scratch {
    let folder = project(files);
    folder.write("work/reader.c", READER);
    folder.write("work/reader", &*READER_ELF);
    folder
}

fn debug(folder: &Scratch, command: &str, script: &str) -> String {
    let script = folder.write("script", script.replace("; ", "\n"));
    within(folder, &format!("{command} < '{script}' 2>&1")).stdout
}

fn chain_length(start: u64) -> usize {
    let next = |n: &u64| (*n != 1).then_some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    std::iter::successors(Some(start), next).count() - 1
}

#[test]
fn a_new_program_runs_with_lines_on_both_sides() {
    let folder = project(&[]);
    within(&folder, "cellsim new chains && cd chains && cellsim make").says(0, &[]);
    within(&folder, "cellsim new chains").says(2, &["exists"]);
    within(&folder, "cellsim new 'two words'").says(2, &["no name"]);
    let best = (1..=12288).rev().max_by_key(|start| chain_length(*start)).expect("numbers");
    let answer = format!("starts at {best} and has {} steps\n", chain_length(best));

    let ran =
        within(&folder, "cd chains; cellsim exec ./chains --strict --profile --trace ../t -- 3");
    assert!(ran.stdout.ends_with(&answer) && ran.stdout.lines().count() == 1, "{}", ran.stdout);
    let creation =
        place("main.c", MAIN, "= spe_context_create") + " in run_spe, inside spe_context_create";
    let step = place("worker.c", WORKER, "3 * n + 1 :") + " in chain_length";
    says_in_turn(
        &ran.stderr,
        &["3 of its 8 SPEs", "PPE line", &creation, "SPE line", &step, "inside Linux"],
    );

    within(&folder, "cd chains; cellsim make clean; cellsim make CC_OPT_LEVEL='-O0 -g'")
        .says(0, &[]);
    let script = "break main thread 0; run; next; next; print spes; delete; break run_spe; continue; backtrace; \
        print ((job_t *)job)->blocks; delete; break chain_length if n == 27; continue; finish; info threads; \
        thread 1; print entry; thread 0; print jobs[1].blocks; reverse-continue; up; print i; \
        delete; break run_spe; reverse-continue; print (job_t *)job - jobs";
    let said = debug(&folder, "cellsim debug chains/chains -- 2", script);
    let returned = format!("chain_length returned {}", chain_length(27));
    let filling = place("main.c", MAIN, "for (int i = 0; i < BLOCKS");
    let (entry, joins) = (place("main.c", MAIN, "SPE_DEFAULT_ENTRY"), "inside pthread_join");
    says_in_turn(
        &said,
        &[&filling, "spes = 2", "thread 1, ", "#0 run_spe (job=", &entry, "blocks = 24"],
    );
    says_in_turn(
        &said,
        &["spe0, ", "uint32_t steps = 0;", &returned, joins, "waits for spe0", "* spe0"],
    );
    says_in_turn(&said, &["* spe0", "blocks = 24", "#1 main", "i = 26", "thread 2, ", "jobs = 1"]);
}

#[test]
fn a_program_has_its_own_streams_status_and_environment() {
    let folder = with_reader(&[("numbers", "20 22")]);
    let ran = within(&folder, "echo 3 4 | WHO=host cellsim exec work/reader");
    ran.says(0, &["aside\n", "Exit status 7", "Simulated time"]);
    assert_eq!(ran.stdout, "7 nobody\n");
    let script = "WHO=host cellsim exec work/reader --stdin numbers --env WHO --exit-status --json";
    let json = within(&folder, script).json_after(42);
    let expected = serde_json::json!({"exit": 42, "stdout": "42 host\n", "stderr": "aside\n"});
    assert_eq!(json["result"], expected);
    let ran = within(&folder, "echo -1 | cellsim exec work/reader --exit-status");
    ran.says(3, &[&place("reader.c", READER, "the fault")]);
    within(&folder, "cellsim exec work/reader --mailbox 1").says(2, &["for an SPU program"]);
    within(&folder, "cellsim exec work/reader.c -- 1").says(2, &["cellsim cc --ppu"]);
}

#[cfg(unix)]
#[test]
fn a_path_may_take_any_way_that_ends_in_a_granted_folder() {
    let folder = with_reader(&[("work/sub/a", "own"), ("data/b", "granted"), ("c", "secret")]);
    let cases = [
        ("sub/../sub/a", "own"),
        ("../work/sub/a", "own"),
        ("$PWD/sub/a", "own"),
        ("../data/b", "granted"),
        ("to-data/b", "granted"),
        ("+../data/d", "written"),
        ("../c", "refused"),
        ("to-data/../c", "refused"),
        ("to-c", "refused"),
        ("+to-nothing", "refused"),
        ("+../e", "refused"),
    ];
    let (paths, answers): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let links = "ln -s ../data to-data; ln -s ../c to-c; ln -s ../f to-nothing";
    let command = format!("cellsim exec reader --allow-dir ../data -- {}", paths.join(" "));
    let ran = within(&folder, &format!("cd work; {links}; {command}; ls .."));
    assert_eq!(ran.stdout, answers.join("\n") + "\n0 nobody\nc\ndata\nwork\n");
    assert_eq!(folder.read("data/d"), "new");
}

#[test]
fn the_debugger_shows_and_changes_a_program_of_64_bits() {
    let folder = with_reader(&[("numbers", "5000000000 1")]);
    let script = "watch tally.sum; run; continue; print *tally.self; print sizeof(struct tally); delete; \
        break scaled; continue; print by; up; print names[0]; down; set var tally.sum = -2; finish; continue";
    let said = debug(&folder, "cellsim debug work/reader --stdin numbers", script);
    let values =
        ["to   5000000000", "to   5000000001", "<tally>, mean = 0.5}", "tally) = 24", "err> aside"];
    says_in_turn(&said, &values);
    let fault = place("reader.c", READER, "the fault");
    says_in_turn(&said, &["by = 1.5", "\"work/reader\"", "scaled returned -3", "fault: ", &fault]);
}

#[test]
fn files_go_back_with_the_debugger_and_stay_off_the_disk() {
    let folder = with_reader(&[("log", "old")]);
    let script = format!(
        "break {}; run; continue; continue; reverse-continue; delete; continue; run",
        place("reader.c", READER, "puts(!file")
    );
    let said = debug(&folder, "cellsim debug work/reader -- +log +log log", &script);
    assert_eq!(said.matches("out> oldnewnew\n").count(), 2, "{said}");
    assert_eq!(folder.read("log"), "old");
}

#[test]
fn a_damaged_or_dynamic_executable_is_refused() {
    let (folder, mut dynamic) = (with_reader(&[]), READER_ELF.clone());
    // The first program header becomes the one that names a dynamic linker.
    dynamic[64..68].copy_from_slice(&3u32.to_be_bytes());
    folder.write("dynamic", dynamic);
    folder.write("short", &READER_ELF[..2000]);
    within(&folder, "cellsim exec dynamic").says(2, &["dynamically", "rebuild", "cellsim make"]);
    within(&folder, "cellsim exec short").says(2, &["short: is damaged"]);

    let (mut random, mut refused) = (fastrand::Rng::with_seed(16), 0);
    for round in 0..400 {
        let mut bytes = READER_ELF.clone();
        // The headers come first, and the tables of symbols and lines last.
        let part = if round % 2 == 0 { 0..400 } else { bytes.len() * 2 / 3..bytes.len() };
        (0..8).for_each(|_| bytes[random.usize(part.clone())] = random.u8(..));
        refused += usize::from(read_powerpc("changed", &bytes).is_err());
    }
    assert!((50..=200).contains(&refused), "{refused}");
}

#[test]
fn a_sweep_varies_an_argument_and_notices_a_changed_file() {
    let spec = r#"(command: ["exec", "work/reader", "--", "{name}.txt", "-"], axes: {"name": ["a", "b"]})"#;
    let folder = with_reader(&[("s.ron", spec), ("a.txt", "short"), ("b.txt", &"long".repeat(15))]);
    let sweep = || within(&folder, "cellsim sweep s.ron --out out");
    sweep().says(0, &["2 of 2 points"]);
    let cycles = column(&folder.read("out/results.csv"), "cycles");
    assert_ne!(cycles[0], cycles[1]);
    folder.write("b.txt", "short");
    sweep().says(0, &["1 of 2 points"]);
    assert_eq!(column(&folder.read("out/results.csv"), "cycles"), [&*cycles[0]; 2]);
    folder.write("typo.ron", spec.replace("{name}", "{nam}"));
    within(&folder, "cellsim sweep typo.ron --out out").says(2, &["`{nam}` names no axis"]);
    let copied = "mkdir copy; cp -r work out s.ron ?.txt copy; cd copy; echo other > a.txt";
    within(&folder, &format!("{copied}; cellsim sweep s.ron --out out"))
        .says(0, &["1 of 2 points"]);
}

#[test]
fn a_sweep_notices_a_new_file_in_a_listed_folder_and_no_length_wraps() {
    let source = r#"#include <dirent.h>
        #include <unistd.h>
        int main(void) {
            int names = 0;
            for (DIR *folder = opendir("data"); readdir(folder);)
                names++;
            return truncate("data/a", 1LL << 32) ? names : 0;
        }"#;
    let folder = project(&[
        ("p.c", source),
        ("data/a", "kept"),
        ("s.ron", r#"(command: ["exec", "a.out"])"#),
    ]);
    let names_after = |change: &str| {
        within(&folder, &format!("{change} && cellsim sweep s.ron --out out"))
            .says(0, &["1 of 1 points", "ended with status"]);
        column(&folder.read("out/results.csv"), "result.exit")[0].parse::<u32>().unwrap()
    };
    assert_eq!(names_after("cellsim cc --ppu p.c") + 1, names_after("touch data/b"));
    assert_eq!(folder.read("data/a"), "kept");
}

#[test]
fn whole_programs_are_marked_apart_from_the_disk() {
    let spec = r#"(tests: [
        (name: "files", arguments: ["in", "+out", "a.ron"], files: {"in": "given"}, stdin: "1 2",
         expect: (stdout: "given\nwritten\nrefused\n3 nobody\n", files: {"out": "new"}, exit: 3)),
        (name: "other", stdin: "0", expect: (stdout: "1 nobody\n")),
    ])"#;
    let builds = ("all/cy/Makefile", "reader: reader.c\n\tppu-gcc reader.c -o reader\n");
    let fails = ("all/di/Makefile", "reader: missing.c\n");
    let folder = with_reader(&[("a.ron", spec), builds, ("all/cy/reader.c", READER), fails]);
    within(&folder, "cp -r work all/ann; cp work/reader all/bob; cellsim grade a.ron all")
        .says(0, &[]);
    let outcomes = |test| column(&folder.read("marks/marks.csv"), test);
    assert_eq!(outcomes("files"), ["passed", "passed", "not-assembled", "not-assembled"]);
    let feedback = folder.read("marks/feedback/ann.txt");
    says_in_turn(&feedback, &[r#"line 1 of the output is "0 nobody"#, "cellsim debug", "--stdin"]);
    within(&folder, "cellsim grade a.ron all --make && test ! -e out").says(0, &[]);
    assert_eq!(outcomes("files"), ["passed", "passed", "passed", "not-assembled"]);
    assert!(folder.read("marks/feedback/di.txt").contains("missing.c"));
}

#[test]
fn ddcapriori_in_c_agrees_with_the_workload() {
    let (folder, source) = (project(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/apriori"));
    // The long baskets give candidates of one to four vectors, and the rest fills several blocks.
    folder.write("long", "0 101 102 103 104 105 106 107 108 0\n".repeat(30));
    let script = format!(
        "cp -r '{source}/.' . && cellsim make >&2 && cellsim generate baskets --baskets 700 -o short &&
         cat short long > all && cellsim run apriori all --native --min-support 4% --output expected >&2 &&
         cellsim exec ./apriori --strict --exit-status -- all 4% 3"
    );
    let ran = within(&folder, &script);
    ran.says(0, &["730 baskets"]);
    assert_eq!(ran.stdout, folder.read("expected"));
    assert!(ran.stdout.ends_with("0 101 102 103 104 105 106 107 108 (30)\n"));
}
