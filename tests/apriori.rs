//! DDCapriori through the binary.

pub mod common;

use common::{Scratch, cellsim, cellsim_with_input, json, shared, shared_table};
use serde_json::Value;
use std::io::Write;

fn check_row(row: &[String], options: &[&str]) -> Value {
    let file = shared(&format!("data/{}", row[0])).unwrap();
    let run = json(&[&["run", "apriori", &file, "--min-support", &row[1]], options].concat());
    let found =
        ["itemsets", "support_sum", "longest"].map(|field| run["result"][field].to_string());
    assert_eq!(found, row[2..5], "{row:?} with {options:?}");
    run
}

#[test]
fn native_tuned_gives_every_published_answer() {
    for row in shared_table("data/answers/itemsets.tsv") {
        check_row(&row, &["--native", "--algorithm", "tuned"]);
    }
}

#[test]
fn the_simulated_machine_gives_each_files_highest_support_row() {
    let rows = shared_table("data/answers/itemsets.tsv");
    for row in rows.chunk_by(|a, b| a[0] == b[0]).map(|file| &file[0]) {
        check_row(row, &["--algorithm", "tuned", "--strict"]);
        if !row[0].contains("T10I4D100K") {
            assert_eq!(check_row(row, &["--strict"])["spes"], 8);
        }
    }
}

#[test]
fn a_fractional_support_is_not_rounded_up() {
    let Some(file) = shared("cases/support-boundary.dat") else { return };
    for support in ["0.56", "56%", "14", "5.6e-1"] {
        let ran = cellsim(&["run", "apriori", &file, "--min-support", support, "--output", "-"]);
        assert_eq!(ran.stdout, "1 (14)\n2 (14)\n1 2 (14)\n", "{support}");
    }
}

#[test]
fn results_are_the_same_on_any_number_of_threads() {
    for machine in ["cell", "qs20"] {
        let runs = ["1", "2", "4"].map(|threads| {
            let mut run = json(&["run", "apriori", "--machine", machine, "--threads", threads]);
            run["host"].take();
            run
        });
        assert!(runs[0] == runs[1] && runs[0] == runs[2]);
    }
}

#[test]
fn every_breakdown_sums_to_its_total() {
    let sums = |part: &Value| {
        for core in part["cores"].as_array().unwrap() {
            let sum: u64 = core["breakdown"]
                .as_object()
                .unwrap()
                .values()
                .map(|cycles| cycles.as_u64().unwrap())
                .sum();
            assert_eq!(sum, part["cycles"], "{core}");
        }
    };
    for (options, code) in
        [(["--spes", "0"], 0), (["--spes", "3"], 0), (["--max-cycles", "300000"], 5)]
    {
        let run = cellsim(&[&["run", "apriori", "--json"], &options[..]].concat()).json_after(code);
        let phases = run["phases"].as_array().unwrap();
        sums(&run);
        phases.iter().for_each(sums);
        assert_eq!(
            phases.iter().map(|phase| phase["cycles"].as_u64().unwrap()).sum::<u64>(),
            run["cycles"]
        );
    }
}

fn itemsets(name: &str, contents: &[u8]) -> common::Ran {
    let folder = Scratch::default();
    cellsim(&[
        "run",
        "apriori",
        &folder.write(name, contents),
        "--min-support",
        "2",
        "--output",
        "-",
    ])
}

