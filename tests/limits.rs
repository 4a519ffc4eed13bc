//! Input past a limit is refused, within 2 GB of address space.
#![cfg(target_os = "linux")]

pub mod common;

use common::{Ran, Scratch, cellsim, in_shell};
use std::io::Write;

fn capped(arguments: &str) -> Ran {
    in_shell(&format!("ulimit -v 2000000; exec \"$CELLSIM\" {arguments}"))
}

/// A small gzip file that holds `start`, and then `piece` repeated to about so many MiB.
fn repeated(start: &str, piece: &str, mib: usize) -> Vec<u8> {
    let packed = |text: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packer.write_all(text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    [packed(start), packed(&piece.repeat((1usize << 20).div_ceil(piece.len()))).repeat(mib)]
        .concat()
}

#[test]
fn too_much_of_anything_is_refused() {
    let folder = Scratch::default();
    for (command, start, piece, mib, phrase) in [
        ("run apriori", "", "1 2\n", 1025, "limit of 1024 MiB"),
        ("run apriori", "", "1\n", 100, "50000000 lines"),
        ("run apriori", "", "1 2 3 4 5 6 7 8 9\n", 200, "100000000 items"),
        ("run apriori", "", "a,", 200, "limit of 16 MiB"),
        ("run euler-parker", "", "0\n", 10, "4000000 squares"),
        ("run euler-parker", "", "0 ", 200, "limit of 16 MiB"),
        ("run mars matmul", "", "1\n", 100, "81920 lines"),
        ("run mars matmul", "", "1 ", 10, "1048576 fields"),
        ("run mars matmul", "", "1 ", 200, "limit of 16 MiB"),
        ("run array-partition", "", "1 2\n", 200, "50010000 lines"),
        ("run task-partition", "digraph { a", "->a", 200, "1000000 edges"),
        ("run task-partition", "digraph { a", ",a", 200, "200000 tasks"),
        ("run task-partition", "digraph ", "{", 10, "100 deep"),
        ("run task-partition", "<adag>", "<a/>", 200, "6000000 tags"),
        ("run task-partition", "<adag>", "<a>", 10, "100 deep"),
        ("exec", "", "nop\n", 65, "limit of 64 MiB"),
        ("exec", "", "nop\n", 60, "limit of 8 MiB"),
        ("exec", "il $3, ", "(", 1, "256"),
        ("replay", "", "spe0: send\n", 100, "5000000 lines"),
        ("machine show", "", " ", 17, "limit of 16 MiB"),
        ("machine show", "(x: ", "[", 1, "input:1"),
        ("sweep --out unused", "(axes: {\"a\": ", "[", 1, "too deeply"),
    ] {
        let input = folder.write("input", repeated(start, piece, mib));
        capped(&format!("{command} {input}")).says(2, &["input", phrase]);
    }
}

#[test]
fn a_header_that_claims_billions_allocates_nothing() {
    let folder = Scratch::default();
    let market = |rest: &str| format!("%%MatrixMarket matrix {rest}\n1 1 1\n");
    for (command, text, phrase) in [
        ("run array-partition", market("coordinate real general\n9 9 9000000000"), "limit"),
        ("run array-partition", market("coordinate real general\n9 9 49000000"), "cut short"),
        ("run mars matmul", market("coordinate real general\n9000000000 9000000000 1"), "8192"),
        ("run mars matmul", market("coordinate real general\n9 9 9000000000"), "cut short"),
        ("run task-partition", "9000000000\n0 0 0\n".into(), "limit"),
        ("run task-partition", "1\n0 0 9000000000\n".into(), "limit"),
        ("exec", ".space 9000000000\n".into(), "input:1"),
        ("exec", ".rept 2000000000\nnop\n.endr\n".into(), "input:"),
    ] {
        let input = folder.write("input", text);
        in_shell(&format!("ulimit -v 400000; exec \"$CELLSIM\" {command} {input}"))
            .says(2, &[phrase]);
    }
}

#[test]
fn an_exploding_candidate_set_stops_with_advice() {
    let folder = Scratch::default();
    let basket: String = (1..=60).map(|item| format!("{item} ")).collect();
    let input = folder.write("b.dat", format!("{basket}\n").repeat(1000));
    for options in ["", "--algorithm trie", "--algorithm tuned", "--algorithm tuned --native"] {
        capped(&format!("run apriori {input} {options}")).says(2, &["raise --min-support"]);
    }
}

#[test]
fn data_beyond_the_simulated_memory_says_how_to_enlarge_it() {
    let folder = Scratch::default();
    let input = folder.path("input");
    for (generator, workload) in [
        ("baskets --baskets 1e5", "apriori"),
        ("text --size 2MB", "mars word-count"),
        ("matrix --size 512", "mars matmul"),
        ("sparse-array --cells 1e5", "array-partition"),
        ("task-graph --nodes 1e4", "task-partition"),
    ] {
        capped(&format!("generate {generator} -o {input}")).says(0, &[]);
        capped(&format!("run {workload} {input} --set memory.size_mib=1"))
            .says(3, &["main memory", "--set memory.size_mib=N"]);
    }
    let program = folder.write("p.s", "stop 0x2000");
    cellsim(&["exec", &program, "--load", &format!("0x40000000={program}")])
        .says(2, &["memory.size_mib"]);
}

#[test]
fn a_host_out_of_memory_is_a_message_and_no_abort() {
    let input = Scratch::default();
    let input = input.write("input", repeated("", "word ", 900));
    in_shell(&format!("ulimit -v 400000; exec \"$CELLSIM\" run mars word-count {input}"))
        .says(1, &["the host is out of memory"]);
}
