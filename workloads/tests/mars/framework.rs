//! Jobs written for the tests, through the public API alone.

use super::{any_back_end, jumble, strict};
use cellsim_core::program::*;
use cellsim_core::{FaultKind, Options};
use cellsim_workloads::mars::*;
use fastrand::Rng;
use std::collections::BTreeMap;

type Pairs = Vec<(Vec<u8>, Vec<u8>)>;

const COLON: Bytes = Bytes::within(&[(b':', b':')]);

/// Each line is `key:value`.
async fn split_lines<'a, S: Spe>(chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
    while let Some(line) = chunk.next_run(!Bytes::LINE_ENDS).await {
        let colon = line.position(COLON);
        out.emit(line.take(colon), line.skip(colon + 1)).await;
    }
}

/// Gives every value of every key back. `colliding` leaves only the first byte to the digest.
struct Group {
    colliding: bool,
}

impl MapReduce for Group {
    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        split_lines(chunk, out).await;
    }

    /// Ends each group with its size, so that a group in two parts would show.
    async fn reduce<'a, S: Spe>(
        &self,
        key: Str<'a, S>,
        values: &mut Values<'a, S>,
        out: &mut Emitter<'a, S>,
    ) {
        let mut count = out.spe().scalar(0);
        while let Some(value) = values.next().await {
            out.emit(key, value).await;
            count += 1;
        }
        out.emit(key, out.small_buffer(4).push_word(count).text()).await;
    }

    fn digest<'a, S: Spe>(&self, key: Str<'a, S>) -> Scalar<'a, S> {
        if self.colliding { key.take(1).number() << 9 } else { key.hash() }
    }
}

/// Sorts backwards by `compare` alone, or with a `compare` that is no order.
struct Backwards {
    contradictory: bool,
}

impl MapReduce for Backwards {
    const SORT: Sort = Sort::ByKey;
    const REDUCES: bool = false;

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        split_lines(chunk, out).await;
    }

    fn compare<'a, S: Spe>(&self, a: Str<'a, S>, b: Str<'a, S>) -> Scalar<'a, S> {
        if self.contradictory { a.len().cpu().scalar(1) } else { b.compare(a) }
    }
}

/// Announces `map_bytes` for each line's key, and `reduce_bytes` for each group's.
struct Announcing {
    map_bytes: u32,
    reduce_bytes: u32,
}

impl MapReduce for Announcing {
    async fn map_count<'a, S: Spe>(
        &self,
        chunk: &mut Chunk<'a, S>,
        sizes: &mut Counter<'_, 'a, S>,
    ) {
        while chunk.next_run(!Bytes::LINE_ENDS).await.is_some() {
            sizes.add(self.map_bytes, 1);
        }
    }

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        split_lines(chunk, out).await;
    }

    async fn reduce_count<'a, S: Spe>(
        &self,
        _: Str<'a, S>,
        _: &mut Values<'a, S>,
        sizes: &mut Counter<'_, 'a, S>,
    ) {
        // The values are the digit 1, and a few of those add up to two bytes.
        sizes.add(self.reduce_bytes, 2);
    }
}

fn any_settings(random: &mut Rng) -> Settings {
    let mut settings = Settings::default();
    for division in [&mut settings.map, &mut settings.reduce] {
        (division.groups, division.tasks) = (random.usize(1..10), [1, 2, 5, 17][random.usize(..4)]);
    }
    settings.transfers =
        if random.u8(..4) == 0 { Transfers::PerRecord } else { Transfers::Coalesced };
    settings.kernel = if random.u8(..4) == 0 { Kernel::Scalar } else { Kernel::Vector };
    (settings.coprocess, settings.no_io) = (random.u8(..3) == 0, random.bool());
    settings
}

/// Keys that share long prefixes, and values of every length up to beyond a write block.
fn any_pairs(random: &mut Rng) -> Pairs {
    let count = [0, 1, 40, 700, 2500][random.usize(..5)];
    let pair = |_| {
        let parts = random.usize(..4);
        let key = jumble(random, &["a", "b", "é", "0123456789abcdef", "zz"], parts);
        let longest = if random.u8(..100) == 0 { 5000 } else { 40 };
        let value = (0..random.usize(..longest)).map(|_| random.alphanumeric() as u8);
        (key.into_bytes(), value.collect())
    };
    (0..count).map(pair).collect()
}

fn as_input(pairs: &Pairs, files: usize) -> Input {
    let line = |(key, value): &(Vec<u8>, Vec<u8>)| [key, &b":"[..], value, b"\n"].concat();
    let file = |pairs: &[(Vec<u8>, Vec<u8>)]| pairs.iter().flat_map(line).collect::<Vec<_>>();
    Input::files(pairs.chunks(pairs.len().div_ceil(files).max(1)).map(file))
}