#[test]
fn numbered_baskets_read_the_same_however_they_are_saved() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(b"0 7 9\n7 0\n9 12345678901\n12345678901\n").unwrap();
    let gzip = gzip.finish().unwrap();
    let expected = "0 (2)\n7 (2)\n9 (2)\n12345678901 (2)\n0 7 (2)\n";
    for (name, contents) in [
        ("plain.dat", &b"0 7 9\n7 0 7\n9 12345678901\n12345678901"[..]),
        ("windows.dat", b"\xef\xbb\xbf0 7 9 \r\n\r\n7 0 \r\n9 12345678901\r\n12345678901\r\n"),
        ("mac.dat", b"0 7 9\r7 0\r9 12345678901\r12345678901\r"),
        (
            "titled.dat",
            b"Sales in 2024\n# a comment\n0\t7\t9\n7  0\n% another\n9 12345678901\n12345678901\n",
        ),
        ("sheet.csv", b"a;b;c\n0;7;9\n7;0;\n;;\n\"9\";12345678901;\n12345678901;;\n"),
        ("packed.dat", &gzip),
    ] {
        assert_eq!(itemsets(name, contents).stdout, expected, "{name}");
    }
    let piped =
        cellsim_with_input(&["run", "apriori", "-", "--min-support", "2", "--output", "-"], &gzip);
    assert_eq!(piped.stdout, expected);
}

#[test]
fn named_baskets_read_the_same_however_they_are_saved() {
    for contents in [
        "café,\"nuts, salted\",tea\ncafé ,\"nuts, salted\"\n".as_bytes(),
        b"sep=;\r\nItem 1;Item 2;Item 3\r\ncaf\xe9;nuts, salted;tea\r\n;;\r\ncaf\xe9;nuts, salted;\r\n",
        "café\tnuts, salted\ttea\ncafé\tnuts, salted\n".as_bytes(),
    ] {
        assert_eq!(itemsets("shop.csv", contents).stdout, "café (2)\nnuts, salted (2)\ncafé\tnuts, salted (2)\n");
    }
}

#[test]
fn other_layouts_of_a_table_give_the_same_baskets() {
    for contents in [
        "milk,bread,eggs\n1,1,0\n1,1,1\n",
        ",milk,bread,eggs\n0,True,True,False\n1,True,True,True\n",
        "Order ID,Item\n7,milk\n8,bread\n7,bread\n8,milk\n8,eggs\n",
        "TID,Items\n1,\"milk,bread\"\n2,\"milk, bread, eggs\"\n",
        "['milk', 'bread']\n['milk', 'bread', 'eggs']\n",
        ",items\n0,\"['milk', 'bread']\"\n1,\"['milk', 'bread', 'eggs']\"\n",
        "\"\",\"items\"\n\"1\",\"{milk,bread}\"\n\"2\",\"{milk,bread,eggs}\"\n",
        "id,items\n1,\"('milk', 'bread')\"\n2,\"{'milk', 'bread', 'eggs'}\"\n",
        "order,item\n1,milk\n,bread\n2,milk\n,bread\n,eggs\n",
        "user_id,product\n1,milk\n1,bread\n2,milk\n2,bread\n",
        "Order;Item\n1;milk\n1;bread\n1;cream 1,5%\n2;milk\n2;bread\n2;cream 3,5%\n",
        "milk,bread,eggs\n1,1,NA\n1,1,1\n",
        "milk, \"bread\", \"ham, raw\"\nmilk, bread, \"ham, smoked\"\n",
        ",0,1,2,3\n0,milk,bread,NA,NA\n1,milk,bread,eggs,NA\n",
    ] {
        assert_eq!(
            itemsets("shop.csv", contents.as_bytes()).stdout,
            "bread (2)\nmilk (2)\nbread\tmilk (2)\n",
            "{contents}"
        );
    }
    itemsets("shop.csv", b"InvoiceNo,Item,Price\n1,milk,2\n")
        .says(2, &["shop.csv:1:", "several other columns"]);
}

