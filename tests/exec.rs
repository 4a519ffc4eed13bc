//! `cellsim exec`.

pub mod common;

use cellsim_core::exec::{self, Launch};
use cellsim_core::program::{Ppe, PpeProgram};
use cellsim_core::{Machine, Options};
use common::{Ran, Scratch, cellsim, json, shared};
use serde_json::{Value, json};

fn run(source: &str, options: &[&str]) -> Ran {
    let folder = Scratch::default();
    cellsim(&[&["exec", &folder.write("test.s", source), "--json"], options].concat())
}

fn word(spe: &Value, register: usize) -> u32 {
    u32::from_str_radix(&spe["registers"][register].as_str().unwrap()[..8], 16).unwrap()
}

fn first_spe(source: &str, options: &[&str]) -> Value {
    run(source, options).json_after(0)["result"]["spes"][0].take()
}

#[test]
fn the_sample_programs_end_as_their_headers_say() {
    let folder = Scratch::default();
    let words = |range: std::ops::Range<u32>| range.flat_map(u32::to_be_bytes).collect::<Vec<_>>();
    let (load, dump) = (
        format!("0x10000={}", folder.write("in", words(0..32))),
        format!("0x10080:128={}", folder.path("out")),
    );
    for extension in ["s", "elf"] {
        let end_of = |name: &str| {
            let program = shared(&format!("spu-isa/programs/{name}.{extension}"))?;
            let mut run = json(&[
                "exec",
                &program,
                "--load",
                &load,
                "--dump",
                &dump,
                "--mailbox",
                "0x10000",
                "--strict",
            ]);
            Some(run["result"]["spes"][0].take())
        };
        for (name, stop, instructions, register_3) in [
            ("hello", 0x2007, 3, "0000000d000000000000000000000000"),
            ("sum", 0x2000, 35, "000004f6000000000000000000000000"),
            ("loop", 0x2000, 117_000_328, "85a8c1444a5b529a770238cea495b9d6"),
            ("dma", 0x2000, 75, "00000210000002100000021000000210"),
        ] {
            let Some(spe) = end_of(name) else { return };
            assert_eq!(
                [&spe["stop"], &spe["instructions"], &spe["registers"][3]],
                [&json!(stop), &json!(instructions), &json!(register_3)]
            );
            assert_eq!(spe["stdout"], if name == "hello" { "hello SPU 42\n" } else { "" });
            assert_eq!(spe["mailbox"], if name == "dma" { json!([528]) } else { json!([]) });
        }
        assert_eq!(std::fs::read(folder.path("out")).unwrap(), words(1..33));
    }
}

#[test]
fn the_cases_of_channels_races_and_polling_hold() {
    let Some(cases) = shared("cases").filter(|_| common::has_tool("python3")) else { return };
    let names = "event-count-after-ack event-count-after-mask mfcsync-waits-for-other-tags own-put-raises-event \
                 tag-mask-releases-request tag-status-survives-request overlap-put early-read ordered-by-signal spin-flag";
    for name in names.split(' ') {
        let checked = common::in_shell(&format!("sh '{cases}/{name}/check.sh' \"$CELLSIM\""));
        assert_eq!(checked.code, 0, "{name}: {}{}", checked.stdout, checked.stderr);
    }
}

