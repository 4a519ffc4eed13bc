//! What a researcher takes away: `report`, `compare`, `validate` and the example in Python.

pub mod common;

use common::{Scratch, cellsim, column, in_browser, json, shared};
use serde_json::json;

#[test]
fn the_whole_report_has_verdicts_and_charts_whose_numbers_are_the_runs() {
    let folder = Scratch::default();
    cellsim(&["report", "all", "--out", &folder.path("out")]).says(0, &[]);
    let times = column(&folder.read("out/apriori-simulated-time.csv"), "simulated time (ms)");
    assert_eq!(
        times[2].parse::<f64>().unwrap(),
        1e3 * json(&["run", "apriori", "--spes", "3"])["seconds"].as_f64().unwrap()
    );
    let shares =
        column(&folder.read("out/mars-time-in-each-phase.csv"), "Share of simulated time (%)");
    let total: f64 = shares.iter().map(|share| share.parse::<f64>().unwrap()).sum();
    assert!((total - 1800.0).abs() < 1e-6, "six jobs in three sizes, each 100%");
    // The browser opens a copy of the page, far from its files.
    let script = "
        const all = (selector) => [...document.querySelectorAll(selector)];
        const spills = (text) => { const own = text.getBoundingClientRect(), frame = text.closest('svg').getBoundingClientRect();
                                   return own.left < frame.left - 1 || own.right > frame.right + 1; };
        return { findings: all('.finding').map((own) => [...own.querySelectorAll('dd')].map((part) => part.textContent)),
                 files: all('a').map((link) => [link.download, atob(link.href.split(',')[1]).length]),
                 figures: all('figure').length, tables: all('table').length,
                 spilled: all('svg text').filter(spills).map((text) => text.textContent), about: all('.about')[0].textContent,
                 fetched: performance.getEntriesByType('resource').length };";
    let Some(page) = in_browser(&folder.path("out/index.html"), script) else { return };
    let findings: Vec<[String; 4]> =
        serde_json::from_value(page["findings"].clone()).expect("each has a rule");
    // A change of verdict must be looked into, and then told in the workload's page of the manual.
    let verdicts: String =
        findings.iter().map(|[claim, .., verdict]| format!("{verdict}\t{claim}\n")).collect();
    assert!(verdicts == include_str!("fixtures/verdicts.txt"), "the verdicts are now:\n{verdicts}");

    let files: Vec<(String, u64)> = serde_json::from_value(page["files"].clone()).unwrap();
    for (name, bytes) in &files {
        assert_eq!(std::fs::metadata(folder.path(&format!("out/{name}"))).unwrap().len(), *bytes);
        assert!(!name.contains("-part-"), "{name} does not say what it shows");
    }
    let count = |end| files.iter().filter(|file| file.0.ends_with(end)).count();
    assert_eq!(
        [&page["figures"], &page["tables"]],
        [&json!(count(".pdf")), &json!(count("-table.tex"))]
    );
    assert_eq!([&page["spilled"], &page["fetched"]], [&json!([]), &json!(0)]);
    let about = page["about"].as_str().unwrap();
    assert!(["synthetic", "cell", "cellsim report all"].iter().all(|fact| about.contains(fact)));
}

#[test]
fn compare_gives_the_same_account_of_results_traces_and_sweeps() {
    let folder = Scratch::default();
    let cycles = [("fast", "25.6"), ("slow", "0.8")].map(|(name, rate)| {
        let command = [
            "run",
            "mars",
            "string-match",
            "--io=none",
            "--set",
            &format!("memory.bandwidth_gb_s={rate}"),
        ];
        let run =
            json(&[&command[..], &["--trace", &folder.path(&format!("{name}.trace"))]].concat());
        folder.write(&format!("{name}.json"), format!("\u{feff}{run:#}").replace('\n', "\r\n"));
        let spec = folder.write("spec.ron", format!("(command: {command:?})"));
        cellsim(&["sweep", &spec, "--out", &folder.path(name)]).says(0, &[]);
        run["cycles"].as_f64().unwrap()
    });
    for kind in [".json", ".trace", ""] {
        let [fast, slow] = ["fast", "slow"].map(|name| folder.path(&format!("{name}{kind}")));
        let point = json(&["compare", &fast, &slow])["points"][0].take();
        assert_eq!(point["cycles"], json!(cycles.map(|own| own as u64)));
        // Every cycle of the mean SPE is in one class, so the classes' moves add up to the whole.
        let classes =
            point["moved"].as_object().unwrap().iter().filter(|own| own.0.starts_with("spe."));
        let moved: f64 =
            classes.map(|(_, both)| both[1].as_f64().unwrap() - both[0].as_f64().unwrap()).sum();
        assert!((moved - (cycles[1] - cycles[0])).abs() < 10.0, "{point}");
        common::says_in_turn(
            &cellsim(&["compare", &fast, &slow]).stdout,
            &["greatest move is spe.channel_dma +"],
        );
    }
    let table = folder.read("fast/results.csv");
    let (header, rows) = table.split_once('\n').unwrap();
    let saved = format!("My sweep\r\n\r\n{}\r\n{rows}", header.to_uppercase()).replace(',', ";");
    let compare =
        |text: &str| cellsim(&["compare", &folder.write("saved.csv", text), &folder.path("fast")]);
    common::says_in_turn(&compare(&saved).stdout, &["(+0.0%). No class of cycles moved."]);
    compare(&table.replace("spe.idle", "idle")).says(2, &["no column `spe.idle`"]);
    let cut_short = cellsim(&["run", "apriori", "--max-cycles=9999", "--json"]).stdout;
    let said =
        cellsim(&["compare", &folder.path("fast.json"), &folder.write("cut.json", cut_short)])
            .stdout;
    common::says_in_turn(
        &said,
        &["different workloads", "The second did not finish", "The first took"],
    );
    let other = folder.write("other.json", "{\"cycles\": ");
    cellsim(&["compare", &other, &other]).says(2, &["other.json:1", "not whole JSON"]);
}

