//! Random counted loops, for unrolling, pipelining and what they assume about memory.

use crate::{pick, program_of};
use fastrand::Rng;

/// Every index stays within this many elements of each pointer.
const MARGIN: u32 = 200;

fn element(random: &mut Rng) -> String {
    let (pointer, offset) =
        (pick(random, &["a", "a", "b", "c"]), pick(random, &[0, 0, 0, 1, -1, 2, -3, 4, 7]));
    format!(
        "{pointer}[{} + {offset}]",
        pick(random, &["i", "i", "i", "i", "i", "2 * i", "3 * i", "-i", "k", "(i & 7)"])
    )
}

fn expression(random: &mut Rng, depth: u32, is_vector: bool) -> String {
    if depth == 0 {
        return if random.u8(..3) > 0 {
            element(random)
        } else {
            pick(random, &["x", "y", "z"]).into()
        };
    }
    let [a, b] = [depth - 1, random.u32(..depth)].map(|depth| expression(random, depth, is_vector));
    match random.u8(..9) {
        0 => format!("(T)({a} >> {})", random.u8(1..8)),
        1 => format!("(T)({a} * {}u)", pick(random, &[3, 10, 77, 70001])),
        2 if !is_vector => format!("(T)({a} < {b} ? x : {})", element(random)),
        3 if !is_vector => format!("(T)({a} + (u32)i)"),
        _ => format!("(T)({a} {} {b})", pick(random, &["+", "-", "^", "&", "|", "+"])),
    }
}

fn statement(random: &mut Rng, is_vector: bool) -> String {
    let depth = random.u32(..3);
    let value = expression(random, depth, is_vector);
    match random.u8(..8) {
        0 => format!("x += {value};"),
        1 => format!("{{ T t = {value}; z = y; y = x; x = t; }}"),
        2 => format!("y = {value};"),
        3 if !is_vector => format!("if ({value} & 1) z ^= y; else x += 3;"),
        4 if !is_vector => {
            let element = element(random);
            format!("{{ T t = {value}; if (t < {element}) {{ {element} = t; y ^= t; }} }}")
        }
        _ => format!("{} = {value};", element(random)),
    }
}

fn case(random: &mut Rng, number: usize) -> String {
    let ty = pick(random, &["u8", "u16", "u32", "u32", "u64", "vector", "vector", "vector"]);
    let (count, step) = (
        if random.u8(..3) == 0 { random.u32(1..50).to_string() } else { "n".into() },
        pick(random, &["1", "1", "1", "2", "3", "k"]),
    );
    let heading = match random.u8(..6) {
        0 => format!("i = {count}; i > 0; i -= {step}"),
        1 => format!("i = {count}; i >= 0; i -= {step}"),
        2 => format!("i = -2; i <= {count}; i += {step}"),
        3 => format!("i = 0; (u32)i < (u32){count}; i += {step}"),
        4 => format!("i = 0; i != {count}; i++"),
        _ => format!("i = 0; i < {count}; i += {step}"),
    };
    let body: String = (0..random.u8(1..4)).map(|_| statement(random, ty == "vector")).collect();
    // Pointers that may overlap, that are promised not to, and that the compiler can see through.
    let (linkage, qualifier, rows) = pick(
        random,
        &[
            ("APART", "", [0, 0, 1]),
            ("APART", "restrict", [0, 1, 2]),
            ("inline", "", [0, 1, 2]),
            ("inline", "", [0, 0, 0]),
        ],
    );
    let pointers = rows.map(|row| {
        format!("(T *)row{row} + {MARGIN} + {}", pick(random, &["0", "0", "1", "4", "n % 5"]))
    });
    format!(
        "#undef T
#define T {ty}
{linkage} static void loop{number}(T *{qualifier} a, T *{qualifier} b, T *{qualifier} c, int n, int k) {{
    T x = a[0], y = b[1], z = c[2]; int i;
    for ({heading}) {{ {body} }}
    T results[3] = {{x, y, z}}; digest(results, sizeof results); mix(i);
}}
APART static void case{number}(void) {{
    for (volatile int turn = 0; turn < 50; turn += 1 + turn / 12) {{ int n = turn; loop{number}({}, n, n % 3 + 1); }}
    digest(row0, sizeof(T) * 2 * {MARGIN}); digest(row1, sizeof(T) * 2 * {MARGIN}); digest(row2, sizeof(T) * 2 * {MARGIN});
    fill(row0, sizeof(T) * 2 * {MARGIN}); fill(row1, sizeof(T) * 2 * {MARGIN}); fill(row2, sizeof(T) * 2 * {MARGIN});
}}\n",
        pointers.join(", ")
    )
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let rows = format!(
        "#define vector quad\ntypedef u32 quad __attribute__((vector_size(16)));\nstatic quad row0[2 * {MARGIN}], row1[2 * {MARGIN}], row2[2 * {MARGIN}];\n"
    );
    program_of((0..24).map(|number| if number == 0 { rows.clone() } else { String::new() } + &case(&mut random, number)))
}