fn run(job: &impl MapReduce, options: &Options, settings: Settings, input: &Input) -> Pairs {
    let mut pairs = Pairs::new();
    let pipeline = Pipeline::new(options, input).with(settings);
    let summary =
        pipeline.run(job, |key, value| pairs.push((key.into(), value.into()))).result.unwrap();
    assert_eq!(summary.pairs, pairs.len() as u64);
    pairs
}

fn tuned(mut settings: Settings) -> Settings {
    settings.tuned = true;
    settings
}

/// A way through the pipeline, and the tuned path.
fn both_paths(options: Options) -> [(Options, Settings); 2] {
    [(options, Settings::default()), (Options::native(2), tuned(Settings::default()))]
}

fn assert_groups(pairs: &Pairs, job: &Group, options: &Options, settings: Settings, files: usize) {
    let mut expected = BTreeMap::<_, Vec<_>>::new();
    pairs.iter().for_each(|(key, value)| expected.entry(key).or_default().push(value.clone()));
    expected
        .values_mut()
        .for_each(|values| values.push((values.len() as u32).to_be_bytes().into()));
    let result = run(job, options, settings, &as_input(pairs, files));
    let groups = result.chunk_by(|a, b| a.0 == b.0);
    let mut groups: Vec<_> = groups
        .map(|group| (&group[0].0, group.iter().map(|pair| pair.1.clone()).collect()))
        .collect();
    groups.sort();
    assert!(groups == Vec::from_iter(expected), "{} pairs, {settings:?}", pairs.len());
}

#[test]
fn groups_hold_their_values_in_order_even_when_digests_collide() {
    for seed in 0..80 {
        let random = &mut Rng::with_seed(seed);
        let (pairs, job) = (any_pairs(random), Group { colliding: random.bool() });
        assert_groups(
            &pairs,
            &job,
            &any_back_end(random),
            any_settings(random),
            random.usize(1..5),
        );
    }
}

#[test]
fn sorting_by_key_is_stable_and_no_sort_keeps_the_input_order() {
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let (mut pairs, options, settings) =
            (any_pairs(random), any_back_end(random), any_settings(random));
        let (input, job) = (as_input(&pairs, 2), Backwards { contradictory: false });
        let mut unsorted = settings;
        unsorted.no_sort = true;
        assert!(run(&job, &options, unsorted, &input) == pairs, "seed {seed}");
        pairs.sort_by(|a, b| b.0.cmp(&a.0));
        assert!(run(&job, &options, settings, &input) == pairs, "seed {seed}");
    }
}

#[test]
fn the_tuned_path_gives_the_pipelines_pairs_in_their_order() {
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let (input, mut settings) =
            (as_input(&any_pairs(random), random.usize(1..5)), any_settings(random));
        (settings.no_sort, settings.no_reduce) = (random.u8(..6) == 0, random.u8(..4) == 0);
        let (options, group) =
            (Options::native(random.usize(1..=3)), Group { colliding: random.bool() });
        let [pipeline, host] = [settings, tuned(settings)].map(|settings| {
            let sorted = run(&Backwards { contradictory: false }, &options, settings, &input);
            (run(&group, &options, settings, &input), sorted)
        });
        assert!(pipeline == host, "seed {seed}");
    }
}

/// Keeps the last number of each key. Keys are equal if their first `significant` bytes are.
struct Last {
    significant: u32,
}

impl MapReduce for Last {
    const COMBINES: bool = true;

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        while let Some(line) = chunk.next_run(!Bytes::LINE_ENDS).await {
            out.emit_number(line.take(line.position(COLON)), chunk.offset()).await;
        }
    }

    fn compare<'a, S: Spe>(&self, a: Str<'a, S>, b: Str<'a, S>) -> Scalar<'a, S> {
        a.take(self.significant).compare(b.take(self.significant))
    }

    fn digest<'a, S: Spe>(&self, key: Str<'a, S>) -> Scalar<'a, S> {
        key.take(self.significant).hash()
    }

    fn combine<'a, S: Spe>(&self, _: Scalar<'a, S>, later: Scalar<'a, S>) -> Scalar<'a, S> {
        later
    }
}

#[test]
fn the_tuned_path_combines_in_the_order_of_the_input_under_any_equality() {
    for seed in 0..30 {
        let random = &mut Rng::with_seed(seed);
        let (pairs, significant) = (any_pairs(random), [1, 100][random.usize(..2)]);
        let (mut expected, mut offset) = (BTreeMap::new(), 0);
        for (key, value) in &pairs {
            offset += key.len() + value.len() + 2;
            let class = &key[..key.len().min(significant as usize)];
            expected.entry(class).or_insert((key.clone(), 0)).1 = offset as u32 - 1;
        }
        let settings = tuned(any_settings(random));
        let result =
            run(&Last { significant }, &Options::native(2), settings, &as_input(&pairs, 1));
        let found: BTreeMap<_, _> =
            result.into_iter().map(|(key, value)| (key, number(&value))).collect();
        assert!(found == expected.into_values().collect(), "seed {seed}");
    }
}

