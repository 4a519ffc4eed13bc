//! The text applications on random input, and what all seven cost.

use super::{any_back_end, jumble, run_on, strict};
use cellsim_core::{Options, Outcome};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

const APPLICATIONS: [(&[&str], [&str; 2]); 9] = [
    (&["word-count"], ["30KB", "300KB"]),
    (&["word-count", "--unicode", "--combiner"], ["30KB", "300KB"]),
    (&["string-match"], ["60KB", "600KB"]),
    (&["inverted-index"], ["100KB", "1000KB"]),
    (&["page-view-count"], ["100KB", "1000KB"]),
    (&["page-view-rank"], ["100KB", "1000KB"]),
    (&["similarity"], ["24", "80"]),
    (&["matmul"], ["65", "210"]),
    (&["matmul", "--form", "element"], ["24", "80"]),
];

/// Checks the pipeline with random options, and the baseline. Gives the pipeline's result.
pub(super) fn check(
    random: &mut Rng,
    arguments: &[&str],
    files: &[String],
    expected: &str,
) -> serde_json::Value {
    let options = [
        &["--combiner"][..],
        &["--coprocess"],
        &["--kernel", "scalar"],
        &["--transfers", "per-record"],
        &["--map-tasks", "1"],
        &["--reduce-tasks", "19"],
    ];
    let chosen = options.into_iter().filter(|_| random.u8(..3) == 0).flatten();
    let with_options: Vec<_> = arguments.iter().chain(chosen).copied().collect();
    let mut back_end = any_back_end(random);
    if arguments.contains(&"--unicode") {
        back_end.machine.spe.local_store_kib = 256;
    }
    let (result, output) = run_on(&back_end, &with_options, files).unwrap();
    assert_eq!(output, expected, "{with_options:?}");
    for algorithm in ["phoenix", "tuned"] {
        let on_host = [arguments, &["--algorithm", algorithm]].concat();
        let (host_result, output) = run_on(&Options::native(2), &on_host, files).unwrap();
        assert_eq!(output, expected, "{on_host:?}");
        host_result
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(field, value)| assert_eq!(&result[field], value));
    }
    result
}

fn any_files(random: &mut Rng, pieces: &[&str]) -> Vec<String> {
    let sizes: Vec<_> =
        (0..random.usize(1..4)).map(|_| [0, 3, 300, 9000][random.usize(..4)]).collect();
    sizes.into_iter().map(|size| jumble(random, pieces, size)).collect()
}

pub(super) fn table<'k>(rows: impl IntoIterator<Item = (&'k str, usize)>) -> String {
    rows.into_iter().map(|(key, count)| format!("{key}\t{count}\n")).collect()
}

pub(super) fn tally<'k>(keys: impl IntoIterator<Item = &'k str>) -> BTreeMap<&'k str, usize> {
    let mut counts = BTreeMap::new();
    keys.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

#[test]
fn word_counts_match_a_plain_tally() {
    let pieces = [
        "a",
        "Z",
        "whale",
        "Leviathanic",
        " ",
        " ",
        "\r\n",
        "@[`{",
        "7",
        "É",
        "é",
        "’",
        "Ж",
        "鯨",
        "𐐀",
        "Ⱥ",
    ];
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let (files, unicode) = (any_files(random, &pieces), seed % 3 == 0);
        let text = files.join(" ");
        let text = if unicode { text.to_lowercase() } else { text.to_ascii_lowercase() };
        let words = text.split(|c: char| !c.is_alphabetic() || !unicode && !c.is_ascii());
        let expected = table(tally(words.filter(|word| !word.is_empty())));
        let arguments = ["word-count", "--unicode"];
        check(random, &arguments[..1 + usize::from(unicode)], &files, &expected);
    }
}

#[test]
fn unicode_words_are_letters_with_their_marks_and_fold_both_sigmas() {
    let (_, output) = run_on(
        &strict(1, 256),
        &["word-count", "--unicode"],
        &["ΟΣ ος Ⅷ e\u{301}ı I \u{93f}किताब".into()],
    )
    .unwrap();
    assert_eq!(output, "i\t1\néı\t1\nοσ\t2\nकिताब\t1\n");
}

#[test]
fn matches_are_every_offset_where_the_pattern_starts() {
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let (long, length) = ("ab".repeat(170), random.usize(1..5));
        let pattern = jumble(random, &["a", "b", "a", "ab", &long], length);
        let text = any_files(random, &["a", "b", "ab", "ab", "a", "b", "\n", "c", "xxxxxxxxxxxx"])
            .concat();
        let text = [&pattern, &text, &long, &text, &pattern].map(String::as_str).concat();
        let offsets = (0..text.len()).filter(|at| text[*at..].starts_with(&pattern));
        let expected: String = offsets.map(|offset| format!("{offset}\n")).collect();
        check(random, &["string-match", "--pattern", &pattern], &[text], &expected);
    }
}

