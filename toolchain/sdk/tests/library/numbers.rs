//! Division, conversions and the mathematical functions, against the host's.

use crate::replies;
use cellsim_sdk::Level;
use fastrand::Rng;

// Rust's standard library lacks these, or has rougher ones.
unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn lgamma(x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
    safe fn remainder(x: f64, y: f64) -> f64;
    safe fn nextafter(x: f64, y: f64) -> f64;
}

/// How many arguments each function gets. Set `CELLSIM_SAMPLES` for a closer look.
fn samples() -> usize {
    std::env::var("CELLSIM_SAMPLES").map_or(200, |count| count.parse().unwrap())
}

/// Gives each expression's results for its arguments. It sees them as `a` and `b`, and by their
/// bits as the doubles `x` and `y`, the floats `f` and `g`, and vectors of those.
fn evaluate(cases: &[(String, Vec<[u64; 2]>)]) -> Vec<Vec<u64>> {
    let arms = cases.iter().enumerate().map(|(i, (text, _))| format!("case {i}: return {text};\n"));
    let text = include_str!("../c/evaluate.c").replace("CASES", &arms.collect::<String>());
    let mut mail = vec![cases.len() as u32];
    for (_, arguments) in cases {
        mail.push(arguments.len() as u32);
        mail.extend(arguments.as_flattened().iter().flat_map(|&n| [(n >> 32) as u32, n as u32]));
    }
    let replies = replies(&text, Level::O2, &mail);
    let mut results = replies.chunks(2).map(|pair| u64::from(pair[0]) << 32 | u64::from(pair[1]));
    cases
        .iter()
        .map(|(_, arguments)| arguments.iter().map(|_| results.next().unwrap()).collect())
        .collect()
}

/// Has any length, and often long runs of equal bits.
fn integer(rng: &mut Rng) -> u64 {
    let run = u64::MAX << rng.u32(..64);
    let bits =
        rng.choice([rng.clone().u64(..), run, !run, run.wrapping_add(1)]).unwrap() >> rng.u32(..64);
    if rng.u8(..4) == 0 { !bits } else { bits }
}

fn truncated(n: i128) -> f32 {
    let dropped = (128 - n.unsigned_abs().leading_zeros()).saturating_sub(24);
    (n / (1 << dropped) * (1 << dropped)) as f32
}

#[test]
fn integer_division_and_conversions_are_exact() {
    type Exact = fn(u64, u64) -> Option<u64>;
    #[rustfmt::skip]
    let table: &[(&str, Exact)] = &[
        ("a / b", u64::checked_div),
        ("a % b", u64::checked_rem),
        ("(int64_t)a / (int64_t)b", |a, b| Some((a as i64).checked_div(b as i64)? as u64)),
        ("(int64_t)a % (int64_t)b", |a, b| Some((a as i64).checked_rem(b as i64)? as u64)),
        ("(uint32_t)a / (uint32_t)b", |a, b| Some((a as u32).checked_div(b as u32)?.into())),
        ("(uint32_t)a % (uint32_t)b", |a, b| Some((a as u32).checked_rem(b as u32)?.into())),
        ("(int)a / (int)b", |a, b| Some((a as i32).checked_div(b as i32)? as u64)),
        ("(int)a % (int)b", |a, b| Some((a as i32).checked_rem(b as i32)? as u64)),
        ("divi4(spu_splats((int)a), spu_splats((int)b)).rem[2]", |a, b| Some((a as i32).checked_rem(b as i32)? as u64)),
        ("divu4(spu_splats((uint32_t)a), spu_splats((uint32_t)b)).quot[3]", |a, b| Some((a as u32).checked_div(b as u32).unwrap_or(0).into())),
        ("lldivi2(spu_splats((int64_t)a), spu_splats((int64_t)b)).rem[1]", |a, b| Some((a as i64).checked_rem(b as i64)? as u64)),
        ("D((double)a)", |a, _| Some((a as f64).to_bits())),
        ("D((double)(int64_t)a)", |a, _| Some((a as i64 as f64).to_bits())),
        ("F((float)a)", |a, _| Some(truncated(a.into()).to_bits().into())),
        ("F((float)(int64_t)a)", |a, _| Some(truncated((a as i64).into()).to_bits().into())),
        ("(uint64_t)((double)a * 0.75)", |a, _| Some((a as f64 * 0.75) as u64)),
        ("(int64_t)((double)(int64_t)a * 0.75)", |a, _| Some((a as i64 as f64 * 0.75) as i64 as u64)),
        ("(int64_t)((float)(int64_t)a * 0.5f)", |a, _| Some((truncated((a as i64).into()) * 0.5) as i64 as u64)),
        ("D(x / y)", |a, b| Some(f64::from_bits(a) / f64::from_bits(b)).filter(|q| !q.is_nan()).map(f64::to_bits)),
    ];
    let rng = &mut Rng::with_seed(2);
    let mut pair = || {
        let (a, b) = (integer(rng), integer(rng));
        // Near a multiple, where an estimate is most easily off by one.
        let near = (a / b.max(1) * b).wrapping_sub(rng.u64(..2));
        [if rng.bool() { a } else { near }, b]
    };
    let mut arguments = |exact: Exact| {
        // The simulator refuses a run that sends some millions of words.
        let count = (10 * samples()).min(50_000);
        (0..count).map(|_| pair()).filter(|&[a, b]| exact(a, b).is_some()).collect()
    };
    let cases: Vec<_> =
        table.iter().map(|&(text, exact)| (text.into(), arguments(exact))).collect();
    for (((text, arguments), results), (_, exact)) in cases.iter().zip(evaluate(&cases)).zip(table)
    {
        for (&[a, b], result) in arguments.iter().zip(results) {
            assert_eq!(Some(result), exact(a, b), "{text} for {a:#x}, {b:#x}");
        }
    }
}

