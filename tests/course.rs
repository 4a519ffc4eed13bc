//! The labs, marking, the debugger and the profile.

pub mod common;

use common::{Scratch, cellsim, cellsim_with_input, json};
use serde_json::Value;

const ASSIGNMENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/assignment-1.ron");
const SUM: &str = "rdch $3, $SPU_RdInMbox\nrdch $4, $SPU_RdInMbox\na $3, $3, $4\nwrch $SPU_WrOutMbox, $3\nstop 0x2000\n";

fn start_lab(folder: &Scratch, name: &str, solved: bool) -> String {
    let out = folder.path(&format!("{name}-{solved}"));
    let solution: &[&str] = if solved { &["--solution"] } else { &[] };
    cellsim(&[&["lab", "start", name, "--out", &out], solution].concat()).says(0, &[]);
    out
}

#[test]
fn every_starter_fails_and_every_solution_passes() {
    let (folder, labs) = (Scratch::default(), json(&["lab", "list"]));
    assert!(labs.as_array().unwrap().len() >= 8);
    for name in labs.as_array().unwrap().iter().map(|lab| lab["name"].as_str().unwrap()) {
        for solved in [false, true] {
            let check = cellsim(&["lab", "check", &start_lab(&folder, name, solved)]);
            assert_eq!(check.code, i32::from(!solved), "{name}: {}", check.stdout);
            assert!(!check.stdout.contains("not assembled"), "{name}: {}", check.stdout);
        }
    }
}

#[test]
fn a_fixed_answer_fails_and_a_students_work_is_not_overwritten() {
    let folder = Scratch::default();
    let lab = start_lab(&folder, "race-and-deadlock", false);
    folder.write(
        "race-and-deadlock-false/program.s",
        "il $3, 256\nwrch $SPU_WrOutMbox, $3\nstop 0x2000\n",
    );
    let check = cellsim(&["lab", "check", &lab]);
    assert!(check.code == 1 && check.stdout.contains("wrong answer"), "{}", check.stdout);
    cellsim(&["lab", "start", "simd", "--out", &lab]).says(2, &["would be lost"]);
}

#[test]
fn a_bad_submission_costs_only_its_own_marks() {
    let folder = Scratch::default();
    let secret = folder.write("secret.s", SUM);
    let submissions = [
        ("=right.s", SUM.to_owned(), "passed"),
        ("copied.s", format!(".include \"{secret}\"\n"), "not-assembled"),
        ("endless.s", "top: br top\n".into(), "cycle-limit"),
        ("huge.s", "nop\n".repeat(300_000), "not-assembled"),
        ("waiting.s", format!("rdch $9, $SPU_RdInMbox\n{SUM}"), "deadlock"),
        ("wrong.s", SUM.replace("a $3", "sf $3"), "wrong-answer"),
    ];
    for (name, text, _) in &submissions {
        folder.write(&format!("class/{name}"), text);
    }
    cellsim(&["grade", ASSIGNMENT, &folder.path("class"), "--out", &folder.path("marks")])
        .says(0, &[]);
    let marks: Value = serde_json::from_str(&folder.read("marks/marks.json")).unwrap();
    for (index, (name, _, outcome)) in submissions.iter().enumerate() {
        let student = &marks["students"][index];
        assert_eq!(student["tests"][0]["outcome"], *outcome, "{name}");
        assert_eq!(student["points"], if index == 0 { 3.0 } else { 0.0 }, "{name}");
    }
    assert!(folder.read("marks/marks.csv").contains("\n'=right.s,3,3,passed,passed"));
    assert!(folder.read("marks/feedback/wrong.s.txt").contains("should be 42"));
}

#[test]
fn the_debugger_goes_forwards_and_backwards() {
    let folder = Scratch::default();
    let source = "_start: il $4, 0\nil $5, 3\ntop: ai $4, $4, 10\nagain: ai $5, $5, -1\nbrnz $5, top\nstop 0x2000\n";
    let script = "break again\nrun\np/d $4\nc\nc\np/d $4\nreverse-continue\np/d $4\nreverse-step\np/d $4\nstep\nprint/d $4\n";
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
fn taking_the_advice_saves_most_of_the_cycles_at_stake() {
    let folder = Scratch::default();
    for (lab, kind) in
        [("branches", "branch"), ("double-buffering", "dma-overlap"), ("dma-lists", "small-dma")]
    {
        let profile = |solved| {
            json(&["exec", &format!("{}/program.s", start_lab(&folder, lab, solved)), "--profile"])
        };
        let (before, after) = (profile(false), profile(true));
        let at_stake = |run: &Value| {
            let advice =
                run["advice"].as_array().unwrap().iter().find(|advice| advice["kind"] == kind);
            advice.map_or(0, |advice| advice["cycles_at_stake"].as_u64().unwrap())
        };
        let saved = before["cycles"].as_u64().unwrap() - after["cycles"].as_u64().unwrap();
        assert!(
            at_stake(&after) < at_stake(&before) && 2 * saved > at_stake(&before),
            "{lab}: saved {saved}: {}",
            before["advice"]
        );
    }
}

#[test]
fn completions_and_the_man_page_name_the_commands() {
    for arguments in [&["completions", "bash"][..], &["man"]] {
        assert!(cellsim(arguments).stdout.contains("replay"));
    }
}
