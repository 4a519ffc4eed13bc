//! The matrix applications against double precision.

use super::{run_on, strict};
use cellsim_core::Options;
use fastrand::Rng;

/// Row by row.
struct Matrix {
    rows: usize,
    columns: usize,
    entries: Vec<f32>,
}

impl Matrix {
    fn each_row(&self) -> std::slice::Chunks<'_, f32> {
        self.entries.chunks(self.columns)
    }

    fn transposed(&self) -> Matrix {
        let entries =
            (0..self.columns).flat_map(|column| self.each_row().map(move |row| row[column]));
        Matrix { rows: self.columns, columns: self.rows, entries: entries.collect() }
    }
}

fn signed(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut random = Rng::with_seed(seed);
    Matrix {
        rows,
        columns,
        entries: (0..rows * columns).map(|_| 8.0 * random.f32() - 3.0).collect(),
    }
}

fn solve(options: &Options, arguments: &[&str], matrices: &[&Matrix]) -> Matrix {
    let line = |row: &[f32]| row.iter().map(|entry| format!("{entry} ")).collect::<String>() + "\n";
    let files: Vec<String> =
        matrices.iter().map(|own| own.each_row().map(line).collect()).collect();
    let output = run_on(options, arguments, &files).unwrap().1;
    let entries: Vec<f32> = output.split_whitespace().map(|entry| entry.parse().unwrap()).collect();
    let rows = output.lines().count();
    Matrix { rows, columns: entries.len() / rows, entries }
}

/// The dot product, and the sum of its terms' magnitudes.
fn dot(a: &[f32], b: &[f32]) -> (f64, f64) {
    let terms = a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b));
    (terms.clone().sum(), terms.map(f64::abs).sum())
}

fn variants() -> [(Options, &'static [&'static str]); 8] {
    [
        (strict(8, 256), &[]),
        (strict(3, 256), &["--coprocess"]),
        (strict(1, 256), &["--kernel", "scalar"]),
        (strict(3, 128), &["--transfers", "per-record", "--coprocess"]),
        (strict(0, 256), &[]),
        (Options::native(2), &[]),
        (Options::native(2), &["--algorithm", "phoenix"]),
        (Options::native(2), &["--algorithm", "tuned"]),
    ]
}

#[test]
fn products_lie_within_the_stated_tolerance() {
    let random = &mut Rng::with_seed(1);
    let shapes = [
        [1, 1, 1],
        [2, 5000, 3],
        [64, 64, 64],
        [65, 129, 70],
        [(); 3].map(|()| random.usize(1..90)),
    ];
    for [rows, depth, columns] in shapes {
        let (left, right) = (signed(rows, depth, 1), signed(depth, columns, 2));
        let by_columns = right.transposed();
        for (options, arguments) in
            variants().into_iter().chain([(strict(8, 256), &["--form", "element"][..])])
        {
            let product = solve(&options, &[&["matmul"], arguments].concat(), &[&left, &right]);
            assert_eq!((product.rows, product.columns), (rows, columns));
            let exact = left.each_row().flat_map(|a| by_columns.each_row().map(move |b| dot(a, b)));
            for (computed, (exact, magnitude)) in product.entries.iter().zip(exact) {
                let tolerance = depth as f64 * f64::from(f32::EPSILON) * magnitude;
                assert!(
                    (f64::from(*computed) - exact).abs() <= tolerance,
                    "{arguments:?}: {computed}, {exact}"
                );
            }
        }
    }
}

#[test]
fn cosines_lie_within_the_stated_tolerance_and_an_empty_document_resembles_nothing() {
    for (rows, features) in [(2, 1), (37, 128), (70, 21)] {
        let mut documents = signed(rows, features, 3);
        documents.entries[..features].fill(0.0);
        for (options, arguments) in variants() {
            let cosines = solve(&options, &[&["similarity"], arguments].concat(), &[&documents]);
            assert_eq!((cosines.rows, cosines.columns), (rows, rows));
            let pairs =
                documents.each_row().flat_map(|a| documents.each_row().map(move |b| (a, b)));
            for (computed, (a, b)) in cosines.entries.iter().zip(pairs) {
                let exact = dot(a, b).0 / (dot(a, a).0 * dot(b, b).0).sqrt().max(f64::MIN_POSITIVE);
                let tolerance = (2 * features + 8) as f64 * f64::from(f32::EPSILON);
                assert!(
                    (f64::from(*computed) - exact).abs() <= tolerance,
                    "{arguments:?}: {computed}, {exact}"
                );
            }
        }
    }
}

#[test]
fn the_blocked_product_reaches_four_fifths_of_the_peak() {
    let job = cellsim_workloads::find("mars").unwrap().job(&["matmul", "--size", "512"]).unwrap();
    let cycles = job.run(&strict(8, 256)).unwrap().stats.unwrap().cycles.0;
    let at_peak = 512u64.pow(3) / 4 / 8;
    assert!(cycles > at_peak && 4 * cycles < 5 * at_peak, "{cycles} cycles");
}
