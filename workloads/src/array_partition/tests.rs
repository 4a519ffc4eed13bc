use super::answer::Chunks;
use super::cells::{Bounds, Cells};
use super::read::{self, Columns};
use super::synthetic::Shape;
use super::{Chunking, Method, queries};
use cellsim_core::{Machine, Options};
use cellsim_files::{Output, Text};
use clap::ValueEnum;

/// A local store so small that a few hundred cells already have to be streamed.
fn cramped(spes: usize, native: bool) -> Options {
    let mut machine = Machine::default();
    machine.set("spe.local_store_kib", "64").unwrap();
    let mut options = Options::simulated(machine, spes);
    (options.strict, options.native, options.threads) =
        (true, native, if native { spes.max(1) } else { 1 });
    options
}

/// Arrays with ties, constant axes, sorted runs, and coordinates of every sign and size.
fn awkward_array(seed: u64) -> Cells {
    let mut random = fastrand::Rng::with_seed(seed);
    let (dimensions, count) = (random.usize(1..=8), [1, 2, 9, 200, 3000][random.usize(..5)]);
    let styles: Vec<u8> =
        (0..dimensions).map(|_| random.u8(..if seed.is_multiple_of(2) { 5 } else { 8 })).collect();
    let mut cells = Cells::new("sample", 0..dimensions);
    for cell in 0..count {
        let draw = |style: &u8| match style {
            0 => 7.0,
            1 => f64::from(random.i32(-2..2)),
            2 => f64::from(cell),
            3 => f64::from(random.i32(..)),
            4 => (1.0 / (random.f64() + 1e-3)).floor(),
            5 => random.f64() - 0.5,
            6 => [-0.0, 0.0, f64::MAX, f64::MIN, 5e-324, -5e-324][random.usize(..6)],
            _ => f64::from(random.i32(-20..20)) / 8.0,
        };
        let point: Vec<f64> = styles.iter().map(draw).collect();
        cells.push(&point, f64::from(cell % 17) - 4.25);
    }
    cells
}

/// The paper's method by sorting: the chunks from first to last.
fn plain_kd(cells: &Cells, mut part: Vec<u32>, k: usize, depth: usize) -> Vec<Vec<u32>> {
    for axis in (depth..depth + cells.dimensions()).map(|axis| axis % cells.dimensions()) {
        let at = |cell: u32| cells.point(cell as usize)[axis];
        part.sort_by(|&a, &b| at(a).total_cmp(&at(b)));
        let cuts = (1..part.len()).filter(|&cut| at(part[cut - 1]) < at(part[cut]));
        if let Some(cut) =
            cuts.min_by_key(|cut| (2 * cut).abs_diff(part.len())).filter(|_| part.len() > k)
        {
            let second = part.split_off(cut);
            return [part, second]
                .into_iter()
                .flat_map(|half| plain_kd(cells, half, k, depth + 1))
                .collect();
        }
    }
    part.sort_unstable();
    vec![part]
}

fn holds(bounds: &Bounds, point: &[f64]) -> bool {
    bounds.iter().zip(point).all(|((low, high), at)| low <= at && at <= high)
}

fn check_boxes(chunks: &Chunks) {
    let (cells, boxes) = (&chunks.chunking.cells, chunks.boxes().collect::<Vec<_>>());
    let mut placed = chunks.layout.members.clone();
    placed.sort_unstable();
    assert!(placed.into_iter().eq(0..cells.len() as u32));
    for (index, (bounds, members)) in boxes.iter().zip(chunks.members()).enumerate() {
        assert!(bounds.iter().all(|(low, high)| low <= high));
        assert!(members.iter().all(|&cell| holds(bounds, cells.point(cell as usize))));
        let is_apart =
            |other: &Bounds| bounds.iter().zip(other).any(|(a, b)| a.1 < b.0 || b.1 < a.0);
        assert!(boxes[..index].iter().rev().take(300).all(is_apart));
    }
}

fn check_queries(chunks: &Chunks) {
    let Chunking { cells, queries, .. } = chunks.chunking;
    for (index, query) in queries.iter().enumerate() {
        let inside = (0..cells.len()).filter(|&cell| holds(query, cells.point(cell)));
        let mut scanned: Vec<Vec<f64>> =
            inside.map(|cell| [cells.point(cell), &[cells.values[cell]]].concat()).collect();
        let (mut returned, totals) =
            (chunks.runs[0].replies[index].matches.clone(), &chunks.runs[1].replies[index]);
        [&mut scanned, &mut returned]
            .into_iter()
            .for_each(|list| list.sort_by(|a, b| a.partial_cmp(b).unwrap()));
        assert_eq!(returned, scanned);
        let sum: f64 = scanned.iter().map(|cell| cell[cells.dimensions()]).sum();
        assert_eq!((totals.cells, totals.sum), (scanned.len() as u64, sum));
    }
}

