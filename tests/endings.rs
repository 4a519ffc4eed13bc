//! Ctrl-C, a closed pipe, a full disk and an unwritable folder end cleanly and damage nothing.
#![cfg(unix)]

pub mod common;

use common::{Scratch, cellsim, in_shell, json};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::Duration;

/// Counts for ever, so that a check made after the run would never be reached.
const ENDLESS: &str = "top: ai $3, $3, 1\nbr top\n";

fn names(folder: &Scratch) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path("")).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

/// Sends the signal once the command has got as far as `is_busy` says.
fn interrupt(arguments: &[&str], (name, number): (&str, i32), is_busy: impl Fn() -> bool) {
    // This process may itself have been told to ignore the signal, and a child would inherit that.
    signal_hook::flag::register(number, Default::default()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cellsim"));
    let mut child = command.args(arguments).stderr(Stdio::piped()).spawn().unwrap();
    while !is_busy() {
        assert!(child.try_wait().unwrap().is_none(), "it ended by itself");
        std::thread::sleep(Duration::from_millis(5));
    }
    in_shell(&format!("kill -s {name} {}", child.id())).says(0, &[]);
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.signal(), Some(number));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("interrupted"));
}

#[test]
fn an_interrupted_write_leaves_the_earlier_file_and_nothing_else() {
    for signal in [("HUP", 1), ("INT", 2), ("TERM", 15)] {
        let folder = Scratch::default();
        let output = folder.write("b.dat", "earlier");
        let arguments = ["generate", "baskets", "--baskets", "5e7", "-o", &output];
        let is_growing = |name: &String| {
            std::fs::metadata(folder.path(name)).is_ok_and(|about| about.len() > 1 << 16)
        };
        interrupt(&arguments, signal, || names(&folder).iter().any(is_growing));
        assert_eq!(
            (names(&folder), folder.read("b.dat")),
            (vec!["b.dat".into()], "earlier".into())
        );
    }
}

#[test]
fn an_interrupted_recording_leaves_the_earlier_trace_beside_the_partial_one() {
    let folder = Scratch::default();
    let (trace, partial) = (folder.path("t"), folder.path("t.partial"));
    let (brief, endless) =
        (folder.write("brief.s", "stop 0x2000"), folder.write("endless.s", ENDLESS));
    let cycles = json(&["exec", &brief, "--trace", &trace])["cycles"].clone();
    let has_header = || std::fs::metadata(&partial).is_ok_and(|about| about.len() > 100);
    interrupt(&["exec", &endless, "--trace", &trace], ("INT", 2), has_header);
    assert_eq!(json(&["replay", &trace])["cycles"], cycles);
    cellsim(&["trace", "info", &partial]).says(0, &["partial"]);
    std::fs::set_permissions(&trace, PermissionsExt::from_mode(0o600)).unwrap();
    json(&["exec", &brief, "--spes", "2", "--trace", &trace]);
    assert_eq!(std::fs::metadata(&trace).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(json(&["replay", &trace])["spes"], 2);
    assert_eq!(names(&folder), ["brief.s", "endless.s", "t", "t.partial"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for arguments in [
        "generate baskets --baskets 5e7",
        "run task-partition --json",
        "run apriori --native",
        "machine show cell",
        "completions zsh",
        "man",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_cellsim"));
        let ended = command.args(arguments.split(' ')).stdout(writer).output().unwrap();
        assert!(ended.status.success() && ended.stderr.is_empty(), "{arguments}: {ended:?}");
    }
}

#[test]
fn a_full_disk_is_found_before_the_run_or_else_keeps_the_earlier_file() {
    let folder = Scratch::default();
    let (endless, earlier) = (folder.write("p.s", ENDLESS), folder.write("out", "earlier"));
    for (blocks, arguments) in [
        (0, format!("exec {endless} --dump 0:16={earlier}")),
        (0, format!("exec {endless} --trace {earlier}")),
        (0, format!("report all --full --out {}", folder.path(""))),
        (64, format!("generate baskets --baskets 1e6 -o {earlier}")),
    ] {
        in_shell(&format!("ulimit -f {blocks}; exec \"$CELLSIM\" {arguments}"))
            .says(1, &["be written"]);
        assert_eq!((folder.read("out"), names(&folder).len()), ("earlier".into(), 2));
    }
    if cfg!(target_os = "linux") {
        cellsim(&["exec", &endless, "--dump", "0:16=/dev/full"]).says(1, &["/dev/full"]);
        for arguments in ["machine show cell", "--help", "--version"] {
            in_shell(&format!("\"$CELLSIM\" {arguments} >/dev/full")).says(1, &["standard output"]);
        }
    }
}

#[test]
fn a_place_that_cannot_be_written_is_found_before_the_run() {
    let folder = Scratch::default();
    let (endless, kept) = (folder.write("p.s", ENDLESS), folder.write("kept", "earlier"));
    std::fs::set_permissions(&kept, PermissionsExt::from_mode(0o444)).unwrap();
    for (place, code, phrase) in [
        (folder.path("missing/out"), 2, "folder does not exist"),
        (folder.path(""), 2, "is a folder"),
        (kept, 1, "read-only"),
    ] {
        cellsim(&["exec", &endless, "--dump", &format!("0:16={place}")]).says(code, &[phrase]);
        cellsim(&["run", "mars", "matmul", "--size", "4096", "-o", &place]).says(code, &[phrase]);
    }
    cellsim(&["report", "all", "--full", "--out", &format!("{endless}/out")]).says(1, &["folder"]);
}

#[test]
fn a_replaced_file_keeps_its_permissions() {
    let folder = Scratch::default();
    let private = folder.write("b.dat", "earlier");
    std::fs::set_permissions(&private, PermissionsExt::from_mode(0o600)).unwrap();
    cellsim(&["generate", "baskets", "-o", &private]).says(0, &[]);
    assert_eq!(std::fs::metadata(&private).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let folder = Scratch::default();
    let (endless, trace) = (folder.write("p.s", ENDLESS), folder.path("t"));
    let script = format!(
        "trap '' HUP; \"$CELLSIM\" exec {endless} --trace {trace} &
        until [ -s {trace} ]; do sleep 0.01; done; kill -HUP $!; kill -TERM $!; wait $!"
    );
    in_shell(&script).says(128 + 15, &["interrupted"]);
}

#[test]
fn a_link_or_an_open_file_is_written_through() {
    let folder = Scratch::default();
    let (log, link) = (folder.write("log", "earlier\n"), folder.path("link"));
    std::os::unix::fs::symlink("target", &link).unwrap();
    for output in [link, format!("/dev/stdout >>{log}"), format!("/dev/fd/3 3>>{log}")] {
        in_shell(&format!("\"$CELLSIM\" generate baskets --baskets 1 --items 1 -o {output}"))
            .says(0, &[]);
    }
    assert_eq!(
        (folder.read("target"), folder.read("log")),
        ("1\n".into(), "earlier\n1\n1\n".into())
    );
}
