//! The cycle count of every example, lab, workload and validation row.
//!
//! These figures say that the model has not changed, and not that it is right. After a deliberate
//! change, run this test with `CELLSIM_REPIN=1`, and explain in the commit each line that moved.

pub mod common;

use common::{Scratch, cellsim, json, shared};
use std::fmt::Write;

const WORKLOADS: &[&str] = &[
    "apriori",
    "apriori --algorithm count-distribution",
    "apriori --algorithm trie",
    "apriori --kernel scalar",
    "euler-parker",
    "mars word-count",
    "mars string-match",
    "mars inverted-index",
    "mars page-view-count",
    "mars page-view-rank",
    "mars similarity",
    "mars matmul",
    "task-partition",
    "task-partition --method girkar",
    "task-partition --method heuristic",
    "task-partition --method neural",
    "array-partition",
];

const EXAMPLES: &[&str] = &[
    "exec examples/scale.s --spes 2",
    "exec examples/welcome.s --spes 4",
    "exec examples/stream.s",
    "exec examples/stream.s --spes 3",
    "exec examples/stream.s --spes 12 --machine qs20",
    "exec examples/subset.s --envp 500",
    "replay examples/double-buffering.trace",
    "replay tests/fixtures/trace-1.bin",
];

#[track_caller]
fn compare(name: &str, found: &str) {
    let path = format!("{}/tests/fixtures/cycles/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("CELLSIM_REPIN").is_some() {
        std::fs::write(&path, found).expect("a writable fixture");
    }
    let pinned = std::fs::read_to_string(&path).expect("a fixture");
    let moved: Vec<_> = pinned.lines().zip(found.lines()).filter(|(old, new)| old != new).collect();
    assert!(moved.is_empty(), "pinned, then found: {moved:#?}");
    assert_eq!(pinned.lines().count(), found.lines().count());
}

fn cycles_of(commands: impl Iterator<Item = String>) -> String {
    commands.fold(String::new(), |mut lines, command| {
        let run = json(&command.split(' ').collect::<Vec<_>>());
        assert_eq!(run["warnings"], serde_json::json!([]), "{command}");
        let _ = writeln!(lines, "{command}: {}", run["cycles"]);
        lines
    })
}

fn model_figures(arguments: &[&str]) -> String {
    let line = |row: &serde_json::Value| {
        Some(format!("{}: {:.3}\n", row["id"].as_str()?, row["model"].as_f64()?))
    };
    json(arguments)["rows"].as_array().expect("rows").iter().filter_map(line).collect()
}

#[test]
fn examples() {
    compare("examples", &cycles_of(EXAMPLES.iter().map(|command| command.to_string())));
}

/// With `--strict`, this also shows that no built-in workload has a race.
#[test]
fn workloads() {
    let runs = |job| [0, 1, 8].map(|spes| format!("run {job} --strict --spes {spes}"));
    compare("workloads", &cycles_of(WORKLOADS.iter().flat_map(runs)));
}

#[test]
fn labs() {
    let (folder, mut lines) = (Scratch::default(), String::new());
    for lab in json(&["lab", "list"]).as_array().expect("labs") {
        let name = lab["name"].as_str().expect("a name");
        // Its cycles depend on the version of Clang.
        if name == "whole-program" {
            continue;
        }
        cellsim(&["lab", "start", name, "--solution", "--out", &folder.path(name)]).says(0, &[]);
        for verdict in cellsim(&["lab", "check", &folder.path(name)]).stdout.lines() {
            let _ = writeln!(lines, "{name}: {verdict}");
        }
    }
    compare("labs", &lines);
}

#[test]
fn documented_rows() {
    compare("documented", &model_figures(&["validate"]));
}

#[test]
fn hardware_rows() {
    let Some(folder) = shared("hardware") else { return };
    compare("hardware", &model_figures(&["validate", &folder]));
}
