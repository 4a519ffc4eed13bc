//! Machine presets, files and overrides.

pub mod common;

use common::{Scratch, cellsim, json};

#[test]
fn a_shown_preset_runs_like_the_preset() {
    let folder = Scratch::default();
    for name in
        cellsim(&["machine", "list"]).stdout.lines().filter_map(|line| line.split(' ').next())
    {
        let file = folder.write("machine.ron", cellsim(&["machine", "show", name]).stdout);
        let [preset, from_file] = [name, &file]
            .map(|machine| json(&["run", "apriori", "--algorithm", "tuned", "--machine", machine]));
        assert_eq!(
            (&from_file["machine"], &from_file["cycles"]),
            (&name.into(), &preset["cycles"])
        );
    }
}

#[test]
fn a_file_of_format_1_opens_with_every_value() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/machine-1.ron");
    let shown = cellsim(&["machine", "show", fixture]).stdout;
    for line in std::fs::read_to_string(fixture)
        .unwrap()
        .lines()
        .filter(|line| !line.contains("//") && !line.contains("format"))
    {
        assert!(shown.lines().any(|own| own == line), "{line}");
    }
}

#[test]
fn mistakes_are_named_with_the_nearest_valid_choice() {
    let folder = Scratch::default();
    let file = |text: &str| cellsim(&["machine", "show", &folder.write("m.ron", text)]);
    file("(\n memory: (\n  bandwith_gb_s: 1.0),\n)")
        .says(2, &["m.ron:3:", "`bandwith_gb_s`", "`bandwidth_gb_s`"]);
    file("(spe: (per_chip: 0))")
        .says(2, &["m.ron", "`spe.per_chip` is 0", "nearest valid value is 1"]);
    file("(format: 9, novelty: 1)").says(2, &["format 9"]);
    file("\u{feff}(\r\n memory: (bandwidth_gb_s: 12),\r\n)").says(0, &[]);

    let set = |setting| cellsim(&["run", "apriori", "--set", setting]);
    set("memory.bandwidth=1").says(2, &["`memory.bandwidth_gb_s`"]);
    set("memory.bandwidth_gb_s=-1").says(2, &["`memory.bandwidth_gb_s` is -1"]);
    set("memory.bandwidth_gb_s=NaN").says(2, &["plain number"]);
    set("spe.local_store_kib=100").says(2, &["power of two", "128"]);
    set("spe.per_chip=2.5").says(2, &["whole number"]);
    cellsim(&["run", "apriori", "--machine", "ps4"]).says(2, &["did you mean `ps3`"]);
    cellsim(&["run", "apriori", "--machine", "ps3", "--spes", "7"]).says(2, &["has 6 SPEs"]);
}

#[test]
fn the_size_of_each_memory_binds() {
    let run = |setting| cellsim(&["run", "apriori", "--json", "--set", setting]);
    assert_eq!(
        run("spe.local_store_kib=16").json_after(3)["fault"]["kind"],
        "local-store-overflow"
    );
    let folder = Scratch::default();
    let file = folder.write("b.dat", "1 2\n".repeat(100_000));
    cellsim(&["run", "apriori", &file, "--set", "memory.size_mib=1"])
        .says(3, &["`baskets` needs", "memory.size_mib"]);
}
