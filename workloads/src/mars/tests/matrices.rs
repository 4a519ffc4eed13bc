//! The matrix applications against double precision, and their files.

use super::{run_on, strict};
use crate::mars::matrix::Matrix;
use cellsim_core::Options;
use cellsim_files::Text;
use fastrand::Rng;

fn signed(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut matrix = Matrix::seeded(rows, columns, seed);
    matrix.entries.iter_mut().for_each(|entry| *entry = 8.0 * *entry - 3.0);
    matrix
}

fn read(content: &str) -> cellsim_files::Result<Matrix> {
    Matrix::read(&Text::new("m", content), &mut Vec::new())
}

fn solve(options: &Options, arguments: &[&str], matrices: &[&Matrix]) -> Matrix {
    let written = |matrix: &&Matrix| {
        let mut text = Vec::new();
        matrix.write(&mut text).unwrap();
        String::from_utf8(text).unwrap()
    };
    let files: Vec<_> = matrices.iter().map(written).collect();
    read(&run_on(options, arguments, &files).unwrap().1).unwrap()
}

/// The dot product, and the sum of its terms' magnitudes.
fn dot(a: &[f32], b: &[f32]) -> (f64, f64) {
    let terms = a.iter().zip(b).map(|(a, b)| f64::from(*a) * f64::from(*b));
    (terms.clone().sum(), terms.map(f64::abs).sum())
}

fn variants() -> [(Options, &'static [&'static str]); 7] {
    [
        (strict(8, 256), &[]),
        (strict(3, 256), &["--coprocess"]),
        (strict(1, 256), &["--kernel", "scalar"]),
        (strict(3, 128), &["--transfers", "per-record", "--coprocess"]),
        (strict(0, 256), &[]),
        (Options::native(2), &[]),
        (Options::native(2), &["--algorithm", "phoenix"]),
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
    let job = crate::find("mars").unwrap().job(&["matmul", "--size", "512"]).unwrap();
    let cycles = job.run(&strict(8, 256)).unwrap().stats.unwrap().cycles.0;
    let at_peak = 512u64.pow(3) / 4 / 8;
    assert!(cycles > at_peak && 4 * cycles < 5 * at_peak, "{cycles} cycles");
}

#[test]
fn every_way_of_saving_a_matrix_gives_the_same_one() {
    for content in [
        "0 -1.5\n1.5 0",
        "# comment, with a comma\r\n 0\t-1.5 \r\n\r\n15e-1\t+0\r\n",
        "x,y\n0,-1.5,\n\"1.5\", 0,\n",
        "%%MatrixMarket matrix coordinate complex skew-symmetric\n2 2 1\n2 1 0.15D+01 0\n",
        "sep=;\n0;-1,5\n1,5;0\n",
        "%%MatrixMarket matrix array real general\n2 2\n0\n1.5\n-1.5\n0\n",
        "%%MatrixMarket matrix coordinate real skew-symmetric\n% a, b\n2 2 2\n2 1 1\n2 1 0.5\n",
    ] {
        assert_eq!(
            read(content),
            Ok(Matrix { rows: 2, columns: 2, entries: vec![0.0, -1.5, 1.5, 0.0] }),
            "{content}"
        );
    }
}

#[test]
fn a_vector_is_one_column() {
    for rest in ["array unsigned-integer general\n3\n0\n7\n0", "coordinate real\n3 1\n2 7"] {
        let column = Matrix { rows: 3, columns: 1, entries: vec![0.0, 7.0, 0.0] };
        assert_eq!(read(&format!("%%MatrixMarket vector {rest}")), Ok(column));
    }
}

#[test]
fn a_bad_matrix_is_refused_with_its_line() {
    let market = |rest: &str| format!("%%MatrixMarket matrix coordinate real general\n{rest}");
    for (content, expected) in [
        ("".into(), "m: has no numbers"),
        ("1 2\n3\n".into(), "m:2: has 1 entries"),
        ("1 2\n\n3 nan\n".into(), "m:3: an entry is `nan`"),
        ("1,2\n3,1e30\n".into(), "m:2: 1e30 is not within"),
        ("1,2\n#DIV/0!,3\n".into(), "m:2: an entry is `#DIV/0!`"),
        ("1,5;2\n3;1.09\n".into(), "m:1: has a decimal comma, but line 2"),
        ("0 ".repeat(9000), "m:1: a matrix has 1 to 8192"),
        (market("2 2 1\n3 1 1\n"), "m:3: the row is 3"),
        (market("2 2 2\n1 1 1\n"), "m:2: calls for 2 entries"),
        (market("99999999999 2 0\n"), "m:2: a matrix has 1 to 8192"),
    ] {
        let refusal = read(&content).unwrap_err();
        assert!(refusal.message.starts_with(expected), "{refusal}");
    }
}
