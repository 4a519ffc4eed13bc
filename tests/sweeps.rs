//! Sweeps.

pub mod common;

use common::{Ran, Scratch, cellsim, column, has_tool, json, shared};
use std::process::Command;

fn sweep(folder: &Scratch, spec: &str) -> Ran {
    cellsim(&["sweep", &folder.write("spec.ron", spec), "--out", &folder.path("out")])
}

#[test]
fn a_sweep_equals_single_runs_and_runs_only_what_is_new() {
    let folder = Scratch::default();
    let baskets = folder.write("baskets.dat", "1 2 3\n2 3\n".repeat(500));
    let spec = |spes| {
        format!(
            r#"(command: ["run", "apriori", "baskets.dat"], axes: {{ "spes": {spes}, "memory.bandwidth_gb_s": [1.6, 25.6] }})"#
        )
    };
    sweep(&folder, &spec("[1, 2]")).says(0, &["4 of 4 points"]);
    sweep(&folder, &spec("[0, 1, 2]")).says(0, &["2 of 6 points"]);
    let table = folder.read("out/results.csv");
    for ((spes, rate), cycles) in column(&table, "spes")
        .iter()
        .zip(column(&table, "memory.bandwidth_gb_s"))
        .zip(column(&table, "cycles"))
    {
        let run = json(&[
            "run",
            "apriori",
            &baskets,
            "--spes",
            spes,
            "--set",
            &format!("memory.bandwidth_gb_s={rate}"),
        ]);
        assert_eq!(run["cycles"].to_string(), cycles);
    }
    assert!(folder.read("out/index.html").contains("SPEs give a speed-up"));

    // A point that a kill took, and then a change of input.
    std::fs::remove_file(
        std::fs::read_dir(folder.path("out/points")).unwrap().next().unwrap().unwrap().path(),
    )
    .unwrap();
    sweep(&folder, &spec("[0, 1, 2]")).says(0, &["1 of 6 points"]);
    folder.write("baskets.dat", "1 2\n");
    sweep(&folder, &spec("[1]")).says(0, &["2 of 2 points"]);
}