#[test]
fn records_far_longer_than_a_transfer_pass_every_stage() {
    let random = &mut Rng::with_seed(1);
    let sizes =
        [(17_000, 3), (3, 17_000), (30_000, 33_000), (63_990, 4), (17_000, 9), (1, 1), (16_376, 0)];
    let pair =
        |(key, value)| (vec![b'k'; key], (0..value).map(|_| random.alphanumeric() as u8).collect());
    let pairs: Pairs = sizes.repeat(3).into_iter().map(pair).collect();
    for options in [strict(1, 256), strict(8, 256), Options::native(2)] {
        for transfers in [Transfers::Coalesced, Transfers::PerRecord] {
            let mut settings = Settings::default();
            settings.transfers = transfers;
            assert_groups(&pairs, &Group { colliding: false }, &options, settings, 1);
        }
    }
    assert_groups(
        &pairs,
        &Group { colliding: false },
        &Options::native(2),
        tuned(Settings::default()),
        1,
    );
}

#[test]
fn one_key_may_hold_more_values_than_a_local_store() {
    let key = |index: u32| if index.is_multiple_of(50) { index.to_string() } else { "hot".into() };
    let pairs: Pairs =
        (0..60_000).map(|index| (key(index).into(), index.to_string().into())).collect();
    assert_groups(&pairs, &Group { colliding: false }, &strict(8, 256), Settings::default(), 1);
}

#[test]
fn a_count_that_disagrees_is_a_fault_that_names_the_task() {
    let (short, long) = ("ab:1\n", format!("{}:1\n", "c".repeat(40)));
    let mut settings = Settings::default();
    (settings.map.groups, settings.map.tasks) = (1, 2);
    (settings.reduce.groups, settings.reduce.tasks) = (1, 1);
    for options in [strict(2, 256), Options::native(1)] {
        let fault = |map_bytes, reduce_bytes, second: &str| {
            let input = Input::files([short.repeat(9), second.into()]);
            let pipeline = Pipeline::new(&options, &input).with(settings);
            pipeline.run(&Announcing { map_bytes, reduce_bytes }, |_, _| {}).result.err()
        };
        assert_eq!(fault(2, 2, short), None);
        for (fault, expected) in [
            (fault(2, 2, &long), "map task 1 of pass 1 counted 1 pairs with 2 key bytes"),
            (fault(3, 2, short), "map task 0 of pass 1 counted 5 pairs with 15 key bytes"),
            (fault(2, 90, short), "reduce task 0 of pass 1 counted 1 pairs with 90 key bytes"),
        ] {
            let fault = fault.unwrap();
            assert!(
                fault.kind == FaultKind::Program && fault.message.contains(expected),
                "{fault}"
            );
        }
    }
}

#[test]
fn a_compare_that_is_no_order_is_a_fault_not_a_hang() {
    let input = Input::files(["a:1\nb:2\n".repeat(20)]);
    for (options, settings) in both_paths(strict(1, 256)) {
        let pipeline = Pipeline::new(&options, &input).with(settings);
        let outcome = pipeline.run(&Backwards { contradictory: true }, |_, _| {});
        assert!(outcome.result.unwrap_err().message.contains("not a total order"));
    }
}

#[test]
fn a_stage_uses_only_its_groups() {
    let (options, pairs) =
        (strict(8, 256), (0..3000u32).map(|key| (key.to_string().into(), vec![])));
    let (input, mut settings) = (as_input(&pairs.collect(), 1), Settings::default());
    (settings.map.groups, settings.reduce.groups) = (5, 2);
    let pipeline = Pipeline::new(&options, &input).with(settings);
    let stats = pipeline.run(&Group { colliding: false }, |_, _| {}).stats.unwrap();
    let busy = |phase| {
        stats.phase(phase).unwrap().cores[1..].iter().filter(|spe| spe.instructions > 1000).count()
    };
    assert_eq!(["map", "sort", "reduce"].map(busy), [5, 5, 2]);
}

/// Emits two to the power 31 for each line.
struct Halves;

impl MapReduce for Halves {
    const COMBINES: bool = true;

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        while let Some(line) = chunk.next_run(!Bytes::LINE_ENDS).await {
            out.emit_number(line, 1u32 << 31).await;
        }
    }
}

#[test]
fn a_sum_that_outgrows_32_bits_is_a_fault() {
    for (options, settings) in [strict(2, 256), Options::native(2)].into_iter().flat_map(both_paths)
    {
        let run = |text: &str| {
            Pipeline::new(&options, &Input::files([text]))
                .with(settings)
                .run(&Halves, |_, _| {})
                .result
        };
        assert!(run("a\nb").is_ok());
        assert!(run("a\nb\na").unwrap_err().message.contains("needs more than 32 bits"));
    }
}
