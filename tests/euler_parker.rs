//! Euler-Parker through the binary.

pub mod common;

use common::{Ran, Scratch, cellsim, cellsim_with_input, json, shared};
use serde_json::Value;

const PAPER_ROWS: &str = "0123456789\n2497035168\n9715648302\n1086927453\n";
const VARIANTS: [&[&str]; 4] = [
    &["--algorithm", "paper", "--strict"],
    &["--algorithm", "tuned", "--strict"],
    &["--algorithm", "paper", "--native"],
    &["--algorithm", "tuned", "--native"],
];

fn run(input: &str, options: &[&str]) -> Ran {
    cellsim_with_input(&[&["run", "euler-parker", "-"], options].concat(), input.as_bytes())
}

fn figures(run: &Value) -> [u64; 4] {
    ["squares", "transversals", "mates", "triples"]
        .map(|field| run["result"][field].as_u64().unwrap())
}

fn search(input: &str, options: &[&str]) -> [u64; 4] {
    figures(&run(input, &[options, &["--json"]].concat()).json_after(0))
}

fn cyclic(order: usize) -> String {
    (0..order)
        .map(|row| {
            (0..order).map(|column| format!("{} ", (row + column) % order)).collect::<String>()
                + "\n"
        })
        .collect()
}

#[test]
fn every_published_figure_holds_on_both_back_ends_with_both_algorithms() {
    let completed =
        format!("{PAPER_ROWS}8650713294 6349280517 5978302641 3804571926 7562194830 4231869075");
    let (complete, any) = (&["--complete"][..], &["--mates", "any"][..]);
    for variant in VARIANTS {
        for (input, options, expected) in [
            ("0123", complete, [2, 8, 2]),
            ("01234", complete, [8, 24, 4]),
            ("012345", complete, [128, 384, 0]),
            (&completed, &[], [1, 117, 1]),
            (&cyclic(5), any, [1, 15, 3]),
            (&cyclic(7), any, [1, 133, 635]),
            (&cyclic(8), any, [1, 0, 0]),
        ] {
            assert_eq!(
                search(input, &[options, variant].concat())[..3],
                expected,
                "{input} {variant:?}"
            );
        }
        // The three mates of order 5 are a complete set, so each pair of them makes a triple.
        assert_eq!(search(&cyclic(5), &[any, variant].concat())[3], 3);
    }
}

#[test]
fn the_authors_squares_have_one_mate() {
    let (Some(file), folder) = (shared("data/latin/authors-1382.txt"), Scratch::default()) else {
        return;
    };
    for variant in VARIANTS {
        let run = json(
            &[&["run", "euler-parker", &file, "--output", &folder.path("pairs")], variant].concat(),
        );
        assert_eq!(figures(&run), [1382, 139_906, 1, 0]);
        assert!(folder.read("pairs").starts_with("# square 948 "));
    }
    json(&[
        "run",
        "euler-parker",
        &file,
        "--native",
        "--shard",
        "3/4",
        "-o",
        &folder.path("shard"),
    ]);
    assert_eq!(folder.read("shard"), folder.read("pairs"));
    // Each square of the pair is the other's mate.
    assert_eq!(search(&folder.read("pairs"), &["--native"])[2], 2);
}

#[test]
fn eight_spes_are_seven_times_as_fast_as_one_on_a_stream() {
    let cycles = |spes| {
        run(PAPER_ROWS, &["--complete", "--limit", "300", "--spes", spes, "--json"]).json_after(0)["cycles"].as_f64().unwrap()
    };
    assert!(cycles("1") / cycles("8") >= 7.0);
}

#[test]
fn shards_add_up_to_the_whole() {
    let rows = "0123456\n1250634\n";
    let whole = search(rows, &["--complete", "--native"]);
    let shards = ["0/3", "1/3", "2/3"]
        .map(|shard| search(rows, &["--complete", "--native", "--shard", shard]));
    assert_eq!(
        std::array::from_fn(|field| shards.iter().map(|shard| shard[field]).sum::<u64>()),
        whole
    );
    assert!(whole[0] > 100);
    // The published count of diagonal squares of order 7 with a fixed first row.
    assert_eq!(search("0123456", &["--complete", "--count-only"])[0], 171_200);
}

