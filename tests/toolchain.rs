//! `asm`, `disasm` and `timing`, and input that must never panic or hang.

pub mod common;

use cellsim_core::exec::{self, Image, Launch};
use cellsim_core::{Cycles, Machine, Options};
use cellsim_files::Text;
use cellsim_toolchain::{Includes, assemble, disassemble, read_elf, timing_listing, write_elf};
use common::{Scratch, cellsim, shared};

const EXAMPLE: &str = include_str!("../examples/scale.s");

fn image(source: &str) -> Image {
    match assemble(&Text::new("test.s", source), Includes::Refused, 1 << 18) {
        Ok(assembled) => assembled.image,
        Err(errors) => panic!("{}", errors[0]),
    }
}

/// The local store after loading, without its trailing zeros.
fn loaded(image: &Image) -> Vec<u8> {
    let mut bytes = vec![0; image.end().0 as usize];
    for section in &image.sections {
        bytes[section.address.0 as usize..][..section.bytes.len()].copy_from_slice(&section.bytes);
    }
    bytes.truncate(bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1));
    bytes
}

#[test]
fn the_samples_assemble_as_gnu_tools_built_them_and_survive_a_round_trip() {
    for name in ["dma", "hello", "loop", "sum"] {
        let Some(path) = shared(&format!("spu-isa/programs/{name}.s")) else { return };
        let ours = image(&std::fs::read_to_string(&path).unwrap());
        let theirs = read_elf(
            name,
            &std::fs::read(std::path::Path::new(&path).with_extension("elf")).unwrap(),
        )
        .unwrap();
        let reread = read_elf(name, &write_elf(&ours).unwrap()).unwrap();
        assert_eq!((&reread.symbols, &theirs.symbols), (&ours.symbols, &ours.symbols), "{name}");
        for other in [&theirs, &reread, &image(&disassemble(&theirs)), &image(&disassemble(&ours))]
        {
            assert_eq!(
                (loaded(other), other.entry, other.end()),
                (loaded(&ours), ours.entry, ours.end()),
                "{name}"
            );
        }
    }
}

#[test]
fn other_spellings_give_the_same_words() {
    let plain = "ai $3,$1,17; lqd $0,16($127); rdch $2,$ch24; x: brnz $3,x; il $4,-1; il $5,97; il $6,8; il $7,3";
    for source in [
        "AI r3, sp, 1+2<<3 // students\nLQD $LR, (8*2)($fp)\r\nrdch 2, $mfc_rdtagstat\n1: brnz R3, 1b\nil $4, 1<2; il $5,'a'; il $6,010; il $7,0b11",
        "n = 3\n.macro m a, b=17\nai \\a,$1,\\b\n.endm\nm $n /* two\nlines */\nlqd $(n-3),size($127)\n.ifdef n\nrdch $2,ch24\n.else\nstop\n.endif\n\
         brnz n,.\n.irp v,-1,97,8,end-start\nn = n+1\nil $n,\\v\n.endr\n.equ size,16\n.section .comment\nstart: .ascii \"a;#\"\nend:",
    ] {
        assert_eq!(loaded(&image(source)), loaded(&image(plain)), "{source}");
    }
}

#[test]
fn data_directives_are_big_endian() {
    let source = r#".byte 1,-1; .short 0x203; .long 0x12345678@h; .quad -2; .float 1.5; .double -2; .asciz "a\n\101"; .fill 2,2,5"#;
    let expected = b"\x01\xff\x02\x03\0\0\x12\x34\xff\xff\xff\xff\xff\xff\xff\xfe\x3f\xc0\0\0\xc0\0\0\0\0\0\0\0a\nA\0\0\x05\0\x05";
    assert_eq!(loaded(&image(source)), expected);
}

/// The bytes are those that GNU as gives.
#[test]
fn the_corners_of_gnu_syntax_keep_their_meaning() {
    let cases: [(&str, &[u8]); 8] = [
        (".ascii\t\"a\tb\u{a0}\"", b"a\tb\xc2\xa0"),
        (".byte 1\n.if 1\nx: .else\ny: .endif\n.byte x\n.ifdef y\n.byte 9\n.endif", b"\x01\x01"),
        (".rept 2\n.byte 1f\n1: .endr", b"\x01\x02"),
        (".byte 1\n.balign 4,7,0\n.byte 2", b"\x01\x07\x07\x07\x02"),
        (".byte n\n.set n,1\n.byte n\n.set n,2\n.byte n", b"\x01\x01\x02"),
        (".macro m\n.byte 1\n.end\n.endm\nm\n.byte 2", b"\x01"),
        (".irpc c,\"12\"\n.byte \\c\n.endr", b"\x01\x02"),
        (".text 0\n.byte 5", b"\x05"),
    ];
    for (source, expected) in cases {
        assert_eq!(loaded(&image(source)), expected, "{source}");
    }
    for source in [".popsection\nstop", ".equiv a,1\n.equiv a,2\nstop"] {
        assert!(assemble(&Text::new("test.s", source), Includes::Refused, 1 << 18).is_err());
    }
}

