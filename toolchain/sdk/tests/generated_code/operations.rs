//! Random single operations that csmith does not make: vectors, doubles, built-ins and copies.

use crate::{pick, program_of};
use fastrand::Rng;

fn divisor(random: &mut Rng, bits: u32) -> u64 {
    (random.u64(..) >> random.u32(65 - bits..64)).max(1)
}

fn vector(random: &mut Rng) -> String {
    let (bits, sign) = (pick(random, &[8, 16, 32, 64]), pick(random, &['u', 's']));
    let (bytes, other) = (pick(random, &[16, 16, 16, 16, 8, 32]), pick(random, &[8, 16, 32, 64]));
    let lanes = bytes * 8 / bits;
    let statement = match random.u8(..10) {
        0 => format!("a = (V)((U)a {} (U)b);", pick(random, &["+", "-", "*"])),
        1 => format!("a = a >> (b & {});", bits - 1),
        2 => format!("a = (V)((U)a << (U)(b & {}));", bits - 1),
        3 => format!("a = a {} {};", pick(random, &["/", "%"]), divisor(random, bits.min(32))),
        4 => format!("a = (a >> {}) ^ (V)((U)b << {});", random.u32(..bits), random.u32(..bits)),
        5 => format!("a[k % {lanes}] = b[k / 7 % {lanes}]; a[{}] = k;", random.u32(..lanes)),
        6 => format!(
            "a = __builtin_shufflevector(a, b{});",
            (0..lanes).map(|_| format!(", {}", random.u32(..2 * lanes))).collect::<String>()
        ),
        7 => format!(
            "typedef s{other} W __attribute__((vector_size({}))); W w = __builtin_convertvector(a, W); digest(&w, sizeof w);",
            lanes * other / 8
        ),
        _ => format!(
            "b[0] = a[0]; a = (V)(a {} b);",
            pick(random, &["==", "!=", "<", ">", "<=", ">="])
        ),
    };
    format!(
        "typedef {sign}{bits} V __attribute__((vector_size({bytes}))); typedef u{bits} U __attribute__((vector_size({bytes})));
        V a, b; u32 k = next(); fill(&a, sizeof a); fill(&b, sizeof b); {statement} digest(&a, sizeof a);"
    )
}

fn integer(random: &mut Rng) -> String {
    let (bits, sign) = (pick(random, &[8, 16, 32, 32, 64, 64]), pick(random, &['u', 's']));
    let (whole, long) = if bits == 64 { (64, "ll") } else { (32, "") };
    let value = match random.u8(..11) {
        0 => format!(
            "__builtin_{}{long}(a | 1u << (b & 31))",
            pick(random, &["clz", "ctz", "popcount", "parity", "ffs"])
        ),
        1 => format!("__builtin_bswap{}(a)", bits.max(16)),
        2 => format!(
            "(mix(__builtin_{}_overflow(a, b, &a)), a)",
            pick(random, &["add", "sub", "mul"])
        ),
        3 => format!("a {} (T){}", pick(random, &["/", "%"]), divisor(random, bits)),
        4 => format!("b == 0 || b == (T)-1 ? 0 : a {} b", pick(random, &["/", "%"])),
        5 => format!(
            "(u{bits})((u{whole})(u{bits})a << (b & {0}) | (u{bits})a >> (-(u32)b & {0}))",
            bits - 1
        ),
        6 => format!("a >> (b & {0}) ^ (u{whole})a << (b & {0})", bits - 1),
        7 => format!("(u{whole})a * {}u", divisor(random, whole)),
        8 => format!("(u{bits})a > (u{bits})b ? (u{bits})a - (u{bits})b : 0"),
        9 => "(a > b) - (a < b)".into(),
        _ => "(u64)a * b".into(),
    };
    format!("typedef {sign}{bits} T; T a, b; fill(&a, sizeof a); fill(&b, sizeof b); mix({value});")
}

