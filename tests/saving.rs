//! Every reader gives the same result however its file was saved.

pub mod common;

use common::{Scratch, cellsim, cellsim_with_input};
use std::io::Write;

/// A command with `FILE` in it, the file's name, and its contents.
const READERS: [(&str, &str, &str); 16] = [
    ("run apriori FILE --min-support 2 --native -o -", "b.dat", "# é\n1 2\n1 2 3\n"),
    ("run apriori FILE --min-support 2 --native -o -", "b.csv", "café,tea\ncafé,milk\n"),
    ("run euler-parker FILE --native -o -", "q.txt", "# é\n0123\n2301\n3210\n1032\n"),
    ("run mars word-count FILE --unicode --native -o -", "t.txt", "Café, café\nnoir\n"),
    ("run mars page-view-count FILE --native -o -", "a.log", "a - - [1 +0] \"GET /é\n"),
    ("run mars matmul FILE --native -o -", "m.txt", "# é\n1 2\n3 4.5\n"),
    ("run task-partition FILE --native -o -", "g.dot", "digraph {\né [Weight=1]\n}\n"),
    ("run task-partition FILE --native -o -", "g.stg", "0\n0 0 0\n1 4 1 0\n# é\n"),
    (
        "run task-partition FILE --native -o -",
        "g.xml",
        "<adag>\n<job id=\"é\" runtime=\"1\"/>\n</adag>",
    ),
    ("run array-partition FILE --native -o -", "a.tns", "# é\n1 2 3\n4 5 6\n"),
    (
        "run array-partition FILE --native -o -",
        "a.mtx",
        "%%MatrixMarket matrix array real general\n% é\n1 1\n7\n",
    ),
    ("run array-partition FILE --columns é,y --native -o -", "a.csv", "é,y\n1,2\n3,4\n"),
    ("machine show FILE", "m.ron", "(\nname: \"é\", // é\nmemory: (size_mib: 7),\n)\n"),
    ("asm FILE --hex -o -", "p.s", "il $3, 7 # é\nstop\n.ascii \"é\"\n"),
    ("timing FILE", "p.s", "il $3, 7 # é\nstop\n"),
    ("trace export FILE --format csv -o -", "t.trace", "ppe: phase é\nspe0: compute 7\n"),
];

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