#[test]
fn every_method_places_each_cell_once_and_answers_as_a_scan_does() {
    for seed in 0..120 {
        let (cells, k) = (awkward_array(seed), [1, 3, 8, 50, 1000][seed as usize % 5]);
        let options = match seed / 2 % 6 {
            0 => cramped(3, false),
            1 => cramped(0, false),
            other => cramped(other as usize - 1, true),
        };
        let mut chunking = Chunking::new(cells, k, Method::Kd);
        let dimensions = chunking.cells.dimensions();
        chunking.queries = queries::seeded(&chunking.cells, &chunking.keys, 3, &[], seed).unwrap();
        let fixed = [":", "-1.5:0", "7"]
            .map(|side| queries::parse(&vec![side; dimensions].join(","), dimensions).unwrap());
        chunking.queries.extend(fixed);
        chunking.expected = chunking.queries.clone();
        chunking.matches = Output::new("-".as_ref()).ok();
        for &method in Method::value_variants() {
            chunking.method = method;
            let outcome = chunking.chunks(&options);
            let chunks =
                outcome.result.unwrap_or_else(|fault| panic!("seed {seed}, {method:?}: {fault}"));
            check_boxes(&chunks);
            check_queries(&chunks);
            if method == Method::Kd {
                let expected = plain_kd(
                    &chunking.cells,
                    (0..chunking.cells.len() as u32).collect(),
                    k as usize,
                    0,
                );
                assert!(chunks.members().eq(&expected), "seed {seed}");
                assert_eq!(outcome.warnings.len(), usize::from(chunks.largest() > k));
            }
        }
    }
}

#[test]
fn distinct_coordinates_give_chunks_within_half_of_k() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..60 {
        let (k, mut cells) = (random.u32(1..70), Cells::new("sample", 0..3));
        (0..random.u32(k + 1..2500))
            .for_each(|_| cells.push(&[(); 3].map(|()| random.f64().powi(9)), 1.0));
        let chunking = Chunking::new(cells, k, Method::Kd);
        let chunks = chunking.chunks(&cramped(2, true)).result.unwrap();
        assert!(chunks.largest() <= k && chunks.largest() - chunks.smallest() <= k.div_ceil(2));
    }
}

#[test]
fn each_rival_cuts_as_it_is_defined() {
    // The squares crowd towards zero, so equal boxes and quantiles differ.
    let mut cells = Cells::new("sample", 0..2);
    (0..64).for_each(|cell| cells.push(&[cell / 8, cell % 8].map(|at| f64::from(at * at)), 1.0));
    let mut chunking = Chunking::new(cells, 16, Method::Kd);
    chunking.expected = vec![vec![(0.0, 49.0), (3.0, 4.0)]];
    let cases = [
        (Method::Regular, [25, 15, 15, 9], [(0.0, 24.0), (0.0, 24.0)]),
        (Method::Directional, [16; 4], [(0.0, 15.0), (0.0, 15.0)]),
        (Method::Sliced, [32, 8, 16, 8], [(0.0, 12.0), (0.0, 49.0)]),
        (Method::Workload, [32, 8, 16, 8], [(0.0, 49.0), (0.0, 12.0)]),
    ];
    for (method, sizes, first) in cases {
        chunking.method = method;
        let chunks = chunking.chunks(&Options::native(1)).result.unwrap();
        assert_eq!(
            (&chunks.layout.sizes[..], chunks.boxes().next().unwrap()),
            (&sizes[..], first.to_vec()),
            "{method:?}"
        );
    }
}

#[test]
fn the_kernels_pass_the_audit_and_do_not_grow_with_the_array() {
    let mut options = cramped(2, false);
    options.audit = true;
    let code_bytes = [2000, 20_000].map(|cells| {
        let mut chunking = Chunking::new(Shape::plane(cells).array(1), 20, Method::Kd);
        chunking.queries = queries::seeded(&chunking.cells, &chunking.keys, 4, &[], 1).unwrap();
        let audit = chunking.chunks(&options).audit.unwrap();
        assert_eq!(audit.objection(), None);
        audit.code_bytes
    });
    assert!(code_bytes[1] <= code_bytes[0] * 11 / 10, "{code_bytes:?}");
}

fn parse(content: &str, columns: &str) -> cellsim_files::Result<Cells> {
    let coordinates = columns.split_terminator(',').map(String::from).collect();
    read::read(&Text::new("sample", content), &Columns { coordinates, value: None })
}

fn matrix(rest: &str) -> String {
    format!("%%MatrixMarket matrix {rest}")
}

