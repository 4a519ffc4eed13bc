//! `cellsim run task-partition`, end to end.

pub mod common;

use common::{Scratch, cellsim, cellsim_with_input, json, shared, shared_table};
use serde_json::{Value, json};

const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/partition-model-1.json");

fn result(arguments: &[&str]) -> Value {
    json(&[&["run", "task-partition"], arguments].concat())["result"].take()
}

fn numbers<const N: usize>(result: &Value, fields: [&str; N]) -> [f64; N] {
    fields.map(|field| result[field].as_f64().unwrap())
}

#[test]
fn the_public_graphs_have_their_published_sizes_and_paths() {
    let fields = ["nodes", "edges", "total_work", "critical_path_before"];
    for row in shared_table("data/answers/taskgraphs.tsv") {
        let found = result(&[&shared(&format!("data/{}", row[0])).unwrap(), "--native"]);
        let expected: Vec<f64> = row[1..].iter().map(|field| field.parse().unwrap()).collect();
        assert_eq!(numbers(&found, fields), expected[..], "{}", row[0]);
        assert_eq!(found["optimal"], true, "{}", row[0]);
    }
    if let Some(chain) = shared("cases/edge-chain.dot") {
        assert_eq!(numbers(&result(&[&chain]), fields), [5.0, 5.0, 20.0, 31.0]);
    }
}

#[test]
fn both_exact_methods_reach_the_published_optima() {
    for row in shared_table("data/answers/partitions.tsv") {
        let file = shared(&format!("data/{}", row[0])).unwrap();
        for method in ["exact", "girkar"] {
            let found = result(&[&file, "--method", method, "--strict"]);
            assert_eq!(
                (found["critical_path"].to_string(), &found["optimal"]),
                (row[1].clone(), &json!(true))
            );
        }
    }
}

#[test]
fn workflow_edges_carry_the_producers_bytes() {
    let (scratch, totals) =
        (Scratch::default(), [("Montage_25", 322_367_526), ("CyberShake_30", 7_492_680_824u64)]);
    for (name, total) in totals {
        let Some(file) = shared(&format!("data/taskgraphs/{name}.xml")) else { return };
        result(&[&file, "--native", "--bandwidth", "1", "--output", &scratch.path("out.dot")]);
        let dot = scratch.read("out.dot");
        let weights = dot
            .lines()
            .filter(|line| line.contains("->"))
            .map(|line| line.split(['=', ',', ']']).nth(1));
        assert_eq!(
            weights.map(|weight| weight.unwrap().parse::<u64>().unwrap()).sum::<u64>(),
            total
        );
    }
}

#[test]
fn the_outputs_keep_names_as_text_and_the_dot_reads_back() {
    let scratch = Scratch::default();
    let graph =
        r#"digraph { node [Weight=2.5] "a\" -> <x>" -> "node" -> "</text>&\\" [Weight=9]; alone }"#;
    let (input, dot, svg) =
        (scratch.write("in.dot", graph), scratch.path("out.dot"), scratch.path("out.svg"));
    let found = result(&[&input, "--output", &dot, "--draw", &svg]);
    assert_eq!(found["groups"], json!([["a\" -> <x>", "node", "</text>&\\\\"], ["alone"]]));
    assert_eq!(numbers(&found, ["critical_path_before", "critical_path"]), [25.5, 7.5]);
    assert_eq!(result(&[&dot]), found);
    assert_eq!(scratch.read("out.dot").matches("subgraph cluster_").count(), 2);
    assert!(scratch.read("out.svg").contains("&lt;/text&gt;&amp;"));
    let [predicted, measured] = numbers(&found["makespan"], ["predicted", "measured"]);
    assert!(predicted == 7.5 && (7.5..8.0).contains(&measured), "{found}");
}

#[test]
fn a_simulated_search_is_the_same_on_any_number_of_host_threads() {
    let [one, two] = ["1", "2"].map(|threads| {
        let mut run = json(&["run", "task-partition", "--method", "neural", "--threads", threads]);
        run["host"].take();
        run
    });
    assert_eq!(one, two);
}

#[test]
fn a_limit_returns_the_best_so_far() {
    let graph = cellsim(&["generate", "task-graph", "--nodes", "80", "--ccr", "10"]).stdout;
    let limits: [(&[&str], &str); 3] = [
        (&["--max-expanded", "50"], "expanded"),
        (&["--search-cycles", "1e6"], "time"),
        (&["--native", "--search-seconds", "0"], "time"),
    ];
    for (limit, name) in limits {
        let arguments =
            [&["run", "task-partition", "-", "--method", "girkar", "--json"], limit].concat();
        let found = cellsim_with_input(&arguments, graph.as_bytes()).json_after(0)["result"].take();
        let [bound, path] = numbers(&found, ["lower_bound", "critical_path"]);
        assert!(
            bound < path && found["optimal"] == false && found["stopped_by"] == name,
            "{found}"
        );
    }
}

#[test]
fn training_is_repeatable_and_its_model_is_used() {
    let scratch = Scratch::default();
    let train = || {
        cellsim(&[
            "generate",
            "partition-model",
            "--graphs=8",
            "--epochs=5",
            "--test-graphs=2",
            "--test-nodes=8",
        ])
    };
    let model = train().stdout;
    assert_eq!(model, train().stdout);
    let own = result(&["--method", "neural", "--model", &scratch.write("model.json", model)]);
    assert_ne!(own["expanded"], result(&["--method", "neural"])["expanded"]);
}

#[test]
fn format_2_models_load() {
    let model = MODEL.replace("-1.json", "-2.json");
    let found = result(&["--method", "neural", "--model", &model, "--spes=1"]);
    assert_eq!(found, result(&["--method", "neural", "--spes=1"]));
}

#[test]
fn format_1_models_load_and_others_are_refused() {
    // This model predicts Girkar's bound. On one SPE, its extra time cannot reorder the search.
    let found = result(&["--method", "neural", "--model", MODEL, "--margin=0", "--spes=1"]);
    assert_eq!(found["expanded"], result(&["--method", "girkar", "--spes=1"])["expanded"]);
    let (scratch, model) = (Scratch::default(), std::fs::read_to_string(MODEL).unwrap());
    let damaged = [
        (model.replace("\"format\": 1", "\"format\": 3"), "has format 3"),
        (model.replacen("[0, ", "[", 1), "is not a partition model"),
    ];
    for (content, phrase) in damaged {
        let path = scratch.write("model.json", content);
        cellsim(&["run", "task-partition", "--method", "neural", "--model", &path])
            .says(2, &["model.json", phrase]);
    }
}