fn saved_forms(text: &str) -> [(&'static str, Vec<u8>); 8] {
    let (marked, mut packer) =
        (format!("\u{feff}{text}"), flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    packer.write_all(text.as_bytes()).unwrap();
    [
        ("a byte-order mark and CRLF", marked.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("empty rows", format!("\n{}", text.replace('\n', "\n\n")).into()),
        ("no last line end", text.trim_end().into()),
        ("Windows-1252", text.chars().map(|c| c as u8).collect()),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("gzip", packer.finish().unwrap()),
    ]
}

fn output(command: &str, file: &str, input: &[u8]) -> String {
    let words: Vec<_> =
        command.split(' ').map(|word| if word == "FILE" { file } else { word }).collect();
    let ran = cellsim_with_input(&words, input);
    ran.says(0, &[]);
    ran.stdout
}

#[test]
fn encodings_line_ends_gzip_and_standard_input_change_nothing() {
    let folder = Scratch::default();
    for (command, name, text) in READERS {
        let clean = output(command, &folder.write(name, text), b"");
        assert!(!clean.is_empty());
        for (form, bytes) in saved_forms(text) {
            assert_eq!(output(command, &folder.write(name, &bytes), b""), clean, "{name}, {form}");
            assert_eq!(output(command, "-", &bytes), clean, "{name} on standard input, {form}");
        }
    }
}

#[test]
fn separators_titles_letter_case_and_number_spellings_change_nothing() {
    let folder = Scratch::default();
    let groups: [(&str, &str, &[&str]); 8] = [
        (
            "run apriori FILE --min-support 2 --native -o -",
            "b.csv",
            &["a,b,3\na,3\n", "a,b,3.0\na,3,\n"],
        ),
        (
            "run mars matmul FILE --native -o -",
            "m.csv",
            &[
                "1.5 1200\n-3 4\n",
                "Prices of 2024\na,b\n1.5,\"1,200\"\n−3,4\n",
                "1,5;1.200\n-3;4\n",
                ",0,1\n0,1.5,1.2e3\n1,-3,4\n",
                "Prices\n%%matrixmarket MATRIX Array Real General\n2 2\n1.5\n-3\n1.2D3\n4\n",
            ],
        ),
        (
            "run array-partition FILE --native -o -",
            "a.tns",
            &[
                "1 2 1500.5\n3 4 5\n",
                "My tensor\ni,j,value\n1,2,1500.5\n3.0,4.0,5\n",
                "1\t2\t1.500,5\n3\t4\t5\n",
                "%%MatrixMarket matrix coordinate real general\n4,4,2\n1,2,1500.5\n3,4,5\n",
            ],
        ),
        (
            "run array-partition FILE --columns café,y --native -o -",
            "a.csv",
            &[
                "café,y\n1500.5,2\n3,4000\n",
                "Survey\n\nCAFE\u{301};Y\n1\u{a0}500,5;2\n3;4.000\n",
                "café,y\n\"1,500.5\",2\n3,\"4,000\"\n",
            ],
        ),
        (
            "run task-partition FILE --native -o -",
            "g.stg",
            &["1\n0 0 0\n1 1500.5 1 0\n2 0 1 1\n", "Robot arm\n1\n0;0;0\n1;1.500,5;1;0\n2;0;1;1\n"],
        ),
        (
            "run apriori FILE --min-support 2 --native -o -",
            "b.csv",
            &[
                "café,tea\ncafé,tea\n",
                "cafe\u{301};tea\ncafé;\"tea\"\n",
                "\u{feff}café,tea\n\u{feff}café,tea\n",
                "\"['café', 'tea']\"\n\"['tea', 'café']\"\n",
                ",order,item\n0,1,café\n1,1,tea\n2,2,café\n3,2,tea\n",
                "Sales report\nitem,order\ncafé,1\ntea,1\ncafé,2\ntea,2\n",
            ],
        ),
        (
            "run mars word-count FILE --unicode --native -o -",
            "t.txt",
            &["café café", "CAFE\u{301} café"],
        ),
        (
            "trace export FILE --format csv -o -",
            "t.trace",
            &[
                "spe0: compute 1500\nspe0: get 1024\nspe0: wait 0 1\n",
                "SPE0: Compute 1,500\nspe0: GET 0x400\nspe0: wait 0,1\n",
            ],
        ),
    ];
    for (command, name, texts) in groups {
        let clean = output(command, &folder.write(name, texts[0]), b"");
        for text in &texts[1..] {
            assert_eq!(output(command, &folder.write(name, text), b""), clean, "{text:?}");
        }
    }
}

#[test]
fn a_file_of_another_kind_is_named_for_what_it_is() {
    let folder = Scratch::default();
    for (bytes, phrase) in [
        (&b"PK\x03\x04\x14\0"[..], "save it as CSV"),
        (b"\xfd7zXZ\0", "not with gzip"),
        (b"{\\rtf1\\ansi 1 2 3}", "rich text"),
        (b"\x1f\x8b\x08\0\0\0", "cannot be read"),
    ] {
        cellsim(&["run", "apriori", &folder.write("b.dat", bytes)]).says(2, &["b.dat", phrase]);
    }
    cellsim(&["machine", "show", &folder.write("m.ron", "\n")]).says(2, &["m.ron: is empty"]);
}

#[test]
fn the_shared_cases_of_files_and_clusters_hold() {
    let Some(cases) = common::shared("cases").filter(|_| common::has_tool("python3")) else {
        return;
    };
    let names = "baskets-leading-zeros-rows spmf-timestamps dax-implied-edge dax-sub-workflow dot-without-weights \
                 html-textarea xhtml-empty-script log-no-request log-user-with-space words-with-vowel-signs \
                 slurm-other-cluster slurm-squeue-environment slurm-max-array-tasks grade-submission-shapes";
    std::thread::scope(|scope| {
        for script in
            names.split(' ').map(|name| format!("sh '{cases}/{name}/check.sh' \"$CELLSIM\""))
        {
            scope.spawn(move || common::in_shell(&script).says(0, &[]));
        }
    });
}