type Host = fn(f64, f64) -> f64;

/// A name, the host's function, the range of most arguments, and the errors allowed in units of
/// the last place: for doubles, for floats and for vectors of floats. The first includes the host's.
type Function = (&'static str, Host, [f64; 2], [f64; 3]);

#[rustfmt::skip]
const OF_ONE: &[Function] = &[
    ("sqrt", |x, _| x.sqrt(), [0., 9.], [0., 1., 1.]),
    ("floor", |x, _| x.floor(), [-9., 9.], [0.; 3]),
    ("ceil", |x, _| x.ceil(), [-9., 9.], [0.; 3]),
    ("trunc", |x, _| x.trunc(), [-9., 9.], [0.; 3]),
    ("round", |x, _| x.round(), [-9., 9.], [0.; 3]),
    ("fabs", |x, _| x.abs(), [-9., 9.], [0.; 3]),
    ("cbrt", |x, _| x.cbrt(), [-99., 99.], [1., 1., 3.]),
    ("exp", |x, _| x.exp(), [-80., 80.], [1., 2., 2.]),
    ("exp2", |x, _| x.exp2(), [-80., 80.], [1., 2., 2.]),
    ("expm1", |x, _| x.exp_m1(), [-3., 3.], [1., 1., 4.]),
    ("log", |x, _| x.ln(), [0., 3.], [1., 2., 2.]),
    ("log2", |x, _| x.log2(), [0., 3.], [1., 4., 4.]),
    ("log10", |x, _| x.log10(), [0., 3.], [2., 1., 3.]),
    ("log1p", |x, _| x.ln_1p(), [-1., 2.], [1., 1., 3.]),
    ("sin", |x, _| x.sin(), [-9., 9.], [1., 3., 3.]),
    ("cos", |x, _| x.cos(), [-9., 9.], [1., 3., 3.]),
    ("tan", |x, _| x.tan(), [-9., 9.], [1., 4., 4.]),
    ("asin", |x, _| x.asin(), [-1., 1.], [1., 4., 4.]),
    ("acos", |x, _| x.acos(), [-1., 1.], [1., 4., 4.]),
    ("atan", |x, _| x.atan(), [-4., 4.], [1., 4., 4.]),
    ("sinh", |x, _| x.sinh(), [-4., 4.], [2., 1., 3.]),
    ("cosh", |x, _| x.cosh(), [-4., 4.], [2., 1., 3.]),
    ("tanh", |x, _| x.tanh(), [-4., 4.], [2., 1., 3.]),
    ("asinh", |x, _| asinh(x), [-4., 4.], [2., 1., 1.]),
    ("acosh", |x, _| acosh(x), [1., 4.], [2., 1., 1.]),
    ("atanh", |x, _| atanh(x), [-1., 1.], [2., 1., 1.]),
    ("erf", |x, _| erf(x), [-4., 4.], [2., 1., 1.]),
    ("erfc", |x, _| erfc(x), [-2., 27.], [6., 1., 1.]),
    ("tgamma", |x, _| tgamma(x), [-20., 30.], [9., 1., 1.]),
    ("lgamma", |x, _| lgamma(x), [-20., 30.], [9., 1., 1.]),
];

#[rustfmt::skip]
const OF_TWO: &[Function] = &[
    ("atan2", f64::atan2, [-9., 9.], [1., 4., 4.]),
    ("hypot", f64::hypot, [-9., 9.], [1., 1., 3.]),
    ("pow", f64::powf, [0., 9.], [1., 1., 8.]),
    ("fmod", |x, y| x % y, [-99., 99.], [0.; 3]),
    ("remainder", |x, y| remainder(x, y), [-99., 99.], [0.; 3]),
    ("copysign", f64::copysign, [-9., 9.], [0.; 3]),
    ("fdim", |x, y| if x <= y { 0. } else { x - y }, [-9., 9.], [0., 1., 1.]),
];

const SPECIAL: [f64; 9] = [0., 0.5, 1., 2., 3., 1e-300, f64::MAX, f64::INFINITY, f64::NAN];

/// Half lie in the function's range, and half have any exponent up to `most`.
fn argument(rng: &mut Rng, [low, high]: [f64; 2], most: i32) -> f64 {
    let most = if rng.bool() { most } else { 11 };
    let anywhere =
        (1. + rng.f64()) * 2f64.powi(rng.i32(-most..=most)) * if rng.bool() { 1. } else { -1. };
    if rng.bool() { low + rng.f64() * (high - low) } else { anywhere }
}

/// The distance from `wanted` in units of its last place, with so many digits.
fn error(got: f64, wanted: f64, digits: i32) -> f64 {
    let unit = f64::from_bits(wanted.to_bits() & 0x7ff << 52) * 2f64.powi(1 - digits);
    let is_same = got.to_bits() == wanted.to_bits() || got.is_nan() && wanted.is_nan();
    let distance = (got - wanted).abs() / unit.max(f64::from_bits(1));
    if is_same {
        0.
    } else if distance > 0. {
        distance
    } else {
        f64::INFINITY
    }
}

/// Near its zeros, lgamma keeps only its absolute accuracy.
fn is_promised(name: &str, wanted: f64) -> bool {
    name != "lgamma" || !(1e-300..0.01).contains(&wanted.abs())
}

/// `rows` has the expression, the host's function, the arguments and the error allowed.
fn assert_close(rows: &[(String, Host, Vec<[f64; 2]>, f64)], digits: i32) {
    let bits = |x: f64| if digits == 24 { (x as f32).to_bits().into() } else { x.to_bits() };
    let value =
        |n: u64| if digits == 24 { f32::from_bits(n as u32).into() } else { f64::from_bits(n) };
    let cases: Vec<_> = rows
        .iter()
        .map(|row| (row.0.clone(), row.2.iter().map(|pair| pair.map(bits)).collect()))
        .collect();
    let mut failures = Vec::new();
    for ((text, host, arguments, allowed), results) in rows.iter().zip(evaluate(&cases)) {
        let errors = arguments.iter().zip(results).map(|(&[x, y], got)| {
            let (got, wanted) = (value(got), host(x, y));
            // Arithmetic on floats never gives -0.
            let are_zeros = digits == 24 && got == 0. && wanted == 0.;
            (if are_zeros { 0. } else { error(got, wanted, digits) }, x, y, got)
        });
        let (worst, x, y, got) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let line = format!("{text}: off by {worst:.2} at {x:e}, {y:e}, where it gives {got:e}");
        println!("{line}");
        failures.extend((worst > *allowed).then_some(line));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn functions() -> impl Iterator<Item = (Function, usize)> {
    OF_ONE.iter().map(|&row| (row, 1)).chain(OF_TWO.iter().map(|&row| (row, 2)))
}

#[test]
fn functions_of_doubles() {
    let rng = &mut Rng::with_seed(3);
    let special = || SPECIAL.into_iter().flat_map(|x| [x, -x]);
    let extras: [(&str, Host); 8] = [
        ("x / y", |x, y| x / y),
        ("divd2(xs, ys)[1]", |x, y| x / y),
        ("sqrtd2(xs)[1]", |x, _| x.sqrt()),
        ("rint(x)", |x, _| x.round_ties_even()),
        ("rintd2(xs)[1]", |x, _| x.round_ties_even()),
        ("nextafter(x, y)", |x, y| nextafter(x, y)),
        ("fmaxd2(xs, ys)[1] + 0", |x, y| x.max(y) + 0.),
        ("fmin(x, y) + 0", |x, y| x.min(y) + 0.),
    ];
    let call = |name, count: usize| format!("{name}({})", ["x", "y"][..count].join(", "));
    let all = functions().map(|((name, host, range, allowed), count)| {
        (call(name, count), name, host, range, allowed[0])
    });
    let all = all.chain(extras.map(|(text, host)| (text.into(), "", host, [-9., 9.], 0.)));
    let rows = all.map(|(text, name, host, range, allowed)| {
        let mut arguments: Vec<_> =
            (0..samples()).map(|_| [(); 2].map(|()| argument(rng, range, 1000))).collect();
        let seconds = if text.contains(" y") { usize::MAX } else { 1 };
        arguments.extend(special().flat_map(|x| special().take(seconds).map(move |y| [x, y])));
        arguments.retain(|&[x, y]| is_promised(name, host(x, y)));
        (format!("D({text})"), host, arguments, allowed)
    });
    assert_close(&rows.collect::<Vec<_>>(), 53);
}

#[test]
fn functions_of_floats_and_their_vectors() {
    let rng = &mut Rng::with_seed(4);
    let mut rows = Vec::new();
    for ((name, host, range, allowed), count) in functions() {
        let mut random = || f64::from(argument(rng, range, 100) as f32);
        let mut arguments: Vec<_> = (0..samples()).map(|_| [random(), random()]).collect();
        arguments.extend([
            [0., 1.],
            [1., 0.],
            [1., 1.],
            [-1., 2.],
            [-2., 3.],
            [0.5, -2.],
            [-2.5, 2.],
        ]);
        arguments.retain(|&[x, y]| {
            host(x, y) == 0. && !name.contains("exp") || (1e-36..1e38).contains(&host(x, y).abs())
        });
        let scalar = format!("F({name}f({}))", ["f", "g"][..count].join(", "));
        rows.push((scalar, host, arguments.clone(), allowed[1]));
        arguments.retain(|&[x, y]| match name {
            "sin" | "cos" | "tan" => x.abs() < 8192.,
            "pow" => y.abs() < 10.,
            _ => true,
        });
        let vector = format!("F({name}f4({})[lane])", ["fs", "gs"][..count].join(", "));
        rows.push((vector, host, arguments, allowed[2]));
    }
    assert_close(&rows, 24);
}

#[test]
fn strtod_and_strtof_round_correctly() {
    let rng = &mut Rng::with_seed(5);
    let edges = "0 1e23 9007199254740993 2.4703282292062327e-324 2.4703282292062328e-324 1e-400 \
                 1.7976931348623158e308 1.7976931348623159e308 1e99999999999 .5 -5.e+1 \
                 2.2250738585072011e-308 1.00000005960464477539062500001 16777217";
    let mut texts: Vec<_> = edges.split_whitespace().map(String::from).collect();
    texts.push(format!("9007199254740993.{}1", "0".repeat(900)));
    for _ in 0..samples() {
        let x = argument(rng, [-9., 9.], 1020);
        texts.push(format!("{x:.*e}", rng.usize(..25)));
        // Exactly halfway between two doubles.
        texts.push((u128::from(rng.u64(..) >> 10 | 1 << 53 | 1) << rng.u32(..70)).to_string());
    }
    let mut mail = vec![texts.len() as u32];
    mail.extend(texts.iter().flat_map(|text| text.bytes().chain([0]).map(u32::from)));
    let replies = replies(include_str!("../c/parse.c"), Level::O2, &mail);
    assert_eq!(replies.len(), 3 * texts.len());
    for (text, reply) in texts.iter().zip(replies.chunks(3)) {
        let (double, float) =
            (text.parse::<f64>().unwrap().to_bits(), text.parse::<f32>().unwrap());
        assert_eq!(reply[..2], [(double >> 32) as u32, double as u32], "{text}");
        assert!(!float.is_normal() || reply[2] == float.to_bits(), "{text}");
    }
}
