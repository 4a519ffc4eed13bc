//! Recording, replay, the text form, the exports and the page.

pub mod common;

use common::{Scratch, cellsim, column, has_tool, json, shared};
use serde_json::{Value, json};
use std::process::Command;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/double-buffering.trace");
const SCALE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/scale.s");

fn timing(run: &Value) -> Value {
    json!([run["cycles"], run["cores"], run["phases"], run["dma"], run["fault"]["kind"]])
}

fn export(folder: &Scratch, trace: &str, format: &str) -> String {
    cellsim(&["trace", "export", trace, "--format", format, "-o", &folder.path(format)])
        .says(0, &[]);
    folder.path(format)
}

/// The run with and without recording, its replay, its summary and its text form all agree.
fn check_exact(command: &[&str]) {
    let folder = Scratch::default();
    let (trace, plain) = (folder.path("trace"), cellsim(&[command, &["--json"]].concat()));
    let expected = timing(&plain.json_after(plain.code));
    assert_eq!(
        timing(
            &cellsim(&[command, &["--json", "--trace", &trace]].concat()).json_after(plain.code)
        ),
        expected,
        "{command:?}"
    );
    let replayed = cellsim(&["replay", &trace, "--json"]).json_after(plain.code);
    assert!(
        timing(&replayed) == expected && replayed["result"]["estimate"] == false,
        "{command:?}"
    );
    let info = json(&["trace", "info", &trace]);
    let path = info["result"]["critical_path"]
        .as_object()
        .unwrap()
        .values()
        .map(|cycles| cycles.as_u64().unwrap());
    assert_eq!(
        (&info["cores"], &json!(path.sum::<u64>())),
        (&expected[1], &expected[0]),
        "{command:?}"
    );
    if plain.code == 0 {
        assert!(
            timing(&json(&["replay", &export(&folder, &trace, "text")])) == expected,
            "{command:?}"
        );
    }
}

#[test]
fn every_workload_replays_exactly() {
    for workload in cellsim_workloads::ALL {
        let application = if workload.name == "mars" { &["word-count"][..] } else { &[] };
        check_exact(&[&["run", workload.name, "--spes", "3"], application].concat());
    }
    check_exact(&["run", "apriori", "--algorithm", "tuned", "--machine", "qs20"]);
    check_exact(&["run", "apriori", "--algorithm", "tuned", "--spes", "0"]);
    check_exact(&["run", "apriori", "--max-cycles", "1000000"]);
}

#[test]
fn the_misses_of_the_ppe_and_the_mail_of_64_spes_replay_exactly() {
    check_exact(&[
        "run",
        "mars",
        "string-match",
        "--spes",
        "0",
        "--set",
        "memory.bandwidth_gb_s=1",
    ]);
    check_exact(&["run", "task-partition", "--set", "spe.per_chip=64"]);
    let folder = Scratch::default();
    let trace =
        folder.write("wide", "set spe.per_chip 64\nspe63: get 4096 from spe1\nspe63: wait\n");
    cellsim(&["trace", "view", &trace, "-o", &folder.path("page.html")]).says(0, &[]);
    cellsim(&["trace", "diff", &trace, &trace]).says(0, &[]);
}

#[test]
fn proxy_commands_are_recorded_and_replay_exactly() {
    use cellsim_core::program::*;
    struct Loading;
    impl SpeProgram for Loading {
        const CODE_BYTES: u32 = 0;
        const SHARES_LOCAL_STORES: bool = true;
        async fn run<S: Spe>(&self, _: &S) {}
    }
    impl PpeProgram for Loading {
        type Output = ();
        async fn run<P: Ppe>(self, ppe: &P) {
            ppe.proxy_command(
                0,
                [0x8000, 0x1_0000, 4096].map(|word| ppe.scalar(word)),
                Tag(1),
                opcode::GET,
            )
            .await;
            ppe.proxy_wait(0, 2).await;
        }
    }
    let (folder, mut options) =
        (Scratch::default(), cellsim_core::Options::simulated(Default::default(), 1));
    let file = std::fs::File::create(folder.path("trace")).unwrap();
    let recording =
        cellsim_traces::Recording::start("trace", file, Default::default(), &mut options).unwrap();
    let outcome = cellsim_core::run(&options, Loading, &Loading);
    recording.finish(&outcome).unwrap();
    let (replayed, info) =
        (json(&["replay", &folder.path("trace")]), json(&["trace", "info", &folder.path("trace")]));
    assert_eq!(replayed["cycles"], outcome.stats.unwrap().cycles.0);
    assert_eq!(
        [&replayed["dma"]["commands"], &info["dma"]["commands"], &info["dma"]["bytes"]],
        [1, 1, 4096]
    );
}

