//! Whole programs: `cc --ppu`, the PPE's libraries, and `cellsim make`.

use crate::common::{Ran, Scratch, has_tool, says_in_turn, shared};
use crate::{project, within};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/sdk");
const FOOTER: &str = "include $(CELL_TOP)/buildutils/make.footer\n";

/// Runs a script in a copy of a folder.
fn in_copy_of(folder: &str, script: &str) -> Ran {
    within(&project(&[]), &format!("cp -R '{folder}/.' . && chmod -R u+w . && {script}"))
}

#[track_caller]
fn prints(ran: Ran, expected: &str) {
    assert_eq!((ran.code, &ran.stdout[..]), (0, expected), "{}", ran.stderr);
}

#[test]
fn every_reference_program_builds_and_prints_what_is_expected() {
    let Some(programs) = shared("programs") else { return };
    let script = "cellsim make >&2 && read program words < command &&
        cellsim exec --strict --exit-status $program -- $words";
    let folders = std::fs::read_dir(programs).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    assert!(folders.len() >= 4);
    for folder in folders {
        let expected = std::fs::read_to_string(folder.join("expected")).unwrap();
        prints(in_copy_of(folder.to_str().unwrap(), script), &expected);
    }
}

#[test]
fn both_versions_of_libspe_do_what_is_specified_in_both_widths() {
    let script = "cc -O2 servant.c -o servant && for width in 32 64; do for version in 2 1; do
        cellsim cc --ppu -m$width -O1 -Wall -Werror libspe$version.c servant -lspe2 &&
        cellsim exec --strict --spes 3 a.out || exit; done; done";
    prints(in_copy_of(FIXTURES, script), &"PPE, SPU\ndone\ndone\n".repeat(2));
}

#[test]
fn old_c_prints_what_it_does_with_gcc_and_glibc() {
    if !has_tool("powerpc-linux-gnu-gcc") || !has_tool("qemu-ppc") {
        return;
    }
    let script = "powerpc-linux-gnu-gcc -std=gnu89 -w -O1 -maltivec -D__PPU__ -static habits.c \
        -Wl,--allow-multiple-definition -lm && qemu-ppc -cpu 7400 a.out";
    let reference = in_copy_of(FIXTURES, script);
    reference.says(0, &[]);
    for options in ["-O0", "-O3 -m64 -mcpu=cell -mabi=altivec -funroll-loops"] {
        let script = format!("cellsim cc --ppu {options} habits.c -lm && cellsim exec a.out");
        prints(in_copy_of(FIXTURES, &script), &reference.stdout);
    }
}

#[test]
fn the_vector_libraries_agree_with_plain_c() {
    let script = "cellsim cc --ppu -O1 vectors.c -lsimdmath -lmisc && cellsim exec a.out";
    prints(in_copy_of(FIXTURES, script), "done\n");
}

#[test]
fn cxx_has_streams_exceptions_and_static_constructors() {
    let script = "cellsim cc --ppu -fpermissive -c streams.cpp && cellsim cc --ppu streams.o &&
        cellsim exec a.out";
    prints(in_copy_of(FIXTURES, script), "made caught d1 2 0.333333\n");
}

#[test]
fn faults_in_the_library_name_the_programs_line() {
    let source = "#include <assert.h>\n#include <stdlib.h>\nint main(int count, char **words) {\n\
        char *volatile block = malloc(9);\nassert(count == 1);\nfree(block);\nfree(block);\n}\n";
    let folder = project(&[("p.c", source)]);
    within(&folder, "cellsim cc --ppu -O2 -s p.c && cellsim exec a.out")
        .says(3, &["freed already", "p.c:7"]);
    within(&folder, "cellsim exec a.out -- one").says(3, &["count == 1", "p.c:5"]);
}

