//! `--spes 0` against the same kernels in plain C, from `examples/plain-c`.

use crate::common::json;
use crate::{project, within};

/// One kernel, in both forms.
struct Pair {
    /// The arguments of `cellsim generate`.
    input: &'static str,
    /// The C file, and its flags.
    source: &'static str,
    argument: &'static str,
    /// The arguments of `cellsim run`.
    workload: &'static str,
    phase: &'static str,
    /// Where the result has the figure that the C program prints.
    answer: &'static str,
}

impl Pair {
    /// The cycles of the C program over those of the workload, once their answers agree.
    fn ratio(&self) -> f64 {
        let Pair { input, source, argument, workload, phase, answer } = self;
        let (folder, examples) =
            (project(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/plain-c"));
        let script = format!(
            "cellsim generate {input} -o in >&2 && cellsim cc --ppu -O2 '{examples}'/{source} && cellsim exec --no-checks a.out -- {argument} <in"
        );
        let ran = within(&folder, &script);
        ran.says(0, &[]);
        let printed: Vec<f64> =
            ran.stdout.split_whitespace().take(2).map(|word| word.parse().unwrap()).collect();
        let input = folder.path("in");
        let run = json(&Vec::from_iter(
            ["run"].into_iter().chain(workload.split(' ')).chain([&input[..], "--spes=0"]),
        ));
        assert_eq!(run["result"].pointer(answer).unwrap().as_f64(), Some(printed[0]));
        let cycles = run["phases"]
            .as_array()
            .unwrap()
            .iter()
            .find(|own| own["name"] == *phase)
            .unwrap()["cycles"]
            .as_f64()
            .unwrap();
        let plain = printed[1] * 3.2;
        println!(
            "{workload}: {cycles} cycles, and {plain:.0} in C, {:.2} times as many",
            plain / cycles
        );
        plain / cycles
    }

    fn agrees(&self) {
        assert!((0.75..=1.25).contains(&self.ratio()));
    }
}

const APRIORI: Pair = Pair {
    input: "baskets --baskets 600",
    source: "apriori.c",
    argument: "6",
    workload: "apriori --min-support 6 --kernel scalar",
    phase: "level 2",
    answer: "/itemsets_by_length/1",
};

const STRING_MATCH: Pair = Pair {
    input: "text --size 700KB",
    source: "mars.c",
    argument: "whale",
    workload: "mars string-match --pattern whale --kernel scalar",
    phase: "map",
    answer: "/matches",
};

#[test]
fn counting_itemsets_costs_what_it_does_in_c() {
    APRIORI.agrees();
}

#[test]
fn matching_a_string_costs_what_it_does_in_c() {
    STRING_MATCH.agrees();
}

/// Where the linker puts this loop moves its ratio between 1.17 and 1.26.
#[test]
fn finding_transversals_costs_a_little_less_than_in_c() {
    let pair = Pair {
        input: "squares --order 10 --count 1",
        source: "euler-parker.c",
        argument: "",
        workload: "euler-parker",
        phase: "stage 1",
        answer: "/transversals",
    };
    assert!((1.0..1.27).contains(&pair.ratio()));
}

#[test]
fn cutting_an_array_costs_what_it_does_in_c() {
    Pair {
        input: "sparse-array --cells 4000 --dimensions 2",
        source: "array-partition.c",
        argument: "16",
        workload: "array-partition --chunk-size 16",
        phase: "subtrees",
        answer: "/chunks",
    }
    .agrees();
}

#[test]
fn searching_partitions_costs_what_it_does_in_c() {
    Pair {
        input: "task-graph --nodes 18 --ccr 3",
        source: "task-partition.c",
        argument: "",
        workload: "task-partition --method girkar",
        phase: "search",
        answer: "/critical_path",
    }
    .agrees();
}

/// These two miss the 25%, as docs/accuracy.md says. They must at least inflate no speed-up.
#[test]
fn the_vector_kernels_cost_no_more_than_they_do_in_c() {
    let apriori =
        Pair { source: "apriori.c -DVECTOR", workload: "apriori --min-support 6", ..APRIORI };
    let string_match = Pair {
        source: "mars.c -DVECTOR",
        workload: "mars string-match --pattern whale",
        ..STRING_MATCH
    };
    for pair in [apriori, string_match] {
        assert!((1.0..2.3).contains(&pair.ratio()));
    }
}