#[test]
fn a_bad_file_runs_nothing_and_a_failing_point_stops_no_other() {
    let folder = Scratch::default();
    let with_axes = |axes: &str| {
        sweep(
            &folder,
            &format!(
                r#"(command: ["run", "apriori", "--algorithm", "tuned"], axes: {{ {axes} }})"#
            ),
        )
    };
    with_axes(r#""spes": [1, 99]"#).says(2, &["spes = 99", "has 8 SPEs"]);
    with_axes(r#""spez": [1]"#).says(2, &["--spes"]);
    with_axes(r#""memory.bandwith": [1]"#).says(2, &["memory.bandwidth_gb_s"]);
    with_axes(r#""spes": [1], "spes": [2]"#).says(2, &["twice"]);
    with_axes(r#""spes": []"#).says(2, &["needs a list"]);
    sweep(&folder, r#"(format: 2, novelty: Some(1), command: [])"#).says(2, &["has format 2"]);
    with_axes("\n\"spes\" [1]").says(2, &["spec.ron:2:"]);
    assert!(!std::path::Path::new(&folder.path("out")).exists());

    with_axes(r#""spe.local_store_kib": [16, 256]"#)
        .says(1, &["spe.local_store_kib = 16", "local store"]);
    let cycles = column(&folder.read("out/results.csv"), "cycles");
    assert!(cycles[0].is_empty() && cycles[1].parse::<u64>().is_ok());
}

#[test]
fn only_inputs_are_looked_for_beside_the_sweep_file() {
    let folder = Scratch::default();
    folder.write("notes.txt", "see notes.txt, or notes.txt\n");
    let spec = r#"(command: ["run", "mars", "string-match", "notes.txt"], axes: { "pattern": ["notes.txt", ".", "see"] })"#;
    sweep(&folder, spec).says(0, &["3 of 3 points"]);
    assert_eq!(column(&folder.read("out/results.csv"), "result.matches"), ["2", "2", "1"]);
    sweep(&folder, spec).says(0, &["0 of 3 points"]);

    folder.write("baskets", "1 2\n");
    sweep(&folder, r#"(command: ["run", "apriori", "baskets"])"#).says(0, &[]);
    let around = format!(r#"(command: ["run", "mars", "word-count", {:?}])"#, folder.path(""));
    sweep(&folder, &around).says(2, &["also an input"]);
}

#[test]
fn a_program_is_checked_first_and_runs_again_when_anything_that_it_reads_changes() {
    let folder = Scratch::default();
    folder.write("p.s", ".include \"body.s\"");
    folder.write("body.s", "_start: nop\nstop 0x2000");
    let spec = |spes| {
        format!(
            r#"(command: ["exec", "p.s", "--load", "0x10000=in.bin"], axes: {{ "spes": [{spes}] }})"#
        )
    };
    sweep(&folder, &spec(1)).says(2, &["in.bin"]);
    folder.write("in.bin", "a");
    sweep(&folder, &spec(0)).says(2, &["SPEs only"]);
    for (name, text) in [("in.bin", "a"), ("in.bin", "b"), ("body.s", "nop\n_start: stop 0x2000")] {
        folder.write(name, text);
        sweep(&folder, &spec(1)).says(0, &["1 of 1 points"]);
        sweep(&folder, &spec(1)).says(0, &["0 of 1 points"]);
    }
}

#[test]
fn a_sweep_keeps_the_warnings_of_its_runs_and_names_its_baseline() {
    let folder = Scratch::default();
    folder.write("baskets.dat", "Sales of May\n1 2 3\n2 3\n1 3\n");
    let note =
        json(&["run", "apriori", &folder.path("baskets.dat")])["warnings"][0]["message"].clone();
    let note = note.as_str().unwrap();
    sweep(&folder, r#"(command: ["run", "apriori", "baskets.dat"], axes: { "spes": [4, 8] })"#)
        .says(0, &[note]);
    assert_eq!(column(&folder.read("out/results.csv"), "warnings"), [note, note]);
    assert!(folder.read("out/index.html").contains("that of 4 SPEs is taken as 4"));
}

#[test]
fn native_points_are_repeated_and_marked_above_the_hosts_cores() {
    let folder = Scratch::default();
    sweep(
        &folder,
        r#"(command: ["run", "apriori", "--native"], axes: { "threads": [1, 32] }, repeats: 2)"#,
    )
    .says(0, &[]);
    let table = folder.read("out/results.csv");
    let crowded = column(&table, "host_cores")[0].parse::<u32>().unwrap() < 32;
    assert_eq!(column(&table, "oversubscribed"), ["false".to_owned(), crowded.to_string()]);
    assert_ne!(column(&table, "host_least"), column(&table, "host_most"));
}

/// The files of a sweep's stored points.
fn points(folder: &Scratch) -> Vec<std::path::PathBuf> {
    let files = std::fs::read_dir(folder.path("out/points")).unwrap();
    files.map(|file| file.unwrap().path()).collect()
}

#[test]
fn a_point_of_the_first_release_opens_as_another_builds() {
    let (folder, spec) = (Scratch::default(), include_str!("fixtures/sweep-1.ron"));
    sweep(&folder, spec).says(0, &[]);
    let (point, stored) = (&points(&folder)[0], include_str!("fixtures/sweep-point-1.json"));
    let key = point.file_name().unwrap().to_str().unwrap().split('-').next().unwrap();
    std::fs::remove_file(point).unwrap();
    folder.write(&format!("out/points/{key}.json"), stored);
    let with =
        |flag| cellsim(&["sweep", &folder.path("spec.ron"), "--out", &folder.path("out"), flag]);
    let kept = with("--keep-old");
    kept.says(0, &["0 of 1 points"]);
    assert!(kept.stdout.contains("from another build"), "{}", kept.stdout);
    let old: serde_json::Value = serde_json::from_str(stored).unwrap();
    let field = |name| column(&folder.read("out/results.csv"), name).remove(0);
    assert_eq!(
        [field("cycles"), field("build")],
        [old["run"]["cycles"].to_string(), "0.1.0".into()]
    );

    sweep(&folder, spec).says(0, &["1 of 1 points", "another build"]);
    assert_ne!(field("build"), "0.1.0");
    sweep(&folder, spec).says(0, &["0 of 1 points"]);
    with("--force").says(0, &["1 of 1 points"]);
    assert_eq!(folder.read(&format!("out/points/{key}.json")), stored);
}

/// Watches processes through `/proc`.
#[cfg(target_os = "linux")]
mod while_it_runs {
    use super::*;
    use std::process::Stdio;

    /// Starts a sweep of `slow.s` over one and two SPEs, and gives it with its first point's process.
    fn start_slow_sweep(folder: &Scratch, rounds: u32) -> (std::process::Child, String) {
        folder.write(
            "slow.s",
            format!("ilhu $3, {rounds}; 1: ai $3, $3, -1; brnz $3, 1b; stop 0x2000"),
        );
        let spec =
            r#"(command: ["exec", "slow.s", "--max-cycles", "1e15"], axes: { "spes": [1, 2] })"#;
        let arguments =
            ["sweep", &folder.write("spec.ron", spec), "--jobs=1", "--out", &folder.path("out")];
        let mut command = Command::new(env!("CARGO_BIN_EXE_cellsim"));
        let child =
            command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let point = soon(|| {
            let mut processes = std::fs::read_dir("/proc").ok()?.flatten();
            let point = processes.find(|own| {
                let read =
                    |name| std::fs::read_to_string(own.path().join(name)).unwrap_or_default();
                read("status").contains(&format!("PPid:\t{}\n", child.id()))
                    && read("cmdline").contains("slow.s")
            });
            point?.file_name().into_string().ok()
        });
        (child, point)
    }

    fn soon<T>(mut look: impl FnMut() -> Option<T>) -> T {
        let seen = (0..3000).find_map(|_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            look()
        });
        seen.expect("it happens")
    }

    fn signal(name: &str, process: &str) {
        assert_eq!(common::in_shell(&format!("kill -{name} {process}")).code, 0);
    }

    #[test]
    fn a_sweep_has_its_folder_to_itself_and_takes_its_points_with_it() {
        for name in ["TERM", "KILL"] {
            let folder = Scratch::default();
            let (mut running, point) = start_slow_sweep(&folder, 0xffff);
            let other = folder.write("other.ron", r#"(command: ["run", "apriori"])"#);
            let second = cellsim(&["sweep", &other, "--out", &folder.path("out")]);
            signal(name, &running.id().to_string());
            running.wait().unwrap();
            second.says(2, &["another sweep"]);
            let state = || std::fs::read_to_string(format!("/proc/{point}/stat"));
            soon(|| state().map_or(true, |state| state.contains(") Z ")).then_some(()));
        }
    }

    #[test]
    fn an_input_that_is_edited_meanwhile_spoils_no_stored_point() {
        let folder = Scratch::default();
        let (mut running, point) = start_slow_sweep(&folder, 800);
        signal("STOP", &point);
        let original = folder.read("slow.s");
        folder.write("slow.s", "stop 0x2000");
        signal("CONT", &point);
        assert_eq!(running.wait().unwrap().code(), Some(1));
        let errors = column(&folder.read("out/results.csv"), "error");
        assert!(errors.iter().all(|error| error.contains("slow.s changed")), "{errors:?}");

        folder.write("slow.s", original);
        sweep(&folder, &folder.read("spec.ron")).says(0, &["2 of 2 points"]);
        let cycles = column(&folder.read("out/results.csv"), "cycles");
        assert!(cycles.iter().all(|cycles| cycles.parse::<u64>().unwrap() > 800 << 16));
    }
}

#[test]
fn a_reused_folder_has_only_the_latest_charts_and_any_text_is_well_formed() {
    let folder = Scratch::default();
    let charts = || {
        let names =
            std::fs::read_dir(folder.path("out")).unwrap().map(|file| file.unwrap().file_name());
        Vec::from_iter(
            names.map(|name| name.into_string().unwrap()).filter(|name| name.ends_with(".svg")),
        )
    };
    let axes = r#"{ "spes": [1, 2, 3, 4], "memory.bandwidth_gb_s": [1.6, 25.6] }"#;
    sweep(
        &folder,
        &format!(r#"(command: ["run", "mars", "string-match"], axes: {axes}, log: ["time"])"#),
    )
    .says(0, &[]);
    let page = folder.read("out/index.html");
    common::says_in_turn(&page, &["The fastest point is", "Amdahl"]);
    let table = folder.read("out/results.csv");
    let numbers =
        |name| Vec::from_iter(column(&table, name).iter().map(|own| own.parse::<f64>().unwrap()));
    let (cycles, gain) = (numbers("cycles"), numbers("speed_up"));
    assert!(
        (gain[7] - cycles[1] / cycles[7]).abs() < 1e-9 && numbers("efficiency")[7] == gain[7] / 4.0
    );
    assert_eq!(column(&table, "overrides")[0], "memory.bandwidth_gb_s=1.6");
    let before = charts();

    folder.write("out/mine.svg", "<svg/>");
    let spec =
        r#"(command: ["run", "mars", "string-match"], axes: { "pattern": ["a\u{1}b", "<c>"] })"#;
    sweep(&folder, spec).says(0, &[]);
    let after = charts();
    assert!(
        after.len() > 1 && after.len() < before.len() && after.contains(&"mine.svg".into()),
        "{after:?}"
    );
    for chart in after.iter().map(|name| folder.read(&format!("out/{name}"))) {
        assert!(!chart.contains('\u{1}') && !chart.contains("<c>"));
    }
}

#[test]
fn a_sweep_of_replays_equals_single_replays() {
    let folder = Scratch::default();
    let trace = folder.path("run.trace");
    json(&["run", "mars", "string-match", "--trace", &trace]);
    let spec =
        r#"(command: ["replay", "run.trace"], axes: { "memory.bandwidth_gb_s": [1.6, 25.6] })"#;
    sweep(&folder, spec).says(0, &[]);
    let alone = ["1.6", "25.6"].map(|rate| {
        json(&["replay", &trace, "--set", &format!("memory.bandwidth_gb_s={rate}")])["cycles"]
            .to_string()
    });
    assert_eq!(column(&folder.read("out/results.csv"), "cycles"), alone);
    assert_ne!(alone[0], alone[1]);
}

#[test]
fn slurm_gives_a_local_sweeps_results_and_merges_shards() {
    let Some(cluster) = shared("slurm/with-cluster").filter(|_| has_tool("slurmctld")) else {
        return;
    };
    let folder = Scratch::default();
    let name = "it's $(touch hit) `x` %j.txt";
    folder.write(name, "01234");
    sweep(&folder, &format!(r#"(command: ["run", "euler-parker", {name:?}, "--complete"], axes: {{ "shard": ["0/3", "1/3", "2/3"] }})"#)).says(0, &[]);
    // The cluster's own tools, with an array limit of two and with the first array's last job lost.
    let real = |tool| {
        String::from_utf8(Command::new("which").arg(tool).output().unwrap().stdout)
            .unwrap()
            .trim()
            .to_owned()
    };
    let log = folder.path("submitted");
    folder.write("bin/scontrol", "#!/bin/sh\necho 'MaxArraySize = 2'\n");
    folder.write("bin/sbatch", format!("#!/bin/bash\n[ -e {log} ] || set -- \"${{@/--array=0-1/--array=0-0}}\"\necho \"$@\" >>{log}\nexec {} \"$@\"\n", real("sbatch")));
    Command::new("chmod").args(["-R", "+x", &folder.path("bin")]).status().unwrap();
    let path = format!("{}:{}", folder.path("bin"), std::env::var("PATH").unwrap());
    let out = "on 'slurm' $(touch hit)";
    let arguments = [
        env!("CARGO_BIN_EXE_cellsim"),
        "sweep",
        &folder.path("spec.ron"),
        "--out",
        &folder.path(out),
        "--slurm",
        "--partition",
        "main",
        "--time",
        "5",
    ];
    let output = Command::new("bash")
        .arg(cluster)
        .args(arguments)
        .env("PATH", path)
        .current_dir(folder.path("bin"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    assert_eq!(folder.read(&format!("{out}/results.csv")), folder.read("out/results.csv"));
    let merged = folder.read(&format!("{out}/merged.csv"));
    assert_eq!(
        ["complete", "squares", "transversals", "mates"].map(|name| column(&merged, name).concat()),
        ["true", "8", "24", "4"]
    );
    assert_eq!(folder.read("submitted").matches("--partition=main --time=5").count(), 3);
    assert!(!std::path::Path::new(&folder.path("bin/hit")).exists());
}
