//! `cellsim cc`, and C as the program of other commands.

use crate::common::{Ran, column, says_in_turn};
use crate::{project, within};

const MAIN: &str = r#"#include <stdio.h>
#include "parts.h"
int main(void)
{
    printf("%d %d %d\n", twice(START), add_three(1), from_macro());
}
"#;
const PARTS: &str = "int twice(int), add_three(int), from_macro(void);\n";
const TWICE: &str = r#"template <class T> static T sum(T a, T b) { return a + b; }
extern "C" int twice(int x) { return sum(x, x); }
"#;

#[track_caller]
fn prints(ran: &Ran, text: &str) {
    assert!(ran.code == 0 && ran.stdout.contains(text), "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn a_makefiles_commands_build_a_program_of_four_languages() {
    let folder = project(&[
        ("src/main.c", MAIN),
        ("include/parts.h", PARTS),
        ("twice.cpp", TWICE),
        ("three.s", ".global add_three\nadd_three: ai $3, $3, 3\nbi $0\n"),
        (
            "macro.S",
            "#define VALUE (START + 1)\n.global from_macro\nfrom_macro: il $3, VALUE\nbi $0\n",
        ),
    ]);
    let script = r#"set -e
        FLAGS="-W -Wall -Winline -Wno-main -Werror -std=gnu99 -O3 -funroll-loops -fmodulo-sched -mdual-nops
               --param max-unroll-times=4 -march=cell -mea32 -I include -DSTART=20"
        cc $FLAGS -MD -MP -c src/main.c twice.cpp three.s macro.S
        cc $FLAGS -S src/main.c -o main.s
        mkdir lib; ar rcS lib/libparts.a twice.o three.o
        cc -o one main.o macro.o -Llib -Wl,-N,--start-group -lparts -Wl,--end-group -lm -lsimdmath -lmisc
        cc main.s twice.o three.s macro.o -o two
        cellsim exec one; cellsim exec two"#;
    let ran = within(&folder, script);
    assert_eq!((ran.code, &ran.stderr[..]), (0, ""));
    assert_eq!(ran.stdout.matches("40 4 21\nspe0: stop 0x2000").count(), 2, "{}", ran.stdout);
    assert!(folder.read("main.d").starts_with("main.o: src/main.c include/parts.h\n"));
    assert!(folder.read("main.s").contains("printf(\"%d %d %d"), "the C stands beside its code");
}

#[test]
fn the_preprocessor_and_standard_input_work_as_with_gcc() {
    let folder = project(&[("p.c", MAIN), ("parts.h", PARTS), ("first.h", "#define START 11\n")]);
    prints(
        &within(&folder, "cc -E -P -include first.h p.c"),
        "int main(void)\n{\n    printf(\"%d %d %d\\n\", twice(11)",
    );
    prints(&within(&folder, "cc -MM p.c"), "p.o: p.c parts.h\n");
    let script = "echo 'int main() { return sizeof(char) + sizeof 0 + sizeof(true); }' | cc -x c++ - && cellsim exec a.out";
    prints(&within(&folder, script), "exit status 6");
}

#[test]
fn every_files_errors_are_shown_and_no_output_is_damaged() {
    let folder = project(&[
        ("a.c", "int a(void) {\n  return b +;\n}\n"),
        ("b.c", "\n\nint main(void) { c = 1; }\n"),
        ("out", "old"),
    ]);
    within(&folder, "cc a.c b.c -o out").says(2, &["a.c:2:", "b.c:3:"]);
    folder.write("c.c", "int missing(void);\nint main(void) {\n  return missing() + 1;\n}\n");
    within(&folder, "cc c.c -o out").says(2, &["missing", "c.c:3"]);
    within(&folder, "cc c.c -S -o c.c").says(2, &["would be lost"]);
    assert_eq!(folder.read("out"), "old");
}

#[test]
fn only_main_may_end_without_a_return() {
    let source = "int f(int x) {\n  if (x) return 1;\n}\nint main(unsigned long long id) {\n  if (id) return f(id);\n}\n";
    let ran = within(&project(&[("p.c", source)]), "cellsim exec p.c --spes 2");
    ran.says(0, &["p.c:3:1: warning"]);
    assert!(!ran.stderr.contains("p.c:6"), "{}", ran.stderr);
    says_in_turn(&ran.stdout, &["exit status 0", "exit status 1"]);
}

#[test]
fn what_cannot_be_done_is_refused_with_a_remedy() {
    let folder = project(&[
        ("p.c", "int main(void) { return 0; }\n"),
        ("p.s", "stop\n"),
        ("t.cpp", "void f() {\n throw 1;\n}\n"),
    ]);
    for (command, cause) in [
        ("cellsim cc p.c", "--spu"),
        ("cellsim cc --ppu -shared p.c", "static"),
        ("cc", "nothing to compile"),
        ("cc absent.c", "absent.c: cannot be opened"),
        ("cc p.c -o", "needs a value"),
        ("cc p.c -Oq", "-O0 to -O3"),
        ("cc p.c --frobnicate", "`--frobnicate` is no option"),
        ("cc p.c -fexceptions", "not supported"),
        ("cc p.c -Wl,-T,own.ld", "no script"),
        ("cc p.c -lspe2", "libspe2.a"),
        ("cc -c p.c p.s -o both.o", "one source"),
        ("cc -c t.cpp", "t.cpp:2:"),
        ("cellsim exec p.s -O3", "is not C"),
    ] {
        within(&folder, command).says(2, &[cause]);
    }
}

#[test]
fn a_source_is_read_however_it_was_saved() {
    let source = "#include \"n.h\"\r\nint main(void) {\r\n  return N + 1 / ZERO;\r\n}\r\n";
    let folder = project(&[("my files/n.h", "#define N 5\n#define ZERO 2\n")]);
    let wide: Vec<u8> =
        format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.write("my files/wide.c", wide);
    folder.write("my files/marked.c", format!("\u{feff}{source}"));
    let script = "gzip -k 'my files/marked.c'; for f in wide.c marked.c marked.c.gz; do cellsim exec \"my files/$f\"; done";
    let ran = within(&folder, script);
    assert_eq!(ran.stdout.matches("exit status 5").count(), 3, "{}", ran.stderr);
}

const SUM: &str = r#"#include <spu_mfcio.h>
#include "step.h"
vec_float4 data[512];
int main(void)
{
    vec_float4 sum = spu_splats(0.0f);
    for (int i = 0; i < COUNT; i += STEP)
        sum = spu_add(sum, data[i]);
    return spu_extract(sum, 0) != 0;
}
"#;

#[test]
fn timing_names_each_inner_loop_and_disasm_shows_the_c() {
    let folder = project(&[("sum.c", SUM), ("step.h", "#define STEP 1\n")]);
    let timing = within(&folder, "cellsim timing sum.c -D COUNT=512");
    prints(&timing, "sum.c:");
    prints(&timing, "dependence");
    prints(&within(&folder, "cellsim disasm sum.c -D COUNT=512"), "sum = spu_add(sum, data[i]);");
}

#[test]
fn a_sweep_varies_macros_and_notices_a_changed_header() {
    let spec = r#"(command: ["exec", "sum.c"], axes: {"define": ["COUNT=256", "COUNT=512"]})"#;
    let folder = project(&[("sum.c", SUM), ("step.h", "#define STEP 1\n"), ("s.ron", spec)]);
    let cycles = || {
        within(&folder, "cellsim sweep s.ron --out out").says(0, &["2 of 2 points to run"]);
        column(&folder.read("out/results.csv"), "cycles")
            .iter()
            .map(|own| own.parse().unwrap())
            .collect::<Vec<u64>>()
    };
    let whole = cycles();
    folder.write("step.h", "#define STEP 2\n");
    assert!(whole[0] < whole[1] && cycles()[1] < whole[1], "{whole:?}");
}

#[test]
fn a_source_in_utf_16_finds_the_header_beside_it() {
    let folder = project(&[("v.h", "#define V 1\n")]);
    std::fs::create_dir(folder.path("sub")).unwrap();
    folder.write("sub/v.h", "#define V 0\n");
    let text = "\u{feff}#include \"v.h\"\nint main(void) { return V; }\n";
    folder.write("sub/w.c", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let said = within(&folder, "cc -M sub/w.c && cellsim exec sub/w.c").stdout;
    assert!(said.starts_with("w.o: sub/w.c sub/v.h\n") && said.contains("exit status 0"), "{said}");
}

#[test]
fn no_output_replaces_a_header_that_was_included() {
    let folder = project(&[("u.h", "int u;\n"), ("u.c", "#include \"u.h\"\nint main(void) {}\n")]);
    for stage in ["-c", "-S", "-E", "-MD"] {
        within(&folder, &format!("cc {stage} u.c -o u.h")).says(2, &["u.h", "would be lost"]);
    }
    assert_eq!(folder.read("u.h"), "int u;\n");
    within(&folder, "cc -S u.c -o u.s && cc -S u.c -o u.s").says(0, &[]);
}

#[test]
fn a_wrong_type_for_an_intrinsic_gets_one_note() {
    let text = "#include <spu_intrinsics.h>\nvec_int4 f(vec_float4 a, vec_int4 b) { return spu_add(a, b); }";
    let ran = within(&project(&[("e.c", text)]), "cc -c e.c");
    ran.says(2, &["e.c:2", "1st argument is 'vec_float4', the 2nd argument is 'vec_int4'"]);
    assert!(ran.stderr.lines().count() < 8, "{}", ran.stderr);
}

#[test]
fn fixed_registers_are_left_alone_and_the_version_is_gnu_cs() {
    let text = "int g(int); int f(int a, int b) { return g(a) * b + a; }";
    let folder = project(&[("f.c", text), ("v.c", "__GNUC__.__GNUC_MINOR__ .__GNUC_PATCHLEVEL__")]);
    let assembly = within(&folder, "cc -O2 -S -mfixed-range=80-99,101-127 f.c -o -").stdout;
    let is_used = |number: &u32| assembly.contains(&format!("${number}"));
    assert_eq!((80..128).filter(is_used).collect::<Vec<_>>(), [100], "{assembly}");
    within(&folder, "cc -c -mfixed-range=3-9 f.c").says(2, &["$80 to $127"]);
    let version = within(&folder, "cc -E -P v.c").stdout.replace(' ', "");
    assert_eq!(within(&folder, "cc -dumpversion").stdout.trim(), version.trim());
}
