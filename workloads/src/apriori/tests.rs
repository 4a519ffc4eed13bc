//! Every algorithm against brute force, and the kernels against the audit.

use super::baskets::Baskets;
use super::synthetic::Shape;
use super::threshold::Support;
use super::{Algorithm, Kernel, Mining};
use cellsim_core::program::*;
use cellsim_core::{Machine, Options, exec};
use cellsim_files::Text;
use std::collections::BTreeMap;

const VARIANTS: [(Algorithm, Kernel); 6] = [
    (Algorithm::DataDistribution, Kernel::Vector),
    (Algorithm::DataDistribution, Kernel::Scalar),
    (Algorithm::CountDistribution, Kernel::Vector),
    (Algorithm::CountDistribution, Kernel::Scalar),
    (Algorithm::Trie, Kernel::Vector),
    (Algorithm::Tuned, Kernel::Vector),
];

type Supports = BTreeMap<Vec<u32>, u32>;

fn baskets_of(rows: impl Iterator<Item = Vec<u32>>) -> Baskets {
    let text: String = rows
        .map(|row| row.iter().map(|item| format!("{item} ")).collect::<String>() + "\n")
        .collect();
    super::reader::read([Ok(Text::new("test", text))].into_iter(), 0).unwrap()
}

/// Grows each frequent itemset by every later item, scanning the baskets that hold it.
fn brute_force(baskets: &Baskets, min_support: u32) -> Supports {
    fn grow(prefix: &[u32], holders: &[&[u32]], min_support: u32, found: &mut Supports) {
        let mut later: BTreeMap<u32, Vec<&[u32]>> = BTreeMap::new();
        for basket in holders {
            basket
                .iter()
                .filter(|item| Some(*item) > prefix.last())
                .for_each(|item| later.entry(*item).or_default().push(basket));
        }
        for (item, holders) in
            later.into_iter().filter(|(_, holders)| holders.len() as u32 >= min_support)
        {
            let itemset = [prefix, &[item]].concat();
            grow(&itemset, &holders, min_support, found);
            found.insert(itemset, holders.len() as u32);
        }
    }
    let mut found = Supports::new();
    grow(&[], &baskets.iter().collect::<Vec<_>>(), min_support, &mut found);
    found
}

fn simulated(spes: usize, local_store_kib: u32) -> Options {
    let mut options = Options::simulated(Machine::default(), spes);
    (options.machine.spe.local_store_kib, options.strict) = (local_store_kib, true);
    options
}

fn supports_of(itemsets: &super::Itemsets) -> Supports {
    let sorted = |items: &[u32]| {
        std::collections::BTreeSet::from_iter(items.iter().copied()).into_iter().collect()
    };
    itemsets.iter().map(|(items, support)| (sorted(items), support)).collect()
}

fn check(baskets: &Baskets, min_support: u32, targets: &[Options]) {
    let expected = brute_force(baskets, min_support);
    let census = super::eclat::count(baskets, min_support, 2).unwrap();
    for (algorithm, kernel) in VARIANTS {
        let mining = Mining::new(baskets.clone(), Support::Baskets(min_support), algorithm, kernel);
        for options in targets {
            let itemsets = mining.mine(options).result.unwrap().unwrap();
            let found = supports_of(&itemsets);
            assert_eq!((itemsets.len(), &itemsets.census()), (expected.len(), &census));
            assert!(
                found == expected,
                "{algorithm:?} {kernel:?} on {} SPEs, native {}",
                options.spes,
                options.native
            );
        }
    }
}

#[test]
fn every_variant_agrees_with_brute_force() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..27 {
        let shape = Shape {
            baskets: random.u32(1..700),
            items: random.u32(1..100),
            length: random.u32(1..6),
        };
        let min_support = 2 + shape.baskets / random.u32(5..60);
        let targets = [simulated(round % 9, [256, 64][round % 2]), Options::native(1 + round % 3)];
        check(&shape.make(round as u64).unwrap(), min_support, &targets);
    }
}

#[test]
fn native_tuned_agrees_on_long_baskets_and_on_either_side_of_64_frequent_items() {
    let mut random = fastrand::Rng::with_seed(2);
    for (items, longest, min_support) in [(6, 5, 9), (64, 40, 150), (65, 40, 150), (300, 90, 45)] {
        let basket = |_| (0..random.u32(1..longest)).map(|_| random.u32(..items)).collect();
        let baskets = baskets_of((0..1500).map(basket));
        let found = super::eclat::mine(&baskets, min_support, 2).unwrap();
        let (found, expected) = (supports_of(&found), brute_force(&baskets, min_support));
        assert!(found == expected && found.len() > items as usize, "{items} items");
    }
}