#[test]
fn a_killed_search_resumes_without_losing_or_repeating_a_square() {
    let folder = Scratch::default();
    let (rows, checkpoint) = (folder.write("rows", "0123456"), folder.path("checkpoint"));
    let command = |output: &str, more: &[&str]| {
        let fixed = [
            "run",
            "euler-parker",
            &rows,
            "--complete",
            "--mates",
            "any",
            "--output",
            &folder.path(output),
        ];
        [&fixed[..], more].concat().into_iter().map(String::from).collect::<Vec<_>>()
    };
    let endless = command("unused", &["--checkpoint", &checkpoint, "--spes", "0"]);
    let mut child =
        std::process::Command::new(env!("CARGO_BIN_EXE_cellsim")).args(endless).spawn().unwrap();
    while !std::path::Path::new(&checkpoint).exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(300));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let saved =
        serde_json::from_str::<Value>(&folder.read("checkpoint")).unwrap()["tally"]["squares"]
            .as_u64()
            .unwrap();
    let limit = (saved + 20_000).to_string();
    let resumed = cellsim(&command(
        "resumed",
        &["--native", "--json", "--limit", &limit, "--checkpoint", &checkpoint],
    ))
    .json_after(0);
    let straight =
        cellsim(&command("straight", &["--native", "--json", "--limit", &limit])).json_after(0);
    assert_eq!(resumed["result"], straight["result"]);
    assert!(folder.read("resumed") == folder.read("straight") && figures(&straight)[2] > 0);
    cellsim(&command("other", &["--checkpoint", &checkpoint, "--shard", "1/2"]))
        .says(2, &["another input, shard"]);
}

#[test]
fn a_checkpoint_of_format_1_resumes() {
    let folder = Scratch::default();
    let checkpoint = folder.write("checkpoint", include_str!("fixtures/checkpoint-1.json"));
    folder.write("checkpoint.pairs", include_str!("fixtures/checkpoint-1.json.pairs"));
    let pairs =
        |more: &[&str]| run("01234", &[&["--complete", "--output", "-"], more].concat()).stdout;
    assert_eq!(pairs(&["--checkpoint", &checkpoint]), pairs(&[]));
    assert!(folder.read("checkpoint").contains("\"squares\": 8"));
}

#[test]
fn squares_read_the_same_however_they_are_written() {
    for input in [
        "0 1 2 3\n2 3 0 1\n3 2 1 0\n1 0 3 2\n",
        "\u{feff}Square 1:\r\n0123\r\n\r\n2301\r\n3210\r\n1032",
        "4\n0123\n2301\n3210\n1032",
        "0123230132101032",
        "0,1,2,3,2,3,0,1,3,2,1,0,1,0,3,2",
        "1234 3412 4321 2143 # from 1",
        "[[1, 2, 3, 4],\n [3, 4, 1, 2],\n [4, 3, 2, 1],\n [2, 1, 4, 3]]",
        "a;b;c;d\nC;D;A;B\nd;c;b;a\nb;a;d;c\n;;;\n",
    ] {
        assert_eq!(
            search(&format!("{input}\n{input}").replace("\n\u{feff}", "\n"), &["--native"]),
            [2, 8, 2, 0],
            "{input}"
        );
    }
    let count = |input: &str| search(input, &["--mates", "any", "--count-only"])[0];
    let letters = cyclic(12).replace("10", "A").replace("11", "b");
    assert_eq!(
        [
            cyclic(12),
            letters.replace(' ', ""),
            letters.replace([' ', '\n'], ""),
            "0".into(),
            "01\n10".into(),
            "1 2\n2 1".into()
        ]
        .map(|input| count(&input)),
        [1; 6]
    );
}

#[test]
fn a_bad_square_is_refused_with_its_place() {
    let good = "0123\n2301\n3210\n1032\n\n";
    run(&format!("{good}0123\n2301\n3120\n1032"), &[])
        .says(2, &[":8: square 2, row 3, column 2: symbol 1", "not Latin"]);
    run(&cyclic(4), &[])
        .says(2, &["square 1, row 2, column 3: symbol 3", "antidiagonal", "--mates any"]);
    run("0123\n2301\n3270\n1032", &[]).says(2, &["row 3, column 3: symbol 7", "0 to 3"]);
    run("0123\n231\n", &[]).says(2, &[":2:", "has 3 symbols"]);
    run("0123\n2301\n", &[]).says(2, &["--complete"]);
    run("0123\n23?1\n", &["--complete"]).says(2, &[":2:", "`?`"]);
    run(&cyclic(13), &["--mates", "any"]).says(2, &["greatest order is 12"]);
}
