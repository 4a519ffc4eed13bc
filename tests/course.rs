//! The labs, marking and the profile.

pub mod common;

use common::{Scratch, cellsim, json};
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
    let names = labs.as_array().unwrap().iter().map(|lab| lab["name"].as_str().unwrap());
    for name in names.filter(|name| *name != "whole-program") {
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
        ("copied2.s", format!(".incbin \"{secret}\"\n"), "not-assembled"),
        ("dividing.s", "heq $3, $3, $3\n".into(), "fault"),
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

#[test]
fn advice_goes_away_and_the_run_is_faster_once_it_is_taken() {
    let folder = Scratch::default();
    let stream = |address: u32| {
        format!(
            "il $9, 50\ntop: ilhu $3, 1\nwrch $MFC_LSA, $3\niohl $3, {address}\nwrch $MFC_EAL, $3\nil $3, 16384\nwrch $MFC_Size, $3\nil $3, 0x40\nwrch $MFC_Cmd, $3\nil $3, 1\nwrch $MFC_WrTagMask, $3\nil $3, 2\nwrch $MFC_WrTagUpdate, $3\nrdch $3, $MFC_RdTagStat\nai $9, $9, -1\nbrnz $9, top\nstop 0x2000\n"
        )
    };
    let counting = |rounds: &str| {
        format!("rotqbyi $3, $3, 4\n{rounds}\ntop: ai $9, $9, -1\nbrnz $9, top\nstop 0x2000\n")
    };
    let straight = |body: &str| format!("{}stop 0x2000\n", body.repeat(2000));
    for (kind, spes, before, after) in [
        ("misaligned-dma", "1", stream(16), stream(0)),
        (
            "load",
            "2",
            counting("mpyi $9, $3, 500\nai $9, $9, 100\nai $9, $9, 0"),
            counting("il $9, 350"),
        ),
        (
            "dependency",
            "1",
            straight("a $3, $3, $3\na $3, $3, $3\n"),
            straight("a $3, $3, $3\na $4, $4, $4\n"),
        ),
        (
            "dual-issue",
            "1",
            straight("il $3, 1\nil $4, 1\nfsmbi $5, 1\nfsmbi $6, 1\n"),
            straight("il $3, 1\nfsmbi $5, 1\nil $4, 1\nfsmbi $6, 1\n"),
        ),
    ] {
        let [before, after] = [before, after].map(|source| {
            json(&["exec", &folder.write("advised.s", source), "--spes", spes, "--profile"])
        });
        let advises = |run: &Value| {
            run["advice"].as_array().unwrap().iter().any(|advice| advice["kind"] == kind)
        };
        assert!(
            advises(&before) && !advises(&after),
            "{kind}: {} {}",
            before["advice"],
            after["advice"]
        );
        assert!(after["cycles"].as_u64() < before["cycles"].as_u64(), "{kind}");
    }
}

#[test]
fn a_hardware_model_can_be_compared_by_hex_words_and_an_issue_log() {
    let folder = Scratch::default();
    let source = folder.write("pair.s", "il $3, 1\nlqd $4, 0($1)\na $5, $4, $3\nstop 0x2000\n");
    cellsim(&["asm", &source, "--hex", "-o", &folder.path("pair.hex")]).says(0, &[]);
    assert!(folder.read("pair.hex").starts_with("@0\n40800083\n34000084\n1800c205\n00002000\n"));

    let trace = folder.path("pair.trace");
    cellsim(&["exec", &source, "--trace", &trace, "--trace-detail", "0:1000"]).says(0, &[]);
    cellsim(&["trace", "export", &trace, "--format", "issues", "-o", &folder.path("log.csv")])
        .says(0, &[]);
    let log = folder.read("log.csv");
    let cycle_of = |event: &str| -> u64 {
        let row =
            log.lines().find(|row| row.contains(event)).unwrap_or_else(|| panic!("{event}: {log}"));
        row.split(',').next().unwrap().parse().unwrap()
    };
    assert_eq!(cycle_of("issue,even,il,"), cycle_of("issue,odd,lqd,"));
    assert_eq!(cycle_of("write-back,odd,lqd,"), cycle_of("issue,odd,lqd,") + 6);
    assert_eq!(cycle_of("issue,even,a,"), cycle_of("write-back,odd,lqd,"));
}

#[test]
fn a_right_answer_fails_without_its_last_wait_or_its_stop() {
    let folder = Scratch::default();
    let (lab, program) = (start_lab(&folder, "simd", true), "simd-true/program.s");
    let solution = folder.read(program);
    for (dropped, phrase) in [("wait", "under way"), ("stop    0x2000", "missing `stop")] {
        let (before, after) = solution.rsplit_once(dropped).unwrap();
        folder.write(program, [before, after].concat());
        let check = cellsim(&["lab", "check", &lab]);
        assert!(check.code == 1 && check.stdout.contains(phrase), "{}", check.stdout);
    }
}

#[test]
fn answers_learnt_from_the_check_earn_no_marks() {
    let folder = Scratch::default();
    let lab = start_lab(&folder, "first-dma", false);
    let wanted = |feedback: &str| {
        feedback
            .split("should be ")
            .skip(1)
            .map(|rest| rest[..rest.find(' ').unwrap()].to_owned())
            .collect::<Vec<_>>()
    };
    let learnt = wanted(&cellsim(&["lab", "check", &lab]).stdout);
    folder.write("class/a.s", "stop 0x2000\n");
    cellsim(&["grade", "first-dma", &folder.path("class"), "--out", &folder.path("marks")])
        .says(0, &[]);
    let marked = wanted(&folder.read("marks/feedback/a.s.txt"));
    assert!(
        marked.len() == 3 && marked.iter().all(|answer| !learnt.contains(answer)),
        "{marked:?}"
    );
}

#[test]
fn a_test_that_would_give_wrong_marks_is_refused() {
    let folder = Scratch::default();
    folder.write("class/a.s", SUM);
    for test in [
        "()",
        "(expect: (mailbox: Words([4294967296])))",
        "(expect: (mailbox: Floats([inf])))",
        "(cycle_budget: 9, points: NaN)",
        "(expect: (registers: {3: Words([])}))",
    ] {
        let spec = folder.write("a.ron", format!("(tests: [{test}])"));
        cellsim(&["grade", &spec, &folder.path("class"), "--out", &folder.path("marks")])
            .says(2, &["test 1"]);
    }
    for (spec, cause) in [
        ("(tests: [(expect: (memory: {16: Words([1]), 0x10: Words([2])}))])", "duplicate"),
        ("(format: 3, tests: [(expect: (novelty: Words([1])))])", "has format 3"),
    ] {
        cellsim(&[
            "grade",
            &folder.write("a.ron", spec),
            &folder.path("class"),
            "--out",
            &folder.path("marks"),
        ])
        .says(2, &[cause]);
    }
}

#[test]
fn a_students_source_is_marked_whatever_was_built_beside_it() {
    let folder = Scratch::default();
    folder.write("class/ann/program.s", SUM);
    folder.write("class/ann/program.elf", "old");
    let grade =
        |out| cellsim(&["grade", ASSIGNMENT, &folder.path("class"), "--out", &folder.path(out)]);
    grade("marks").says(0, &[]);
    assert_eq!(common::column(&folder.read("marks/marks.csv"), "points"), ["3"]);
    grade("class").says(2, &["holds the submissions"]);
}
