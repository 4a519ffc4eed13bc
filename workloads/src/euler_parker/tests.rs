//! Both algorithms against a search that knows nothing of transversals, and the audit.

use super::completions::random_square;
use super::result_log::Tally;
use super::square::Square;
use super::{Algorithm, EulerParker, Input, Mates, Search};
use cellsim_core::{Machine, Options, Outcome};

fn search(
    squares: &[Square],
    mates: Mates,
    algorithm: Algorithm,
    options: &Options,
) -> Outcome<Tally> {
    let (algorithm, shard) = (Some(algorithm), "0/1".parse().unwrap());
    let arguments = EulerParker {
        files: Vec::new(),
        mates,
        algorithm,
        complete: false,
        count_only: false,
        limit: None,
        shard,
        checkpoint: None,
    };
    let search =
        Search { name: String::new(), input: Input::Squares(squares.into()), options: arguments };
    search.search(options).unwrap().map(|log| log.tally)
}

fn simulated(spes: usize) -> Options {
    let mut options = Options::simulated(Machine::default(), spes);
    options.strict = true;
    options
}

/// Fills a second square cell by cell, keeping it Latin and every pair of symbols new.
fn naive_mates(
    square: &Square,
    diagonal: bool,
    mate: &mut Square,
    at: usize,
    found: &mut Vec<Square>,
) {
    let n = square.order;
    if at == n * n {
        return found.push(*mate);
    }
    let (row, column) = (at / n, at % n);
    for symbol in (0..n as u8).filter(|symbol| row > 0 || usize::from(*symbol) == column) {
        let clashes = |(r, c): (usize, usize)| {
            let on_a_diagonal =
                diagonal && (r == c && row == column || r + c + 1 == n && row + column + 1 == n);
            mate.cells[r][c] == symbol
                && (r == row
                    || c == column
                    || on_a_diagonal
                    || square.cells[r][c] == square.cells[row][column])
        };
        if !square.places().take(at).any(clashes) {
            mate.cells[row][column] = symbol;
            naive_mates(square, diagonal, mate, at + 1, found);
        }
    }
}

fn naive_transversals(square: &Square, diagonal: bool, columns: &mut Vec<usize>) -> u64 {
    let n = square.order;
    if columns.len() == n {
        let once = |on: &dyn Fn(usize) -> bool| (0..n).filter(|row| on(*row)).count() == 1;
        return (!diagonal
            || once(&|row| columns[row] == row) && once(&|row| columns[row] + row + 1 == n))
        .into();
    }
    let mut count = 0;
    for column in 0..n {
        if columns.iter().enumerate().all(|(row, used)| {
            *used != column && square.cells[row][*used] != square.cells[columns.len()][column]
        }) {
            columns.push(column);
            count += naive_transversals(square, diagonal, columns);
            columns.pop();
        }
    }
    count
}

fn naive(squares: &[Square], diagonal: bool) -> Tally {
    let mut tally = Tally { squares: squares.len() as u64, ..Tally::default() };
    for square in squares {
        let mut mates = Vec::new();
        naive_mates(square, diagonal, &mut Square::empty(square.order), 0, &mut mates);
        let pairs = |a: &Square, b: &Square| {
            std::collections::HashSet::<_>::from_iter(
                a.places().map(|(r, c)| (a.cells[r][c], b.cells[r][c])),
            )
            .len()
        };
        tally.transversals += naive_transversals(square, diagonal, &mut Vec::new());
        tally.mates += mates.len() as u64;
        tally.squares_with_mates += u64::from(!mates.is_empty());
        tally.triples += (0..mates.len())
            .map(|index| {
                mates[..index]
                    .iter()
                    .filter(|other| pairs(other, &mates[index]) == square.order.pow(2))
                    .count() as u64
            })
            .sum::<u64>();
    }
    tally
}

fn table_of(order: usize, symbol: impl Fn(usize, usize) -> usize) -> Square {
    let mut square = Square::empty(order);
    square.places().for_each(|(row, column)| square.cells[row][column] = symbol(row, column) as u8);
    square
}

#[test]
fn both_algorithms_agree_with_a_naive_search() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..18 {
        let mates = [Mates::Diagonal, Mates::Any][round % 2];
        let mut squares: Vec<_> = (0..random.usize(1..12))
            .map(|_| random_square([1, 4, 5, 6, 7][random.usize(..5)], &mut random))
            .collect();
        if mates == Mates::Any {
            let order = random.usize(2..7);
            squares.push(table_of(order, |row, column| (row + column) % order));
        }
        let expected = naive(&squares, mates == Mates::Diagonal);
        for algorithm in [Algorithm::Paper, Algorithm::Tuned] {
            for options in [simulated(round % 9), Options::native(1 + round % 3)] {
                assert_eq!(
                    search(&squares, mates, algorithm, &options).result,
                    Ok(expected),
                    "round {round}, {algorithm:?}"
                );
            }
        }
    }
}