#[test]
fn every_sample_program_replays_exactly() {
    check_exact(&["exec", SCALE, "--spes", "8"]);
    let Some(root) = shared("") else { return };
    for name in [
        "spu-isa/programs/dma",
        "spu-isa/programs/hello",
        "spu-isa/programs/loop",
        "spu-isa/programs/sum",
        "cases/dma-overlap",
        "cases/dma-wrong-tag",
        "cases/dma-misaligned",
    ] {
        check_exact(&["exec", &format!("{root}/{name}.s"), "--mailbox", "0x10000"]);
    }
    check_exact(&["exec", &format!("{root}/spu-isa/programs/dma.s")]);
}

#[test]
fn replay_on_other_memory_is_within_two_percent_for_static_work() {
    let folder = Scratch::default();
    // Memory is slow to begin with, so that its rate matters.
    let run = |rate: &str, more: &[&str]| {
        json(
            &[
                &[
                    "run",
                    "apriori",
                    "--min-support",
                    "5%",
                    "--set",
                    &format!("memory.bandwidth_gb_s={rate}"),
                ],
                more,
            ]
            .concat(),
        )
    };
    let recorded = run("2", &["--trace", &folder.path("trace")])["cycles"].as_f64().unwrap();
    for rate in ["1", "0.5", "4"] {
        let replayed = json(&[
            "replay",
            &folder.path("trace"),
            "--set",
            &format!("memory.bandwidth_gb_s={rate}"),
        ]);
        let (estimate, truth) =
            (replayed["cycles"].as_f64().unwrap(), run(rate, &[])["cycles"].as_f64().unwrap());
        assert!(
            (estimate / truth - 1.0).abs() < 0.02 && (recorded / truth - 1.0).abs() > 0.04,
            "{rate}: {recorded} {estimate} {truth}"
        );
        assert_eq!(replayed["result"]["estimate"], true);
    }
    for change in [
        ["--spes", "4"],
        ["--set", "spe.local_store_kib=64"],
        ["--set", "pipeline.load_cycles=3"],
        ["--machine", "ps3"],
    ] {
        cellsim(&[&["replay", &folder.path("trace")], &change[..]].concat())
            .says(2, &["cannot answer", "cellsim run apriori --min-support 5%", change[1]]);
    }
}

#[test]
fn a_polled_transfer_is_waited_for_on_slower_memory() {
    let (folder, slow) = (Scratch::default(), "--set=memory.bandwidth_gb_s=1.6");
    let source = "il $9, 8\nnext: ila $3, 0x10000\nwrch $MFC_LSA, $3\nwrch $MFC_EAL, $3\nil $4, 16384\nwrch $MFC_Size, $4\n\
                  il $4, 0\nwrch $MFC_TagID, $4\nil $5, 0x40\nwrch $MFC_Cmd, $5\nil $5, 1\nwrch $MFC_WrTagMask, $5\n\
                  poll: ai $7, $7, 1\nwrch $MFC_WrTagUpdate, $4\nrdch $6, $MFC_RdTagStat\nbrz $6, poll\n\
                  il $8, 5000\nwork: ai $8, $8, -1\nbrnz $8, work\nai $9, $9, -1\nbrnz $9, next\nstop 0x2000";
    let (program, trace) = (folder.write("poll.s", source), folder.path("trace"));
    json(&["exec", &program, "--trace", &trace]);
    let [real, estimate] = [["exec", &program, slow], ["replay", &trace, slow]]
        .map(|command| json(&command)["cycles"].as_f64().unwrap());
    assert!((estimate / real - 1.0).abs() < 0.01, "{estimate} for {real}");
    cellsim(&["replay", &trace, "--spes", "16"]).says(2, &["from 1 to 16"]);
}

#[test]
fn a_run_that_was_stopped_replays_on_other_memory_without_a_deadlock() {
    let folder = Scratch::default();
    let trace = folder.path("trace");
    cellsim(&["run", "apriori", "--max-cycles", "300000", "--trace", &trace]);
    let replayed = json(&["replay", &trace, "--set", "memory.bandwidth_gb_s=12.8"]);
    assert_eq!(replayed["result"]["partial"], true);
}

