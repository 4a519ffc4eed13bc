//! Seeded damage.

use fastrand::Rng;
use std::ops::Range;

const LONGEST: usize = 1 << 15;
const NUMBERS: &str = "0 1 -1 2 3 12 13 16 17 127 128 255 256 4096 16384 65535 65536 262144 \
    2147483647 2147483648 4294967295 4294967296 9007199254740993 9223372036854775807 \
    -9223372036854775808 18446744073709551615 18446744073709551616 0.5 -0.0 1e-320 1e15 1e308 1e999 \
    NaN inf 0x 0xffffffff 0xf0040000 1,000 1.000,5";
const MARKS: &[&str] = &[
    " ", "\t", "\n", "\r", "\r\n", ",", ";", ":", "|", "\"", "'", "\\", "#", "%", "//", "/*", "(",
    ")", "[", "]", "{", "}", "<", ">", "=", "-", "->", ".", "$", "@", "&", "*", "\0", "\u{1a}",
    "é", "−", "\u{a0}", "\u{feff}", "\u{301}", "İ", "😀",
];

fn span(bytes: &[u8], random: &mut Rng) -> Range<usize> {
    let (start, longest) = (random.usize(..=bytes.len()), [4, 20, 200][random.usize(..3)]);
    start..bytes.len().min(start + random.usize(..longest))
}

/// The first run of bytes that `belong`, from a random place on.
fn run_of(bytes: &[u8], random: &mut Rng, belong: fn(&u8) -> bool) -> Range<usize> {
    let from = random.usize(..=bytes.len());
    let inside = from + bytes[from..].iter().take_while(|byte| !belong(byte)).count();
    let start = inside - bytes[..inside].iter().rev().take_while(|byte| belong(byte)).count();
    start..inside + bytes[inside..].iter().take_while(|byte| belong(byte)).count()
}

/// One of `pool`, with up to four changes.
pub fn damage(pool: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut bytes = pool[random.usize(..pool.len())].clone();
    let (is_word, is_line) = (u8::is_ascii_alphanumeric, |byte: &u8| *byte != b'\n');
    for _ in 0..[1, 1, 2, 4][random.usize(..4)] {
        let (at, other) = (span(&bytes, random), &pool[random.usize(..pool.len())]);
        let (range, new): (_, Vec<u8>) = match random.u8(..12) {
            0 => (at, Vec::new()),
            1 => (at.start..bytes.len(), Vec::new()),
            2 => (at.start..at.start, bytes[at].repeat([1, 2, 120][random.usize(..3)])),
            3 => (at, other[span(other, random)].into()),
            4 => (run_of(&bytes, random, is_word), other[run_of(other, random, is_word)].into()),
            5 => (run_of(&bytes, random, is_line), other[run_of(other, random, is_line)].into()),
            6 | 7 => (at.start..at.start, MARKS[random.usize(..MARKS.len())].into()),
            8 | 9 => {
                let number = random.choice(NUMBERS.split(' ').collect::<Vec<_>>()).unwrap();
                (run_of(&bytes, random, u8::is_ascii_digit), number.into())
            }
            10 => (at.start..bytes.len().min(at.start + 1), vec![random.u8(..)]),
            _ => {
                let range = at.start..bytes.len().min(at.start + random.usize(1..5));
                (range.clone(), vec![[0, 0x7f, 0xff][random.usize(..3)]; range.len()])
            }
        };
        bytes.splice(range, new);
        bytes.truncate(LONGEST);
    }
    bytes
}