#[test]
fn transversals_may_exceed_the_local_store() {
    let square = [random_square(10, &mut fastrand::Rng::with_seed(3))];
    let expected =
        search(&square, Mates::Any, Algorithm::Tuned, &Options::native(1)).result.unwrap();
    assert_eq!(expected.transversals, naive_transversals(&square[0], false, &mut Vec::new()));
    let mut options = Options::native(2);
    (options.machine.spe.local_store_kib, options.machine.spe.stack_kib) = (32, 10);
    assert!(expected.transversals * 16 > 8 * 1024, "{expected:?}");
    assert_eq!(search(&square, Mates::Any, Algorithm::Paper, &options).result, Ok(expected));

    let (cyclic, mut small) = ([table_of(7, |row, column| (row + column) % 7)], simulated(1));
    small.machine = options.machine;
    let outcome = search(&cyclic, Mates::Any, Algorithm::Tuned, &small);
    assert_eq!(outcome.result.unwrap().mates, 635);
    assert!(outcome.stats.unwrap().dma_commands > 1000, "the windows were not streamed");
}

#[test]
fn the_greatest_orders_work() {
    // A cyclic square of even order has no transversal, so stage 2 is quick.
    let even = [table_of(12, |row, column| (row + column) % 12)];
    assert_eq!(
        search(&even, Mates::Any, Algorithm::Tuned, &Options::native(1))
            .result
            .unwrap()
            .transversals,
        0
    );
    let square = [random_square(11, &mut fastrand::Rng::with_seed(1))];
    let expected = naive_transversals(&square[0], true, &mut Vec::new());
    for (algorithm, options) in [
        (Algorithm::Tuned, Options::native(1)),
        (Algorithm::Paper, Options::native(2)),
        (Algorithm::Tuned, simulated(8)),
    ] {
        assert_eq!(
            search(&square, Mates::Diagonal, algorithm, &options).result.unwrap().transversals,
            expected
        );
    }
    let rows = table_of(12, |row, column| (row * 7 + column) % 12);
    let masks: Vec<u128> = (0..12)
        .map(|symbol| {
            rows.places()
                .filter(|(r, c)| rows.cells[*r][*c] == symbol)
                .map(|(r, c)| super::square::cell_bit(r, c))
                .sum()
        })
        .collect();
    assert_eq!(rows.mate(&masks), rows);
}

#[test]
fn both_kernels_pass_the_audit_and_do_not_grow_with_the_input() {
    let (mut options, mut random) = (simulated(1), fastrand::Rng::with_seed(2));
    options.audit = true;
    let squares: Vec<_> = (0..8)
        .map(|_| random_square(7, &mut random))
        .chain([table_of(7, |row, column| (2 * row + column) % 7)])
        .collect();
    for algorithm in [Algorithm::Paper, Algorithm::Tuned] {
        let [once, tenfold] = [2, 20].map(|copies| {
            search(&squares.repeat(copies), Mates::Any, algorithm, &options).audit.unwrap()
        });
        assert_eq!((once.objection(), once.code_bytes), (None, tenfold.code_bytes));
    }
}

#[test]
fn headers_and_names_of_rows_are_no_symbols() {
    for saved in [
        ",0,1,2\n0,1,2,3\n1,2,3,1\n2,3,1,2\n",
        "\t0\t1\t2\r\n\r\n0\t1\t2\t3\r\n1\t2\t3\t1\r\n2\t3\t1\t2\r\n",
        "\"\";\"V1\";\"V2\";\"V3\"\n\"1\";1;2;3\n\"2\";2;3;1\n\"3\";3;1;2\n",
        "\"X1\",\"X2\",\"X3\"\n1,2,3\n2,3,1\n3,1,2\n",
        "rows = [[1,2,3],\n[2,3,1],\n[3,1,2]]\n",
        "Square: 123\nRow 1: 1 2 3\nRow 2: 2 3 1\nRow 3: 3 1 2\n",
        "seed=1023\nSymbols: 1 2 3\n123\n231\n312\nTransversal: 1 3 2\n",
        "1.000e+00 2.000e+00 3.000e+00\n2.0,3.0,1.0\n[3. 1. 2.]\n",
        "sq1: 123 231 312\n",
        // An empty first column is no header.
        ",1,2,3\n,2,3,1\n,3,1,2\n",
    ] {
        let mut read = Vec::new();
        super::reader::squares(&cellsim_files::Text::new("q.csv", saved), false, &mut read)
            .unwrap();
        let cells: Vec<_> = read.iter().map(|square| (square.order, square.cells)).collect();
        assert_eq!(cells, [(3, table_of(3, |row, column| (row + column) % 3).cells)], "{saved}");
    }
}