/// Doubles are IEEE's. Singles are not, so theirs stay exact.
fn floating(random: &mut Rng) -> String {
    let relation = pick(random, &["==", "!=", "<", ">", "<=", ">="]);
    let whole = pick(random, &["s8", "u16", "s32", "u32", "s64", "u64"]);
    let statement = match random.u8(..7) {
        0 => format!("a = a {} (b + 0.5);", pick(random, &["+", "-", "*", "/"])),
        1 => format!("double odd[] = {{0.0, -0.0, __builtin_inf(), -__builtin_inf(), __builtin_nan(\"\"), a, b}};
            volatile double x = odd[next() % 7], y = odd[next() % 7];
            mix(x {relation} y); mix(!(x {relation} y) + 2 * __builtin_isnan(x) + 4 * !__builtin_isinf(y));
            mix(__builtin_isnormal(x) + 2 * __builtin_isfinite(y) + 4 * !__builtin_signbit(x) + 8 * __builtin_isunordered(x, y));"),
        2 => format!("{whole} n; fill(&n, sizeof n); a = n;"),
        3 => format!("{whole} n; fill(&n, sizeof n); volatile double half = n / 2 * 0.75; mix(({whole})half);"),
        4 => format!("volatile float x = (s8)next(), y = (s16)next() | 1; a = x * y / y + (x {relation} y) - (float)(u16)next(); mix((s32)(y * 0.25f));"),
        5 => "a = __builtin_copysign(__builtin_fabs(a), -b) + (float)(double)(s16)next();".into(),
        _ => format!("typedef double D __attribute__((vector_size(16))); D x = {{a, b}}, y = {{b, b}}; x = x * y - x / (y + 0.5);
            __typeof__(x < y) m = x {relation} y; digest(&m, 16); a = x[0] + x[1];"),
    };
    format!("double a = (s32)next() / 64.0, b = (s16)next(); {statement} a += 0.0; digest(&a, 8);")
}

fn copy(random: &mut Rng) -> String {
    let (align, bytes) = (pick(random, &[1, 2, 4, 8, 16]), random.u32(1..80));
    let [to, from] = [(); 2]
        .map(|()| if random.bool() { "next() % 9".into() } else { random.u32(..9).to_string() });
    let statement = pick(
        random,
        &[
            "memmove(to, from, sizeof *to);",
            "memset(to, next(), sizeof *to);",
            "to[3] = *from; mix(to[3].bytes[0]);",
        ],
    );
    format!(
        "typedef struct {{ u8 bytes[{bytes}]; }} __attribute__((aligned({align}))) S; static S all[12]; fill(all, sizeof all);
        S *to = all + {to}, *from = all + {from}; {statement} digest(all, sizeof all);"
    )
    .replace(&format!("bytes[{bytes}]"), &format!("bytes[{}]", bytes.next_multiple_of(align)))
}

fn switch(random: &mut Rng) -> String {
    let (ty, spread) =
        (pick(random, &["s8", "u16", "s32", "u32", "s64"]), pick(random, &[1, 1, 2, 3]));
    let (first, scale) = (
        if ty.starts_with('s') { -20 } else { 5 },
        if ty == "s8" { 1 } else { pick(random, &[1, 1, 100]) },
    );
    let arm = |case: i32| {
        format!(
            "case {}: {}",
            (first + case * spread) * scale,
            pick(random, &["", "mix(1); break;", "mix(next());", "hash += 3; break;"])
        )
    };
    let arms: String =
        (0..pick(&mut Rng::with_seed(spread as u64 + scale as u64), &[6, 14, 30, 40]))
            .map(arm)
            .collect();
    format!(
        "for (int k = -25; k < 125; k++) switch (({ty})(k * {scale} + !(next() & 7))) {{ {arms} default: hash ^= k; }}"
    )
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    program_of((0..70).map(|number| {
        let kind: fn(&mut Rng) -> String = pick(&mut random, &[vector, vector, vector, integer, integer, floating, floating, copy, switch]);
        format!("APART static void case{number}(void) {{ for (volatile int turn = 0; turn < 40; turn++) {{ {} }} }}\n", kind(&mut random))
    }))
}
