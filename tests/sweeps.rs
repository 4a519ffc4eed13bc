//! Sweeps and reports.

pub mod common;

use common::{Ran, Scratch, cellsim, column, has_tool, in_browser, json, shared};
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

#[test]
fn a_sweep_of_format_1_is_not_run_again() {
    let (folder, spec) = (Scratch::default(), include_str!("fixtures/sweep-1.ron"));
    sweep(&folder, spec).says(0, &[]);
    let point =
        std::fs::read_dir(folder.path("out/points")).unwrap().next().unwrap().unwrap().path();
    let stored = include_str!("fixtures/sweep-point-1.json");
    std::fs::write(point, stored).unwrap();
    sweep(&folder, spec).says(0, &["0 of 1 points"]);
    let cycles =
        serde_json::from_str::<serde_json::Value>(stored).unwrap()["run"]["cycles"].to_string();
    assert_eq!(column(&folder.read("out/results.csv"), "cycles"), [cycles]);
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

#[test]
fn the_whole_report_has_verdicts_and_charts_whose_numbers_are_the_runs() {
    let folder = Scratch::default();
    cellsim(&["report", "all", "--out", &folder.path("out")]).says(0, &[]);
    let times = column(&folder.read("out/apriori-simulated-time.csv"), "simulated time (ms)");
    assert_eq!(
        times[2].parse::<f64>().unwrap(),
        1e3 * json(&["run", "apriori", "--spes", "3"])["seconds"].as_f64().unwrap()
    );
    let script = "
        const all = (selector) => [...document.querySelectorAll(selector)];
        const spills = (text) => { const own = text.getBoundingClientRect(), frame = text.closest('svg').getBoundingClientRect();
                                   return own.left < frame.left - 1 || own.right > frame.right + 1; };
        return { verdicts: all('.finding dd:last-child').map((verdict) => verdict.textContent), files: all('figcaption a').map((link) => link.getAttribute('href')),
                 spilled: all('svg text').filter(spills).map((text) => text.textContent), about: all('.about')[0].textContent,
                 fetched: performance.getEntriesByType('resource').length };";
    let Some(page) = in_browser(&folder.path("out/index.html"), script) else { return };
    let list = |name: &str| {
        page[name]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| entry.as_str().unwrap())
            .collect::<Vec<_>>()
    };
    assert!(
        list("verdicts").len() >= 6
            && list("verdicts").iter().all(|verdict| [
                "reproduced",
                "not reproduced",
                "not comparable"
            ]
            .contains(verdict))
    );
    assert!(
        list("files").len() > 30
            && list("files").iter().all(|file| std::fs::metadata(
                folder.path(&format!("out/{file}"))
            )
            .unwrap()
            .len()
                > 20)
    );
    assert!(list("spilled").is_empty() && page["fetched"] == 0, "{:?}", list("spilled"));
    assert!(
        ["synthetic", "cell", "cellsim report all"]
            .iter()
            .all(|fact| page["about"].as_str().unwrap().contains(fact))
    );
}