#[test]
fn the_known_faults_give_their_right_results() {
    let Some(cases) = shared("cases") else { return };
    let case = |name: &str| cellsim(&["exec", &format!("{cases}/{name}.s"), "--json"]);
    let misaligned = case("dma-misaligned");
    misaligned.says(3, &["dma-misaligned.s:15", "0x10008", "multiple of 16", "32-byte get"]);
    assert_eq!(
        (
            &misaligned.json_after(3)["dma"]["bytes"],
            &misaligned.json_after(3)["result"]["spes"][0]["stop"]
        ),
        (&json!(0), &Value::Null)
    );

    let wrong_tag = case("dma-wrong-tag");
    wrong_tag
        .says(0, &["dma-wrong-tag.s:19", "dma-wrong-tag.s:15", "tag 2", "16 bytes", "(buffer)"]);
    assert_eq!(
        (
            word(&wrong_tag.json_after(0)["result"]["spes"][0], 4),
            &wrong_tag.json_after(0)["warnings"][0]["kind"]
        ),
        (2, &json!("dma-race"))
    );
    let source = std::fs::read_to_string(format!("{cases}/dma-wrong-tag.s")).unwrap();
    assert_eq!(run(&source, &["--strict"]).json_after(3)["fault"]["kind"], "dma-race");
    run(
        &source.replace("wrch    $MFC_WrTagMask, $5", "il $7, 4; wrch $MFC_WrTagMask, $7"),
        &["--strict"],
    )
    .says(0, &[]);

    let overlap = case("dma-overlap").json_after(0);
    assert_eq!((word(&overlap["result"]["spes"][0], 4), &overlap["warnings"]), (2, &json!([])));
    assert_eq!(
        case("extended-float").json_after(0)["result"]["spes"][0]["registers"][3],
        "7f000000000000007fffffff3fc00001"
    );
}

#[test]
fn each_spe_starts_with_its_arguments_and_gets_the_mail_in_order() {
    let source = "il $9, 6; 1: rdch $8, $SPU_RdInMbox; wrch $SPU_WrOutMbox, $8; ai $9, $9, -1; brnz $9, 1b; stop 0x2000";
    let mail = ["1", "2", "3", "4", "0x5", "-1"].map(|word| ["--mailbox", word]).concat();
    let ran = run(source, &[&mail[..], &["--spes", "3"]].concat()).json_after(0);
    let spe = &ran["result"]["spes"][2];
    assert_eq!(spe["mailbox"], json!([1, 2, 3, 4, 5, u32::MAX]));
    assert_eq!(
        [3, 4, 5].map(|register| &spe["registers"][register].as_str().unwrap()[..16]),
        ["0000000000000002", "0000000000010000", "0000000000000003"]
    );
    assert_eq!(word(spe, 1), 0x3ffd0);
}

#[test]
fn faults_name_their_line_and_rule() {
    run("nop\n.long 0x00800000", &[]).says(3, &["0x00800000", "not an instruction"]);
    run("nop\ndfceq $3,$4,$5", &[]).says(3, &["test.s:2", "qs22"]);
    run("nop\ndfceq $3,$4,$5\nstop 1", &["--machine", "qs22"]).says(0, &[]);
    run("nop\n\nrdch $3, $MFC_Cmd", &[]).says(3, &["test.s:3", "MFC_Cmd", "can only be written"]);
    run("il $3, 7\nheqi $3, 7", &[]).says(3, &["test.s:2", "halted"]);
    run("f: stqd $0, 16($1)\nai $1, $1, -512\nbrsl $0, f\n.data\ntable: .space 9000", &[])
        .says(3, &["test.s:1", "stack overflow", "`table+", "9000 bytes  data"]);
    run("ila $1, top; stqd $0, -16($1); stop 1; .data; .space 64; top:", &[]).says(0, &[]);
    run("il $3, 4\nlqd $4, 0($3)\nstop 1", &["--warn-unaligned"])
        .says(0, &["test.s:2", "0x4 is not a multiple of 16"]);
    run("rdch $3, $MFC_RdTagStat", &[]).says(4, &["test.s:1", "MFC_WrTagUpdate"]);
    run("nop\n1: rchcnt $3, $SPU_RdInMbox; brz $3, 1b", &["--max-cycles", "1e15"])
        .says(4, &["spe0 at ", "test.s:2", "polls"]);
    run("1: br 1b", &[]).says(4, &["test.s:1"]);
    assert_eq!(run("1: br 1b", &["--max-cycles", "5000"]).json_after(5)["cycles"], 5000);
}