#[test]
fn the_readers_follow_their_formats() {
    let cases = [
        (matrix("coordinate real skew-symmetric\n% c\n2 2 1\n2 1 1.5D1"), "", "2 1=15, 1 2=-15"),
        (
            matrix("coordinate complex hermitian\n2 2 2\n1 1 3 0\n2 1 1 2"),
            "",
            "1 1=3+0, 2 1=1+2, 1 2=1+-2",
        ),
        (matrix("COORDINATE Pattern general\n2 3 3\n1 3\n2 1\n1 3"), "", "1 3=2, 2 1=1"),
        (matrix("array integer general\n2 2\n1\n2\n3\n4"), "", "1 1=1, 2 1=2, 1 2=3, 2 2=4"),
        (matrix("array real symmetric\n2 2\n1\n2\n3"), "", "1 1=1, 2 1=2, 1 2=2, 2 2=3"),
        (
            matrix("array real skew-symmetric\n3 3\n1\n2\n3"),
            "",
            "2 1=1, 1 2=-1, 3 1=2, 1 3=-2, 3 2=3, 2 3=-3",
        ),
        ("# c\n0 -1.5 2\n-0 -1.5 3 # again\n4\t4\t1".into(), "", "0 -1.5=5, 4 4=1"),
        ("Survey\n\nname,X,Y\n\"a,b\",1,-2.5\nc,1,-2.5".into(), "y,x", "-2.5 1=1, -2.5 1=1"),
        ("x;y\n1,5;2,125".into(), "x,y", "1.5 2.125=1"),
        ("5,6,7\n8,9,10".into(), "3,1", "7 5=1, 10 8=1"),
        ("a,b\n8,9".into(), "2", "9=1"),
    ];
    for (content, columns, expected) in cases {
        let cells = parse(&content, columns).unwrap();
        let describe = |cell: usize| {
            let point: Vec<_> = cells.point(cell).iter().map(f64::to_string).collect();
            let imaginary =
                cells.imaginary.get(cell).map(|part| format!("+{part}")).unwrap_or_default();
            format!("{}={}{imaginary}", point.join(" "), cells.values[cell])
        };
        assert_eq!((0..cells.len()).map(describe).collect::<Vec<_>>().join(", "), expected);
    }
}

#[test]
fn bad_arrays_are_refused_with_their_line() {
    let cases = [
        (matrix("coordinate real general\n9 9 9000000000\n1 1 1"), "", ":2: more than the limit"),
        (
            matrix("array real general\n9000000000000 9000000000000\n1"),
            "",
            ":2: more than the limit",
        ),
        (
            matrix("coordinate real general\n2 2 2\n1 1 1"),
            "",
            ":2: calls for 2 entries, but the file holds 1",
        ),
        (matrix("coordinate real general\n2 2 1\n1 1 1\n2 2 1"), "", ":4: line 2 calls for only 1"),
        (matrix("coordinate real general\n2 2 1\n0 1 1"), "", ":3: the row is 0"),
        (matrix("coordinate real symmetric\n2 3 0"), "", ":2: a 2 by 3 matrix has no symmetry"),
        (matrix("coordinate quaternion general"), "", ":1: the banner's field is `quaternion`"),
        (matrix("coordinate real general\n2 2 0"), "", "holds no cells"),
        ("1 2 3\n1 2".into(), "", ":2: has 2 field(s), but line 1 has 3"),
        ("1 2 3 4 5 6 7 8 9 10".into(), "", ":1: has 10 field(s)"),
        ("1 1\n9007199254740993 1".into(), "", ":2: a coordinate is 9007199254740993, too long"),
        ("x,y\n1,2".into(), "", ":1: a table does not say which columns"),
        (
            "x,y\n1,2".into(),
            "x,z",
            ":1: there is no column `z`; give --columns names or numbers, from: x, y",
        ),
        ("x,x\n1,2".into(), "x", ":1: several columns are called `x`"),
        ("x,y\n1,2\n3,\n".into(), "x,y", ":3: `y` is empty"),
        ("x,y\n1,NaN".into(), "x,y", ":2: `y` is `NaN`, not a finite number"),
        ("name,x\nSmith, 2,3".into(), "x", ":2: has more fields than the header's 2"),
        ("x;y\n1,234;5".into(), "x,y", ":2: the comma in `1,234` may mark decimals or thousands"),
    ];
    for (content, columns, expected) in cases {
        let message = parse(&content, columns).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_tuned_layout_is_that_of_plain_sorting() {
    let arrays = (0..120).map(awkward_array).chain([Shape::plane(70_000).array(1)]);
    for (cells, k) in arrays.zip([50, 1, 3, 8, 1000].into_iter().cycle()) {
        let mut chunking = Chunking::new(cells, k, Method::Kd);
        chunking.algorithm = super::Algorithm::Tuned;
        chunking.queries = queries::seeded(&chunking.cells, &chunking.keys, 3, &[], 1).unwrap();
        chunking.matches = Output::new("-".as_ref()).ok();
        let chunks = chunking.chunks(&Options::native(2)).result.unwrap();
        let all = (0..chunking.cells.len() as u32).collect();
        assert!(chunks.members().eq(&plain_kd(&chunking.cells, all, k as usize, 0)));
        check_queries(&chunks);
    }
}