#[test]
fn mistakes_in_a_build_say_what_to_do() {
    let folder = project(&[("p.c", "int absent(void);\nint main(void) { return absent(); }\n")]);
    folder.write("Makefile", "embed:\n\tembedspu name p.c p.o\n");
    let cases: [(&str, &[&str]); 6] = [
        ("cellsim cc --ppu p.c", &["undefined symbol: absent", "p.c:2"]),
        ("cellsim cc --ppu -m64 -c p.c && cellsim cc --ppu p.o", &["the same -m32 or -m64"]),
        ("cellsim cc --ppu p.c -lpng", &["libpng.a", "-L"]),
        ("cellsim cc --ppu -fopenmp p.c", &["-fopenmp", "leave it out"]),
        ("cellsim make embed", &["p.c: is no SPU executable"]),
        ("XDG_DATA_HOME=$PWD CELLSIM_HOME=$PWD cellsim cc --ppu p.c", &["`cellsim setup`"]),
    ];
    for (script, phrases) in cases {
        within(&folder, script).says(2, phrases);
    }
    assert!(!std::path::Path::new(&folder.path("a.out")).exists());
}

#[test]
fn the_footer_is_found_in_each_way_that_makefiles_look_for_it() {
    let ways = [
        FOOTER,
        "CELL_TOP = /opt/cell/sdk\ninclude $(CELL_TOP)/buildutils/make.footer\n",
        "include $(MAKE_FOOTER)\n",
        "\tinclude /opt/cell/sdk/buildutils/make.footer # the SDK\n",
        "include ../../../../buildutils/make.footer\n",
        "TOP = /opt/ibm/cell-sdk/prototype\ninclude $(TOP)/make.header $(TOP)/make.footer\n",
        "UP = ..\ninclude $(UP)/common.mk\n",
    ];
    let folder = project(&[("common.mk", "include /opt/cell/sdk/buildutils/make.footer\n")]);
    for (number, way) in ways.iter().enumerate() {
        let makefile = format!("OTHER_TARGETS = found\n{way}found:\n\t@echo $(CC) > $@\n");
        folder.write(&format!("{number}/Makefile"), makefile);
    }
    folder
        .write("Makefile", format!("DIRS = 0 1 2 3 4 5\nall: last\nlast:\n\tcd 6; make\n{FOOTER}"));
    let script = "mkdir tmp; TMPDIR=$PWD/tmp cellsim make -s && cat ?/found && rmdir tmp &&
        cellsim make -s --directory=3 clean && ls 3";
    prints(within(&folder, script), &("ppu32-gcc\n".repeat(ways.len()) + "Makefile\n"));
}

fn two_sided_project() -> Scratch {
    let spu = "PROGRAMS_spu = first second\nLIBRARY_embed64 = both.a\nOBJS_second = other.o table.o\n\
        CC_OPT_LEVEL = -Os\nCFLAGS_first = -DSTATUS=3\nCXXFLAGS = -DSTATUS=4 -fpermissive\n\
        VPATH = ../common\nIMPORTS = $(SDKEXLIB)/libmisc.a -lsync\n";
    let main = r#"#include <libspe2.h>
        #include "factor.h"
        extern spe_program_handle_t first, second;
        int run(spe_program_handle_t *);
        int main(void) { printf("%d %d %d\n", FACTOR * run(&first), run(&second), (int)sizeof(long)); }"#;
    let run = "#include <libspe2.h>
        int run(spe_program_handle_t *program) {
            spe_context_ptr_t spe = spe_context_create(0, NULL);
            unsigned int entry = SPE_DEFAULT_ENTRY;
            spe_stop_info_t info;
            spe_program_load(spe, program);
            spe_context_run(spe, &entry, 0, NULL, NULL, &info);
            return info.result.spe_exit_code;
        }";
    let other =
        "extern \"C\" int table;\nstruct Sum { int value; Sum() : value(STATUS + table) {} } sum;
        int main() { return sum.value; }";
    project(&[
        (
            "Makefile",
            &format!(
                "DIRS = spu lib\nPROGRAM_ppu64 = p\nIMPORTS = -Llib -lrun spu/both.a -lspe2\n{FOOTER}"
            ),
        ),
        ("main.c", main),
        ("factor.h", "#define FACTOR 1\n"),
        ("lib/Makefile", &format!("TARGET_PROCESSOR = ppu64\nLIBRARY = librun.a\n{FOOTER}")),
        ("lib/run.c", run),
        ("spu/Makefile", &format!("{spu}{FOOTER}")),
        ("spu/first.c", "int main(void) { return STATUS; }\n"),
        ("spu/other.cpp", other),
        ("common/table.s", ".data\n.p2align 4\n.globl table\ntable: .long 10\n"),
    ])
}