#[test]
fn a_polling_spe_sees_anothers_put_without_being_run_meanwhile() {
    let source = "
        rotqbyi $3, $3, 4; brnz $3, sender
        1: lqa $4, flag; brz $4, 1b; stop 0x2000
        sender: ilhu $5, 16; 2: ai $5, $5, -1; brnz $5, 2b
        ila $6, word; wrch $MFC_LSA, $6; ilhu $6, 0xf000; iohl $6, flag; wrch $MFC_EAL, $6
        il $6, 16; wrch $MFC_Size, $6; il $6, 0x20; wrch $MFC_Cmd, $6; stop 0x2000
        .balign 16; word: .long 42, 0, 0, 0; flag: .space 16";
    let ran = run(source, &["--spes", "2"]).json_after(0);
    assert_eq!(word(&ran["result"]["spes"][0], 4), 42);
    assert!(ran["result"]["spes"][0]["instructions"].as_u64() < Some(100));
    assert!((20 << 20..(20 << 20) + 1000).contains(&ran["cycles"].as_u64().unwrap()));
}

#[test]
fn an_interrupt_runs_the_handler_at_zero_and_returns() {
    let source = "
        ai $10, $10, 1; il $3, 0x20; wrch $SPU_WrEventAck, $3; irete
        _start: il $3, 0x20; wrch $SPU_WrEventMask, $3; il $3, 1000; wrch $SPU_WrDec, $3; ila $4, 1f; bie $4
        1: brz $10, 1b; rdch $11, $SPU_RdMachStat; stop 0x2000";
    let ran = run(source, &[]).json_after(0);
    assert_eq!([10, 11].map(|register| word(&ran["result"]["spes"][0], register)), [1, 1]);
    assert!((40_000..40_400).contains(&ran["cycles"].as_u64().unwrap()));
}

#[test]
fn code_may_write_code() {
    let source = "il $9, 2; br slot; .balign 16
        slot: ai $3, $3, 1; nop; nop; br patch
        other: ai $3, $3, 100; nop; nop; br patch
        patch: lqr $4, other; stqr $4, slot; sync; ai $9, $9, -1; brz $9, 1f; br slot; 1: stop 0x2000";
    // The copied branch is relative, so it lands on `other`, which runs as well.
    assert_eq!(word(&first_spe(source, &[]), 3), 201);
}

#[test]
fn a_store_or_a_transfer_over_code_that_has_run_is_seen() {
    let by_dma = "stqa $4, 0x1000; il $10, 0x1000; dma 0x20; ila $10, slot; dma 0x40";
    for patch in ["stqr $4, slot", by_dma] {
        // The first round writes `slot` over itself, and the second writes `other` there.
        let source = format!(
            ".macro dma command; il $13, \\command; wrch $ch16, $10; wrch $ch19, $12; wrch $ch21, $13
            wrch $ch22, $14; wrch $ch23, $15; rdch $13, $ch24; .endm
            il $9, 2; il $12, 16; il $14, 1; il $15, 2; lqr $4, slot; .balign 128
            top: {patch}; .balign 16
            slot: ai $3, $3, 1; nop; nop; nop; lqr $4, other; ai $9, $9, -1; brnz $9, top; stop 0x2000
            .balign 16; other: ai $3, $3, 100; nop; nop; nop"
        );
        assert_eq!(word(&first_spe(&source, &[]), 3), 101, "{patch}");
    }
}

#[test]
fn running_freely_and_one_instruction_at_a_time_agree() {
    const FORMS: [&str; 14] = [
        "a A,B,C",
        "mpy A,B,C",
        "fma A,B,C,A",
        "dfa A,B,C",
        "shufb A,B,C,B",
        "rotqbyi A,B,3",
        "nop",
        "lnop",
        "lqa A,0x9000",
        "stqa A,0x9000",
        "brz A,.+8; il B,7",
        "brhnz A,.+4",
        "hbrr back,top",
        "hbrr .+40,.+44",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let mut body = String::new();
        for _ in 0..random.usize(1..90) {
            let form = FORMS[random.usize(..FORMS.len())].to_owned();
            let fill = |form: String, name| form.replace(name, &format!("${}", random.u8(4..9)));
            body += &(['A', 'B', 'C'].into_iter().fold(form, fill) + "\n");
        }
        let source = format!("il $3,50; top: {body} ai $3,$3,-1; back: brnz $3,top; stop 0x2000");
        let [free, watched] =
            [&[][..], &["--profile"]].map(|options| run(&source, options).json_after(0));
        assert_eq!(
            (&free["cores"], &free["result"]),
            (&watched["cores"], &watched["result"]),
            "{source}"
        );
    }
}

