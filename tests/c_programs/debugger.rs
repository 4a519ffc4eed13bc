//! The debugger on C.

use crate::common::terminal::Terminal;
use crate::common::{Scratch, says_in_turn};
use crate::{project, within};

const SHAPES: &str = include_str!("../fixtures/shapes.c");

/// Answers and refusals, in their order.
fn session(folder: &Scratch, arguments: &str, script: &str) -> String {
    folder.write("script", script.replace("; ", "\n"));
    within(folder, &format!("cellsim debug {arguments} < script 2>&1")).stdout
}

fn on_shapes(arguments: &str, script: &str) -> String {
    session(&project(&[("s.c", SHAPES)]), &format!("s.c {arguments}"), script)
}

/// The lines at which a session stopped.
fn stops(said: &str) -> Vec<u32> {
    let number = |line: &str| {
        line.strip_prefix("spe0, ")?.split_once(".c:")?.1.split(' ').next()?.parse().ok()
    };
    said.lines().filter_map(number).collect()
}

#[test]
fn steps_go_by_line_into_calls_over_libraries_and_back() {
    let said = on_shapes(
        "",
        "step; next 3; next; next; next; until; step; step; step; finish; next; step; step; reverse-step; reverse-step; finish; step; step; step",
    );
    assert_eq!(
        stops(&said),
        [41, 45, 46, 47, 45, 49, 25, 27, 25, 27, 28, 50, 33, 50, 28, 49, 50, 33, 35],
        "{said}"
    );
    says_in_turn(&said, &["int total = 0;", "factorial returned 6", "factorial returned 24"]);
    assert_eq!(stops(&on_shapes("", "break 51; run; step; stepi; nexti")), [51, 52, 52, 52]);
}

#[test]
fn globals_are_shown_by_their_types() {
    let cases = [
        (
            "box",
            r#"colour = GREEN, filled = 1, depth = -3, size = {area = 1.5, bits = 1069547520}, next = 0x"#,
        ),
        ("box.corners", "= {{x = 1, y = 2}, {x = 3, y = 4}}\n"),
        ("box.next->next->name", " \"box\"\n"),
        ("*box.corners", "= {x = 1, y = 2}\n"),
        ("grid", "= {{1, 2, 3}, {4, 5, -6}}\n"),
        ("grid[0][1]@3", "= {2, 3, 4}\n"),
        ("&grid[1]", " <grid+0x6>\n"),
        ("weights", "= {0.5, 1.5, 2.5, 3.5}\n"),
        ("weights[3] * 2", "= 7\n"),
        ("big", "= 18446744073709551615\n"),
        ("title", "= \"shapes\"\n"),
        ("title[1]", "= 104 'h'\n"),
        ("zeros", "= {0 <repeats 100 times>}\n"),
        ("sizeof(shape) + BLUE", "= 42\n"),
        ("*(unsigned *)&weights == 0x3f000000", "= 1\n"),
    ];
    for level in ["-O0", "-O2"] {
        let keeping = if level == "-O0" { "" } else { KEEPS_GLOBALS };
        let folder = project(&[("s.c", &format!("{SHAPES}{keeping}"))]);
        let script: String = cases.iter().map(|(text, _)| format!("print {text}\n")).collect();
        let said = session(&folder, &format!("s.c {level}"), &script);
        says_in_turn(&said, &cases.map(|(_, shown)| shown));
    }
}

/// An optimised program loses the variables that nothing uses.
const KEEPS_GLOBALS: &str = r#"__attribute__((constructor)) void keep(void) {
    __asm__ volatile("" : : "r"(&box), "r"(grid), "r"(&weights), "r"(&big), "r"(title), "r"(zeros));
}"#;

#[test]
fn each_call_and_each_block_has_its_own_variables() {
    let script = "break 47 if i == 2; run; print total; until 49; print total; print i; print lanes; delete; \
                  break factorial if n == 2; continue; backtrace; up 2; print n; down; info args; \
                  break scale; continue; next 2; info locals; print s->corners[1].x / by; whatis s; up; print letter";
    says_in_turn(
        &on_shapes("", script),
        &[
            "total = 20\n",
            "total = 0\n",
            "no variable `i` here",
            "lanes = {1, -2, 3, -4}\n",
            "#0 factorial (n=2) at s.c:25\n#1 factorial (n=3) at s.c:27\n#2 factorial (n=4) at s.c:27\n#3 main () at s.c:49\n#2",
            "n = 4\n",
            "n = 3\n",
            "calls = 1\nwidth = 2\n",
            "= 1.3333333333333333\n",
            "type = shape *\n",
            "letter = 113 'q'\n",
        ],
    );
}

