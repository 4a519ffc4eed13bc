//! A lecturer's own assignments, and the marking of what a class hands in.

pub mod common;

use common::{Scratch, cellsim, column, says_in_turn};
use serde_json::{Value, json};
use std::io::Write;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const TESTS: &str = "(tests: [(mailbox: [20, 22], expect: (mailbox: Words([42])))])";
const RIGHT: &[u8] = b"rdch $3, $ch29\nrdch $4, $ch29\na $3, $3, $4\nwrch $ch28, $3\nstop 0x2000\n";
const WRONG: &[u8] = b"stop 0x2000\n";

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each student of `marks.json`.
fn grade(folder: &Scratch, class: &str, options: &[&str]) -> Vec<Value> {
    let (tests, out) = (folder.write("a.ron", TESTS), folder.path("marks"));
    cellsim(&[&["grade", &tests, &folder.path(class), "--out", &out], options].concat())
        .says(0, &[]);
    let marks: Value = serde_json::from_str(&folder.read("marks/marks.json")).unwrap();
    marks["students"].as_array().unwrap().clone()
}

fn points(students: &[Value]) -> Vec<(&str, f64)> {
    students
        .iter()
        .map(|own| (own["student"].as_str().unwrap(), own["points"].as_f64().unwrap()))
        .collect()
}

fn all_text(folder: &str) -> String {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter(|own| own.file_type().is_file());
    files
        .map(|own| String::from_utf8_lossy(&std::fs::read(own.path()).unwrap()).into_owned())
        .collect()
}

#[test]
fn a_right_program_earns_its_marks_in_any_shape() {
    let folder = Scratch::default();
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    let mut header = tar::Header::new_gnu();
    header.set_size(RIGHT.len() as u64);
    tar.append_data(&mut header, "lab/program.s", RIGHT).unwrap();
    let utf16: Vec<u8> =
        [0xff, 0xfe].into_iter().chain(RIGHT.iter().flat_map(|byte| [*byte, 0])).collect();
    let litter =
        [("__MACOSX/lab/._program.s", WRONG), ("lab/.DS_Store", b"\0"), ("lab/program.s", RIGHT)];
    let shapes: [(&str, &[u8]); 21] = [
        ("a.s", RIGHT),
        ("b/lab 1/final/program.s", RIGHT),
        ("c.zip", &zip(&[("program.s", RIGHT)])),
        ("d/Program.S.TXT", RIGHT),
        ("e/program.s", RIGHT),
        ("e/program - Copy.s", WRONG),
        ("f/program.s", WRONG),
        ("f/program (1).s", RIGHT),
        ("g/outer.ZIP", &zip(&[("inner.zip", &zip(&litter))])),
        ("h.tar.gz", &tar.into_inner().unwrap().finish().unwrap()),
        ("i/program.s", RIGHT),
        ("i/report.pdf", b"%PDF-"),
        ("i/program.s~", WRONG),
        ("j/answer.txt", &utf16),
        ("k.zip", &zip(&[("work\\program.asm", RIGHT)])),
        ("l.s", WRONG),
        ("l (2).s", RIGHT),
        ("m/part-1.s", RIGHT),
        ("m/part-2.s", WRONG),
        ("Thumbs.db", b"\0"),
        ("names.csv", b"a,b\n"),
    ];
    shapes.iter().for_each(|(name, bytes)| _ = folder.write(&format!("class/{name}"), bytes));
    let students = grade(&folder, "class", &[]);
    assert!(
        students.len() == 13 && points(&students).iter().all(|own| own.1 == 1.0),
        "{:?}",
        points(&students)
    );
    let chose: String = students
        .iter()
        .filter(|own| own["notes"] != json!([]))
        .map(|own| &own["student"].as_str().unwrap()[..1])
        .collect();
    assert_eq!(chose, "efjlm");
    says_in_turn(
        &folder.read("marks/feedback/e.txt"),
        &["program.s earns 1", "program - Copy.s earns 0"],
    );
}

