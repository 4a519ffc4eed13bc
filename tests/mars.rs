//! `cellsim run mars`, end to end.

pub mod common;

use common::{Scratch, cellsim, cellsim_with_input, json, shared, shared_table};
use serde_json::Value;
use std::collections::BTreeMap;

/// Runs an application, and gives its result and the rows of its output.
fn mars(arguments: &[&str]) -> (Value, Vec<Vec<String>>) {
    let scratch = Scratch::default();
    let output = scratch.path("output");
    let ran = json(&[&["run", "mars", "--output", &output], arguments].concat());
    let row = |line: &str| line.split('\t').map(String::from).collect();
    (ran["result"].clone(), scratch.read("output").lines().map(row).collect())
}

/// The measures of the reference table that one file has, by name.
fn measure(file: &str, wanted: &[&str], options: &[&str]) -> BTreeMap<String, u64> {
    let run =
        |arguments: &[&str]| mars(&[&arguments[..1], &[file], &arguments[1..], options].concat());
    let mut measures = BTreeMap::new();
    let mut note =
        |(result, rows): (Value, Vec<Vec<String>>), fields: &[(&str, &str)], prefix: &str| {
            for (name, field) in fields {
                measures.insert(name.to_string(), result[field].as_u64().unwrap());
            }
            for row in rows {
                let value = if prefix.starts_with("pages") {
                    row.len() as u64 - 1
                } else {
                    row[1].parse().unwrap()
                };
                measures.insert(format!("{prefix}:{}", row[0]), value);
                *measures.entry(format!("sum of {prefix}")).or_default() += value;
            }
        };
    if file.ends_with(".log") {
        let fields = [("distinct_urls", "urls"), ("distinct_url_client_pairs", "views")];
        note(run(&["page-view-count"]), &fields, "clients");
        note(run(&["page-view-rank", "--top", "9999"]), &[], "hits");
    } else if file.ends_with(".txt") {
        note(run(&["word-count"]), &[("words", "words"), ("distinct_words", "distinct")], "count");
        let fields = [("unicode_words", "words"), ("unicode_distinct_words", "distinct")];
        note(run(&["word-count", "--unicode"]), &fields, "unicode");
    } else {
        note(
            run(&["inverted-index"]),
            &[("links", "links"), ("distinct_links", "distinct")],
            "pages_linking_to",
        );
    }
    for (name, sum) in
        [("lines", "sum of hits"), ("distinct_link_page_pairs", "sum of pages_linking_to")]
    {
        measures.extend(measures.get(sum).map(|sum| (name.into(), *sum)));
    }
    for pattern in wanted.iter().filter_map(|name| name.strip_prefix("lines_containing:")) {
        let (text, (result, rows)) =
            (std::fs::read(file).unwrap(), run(&["string-match", "--pattern", pattern]));
        let offsets: Vec<usize> = rows.iter().map(|row| row[0].parse().unwrap()).collect();
        assert!(offsets.iter().all(|offset| text[*offset..].starts_with(pattern.as_bytes())));
        let lines = offsets.chunk_by(|a, b| !text[*a..*b].contains(&b'\n')).count();
        measures.insert(format!("lines_containing:{pattern}"), lines as u64);
        measures.insert(format!("occurrences:{pattern}"), result["matches"].as_u64().unwrap());
    }
    measures
}

/// Checks every row of the table but those that describe a file and are no application's result.
fn gives_the_reference_answers(options: &str) {
    let options: Vec<_> = options.split(' ').collect();
    for rows in shared_table("data/answers/mapreduce.tsv").chunk_by(|a, b| a[0] == b[0]) {
        let (file, wanted) =
            (&rows[0][0], rows.iter().map(|row| row[1].as_str()).collect::<Vec<_>>());
        let measures = measure(&shared(&format!("data/{file}")).unwrap(), &wanted, &options);
        for row in rows {
            let describes_file = ["bytes", "distinct_clients"].contains(&&*row[1])
                || row[1] == "lines" && file.ends_with(".txt");
            assert!(
                describes_file || measures.get(&row[1]) == row[2].parse().ok().as_ref(),
                "{row:?} with {options:?}: {:?}",
                measures.get(&row[1])
            );
        }
    }
}

#[test]
fn reference_answers_on_1_3_and_8_spes() {
    for spes in [1, 3, 8] {
        gives_the_reference_answers(&format!("--strict --spes {spes}"));
    }
}

#[test]
fn reference_answers_with_every_option() {
    for options in [
        "--strict --spes 3 --transfers per-record --kernel scalar --combiner --threads 1",
        "--strict --coprocess --io none --map-groups 5 --map-tasks 16 --reduce-groups 2 --reduce-tasks 1",
        "--native",
        "--native --threads 3 --transfers per-record --kernel scalar --combiner --map-tasks 128 --reduce-tasks 128",
        "--native --algorithm phoenix",
        "--native --algorithm tuned",
        "--native --algorithm tuned --threads 3 --map-tasks 128 --reduce-tasks 128",
    ] {
        gives_the_reference_answers(options);
    }
}