#[test]
fn no_output_replaces_an_included_file() {
    let folder = Scratch::default();
    let (table, program) =
        (folder.write("table.bin", "1234"), folder.write("p.s", "stop\n.incbin \"table.bin\""));
    cellsim(&["asm", &program, "-o", &table]).says(2, &["also an input"]);
    cellsim(&["exec", &program, "--dump", &format!("0:16={table}")]).says(2, &["also an input"]);
    assert_eq!(folder.read("table.bin"), "1234");
}

#[test]
fn every_error_is_reported_once_with_a_caret_and_nothing_is_written() {
    let folder = Scratch::default();
    let source = "ai $3,$3,600\nbrnz $3,lop\nloop: addd $1,$2,$3\nlqd $3,$4\na $128,$1,$1\nshli $3,$3,200\nloop: br .+2\n.byte 256\n";
    let ran = cellsim(&["asm", &folder.write("bad.s", source), "-o", &folder.path("bad.elf")]);
    ran.says(
        2,
        &[
            "bad.s:1:10",
            "600 is outside -512..511",
            "^^^",
            "did you mean `loop`",
            "`addd`",
            "`16($4)`",
            "128 is outside",
            "256 does not fit",
        ],
    );
    ran.says(2, &["200 is outside", "already a label", "not a multiple of 4"]);
    assert_eq!(ran.stderr.matches("error:").count(), 9);
    assert!(!std::path::Path::new(&folder.path("bad.elf")).exists());
    cellsim(&["asm", &folder.write("odd.s", "lqd $3,17($4)"), "-o", &folder.path("odd.elf")])
        .says(0, &["warning", "encoded as 16"]);

    let Some(case) = shared("cases/immediate-range.s") else { return };
    let ran = cellsim(&["asm", &case, "-o", &folder.path("case.elf")]);
    ran.says(2, &["immediate-range.s:5:", "immediate-range.s:7:"]);
    assert_eq!(ran.stderr.matches("error:").count(), 2);
}

#[test]
fn runaway_source_hits_a_stated_limit() {
    let folder = Scratch::default();
    for source in [
        ".macro m\nm\n.endm\nm",
        ".macro m a\nm \\a\\a\\a\\a\n.endm\nm x",
        ".include \"loop.s\"\n.include \"loop.s\"",
        ".rept 1<<40\n.rept 1<<40\n.endr\n.endr",
        ".space 4000000000",
        &format!(".rept 16000\n.byte {}later\n.endr", "later,".repeat(1000)),
        &format!(".rept 100000\n.long {}later\n.endr", "later+".repeat(100)),
        &format!(".long {}1", "(".repeat(100_000)),
        &format!("a=later\n{}", "a=a+a\n".repeat(100)),
    ] {
        cellsim(&["timing", &folder.write("loop.s", source)]).says(2, &["limit of"]);
    }
    folder.write("parts/inner.s", "stop 0x2005");
    folder.write("parts/outer.s", ".include \"inner.s\"");
    assert!(
        cellsim(&["disasm", &folder.write("main.s", ".include \"parts/outer.s\"")])
            .stdout
            .contains("0x2005")
    );
}

#[test]
fn the_timing_listing_names_each_stall() {
    let listing = timing_listing(
        &image(
            "a $20,$3,$4; lqx $21,$5,$6; fma $24,$21,$9,$9; stqx $24,$5,$7; dfa $3,$3,$3; il $4,1",
        ),
        &Machine::default(),
    );
    let lines: Vec<_> = listing.lines().filter(|line| line.starts_with("0x")).collect();
    assert!(lines[0].contains("0D") && lines[1].contains("1D"), "{listing}");
    assert!(
        lines[2].contains("0d") && lines[2].contains("stall 5: dependency, waits for $21 from lqx"),
        "{listing}"
    );
    assert!(lines[5].contains("stall 6: double precision"), "{listing}");
}