#[test]
fn no_ops_have_their_own_class() {
    let ran = run(
        "nop; lnop; il $3,1; lnop; nop; fsmbi $4,1; il $5,1; fsmbi $6,1; nop; nop; lnop; stop 1",
        &[],
    )
    .json_after(0);
    let breakdown = &ran["cores"][1]["breakdown"];
    assert_eq!(
        ["nop", "single_issue", "dual_issue"].map(|class| breakdown[class].as_u64().unwrap()),
        [4, 3, 1]
    );
}

#[test]
fn printf_follows_c() {
    let source = r#"stop 0x2100; .long call + (37 << 24); stop 0x2000
        .balign 16; call: .long format,0,0,0, args,0,0,0, args+32,0,0,0
        args: .long -5,0,0,0, -1,0,0,0; .space 32; .double 2.5,0; .quad -1 << 40, 0; .long name,0,0,0, 'x',0,0,0
        format: .asciz "%04d %x %6.2f %lld %-4s|%c%%"; name: .asciz "ab""#;
    assert_eq!(first_spe(source, &[])["stdout"], "-005 ffffffff   2.50 -1099511627776 ab  |x%");
    let source = r#"stop 0x2100; .long call + (37 << 24); stop 0x2000
        .balign 16; call: .long format,0,0,0, args,0,0,0, 0,0,0,0
        args: .long name,0,0,0, name,0,0,0, -1,0,0,0, name,0,0,0
        format: .asciz "[%8s][%.4s][%.*s]"; name: .asciz "é bc""#;
    assert_eq!(first_spe(source, &[])["stdout"], "[   é bc][é b][é bc]");
}

#[test]
fn a_program_reaches_only_a_granted_folder() {
    let folder = Scratch::default();
    folder.write("granted/inside", "yes");
    let outside = folder.write("outside", "no");
    let read = |name: &str, options: &[&str]| {
        let source = format!(
            "stop 0x2101; .long open + (15 << 24); lqr $3, open; stqr $3, read; stop 0x2101; .long read + (16 << 24)
             stop 0x2100; .long puts + (25 << 24); stop 0x2000
             .balign 16; open: .long name,0,0,0, 0,0,0,0; read: .long 0,0,0,0, text,0,0,0, 8,0,0,0; puts: .long text,0,0,0
             text: .space 16; name: .asciz {name:?}"
        );
        first_spe(&source, options)["stdout"].take()
    };
    let grant = ["--allow-dir", &folder.path("granted")];
    assert_eq!(read("inside", &grant), "yes\n");
    assert_eq!(
        [read(&outside, &[]), read(&outside, &grant), read("../outside", &grant)],
        ["\n"; 3]
    );
}

#[test]
fn a_rust_ppe_program_can_start_an_elf_file() {
    struct Master(Launch);
    impl PpeProgram for Master {
        type Output = u32;
        async fn run<P: Ppe>(mut self, ppe: &P) -> u32 {
            self.0.argp = ppe.locate(ppe.stage("words", (0..128).map(|index| index / 64 * 3))).0;
            ppe.start(1, self.0).await;
            ppe.reveal(ppe.receive(1).await)
        }
    }
    let folder = Scratch::default();
    cellsim(&[
        "asm",
        concat!(env!("CARGO_MANIFEST_DIR"), "/examples/scale.s"),
        "-o",
        &folder.path("scale.elf"),
    ])
    .says(0, &[]);
    let image =
        cellsim_toolchain::read_elf("scale.elf", &std::fs::read(folder.path("scale.elf")).unwrap())
            .unwrap();
    let run = exec::run_with_images(
        &Options::simulated(Machine::default(), 3),
        Master(Launch::new(image.into())),
    );
    assert_eq!(
        (run.outcome.result, &run.spes[1].stdout[..], run.spes[0].stop),
        (Ok(384), &b"SPE 1: sum 384\n"[..], None)
    );
}
