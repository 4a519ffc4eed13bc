//! The compiler's code, run on the simulator and held against independent results.
//!
//! `CELLSIM_RANDOM_PROGRAMS` says how many programs of each random kind to try.

mod kernels;
mod loops;
mod operations;
mod ordering;
mod reference;
mod spu_only;

use cellsim_core::exec::{Image, Launch, SpeState, exec};
use cellsim_core::{Cycles, Machine, Options};
use cellsim_sdk::{Compiler, Level, Settings, Source};
use std::sync::LazyLock;

const LEVELS: [Level; 4] = [Level::O0, Level::O2, Level::O3, Level::Os];

static COMPILER: LazyLock<Compiler> = LazyLock::new(|| {
    let compiler = Compiler::new(|_| {});
    compiler.set_up().expect("Clang can be installed");
    compiler
});

fn compile(text: &str, level: Level, flags: &[&str]) -> cellsim_files::Result<Image> {
    let mut settings = Settings::new(level);
    settings.flags.extend(flags.iter().map(|flag| flag.to_string()));
    cellsim_toolchain::read_elf(
        "test.c",
        &COMPILER.program(&Source::text("test.c", text), &settings)?.elf,
    )
}

/// Runs a program that must end with status 0 and no warning. Returns the cycles too.
fn run(image: Image, mailbox: &[u32], what: &str) -> (SpeState, u64) {
    let mut options = Options::simulated(Machine::default(), 1);
    options.max_cycles = Some(Cycles(4_000_000_000));
    let mut ran = exec(&options, &Launch::new(image.into()), &[], mailbox);
    assert!(
        ran.outcome.result.is_ok() && ran.outcome.warnings.is_empty(),
        "{what}: {:?} {:?}",
        ran.outcome.result,
        ran.outcome.warnings
    );
    assert_eq!(ran.spes[0].stop, Some(0x2000), "{what}");
    (ran.spes.remove(0), ran.outcome.stats.unwrap().cycles.0)
}

/// The seeds to try, which are few unless the environment asks for more.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("CELLSIM_RANDOM_PROGRAMS")
        .map_or(usual, |count| count.parse().expect("a number"))
}

/// What the generated programs share: `mix` digests a number, and `digest` some bytes.
const PRELUDE: &str = "
#include <stdio.h>
#include <string.h>
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;
#define APART __attribute__((noinline))
static u32 hash, state = 1;
APART static void mix(u64 x) { hash = (hash ^ (u32)x) * 16777619u + (u32)(x >> 32); hash ^= hash >> 15; }
APART static void digest(const void *p, u32 n) { const u8 *b = p; u32 h = 0; while (n--) h = h * 33 + *b++; mix(h); }
APART static u32 next(void) { state = state * 1664525u + 1013904223u; return state ^ state >> 16; }
APART static void fill(void *p, u32 n) { u8 *b = p; while (n--) *b++ = next() & 3 ? next() : -(next() & 1); }
";

/// A program of functions `case0` and up, which prints a digest for each.
fn program_of(cases: impl Iterator<Item = String>) -> String {
    let cases: Vec<_> = cases.collect();
    let calls: String = (0..cases.len())
        .map(|case| format!("hash = 0; case{case}(); printf(\"case{case} %08x\\n\", hash);\n"))
        .collect();
    format!("{PRELUDE}{}int main(void) {{\n{calls}return 0; }}\n", cases.concat())
}

fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}