#[test]
fn a_written_trace_keeps_its_count_of_instructions_and_drops_its_comments() {
    let folder = Scratch::default();
    let text = "ppe: phase sort # the slow one\nspe0: compute 100 instructions=30\nspe0: do Tick # nothing\n";
    let run = json(&["replay", &folder.write("t.trace", text)]);
    assert!(run["phases"].as_array().unwrap().iter().any(|phase| phase["name"] == "sort"));
    // Finishing is one more.
    assert_eq!(run["cores"][1]["instructions"], 31);
}

#[test]
fn a_cut_trace_is_partial_and_a_damaged_or_newer_one_is_refused() {
    let folder = Scratch::default();
    let whole = json(&[
        "run",
        "apriori",
        "--min-support",
        "0.5%",
        "--set",
        "spe.local_store_kib=32",
        "--trace",
        &folder.path("trace"),
    ]);
    let bytes = std::fs::read(folder.path("trace")).unwrap();
    assert!(
        bytes.len() as u64
            <= 16
                * json(&["trace", "info", &folder.path("trace")])["result"]["events"]
                    .as_u64()
                    .unwrap()
    );
    let cut = folder.write("cut", &bytes[..bytes.len() / 2]);
    let (info, replayed) = (json(&["trace", "info", &cut]), json(&["replay", &cut]));
    assert!(
        info["result"]["partial"] == true
            && (1..whole["cycles"].as_u64().unwrap()).contains(&info["cycles"].as_u64().unwrap())
    );
    assert_eq!(
        (&replayed["result"]["partial"], &replayed["cycles"]),
        (&json!(true), &info["cycles"])
    );

    let changed = |at: usize| {
        folder.write("changed", [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat())
    };
    cellsim(&["replay", &changed(bytes.len() - 9)]).says(2, &["damaged", "checksum"]);
    cellsim(&["replay", &changed(8)]).says(2, &["newer cellsim"]);
    cellsim(&["replay", SCALE]).says(2, &["scale.s:5:"]);
}

#[test]
fn a_trace_of_format_1_opens_whole() {
    let (fixture, folder) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/trace-1.bin"), Scratch::default());
    let table = std::fs::read_to_string(export(&folder, fixture, "csv")).unwrap();
    assert_eq!(table, include_str!("fixtures/trace-1.csv"));
    let [recorded, text] =
        [fixture, &fixture.replace(".bin", ".txt")].map(|form| json(&["replay", form]));
    assert_eq!(recorded["dma"]["bytes"], 2 * 2 * 256);
    assert_eq!((&text["dma"], &text["cores"]), (&recorded["dma"], &recorded["cores"]));
}

#[test]
fn a_written_pattern_shows_the_gain_of_double_buffering() {
    let run = json(&["replay", EXAMPLE]);
    let waited = |core: usize| run["cores"][core]["breakdown"]["channel_dma"].as_u64().unwrap();
    assert!(waited(1) > 2 * waited(2));
    let folder = Scratch::default();
    assert_eq!(timing(&json(&["replay", &export(&folder, EXAMPLE, "binary")])), timing(&run));
    assert!(
        json(&["trace", "info", EXAMPLE])["result"]["critical_path"]["spe0 computing"].as_u64()
            >= Some(18_000)
    );
    let slow = folder
        .write("slow", std::fs::read_to_string(EXAMPLE).unwrap() + "set memory.bandwidth_gb_s 2");
    assert!(
        json(&["trace", "info", &slow])["result"]["limit"]
            .as_str()
            .unwrap()
            .contains("memory bandwidth")
    );
    assert!(cellsim(&["trace", "diff", EXAMPLE, &slow]).stdout.contains("channel dma"));
    cellsim(&["replay", &folder.write("stuck", "SPE0: Receive\r\nppe receive spe0")])
        .says(4, &["spe0", "inbound mailbox is empty"]);
    cellsim(&["replay", &folder.write("bad", "\nspe0: get 20000")]).says(2, &["bad:2:", "16384"]);
}

#[test]
fn mangled_text_traces_never_panic() {
    let (folder, mut random) = (Scratch::default(), fastrand::Rng::with_seed(1));
    json(&["exec", SCALE, "--spes", "2", "--trace", &folder.path("trace")]);
    let text = std::fs::read_to_string(export(&folder, &folder.path("trace"), "text")).unwrap();
    for _ in 0..300 {
        let mut words: Vec<&str> = text.split_inclusive([' ', '\n', '=']).collect();
        let at = random.usize(..words.len());
        words[at] = [
            "0 ",
            "spe9 ",
            "ppe: ",
            "4294967295 ",
            "\n",
            "do Start(7)\n",
            "0xf0140000\n",
            "do Poll(seen:9,period:0)\n",
        ][random.usize(..8)];
        if let Ok(trace) =
            cellsim_traces::Trace::open(folder.write("mangled", words.concat()).as_ref())
        {
            let stats = cellsim_traces::Analysis::of(&trace).unwrap().stats;
            assert!(stats.cores.iter().all(|core| core.cycles() == stats.cycles));
        }
    }
}

#[test]
fn a_kanata_log_needs_detail_and_retires_every_instruction_in_order_of_time() {
    let folder = Scratch::default();
    for command in [&["exec", SCALE][..], &["run", "apriori", "--algorithm", "tuned"]] {
        let plain = json(&[command, &["--trace", &folder.path("trace")]].concat());
        cellsim(&[
            "trace",
            "export",
            &folder.path("trace"),
            "--format",
            "kanata",
            "-o",
            &folder.path("log"),
        ])
        .says(2, &["--trace-detail"]);
        assert_eq!(
            timing(&json(
                &[command, &["--trace", &folder.path("trace"), "--trace-detail", "0:20000"]]
                    .concat()
            )),
            timing(&plain)
        );
        let log =
            std::fs::read_to_string(export(&folder, &folder.path("trace"), "kanata")).unwrap();
        let count = |start: &str| log.lines().filter(|line| line.starts_with(start)).count();
        assert!(
            log.starts_with("Kanata\t0004\n")
                && count("I\t") == count("R\t")
                && count("W\t") > 0
                && count("C\t-") == 0
        );
        assert!(command[0] == "run" || plain["result"]["spes"][0]["instructions"] == count("I\t"));
    }
}

#[test]
fn perfetto_loads_the_export_and_finds_the_simulators_events() {
    let (Some(overlap), Some(engine)) =
        (shared("cases/dma-overlap.s"), std::env::var("PERFETTO_ENGINE").ok())
    else {
        assert!(std::env::var_os("CI").is_none(), "PERFETTO_ENGINE is not set");
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            b"SKIPPED: PERFETTO_ENGINE is not set; see .ci/run\n",
        );
        return;
    };
    let folder = Scratch::default();
    for command in [&["exec", &overlap][..], &["run", "apriori", "--algorithm", "tuned"]]
        .into_iter()
        .filter(|_| has_tool("node"))
    {
        json(&[command, &["--trace", &folder.path("trace")]].concat());
        let table = std::fs::read_to_string(export(&folder, &folder.path("trace"), "csv")).unwrap();
        let [kinds, starts, ends] = ["kind", "start", "end"].map(|name| column(&table, name));
        let mut expected: Vec<_> = (0..kinds.len())
            .filter(|row| kinds[*row] != "mail")
            .map(|row| format!("{}-{}", starts[row], ends[row]))
            .collect();
        let queries = [
            "select group_concat(name) from stats where value > 0 and severity in ('error', 'data_loss')",
            "select group_concat((ts / 1000) || '-' || ((ts + dur) / 1000)) from slice where name not in ('send', 'receive')",
            "select count(*) from flow",
        ];
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tools/perfetto.js");
        let output = Command::new("node")
            .args([script, &engine, &export(&folder, &folder.path("trace"), "perfetto")])
            .args(queries)
            .output()
            .unwrap();
        let answers: Vec<&str> = std::str::from_utf8(&output.stdout).unwrap().lines().collect();
        let mut slices: Vec<_> = answers[1].split(',').collect();
        slices.sort_unstable();
        expected.sort_unstable();
        assert!(answers[0].is_empty() && slices == expected, "{command:?}: {}", answers[0]);
        assert_eq!(answers[2], kinds.iter().filter(|kind| *kind == "mail").count().to_string());
    }
}

#[test]
fn an_uneven_load_is_pointed_out_and_an_even_one_is_not() {
    let folder = Scratch::default();
    for (second, imbalance) in [(3000, 1.5), (1000, 1.0)] {
        let trace = folder.write("t", format!("spe0: compute 1000\nspe1: compute {second}\n"));
        let found = json(&["trace", "info", &trace])["result"]["imbalance"].as_f64().unwrap();
        assert!((found - imbalance).abs() < 0.01, "{found}");
        let text = cellsim(&["trace", "info", &trace]).stdout;
        assert_eq!(text.contains("The load is uneven: spe1"), imbalance > 1.0, "{text}");
    }
}
