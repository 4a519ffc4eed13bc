//! The labs and marking, in C.

use crate::common::{column, has_tool, json};
use crate::{project, within};

#[test]
fn in_every_lab_only_the_solutions_pass_and_in_c_with_room_to_spare() {
    let (folder, labs) = (project(&[]), json(&["lab", "list"]));
    for lab in labs.as_array().unwrap() {
        let name = lab["name"].as_str().unwrap();
        if name == "whole-program" && !has_tool("make") {
            continue;
        }
        let check = within(
            &folder,
            &format!("cellsim lab new {name} --from {name} >&2 && cellsim lab check {name}"),
        );
        assert!(check.code == 0 && check.stdout.contains("\nwrong/"), "{name}: {}", check.stdout);
        let in_c = check
            .stdout
            .lines()
            .find(|line| line.starts_with("solution/") && !line.contains(".s "));
        let cycles = in_c.map(|line| line.split(' ').nth_back(1).unwrap().parse::<f64>().unwrap());
        assert!(
            cycles <= lab["cycle_budget_in_c"].as_f64().map(|budget| 0.95 * budget),
            "{name}: {cycles:?}"
        );
    }
    within(&folder, "cellsim lab start dual-issue --c --out none").says(2, &["no form in C"]);
}

#[test]
fn a_check_shows_the_warnings_of_either_language() {
    let folder = project(&[]);
    within(&folder, "cellsim lab start simd --out .").says(0, &[]);
    folder.write("program.s", "lqd $3, 17($1)\nstop 0x2000\n");
    assert!(within(&folder, "cellsim lab check .").stdout.starts_with("warning: "));
    folder.write("program.c", "int main(void) {\n  char c = 1000;\n  return c;\n}\n");
    let check = within(&folder, "touch -t 202001010000 program.s; cellsim lab check .");
    check.says(1, &["Checking ./program.c"]);
    assert!(check.stdout.starts_with("./program.c:2:12: warning: "), "{}", check.stdout);
}

const ASSIGNMENT: &str = "(tests: [(mailbox: [20, 22], expect: (mailbox: Words([42])))])";
const SUM: &str = "#include <spu_mfcio.h>\nint main(void) { spu_write_out_mbox(spu_read_in_mbox() + spu_read_in_mbox()); }\n";

/// Grades a class, checks each outcome, and gives all the feedback.
fn grade(class: &[(&str, String, &str)], options: &str) -> String {
    let folder = project(&[
        ("a.ron", ASSIGNMENT),
        ("secret.h", "#error private words\n"),
        ("class/z/right.c", SUM),
    ]);
    for (name, text, _) in class {
        folder.write(&format!("class/{name}"), text.replace("SECRET", &folder.path("secret.h")));
    }
    within(&folder, &format!("CPATH=$PWD cellsim grade a.ron class {options}")).says(0, &[]);
    let feedback = within(&folder, "cat marks/feedback/*").stdout;
    let wanted: Vec<_> = class.iter().map(|(.., outcome)| *outcome).chain(["passed"]).collect();
    assert_eq!(column(&folder.read("marks/marks.csv"), "test 1"), wanted, "{feedback}");
    feedback
}

#[test]
fn a_submission_sees_no_file_but_our_headers() {
    let sees = |test| format!("#if {test}\n#error seen\n#endif\n{SUM}");
    let class = [
        ("a.c", "#include \"SECRET\"\n".into(), "not-assembled"),
        ("b.c", "#include \"z/right.c\"\n".into(), "not-assembled"),
        ("c.c", "#include <secret.h>\n".into(), "not-assembled"),
        ("d.c", "#include <../lib/crt0.s>\n".into(), "not-assembled"),
        ("e.c", format!("char text[] = {{\n#embed \"SECRET\"\n}};\n{SUM}"), "not-assembled"),
        ("f.c", format!("__asm__(\".incbin \\\"SECRET\\\"\");\n{SUM}"), "not-assembled"),
        (
            "g.c",
            format!("void f(void) {{ __asm__(\".include \\\"SECRET\\\"\"); }}\n{SUM}"),
            "not-assembled",
        ),
        (
            "h.c",
            sees("__has_include(\"SECRET\") || __has_include(\"a.c\") || __has_include(\"a.ron\")"),
            "passed",
        ),
        (
            "i.c",
            "#line 1 \"SECRET\"\nint main(void) { __asm__(\"bad\"); }\n".into(),
            "not-assembled",
        ),
        ("j.c", "#line 1 \"SECRET\"\nint main(void) { return none; }\n".into(), "not-assembled"),
    ];
    let feedback = grade(&class, "");
    assert!(!feedback.contains("private words"), "{feedback}");
}

#[test]
fn a_submission_cannot_stall_or_flood_the_batch() {
    let tower = |base: &str, top: &str| {
        let level = |n| format!("#define M{} M{n} M{n} M{n} M{n} M{n} M{n} M{n} M{n}\n", n + 1);
        format!("#define M0 {base}\n{}{top}\n", (0..12).map(level).collect::<String>())
    };
    let class = [
        ("a.c", tower("", "M12"), "not-assembled"),
        (
            "b.c",
            "char huge[1 << 26] = {[(1 << 26) - 1] = 1};\nint main(void) { return huge[5]; }\n"
                .into(),
            "not-assembled",
        ),
        ("c.c", tower("1 == 2;", &format!("void f(void) {{ M3 }}\n{SUM}")), "passed"),
        ("d.c", format!("__asm__(\".rept 1000000000\\nnop\\n.endr\");\n{SUM}"), "not-assembled"),
        ("e.c", "int main(void) { for (;;); }\n".into(), "cycle-limit"),
    ];
    let feedback = grade(&class, "--compile-seconds 1");
    assert!(feedback.contains("run out of time") && feedback.len() < 100_000, "{feedback:.2000}");
}
