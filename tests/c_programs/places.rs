//! Faults, races, deadlocks, profiles and traces name the user's own line of C.

use crate::{place, project, within};

const MISTAKES: &str = r#"#include <spu_mfcio.h>
#include <string.h>

char buffer[256] __attribute__((aligned(128))), copy[256];
volatile int size = 200;

static inline void fetch(int bytes)
{
    mfc_get(buffer, 0x10000, bytes, 1, 0, 0); // get
}

int deep(int n) { volatile char frame[4096]; frame[0] = n; return deep(n + 1) + frame[1]; } // deep

int main(unsigned long long id, unsigned long long mistake)
{
    switch (mistake) {
    case 1:
        fetch(size);
        break;
    case 2:
        fetch(256);
        memcpy(copy, buffer, size); // race in the library
        break;
    case 3:
        if (id == 0)
            return spu_read_in_mbox(); // mail
        return spu_read_signal1(); // signal
    case 4:
        return deep(0);
    case 5:
        if (id == 0) {
            memset(buffer, 1, size); // visited
            spu_writech(SPU_WrDec, 100000);
            while (spu_readch(SPU_RdDec) > 99900)
                ;
        } else {
            for (volatile int i = 0; i < 50; i++)
                ;
            mfc_get(buffer, 0xf0000000u + (unsigned)buffer, 128, 1, 0, 0); // visit
            mfc_write_tag_mask(2);
            mfc_read_tag_status_all();
        }
    }
    return 0;
}
"#;

#[test]
fn each_mistake_names_the_innermost_line_of_every_core_involved() {
    let folder = project(&[("src/m.c", MISTAKES)]);
    let at = |mark, function| format!("{} in {function}", place("src/m.c", MISTAKES, mark));
    let cases = [
        ("1", 3, vec![at("// get", "fetch")]),
        ("2", 3, vec![at("// race in", "main, inside memcpy"), at("// get", "fetch")]),
        ("3 --spes 2", 4, vec![at("// mail", "main"), at("// signal", "main")]),
        ("4", 3, vec![at("// deep", "deep")]),
        (
            "5 --spes 2",
            3,
            vec![at("// visited", "main, inside memset"), at("0); // visit", "main")],
        ),
    ];
    for level in ["-O0", "-O2"] {
        within(&folder, &format!("cc {level} src/m.c")).says(0, &[]);
        for (mistake, code, places) in &cases {
            let ran = within(&folder, &format!("cellsim exec a.out --strict --argp {mistake}"));
            ran.says(*code, &places.iter().map(String::as_str).collect::<Vec<_>>());
            assert!(
                !ran.stderr.contains(".h:") && !ran.stderr.contains("warning"),
                "{}",
                ran.stderr
            );
        }
    }
}

#[test]
fn a_fault_in_the_users_assembly_names_its_line() {
    let main = "void halt(void);\nint main(void) { halt(); return 0; }\n";
    let folder =
        project(&[("p.c", main), ("h.s", ".global halt\nhalt: il $3, 0\nheqi $3, $3, 0\nbi $0\n")]);
    within(&folder, "cc p.c h.s && cellsim exec a.out").says(3, &["h.s:3:"]);
}

const WORK: &str = r#"#include <spu_mfcio.h>
volatile unsigned divisor = 7, sum;

static void hot(void)
{
    for (unsigned i = 0; i < 300; i++)
        sum += (i << 20) / divisor; // divides
}

int main(void)
{
    hot();
    spu_write_out_mbox(sum); // sends
    return 0;
}
"#;

#[test]
fn a_profile_and_a_trace_speak_of_lines_and_functions() {
    let folder = project(&[("w.c", WORK)]);
    let run = within(&folder, "cellsim exec w.c --profile --json --trace t --trace-detail 0:300")
        .json_after(0);
    let (lines, divides) = (run["profile"].as_array().unwrap(), place("w.c", WORK, "// divides"));
    assert_eq!(lines[0]["place"], format!("{divides} in hot, inside __udivsi3"));
    assert_eq!(lines[0]["function"], "__udivsi3");
    let counted: u64 = lines.iter().map(|line| line["instructions"].as_u64().unwrap()).sum();
    assert_eq!(counted, run["cores"][1]["instructions"]);
    let advice = run["advice"].to_string();
    assert!(advice.contains(&divides) && !advice.contains("hbrr"), "{advice}");
    let text =
        within(&folder, "cellsim exec w.c --profile; cellsim trace export t --format issues -o -")
            .stdout;
    assert!(
        text.contains("\nFunction ") && text.contains(&format!(",{divides} in hot\n")),
        "{text}"
    );
}

