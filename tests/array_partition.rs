//! `cellsim run array-partition`, end to end.

pub mod common;

use common::{Scratch, cellsim, cellsim_with_input, json, shared, shared_table};
use serde_json::{Value, json};

/// The run's JSON object, and the chunks that it wrote.
fn partition(arguments: &[&str]) -> (Value, Vec<Value>) {
    let scratch = Scratch::default();
    let run = json(
        &[&["run", "array-partition", "--output", &scratch.path("chunks")], arguments].concat(),
    );
    (run, scratch.read("chunks").lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn lies_in(chunk: &Value, cell: &Value) -> bool {
    let sides = list(&chunk["low"]).iter().zip(list(&chunk["high"]));
    sides
        .zip(list(cell))
        .all(|((low, high), at)| low.as_f64() <= at.as_f64() && at.as_f64() <= high.as_f64())
}

#[test]
fn the_public_arrays_have_their_published_cells_in_even_chunks() {
    for row in shared_table("data/answers/sparse.tsv") {
        let file = shared(&format!("data/{}", row[0])).unwrap();
        let columns: &[&str] = if file.ends_with(".csv") { &["--columns", &row[1]] } else { &[] };
        let (run, chunks) =
            partition(&[&[&file[..], "--native", "--chunk-size", "100"], columns].concat());
        let mut points = Vec::new();
        for chunk in &chunks {
            let cells = list(&chunk["cells"]);
            assert!(cells.len() <= 100 && cells.iter().all(|cell| lies_in(chunk, cell)), "{chunk}");
            points.extend(
                cells.iter().map(|cell| format!("{:?}", list(cell).split_last().unwrap().1)),
            );
        }
        assert_eq!(
            [points.len().to_string(), run["result"]["cells"].to_string()],
            [&row[3][..]; 2]
        );
        assert_eq!(run["result"]["chunks"], chunks.len());
        points.sort();
        points.dedup();
        assert_eq!(points.len().to_string(), row[4], "{}", row[0]);
    }
}

#[test]
fn a_symmetric_matrix_keeps_its_diagonal_once() {
    let Some(file) = shared("cases/symmetric-diagonal.mtx") else { return };
    let (run, _) = partition(&[&file, "--chunk-size", "2", "--query", ":,:"]);
    let totals = &run["result"]["queries"]["aggregate"];
    assert_eq!((&totals["cells"], &totals["sums"]), (&json!([7]), &json!([11.0])));
}

#[test]
fn simulated_and_native_runs_write_the_same_chunks() {
    let scratch = Scratch::default();
    let file = scratch.write(
        "a.tns",
        cellsim(&["generate", "sparse-array", "--cells=12000", "--dimensions=3"]).stdout,
    );
    for method in ["kd", "regular", "directional", "sliced", "workload"] {
        let (simulated, chunks) = partition(&[&file, "--method", method, "--strict"]);
        let (native, same) = partition(&[&file, "--method", method, "--native", "--threads", "3"]);
        assert!(simulated["result"] == native["result"] && chunks == same, "{method}");
    }
}

#[test]
fn a_crowded_point_stays_whole_with_a_warning() {
    let table = format!("x,y\n{}0,0\n", "-1.5,2\n".repeat(5));
    let arguments =
        ["run", "array-partition", "-", "--columns", "x,y", "--chunk-size", "2", "--json"];
    let ran = cellsim_with_input(&arguments, table.as_bytes());
    ran.says(0, &["warning", "share one point", "5 at [-1.5, 2.0]"]);
    assert_eq!(ran.json_after(0)["result"]["largest"], 5);
}

#[test]
fn a_row_of_totals_is_pointed_out() {
    let arguments = ["run", "array-partition", "-", "--columns", "x", "--native"];
    cellsim_with_input(&arguments, b"name,x\na,1\nTotal,1\n")
        .says(0, &[":3: looks like a row of totals"]);
}

#[test]
fn queries_return_their_cells_and_the_drawing_keeps_names_as_text() {
    let scratch = Scratch::default();
    let file = scratch.write("a.csv", "<x>,y,mass\n-3,1,10\n-1.5,2,20\n4,2,40\n");
    let (matches, drawing) = (scratch.path("matches"), scratch.path("a.svg"));
    let table = [&file, "--columns", "<x>,y", "--value-column", "mass", "--chunk-size", "1"];
    let asked = ["--query", "-2:9,2", "--query", "5:,:", "--matches", &matches, "--draw", &drawing];
    let (run, _) = partition(&[&table[..], &asked].concat());
    assert_eq!(run["result"]["queries"]["aggregate"]["sums"], json!([60.0, 0.0]));
    assert_eq!(scratch.read("matches"), "[[-1.5,2,20],[4,2,40]]\n[]\n");
    let svg = scratch.read("a.svg");
    assert!(
        svg.contains("&lt;x&gt;")
            && svg.matches("h0").count() == 3
            && svg.matches("<rect x").count() == 3
    );
}

#[test]
fn bad_options_are_refused_before_the_run() {
    let cases: [(&[&str], &str); 4] = [
        (&["--chunk-size", "0"], "--chunk-size"),
        (&["--query", "1:2"], "not a box in 2 dimension(s)"),
        (&["--query", "2:1,:"], "LOW:HIGH"),
        (&["--query-shape", "0.1,7"], "a share from 0 to 1"),
    ];
    for (options, phrase) in cases {
        cellsim(&[&["run", "array-partition"], options].concat()).says(2, &[phrase]);
    }
}

#[test]
fn a_generated_csv_file_is_one() {
    let file = Scratch::default();
    cellsim(&["generate", "sparse-array", "--cells=1e2", "-o", &file.path("a.CSV")]).says(0, &[]);
    assert!(file.read("a.CSV").starts_with("x1,x2,value\n"));
}

#[test]
fn a_larger_local_store_is_never_much_slower() {
    let cycles = [64, 256, 1024, 4096].map(|kib| {
        let run = json(&["run", "array-partition", "--set", &format!("spe.local_store_kib={kib}")]);
        run["cycles"].as_f64().unwrap()
    });
    assert!(cycles.windows(2).all(|pair| pair[1] < 1.03 * pair[0]), "{cycles:?}");
}