#[test]
fn downloads_of_moodle_and_canvas_give_their_grade_sheets() {
    let folder = Scratch::default();
    let moodle = zip(&[
        ("Lab 1/Zoë O'Neil_11_assignsubmission_file_/work.zip", &zip(&[("program.s", RIGHT)])),
        ("Lab 1/Zoë O'Neil_11_assignsubmission_onlinetext_/onlinetext.html", b"<p>Done"),
        ("Lab 1/Jo Li_12_assignsubmission_file_program.s", WRONG),
        ("Lab 1/Jo Li_13_assignsubmission_file/program.s", RIGHT),
        ("Lab 1/index.html", b""),
    ]);
    folder.write("downloads/moodle.zip", moodle);
    for given in ["downloads", "downloads/moodle.zip"] {
        assert_eq!(
            points(&grade(&folder, given, &[])),
            [("Jo Li", 0.0), ("Jo Li", 1.0), ("Zoë O'Neil", 1.0)]
        );
    }
    let sheet = folder.read("marks/moodle.csv");
    assert_eq!(
        column(&sheet, "Identifier"),
        ["Participant 12", "Participant 13", "Participant 11"]
    );
    assert_eq!(column(&sheet, "Grade"), ["0", "1", "1"]);
    assert_eq!(std::fs::read_dir(folder.path("marks/feedback")).unwrap().count(), 3);

    let canvas = zip(&[
        ("leeann_7_900_program.s", WRONG),
        ("leeann_LATE_7_1001_program-1.s", RIGHT),
        ("van_der_berg_8_950_my_lab.s", RIGHT),
        ("van_der_berg_8_960_my_lab-1.s", WRONG),
    ]);
    folder.write("canvas.zip", canvas);
    folder.write("marks/feedback/my own notes.txt", "kept");
    let students = grade(&folder, "canvas.zip", &["--column", "Lab 1 (55)"]);
    let sheet = "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (55)\nPoints Possible,,,,,1\nleeann,7,,,,1\nvan_der_berg,8,,,,0\n";
    assert_eq!(folder.read("marks/canvas.csv"), sheet);
    assert_eq!(
        students[1]["notes"],
        json!(["my_lab-1.s was handed in after my_lab.s, and replaces it"])
    );
    // Moodle's students have withdrawn, as it were.
    assert!(
        !all_text(&folder.path("marks")).contains("Neil")
            && folder.read("marks/feedback/my own notes.txt") == "kept"
    );
    assert!(!std::fs::exists(folder.path("marks/moodle.csv")).unwrap());
}

#[test]
fn an_archive_stays_within_its_folder_and_its_limits_and_no_zero_is_silent() {
    let folder = Scratch::default();
    let outside = folder.path("escaped.s");
    let deep = (0..6).fold(zip(&[("program.s", RIGHT)]), |inner, _| zip(&[("in.zip", &inner)]));
    folder.write("class/a.zip", zip(&[("../../../../escaped.s", RIGHT), (&outside, RIGHT)]));
    folder.write("class/b.zip", deep);
    folder.write("class/c.zip", zip(&[("program.s", RIGHT), ("zeros", &vec![0; 129 << 20])]));
    folder.write("class/d.zip", "no zip");
    folder.write("class/e/work.rar", "Rar!");
    folder.write("class/e/notes.docx", "PK");
    let students = grade(&folder, "class", &[]);
    assert!(!std::fs::exists(outside).unwrap() && students[0]["points"] == 1.0);
    for (student, why) in students[1..].iter().zip([
        "nest only 4 deep",
        "128 MiB",
        "could not be unpacked",
        "e/notes.docx, e/work.rar",
    ]) {
        assert!(
            student["points"] == 0.0 && student["notes"].to_string().contains(why),
            "{student}"
        );
    }
}

