//! The examples at the end of each command's `--help`. A workload brings its own.

use clap::Command;

const EXIT_CODES: &str = "Exit codes: 0 done, 1 a check or the host failed, 2 bad usage or input, \
    3 the simulated program faulted, 4 deadlock, 5 cycle limit.";

/// The first five stand under `cellsim --help`, and each under the commands that it begins with.
const EXAMPLES: &[&str] = &[
    "demo",
    "run apriori baskets.dat --min-support 1% --spes 8",
    "exec ./program --profile -- input.txt",
    "report all --out report",
    "lab start simd --out first",
    "exec program.s --spes 2 --mailbox 42",
    "new first",
    "demo --out charts",
    "run mars word-count book.txt --native --output words.tsv",
    "run task-partition --machine ps3 --set memory.bandwidth_gb_s=12.8 --json",
    "exec program.elf --load 0x10000=in.bin --dump 0x10000:512=out.bin --profile",
    "exec kernel.c -O3 -D N=64 --profile",
    "setup",
    "cc --spu -O3 -Wall kernel.c helper.s -o kernel.elf -lm",
    "cc --ppu -m64 -O2 main.c kernel.elf -o program -lspe2",
    "make",
    "make -C spu clean",
    "cc --spu -O2 -g -c kernel.c",
    "cc --spu -O3 -S kernel.c -o -",
    "debug program.s",
    "debug kernel.c",
    "debug ./program -- input.txt",
    "debug program.s --tui --spes 2 --mailbox 42",
    "asm program.s -o program.elf",
    "disasm program.elf",
    "timing program.s --machine qs22",
    "timing kernel.c -O3",
    "replay run.trace --set memory.bandwidth_gb_s=6.4",
    "trace info run.trace",
    "trace diff before.trace after.trace",
    "trace view run.trace --window 0:100000 -o run.html",
    "trace export run.trace --format perfetto -o run.json",
    "validate",
    "validate hardware --out accuracy",
    "machine list",
    "machine show ps3",
    "generate baskets --baskets 100000 -o baskets.dat",
    "generate squares --order 10 --count 1000 -o squares.txt",
    "generate text --size 4MB -o book.txt",
    "generate html --size 4MB --folder site",
    "generate web-log --size 4MB -o access.log",
    "generate documents --size 512 -o documents.txt",
    "generate matrix --size 512 -o matrix.txt",
    "generate task-graph --nodes 40 --ccr 3 -o graph.dot",
    "generate partition-model -o model.json",
    "generate sparse-array --cells 1e6 --dimensions 3 -o array.tns",
    "sweep grid.ron --out sweep --jobs 4",
    "sweep grid.ron --out sweep --slurm --partition batch",
    "compare before.json after.json",
    "compare sweep other-sweep --json",
    "report apriori --out report --data datasets",
    "lab list",
    "lab start simd --out first --c",
    "lab check first",
    "lab new sums",
    "lab new overlap --from double-buffering",
    "lab check sums",
    "lab export sums --out for-students",
    "web",
    "web --out site",
    "web --assignment sums",
    "explain shufb",
    "explain mfc_get",
    "explain dfma --machine qs22",
    "grade sums moodle-download.zip",
    "grade assignment.ron submissions --out marks",
    "grade double-buffering submissions --seed 7",
    "completions bash",
    "man",
    "man --out man1",
];

fn listing(examples: impl Iterator<Item = String>) -> String {
    examples.fold("Examples:".into(), |text, example| format!("{text}\n  cellsim {example}"))
}

fn of_workloads() -> impl Iterator<Item = String> {
    crate::workloads::all().iter().flat_map(|entry| {
        let own = if entry.examples.is_empty() { &["--spes 4"] } else { entry.examples };
        own.iter().map(|arguments| format!("run {} {arguments}", entry.name))
    })
}

fn add_below(command: Command, path: &str) -> Command {
    command.mut_subcommands(|command| {
        let path = format!("{path}{} ", command.get_name());
        let all: Vec<String> = match path.starts_with("run ") && path != "run " {
            true => of_workloads().collect(),
            false => EXAMPLES.iter().map(|example| example.to_string()).collect(),
        };
        let mut own =
            all.into_iter().filter(|example| format!("{example} ").starts_with(&path)).peekable();
        let command =
            if own.peek().is_some() { command.after_help(listing(own.take(4))) } else { command };
        add_below(command, &path)
    })
}

pub fn add_to(command: Command) -> Command {
    let first = listing(EXAMPLES[..5].iter().map(|example| example.to_string()));
    add_below(command, "").after_help(format!("{first}\n\n{EXIT_CODES}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(command: &Command, whole: &Command) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  cellsim ")).collect();
        assert!(command.is_hide_set() || !examples.is_empty(), "{command} has no example");
        for example in examples {
            whole.clone().try_get_matches_from(example.split_whitespace()).expect(example);
        }
        command.get_subcommands().for_each(|below| check(below, whole));
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let whole = crate::command();
        check(&whole, &whole);
    }
}