#[test]
fn numbers_are_the_same_items_among_names() {
    let expected = "101 (2)\n102 (2)\n101 102 (2)\n";
    for (name, contents) in [
        ("a.csv", "order_id,101,102,103\n1,1,1,0\n2,1,1,1\n"),
        ("a.csv", "101,102,103\n101,102,X1\n"),
        ("a.dat", "101 102 # milk, bread\n101 102\n"),
    ] {
        assert_eq!(itemsets(name, contents.as_bytes()).stdout.replace('\t', " "), expected);
    }
    assert_eq!(itemsets("a.csv", b"Na,K\n1,0\n1,1\n").stdout, "Na (2)\n");
    assert_eq!(itemsets("a.csv", b"[a] b [c]\n[a] b [c]\n").stdout, "[a] b [c] (2)\n");
    itemsets("a.csv", b"customer,item\n1,a\n1,b\n,c\n").says(2, &[":4: has no order"]);
    assert_eq!(itemsets("a.csv", b"A1,A2\nA1,B\n").stdout, "A1 (2)\n");
    let folder = Scratch::default();
    let files = [folder.write("jan.csv", "1,2\n"), folder.write("feb.csv", "1,3,85123A\n")];
    let both = cellsim(&["run", "apriori", &files[0], &files[1], "--min-support=2e0", "-o", "-"]);
    assert_eq!(both.stdout, "1 (2)\n");
}

#[test]
fn a_bad_line_gets_its_file_line_and_cause() {
    itemsets("a.dat", b"1 2\n\n3 x4\n").says(2, &["a.dat:3:", "`x4`"]);
    itemsets("a.dat", b"1 -2\n3\n").says(2, &["a.dat:1:", "`-2`"]);
    itemsets("a.dat", b"1 2\n1.5\n").says(2, &["a.dat:2:", "`1.5`"]);
    itemsets("a.dat", b"1\t2\n3\tx\n").says(2, &["a.dat:2:", "`x`"]);
    itemsets("a.dat", b"1 99999999999999999999\n").says(2, &["a.dat:1:", "too large"]);
    itemsets("a.txt", b"milk bread\ntea\n").says(2, &["a.txt:1:", "commas"]);
    itemsets("a.csv", b"milk,tea\nmilk,\"tea\nmilk,jam\n").says(2, &["a.csv:2:", "unclosed quote"]);
    itemsets("a.dat", b"\n\n").says(2, &["no baskets"]);
}

#[test]
fn rules_have_exact_confidences() {
    let folder = Scratch::default();
    let file = folder.write("b.dat", "1 2\n1 2\n1 2 3\n1\n2 3\n");
    let run = json(&[
        "run",
        "apriori",
        &file,
        "--min-support",
        "2",
        "--min-confidence",
        "75%",
        "--rules",
        &folder.path("rules"),
    ]);
    assert_eq!(run["result"]["rules"], 3);
    assert_eq!(
        folder.read("rules"),
        "2 => 1 (3, 0.7500)\n1 => 2 (3, 0.7500)\n3 => 2 (2, 1.0000)\n"
    );
}

#[test]
fn an_exploding_candidate_set_stops_with_advice() {
    let folder = Scratch::default();
    let file =
        folder.write("wide.dat", (0..6000).map(|item| format!("{item} ")).collect::<String>());
    for options in [&["--spes", "2"][..], &["--native", "--algorithm", "tuned"]] {
        cellsim(&[&["run", "apriori", &file, "--min-support", "1"], options].concat())
            .says(2, &["raise --min-support"]);
    }
}

#[test]
fn generated_baskets_depend_only_on_the_seed() {
    let generate =
        |seed| cellsim(&["generate", "baskets", "--baskets", "50", "--seed", seed]).stdout;
    assert_eq!(generate("7").lines().count(), 50);
    assert_eq!(generate("7"), generate("7"));
    assert_ne!(generate("7"), generate("8"));
}

#[test]
fn the_demo_writes_a_page_whose_curve_rises() {
    let folder = Scratch::default();
    cellsim(&["demo", "--out", &folder.path("demo")]).says(0, &[]);
    assert!(folder.read("demo/index.html").contains("synthetic"));
    let table = folder.read("demo/speed-up.csv");
    let speed_ups: Vec<f64> = table
        .lines()
        .filter(|row| row.starts_with("simulated"))
        .map(|row| row.rsplit(',').next().unwrap().parse().unwrap())
        .collect();
    assert!(speed_ups.len() == 8 && speed_ups[0] == 1.0 && speed_ups[7] > 4.0, "{speed_ups:?}");
}