#[test]
fn native_tuned_agrees_on_either_side_of_65535_frequent_items() {
    for items in [65_535, 65_536, 65_537] {
        let basket = |item: u32| vec![item % items, (item + 1) % items, item % 3];
        let baskets = baskets_of((0..2 * items).map(basket));
        let found = supports_of(&super::eclat::mine(&baskets, 2, 2).unwrap());
        assert!(found == brute_force(&baskets, 2) && found.len() > items as usize, "{items} items");
    }
}

#[test]
fn long_itemsets_use_every_width_of_kernel() {
    let rows = (0..3).map(|row| (0..17 + row).collect());
    check(&baskets_of(rows), 3, &[Options::native(2)]);
}

#[test]
fn candidates_item_counts_and_one_basket_may_each_exceed_the_local_store() {
    let mut random = fastrand::Rng::with_seed(2);
    let rows = (0..60).map(|row| {
        if row == 30 {
            (0..20_000).collect()
        } else {
            (0..8).map(|_| 331 * random.u32(..60)).collect()
        }
    });
    let baskets = baskets_of(rows);
    let mining = Mining::new(baskets.clone(), Support::Baskets(4), Algorithm::Trie, Kernel::Vector);
    let pairs = mining.mine(&Options::native(1)).result.unwrap().unwrap().candidates[1];
    assert!(pairs * 48 > 64 * 1024 && 20_000 * 4 > 64 * 1024);
    check(&baskets, 4, &[simulated(1, 64)]);
}

#[test]
fn every_kernel_passes_the_audit_and_does_not_grow_with_the_input() {
    let mut options = simulated(2, 256);
    options.audit = true;
    for (algorithm, kernel) in VARIANTS {
        let audit = |copies: usize, width: u32| {
            let rows = (0..copies).map(|row| (0..width).chain([100 + row as u32]).collect());
            let mining = Mining::new(baskets_of(rows), Support::Baskets(2), algorithm, kernel);
            let audit = mining.mine(&options).audit.unwrap();
            assert_eq!(audit.objection(), None, "{algorithm:?} {kernel:?}");
            audit.code_bytes
        };
        assert_eq!(audit(5000, 5), audit(50_000, 5), "{algorithm:?} {kernel:?}");
        audit(2, if algorithm == Algorithm::DataDistribution { 17 } else { 6 });
    }
}

/// One full group of candidates against so many basket vectors.
struct OneGroup(u32);

impl SpeProgram for OneGroup {
    const CODE_BYTES: u32 = 4096;

    async fn run<S: Spe>(&self, spe: &S) {
        let [rows, carried, counts, start] =
            [(); 4].map(|()| spe.alloc::<u8>("buffer", 16_384).start());
        let batch = super::subset::Batch {
            rows,
            carried,
            counts,
            count: spe.scalar(8),
            length: spe.scalar(2),
        };
        batch.count_block(Kernel::Vector, &Block { start, end: start + 16 * self.0 });
    }
}

impl PpeProgram for OneGroup {
    type Output = ();

    async fn run<P: Ppe>(self, _: &P) {}
}

#[test]
fn the_inner_loop_takes_the_same_cycles_as_assembly_and_as_rust() {
    let options = simulated(1, 256);
    let source =
        Text::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/subset.s").as_ref()).unwrap();
    let image =
        cellsim_toolchain::assemble_text(&source, cellsim_toolchain::Includes::Refused, 1 << 18)
            .unwrap()
            .image;
    let mut launch = exec::Launch::new(image.into());
    let assembly = [300, 700].map(|vectors| {
        launch.envp = vectors;
        exec::exec(&options, &launch, &[], &[]).outcome.stats.unwrap().cycles.0
    });
    let rust = [300, 700].map(|vectors| {
        cellsim_core::run(&options, OneGroup(vectors), &OneGroup(vectors)).stats.unwrap().cycles.0
    });
    assert_eq!(assembly[1] - assembly[0], rust[1] - rust[0]);
    assert!((10 * 8 * 400..=14 * 8 * 400).contains(&(rust[1] - rust[0])));
}