#[test]
fn the_manuals_python_example_runs() {
    let has_pandas = common::in_shell("python3 -c 'import pandas, matplotlib'").code == 0;
    if !common::is_there(has_pandas, "pandas or matplotlib") {
        return;
    }
    let (folder, root) = (Scratch::default(), env!("CARGO_MANIFEST_DIR"));
    let example = include_str!("../examples/plot.py");
    assert!(include_str!("../docs/reports.md").contains(example));
    let script = format!(
        r#"cd '{}' && "$CELLSIM" sweep '{root}/examples/bandwidth.ron' --out sweep >/dev/null &&
        "$CELLSIM" run apriori --json >run.json && python3 '{root}/examples/plot.py'"#,
        folder.path("")
    );
    let ran = common::in_shell(&script);
    ran.says(0, &[]);
    let run: serde_json::Value = serde_json::from_str(&folder.read("run.json")).unwrap();
    assert!(ran.stdout.contains(&run["cores"][8]["breakdown"]["dual_issue"].to_string()));
    assert!(std::fs::read(folder.path("speed-up.pdf")).unwrap().starts_with(b"%PDF"));
}

/// These are tighter than the limits of `validate`, so that any loss of accuracy shows.
#[test]
fn accuracy_has_not_got_worse() {
    assert_eq!(json(&["validate"])["passed"], true);
    let Some(hardware) = shared("hardware") else { return };
    let validation = json(&["validate", &hardware]);
    let (checks, best) =
        (validation["checks"].as_array().unwrap(), [1.0, 2.5, 11.1, 2.7, 0.0, 0.0, 5.6, 2.0, 0.0]);
    assert_eq!(checks.len(), best.len());
    for (check, best) in checks.iter().zip(best) {
        assert!(check["value"].as_f64().unwrap() <= best, "{check}");
    }
    let rows = validation["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 45 + 111);
    for row in rows.iter().filter(|row| row["family"] != "overhead") {
        let [error, limit] =
            ["error_percent", "limit_percent"].map(|name| row[name].as_f64().unwrap());
        assert!(error.abs() <= limit, "{row}");
    }
}

#[test]
fn validation_fails_on_a_wrong_machine() {
    let settings = "pipeline.branch_miss_cycles=17 pipeline.dma_conflict_cycles=100 mfc.outstanding_requests=8 ppe.l2_cycles=80";
    for setting in settings.split(' ') {
        cellsim(&["validate", "--set", setting]).says(1, &[]);
    }
}

#[test]
fn doubling_any_fitted_parameter_fails_validation() {
    const FITTED: &str = "pipeline.dma_conflict_cycles mfc.command_cycles mfc.request_cycles mfc.slot_reuse_cycles \
        mfc.list_element_cycles mfc.atomic_cycles mfc.local_store_line_cycles bus.ramp_gap_bus_cycles \
        memory.read_cycles memory.write_cycles memory.queue_requests memory.retry_contenders \
        memory.read_efficiency memory.write_efficiency";
    let Some(hardware) = shared("hardware") else { return };
    let machine = cellsim_core::Machine::preset("ps3").unwrap();
    for name in FITTED.split(' ') {
        let value = machine.fields().find(|field| field.0 == name).unwrap().1;
        // No efficiency can double, so its loss does.
        let doubled = if name.ends_with("efficiency") { 2.0 * value - 1.0 } else { 2.0 * value };
        let ran = cellsim(&["validate", &hardware, "--set", &format!("{name}={doubled}")]);
        assert_eq!(ran.code, 1, "{name}: {}", ran.stderr);
    }
}