#[test]
fn damaged_debugging_information_never_stops_a_program_from_loading() {
    let folder = project(&[("p.c", include_str!("../fixtures/shapes.c"))]);
    within(&folder, "cc -g p.c").says(0, &[]);
    let elf = std::fs::read(folder.path("a.out")).unwrap();
    let sound = cellsim_toolchain::read_elf("p", &elf).unwrap();
    let range_of = |section: &Vec<u8>| {
        elf.windows(section.len()).position(|own| own == section).map(|at| at..at + section.len())
    };
    let ranges: Vec<_> =
        sound.dwarf.values().filter(|own| !own.is_empty()).filter_map(range_of).collect();
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..300 {
        let mut damaged = elf.clone();
        for _ in 0..random.usize(1..6) {
            let section = random.choice(&ranges).unwrap().clone();
            damaged[random.usize(section)] = random.u8(..);
        }
        let image = cellsim_toolchain::read_elf("p", &damaged).unwrap();
        assert_eq!(image.sections, sound.sections);
        let (options, launch) = (
            cellsim_core::Options::simulated(Default::default(), 1),
            cellsim_core::exec::Launch::new(image.into()),
        );
        let mut debugger = cellsim_course::Debugger::new(options, launch, Vec::new(), Vec::new());
        for command in [
            "break scale",
            "run",
            "next",
            "backtrace",
            "info locals",
            "print *s",
            "ptype box",
            "print grid",
            "whatis zeros",
            "finish",
        ] {
            assert!(debugger.command(command).is_some());
        }
    }
}

#[test]
fn the_stack_overflows_into_the_heap_and_past_address_0() {
    let text = r#"#include <stdlib.h>
        volatile int size = 70000;
        int deep(int n) { volatile int x[1000]; x[n] = n; return n ? deep(n - 1) + x[n] : 0; } // deep
        int main(unsigned long long id, unsigned long long which) {
            char *volatile heap = which < 2 ? malloc(200000) : 0;
            if (which == 1) free(heap);
            if (which < 2) return deep(25) != 325;
            volatile int x[which == 2 ? size : 1 << 30 | size >> 16]; // array
            return x[0] = 0;
        }"#;
    let folder = project(&[("s.c", text)]);
    let run = |which| within(&folder, &format!("cellsim exec s.c --argp {which}"));
    run(0).says(3, &[&place("s.c", text, "// deep"), "stack overflow", "the heap ends"]);
    assert!(run(1).stdout.contains("exit status 0"));
    run(2).says(3, &[&place("s.c", text, "// array"), "past address 0", "needs at least 280"]);
    run(3).says(3, &["stack overflow"]);
}

#[test]
fn optimised_code_names_a_broken_rule_and_the_line_of_a_polling_loop() {
    let poll =
        "#include <spu_mfcio.h>\nint main(void) {\nwhile (!spu_stat_in_mbox());\nreturn 1; }";
    let folder = project(&[("poll.c", poll), ("rule.c", "int main(void) { int *p; *p = 3; }")]);
    within(&folder, "cellsim exec poll.c").says(4, &["poll.c:3 in main"]);
    within(&folder, "cellsim exec rule.c").says(3, &["rule.c:1", "rule of C", "-O0 -Wall"]);
}

#[test]
fn functions_that_share_a_line_or_nest_keep_their_names() {
    let text = "static int f(int d) { return 3 / d; } static int g(int x) { return x * 7; }
        int main(unsigned long long zero, unsigned long long which) {
            auto next = [](int x) { return x + 1; };
            return which ? f(zero) + g(zero) : next(which + 8) / (int)zero;
        }";
    let folder = project(&[("n.cpp", text)]);
    for level in ["-O0", "-O2"] {
        let run = |which| within(&folder, &format!("cellsim exec n.cpp {level} --argp {which}"));
        run(1).says(3, &["n.cpp:1 in f,"]);
        run(0).says(3, &["n.cpp:4 in main,"]);
    }
}

#[test]
fn traces_name_the_lines_of_transfers_mail_and_waits() {
    let text = "#include <spu_mfcio.h>
        char buffer[16384] __attribute__((aligned(128)));
        int main(void) {
            mfc_get(buffer, 0x10000, sizeof buffer, 1, 0, 0);
            mfc_write_tag_mask(2);
            mfc_read_tag_status_all();
            spu_write_out_mbox(7);
        }";
    let folder = project(&[("t.c", text)]);
    let script = "cellsim exec t.c --trace t.trace --profile && cellsim replay t.trace &&
        for form in csv perfetto; do cellsim trace export t.trace --format $form -o t.$form; done";
    let ran = within(&folder, script);
    ran.says(0, &[]);
    assert!(
        ran.stdout.contains("_start, in the library") && !ran.stdout.contains("_start+"),
        "{}",
        ran.stdout
    );
    let (table, events) = (folder.read("t.csv"), folder.read("t.perfetto"));
    for (kind, line) in [("dma,", 4), ("wait,", 6), ("mail,", 7)] {
        let place = format!("t.c:{line} in main");
        assert!(table.lines().any(|row| row.starts_with(kind) && row.ends_with(&place)), "{table}");
        assert!(events.contains(&format!("\"place\":\"{place}\"")), "{events}");
    }
}
