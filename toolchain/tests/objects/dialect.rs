//! GNU's dialect, and what the assembler says to a learner.

use crate::{LOCAL_STORE_BYTES, link_files, object, words};
use cellsim_files::Text;
use cellsim_toolchain::{Assembled, Includes, assemble, assemble_object, assemble_text};

const GNU: &str = include_str!("gnu.txt");

fn alone(source: &str) -> cellsim_files::Result<Assembled> {
    assemble_text(&Text::new("test.s", source), Includes::Refused, LOCAL_STORE_BYTES)
}

fn warnings(source: &str) -> Vec<String> {
    alone(source).unwrap().warnings.into_iter().map(|warning| warning.message).collect()
}

/// The sources of `gnu.txt`, each with what follows it.
fn gnu_cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    GNU.split("\n\n").skip(1).map(|case| case.split_once("\n= entry ").unwrap())
}

#[test]
fn programs_and_objects_have_the_bytes_that_gnu_tools_make() {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).unwrap();
    for (source, made) in gnu_cases() {
        let mut rows = made.trim().split("\n= ");
        let (entry, mut expected) = (hex(rows.next().unwrap()), Vec::new());
        for (start, row) in rows.map(|row| row.split_once(": ").unwrap()) {
            let placed = (hex(start)..).step_by(4).zip(row.split(' ').map(hex));
            expected.extend(placed.filter(|(_, word)| *word != 0));
        }
        let program = alone(source).unwrap_or_else(|error| panic!("{error}")).image;
        for image in [program, link_files(&[object("test.s", source)], false).unwrap()] {
            assert_eq!((image.entry.0, words(&image)), (entry, expected.clone()), "{source}");
        }
    }
    assert!(gnu_cases().count() > 60);
}

#[test]
fn damaged_sources_never_panic() {
    let (mut random, sources) =
        (fastrand::Rng::with_seed(4), Vec::from_iter(gnu_cases().map(|case| case.0)));
    let pieces: Vec<_> =
        sources.iter().flat_map(|own| own.split_inclusive([' ', ',', '\n', '"', '\\'])).collect();
    let odd = [
        "é",
        "\"",
        "'",
        "\\",
        "-1",
        "0x7fffffffffffffff",
        "<",
        "%",
        "&",
        "=",
        ":",
        "(",
        "/*",
        "\n# 0 \"\"\n",
    ];
    for _ in 0..4000 {
        let mut source = sources[random.usize(..sources.len())].to_owned();
        for _ in 0..random.u8(1..4) {
            let start = source.floor_char_boundary(random.usize(..=source.len()));
            let end = source.floor_char_boundary(start + random.usize(..8));
            let from = if random.bool() { &pieces[..] } else { &odd[..] };
            source.replace_range(start..end, from[random.usize(..from.len())]);
        }
        let text = Text::new("test.s", source);
        let errors =
            assemble(&text, Includes::Refused, LOCAL_STORE_BYTES).err().unwrap_or_default();
        assert!(errors.iter().all(|error| error.to_string().contains("test.s:")));
        if let Ok(object) = assemble_object(&text, Includes::Refused) {
            let refusal = link_files(&[object.bytes], false).err().map(|error| error.message);
            assert!(!refusal.unwrap_or_default().contains("0.o: is damaged"), "{}", text.content);
        }
    }
}

#[test]
fn a_foreign_mnemonic_is_offered_only_what_means_the_same() {
    let same = [
        ("add", "a"),
        ("addiu", "ai"),
        ("mv", "lr"),
        ("j", "br"),
        ("bnez", "brnz"),
        ("lqdd", "lqd"),
    ];
    for (written, offered) in same {
        let error = alone(&format!("{written} $3, $4")).unwrap_err().message;
        assert!(error.contains(&format!("did you mean `{offered}`")), "{error}");
    }
    let others = "sub mul div rem lw sw lb sb lh sh ld sd beq bne blt bge bltu slt sltu slti sll srl sra \
        slli srli srai jal jalr jr lui la auipc not neg mfhi mult add.s fadd.d c.eq.s lr.w sc.w teq ecall";
    for written in others.split(' ') {
        let error = alone(&format!("{written} $3, $4")).unwrap_err().message;
        assert!(
            error.contains("is not an instruction") && !error.contains("did you mean"),
            "{error}"
        );
    }
}

#[test]
fn a_number_among_registers_gets_a_warning() {
    assert_eq!(
        warnings("a $6, $6, 1"),
        ["`1` means register $1 here; use `ai` for the number, or write `$1`"]
    );
    assert!(warnings("fa $6, $6, 2")[0].contains("load the number into a register"));
    assert_eq!(warnings("a 6, 6, 1; n = 5; a $6, $6, n; ai $6, $6, 1; rdch $3, 29"), [""; 0]);
}

#[test]
fn what_gnu_tools_would_get_wrong_in_silence_gets_a_warning() {
    let unflagged = "lqr $3, table; .section .tables; table: .long 7";
    assert!(warnings(unflagged)[0].contains("would not load"));
    assert_eq!(words(&alone(unflagged).unwrap().image)[1], (4, 7));
    assert!(warnings("lnop; _start: stop")[0].contains(".global _start"));
}

#[test]
fn what_cannot_be_assembled_is_explained() {
    for (source, cause) in [
        ("s: .space e - s + 1; e:", "have not settled"),
        (".if 1\nstop", "never closed"),
        (".macro m\n.if 1\n.endm\nm\n.endif", "never closed"),
        (".if 0\n.else\n.else\n.endif", "follows an `.else`"),
        (".struct 0\n.long 1", "only counts offsets"),
        (".section .bss\n.long x\nx:", "only zeros"),
        (".byte 1\n.section .text.b\nlnop", "word boundary"),
    ] {
        assert!(alone(source).unwrap_err().message.contains(cause), "{source}");
    }
    for (source, cause) in [
        ("x: il $3, x >> 4", "only add a constant"),
        (".short elsewhere", "needs `.long`"),
        ("br .Lmissing", "not defined in this file"),
        ("ai $3, $3, $4", "is a register"),
        (".loc 2 1", "has no name yet"),
    ] {
        let error = assemble_object(&Text::new("test.s", source), Includes::Refused).unwrap_err();
        assert!(error.message.contains(cause) && error.message.contains("test.s:1"), "{error}");
    }
}