#[test]
fn links_are_those_that_were_planted_and_none_of_the_decoys() {
    let planted = [
        "<a href=\"@\">",
        "<A\nHREF = '@' >",
        "<a name=x title=\"a > b\" href=@>",
        "<a data-href='no' href=\"@\" href=\"second\"/>",
    ];
    let decoys = [
        "text < 3 ",
        "</a>",
        "<abbr href=\"no\">",
        "<a hreflang=en>",
        "<link href='no'>",
        "<!-- > <a href=\"no\"> -- --->",
        "<SCRIPT>'<a href=\"no\">'</Script>",
        "<img alt='<a href=\"no\">'>",
    ];
    for seed in 0..25 {
        let random = &mut Rng::with_seed(seed);
        let (mut index, mut links, mut files) = (BTreeMap::<_, BTreeSet<_>>::new(), 0, Vec::new());
        for file in 0..random.usize(1..6) {
            let mut page = String::new();
            for _ in 0..random.usize(..400) {
                let link = format!("/{}", "p".repeat(random.usize(..30)));
                page += &(jumble(random, &decoys, 2)
                    + &jumble(random, &planted, 1).replace('@', &link));
                index.entry(link).or_default().insert(file.to_string());
                links += 1;
            }
            files.push(page);
        }
        let row = |(link, files): (String, BTreeSet<_>)| {
            format!("{link}\t{}\n", Vec::from_iter(files).join("\t"))
        };
        let expected: String = index.into_iter().map(row).collect();
        assert_eq!(check(random, &["inverted-index"], &files, &expected)["links"], links);
    }
}

#[test]
fn lines_may_be_longer_than_the_local_store_but_words_may_not() {
    let (options, filler) = (strict(3, 256), "y".repeat(300_000));
    let log = format!("client {filler} - - - - /url {filler}\nclient - - - - - /url");
    assert_eq!(run_on(&options, &["page-view-rank"], &[log]).unwrap().1, "/url\t2\n");
    let longest = "w".repeat(64_000);
    let (_, output) =
        run_on(&options, &["word-count"], &[format!("{longest} a {longest}")]).unwrap();
    assert!(output == format!("a\t1\n{longest}\t2\n"));
    for word in [longest + "w", filler] {
        let refusal = run_on(&options, &["word-count"], &["a".into(), format!("a\nb\n{word}\n")])
            .unwrap_err();
        assert!(
            refusal.message.contains("/1:3: a word, field or link is longer than the 64000"),
            "{refusal}"
        );
    }
}

fn simulate(options: &Options, arguments: &[&str]) -> Outcome<()> {
    let job = cellsim_workloads::find("mars").unwrap().job(arguments).unwrap();
    let outcome = job.run(options).unwrap().map(drop);
    assert_eq!(outcome.result, Ok(()), "{arguments:?}");
    outcome
}

#[test]
fn every_kernel_passes_the_audit_and_its_code_does_not_grow_with_the_input() {
    const ONE_TASK: [&str; 4] = ["--map-tasks", "1", "--reduce-tasks", "1"];
    let mut options = strict(2, 256);
    options.audit = true;
    for (application, sizes) in APPLICATIONS {
        for variant in [&[][..], &["--kernel", "scalar", "--transfers", "per-record"]] {
            let audit = |size| {
                simulate(&options, &[application, variant, &["--size", size], &ONE_TASK].concat())
                    .audit
                    .unwrap()
            };
            let [small, large] = sizes.map(audit);
            assert_eq!((small.objection(), large.objection()), (None, None), "{application:?}");
            // A larger input reaches some more paths, such as a second block or run.
            assert!(5 * large.code_bytes < 6 * small.code_bytes, "{application:?} {variant:?}");
        }
    }
}

#[test]
fn each_option_changes_the_work_that_it_should() {
    let stats = |option: &[&str]| {
        simulate(&strict(4, 256), &[&["word-count", "--size", "64KB"], option].concat())
            .stats
            .unwrap()
    };
    let (plain, of) =
        (stats(&[]), |stats: &cellsim_core::Stats, name| stats.phase(name).unwrap().clone());
    let names: Vec<_> = plain.phases.iter().map(|phase| &phase.name).collect();
    assert_eq!(names, ["io", "map", "sort", "reduce"]);
    assert!(stats(&["--transfers", "per-record"]).dma_commands > 10 * plain.dma_commands);
    assert!(of(&stats(&["--kernel", "scalar"]), "map").cycles > of(&plain, "map").cycles);
    assert!(of(&stats(&["--combiner"]), "reduce").dma_bytes < of(&plain, "reduce").dma_bytes);
    assert!(of(&stats(&["--io", "none"]), "io").cycles.0 < of(&plain, "io").cycles.0 / 10);
    let ppe_work = |stats| of(stats, "map").cores[0].instructions;
    assert!(ppe_work(&stats(&["--coprocess"])) > 10 * ppe_work(&plain));
}

#[test]
fn string_match_is_bound_by_memory() {
    let options = strict(8, 256);
    let stats = simulate(&options, &["string-match", "--size", "8MB"]).stats.unwrap();
    let map = stats.phase("map").unwrap();
    let gb_s = map.dma_bytes as f64 / options.machine.seconds(map.cycles) / 1e9;
    assert!(gb_s > 0.7 * options.machine.memory.bandwidth_gb_s, "{gb_s} GB/s");
}

#[test]
fn simulated_time_grows_no_faster_than_n_log_n() {
    let cycles = |size| {
        simulate(&strict(2, 256), &["word-count", "--size", size]).stats.unwrap().cycles.0 as f64
    };
    // The sizes hold about 2¹⁴ and 2¹⁷ words.
    assert!(cycles("768KB") / cycles("96KB") < 8.0 * 17.0 / 14.0);
}