#[test]
fn the_block_reader_agrees_with_splitting_lines_into_words() {
    let mut random = fastrand::Rng::with_seed(1);
    let gaps = [" ", " ", " ", "\n", "\n", "\r\n", " \n\n", "\t", ", ", "|", " # c\n", "\u{a0}"];
    for _ in 0..300 {
        let (most, usual) = ([3, 50, 3_000_000, 1 << 40][random.usize(..4)], random.usize(1..=12));
        let numbers: Vec<u64> = (0..20).map(|_| random.u64(..most)).collect();
        let word = |_| format!("{}{}", numbers[random.usize(..20)], gaps[random.usize(..usual)]);
        let content = "1 2\n".to_owned() + &(0..500).map(word).collect::<String>();
        let distinct = |line: &str| {
            let (words, mut seen) = (line.split(|c: char| !c.is_ascii_digit()), Vec::new());
            for word in words.filter(|word| !word.is_empty()) {
                seen.extend((!seen.contains(&word)).then_some(word));
            }
            seen.join(" ")
        };
        let expected: Vec<_> =
            content.lines().map(distinct).filter(|line| !line.is_empty()).collect();
        let baskets = super::reader::read([Ok(Text::new("b", content))].into_iter(), 0).unwrap();
        let spelt = |items: &[u32]| {
            items.iter().map(|item| baskets.label(*item).to_string()).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(baskets.iter().map(spelt).collect::<Vec<_>>(), expected);
    }
}

/// The baskets of a file, as text, and its notes.
fn reading(name: &str, content: &str) -> cellsim_files::Result<(String, String)> {
    let baskets = super::reader::read([Ok(Text::new(name, content))].into_iter(), 0)?;
    let spelt = |basket: &[u32]| {
        basket.iter().map(|item| baskets.label(*item).to_string()).collect::<Vec<_>>().join(" ")
    };
    Ok((baskets.iter().map(spelt).collect::<Vec<_>>().join("; "), baskets.notes.join("\n")))
}

#[test]
fn each_of_spmfs_dialects_gives_its_items_or_is_refused_by_name() {
    for (content, note) in [
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=tea, green\n@ITEM=-1=|\n1 2\n3", ""),
        ("1 -1 2 -1 -2\r\n3 -1 3 -1 -2", "sequences"),
        ("<0> 1 2 -1 -2\n<0> 3 -1 <7> 3 -1 -2", "sequences"),
        ("1[5] -1 2[3] -1 -2 SUtility:8\n3[1] -1 -2 SUtility:1", "sequences"),
        ("1 2:7:3 4\n\n3:-1:-1:2", "utilities"),
        ("# uncertain\n1 2:0.5 0.25\n3:1.0", "utilities"),
        ("Sales by day\n1 2|15\n3|16", "timestamps"),
    ] {
        let (baskets, notes) = reading("b.txt", content).unwrap();
        assert!(baskets == "1 2; 3" && notes.contains(note), "{content}: {baskets}, {notes}");
    }
    for (content, refusal) in [
        ("@RELATION r\n@DATA\n1,0", "b.txt:1: this is an ARFF table"),
        ("@NAME=ECG1\n1,2,3", "b.txt:1: this is SPMF's time series"),
        ("1 2:7:3 4\n5 6", "b.txt:2: has no `:`"),
        ("1 * -3 2 -1 -2", "b.txt:1: has `*`"),
        ("1,5 2,3:9:5 4", "b.txt:1: has `1,5`"),
    ] {
        let message = reading("b.txt", content).unwrap_err().message;
        assert!(message.starts_with(refusal), "{message}");
    }
}

#[test]
fn the_fields_of_a_table_are_text() {
    assert_eq!(reading("b.csv", "007,7\n7,0,00").unwrap().0, "007 7; 7 0 00");
    assert_eq!(reading("b.txt", "1|2\n01|2").unwrap().0, "1 2; 01 2");
    assert_eq!(reading("b.txt", "10:30,11:00\n9:00,10:30").unwrap().0, "10:30 11:00; 9:00 10:30");
    assert!(
        reading("b.txt", &("tea,jam\n".repeat(9) + "1 2:7:3 4"))
            .unwrap()
            .0
            .starts_with("tea jam; ")
    );
    assert_eq!(reading("b.dat", "007 7\n7 0").unwrap().0, "7; 7 0");
    for content in ["oat milk,tea\noat\u{a0}milk,jam", "order,item\n1,oat milk\n2,oat\u{202f}milk"]
    {
        assert!(reading("b.csv", content).unwrap().1.contains("differ only in a no-break space"));
    }
}