#[test]
fn the_footer_takes_the_sdks_variables_and_builds_only_what_has_changed() {
    let folder = two_sided_project();
    let sources = within(&folder, "find . | sort").stdout;
    let ran = within(&folder, "cellsim make -j2 && cellsim exec p");
    says_in_turn(&ran.stdout, &["spu-gcc", "-Os", "ppu-embedspu -m64", "3 14 8\n"]);
    let ran = within(
        &folder,
        "sleep 0.02; echo '#define FACTOR 2' > factor.h; cellsim make && cellsim exec p",
    );
    assert!(ran.stdout.ends_with("6 14 8\n") && !ran.stdout.contains("spu-gcc"), "{}", ran.stdout);
    prints(within(&folder, "cellsim make -s clean && find . | sort"), &sources);
}

#[test]
fn each_tool_has_the_width_that_the_sdk_gave_it() {
    let makefile = "all:\n\t/opt/cell/toolchain/bin/spu-gcc -Werror p.c -o spu
\t@for tool in gcc cc g++ ppu32-gcc ppu32-g++ ppu-gcc ppu-g++; do $$tool -c p.c && $(WIDTH); done
\t@for tool in embedspu ppu32-embedspu ppu-embedspu; do $$tool p spu p.o && $(WIDTH); done
\t@ar rc a.a p.o && ppu-ranlib a.a && spu-ar t a.a
WIDTH = od -An -j4 -N1 -tu1 p.o | tr -d ' \\n'\n";
    let folder = project(&[("build.mk", makefile), ("p.c", "int main(void) { return 1 / 0; }\n")]);
    prints(within(&folder, "CC=false cellsim make -s -f build.mk"), "1111122112p.o\n");
}

const STARTER: &str = r#"#include <libspe2.h>
    #include <sys/time.h>
    extern spe_program_handle_t reader;
    int main(int count, char **words) {
        struct timeval made;
        unsigned int entry = SPE_DEFAULT_ENTRY, first;
        spe_context_ptr_t spe = spe_context_create(0, NULL) ? spe_context_create(0, NULL) : NULL;
        gettimeofday(&made, NULL);
        scanf("%u", &first);
        spe_program_load(spe, &reader);
        printf("%u after %ld ms, ", first, (long)made.tv_usec / 1000);
        printf("%#x\n", spe_context_run(spe, &entry, count > 1 ? SPE_NO_CALLBACKS : 0, 0, 0, NULL));
    }"#;

#[test]
fn an_spu_reads_the_input_that_is_left_unless_callbacks_are_off() {
    let reader = r#"#include <stdio.h>
        int main(void) { int n, sum = 0; while (scanf("%d", &n) == 1) sum += n; printf("sum %d, ", sum); }"#;
    let folder = project(&[("main.c", STARTER), ("reader.c", reader), ("in", "1 20\n300\n")]);
    let script = "cc reader.c -o reader && cellsim cc --ppu main.c reader &&
        cellsim exec a.out <in && cellsim exec a.out --set os.first_context_cycles=16000000 -- off <in";
    prints(within(&folder, script), "1 after 0 ms, sum 320, 0\n1 after 5 ms, 0x2100\n");
}

#[test]
fn memcpy_is_right_at_every_alignment() {
    let source = r#"#include <string.h>
        static unsigned char from[320] __attribute__((aligned(16))), to[320] __attribute__((aligned(16)));
        int main(void) {
            void *(*volatile copy)(void *, const void *, size_t) = memcpy;
            for (int at = 0; at < 320; at++)
                from[at] = at % 251 + 1;
            for (int in = 0; in < 16; in++)
                for (int out = 0; out < 16; out++)
                    for (int bytes = 0; bytes < 280; bytes += bytes < 6 ? 1 : 13) {
                        memset(to, 0, sizeof to);
                        if (copy(to + out, from + in, bytes) != to + out)
                            return 1;
                        for (int at = 0; at < 320; at++)
                            if (to[at] != (at >= out && at < out + bytes ? from[in + at - out] : 0))
                                return 2;
                    }
        }"#;
    let folder = project(&[("p.c", source)]);
    for width in ["-m32", "-m64"] {
        let script = format!(
            "cellsim cc --ppu -O2 {width} p.c && cellsim exec --no-checks --exit-status a.out"
        );
        within(&folder, &script).says(0, &[]);
    }
}
