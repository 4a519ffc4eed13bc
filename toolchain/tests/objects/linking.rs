//! Programs of several objects and archives.

use crate::{link_files, object, words};
use cellsim_core::exec::{Image, Launch, exec};
use cellsim_core::{LsAddr, Machine, Options};
use cellsim_toolchain::{LinkInput, read_archive, write_archive};

const START: &str = ".global _start; _start:";

fn objects(sources: &[&str]) -> Vec<Vec<u8>> {
    sources.iter().enumerate().map(|(at, source)| object(&format!("{at}.s"), source)).collect()
}

fn archive(members: &[Vec<u8>]) -> Vec<u8> {
    let name = |at: usize| format!("folder/{}{at}.o", "long".repeat(at));
    let members = members.iter().enumerate().map(|(at, bytes)| LinkInput::new(name(at), bytes));
    write_archive(&members.collect::<Vec<_>>()).unwrap()
}

fn result(image: Image) -> u32 {
    let run =
        exec(&Options::simulated(Machine::default(), 1), &Launch::new(image.into()), &[], &[]);
    assert_eq!(run.spes[0].stop, Some(0x2000));
    run.spes[0].registers[3].preferred()
}

/// Function `index` adds its variable to `$3` and goes on to `next`, each in one of several ways.
fn function(random: &mut fastrand::Rng, index: usize, value: u32, next: &str) -> String {
    let load = [
        "lqa $4, V",
        "lqr $4, V",
        "ila $4, V - 32; lqd $4, 32($4)",
        "ilhu $4, V@h; iohl $4, V@l; lqd $4, 0($4)",
    ];
    let jump = ["hbrr 1f, N; 1: br N", "bra N", "lqr $5, 1f; bi $5; .data; .align 4; 1: .long N"];
    let section =
        [".data", ".rodata", ".data.own", "mine, \"aw\"", ".rodata.cst16, \"aM\", @progbits, 16"];
    let (load, jump) = (
        load[random.usize(..4)].replace('V', &format!("v{index}")),
        jump[random.usize(..3)].replace('N', next),
    );
    format!(
        ".section .text.f{index}; .align 3; .global f{index}; f{index}: {load}; a $3, $3, $4; {jump}
         .section {}; .align 4; v{index}: .long {value}, 0, 0, 0\n",
        section[random.usize(..5)]
    )
}

#[test]
fn a_program_gives_its_sum_however_it_is_split() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..60 {
        let values: Vec<u32> = (0..12).map(|_| random.u32(..6)).collect();
        let mut sources = vec![String::new(); 6];
        sources[0] = format!("{START} il $3, 0; br f0; .global f12; f12: stop 0x2000\n");
        for (index, value) in values.iter().enumerate() {
            sources[random.usize(..6)] +=
                &function(&mut random, index, *value, &format!("f{}", index + 1));
        }
        let files = objects(&sources.iter().map(String::as_str).collect::<Vec<_>>());
        let mut inputs =
            [files[0].clone(), files[1].clone(), archive(&files[2..4]), archive(&files[4..])];
        random.shuffle(&mut inputs);
        assert_eq!(result(link_files(&inputs, random.bool()).unwrap()), values.iter().sum::<u32>());
    }
}

#[test]
fn an_archive_gives_only_what_is_needed() {
    let members = objects(&[
        ".global used; used: bi $0",
        ".global unused; unused: br missing",
        ".global optional; optional: bi $0",
        ".data; .global shared; shared: .long 9",
        ".global index; .type index, @function; index: bi $0",
    ]);
    let main =
        format!("{START} br used; .weak optional; .long optional; .comm shared, 4; .comm index, 4");
    let library = archive(&members);
    let image = link_files(&[object("main.s", &main), library.clone()], false).unwrap();
    let names: Vec<_> = image.symbols.iter().map(|symbol| &symbol.name).collect();
    assert_eq!(names, ["_start", "used", "shared", "index"]);
    assert_eq!(words(&image)[1..], [(8, 0x3500_0000), (128, 9)]);

    let read = read_archive(&LinkInput::new("lib.a", &library)).unwrap();
    assert_eq!(read[4].name, "longlonglonglong4.o");
    assert!(read.iter().map(|member| member.bytes).eq(members.iter().map(Vec::as_slice)));
}

