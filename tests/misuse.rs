//! Mistakes that must not cost a file, or give a wrong figure in silence.

pub mod common;

use common::{Scratch, cellsim, json};

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = Scratch::default();
    let (graph, table) =
        (folder.write("g.dot", "digraph{a[Weight=2]}"), folder.write("t.csv", "x,y\n1,2\n"));
    let (page, other) = (folder.write("site/p.html", "<a href=\"q\">"), folder.path("other"));
    for option in ["--output", "--draw", "--trace"] {
        cellsim(&["run", "task-partition", &graph, option, &graph]).says(2, &["would be lost"]);
        cellsim(&["run", "array-partition", &table, "--columns", "x,y", option, &table])
            .says(2, &["would be lost"]);
    }
    for option in ["--draw", "--trace"] {
        cellsim(&["run", "task-partition", &graph, option, &other, "-o", &other])
            .says(2, &["would be lost"]);
    }
    cellsim(&["run", "mars", "inverted-index", &folder.path("site"), "-o", &page])
        .says(2, &["would be lost"]);
    cellsim(&["run", "mars", "inverted-index", &folder.path("site"), "--trace", &page])
        .says(2, &["would be lost"]);
    cellsim(&["run", "task-partition", "--draw", &folder.path("g.png")]).says(2, &["writes SVG"]);
    let (machine, pairs) = (folder.write("m.ron", "()"), folder.write("ck.pairs", "0\n"));
    let (program, included) =
        (folder.write("p.s", ".include \"i.s\""), folder.write("i.s", "stop"));
    let results = folder.write("out/results.csv", "1,2\n");
    let sweep = folder.write("s.ron", format!("(command: [\"run\", \"apriori\", {results:?}])"));
    for arguments in [
        &["run", "apriori", "--machine", &machine, "-o", &machine][..],
        &["exec", &program, "--machine", &machine, "--trace", &machine],
        &["run", "euler-parker", &pairs, "--checkpoint", &folder.path("ck")],
        &["asm", &program, "-o", &included],
    ] {
        cellsim(arguments).says(2, &["would be lost"]);
    }
    cellsim(&["sweep", &sweep, "--out", &folder.path("out")]).says(2, &["is also an input"]);
    assert_eq!(folder.read("out/results.csv"), "1,2\n");
    assert_eq!(folder.read("t.csv"), "x,y\n1,2\n");
}

#[test]
fn a_doubtful_table_is_refused_or_noted() {
    let folder = Scratch::default();
    let (cells, similarity) = (["array-partition", "--columns=2,3"], ["mars", "similarity"]);
    for (command, text, code, phrase) in [
        (cells, "name,x,y\na,,\nb,3,4\n", 2, ":2: `x` is empty"),
        (cells, "a,,\nb,3,4\n", 0, "left out as a title"),
        (cells, "id,2019,2020\n1,5,6\n", 0, "looks like a header"),
        (similarity, "1,000;2\n2,500;4\n", 2, "decimals or thousands"),
        (similarity, "1,5;2\n3;1.009\n", 0, ":2: read `1.009` as thousands"),
        (similarity, "0,1,2\n5,6,7\n", 0, "data frame's header"),
        (
            ["mars", "page-view-count"],
            "a\u{a0}- - [1 2] \"GET /x HTTP\"\n",
            0,
            ":1: has a no-break space",
        ),
        (similarity, "1.234;2.500\n987;12.000\n", 0, "`1.234` as decimal"),
        (similarity, "0,1\n1.5,2.5\n", 0, "data frame's header"),
        (["mars", "page-view-rank"], "2024-03-03 10:00 a GET /x 200\n", 0, "common or combined"),
        (["apriori", "--native"], "milk tea\nmilk bread\n", 0, "read as one item"),
        (
            ["apriori", "--native"],
            "Member_number,Date,itemDescription\n1,2,tea\n",
            2,
            "several other columns",
        ),
        (["apriori", "--native"], "\"V1\" \"V2\"\n\"1\" 5 6\n", 2, "row.names"),
        (cells, "name,x,y\n\"a,1,2\nb,3,4\n", 2, ":2: has an unclosed quote"),
        (cells, "0,1,2\n5,6,7\n", 0, "looks like a header"),
        (cells, "n,x,y\na,1700000000123456789.0,1\n", 2, "too long to hold"),
        (["array-partition", "--columns=x,y"], "x y v\n1 2 3\n", 2, "not spaces"),
        (similarity, "doc,x,y\n0,5,6\n1,7,8\n2,9,9\n", 0, "counts the rows"),
        (similarity, ",x,y\na,5,0.1\nb,7,0.2\nTotal,12,0.3\n", 0, "sum of the others"),
        (similarity, "2021,2022,2023\n5,6,7\n", 0, "data frame's header"),
        (["apriori", "--native"], "0,1,2\n5,6,7\n", 0, "--skip-lines 1"),
        (["apriori", "--native"], "tea,jam,ham\n1,0,2\n1,1,1\n0,1,1\n", 0, "or counts"),
        (["apriori", "--native"], ",items\n0,1 2\n1,2 3\n", 0, "read as one item"),
        (["euler-parker", "--native"], "W X Y Z\n0123\n2301\n3210\n1032\n", 2, ":1:"),
        (similarity, "1 2\n1e-20 2e-20\n", 2, "row 2"),
    ] {
        cellsim(&["run", command[0], command[1], &folder.write("t.csv", text)])
            .says(code, &[phrase]);
    }
}

#[test]
fn a_text_trace_means_what_it_says() {
    let folder = Scratch::default();
    let waiting = |wait: &str| {
        let text = format!("spe0: get 16384 tag 3\nspe0: {wait}\nspe0: compute 10000\n");
        json(&["replay", &folder.write("t.trace", text)])["cycles"].clone()
    };
    assert_eq!(waiting("wait tag3"), waiting("wait"));
    for (text, phrase) in [
        ("set memory.bandwidth_gb_s 1\nmachine ps3\n", "would undo"),
        ("spe0: get 128 to spe1\n", "`get … from`"),
        ("spe0: get 100\n", "such as 112"),
        ("spe0: wait tag\n", "not a whole number"),
        ("spe0: do Finish\nspe0: compute 5\n", "already finished"),
    ] {
        cellsim(&["replay", &folder.write("t.trace", text)]).says(2, &[phrase]);
    }
}

#[test]
fn a_damaged_length_is_not_taken_for_a_cut_off_trace() {
    let mut bytes = include_bytes!("fixtures/trace-1.bin").to_vec();
    let mut last = 12;
    let end = |start: usize| {
        start + 8 + u32::from_le_bytes(*bytes[start..].first_chunk().unwrap()) as usize
    };
    while end(last) < bytes.len() {
        last = end(last);
    }
    bytes[last + 1] ^= 0x40;
    cellsim(&["replay", &Scratch::default().write("t.trace", bytes)]).says(2, &["damaged"]);
}

#[test]
fn a_sweep_checks_every_input_before_it_runs() {
    let folder = Scratch::default();
    let (found, missing) = (folder.write("b.dat", "1 2\n"), folder.path("missing.dat"));
    let spec =
        format!("(command: [\"run\", \"apriori\"], axes: {{\"file\": [{found:?}, {missing:?}]}})");
    cellsim(&["sweep", &folder.write("s.ron", spec), "--out", &folder.path("out")])
        .says(2, &["missing.dat"]);
}