#[test]
fn a_new_assignment_is_sound_and_its_export_holds_no_secret() {
    let folder = Scratch::default();
    let [own, public, work] = ["own", "public", "work"].map(|name| folder.path(name));
    cellsim(&["lab", "new", &own]).says(0, &[]);
    cellsim(&["lab", "check", &own]).says(0, &[]);
    cellsim(&["lab", "new", &own]).says(2, &["would be lost"]);
    cellsim(&["lab", "export", &own, "--out", &own]).says(2, &["did not write"]);
    cellsim(&["lab", "export", &own, "--out", &public]).says(0, &[]);
    cellsim(&["lab", "start", &own, "--out", &work]).says(0, &[]);
    for secret in ["0x10203", "negative", "-7", "never spread"] {
        assert!(
            all_text(&own).contains(secret)
                && !(all_text(&public) + &all_text(&work)).contains(secret),
            "{secret}"
        );
    }
    cellsim(&["lab", "start", &public, "--solution", "--out", &folder.path("no")])
        .says(2, &["without that solution"]);

    folder.write("work/program.s", folder.read("own/wrong/first-lane-only.s"));
    let check =
        cellsim(&["lab", "check", &work]).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    says_in_turn(&check, &["0x20000 expected 31 32 33 34 actual 31 2 3 4 ^ ^ ^", "0 of 3 points"]);
    folder.write("work/program.s", folder.read("own/solution/program.s"));
    for options in [
        &[][..],
        &["--assignment", &public],
        &["--assignment", &format!("{ROOT}/tests/fixtures/assignment-2")],
    ] {
        cellsim(&[&["lab", "check", &work], options].concat()).says(0, &[]);
    }
    cellsim(&[
        "grade",
        &own,
        &folder.path("work/program.s"),
        "--single",
        "--out",
        &folder.path("out"),
    ])
    .says(0, &[]);
    let results: Value = serde_json::from_str(&folder.read("out/results.json")).unwrap();
    let last = &results["tests"][3];
    assert_eq!(
        json!([results["score"], last["max_score"], last["visibility"]]),
        json!([5.0, 2.0, "after_published"])
    );

    folder.write("own/wrong/right.s", folder.read("own/solution/program.s"));
    let check = cellsim(&["lab", "check", &own]);
    assert!(check.code == 1 && check.stdout.contains("wrong/right.s PASSES"), "{}", check.stdout);
}

#[test]
fn input_files_reach_the_program_and_no_other_file_does() {
    let folder = Scratch::default();
    cellsim(&["lab", "new", &folder.path("own"), "--from", "first-dma"]).says(0, &[]);
    folder.write("own/inputs/a.bin", "sixteen letters.");
    let check = |data: &str| {
        let test = format!(
            "(memory: {{0x10000: {data}}}, expect: (memory: {{0x100000: Words([0x73697874])}}))"
        );
        folder.write(
            "own/assignment.ron",
            format!("(format: 2, failing_warnings: [\"dma-race\"], tests: [{test}])"),
        );
        cellsim(&["lab", "start", &folder.path("own"), "--solution", "--out", &folder.path("work")])
    };
    check("File(\"../secret\")").says(2, &["no path within"]);
    check("File(\"inputs/b.bin\")").says(2, &["test 1", "inputs/b.bin"]);
    check("Random(count: 99999999999, low: 0, high: 1)").says(2, &["limit"]);
    check("File(\"inputs/a.bin\")").says(0, &[]);
    cellsim(&["lab", "check", &folder.path("work")]).says(0, &[]);
}

#[test]
fn one_buffer_fails_the_lab_on_overlap_and_is_slower_too() {
    let Some(case) = common::shared("cases/lab-single-buffer/single.s") else { return };
    let folder = Scratch::default();
    folder.write("program.s", std::fs::read(case).unwrap());
    let check = cellsim(&["lab", "check", &folder.path(""), "--assignment", "double-buffering"]);
    says_in_turn(&check.stdout, &["wrong method", "overlap of transfers with computing is 0."]);
    assert!(common::json(&["exec", &folder.path("program.s")])["cycles"].as_u64() > Some(120_000));
}

#[test]
fn explain_gives_the_latency_of_the_chosen_machine() {
    let explain = |words: &[&str]| cellsim(&[&["explain"], words].concat());
    says_in_turn(&explain(&["DFMA"]).stdout, &["dfma rt, ra, rb", "even pipe (0), latency 13"]);
    says_in_turn(
        &explain(&["spu_madd", "--machine", "qs22"]).stdout,
        &["fma: even", "dfma: even pipe (0), latency 9"],
    );
    says_in_turn(&explain(&["$ch29"]).stdout, &["rdch rt, $SPU_RdInMbox"]);
    explain(&["shuffb"]).says(2, &["did you mean `shufb`"]);
}

#[test]
fn an_assignment_that_its_own_solution_fails_is_not_exported() {
    let (folder, tests) = (Scratch::default(), "sums/assignment.ron");
    cellsim(&["lab", "new", &folder.path("sums")]).says(0, &[]);
    folder.write(tests, folder.read(tests).replace("33, 34", "33, 35"));
    cellsim(&["lab", "export", &folder.path("sums"), "--out", &folder.path("out")])
        .says(2, &["fails a test"]);
}
