//! The programs of `tests/c`, which check themselves, and the ways that a program ends.

use crate::{COMPILER, in_crate, launch, run, settings, succeeded};
use cellsim_sdk::{Level, Source};

/// Returns what the first SPE prints.
fn passes(name: &str, spes: usize) -> String {
    let source = Source::read(&in_crate(&format!("tests/c/{name}"))).unwrap();
    let [plain, optimised] = [Level::O0, Level::O2].map(|level| {
        let mut execution = succeeded(run(&launch(&source, &settings(level)), spes, &[]));
        String::from_utf8(execution.spes.swap_remove(0).stdout).unwrap()
    });
    assert_eq!(plain, optimised);
    plain
}

#[test]
fn blocks_of_bytes_at_every_alignment() {
    passes("memory.c", 1);
}

#[test]
fn strings_characters_and_formats() {
    passes("text.c", 1);
}

#[test]
fn the_heap_and_sorting() {
    passes("heap.c", 1);
}

#[test]
fn the_calendar_rounding_modes_and_complex_numbers() {
    passes("arithmetic.c", 1);
}

#[test]
fn dma_tags_timers_and_locks() {
    passes("mfc.c", 4);
}

#[test]
fn jumps_variable_arguments_and_the_order_of_start_and_exit() {
    assert_eq!(passes("control.c", 1), "constructor main 40 handlers destructor\n");
}

#[test]
fn cxx_objects_are_made_and_destroyed_in_order() {
    assert_eq!(passes("objects.cpp", 1), "+global +local +heap -heap -local -global ");
}

fn source(body: &str) -> Source {
    let text = format!("#include <assert.h>\n#include <stdlib.h>\nint main(void) {{\n{body}\n}}\n");
    Source::text("ending.c", &text)
}

#[test]
fn the_status_is_in_the_stop_code() {
    for (body, status) in [("return 7;", 7), ("exit(-1);", 255), ("_Exit(256);", 0)] {
        let execution = run(&launch(&source(body), &settings(Level::O2)), 1, &[]);
        assert_eq!(execution.spes[0].stop, Some(0x2000 + status));
    }
}

#[test]
fn a_fatal_mistake_is_a_fault_at_its_line() {
    for (body, said) in [
        ("assert(rand() < 0); return 0;", "ending.c:4: main: assertion `rand() < 0` failed"),
        ("void *p = malloc(8); free(p); free(p); return 0;", "already freed"),
        ("volatile int zero = 0; return 1 + rand() / zero;", ""),
        ("volatile long long zero = 0; return 1 + rand() % zero;", ""),
        ("int (*volatile none)(void) = 0; return 1 + none();", ""),
    ] {
        let execution = run(&launch(&source(body), &settings(Level::O2)), 1, &[]);
        let fault = execution.outcome.result.unwrap_err().to_string();
        assert!(fault.contains("ending.c:4"), "{body}: {fault}");
        assert!(String::from_utf8_lossy(&execution.spes[0].stderr).contains(said), "{body}");
    }
}

#[test]
fn a_program_may_write_to_address_zero() {
    let body = "int *none = 0; *none = 7; return *(volatile int *)0;";
    let execution = run(&launch(&source(body), &settings(Level::O2)), 1, &[]);
    assert_eq!(execution.spes[0].stop, Some(0x2007));
}

#[test]
fn only_what_is_used_is_linked() {
    let symbols = |body: &str| {
        let program = COMPILER.program(&source(body), &settings(Level::O2)).unwrap();
        let image = cellsim_toolchain::read_elf("ending.elf", &program.elf).unwrap();
        ["qsort", "rand", "malloc", "vfprintf", "errno"].map(|name| image.symbol(name).is_some())
    };
    assert_eq!(symbols("return 0;"), [false; 5]);
    assert_eq!(symbols("return rand();"), [false, true, false, false, false]);
}

#[test]
fn a_program_may_define_a_name_of_the_library() {
    let text = "#include <stdlib.h>\nint rand(void) { return -4; }\n\
                int main(void) { return abs(rand()) - 4; }";
    succeeded(run(&launch(&Source::text("own.c", text), &settings(Level::O0)), 1, &[]));
}