#[test]
fn no_sort_and_no_reduce_give_the_pairs_of_the_earlier_stages() {
    let scratch = Scratch::default();
    let file = scratch.write("text", "b a B c b");
    let keys = |option| {
        let (result, rows) = mars(&["word-count", &file, option]);
        assert_eq!(result["pairs"], 5);
        rows.iter().map(|row| row[0].as_str()).collect::<String>()
    };
    assert_eq!(keys("--no-sort"), "babcb");
    assert!(keys("--no-reduce").contains("bbb"));
}

#[test]
fn simulated_figures_do_not_depend_on_host_threads() {
    let [one, two] = ["1", "2"].map(|threads| {
        let mut ran = json(&[
            "run",
            "mars",
            "page-view-count",
            "--size",
            "200KB",
            "--coprocess",
            "--threads",
            threads,
        ]);
        ran["host"].take();
        ran
    });
    assert_eq!(one, two);
}

#[test]
fn generated_files_give_the_result_of_the_embedded_input() {
    let scratch = Scratch::default();
    let (file, folder) = (scratch.path("input"), scratch.path("pages"));
    for (kind, application, size, input) in [
        (&["text"][..], "word-count", "50KB", &file),
        (&["web-log"], "page-view-rank", "50KB", &file),
        (&["html", "--folder", &folder], "inverted-index", "50KB", &folder),
        (&["documents"], "similarity", "20", &file),
    ] {
        cellsim(&[&["generate"], kind, &["--size", size, "--seed", "7", "-o", &file]].concat())
            .says(0, &[]);
        let [from_file, embedded, other_seed] =
            [&[input.as_str()][..], &["--size", size, "--seed", "7"], &["--size", size]]
                .map(|source| mars(&[&[application], source].concat()));
        assert!(from_file.0 == embedded.0 && embedded.1 != other_seed.1, "{application}");
    }
}

#[test]
fn a_real_matrix_times_itself_matches_double_precision() {
    let Some(file) = shared("data/sparse/rza.mtx") else { return };
    let text = std::fs::read_to_string(&file).unwrap();
    let numbers =
        |line: &str| line.split_whitespace().map(|field| field.parse().unwrap()).collect();
    let entries: Vec<Vec<f64>> =
        text.lines().filter(|line| !line.starts_with('%')).skip(1).map(numbers).collect();
    let both: Vec<_> =
        entries.iter().flat_map(|e| [(e[0], e[1], e[2]), (e[1], e[0], -e[2])]).collect();
    let sum: f64 =
        both.iter().flat_map(|a| both.iter().filter(|b| b.0 == a.1).map(|b| a.2 * b.2)).sum();
    assert_eq!(mars(&["matmul", &file]).0["checksum"], sum);
}

#[test]
fn short_log_lines_are_reported() {
    let log = b"1.2.3.4 - - [t z] \"GET /a HTTP/1.1\" 200 1\ntruncated line\n";
    for application in ["page-view-count", "page-view-rank"] {
        let ran = cellsim_with_input(&["run", "mars", application, "-"], log);
        assert!(ran.stdout.contains("1 line(s) have fewer than seven fields"), "{}", ran.stdout);
    }
}

#[test]
fn mistakes_are_refused_with_a_remedy() {
    let scratch = Scratch::default();
    let (wide, notes) = (scratch.write("wide", "1 2 3\n"), scratch.write("folder/notes.txt", "x"));
    for (arguments, phrase) in [
        (&["grep"][..], "word-count"),
        (&["string-match", &notes], "needs --pattern"),
        (&["string-match", "--pattern", ""], "needs --pattern"),
        (&["word-count", "--top", "3"], "--top is for page-view-rank"),
        (&["word-count", "--algorithm", "phoenix"], "add --native"),
        (&["word-count", "--algorithm", "tuned"], "add --native"),
        (
            &["word-count", "--algorithm", "tuned", "--native", "--kernel", "scalar"],
            "use --algorithm mars",
        ),
        (&["word-count", "--size", "2000MB"], "up to 1024MB"),
        (&["word-count", "--map-tasks", "0"], "from 1 to 1024"),
        (&["inverted-index", &scratch.path("folder")], "has no .html"),
        (&["matmul", &wide], "cannot be multiplied"),
        (&["matmul", "--size", "9000"], "at most 8192 rows"),
        (&["matmul", "--form", "blocked", "--kernel", "scalar"], "use --form element"),
    ] {
        cellsim(&[&["run", "mars"], arguments].concat()).says(2, &[phrase]);
    }
    cellsim(&["run", "mars", "word-count", "--set", "memory.size_mib=4"])
        .says(3, &["memory.size_mib"]);
}