#[test]
fn variables_can_be_watched_and_changed() {
    let script = "watch zeros[1]; run; delete; break scale; continue; watch width; continue; set var by = 0.25; \
                  set s->depth = -9; print box.filled; continue; info breakpoints; continue";
    says_in_turn(
        &on_shapes("", script),
        &[
            "from 0\n  to   15\n",
            "to   2\n",
            "s->depth = -9\n",
            "filled = 1\n",
            "is deleted",
            "24 0.5 q",
        ],
    );
}

#[test]
fn aligned_buffers_structures_by_value_and_alloca_keep_their_places() {
    let source = r#"#include <alloca.h>
struct pair { char a; double b; };
struct pair swap(struct pair p, short k) { p.a += k;
    return p; }
int main(void) {
    int buffer[4] __attribute__((aligned(128))) = {1, 2, 3, 4};
    struct pair p = {'a', 0.5};
    char *more = alloca(buffer[3] * 100);
    return swap(p, 2).a + (more == 0);
}
"#;
    let said = session(
        &project(&[("p.c", source)]),
        "p.c",
        "break 4; run; info args; up; info locals; down; finish",
    );
    says_in_turn(
        &said,
        &[
            "p = {a = 99 'c', b = 0.5}\nk = 2\n",
            "buffer = {1, 2, 3, 4}\np = {a = 97 'a'",
            "swap returned {a = 99 'c', b = 0.5}",
        ],
    );
}

#[test]
fn optimised_code_has_lines_and_inlined_functions_but_no_locals() {
    let source = "#include <spu_mfcio.h>\nstatic void send(int word) {\n  spu_write_out_mbox(word);\n}\nint main(void) {\n  int word = spu_read_in_mbox();\n  send(word);\n}\n";
    let said = session(
        &project(&[("p.c", source)]),
        "p.c -O2 --mailbox 1",
        "break send; run; backtrace; print word; break absent",
    );
    says_in_turn(
        &said,
        &[
            "p.c:3 in send",
            "#0 send, inlined in main, at p.c:3",
            "optimised out",
            "no function `absent`",
        ],
    );
}

#[test]
fn inside_the_library_the_callers_line_and_variables_are_shown() {
    let folder = project(&[("src/s.c", SHAPES)]);
    within(&folder, "cc -g src/s.c -o src/s.elf").says(0, &[]);
    folder.write("script", "break printf\nrun\nprint size\nlist\nnext\n");
    let said = within(&folder, "cd src; cellsim debug s.elf < ../script").stdout;
    says_in_turn(
        &said,
        &["s.c:51 in main, inside 0x", "size = 4.5\n", "=> 51 ", "spe0> 24 4.5 q", "s.c:52"],
    );
}

/// The compiled program is the oracle for the debugger's own arithmetic.
#[test]
fn seeded_expressions_have_the_values_that_the_program_computes() {
    const NAMES: [&str; 7] = ["c", "s", "i", "u", "l", "ul", "f.bits"];
    const OPERATORS: [&str; 13] =
        ["+", "-", "*", "&", "|", "^", "<", ">=", "==", "&&", "||", "/", "%"];
    let mut random = fastrand::Rng::with_seed(15);
    let mut expression = |_| {
        let mut text = String::from(NAMES[random.usize(..7)]);
        for _ in 0..3 {
            let (sign, operator) =
                (["", "-", "~", "(short)"][random.usize(..4)], OPERATORS[random.usize(..13)]);
            text = format!("{sign}({text}) {operator} {}", NAMES[random.usize(..7)]);
        }
        text
    };
    let expressions: Vec<String> = (0..60).map(&mut expression).collect();
    let results: String = expressions
        .iter()
        .enumerate()
        .map(|(index, text)| format!("r[{index}] = {text};\n"))
        .collect();
    let source = format!(
        "signed char c = -7; unsigned short s = 60000; int i = -100003; unsigned u = 4000000001u;\n\
         long long l = -5000000001, r[60]; unsigned long long ul = 18000000000000000001ull;\n\
         struct {{ int pad : 3, bits : 9; }} f = {{1, -200}};\nint main(void) {{\n{results}}}\n"
    );
    let script: String = expressions
        .iter()
        .enumerate()
        .map(|(index, text)| format!("print r[{index}] == (long long)({text})\n"))
        .collect();
    let folder = project(&[("p.c", &source)]);
    within(&folder, "cc -g -w -fwrapv p.c").says(0, &[]);
    let said = session(&folder, "a.out", &format!("run\n{script}"));
    assert_eq!(said.matches(") = 1\n").count(), 60, "{said}");
}

#[test]
fn the_full_screen_shows_the_c_and_its_variables() {
    let folder = project(&[("s.c", SHAPES)]);
    let Some(terminal) = Terminal::open("100", &[&folder.path("s.c"), "--tui"]) else { return };
    terminal.shows(&["int main(void)"]);
    terminal.tmux(&["send-keys", "break scale", "Enter", "run", "Enter", "next", "Enter"]);
    terminal.shows(&["=> s.c:35     calls++;", "by = 2.25", "width = 2"]);
}