fn survive(image: Image, spes: usize) {
    let mut options = Options::simulated(Machine::default(), spes);
    options.max_cycles = Some(Cycles(50_000));
    timing_listing(&image, &options.machine);
    disassemble(&image);
    let stats =
        exec::exec(&options, &Launch::new(image.into()), &[], &[1, 2]).outcome.stats.unwrap();
    assert!(
        stats.cycles.0 <= 50_000 && stats.cores.iter().all(|core| core.cycles() == stats.cycles)
    );
}

#[test]
fn random_programs_never_panic_or_hang() {
    let mut random = fastrand::Rng::with_seed(1);
    let ops: Vec<_> =
        cellsim_core::isa::Op::all().filter(|op| !op.needs_double_compares()).collect();
    for round in 0..1500 {
        let mut source = String::from("ila $6, 0xf004@l; ilhu $7, 0xf000\n");
        for _ in 0..60 {
            let mut instruction =
                cellsim_core::isa::Instruction::new(ops[random.usize(..ops.len())]);
            (instruction.rt, instruction.ra, instruction.rb) =
                (random.u8(..8), random.u8(..8), random.u8(..8));
            (instruction.immediate, instruction.hinted) =
                (random.i32(-16..16) * 4, random.i32(..40) & 0xfc);
            let value =
                [0, 1, 2, 4, 16, 128, 0x20, 0x40, 0x44, 0x26, 0xb4, 0xd0, 0xc0, 0xa0, 0x89, 16_384]
                    [random.usize(..16)];
            source += &match random.u8(..8) {
                0 => format!(
                    "il $9, {value}; wrch $ch{}, $9\n",
                    [1, 2, 7, 9, 14, 16, 18, 19, 20, 21, 21, 22, 23, 26, 28, 30]
                        [random.usize(..16)]
                ),
                1 => format!("rchcnt $8, $ch{}; nop; lnop\n", random.u8(..32)),
                2 if round % 3 == 0 => format!("rdch $8, $ch{}\n", random.u8(..32)),
                3 if round % 5 == 0 => format!(".long {}\n", random.u32(..)),
                _ if instruction.op.mnemonic().starts_with("stop")
                    || instruction.op.mnemonic().contains("ch") =>
                {
                    "nop\n".into()
                }
                _ => format!(".long {}\n", instruction.encode()),
            };
        }
        survive(
            image(&format!("{source} stop 0x2100; .long {}", random.u32(..41 << 24))),
            1 + round % 2,
        );
    }
}

#[test]
fn damaged_source_and_elf_files_never_panic_or_hang() {
    let (mut random, elf) = (fastrand::Rng::with_seed(2), write_elf(&image(EXAMPLE)).unwrap());
    let pieces = [
        "'",
        "\"",
        "\\",
        "(",
        ")",
        ",",
        ";",
        ":",
        "$",
        "é",
        ".endm",
        ".if 1\n",
        ".rept 9\n",
        "1b",
        "9f",
        "@h",
        "/*",
        "=",
        "\n",
        "-",
        "/0",
        ".org ",
        " ",
    ];
    for _ in 0..1500 {
        let (mut text, mut bytes) = (EXAMPLE.to_owned(), elf.clone());
        for _ in 0..random.u8(1..4) {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            text.replace_range(
                start..text.floor_char_boundary(start + random.usize(..6)),
                pieces[random.usize(..pieces.len())],
            );
            let anywhere = random.usize(..bytes.len());
            bytes[if random.bool() { anywhere } else { anywhere % 128 }] = random.u8(..);
        }
        match assemble(&Text::new("fuzz.s", text), Includes::Refused, 1 << 18) {
            Ok(assembled) => survive(assembled.image, 1),
            Err(errors) => {
                assert!(errors.iter().all(|error| error.to_string().contains("fuzz.s:")))
            }
        }
        bytes.truncate(if random.u8(..8) == 0 { random.usize(..bytes.len()) } else { bytes.len() });
        read_elf("fuzz", &bytes).into_iter().for_each(|image| survive(image, 1));
    }
}

#[test]
fn the_reference_cases_give_the_words_of_gnu_tools() {
    let Some(cases) = shared("cases").filter(|_| common::has_tool("python3")) else { return };
    let folders = std::fs::read_dir(cases).unwrap().map(|entry| entry.unwrap());
    let is_ours = |name: &str| name.starts_with("as-") || name.starts_with("asm-");
    let folders: Vec<_> =
        folders.filter(|own| is_ours(&own.file_name().to_string_lossy())).collect();
    assert!(folders.len() >= 10);
    for folder in folders {
        let ran =
            common::in_shell(&format!("sh '{}/check.sh' \"$CELLSIM\"", folder.path().display()));
        assert_eq!(ran.code, 0, "{folder:?}: {}", ran.stdout);
    }
}