#[test]
fn the_strongest_definition_wins_and_a_group_is_kept_once() {
    let inline = |value| {
        format!(
            ".section .text.g, \"axG\", @progbits, g, comdat; .global g; g: ai $3, $3, {value}; bi $0"
        )
    };
    let first = format!(
        "{START} brsl $0, f; brsl $0, g; stop 0x2000; .weak f; f: il $3, 1; bi $0; .comm c, 4, 64; {}",
        inline(10)
    );
    let second =
        format!(".global f; f: il $3, 2; bi $0; .comm c, 100, 4; .data; .byte 1; {}", inline(20));
    let image = link_files(&objects(&[&first, &second]), false).unwrap();
    assert_eq!((image.symbol("c"), image.end()), (Some(LsAddr(192)), LsAddr(304)));
    assert_eq!(image.sections[0].bytes.len(), 36);
    assert_eq!(result(image), 12);
}

#[test]
fn unreferenced_sections_are_dropped_with_their_lines() {
    let source = format!(
        ".section .text.dead; dead: br missing
         .text; {START} br live
         .section .text.live; live: stop 0x2000
         .section .text.first; first: bi $0
         .section .init_array; .long first"
    );
    let image = link_files(&objects(&[&source]), true).unwrap();
    let lines: Vec<_> = image.lines.iter().map(|line| (line.address.0, &*line.place)).collect();
    assert_eq!(lines, [(0, "0.s:2"), (4, "0.s:3"), (8, "0.s:4")]);
    assert_eq!(image.symbol("dead"), None);
}

#[test]
fn errors_name_the_line_of_the_source() {
    let caller = ".file 1 \"main.c\"; .global _start; _start: .loc 1 3; lnop; .loc 1 700 5; brsl $0, comptue
        .loc 1 9; br hidden; br hidden; .loc 1 10; ai $3, $3, far; .global twice; .loc 1 12; twice: bi $0";
    let other = "# 40 \"other.S\"\n.global compute, twice, far; compute: hidden: bi $0\ntwice: bi $0; .space 600; far:";
    let error = link_files(&objects(&[caller, other]), false).unwrap_err().message;
    let expected = [
        "other.S:41: `twice` is also defined in main.c:12",
        "main.c:700: `comptue` is not defined; did you mean `compute`?",
        "main.c:9: `hidden` is not defined; 1.o has it, but keeps it to itself",
        "main.c:10: `far` gives 0x278, which this instruction cannot hold",
    ];
    assert_eq!(error.lines().count(), expected.len(), "{error}");
    assert!(error.lines().zip(expected).all(|(line, expected)| line.contains(expected)), "{error}");
}

#[test]
fn a_program_that_does_not_fit_gets_a_map() {
    let files = objects(&[&format!("{START} stop"), ".comm image, 200000; .comm copy, 100000"]);
    let error = link_files(&files, false).unwrap_err().message;
    for phrase in
        ["needs 300128 bytes", "0x00080   300000 bytes  .bss", "200000 bytes  image in 1.o"]
    {
        assert!(error.contains(phrase), "{error}");
    }
}

#[test]
fn damaged_objects_and_archives_never_panic() {
    let mut random = fastrand::Rng::with_seed(6);
    let first = format!("{START} br f0; .comm c, 4; .section .ctors, \"aw\"; .long f1, c");
    let last = ".section .text.f1, \"axG\", @progbits, f1, comdat; .weak f1; f1: ila $3, 1f
        .section .rodata.str, \"aMS\", @progbits, 1; 1: .string \"text\", \"xt\"";
    let files = objects(&[&first, &function(&mut random, 0, 1, "f1"), last]);
    let (whole, mut refused) = ([files[0].clone(), archive(&files[1..])], 0);
    link_files(&whole, true).unwrap();
    for _ in 0..6000 {
        let mut inputs = whole.clone();
        let bytes = &mut inputs[random.usize(..2)];
        for _ in 0..random.u8(1..5) {
            let at = random.usize(..bytes.len());
            bytes[at] = [0, 1, 0xff, random.u8(..16), random.u8(..)][random.usize(..5)];
        }
        bytes.truncate(if random.u8(..16) == 0 {
            random.usize(..bytes.len())
        } else {
            bytes.len()
        });
        refused += usize::from(link_files(&inputs, random.bool()).is_err());
    }
    assert!((1000..5000).contains(&refused), "{refused}");
}
